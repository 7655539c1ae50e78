import { inputsOf } from "../flow/variables";
import { request, url } from "../lib/api";
import { mergePatch, writeJson, parseJson } from "../lib/json";
import { navigate } from "../lib/router";
import type { Activity, Executing, Run } from "../lib/types";
import { t, term } from "../text/language";
import { type Fields, FormDialog, Input, readObject } from "../ui/Dialog";
import { toast } from "../ui/Toasts";
import { attribute, type Element } from "../xml/tree";
import { useState } from "react";

interface Closable {
  onClose: () => void;
}

export const steer = (id: string, action: string) => request("POST", url`/v1/runs/${id}/${action}`);

export function StartDialog({
  flow,
  activities,
  onClose,
}: Closable & { flow: Element; activities: Activity[] }) {
  const input = Object.fromEntries(inputsOf(flow, activities).map((name) => [name, ""]));
  async function start(fields: Fields) {
    const run = await request<Run>("POST", "/v1/runs", {
      flow: attribute(flow, "name"),
      input: readObject(fields("input")),
    });
    navigate(url`/runs/${run.id}`);
  }
  return (
    <FormDialog title={t("Start a run")} action={t("Start")} onSubmit={start} onClose={onClose}>
      <Input name="input" label={t("Input, as JSON")} rows={8} value={writeJson(input, "")} />
    </FormDialog>
  );
}

export function SignalDialog({ wait, onClose }: Closable & { wait?: Executing }) {
  async function send(fields: Fields) {
    const signal = Object.fromEntries(
      ["name", "correlation", "payload"].map((name) => [name, fields(name)]).filter(([, value]) => value),
    );
    const { woken } = await request<{ woken: number }>("POST", "/v1/signals", signal);
    toast(t("Signal sent. Waits woken: {0}", woken));
  }
  return (
    <FormDialog title={t("Send a signal")} action={t("Send")} onSubmit={send} onClose={onClose}>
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
    });
  return (
    <FormDialog title={t("Send an event")} action={t("Send")} onSubmit={send} onClose={onClose}>
      <Input name="name" label={term("name")} value={name} required />
      <Input name="data" label={t("Data, as JSON")} rows={5} />
    </FormDialog>
  );
}

/** Sends only what was edited, so it does not undo what the run has changed in the meantime. */
export function VariablesDialog({ run, onClose }: Closable & { run: Run }) {
  const [before] = useState(run.variables ?? {});
  const retries = run.status === "failed";
  async function save(fields: Fields) {
    const patch = mergePatch(before, readObject(fields("variables")));
    if (Object.keys(patch).length) await request("PATCH", url`/v1/runs/${run.id}/variables`, patch);
    if (retries) await steer(run.id, "retry");
  }
  return (
    <FormDialog
      title={t("Edit variables")}
      action={retries ? t("Save and retry") : t("Save")}
      onSubmit={save}
      onClose={onClose}
    >
      {run.error && <p className="notice error">{run.error.message}</p>}
      <Input name="variables" label={t("Variables")} rows={14} value={writeJson(before, "")} />
    </FormDialog>
  );
}

export function CancelDialog({
  count,
  onCancel,
  onClose,
}: Closable & { count: number; onCancel: () => Promise<unknown> }) {
  return (
    <FormDialog
      title={count === 1 ? t("Cancel this run?") : t("Cancel {0} runs?", count)}
      action={t("Yes, cancel")}
      isDangerous
      onSubmit={onCancel}
      onClose={onClose}
    >
      <p>{t("Timers, waits and approval requests are withdrawn. This cannot be undone.")}</p>
    </FormDialog>
  );
}
