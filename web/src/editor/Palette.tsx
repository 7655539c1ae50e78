import { Fragment, type KeyboardEvent, useState } from "react";
import { stepKinds } from "../flow/grammar";
import type { Activity } from "../lib/types";
import { t, term, worded } from "../text/language";
import { Dialog } from "../ui/Dialog";
import { lookOf, TypeIcon } from "../ui/TypeIcon";

export interface Choice {
  type: string;
  activity?: Activity;
}

export function Palette(props: {
  activities: Activity[];
  canPaste: boolean;
  onChoose: (choice: Choice) => void;
  onClose: () => void;
}) {
  const [search, setSearch] = useState("");
  const [chosen, setChosen] = useState(0);
  const structure = stepKinds()
    .filter(({ name }) => name !== "task")
    .map((kind) => ({ type: kind.name, about: worded(kind, "description") }));
  const wanted = search.trim().toLowerCase();
  const isNamed = (type: string) => [type, term(type).toLowerCase()].some((name) => name.startsWith(wanted));
  const rankOf = (type: string) => (type === "paste" ? -1 : lookOf(type).rank) + (isNamed(type) ? 0 : 100);
  const found = [
    ...(props.canPaste ? [{ type: "paste", about: t("The step that you copied.") }] : []),
    ...structure,
    ...props.activities.map((activity) => ({
      type: activity.type,
      activity,
      about: worded(activity, "description"),
    })),
  ]
    .filter(({ type, about }) => `${type} ${term(type)} ${about}`.toLowerCase().includes(wanted))
    .sort((a, b) => rankOf(a.type) - rankOf(b.type));
  const groupAt = (index: number) =>
    !wanted && found[index] && found[index].type !== "paste" && lookOf(found[index].type).group;

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "ArrowDown") setChosen(Math.min(chosen + 1, found.length - 1));
    else if (event.key === "ArrowUp") setChosen(Math.max(chosen - 1, 0));
    else if (event.key === "Enter" && found[chosen]) props.onChoose(found[chosen]);
    else return;
    event.preventDefault();
  }
  return (
    <Dialog title={t("Add a step")} onClose={props.onClose}>
      <div className="palette">
        <input
          aria-label={t("Search for a step")}
          role="combobox"
          aria-expanded
          aria-controls="choices"
          aria-activedescendant={`choice-${chosen}`}
          placeholder={t("Search for a step")}
          value={search}
          onKeyDown={onKeyDown}
          onChange={(event) => {
            setSearch(event.target.value);
            setChosen(0);
          }}
        />
        <ul id="choices" role="listbox" aria-label={t("Add a step")}>
          {found.map((choice, index) => (
            <Fragment key={choice.type}>
              {groupAt(index) && groupAt(index) !== groupAt(index - 1) && (
                <li role="presentation">{term(lookOf(choice.type).group)}</li>
              )}
              <li
                id={`choice-${index}`}
                role="option"
                aria-selected={index === chosen}
                ref={index === chosen ? (item) => item?.scrollIntoView({ block: "nearest" }) : undefined}
                onClick={() => props.onChoose(choice)}
              >
                <TypeIcon type={choice.type} />
                <span>
                  <b>{term(choice.type)}</b>
                  <small>{choice.about}</small>
                </span>
              </li>
            </Fragment>
          ))}
          {found.length === 0 && <li role="presentation">{t("Nothing matches")}</li>}
        </ul>
      </div>
    </Dialog>
  );
}
