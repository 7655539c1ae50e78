/** Loaded only for a process without diagram data. */
import { layoutProcess } from "bpmn-auto-layout";
import { type Definitions, type Moddle, type Part, partsOf } from "./model";

type Linked = Part & { incoming?: Part[]; outgoing?: Part[] };

/** A document with this process alone, and a diagram of it. */
export async function layOut(moddle: Moddle, definitions: Definitions, process: Part): Promise<string> {
  const parts: Linked[] = partsOf(process);
  definitions.diagrams = [];
  definitions.rootElements = definitions.rootElements.filter(
    (each) => each === process || !["bpmn:Process", "bpmn:Collaboration"].includes(each.$type),
  );
  for (const part of parts) if (part.$instanceOf("bpmn:Activity")) part.name ||= part.id;
  // The layout goes by the <incoming> and <outgoing> of each element, which the standard leaves optional.
  for (const part of parts.filter((each) => each.$instanceOf("bpmn:FlowNode")))
    Object.assign(part, { incoming: [], outgoing: [] });
  for (const flow of parts) {
    (flow.sourceRef as Linked | undefined)?.outgoing?.push(flow);
    (flow.targetRef as Linked | undefined)?.incoming?.push(flow);
  }
  return layoutProcess((await moddle.toXML(definitions)).xml);
}
