/** Edits that give a new tree, and leave all other text as it was written. */
import { emptyElement } from "./parse";
import {
  childrenOf,
  type Element,
  escapeText,
  isElement,
  isSpace,
  type Leaf,
  newKey,
  type Node,
  pathTo,
  prefixOf,
} from "./tree";

const lineBreak = (margin: string): Leaf => ({ kind: "text", raw: `\n${margin}` });
const indexOf = (parent: Element, key?: number) =>
  parent.children.findIndex((node) => isElement(node) && node.key === key);

export function update(root: Element, key: number, change: (element: Element) => Element): Element {
  const path = pathTo(root, key);
  const target = path.pop();
  if (!target) return root;
  return path.reduceRight(
    (child, parent) => ({ ...parent, children: parent.children.with(indexOf(parent, child.key), child) }),
    change(target),
  );
}

/** An empty value removes the attribute. */
export function withAttribute(element: Element, name: string, value: string): Element {
  const index = element.attributes.findIndex((each) => each.name === name);
  if (!value) return { ...element, attributes: element.attributes.filter((each) => each.name !== name) };
  const old = element.attributes[index] ?? { name, lead: ` ${name}=`, quote: '"' };
  const raw = escapeText(value)
    .replaceAll(old.quote, old.quote === '"' ? "&quot;" : "&apos;")
    .replaceAll("\n", "&#10;");
  const attributes =
    index < 0 ? [...element.attributes, { ...old, raw }] : element.attributes.with(index, { ...old, raw });
  return { ...element, attributes };
}

export function create(
  name: string,
  attributes: Record<string, string> = {},
  children: Element[] = [],
): Element {
  const element = emptyElement(name);
  if (children.length)
    element.children = [...children.flatMap((child) => [lineBreak(""), child]), lineBreak("")];
  return Object.entries(attributes).reduce(
    (result, [key, value]) => withAttribute(result, key, value),
    element,
  );
}

/** The element with each one inside it, and then itself, passed through `change`. */
export function mapElements(element: Element, change: (element: Element) => Element): Element {
  const children = element.children.map((node) => (isElement(node) ? mapElements(node, change) : node));
  return change({ ...element, children });
}

export const copy = (element: Element) => mapElements(element, (each) => ({ ...each, key: newKey() }));

const marginIn = (node?: Node) => (isSpace(node) ? /\n([ \t]*)$/.exec(node.raw)?.[1] : undefined);

/** What the document indents by. */
function indentOf(element: Element): string {
  const inner = childrenOf(element)[0];
  if (!inner) return "  ";
  return (element.tag && marginIn(element.children[indexOf(element, inner.key) - 1])) || indentOf(inner);
}

function marginOf(path: Element[], indent: string): string {
  const [parent, element] = [path.at(-2), path.at(-1)];
  if (!parent?.tag) return "";
  return (
    marginIn(parent.children[indexOf(parent, element?.key) - 1]) ??
    marginOf(path.slice(0, -1), indent) + indent
  );
}

/** Only the line breaks between elements move. Text in a parameter stays as it is. */
function indented(node: Node, margin: string, indent: string): Node {
  if (!isElement(node) || !node.children.some(isElement)) return node;
  const children = node.children.map((child, index) => {
    if (!isSpace(child)) return indented(child, margin + indent, indent);
    const inner = index === node.children.length - 1 ? margin : margin + indent;
    return { ...child, raw: child.raw.replace(/\n[ \t]*$/, `\n${inner}`) };
  });
  return { ...node, children };
}

/** Gives tags to an element that had none in the text. */
export function withTags(root: Element, key: number): Element {
  const nodes =
    pathTo(root, key)
      .at(-1)
      ?.children.filter((node) => !isSpace(node)) ?? [];
  const children = [...nodes.flatMap((node) => [lineBreak(""), node]), lineBreak("")];
  return update(
    root,
    key,
    (old) => indented({ ...old, tag: old.name, children }, "", indentOf(root)) as Element,
  );
}

const isAside = (node?: Node) => isSpace(node) || node?.kind === "comment";
const endsLine = (node?: Node) => isSpace(node) && node.raw.includes("\n");

/** Where the comments end that follow a child on its line, if the line ends with them. */
function trailOf({ children }: Element, index: number): number {
  let end = index + 1;
  while (isAside(children[end]) && !endsLine(children[end])) end++;
  return endsLine(children[end]) ? end : index + 1;
}

/** Where the space and the comments that lead up to a child begin. */
function leadOf(parent: Element, index: number): number {
  while (isAside(parent.children[index - 1])) index--;
  return trailOf(parent, index - 1);
}

/** A place in an element: before a child and its comments, or else at the end. */
export interface Slot {
  parent: number;
  before?: number;
}

/** Each of `lines` begins a line, and `trail` goes at the end of the last. */
function place(root: Element, slot: Slot, lines: Node[], trail: Node[]): Element {
  const [path, indent] = [pathTo(root, slot.parent), indentOf(root)];
  const margin = marginOf(path, indent);
  return update(root, slot.parent, (parent) => {
    const [sibling] = childrenOf(parent);
    const inner = marginIn(parent.children[indexOf(parent, sibling?.key) - 1]) ?? margin + indent;
    const fitted = (node: Node) =>
      isElement(node) && marginIn(node.children.at(-1)) === inner && inner
        ? node
        : indented(node, inner, indent);
    const added = [...lines.flatMap((node) => [lineBreak(inner), fitted(node)]), ...trail];
    const next = indexOf(parent, slot.before);
    if (next >= 0) {
      const start = leadOf(parent, next);
      const end = trail.length && !endsLine(parent.children[start]) ? [lineBreak(inner)] : [];
      return { ...parent, children: parent.children.toSpliced(start, 0, ...added, ...end) };
    }
    const last = parent.children.at(-1);
    const children = isSpace(last) ? parent.children.slice(0, -1) : parent.children;
    // What stood on the parent's own line gets a line too, now that it has company.
    const first = children[0] && isElement(children[0]) ? [lineBreak(inner)] : [];
    return {
      ...parent,
      children: [
        ...first,
        ...children,
        ...added,
        last && endsLine(last) && children.length ? last : lineBreak(margin),
      ],
    };
  });
}

/** It takes its parent's prefix, and so is in the same namespace. */
export function insert(root: Element, slot: Slot, element: Element): Element {
  const prefix = prefixOf(pathTo(root, slot.parent).at(-1)?.tag ?? "");
  const prefixed = (each: Element) =>
    !prefix || prefixOf(each.tag) ? each : { ...each, tag: prefix + each.tag, endTag: "" };
  return place(root, slot, [mapElements(element, prefixed)], []);
}

/** Comments on the lines before the element stay, and those at the end of its line go. */
export function remove(root: Element, key: number): Element {
  const parent = pathTo(root, key).at(-2);
  if (!parent) return root;
  const index = indexOf(parent, key);
  const start = isSpace(parent.children[index - 1]) ? index - 1 : index;
  return update(root, parent.key, () => ({
    ...parent,
    children: parent.children.toSpliced(start, trailOf(parent, index) - start),
  }));
}

/** Comments before the element and at the end of its line go with it. Nothing moves into itself. */
export function move(root: Element, key: number, slot: Slot): Element {
  const parent = pathTo(root, key).at(-2);
  const destination = pathTo(root, slot.parent);
  if (!parent || !destination.length || slot.before === key || destination.some((each) => each.key === key))
    return root;
  const index = indexOf(parent, key);
  const [start, end] = [leadOf(parent, index), trailOf(parent, index)];
  const children = parent.children.toSpliced(start, end - start);
  return place(
    update(root, parent.key, () => ({ ...parent, children })),
    slot,
    parent.children.slice(start, index + 1).filter((node) => !isSpace(node)),
    parent.children.slice(index + 1, end),
  );
}
