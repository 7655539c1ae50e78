import { createSetting } from "../lib/store";
import { german } from "./german";
import { results, terms } from "./terms";

export const language = createSetting("language", navigator.language.startsWith("de") ? "de" : "en");
const isGerman = () => language.get() === "de";

/** The English wording is the key, so a phrase without a translation does not compile. */
export type Phrase = keyof typeof german;

export const t = (phrase: Phrase, ...values: (string | number)[]): string =>
  (isGerman() ? german[phrase] : phrase).replace(/\{(\d)\}/g, (_, index) => String(values[Number(index)]));

export const formatCount = (count: number) => count.toLocaleString(language.get());

/** One of the engine's names in words: a type, a parameter, a status. Unknown ones are just tidied. */
export function term(name: string): string {
  const [inGerman, inEnglish] = (Object.hasOwn(terms, name) && terms[name]) || [];
  const known = isGerman() ? inGerman : inEnglish;
  return known ?? name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/** The result of a task. Those of a user's own stay as they are written. */
export const resultInWords = (result: string): string =>
  (isGerman() && Object.hasOwn(results, result) && results[result]) || result;

export type Words = typeof terms;

/** The same from a table of its own, for names that mean something else there. */
export function wordIn(words: Words, name: string): string {
  const [inGerman, inEnglish] = (Object.hasOwn(words, name) && words[name]) || [];
  return (isGerman() ? inGerman : inEnglish) ?? term(name);
}

/** A member that may hold one of the engine's messages, which then comes with its text for this reader. */
export function worded<Holder extends object, Name extends keyof Holder & string>(
  holder: Holder,
  name: Name,
) {
  const wording = (holder as Record<string, { text?: string } | undefined>)[`${name}_wording`];
  return wording?.text ?? holder[name];
}
