/** What has become of the flow that is being edited. */
import { useCallback } from "react";
import { POLL_MS, useLoader } from "../lib/resource";
import { findDefinition } from "../releases/review";
import type { Definition, Origin } from "../releases/types";
import { t } from "../text/language";
import { Button } from "../ui/controls";
import type { Draft } from "./drafts";

export const draftOf = ({ kind, name, version, source }: Definition): Draft => ({
  name,
  text: source,
  savedText: source,
  origins: [{ kind, name, version }],
});

/** Null once it is removed, and undefined until it has been asked for since `origin` last changed. */
export function useDeployed(origin: Origin | undefined): Definition | null | undefined {
  const load = useCallback(
    async (name: string, signal: AbortSignal) => ({
      origin,
      flow: await findDefinition({ kind: "flow", name }, signal),
    }),
    [origin],
  );
  const { data } = useLoader(load, origin?.name ?? null, POLL_MS);
  return data && data.origin === origin ? data.flow : undefined;
}

/** `onOpen` is absent while there are changes, which a deployment compares with the newer version. */
export function Overtaken({
  deployed,
  onOpen,
}: {
  deployed: Definition | null;
  onOpen?: (draft: Draft) => void;
}) {
  return (
    <p className="notice warning row" role="status">
      <span>
        {deployed
          ? t("Version {0} has been deployed since you opened this flow.", deployed.version)
          : t("This flow has been removed since you opened it.")}
      </span>
      {deployed && onOpen && (
        <Button onClick={() => onOpen(draftOf(deployed))}>{t("Open that version")}</Button>
      )}
    </p>
  );
}
