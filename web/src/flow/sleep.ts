import type { Element } from "../xml/tree";
import { valueOf } from "./steps";

const IN_PROCESS_BELOW_MS = 10_000;
const UNITS = [
  ["milliseconds", /^(ms|millise[ck])/i],
  ["minutes", /^min/i],
  ["hours", /^(h|stunde)/i],
  ["days", /^(d|tag)/i],
  ["seconds", /^(s|$)/i],
] as const;

export const durationOf = (sleep: Element) => valueOf(sleep, "duration", "dauer");

/** The unit under its main name, or as written if it is none. */
export function unitOf(sleep: Element): string {
  const written = valueOf(sleep, "unit", "einheit");
  return UNITS.find(([, spelling]) => spelling.test(written))?.[0] ?? written;
}

/** "unknown" where a placeholder decides. */
export function sleepMode(sleep: Element): "in_process" | "deferred" | "unknown" {
  if (valueOf(sleep, "until") || valueOf(sleep, "calendar")) return "deferred";
  if (unitOf(sleep).includes("{{")) return "unknown";
  if (unitOf(sleep) !== "milliseconds") return "deferred";
  if (durationOf(sleep).includes("{{")) return "unknown";
  return Number(durationOf(sleep)) < IN_PROCESS_BELOW_MS ? "in_process" : "deferred";
}
