import { Trash2 } from "lucide-react";
import { type ReactNode } from "react";
import { url } from "../lib/api";
import { usePermissions } from "../lib/session";
import { t } from "../text/language";
import { IconButton } from "../ui/controls";
import { showDialog } from "../ui/dialogHost";
import { Unset } from "./Changes";
import { RemoveDialog } from "./dialogs";
import type { Definition } from "./types";

/** The end of the card of a flow or any other definition. */
export function DefinitionFooter({ definition, children }: { definition: Definition; children?: ReactNode }) {
  const { kind, name, version, missing } = definition;
  return (
    <>
      <Unset variables={missing} />
      <footer className="row">
        <small>
          <a href={url`#/releases?kind=${kind}&name=${name}`} title={t("Versions of {0}", name)}>
            {t("Version {0}", version)}
          </a>
        </small>
        {children}
        {usePermissions(name).mayRemove && (
          <IconButton
            icon={Trash2}
            label={t("Remove")}
            onClick={() => showDialog(RemoveDialog, { definition })}
          />
        )}
      </footer>
    </>
  );
}
