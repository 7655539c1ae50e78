import { Ban, CircleCheck, RotateCcw, SkipForward } from "lucide-react";
import { useState } from "react";
import { BulkDialog, type BulkOrder, BulkProgress, orderFor } from "../finding/bulk";
import { FlowChoice } from "../finding/RunFilters";
import { url, withQuery } from "../lib/api";
import { useRoute } from "../lib/router";
import { usePermissions } from "../lib/session";
import type { Counted } from "../lib/types";
import { language, t, worded } from "../text/language";
import { Button, When } from "../ui/controls";
import { countOf, PagedList, usePage } from "../ui/PagedList";
import { Empty, PageFrame } from "../ui/states";
import { perform } from "../ui/Toasts";

interface Group extends Counted {
  flow: string;
  task: string | null;
  cause: string;
  first_at: string;
  last_at: string;
  run: string;
  message: string;
  message_wording?: object;
}

const ACTIONS = [
  ["retry", "Retry", RotateCcw],
  ["skip", "Skip", SkipForward],
  ["cancel", "Cancel", Ban],
] as const;

function GroupCard({ group, onOrder }: { group: Group; onOrder: (order: BulkOrder) => void }) {
  const { mayOperate } = usePermissions(group.flow);
  const { flow, task, cause } = group;
  // A cause is a pattern of English words, so the latest message stands for it in another language.
  const heading = group.message_wording && language.get() !== "en" ? worded(group, "message") : cause;
  // Runs that fail after this was shown are not meant.
  const runs = { flow, task, cause, waiting_since: group.last_at };
  return (
    <article className="panel failure" aria-label={`${flow} ${task ?? ""}`}>
      <a
        className="figure"
        href={`#${withQuery("/runs", { flow, task: task ?? "", cause })}`}
        title={t("Runs")}
      >
        {countOf(group)}
      </a>
      <div>
        <b>{task ? `${flow} › ${task}` : flow}</b>
        <p className="error">{heading}</p>
        <small>
          {t("First")} <When time={group.first_at} /> · {t("Latest")} <When time={group.last_at} />
          {": "}
          <a href={url`#/runs/${group.run}`}>{worded(group, "message")}</a>
        </small>
      </div>
      {mayOperate && (
        <div className="buttons">
          {ACTIONS.map(([action, label, icon]) => (
            <Button key={action} icon={icon} onClick={() => perform(orderFor(action, runs).then(onOrder))}>
              {t(label)}
            </Button>
          ))}
        </div>
      )}
    </article>
  );
}

export function Failures() {
  const { flow } = useRoute().query;
  const page = usePage<Group>("/v1/failures?count_limit=100000", { flow });
  const [order, setOrder] = useState<BulkOrder>();
  return (
    <PageFrame
      title={t("Failures")}
      text={t("Failed runs by flow, step and cause, the largest group first.")}
      actions={<FlowChoice />}
    >
      <BulkProgress />
      <PagedList page={page} empty={<Empty icon={CircleCheck} title={t("No run needs repair")} />}>
        {(groups) =>
          groups.map((group) => (
            <GroupCard
              key={[group.flow, group.task, group.cause].join("\n")}
              group={group}
              onOrder={setOrder}
            />
          ))
        }
      </PagedList>
      {order && <BulkDialog order={order} onClose={() => setOrder(undefined)} />}
    </PageFrame>
  );
}
