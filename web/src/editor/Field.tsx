import {
  createContext,
  type KeyboardEvent,
  useContext,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { flushSync } from "react-dom";
import type { Param } from "../lib/types";
import { t, term, worded } from "../text/language";
import { Code } from "./Code";
import type { Problem } from "./problems";

interface Props {
  param: Param;
  value: string;
  onChange: (value: string) => void;
  label?: string;
  variables?: string[];
  problem?: Problem;
  isScript?: boolean;
  /** With this, the text is reported only once it is finished, and only if this gives no objection. */
  objectTo?: (text: string) => string | undefined;
}

/** A disabled fieldset does not reach into a script's editor. */
export const ReadOnlyContext = createContext(false);

const BARE_TYPES = ["condition", "expression"];
const CODE_TYPES = [...BARE_TYPES, "value", "object", "list", "url", "xml", "html"];

/** The part of a variable's name that stands before the caret, where a name may stand. */
function stemAt(before: string, type: string): string | undefined {
  const isInPlaceholder = before.lastIndexOf("{{") > before.lastIndexOf("}}");
  const stem = /[\p{L}\d_.]*$/u.exec(before)?.[0] ?? "";
  return isInPlaceholder || (BARE_TYPES.includes(type) && stem) ? stem : undefined;
}

function Text({ id, param, value, onChange, variables = [], problem, objectTo }: Props & { id: string }) {
  const input = useRef<HTMLTextAreaElement>(null);
  const wantedCaret = useRef<number>(null);
  // While it has the focus it shows what was typed, which the document holds only trimmed.
  const [draft, setDraft] = useState<string>();
  const [caret, setCaret] = useState<number>();
  const [chosen, setChosen] = useState(0);
  const text = draft ?? value;
  const stem = caret === undefined ? undefined : stemAt(text.slice(0, caret), param.type);
  const offers =
    stem === undefined ? [] : variables.filter((name) => name !== stem && name.startsWith(stem)).slice(0, 8);
  const objection = text.trim() === value ? undefined : objectTo?.(text.trim());
  const takesLines = ["text", "value", "object", "list", "xml", "html"].includes(param.type);

  useLayoutEffect(() => {
    if (wantedCaret.current !== null)
      input.current?.setSelectionRange(wantedCaret.current, wantedCaret.current);
    wantedCaret.current = null;
  });
  function change(next: string, at?: number) {
    setDraft(next);
    setCaret(at);
    setChosen(0);
    if (!objectTo) onChange(next);
  }
  function finish() {
    if (objection) return;
    if (objectTo && text.trim() !== value) onChange(text.trim());
    setDraft(undefined);
    setCaret(undefined);
  }
  function complete(name: string) {
    const [before, after] = [text.slice(0, (caret ?? 0) - (stem ?? "").length), text.slice(caret)];
    const isOpen = before.lastIndexOf("{{") > before.lastIndexOf("}}") && !/^[^{]*\}\}/.test(after);
    wantedCaret.current = before.length + name.length + (isOpen ? 2 : 0);
    change(before + name + (isOpen ? "}}" : "") + after);
  }
  function onKeyDown(event: KeyboardEvent) {
    const offer = offers[chosen];
    if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "s") {
      // The deployment that this key goes on to must have what is typed here.
      if (!objection) return flushSync(finish);
      event.stopPropagation();
    } else if (offer && event.key === "ArrowDown") setChosen((chosen + 1) % offers.length);
    else if (offer && event.key === "ArrowUp") setChosen((chosen || offers.length) - 1);
    else if (offer && ["Enter", "Tab"].includes(event.key)) complete(offer);
    else if (offer && event.key === "Escape") setCaret(undefined);
    else if (event.key === "Enter" && !takesLines) finish();
    else return;
    event.preventDefault();
  }
  return (
    <>
      <textarea
        id={id}
        ref={input}
        className={CODE_TYPES.includes(param.type) ? "mono" : ""}
        rows={Math.min(Math.max(text.split("\n").length, 1), 20)}
        value={text}
        placeholder={param.default}
        spellCheck={false}
        aria-invalid={!!(problem ?? objection)}
        aria-describedby={`${id}-hint`}
        aria-required={param.required}
        aria-activedescendant={offers.length ? `${id}-${chosen}` : undefined}
        onChange={(event) => change(event.target.value, event.target.selectionStart)}
        onKeyDown={onKeyDown}
        onBlur={finish}
      />
      {objection && (
        <small className="error" role="alert">
          {objection}
        </small>
      )}
      {offers.length > 0 && (
        <ul
          className="offers mono"
          role="listbox"
          aria-label={t("Variables")}
          onMouseDown={(event) => event.preventDefault()}
        >
          {offers.map((name, index) => (
            <li
              key={name}
              id={`${id}-${index}`}
              role="option"
              aria-selected={index === chosen}
              onClick={() => complete(name)}
            >
              {name}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function Script({ label, value, problem, onChange }: Props & { label: string }) {
  const marks = useMemo(
    () =>
      problem ? [{ severity: problem.severity, message: problem.inWords, line: problem.fieldLine ?? 1 }] : [],
    [problem],
  );
  return (
    <Code
      language="javascript"
      label={label}
      text={value}
      marks={marks}
      isReadOnly={useContext(ReadOnlyContext)}
      onChange={onChange}
    />
  );
}

export function Field(props: Props) {
  const id = useId();
  const { param, problem, onChange, label = term(param.name) } = props;
  const choices = param.choices ?? (param.type === "boolean" ? ["true", "false"] : undefined);
  const value =
    (param.type !== "step" && choices?.find((each) => each === props.value.toLowerCase())) || props.value;
  const wordFor = (choice: string) =>
    param.type === "step" || !choices?.includes(choice) ? choice : term(choice);
  return (
    <div className="field">
      <label htmlFor={id} className={param.required ? "required" : ""}>
        {label}
      </label>
      {choices ? (
        <select
          id={id}
          value={value}
          aria-invalid={!!problem}
          aria-describedby={`${id}-hint`}
          onChange={(event) => onChange(event.target.value)}
        >
          <option value="">{param.default ? t("{0} (default)", wordFor(param.default)) : "–"}</option>
          {[...new Set([...choices, value])].filter(Boolean).map((choice) => (
            <option key={choice} value={choice}>
              {wordFor(choice)}
            </option>
          ))}
        </select>
      ) : props.isScript ? (
        <Script {...props} label={label} />
      ) : (
        <Text id={id} {...props} />
      )}
      {problem ? (
        <small id={`${id}-hint`} className={problem.severity}>
          {problem.inWords}
        </small>
      ) : (
        param.description && <small id={`${id}-hint`}>{worded(param, "description")}</small>
      )}
    </div>
  );
}
