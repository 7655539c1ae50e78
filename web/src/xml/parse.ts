import { childrenOf, type Element, newKey, prefixOf } from "./tree";

const DEPTH_MAX = 300;
const LEAVES = [
  ["text", /[^<]+/y],
  ["comment", /<!--[^]*?-->|<\?[^]*?\?>/y],
  ["cdata", /<!\[CDATA\[[^]*?\]\]>/y],
] as const;
const START = /<([^\s<>/=!?"']+)/y;
const ATTRIBUTE = /(\s+([^\s<>/="']+)\s*=\s*)("[^"<]*"|'[^'<]*')/y;
const START_END = /(\s*)(\/?)>/y;
const END = /<\/([^\s>]+)\s*>/y;

const nameOf = (written: string, prefix: string) =>
  written.slice(written.startsWith(prefix) ? prefix.length : 0).toLowerCase();

export function emptyElement(tag: string): Element {
  const name = nameOf(tag, prefixOf(tag));
  return { kind: "element", key: newKey(), name, tag, attributes: [], padding: "", children: [], endTag: "" };
}

/** The document, or null if the text has no tree's shape. Saying what is wrong is left to the engine. */
export function parse(text: string): Element | null {
  let offset = 0;
  function take(pattern: RegExp) {
    pattern.lastIndex = offset;
    const match = pattern.exec(text);
    if (match) offset = pattern.lastIndex;
    return match;
  }
  function takeLeaf(parent: Element): boolean {
    return LEAVES.some(([kind, pattern]) => {
      const match = take(pattern);
      return match && parent.children.push({ kind, raw: match[0] });
    });
  }

  const document = emptyElement("");
  const open: Element[] = [];
  while (offset < text.length) {
    const parent = open.at(-1) ?? document;
    if (takeLeaf(parent)) continue;
    const end = take(END);
    if (end) {
      if (end[1] !== open.pop()?.tag) return null;
      parent.endTag = end[0];
      continue;
    }
    const element = emptyElement(take(START)?.[1] ?? "");
    for (let match; (match = take(ATTRIBUTE));) {
      const [, lead = "", written = "", quoted = ""] = match;
      const name = nameOf(written, prefixOf(element.tag));
      element.attributes.push({ name, lead, quote: quoted.charAt(0), raw: quoted.slice(1, -1) });
    }
    const close = take(START_END);
    if (!element.name || !close || open.length > DEPTH_MAX) return null;
    element.padding = close[1] ?? "";
    parent.children.push(element);
    if (!close[2]) open.push(element);
  }
  return open.length === 0 && childrenOf(document).length === 1 ? document : null;
}
