/** The pages that only list: signals, the job queue and platform events. */
import { Megaphone, Radio, Timer } from "lucide-react";
import { useState } from "react";
import { useRoute } from "../lib/router";
import { usePermissions } from "../lib/session";
import { formatTime } from "../lib/time";
import type { Job, PlatformEvent, Signal } from "../lib/types";
import { SignalDialog } from "../run/dialogs";
import { t, term, worded } from "../text/language";
import { Button, RunLink, SearchBox, Status, Tabs, When } from "../ui/controls";
import { type Column, PagedList, Table, usePage } from "../ui/PagedList";
import { Empty, PageFrame } from "../ui/states";

function Filters({ states }: { states: string[] }) {
  const { query, setQuery } = useRoute();
  return (
    <div className="filters">
      <Tabs
        value={query.state ?? ""}
        onChange={(state) => setQuery({ state })}
        options={["", ...states].map((state) => [state, term(state || "all")])}
      />
      <SearchBox label={term("name")} value={query.name} onChange={(name) => setQuery({ name })} />
    </div>
  );
}

const Clipped = ({ text }: { text: string | null }) => (
  <span className="mono" title={text ?? undefined}>
    {text}
  </span>
);

export function Signals() {
  const { name, state } = useRoute().query;
  const page = usePage<Signal>("/v1/signals?order=desc", { name, state });
  const [isSending, setSending] = useState(false);
  const columns: Column<Signal>[] = [
    [term("name"), (signal) => <b>{signal.name}</b>],
    [term("korrelation"), (signal) => signal.correlation],
    [term("payload"), (signal) => <Clipped text={signal.payload} />],
    [t("Status"), (signal) => <Status value={signal.state} />],
    [t("Run"), (signal) => signal.consumed_by && <RunLink id={signal.consumed_by.run} />],
    [t("Time"), (signal) => <When time={signal.at} />],
  ];
  const send = usePermissions().mayOperate && (
    <Button icon={Radio} tone="primary" onClick={() => setSending(true)}>
      {t("Send a signal")}
    </Button>
  );
  return (
    <PageFrame
      title={t("Signals")}
      text={t("Each signal is kept, so a wait that comes later can still find it.")}
      actions={send}
    >
      <Filters states={["stored", "consumed"]} />
      <PagedList
        page={page}
        empty={<Empty icon={Radio} title={name || state ? t("Nothing matches") : t("No signals yet")} />}
      >
        {(items) => <Table items={items} columns={columns} />}
      </PagedList>
      {isSending && <SignalDialog onClose={() => setSending(false)} />}
    </PageFrame>
  );
}

export const jobColumns = (): Column<Job>[] => [
  [t("Run"), (job) => <RunLink id={job.run} />],
  [t("Flow"), (job) => job.flow],
  [t("Step"), (job) => job.task],
  [t("Time"), (job) => formatTime(job.due)],
  [t("Due"), (job) => <When time={job.due} />],
];

export function Jobs() {
  const page = usePage<Job>("/v1/jobs", {});
  return (
    <PageFrame
      title={t("Job queue")}
      text={t("Sleeps, timeouts and retries, in the order in which they are due.")}
    >
      <PagedList page={page} empty={<Empty icon={Timer} title={t("No timer is set")} />}>
        {(items) => <Table items={items} columns={jobColumns()} />}
      </PagedList>
    </PageFrame>
  );
}

export function Events() {
  const { name, state } = useRoute().query;
  const page = usePage<PlatformEvent>("/v1/events?order=desc", { name, state });
  const columns: Column<PlatformEvent>[] = [
    [term("name"), (event) => <b>{event.name}</b>],
    [
      "parm1",
      ({ name, parm1 }) =>
        ["run.failed", "run.overdue"].includes(name) && parm1 ? (
          <RunLink id={parm1} />
        ) : (
          <Clipped text={parm1} />
        ),
    ],
    ["parm2", (event) => <Clipped text={worded(event, "parm2")} />],
    [
      t("Status"),
      (event) => (
        <>
          <Status value={event.state} /> <Clipped text={worded(event, "message")} />
        </>
      ),
    ],
    [t("Time"), (event) => <When time={event.at} />],
  ];
  return (
    <PageFrame title={t("Platform events")} text={t("What rules, flows and the engine have announced.")}>
      <Filters states={["ready", "processed", "error"]} />
      <PagedList
        page={page}
        empty={<Empty icon={Megaphone} title={name || state ? t("Nothing matches") : t("No events yet")} />}
      >
        {(items) => <Table items={items} columns={columns} />}
      </PagedList>
    </PageFrame>
  );
}
