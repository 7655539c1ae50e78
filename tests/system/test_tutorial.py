"""Follows docs/tutorial.md: saves its files, runs its commands, and finds the output that it shows."""

import re
import shlex

from harness import ROOT, Case

BLOCK = re.compile(r"(?s)(?:as `([\w.]+)`:\n\n)?```(xml|console)\n(.*?)```")
MADE_UP_ID = re.compile(r"\br[0-9a-f]{5}-\d+\b")


def plain(output: str) -> str:
    """Without what differs from one store to the next: its ids, and so the widths of columns."""
    return re.sub(" +", " ", MADE_UP_ID.sub("ID", output))


class Tutorial(Case):
    def test_from_top_to_bottom(self) -> None:
        self.engine, self.last_id = None, None
        for name, kind, text in BLOCK.findall((ROOT / "docs/tutorial.md").read_text()):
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
