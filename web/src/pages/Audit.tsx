import { Download, ScrollText } from "lucide-react";
import { fetchRaw, withQuery } from "../lib/api";
import { type JsonObject, writeJson } from "../lib/json";
import { useRoute } from "../lib/router";
import { formatDay, formatTime } from "../lib/time";
import { saveAs } from "../run/Files";
import { auditActions, auditDetails } from "../text/audit";
import { resultInWords, language, t, term, worded, wordIn } from "../text/language";
import { Button, RunLink, SearchBox } from "../ui/controls";
import { type Column, PagedList, Table, usePage } from "../ui/PagedList";
import { Empty, PageFrame } from "../ui/states";
import { perform } from "../ui/Toasts";

interface AuditRow {
  id: string;
  at: string;
  by: string;
  action: string;
  run: string | null;
  flow: string | null;
  target: string | null;
  reason: string | null;
  details: JsonObject;
}

type Filters = Record<string, string | undefined>;

/** The start of a day in the reader's time zone, or of one that many days later. */
function startOf(day: string | undefined, daysLater = 0): string | undefined {
  const time = new Date(`${day}T00:00`);
  time.setDate(time.getDate() + daysLater);
  return Number.isNaN(time.getTime()) ? undefined : time.toISOString();
}

/** All that match, for the spreadsheets of the reader's language. */
async function exportAll(filters: Filters) {
  const style = { bom: "true", separator: language.get() === "de" ? "semicolon" : "comma" };
  const pieces: Blob[] = [];
  let cursor: string | undefined;
  do {
    const response = await fetchRaw(withQuery("/v1/audit.csv", { ...filters, ...style, cursor }));
    pieces.push(await response.blob());
    cursor = response.headers.get("Next-Cursor") ?? undefined;
  } while (cursor);
  saveAs("audit.csv", pieces);
}

/** Users' names stay as they are. */
function inWords(detail: string, value: string): string {
  if (/^\d{4}-\d\d-\d\dT/.test(value) && ["until", "expires_at"].includes(detail)) return formatTime(value);
  if (/^\d{4}-\d\d-\d\d$/.test(value) && ["from", "until"].includes(detail)) return formatDay(value);
  if (detail === "channel") return term(`channel_${value}`);
  if (detail === "result") return resultInWords(value);
  if (detail === "action") return wordIn(auditActions, value);
  if (detail === "role" || detail === "roles") return term(`role_${value}`);
  return detail === "decision" || detail === "kind" ? term(value) : value;
}

function Target({ row }: { row: AuditRow }) {
  const details = Object.keys(row.details)
    .filter((name) => !name.endsWith("_wording"))
    .map((name) => {
      const value = worded(row.details, name) ?? null;
      const items = (Array.isArray(value) ? value : [value]).map((item) =>
        typeof item !== "string" ? writeJson(item) : inWords(name, item),
      );
      const label = wordIn(auditDetails, name);
      return value === true ? label : items.length > 0 && `${label}: ${items.join(", ")}`;
    });
  return (
    <div className="wraps">
      <div>{row.target}</div>
      <small>{details.filter(Boolean).join(" · ")}</small>
    </div>
  );
}

const columns = (): Column<AuditRow>[] => [
  [t("Time"), (row) => <time dateTime={row.at}>{formatTime(row.at)}</time>],
  [t("Who"), (row) => row.by],
  [t("Action"), (row) => <b>{wordIn(auditActions, row.action)}</b>],
  [t("Flow"), (row) => row.flow],
  [t("Run"), (row) => row.run && <RunLink id={row.run} />],
  [t("Target"), (row) => <Target row={row} />],
  [t("Reason"), (row) => <div className="wraps">{row.reason}</div>],
];

export function Audit() {
  const { query, setQuery } = useRoute();
  const { action, by, flow, run, from, to } = query;
  const filters = { action, by, flow, run, since: startOf(from), until: startOf(to, 1) };
  const page = usePage<AuditRow>("/v1/audit?order=desc", filters);
  const box = (name: string, label: string) => (
    <SearchBox label={label} value={query[name]} onChange={(text) => setQuery({ [name]: text.trim() })} />
  );
  const day = (name: string, label: string) => (
    <label className="inline">
      {label}
      <input
        type="date"
        max="9999-12-30"
        value={query[name] ?? ""}
        onChange={(event) => setQuery({ [name]: event.target.value })}
      />
    </label>
  );
  const isFiltered = Object.values(filters).some(Boolean);
  return (
    <PageFrame
      title={t("Audit trail")}
      text={t("Who has done what, and why. Nobody can change it.")}
      actions={
        <Button icon={Download} onClick={() => perform(exportAll(filters))}>
          {t("Export as CSV")}
        </Button>
      }
    >
      <div className="filters many">
        <select
          aria-label={t("Action")}
          value={action ?? ""}
          onChange={(event) => setQuery({ action: event.target.value })}
        >
          <option value="">{t("All actions")}</option>
          {Object.keys(auditActions).map((name) => (
            <option key={name} value={name}>
              {wordIn(auditActions, name)}
            </option>
          ))}
        </select>
        {box("by", t("Who"))}
        {box("flow", t("Flow"))}
        {box("run", t("Run"))}
        <div className="inline">
          {day("from", t("First day"))}
          {day("to", t("Last day"))}
        </div>
      </div>
      <PagedList
        page={page}
        empty={<Empty icon={ScrollText} title={isFiltered ? t("Nothing matches") : t("No actions yet")} />}
      >
        {(items) => <Table items={items} columns={columns()} />}
      </PagedList>
    </PageFrame>
  );
}
