"""The manual: its tutorial works as shown, its definitions are valid, and its links and lists are whole."""

import re
import shlex
from pathlib import Path

from flows import event
from harness import ROOT, Case

DOCS = ROOT / "docs"
PAGES = sorted(DOCS.glob("*.md"))
DEFINITION = re.compile(
    r"(?s)```xml\n(<(?:definitions|flow|task|credential|calendar|activity|rule|notification)\b.*?)```"
)
BLOCK = re.compile(r"(?s)(?:as `([\w.]+)`:\n\n)?```(xml|console)\n(.*?)```")
MADE_UP_ID = re.compile(r"\br[0-9a-f]{5}-\d+\b")


def plain(output: str) -> str:
    """Without what differs from one store to the next: its ids, and so the widths of columns."""
    return re.sub(" +", " ", MADE_UP_ID.sub("ID", output))


def prose(page: Path) -> str:
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Pages(Case):
    def test_their_definitions_are_valid(self) -> None:
        registered = self.write("event.xml", event("order.large"))
        for page in PAGES:
            sources = DEFINITION.findall(page.read_text())
            if sources and page.stem != "tutorial":
                files = [self.write(f"{page.stem}{n}.xml", source) for n, source in enumerate(sources)]
                self.assertEqual(
                    self.tarry("validate", registered, *files, "--json").json()["diagnostics"], []
                )

    def test_their_links_lead_somewhere(self) -> None:
        for page in ROOT / "README.md", *PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_index_has_each(self) -> None:
        listed = re.findall(r"\]\(([\w-]+\.md)\)", prose(DOCS / "README.md"))
        self.assertEqual({*listed, "README.md"}, {page.name for page in PAGES})

    def test_the_architecture_has_each_folder(self) -> None:
        named = set(re.findall(r"\w+", " ".join(re.findall(r"`.*?`", prose(DOCS / "architecture.md")))))
        folders = {path.name for path in [*ROOT.glob("src/**/"), *ROOT.glob("clients/*")] if path.is_dir()}
        self.assertEqual(folders - named, set())

    def test_the_format_has_each_table(self) -> None:
        source = "".join(path.read_text() for path in ROOT.glob("src/store/formats/format_*.c"))
        tables = set(re.findall(r'ADD_TABLE, "(\w+)"', source))
        rows = re.findall(r"(?m)^\| `(\w+)` \|", prose(DOCS / "format.md").split("\n## ")[1])
        self.assertEqual(set(rows), tables)


class Tutorial(Case):
    def test_from_top_to_bottom(self) -> None:
        self.engine, self.last_id = None, None
        for name, kind, text in BLOCK.findall((DOCS / "tutorial.md").read_text()):
            if kind == "xml":
                self.write(name, text)
                continue
            for line, shown in re.findall(r"(?m)^\$ tarry (.*)\n((?:(?!\$ ).*\n)*)", text):
                self.enter(line, shown)
        self.assertEqual(
            {run["id"]: run["status"] for run in self.engine.items("/v1/runs")},
            {"ann": "completed", "bob": "completed"},
        )

    def enter(self, line: str, shown: str) -> None:
        """An id in `line` stands for the last one that was printed, and `...` in `shown` for any lines."""
        command, *arguments = shlex.split(MADE_UP_ID.sub(lambda _: self.last_id, line))
        if command == "serve":
            if self.engine:
                self.engine.kill()
            self.engine = self.serve(arguments=arguments)
            self.assertNotIn("warning", self.engine.process.err)
            return
        done = self.tarry(command, *arguments)
        self.assertNotIn("warning", done.out + done.err)
        if found := MADE_UP_ID.search(done.out):
            self.last_id = found[0]
        if shown:
            pattern = "(.*\n)*".join(re.escape(piece) for piece in plain(shown).split("...\n"))
            self.assertRegex(plain(done.out), rf"\A{pattern}\Z")
