import { t } from "../text/language";

/** Signing in happens in another tab, whose token this one then shares, since a provider leads off the page. */
export const SignedOut = ({ className }: { className: string }) => (
  <p className={`signed-out ${className}`} role="alert">
    {t("You are no longer signed in. Your changes stay here.")}{" "}
    <a href="./" target="_blank">
      {t("Sign in again in a new tab")}
    </a>
  </p>
);
