import { useState } from "react";
import { readDocument, withFlowWritten } from "../flow/steps";
import { type Element, write } from "../xml/tree";

const UNDO_MAX = 200;
const TYPING_PAUSE_MS = 1000;

interface Version {
  text: string;
  /** Null while the text is not well formed. */
  document: Element | null;
}

/** Edits in quick succession with the same `topic` are undone together. */
export type Edit = (document: Element, topic?: string) => void;

/** The document being edited, as text and as a tree, with undo. */
export function useHistory(source: string) {
  const read = (text: string): Version => ({ text, document: readDocument(text) });
  const begin = (text: string) => ({ versions: [read(text)], index: 0, topic: "", at: 0 });
  const [state, setState] = useState(() => begin(source));
  function push(version: Version, topic = "") {
    const at = Date.now();
    setState((old) => {
      const goesOn = topic && topic === old.topic && at - old.at < TYPING_PAUSE_MS;
      const versions = [...old.versions.slice(0, old.index + (goesOn ? 0 : 1)), version].slice(-UNDO_MAX);
      return { versions, index: versions.length - 1, topic, at };
    });
  }
  const go = (by: number) =>
    state.versions[state.index + by] && (() => setState({ ...state, index: state.index + by, topic: "" }));
  const edit: Edit = (edited, topic) => {
    const document = withFlowWritten(edited);
    push({ document, text: write(document) }, topic);
  };
  return {
    ...(state.versions[state.index] as Version),
    edit,
    setText: (text: string, topic?: string) => push(read(text), topic),
    /** There is no way back from this one. */
    replace: (text: string) => setState(begin(text)),
    undo: go(-1),
    redo: go(1),
  };
}
