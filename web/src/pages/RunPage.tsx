import { Ban, CornerDownRight, Pause, Pencil, Play, RotateCcw, SkipForward, X, Zap } from "lucide-react";
import { useMemo, useState } from "react";
import { definitionsOf, idOf, readDocument } from "../flow/steps";
import { Graph } from "../graph/Graph";
import { progressOf } from "../graph/progress";
import { url } from "../lib/api";
import { POLL_MS, useResource, useWholeList } from "../lib/resource";
import { usePermissions } from "../lib/session";
import type { Activity, Command, Flow, HistoryEntry, Page, Run } from "../lib/types";
import {
  CancelDialog,
  EventDialog,
  ForceDialog,
  JumpDialog,
  SkipDialog,
  steer,
  SteerDialog,
  VariablesDialog,
} from "../run/dialogs";
import { hasEnded, shownStatus, useLiveRun } from "../run/live";
import { Timeline, Variables } from "../run/Timeline";
import { Waits } from "../run/Waits";
import { t, term, worded } from "../text/language";
import { Button, IconButton, RunLink, Status, Tabs, When } from "../ui/controls";
import { Loaded, Pending, useTitle } from "../ui/states";
import type { Element } from "../xml/tree";

function Actions({ run }: { run: Run }) {
  const [dialog, setDialog] = useState<
    "variables" | "event" | "cancel" | "force" | "pause" | "resume" | "retry"
  >();
  const isCleaningUp = run.cancelling && run.status !== "failed";
  const onClose = () => setDialog(undefined);
  return (
    <div className="buttons">
      <IconButton icon={Zap} label={t("Send an event")} onClick={() => setDialog("event")} />
      <Button icon={Pencil} onClick={() => setDialog("variables")}>
        {t("Edit variables")}
      </Button>
      {["running", "waiting"].includes(run.status) && (
        <Button icon={Pause} onClick={() => setDialog("pause")}>
          {t("Pause")}
        </Button>
      )}
      <Button icon={Ban} onClick={() => setDialog(isCleaningUp ? "force" : "cancel")}>
        {isCleaningUp ? t("Force") : t("Cancel")}
      </Button>
      {run.status === "paused" && (
        <Button icon={Play} tone="primary" onClick={() => setDialog("resume")}>
          {t("Resume")}
        </Button>
      )}
      {run.status === "failed" && (
        <Button icon={RotateCcw} tone="primary" onClick={() => setDialog("retry")}>
          {t("Retry")}
        </Button>
      )}
      {dialog === "variables" && <VariablesDialog run={run} onClose={onClose} />}
      {dialog === "event" && <EventDialog run={run} name="" onClose={onClose} />}
      {(dialog === "pause" || dialog === "resume" || dialog === "retry") && (
        <SteerDialog run={run} verb={dialog} onClose={onClose} />
      )}
      {dialog === "force" && <ForceDialog run={run} onClose={onClose} />}
      {dialog === "cancel" && <CancelDialog run={run} onClose={onClose} />}
    </div>
  );
}

/** For the selected step, or else the one that has failed. */
function StepActions({ run, selected }: { run: Run; selected: string }) {
  const [dialog, setDialog] = useState<{ kind: "skip" | "jump"; task: string }>();
  const onClose = () => setDialog(undefined);
  const task = selected || (run.error?.task ?? "");
  const isThere = run.error ? run.error.task === task : run.executing.some((each) => each.task === task);
  return (
    <div className="buttons">
      {isThere && (
        <Button icon={SkipForward} onClick={() => setDialog({ kind: "skip", task })}>
          {t("Skip {0}", task)}
        </Button>
      )}
      {selected && (
        <Button icon={CornerDownRight} onClick={() => setDialog({ kind: "jump", task })}>
          {t("Go on at {0}", task)}
        </Button>
      )}
      {dialog?.kind === "skip" && <SkipDialog run={run} task={dialog.task} onClose={onClose} />}
      {dialog?.kind === "jump" && <JumpDialog run={run} task={dialog.task} onClose={onClose} />}
    </div>
  );
}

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
  const [selected, setSelected] = useState<Element>();
  const definition = useResource<Flow>(url`/v1/runs/${run.id}/flow`, 0, run.version);
  const activities = useWholeList<Activity>("/v1/activities");
  const source = definition.data?.source;
  const flow = useMemo(() => {
    const document = source && readDocument(source);
    return document ? definitionsOf(document, "flow")[0] : undefined;
  }, [source]);
  const progress = useMemo(() => progressOf(run, history), [run, history]);
  const task = idOf(selected);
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
        {mayOperate && !hasEnded(run) && <Actions run={run} />}
      </header>
      <div className="split">
        {flow && activities.data ? (
          <Graph
            flow={flow}
            activities={activities.data}
            progress={progress}
            selected={task ? selected?.key : undefined}
            onSelect={setSelected}
          />
        ) : (
          <div className="graph">
            <Pending error={definition.error ?? activities.error} />
          </div>
        )}
        <aside className="details">
          {run.error && (
            <p className="notice error" role="alert">
              {run.error.task && (
                <b>
                  {run.error.task}
                  {run.error.pass?.map((index) => `[${index}]`)}:
                </b>
              )}{" "}
              {worded(run.error, "message")} {run.error.code && <code>{run.error.code}</code>}
            </p>
          )}
          {mayOperate && !hasEnded(run) && (task || run.error?.task) && (
            <StepActions run={run} selected={task} />
          )}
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
          {tab === "history" && task && (
            <Button icon={X} onClick={() => setSelected(undefined)}>
              {t("Only {0}", task)}
            </Button>
          )}
          {tab === "history" && <Timeline history={history} task={task} />}
          {tab === "variables" && <Variables values={run.variables ?? {}} />}
          {tab === "commands" && <Commands run={run} />}
        </aside>
      </div>
    </div>
  );
}

export function RunPage({ id }: { id: string }) {
  return <Loaded from={useLiveRun(id)}>{(live) => <RunView {...live} />}</Loaded>;
}
