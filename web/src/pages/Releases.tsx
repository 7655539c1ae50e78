import { History, RotateCcw } from "lucide-react";
import { url, withQuery } from "../lib/api";
import { useResource } from "../lib/resource";
import { useRoute } from "../lib/router";
import { usePermissions } from "../lib/session";
import { formatTime } from "../lib/time";
import type { Page } from "../lib/types";
import { Changes, versionsOf } from "../releases/Changes";
import { RestoreDialog } from "../releases/dialogs";
import type { Release } from "../releases/types";
import { t, term } from "../text/language";
import { Button, Status, When } from "../ui/controls";
import { showDialog } from "../ui/dialogHost";
import { type Column, PagedList, Table, usePage } from "../ui/PagedList";
import { Empty, Loaded, PageFrame } from "../ui/states";

const NAMED_MAX = 3;

/** With a kind and a name in the address, both pages are about the versions of that one definition. */
function useSubject() {
  const { kind, name } = useRoute().query;
  return kind && name ? { kind, name } : undefined;
}

function RestoreButton({ release }: { release: Release }) {
  const subject = useSubject();
  const version = release.changes[0]?.version;
  const own = subject ? version && { ...subject, version } : { release: release.release };
  const { mayDeploy, mayDeployShared } = usePermissions(subject?.name);
  if (!(subject?.kind === "flow" ? mayDeploy : mayDeployShared) || !own) return null;
  return (
    <Button icon={RotateCcw} onClick={() => showDialog(RestoreDialog, { what: own })}>
      {t("Restore")}
    </Button>
  );
}

const Summary = ({ release: { changes } }: { release: Release }) => (
  <div className="stacked">
    {changes.slice(0, NAMED_MAX).map((change) => (
      <span key={`${change.kind} ${change.name}`} className="row" title={term(`kind_${change.kind}`)}>
        <Status value={change.change} />
        <b>{change.name}</b>
        <small>{versionsOf(change)}</small>
      </span>
    ))}
    {changes.length > NAMED_MAX && <small>{t("and {0} more", changes.length - NAMED_MAX)}</small>}
  </div>
);

const remarkOn = ({ restores, reason }: Release) =>
  [restores && t("Restores release {0}", restores), reason].filter(Boolean).join(" · ");

export function Releases() {
  const { query } = useRoute();
  const subject = useSubject();
  const page = usePage<Release>("/v1/releases?order=desc", { ...subject });
  const newest = query.cursor ? undefined : page.data?.items[0];
  const columns: Column<Release>[] = [
    [
      t("Release"),
      ({ release }) => (
        <a href={withQuery(url`#/releases/${release}`, { ...subject })}>{t("Release {0}", release)}</a>
      ),
    ],
    [t("Changes"), (release) => <Summary release={release} />],
    [
      t("Deployed by"),
      (release) => (
        <div className="stacked">
          {release.by}
          <small title={remarkOn(release)}>{remarkOn(release)}</small>
        </div>
      ),
    ],
    [t("Time"), (release) => <When time={release.at} />],
    [
      t("Status"),
      (release) => (release === newest ? <Status value="current" /> : <RestoreButton release={release} />),
    ],
  ];
  return (
    <PageFrame
      title={subject ? t("Versions of {0}", subject.name) : t("Releases")}
      text={t("Who has deployed what, the newest first.")}
    >
      <PagedList page={page} empty={<Empty icon={History} title={t("Nothing is deployed yet")} />}>
        {(items) => (
          <Table items={items.map((each) => Object.assign(each, { id: each.release }))} columns={columns} />
        )}
      </PagedList>
    </PageFrame>
  );
}

export function ReleasePage({ number }: { number: string }) {
  const { query, setQuery } = useRoute();
  const subject = useSubject();
  const release = useResource<Release>(
    withQuery(url`/v1/releases/${number}`, { ...subject, since: query.since }),
  );
  const { data } = release;
  return (
    <PageFrame
      title={t("Release {0}", number)}
      text={data ? [formatTime(data.at), data.by, remarkOn(data)].filter(Boolean).join(" · ") : ""}
      actions={data && <RestoreButton release={data} />}
    >
      <Comparison number={number} since={query.since} onChange={(since) => setQuery({ since })} />
      <Loaded from={release}>{({ changes }) => <Changes changes={changes} />}</Loaded>
    </PageFrame>
  );
}

function Comparison(props: { number: string; since?: string; onChange: (since: string) => void }) {
  const subject = useSubject();
  const others = useResource<Page<Release>>(withQuery("/v1/releases?order=desc&limit=200", { ...subject }));
  const labelOf = ({ release, at, changes: [first] }: Release) =>
    [t("Release {0}", release), subject && first?.version && t("Version {0}", first.version), formatTime(at)]
      .filter(Boolean)
      .join(" · ");
  return (
    <label className="filters">
      {t("Compared with")}
      <select value={props.since ?? ""} onChange={(event) => props.onChange(event.target.value)}>
        <option value="">{t("The release before")}</option>
        {others.data?.items
          .filter(({ release }) => String(release) !== props.number)
          .map((other) => (
            <option key={other.release} value={other.release}>
              {labelOf(other)}
            </option>
          ))}
      </select>
    </label>
  );
}
