import { useState } from "react";
import { type Json, type JsonObject, mergePatch, writeJson } from "../lib/json";
import { t } from "../text/language";
import { Input, readObject } from "./Dialog";

const LONG_VALUE = 400;

/** So that a list of a thousand items does not bury what is to be mended. */
function withLongValuesLast(object: JsonObject): JsonObject {
  const rankOf = (value: Json) => Number(writeJson(value).length > LONG_VALUE);
  return Object.fromEntries(Object.entries(object).sort(([, a], [, b]) => rankOf(a) - rankOf(b)));
}

function removedBy(text: string, before: JsonObject): string[] {
  try {
    const patch = mergePatch(before, readObject(text));
    return Object.keys(before).filter((name) => patch[name] === null);
  } catch {
    return []; // It is being typed, and will be refused if it is sent like this.
  }
}

/** Edits an object as JSON. If that removes members, its form is sent only once the user has agreed. */
export function ObjectInput({ name, label, before }: { name: string; label: string; before: JsonObject }) {
  const [removed, setRemoved] = useState("");
  return (
    <>
      <Input
        name={name}
        label={label}
        rows={14}
        value={writeJson(withLongValuesLast(before), "")}
        onChange={({ target }) => setRemoved(removedBy(target.value, before).join(", "))}
      />
      {removed && (
        <label className="notice warning row">
          <input key={removed} type="checkbox" required />
          {t("Yes, remove {0}", removed)}
        </label>
      )}
    </>
  );
}
