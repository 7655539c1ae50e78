/** Changes that are not deployed, which this browser keeps. Each has an entry of its own, so tabs do not clash. */
import { useEffect, useRef, useState } from "react";
import { url, withQuery } from "../lib/api";
import { createStore, useStore, withStorage } from "../lib/store";
import type { Work } from "../releases/review";
import type { FileForm } from "../xml/file";

export interface Draft extends Work {
  /** Of the flow. */
  name: string;
  /** If it was opened from one. */
  file?: FileForm;
}

export interface KeptDraft extends Draft {
  id: string;
  at: string;
}

/** Engines under different prefixes of one host share the browser's storage. */
const PREFIX = `tarry.draft${location.pathname}#`;

const revision = createStore(0);
const noteChange = () => revision.set(revision.get() + 1);
addEventListener("storage", noteChange);

export const findDraft = (id: string | undefined) =>
  withStorage(
    (storage) => (JSON.parse(storage.getItem(PREFIX + id) ?? "null") as KeptDraft | null) ?? undefined,
  );

export function dropDraft(id: string) {
  withStorage((storage) => storage.removeItem(PREFIX + id));
  noteChange();
}

/** The newest first. */
export function useDrafts(): KeptDraft[] {
  useStore(revision);
  return (withStorage(Object.keys) ?? [])
    .flatMap((key) => (key.startsWith(PREFIX) && findDraft(key.slice(PREFIX.length))) || [])
    .sort((a, b) => b.at.localeCompare(a.at));
}

export const originOf = ({ name, origins }: Draft) =>
  (
    origins.find((each) => each.kind === "flow" && each.name === name) ??
    origins.find((each) => each.kind === "flow")
  )?.name;

export function addressOf(draft: Draft, id?: string): string {
  const origin = originOf(draft);
  return withQuery(origin ? url`/flows/${origin}` : "/new", { draft: id });
}

/** Stores the draft while it has changes. Gives its id, or null if it cannot be stored. */
export function useKeeping(draft: Draft, first?: Pick<KeptDraft, "id" | "at">): string | null | undefined {
  const last = useRef(first);
  const [id, setId] = useState<string | null | undefined>(first?.id);
  useEffect(() => {
    const stored = findDraft(last.current?.id);
    // If another tab has gone on with it, that is a draft of its own from now on.
    const own = stored?.at === last.current?.at ? stored : undefined;
    if (draft.text === draft.savedText) {
      if (own) dropDraft(own.id);
      return setId(undefined);
    }
    if (own?.text === draft.text && own.savedText === draft.savedText) return;
    const entry = { id: own?.id ?? Math.random().toString(36).slice(2, 10), at: new Date().toISOString() };
    const isStored = withStorage((storage) => {
      storage.setItem(PREFIX + entry.id, JSON.stringify({ ...draft, ...entry }));
      return true;
    });
    if (isStored) last.current = entry;
    setId(isStored ? entry.id : null);
  }, [draft]);
  return id;
}
