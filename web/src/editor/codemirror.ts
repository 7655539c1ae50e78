/** CodeMirror, which only Code.tsx loads, and on demand. */
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { xml } from "@codemirror/lang-xml";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, EditorState, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Diagnostic } from "../lib/types";
import { codePhrases } from "../text/editing";
import { language } from "../text/language";

/** Without a column, it is about the whole line. */
export type Mark = Pick<Diagnostic, "severity" | "message" | "line"> & { column?: number };

export interface Options {
  text: string;
  language: "xml" | "javascript";
  label: string;
  isReadOnly?: boolean;
  onChange: (text: string) => void;
}

const colours = HighlightStyle.define([
  { tag: [tags.tagName, tags.angleBracket, tags.keyword], color: "var(--accent)" },
  { tag: [tags.attributeName, tags.propertyName], color: "var(--blue)" },
  { tag: [tags.attributeValue, tags.string], color: "var(--green)" },
  { tag: [tags.number, tags.bool, tags.null, tags.character], color: "var(--amber)" },
  { tag: [tags.comment, tags.processingInstruction], color: "var(--muted)" },
]);

const plain = { backgroundColor: "var(--surface)", color: "var(--text)", borderColor: "var(--line)" };
const look = EditorView.theme({
  "&": { height: "100%", maxHeight: "inherit", minHeight: "inherit" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { flexGrow: 1, font: "inherit" },
  ".cm-content": { padding: "10px 0", caretColor: "var(--text)" },
  ".cm-gutters": { ...plain, color: "var(--muted)", border: "none" },
  ".cm-panels, .cm-tooltip, .cm-textfield": plain,
  ".cm-button": { ...plain, backgroundImage: "none" },
  ".cm-textfield, .cm-button, .cm-panel.cm-search label": { fontSize: "inherit" },
  ".cm-diagnostic": { maxWidth: "480px" },
  // Its own marks are pictures in data: addresses, which the console's policy refuses.
  ".cm-lintRange": { backgroundImage: "none !important", textDecoration: "underline wavy var(--tone)" },
  ".cm-lint-marker": {
    content: "normal !important",
    borderRadius: "50%",
    background: "var(--tone)",
    scale: 0.7,
  },
  ".cm-lintRange-error, .cm-lint-marker-error": { "--tone": "var(--red)" },
  ".cm-lintRange-warning, .cm-lint-marker-warning": { "--tone": "var(--amber)" },
});

/** Left to itself, Chromium joins the lines around a replaced selection with styles that the policy refuses. */
const replacing = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || !data || view.state.selection.main.empty || view.state.readOnly)
      return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

const fromOutside = Annotation.define<boolean>();

/** It lives in a shadow root, as only there does it style itself without a <style>, which the policy refuses. */
export function mount(root: ShadowRoot, options: Options) {
  const view = new EditorView({
    root,
    parent: root,
    doc: options.text,
    extensions: [
      options.language === "xml" ? xml() : javascript(),
      [lineNumbers(), lintGutter(), history(), indentOnInput(), bracketMatching(), search({ top: true })],
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      [replacing, look, syntaxHighlighting(colours)],
      EditorState.readOnly.of(!!options.isReadOnly),
      EditorState.phrases.of(language.get() === "de" ? codePhrases : {}),
      EditorView.contentAttributes.of({ "aria-label": options.label, tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        if (docChanged && !transactions.some((each) => each.annotation(fromOutside)))
          options.onChange(state.doc.toString());
      }),
    ],
  });
  function rangeOf({ line, column }: Pick<Mark, "line" | "column">) {
    const { from, text } = view.state.doc.line(Math.min(Math.max(line, 1), view.state.doc.lines));
    if (!column) return { from: from + text.length - text.trimStart().length, to: from + text.length };
    const start = [...text].slice(0, column - 1).join("").length;
    const word = /^.?[^\s<>]*/.exec(text.slice(start))?.[0] ?? "";
    return { from: from + start, to: from + start + word.length };
  }
  return {
    setText(text: string) {
      if (text === view.state.doc.toString()) return;
      view.dispatch({
        changes: { from: 0, to: view.state.doc.length, insert: text },
        annotations: [fromOutside.of(true), Transaction.addToHistory.of(false)],
      });
    },
    setMarks: (marks: Mark[]) =>
      view.dispatch(
        setDiagnostics(
          view.state,
          marks.map((mark) => ({ ...rangeOf(mark), severity: mark.severity, message: mark.message })),
        ),
      ),
    goTo(mark: Mark) {
      const { from } = rangeOf(mark);
      view.dispatch({
        selection: { anchor: from },
        effects: EditorView.scrollIntoView(from, { y: "center" }),
      });
      view.focus();
    },
    destroy: () => view.destroy(),
  };
}
