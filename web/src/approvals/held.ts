import { useEffect, useState } from "react";
import { ApiError, get, url } from "../lib/api";
import type { Approval } from "../lib/types";

/** `isGone`: the engine no longer shows it to this person, as after it was handed on. */
export type Held = Approval & { isGone?: boolean };

/** A closed request never opens again, so an answer that says so is an old one. */
function merge(held: Held[], news: Held[]): Held[] {
  const byId = new Map(held.map((each) => [each.id, each]));
  for (const each of news)
    if (each.state !== "requested" || (byId.get(each.id) ?? each).state === "requested")
      byId.set(each.id, each);
  return [...byId.values()];
}

/** Every request that has been in `listed`, as it is now. Each keeps its place, so that no button moves under
 * a finger, and new ones come last. */
export function useHeld(listed: Approval[]) {
  const [held, setHeld] = useState<Held[]>(listed);
  const [seen, setSeen] = useState(listed);
  if (seen !== listed) {
    setSeen(listed);
    setHeld(merge(held, listed));
  }
  const missing = held
    .filter((each) => each.state === "requested" && !each.isGone && !listed.some(({ id }) => id === each.id))
    .map((each) => each.id)
    .join();
  useEffect(() => {
    const abort = new AbortController();
    for (const id of missing ? missing.split(",") : [])
      get<Approval>(url`/v1/approvals/${id}`, abort.signal).then(
        (approval) => setHeld((old) => merge(old, [approval])),
        (error: unknown) => {
          if (error instanceof ApiError && error.status === 404)
            setHeld((old) => old.map((each) => (each.id === id ? { ...each, isGone: true } : each)));
        },
      );
    return () => abort.abort();
  }, [missing, listed]);
  return [held, (approval: Approval) => setHeld((old) => merge(old, [approval]))] as const;
}
