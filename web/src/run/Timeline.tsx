import { X } from "lucide-react";
import { useMemo, useState } from "react";
import { shownEvent } from "../graph/progress";
import { type JsonObject, writeJson } from "../lib/json";
import { formatDate, formatDuration, formatTime, formatTimeOfDay } from "../lib/time";
import type { HistoryEntry } from "../lib/types";
import { formatCount, resultInWords, t, term } from "../text/language";
import { Button, RunLink } from "../ui/controls";
import { Downloads } from "./Files";
import { placeOf } from "./place";
import { type Row, rowsOf } from "./rows";

const SHOWN = 100;
const SHORT_VALUE = 60;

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

function Entry({ row }: { row: Row }) {
  const event = shownEvent(row.event, row.result);
  return (
    <li className={event}>
      <div className="row">
        <b>{row.task ? placeOf(row) : term(row.event)}</b>
        {row.task && row.result !== "done" && (
          <span className={`status ${event}`}>
            {row.result === null ? term(row.event) : resultInWords(row.result)}
          </span>
        )}
        {row.by && <small>{t("by {0}", row.by)}</small>}
        {!!row.durationMs && <small>{formatDuration(row.durationMs)}</small>}
        <time dateTime={row.at} title={formatTime(row.at)}>
          {formatTimeOfDay(row.at)}
        </time>
      </div>
      {row.type && <p className="muted">{[term(row.type), row.description].filter(Boolean).join(" · ")}</p>}
      {row.log.length > 0 && (
        <p className="log-lines" tabIndex={0}>
          {row.log.join("\n")}
        </p>
      )}
      {row.message && (
        <p>
          {row.message} {row.code && <code>{row.code}</code>}
        </p>
      )}
      {row.child && (
        <p>
          {t("Child run")} <RunLink id={row.child} />
        </p>
      )}
      {row.request && <Sent request={row.request} />}
      <Variables values={row.variables} />
      {row.omitted_variables && (
        <small>{t("Too large to show: {0}", row.omitted_variables.join(", "))}</small>
      )}
    </li>
  );
}

function byDay(rows: Row[]) {
  const days: { date: string; rows: Row[] }[] = [];
  for (const row of rows) {
    const date = formatDate(row.at);
    if (days.at(-1)?.date !== date) days.push({ date, rows: [] });
    days.at(-1)?.rows.push(row);
  }
  return days;
}

export interface HistoryFilter {
  /** The id of a step, or empty. */
  task: string;
  onlyFailures: boolean;
}

const isFailure = (row: Row) => row.event === "failed" || row.event === "retrying";

export function Timeline(props: {
  history: HistoryEntry[];
  filter: HistoryFilter;
  onFilter: (filter: HistoryFilter) => void;
}) {
  const { history, filter, onFilter } = props;
  const { task, onlyFailures } = filter;
  const [count, setCount] = useState(SHOWN);
  const all = useMemo(() => rowsOf(history).reverse(), [history]);
  const ofTask = all.filter((row) => !task || (row.task === task && !row.flow));
  const failures = ofTask.filter(isFailure);
  const rows = onlyFailures ? failures : ofTask;
  const hasGap = all.some((row) => row.event === "gap");
  return (
    <>
      <div className="buttons">
        {task && (
          <Button icon={X} onClick={() => onFilter({ ...filter, task: "" })}>
            {t("Only {0}", task)}
          </Button>
        )}
        {(onlyFailures || failures.length > 0) && (
          <label className="row">
            <input
              type="checkbox"
              checked={onlyFailures}
              onChange={({ target }) => onFilter({ ...filter, onlyFailures: target.checked })}
            />
            {t("Only failures ({0})", formatCount(failures.length))}
          </label>
        )}
      </div>
      {hasGap && (
        <p className="notice">
          {t(
            "The middle of this history is no longer kept, so the marks and counts in the graph are incomplete.",
          )}
        </p>
      )}
      {!rows.length && (
        <p className="muted">
          {onlyFailures || hasGap ? t("Nothing matches") : t("The run has not been here.")}
        </p>
      )}
      {byDay(rows.slice(0, count)).map((day) => (
        <section key={day.date} className="day">
          <h2>{day.date}</h2>
          <ol className="timeline">
            {day.rows.map((row) => (
              <Entry key={row.number} row={row} />
            ))}
          </ol>
        </section>
      ))}
      {rows.length > count && (
        <Button onClick={() => setCount(count + SHOWN)}>{t("Show earlier steps")}</Button>
      )}
    </>
  );
}
