import { Inbox, UserRound, X } from "lucide-react";
import { useContext, useEffect, useMemo, useState } from "react";
import { DeputyDialog } from "../approvals/dialogs";
import { useHeld } from "../approvals/held";
import { RequestCard } from "../approvals/RequestCard";
import { url } from "../lib/api";
import { POLL_MS, useResource } from "../lib/resource";
import { useRoute } from "../lib/router";
import { CallerContext, usePermissions } from "../lib/session";
import { formatDay } from "../lib/time";
import type { Approval, Page, Person } from "../lib/types";
import { t, term } from "../text/language";
import { Button, Tabs } from "../ui/controls";
import { Pager, usePage } from "../ui/PagedList";
import { Empty, Loaded, PageFrame } from "../ui/states";

function Cards({ listed }: { listed: Approval[] }) {
  const [held, update] = useHeld(listed);
  return held.map((approval) => <RequestCard key={approval.id} approval={approval} onChange={update} />);
}

/** Once it has had cards, it keeps them. A later page that is empty from the start leads to the first. */
function Requests({ page, emptyTitle }: { page: Page<Approval>; emptyTitle: string }) {
  const { query, setQuery } = useRoute();
  const [hasCards, setHasCards] = useState(false);
  if (page.items.length && !hasCards) setHasCards(true);
  const isPastEnd = !hasCards && !!query.cursor && !page.next;
  useEffect(() => {
    if (isPastEnd) setQuery({ cursor: "" });
  }, [isPastEnd, setQuery]);
  if (hasCards) return <Cards listed={page.items} />;
  return <div className="panel">{!isPastEnd && <Empty icon={Inbox} title={emptyTitle} />}</div>;
}

function List({ state }: { state: string }) {
  const { run, mine, cursor } = useRoute().query;
  const isOpen = state === "requested";
  const page = usePage<Approval>("/v1/approvals", {
    run,
    mine,
    state: state === "all" ? "" : state,
    order: isOpen ? "" : "desc",
  });
  return (
    <>
      <Loaded from={page}>
        {(data) => (
          <Requests
            key={[state, run, mine, cursor].join()}
            page={data}
            emptyTitle={isOpen ? t("Nothing to decide") : t("Nothing matches")}
          />
        )}
      </Loaded>
      <Pager next={page.data?.next} />
    </>
  );
}

/** Where the link in a group's mail leads. */
function Single({ id }: { id: string }) {
  const one = useResource<Approval>(url`/v1/approvals/${id}`, POLL_MS);
  const listed = useMemo(() => (one.data && !one.error ? [one.data] : []), [one.data, one.error]);
  return <Loaded from={one}>{() => <Cards listed={listed} />}</Loaded>;
}

function Absence({ person }: { person: Person }) {
  const { deputy, from, until, stands_in_for: absent } = person;
  return (
    <>
      {deputy && from && until && (
        <p className="notice">
          {t("Your deputy from {0} to {1}: {2}", formatDay(from), formatDay(until), deputy)}
        </p>
      )}
      {absent.length > 0 && <p className="notice">{t("You stand in for {0}.", absent.join(", "))}</p>}
    </>
  );
}

export function Approvals() {
  const { query, setQuery } = useRoute();
  const { state = "requested", run, mine, id } = query;
  const { name } = useContext(CallerContext);
  const { mayDecide, mayRead } = usePermissions();
  const isAsked = mayDecide && !!name;
  const isPerson = isAsked && !name.startsWith("group:");
  const person = useResource<Person>(isPerson ? url`/v1/people/${name}` : null).data;
  const [isNamingDeputy, setNamingDeputy] = useState(false);
  return (
    <PageFrame
      title={t("Approvals")}
      text={t("Requests and tasks that wait for a person.")}
      actions={
        isPerson && (
          <Button icon={UserRound} disabled={!person} onClick={() => setNamingDeputy(true)}>
            {t("Deputy and mails")}
          </Button>
        )
      }
    >
      {person && <Absence person={person} />}
      <div className="filters">
        <Tabs
          value={id ? "" : state}
          onChange={(state) => setQuery({ state, id: "" })}
          options={["requested", "approved", "rejected", "completed", "all"].map((each) => [
            each,
            term(each),
          ])}
        />
        {isAsked && mayRead && (
          <Tabs
            value={mine ?? ""}
            onChange={(mine) => setQuery({ mine, id: "" })}
            options={[
              ["", t("Everybody's")],
              ["true", t("Mine")],
            ]}
          />
        )}
        {(id ?? run) && (
          <Button icon={X} onClick={() => setQuery({ run: "", id: "" })}>
            {t("Only {0}", id ?? run ?? "")}
          </Button>
        )}
      </div>
      {id ? <Single key={id} id={id} /> : <List state={state} />}
      {isNamingDeputy && person && <DeputyDialog person={person} onClose={() => setNamingDeputy(false)} />}
    </PageFrame>
  );
}
