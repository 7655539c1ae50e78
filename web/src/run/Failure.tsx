import { History, Pencil } from "lucide-react";
import { usePermissions } from "../lib/session";
import type { HistoryEntry, Run } from "../lib/types";
import { t, worded } from "../text/language";
import { Button, RunLink } from "../ui/controls";
import { placeOf } from "./place";
import { editVariables } from "./VariablesDialog";

/** Where and why the run has failed, with the ways to look into it. */
export function Failure(props: { run: Run; history: HistoryEntry[]; onShowHistory: () => void }) {
  const { run, history, onShowHistory } = props;
  const { mayOperate } = usePermissions(run.flow);
  const { error } = run;
  if (!error) return null;
  const place = placeOf(error);
  const child = history.findLast((entry) => entry.event === "failed" && placeOf(entry) === place)?.child;
  return (
    <div className="notice error run-failure">
      <p role="alert">
        {error.task && <b>{place}:</b>} {worded(error, "message")} {error.code && <code>{error.code}</code>}
      </p>
      {child && (
        <p>
          {t("Child run")} <RunLink id={child} />
        </p>
      )}
      {error.task && (
        <div className="buttons">
          {mayOperate && error.pass && (
            <Button icon={Pencil} onClick={() => editVariables(run)}>
              {t("Mend pass {0}", error.pass.join(", "))}
            </Button>
          )}
          <Button icon={History} onClick={onShowHistory}>
            {t("Show in the history")}
          </Button>
        </div>
      )}
    </div>
  );
}
