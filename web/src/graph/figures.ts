import type { StepFigures } from "../lib/types";

/** Statistics to paint on a flow's graph. `heat` is a step's median as a share of the longest. */
export type Figures = Map<string, StepFigures & { heat: number }>;

export function figuresOf(steps: StepFigures[]): Figures {
  const longest = steps.reduce((most, step) => Math.max(most, step.median_ms ?? 0), 1);
  return new Map(steps.map((step) => [step.task, { ...step, heat: (step.median_ms ?? 0) / longest }]));
}
