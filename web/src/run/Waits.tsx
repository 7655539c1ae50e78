import { AlarmClock, Radio, Zap } from "lucide-react";
import { useState } from "react";
import { url } from "../lib/api";
import { POLL_MS, useResource } from "../lib/resource";
import { usePermissions } from "../lib/session";
import { formatTime } from "../lib/time";
import type { Explanation, Page, Run } from "../lib/types";
import { language, t, term, worded } from "../text/language";
import { Button, RunLink, When } from "../ui/controls";
import { TypeIcon } from "../ui/TypeIcon";
import { EventDialog, SignalDialog, WakeDialog } from "./dialogs";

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
  const [isSignalling, setSignalling] = useState(false);
  const [isWaking, setWaking] = useState(false);
  const [event, setEvent] = useState<string>();
  const deadline = wait.deadline ?? wait.until;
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
        <b>
          {wait.task}
          {wait.pass?.map((index) => `[${index}]`)}
        </b>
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
        {mayOperate && wait.signal && (
          <Button icon={Radio} onClick={() => setSignalling(true)}>
            {t("Send a signal")}
          </Button>
        )}
        {mayOperate &&
          wait.type !== "approval" &&
          wait.registered_events.map((name) => (
            <Button key={name} icon={Zap} onClick={() => setEvent(name)}>
              {name}
            </Button>
          ))}
        {mayOperate && wait.until && (
          <Button icon={AlarmClock} onClick={() => setWaking(true)}>
            {t("Fire the timer now")}
          </Button>
        )}
      </div>
      {isWaking && <WakeDialog run={run} wait={wait} onClose={() => setWaking(false)} />}
      {isSignalling && <SignalDialog wait={wait} onClose={() => setSignalling(false)} />}
      {event && <EventDialog run={run} name={event} onClose={() => setEvent(undefined)} />}
    </article>
  );
}

/** It polls, since a signal that nearly matches does not change the run. */
export function Waits({ run }: { run: Run }) {
  const { data } = useResource<Page<Explanation>>(
    url`/v1/runs/${run.id}/explain?limit=20`,
    POLL_MS,
    run.revision,
  );
  return data?.items.map((wait, index) => <Wait key={`${index}-${wait.task}`} run={run} wait={wait} />);
}
