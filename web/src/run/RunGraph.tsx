import { useMemo } from "react";
import { Diagram } from "../bpmn/Diagram";
import { isProcess } from "../bpmn/notation";
import { allSteps, flowIn, idOf } from "../flow/steps";
import { Graph } from "../graph/Graph";
import type { Progress } from "../graph/progress";
import { url } from "../lib/api";
import { useResource, useWholeList } from "../lib/resource";
import type { Activity, Flow, Run } from "../lib/types";
import { Pending } from "../ui/states";

interface Props {
  run: Run;
  progress: Progress;
  /** The id of a step, or empty. */
  selected: string;
  onSelect: (id: string) => void;
}

/** The version of the flow that the run follows, with how far it has come. */
export function RunGraph({ run, progress, selected, onSelect }: Props) {
  const definition = useResource<Flow>(url`/v1/runs/${run.id}/flow`, 0, run.version);
  const activities = useWholeList<Activity>("/v1/activities");
  const source = definition.data?.source;
  const flow = useMemo(() => flowIn(source), [source]);
  if (source && isProcess(source))
    return <Diagram process={run.flow} {...{ source, run, progress, selected, onSelect }} />;
  if (!flow || !activities.data)
    return (
      <div className="graph">
        <Pending error={definition.error ?? activities.error} />
      </div>
    );
  return (
    <Graph
      flow={flow}
      activities={activities.data}
      progress={progress}
      selected={selected ? allSteps(flow).find((step) => idOf(step) === selected)?.key : undefined}
      onSelect={(element) => onSelect(idOf(element))}
    />
  );
}
