// JSON with exact 64-bit integers. On its way through the built-in functions such a number is marked text.
import { randomUUID } from "node:crypto";
import type { Duration } from "./models.js";

const MARK = `${randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, "g");

export function parse(text: string): unknown {
  if (!/[:,[\s]-?\d{16}/.test(text)) return JSON.parse(text);
  let isInText = false;
  const marked = text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInText = !isInText;
    return !isInText && /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(+token)
      ? `"${MARK}${token}"`
      : token;
  });
  return JSON.parse(marked, (_, value) =>
    typeof value === "string" && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  );
}

/** It throws where JSON.stringify would silently lose a value. */
function replace(_: string, value: unknown): unknown {
  switch (typeof value) {
    case "number":
      if (!Number.isFinite(value)) throw new TypeError(`JSON has no ${value}`);
      // As plain digits, the engine would take it for an integer that is too large.
      return Math.abs(value) >= 2 ** 63 ? MARK + value.toExponential() : value;
    case "bigint":
      return MARK + value;
    case "function":
    case "symbol":
      throw new TypeError(`JSON has no ${typeof value}`);
    default:
      if (value instanceof Set) return [...value];
      if (value instanceof Map) return Object.fromEntries(value);
      if (value instanceof Promise) throw new TypeError("JSON has no Promise; is an await missing?");
      return value;
  }
}

export function stringify(value: object): string {
  const text = JSON.stringify(value, replace);
  return text.includes(MARK) ? text.replace(MARKED, "$1") : text;
}

export function durationText(duration: Duration): string {
  return typeof duration === "number" ? `${Math.round(duration)}ms` : duration;
}
