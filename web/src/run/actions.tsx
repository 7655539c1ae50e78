/** The buttons that steer a run. */
import { Ban, CornerDownRight, Pause, Pencil, Play, RotateCcw, SkipForward, Zap } from "lucide-react";
import type { Run } from "../lib/types";
import { t } from "../text/language";
import { Button, IconButton } from "../ui/controls";
import { showDialog } from "../ui/dialogHost";
import { EventDialog, ForceDialog, JumpDialog, SkipDialog, SteerDialog } from "./dialogs";
import { editVariables } from "./VariablesDialog";

export function Actions({ run }: { run: Run }) {
  const isCleaningUp = run.cancelling && run.status !== "failed";
  return (
    <div className="buttons">
      <IconButton
        icon={Zap}
        label={t("Send an event")}
        onClick={() => showDialog(EventDialog, { run, name: "" })}
      />
      <Button icon={Pencil} onClick={() => editVariables(run)}>
        {t("Edit variables")}
      </Button>
      {["running", "waiting"].includes(run.status) && (
        <Button icon={Pause} onClick={() => showDialog(SteerDialog, { run, verb: "pause" })}>
          {t("Pause")}
        </Button>
      )}
      <Button
        icon={Ban}
        onClick={() =>
          isCleaningUp ? showDialog(ForceDialog, { run }) : showDialog(SteerDialog, { run, verb: "cancel" })
        }
      >
        {isCleaningUp ? t("Force") : t("Cancel")}
      </Button>
      {run.status === "paused" && (
        <Button icon={Play} tone="primary" onClick={() => showDialog(SteerDialog, { run, verb: "resume" })}>
          {t("Resume")}
        </Button>
      )}
      {run.status === "failed" && (
        <Button
          icon={RotateCcw}
          tone="primary"
          onClick={() => showDialog(SteerDialog, { run, verb: "retry" })}
        >
          {t("Retry")}
        </Button>
      )}
    </div>
  );
}

/** For the selected step, or else the one that has failed. */
export function StepActions({ run, selected }: { run: Run; selected: string }) {
  const task = selected || run.error?.task;
  if (!task) return null;
  const isThere = run.error
    ? [run.error.task, run.error.within].includes(task)
    : run.executing.some((each) => each.task === task);
  return (
    <div className="buttons">
      {isThere && (
        <Button icon={SkipForward} onClick={() => showDialog(SkipDialog, { run, task })}>
          {t("Skip {0}", task)}
        </Button>
      )}
      {selected && (
        <Button icon={CornerDownRight} onClick={() => showDialog(JumpDialog, { run, task })}>
          {t("Go on at {0}", task)}
        </Button>
      )}
    </div>
  );
}
