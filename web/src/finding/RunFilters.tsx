/** The filters of the run list. The address holds them under the names that the API has. */
import { SlidersHorizontal, X } from "lucide-react";
import { useState } from "react";
import { useWholeList } from "../lib/resource";
import { useRoute } from "../lib/router";
import { formatTime } from "../lib/time";
import { type Flow, RUN_STATUSES } from "../lib/types";
import { t, term } from "../text/language";
import { Button, SearchBox, Tabs } from "../ui/controls";
import { type Fields, FormDialog, Input } from "../ui/Dialog";

const FURTHER = {
  status: "Statuses, separated by commas",
  task: "Step",
  waiting_for: "At a step for at least, such as 2h or 3d",
  cause: "Cause",
  variable: "Variable",
  value: "Value",
  key: "Business key",
  key_prefix: "Key begins with",
  parent: "Started by the run",
  version: "Version",
  started_after: "Started from",
  started_before: "Started before",
  ended_after: "Ended from",
  ended_before: "Ended before",
} as const;
const CHIPS = { ...FURTHER, status: "Status", waiting_for: "At a step for at least" } as const;

type Name = keyof typeof FURTHER;
const NAMES = Object.keys(FURTHER) as Name[];
const isTime = (name: string) => /_(after|before)$/.test(name);
const isValidTime = (time: string) => !Number.isNaN(Date.parse(time));

export function useRunFilter(): Record<string, string> {
  const { query } = useRoute();
  const pairs = ["flow", "search", ...NAMES].map((name) => [name, query[name]?.trim() ?? ""] as const);
  return Object.fromEntries(pairs.filter(([, value]) => value));
}

/** As a field for a local time wants it. */
function onLocalClock(time = ""): string {
  if (!isValidTime(time)) return "";
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function FilterDialog({ onClose }: { onClose: () => void }) {
  const { query, setQuery } = useRoute();
  async function apply(fields: Fields) {
    const read = (name: Name) =>
      isTime(name) && fields(name) ? new Date(fields(name)).toISOString() : fields(name).trim();
    if (!read("variable") !== !read("value")) throw new Error(t("A variable and its value go together."));
    setQuery(Object.fromEntries(NAMES.map((name) => [name, read(name)])));
  }
  return (
    <FormDialog title={t("More filters")} action={t("Apply")} onSubmit={apply} onClose={onClose}>
      <div className="field-pairs">
        {NAMES.map((name) => (
          <Input
            key={name}
            name={name}
            label={t(FURTHER[name])}
            type={isTime(name) ? "datetime-local" : "text"}
            value={isTime(name) ? onLocalClock(query[name]) : query[name]}
          />
        ))}
      </div>
    </FormDialog>
  );
}

function Chips() {
  const { query, setQuery } = useRoute();
  const hasTab = (name: Name) => name === "status" && RUN_STATUSES.some((status) => status === query.status);
  return NAMES.map((name) => {
    const value = query[name];
    if (!value || hasTab(name)) return null;
    const text = `${t(CHIPS[name])}: ${isTime(name) && isValidTime(value) ? formatTime(value) : value}`;
    const cleared = name === "variable" || name === "value" ? { variable: "", value: "" } : { [name]: "" };
    return (
      <Button
        key={name}
        className="button chip"
        title={t("Remove the filter {0}", text)}
        onClick={() => setQuery(cleared)}
      >
        <span>{text}</span>
        <X aria-hidden />
      </Button>
    );
  });
}

export function FlowChoice() {
  const { query, setQuery } = useRoute();
  const flows = useWholeList<Flow>("/v1/flows").data ?? [];
  return (
    <select
      aria-label={t("Flow")}
      value={query.flow ?? ""}
      onChange={(event) => setQuery({ flow: event.target.value })}
    >
      <option value="">{t("All flows")}</option>
      {[...new Set([...flows.map((each) => each.name), query.flow])].map(
        (name) => name && <option key={name}>{name}</option>,
      )}
    </select>
  );
}

export function RunFilters() {
  const { query, setQuery } = useRoute();
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <div className="filters finding">
        <SearchBox
          label={t("A key, a part of it, or a run id")}
          value={query.search}
          onChange={(search) => setQuery({ search })}
        />
        <FlowChoice />
        <Button icon={SlidersHorizontal} onClick={() => setOpen(true)}>
          {t("More filters")}
        </Button>
      </div>
      <div className="filters">
        <Tabs
          value={query.status ?? ""}
          onChange={(status) => setQuery({ status })}
          options={[["", term("all")], ...RUN_STATUSES.map((each): [string, string] => [each, term(each)])]}
        />
        <Chips />
      </div>
      {isOpen && <FilterDialog onClose={() => setOpen(false)} />}
    </>
  );
}
