/** The graph of one flow, with the card of what is selected. */
import { ArrowDown, ArrowUp, Copy, Trash2 } from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import { isStep, stepsOf } from "../flow/steps";
import { variablesAt } from "../flow/variables";
import { focusStep } from "../graph/focus";
import { Graph } from "../graph/Graph";
import { createStore, useStore } from "../lib/store";
import { t } from "../text/language";
import { IconButton } from "../ui/controls";
import { toast } from "../ui/Toasts";
import { insert, move, remove, type Slot } from "../xml/edit";
import { type Element, pathTo } from "../xml/tree";
import { Card } from "./Card";
import { copyInto, newStep, shift, slotNear } from "./changes";
import { type Editing, EditingContext } from "./fields";
import { type Choice, Palette } from "./Palette";
import { useShortcuts } from "../lib/shortcuts";

/** It outlives the editor, so a step can be carried to another flow. */
const clipboard = createStore<Element | null>(null);

const isSelectedBox = (target: EventTarget | null) =>
  target instanceof HTMLElement && target.matches('.step[aria-pressed="true"]');

export function Designer(props: Omit<Editing, "variables"> & { step: Element; isReadOnly: boolean }) {
  const { document, flow, step, activities, edit, select, isReadOnly } = props;
  const [slot, setSlot] = useState<Slot>();
  const copied = useStore(clipboard);
  const isMovable = !isReadOnly && isStep(step);
  const next = isMovable ? slotNear(document, step, 1) : { parent: flow.key, before: stepsOf(flow)[0]?.key };

  function add(at: Slot | undefined, added: Element) {
    if (at) edit(insert(document, at, added));
    select(added);
    focusStep(added);
    setSlot(undefined);
  }
  const choose = ({ type, activity }: Choice) =>
    add(
      slot,
      type === "paste" && !activity && copied ? copyInto(flow, copied, props) : newStep(flow, type, activity),
    );
  function shifter(direction: "up" | "down") {
    const shifted = isMovable ? shift(document, step, direction) : undefined;
    return shifted && (() => edit(shifted));
  }
  function copy() {
    clipboard.set(step);
    toast(t("Copied. Paste it at any +."));
  }
  function erase() {
    const path = pathTo(flow, step.key).slice(0, -1);
    const steps = stepsOf(path.at(-1));
    edit(remove(document, step.key));
    // The neighbour gets the focus but is not selected, so the same key once more deletes nothing.
    focusStep(steps[steps.indexOf(step) - 1] ?? path.findLast(isStep) ?? flow);
  }
  /** Wherever else the focus is, or has fallen to, these keys were meant for a text. */
  const eraseFromBox = ({ target }: Event) => isSelectedBox(target) && erase();
  function crossOver({ key, target, currentTarget, nativeEvent }: KeyboardEvent) {
    const card = currentTarget.querySelector(".card");
    if (nativeEvent.defaultPrevented) return;
    if (key === "Escape" && card?.contains(target as Node)) focusStep(step);
    if (key !== "Enter" || !isSelectedBox(target)) return;
    card?.querySelector<HTMLElement>("fieldset :is(textarea, select, button)")?.focus();
    nativeEvent.preventDefault();
  }
  const [up, down] = [shifter("up"), shifter("down")];
  const isErasable = !isReadOnly && step !== flow;
  useShortcuts({
    a: !isReadOnly && (() => setSlot(next)),
    delete: isErasable && eraseFromBox,
    backspace: isErasable && eraseFromBox,
    "alt+arrowup": up,
    "alt+arrowdown": down,
    "mod+c": isMovable && copy,
    "mod+d": isMovable && (() => add(next, copyInto(flow, step, props))),
    "mod+v": !isReadOnly && !!copied && (() => add(next, copyInto(flow, copied, props))),
  });

  const tools = (
    <>
      {isMovable && <IconButton icon={ArrowUp} label={t("Move up")} disabled={!up} onClick={up} />}
      {isMovable && <IconButton icon={ArrowDown} label={t("Move down")} disabled={!down} onClick={down} />}
      {isMovable && <IconButton icon={Copy} label={t("Copy")} onClick={copy} />}
      {isErasable && <IconButton icon={Trash2} label={t("Delete")} onClick={erase} />}
    </>
  );
  const editing = { onAdd: setSlot, onMove: (key: number, to: Slot) => edit(move(document, key, to)) };
  const problems = props.problems.filter((problem) => problem.step === step.key);
  return (
    <div className="split" onKeyDown={crossOver}>
      <Graph
        flow={flow}
        activities={activities}
        selected={step.key}
        onSelect={select}
        problems={props.problems}
        editing={isReadOnly ? undefined : editing}
      />
      <EditingContext value={{ ...props, problems, variables: variablesAt(flow, step, activities) }}>
        <Card key={step.key} step={step} tools={tools} isReadOnly={isReadOnly} />
      </EditingContext>
      {slot && (
        <Palette
          activities={activities}
          canPaste={!!copied}
          onChoose={choose}
          onClose={() => setSlot(undefined)}
        />
      )}
    </div>
  );
}
