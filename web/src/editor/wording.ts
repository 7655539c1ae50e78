/** The engine's messages name XML. Beside the graph they name the fields of cards instead. */
import { resultInWords, t, term } from "../text/language";

/** Where an attribute's name alone would mislead. */
const LABELS = new Map([
  ["wait", () => term("wait_for")],
  ["parallel", () => t("Passes at a time")],
  ["task", () => t("Step")],
  ["search", () => t("Searchable variables")],
]);

export const labelOf = (attribute: string) => LABELS.get(attribute)?.() ?? term(attribute);

/** A path, a parameter with its value, an element or an attribute; or else a user's text, which stays. */
const MARKUP =
  /<on result="([^"]*)">|<(\w+)>([^<>]+)<\/\2>|<([\w-]+)(?: name="\.\.\.")?\/?>|(\w+)="\.\.\."|"[^"]*"|„[^“]*“/g;

/** `name` is that of the field which it is about, and with which it may begin. */
export function inFieldWords(message: string, name = "", label = ""): string {
  const text = message.replace(MARKUP, (whole, result, parameter, value, element, attribute) => {
    if (result) return t("the path “{0}”", resultInWords(result));
    if (parameter) return `${t("“{0}”", term(parameter))}: ${term(value)}`;
    return element || attribute ? t("“{0}”", term(element ?? attribute)) : whole;
  });
  return name && /^[^\s:]+/.exec(text)?.[0] === name ? label + text.slice(name.length) : text;
}
