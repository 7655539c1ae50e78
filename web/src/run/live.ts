import { ApiError, get, getAll, url } from "../lib/api";
import { useLoader } from "../lib/resource";
import type { HistoryEntry, Run } from "../lib/types";
import { language } from "../text/language";

/** Long polls would hold a connection each, and a browser has only six for all its tabs. */
const POLL_MS = 800;
/** Past this, the history is fetched anew, as the engine has shortened it. */
const HISTORY_MAX = 20_000;

export const shownStatus = (run: Run) =>
  run.cancelling && (run.status === "running" || run.status === "waiting") ? "cancelling" : run.status;

export const hasEnded = (run: Run) => run.status === "completed" || run.status === "cancelled";

type Live = { run: Run; history: HistoryEntry[]; language: string } | "erased";

async function catchUp(path: string, signal: AbortSignal, previous?: Live): Promise<Live> {
  const wanted = language.get();
  const known = previous !== "erased" && previous?.language === wanted ? previous : undefined;
  // An erased run's id can be given to another.
  const isKnown = (run: Run) =>
    run.started_at === known?.run.started_at && run.revision >= known.run.revision;
  if (known) {
    const brief = await get<Run>(`${path}?brief=true`, signal);
    if (isKnown(brief) && brief.revision === known.run.revision) return known;
  }
  const run = await get<Run>(path, signal);
  const kept = known && isKnown(run) && known.history.length < HISTORY_MAX ? known.history : [];
  const added = await getAll<HistoryEntry>(`${path}/history`, signal, kept.at(-1)?.number.toString());
  return { run, history: kept.concat(added), language: wanted };
}

const load = (path: string, signal: AbortSignal, previous?: Live) =>
  catchUp(path, signal, previous).catch((error: unknown): Live => {
    if (previous && error instanceof ApiError && error.status === 404) return "erased";
    throw error;
  });

/** Follows a run, and fetches only the history that is new. */
export const useLiveRun = (id: string) => useLoader(load, url`/v1/runs/${id}`, POLL_MS);
