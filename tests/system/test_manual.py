"""The manual: its examples work, what it names exists, and its links and lists are whole."""

import functools
import json
import re
from collections import Counter
from pathlib import Path

from drawings import text
from flows import assign, flow, foreach, on, task, wait
from harness import ROOT, START, TARRY, Case, Process
from manual import PAGES, Page, blocks_of
from manual_terminal import ENGINE, Terminal
from models import document, node, straight

SCENARIOS = Path(__file__).parent / "manual_scenarios"
STORIES = "README.md", "docs/tutorial.md"  # their flows are run by their own commands


class Structure(Case):
    def test_links_lead_somewhere(self) -> None:
        for page in PAGES.values():
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.prose):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = (page.path.parent / path).resolve() if path else page.path
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, PAGES[str(target.relative_to(ROOT))].anchors())

    def test_the_index_has_each_page(self) -> None:
        listed = re.findall(r"\]\(([\w-]+\.md)\)", PAGES["docs/README.md"].prose)
        self.assertEqual({*listed, "README.md"}, {page.path.name for page in PAGES.values()})

    def test_the_architecture_has_each_folder(self) -> None:
        named = set(re.findall(r"\w+", " ".join(PAGES["docs/architecture.md"].spans)))
        folders = {path.name for path in [*ROOT.glob("src/**/"), *ROOT.glob("clients/*")] if path.is_dir()}
        self.assertEqual(folders - named, set())

    def test_the_format_has_each_table(self) -> None:
        source = "".join(path.read_text() for path in ROOT.glob("src/store/formats/format_*.c"))
        tables = set(re.findall(r'ADD_TABLE, "(\w+)"', source))
        rows = re.findall(r"(?m)^\| `(\w+)` \|", PAGES["docs/format.md"].prose.split("\n## ")[1])
        self.assertEqual(set(rows), tables)

    def test_each_block_is_of_a_kind_that_is_tested(self) -> None:
        """test_proxy.py runs the one for nginx. `text` is for drawings and lines of the log."""
        known = "xml, sh, console, sh untried, console untried, json, python, typescript, js, c, nginx, text"
        for page in PAGES.values():
            self.assertNotRegex(page.prose, r"```|~~~|\n\n    ", page.name)
            for block in page.blocks:
                self.assertIn(block.language, known.split(", "), page.name)
                if block.text.startswith("<scenarios"):
                    self.assertRegex(block.file, r"\.test\.xml$", page.name)
        self.assertEqual(len(blocks_of("nginx")), 1)
        self.assertNotRegex("".join(blocks_of("text")), r"tarry \w|<\w")
        for source in blocks_of("json"):
            json.loads(source)


class Names(Case):
    """These hold for the prose too, and for the examples that cannot be played."""

    def code_of(self, page: Page) -> list[str]:
        return page.spans + [line.split(" # ")[0] for block in page.blocks for line, _ in block.commands()]

    def test_commands_flags_and_scripts_exist(self) -> None:
        @functools.cache
        def flags_of(command: str) -> list[str]:
            return ["--help", *re.findall(r"(?m)^  (--[\w-]+)", self.tarry(command, "--help").out)]

        commands = ["help", *re.findall(r"(?m)^  (\w+) ", self.tarry("help").out)]
        options = "".join(path.read_text() for path in ROOT.glob("src/cli/**/*.c"))
        for page in PAGES.values():
            for code in self.code_of(page):
                with self.subTest(page=page.name, code=code):
                    uses = re.findall(
                        r"(?:^(?:\w+=\S+ )*(?:build/)?|\(|-u tarry )tarry ([a-z]+)([^|&()$]*)", code
                    )
                    for command, rest in uses:
                        self.assertIn(command, commands)
                        for flag in re.findall(r" (--[a-z-]+)", rest):
                            self.assertIn(flag, flags_of(command))
                    if (flag := re.match("--([a-z-]+)", code)) and flag[1] not in ("help", "static"):
                        self.assertTrue(f'"{flag[1]}"' in options)
                    for path in re.findall(r"(?:^|[ =])((?:scripts|bench|examples)/[\w./-]*)", code):
                        self.assertTrue((ROOT / path).exists(), path)

    def test_routes_exist_and_each_parameter_and_function_is_named(self) -> None:
        engine = self.serve()
        for page in PAGES.values():
            for method, path in re.findall(r"(?m)^([A-Z]+) (/v1/[^\s?]*)", "\n".join(page.spans)):
                self.assertTrue(path.endswith("...") or engine.contract.operation(method, path), path)

        types = engine.items("/v1/activities") + engine.items("/v1/triggers")
        names = {each["type"] for each in types} | {p["name"] for each in types for p in each["params"]}
        names |= set(re.findall(r'(?m)^    {"(\w+)", "', (ROOT / "src/expr/functions.c").read_text()))
        spans = " ".join(span for page in PAGES.values() for span in page.spans)
        headings = {anchor for page in PAGES.values() for anchor in page.anchors()}
        self.assertEqual(names - set(re.findall(r"\w+", spans + "".join(blocks_of("xml")))) - headings, set())

    def test_xml_in_the_prose_has_known_names(self) -> None:
        known = set(re.findall(r' name="([\w-]+)"', self.tarry("schema").out))
        for page in PAGES.values():
            for span in page.spans:
                if re.fullmatch(r"<[a-z].*>", span):
                    names = re.findall(r'(?<=<)[\w-]+|\w+(?==")', span)
                    self.assertEqual(set(names) - known, set(), f"{page.name}: {span}")

    def test_the_functions_of_bpmn_exist(self) -> None:
        source = "".join(path.read_text() for path in ROOT.glob("src/expr/*/*.c"))
        rows = re.findall(r"(?m)^\| [^|]+ \| (`\w.*`, .*)", PAGES["docs/bpmn-expressions.md"].prose)
        names = set(re.findall(r"`(?:plus|minus)?([a-z][\w ]*|Days|Hours)`", "".join(rows)))
        self.assertGreater(len(names), 100)
        self.assertEqual({name for name in names if f'"{name}"' not in source}, set())


class Examples(Case):
    def test_each_definition_is_sound_and_each_flow_has_a_scenario(self) -> None:
        for page in PAGES.values():
            if page.name in STORIES or not (source := page.definitions()):
                continue
            with self.subTest(page=page.name):
                name = self.write(f"{page.path.stem}.xml", source)
                self.assertEqual(
                    self.tarry("validate", name, "--json", status=None).json()["diagnostics"], []
                )
                if flows := set(re.findall(r'<flow name="(\w+)"', source)):
                    scenarios = (SCENARIOS / f"{page.path.stem}.test.xml").read_text()
                    self.assertEqual(set(re.findall(r' flow="(\w+)"', scenarios)), flows)
        for path in SCENARIOS.iterdir():
            self.write(path.name, path.read_text())
        self.tarry("test", ".")

    def test_expressions_give_what_is_stated(self) -> None:
        """With the definitions of their page, and its first JSON as their variables."""
        engine, seen = self.serve(), Counter[str]()
        for page in PAGES.values():
            if not (results := page.results()):
                continue
            if page.definitions():
                engine.post("/v1/definitions", page.definitions())
            variables = json.loads([*page.texts("json"), "{}"][0])
            for kind, source, value in results:
                with self.subTest(page=page.name, source=source):
                    engine.post("/v1/definitions", self.evaluator(kind, source))
                    run = engine.start("evaluate", variables)
                    self.assertIsNone(run["error"])
                    self.assertEqual(json.dumps(run["variables"]["v"]), json.dumps(value))
                    seen[kind] += 1
        self.assertEqual(set(seen), {"Expression", "Parameter", "In a model"})

    @staticmethod
    def evaluator(kind: str, source: str) -> str:
        if kind != "In a model":
            template = {"Expression": "{{ %s }}", "Parameter": "%s"}[kind]
            return flow("evaluate", assign("t", v=template % source))
        language, script = ("feel", source[1:]) if source[0] == "=" else ("juel", source)
        step = node("scriptTask", "t", text("script", script), scriptFormat=language, c_resultVariable="v")
        return document(straight("evaluate", step))

    def test_shell_examples_work_from_top_to_bottom(self) -> None:
        for page in PAGES.values():
            if page.texts("sh") or page.texts("console"):
                with self.subTest(page=page.name):
                    self.walk(page)
                self.doCleanups()
                self.setUp()

    def walk(self, page: Page) -> None:
        """A page that starts no engine gets one, with its own definitions and the waiting run order-17."""
        terminal = Terminal(self, self.folder)
        for block in (block for each in PAGES.values() for block in each.blocks):
            if block.file:  # one page may use another's
                self.write(block.file, block.text)
        typed = "".join(page.texts("sh") + page.texts("console"))
        if not re.search(r"tarry serve ", typed) and page.name not in STORIES:
            terminal.enter(f"tarry serve examples/order.xml --clock {START}")
            terminal.enter("tarry start order order=A-17 --id order-17")
            token = "Authorization: Bearer $(cat tarry-data/token)"
            terminal.enter(f"curl -X POST -H \"{token}\" '{ENGINE}/v1/clock?advance=1m'")
            if page.definitions():
                terminal.enter(f"tarry deploy {self.write('page.xml', page.definitions())}")
            if "import-3" in typed:
                pricing = foreach("lines", assign("price", article="{{item.article}}"))
                self.tarry("deploy", self.write("import.xml", flow("import", pricing)))
                lines = '{"lines": [{"article": "A-1"}, {}]}'
                self.tarry("start", "import", "--id", "import-3", "--input", lines, status=None)
        for block in page.blocks:
            if block.file:
                self.write(block.file, block.text)
            if block.file.endswith(".test.xml") and block.file not in typed:
                self.tarry("test", block.file)
            elif block.language == "xml" and page.name in STORIES:
                self.assertTrue(block.file and block.file in typed, "no command uses this XML")
            elif block.language in ("sh", "console"):
                terminal.play(block)


class Programs(Case):
    def run_with_engine(self, program: str, *arguments: str, **env: str) -> str:
        reserve = task("worker", "reserve", queue="reserve", input='{"sku": "{{sku}}", "count": {{count}}}')
        shipment = wait("shipment", "shipped", correlation="{{order}}")
        choice = task("decision", "sort", on("yes", reserve), on("no", shipment), condition="has(sku)")
        self.write("flows/order.xml", flow("order", choice))
        engine = self.serve()
        env = {"TARRY": TARRY, "TARRY_URL": engine.url, "TARRY_TOKEN": engine.token, **env}
        output = self.spawn(*arguments, program=program, env=env).wait().out
        self.assertEqual([run["status"] for run in engine.items("/v1/runs")], ["completed"])
        return output

    def test_python_runs(self) -> None:
        name = self.write("test_page.py", "\n".join(["import unittest", *blocks_of("python")]))
        arguments = "-m", "pytest", "-p", "tarry.pytest_plugin", name
        output = self.run_with_engine(
            "/usr/bin/python3", *arguments, PYTHONPATH=str(ROOT / "clients/python/src")
        )
        self.assertIn(" passed", output)

    def test_typescript_runs(self) -> None:
        imports = (
            'import assert from "assert"; import { test } from "node:test"; import { Client } from "tarry";'
        )
        name = self.write("page.ts", "\n".join([imports, *blocks_of("typescript")]))
        self.spawn(name, "--outfile=page.mjs", program=ROOT / "web/node_modules/.bin/esbuild").wait()
        (self.folder / "node_modules").mkdir()
        (self.folder / "node_modules/tarry").symlink_to(ROOT)
        self.assertIn("pass 1", self.run_with_engine("node", "page.mjs"))

    def test_the_worker_on_camundas_client_runs(self) -> None:
        (source,) = blocks_of("js")
        engine = self.serve(flow("pay", task("worker", "charge", queue="charge-card")))
        run = engine.start("pay")
        imports = 'import { BasicAuthInterceptor, Client } from "camunda-external-task-client-js";\n'
        name = self.write("page.mjs", imports + source.replace(f"http://{ENGINE}", engine.url))
        (self.folder / "node_modules").symlink_to(ROOT / "web/node_modules")
        self.addCleanup(Process([name], self.folder, {"TOKEN": engine.token}, program="node").kill)
        self.assertHas(engine.outcome(run), status="completed")

    def test_c_compiles(self) -> None:
        """A block is either functions, or the statements of one. test_install.py runs a whole host."""
        parts = [f"#include <{name}.h>" for name in ("stdio", "string", "tarry")]
        parts += ["bool charge(void *context, const char *card, const char *key);"]
        for number, source in enumerate(blocks_of("c")):
            parts += [source if source.startswith("static") else f"void f{number}(char *xml) {{\n{source}}}"]
        name = self.write("page.c", "\n".join(parts))
        self.spawn("-fsyntax-only", "-Werror", "-I", ROOT / "include", name, program="cc").wait()
