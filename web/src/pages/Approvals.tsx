import { Check, Inbox, X } from "lucide-react";
import { useState } from "react";
import { request, url } from "../lib/api";
import { useRoute } from "../lib/router";
import { usePermissions } from "../lib/session";
import type { Approval } from "../lib/types";
import { t, term } from "../text/language";
import { Button, RunLink, Status, Tabs, When } from "../ui/controls";
import { PagedList, usePage } from "../ui/PagedList";
import { Empty, PageFrame } from "../ui/states";
import { perform } from "../ui/Toasts";

function Request({ approval }: { approval: Approval }) {
  const { mayDecide, mayRead } = usePermissions();
  const [comment, setComment] = useState("");
  const [isBusy, setBusy] = useState(false);
  const isOpen = approval.state === "requested";
  async function decide(decision: string) {
    setBusy(true);
    await perform(request("POST", url`/v1/approvals/${approval.id}`, { decision, comment }), term(decision));
    setBusy(false);
  }
  return (
    <article className="panel request">
      <div className="row">
        <h2>{approval.title || approval.task}</h2>
        <Status value={approval.state} />
      </div>
      <small>
        {approval.approver} · <When time={approval.requested_at} />
        {isOpen && approval.until && (
          <>
            {" "}
            · {t("Due")} <When time={approval.until} />
          </>
        )}
        {mayRead && (
          <>
            {" "}
            · {t("Run")} <RunLink id={approval.run} />
          </>
        )}
      </small>
      {approval.details && <p>{approval.details}</p>}
      {approval.comment && <p className="notice">{approval.comment}</p>}
      {isOpen && mayDecide && (
        <div className="decision">
          <textarea
            rows={1}
            aria-label={t("Comment")}
            placeholder={t("Comment")}
            value={comment}
            onChange={(event) => setComment(event.target.value)}
          />
          <Button icon={X} disabled={isBusy} onClick={() => decide("rejected")}>
            {t("Reject")}
          </Button>
          <Button icon={Check} tone="primary" disabled={isBusy} onClick={() => decide("approved")}>
            {t("Approve")}
          </Button>
        </div>
      )}
    </article>
  );
}

export function Approvals() {
  const { query, setQuery } = useRoute();
  const { state = "requested", run } = query;
  const page = usePage<Approval>("/v1/approvals", {
    run,
    state: state === "all" ? "" : state,
    order: state === "requested" ? "" : "desc",
  });
  return (
    <PageFrame title={t("Approvals")} text={t("Requests that wait for a person's decision.")}>
      <div className="filters">
        <Tabs
          value={state}
          onChange={(state) => setQuery({ state })}
          options={["requested", "approved", "rejected", "all"].map((each) => [each, term(each)])}
        />
        {run && (
          <Button icon={X} onClick={() => setQuery({ run: "" })}>
            {t("Only {0}", run)}
          </Button>
        )}
      </div>
      <PagedList
        page={page}
        empty={
          <Empty icon={Inbox} title={state === "requested" ? t("Nothing to decide") : t("Nothing matches")} />
        }
      >
        {(items) => items.map((approval) => <Request key={approval.id} approval={approval} />)}
      </PagedList>
    </PageFrame>
  );
}
