/** What the elements of a document mean as a flow. */
import type { Activity, Param } from "../lib/types";
import { create, withTags } from "../xml/edit";
import { parse } from "../xml/parse";
import { attribute, childrenOf, descendantsOf, type Element, textOf } from "../xml/tree";
import { kindOf } from "./grammar";

export const isStep = (element: Element) => !!kindOf(element.name);
export const stepsOf = (list: Element | undefined) => childrenOf(list).filter(isStep);
export const idOf = (step: Element | undefined) => attribute(step, "id");
const writtenTypeOf = (step: Element) => attribute(step, "type").toLowerCase() || step.name;
export const typeOf = (step: Element) => writtenTypeOf(step).replace(/^schlafen$/, "sleep");
export const configOf = (step: Element) => childrenOf(step, "config")[0];

export const allSteps = (parent: Element): Element[] =>
  childrenOf(parent)
    .filter((child) => child.name !== "config")
    .flatMap((child) => (isStep(child) ? [child, ...allSteps(child)] : allSteps(child)));

/** A lone task is read as the one-task flow that it stands for. */
export function readDocument(text: string): Element | null {
  const document = parse(text);
  if (!document) return null;
  const children = document.children.map((node) =>
    node.kind === "element" && node.name === "task"
      ? { ...create("flow", { name: idOf(node) }), tag: "", children: [node] }
      : node,
  );
  return { ...document, children };
}

/** The flow around a lone task is written out once an edit has made it more than that. */
export function withFlowWritten(document: Element): Element {
  const [flow] = childrenOf(document);
  if (!flow || flow.tag) return document;
  const [task] = childrenOf(flow, "task");
  const isLone = task && flow.children.length === 1 && flow.attributes.length === 1;
  return isLone && idOf(task) === attribute(flow, "name") ? document : withTags(document, flow.key);
}

export const definitionsOf = (document: Element, kind: string) =>
  childrenOf(childrenOf(document, "definitions")[0] ?? document, kind);

/** The flow in a deployed source. */
export function flowIn(source = ""): Element | undefined {
  const document = readDocument(source);
  return document ? definitionsOf(document, "flow")[0] : undefined;
}

/** The elements that give a parameter, under its name or its alias. */
export const argumentsOf = (step: Element, param: Pick<Param, "name" | "alias">) =>
  childrenOf(configOf(step)).filter((child) => [param.name.toLowerCase(), param.alias].includes(child.name));

export const valueOf = (step: Element, name: string, alias?: string) =>
  textOf(argumentsOf(step, { name, alias })[0]).trim();

export const descriptionOf = (step: Element) =>
  attribute(step, "description") ||
  attribute(step, "beschreibung") ||
  valueOf(step, "description", "beschreibung");

/** An attribute that is true or false, as the engine reads it. */
export const flagOf = (element: Element, name: string, otherwise: boolean) =>
  attribute(element, name) ? /^(true|1|yes|ja)$/i.test(attribute(element, name)) : otherwise;

export const resultsOf = (on: Element) =>
  attribute(on, "result")
    .split(",")
    .map((result) => result.trim());

/** An alias gives way to a type that is called so. */
export const activityOf = (step: Element, activities: Activity[]) =>
  activities.find((activity) => activity.type.toLowerCase() === writtenTypeOf(step)) ??
  activities.find((activity) => activity.type === typeOf(step));

/** The results that a task can end with and that no `on` takes. "*" stands for those that only a run knows. */
export function openResults(task: Element, activities: Activity[]): string[] {
  const taken = childrenOf(task, "on")
    .flatMap(resultsOf)
    .map((result) => result.toLowerCase());
  if (taken.includes("*")) return [];
  const isData = typeOf(task) === "script" || (typeOf(task) === "decision" && valueOf(task, "value"));
  const results = isData ? ["*"] : (activityOf(task, activities)?.results ?? ["*"]);
  return results.filter((result) => !taken.includes(result.toLowerCase()));
}

/** The task types that a document defines, which the engine does not know before it is deployed. */
export const activitiesIn = (document: Element): Activity[] =>
  definitionsOf(document, "activity")
    .map((activity) => ({
      type: attribute(activity, "type"),
      description: attribute(activity, "description"),
      results: childrenOf(activity, "result").map((result) => attribute(result, "name")),
      params: childrenOf(activity, "param").map((param) => ({
        name: attribute(param, "name"),
        type: attribute(param, "type").toLowerCase() || "value",
        required: flagOf(param, "required", false),
        default: attribute(param, "default"),
        description: attribute(param, "description"),
      })),
    }))
    .map((activity) => (activity.results.length ? activity : { ...activity, results: ["done"] }));

/** All text in which a flow may name a variable. */
export const textsOf = (flow: Element) => [
  attribute(flow, "key"),
  ...allSteps(flow).map((step) => attribute(step, "lock")),
  ...descendantsOf(flow).map((element) => (childrenOf(element).length ? "" : textOf(element))),
];
