/** A process in its own diagram, with a run or with statistics on it. */
import { Maximize, Minus, Plus } from "lucide-react";
import { useEffect, useMemo, useRef, useState } from "react";
import { createPortal } from "react-dom";
import type { Figures } from "../graph/figures";
import { countOf, type Progress } from "../graph/progress";
import { messageOf } from "../lib/api";
import type { Resource } from "../lib/resource";
import { useStore } from "../lib/store";
import type { Run } from "../lib/types";
import { language, t } from "../text/language";
import { IconButton } from "../ui/controls";
import { Pending } from "../ui/states";
import { Spot } from "./Spot";
import { countTokens, situationOf } from "./tokens";
import type { Drawing, Shape } from "./viewer";

interface Props {
  source: string;
  /** Its id, since a file can have several. */
  process: string;
  run?: Run;
  progress?: Progress;
  figures?: Figures;
  selected?: string;
  /** With "" for none. */
  onSelect: (id: string) => void;
}

function useDrawing(source: string, process: string, onSelect: Props["onSelect"]) {
  const container = useRef<HTMLDivElement>(null);
  const [drawing, setDrawing] = useState<Resource<Drawing>>({});
  const [shapes, onPlane] = useState<Shape[]>([]);
  const select = useRef(onSelect);
  const spoken = useStore(language);
  useEffect(() => void (select.current = onSelect));
  useEffect(() => {
    const place = container.current as HTMLElement;
    let isCurrent = true;
    const drawn = import("./viewer").then(({ draw }) =>
      draw(place, source, process, {
        onClick: (id = "") => select.current(id),
        onPlane: (all) => isCurrent && onPlane(all),
      }),
    );
    drawn.then(
      (data) => isCurrent && setDrawing({ data }),
      (error) => isCurrent && setDrawing({ error: messageOf(error) }),
    );
    return () => {
      isCurrent = false;
      setDrawing({});
      drawn.then(
        (data) => data.close(),
        () => undefined,
      );
    };
  }, [source, process, spoken]);
  return { container, drawing: drawing.data, error: drawing.error, shapes };
}

export function Diagram({ source, process, run, progress, figures, selected, onSelect }: Props) {
  const { container, drawing, error, shapes } = useDrawing(source, process, onSelect);
  const situation = useMemo(
    () => drawing && run && progress && situationOf(drawing.parts, run, progress),
    [drawing, run, progress],
  );
  useEffect(() => {
    for (const id of drawing?.parts.keys() ?? []) drawing?.paint(id, situation?.states.get(id));
  }, [drawing, situation]);

  const lastIn = (state: string) => shapes.findLast(({ part }) => situation?.states.get(part.id) === state);
  const focus = shapes.find(({ part }) => part.id === selected) ?? lastIn(run?.error ? "failed" : "present");
  useEffect(() => focus && drawing?.reveal(focus), [drawing, focus]);

  return (
    <div className={`graph diagram ${run ? "of-run" : ""}`}>
      <div className="canvas" ref={container} />
      {!drawing && <Pending error={error} />}
      {drawing && (
        <footer>
          <span className="zoom">
            <IconButton icon={Plus} label={t("Zoom in")} onClick={() => drawing.zoom(1.25)} />
            <IconButton icon={Minus} label={t("Zoom out")} onClick={() => drawing.zoom(0.8)} />
            <IconButton icon={Maximize} label={t("Show the whole flow")} onClick={() => drawing.fit()} />
          </span>
          {drawing.isLaidOut && (
            <small>{t("The file has no diagram, so this one is laid out automatically.")}</small>
          )}
        </footer>
      )}
      {drawing &&
        createPortal(
          shapes.map((shape) => {
            const { id } = shape.part;
            return (
              <Spot
                key={id}
                shape={shape}
                state={situation?.states.get(id)}
                tokens={situation && run ? countTokens(situation, run, id) : ""}
                count={progress && countOf(progress, id)}
                figures={figures?.get(id)}
                isSelected={id === selected}
                isTabStop={shape === (focus ?? shapes[0])}
                onSelect={() => onSelect(id)}
                onReach={() => drawing.reveal(shape)}
              />
            );
          }),
          drawing.layer,
        )}
    </div>
  );
}
