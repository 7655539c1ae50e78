/** JSON in which integers too large for a double are bigints, and so stay exact. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export interface JsonObject {
  [name: string]: Json;
}

export const isObject = (value: Json | undefined): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export function parseJson(text: string): Json {
  const rounded = JSON.parse(text) as Json;
  if (!/\d{16}/.test(text)) return rounded;
  // The text is known to be valid by now, so commas and colons can be skipped.
  const tokens = text.match(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[^\s,:[\]{}]+/g) ?? [];
  let next = 0;
  function readUntil<T>(end: string, readItem: () => T): T[] {
    const items = [];
    while (tokens[next] !== end) items.push(readItem());
    next++;
    return items;
  }
  function read(): Json {
    const token = tokens[next++] ?? "";
    if (token === "[") return readUntil("]", read);
    if (token === "{") return Object.fromEntries(readUntil("}", () => [read(), read()])) as JsonObject;
    if (/^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token))) return BigInt(token);
    return JSON.parse(token) as Json;
  }
  return read();
}

/** Compact without a `margin`; with one, indented from there. */
export function writeJson(value: Json, margin?: string): string {
  if (typeof value === "bigint") return value.toString();
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const inner = margin === undefined ? undefined : `${margin}  `;
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const parts = Array.isArray(value)
    ? value.map((item) => writeJson(item, inner))
    : Object.entries(value).map(
        ([name, item]) => `${JSON.stringify(name)}:${inner ? " " : ""}${writeJson(item, inner)}`,
      );
  if (!inner || parts.length === 0) return `${open}${parts.join(",")}${close}`;
  return `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${margin}${close}`;
}

/** The JSON merge patch that leads from one object to another. */
export function mergePatch(before: JsonObject, after: JsonObject): JsonObject {
  const changes: [string, Json][] = Object.keys(before)
    .filter((name) => !Object.hasOwn(after, name))
    .map((name) => [name, null]);
  for (const [name, value] of Object.entries(after)) {
    const old = Object.hasOwn(before, name) ? before[name] : undefined;
    if (old !== undefined && writeJson(old) === writeJson(value)) continue;
    changes.push([name, isObject(old) && isObject(value) ? mergePatch(old, value) : value]);
  }
  return Object.fromEntries(changes);
}
