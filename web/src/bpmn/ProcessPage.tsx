/** Stands in for the editor, since a process is edited in a modeller. */
import { Download, Play, Upload } from "lucide-react";
import { useMemo } from "react";
import { StartDialog } from "../editor/StartDialog";
import { figuresOf } from "../graph/figures";
import { url, withQuery } from "../lib/api";
import { POLL_MS, useResource } from "../lib/resource";
import { navigate } from "../lib/router";
import { usePermissions } from "../lib/session";
import type { Flow, FlowStats } from "../lib/types";
import { UploadDialog } from "../releases/UploadDialog";
import { saveAs } from "../run/Files";
import { t } from "../text/language";
import { Button } from "../ui/controls";
import { showDialog } from "../ui/dialogHost";
import { useTitle } from "../ui/states";
import { Diagram } from "./Diagram";

export function ProcessPage({ flow }: { flow: Flow }) {
  const { name, version, description, source } = flow;
  const { mayDeploy, mayOperate } = usePermissions(name);
  const stats = useResource<FlowStats>(url`/v1/flows/${name}/stats`, 2 * POLL_MS);
  const figures = useMemo(() => figuresOf(stats.data?.items ?? []), [stats.data]);
  useTitle(name);
  return (
    <div className="workspace">
      <header>
        <a href="#/flows" className="crumb">
          {t("Flows")}
        </a>
        <h1>{name}</h1>
        <span className="status completed">{t("Version {0}", version)}</span>
        <small>
          {description && `${description} · `}
          <a href={url`#/runs?flow=${name}`}>{t("Runs")}</a> ·{" "}
          <a href={url`#/stats/${name}`}>{t("Statistics")}</a>
        </small>
        <div className="buttons">
          <Button
            icon={Download}
            title={t("To change it, download it, open it in your modeller, and upload it again.")}
            onClick={() => saveAs(`${name}.bpmn`, [new Blob([source])])}
          >
            {t("Download")}
          </Button>
          {mayDeploy && (
            <Button icon={Upload} onClick={() => showDialog(UploadDialog, {})}>
              {t("Upload")}
            </Button>
          )}
          {mayOperate && (
            <Button
              icon={Play}
              tone="primary"
              onClick={() => showDialog(StartDialog, { flow, activities: [] })}
            >
              {t("Start a run")}
            </Button>
          )}
        </div>
      </header>
      <Diagram
        source={source}
        process={name}
        figures={figures}
        onSelect={(task) => task && navigate(withQuery("/runs", { flow: name, task }))}
      />
    </div>
  );
}
