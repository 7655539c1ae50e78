// What comes of a handler, made into JSON at once, so that a fault in it stays with its task.
import { inspect } from "node:util";
import { messageOf, TaskError } from "./errors.js";
import { stringify } from "./json.js";
import type { Lease } from "./task.js";
import { BODY_MAX_BYTES } from "./transport.js";

const RESULT_MAX_BYTES = BODY_MAX_BYTES - 4096;
const MESSAGE_MAX = 8000;

export type Log = (message: string, error?: unknown) => void;

export interface Result {
  lease: Lease;
  isDone: boolean;
  json: string;
  madeAt: number;
  /** A request with it was refused, so it goes alone. */
  isSuspect?: boolean;
  /** For one that was refused. */
  isSubstitute?: boolean;
  wasSent?: boolean;
}

function failed(lease: Lease, message: string, code?: string, retry = true): Result {
  const json = JSON.stringify({ id: lease.id, message: message.slice(0, MESSAGE_MAX), code, retry });
  return { lease, isDone: false, json, madeAt: performance.now() };
}

export function badResult(lease: Lease, why: string, log: Log): Result {
  log(`the result of ${lease} cannot be handed back: ${why}`);
  const result = failed(lease, `the worker's result cannot be handed back: ${why}`, "bad_output", false);
  return { ...result, isSubstitute: true };
}

export function success(lease: Lease, output: unknown, log: Log): Result {
  try {
    const json = stringify({ id: lease.id, output });
    if (3 * json.length > RESULT_MAX_BYTES && Buffer.byteLength(json) > RESULT_MAX_BYTES) {
      return badResult(lease, "it is over the limit of 8 MiB", log);
    }
    return { lease, isDone: true, json, madeAt: performance.now() };
  } catch (error) {
    return badResult(lease, messageOf(error), log);
  }
}

export function failure(lease: Lease, error: unknown, log: Log): Result {
  if (error instanceof TaskError) return failed(lease, error.message, String(error.code), error.retry);
  log(`${lease} has failed:`, error);
  return failed(lease, error instanceof Error ? `${error.name}: ${error.message}` : inspect(error));
}

export function bodyWith(members: object, results: Result[]): string {
  const list = (isDone: boolean) => results.filter((each) => each.isDone === isDone).map(({ json }) => json);
  return `${JSON.stringify(members).slice(0, -1)},"complete":[${list(true)}],"fail":[${list(false)}]}`;
}
