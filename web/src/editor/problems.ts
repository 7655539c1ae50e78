import { useEffect, useState } from "react";
import { allSteps, idOf, isStep } from "../flow/steps";
import { ApiError, generation, request } from "../lib/api";
import { useStore } from "../lib/store";
import type { Diagnostic } from "../lib/types";
import { worded } from "../text/language";
import { type Element, offsetOf, pathAt, write } from "../xml/tree";

const TYPING_PAUSE_MS = 300;

/** `step` is the key of the element whose card shows it, and `param` the name of the field. */
export type Problem = Diagnostic & { step?: number; param?: string };

const hasCard = (element: Element) =>
  isStep(element) || ["flow", "trigger", "on-cancel"].includes(element.name);

function locate(diagnostic: Diagnostic, document: Element | null, text: string): Problem {
  if (!document || diagnostic.file) return diagnostic;
  // A lone task's tree has a flow around it that its text lacks.
  if (write(document) !== text)
    return { ...diagnostic, step: allSteps(document).find((step) => idOf(step) === diagnostic.task)?.key };
  const path = pathAt(document, offsetOf(text, diagnostic.line, diagnostic.column));
  const config = path.findIndex((element) => element.name === "config");
  if (config < 0) return { ...diagnostic, step: path.findLast(hasCard)?.key };
  // The rows of variables and headers have no room for a message, so it goes to the foot of the card.
  const argument = path[config + 1];
  const isRow = ["var", "header"].includes(argument?.name ?? "");
  return {
    ...diagnostic,
    step: path[config - 1]?.key,
    param: isRow ? undefined : argument?.name.toLowerCase(),
  };
}

/** Has the engine check the draft whenever typing pauses. */
export function useProblems(document: Element | null, text: string, isEnabled: boolean) {
  const [state, setState] = useState<{ text?: string; problems: Problem[] }>({ problems: [] });
  const current = useStore(generation);
  useEffect(() => {
    if (!isEnabled) return;
    const abort = new AbortController();
    const timer = setTimeout(async () => {
      const found = await request<{ diagnostics: Diagnostic[] }>(
        "POST",
        "/v1/definitions?dry_run=true",
        text,
        abort.signal,
      ).then(
        (answer) => answer.diagnostics,
        (error) => error instanceof ApiError && error.diagnostics,
      );
      if (found && !abort.signal.aborted)
        setState({
          text,
          problems: found.map((each) =>
            locate({ ...each, message: worded(each, "message") }, document, text),
          ),
        });
    }, TYPING_PAUSE_MS);
    return () => {
      clearTimeout(timer);
      abort.abort();
    };
  }, [document, text, isEnabled, current]);
  return { problems: state.problems, isChecked: state.text === text };
}
