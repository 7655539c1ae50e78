import { CircleCheck, KeyRound } from "lucide-react";
import { t, worded } from "../text/language";
import type { Problem, useProblems } from "./problems";

/** Beside the graph a problem is named by its step and field, and beside the XML by its line. */
export function ProblemList(props: {
  check: ReturnType<typeof useProblems>;
  isInWords: boolean;
  onShow: (problem: Problem) => void;
}) {
  const { problems, missing, isChecked } = props.check;
  return (
    <section className="problems" aria-label={t("Problems")} aria-busy={!isChecked}>
      {problems.length === 0 && (
        <p>
          <CircleCheck />
          {isChecked ? t("No problems") : t("Checking…")}
        </p>
      )}
      {problems.map((problem, index) => {
        const isInWords = props.isInWords && problem.step;
        const line = `${worded(problem, "file") ?? ""} ${problem.line}:${problem.column}`;
        return (
          <button key={index} className={problem.severity} onClick={() => props.onShow(problem)}>
            <b className="mono">{(isInWords && problem.task) || line}</b>
            {isInWords ? problem.inWords : problem.message}
          </button>
        );
      })}
      {missing.length > 0 && (
        <p className="warning">
          <KeyRound />
          {t("Not set on the engine: {0}", [...new Set(missing)].join(", "))}
        </p>
      )}
    </section>
  );
}
