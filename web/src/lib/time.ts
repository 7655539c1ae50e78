import { language } from "../text/language";
import { get, isOnline } from "./api";
import { createStore } from "./store";

/** The engine's time, which a manual clock may hold far from the browser's. */
export const now = createStore(Date.now());

const HEALTH_TIMEOUT_MS = 8000;

/** Keeps `now` going. Its requests also notice when the engine is lost or hangs, and when it is back. */
export function startClock() {
  let offsetMs = 0;
  let ticks = 0;
  let isAsking = false;
  const tick = async () => {
    if (document.hidden) return;
    now.set(Date.now() + offsetMs);
    if (isAsking || (ticks++ % 5 !== 0 && isOnline.get())) return;
    isAsking = true;
    const health = await get<{ now: string }>("/healthz", AbortSignal.timeout(HEALTH_TIMEOUT_MS)).catch(
      () => null,
    );
    isAsking = false;
    if (health) offsetMs = Date.parse(health.now) - Date.now();
    now.set(Date.now() + offsetMs);
  };
  void tick();
  setInterval(tick, 1000);
}

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
] as const;

export function formatDuration(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? ["millisecond", 1];
  return (ms / size).toLocaleString(language.get(), { style: "unit", unit, maximumFractionDigits: 1 });
}

export function formatDistance(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ms) >= size) ?? UNITS[3];
  const numeric = unit === "second" ? "auto" : "always";
  return new Intl.RelativeTimeFormat(language.get(), { numeric }).format(Math.round(ms / size), unit);
}

const browserLocale = new Intl.DateTimeFormat().resolvedOptions().locale;

/** The order of a date and the clock of 12 or 24 hours go by the region, which only the browser knows. */
const locale = () => (browserLocale.startsWith(language.get()) ? browserLocale : language.get());

export const formatTime = (time: string) =>
  new Date(time).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "medium" });

export const formatDate = (time: string) =>
  new Date(time).toLocaleDateString(locale(), { dateStyle: "full" });

export const formatTimeOfDay = (time: string) => new Date(time).toLocaleTimeString(locale());

/** A day like 2027-12-31, which is in no zone. */
export const formatDay = (day: string) =>
  new Date(day).toLocaleDateString(locale(), { dateStyle: "medium", timeZone: "UTC" });
