import type { Node, NodeProps } from "@xyflow/react";
import {
  AlarmClock,
  Ban,
  Check,
  Hourglass,
  SkipForward,
  ThumbsDown,
  TriangleAlert,
  Undo2,
  X,
} from "lucide-react";
import { createContext, memo, useContext } from "react";
import { isBare, kindOf } from "../flow/grammar";
import { idOf, isStep, typeOf } from "../flow/steps";
import { summaryOf } from "../flow/summary";
import { formatDuration } from "../lib/time";
import { formatCount, t, term } from "../text/language";
import { TypeIcon } from "../ui/TypeIcon";
import { attribute, childrenOf, type Element } from "../xml/tree";
import type { Figures } from "./figures";
import { useStepFocus } from "./focus";
import type { stateOf } from "./progress";

export type StepData = {
  element?: Element;
  isSelected: boolean;
  isTabStop: boolean;
  isDimmed: boolean;
  isMovable: boolean;
  state?: ReturnType<typeof stateOf>;
  count?: string;
  figures?: ReturnType<Figures["get"]>;
  severity?: string;
  problem?: string;
};

export const STEP_MEDIA_TYPE = "application/x-tarry-step";
export const SelectContext = createContext<(element: Element) => void>(() => undefined);

export const STATE_ICONS = {
  finished: Check,
  rejected: ThumbsDown,
  timeout: AlarmClock,
  failed: X,
  present: Hourglass,
  cancelled: Ban,
  undoing: Undo2,
  skipped: SkipForward,
};

type Painted = NonNullable<StepData["figures"]>;

export const inBrief = ({ started, failed, median_ms }: Painted) =>
  [
    `${formatCount(started)}×`,
    median_ms !== null && formatDuration(median_ms),
    failed > 0 && t("{0} failed", formatCount(failed)),
  ]
    .filter(Boolean)
    .join(" · ");

/** The runs that are at the step now, and how long it takes beside the others. */
export function Marks({ figures: { waiting, failed_runs, heat } }: { figures: Painted }) {
  return (
    <>
      <span className="marks">
        {waiting > 0 && (
          <span className="mark waiting" title={t("Runs that wait here")}>
            <Hourglass />
            {formatCount(waiting)}
          </span>
        )}
        {failed_runs > 0 && (
          <span className="mark failed" title={t("Runs that have failed here")}>
            <X />
            {formatCount(failed_runs)}
          </span>
        )}
      </span>
      <span className="heat" style={{ width: `${100 * heat}%` }} />
    </>
  );
}

function Contents({ element, figures }: Pick<StepData, "element" | "figures">) {
  if (!element || isBare(kindOf(element.name)))
    return (
      <>
        <TypeIcon type={element?.name ?? "end"} />
        <b>
          {element?.name === "goto"
            ? t("Go to {0}", attribute(element, "task") || "…")
            : term(element?.name ?? "end")}
        </b>
      </>
    );
  const type = typeOf(element);
  const name = idOf(element) || attribute(element, "name");
  const attempts = attribute(childrenOf(element, "retry")[0], "attempts");
  return (
    <>
      <TypeIcon type={type} />
      <span className="lines">
        <span className="heading">
          <b>{name || term(type)}</b>
          <small>
            {element.name === "trigger" ? term("trigger") : name && term(type)}
            {attempts && ` ↻${attempts}`}
          </small>
        </span>
        <span className="summary">{figures ? inBrief(figures) : summaryOf(element)}</span>
      </span>
    </>
  );
}

export const StepNode = memo(
  function StepNode({ data }: NodeProps<Node<StepData>>) {
    const { element, state } = data;
    const select = useContext(SelectContext);
    const box = useStepFocus(element?.key);
    const isPill = !element || isBare(kindOf(element.name));
    const classes = ["step nopan", isPill && "pill", data.isDimmed && "dimmed", state, data.severity];
    const StateIcon = state && STATE_ICONS[state];
    return (
      <button
        ref={box}
        tabIndex={data.isTabStop ? 0 : -1}
        className={classes.filter(Boolean).join(" ")}
        data-step={element && (idOf(element) || element.name)}
        disabled={!element}
        aria-pressed={data.isSelected}
        title={data.problem ?? (element && summaryOf(element))}
        draggable={data.isMovable && element && isStep(element)}
        onDragStart={(event) => event.dataTransfer.setData(STEP_MEDIA_TYPE, String(element?.key))}
        onClick={() => element && select(element)}
      >
        <Contents element={element} figures={data.figures} />
        {data.figures && <Marks figures={data.figures} />}
        {data.severity && (
          <span className="mark" role="img" aria-label={data.problem}>
            <TriangleAlert />
          </span>
        )}
        {StateIcon && (
          <span className="mark" role="img" aria-label={`${term(state)} ${data.count ?? ""}`.trim()}>
            <StateIcon />
            {data.count}
          </span>
        )}
      </button>
    );
  },
  (before, after) =>
    (Object.keys(after.data) as (keyof StepData)[]).every((name) => before.data[name] === after.data[name]),
);
