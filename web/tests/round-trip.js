// What the editor does to a file, without a browser.
import { build } from "esbuild";
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import { examples } from "./harness.js";

const MODULES = [
  "xml/tree",
  "xml/edit",
  "xml/text",
  "xml/file",
  "flow/steps",
  "flow/grammar",
  "editor/changes",
];

// Browsers have these two, and Debian 12's Node does not.
Array.prototype.toSpliced ??= function (...how) {
  const copy = [...this];
  copy.splice(...how);
  return copy;
};
Array.prototype.with ??= function (index, item) {
  return this.toSpliced(index, 1, item);
};

async function load() {
  const { outputFiles } = await build({
    stdin: {
      contents: MODULES.map((path) => `export * from "./${path}";`).join(""),
      resolveDir: fileURLToPath(new URL("../src", import.meta.url)),
    },
    bundle: true,
    format: "esm",
    write: false,
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

const kind = (name, ...attributes) => ({ name, attributes, parts: [] });
const GRAMMAR = [
  kind("task"),
  kind("goto"),
  kind("end"),
  kind("foreach", { name: "in", type: "expression" }),
];
const TYPES = {
  triggers: [],
  activities: [
    { type: "http", params: [], outputs: [{ name: "<id>_data" }] },
    { type: "decision", params: [{ name: "condition", type: "condition" }] },
    { type: "script", params: [{ name: "source", type: "source" }] },
  ],
};

describe("editing a document", () => {
  let x;
  before(async () => (x = await load()).setGrammar(GRAMMAR));

  /** `change` gets the document, and a function that finds an element by its id or name. */
  function edited(text, change) {
    const document = x.readDocument(text);
    const find = (id) => x.descendantsOf(document).find((each) => x.idOf(each) === id || each.name === id);
    return x.write(x.withFlowWritten(change(document, find)));
  }
  const setting = (id, change) => (document, find) => x.update(document, find(id).key, change);
  const renamed = (flow) => x.withAttribute(flow, "name", "größer");

  it("changes one attribute of each example, however it was saved", () => {
    const declared = (name, text) => `<?xml version="1.0" encoding="${name}"?>\n${text}`;
    const savings = [
      (text) => Buffer.from(text),
      (text) => Buffer.from(`\uFEFF${text}`.replaceAll("\n", "\r\n")),
      (text) => Buffer.from(text.replaceAll("\n", "\r")),
      (text) => Buffer.from(text.replace(/(<\/task>|<flow .*)\n/g, "$1\r\n")),
      (text) => Buffer.from(`\uFEFF${declared("UTF-16", text)}`, "utf16le"),
      (text) => Buffer.from(text, "utf16le").swap16(),
      (text) => Buffer.from(declared("ISO-8859-1", text), "latin1"),
      (text) => Buffer.from(`${declared("windows-1252", text)}<!-- ä -->`),
    ];
    const sources = readdirSync(examples, { recursive: true })
      .filter((name) => name.endsWith(".xml"))
      .map((name) => readFileSync(join(examples, name), "utf8"))
      .filter((source) => source.includes("<flow name="));
    assert.ok(sources.length > 5);
    for (const source of sources)
      for (const save of savings) {
        const { text, form } = x.readFile("a.xml", save(source));
        const { bytes } = x.writeFile(edited(text, setting("flow", renamed)), form);
        assert.deepEqual(
          Buffer.from(bytes),
          save(source.replace(/<flow name="[^"]+"/, '<flow name="größer"')),
        );
      }
  });

  it("writes a flow around a lone task only when it needs one", () => {
    const lone = '<!-- c -->\n<task type="log" id="a">\n\t<config/>\n</task>\n';
    const shielded = (task) => x.withAttribute(task, "shield", "true");
    assert.equal(edited(lone, setting("a", shielded)), lone.replace('"a"', '"a" shield="true"'));
    assert.equal(
      edited(lone, (document, find) => x.insert(document, { parent: find("flow").key }, x.create("end"))),
      '<!-- c -->\n<flow name="a">\n\t<task type="log" id="a">\n\t\t<config/>\n\t</task>\n\t<end/>\n</flow>\n',
    );
    assert.match(
      edited(lone, (document, find) => x.rename(document, find("flow"), find("a"), "b", TYPES)),
      /<flow name="a">\s*<task type="log" id="b">/,
    );
  });

  it("rewrites only the characters of a text that differ", () => {
    for (const [old, text, expected] of [
      ["\n  a &gt; 1 <!-- why --> b\n", "a > 2  b", "\n  a &gt; 2 <!-- why --> b\n"],
      [" <![CDATA[a]]> ", "<a]]>", " <![CDATA[<a]]]]><![CDATA[>]]> "],
      ["]]", "]]>&", "]]&gt;&amp;"],
      ["😀&#228;😀", "😀äb😀", "😀&#228;b😀"],
      ["a<![CDATA[b]]>c", "x", "x<![CDATA[]]>"],
      ["<!-- c -->", "x", "<!-- c -->x"],
    ])
      assert.equal(
        edited(
          `<p>${old}</p>`,
          setting("p", (p) => x.withText(p, text)),
        ),
        `<p>${expected}</p>`,
      );
  });

  it("keeps a script's first and last lines, and its margin", () => {
    const script = (...lines) => `<p><![CDATA[\n    ${lines.join("\n")}\n  ]]></p>`;
    const old = script("if (a)", "      b();", "", "    c();");
    const change = (p) => {
      assert.equal(x.codeOf(p), "if (a)\n  b();\n\nc();");
      return x.withCode(p, `first();\n${x.codeOf(p)}\nlast();\n`);
    };
    assert.equal(
      edited(old, setting("p", change)),
      script("first();", "    if (a)", "      b();", "", "    c();", "    last();"),
    );
  });

  it("moves and removes a step with its comments, and keeps the indentation", () => {
    const a = '\t<!-- before a -->\n\t<task id="a">\n\t\t<config/>\n\t</task>  <!-- after a -->\n';
    const [b, c] = ['\t<task id="b"/> <!-- after b -->\n', '\t<task id="c"/>\n'];
    const flow = (...steps) => `<flow name="f"> <!-- of the flow -->\n${steps.join("")}</flow>`;
    const shifted = (id, direction) =>
      edited(flow(a, b, c), (document, find) => x.shift(document, find(id), direction));
    assert.equal(shifted("a", "down"), flow(b, a, c));
    assert.equal(shifted("b", "up"), flow(b, a, c));
    assert.equal(shifted("b", "down"), flow(a, c, b));
    assert.equal(shifted("c", "up"), flow(a, c, b));
    assert.equal(
      edited(flow(a, b, c), (document, find) => x.remove(document, find("b").key)),
      flow(a, c),
    );
  });

  it("renames a step's variables wherever they are used, and nothing that only looks like one", () => {
    const flow = (id, read, inScript) => `<flow name="f" search="${id}_data, n">
      <task type="http" id="${id}"><catch><task type="set" id="s"><config>
        <var name="${id}_data">{"get_data": {{${read("error")}}}, "b": "{{ ${read("data")}.get_data }}"}</var>
      </config></task></catch></task>
      <task type="decision" id="d" description="get_data is {{${read("data")} ?? '}} get_data'}}">
        <config><condition>size(${read("data")}) &lt; forget_data + get_data2</condition></config>
      </task>
      <foreach in="${read("data")}"><goto task="${id}"/></foreach>
      <task type="script" id="j"><config><source>const get_data = ${inScript}.x;</source></config></task>
    </flow>`;
    const plain = (id) => flow(id, (suffix) => `${id}_${suffix}`, `vars.${id}_data`);
    const to = (id) =>
      edited(plain("get"), (document, find) => x.rename(document, find("flow"), find("get"), id, TYPES));
    assert.equal(to("größe"), plain("größe"));
    assert.equal(
      to("a-b").replaceAll("&quot;", '"'),
      flow("a-b", (suffix) => `var("a-b_${suffix}")`, 'vars["a-b_data"]'),
    );
  });

  it("lets the copy of a block use its own steps' variables", () => {
    const block = (id) =>
      `<foreach in="l"><task type="http" id="${id}"/><end description="{{${id}_data}}"/></foreach>`;
    const [flow] = x.childrenOf(x.readDocument(`<flow name="f">${block("get")}</flow>`));
    assert.equal(x.write(x.copyInto(flow, x.stepsOf(flow)[0], TYPES)), block("get_2"));
  });
});
