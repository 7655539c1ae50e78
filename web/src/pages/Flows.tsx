import { Plus, Trash2, Workflow } from "lucide-react";
import { useState } from "react";
import { EXAMPLES } from "../editor/examples";
import { allSteps, definitionsOf, descriptionOf, readDocument, typeOf } from "../flow/steps";
import { request, url } from "../lib/api";
import { usePermissions } from "../lib/session";
import type { Flow } from "../lib/types";
import { t } from "../text/language";
import { IconButton } from "../ui/controls";
import { FormDialog } from "../ui/Dialog";
import { PagedList, usePage } from "../ui/PagedList";
import { Empty, PageFrame } from "../ui/states";
import { TypeIcon } from "../ui/TypeIcon";

function Preview({ name, source, href }: { name: string; source: string; href: string }) {
  const document = readDocument(source);
  const flow = document && definitionsOf(document, "flow")[0];
  const types = [...new Set(flow ? allSteps(flow).map(typeOf) : [])];
  return (
    <a className="preview" href={href}>
      <span className="row">
        {types.slice(0, 6).map((type) => (
          <TypeIcon key={type} type={type} />
        ))}
      </span>
      <b>{name}</b>
      <span className="muted">{flow && descriptionOf(flow)}</span>
    </a>
  );
}

export const NewFlowLink = () =>
  usePermissions().mayDeploy && (
    <a className="button primary" href="#/new">
      <Plus />
      {t("New flow")}
    </a>
  );

export function FirstSteps() {
  const { mayDeploy } = usePermissions();
  return (
    <Empty
      icon={Workflow}
      title={t("Nothing is deployed yet")}
      text={mayDeploy ? t("Open an example, or begin a new flow.") : undefined}
    >
      {mayDeploy && (
        <div className="tiles">
          {[...EXAMPLES].map(([name, source]) => (
            <div className="panel" key={name}>
              <Preview name={name} source={source} href={url`#/new?example=${name}`} />
            </div>
          ))}
        </div>
      )}
    </Empty>
  );
}

export function Flows() {
  const { mayDeploy } = usePermissions();
  const page = usePage<Flow>("/v1/flows", {});
  const [doomed, setDoomed] = useState<string>();
  const tile = ({ name, source, version }: Flow) => (
    <div className="panel" key={name}>
      <Preview name={name} source={source} href={url`#/flows/${name}`} />
      <footer className="row">
        <small>{t("Version {0}", version)}</small>
        <a href={url`#/stats/${name}`}>{t("Statistics")}</a>
        <a href={url`#/runs?flow=${name}`}>{t("Runs")}</a>
        {mayDeploy && <IconButton icon={Trash2} label={t("Remove")} onClick={() => setDoomed(name)} />}
      </footer>
    </div>
  );
  return (
    <PageFrame
      title={t("Flows")}
      text={t("What is deployed in the newest release.")}
      actions={<NewFlowLink />}
    >
      <PagedList page={page} empty={<FirstSteps />}>
        {(flows) => <div className="tiles">{flows.map(tile)}</div>}
      </PagedList>
      {doomed && (
        <FormDialog
          title={t("Remove {0}?", doomed)}
          action={t("Remove")}
          isDangerous
          onSubmit={() => request("DELETE", url`/v1/flows/${doomed}`)}
          onClose={() => setDoomed(undefined)}
        >
          <p>{t("Its triggers stop. Its runs go on.")}</p>
        </FormDialog>
      )}
    </PageFrame>
  );
}
