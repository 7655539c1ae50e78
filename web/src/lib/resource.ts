import { useEffect, useRef, useState } from "react";
import { t } from "../text/language";
import { ApiError, generation, get, getAll, messageOf } from "./api";
import { createStore, useStore } from "./store";
import { now } from "./time";

export const POLL_MS = 4000;
/** After this long without an answer, what is shown no longer passes for current. */
const PATIENCE_MS = 5000;

/** Neither member is set while it loads. Data that has arrived stays through later errors. */
export interface Resource<T> {
  data?: T;
  error?: string;
}

/** An entry for each resource that is shown, and could not be loaded again. */
export const outdated = createStore<{ cause: string; loadedAt: string }[]>([]);

function useOutdated(cause?: string, loadedAt?: string) {
  useEffect(() => {
    if (!cause || !loadedAt) return;
    const entry = { cause, loadedAt };
    outdated.set([...outdated.get(), entry]);
    return () => outdated.set(outdated.get().filter((each) => each !== entry));
  }, [cause, loadedAt]);
}

const mayPass = (error: unknown) => !(error instanceof ApiError) || error.status === 0 || error.status >= 500;

const untilVisible = (signal: AbortSignal) =>
  new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true, signal }));

/** `previous` is what it last gave for that path. */
export type Loader<T> = (path: string, signal: AbortSignal, previous?: T) => Promise<T>;

/** Loads again every `pollMs` while the tab can be seen, whenever `revision` changes, and after a fault. */
export function useLoader<T>(
  load: Loader<T>,
  path: string | null,
  pollMs: number,
  revision?: unknown,
): Resource<T> {
  const [state, setState] = useState<Resource<T> & { path?: string }>({});
  const [trouble, setTrouble] = useState<{ path: string; cause: string; loadedAt?: string }>();
  const last = useRef<{ path: string; data: T; loadedAt: string }>(undefined);
  const current = useStore(generation);
  useEffect(() => {
    if (path === null) return;
    const abort = new AbortController();
    let timer: number | undefined;
    const previous = () => (last.current?.path === path ? last.current : undefined);
    const doubt = (cause: string) => setTrouble({ path, cause, loadedAt: previous()?.loadedAt });
    const poll = async () => {
      let delayMs = pollMs;
      timer = setTimeout(() => doubt(t("The engine does not answer.")), PATIENCE_MS);
      try {
        const data = await load(path, abort.signal, previous()?.data);
        if (abort.signal.aborted) return;
        last.current = { path, data, loadedAt: new Date(now.get()).toISOString() };
        setState((old) => (old.path === path && old.data === data && !old.error ? old : { path, data }));
        setTrouble(undefined);
      } catch (error) {
        if (abort.signal.aborted) return;
        setState({ path, data: previous()?.data, error: messageOf(error) });
        if (mayPass(error)) delayMs ||= POLL_MS;
        if (delayMs) doubt(messageOf(error));
        else setTrouble(undefined);
      }
      clearTimeout(timer);
      if (delayMs)
        timer = setTimeout(() => (document.hidden ? untilVisible(abort.signal).then(poll) : poll()), delayMs);
    };
    void poll();
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [load, path, pollMs, current, revision]);
  useOutdated(trouble?.cause, trouble?.path === path ? trouble.loadedAt : undefined);
  return state.path === path ? state : {};
}

const loadWhole = <T>(path: string, signal: AbortSignal) => getAll<T>(path, signal);

export const useResource = <T>(path: string | null, pollMs = 0, revision?: unknown) =>
  useLoader<T>(get, path, pollMs, revision);

export const useWholeList = <T>(path: string) => useLoader<T[]>(loadWhole, path, 0);
