/** The inputs of a form that a flow has declared with <field>s or <input>s, and its answers. */
import { useId } from "react";
import { type Json, type JsonObject, writeJson } from "../lib/json";
import { formatDay } from "../lib/time";
import type { FormField } from "../lib/types";
import { language, t } from "../text/language";

/** As they are typed. The engine converts them. */
export type FormTexts = Record<string, string>;

const asTyped = (value: Json = "") => (typeof value === "string" ? value : writeJson(value));

export const defaultsOf = (form: FormField[]): FormTexts =>
  Object.fromEntries(form.map((field) => [field.name, asTyped(field.default ?? field.example)]));

const choicesOf = (field: FormField) =>
  field.choices ??
  (field.type === "boolean"
    ? [
        { value: true, label: t("Yes") },
        { value: false, label: t("No") },
      ]
    : undefined);

type OnFile = (name: string, file?: File) => void;

function FormInput(props: {
  field: FormField;
  value: string;
  onChange: (value: string) => void;
  onFile?: OnFile;
}) {
  const id = useId();
  const { field, value, onChange } = props;
  const choices = choicesOf(field);
  const shared = { id, value, required: field.required, "aria-describedby": `${id}-hint` };
  return (
    <div className="field">
      <label htmlFor={id} className={field.required ? "required" : ""}>
        {field.label}
      </label>
      {choices ? (
        <select {...shared} onChange={(event) => onChange(event.target.value)}>
          <option value="">–</option>
          {choices.map((choice, index) => (
            <option key={index} value={String(choice.value)}>
              {choice.label}
            </option>
          ))}
        </select>
      ) : field.type === "file" ? (
        <input
          {...shared}
          value={undefined}
          type="file"
          onChange={(event) => props.onFile?.(field.name, event.target.files?.[0])}
        />
      ) : field.type === "object" || field.type === "list" ? (
        <textarea
          {...shared}
          className="mono"
          rows={3}
          spellCheck={false}
          placeholder={field.type === "list" ? "[]" : "{}"}
          onChange={(event) => onChange(event.target.value)}
        />
      ) : (
        <input
          {...shared}
          type={field.type}
          step={field.is_whole ? 1 : "any"}
          min={field.min}
          max={field.max}
          minLength={field.min_length}
          maxLength={field.max_length}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
      <small id={`${id}-hint`}>{field.description}</small>
    </div>
  );
}

export function FormInputs(props: {
  form: FormField[];
  texts: FormTexts;
  onChange: (texts: FormTexts) => void;
  onFile?: OnFile;
}) {
  return props.form.map((field) => (
    <FormInput
      key={field.name}
      field={field}
      onFile={props.onFile}
      value={props.texts[field.name] ?? ""}
      onChange={(value) => props.onChange({ ...props.texts, [field.name]: value })}
    />
  ));
}

function inWords(field: FormField, value: unknown): string {
  const choice = choicesOf(field)?.find((each) => each.value === value);
  if (choice) return choice.label;
  if (typeof value === "number") return value.toLocaleString(language.get(), { maximumFractionDigits: 20 });
  return field.type === "date" ? formatDay(String(value)) : String(value);
}

export function FormAnswers({ form, values }: { form: FormField[]; values: JsonObject }) {
  return (
    <dl className="answers">
      {form
        .filter((field) => Object.hasOwn(values, field.name))
        .map((field) => (
          <div key={field.name}>
            <dt>{field.label}</dt>
            <dd>{inWords(field, values[field.name])}</dd>
          </div>
        ))}
    </dl>
  );
}
