import { useEffect, useState } from "react";
import { generation, get, getAll, messageOf } from "./api";
import { useStore } from "./store";

export const POLL_MS = 4000;

/** Neither member is set while it loads. Data that has arrived stays through later errors. */
export interface Resource<T> {
  data?: T;
  error?: string;
}

type Loader<T> = (path: string, signal: AbortSignal) => Promise<T>;

function useLoader<T>(load: Loader<T>, path: string | null, pollMs: number, revision: unknown): Resource<T> {
  const [state, setState] = useState<Resource<T> & { path?: string }>({});
  const current = useStore(generation);
  useEffect(() => {
    if (path === null) return;
    const abort = new AbortController();
    let timer: number | undefined;
    const poll = async (isFirst: boolean) => {
      try {
        if (isFirst || !document.hidden) setState({ path, data: await load(path, abort.signal) });
      } catch (error) {
        if (abort.signal.aborted) return;
        setState((old) => ({
          path,
          data: old.path === path ? old.data : undefined,
          error: messageOf(error),
        }));
      }
      if (pollMs && !abort.signal.aborted) timer = setTimeout(() => poll(false), pollMs);
    };
    void poll(true);
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [load, path, pollMs, current, revision]);
  return state.path === path ? state : {};
}

/** Loads again every `pollMs`, and whenever `revision` changes. */
export const useResource = <T>(path: string | null, pollMs = 0, revision?: unknown) =>
  useLoader<T>(get, path, pollMs, revision);

export const useWholeList = <T>(path: string) => useLoader<T[]>(getAll, path, 0, undefined);
