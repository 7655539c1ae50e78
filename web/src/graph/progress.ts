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
}

export function progressOf(run: Run, history: HistoryEntry[]): Progress {
  const steps = new Map<string, Trace>();
  for (const { task, flow, event, result } of history) {
    if (!task || flow) continue;
    const trace = steps.get(task) ?? { starts: 0, results: new Set(), hasFailed: false, lastEvent: event };
    steps.set(task, trace);
    trace.lastEvent = event;
    trace.hasFailed ||= event === "failed";
    if (event === "started") trace.starts++;
    if (event === "finished") trace.results.add((result ?? "done").toLowerCase());
  }
  const present = new Set(run.executing.filter((each) => !each.flow).map((each) => each.task));
  return { steps, present, failedTask: run.error?.task, isCancelled: run.status === "cancelled" };
}

export function stateOf(
  progress: Progress,
  id: string,
): "failed" | "present" | "cancelled" | "finished" | undefined {
  const event = progress.steps.get(id)?.lastEvent;
  if (progress.failedTask === id) return "failed";
  if (progress.present.has(id)) return "present";
  return event === "failed" || event === "cancelled" || event === "finished" ? event : undefined;
}
