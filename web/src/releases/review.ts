/** Deploying a text without replacing anything that its author has not seen. */
import { find, get, request, url, withQuery } from "../lib/api";
import { t } from "../text/language";
import { toast } from "../ui/Toasts";
import type { Change, Definition, Deployment, Origin } from "./types";

export interface Work {
  text: string;
  /** As it was opened or last deployed. */
  savedText: string;
  /** The deployed definitions that `savedText` holds. */
  origins: Origin[];
}

export interface Review {
  work: Work;
  /** That it was made against. */
  release: number;
  changes: Change[];
  /** The changes that replace a namesake, or undo what someone has done since. */
  clashes: Change[];
  /** The origins that the text no longer has, as they are deployed now. */
  dropped: Definition[];
}

type Named = Pick<Origin, "kind" | "name">;

export const originFor = <T extends Named>(origins: T[], { kind, name }: Named) =>
  origins.find((each) => each.kind === kind && each.name === name);

const pathOf = ({ kind, name }: Named) => url`/v1/definitions/${kind}/${name}`;

export const findDefinition = (named: Named, signal?: AbortSignal) => find<Definition>(pathOf(named), signal);

export const announce = ({ changes, release }: Deployment) =>
  toast(changes.length ? t("Deployed as release {0}", release) : t("There is no difference."));

export async function review(work: Work): Promise<Review> {
  const { text, origins } = work;
  const {
    release,
    changes,
    definitions = [],
  } = await request<Deployment>("POST", "/v1/definitions?dry_run=true", text);
  const dropped = await Promise.all(
    origins.filter((each) => !originFor(definitions, each)).map((each) => findDefinition(each)),
  );
  const clashes = changes.filter(
    (each) => (originFor(origins, each)?.version ?? null) !== each.previous_version,
  );
  return { work, release, changes, clashes, dropped: dropped.filter((each) => each !== null) };
}

export const needsConsent = ({ clashes, dropped }: Review) => clashes.length + dropped.length > 0;

/** The engine refuses if any of it has changed since the review. */
export async function deploy(
  { work: { text }, release }: Review,
  removed: Named[],
  reason?: string,
): Promise<Work> {
  const done = await request<Deployment>(
    "POST",
    withQuery("/v1/definitions", { base: String(release), reason }),
    {
      files: [{ source: text }],
      remove: removed.map(({ kind, name }) => ({ kind, name })),
    },
  );
  announce(done);
  return {
    text,
    savedText: text,
    origins: (done.definitions ?? []).map(({ kind, name, version }) => ({ kind, name, version })),
  };
}

/** The work with what others have changed in its origins since. Null if that is nothing, or in the same lines. */
export async function merged({ text, savedText, origins }: Work, suspects: Named[]): Promise<Work | null> {
  let theirs = savedText;
  const next = [];
  for (const origin of origins) {
    const { kind, name, version } = origin;
    const now = originFor(suspects, origin) && (await findDefinition(origin));
    next.push({ kind, name, version: now?.version ?? version });
    if (!now || now.version === version) continue;
    const { source } = await get<Definition>(withQuery(pathOf(origin), { version: String(version) }));
    if (!theirs.includes(source)) return null;
    theirs = theirs.replace(source, () => now.source);
  }
  if (theirs === savedText) return null;
  const { merge } = await import("node-diff3");
  const { conflict, result } = merge(text.split("\n"), savedText.split("\n"), theirs.split("\n"));
  return conflict ? null : { text: result.join("\n"), savedText: theirs, origins: next };
}
