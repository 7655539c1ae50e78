import { language, t, worded } from "../text/language";
import { type Json, parseJson, writeJson } from "./json";
import { createSetting, createStore } from "./store";
import type { Diagnostic, Page } from "./types";

const READ_TIMEOUT_MS = 30_000;

/** Engines under different prefixes of one host share the browser's storage, but not their tokens. */
export const token = createSetting(location.pathname === "/" ? "token" : `token${location.pathname}`, "");
export const isOnline = createStore(true);
export const isTokenRefused = createStore(false);
/** Goes up whenever what is on the screen may be out of date. */
export const generation = createStore(0);
export const refreshAll = () => generation.set(generation.get() + 1);

// Also when another tab has signed in.
token.subscribe(() => {
  isTokenRefused.set(false);
  refreshAll();
});
language.subscribe(refreshAll);

export class ApiError extends Error {
  constructor(
    /** 0 if no answer came. */
    readonly status: number,
    message: string,
    readonly diagnostics?: Diagnostic[],
    /** Why a sign-in was refused. */
    readonly cause?: string,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** A tag for addresses, which percent-encodes what is put in. */
export const url = (parts: TemplateStringsArray, ...values: (string | number)[]) =>
  String.raw(parts, ...values.map(encodeURIComponent));

/** Adds those arguments that are not empty. */
export function withQuery(path: string, values: Record<string, string | undefined>): string {
  const query = new URLSearchParams(
    Object.entries(values).filter((pair): pair is [string, string] => !!pair[1]),
  );
  const text = query.toString();
  return text ? `${path}${path.includes("?") ? "&" : "?"}${text}` : path;
}

function refusal(status: number, text: string): ApiError {
  try {
    const problem = JSON.parse(text) as { detail: string; diagnostics?: Diagnostic[]; cause?: string };
    return new ApiError(status, worded(problem, "detail"), problem.diagnostics, problem.cause);
  } catch {
    return new ApiError(status, `HTTP ${status}`);
  }
}

const headersFor = (bearer: string) => ({
  Authorization: `Bearer ${bearer.replace(/[^ -~]/g, "?")}`,
  "Accept-Language": language.get(),
  "Time-Zone": new Intl.DateTimeFormat().resolvedOptions().timeZone,
});

/** For what is not JSON. */
export async function fetchRaw(path: string): Promise<Response> {
  const response = await fetch(`.${path}`, { headers: headersFor(token.get()) }).catch(() => {
    throw new ApiError(0, t("The engine cannot be reached."));
  });
  if (!response.ok) throw refusal(response.status, await response.text());
  return response;
}

const hasTimedOut = (error: unknown) => error instanceof DOMException && error.name === "TimeoutError";

/** A body that is a string or a file goes as it is. The path is relative, so a proxy may serve tarry under a prefix. */
export async function request<T>(
  method: string,
  path: string,
  body?: Json | Blob,
  signal?: AbortSignal,
): Promise<T> {
  const bearer = token.get();
  let response, text;
  try {
    response = await fetch(`.${path}`, {
      method,
      signal,
      cache: "no-store",
      headers: headersFor(bearer),
      body: body === undefined || typeof body === "string" || body instanceof Blob ? body : writeJson(body),
    });
    text = await response.text();
  } catch (error) {
    if (signal?.aborted && !hasTimedOut(signal.reason)) throw error;
  }
  const isReached = response !== undefined && ![502, 504].includes(response.status);
  if (isReached !== isOnline.get()) {
    isOnline.set(isReached);
    if (isReached) refreshAll();
  }
  if (!response || !isReached || text === undefined)
    throw new ApiError(
      0,
      method === "GET"
        ? t("The engine cannot be reached.")
        : t("No answer came from the engine, so this may or may not have been done."),
    );
  if (response.status === 401 && bearer === token.get()) isTokenRefused.set(true);
  if (!response.ok) throw refusal(response.status, text);
  return (response.headers.get("Content-Type")?.includes("json") ? parseJson(text) : text) as T;
}

/** A read that is given up frees its connection, of which a browser has only six for all tabs. */
export const get = <T>(path: string, signal?: AbortSignal) =>
  request<T>(
    "GET",
    path,
    undefined,
    AbortSignal.any([AbortSignal.timeout(READ_TIMEOUT_MS), ...(signal ? [signal] : [])]),
  );

/** Null if there is no such thing. */
export const find = <T>(path: string, signal?: AbortSignal) =>
  get<T>(path, signal).catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  });

/** Every page of a list, from a cursor on. */
export async function getAll<T>(path: string, signal?: AbortSignal, cursor?: string): Promise<T[]> {
  const items: T[] = [];
  do {
    const page: Page<T> = await get(withQuery(path, { limit: "1000", cursor }), signal);
    items.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor);
  return items;
}
