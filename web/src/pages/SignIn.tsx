import { isTokenRefused, token } from "../lib/api";
import { t } from "../text/language";
import { Button } from "../ui/controls";
import { Input } from "../ui/Dialog";
import { useTitle } from "../ui/states";
import { Preferences } from "../ui/Preferences";
import type { FormEvent } from "react";

export function SignIn({ wasRefused }: { wasRefused: boolean }) {
  useTitle(t("Sign in"));
  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    token.set(String(new FormData(event.currentTarget).get("token")).trim());
    isTokenRefused.set(false);
  }
  return (
    <main className="sign-in">
      <form className="panel" onSubmit={submit}>
        <img src="console/icon.svg" alt="" width={44} />
        <h1>{t("Sign in to tarry")}</h1>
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
      </form>
      <div className="row">
        <Preferences />
      </div>
    </main>
  );
}
