/** Between a file's bytes and the text that is edited, which has no byte-order mark and only line feeds. */

/** How a file was saved. */
export interface FileForm {
  name: string;
  encoding: string;
  hasMark: boolean;
  lineBreak: string;
  /** The lines of a file that ends them in several ways, each with its end. */
  mixedLines?: string[];
}

const MARK = "\uFEFF";
const LINE_END = /[\r\n]+$/;
const DECLARED = /^(\s*<\?xml[^>]*encoding\s*=\s*["'])([^"']+)/;

function isUtf8(bytes: Uint8Array): boolean {
  try {
    new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}

/** As the engine decides: bytes that are UTF-8 are that, whatever the declaration says. */
function encodingOf(bytes: Uint8Array): string {
  const [first, second] = bytes;
  if (first === 0xff || second === 0) return "utf-16le";
  if (first === 0xfe || first === 0) return "utf-16be";
  const declared = DECLARED.exec(new TextDecoder().decode(bytes))?.[2];
  const legacy = declared && !/^utf/i.test(declared) ? declared : undefined;
  if (!isUtf8(bytes)) return legacy ?? "windows-1252";
  return (bytes.every((byte) => byte < 0x80) && legacy) || "utf-8";
}

/** Throws if the bytes are not in the encoding that they name. */
export function readFile(name: string, bytes: Uint8Array): { text: string; form: FileForm } {
  const decoder = new TextDecoder(encodingOf(bytes), { fatal: true, ignoreBOM: true });
  const whole = decoder.decode(bytes);
  const hasMark = whole.startsWith(MARK);
  const body = whole.slice(hasMark ? 1 : 0);
  const breaks = body.match(/\r\n?|\n/g) ?? [];
  const countOf = (kind: string) => breaks.filter((each) => each === kind).length;
  const lineBreak = ["\n", "\r\n", "\r"].reduce((most, kind) =>
    countOf(kind) > countOf(most) ? kind : most,
  );
  const mixedLines = countOf(lineBreak) < breaks.length ? body.split(/(?<=\n|\r(?!\n))/) : undefined;
  return {
    text: body.replace(/\r\n?/g, "\n"),
    form: { name, encoding: decoder.encoding, hasMark, lineBreak, mixedLines },
  };
}

/** A line ends as the same line did in the file, and a changed one as the line that stood in its place. */
function withLineBreaks(text: string, { lineBreak, mixedLines = [] }: FileForm): string {
  const places = new Map<string, number[]>();
  for (const [index, whole] of [...mixedLines.entries()].reverse()) {
    const line = whole.replace(LINE_END, "");
    if (!places.has(line)) places.set(line, []);
    places.get(line)?.push(index);
  }
  const lines = text.split("\n");
  const last = lines.pop();
  let place = -1;
  const ended = lines.map((line) => {
    place = places.get(line)?.pop() ?? place + 1;
    return line + (LINE_END.exec(mixedLines[place] ?? "")?.[0] ?? lineBreak);
  });
  return ended.join("") + last;
}

/** Browsers encode only UTF-8. Null if a character has no single byte in another encoding. */
function encode(text: string, encoding: string): Uint8Array | null {
  if (encoding === "utf-8") return new TextEncoder().encode(text);
  if (encoding.startsWith("utf-16")) {
    const view = new DataView(new ArrayBuffer(2 * text.length));
    for (let index = 0; index < text.length; index++)
      view.setUint16(2 * index, text.charCodeAt(index), encoding === "utf-16le");
    return new Uint8Array(view.buffer);
  }
  const decoder = new TextDecoder(encoding);
  const table = new Map(
    Array.from({ length: 256 }, (_, byte) => [decoder.decode(Uint8Array.of(byte)), byte]),
  );
  table.delete("\uFFFD");
  const bytes = [...text].map((character) => table.get(character));
  return bytes.every((byte) => byte !== undefined) ? Uint8Array.from(bytes) : null;
}

/** A text that its encoding cannot hold is written as UTF-8, and says so. */
export function writeFile(text: string, form: FileForm): { bytes: Uint8Array; encoding: string } {
  const whole = (form.hasMark ? MARK : "") + withLineBreaks(text, form);
  const bytes = encode(whole, form.encoding);
  if (bytes) return { bytes, encoding: form.encoding };
  return { bytes: new TextEncoder().encode(whole.replace(DECLARED, "$1UTF-8")), encoding: "utf-8" };
}
