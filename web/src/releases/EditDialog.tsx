import { useState } from "react";
import { Code } from "../editor/Code";
import { useProblems } from "../editor/problems";
import { t } from "../text/language";
import { FormDialog, Reason } from "../ui/Dialog";
import { Unset } from "./Changes";
import { deploy, needsConsent, type Review, review, type Work } from "./review";
import { ReviewDialog } from "./ReviewDialog";
import type { Origin } from "./types";

/** For a definition that is no flow. Without an `origin` it is a new one. */
export function EditDialog(props: { title: string; source: string; origin?: Origin; onClose: () => void }) {
  const { source, origin, onClose } = props;
  const [work, setWork] = useState<Work>({
    text: source,
    savedText: source,
    origins: origin ? [origin] : [],
  });
  const [question, setQuestion] = useState<{ review: Review; reason: string }>();
  const { marks, missing } = useProblems(null, work.text, true);
  async function submit(reason: string) {
    const found = await review(work);
    if (!needsConsent(found)) return deploy(found, [], reason);
    setQuestion({ review: found, reason });
    throw new Error(t("Not deployed"));
  }
  return (
    <>
      <FormDialog
        title={props.title}
        action={t("Deploy")}
        onSubmit={(fields) => submit(fields("reason"))}
        onClose={onClose}
      >
        <Code
          language="xml"
          label="XML"
          text={work.text}
          marks={marks}
          onChange={(text) => setWork({ ...work, text })}
        />
        {marks.map((mark, index) => (
          <p key={index} className={`notice ${mark.severity}`}>
            {t("Line {0}: {1}", mark.line, mark.message)}
          </p>
        ))}
        <Unset variables={missing} />
        <Reason />
      </FormDialog>
      {question && (
        <ReviewDialog
          {...question}
          onDeployed={onClose}
          onMerged={(both) => {
            setWork(both);
            setQuestion(undefined);
          }}
          onClose={() => setQuestion(undefined)}
        />
      )}
    </>
  );
}
