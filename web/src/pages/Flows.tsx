import { Plus, Upload, Workflow } from "lucide-react";
import { isProcess, typesIn } from "../bpmn/notation";
import { DraftList } from "../editor/DraftList";
import { EXAMPLES } from "../editor/examples";
import { allSteps, descriptionOf, flowIn, typeOf } from "../flow/steps";
import { url } from "../lib/api";
import { useRoute } from "../lib/router";
import { usePermissions } from "../lib/session";
import { DefinitionFooter } from "../releases/DefinitionFooter";
import type { Definition } from "../releases/types";
import { UploadDialog } from "../releases/UploadDialog";
import { t } from "../text/language";
import { Button, SearchBox } from "../ui/controls";
import { showDialog } from "../ui/dialogHost";
import { PagedList, usePage } from "../ui/PagedList";
import { Empty, PageFrame } from "../ui/states";
import { TypeIcon } from "../ui/TypeIcon";

function glanceAt(source: string, description?: string) {
  if (isProcess(source))
    return { types: typesIn(source), text: description ? `BPMN · ${description}` : "BPMN" };
  const flow = flowIn(source);
  return { types: [...new Set(flow ? allSteps(flow).map(typeOf) : [])], text: flow && descriptionOf(flow) };
}

function Preview({
  name,
  source,
  description,
  href,
}: {
  name: string;
  source: string;
  description?: string;
  href: string;
}) {
  const { types, text } = glanceAt(source, description);
  return (
    <a className="preview" href={href}>
      <span className="row">
        {types.slice(0, 6).map((type) => (
          <TypeIcon key={type} type={type} />
        ))}
      </span>
      <b>{name}</b>
      <span className="muted">{text}</span>
    </a>
  );
}

export const NewFlowLinks = () =>
  usePermissions().mayDeploy && (
    <div className="buttons">
      <a className="button" href="#/flows?show=examples">
        {t("Examples")}
      </a>
      <Button icon={Upload} onClick={() => showDialog(UploadDialog, {})}>
        {t("Upload")}
      </Button>
      <a className="button primary" href="#/new">
        <Plus />
        {t("New flow")}
      </a>
    </div>
  );

const Examples = () => (
  <div className="tiles" lang="en">
    {[...EXAMPLES].map(([name, source]) => (
      <div className="panel" key={name}>
        <Preview name={name} source={source} href={url`#/new?example=${name}`} />
      </div>
    ))}
  </div>
);

export function FirstSteps() {
  const { mayDeploy } = usePermissions();
  return (
    <Empty
      icon={Workflow}
      title={t("Nothing is deployed yet")}
      text={mayDeploy ? t("Open an example, or begin a new flow.") : undefined}
    >
      {mayDeploy && <Examples />}
    </Empty>
  );
}

export function Flows() {
  if (useRoute().query.show !== "examples") return <DeployedFlows />;
  return (
    <PageFrame title={t("Examples")} text={t("Open one, deploy it, and start a run.")}>
      <Examples />
    </PageFrame>
  );
}

function DeployedFlows() {
  const { query, setQuery } = useRoute();
  const { search } = query;
  const page = usePage<Definition>("/v1/flows", { search });
  const tile = (flow: Definition) => (
    <div className="panel" key={flow.name}>
      <Preview {...flow} href={url`#/flows/${flow.name}`} />
      <DefinitionFooter definition={flow}>
        <a href={url`#/runs?flow=${flow.name}`}>{t("Runs")}</a>
        <a href={url`#/stats/${flow.name}`}>{t("Statistics")}</a>
      </DefinitionFooter>
    </div>
  );
  const actions = (
    <div className="filters">
      <SearchBox
        label={t("Name or description")}
        value={search}
        onChange={(search) => setQuery({ search })}
      />
      <NewFlowLinks />
    </div>
  );
  return (
    <PageFrame title={t("Flows")} text={t("What is deployed in the newest release.")} actions={actions}>
      <DraftList />
      <PagedList
        page={page}
        empty={search ? <Empty icon={Workflow} title={t("Nothing matches")} /> : <FirstSteps />}
      >
        {(flows) => <div className="tiles">{flows.map(tile)}</div>}
      </PagedList>
    </PageFrame>
  );
}
