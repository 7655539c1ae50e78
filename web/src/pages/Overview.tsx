import { CircleCheck, Timer } from "lucide-react";
import { withQuery } from "../lib/api";
import { POLL_MS, useResource } from "../lib/resource";
import { useRoute } from "../lib/router";
import { formatDuration } from "../lib/time";
import type { Flow, Job, Page, Run, RunStats } from "../lib/types";
import { formatCount, t, term } from "../text/language";
import { Table } from "../ui/PagedList";
import { RunPlot, SpanTabs } from "../ui/RunPlot";
import { Empty, Loaded, PageFrame } from "../ui/states";
import { FirstSteps, NewFlowLinks } from "./Flows";
import { jobColumns } from "./logs";
import { runColumns } from "./Runs";

function Figures({ data }: { data?: RunStats }) {
  const latenessMs = data?.timer_lateness_ms ?? 0;
  return (
    <div className="figures">
      {(["failed", "waiting", "running", "paused"] as const).map((status) => (
        <a key={status} className="panel" href={`#/runs?status=${status}`}>
          <span className={`status ${status}`}>{term(status)}</span>
          <b>{data ? formatCount(data.unfinished[status]) : "–"}</b>
        </a>
      ))}
      <a className="panel" href="#/jobs">
        <span className={`status ${latenessMs < 1000 ? "completed" : "failed"}`}>{t("Job queue")}</span>
        <b>{!data ? "–" : latenessMs < 1000 ? t("On time") : `+${formatDuration(latenessMs)}`}</b>
      </a>
    </div>
  );
}

function Statistics() {
  const { query, setQuery } = useRoute();
  const last = query.last ?? "24h";
  const stats = useResource<RunStats>(withQuery("/v1/stats", { last }), 2 * POLL_MS);
  return (
    <>
      <Figures data={stats.data} />
      <div className="plot-heading">
        <h2>{t("Runs over time")}</h2>
        <SpanTabs value={last} onChange={(last) => setQuery({ last })} />
      </div>
      <div className="panel">
        <Loaded from={stats}>{(data) => <RunPlot stats={data} />}</Loaded>
      </div>
    </>
  );
}

function Attention() {
  const failed = useResource<Page<Run>>("/v1/runs?status=failed&brief=true&order=desc&limit=5", POLL_MS);
  const jobs = useResource<Page<Job>>("/v1/jobs?limit=5", POLL_MS);
  return (
    <>
      <Statistics />
      <h2>{t("Failed runs")}</h2>
      <Loaded from={failed}>
        {({ items }) =>
          items.length ? (
            <Table items={items} columns={runColumns()} />
          ) : (
            <div className="panel">
              <Empty icon={CircleCheck} title={t("No run needs repair")} />
            </div>
          )
        }
      </Loaded>
      <h2>{t("Next timeouts and timers")}</h2>
      <Loaded from={jobs}>
        {({ items }) =>
          items.length ? (
            <Table items={items} columns={jobColumns()} />
          ) : (
            <div className="panel">
              <Empty icon={Timer} title={t("No timer is set")} />
            </div>
          )
        }
      </Loaded>
    </>
  );
}

export function Overview() {
  const flows = useResource<Page<Flow>>("/v1/flows?limit=1", POLL_MS);
  return (
    <PageFrame title={t("Overview")} text={t("What needs your attention.")} actions={<NewFlowLinks />}>
      <Loaded from={flows}>{({ items }) => (items.length ? <Attention /> : <FirstSteps />)}</Loaded>
    </PageFrame>
  );
}
