import { useEffect, useState } from "react";
import { get, messageOf, request, url, withQuery } from "../lib/api";
import type { Resource } from "../lib/resource";
import { t } from "../text/language";
import { FormDialog, Reason } from "../ui/Dialog";
import { Loaded } from "../ui/states";
import { Changes, Unset } from "./Changes";
import { announce } from "./review";
import type { Definition, Deployment } from "./types";

/** A whole release, or one definition in a version. */
type Restorable = { release: number } | { kind: string; name: string; version: number };

async function tryRestoring(what: Restorable) {
  const [path, source] =
    "release" in what
      ? [url`/v1/releases/${what.release}/restore`]
      : [
          "/v1/definitions",
          (await get<Definition>(url`/v1/definitions/${what.kind}/${what.name}?version=${what.version}`))
            .source,
        ];
  return { path, source, ...(await request<Deployment>("POST", `${path}?dry_run=true`, source)) };
}

/** Shows a dry run, which is then the base: what has changed in the meantime is not overwritten. */
export function RestoreDialog({ what, onClose }: { what: Restorable; onClose: () => void }) {
  const [trial, setTrial] = useState<Resource<Awaited<ReturnType<typeof tryRestoring>>>>({});
  useEffect(() => {
    tryRestoring(what).then(
      (data) => setTrial({ data }),
      (error) => setTrial({ error: messageOf(error) }),
    );
  }, [what]);
  async function restore(reason: string) {
    if (!trial.data) throw new Error(trial.error ?? t("Checking…"));
    const { path, source, release } = trial.data;
    announce(await request("POST", withQuery(path, { base: String(release), reason }), source));
  }
  return (
    <FormDialog
      title={
        "release" in what
          ? t("Restore release {0}?", what.release)
          : t("Restore version {0} of {1}?", what.version, what.name)
      }
      action={t("Restore")}
      onSubmit={(fields) => restore(fields("reason"))}
      onClose={onClose}
    >
      <p>{t("This makes a new release with these changes. Runs that have begun stay on their own.")}</p>
      <div className="changes">
        <Loaded from={trial}>
          {({ changes, missing = [] }) => (
            <>
              <Unset variables={missing.map((each) => each.variable)} />
              <Changes changes={changes} />
            </>
          )}
        </Loaded>
      </div>
      <Reason />
    </FormDialog>
  );
}

export function RemoveDialog({ definition, onClose }: { definition: Definition; onClose: () => void }) {
  const { kind, name } = definition;
  return (
    <FormDialog
      title={t("Remove {0}?", name)}
      action={t("Remove")}
      isDangerous
      onSubmit={(fields) =>
        request("DELETE", withQuery(url`/v1/definitions/${kind}/${name}`, { reason: fields("reason") }))
      }
      onClose={onClose}
    >
      <p>
        {kind === "flow"
          ? t("Its triggers stop. Its runs go on.")
          : t("Runs that have begun stay on their release. Its versions can be restored.")}
      </p>
      <Reason />
    </FormDialog>
  );
}
