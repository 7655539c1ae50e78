// HTTP to one of several engines, on connections that are kept open.
import { createReadStream, readFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { rootCertificates, type TLSSocket } from "node:tls";
import { urlToHttpOptions } from "node:url";
import { ApiError, messageOf, TarryError, UnavailableError } from "./errors.js";
import { parse } from "./json.js";
import type { Problem } from "./models.js";

const DEFAULT_URL = "http://127.0.0.1:7420";
const CONNECT_MS = 5_000;
const IDLE_MAX_MS = 50_000; // before the engine or a proxy closes the connection
const PASSING_STATUSES = [408, 429, 502, 503, 504];
export const ANSWER_MS = 15_000; // beyond what a request asks to wait
export const BODY_MAX_BYTES = 8 << 20;

export interface Connection {
  /** One address or several. By default TARRY_URL, in which commas separate them. */
  url?: string | string[];
  /** By default TARRY_TOKEN. */
  token?: string;
  /** Certificates to trust besides Node's own. By default TARRY_CA_FILE. */
  caFile?: string;
}

export interface Exchange<T> {
  method: string;
  path: string;
  /** Text is JSON. */
  body?: string | Uint8Array | { path: string; size: number };
  read: (chunks: AsyncIterable<Buffer>) => Promise<T>;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Ends a long poll, a moment later. Work in an answer that this cuts off waits for its lease to lapse. */
  hangUp?: AbortSignal;
}

const HANG_UP_MS = 250;

/** A connection has failed. This keeps that apart from an error of the caller's own file. */
class Broken extends Error {}

class Untrusted extends Broken {}

export function pauseMs(failureCount: number): number {
  return ((1 + Math.random()) / 2) * Math.min(50 * 2 ** failureCount, 2_000);
}

export async function readBytes(chunks: AsyncIterable<Buffer>): Promise<Buffer> {
  const all = [];
  for await (const chunk of chunks) all.push(chunk);
  return Buffer.concat(all);
}

export async function readJson<T>(chunks: AsyncIterable<Buffer>): Promise<T> {
  const text = (await readBytes(chunks)).toString();
  try {
    return parse(text) as T;
  } catch {
    throw new TarryError(`the answer is not JSON, so is this the engine's address? ${text.slice(0, 200)}`);
  }
}

async function* chunksOf(response: http.IncomingMessage): AsyncIterable<Buffer> {
  try {
    for await (const chunk of response) yield chunk;
  } catch (error) {
    throw new Broken("the answer broke off", { cause: error });
  }
}

async function refusalOf(response: http.IncomingMessage, status: number): Promise<ApiError> {
  const text = (await readBytes(chunksOf(response))).toString();
  if (response.headers["content-type"]?.startsWith("application/problem+json")) {
    return new ApiError(status, parse(text) as Problem);
  }
  const rest = response.headers.location ?? text.slice(0, 200).replace(/\s+/g, " ");
  return new ApiError(status, { detail: `${status} ${response.statusMessage}: ${rest}` });
}

function addressOf(text: string, caFile: string | undefined) {
  if (!/^https?:\/\/[^/?@\s]+(\/[^?\s]*)?$/i.test(text)) {
    throw new TarryError(`an engine's address must be like ${DEFAULT_URL}`);
  }
  const url = new URL(text);
  const { hostname, port } = urlToHttpOptions(url); // given a URL, Node 18's https ignores the option `path`
  const place = { hostname, port };
  const options = { keepAlive: true, timeout: IDLE_MAX_MS };
  const prefix = url.pathname.replace(/\/$/, "");
  if (url.protocol === "http:") return { text, place, prefix, agent: new http.Agent(options), module: http };
  const ca = caFile ? [...rootCertificates, readFileSync(caFile, "utf8")] : undefined;
  return { text, place, prefix, agent: new https.Agent({ ...options, ca }), module: https };
}

type Address = ReturnType<typeof addressOf>;

export class Transport {
  readonly #addresses: Address[];
  readonly #authorization: string;
  #current = 0;

  constructor(connection: Connection) {
    const url = connection.url ?? (process.env.TARRY_URL || DEFAULT_URL);
    const token = (connection.token ?? process.env.TARRY_TOKEN ?? "").trim();
    if (!token) throw new TarryError("a token is needed: set TARRY_TOKEN, or pass one");
    if (/[^ -~]/.test(token)) throw new TarryError("the token has a character that no token has");
    const urls = typeof url === "string" || url.length === 0 ? String(url).split(",") : url;
    const caFile = connection.caFile ?? process.env.TARRY_CA_FILE;
    this.#addresses = urls.map((each) => addressOf(each.trim(), caFile));
    this.#authorization = `Bearer ${token}`;
  }

  get addressCount(): number {
    return this.#addresses.length;
  }

  close(): void {
    for (const { agent } of this.#addresses) agent.destroy();
  }

  /** One try. After an UnavailableError, the next goes to another address. */
  async exchange<T>(exchange: Exchange<T>): Promise<T> {
    const index = this.#current;
    const address = this.#addresses[index] as Address;
    let response;
    try {
      response = await this.#send(address, exchange);
      const status = response.statusCode ?? 0;
      if (status < 300) return await exchange.read(chunksOf(response));
      const refusal = await refusalOf(response, status);
      throw PASSING_STATUSES.includes(status) ? new Broken(refusal.message, { cause: refusal }) : refusal;
    } catch (error) {
      if (!response?.readableEnded) response?.destroy();
      exchange.signal?.throwIfAborted();
      if (!(error instanceof Broken)) throw error;
      for (const idle of Object.values(address.agent.freeSockets).flat()) idle?.destroy();
      if (this.#current === index) this.#current = (index + 1) % this.#addresses.length;
      throw new UnavailableError(`${address.text}: ${error.message}`, { cause: error });
    }
  }

  #send(address: Address, exchange: Exchange<unknown>): Promise<http.IncomingMessage> {
    const { method, body, timeoutMs, signal, hangUp } = exchange;
    const isStreamed = typeof body === "object" && "path" in body;
    const headers: http.OutgoingHttpHeaders = { authorization: this.#authorization };
    if (typeof body === "string") headers["content-type"] = "application/json";
    if (body !== undefined) headers["content-length"] = isStreamed ? body.size : Buffer.byteLength(body);
    const options = { method, headers, signal, agent: address.agent, path: address.prefix + exchange.path };
    return new Promise((resolve, reject) => {
      const request = address.module.request({ ...address.place, ...options }, resolve);
      const giveUp = () => request.destroy(new Error("no answer in time"));
      request.setTimeout(timeoutMs, giveUp);
      request.on("socket", (socket) => {
        if (!socket.connecting) return;
        const timer = setTimeout(() => socket.connecting && giveUp(), CONNECT_MS).unref();
        socket.once("close", () => clearTimeout(timer));
      });
      request.on("error", (error) => {
        const kind = (request.socket as TLSSocket | null)?.authorizationError ? Untrusted : Broken;
        reject(new kind(messageOf(error), { cause: error }));
      });
      if (hangUp) {
        let timer: NodeJS.Timeout | undefined;
        const close = () => (timer = setTimeout(() => request.socket?.end(), HANG_UP_MS));
        request.on("finish", () => (hangUp.aborted ? close() : hangUp.addEventListener("abort", close)));
        request.on("close", () => {
          hangUp.removeEventListener("abort", close);
          clearTimeout(timer);
        });
      }
      if (!isStreamed || body.size === 0) return void request.end(isStreamed ? undefined : body);
      const file = createReadStream(body.path, { end: body.size - 1, highWaterMark: 256 << 10 });
      file.on("error", (error) => {
        reject(error);
        request.destroy();
      });
      request.on("close", () => file.destroy());
      file.pipe(request);
    });
  }

  /** Tries each address at once, and then with pauses until that long after the first failure. */
  async insist<T>(attempt: () => Promise<T>, patienceMs: number, signal?: AbortSignal): Promise<T> {
    let deadline;
    for (let excess = 1 - this.addressCount; ; excess++) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
        deadline ??= performance.now() + patienceMs;
        if (excess >= 0 && error.cause instanceof Untrusted) throw error;
        if (excess <= 0) continue; // a connection that was kept open may only have gone stale
        const leftMs = deadline - performance.now();
        if (leftMs <= 0) throw error;
        await sleep(Math.min(pauseMs(excess), leftMs), undefined, { signal });
      }
    }
  }
}
