import { createSetting } from "../lib/store";
import { german } from "./german";
import { hints } from "./hints";
import { descriptions, terms } from "./terms";

export const language = createSetting("language", navigator.language.startsWith("de") ? "de" : "en");
const isGerman = () => language.get() === "de";

/** The English wording is the key, so a phrase without a translation does not compile. */
export type Phrase = keyof typeof german;

export const t = (phrase: Phrase, ...values: (string | number)[]): string =>
  (isGerman() ? german[phrase] : phrase).replace(/\{(\d)\}/g, (_, index) => String(values[Number(index)]));

/** One of the engine's names in words: a type, a parameter, a status. Unknown ones are just tidied. */
export function term(name: string): string {
  const [inGerman, inEnglish] = (Object.hasOwn(terms, name) && terms[name]) || [];
  const known = isGerman() ? inGerman : inEnglish;
  return known ?? name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/** What a task type does. The engine describes them in English only. */
export const describeType = (type: string, inEnglish: string): string =>
  (isGerman() && Object.hasOwn(descriptions, type) && descriptions[type]) || inEnglish;

export const describeParam = (inEnglish: string): string =>
  (isGerman() && Object.hasOwn(hints, inEnglish) && hints[inEnglish]) || inEnglish;
