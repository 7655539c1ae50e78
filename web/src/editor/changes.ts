/** The editor's changes that know about flows. */
import { isBare, kindOf, shapeOf } from "../flow/grammar";
import { renameVariables, type Types } from "../flow/renaming";
import { allSteps, configOf, flagOf, idOf, isStep, stepsOf } from "../flow/steps";
import { renamedOutputs } from "../flow/variables";
import type { Activity } from "../lib/types";
import { copy, create, insert, mapElements, move, type Slot, update, withAttribute } from "../xml/edit";
import { attribute, childrenOf, type Element, isElement, pathTo } from "../xml/tree";

function idMaker(flow: Element) {
  const taken = new Set(allSteps(flow).map(idOf));
  return (wish: string) => {
    let id = wish;
    for (let number = 2; taken.has(id); number++) id = `${wish.replace(/_\d+$/, "")}_${number}`;
    taken.add(id);
    return id;
  };
}

/** The paths that a new task starts with. A refusal ends the run until its author says otherwise. */
function firstPaths(type: string): Element[] {
  if (type === "decision") return [create("on", { result: "no" })];
  return type === "approval" ? [create("on", { result: "rejected" }, [create("end")])] : [];
}

export function newStep(flow: Element, type: string, activity?: Activity): Element {
  const id = idMaker(flow)(type);
  if (type === "set") return create("task", { type, id }, [create("config", {}, [create("var")])]);
  if (activity) return create("task", { type, id }, firstPaths(type));
  const kind = kindOf(type);
  const threads = (kind?.parts ?? []).filter((part) => part.holds === "thread" && !kind?.holds);
  return create(
    type,
    isBare(kind) ? {} : { id },
    threads.flatMap(({ name }) => [create(name), create(name)]),
  );
}

/** Gives steps other ids. Gotos and the uses of their variables follow them. */
function withIds(root: Element, ids: Map<number, string>, types: Types): Element {
  const steps = [root, ...allSteps(root)].filter(isStep);
  const renamed = (step: Element) => withAttribute(step, "id", ids.get(step.key) ?? "");
  const keptIds = new Set(steps.filter((step) => !ids.has(step.key)).map(idOf));
  // Of two steps with one id, the one that keeps it keeps its references.
  const followed = steps.filter((step) => ids.has(step.key) && idOf(step) && !keptIds.has(idOf(step)));
  const targets = new Map(followed.map((step) => [idOf(step), ids.get(step.key)]));
  const variables = new Map(
    followed.flatMap((step) => renamedOutputs(step, renamed(step), types.activities)),
  );
  return mapElements(renameVariables(root, variables, types), (element) => {
    const target = element.name === "goto" && targets.get(attribute(element, "task"));
    const aimed = target ? withAttribute(element, "task", target) : element;
    return ids.has(element.key) ? renamed(aimed) : aimed;
  });
}

/** A copy whose ids are free in the flow. */
export function copyInto(flow: Element, step: Element, types: Types): Element {
  const makeId = idMaker(flow);
  const named = [step, ...allSteps(step)].filter(idOf);
  return copy(withIds(step, new Map(named.map((each) => [each.key, makeId(idOf(each))])), types));
}

export const rename = (document: Element, flow: Element, step: Element, id: string, types: Types) =>
  update(document, flow.key, () => withIds(flow, new Map([[step.key, id]]), types));

export function addArgument(document: Element, step: Element, argument: Element): Element {
  const config = configOf(step);
  if (config) return insert(document, { parent: config.key }, argument);
  return insert(
    document,
    { parent: step.key, before: childrenOf(step)[0]?.key },
    create("config", {}, [argument]),
  );
}

/** The slot that lies `distance` steps on from the one before this step, if its list has one. */
export function slotNear(document: Element, step: Element, distance: number): Slot | undefined {
  const list = pathTo(document, step.key).at(-2);
  const steps = stepsOf(list);
  const index = steps.indexOf(step) + distance;
  if (!list || index < 0 || index > steps.length) return undefined;
  const after = list.children.slice(list.children.indexOf(steps.at(-1) as Element) + 1).find(isElement);
  return { parent: list.key, before: (steps[index] ?? after)?.key };
}

export function shift(document: Element, step: Element, direction: "up" | "down"): Element | undefined {
  const slot = slotNear(document, step, direction === "up" ? -1 : 2);
  return slot && move(document, step.key, slot);
}

const isFence = (list: Element) =>
  list.name === "on-cancel" ||
  shapeOf(list)?.holds === "thread" ||
  (list.name === "watch" && !flagOf(list, "interrupt", true));

/** The steps that a goto may name: those of its own and of enclosing lists, up to one that it cannot leave. */
export function targetsOf(flow: Element, jump: Element): string[] {
  const lists = pathTo(flow, jump.key).filter((_, index, path) => {
    const inner = path[index + 1];
    return inner && isStep(inner);
  });
  return lists
    .slice(Math.max(lists.findLastIndex(isFence), 0))
    .flatMap(stepsOf)
    .map(idOf)
    .filter(Boolean);
}
