import { find, messageOf, request, url, withQuery } from "../lib/api";
import { type JsonObject, mergePatch } from "../lib/json";
import type { Run } from "../lib/types";
import { t, worded } from "../text/language";
import { type Fields, FormDialog, readObject, Reason } from "../ui/Dialog";
import { type Closable, showDialog } from "../ui/dialogHost";
import { ObjectInput } from "../ui/ObjectInput";
import { toast } from "../ui/Toasts";
import { steer } from "./dialogs";

interface Scope {
  path: string;
  label: string;
  before: JsonObject;
}

/** Sends only what was edited, so it does not undo what the run has changed in the meantime. */
function VariablesDialog({ run, path, label, before, onClose }: Closable & Scope & { run: Run }) {
  const retries = run.status === "failed";
  async function save(fields: Fields) {
    const patch = mergePatch(before, readObject(fields("variables")));
    const reason = fields("reason");
    if (Object.keys(patch).length) await request("PATCH", withQuery(path, { reason }), patch);
    if (retries) await steer(run.id, "retry", { reason });
  }
  return (
    <FormDialog
      title={t("Edit variables")}
      action={retries ? t("Save and retry") : t("Save")}
      onSubmit={save}
      onClose={onClose}
    >
      {run.error && <p className="notice error">{worded(run.error, "message")}</p>}
      <ObjectInput name="variables" label={label} before={before} />
      <Reason />
    </FormDialog>
  );
}

/** A run that has failed in a pass or an inline subflow is mended there, unless that is gone. */
async function scopeOf({ id, error, variables = {} }: Run): Promise<Scope> {
  const own = { path: url`/v1/runs/${id}/variables`, label: t("Variables"), before: variables };
  if (!error?.task || !(error.pass || error.flow)) return own;
  const path = withQuery(own.path, { task: error.task, pass: error.pass?.join(",") });
  const label = error.pass
    ? t("Variables in pass {0}", error.pass.join(", "))
    : t("Variables of the subflow {0}", error.flow ?? "");
  const before = await find<JsonObject>(path);
  return before ? { path, label, before } : own;
}

export const editVariables = (run: Run) =>
  scopeOf(run).then(
    (scope) => showDialog(VariablesDialog, { run, ...scope }),
    (error: unknown) => toast(messageOf(error), true),
  );
