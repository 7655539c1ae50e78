import { GitMerge } from "lucide-react";
import { useEffect, useState } from "react";
import { url } from "../lib/api";
import { t, term } from "../text/language";
import { Button } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { Changes } from "./Changes";
import { deploy, merged, originFor, type Review, type Work } from "./review";
import type { Origin } from "./types";

const titleOf = ({ kind, name }: Omit<Origin, "version">) => `${term(`kind_${kind}`)} ${name}`;

/** `version` is the one that is deployed now. */
function Clash({
  work,
  version,
  ...named
}: Omit<Origin, "version"> & { work: Work; version: number | null }) {
  const title = titleOf(named);
  return (
    <p className="notice warning">
      {version === null
        ? t("{0} has been removed since you opened it.", title)
        : originFor(work.origins, named)
          ? t("{0} has been changed since you opened it, and is now at version {1}.", title, version)
          : t("{0} is deployed already, at version {1}.", title, version)}{" "}
      <a href={url`#/releases?kind=${named.kind}&name=${named.name}`} target="_blank">
        {t("Versions of {0}", named.name)}
      </a>
    </p>
  );
}

/** Asks before a deployment replaces what its author has not seen, or leaves an old name in force. */
export function ReviewDialog(props: {
  review: Review;
  reason?: string;
  onDeployed: (work: Work) => void;
  onMerged: (work: Work) => void;
  onClose: () => void;
}) {
  const { review } = props;
  const { work, changes, clashes, dropped } = review;
  const outrun = dropped.filter((each) => originFor(work.origins, each)?.version !== each.version);
  const isRenamed = ({ kind }: Origin) =>
    changes.some((each) => each.kind === kind && !originFor(work.origins, each));
  const [removed, setRemoved] = useState(dropped.filter(isRenamed));
  const [both, setBoth] = useState<Work | null>(null);
  useEffect(() => {
    merged(review.work, [...review.clashes, ...review.dropped]).then(setBoth, () => setBoth(null));
  }, [review]);
  const isConflict = clashes.length + outrun.length > 0;
  return (
    <FormDialog
      title={isConflict ? t("Replace what is deployed?") : t("Remove the old name?")}
      action={isConflict ? t("Replace") : t("Deploy")}
      isDangerous={isConflict}
      onSubmit={async () => props.onDeployed(await deploy(review, removed, props.reason))}
      onClose={props.onClose}
    >
      {[...clashes.map((each) => ({ ...each, version: each.previous_version })), ...outrun].map(
        ({ kind, name, version }) => (
          <Clash key={`${kind} ${name}`} {...{ work, kind, name, version }} />
        ),
      )}
      {both && (
        <div className="row">
          <p>{t("Their changes and yours are in different lines.")}</p>
          <Button icon={GitMerge} tone="primary" onClick={() => props.onMerged(both)}>
            {t("Keep both")}
          </Button>
        </div>
      )}
      {dropped.map((each) => (
        <label className="row" key={titleOf(each)}>
          <input
            type="checkbox"
            checked={removed.includes(each)}
            onChange={({ target }) =>
              setRemoved(target.checked ? [...removed, each] : removed.filter((other) => other !== each))
            }
          />
          {t(
            "Remove {0}. Otherwise it stays in force, with any triggers. Runs that have begun go on.",
            titleOf(each),
          )}
        </label>
      ))}
      {clashes.length > 0 && (
        <>
          <p>{t("Your text would change this:")}</p>
          <div className="changes">
            <Changes changes={changes} />
          </div>
        </>
      )}
    </FormDialog>
  );
}
