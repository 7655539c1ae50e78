/** Lays a flow out from its structure: steps go down a spine, and results and branches get lanes beside it. */
import { holdsSteps, isBare, kindOf, listsOf } from "../flow/grammar";
import { allSteps, flagOf, idOf, openResults, resultsOf, stepsOf, typeOf } from "../flow/steps";
import type { Activity } from "../lib/types";
import type { Slot } from "../xml/edit";
import { attribute, childrenOf, type Element } from "../xml/tree";
import type { Progress } from "./progress";

export type Point = [x: number, y: number];
export interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
}
export interface Box extends Rectangle {
  /** Without one, it is the flow's own end. */
  element?: Element;
  isReached: boolean;
}
export interface Wire {
  points: Point[];
  isTaken: boolean;
  kind?: "arrow" | "jump";
}
export interface Drawing {
  boxes: Box[];
  wires: Wire[];
  frames: Rectangle[];
  /** `aside` is the element of a lane that is off the usual way, such as a catch. */
  labels: { at: Point; text: string; aside?: Element }[];
  slots: { at: Point; slot: Slot; list: Element; after?: Element }[];
}

const CARD = { width: 264, height: 62 };
const PILL = { width: 148, height: 34 };
const LANE_GAP = 32;
const BARE_LANE_HALF = 48;
const FRAME_PADDING = 16;
const FORK_DROP = 20;
const LABEL_DROP = 24;
const STOP_HALF = 10;

interface Lane {
  /** Without one, the lane is the way on for the results that have no steps. */
  list?: Element;
  results: string[];
}

/** How far something reaches to either side of its spine. */
interface Extent {
  left: number;
  right: number;
}

/** Where the line has got to. It is not open after a goto or an end. */
interface Cursor {
  y: number;
  isOpen: boolean;
  isTaken: boolean;
}

const ASIDES = ["watch", "undo", "catch"];
const isAside = (list?: Element) => !!list && ASIDES.includes(list.name);

/** Whether the flow goes on after its step once this list has ended. */
const leadsOn = (list?: Element) =>
  list?.name !== "undo" && (list?.name !== "watch" || flagOf(list, "interrupt", true));

const hasBody = (step: Element) => holdsSteps(kindOf(step.name));
const sizeOf = (element?: Element) => (!element || isBare(kindOf(element.name)) ? PILL : CARD);

class Layout {
  readonly drawing: Drawing = { boxes: [], wires: [], frames: [], labels: [], slots: [] };
  private readonly extents = new Map<Element, Extent>();

  constructor(
    private readonly activities: Activity[],
    private readonly gap: number,
    private readonly progress?: Progress,
  ) {}

  private lanesOf(step: Element): Lane[] {
    const all = listsOf(step).map((list) => ({ list, results: list.name === "on" ? resultsOf(list) : [] }));
    const asides = ASIDES.flatMap((name) => all.filter(({ list }) => list.name === name));
    const lanes: Lane[] = all.filter(({ list }) => !isAside(list));
    if (hasBody(step)) lanes.unshift({ list: step, results: [] });
    if (step.name === "task" && all.length > 0) {
      const results = openResults(step, this.activities);
      if (results.length) lanes.unshift({ results });
    }
    return [...lanes, ...asides];
  }

  extentOf(list?: Element): Extent {
    if (!list) return { left: BARE_LANE_HALF, right: BARE_LANE_HALF };
    let extent = this.extents.get(list);
    if (!extent) {
      const reaches = stepsOf(list).map((step) => this.spread(step));
      const padding = hasBody(list) ? FRAME_PADDING : 0;
      const widest = (side: keyof Extent) =>
        Math.max(BARE_LANE_HALF, ...reaches.map((each) => each[side])) + padding;
      this.extents.set(list, (extent = { left: widest("left"), right: widest("right") }));
    }
    return extent;
  }

  /** Branches are centred under their step. Otherwise the first lane stays on the spine. */
  private spread(step: Element) {
    let edge = 0;
    const placed = this.lanesOf(step).map((lane, index) => {
      const extent = this.extentOf(lane.list);
      const offset = index === 0 ? 0 : edge + LANE_GAP + extent.left;
      edge = offset + extent.right;
      return { ...lane, ...extent, offset };
    });
    const shift = (placed.findLast((lane) => lane.list?.name === "branch")?.offset ?? 0) / 2;
    const half = sizeOf(step).width / 2;
    return {
      lanes: placed.map((lane) => ({ ...lane, offset: lane.offset - shift })),
      left: Math.max(half, (placed[0]?.left ?? 0) + shift),
      right: Math.max(half, edge - shift),
    };
  }

  box(element: Element | undefined, x: number, y: number, isReached: boolean): number {
    const size = sizeOf(element);
    this.drawing.boxes.push({ element, x: x - size.width / 2, y, ...size, isReached });
    return y + size.height;
  }

  wire(isTaken: boolean, points: Point[], kind?: Wire["kind"]) {
    this.drawing.wires.push({ points, isTaken, kind });
  }

  /** Draws a list's steps, and the stretch of line after the last. */
  list(list: Element, x: number, cursor: Cursor): Cursor {
    const steps = stepsOf(list);
    // What a shortened history has lost lies on the way to what it still has.
    const lastKnown = this.progress?.hasGap ? steps.findLastIndex((step) => this.hasRun(step)) : -1;
    for (const [index, step] of [...steps, undefined].entries()) {
      if (!step && !cursor.isOpen) break;
      if (index <= lastKnown && cursor.isOpen) cursor = { ...cursor, isTaken: true };
      const y = cursor.y + this.gap;
      if (cursor.isOpen)
        this.wire(
          cursor.isTaken,
          [
            [x, cursor.y],
            [x, y],
          ],
          step && "arrow",
        );
      this.drawing.slots.push({
        at: [x, y - this.gap / 2 - 2],
        slot: { parent: list.key, before: step?.key },
        list,
        after: steps[index - 1],
      });
      cursor = step ? this.step(step, x, y, cursor.isTaken) : { ...cursor, y };
    }
    return cursor;
  }

  private hasRun(step: Element): boolean {
    return [step, ...allSteps(step)].some((each) => this.progress?.steps.has(idOf(each)));
  }

  /** The run has not got past a block while one of its passes or branches waits or has failed. */
  private holdsRun(block: Element): boolean {
    const ids = (hasBody(block) ? stepsOf(block) : childrenOf(block, "branch"))
      .flatMap((part) => [part, ...allSteps(part)])
      .map(idOf);
    return ids.some((id) => this.progress?.present.has(id) || this.progress?.failedTask === id);
  }

  private isLaneTaken(step: Element, lane: Lane, isReached: boolean): boolean {
    const trace = this.progress?.steps.get(idOf(step));
    const hasRun = !!lane.list && allSteps(lane.list).some((each) => this.progress?.steps.has(idOf(each)));
    const isOnlyCatch = childrenOf(step, "catch").length === 1;
    if (lane.list?.name === "catch")
      return hasRun || (isOnlyCatch && !!trace?.hasFailed && this.progress?.failedTask !== idOf(step));
    if (lane.list?.name === "undo") return hasRun || trace?.lastEvent === "undoing";
    if (step.name !== "task") return isReached;
    const named = childrenOf(step, "on")
      .flatMap(resultsOf)
      .map((result) => result.toLowerCase());
    const own = lane.results.map((result) => result.toLowerCase());
    return [...(trace?.results ?? [])].some((result) =>
      named.includes(result) ? own.includes(result) : !lane.list || own.includes("*"),
    );
  }

  private step(step: Element, x: number, y: number, isLedTo: boolean): Cursor {
    const trace = this.progress?.steps.get(idOf(step));
    const isReached = isLedTo || !!trace;
    const bottom = this.box(step, x, y, isReached);
    if (step.name === "goto" || step.name === "end") return { y: bottom, isOpen: false, isTaken: false };
    const { lanes } = this.spread(step);
    const isOver =
      step.name === "compensate" ? isReached && !this.progress?.isUndoing : !!trace?.results.size;
    if (!lanes.length) return { y: bottom, isOpen: typeOf(step) !== "fail", isTaken: isOver };

    const forkY = bottom + FORK_DROP;
    const ends = lanes.map((lane) => {
      const laneX = x + lane.offset;
      const aside = isAside(lane.list) ? lane.list : undefined;
      const text = childrenOf(step, "on").length > 0 ? lane.results.join(", ") : "";
      const top = forkY + (step.name === "task" || aside ? LABEL_DROP + 10 : 10);
      const start = { y: top, isOpen: true, isTaken: this.isLaneTaken(step, lane, isReached) };
      this.wire(start.isTaken, [
        [x, bottom],
        [x, forkY],
        [laneX, forkY],
        [laneX, top],
      ]);
      if (text || aside) this.drawing.labels.push({ at: [laneX, forkY + LABEL_DROP - 2], text, aside });
      const end = lane.list ? this.list(lane.list, laneX, start) : start;
      if (lane.list === step)
        this.drawing.frames.push({
          x: laneX - lane.left,
          y: forkY,
          width: lane.left + lane.right,
          height: end.y - forkY + 6,
        });
      if (end.isOpen && !leadsOn(lane.list))
        this.wire(end.isTaken, [
          [laneX - STOP_HALF, end.y],
          [laneX + STOP_HALF, end.y],
        ]);
      const isOpen = end.isOpen && leadsOn(lane.list);
      return {
        y: end.y,
        isOpen,
        isTaken: isOpen && end.isTaken,
        x: laneX,
        isBranch: lane.list?.name === "branch",
      };
    });

    const joinY = Math.max(...ends.map((end) => end.y + (end.isOpen ? 10 : FORK_DROP)));
    const open = ends.filter((end) => end.isOpen);
    for (const end of open)
      this.wire(end.isTaken, [
        [end.x, end.y],
        [end.x, joinY],
        [x, joinY],
        [x, joinY + 10],
      ]);
    const awaitsAll = step.name === "parallel" && attribute(step, "wait").toLowerCase() !== "first";
    const isThrough = awaitsAll
      ? ends.every((end) => end.isTaken || !end.isBranch) || ends.some((end) => end.isTaken && !end.isBranch)
      : ends.some((end) => end.isTaken);
    return {
      y: joinY + 10,
      isOpen: open.length > 0,
      isTaken: !this.holdsRun(step) && (isThrough || (step.name !== "task" && !!trace?.results.size)),
    };
  }

  /** Each goto's arrow goes round the right of all that lies between it and its target. */
  jumps() {
    const { boxes } = this.drawing;
    const channels: Rectangle[] = [];
    for (const from of boxes.filter((box) => box.element?.name === "goto")) {
      const target = attribute(from.element, "task");
      const to = target && boxes.find((box) => idOf(box.element) === target);
      if (!to) continue;
      const [fromY, toY] = [from.y + from.height / 2, to.y + to.height / 2];
      const [top, bottom] = [Math.min(fromY, toY), Math.max(fromY, toY)];
      const between = [...boxes, ...channels].filter((box) => box.y <= bottom && box.y + box.height >= top);
      const x = Math.max(...between.map((box) => box.x + box.width)) + 26;
      channels.push({ x, y: top, width: -12, height: bottom - top });
      this.wire(
        from.isReached,
        [
          [from.x + from.width, fromY],
          [x, fromY],
          [x, toY],
          [to.x + to.width, toY],
        ],
        "jump",
      );
    }
  }
}

/** An editable drawing has room for a button between steps. */
export function layOut(
  flow: Element,
  activities: Activity[],
  isEditable: boolean,
  progress?: Progress,
): Drawing {
  const layout = new Layout(activities, isEditable ? 48 : 30, progress);
  const isTaken = !!progress;
  const triggers = childrenOf(flow, "trigger");
  triggers.forEach((trigger, index) => {
    const x = (index - (triggers.length - 1) / 2) * (CARD.width + LANE_GAP);
    const bottom = layout.box(trigger, x, -CARD.height - 44, isTaken);
    layout.wire(
      false,
      [
        [x, bottom],
        [x, -24],
        [0, -24],
        [0, 0],
      ],
      "arrow",
    );
  });
  const end = layout.list(flow, 0, { y: layout.box(flow, 0, 0, isTaken), isOpen: true, isTaken });
  if (end.isOpen) layout.box(undefined, 0, end.y, end.isTaken && progress?.status === "completed");
  layout.jumps();
  for (const handler of childrenOf(flow, "on-cancel")) {
    const x =
      layout.extentOf(flow).right + 3 * LANE_GAP + Math.max(layout.extentOf(handler).left, CARD.width / 2);
    const isCancelled = !!progress?.isCancelled;
    const last = layout.list(handler, x, {
      y: layout.box(handler, x, 0, isCancelled),
      isOpen: true,
      isTaken: isCancelled,
    });
    if (last.isOpen) layout.box(undefined, x, last.y, last.isTaken && progress?.status === "cancelled");
  }
  return layout.drawing;
}
