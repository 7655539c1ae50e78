/** The places at which a step can be added or dropped. */
import type { DragEvent } from "react";
import { idOf, isStep, resultsOf, typeOf } from "../flow/steps";
import { resultInWords, t, term } from "../text/language";
import type { Slot } from "../xml/edit";
import { attribute, childrenOf, type Element, pathTo } from "../xml/tree";
import type { Drawing } from "./layout";
import { STEP_MEDIA_TYPE } from "./StepNode";

export interface SlotActions {
  onAdd: (slot: Slot) => void;
  onMove: (step: number, slot: Slot) => void;
}

const nameOf = (element: Element) => idOf(element) || attribute(element, "name") || term(typeOf(element));

function nameOfList(list: Element, owner: Element | undefined): string {
  if (!owner || isStep(list)) return nameOf(list);
  const alike = childrenOf(owner, list.name);
  const lane =
    list.name === "on"
      ? resultsOf(list).map(resultInWords).join(", ")
      : term(list.name) + (alike.length > 1 ? ` ${alike.indexOf(list) + 1}` : "");
  return `${nameOf(owner)}: ${lane}`;
}

/** The Tab key reaches only those beside the selected step, and at the head of its lanes. */
export function Slots(props: { flow: Element; drawing: Drawing; selected?: number; actions: SlotActions }) {
  const { flow, drawing, selected, actions } = props;
  const allowDrop = (event: DragEvent) =>
    event.dataTransfer.types.includes(STEP_MEDIA_TYPE) && event.preventDefault();
  return drawing.slots.map(({ at: [left, top], slot, list, after }) => {
    const owner = after ? undefined : pathTo(flow, list.key).at(-2);
    const label = after
      ? t("Add a step after {0}", nameOf(after))
      : t("Add a step at the start of {0}", nameOfList(list, owner));
    const neighbours = after ? [after.key] : [list.key, isStep(list) ? undefined : owner?.key];
    return (
      <button
        key={`${slot.parent}-${slot.before}`}
        className="slot nopan"
        style={{ left, top }}
        tabIndex={selected && [slot.before, ...neighbours].includes(selected) ? 0 : -1}
        aria-label={label}
        title={label}
        onClick={() => actions.onAdd(slot)}
        onDragOver={allowDrop}
        onDrop={(event) => actions.onMove(Number(event.dataTransfer.getData(STEP_MEDIA_TYPE)), slot)}
      />
    );
  });
}
