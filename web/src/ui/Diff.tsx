import { useState } from "react";
import { t } from "../text/language";
import { Button } from "./controls";

const FIRST_LINES = 200;

interface Line {
  kind: "gap" | "same" | "added" | "removed";
  /** Its numbers in the old and the new text. */
  before?: number;
  after?: number;
  text: string;
}

function readLines(hunks: string): Line[] {
  let [before, after] = [0, 0];
  return hunks.split("\n").flatMap((line): Line[] => {
    const [start, text] = [/^@@ -(\d+)\S* \+(\d+)/.exec(line), line.slice(1)];
    if (start) {
      [before, after] = [Number(start[1]), Number(start[2])];
      return before > 1 ? [{ kind: "gap", text: "⋯" }] : [];
    }
    if (line.startsWith("+")) return [{ kind: "added", after: after++, text }];
    if (line.startsWith("-")) return [{ kind: "removed", before: before++, text }];
    return line ? [{ kind: "same", before: before++, after: after++, text }] : [];
  });
}

/** Shows the `diff` that the engine gives with a release, a dry run or a conflict. */
export function Diff({ hunks }: { hunks: string }) {
  const [isWhole, setWhole] = useState(false);
  const lines = readLines(hunks);
  if (!lines.length) return <p className="diff muted">{t("The text is the same.")}</p>;
  return (
    <div className="diff">
      {(isWhole ? lines : lines.slice(0, FIRST_LINES)).map(({ kind, before, after, text }, index) => (
        <div key={index} className={`mono ${kind}`}>
          <small>{before}</small>
          <small>{after}</small>
          {kind === "added" ? (
            <ins>{text}</ins>
          ) : kind === "removed" ? (
            <del>{text}</del>
          ) : (
            <span>{text}</span>
          )}
        </div>
      ))}
      {!isWhole && lines.length > FIRST_LINES && (
        <Button tone="quiet" onClick={() => setWhole(true)}>
          {t("Show all {0} lines", lines.length)}
        </Button>
      )}
    </div>
  );
}
