import { Check, Forward, X } from "lucide-react";
import { useLayoutEffect, useRef, useState, useSyncExternalStore } from "react";
import { messageOf, refreshAll, request, token, url } from "../lib/api";
import { parseJson } from "../lib/json";
import { usePermissions } from "../lib/session";
import { formatTime, now } from "../lib/time";
import type { Approval } from "../lib/types";
import { Downloads } from "../run/Files";
import { t, term, worded } from "../text/language";
import { Button, RunLink, Status, When } from "../ui/controls";
import { showDialog } from "../ui/dialogHost";
import { defaultsOf, FormAnswers, FormInputs, type FormTexts } from "../ui/FormFields";
import { ReassignDialog } from "./dialogs";
import type { Held } from "./held";

const ANYONE = "group:*";

interface Draft {
  comment: string;
  reason: string;
  fields: FormTexts;
  variables?: string; // for a task without a form
}

/** By request, so that what is typed outlasts a look at another page. It is not for whoever signs in next. */
const drafts = new Map<string, Draft>();
token.subscribe(() => token.get() || drafts.clear());

interface Props {
  approval: Held;
  onChange: (approval: Approval) => void;
}

function Decision({ approval, onChange, onProblem }: Props & { onProblem: (problem: string) => void }) {
  const { id } = approval;
  const form = useRef<HTMLFormElement>(null);
  const [draft, setDraft] = useState(
    drafts.get(id) ?? { comment: "", reason: "", fields: defaultsOf(approval.form ?? []) },
  );
  const [isBusy, setBusy] = useState(false);
  const { mayOperate } = usePermissions(approval.flow);
  function edit(change: Partial<Draft>) {
    drafts.set(id, { ...draft, ...change });
    setDraft({ ...draft, ...change });
  }
  async function decide(decision: string) {
    if (decision !== "rejected" && !form.current?.reportValidity()) return;
    setBusy(true);
    onProblem("");
    try {
      const { variables, ...typed } = draft;
      const fields = variables?.trim() ? parseJson(variables) : typed.fields;
      const body = { decision, ...typed, fields, channel: "console" };
      const decided = await request<Approval>("POST", url`/v1/approvals/${id}`, body);
      drafts.delete(id);
      onChange(decided);
    } catch (error) {
      onProblem(t("Your answer was not recorded: {0}", messageOf(error)));
      setBusy(false);
    }
    refreshAll();
  }
  return (
    <form ref={form} className="decision" onSubmit={(event) => event.preventDefault()}>
      <FormInputs form={approval.form ?? []} texts={draft.fields} onChange={(fields) => edit({ fields })} />
      {approval.is_task && !approval.form && (
        <details>
          <summary>{t("Set variables")}</summary>
          <textarea
            rows={3}
            aria-label={t("Variables, as a JSON object")}
            placeholder='{"approved": true}'
            value={draft.variables ?? ""}
            onChange={(event) => edit({ variables: event.target.value })}
          />
        </details>
      )}
      <textarea
        rows={3}
        aria-label={t("Comment")}
        placeholder={t("Comment")}
        value={draft.comment}
        onChange={(event) => edit({ comment: event.target.value })}
      />
      {mayOperate && (
        <input
          aria-label={t("Reason, for the audit trail")}
          placeholder={t("Reason, for the audit trail")}
          value={draft.reason}
          onChange={(event) => edit({ reason: event.target.value })}
        />
      )}
      <footer>
        <Button
          icon={Forward}
          tone="quiet"
          disabled={isBusy}
          onClick={() => showDialog(ReassignDialog, { id, onDone: onChange })}
        >
          {t("Hand on")}
        </Button>
        {!approval.is_task && (
          <Button icon={X} disabled={isBusy} onClick={() => decide("rejected")}>
            {t("Reject")}
          </Button>
        )}
        <Button
          icon={Check}
          tone="primary"
          disabled={isBusy}
          onClick={() => decide(approval.is_task ? "completed" : "approved")}
        >
          {approval.is_task ? t("Complete") : t("Approve")}
        </Button>
      </footer>
    </form>
  );
}

/** `by` is a bare address in lower case, or a name; `approver` is as the flow has written it. */
const isNameOf = (by: string, approver: string) =>
  by.includes("@")
    ? approver
        .toLowerCase()
        .split(/[\s<>]+/)
        .includes(by)
    : approver.split(" <")[0] === by;

function outcomeOf(approval: Held, state: string): string | undefined {
  const { approver, decided_by: by, closed_at: closedAt, channel } = approval;
  if (state === "handed_on") return t("This request is no longer with you.");
  if (state === "overdue") return t("The time for this request is over.");
  if (!closedAt) return worded(approval, "objection");
  const forWhom = by && approver !== ANYONE && !isNameOf(by, approver);
  const who = by && (forWhom ? t("by {0} for {1}", by, approver) : t("by {0}", by));
  return [`${term(state)} ${who ?? ""}`.trim(), formatTime(closedAt), channel && term(`channel_${channel}`)]
    .filter(Boolean)
    .join(" · ");
}

function Outcome({ approval, state }: { approval: Held; state: string }) {
  const outcome = outcomeOf(approval, state);
  const unsent = drafts.get(approval.id)?.comment;
  return (
    <>
      {approval.form && approval.fields && <FormAnswers form={approval.form} values={approval.fields} />}
      {approval.comment && <blockquote>{approval.comment}</blockquote>}
      {unsent && (
        <blockquote>
          <small>{t("Your comment, which was not sent")}</small>
          <p>{unsent}</p>
        </blockquote>
      )}
      {outcome && (
        <p className={`notice ${state}`} role="status">
          {outcome}
        </p>
      )}
    </>
  );
}

function useShownState(approval: Held): string {
  const isOverdue = useSyncExternalStore(now.subscribe, () => Date.parse(approval.until ?? "") <= now.get());
  if (approval.state !== "requested") return approval.state;
  return approval.isGone ? "handed_on" : isOverdue ? "overdue" : "requested";
}

export function RequestCard({ approval, onChange }: Props) {
  const { mayRead } = usePermissions();
  const card = useRef<HTMLElement>(null);
  const openHeight = useRef(0);
  const [problem, setProblem] = useState("");
  const state = useShownState(approval);
  const due = approval.until ?? approval.due;
  const isLive = state === "requested" && approval.may_decide;
  // It keeps its height when it closes. The next card's Approve would otherwise move under a second tap.
  useLayoutEffect(() => {
    const element = card.current;
    if (!element) return;
    element.style.minHeight = isLive ? "" : `${openHeight.current}px`;
    if (!isLive) return;
    const observer = new ResizeObserver(() => (openHeight.current = element.getBoundingClientRect().height));
    observer.observe(element);
    return () => observer.disconnect();
  }, [isLive]);
  return (
    <article ref={card} className="panel request">
      <div className="row">
        <h2>{approval.title || approval.task}</h2>
        <Status value={state} />
      </div>
      <small>
        {approval.approver === ANYONE ? t("For anyone") : t("For {0}", approval.approver)}
        {approval.first_approver && ` (${t("first for {0}", approval.first_approver)})`} · {t("Asked")}{" "}
        <When time={approval.requested_at} />
        {mayRead && (
          <>
            {" "}
            · {t("Run")} <RunLink id={approval.run} />
          </>
        )}
      </small>
      {approval.state === "requested" && due && (
        <small>
          {t("Due")} {formatTime(due)} (<When time={due} />)
        </small>
      )}
      {approval.details && <p>{approval.details}</p>}
      <Downloads value={approval.files} under={url`/v1/approvals/${approval.id}`} />
      {isLive ? (
        <Decision approval={approval} onChange={onChange} onProblem={setProblem} />
      ) : (
        <Outcome approval={approval} state={state} />
      )}
      {problem && (
        <p className="notice error" role="alert">
          {problem}
        </p>
      )}
    </article>
  );
}
