import { Eraser } from "lucide-react";
import { useMemo, useState } from "react";
import { progressOf } from "../graph/progress";
import { url } from "../lib/api";
import { POLL_MS, useResource } from "../lib/resource";
import { usePermissions } from "../lib/session";
import type { Command, HistoryEntry, Page, Run } from "../lib/types";
import { Actions, StepActions } from "../run/actions";
import { Failure } from "../run/Failure";
import { hasEnded, shownStatus, useLiveRun } from "../run/live";
import { RunGraph } from "../run/RunGraph";
import { type HistoryFilter, Timeline, Variables } from "../run/Timeline";
import { Waits } from "../run/Waits";
import { t, term } from "../text/language";
import { RunLink, Status, Tabs, When } from "../ui/controls";
import { Empty, Loaded, useTitle } from "../ui/states";

function Commands({ run }: { run: Run }) {
  const commands = useResource<Page<Command>>(url`/v1/runs/${run.id}/commands`, POLL_MS, run.revision);
  return (
    <Loaded from={commands}>
      {({ items }) =>
        items.length === 0 ? (
          <p className="muted">
            {t("Nothing is queued. What arrives while a run is paused, failed or busy waits here.")}
          </p>
        ) : (
          <ol className="timeline">
            {items.map(({ kind, name, task, at, data }, index) => (
              <li key={index}>
                <div className="row">
                  <b>{term(kind)}</b>
                  {name ?? task}
                  <When time={at} />
                </div>
                {data !== null && <Variables values={{ data }} />}
              </li>
            ))}
          </ol>
        )
      }
    </Loaded>
  );
}

function RunView({ run, history }: { run: Run; history: HistoryEntry[] }) {
  const { mayOperate } = usePermissions(run.flow);
  const [tab, setTab] = useState<"history" | "variables" | "commands">("history");
  const [filter, setFilter] = useState<HistoryFilter>({ task: "", onlyFailures: false });
  const progress = useMemo(() => progressOf(run, history), [run, history]);
  const maySteer = mayOperate && !hasEnded(run);
  function showFailures() {
    setTab("history");
    setFilter({ task: "", onlyFailures: true });
  }
  useTitle(`${run.flow} ${run.key ?? run.id}`);
  return (
    <div className="workspace">
      <header>
        <a href="#/runs" className="crumb">
          {t("Runs")}
        </a>
        <h1>{run.key ?? run.id}</h1>
        <Status value={shownStatus(run)} />
        <small>
          <a href={url`#/flows/${run.flow}`}>{run.flow}</a> · {t("Version {0}", run.version)} ·{" "}
          <When time={run.started_at} />
          {run.parent && (
            <>
              {" "}
              · {t("Started by")} <RunLink id={run.parent} />
            </>
          )}{" "}
          ·{" "}
          <a href={url`#/audit?run=${run.id}`} aria-label={t("Audit trail of this run")}>
            {t("Audit trail")}
          </a>
        </small>
        {maySteer && <Actions run={run} />}
      </header>
      <div className="split">
        <RunGraph
          run={run}
          progress={progress}
          selected={filter.task}
          onSelect={(task) => setFilter({ task, onlyFailures: false })}
        />
        <aside className="details">
          <Failure run={run} history={history} onShowHistory={showFailures} />
          {maySteer && <StepActions run={run} selected={filter.task} />}
          {!hasEnded(run) && !run.error && <Waits run={run} />}
          <Tabs
            value={tab}
            onChange={setTab}
            options={[
              ["history", t("Execution history")],
              ["variables", t("Variables")],
              ["commands", t("Commands")],
            ]}
          />
          {tab === "history" && <Timeline history={history} filter={filter} onFilter={setFilter} />}
          {tab === "variables" && <Variables values={run.variables ?? {}} />}
          {tab === "commands" && <Commands run={run} />}
        </aside>
      </div>
    </div>
  );
}

export function RunPage({ id }: { id: string }) {
  return (
    <Loaded from={useLiveRun(id)}>
      {(live) =>
        live === "erased" ? (
          <Empty icon={Eraser} title={t("This run has been erased")}>
            <a href={url`#/audit?run=${id}`}>{t("Audit trail")}</a>
          </Empty>
        ) : (
          <RunView run={live.run} history={live.history} />
        )
      }
    </Loaded>
  );
}
