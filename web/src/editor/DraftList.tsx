import { Trash2 } from "lucide-react";
import { usePermissions } from "../lib/session";
import { t } from "../text/language";
import { IconButton, When } from "../ui/controls";
import { addressOf, type Draft, dropDraft, type KeptDraft, originOf, useDrafts } from "./drafts";

function DraftRow({ draft }: { draft: KeptDraft }) {
  const discard = () => confirm(t("Discard the draft of {0}?", draft.name)) && dropDraft(draft.id);
  return (
    usePermissions(originOf(draft)).mayDeploy && (
      <p className="notice warning row">
        <a href={`#${addressOf(draft, draft.id)}`}>{t("Open the draft of {0}", draft.name || "…")}</a>
        <span>
          {t("It is kept in this browser, and is not deployed.")} <When time={draft.at} />
        </span>
        <IconButton icon={Trash2} label={t("Discard")} onClick={discard} />
      </p>
    )
  );
}

/** All that this browser keeps, or those that stem from the same flow as the one that they stand `beside`. */
export const DraftList = ({ beside }: { beside?: Draft }) => (
  <div className="drafts">
    {useDrafts()
      .filter((each) => !beside || originOf(each) === originOf(beside))
      .map((draft) => (
        <DraftRow key={draft.id} draft={draft} />
      ))}
  </div>
);
