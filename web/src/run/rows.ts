import type { HistoryEntry } from "../lib/types";
import { worded } from "../text/language";
import { placeOf } from "./place";

export type Row = HistoryEntry & { durationMs?: number; log: string[] };

const BEGINNINGS = ["started", "undoing", "jumped"];
const ENDS = ["finished", "failed", "cancelled", "retrying"];

function merge(row: Row, entry: HistoryEntry) {
  const message = worded(entry, "message");
  if (entry.event === "log") row.log.push(message ?? "");
  else row.message = message ?? row.message;
  row.variables = { ...row.variables, ...entry.variables };
  row.omitted_variables ??= entry.omitted_variables;
  row.request ??= entry.request;
  row.child ??= entry.child;
  row.code = entry.code ?? row.code;
  row.by = entry.by ?? row.by;
  if (entry.event !== "log" && row.event !== "skipped") row.event = entry.event;
  if (ENDS.includes(entry.event))
    Object.assign(row, { result: entry.result, durationMs: Date.parse(entry.at) - Date.parse(row.at) });
}

/** One row for each time that a step ran, from its start to its end. */
export function rowsOf(history: HistoryEntry[]): Row[] {
  const rows: Row[] = [];
  const open = new Map<string, Row>();
  for (const entry of history) {
    if (entry.event === "gap") {
      // Their ends may be among what is gone.
      for (const row of open.values()) row.event = "started";
      open.clear();
    }
    const place = placeOf(entry);
    const row = BEGINNINGS.includes(entry.event) ? undefined : open.get(place);
    if (row) {
      merge(row, entry);
      if (ENDS.includes(entry.event)) open.delete(place);
    } else {
      const fresh = { ...entry, message: worded(entry, "message"), log: [] };
      rows.push(fresh);
      if (entry.event === "started") open.set(place, fresh);
    }
  }
  return rows;
}
