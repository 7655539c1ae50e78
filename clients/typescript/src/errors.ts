import type { Problem, Run } from "./models.js";

/** The base of what the client throws. */
export class TarryError extends Error {
  override name = this.constructor.name;
}

/** No engine has answered in time. A write may have taken effect all the same. */
export class UnavailableError extends TarryError {}

/** A run has not ended within the `timeout` of `result`. */
export class TimeoutError extends TarryError {}

/** The engine has refused a request. `problem` is its whole answer. */
export class ApiError extends TarryError {
  readonly code: string | undefined;

  constructor(
    readonly status: number,
    readonly problem: Problem,
  ) {
    const found = (problem.diagnostics ?? []).map(
      ({ file, line, column, severity, message }) =>
        `${[file, line, column].filter(Boolean).join(":")}: ${severity}: ${message}`,
    );
    super([problem.detail, ...found].join("\n"));
    this.code = problem.detail_wording?.code;
  }
}

/** A run has no result, as it has failed or was cancelled. */
export class RunError extends TarryError {
  readonly code: string | undefined;

  constructor(readonly run: Run) {
    const error = run.status === "failed" && run.error;
    super(`run ${run.id} ${error ? `has failed at ${error.task}: ${error.message}` : `is ${run.status}`}`);
    this.code = run.error?.code ?? undefined;
  }
}

/** Fails a handler's task with a code that a <catch> can name. `retry: false` skips the task's <retry>. */
export class TaskError extends Error {
  override name = "TaskError";
  readonly retry: boolean;

  constructor(
    readonly code: string,
    message = code,
    options: { retry?: boolean; cause?: unknown } = {},
  ) {
    super(message, options);
    this.retry = options.retry ?? true;
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join(", ");
  return error instanceof Error ? error.message : String(error);
}
