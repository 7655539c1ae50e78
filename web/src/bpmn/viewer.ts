/** All use of bpmn-js. This file is loaded when the first process is shown. */
import NavigatedViewer from "bpmn-js/lib/NavigatedViewer";
import type Canvas from "diagram-js/lib/core/Canvas";
import type ElementRegistry from "diagram-js/lib/core/ElementRegistry";
import { t } from "../text/language";
import { admitInertMarkup } from "./markup";
import { type Definitions, type Moddle, type Part, partsOf } from "./model";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** An element of the process, as the present plane shows it. */
export interface Shape extends Box {
  part: Part;
  isExpanded: boolean;
}

export interface Listener {
  /** Without an id, it was on no element of the process. */
  onClick(id?: string): void;
  /** At first, and on the way into a collapsed subprocess or out of it. */
  onPlane(shapes: Shape[]): void;
}

export type Drawing = Awaited<ReturnType<typeof draw>>;

const MARGIN = { x: 32, y: 64 };
const READABLE_ZOOM = 0.7;
const COLOURS = ["bioc:fill", "bioc:stroke", "color:background-color", "color:border-color", "color:color"];

admitInertMarkup();

/** A modeller's colours are made for white paper, and would be taken for those of a run. */
function removeColours({ diagrams = [] }: Definitions) {
  for (const sketch of diagrams.flatMap(({ plane }) => plane?.planeElement ?? []))
    for (const colour of COLOURS) for (const each of [sketch, sketch.label]) each?.set(colour, undefined);
}

/** Draws the diagram that has the process. Some have none, or only one inside a call activity. */
async function load(viewer: NavigatedViewer, source: string, name: string) {
  const definitions = (await viewer.get<Moddle>("moddle").fromXML(source)).rootElement;
  const process = definitions.rootElements.find((each) => each.id === name);
  if (!process) throw new Error(t("The process {0} is not in its file.", name));
  const diagram = definitions.diagrams?.find(({ plane }) =>
    plane?.planeElement?.some(({ bpmnElement }) => bpmnElement?.$parent === process),
  );
  removeColours(definitions);
  if (diagram) await viewer.importDefinitions(definitions, diagram);
  const registry = viewer.get<ElementRegistry>("elementRegistry");
  const isDrawn = !process.flowElements?.length || process.flowElements.some(({ id }) => registry.get(id));
  return { definitions, process, isDrawn };
}

async function loadOrLayOut(viewer: NavigatedViewer, source: string, name: string) {
  const { definitions, process, isDrawn } = await load(viewer, source, name);
  if (isDrawn) return { process, isLaidOut: false };
  const { layOut } = await import("./layout");
  const laidOut = await layOut(viewer.get<Moddle>("moddle"), definitions, process);
  return { process: (await load(viewer, laidOut, name)).process, isLaidOut: true };
}

function camera(canvas: Canvas) {
  function centre({ x, y, width, height }: Box, scale: number) {
    const { outer } = canvas.viewbox();
    const [wide, high] = [outer.width / scale, outer.height / scale];
    if (wide && high)
      canvas.viewbox({ x: x + (width - wide) / 2, y: y + (height - high) / 2, width: wide, height: high });
  }
  function fit() {
    const { inner, outer } = canvas.viewbox();
    const scales = [(outer.width - 2 * MARGIN.x) / inner.width, (outer.height - 2 * MARGIN.y) / inner.height];
    centre(inner, Math.max(Math.min(...scales, 1.25), 0.01));
  }
  return {
    fit,
    zoom: (factor: number) => void canvas.zoom(Math.min(canvas.zoom() * factor, 4)),
    /** Moves only if the box is out of sight, or too small to be read. */
    reveal(box: Box) {
      const view = canvas.viewbox();
      const isInSight =
        box.x >= view.x &&
        box.y >= view.y &&
        box.x + box.width <= view.x + view.width &&
        box.y + box.height <= view.y + view.height;
      if (view.scale < READABLE_ZOOM / 2) centre(box, READABLE_ZOOM);
      else if (!isInSight) centre(box, view.scale);
    },
  };
}

/** Follows the canvas as it pans and zooms, for what the console puts on the elements. */
function addLayer(viewer: NavigatedViewer, canvas: Canvas) {
  const layer = Object.assign(document.createElement("div"), { className: "layer" });
  canvas.getContainer().append(layer);
  viewer.on("canvas.viewbox.changed", () => {
    const { x, y, scale } = canvas.viewbox();
    layer.style.transform = `scale(${scale}) translate(${-x}px, ${-y}px)`;
  });
  return layer;
}

const translate = (phrase: string, { element = "" } = {}) =>
  phrase === "Open {element}" ? t("Open {0}", element) : phrase;

export async function draw(container: HTMLElement, source: string, name: string, listener: Listener) {
  const viewer = new NavigatedViewer({
    container,
    canvas: { deferUpdate: false },
    bpmnRenderer: {
      defaultFillColor: "var(--paper)",
      defaultStrokeColor: "currentColor",
      defaultLabelColor: "var(--ink)",
    },
    additionalModules: [{ translate: ["value", translate] }],
  });
  const canvas = viewer.get<Canvas>("canvas");
  const registry = viewer.get<ElementRegistry>("elementRegistry");
  try {
    const { process, isLaidOut } = await loadOrLayOut(viewer, source, name);
    const parts = new Map(partsOf(process).map((part) => [part.id, part]));
    const isNode = (id: string) => !!parts.get(id)?.$instanceOf("bpmn:FlowNode");
    const layer = addLayer(viewer, canvas);
    const view = camera(canvas);
    function showPlane() {
      const shapes = registry
        .filter((each) => isNode(each.id) && canvas.findRoot(each) === canvas.getRootElement())
        .map(({ x, y, width, height, businessObject, collapsed }) => {
          const part = businessObject as Part;
          return { x, y, width, height, part, isExpanded: part.$instanceOf("bpmn:SubProcess") && !collapsed };
        });
      view.fit();
      listener.onPlane(shapes.sort((a, b) => a.x - b.x || a.y - b.y));
    }
    showPlane();
    viewer.on("root.set", 1, showPlane);
    viewer.on("element.click", ({ element }: { element: { id: string; labelTarget?: { id: string } } }) => {
      const { id } = element.labelTarget ?? element;
      listener.onClick(isNode(id) ? id : undefined);
    });
    const sizes = new ResizeObserver(() => canvas.resized());
    sizes.observe(container);
    return {
      ...view,
      parts,
      layer,
      isLaidOut,
      /** Gives an element or flow its state, by which the style sheet colours it. */
      paint(id: string, state = "") {
        if (registry.get(id)) registry.getGraphics(id).dataset.state = state;
      },
      close() {
        sizes.disconnect();
        viewer.destroy();
      },
    };
  } catch (error) {
    viewer.destroy();
    throw error;
  }
}
