/** Addresses are in the fragment, as in #/runs?status=failed, so the server has one page to serve. */
import { useEffect } from "react";
import { token, withQuery } from "./api";
import { createStore, useStore } from "./store";

function takeToken() {
  if (!location.hash.startsWith("#token=")) return;
  const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token") ?? "";
  history.replaceState(null, "", "#/");
  token.set(given);
}

takeToken();
const address = createStore(location.hash.slice(1) || "/");
/** Counts navigations, but not replacements of the address. */
export const visit = createStore(0);
/** Set while a page has changes that would be lost. */
export const leavingQuestion = createStore<string | null>(null);

addEventListener("hashchange", () => {
  takeToken();
  if (!mayLeave()) return history.pushState(null, "", `#${address.get()}`);
  address.set(location.hash.slice(1) || "/");
  visit.set(visit.get() + 1);
});
addEventListener("beforeunload", (event) => leavingQuestion.get() && event.preventDefault());

export function mayLeave() {
  const question = leavingQuestion.get();
  return !question || confirm(question);
}

export function navigate(to: string) {
  location.hash = to;
}

/** Changes the address without a new entry in the browser's history, and without asking. */
export function replaceAddress(to: string) {
  history.replaceState(null, "", `#${to}`);
  address.set(to);
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export function useRoute() {
  const [path = "", ...rest] = useStore(address).split("?");
  const query: Record<string, string | undefined> = Object.fromEntries(new URLSearchParams(rest.join("?")));
  return {
    segments: path.split("/").filter(Boolean).map(decode),
    query,
    /** A change of filter goes back to the first page. */
    setQuery: (changes: typeof query) =>
      replaceAddress(withQuery(path, { ...query, cursor: "", ...changes })),
    linkWith: (changes: typeof query) => `#${withQuery(path, { ...query, ...changes })}`,
  };
}

export function useLeavingQuestion(question: string | null) {
  useEffect(() => {
    leavingQuestion.set(question);
    return () => leavingQuestion.set(null);
  }, [question]);
}
