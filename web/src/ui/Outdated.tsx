import { CloudOff } from "lucide-react";
import { isOnline } from "../lib/api";
import { outdated } from "../lib/resource";
import { useStore } from "../lib/store";
import { formatTime } from "../lib/time";
import { t } from "../text/language";

/** Says when the page is not up to date. While it is there, the page loses its colours. */
export function Outdated() {
  const [oldest] = useStore(outdated).toSorted((a, b) => a.loadedAt.localeCompare(b.loadedAt));
  const cause = useStore(isOnline) ? oldest?.cause : t("The connection is lost. Trying again…");
  return (
    cause && (
      <p className="offline outdated" role="alert">
        <CloudOff aria-hidden />
        <span>
          {oldest && <b>{t("Not up to date. This is from {0}.", formatTime(oldest.loadedAt))} </b>}
          {cause}
        </span>
      </p>
    )
  );
}
