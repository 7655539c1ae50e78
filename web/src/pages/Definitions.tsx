/** What is deployed beside flows: credentials, calendars, rules, notifications and the like. */
import { Blocks, Pencil, Plus } from "lucide-react";
import { Fragment, useState } from "react";
import { useRoute } from "../lib/router";
import { usePermissions } from "../lib/session";
import { DefinitionFooter } from "../releases/DefinitionFooter";
import { EditDialog } from "../releases/EditDialog";
import type { Definition, Origin } from "../releases/types";
import { t, term } from "../text/language";
import { Button, IconButton, SearchBox, Tabs } from "../ui/controls";
import { PagedList, usePage } from "../ui/PagedList";
import { Empty, PageFrame } from "../ui/states";
import { parse } from "../xml/parse";
import { attribute, childrenOf, type Element, textOf } from "../xml/tree";

/** By kind, what a new one begins as. */
const TEMPLATES: Record<string, string> = {
  credential: '<credential name="" type="bearer"\n  url="https://api.example.com" secret="API_TOKEN"/>',
  calendar:
    '<calendar name="" timezone="Europe/Berlin"\n  days="mon-fri" hours="09:00-17:00">\n  <holiday date="12-25"/>\n</calendar>',
  rule: '<rule name="" table="orders" when="insert, update">\n  <condition>true</condition>\n  <fire event=""/>\n</rule>',
  notification: '<notification name="" event="run.failed">\n  <to>ops@example.com</to>\n</notification>',
  event: '<event name=""/>',
  activity: '<activity type="">\n  <script>function onExecute() {}</script>\n</activity>',
  include: '<include name="">\n</include>',
};

const valuesOf = (element: Element) =>
  element.attributes.map(({ name }) => attribute(element, name)).join(" ");

/** Its attributes and children by name, without those that the card's head shows. */
function fieldsOf({ kind, source }: Definition): [string, string[]][] {
  const [root] = childrenOf(parse(source) ?? undefined);
  const fields = new Map<string, string[]>();
  const add = (name: string, value: string) => fields.set(name, [...(fields.get(name) ?? []), value]);
  for (const { name } of root?.attributes ?? []) add(name, attribute(root, name));
  for (const child of childrenOf(root)) add(child.name, textOf(child).trim() || valuesOf(child));
  if (textOf(root).trim()) add("script", textOf(root).trim());
  const shown = [kind === "activity" ? "type" : "name", "description"];
  return [...fields].filter(([name]) => !shown.includes(name) && !/^xmlns|:/.test(name));
}

export function Definitions() {
  const { query, setQuery } = useRoute();
  const { mayDeployShared } = usePermissions();
  const { kind = "credential", search } = query;
  const page = usePage<Definition>("/v1/definitions", { kind, search });
  const [edited, setEdited] = useState<{ title: string; source: string; origin?: Origin }>();
  const begin = () => setEdited({ title: term(`kind_${kind}`), source: TEMPLATES[kind] ?? "" });
  const card = (definition: Definition) => (
    <div className="panel" key={definition.name}>
      <div className="preview">
        <b>{definition.name}</b>
        <span className="muted">{definition.description}</span>
        <dl>
          {fieldsOf(definition).map(([name, values]) => (
            <Fragment key={name}>
              <dt>{term(name === "days" || name === "hours" ? `working_${name}` : name)}</dt>
              <dd title={values.join("\n")}>{values.join(", ")}</dd>
            </Fragment>
          ))}
        </dl>
      </div>
      <DefinitionFooter definition={definition}>
        {mayDeployShared && (
          <IconButton
            icon={Pencil}
            label={t("Edit")}
            onClick={() =>
              setEdited({ title: definition.name, source: definition.source, origin: definition })
            }
          />
        )}
      </DefinitionFooter>
    </div>
  );
  const add = mayDeployShared && (
    <Button icon={Plus} tone="primary" onClick={begin}>
      {t("New")}
    </Button>
  );
  return (
    <PageFrame title={t("Definitions")} text={t("What is deployed beside the flows.")} actions={add}>
      <div className="filters">
        <Tabs
          value={kind}
          onChange={(kind) => setQuery({ kind })}
          options={Object.keys(TEMPLATES).map((each) => [each, term(`kinds_${each}`)])}
        />
        <SearchBox
          label={t("Name or description")}
          value={search}
          onChange={(search) => setQuery({ search })}
        />
      </div>
      <PagedList
        page={page}
        empty={<Empty icon={Blocks} title={search ? t("Nothing matches") : t("Nothing is deployed yet")} />}
      >
        {(definitions) => <div className="tiles">{definitions.map(card)}</div>}
      </PagedList>
      {edited && <EditDialog {...edited} onClose={() => setEdited(undefined)} />}
    </PageFrame>
  );
}
