// Definitions for a deployment, found and decoded as `tarry deploy` does.
import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { TarryError } from "./errors.js";

/** A file, a folder, or XML. */
export type Source = string | URL;

async function filesIn(folder: string): Promise<string[]> {
  const files = [];
  for (const name of (await readdir(folder)).sort()) {
    const path = join(folder, name);
    if (name.startsWith(".") || name === "node_modules") continue;
    if ((await stat(path)).isDirectory()) files.push(...(await filesIn(path)));
    else if (/(?<!\.test)\.xml$|\.bpmn$/i.test(name)) files.push(path);
  }
  return files;
}

function charsetsOf(bytes: Buffer): string[] {
  if (bytes[0] === 0xff || bytes[1] === 0) return ["utf-16le"];
  if (bytes[0] === 0xfe || bytes[0] === 0) return ["utf-16be"];
  const declared = /^\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)/.exec(bytes.toString("latin1", 0, 200));
  return ["utf-8", ...(declared?.slice(1) ?? [])];
}

async function textOf(path: string): Promise<string> {
  const bytes = await readFile(path);
  for (const charset of charsetsOf(bytes)) {
    try {
      // Unless it streams, the decoder of some Node versions takes windows-1252 for Latin-1.
      const decoder = new TextDecoder(charset, { fatal: true });
      return decoder.decode(bytes, { stream: true }) + decoder.decode();
    } catch {
      continue;
    }
  }
  throw new TarryError(`${path} is not UTF-8; save it as that, or name its encoding in an XML declaration`);
}

/** Whether it is a BPMN document in which no process is executable. */
function isDrawing([path, whole]: [string, string]): boolean {
  const text = whole.replace(/<!--[^]*?-->/g, "");
  const processes = text.match(/<(?:[\w.-]+:)?process\b(?:"[^"]*"|'[^']*'|[^"'>])*/g) ?? [];
  return (
    /\.bpmn$/i.test(path) &&
    text.includes("omg.org/spec/BPMN/") &&
    processes.every((tag) => /\sisExecutable\s*=\s*["'](false|0)["']/.test(tag))
  );
}

/** Drawings are left out, unless there is nothing else: the engine then says what they lack. */
async function textsIn(folder: string): Promise<[string, string][]> {
  const texts: [string, string][] = [];
  for (const path of await filesIn(folder)) texts.push([path, await textOf(path)]);
  if (texts.length === 0) throw new TarryError(`there is no .xml or .bpmn file in ${folder}`);
  return texts.every(isDrawing) ? texts : texts.filter((each) => !isDrawing(each));
}

export async function readSources(sources: Source[]): Promise<{ name: string; source: string }[]> {
  const texts = new Map<string, string>();
  for (const [index, source] of sources.entries()) {
    if (typeof source === "string" && source.trimStart().startsWith("<")) {
      texts.set(`text ${index + 1}`, source);
      continue;
    }
    const place = typeof source === "string" ? source : fileURLToPath(source);
    if (!(await stat(place)).isDirectory()) texts.set(place, await textOf(place));
    else for (const [path, text] of await textsIn(place)) texts.set(path, text);
  }
  if (texts.size === 0) throw new TarryError("there is nothing to deploy");
  return [...texts].map(([name, source]) => ({ name, source }));
}
