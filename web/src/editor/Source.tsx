import { memo, type Ref } from "react";
import type { Problem } from "./problems";

const TOKENS = /(<!--.*?(?:-->|$)|<\/?[\w:-]+|\/?>|(?<==)"[^"]*"|\{\{.*?\}\})/;
const classOf = (token: string) =>
  token.startsWith("<!")
    ? "comment"
    : token.startsWith('"')
      ? "string"
      : token.startsWith("{")
        ? "placeholder"
        : "tag";

const Line = memo(function Line({
  text,
  severity,
  isComment,
}: {
  text: string;
  severity?: string;
  isComment: boolean;
}) {
  if (isComment)
    return (
      <div className={severity}>
        <span className="comment">{text}</span>
      </div>
    );
  return (
    <div className={severity}>
      {text.split(TOKENS).map((part, index) =>
        index % 2 ? (
          <span key={index} className={classOf(part)}>
            {part}
          </span>
        ) : (
          part
        ),
      )}
    </div>
  );
});

/** A transparent text area over a coloured copy of its text. */
export function Source(props: {
  text: string;
  problems: Problem[];
  isReadOnly: boolean;
  onChange: (text: string) => void;
  ref: Ref<HTMLTextAreaElement>;
}) {
  const severities = new Map(
    props.problems.filter((each) => !each.file).map((each) => [each.line, each.severity]),
  );
  let isInComment = false;
  const lines = props.text.split(/\r?\n/).map((text, index) => {
    const line = (
      <Line key={index} text={text} severity={severities.get(index + 1)} isComment={isInComment} />
    );
    if (/<!--|-->/.test(text)) isInComment = text.lastIndexOf("<!--") > text.lastIndexOf("-->");
    return line;
  });
  return (
    <div className="source mono">
      <div>
        <pre aria-hidden>{lines}</pre>
        <textarea
          ref={props.ref}
          aria-label="XML"
          wrap="off"
          spellCheck={false}
          readOnly={props.isReadOnly}
          value={props.text}
          onChange={(event) => props.onChange(event.target.value)}
        />
      </div>
    </div>
  );
}
