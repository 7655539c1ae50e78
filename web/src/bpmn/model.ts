/** What the console reads of the objects into which bpmn-js parses a document. */
export interface Part {
  id: string;
  name?: string;
  $type: string;
  $parent?: Part;
  $instanceOf(type: string): boolean;
  flowElements?: Part[];
  loopCharacteristics?: unknown;
  sourceRef?: Part;
  targetRef?: Part;
}

export interface Sketch {
  bpmnElement?: Part;
  label?: Sketch;
  set(name: string, value: undefined): void;
}

export interface Definitions {
  rootElements: Part[];
  diagrams?: { plane?: { planeElement?: Sketch[] } }[];
}

/** The elements and sequence flows of a process, at any depth. */
export const partsOf = (container: Part): Part[] =>
  (container.flowElements ?? []).flatMap((part) => [part, ...partsOf(part)]);

/** The subprocesses around a part, the innermost first. */
export const containersOf = ({ $parent }: Part): Part[] =>
  $parent?.$instanceOf("bpmn:SubProcess") ? [$parent, ...containersOf($parent)] : [];

export interface Moddle {
  fromXML(xml: string): Promise<{ rootElement: Definitions }>;
  toXML(definitions: Definitions): Promise<{ xml: string }>;
}
