/** Edits that give a new tree, and leave all other text as it was written. */
import { emptyElement } from "./parse";
import { type Element, escapeText, isElement, isSpace, type Leaf, newKey, type Node, pathTo } from "./tree";

const INDENT = "  ";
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

export function withText(element: Element, text: string): Element {
  const isCdata = element.children.some((node) => node.kind === "cdata") && !text.includes("]]>");
  const leaf: Leaf = isCdata
    ? { kind: "cdata", raw: `<![CDATA[${text}]]>` }
    : { kind: "text", raw: escapeText(text) };
  const kept = element.children.filter((node) => node.kind === "comment" || isElement(node));
  return { ...element, children: text ? [...kept, leaf] : kept };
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

/** A copy with new keys, each element passed through `change`. */
export function copy(element: Element, change: (element: Element) => Element): Element {
  const children = element.children.map((node) => (isElement(node) ? copy(node, change) : node));
  return change({ ...element, key: newKey(), children });
}

/** Only the line breaks between elements move. Text in a parameter stays as it is. */
function indented(node: Node, margin: string): Node {
  if (!isElement(node) || !node.children.some(isElement)) return node;
  const children = node.children.map((child, index) => {
    if (!isSpace(child)) return indented(child, margin + INDENT);
    const inner = index === node.children.length - 1 ? margin : margin + INDENT;
    return { ...child, raw: child.raw.replace(/\n[ \t]*$/, `\n${inner}`) };
  });
  return { ...node, children };
}

function marginOf(path: Element[]): string {
  const [parent, element] = [path.at(-2), path.at(-1)];
  if (!parent?.name) return "";
  const before = parent.children[indexOf(parent, element?.key) - 1];
  return (
    (isSpace(before) ? /\n([ \t]*)$/.exec(before.raw)?.[1] : undefined) ??
    marginOf(path.slice(0, -1)) + INDENT
  );
}

/** Where the space and the comments that lead up to a child begin. */
function leadOf(parent: Element, index: number): number {
  while (isSpace(parent.children[index - 1]) || parent.children[index - 1]?.kind === "comment") index--;
  return index;
}

/** A place in an element: before a child and its comments, or else at the end. */
export interface Slot {
  parent: number;
  before?: number;
}

export function insert(root: Element, slot: Slot, ...nodes: Node[]): Element {
  const margin = marginOf(pathTo(root, slot.parent));
  const added = nodes.flatMap((node) => [lineBreak(margin + INDENT), indented(node, margin + INDENT)]);
  return update(root, slot.parent, (parent) => {
    const next = indexOf(parent, slot.before);
    if (next >= 0)
      return { ...parent, children: parent.children.toSpliced(leadOf(parent, next), 0, ...added) };
    const children = isSpace(parent.children.at(-1)) ? parent.children.slice(0, -1) : parent.children;
    // What stood on the parent's own line gets a line too, now that it has company.
    const first = children[0] && isElement(children[0]) ? [lineBreak(margin + INDENT)] : [];
    return { ...parent, children: [...first, ...children, ...added, lineBreak(margin)] };
  });
}

/** Comments before the element stay. */
export function remove(root: Element, key: number): Element {
  const parent = pathTo(root, key).at(-2);
  if (!parent) return root;
  const index = indexOf(parent, key);
  const start = isSpace(parent.children[index - 1]) ? index - 1 : index;
  return update(root, parent.key, () => ({
    ...parent,
    children: parent.children.toSpliced(start, index + 1 - start),
  }));
}

/** Comments before the element go with it. Nothing moves into itself. */
export function move(root: Element, key: number, slot: Slot): Element {
  const parent = pathTo(root, key).at(-2);
  const destination = pathTo(root, slot.parent);
  if (!parent || !destination.length || slot.before === key || destination.some((each) => each.key === key))
    return root;
  const index = indexOf(parent, key);
  const start = leadOf(parent, index);
  const moved = parent.children.slice(start, index + 1).filter((node) => !isSpace(node));
  const children = parent.children.toSpliced(start, index + 1 - start);
  return insert(
    update(root, parent.key, () => ({ ...parent, children })),
    slot,
    ...moved,
  );
}
