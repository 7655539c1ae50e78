// Usage: node build.js FILE.c LICENCES.txt
// Bundles the console and writes its files as the table that src/server/console.h declares.
import { build } from "esbuild";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

const FIRST_LOAD_MAX_BYTES = 400 * 1024;
const MEDIA_TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".txt": "text/plain; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

const { outputFiles, metafile } = await build({
  entryPoints: { app: here("src/main.tsx") },
  outdir: "console",
  assetNames: "[name]",
  bundle: true,
  format: "esm",
  splitting: true,
  minify: true,
  write: false,
  metafile: true,
  target: "es2022",
  loader: { ".woff2": "file", ".xml": "text" },
  logLevel: "warning",
});

/** The packages in the bundle ask that their licences go wherever they do. */
function licences() {
  const folders = Object.keys(metafile.inputs).flatMap(
    (path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
  );
  const texts = [...new Set(folders)].sort().map((folder) => {
    const name = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    const read = (file) => readFileSync(join(folder, file), "utf8");
    const { license, author } = JSON.parse(read("package.json"));
    const text = name ? read(name) : `${license} licence, by ${author.name ?? author}\n`;
    return `== ${folder.split("node_modules/").at(-1)} ==\n\n${text}`;
  });
  return Buffer.from(texts.join("\n\n"));
}

const files = [
  { path: "/console/licences.txt", type: ".txt", bytes: licences() },
  { path: "/", type: ".html", bytes: readFileSync(here("index.html")) },
  { path: "/console/icon.svg", type: ".svg", bytes: readFileSync(here("icon.svg")) },
  ...outputFiles.map(({ path, contents }) => ({
    path: `/console/${basename(path)}`,
    type: extname(path),
    bytes: contents,
  })),
].map((file) => ({ ...file, gzipped: gzipSync(file.bytes, { level: 9 }) }));

/** An output, and all that comes with it without an import(). */
const withImports = (path) => [
  path,
  ...metafile.outputs[path].imports
    .filter(({ kind }) => kind !== "dynamic-import")
    .flatMap((each) => withImports(each.path)),
];

const firstLoad = ["", "console/icon.svg", ...["console/app.js", "console/app.css"].flatMap(withImports)];
const total = files
  .filter(({ path }) => firstLoad.includes(path.slice(1)))
  .reduce((sum, file) => sum + file.gzipped.length, 0);
if (total > FIRST_LOAD_MAX_BYTES)
  throw new Error(`the console's first load has ${total} bytes gzipped, over its budget`);

function literal(bytes) {
  const escaped = Array.from(bytes, (byte) => `\\${byte.toString(8)}`).join("");
  return `"${escaped}", ${bytes.length}`;
}

const rows = files.map(({ path, type, bytes, gzipped }) => {
  const tag = `W/"${createHash("sha256").update(bytes).digest("hex").slice(0, 16)}"`;
  const texts = [path, MEDIA_TYPES[type], tag].map((text) => JSON.stringify(text));
  return `{${texts.join(", ")},\n${literal(bytes)},\n${literal(gzipped)}},\n`;
});
writeFileSync(
  process.argv[2],
  `#include "server/console.h"\nconst struct console_file console_files[] = {\n${rows.join("")}{0}};\n`,
);
writeFileSync(process.argv[3], licences());
