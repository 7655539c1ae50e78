import {
  Background,
  type Node,
  Panel,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
  useStore,
  ViewportPortal,
} from "@xyflow/react";
import { Maximize, Minus, Plus } from "lucide-react";
import { type FocusEvent, type KeyboardEvent, useEffect, useMemo, useRef, useState } from "react";
import { flagOf, idOf } from "../flow/steps";
import type { Activity, Diagnostic } from "../lib/types";
import { language, resultInWords, t, term } from "../text/language";
import { IconButton } from "../ui/controls";
import { attribute, type Element } from "../xml/tree";
import type { Figures } from "./figures";
import { Finder } from "./Finder";
import { focusStep } from "./focus";
import { type Box, type Drawing, layOut } from "./layout";
import { countOf, type Progress, stateOf } from "./progress";
import { type SlotActions, Slots } from "./Slots";
import { SelectContext, type StepData, StepNode } from "./StepNode";
import { Wires } from "./Wires";

interface Props {
  flow: Element;
  activities: Activity[];
  selected?: number;
  onSelect: (element: Element) => void;
  progress?: Progress;
  figures?: Figures;
  problems?: (Diagnostic & { step?: number })[];
  editing?: SlotActions;
}

const NODE_TYPES = { step: StepNode };
const MARGIN = 40;
const READABLE_ZOOM = 0.8;
const SEARCHED_FROM_BOXES = 8;

/** React Flow's own are in English, and about keys that are switched off here. */
const NO_KEY_HINTS = { "node.a11yDescription.keyboardDisabled": "", "edge.a11yDescription.default": "" };

const nameOfLane = (results: string) =>
  results === "*" ? t("otherwise") : results.split(", ").map(resultInWords).join(", ");

function labelOf(aside: Element): string {
  if (aside.name !== "watch") return attribute(aside, "code") || term(aside.name);
  if (flagOf(aside, "interrupt", true)) return t("Interrupts");
  return flagOf(aside, "repeat", false) ? t("Beside, each time") : t("Beside");
}

function boundsOf({ boxes }: Drawing) {
  const [x, y] = [Math.min(...boxes.map((box) => box.x)), Math.min(...boxes.map((box) => box.y))];
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - x + MARGIN;
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) - y };
}

/** Opens at a size that can be read, and pans when another box comes into `focus` out of sight. */
function useCamera(drawing: Drawing, focus: Box | undefined) {
  const { setViewport, getViewport, viewportInitialized } = useReactFlow();
  const width = useStore((state) => state.width);
  const height = useStore((state) => state.height);
  const shown = useRef<{ key?: number }>(null);
  useEffect(() => {
    if (
      !viewportInitialized ||
      !width ||
      !height ||
      (shown.current && shown.current.key === focus?.element?.key)
    )
      return;
    const view = { ...getViewport() };
    if (!shown.current) {
      const all = boundsOf(drawing);
      const fit = Math.min((width - MARGIN) / all.width, (height - 2 * MARGIN) / all.height);
      view.zoom = Math.min(Math.max(fit, READABLE_ZOOM), 1);
      view.x = all.width * view.zoom > width ? width / 2 : width / 2 - (all.x + all.width / 2) * view.zoom;
      view.y = MARGIN - all.y * view.zoom;
    }
    if (focus) {
      const into = (start: number, size: number, room: number, margin: number) =>
        Math.max(margin - start, Math.min(0, room - margin - start - size));
      view.x += into(focus.x * view.zoom + view.x, focus.width * view.zoom, width, MARGIN / 2);
      view.y += into(focus.y * view.zoom + view.y, (focus.height + 2 * MARGIN) * view.zoom, height, MARGIN);
    }
    void setViewport(view, { duration: shown.current ? 200 : 0 });
    shown.current = { key: focus?.element?.key };
  }, [drawing, focus, width, height, viewportInitialized, getViewport, setViewport]);
}

function Canvas({ flow, activities, selected, onSelect, progress, figures, problems, editing }: Props) {
  const isEditable = !!editing;
  const drawing = useMemo(
    () => layOut(flow, activities, isEditable, progress),
    [flow, activities, isEditable, progress],
  );
  const { zoomIn, zoomOut, fitBounds, getZoom, setCenter, screenToFlowPosition } = useReactFlow();
  const [isDragging, setDragging] = useState(false);
  const isPresent = (box: Box) =>
    progress && ["present", "failed"].includes(stateOf(progress, idOf(box.element)) ?? "");
  useCamera(
    drawing,
    drawing.boxes.find((box) => box.element && box.element.key === selected) ??
      drawing.boxes.findLast(isPresent),
  );

  /** The canvas does not scroll, so it has to pan to what the Tab key reaches. */
  function reveal({ target, currentTarget }: FocusEvent) {
    const [{ x, y, right, bottom }, view] = [
      target.getBoundingClientRect(),
      currentTarget.getBoundingClientRect(),
    ];
    const isInSight = x >= view.x && y >= view.y && right <= view.right && bottom <= view.bottom;
    if (isInSight || !target.matches(":focus-visible")) return;
    const centre = screenToFlowPosition({ x: (x + right) / 2, y: (y + bottom) / 2 });
    void setCenter(centre.x, centre.y, { zoom: getZoom() });
  }

  const elements = drawing.boxes.flatMap((box) => box.element ?? []);
  const tabStop = elements.find((each) => each.key === selected) ?? flow;
  function goTo(element: Element) {
    if (element.key !== selected) onSelect(element);
    focusStep(element);
  }
  /** The boxes are one stop of the Tab key, and the arrows go through them in the order of the text. */
  function onKeyDown(event: KeyboardEvent) {
    const key = (event.target as HTMLElement).closest<HTMLElement>(".react-flow__node")?.dataset.id;
    const index = elements.findIndex((each) => String(each.key) === key);
    const wanted = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: elements.length - 1 }[event.key];
    const next = index < 0 || event.altKey || wanted === undefined ? undefined : elements[wanted];
    if (!next) return;
    event.preventDefault();
    goTo(next);
  }

  const nodes = drawing.boxes.map(({ element, x, y, width, height, isReached }): Node<StepData> => {
    const own = problems?.filter((each) => element && each.step === element.key) ?? [];
    const worst = own.find((each) => each.severity === "error") ?? own[0];
    const data = {
      element,
      isSelected: !!element && element.key === selected,
      isTabStop: element === tabStop,
      isDimmed: !!progress && !isReached,
      isMovable: isEditable,
      state: progress && stateOf(progress, idOf(element)),
      count: progress && countOf(progress, idOf(element)),
      figures: figures?.get(idOf(element)),
      severity: worst?.severity,
      problem: worst?.message,
    };
    return {
      id: String(element?.key ?? `end${x}`),
      type: "step",
      position: { x, y },
      width,
      height,
      measured: { width, height },
      data,
    };
  });

  return (
    <SelectContext value={onSelect}>
      <ReactFlow
        className={isDragging ? "dragging-step" : ""}
        nodes={nodes}
        nodeTypes={NODE_TYPES}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        elementsSelectable={false}
        deleteKeyCode={null}
        ariaLabelConfig={NO_KEY_HINTS}
        panActivationKeyCode={null}
        zoomOnDoubleClick={false}
        panOnScroll
        minZoom={0.05}
        maxZoom={1.5}
        attributionPosition="bottom-right"
        onFocus={reveal}
        onKeyDown={onKeyDown}
        onPaneClick={() => onSelect(flow)}
        onDragStart={() => setDragging(true)}
        onDragEnd={() => setDragging(false)}
        onDrop={() => setDragging(false)}
      >
        <Background gap={20} size={1.4} />
        <ViewportPortal>
          <Wires drawing={drawing} />
          {drawing.labels.map(({ at: [left, top], text, aside }, index) => (
            <span
              key={index}
              className={`lane-label ${aside?.name ?? ""}`}
              style={{ left, top }}
              title={aside ? undefined : nameOfLane(text)}
            >
              {aside ? labelOf(aside) : nameOfLane(text)}
            </span>
          ))}
          {editing && <Slots flow={flow} drawing={drawing} selected={selected} actions={editing} />}
        </ViewportPortal>
        {elements.length >= SEARCHED_FROM_BOXES && (
          <Panel position="top-left">
            <Finder steps={elements} onFind={goTo} />
          </Panel>
        )}
        <Panel position="bottom-left" className="zoom">
          <IconButton icon={Plus} label={t("Zoom in")} onClick={() => void zoomIn({ duration: 150 })} />
          <IconButton icon={Minus} label={t("Zoom out")} onClick={() => void zoomOut({ duration: 150 })} />
          <IconButton
            icon={Maximize}
            label={t("Show the whole flow")}
            onClick={() => void fitBounds(boundsOf(drawing), { duration: 200 })}
          />
        </Panel>
      </ReactFlow>
    </SelectContext>
  );
}

export function Graph(props: Props) {
  return (
    <div className="graph">
      <ReactFlowProvider key={language.get()}>
        <Canvas {...props} />
      </ReactFlowProvider>
    </div>
  );
}
