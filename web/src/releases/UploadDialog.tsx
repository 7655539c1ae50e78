import { useRef, useState } from "react";
import { ApiError, messageOf, request, url, withQuery } from "../lib/api";
import { navigate } from "../lib/router";
import type { Diagnostic } from "../lib/types";
import { t, worded } from "../text/language";
import { type Fields, FormDialog, Reason } from "../ui/Dialog";
import type { Closable } from "../ui/dialogHost";
import { readFile } from "../xml/file";
import { Changes, Unset, versionsOf } from "./Changes";
import { announce } from "./review";
import type { Deployment } from "./types";

type Answer = Deployment & { first_flow: string | null; diagnostics: Diagnostic[] };

interface Trial {
  files?: { name: string; source: string }[];
  answer?: Answer;
  diagnostics?: Diagnostic[];
  refusal?: string;
}

async function read(file: File) {
  try {
    return { name: file.name, source: readFile(file.name, new Uint8Array(await file.arrayBuffer())).text };
  } catch {
    throw new Error(t("{0} cannot be read as text. Save it as UTF-8.", file.name));
  }
}

async function tryDeploying(chosen: File[]): Promise<Trial> {
  try {
    const files = await Promise.all(chosen.map(read));
    const answer = await request<Answer>("POST", "/v1/definitions?dry_run=true", { files });
    return { files, answer, diagnostics: answer.diagnostics };
  } catch (error) {
    return { refusal: messageOf(error), diagnostics: error instanceof ApiError ? error.diagnostics : [] };
  }
}

const Finding = ({ finding }: { finding: Diagnostic }) => (
  <p className={`notice ${finding.severity}`}>
    <b>
      {worded(finding, "file")}:{finding.line} {finding.task}
    </b>{" "}
    {worded(finding, "message")}
  </p>
);

/** Shows a dry run, which is then the base: what has changed in the meantime is not overwritten. */
export function UploadDialog({ onClose }: Closable) {
  const [{ files, answer, diagnostics, refusal }, setTrial] = useState<Trial>({});
  const latest = useRef<Promise<Trial>>(null);
  async function choose(input: HTMLInputElement) {
    const trial = (latest.current = input.files?.length ? tryDeploying([...input.files]) : null);
    setTrial({});
    const outcome = await trial;
    if (outcome && latest.current === trial) setTrial(outcome);
  }
  async function deploy(fields: Fields) {
    if (!files || !answer) throw new Error(refusal ?? t("Checking…"));
    const target = withQuery("/v1/definitions", { base: String(answer.release), reason: fields("reason") });
    const done = await request<Answer>("POST", target, { files });
    announce(done);
    if (done.first_flow) navigate(url`/flows/${done.first_flow}`);
  }
  return (
    <FormDialog title={t("Upload files")} action={t("Deploy")} onSubmit={deploy} onClose={onClose}>
      <label className="field">
        <span>{t("Files of flows (.xml) or BPMN processes (.bpmn)")}</span>
        <input
          type="file"
          accept=".xml,.bpmn"
          multiple
          required
          onChange={({ target }) => void choose(target)}
        />
      </label>
      <div className="changes" aria-live="polite">
        {refusal && !diagnostics?.length && <p className="notice error">{refusal}</p>}
        {answer && (
          <p>{answer.changes.map((change) => `${change.name}: ${versionsOf(change)}`).join(" · ")}</p>
        )}
        {diagnostics
          ?.toSorted((a, b) => a.severity.localeCompare(b.severity))
          .map((finding, index) => (
            <Finding key={index} finding={finding} />
          ))}
        {answer && <Unset variables={(answer.missing ?? []).map((each) => each.variable)} />}
        {answer && <Changes changes={answer.changes} />}
      </div>
      <Reason />
    </FormDialog>
  );
}
