import { CodeXml, Play, Redo2, Rocket, Undo2 } from "lucide-react";
import { useCallback, useEffect, useMemo, useRef, useState } from "react";
import { activitiesIn, definitionsOf } from "../flow/steps";
import { url } from "../lib/api";
import { mayLeave, replaceAddress, useLeavingQuestion } from "../lib/router";
import { usePermissions } from "../lib/session";
import type { Activity } from "../lib/types";
import { deploy, needsConsent, originFor, type Review, review, type Work } from "../releases/review";
import { ReviewDialog } from "../releases/ReviewDialog";
import { t } from "../text/language";
import { Button, IconButton, Tabs } from "../ui/controls";
import { Empty, useTitle } from "../ui/states";
import { perform } from "../ui/Toasts";
import { attribute, type Element, pathTo } from "../xml/tree";
import { Code } from "./Code";
import { Overtaken, useDeployed } from "./deployed";
import { Designer } from "./Designer";
import { DraftList } from "./DraftList";
import { addressOf, type Draft, type KeptDraft, originOf, useKeeping } from "./drafts";
import { DownloadButton, OpenButton } from "./files";
import { useHistory } from "./history";
import { ProblemList } from "./ProblemList";
import { type Problem, useProblems } from "./problems";
import { useShortcuts } from "../lib/shortcuts";
import { StartDialog } from "./StartDialog";

interface Props {
  first: Draft | KeptDraft;
  activities: Activity[];
  triggers: Activity[];
  /** Puts another editor in its place. */
  onOpen: (draft: Draft) => void;
}

/** Keeps the changes in the browser, and their id in the address, so that a reload finds them. */
function useSafety(draft: Draft, first: Props["first"]) {
  const id = useKeeping(draft, "id" in first ? first : undefined);
  const isUntouched = draft.text === first.text && !draft.origins.length && !id && !first.file;
  const address = isUntouched ? undefined : addressOf(draft, id ?? undefined);
  useEffect(() => {
    if (address) replaceAddress(address);
  }, [address]);
  const question =
    id === null
      ? t("Leave, and lose the changes that are not deployed?")
      : t("Leave? Your changes are not deployed. They stay in this browser as a draft.");
  useLeavingQuestion(draft.text === draft.savedText ? null : question);
  return id;
}

export function Editor({ first, triggers, activities: deployedActivities, onOpen }: Props) {
  const { mayDeploy, mayOperate } = usePermissions(originOf(first));
  const { text, document, edit, setText, undo, redo, replace } = useHistory(first.text);
  const [{ savedText, origins }, setSaved] = useState<Work>(first);
  const check = useProblems(document, text, mayDeploy);
  const [tab, setTab] = useState<"graph" | "xml">("graph");
  const [selected, setSelected] = useState<number>();
  const [shown, setShown] = useState<Problem>();
  const [question, setQuestion] = useState<Review>();
  const [isStarting, setStarting] = useState(false);
  const select = useCallback((element: Element) => setSelected(element.key), []);
  const deployButton = useRef<HTMLButtonElement>(null);

  const activities = useMemo(() => {
    const all = [...deployedActivities, ...(document ? activitiesIn(document) : [])];
    return [...new Map(all.map((activity) => [activity.type, activity])).values()];
  }, [deployedActivities, document]);
  const path = document ? pathTo(document, selected) : [];
  const ownFlows = document ? definitionsOf(document, "flow") : [];
  const flow = ownFlows.find((each) => path.includes(each)) ?? ownFlows[0];
  const name = attribute(flow, "name");
  const draft = useMemo(
    () => ({ name: name || first.name, text, savedText, origins, file: first.file }),
    [name, text, savedText, origins, first],
  );
  const draftId = useSafety(draft, first);
  const origin = originFor(origins, { kind: "flow", name });
  const deployed = useDeployed(origin);
  const isChanged = text !== savedText;
  const isOvertaken = deployed !== undefined && deployed?.version !== origin?.version;
  const isDeployed = !!origin && !isChanged && !isOvertaken;
  useTitle(name || t("New flow"));

  async function tryToDeploy() {
    const found = await review(draft);
    if (needsConsent(found)) setQuestion(found);
    else setSaved(await deploy(found, []));
  }
  function keepBoth(both: Work) {
    replace(both.text);
    setSaved(both);
    setQuestion(undefined);
  }
  function show(problem: Problem) {
    if (tab === "graph" && problem.step) return setSelected(problem.step);
    setTab("xml");
    setShown(problem.file ? undefined : { ...problem });
  }
  useShortcuts({
    "mod+z": undo,
    "mod+shift+z": redo,
    "mod+y": redo,
    "mod+s": mayDeploy && (() => deployButton.current?.click()),
  });

  return (
    <div className="workspace">
      <header>
        <a href="#/flows" className="crumb">
          {t("Flows")}
        </a>
        <h1>{name || "…"}</h1>
        <span className={`status ${isDeployed ? "completed" : "waiting"}`}>
          {isDeployed ? t("Version {0}", origin.version) : t("Not deployed")}
        </span>
        {origin && <a href={url`#/releases?kind=flow&name=${name}`}>{t("Versions")}</a>}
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
            onChange={(next) => {
              setTab(next);
              setShown(undefined);
            }}
            options={[
              ["graph", t("Graph")],
              ["xml", "XML"],
            ]}
          />
          {mayDeploy && (
            <>
              <IconButton icon={Undo2} label={t("Undo")} disabled={!undo} onClick={undo} />
              <IconButton icon={Redo2} label={t("Redo")} disabled={!redo} onClick={redo} />
              <OpenButton onOpen={(file) => (draftId !== null || mayLeave()) && onOpen(file)} />
            </>
          )}
          <DownloadButton draft={draft} />
          {mayOperate && (
            <Button
              icon={Play}
              tone={isDeployed ? "primary" : undefined}
              disabled={!isDeployed}
              onClick={() => setStarting(true)}
            >
              {t("Start a run")}
            </Button>
          )}
          {mayDeploy && (
            <Button
              ref={deployButton}
              icon={Rocket}
              tone={isDeployed ? undefined : "primary"}
              onClick={() => perform(tryToDeploy())}
            >
              {t("Deploy")}
            </Button>
          )}
        </div>
      </header>
      {isOvertaken && <Overtaken deployed={deployed} onOpen={isChanged ? undefined : onOpen} />}
      {draftId === null && (
        <p className="notice error">{t("This browser cannot keep your changes. Deploy or download them.")}</p>
      )}
      {!isChanged && !first.file && <DraftList beside={draft} />}
      {tab === "xml" ? (
        <Code
          language="xml"
          label="XML"
          text={text}
          marks={check.marks}
          shown={shown}
          isReadOnly={!mayDeploy}
          onChange={(typed) => setText(typed, "xml")}
        />
      ) : document && flow ? (
        <Designer
          key={flow.key}
          {...{ document, flow, activities, triggers, edit, select }}
          problems={check.problems}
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
      {mayDeploy && <ProblemList check={check} isInWords={tab === "graph"} onShow={show} />}
      {isStarting && deployed && (
        <StartDialog flow={deployed} activities={activities} onClose={() => setStarting(false)} />
      )}
      {question && (
        <ReviewDialog
          review={question}
          onDeployed={setSaved}
          onMerged={keepBoth}
          onClose={() => setQuestion(undefined)}
        />
      )}
    </div>
  );
}
