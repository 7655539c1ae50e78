"""Reads the pages of the manual, and finds their examples.

A fenced block names its language, and `sh untried` is a shell example that a test cannot play. A block that
follows "`NAME`:" is the file of that name."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from flows import element, flow
from harness import ROOT

FENCE = re.compile(r"(?ms)(?:`([\w.-]+\.\w+)`:\n\n)?^ *```([^\n]*)\n(.*?)^ *```$")
STEPS = re.compile(r'<(?:task|parallel|foreach|scope)\b[^>]* id="(\w+)"')


class Block(NamedTuple):
    file: str
    language: str
    text: str

    def commands(self) -> list[tuple[str, str]]:
        """Each command of a shell example, with the output that is shown for it."""
        text = re.sub(r"\\\n *", "", self.text)
        if self.language.startswith("console"):
            assert text.startswith("$ "), f"output without a command: {text}"
            return re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text)
        lines = text.splitlines() if self.language.startswith("sh") else []
        return [(line, "") for line in lines if line and not line.startswith("#")]


class Page:
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, str(path.relative_to(ROOT))
        text = path.read_text()
        self.blocks = [Block(*found) for found in FENCE.findall(text)]
        self.prose = FENCE.sub("", text)
        self.spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", self.prose)]

    def texts(self, language: str) -> list[str]:
        return [block.text for block in self.blocks if block.language == language]

    def anchors(self) -> set[str]:
        headings = re.findall(r"(?m)^#+ (.*)", self.prose)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    def definitions(self) -> str:
        """Its XML as one file, or "". Loose steps become a flow that is named after the first."""
        parts = []
        for text in self.texts("xml"):
            if step := STEPS.match(text):
                parts.append(flow(step[1], text))
            elif not text.startswith("<scenarios"):
                parts.append(re.sub("</?definitions>", "", text))
        return element("definitions", *parts) if parts else ""

    def results(self) -> list[tuple[str, str, Any]]:
        """What it says that something gives: in a table whose second column is "Value", where the first
        column's heading is the kind, or as "`this` gives `that`"."""
        found = []
        for kind, rows in re.findall(r"(?m)^\| ([^|]+) \| Value \|.*\n.*\n((?:\|.*\n)+)", self.prose):
            for row in rows.splitlines():
                cells = re.match(r"\| `(.+?)` \| `(.+?)` \|", row)
                assert cells, f"{self.name} has a row that is no example: {row}"
                found.append((kind, cells[1], cells[2]))
        for source, value in re.findall(r"`([^`]+)`\sgives\s`([^`]+)`", self.prose):
            found.append(("In a model" if source[0] in "$=" else "Expression", source, value))
        return [(kind, source, json.loads(value)) for kind, source, value in found]


PAGES = {page.name: page for page in map(Page, [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])}


def blocks_of(language: str) -> list[str]:
    return [text for page in PAGES.values() for text in page.texts(language)]
