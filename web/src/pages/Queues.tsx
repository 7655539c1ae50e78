import { Layers } from "lucide-react";
import type { Queue } from "../lib/types";
import { formatCount, t, term } from "../text/language";
import { RunLink, When } from "../ui/controls";
import { type Column, PagedList, Table, usePage } from "../ui/PagedList";
import { Empty, PageFrame } from "../ui/states";

export function Queues() {
  const page = usePage<Queue>("/v1/queues", {});
  const columns: Column<Queue>[] = [
    [term("name"), (queue) => <b>{queue.name}</b>],
    [t("Waiting for a worker"), (queue) => formatCount(queue.depth)],
    [t("With workers"), (queue) => formatCount(queue.leases)],
    [
      t("Oldest"),
      ({ oldest_at, oldest_run }) =>
        oldest_at &&
        oldest_run && (
          <>
            <RunLink id={oldest_run} /> <When time={oldest_at} />
          </>
        ),
    ],
    [
      t("A worker last asked"),
      ({ asked_at }) =>
        asked_at ? (
          <When time={asked_at} />
        ) : (
          <span className="status warning">{t("Not in the last week")}</span>
        ),
    ],
  ];
  return (
    <PageFrame
      title={t("Work queues")}
      text={t("What waits for your own programs, and whether they ask for it.")}
    >
      <PagedList page={page} empty={<Empty icon={Layers} title={t("No work, and no worker has asked")} />}>
        {(items) => <Table items={items} columns={columns} />}
      </PagedList>
    </PageFrame>
  );
}
