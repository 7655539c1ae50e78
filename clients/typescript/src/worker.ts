import { Client } from "./client.js";
import { Desk, type Terms } from "./desk.js";
import { messageOf, TarryError, TaskError } from "./errors.js";
import type { Json } from "./models.js";
import type { Log } from "./results.js";
import type { Task } from "./task.js";
import type { Connection } from "./transport.js";

export type Handler<Input> = (input: Input, task: Task) => unknown;

export interface TaskOptions<Input> {
  /** How many tasks it works on at once. By default 1. */
  concurrency?: number;
  /** For how many milliseconds work stays with a worker that has died. By default 60,000. */
  lease?: number;
  /** The most that one request takes. By default 100. */
  batch?: number;
  /** Checks and converts the input, as a schema's `parse` does. If it throws, the task fails with `bad_input`. */
  parse?: (input: unknown) => Input;
}

const toConsole: Log = (message, ...error) => console.error("tarry: %s", message, ...error);

/** Works off queues. The connection's defaults are read when it begins. */
export class Worker {
  readonly #options: Connection & { log?: Log };
  readonly #queues = new Map<string, Terms>();
  #desks: Desk[] = [];
  #isStopped = false;

  /** `log` is told of failed handlers and lost connections. By default it writes to stderr. */
  constructor(options: Connection & { log?: Log } = {}) {
    this.#options = options;
  }

  /** Makes a function the handler of a queue. What it returns or resolves to is the task's output. */
  task<Input = Json>(queue: string, handler: Handler<Input>): this;
  task<Input = Json>(queue: string, options: TaskOptions<Input>, handler: Handler<Input>): this;
  task<Input>(queue: string, second: TaskOptions<Input> | Handler<Input>, third?: Handler<Input>): this {
    const [options, handler] = typeof second === "function" ? [{}, second] : [second, third];
    const { concurrency = 1, lease = 60_000, batch = 100, parse } = options as TaskOptions<Input>;
    if (typeof handler !== "function" || (third && typeof second === "function")) {
      throw new TypeError("task takes the queue, any options, and last the handler");
    }
    if (!(
      [concurrency, batch].every((n) => Number.isInteger(n) && n >= 1) &&
      batch <= 1000 &&
      lease >= 100
    )) {
      throw new RangeError("concurrency must be at least 1, batch from 1 to 1000, and lease at least 100 ms");
    }
    if (this.#queues.has(queue)) throw new TarryError(`the queue "${queue}" has a handler already`);
    const read = (input: unknown) => {
      try {
        return parse ? parse(input) : (input as Input);
      } catch (error) {
        throw new TaskError("bad_input", messageOf(error), { retry: false });
      }
    };
    const handle: Terms["handle"] = (leased) => {
      try {
        return handler(read(leased.input), leased);
      } catch (error) {
        return Promise.reject(error); // so that it leaves the stack like any other, before the next begins
      }
    };
    this.#queues.set(queue, { queue, concurrency, leaseMs: lease, batch, handle });
    return this;
  }

  /** Works until `stop`, SIGTERM or SIGINT, and finishes what it has begun. A second signal ends it at once. */
  async run(): Promise<void> {
    const stopListening = () => process.off("SIGTERM", onSignal).off("SIGINT", onSignal);
    const onSignal = () => {
      stopListening();
      this.stop();
    };
    process.on("SIGTERM", onSignal).on("SIGINT", onSignal);
    try {
      await this.serve();
    } finally {
      stopListening();
    }
  }

  /** Like `run`, but leaves the signals to you. */
  async serve(client?: Client): Promise<void> {
    await this.#work(client, false);
  }

  /** Works until the queues are empty, and tells how many tasks that took. */
  async drain(client?: Client): Promise<number> {
    let total = 0;
    for (let count; (count = await this.#work(client, true));) total += count;
    return total;
  }

  /** Makes it take no more work. */
  stop(): void {
    this.#isStopped = true;
    for (const desk of this.#desks) desk.stop();
  }

  /** Gives the number of tasks that it has finished, or 0 if it was stopped. */
  async #work(given: Client | undefined, drains: boolean): Promise<number> {
    if (this.#queues.size === 0) throw new TarryError("the worker has no handler; add one with task()");
    if (this.#desks.length > 0) throw new TarryError("the worker is running already");
    const client = given ?? new Client(this.#options);
    const log = this.#options.log ?? toConsole;
    const desks = [...this.#queues.values()].map((terms) => new Desk(terms, client, drains, log));
    this.#desks = desks;
    if (this.#isStopped) this.stop();
    const errors: unknown[] = [];
    const onError = (error: unknown) => {
      errors.push(error);
      this.stop();
    };
    await Promise.all(desks.flatMap((desk) => [desk.take().catch(onError), desk.keep().catch(onError)]));
    const wasStopped = this.#isStopped;
    this.#desks = [];
    this.#isStopped = false;
    if (!given) await client.close();
    if (errors.length > 0) throw errors[0];
    return wasStopped ? 0 : desks.reduce((sum, desk) => sum + desk.finishedCount, 0);
  }
}
