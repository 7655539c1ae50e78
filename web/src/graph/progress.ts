import type { HistoryEntry, Run } from "../lib/types";

interface Trace {
  starts: number;
  /** In lower case. */
  results: Set<string>;
  hasFailed: boolean;
  lastEvent: string;
}

/** How far a run has come, by the ids of its own flow's steps. */
export interface Progress {
  steps: Map<string, Trace>;
  present: Set<string>;
  failedTask?: string | null;
  isCancelled: boolean;
  isUndoing: boolean;
}

/** A step that is rejected has finished, but must not look like a success. */
export const shownEvent = (event: string, result?: string | null) =>
  event === "finished" && result === "rejected" ? "rejected" : event;

export function progressOf(run: Run, history: HistoryEntry[]): Progress {
  const steps = new Map<string, Trace>();
  for (const { task, flow, event, result } of history) {
    if (!task || flow) continue;
    const trace = steps.get(task) ?? { starts: 0, results: new Set(), hasFailed: false, lastEvent: event };
    steps.set(task, trace);
    if (trace.lastEvent !== "skipped" || event !== "cancelled") trace.lastEvent = shownEvent(event, result);
    trace.hasFailed ||= event === "failed";
    if (event === "started") trace.starts++;
    if (event === "finished" || event === "skipped") trace.results.add((result ?? "done").toLowerCase());
  }
  const present = new Set(run.executing.filter((each) => !each.flow).map((each) => each.task));
  return {
    steps,
    present,
    failedTask: run.error?.task,
    isUndoing: run.executing.some((each) => each.undoes),
    isCancelled: run.status === "cancelled" || !!run.cancelling,
  };
}

const LASTING_EVENTS = ["failed", "cancelled", "finished", "rejected", "undoing", "skipped"] as const;

export function stateOf(
  progress: Progress,
  id: string,
): "present" | (typeof LASTING_EVENTS)[number] | undefined {
  if (progress.failedTask === id) return "failed";
  if (progress.present.has(id)) return "present";
  return LASTING_EVENTS.find((event) => event === progress.steps.get(id)?.lastEvent);
}
