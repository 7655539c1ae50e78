/** Edits of an element's text that rewrite only the characters that differ. */
import { type Element, escapeText, type Leaf, type Node, textIn, textOf } from "./tree";

/** A leaf's characters, each as it is written. */
function piecesOf(node: Node): string[] {
  if (node.kind === "cdata") return [...textIn(node)];
  return node.kind === "text"
    ? (node.raw.match(/&(?:#x[\da-fA-F]+|#\d+|lt|gt|amp|quot|apos);|[^]/gu) ?? [])
    : [];
}

/** A CDATA section cannot hold its own end, so it is interrupted there. */
const leavesOf = (kind: Node["kind"], raw: string): Leaf[] =>
  kind === "cdata"
    ? raw.split(/(?<=\]\])(?=>)/).map((part) => ({ kind, raw: `<![CDATA[${part}]]>` }))
    : [{ kind: "text", raw: raw.replaceAll("]]>", "]]&gt;") }];

/** The space around the text, comments, CDATA sections and entities stay as they are. */
export function withText(element: Element, text: string): Element {
  const whole = textOf(element);
  const [old, wanted] = [[...whole.trim()], [...text.trim()]];
  if (!old.length) {
    const kept = element.children.filter((node) => node.kind !== "text" && node.kind !== "cdata");
    const kind = element.children.some((node) => node.kind === "cdata") ? "cdata" : "text";
    const raw = kind === "cdata" ? text.trim() : escapeText(text.trim());
    return raw ? { ...element, children: [...kept, ...leavesOf(kind, raw)] } : element;
  }
  const most = Math.min(old.length, wanted.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === wanted[head]) head++;
  while (head + tail < most && old.at(-1 - tail) === wanted.at(-1 - tail)) tail++;

  const lead = whole.length - whole.trimStart().length;
  const [start, end] = [lead + head, lead + old.length - tail];
  const added = wanted.slice(head, wanted.length - tail).join("");
  // What is added joins the character before it, or at the very beginning the one after it.
  const host = head ? start - 1 : start;
  let offset = 0;
  const children = element.children.flatMap((node): Node[] => {
    const [pieces, first] = [piecesOf(node), offset];
    offset += pieces.length;
    const isHost = first <= host && host < offset;
    if (!pieces.length || (!isHost && (offset <= start || first >= end))) return [node];
    const [from, to] = [Math.max(start - first, 0), Math.max(end - first, 0)];
    const middle = !isHost ? "" : node.kind === "cdata" ? added : escapeText(added);
    return leavesOf(node.kind, pieces.slice(0, from).join("") + middle + pieces.slice(to).join(""));
  });
  return { ...element, children };
}

const LATER_LINES = /\n(?=.*\S)/g;

/** What all lines of an element's text are indented by, if that begins on a line of its own. */
function marginOf(element: Element | undefined): string {
  const text = textOf(element);
  const margin = /^\s*\n([ \t]*)\S/.exec(text)?.[1] ?? "";
  return text
    .trim()
    .split(LATER_LINES)
    .slice(1)
    .every((line) => line.startsWith(margin))
    ? margin
    : "";
}

/** For code, where that indentation means nothing. */
export const codeOf = (element: Element | undefined) =>
  textOf(element)
    .trim()
    .replace(new RegExp(`\\n${marginOf(element)}(?=.*\\S)`, "g"), "\n");

export const withCode = (element: Element, code: string) =>
  withText(element, code.replace(LATER_LINES, `\n${marginOf(element)}`));
