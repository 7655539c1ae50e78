import type { Drawing, Point } from "./layout";

const RADIUS = 10;

function towards([x, y]: Point, [otherX, otherY]: Point): string {
  const distance = Math.hypot(otherX - x, otherY - y);
  const share = distance ? Math.min(RADIUS / distance, 1) : 0;
  return `${x + (otherX - x) * share} ${y + (otherY - y) * share}`;
}

function rounded(points: Point[]): string {
  const parts = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${point.join(" ")}`;
    return `L${towards(point, before)}Q${point.join(" ")} ${towards(point, after)}`;
  });
  return parts.join("");
}

/** All lines in one picture, which costs far less than a component for each. */
export function Wires({ drawing }: { drawing: Drawing }) {
  const wires = drawing.wires.toSorted((a, b) => Number(a.isTaken) - Number(b.isTaken));
  return (
    <svg className="wires" aria-hidden>
      {["plain", "jump", "taken"].map((name) => (
        <marker
          key={name}
          id={`head-${name}`}
          className={name}
          markerWidth="9"
          markerHeight="10"
          refX="8"
          refY="5"
          orient="auto"
          markerUnits="userSpaceOnUse"
        >
          <path d="M1 1L8 5L1 9z" />
        </marker>
      ))}
      {drawing.frames.map((frame, index) => (
        <rect key={index} {...frame} rx={16} />
      ))}
      {wires.map(({ points, kind, isTaken }, index) => (
        <path
          key={index}
          d={rounded(points)}
          className={`${kind ?? ""} ${isTaken ? "taken" : ""}`}
          markerEnd={kind && `url(#head-${isTaken ? "taken" : kind === "jump" ? "jump" : "plain"})`}
        />
      ))}
    </svg>
  );
}
