/** The graph of one flow, with the card of what is selected. */
import { ArrowDown, ArrowUp, Copy, Trash2 } from "lucide-react";
import { useState } from "react";
import { isStep, stepsOf } from "../flow/steps";
import { variablesAt } from "../flow/variables";
import { Graph } from "../graph/Graph";
import { createStore, useStore } from "../lib/store";
import { t } from "../text/language";
import { IconButton } from "../ui/controls";
import { toast } from "../ui/Toasts";
import { insert, move, remove, type Slot } from "../xml/edit";
import type { Element } from "../xml/tree";
import { Card } from "./Card";
import { copyInto, newStep, shift, slotNear } from "./changes";
import { type Editing, EditingContext } from "./fields";
import { type Choice, Palette } from "./Palette";
import { useShortcuts } from "./shortcuts";

/** It outlives the editor, so a step can be carried to another flow. */
const clipboard = createStore<Element | null>(null);

export function Designer(props: Omit<Editing, "variables"> & { step: Element; isReadOnly: boolean }) {
  const { document, flow, step, activities, edit, select, isReadOnly } = props;
  const [slot, setSlot] = useState<Slot>();
  const copied = useStore(clipboard);
  const isMovable = !isReadOnly && isStep(step);
  const next = isMovable ? slotNear(document, step, 1) : { parent: flow.key, before: stepsOf(flow)[0]?.key };

  function add(at: Slot | undefined, added: Element) {
    if (at) edit(insert(document, at, added));
    select(added);
    setSlot(undefined);
  }
  const choose = ({ type, activity }: Choice) =>
    add(
      slot,
      type === "paste" && !activity && copied ? copyInto(flow, copied) : newStep(flow, type, activity),
    );
  function shifter(direction: "up" | "down") {
    const shifted = isMovable ? shift(document, step, direction) : undefined;
    return shifted && (() => edit(shifted));
  }
  function copy() {
    clipboard.set(step);
    toast(t("Copied. Paste it at any +."));
  }
  const erase = () => edit(remove(document, step.key));
  const [up, down] = [shifter("up"), shifter("down")];
  const isErasable = !isReadOnly && step !== flow;
  useShortcuts({
    a: !isReadOnly && (() => setSlot(next)),
    delete: isErasable && erase,
    backspace: isErasable && erase,
    "alt+arrowup": up,
    "alt+arrowdown": down,
    "mod+c": isMovable && copy,
    "mod+d": isMovable && (() => add(next, copyInto(flow, step))),
    "mod+v": !isReadOnly && !!copied && (() => add(next, copyInto(flow, copied))),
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
    <div className="split">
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
