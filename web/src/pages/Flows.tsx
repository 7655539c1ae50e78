import { Plus, Workflow } from "lucide-react";
import { EXAMPLES } from "../editor/examples";
import { allSteps, definitionsOf, descriptionOf, readDocument, typeOf } from "../flow/steps";
import { url } from "../lib/api";
import { useRoute } from "../lib/router";
import { usePermissions } from "../lib/session";
import { DefinitionFooter } from "../releases/DefinitionFooter";
import type { Definition } from "../releases/types";
import { t } from "../text/language";
import { SearchBox } from "../ui/controls";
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
  const { query, setQuery } = useRoute();
  const { search } = query;
  const page = usePage<Definition>("/v1/flows", { search });
  const tile = (flow: Definition) => (
    <div className="panel" key={flow.name}>
      <Preview name={flow.name} source={flow.source} href={url`#/flows/${flow.name}`} />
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
      <NewFlowLink />
    </div>
  );
  return (
    <PageFrame title={t("Flows")} text={t("What is deployed in the newest release.")} actions={actions}>
      <PagedList
        page={page}
        empty={search ? <Empty icon={Workflow} title={t("Nothing matches")} /> : <FirstSteps />}
      >
        {(flows) => <div className="tiles">{flows.map(tile)}</div>}
      </PagedList>
    </PageFrame>
  );
}
