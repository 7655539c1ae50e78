"""A BPMN file goes wherever a flow's does: commands, folders, releases, export and scenarios."""

import re
import sqlite3
from contextlib import closing

from flows import assign, flow, task
from harness import Case
from stores import OnPostgres

NAMESPACES = (
    'xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:camunda="http://camunda.org/schema/1.0/bpmn"'
)


def process(id, value="Grüße", inside=""):
    return f"""  <process id="{id}" name="Größe" isExecutable="true">
    <serviceTask id="{id}_set" name="Set the&#10;value"
        camunda:expression="{value}" camunda:resultVariable="v">
      {inside}
    </serviceTask>
  </process>
"""


def document(*processes, encoding="UTF-8"):
    declaration = f'<?xml version="1.0" encoding="{encoding}"?>'
    return f"{declaration}\n<definitions {NAMESPACES}>\n{''.join(processes)}</definitions>\n"


PAIR = document(process("first"), process("second"))


class Commands(Case):
    def test_run_starts_the_first_process_and_a_folder_has_both_notations(self):
        self.assertEqual(self.tarry("run", self.write("flows/pair.BPMN", PAIR)).json(), {"v": "Grüße"})
        self.write("flows/caller.xml", flow("caller", task("subflow", "call", flow="second", mode="child")))
        self.write("flows/node_modules/client/sample.bpmn", PAIR)
        self.assertEqual(self.tarry("run", "flows").json()["call_output"], {"v": "Grüße"})

    def test_a_drawing_beside_flows_is_left_out(self):
        drawing = document('<process id="order" isExecutable="false"><task id="a"/></process>')
        self.write("flows/sketch/order.bpmn", drawing)
        for path in "flows", "flows/sketch/order.bpmn":
            self.assertIn(
                "no process of this document is executable", self.tarry("deploy", path, status=1).err
            )
        self.write("flows/order.xml", flow("order", assign("s", v=1)))
        for command in "validate", "deploy", "run":
            self.assertIn("order.bpmn has no executable process", self.tarry(command, "flows").err)

    def test_validate_names_the_element_as_a_modeller_shows_it(self):
        listener = '<extensionElements><camunda:executionListener class="a.B"/></extensionElements>'
        self.write("old.bpmn", document(process("first", inside=listener)))
        said = self.tarry("validate", ".", status=1).out
        self.assertRegex(
            said, r'old.bpmn:6:26: error: .*\n +in the serviceTask "Set the value" \(first_set\)\n'
        )

    def test_a_document_is_stored_once(self):
        self.tarry("deploy", self.write("pair.bpmn", PAIR))
        (path,) = self.folder.glob("*/*.db")
        with closing(sqlite3.connect(path)) as store:
            self.assertEqual(
                store.execute("SELECT sum(length(body)) FROM definitions").fetchone(), (len(PAIR),)
            )

    def test_any_encoding_is_exported_as_the_utf8_that_it_declares(self):
        for encoding in "ISO-8859-1", "UTF-16", "UTF-8":
            with self.subTest(encoding=encoding):
                saved = document(process("first"), encoding=encoding).replace("\n", "\r\n").encode(encoding)
                self.assertIn("release 1.", self.tarry("deploy", self.write("saved.bpmn", saved)).out)
        self.tarry("export", "out")
        self.assertEqual((self.folder / "out/flows/first.bpmn").read_text(), document(process("first")))

    def test_export_tells_of_processes_that_the_release_does_not_have_from_that_file(self):
        self.tarry("deploy", self.write("pair.bpmn", PAIR))
        self.tarry("deploy", self.write("alone.xml", flow("second", assign("s", v=1))))
        self.assertIn(
            "process second, which this release has from another file", self.tarry("export", "a").err
        )
        self.tarry("remove", "second")
        self.assertIn("process second, which this release lacks", self.tarry("export", "b").err)

    def test_many_processes_in_a_large_document_are_refused(self):
        many = document(*(process(f"p{n}") for n in range(500)))
        self.assertIn(
            "its 500 processes is over", self.tarry("validate", self.write("a.bpmn", many), status=1).out
        )

    def test_scenarios_find_the_process_of_their_name(self):
        self.write("pair.bpmn", PAIR)
        cues = '<start flow="second"/><expect-task id="second_set"/>'
        self.write("pair.test.xml", f'<scenarios><scenario name="a">{cues}</scenario></scenarios>')
        self.assertIn("1 passed", self.tarry("test", ".").out)


class Releases(Case):
    def test_from_a_served_folder_through_a_change_and_a_rollback_to_export(self):
        self.write("flows/pair.bpmn", PAIR)
        engine = self.serve(arguments=["flows"])

        def tarry(*arguments):
            return self.tarry(*arguments, "--url", engine.url, env={"TARRY_TOKEN": engine.token})

        changed = document(process("first"), process("second", "new"))
        self.write("flows/pair.bpmn", changed)
        trial = tarry("deploy", "flows", "--dry-run").out
        self.assertEqual(len(re.findall(r'(?m)^\+.*expression="new"', trial)), 1)
        self.assertIn("flow second: version 1 replaced by 2\nThe difference is that of first.", trial)
        tarry("deploy", "flows")
        engine.crash_and_restart()
        self.assertEqual(engine.start("second")["variables"], {"v": "new"})
        self.assertEqual(engine.get("/v1/flows/second", version=1)["source"], PAIR)
        self.assertHas(engine.get("/v1/flows/second"), source=changed, description="Größe")

        self.write("flows/pair.bpmn", document(process("second")))
        self.assertIn("flow first, removed", tarry("deploy", "flows", "--prune").out)
        tarry("rollback", "1")
        self.assertEqual(engine.start("second")["variables"], {"v": "Grüße"})
        self.assertEqual(tarry("export", "out").err, "")
        files = {path.name: path.read_text() for path in (self.folder / "out/flows").iterdir()}
        self.assertEqual(files, {"first.bpmn": PAIR})
        self.assertIn("Nothing has changed", tarry("deploy", "out", "--prune").out)


class ReleasesOnPostgres(Releases, OnPostgres):
    pass
