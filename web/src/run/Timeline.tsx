import { useMemo, useState } from "react";
import { shownEvent } from "../graph/progress";
import { type JsonObject, writeJson } from "../lib/json";
import { formatDuration, formatTime, formatTimeOfDay } from "../lib/time";
import type { HistoryEntry } from "../lib/types";
import { resultInWords, t, term, worded } from "../text/language";
import { Button } from "../ui/controls";
import { Downloads } from "./Files";

const SHOWN = 100;
const SHORT_VALUE = 60;

type Row = HistoryEntry & { durationMs?: number };

/** One row for each time that a step ran, from its start to its end. */
function rowsOf(history: HistoryEntry[]): Row[] {
  const rows: Row[] = [];
  const open = new Map<string, Row>();
  for (const entry of history) {
    const key = JSON.stringify([entry.flow, entry.task, entry.pass]);
    const row = ["started", "undoing", "jumped"].includes(entry.event) ? undefined : open.get(key);
    const ends = ["finished", "failed", "cancelled", "retrying"].includes(entry.event);
    if (row) {
      row.variables = { ...row.variables, ...entry.variables };
      row.message = worded(entry, "message") ?? row.message;
      row.omitted_variables ??= entry.omitted_variables;
      row.request ??= entry.request;
      row.code = entry.code ?? row.code;
      row.by = entry.by ?? row.by;
      if (entry.event !== "log" && row.event !== "skipped") row.event = entry.event;
      if (ends)
        Object.assign(row, { result: entry.result, durationMs: Date.parse(entry.at) - Date.parse(row.at) });
      if (ends) open.delete(key);
    } else {
      const fresh = { ...entry, message: worded(entry, "message") };
      rows.push(fresh);
      if (entry.event === "started") open.set(key, fresh);
    }
  }
  return rows;
}

export function Variables({ values }: { values: JsonObject }) {
  return (
    <dl className="variables mono">
      {Object.entries(values).map(([name, value]) => {
        const text = writeJson(value);
        return (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              {text.length <= SHORT_VALUE ? (
                text
              ) : (
                <details>
                  <summary>{text.slice(0, SHORT_VALUE)}…</summary>
                  <pre>{writeJson(value, "")}</pre>
                </details>
              )}
              <Downloads value={value} />
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

function Sent({ request }: { request: NonNullable<Row["request"]> }) {
  const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\n`);
  return (
    <details className="sent mono">
      <summary>
        {request.method} {request.url}
      </summary>
      <pre>{`${headers.join("")}\n${request.body ?? request.file ?? ""}`.trim()}</pre>
    </details>
  );
}

export function Timeline({ history, task }: { history: HistoryEntry[]; task?: string }) {
  const [count, setCount] = useState(SHOWN);
  const rows = useMemo(
    () =>
      rowsOf(history)
        .filter((row) => !task || row.task === task)
        .reverse(),
    [history, task],
  );
  if (!rows.length) return <p className="muted">{t("The run has not been here.")}</p>;
  return (
    <>
      <ol className="timeline">
        {rows.slice(0, count).map((row) => (
          <li key={row.number} className={shownEvent(row.event, row.result)}>
            <div className="row">
              <b>
                {row.flow && `${row.flow} › `}
                {row.task ?? term(row.event)}
                {row.pass?.map((index) => `[${index}]`)}
              </b>
              {row.task && row.result !== "done" && (
                <span className={`status ${shownEvent(row.event, row.result)}`}>
                  {row.result === null ? term(row.event) : resultInWords(row.result)}
                </span>
              )}
              {row.by && <small>{t("by {0}", row.by)}</small>}
              {!!row.durationMs && <small>{formatDuration(row.durationMs)}</small>}
              <time dateTime={row.at} title={formatTime(row.at)}>
                {formatTimeOfDay(row.at)}
              </time>
            </div>
            {row.type && (
              <p className="muted">{[term(row.type), row.description].filter(Boolean).join(" · ")}</p>
            )}
            {row.message && (
              <p>
                {row.message} {row.code && <code>{row.code}</code>}
              </p>
            )}
            {row.request && <Sent request={row.request} />}
            <Variables values={row.variables} />
            {row.omitted_variables && (
              <small>{t("Too large to show: {0}", row.omitted_variables.join(", "))}</small>
            )}
          </li>
        ))}
      </ol>
      {rows.length > count && (
        <Button onClick={() => setCount(count + SHOWN)}>{t("Show earlier steps")}</Button>
      )}
    </>
  );
}
