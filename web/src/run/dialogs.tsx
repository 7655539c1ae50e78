import { ACTION_WORDS } from "../finding/bulk";
import { request, url } from "../lib/api";
import { type JsonObject, parseJson } from "../lib/json";
import type { Executing, Run } from "../lib/types";
import { t, term } from "../text/language";
import { type Fields, FormDialog, Input, Reason } from "../ui/Dialog";
import type { Closable } from "../ui/dialogHost";
import { toast } from "../ui/Toasts";
import { placeOf } from "./place";

export const steer = (id: string, action: string, body?: JsonObject) =>
  request("POST", url`/v1/runs/${id}/${action}`, body);

const filledIn = (fields: Fields, names: string[]) =>
  Object.fromEntries(names.map((name) => [name, fields(name)]).filter(([, value]) => value)) as JsonObject;

/** An action that needs nothing but its reason. */
export function ReasonDialog({
  text,
  onSubmit,
  ...rest
}: Closable & {
  title: string;
  action: string;
  text: string;
  isDangerous?: boolean;
  onSubmit: (reason: string) => Promise<unknown>;
}) {
  return (
    <FormDialog {...rest} onSubmit={(fields) => onSubmit(fields("reason"))}>
      <p>{text}</p>
      <Reason />
    </FormDialog>
  );
}

type Verb = "pause" | "resume" | "retry" | "cancel";

export function SteerDialog({ run, verb, onClose }: Closable & { run: Run; verb: Verb }) {
  const [action, title, , text] = ACTION_WORDS[verb];
  return (
    <ReasonDialog
      title={t(title)}
      action={t(action)}
      text={t(text)}
      isDangerous={verb === "cancel"}
      onSubmit={(reason) => steer(run.id, verb, { reason })}
      onClose={onClose}
    />
  );
}

export function WakeDialog({ run, wait, onClose }: Closable & { run: Run; wait: Executing }) {
  return (
    <ReasonDialog
      title={t("Fire the timer of {0}?", placeOf(wait))}
      action={t("Fire the timer now")}
      text={t("A sleep ends, a wait times out, and the delay before a retry is over.")}
      onSubmit={(reason) => steer(run.id, "wake", { task: wait.task, pass: wait.pass ?? null, reason })}
      onClose={onClose}
    />
  );
}

/** With `to`, the signal is for that one wait. */
export function SignalDialog({ to, onClose }: Closable & { to?: { run: Run; wait: Executing } }) {
  const wait = to?.wait;
  async function send(fields: Fields) {
    const signal = filledIn(fields, ["name", "correlation", "payload"]);
    const address = to && { run: to.run.id, task: to.wait.task, pass: to.wait.pass ?? null };
    const { woken } = await request<{ woken: number }>("POST", "/v1/signals", { ...signal, ...address });
    toast(t("Signal sent. Waits woken: {0}", woken));
  }
  return (
    <FormDialog title={t("Send a signal")} action={t("Send")} onSubmit={send} onClose={onClose}>
      {wait && <p>{t("Only {0} of this run gets it.", placeOf(wait))}</p>}
      <Input name="name" label={term("name")} value={wait?.signal} required />
      <Input name="correlation" label={term("korrelation")} value={wait?.correlation} />
      <Input name="payload" label={term("payload")} rows={5} />
    </FormDialog>
  );
}

export function EventDialog({ run, name, onClose }: Closable & { run: Run; name: string }) {
  const send = (fields: Fields) =>
    request("POST", url`/v1/runs/${run.id}/events`, {
      name: fields("name"),
      data: parseJson(fields("data").trim() || "null"),
      reason: fields("reason"),
    });
  return (
    <FormDialog title={t("Send an event")} action={t("Send")} onSubmit={send} onClose={onClose}>
      <Input name="name" label={term("name")} value={name} required />
      <Input name="data" label={t("Data, as JSON")} rows={5} />
      <Reason />
    </FormDialog>
  );
}

export function ForceDialog({ run, onClose }: Closable & { run: Run }) {
  return (
    <ReasonDialog
      title={t("Stop waiting for the clean-up?")}
      action={t("Yes, force it")}
      isDangerous
      onSubmit={(reason) => steer(run.id, "cancel", { force: true, reason })}
      onClose={onClose}
      text={t("What the run is waiting for is given up. What it has done elsewhere may then stay as it is.")}
    />
  );
}

/** The pass in which the run has failed, or the first in which that step is executing. */
function passAt({ error, executing }: Run, task: string) {
  if (error) return error.task === task ? error.pass : undefined;
  return executing.find((each) => each.task === task)?.pass;
}

export function SkipDialog({ run, task, onClose }: Closable & { run: Run; task: string }) {
  const pass = passAt(run, task)?.join(",");
  const skip = (fields: Fields) =>
    steer(run.id, "skip", {
      task,
      ...filledIn(fields, pass ? ["result", "pass", "reason"] : ["result", "reason"]),
    });
  return (
    <FormDialog title={t("Skip {0}?", task)} action={t("Skip")} onSubmit={skip} onClose={onClose}>
      <p>{t("The step ends without setting its variables, and the run goes on after it.")}</p>
      {pass && <Input name="pass" label={term("pass")} value={pass} required />}
      <Input name="result" label={term("result")} />
      <Reason />
    </FormDialog>
  );
}

export function JumpDialog({ run, task, onClose }: Closable & { run: Run; task: string }) {
  const isInPasses = !!run.error?.pass || run.executing.some((each) => each.pass);
  const jump = (fields: Fields) =>
    steer(run.id, "jump", { to: task, ...filledIn(fields, isInPasses ? ["pass", "reason"] : ["reason"]) });
  return (
    <FormDialog
      title={t("Go on at {0}?", task)}
      action={t("Jump")}
      isDangerous
      onSubmit={jump}
      onClose={onClose}
    >
      <p>{t("What is under way in that list of steps is cancelled. Nothing is undone.")}</p>
      {isInPasses && <Input name="pass" label={t("Pass, if the step is inside a loop")} />}
      <Reason />
    </FormDialog>
  );
}
