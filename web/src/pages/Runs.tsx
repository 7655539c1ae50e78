import { Activity, Ban, RotateCcw } from "lucide-react";
import { useState } from "react";
import { get, url } from "../lib/api";
import { useWholeList } from "../lib/resource";
import { useRoute } from "../lib/router";
import { usePermissions } from "../lib/session";
import { type Flow, type Run, RUN_STATUSES } from "../lib/types";
import { CancelDialog, steer } from "../run/dialogs";
import { hasEnded, shownStatus } from "../run/live";
import { t, term, worded } from "../text/language";
import { Button, SearchBox, Status, Tabs, When } from "../ui/controls";
import { type Column, PagedList, Table, usePage } from "../ui/PagedList";
import { Empty, PageFrame } from "../ui/states";
import { perform } from "../ui/Toasts";

export const runColumns = (): Column<Run>[] => [
  [
    t("Run"),
    (run) => (
      <a href={url`#/runs/${run.id}`}>
        <b>{run.key ?? run.id}</b>
      </a>
    ),
  ],
  [t("Flow"), (run) => run.flow],
  [t("Status"), (run) => <Status value={shownStatus(run)} />],
  [
    t("Step"),
    (run) =>
      run.error ? (
        <span className="error" title={worded(run.error, "message")}>
          {worded(run.error, "message")}
        </span>
      ) : (
        [...new Set(run.executing.map((each) => each.task))].join(", ")
      ),
  ],
  [t("Started"), (run) => <When time={run.started_at} />],
];

/** One run's refusal does not keep the others from their turn. */
async function steerAll(runs: Run[], action: string, reason = "") {
  const outcomes = await Promise.allSettled(runs.map((run) => steer(run.id, action, { reason })));
  const refusal = outcomes.find((outcome) => outcome.status === "rejected");
  if (refusal) throw refusal.reason;
}

/** A child's id ends with its number, which is above that of its parent. */
const numberOf = (child: Run) => Number(child.id.split("-").pop());

/** A run fails if its child is cancelled before it is, and takes its child along otherwise. */
async function cancelAll(runs: Run[], reason: string) {
  const refusals: unknown[] = [];
  const roots = runs.filter((run) => !run.parent);
  await steerAll(roots, "cancel", reason).catch((error: unknown) => refusals.push(error));
  for (const child of runs.filter((run) => run.parent).sort((a, b) => numberOf(a) - numberOf(b))) {
    await steer(child.id, "cancel", { reason }).catch(async (error: unknown) => {
      if ((await get<Run>(url`/v1/runs/${child.id}?brief=true`)).status !== "cancelled") refusals.push(error);
    });
  }
  if (refusals.length) throw refusals[0];
}

export function Runs() {
  const { query, setQuery } = useRoute();
  const { flow, status, key } = query;
  const { mayOperate } = usePermissions();
  const page = usePage<Run>("/v1/runs?brief=true&order=desc", { flow, status, key });
  const flows = useWholeList<Flow>("/v1/flows").data ?? [];
  const [ids, setIds] = useState<string[]>([]);
  const [isCancelling, setCancelling] = useState(false);
  const open = page.data?.items.filter((run) => !hasEnded(run)) ?? [];
  const chosen = open.filter((run) => ids.includes(run.id));
  const failed = chosen.filter((run) => run.status === "failed");
  const choice: Column<Run> = [
    <input
      type="checkbox"
      aria-label={t("Select all")}
      checked={open.length > 0 && chosen.length === open.length}
      onChange={(event) => setIds(event.target.checked ? open.map((run) => run.id) : [])}
    />,
    (run) =>
      !hasEnded(run) && (
        <input
          type="checkbox"
          aria-label={run.id}
          checked={ids.includes(run.id)}
          onChange={(event) =>
            setIds(event.target.checked ? [...ids, run.id] : ids.filter((id) => id !== run.id))
          }
        />
      ),
  ];
  const actions = chosen.length > 0 && (
    <div className="buttons">
      <Button
        icon={RotateCcw}
        disabled={!failed.length}
        onClick={() => perform(steerAll(failed, "retry"), t("Runs retried: {0}", failed.length))}
      >
        {t("Retry")} ({failed.length})
      </Button>
      <Button icon={Ban} onClick={() => setCancelling(true)}>
        {t("Cancel")} ({chosen.length})
      </Button>
    </div>
  );
  const empty =
    flow || status || key ? (
      <Empty icon={Activity} title={t("Nothing matches")} />
    ) : (
      <Empty icon={Activity} title={t("No runs yet")} text={t("Open a flow and start one.")} />
    );
  return (
    <PageFrame title={t("Runs")} text={t("Every run of every flow, the newest first.")} actions={actions}>
      <div className="filters">
        <Tabs
          value={status ?? ""}
          onChange={(status) => setQuery({ status })}
          options={[["", term("all")], ...RUN_STATUSES.map((each): [string, string] => [each, term(each)])]}
        />
        <select
          aria-label={t("Flow")}
          value={flow ?? ""}
          onChange={(event) => setQuery({ flow: event.target.value })}
        >
          <option value="">{t("All flows")}</option>
          {[...new Set([...flows.map((each) => each.name), flow])].map(
            (name) => name && <option key={name}>{name}</option>,
          )}
        </select>
        <SearchBox label={t("Business key")} value={key} onChange={(key) => setQuery({ key })} />
      </div>
      <PagedList page={page} empty={empty}>
        {(items) => <Table items={items} columns={mayOperate ? [choice, ...runColumns()] : runColumns()} />}
      </PagedList>
      {isCancelling && (
        <CancelDialog
          count={chosen.length}
          onCancel={(reason) => cancelAll(chosen, reason)}
          onClose={() => setCancelling(false)}
        />
      )}
    </PageFrame>
  );
}
