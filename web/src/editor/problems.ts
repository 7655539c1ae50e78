import { useEffect, useMemo, useState } from "react";
import { isStep } from "../flow/steps";
import { ApiError, generation, request } from "../lib/api";
import { useStore } from "../lib/store";
import type { Diagnostic } from "../lib/types";
import { originFor } from "../releases/review";
import type { Deployment } from "../releases/types";
import { t, term, worded } from "../text/language";
import { type Element, offsetOf, placeAt, write } from "../xml/tree";
import { inFieldWords, labelOf } from "./wording";

const TYPING_PAUSE_MS = 300;
/** Mistakes that only the XML tab can mend. */
const ABOUT_XML = ["xml", "unknown-element", "unknown-param", "unknown-type", "stray-text"];

export interface Problem extends Diagnostic {
  /** The key of the element whose card shows it. */
  step?: number;
  /** The field that shows it, if it is about one. */
  field?: string;
  /** Within that field's text. */
  fieldLine?: number;
  inWords: string;
}

export const attributeField = (element: Element, name: string) => `${element.key}@${name}`;
export const parameterField = (step: Element, name: string) => `${step.key}/${name.toLowerCase()}`;

type Found = Diagnostic & { message_wording?: { code: string; arguments: Record<string, string> } };

const hasCard = (element: Element) =>
  isStep(element) || element.name === "flow" || element.name === "trigger";

function locate(found: Found, document: Element | null, text: string): Problem {
  const diagnostic = { ...found, message: worded(found, "message") };
  const problem: Problem = { ...diagnostic, inWords: diagnostic.message };
  if (!document || found.file) return problem;
  const { path, offset, attribute } = placeAt(document, offsetOf(text, found.line, found.column));
  const config = path.findIndex((element) => element.name === "config");
  const [element = document, argument] = [path.at(-1), config < 0 ? undefined : path[config + 1]];
  const step = path.slice(0, config < 0 ? undefined : config).findLast(hasCard);
  if (!step || ABOUT_XML.includes(found.code)) return { ...problem, step: step?.key };

  const at = (field: string | undefined, inWords: string) => ({ ...problem, step: step.key, field, inWords });
  const { code, arguments: { parameter = "", attribute: absent = "" } = {} } = found.message_wording ?? {};
  if (code === "attribute_missing")
    return at(attributeField(element, absent), t("{0} must be filled in.", labelOf(absent)));
  if (code === "parameter_missing" && !parameter.includes(" "))
    return at(parameterField(step, parameter), t("{0} must be filled in.", term(parameter)));
  if (attribute)
    return at(
      attributeField(element, attribute),
      inFieldWords(problem.message, attribute, labelOf(attribute)),
    );
  // The rows of variables and headers have no room for a message, so it goes to the foot of the card.
  if (!argument || argument.attributes.length) return at(undefined, inFieldWords(problem.message));
  const before = write(argument)
    .slice(0, offset)
    .replace(/^<[^>]*>\s*(<!\[CDATA\[\s*)?/, "");
  return {
    ...at(
      parameterField(step, argument.name),
      inFieldWords(problem.message, argument.name, term(argument.name)),
    ),
    fieldLine: before.split("\n").length,
  };
}

async function check(text: string, signal: AbortSignal): Promise<Partial<Deployment> | undefined> {
  try {
    return await request<Deployment>("POST", "/v1/definitions?dry_run=true", text, signal);
  } catch (error) {
    return error instanceof ApiError && error.diagnostics ? { diagnostics: error.diagnostics } : undefined;
  }
}

/** Has the engine check the text whenever typing pauses. `missing` are its unset secrets and settings. */
export function useProblems(document: Element | null, text: string, isEnabled: boolean) {
  const [state, setState] = useState({ text: "", problems: [] as Problem[], missing: [] as string[] });
  const current = useStore(generation);
  useEffect(() => {
    if (!isEnabled) return;
    const abort = new AbortController();
    const timer = setTimeout(async () => {
      const answer = await check(text, abort.signal);
      if (!answer || abort.signal.aborted) return;
      const { diagnostics = [], missing = [], definitions = [] } = answer;
      setState({
        text,
        problems: diagnostics.map((each) => locate(each, document, text)),
        missing: missing.filter((each) => originFor(definitions, each)).map((each) => each.variable),
      });
    }, TYPING_PAUSE_MS);
    return () => {
      clearTimeout(timer);
      abort.abort();
    };
  }, [document, text, isEnabled, current]);
  const marks = useMemo(() => state.problems.filter((each) => !each.file), [state]);
  return {
    problems: state.problems,
    missing: state.missing,
    marks,
    isChecked: !!text && state.text === text,
  };
}
