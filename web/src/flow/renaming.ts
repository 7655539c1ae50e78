/** Gives variables other names wherever a flow uses them. */
import type { Activity, Param } from "../lib/types";
import { mapElements, withAttribute } from "../xml/edit";
import { withText } from "../xml/text";
import { attribute, descendantsOf, type Element, isElement, textOf } from "../xml/tree";
import { shapeOf } from "./grammar";
import { activityOf, argumentsOf } from "./steps";

/** From each old name to the new one. */
type Names = Map<string, string>;

export interface Types {
  activities: Activity[];
  triggers: Activity[];
}

const WORD = String.raw`[\p{L}_][\p{L}\d_]*`;
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const IS_WORD = new RegExp(`^${WORD}$`, "u");
const PLACEHOLDER = new RegExp(String.raw`\{\{(?:${QUOTED}|[^"'])*?\}\}`, "gu");
/** A variable by var(), and what only looks like one: a text, a field, a function or a number. Or a variable. */
const TOKEN = new RegExp(
  String.raw`\b[vV][aA][rR]\(\s*(${QUOTED})\s*\)|${QUOTED}|\.\s*${WORD}|${WORD}\s*\(|\d[\p{L}\d_]*|(${WORD})`,
  "gu",
);
const IN_SCRIPT = new RegExp(String.raw`\bvars\??\.(${WORD})|\bvars\[\s*(${QUOTED})\s*\]`, "gu");

const inExpression = (text: string, names: Names) =>
  text.replace(TOKEN, (whole, quoted?: string, word?: string) => {
    const name = names.get(word ?? quoted?.slice(1, -1) ?? "");
    return !name ? whole : IS_WORD.test(name) ? name : `var(${JSON.stringify(name)})`;
  });

const inScript = (text: string, names: Names) =>
  text.replace(IN_SCRIPT, (whole, word?: string, quoted?: string) => {
    const name = names.get(word ?? quoted?.slice(1, -1) ?? "");
    return !name ? whole : IS_WORD.test(name) ? `vars.${name}` : `vars[${JSON.stringify(name)}]`;
  });

const NAMES_VARIABLES = /^(as|into|search|\w+_var)$/;

function inValue(text: string, { name, type }: Param, names: Names): string {
  if (type === "condition" || type === "expression") return inExpression(text, names);
  if (type === "source" && name === "source") return inScript(text, names);
  if (NAMES_VARIABLES.test(name) && !text.includes("{{"))
    return text.replace(/[^\s,]+/g, (each) => names.get(each) ?? each);
  return text.replace(PLACEHOLDER, (placeholder) => inExpression(placeholder, names));
}

export function renameVariables(root: Element, names: Names, types: Types) {
  const params = new Map<number, Param>();
  for (const element of [root, ...descendantsOf(root)]) {
    const type = activityOf(element, element.name === "trigger" ? types.triggers : types.activities);
    for (const param of type?.params ?? [])
      for (const argument of argumentsOf(element, param)) params.set(argument.key, param);
  }
  return mapElements(root, (element) => {
    const param = params.get(element.key) ?? { name: element.name, type: "text" };
    for (const { name } of element.attributes) {
      const old = attribute(element, name);
      const own = shapeOf(element)?.attributes.find((each) => each.name === name) ?? { name, type: "text" };
      const next =
        element.name === "var" && name === "name" ? (names.get(old) ?? old) : inValue(old, own, names);
      if (next !== old) element = withAttribute(element, name, next);
    }
    if (element.children.some(isElement)) return element;
    const [old, next] = [textOf(element), inValue(textOf(element), param, names)];
    return next === old ? element : withText(element, next);
  });
}
