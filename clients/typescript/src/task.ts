import type { Client } from "./client.js";

/** One lease of a task's work. A handler gets it as its second argument. */
export interface Task {
  readonly id: string;
  readonly run: string;
  /** The task's id in its flow. */
  readonly name: string;
  readonly attempt: number;
  readonly traceparent: string | undefined;
  readonly tracestate: string | undefined;
  /** Aborts when the lease is over: the task was cancelled or timed out, or it has lapsed. */
  readonly signal: AbortSignal;
  readonly client: Client;
  /** A file in the task's input. */
  download(file: string | { id: string }): Promise<Buffer>;
}

export interface Item {
  id: string;
  run: string;
  task: string;
  input: unknown;
  attempt: number;
  traceparent?: string;
  tracestate?: string;
}

export class Lease implements Task {
  readonly id;
  readonly run;
  readonly name;
  readonly attempt;
  readonly traceparent;
  readonly tracestate;
  readonly input;
  renewedAt;
  isCancelled = false;
  #controller?: AbortController; // made on demand, as one costs more than all else about a task

  constructor(
    item: Item,
    readonly client: Client,
    readonly takenAt: number,
  ) {
    this.id = item.id;
    this.run = item.run;
    this.name = item.task;
    this.attempt = item.attempt;
    this.traceparent = item.traceparent;
    this.tracestate = item.tracestate;
    this.input = item.input;
    this.renewedAt = takenAt;
  }

  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  download(file: string | { id: string }): Promise<Buffer> {
    return this.client.download(file, { work: this.id });
  }

  cancel(): void {
    this.isCancelled = true;
    (this.#controller ??= new AbortController()).abort();
  }

  toString(): string {
    return `task ${this.name} of run ${this.run}`;
  }
}
