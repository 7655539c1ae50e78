/** The button that lies on an element of a diagram, and carries its marks. */
import type { KeyboardEvent } from "react";
import type { Figures } from "../graph/figures";
import { inBrief, Marks, STATE_ICONS } from "../graph/StepNode";
import { formatCount, t, term } from "../text/language";
import type { State } from "./tokens";
import type { Shape } from "./viewer";

interface Props {
  shape: Shape;
  state: State;
  tokens: string;
  count?: string;
  figures: ReturnType<Figures["get"]>;
  isSelected: boolean;
  isTabStop: boolean;
  onSelect: () => void;
  /** By the keyboard. */
  onReach: () => void;
}

function moveFocus(event: KeyboardEvent) {
  const { previousElementSibling: before, nextElementSibling: after } = event.currentTarget;
  const next = { ArrowLeft: before, ArrowUp: before, ArrowRight: after, ArrowDown: after }[event.key];
  if (next instanceof HTMLElement) next.focus();
}

function StateMark({ state, tokens, count }: Pick<Props, "state" | "tokens" | "count">) {
  if (state === "present")
    return (
      <span className="mark token" role="img" aria-label={t("Tokens here: {0}", tokens)}>
        {tokens}
      </span>
    );
  // The colour says enough of what has simply been passed.
  if (!state || state === "open" || state === "taken" || (state === "finished" && !count)) return null;
  const Icon = STATE_ICONS[state];
  return (
    <span className="mark" role="img" aria-label={term(state)}>
      <Icon />
      {count}
    </span>
  );
}

export function Spot({ shape, figures, isSelected, isTabStop, onSelect, onReach, ...situation }: Props) {
  const { part, x, y, width, height, isExpanded } = shape;
  const isActivity = part.$instanceOf("bpmn:Activity");
  const name = part.name?.trim() ? `${part.name} (${part.id})` : part.id;
  const passed = figures?.started ? figures : undefined;
  const classes = ["spot", !isActivity && "round", isExpanded && "expanded", situation.state];
  return (
    <button
      className={classes.filter(Boolean).join(" ")}
      style={{ left: x, top: y, width, height }}
      data-step={part.id}
      aria-pressed={isSelected}
      title={passed ? `${name}\n${inBrief(passed)}` : name}
      tabIndex={isTabStop ? 0 : -1}
      onKeyDown={moveFocus}
      onClick={onSelect}
      onFocus={({ target }) => target.matches(":focus-visible") && onReach()}
    >
      <span className="unseen">{name}</span>
      <StateMark {...situation} />
      {figures && <Marks figures={figures} />}
      {passed && (
        <span className="passes">
          {isActivity ? inBrief({ ...passed, failed: 0 }) : `${formatCount(passed.started)}×`}
        </span>
      )}
    </button>
  );
}
