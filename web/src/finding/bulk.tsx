/** Actions on many runs, which the engine carries out: asking for one, and its progress. */
import { X } from "lucide-react";
import { useEffect, useState } from "react";
import { refreshAll, request, url } from "../lib/api";
import type { JsonObject } from "../lib/json";
import { POLL_MS, useResource } from "../lib/resource";
import { usePermissions } from "../lib/session";
import { createStore, useStore } from "../lib/store";
import type { Page } from "../lib/types";
import { formatCount, t, term, worded } from "../text/language";
import { Button, IconButton, RunLink } from "../ui/controls";
import { type Fields, FormDialog, Input, Reason } from "../ui/Dialog";
import { perform } from "../ui/Toasts";

/** The button, the question for one run and for many, what will happen, and how far it has got. */
export const ACTION_WORDS = {
  retry: [
    "Retry",
    "Retry this run?",
    "Retry {0} runs?",
    "The step that has failed is begun anew.",
    "Runs retried: {0} of {1}",
  ],
  skip: [
    "Skip",
    "Skip the failed step of this run?",
    "Skip the failed step of {0} runs?",
    "The step ends without setting its variables, and the run goes on after it.",
    "Runs moved on: {0} of {1}",
  ],
  cancel: [
    "Yes, cancel",
    "Cancel this run?",
    "Cancel {0} runs?",
    "Timers, waits and approval requests are withdrawn, and finished steps that have an undo are undone. This is final.",
    "Runs cancelled: {0} of {1}",
  ],
  pause: [
    "Pause",
    "Pause this run?",
    "Pause {0} runs?",
    "What arrives for it is kept until it is resumed.",
    "Runs paused: {0} of {1}",
  ],
  resume: [
    "Resume",
    "Resume this run?",
    "Resume {0} runs?",
    "It goes on with what has arrived in the meantime.",
    "Runs resumed: {0} of {1}",
  ],
} as const;

export type BulkAction = keyof typeof ACTION_WORDS;

/** It is fixed when the dialog opens, so nothing that happens behind the dialog changes what is confirmed. */
export interface BulkOrder {
  action: BulkAction;
  count: number;
  /** `ids`, or a filter. */
  runs: JsonObject;
}

interface Bulk {
  id: string;
  action: BulkAction;
  state: "running" | "finished" | "stopped";
  by: string;
  total: number;
  done: number;
  failed: number;
  passed_over: number;
  refused: number;
  remaining: number;
  refusals: { run: string; detail: string }[];
}

/** Those whose outcome stays on the page until it is dismissed. */
const followed = createStore<string[]>([]);
const follow = (id: string) => followed.get().includes(id) || followed.set([...followed.get(), id]);

/** Asks the engine how many runs a filter means. */
export async function orderFor(action: BulkAction, runs: JsonObject): Promise<BulkOrder> {
  const { total } = await request<{ total: number }>("POST", "/v1/bulk", { ...runs, action, dry_run: true });
  if (!total) throw new Error(t("Nothing matches"));
  return { action, runs, count: total };
}

export function BulkDialog(props: { order: BulkOrder; onClose: () => void; onBegun?: () => void }) {
  const { action, count, runs } = props.order;
  const [verb, forOne, forMany, text] = ACTION_WORDS[action];
  async function begin(fields: Fields) {
    const order = { ...runs, action, reason: fields("reason") || null, result: fields("result") || null };
    follow((await request<Bulk>("POST", "/v1/bulk", order)).id);
    props.onBegun?.();
  }
  return (
    <FormDialog
      title={count === 1 ? t(forOne) : t(forMany, formatCount(count))}
      action={t(verb)}
      isDangerous={action === "cancel"}
      onSubmit={begin}
      onClose={props.onClose}
    >
      {typeof runs.cause === "string" && <p className="notice error">{runs.cause}</p>}
      <p>{t(text)}</p>
      {action === "skip" && <Input name="result" label={term("result")} />}
      <Reason />
    </FormDialog>
  );
}

function Progress({ bulk }: { bulk: Bulk }) {
  const { mayOperate } = usePermissions();
  const title = t(ACTION_WORDS[bulk.action][4], formatCount(bulk.done), formatCount(bulk.total));
  const remarks = [
    ["Failed again: {0}", bulk.failed],
    ["Passed over, as they had changed meanwhile: {0}", bulk.passed_over],
    ["Refused: {0}", bulk.refused],
    ["Left alone after the stop: {0}", bulk.state === "stopped" ? bulk.remaining : 0],
  ] as const;
  return (
    <section className="panel bulk" aria-label={t("Bulk action")}>
      <header>
        <b role="status">{title}</b>
        <small>{bulk.by}</small>
        {bulk.state === "running" ? (
          <>
            <progress aria-label={title} max={bulk.total} value={bulk.total - bulk.remaining} />
            {mayOperate && (
              <Button onClick={() => perform(request("POST", url`/v1/bulk/${bulk.id}/stop`))}>
                {t("Stop")}
              </Button>
            )}
          </>
        ) : (
          <IconButton
            icon={X}
            label={t("Dismiss")}
            onClick={() => followed.set(followed.get().filter((id) => id !== bulk.id))}
          />
        )}
      </header>
      {remarks.map(([phrase, count]) => count > 0 && <p key={phrase}>{t(phrase, formatCount(count))}</p>)}
      {bulk.refusals.map((refusal) => (
        <p key={refusal.run} className="error">
          <RunLink id={refusal.run} /> {worded(refusal, "detail")}
        </p>
      ))}
    </section>
  );
}

/** Shows those of colleagues too, while they run. */
export function BulkProgress() {
  const [isBusy, setBusy] = useState(false);
  const { data } = useResource<Page<Bulk>>("/v1/bulk?order=desc&limit=20", isBusy ? 500 : POLL_MS);
  const ids = useStore(followed);
  useEffect(() => {
    const running = data?.items.filter((bulk) => bulk.state === "running") ?? [];
    running.forEach((bulk) => follow(bulk.id));
    if (isBusy && !running.length) refreshAll();
    setBusy(running.length > 0);
  }, [data, isBusy]);
  return data?.items.map((bulk) => ids.includes(bulk.id) && <Progress key={bulk.id} bulk={bulk} />);
}
