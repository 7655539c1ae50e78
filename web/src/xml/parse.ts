import { childrenOf, type Element, newKey } from "./tree";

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

export function emptyElement(name: string): Element {
  return { kind: "element", key: newKey(), name, attributes: [], padding: "", children: [], endTag: "" };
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
      if (end[1] !== open.pop()?.name) return null;
      parent.endTag = end[0];
      continue;
    }
    const element = emptyElement(take(START)?.[1] ?? "");
    for (let match; (match = take(ATTRIBUTE));) {
      const [, lead = "", name = "", quoted = ""] = match;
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

/** Reads a file in any encoding that the engine reads. From here on it is UTF-8, and says so. */
export function decodeFile(bytes: Uint8Array): string {
  const [first, second] = bytes;
  const wide =
    first === 0xff || second === 0 ? "utf-16le" : first === 0xfe || first === 0 ? "utf-16be" : null;
  let text;
  try {
    text = new TextDecoder(wide ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    text = new TextDecoder("windows-1252").decode(bytes);
  }
  return text.replace(/^(<\?xml[^>]*encoding\s*=\s*["'])(?!utf-8)[^"']+/i, "$1UTF-8");
}
