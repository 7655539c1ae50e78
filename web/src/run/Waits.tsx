import { AlarmClock, Radio, Zap } from "lucide-react";
import { useCallback, useState } from "react";
import { get, url } from "../lib/api";
import { POLL_MS, useLoader } from "../lib/resource";
import { usePermissions } from "../lib/session";
import { useStore } from "../lib/store";
import { formatTime, now } from "../lib/time";
import type { Explanation, Page, Run } from "../lib/types";
import { formatCount, language, t, term, worded } from "../text/language";
import { Button, RunLink, When } from "../ui/controls";
import { showDialog } from "../ui/dialogHost";
import { countOf } from "../ui/PagedList";
import { Pending } from "../ui/states";
import { TypeIcon } from "../ui/TypeIcon";
import { EventDialog, SignalDialog, WakeDialog } from "./dialogs";
import { placeOf } from "./place";

const SHOWN_AT_FIRST = 10;
/** The engine lists no more. */
export const LISTED_MAX = 1000;

/** The engine's sentence, in the reader's language and time zone. */
function inWords(wait: Explanation): string {
  const { templates } = wait.wording;
  const values: Record<string, string | undefined> = {
    ...wait.wording.arguments,
    last_error: worded(wait, "last_error"),
    calls: worded(wait, "calls"),
  };
  const template = templates[language.get()] ?? templates.en;
  return template.replace(/\{(\w+)(, time)?\}/g, (_, name: string, isTime?: string) => {
    const value = values[name] ?? "";
    return isTime && value ? formatTime(value) : value;
  });
}

function Wait({ run, wait }: { run: Run; wait: Explanation }) {
  const { mayOperate } = usePermissions(run.flow);
  // What has arrived for a paused run is queued, and its wait stays in the list until it is resumed.
  const isDue = Date.parse(wait.until ?? "") <= useStore(now);
  const isSettled = wait.signal_has_come || (run.status === "paused" && isDue);
  const mayAct = mayOperate && !isSettled;
  const deadline = !wait.signal_has_come && (wait.deadline ?? wait.until);
  const tags = [
    wait.watches && term("watch"),
    wait.undoes && `${term("undo")}: ${wait.undoes}`,
    wait.shielded && term("shield"),
  ].filter(Boolean);
  const holders = new Set(wait.holders?.map((holder) => holder.run).filter((id) => id !== run.id));
  return (
    <article className="wait">
      <div className="row">
        <TypeIcon type={wait.type} />
        <b>{placeOf(wait)}</b>
        {tags.length > 0 && <small>{tags.join(" · ")}</small>}
        {deadline && (
          <small>
            {t("Due")} <When time={deadline} />
          </small>
        )}
      </div>
      <p className={wait.deadlock && "notice warning"}>{inWords(wait)}</p>
      {wait.near_misses.map((miss) => (
        <p key={miss.id} className="notice warning">
          <b>
            {t("Near miss")}: {term(miss.reason)}.
          </b>{" "}
          <br />
          <span className="mono" title={worded(miss, "summary")}>
            {miss.name} {miss.correlation !== null && JSON.stringify(miss.correlation)}
          </span>
        </p>
      ))}
      <div className="buttons">
        {wait.child && <RunLink id={wait.child} />}
        {[...holders].map((id) => (
          <RunLink key={id} id={id} />
        ))}
        {["approval", "user_task"].includes(wait.type) && (
          <a className="button" href={url`#/approvals?run=${run.id}`}>
            {t("Approvals")}
          </a>
        )}
        {mayAct && wait.signal && (
          <Button icon={Radio} onClick={() => showDialog(SignalDialog, { to: { run, wait } })}>
            {t("Send a signal")}
          </Button>
        )}
        {mayAct &&
          wait.type !== "approval" &&
          wait.registered_events.map((name) => (
            <Button key={name} icon={Zap} onClick={() => showDialog(EventDialog, { run, name })}>
              {name}
            </Button>
          ))}
        {mayAct && wait.until && (
          <Button icon={AlarmClock} onClick={() => showDialog(WakeDialog, { run, wait })}>
            {t("Fire the timer now")}
          </Button>
        )}
      </div>
    </article>
  );
}

/** It polls, since a signal that nearly matches does not change the run. */
export function Waits({ run }: { run: Run }) {
  const [limit, setLimit] = useState(SHOWN_AT_FIRST);
  const load = useCallback(
    (path: string, signal: AbortSignal) => get<Page<Explanation>>(`${path}?limit=${limit}`, signal),
    [limit],
  );
  const { data, error } = useLoader(load, url`/v1/runs/${run.id}/explain`, POLL_MS, run.revision);
  if (!data) return error && <Pending error={error} />;
  const count = run.executing.length;
  return (
    <>
      {data.items.map((wait, index) => (
        <Wait key={`${index} ${placeOf(wait)}`} run={run} wait={wait} />
      ))}
      {(data.next || count === LISTED_MAX) && (
        <div className="buttons">
          <small>
            {t(
              "{0} of {1} waits",
              formatCount(data.items.length),
              countOf({ count, is_count_capped: count === LISTED_MAX }),
            )}
          </small>
          {data.next && limit < LISTED_MAX && (
            <Button onClick={() => setLimit(Math.min(5 * limit, LISTED_MAX))}>{t("Show more waits")}</Button>
          )}
        </div>
      )}
    </>
  );
}
