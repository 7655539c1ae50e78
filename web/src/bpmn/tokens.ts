/** Where a run's tokens are, and which way they have come. */
import { type Progress, stateOf } from "../graph/progress";
import type { Executing, Run } from "../lib/types";
import { LISTED_MAX } from "../run/Waits";
import { formatCount } from "../text/language";
import { containersOf, type Part } from "./model";

/** What is `open` waits without a token of its own. */
export type State = ReturnType<typeof stateOf> | "open" | "taken";

export interface Situation {
  /** Of elements and sequence flows. One that has none was not reached. */
  states: Map<string, State>;
  /** A subprocess has all that are inside it. */
  tokens: Map<string, number>;
}

/** The entry of a process or subprocess in which tokens wait at joins. */
type Entry = Executing & { joins?: string[]; empty_flows?: string[] };

const isRace = (part?: Part) => part?.$type === "bpmn:EventBasedGateway";

function placeTokens(
  parts: Map<string, Part>,
  flows: Part[],
  entries: Entry[],
  { states, tokens }: Situation,
) {
  const sources = new Map(flows.map((flow) => [flow.targetRef?.id, flow.sourceRef]));
  function place(id: string) {
    const part = parts.get(id);
    for (const each of part ? [part, ...containersOf(part)] : []) {
      states.set(each.id, "present");
      tokens.set(each.id, (tokens.get(each.id) ?? 0) + 1);
    }
  }
  for (const { task, watches, joins, empty_flows } of entries) {
    const source = sources.get(task);
    if (joins) {
      for (const { id, targetRef } of flows) {
        if (!targetRef || !joins.includes(targetRef.id) || empty_flows?.includes(id)) continue;
        states.set(id, "taken");
        place(targetRef.id);
      }
      continue;
    }
    // An event that is only listened for has no token. That is at its activity, or at the gateway before it.
    const isArmed = parts.get(task)?.$instanceOf("bpmn:CatchEvent") && watches;
    if (isArmed || isRace(source)) states.set(task, "open");
    if (source && isRace(source) && !watches) place(source.id);
    else if (!isArmed && !isRace(source)) place(task);
  }
}

/** An element that has chosen among its flows has their ids as its result. */
function wasTaken(
  { id, sourceRef, targetRef }: Part,
  progress: Progress,
  { states, tokens }: Situation,
  joins: Set<string>,
) {
  const [source, target] = [sourceRef?.id ?? "", targetRef?.id ?? ""];
  const results = progress.steps.get(source)?.results ?? new Set();
  if ([...results].some((result) => result.split(", ").includes(id.toLowerCase()))) return true;
  // Each round or instance has a result, but only the last leaves the activity.
  if (
    sourceRef?.loopCharacteristics &&
    !["finished", "skipped", "undoing"].includes(states.get(source) ?? "")
  )
    return false;
  const hasPassed = sourceRef?.$instanceOf("bpmn:Gateway") ? results.has("done") : results.size > 0;
  const isThere = (tokens.has(target) && !joins.has(target)) || progress.failedTask === target;
  return hasPassed && (isThere || progress.steps.has(target));
}

/** The engine lists only so many of a run's waits, so the widest activity may have more. */
export function countTokens({ tokens }: Situation, run: Run, id: string): string {
  const count = tokens.get(id) ?? 0;
  return formatCount(count) + (run.executing.length >= LISTED_MAX && count > 1 ? "+" : "");
}

export function situationOf(parts: Map<string, Part>, run: Run, progress: Progress): Situation {
  const situation: Situation = { states: new Map(), tokens: new Map() };
  const { states } = situation;
  const flows = [...parts.values()].filter((part) => part.$type === "bpmn:SequenceFlow");
  const past = { ...progress, present: new Set<string>() };
  for (const [id, { hasFailed }] of progress.steps)
    states.set(id, stateOf(past, id) ?? (hasFailed ? "failed" : "open"));
  const entries: Entry[] = run.executing.filter((each) => !each.flow);
  const joins = new Set(entries.flatMap((each) => each.joins ?? []));
  placeTokens(parts, flows, entries, situation);
  for (const flow of flows) if (wasTaken(flow, progress, situation, joins)) states.set(flow.id, "taken");
  const failed = parts.get(progress.failedTask ?? "");
  for (const { id } of failed ? [failed, ...containersOf(failed)] : []) states.set(id, "failed");
  return situation;
}
