import { term } from "../text/language";
import { attribute, childrenOf, type Element, textOf } from "../xml/tree";
import { durationOf, unitOf } from "./sleep";
import { configOf, descriptionOf, typeOf } from "./steps";

/** One line that tells a step from others of its type. */
export function summaryOf(step: Element): string {
  const description = descriptionOf(step);
  if (typeOf(step) === "sleep" && durationOf(step))
    return [`${durationOf(step)} ${term(unitOf(step))}`, description].filter(Boolean).join(" · ");
  if (description) return description;
  if (step.name === "foreach") return `${attribute(step, "as") || "item"} ∈ ${attribute(step, "in")}`;
  if (step.name === "parallel") return term(attribute(step, "wait") || "all");
  const given = childrenOf(configOf(step));
  if (typeOf(step) === "set") return given.map((each) => attribute(each, "name")).join(", ");
  return textOf(given[0]).trim();
}
