import { type FormEvent, useState } from "react";
import { ApiError, messageOf, token } from "../lib/api";
import { useResource } from "../lib/resource";
import { beginSignIn, isSigningIn, providerSignOut, signInFailure, type SignOn } from "../lib/signOn";
import { useStore } from "../lib/store";
import { type Phrase, t } from "../text/language";
import { Button } from "../ui/controls";
import { Input } from "../ui/Dialog";
import { Preferences } from "../ui/Preferences";
import { useTitle } from "../ui/states";

const CAUSES: Record<string, Phrase> = {
  unreachable: "The sign-in service cannot be reached. Try again shortly.",
  stale: "That sign-in is no longer valid. Try again.",
  denied: "The sign-in was cancelled or refused.",
  unverified_email: "Your mail address has not been verified.",
  no_role: "Your account has no access to tarry. Ask your administrator for it.",
};

function Failure({ error }: { error: unknown }) {
  const cause = error instanceof ApiError && error.cause;
  return (
    <p className="notice error" role="alert">
      {cause && t(CAUSES[cause] ?? "The sign-in is not set up correctly. Tell your administrator.")}
      <small>{messageOf(error)}</small>
    </p>
  );
}

function ByProvider({ url, label, hasEnded }: { url: string; label: string | null; hasEnded: boolean }) {
  const [isBusy, failure] = [useStore(isSigningIn), useStore(signInFailure)];
  const signOutUrl = useStore(providerSignOut);
  const invitation = label ? t("Sign in with {0}", label) : t("Sign in with your organisation");
  return (
    <>
      {failure !== null && <Failure error={failure} />}
      {hasEnded && failure === null && !isBusy && (
        <p className="notice" role="status">
          {t("Your session has ended. Sign in again.")}
        </p>
      )}
      <Button tone="primary" disabled={isBusy} onClick={() => beginSignIn(url)}>
        {isBusy ? t("Signing in…") : invitation}
      </Button>
      {signOutUrl && !isBusy && (
        <a href={signOutUrl} onClick={() => providerSignOut.set("")}>
          {t("Sign out of your organisation's account too")}
        </a>
      )}
    </>
  );
}

function ByToken({ wasRefused }: { wasRefused: boolean }) {
  return (
    <>
      <p className="muted">{t("Open the link that tarry serve prints, or enter a token.")}</p>
      <Input name="token" type="password" label="Token" required />
      {wasRefused && (
        <p className="notice error" role="alert">
          {t("The engine does not know that token.")}
        </p>
      )}
      <Button type="submit" tone="primary">
        {t("Sign in")}
      </Button>
    </>
  );
}

/** So that whoever has mistyped a token gets its field again. */
let typedToken: string | undefined;

export function SignIn({ wasRefused }: { wasRefused: boolean }) {
  useTitle(t("Sign in"));
  const signOn = useResource<SignOn>("/sign-on");
  const hasTyped = typedToken === token.get();
  const [wantsToken, setWantsToken] = useState(hasTyped);
  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    typedToken = String(new FormData(event.currentTarget).get("token")).trim();
    token.set(typedToken);
  }
  const url = signOn.data?.console_url;
  return (
    <main className="sign-in">
      <form className="panel" onSubmit={submit}>
        <img src="console/icon.svg" alt="" width={44} />
        <h1>{t("Sign in to tarry")}</h1>
        {url && (
          <ByProvider url={url} label={signOn.data?.label ?? null} hasEnded={wasRefused && !hasTyped} />
        )}
        {url && !wantsToken ? (
          <Button tone="quiet" onClick={() => setWantsToken(true)}>
            {t("Use a token instead")}
          </Button>
        ) : (
          (signOn.data || signOn.error) && <ByToken wasRefused={wasRefused && (hasTyped || !url)} />
        )}
      </form>
      <div className="row">
        <Preferences />
      </div>
    </main>
  );
}
