"""`tarry schema`, judged by xmllint."""

import subprocess

from harness import ROOT, Case
from manual import PAGES

TICKET = '<activity type="ticket"><param name="team"/><script>function onExecute() {}</script></activity>'


def sleep(config):
    return f'<flow name="f"><task type="sleep" id="a"><config>{config}</config></task></flow>'


class Schema(Case):
    def make_schema(self, *files):
        self.write("tarry.xsd", self.tarry("schema", *files).out)

    def check(self, *files, is_valid=True):
        command = ["xmllint", "--noout", "--nonet", "--schema", "tarry.xsd", *files]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0 if is_valid else 3, result.stderr)

    def test_the_examples_fit(self):
        self.make_schema(ROOT / "examples")
        self.check(*(ROOT / "examples").rglob("*.xml"))

    def test_the_snippets_of_the_docs_fit(self):
        sources = {page.path.stem: page.definitions() for page in PAGES.values()}
        files = [self.write(f"{name}.xml", source) for name, source in sources.items() if source]
        self.make_schema("events.xml")
        self.check(*files)

    def test_aliases_and_placeholders_fit(self):
        self.make_schema()
        for config in "<dauer>1</dauer><einheit>minuten</einheit>", "<unit> {{unit}} </unit>", "<unit/>":
            self.check(self.write("right.xml", sleep(config)))
        self.check(self.write("right.xml", '<task type="schlafen" id="a"/>'))

    def test_wrong_files_are_refused(self):
        self.make_schema()
        for source in (
            sleep("<duraton>1</duraton>"),
            sleep("<unit>ages</unit>"),
            '<task type="slep" id="a"/>',
            '<task type="sleep"/>',
            '<flow name="f"><branch/></flow>',
            '<flow name="f"><trigger type="hook"/></flow>',
            '<scenarios><scenario name="s"><expect-run status="done"/></scenario></scenarios>',
        ):
            with self.subTest(source):
                self.check(self.write("wrong.xml", source), is_valid=False)

    def test_task_types_of_ones_own(self):
        use = self.write("use.xml", '<task type="ticket" id="a"><config><team>x</team></config></task>')
        self.make_schema()
        self.check(use, is_valid=False)
        self.make_schema(self.write("ticket.xml", TICKET))
        self.check(use, "ticket.xml")
