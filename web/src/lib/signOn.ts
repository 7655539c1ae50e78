/** The browser's part of the single sign-on. It alone remembers a sign-in that is under way. */
import { t } from "../text/language";
import { toast } from "../ui/Toasts";
import { ApiError, get, isTokenRefused, messageOf, request, token } from "./api";
import { replaceAddress } from "./router";
import { createSetting, createStore } from "./store";
import type { Caller } from "./types";

export interface SignOn {
  /** Null if there is no provider. */
  console_url: string | null;
  label: string | null;
}

export const isSigningIn = createStore(false);
export const signInFailure = createStore<unknown>(null);
/** Where the last session's person can sign out of the provider too. */
export const providerSignOut = createSetting(`sign-out${location.pathname}`, "");

/** In the storage of this tab. */
const PENDING = `tarry.sign-in${location.pathname}`;
const HANDED_OVER = "sign-on";

async function attempt(step: () => Promise<void>) {
  signInFailure.set(null);
  isSigningIn.set(true);
  await step().catch(signInFailure.set);
  isSigningIn.set(false);
}

async function leaveForProvider(anew = false) {
  const { url, secret } = await request<{ url: string; secret: string }>("POST", "/sign-on/begin", { anew });
  sessionStorage.setItem(PENDING, JSON.stringify({ secret, address: location.hash.slice(1) || "/" }));
  location.assign(url);
}

const isAt = (url: string) => new URL(url).href === location.origin + location.pathname;

/** The provider sends people back to one address, and only a page there can read what this one stores. */
export function beginSignIn(consoleUrl: string) {
  // The provider would otherwise answer with the account that has just been refused.
  const failure = signInFailure.get();
  const anew = failure instanceof ApiError && failure.status === 403;
  if (isAt(consoleUrl)) void attempt(() => leaveForProvider(anew));
  else location.assign(`${consoleUrl}?${HANDED_OVER}${location.hash}`);
}

async function finish(answer: Record<string, string>) {
  const pending = sessionStorage.getItem(PENDING);
  sessionStorage.removeItem(PENDING);
  if (!pending) throw new ApiError(403, "", undefined, "stale");
  const { secret, address } = JSON.parse(pending) as { secret: string; address: string };
  replaceAddress(address);
  const session = await request<{ token: string; sign_out_url: string | null }>("POST", "/sign-on/finish", {
    secret,
    answer,
  });
  providerSignOut.set(session.sign_out_url ?? "");
  token.set(session.token);
}

/** Goes on with a sign-in, if that is why this page was opened. */
export async function resumeSignIn() {
  const query = new URLSearchParams(location.search);
  if (!["state", "code", "error", HANDED_OVER].some((name) => query.has(name))) return;
  history.replaceState(null, "", location.pathname + location.hash);
  await attempt(async () => {
    if (!query.has(HANDED_OVER)) await finish(Object.fromEntries(query));
    else if (isAt((await get<SignOn>("/sign-on")).console_url ?? "about:")) await leaveForProvider();
  });
}

/** A session is only forgotten once the engine has ended it, or nobody would know that it is still open. */
export async function signOut(caller: Caller) {
  try {
    if (caller.kind === "session") await request("POST", "/sign-on/end");
  } catch (error) {
    if (!isTokenRefused.get())
      return toast(t("Signing out failed, so your session is still open: {0}", messageOf(error)), true);
  }
  token.set("");
}
