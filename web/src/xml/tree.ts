/** An immutable XML tree that keeps every character, so that writing what was read gives the same text. */

/** Text, CDATA, a comment or a processing instruction, as written. */
export interface Leaf {
  kind: "text" | "cdata" | "comment";
  raw: string;
}

export interface Attribute {
  /** In lower case, and without its element's prefix. */
  name: string;
  /** From the space before the name up to the opening quote. */
  lead: string;
  quote: string;
  raw: string;
}

export interface Element {
  kind: "element";
  /** Stays the same through edits. */
  key: number;
  /** As the engine reads it: in lower case, and without a prefix. Empty for the document itself. */
  name: string;
  /** As it is written. Empty if it has no tags in the text. */
  tag: string;
  attributes: Attribute[];
  /** The space before the end of the start tag. */
  padding: string;
  children: Node[];
  /** Empty for a tag that closes itself. */
  endTag: string;
}

export type Node = Leaf | Element;

let lastKey = 0;
export const newKey = () => ++lastKey;

const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

function unescape(raw: string): string {
  return raw.replace(/&(?:#x([\da-fA-F]+)|#(\d+)|(lt|gt|amp|quot|apos));/g, (whole, hex, decimal, name) => {
    const code = hex ? parseInt(hex, 16) : Number(decimal);
    return ENTITIES[name] ?? (code <= 0x10ffff ? String.fromCodePoint(code) : whole);
  });
}

export const escapeText = (text: string) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("]]>", "]]&gt;");

export const isElement = (node: Node): node is Element => node.kind === "element";
export const isSpace = (node: Node | undefined): node is Leaf & { kind: "text" } =>
  node?.kind === "text" && !node.raw.trim();

export const childrenOf = (parent: Element | undefined, ...names: string[]): Element[] =>
  (parent?.children ?? []).filter(isElement).filter((child) => !names.length || names.includes(child.name));

export const descendantsOf = (parent: Element): Element[] =>
  childrenOf(parent).flatMap((child) => [child, ...descendantsOf(child)]);

/** With its colon. */
export const prefixOf = (tag: string) => /^[^:]*:(?=.)/.exec(tag)?.[0] ?? "";

/** Without the space around it, which the engine drops. */
export function attribute(element: Element | undefined, name: string): string {
  return unescape(element?.attributes.find((each) => each.name === name)?.raw ?? "").trim();
}

export const textIn = (node: Node): string =>
  node.kind === "text" ? unescape(node.raw) : node.kind === "cdata" ? node.raw.slice(9, -3) : "";

export const textOf = (element: Element | undefined) => (element?.children ?? []).map(textIn).join("");

/** The elements from `root` down to the one with that key; empty if there is none. */
export function pathTo(root: Element, key: number | undefined): Element[] {
  if (root.key === key) return [root];
  for (const child of root.children) {
    const path = isElement(child) ? pathTo(child, key) : [];
    if (path.length) return [root, ...path];
  }
  return [];
}

function tagsOf(element: Element): [string, string] {
  if (!element.tag) return ["", ""];
  const attributes = element.attributes.map(({ lead, quote, raw }) => lead + quote + raw + quote).join("");
  const start = `<${element.tag}${attributes}${element.padding}`;
  if (!element.endTag && !element.children.length) return [`${start}/>`, ""];
  return [`${start}>`, element.endTag || `</${element.tag}>`];
}

export function write(node: Node): string {
  if (!isElement(node)) return node.raw;
  const [start, end] = tagsOf(node);
  return start + node.children.map(write).join("") + end;
}

/** The elements around a place in the written text, outermost first, and where it is in the innermost. */
export function placeAt(
  root: Element,
  offset: number,
): { path: Element[]; offset: number; attribute?: string } {
  let start = 1 + root.tag.length;
  for (const { name, lead, raw } of root.tag ? root.attributes : []) {
    const end = start + lead.length + raw.length + 2;
    if (offset >= start && offset < end) return { path: [root], offset, attribute: name };
    start = end;
  }
  start = tagsOf(root)[0].length;
  for (const child of root.children) {
    const end = start + write(child).length;
    if (offset >= start && offset < end && isElement(child)) {
      const inner = placeAt(child, offset - start);
      return { ...inner, path: [root, ...inner.path] };
    }
    start = end;
  }
  return { path: [root], offset };
}

export function offsetOf(text: string, line: number, column: number): number {
  const lines = text.split("\n");
  const before = lines.slice(0, Math.max(line - 1, 0)).reduce((sum, each) => sum + each.length + 1, 0);
  return before + [...(lines[line - 1] ?? "")].slice(0, Math.max(column - 1, 0)).join("").length;
}
