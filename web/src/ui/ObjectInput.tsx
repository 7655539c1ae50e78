import { useState } from "react";
import { type JsonObject, mergePatch, writeJson } from "../lib/json";
import { t } from "../text/language";
import { Input, readObject } from "./Dialog";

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
        value={writeJson(before, "")}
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
