import { CircleCheck, CodeXml, Download, FolderOpen, Play, Redo2, Rocket, Undo2 } from "lucide-react";
import { useCallback, useMemo, useRef, useState } from "react";
import { activitiesIn, definitionsOf } from "../flow/steps";
import { request, url } from "../lib/api";
import { replaceAddress, useLeavingQuestion } from "../lib/router";
import { usePermissions } from "../lib/session";
import type { Activity, Flow } from "../lib/types";
import { StartDialog } from "../run/dialogs";
import { t, worded } from "../text/language";
import { Button, IconButton, Tabs } from "../ui/controls";
import { Empty, useTitle } from "../ui/states";
import { perform, toast } from "../ui/Toasts";
import { decodeFile } from "../xml/parse";
import { attribute, type Element, offsetOf, pathTo } from "../xml/tree";
import { Designer } from "./Designer";
import { useDraft } from "./draft";
import { type Problem, useProblems } from "./problems";
import { useShortcuts } from "./shortcuts";
import { Source } from "./Source";

interface Props {
  source: string;
  /** The deployed flow that is being edited. */
  origin?: string;
  flows: Flow[];
  activities: Activity[];
  triggers: Activity[];
}

function download(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/xml" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function Problems({
  problems,
  isChecked,
  onShow,
}: {
  problems: Problem[];
  isChecked: boolean;
  onShow: (problem: Problem) => void;
}) {
  return (
    <footer className="problems" aria-label={t("Problems")} aria-busy={!isChecked}>
      {problems.length === 0 && (
        <p>
          <CircleCheck />
          {isChecked ? t("No problems") : t("Checking…")}
        </p>
      )}
      {problems.map((problem, index) => (
        <button key={index} className={problem.severity} onClick={() => onShow(problem)}>
          <b className="mono">
            {worded(problem, "file")} {problem.line}:{problem.column}
          </b>
          {problem.message}
        </button>
      ))}
    </footer>
  );
}

export function Editor({ source, origin, flows, triggers, activities: deployedActivities }: Props) {
  const { mayDeploy, mayOperate } = usePermissions(origin);
  const { text, document, edit, setText, undo, redo } = useDraft(source);
  const { problems, isChecked } = useProblems(document, text, mayDeploy);
  const [savedText, setSavedText] = useState(source);
  const [tab, setTab] = useState<"graph" | "xml">("graph");
  const [selected, setSelected] = useState<number>();
  const [isStarting, setStarting] = useState(false);
  const select = useCallback((element: Element) => setSelected(element.key), []);
  const sourceArea = useRef<HTMLTextAreaElement>(null);
  const fileInput = useRef<HTMLInputElement>(null);

  const activities = useMemo(() => {
    const all = [...deployedActivities, ...(document ? activitiesIn(document) : [])];
    return [...new Map(all.map((activity) => [activity.type, activity])).values()];
  }, [deployedActivities, document]);
  const path = document ? pathTo(document, selected) : [];
  const ownFlows = document ? definitionsOf(document, "flow") : [];
  const flow = ownFlows.find((each) => path.includes(each)) ?? ownFlows[0];
  const name = attribute(flow, "name");
  const deployed = flows.find((each) => each.name === name);
  const isChanged = text !== savedText;
  const isDeployed = !isChanged && !!origin;
  useTitle(name || t("New flow"));
  useLeavingQuestion(isChanged ? t("Leave, and lose the changes that are not deployed?") : null);

  async function deploy() {
    if (deployed && name !== origin && !confirm(t("A flow named {0} is deployed already. Replace it?", name)))
      return;
    const { release } = await request<{ release: number }>("POST", "/v1/definitions", text);
    setSavedText(text);
    toast(t("Deployed as release {0}", release));
    if (name) replaceAddress(url`/flows/${name}`);
  }
  function show(problem: Problem) {
    if (tab === "graph" && problem.step) return setSelected(problem.step);
    setTab("xml");
    requestAnimationFrame(() => {
      const offset = offsetOf(sourceArea.current?.value ?? "", problem.line, problem.column);
      sourceArea.current?.setSelectionRange(offset, offset);
      sourceArea.current?.focus();
    });
  }
  async function open(input: HTMLInputElement) {
    const file = input.files?.[0];
    if (file) setText(decodeFile(new Uint8Array(await file.arrayBuffer())));
    input.value = "";
  }
  useShortcuts({
    "mod+z": undo,
    "mod+shift+z": redo,
    "mod+y": redo,
    "mod+s": mayDeploy && (() => perform(deploy())),
  });

  return (
    <div className="workspace">
      <header>
        <a href="#/flows" className="crumb">
          {t("Flows")}
        </a>
        <h1>{name || "…"}</h1>
        {isDeployed ? (
          <span className="status completed">{t("Version {0}", deployed?.version ?? "…")}</span>
        ) : (
          <span className="status waiting">{t("Not deployed")}</span>
        )}
        {ownFlows.length > 1 && (
          <select
            aria-label={t("Flow")}
            value={flow?.key}
            onChange={(event) => setSelected(Number(event.target.value))}
          >
            {ownFlows.map((each) => (
              <option key={each.key} value={each.key}>
                {attribute(each, "name")}
              </option>
            ))}
          </select>
        )}
        <div className="buttons">
          <Tabs
            value={tab}
            onChange={setTab}
            options={[
              ["graph", t("Graph")],
              ["xml", "XML"],
            ]}
          />
          {mayDeploy && (
            <>
              <IconButton icon={Undo2} label={t("Undo")} disabled={!undo} onClick={undo} />
              <IconButton icon={Redo2} label={t("Redo")} disabled={!redo} onClick={redo} />
              <IconButton
                icon={FolderOpen}
                label={t("Open a file")}
                onClick={() => fileInput.current?.click()}
              />
              <input
                ref={fileInput}
                type="file"
                accept=".xml"
                hidden
                onChange={(event) => perform(open(event.target))}
              />
            </>
          )}
          <IconButton
            icon={Download}
            label={t("Download")}
            onClick={() => download(`${name || "flow"}.xml`, text)}
          />
          {mayOperate && (
            <Button
              icon={Play}
              tone={isDeployed ? "primary" : undefined}
              disabled={!isDeployed || !flow}
              onClick={() => setStarting(true)}
            >
              {t("Start a run")}
            </Button>
          )}
          {mayDeploy && (
            <Button
              icon={Rocket}
              tone={isDeployed ? undefined : "primary"}
              disabled={isDeployed}
              onClick={() => perform(deploy())}
            >
              {t("Deploy")}
            </Button>
          )}
        </div>
      </header>
      {tab === "xml" ? (
        <Source
          ref={sourceArea}
          text={text}
          problems={problems}
          isReadOnly={!mayDeploy}
          onChange={(typed) => setText(typed, "xml")}
        />
      ) : document && flow ? (
        <Designer
          key={flow.key}
          {...{ document, flow, activities, triggers, problems, edit, select }}
          step={path.at(-1) ?? flow}
          isReadOnly={!mayDeploy}
        />
      ) : (
        <Empty
          icon={CodeXml}
          title={t("There is no flow to draw")}
          text={t("The XML has a mistake, or holds no flow. Nothing that you typed is lost.")}
        >
          <Button onClick={() => setTab("xml")}>{t("Show the XML")}</Button>
        </Empty>
      )}
      {mayDeploy && <Problems problems={problems} isChecked={isChecked} onShow={show} />}
      {isStarting && flow && (
        <StartDialog flow={flow} activities={activities} onClose={() => setStarting(false)} />
      )}
    </div>
  );
}
