import { type KeyboardEvent, useId, useRef, useState } from "react";
import { useShortcuts } from "../lib/shortcuts";
import { configOf, idOf, typeOf } from "../flow/steps";
import { summaryOf } from "../flow/summary";
import { t, term } from "../text/language";
import { childrenOf, type Element, textOf } from "../xml/tree";

const SHOWN_MAX = 10;

const wordsOf = (step: Element) =>
  [idOf(step), typeOf(step), term(typeOf(step)), summaryOf(step), ...childrenOf(configOf(step)).map(textOf)]
    .join(" ")
    .toLowerCase();

/** Finds a step by its id, its type, its description or the text of a parameter. */
export function Finder({ steps, onFind }: { steps: Element[]; onFind: (step: Element) => void }) {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const [search, setSearch] = useState("");
  const [chosen, setChosen] = useState(0);
  const wanted = search.trim().toLowerCase();
  const rankOf = (step: Element) =>
    Number(idOf(step).toLowerCase() !== wanted) + Number(!idOf(step).toLowerCase().includes(wanted));
  const found = steps
    .filter((step) => wanted && wordsOf(step).includes(wanted))
    .sort((a, b) => rankOf(a) - rankOf(b));
  const shown = found.slice(0, SHOWN_MAX);
  useShortcuts({ "/": () => input.current?.focus(), "shift+/": () => input.current?.focus() });

  function change(text: string) {
    setSearch(text);
    setChosen(0);
  }
  function choose(step: Element) {
    change("");
    onFind(step);
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "ArrowDown") setChosen(Math.min(chosen + 1, shown.length - 1));
    else if (event.key === "ArrowUp") setChosen(Math.max(chosen - 1, 0));
    else if (event.key === "Enter" && shown[chosen]) choose(shown[chosen]);
    else return;
    event.preventDefault();
  }
  return (
    <div className="finder">
      <input
        ref={input}
        type="search"
        role="combobox"
        aria-label={t("Find a step")}
        aria-expanded={shown.length > 0}
        aria-controls={id}
        aria-activedescendant={shown.length ? `${id}-${chosen}` : undefined}
        placeholder={t("Find a step")}
        value={search}
        onChange={(event) => change(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <div className="offers" hidden={!wanted}>
        <ul id={id} role="listbox" aria-label={t("Steps: {0}", found.length)}>
          {shown.map((step, index) => (
            <li
              key={step.key}
              id={`${id}-${index}`}
              role="option"
              aria-selected={index === chosen}
              onClick={() => choose(step)}
            >
              <b>{idOf(step) || term(typeOf(step))}</b>
              <small>{summaryOf(step)}</small>
            </li>
          ))}
        </ul>
        <small role="status">{found.length ? t("Steps: {0}", found.length) : t("Nothing matches")}</small>
      </div>
    </div>
  );
}
