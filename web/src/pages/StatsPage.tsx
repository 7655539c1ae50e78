/** A flow's statistics, on its graph and as a table. */
import { useMemo } from "react";
import { Diagram } from "../bpmn/Diagram";
import { isProcess } from "../bpmn/notation";
import { flowIn, idOf } from "../flow/steps";
import { figuresOf } from "../graph/figures";
import { Graph } from "../graph/Graph";
import { url, withQuery } from "../lib/api";
import { POLL_MS, useResource, useWholeList } from "../lib/resource";
import { navigate, useRoute } from "../lib/router";
import { formatDuration } from "../lib/time";
import type { Activity, Flow, FlowStats, StepFigures } from "../lib/types";
import { formatCount, t, term } from "../text/language";
import { type Column, Table } from "../ui/PagedList";
import { SpanTabs } from "../ui/RunPlot";
import { Loaded, Pending, useTitle } from "../ui/states";

const VERSIONS_OFFERED = 100;

const duration = (ms: number | null) => (ms === null ? "–" : formatDuration(ms));

function Summary({ stats: { runs, items }, runsAt }: { stats: FlowStats; runsAt: (task: string) => string }) {
  const columns: Column<StepFigures>[] = [
    [t("Step"), ({ task }) => (task.startsWith("#") ? task : <a href={`#${runsAt(task)}`}>{task}</a>)],
    ...(["started", "finished", "failed", "waiting"] as const).map((name): Column<StepFigures> => [
      term(name),
      (step) => formatCount(step[name]),
    ]),
    [t("Median"), (step) => duration(step.median_ms)],
    ["p95", (step) => duration(step.p95_ms)],
  ];
  return (
    <>
      <h2>{t("Runs")}</h2>
      <dl className="totals">
        {[
          ...(["started", "completed", "failed", "cancelled"] as const).map((name) => [
            term(name),
            formatCount(runs[name]),
          ]),
          [t("Median"), duration(runs.median_ms)],
          ["p95", duration(runs.p95_ms)],
        ].map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <h2>{t("Steps")}</h2>
      <Table items={items} columns={columns} />
      <small>{t("Each try counts. What waits is counted now, whatever the span of time.")}</small>
    </>
  );
}

export function StatsPage({ name }: { name: string }) {
  const { query, setQuery } = useRoute();
  const { version, last = "" } = query;
  const newest = useResource<Flow>(url`/v1/flows/${name}`);
  const chosen = useResource<Flow>(version ? url`/v1/flows/${name}?version=${version}` : null);
  const stats = useResource<FlowStats>(
    withQuery(url`/v1/flows/${name}/stats`, { version, last }),
    2 * POLL_MS,
  );
  const activities = useWholeList<Activity>("/v1/activities");
  const definition = version ? chosen : newest;
  const source = definition.data?.source;
  const flow = useMemo(() => flowIn(source), [source]);
  const figures = useMemo(() => figuresOf(stats.data?.items ?? []), [stats.data]);
  const runsAt = (task: string) => withQuery("/runs", { flow: name, task, version });
  const count = newest.data?.version ?? 0;
  useTitle(`${name} · ${t("Statistics")}`);
  return (
    <div className="workspace statistics">
      <header>
        <a href="#/flows" className="crumb">
          {t("Flows")}
        </a>
        <a href={url`#/flows/${name}`} className="crumb">
          {name}
        </a>
        <h1>{t("Statistics")}</h1>
        <div className="buttons">
          <select
            aria-label={t("Version")}
            value={version ?? ""}
            onChange={(event) => setQuery({ version: event.target.value })}
          >
            <option value="">{t("All versions")}</option>
            {Array.from({ length: Math.min(count, VERSIONS_OFFERED) }, (_, index) => (
              <option key={index} value={count - index}>
                {t("Version {0}", count - index)}
              </option>
            ))}
          </select>
          <SpanTabs value={last} hasAll onChange={(last) => setQuery({ last })} />
        </div>
      </header>
      <div className="split">
        {source && isProcess(source) ? (
          <Diagram
            source={source}
            process={name}
            figures={figures}
            onSelect={(id) => id && navigate(runsAt(id))}
          />
        ) : flow && activities.data ? (
          <Graph
            key={version}
            flow={flow}
            activities={activities.data}
            figures={figures}
            onSelect={(step) => idOf(step) && navigate(runsAt(idOf(step)))}
          />
        ) : (
          <div className="graph">
            <Pending error={definition.error ?? activities.error} />
          </div>
        )}
        <aside className="details">
          <Loaded from={stats}>{(data) => <Summary stats={data} runsAt={runsAt} />}</Loaded>
        </aside>
      </div>
    </div>
  );
}
