import { Activity, Ban, Pause, Play, RotateCcw, SkipForward } from "lucide-react";
import { useState } from "react";
import { type BulkAction, BulkDialog, type BulkOrder, BulkProgress, orderFor } from "../finding/bulk";
import { RunFilters, useRunFilter } from "../finding/RunFilters";
import { url } from "../lib/api";
import { POLL_MS } from "../lib/resource";
import { useRoute } from "../lib/router";
import { usePermissions } from "../lib/session";
import { now } from "../lib/time";
import type { Run } from "../lib/types";
import { hasEnded, shownStatus } from "../run/live";
import { formatCount, t, worded } from "../text/language";
import { Button, Status, When } from "../ui/controls";
import { type Column, countOf, PagedList, Table, usePage } from "../ui/PagedList";
import { Empty, PageFrame } from "../ui/states";
import { perform } from "../ui/Toasts";

function Standing({ run }: { run: Run }) {
  const message = run.error && worded(run.error, "message");
  return (
    <>
      <Status value={shownStatus(run)} />
      {message && (
        <small className="error remark" title={message}>
          {message}
        </small>
      )}
    </>
  );
}

const stepsOf = (run: Run) =>
  run.error ? run.error.task : [...new Set(run.executing.map((each) => each.task))].join(", ");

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
  [t("Step"), stepsOf],
  [t("Status"), (run) => <Standing run={run} />],
  [t("Started"), (run) => <When time={run.started_at} />],
];

const ACTIONS = [
  { action: "retry", label: "Retry", icon: RotateCcw, statuses: ["failed"] },
  { action: "skip", label: "Skip", icon: SkipForward, statuses: ["failed"] },
  { action: "resume", label: "Resume", icon: Play, statuses: ["paused"] },
  { action: "pause", label: "Pause", icon: Pause, statuses: ["running", "waiting"] },
  { action: "cancel", label: "Cancel", icon: Ban, statuses: ["running", "waiting", "paused", "failed"] },
] as const;

const isAmong = (status: string, statuses: readonly string[]) => statuses.includes(status);

/** While runs are ticked the page keeps its `rows`, so that new runs push none of them away. */
interface Selection {
  rows: Run[];
  ids: string[];
  /** All that pass the filter and have started by this time, on whatever page. */
  allBefore?: string;
}

function tickColumn(rows: Run[], ids: string[], onChange: (ids: string[]) => void): Column<Run> {
  const open = rows.filter((run) => !hasEnded(run)).map((run) => run.id);
  return [
    <input
      type="checkbox"
      aria-label={t("Select all")}
      checked={open.length > 0 && ids.length === open.length}
      onChange={(event) => onChange(event.target.checked ? open : [])}
    />,
    (run) =>
      !hasEnded(run) && (
        <input
          type="checkbox"
          aria-label={run.id}
          checked={ids.includes(run.id)}
          onChange={(event) =>
            onChange(event.target.checked ? [...ids, run.id] : ids.filter((id) => id !== run.id))
          }
        />
      ),
  ];
}

function Actions({ selection, onOrder }: { selection: Selection; onOrder: (order: BulkOrder) => void }) {
  const filter = useRunFilter();
  const { rows, ids, allBefore } = selection;
  // Neither runs that start later are meant, nor those that get to the step later.
  const bounds = {
    started_before: allBefore ?? null,
    waiting_since: (filter.task || filter.cause) && allBefore ? allBefore : null,
  };
  const orderAll = (action: BulkAction, status: string) =>
    perform(orderFor(action, { ...bounds, ...filter, status }).then(onOrder));
  return ACTIONS.map(({ action, label, icon, statuses }) => {
    const asked = filter.status?.toLowerCase().split(/\s*,\s*/) ?? statuses;
    const fitting = asked.filter((status) => isAmong(status, statuses)).join(",");
    const chosen = rows
      .filter((run) => ids.includes(run.id) && isAmong(run.status, statuses))
      .map((run) => run.id);
    if (allBefore ? !fitting : !chosen.length) return null;
    return (
      <Button
        key={action}
        icon={icon}
        onClick={() =>
          allBefore
            ? orderAll(action, fitting)
            : onOrder({ action, count: chosen.length, runs: { ids: chosen } })
        }
      >
        {allBefore ? t(label) : `${t(label)} (${chosen.length})`}
      </Button>
    );
  });
}

function RunList() {
  const filter = useRunFilter();
  const { mayOperate } = usePermissions(filter.flow);
  // The count's limit is also how far a search looks, which is too much to repeat unasked.
  const page = usePage<Run>(
    "/v1/runs?brief=true&order=desc",
    { ...filter, count_limit: filter.search ? "100000" : "10000" },
    filter.search ? 0 : POLL_MS,
  );
  const [selection, setSelection] = useState<Selection>();
  const [order, setOrder] = useState<BulkOrder>();
  const rows = selection?.rows ?? page.data?.items ?? [];
  const tick = (ids: string[]) => setSelection(ids.length ? { rows, ids } : undefined);
  const columns = mayOperate ? [tickColumn(rows, selection?.ids ?? [], tick), ...runColumns()] : runColumns();
  const empty = page.data?.next ? (
    <Empty
      icon={Activity}
      title={t("Nothing so far")}
      text={t("The next page looks through further runs.")}
    />
  ) : Object.keys(filter).length ? (
    <Empty icon={Activity} title={t("Nothing matches")} text={page.data && worded(page.data, "summary")} />
  ) : (
    <Empty icon={Activity} title={t("No runs yet")} text={t("Open a flow and start one.")} />
  );
  return (
    <>
      <div className="selection">
        {selection ? (
          <>
            <b>
              {selection.allBefore
                ? t("All that match are selected")
                : t("Selected: {0}", formatCount(selection.ids.length))}
            </b>
            {!selection.allBefore && page.data?.next && (
              <Button
                tone="quiet"
                onClick={() =>
                  setSelection({ ...selection, allBefore: new Date(now.get() + 1000).toISOString() })
                }
              >
                {t("Select all that match")}
              </Button>
            )}
            <Button tone="quiet" onClick={() => tick([])}>
              {t("Select none")}
            </Button>
            <div className="buttons">
              <Actions selection={selection} onOrder={setOrder} />
            </div>
          </>
        ) : (
          page.data?.count !== undefined && <span>{t("Runs: {0}", countOf(page.data))}</span>
        )}
      </div>
      <PagedList page={page.data ? { ...page, data: { ...page.data, items: rows } } : page} empty={empty}>
        {(items) => <Table items={items} columns={columns} />}
      </PagedList>
      {order && <BulkDialog order={order} onBegun={() => tick([])} onClose={() => setOrder(undefined)} />}
    </>
  );
}

export function Runs() {
  const { query } = useRoute();
  return (
    <PageFrame title={t("Runs")} text={t("Every run of every flow, the newest first.")}>
      <RunFilters />
      <BulkProgress />
      <RunList key={JSON.stringify(query)} />
    </PageFrame>
  );
}
