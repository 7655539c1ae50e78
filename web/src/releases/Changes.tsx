import { useState } from "react";
import { t, term } from "../text/language";
import { Status } from "../ui/controls";
import { Diff } from "../ui/Diff";
import type { Change } from "./types";

const OPEN_AT_FIRST = 8;

export const versionsOf = ({ previous_version, version }: Change) =>
  t("Version {0}", [previous_version, version].filter(Boolean).join(" → "));

function OneChange({ change, isOpenAtFirst }: { change: Change; isOpenAtFirst: boolean }) {
  const [isOpen, setOpen] = useState(isOpenAtFirst);
  return (
    <details className="panel change" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {term(`kind_${change.kind}`)} <b>{change.name}</b> <Status value={change.change} />
        <small>{versionsOf(change)}</small>
      </summary>
      {isOpen && <Diff hunks={change.diff ?? ""} />}
    </details>
  );
}

/** The `changes` of a release or dry run, or the `conflicts` of a refusal, each with its diff. */
export function Changes({ changes }: { changes: Change[] }) {
  if (!changes.length) return <p className="notice">{t("There is no difference.")}</p>;
  return changes.map((change, index) => (
    <OneChange key={`${change.kind} ${change.name}`} change={change} isOpenAtFirst={index < OPEN_AT_FIRST} />
  ));
}

export const Unset = ({ variables }: { variables: string[] }) =>
  variables.length > 0 && (
    <p className="notice warning">{t("Not set on the engine: {0}", [...new Set(variables)].join(", "))}</p>
  );
