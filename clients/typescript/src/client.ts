import { randomUUID } from "node:crypto";
import { rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { ApiError, RunError, TarryError, TimeoutError } from "./errors.js";
import { durationText, stringify } from "./json.js";
import type {
  Approval,
  Deployment,
  Duration,
  Entry,
  Json,
  Paging,
  PlatformEvent,
  Run,
  RunFilters,
  Signal,
  StoredFile,
  Variables,
} from "./models.js";
import { readSources, type Source } from "./sources.js";
import {
  ANSWER_MS,
  BODY_MAX_BYTES,
  readBytes,
  readJson,
  Transport,
  type Connection,
  type Exchange,
} from "./transport.js";

const POLL_MS = 20_000;
const SETTLING_MS = 30_000; // the longest that the engine holds a start
const DEPLOYING_MS = 120_000;

export interface ClientOptions extends Connection {
  /** For how many milliseconds it tries again after a 503 or a lost connection. By default 30,000. */
  patience?: number;
}

/** The thing, or its id. */
type Ref = string | { id: string };
type Reason = { reason?: string };
type Decision = { comment?: string; fields?: object };
/** A worker's token needs the id of the `work` that has the file, and an approver's the `approval`. */
type FileAccess = { work?: Ref; approval?: Ref };

const idOf = (thing: Ref) => (typeof thing === "string" ? thing : thing.id);
const pathOf = (things: string, thing: Ref) => `/v1/${things}/${encodeURIComponent(idOf(thing))}`;

function withQuery(path: string, query: object): string {
  const pairs = Object.entries(query)
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([name, value]): [string, string] => [
      name,
      value instanceof Date ? value.toISOString() : `${value}`,
    ]);
  return pairs.length ? `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams(pairs)}` : path;
}

function filePath(file: Ref, { work, approval }: FileAccess): string {
  if (approval) return `${pathOf("approvals", approval)}/files/${encodeURIComponent(idOf(file))}`;
  return withQuery(pathOf("files", file), { work: work && idOf(work) });
}

/** Calls an engine, or the first of several that answers. Its ids keep a repeated write from counting twice. */
export class Client {
  /** @internal */
  readonly transport: Transport;
  readonly #patienceMs: number;

  constructor(options: ClientOptions = {}) {
    this.#patienceMs = options.patience ?? 30_000;
    if (!(this.#patienceMs >= 0 && this.#patienceMs <= 1_800_000)) {
      throw new RangeError("patience must be from 0 to 30 minutes, since the engine forgets a request's id");
    }
    this.transport = new Transport(options);
  }

  /** Closes its connections. Idle ones do not keep a process from ending. */
  async close(): Promise<void> {
    this.transport.close();
  }

  async #insist<T>(method: string, path: string, more: Partial<Exchange<T>> = {}, waitMs = 0): Promise<T> {
    if (typeof more.body === "string" && Buffer.byteLength(more.body) > BODY_MAX_BYTES) {
      throw new ApiError(413, { detail: "the request is over the limit of 8 MiB" });
    }
    const exchange = { method, path, read: readJson<T>, timeoutMs: waitMs + ANSWER_MS, ...more };
    return this.transport.insist(() => this.transport.exchange(exchange), this.#patienceMs);
  }

  async #write<T>(path: string, body: object): Promise<T> {
    return this.#insist("POST", path, { body: stringify({ ...body, request_id: randomUUID() }) });
  }

  /** Any route that answers with JSON. A write is tried only once, unless `query` has a `request_id`. */
  async request<T = Json>(method: string, path: string, content?: object, query: object = {}): Promise<T> {
    const body = content && stringify(content);
    path = withQuery(path, query);
    if (method === "GET" || (query as { request_id?: string }).request_id) {
      return this.#insist(method, path, { body }, DEPLOYING_MS);
    }
    return this.transport.exchange({ method, path, body, read: readJson<T>, timeoutMs: DEPLOYING_MS });
  }

  /** The items of any list, fetched a page at a time. */
  async *items<T = Variables>(path: string, query: object = {}): AsyncGenerator<T> {
    for (;;) {
      const page: { items: T[]; next: string | null } = await this.#insist("GET", withQuery(path, query));
      yield* page.items;
      if (page.next === null) return;
      query = { ...query, cursor: page.next };
    }
  }

  /** Gives the run once it waits or has ended. With an `id` that exists, it gives that run. */
  async start(
    flow: string,
    input?: object,
    options: { id?: string; traceparent?: string } = {},
  ): Promise<Run> {
    const body = stringify({ flow, input, ...options, id: options.id ?? randomUUID() });
    return this.#insist("POST", "/v1/runs", { body }, SETTLING_MS);
  }

  getRun(run: Ref): Promise<Run> {
    return this.#insist("GET", pathOf("runs", run));
  }

  /** Waits for the end, and gives the run's variables. Throws a RunError, or after `timeout` ms a TimeoutError. */
  async result<T = Variables>(
    run: Ref,
    options: { timeout?: number; signal?: AbortSignal } = {},
  ): Promise<T> {
    const { timeout = Infinity, signal } = options;
    const deadline = performance.now() + timeout;
    const leftMs = () => Math.max(deadline - performance.now(), 0);
    const poll = () => {
      const waitMs = Math.min(leftMs(), POLL_MS);
      const path = withQuery(pathOf("runs", run), { wait: durationText(waitMs) });
      const timeoutMs = waitMs + ANSWER_MS;
      return this.transport.exchange({ method: "GET", path, read: readJson<Run>, timeoutMs, signal });
    };
    for (;;) {
      const found = await this.transport.insist(
        poll,
        timeout < Infinity ? leftMs() : this.#patienceMs,
        signal,
      );
      if (found.status === "completed") return found.variables as T;
      if (found.status === "failed" || found.status === "cancelled") throw new RunError(found);
      if (leftMs() > 0) continue;
      const places = found.executing.slice(0, 10).map(({ task }) => task);
      throw new TimeoutError(
        `run ${found.id} is still ${found.status}${places[0] ? ` at ${places.join(", ")}` : ""}`,
      );
    }
  }

  runs(filters: RunFilters & Paging = {}): AsyncGenerator<Run> {
    const waiting = filters.waiting_for;
    return this.items("/v1/runs", { ...filters, waiting_for: waiting && durationText(waiting) });
  }

  history(run: Ref): AsyncGenerator<Entry> {
    return this.items(`${pathOf("runs", run)}/history`, { limit: 1000 });
  }

  cancel(run: Ref, options: Reason & { force?: boolean } = {}): Promise<Run> {
    return this.#write(`${pathOf("runs", run)}/cancel`, options);
  }

  pause(run: Ref, options: Reason = {}): Promise<Run> {
    return this.#write(`${pathOf("runs", run)}/pause`, options);
  }

  resume(run: Ref, options: Reason = {}): Promise<Run> {
    return this.#write(`${pathOf("runs", run)}/resume`, options);
  }

  retry(run: Ref, options: Reason = {}): Promise<Run> {
    return this.#write(`${pathOf("runs", run)}/retry`, options);
  }

  /** `patch` is a JSON merge patch, in which null removes a variable. */
  async setVariables(run: Ref, patch: object, options: Reason = {}): Promise<Run> {
    const path = withQuery(`${pathOf("runs", run)}/variables`, { ...options, request_id: randomUUID() });
    return this.#insist("PATCH", path, { body: stringify(patch) });
  }

  signal(
    name: string,
    correlation?: string | number | bigint,
    payload?: unknown,
    options: { broadcast?: boolean; ttl?: Duration; id?: string } = {},
  ): Promise<Signal> {
    const ttl = options.ttl === undefined ? undefined : durationText(options.ttl);
    return this.#write("/v1/signals", { name, correlation, payload, ...options, ttl });
  }

  /** Sends a workflow event. */
  async event(run: Ref, name: string, data?: unknown, options: { broadcast?: boolean } = {}): Promise<void> {
    await this.#write(`${pathOf("runs", run)}/events`, { name, data, ...options });
  }

  /** The log of platform events. */
  events(filters: { name?: string; state?: string } & Paging = {}): AsyncGenerator<PlatformEvent> {
    return this.items("/v1/events", filters);
  }

  approvals(
    filters: { run?: string; approver?: string; state?: Approval["state"]; mine?: boolean } & Paging = {},
  ): AsyncGenerator<Approval> {
    return this.items("/v1/approvals", filters);
  }

  getApproval(request: Ref): Promise<Approval> {
    return this.#insist("GET", pathOf("approvals", request));
  }

  approve(request: Ref, options: Decision = {}): Promise<Approval> {
    return this.#write(pathOf("approvals", request), { ...options, decision: "approved" });
  }

  reject(request: Ref, options: Decision = {}): Promise<Approval> {
    return this.#write(pathOf("approvals", request), { ...options, decision: "rejected" });
  }

  reassign(request: Ref, approver: string, options: Reason = {}): Promise<Approval> {
    return this.#write(`${pathOf("approvals", request)}/reassign`, { approver, ...options });
  }

  /** Stores bytes, or streams the file at a path. Give the answer to a run within a day. */
  async upload(
    content: Uint8Array | { path: string },
    options: { name?: string; type?: string } = {},
  ): Promise<StoredFile> {
    if (typeof content === "string") {
      throw new TypeError("text could be a path or the content: pass { path }, or a Buffer");
    }
    if (!("path" in content)) return this.#insist("POST", withQuery("/v1/files", options), { body: content });
    const { path } = content;
    const found = await stat(path);
    if (!found.isFile()) throw new TarryError(`${path} is not a plain file`);
    const query = { ...options, name: options.name ?? basename(path) };
    return this.#insist("POST", withQuery("/v1/files", query), { body: { path, size: found.size } });
  }

  download(file: Ref, access: FileAccess = {}): Promise<Buffer> {
    return this.#insist("GET", filePath(file, access), { read: readBytes });
  }

  /** Downloads it piece by piece. What is at `path` is replaced only once all has come. */
  async save(file: Ref, path: string, access: FileAccess = {}): Promise<void> {
    const partial = join(dirname(path), `.${randomUUID()}.part`);
    try {
      await this.#insist("GET", filePath(file, access), { read: (chunks) => writeFile(partial, chunks) });
      await rename(partial, path);
    } finally {
      await rm(partial, { force: true });
    }
  }

  /** Makes one release of files, folders and XML texts. */
  async deploy(
    sources: Source | Source[],
    options: Reason & { prune?: boolean; dry_run?: boolean; base?: number } = {},
  ): Promise<Deployment> {
    const body = stringify({ files: await readSources([sources].flat()) });
    const path = withQuery("/v1/definitions", { ...options, request_id: randomUUID() });
    return this.#insist("POST", path, { body }, DEPLOYING_MS);
  }
}
