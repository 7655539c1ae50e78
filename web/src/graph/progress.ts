import type { HistoryEntry, Run } from "../lib/types";
import { formatCount, t } from "../text/language";

interface Trace {
  /** How often each event has happened, as it is shown. */
  counts: Map<string, number>;
  /** In lower case. */
  results: Set<string>;
  hasFailed: boolean;
  lastEvent: string;
  /** The passes in which it has begun, and not ended. */
  openPasses: Set<string>;
}

/** How far a run has come, by the ids of its own flow's steps. */
export interface Progress {
  steps: Map<string, Trace>;
  present: Set<string>;
  /** After a failure in an inline subflow, the step that has called it. */
  failedTask?: string | null;
  status: Run["status"];
  isCancelled: boolean;
  isUndoing: boolean;
  /** The history is shortened, so steps may have run more often than it says. */
  hasGap: boolean;
}

/** A step that is rejected or has timed out has finished, but must not look like a success. */
export function shownEvent(event: string, result?: string | null) {
  const outcome = event === "finished" ? result?.toLowerCase() : undefined;
  return outcome === "rejected" || outcome === "timeout" ? outcome : event;
}

export function progressOf(run: Run, history: HistoryEntry[]): Progress {
  const steps = new Map<string, Trace>();
  for (const { task, flow, event, result, pass } of history) {
    if (!task || flow) continue;
    const trace = steps.get(task) ?? {
      counts: new Map(),
      results: new Set(),
      hasFailed: false,
      openPasses: new Set(),
      lastEvent: event,
    };
    steps.set(task, trace);
    const shown = shownEvent(event, result);
    if (trace.lastEvent !== "skipped" || event !== "cancelled") trace.lastEvent = shown;
    trace.counts.set(shown, (trace.counts.get(shown) ?? 0) + 1);
    if (pass && event === "started") trace.openPasses.add(pass.join());
    if (pass && ["finished", "failed", "cancelled"].includes(event)) trace.openPasses.delete(pass.join());
    trace.hasFailed ||= event === "failed";
    if (event === "finished" || event === "skipped") trace.results.add((result ?? "done").toLowerCase());
  }
  const present = new Set(run.executing.filter((each) => !each.flow).map((each) => each.task));
  return {
    steps,
    present,
    failedTask: run.error?.within ?? run.error?.task,
    status: run.status,
    isUndoing: run.executing.some((each) => each.undoes),
    isCancelled: run.status === "cancelled" || !!run.cancelling,
    hasGap: history.some((entry) => entry.event === "gap"),
  };
}

const LASTING_EVENTS = [
  "failed",
  "cancelled",
  "finished",
  "rejected",
  "timeout",
  "undoing",
  "skipped",
] as const;

export function stateOf(
  progress: Progress,
  id: string,
): "present" | (typeof LASTING_EVENTS)[number] | undefined {
  if (progress.failedTask === id) return "failed";
  if (progress.present.has(id)) return "present";
  return LASTING_EVENTS.find((event) => event === progress.steps.get(id)?.lastEvent);
}

/** For a step that has run more than once: how often, and how many of those times it came to its state. */
export function countOf(progress: Progress, id: string): string | undefined {
  const [trace, state] = [progress.steps.get(id), stateOf(progress, id)];
  const starts = trace?.counts.get("started") ?? 0;
  if (!trace || starts < 2 || !state) return undefined;
  const waiting = (!progress.hasGap && trace.openPasses.size) || starts;
  const alike = state === "present" ? waiting : Math.max(trace.counts.get(state) ?? 0, 1);
  const all = formatCount(starts) + (progress.hasGap ? "+" : "");
  return alike >= starts ? `${all}×` : t("{0} of {1}", formatCount(alike), all);
}
