import { useState } from "react";
import { flowIn, typeOf, valueOf } from "../flow/steps";
import { inputsOf } from "../flow/variables";
import { find, get, request, url, withQuery } from "../lib/api";
import { type Json, type JsonObject, parseJson, writeJson } from "../lib/json";
import { navigate } from "../lib/router";
import { usePermissions } from "../lib/session";
import type { Activity, Flow, FormField, Page, Run } from "../lib/types";
import { t } from "../text/language";
import { Tabs } from "../ui/controls";
import { type Fields, FormDialog, Input, readObject } from "../ui/Dialog";
import { defaultsOf, FormInputs } from "../ui/FormFields";
import { toast } from "../ui/Toasts";
import { childrenOf } from "../xml/tree";

function valueFor({ type, label }: FormField, text: string): Json {
  if (type === "number") return /^-?\d+$/.test(text) ? BigInt(text) : Number(text);
  if (type === "text" || type === "date") return text;
  try {
    return parseJson(text);
  } catch {
    throw new Error(t("{0} must be JSON.", label));
  }
}

const upload = (file: File) =>
  request<Json>("POST", withQuery("/v1/files", { name: file.name, type: file.type }), file);

/** Only a new record starts a run, and one that exists must not be overwritten. */
async function writeRecord(flow: string, table: string, id: string, record: JsonObject) {
  const path = url`/v1/records/${table}/${id}`;
  if (await find(path)) throw new Error(t("The record {0} exists already. Only a new one starts a run.", id));
  await request("PUT", path, record);
  const { items } = await get<Page<Run>>(url`/v1/runs?flow=${flow}&order=desc&limit=20`);
  const run = items.find((each) => each.variables?.record_id === id);
  if (!run) toast(t("The record is written, but no run of it was found."), true);
  return run;
}

/** Asks for the declared inputs, or else for JSON. A flow that records start is started by writing one. */
export function StartDialog(props: { flow: Flow; activities: Activity[]; onClose: () => void }) {
  const { name, source, inputs } = props.flow;
  const [flow] = useState(() => flowIn(source));
  const trigger = childrenOf(flow, "trigger").find((each) => typeOf(each) === "record");
  const table = usePermissions().mayWriteShared && trigger ? valueOf(trigger, "table") : "";
  const [way, setWay] = useState(table ? "record" : "run");
  const [texts, setTexts] = useState(defaultsOf(inputs ?? []));
  const [files, setFiles] = useState<Record<string, File | undefined>>({});
  const guessed = flow && way === "run" ? inputsOf(flow, props.activities) : [];

  async function readForm(form: FormField[]) {
    const values: [string, Json][] = [];
    for (const field of form) {
      const [text, file] = [texts[field.name], files[field.name]];
      if (file instanceof File) values.push([field.name, await upload(file)]);
      else if (text) values.push([field.name, valueFor(field, text)]);
    }
    return Object.fromEntries(values);
  }
  async function start(fields: Fields) {
    const input = inputs ? await readForm(inputs) : readObject(fields("input"));
    const run =
      way === "record"
        ? await writeRecord(name, table, fields("id").trim(), input)
        : await request<Run>("POST", "/v1/runs", { flow: name, input });
    if (run) navigate(url`/runs/${run.id}`);
  }
  return (
    <FormDialog title={t("Start a run")} action={t("Start")} onSubmit={start} onClose={props.onClose}>
      {table && (
        <Tabs
          value={way}
          onChange={setWay}
          options={[
            ["record", t("By a new record in {0}", table)],
            ["run", t("Without a record")],
          ]}
        />
      )}
      {way === "record" && (
        <Input
          name="id"
          label={t("ID of the record")}
          value={`${table}-${Date.now().toString(36)}`}
          required
        />
      )}
      {inputs ? (
        <FormInputs
          form={inputs}
          texts={texts}
          onChange={setTexts}
          onFile={(field, file) => setFiles({ ...files, [field]: file })}
        />
      ) : (
        <Input
          key={way}
          name="input"
          label={t("Input, as JSON")}
          rows={8}
          value={writeJson(Object.fromEntries(guessed.map((each) => [each, ""])), "")}
        />
      )}
    </FormDialog>
  );
}
