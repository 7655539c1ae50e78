/** Which variables a flow has, as far as its text tells. */
import type { Activity } from "../lib/types";
import { attribute, childrenOf, type Element, pathTo } from "../xml/tree";
import { activityOf, allSteps, argumentsOf, idOf, textsOf, typeOf, valueOf } from "./steps";

const TRIGGER_VARIABLES = new Map([
  ["webhook", ["request.data", "request.query", "request.headers", "request.body"]],
  ["signal", ["korrelation", "payload", "payload_data"]],
  ["schedule", ["scheduled_at"]],
  ["record", ["record", "record_id"]],
]);

/** The variables that a step's type sets, and that tell its catch of a failure. "" stands for one that it lacks. */
function resultVariablesOf(step: Element, activities: Activity[]): string[] {
  const activity = activityOf(step, activities);
  const outputs = (activity?.outputs ?? []).map(({ name }) => {
    const [, stem = "", suffix = ""] = /^<(.*)>(.*)$/.exec(name) ?? [];
    const fallback = activity?.params
      .find((param) => param.name === stem)
      ?.default?.replace("{id}", idOf(step));
    const base = stem === "id" ? idOf(step) : valueOf(step, stem) || fallback;
    return base ? base + suffix : "";
  });
  const isCaught = idOf(step) && childrenOf(step, "catch").length > 0;
  return [...outputs, ...["_error", "_error_code"].map((suffix) => (isCaught ? idOf(step) + suffix : ""))];
}

/** The variables whose names depend on a step's id, each with the name that it has after a renaming. */
export function renamedOutputs(step: Element, renamed: Element, activities: Activity[]): [string, string][] {
  const after = resultVariablesOf(renamed, activities);
  return resultVariablesOf(step, activities)
    .map((name, index): [string, string] => [name, after[index] ?? ""])
    .filter(([old, next]) => old && next && old !== next);
}

const outputsOf = (step: Element, activities: Activity[]) => [
  ...resultVariablesOf(step, activities),
  ...argumentsOf(step, { name: "var" }).map((each) => attribute(each, "name")),
  attribute(step, "into"),
];

const itemOf = (element: Element) => (element.name === "foreach" ? attribute(element, "as") || "item" : "");
const givenBy = (flow: Element) =>
  childrenOf(flow, "trigger").flatMap((each) => TRIGGER_VARIABLES.get(typeOf(each)) ?? []);

/** The variables that placeholders read and no step sets, which a run must therefore be started with. */
export function inputsOf(flow: Element, activities: Activity[]): string[] {
  const own = new Set(allSteps(flow).flatMap((step) => [itemOf(step), ...outputsOf(step, activities)]));
  const read = textsOf(flow).flatMap((text) =>
    [...text.matchAll(/\{\{\s*([\p{L}_][\p{L}\d_]*)\s*(?:\}\}|[.[])/gu)].map((match) => match[1] ?? ""),
  );
  return [...new Set(read)].filter((name) => !own.has(name) && !["true", "false", "null"].includes(name));
}

export function variablesAt(flow: Element, step: Element, activities: Activity[]): string[] {
  const steps = allSteps(flow);
  const earlier = steps.slice(0, Math.max(steps.indexOf(step), 0)).reverse();
  const names = [
    ...pathTo(flow, step.key).slice(0, -1).map(itemOf),
    ...earlier.flatMap((each) => outputsOf(each, activities)),
    ...childrenOf(flow, "input").map((each) => attribute(each, "name")),
    ...givenBy(flow),
    ...inputsOf(flow, activities),
  ];
  return [...new Set(names)].filter(Boolean);
}
