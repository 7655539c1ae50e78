"""Types a page's shell examples into bash, as its reader would, but with free ports."""

import os
import re
import shutil
from pathlib import Path

from harness import ROOT, TARRY, Case, Process, eventually
from manual import Block

ENGINE, MOCK = "127.0.0.1:7420", "127.0.0.1:7421"
ID = r"\b(?:r[0-9a-f]{5}-\d+|hook-[0-9a-f]{32})\b"
TIME = r"(?:\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d"
ASSIGNMENTS = re.compile(r"(?:\w+=(?:\$\(.*?\)|\S*) )*")
# A command is played only if it stays within the test's own folder and ports.
PLAYABLE = re.compile(
    r"(?:tarry|build/tarry|curl|api|echo|export|npm install --no-save|(?:node )?examples/\S+) |api\(\)"
)
OUTSIDE = re.compile(
    r"(?i)--(?:listen|url|smtp|sign-on)|TARRY_(?:URL|SMTP)|database|://(?!127\.0\.0\.1:)| [/~]\w"
)
# A word that the reader replaces, and what with: the last such thing that a command has printed
COPIED = {
    ID: ID,
    r"\bREQUEST\b": r"(?m)^r[0-9a-f]{5}-\d+",
    r"\bFILE_ID\b": r"file-[0-9a-f]{32}",
}


def plain(output: str) -> str:
    """Without what differs from one store to the next: its ids and times, and so the widths of columns."""
    return re.sub(" +", " ", re.sub(TIME, "TIME", re.sub(ID, "ID", output))).rstrip("\n") + "\n"


class Terminal:
    def __init__(self, case: Case, folder: Path) -> None:
        self._case, self.folder = case, folder
        self._settings: list[str] = []  # exports and functions, which each later command needs
        self._addresses: dict[str, str] = {}  # by those in the manual
        self._printed = self._last_line = ""
        self._engine: Process | None = None
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "build").symlink_to(Path(TARRY).parent)
        (folder / "clients").symlink_to(ROOT / "clients")

    def play(self, block: Block) -> None:
        """A command waits for the next if that one's comment says "in a second terminal"."""
        commands, waiting = block.commands(), []
        for (line, shown), (following, _) in zip(commands, [*commands[1:], ("", "")]):
            if following.endswith("in a second terminal"):
                waiting.append(self._spawn(line))
                waiting[-1].expect("waiting")
            else:
                self.enter(line, shown)
        for process in waiting:
            self._check(process, "")

    def enter(self, line: str, shown: str = "") -> None:
        """In `shown`, a line of three dots stands for any lines."""
        program = ASSIGNMENTS.sub("", line, count=1)
        is_safe = PLAYABLE.match(program) and not OUTSIDE.search(line.replace("api /", "api "))
        self._case.assertTrue(is_safe, f"this belongs in a block that is marked untried: {line}")
        if re.match(r"export |\w+\(\) {", line):
            self._settings.append(line)
        elif re.search(r"\btarry serve\b", line):
            self._serve(line)
        elif package := re.fullmatch(r"npm install --no-save (\S+)", line):
            (self.folder / "node_modules").symlink_to(ROOT / "web/node_modules")
            self._case.assertTrue((self.folder / "node_modules" / package[1]).is_dir())
        elif line.endswith("mock.py &"):
            self._addresses[MOCK] = self._spawn(f"{line[:-1]} 0", is_kept=True).expect(r"//(\S+)\n")[1]
        elif line.endswith("&"):
            self._spawn(line[:-1], f"env TARRY_URL=http://{ENGINE}", is_kept=True)
        else:
            self._check(self._spawn(line), shown)
            self._last_line = line

    def _serve(self, line: str) -> None:
        if self._engine:
            self._engine.kill()
        command, is_in_background, _ = line.partition(" &")
        self._engine = self._spawn(command, is_kept=True)
        self._addresses[ENGINE] = self._engine.expect(r"ready at http://(\S+)\n")[1]
        self._case.assertNotIn("warning", self._engine.err)
        if not is_in_background:
            self._settings = []  # the rest is typed into another terminal

    def _spawn(self, line: str, wrapper: str = "", is_kept: bool = False) -> Process:
        """One that `is_kept` takes the place of its shell, so that the end of the test can stop it."""
        for word, source in COPIED.items():
            line = re.sub(word, lambda _: self._copy(source), line)
        if is_kept:
            line = ASSIGNMENTS.sub(lambda found: f"{found[0]}exec {wrapper} ", line, count=1)
        script = "\n".join(['curl() { command curl --silent --fail-with-body "$@"; }', *self._settings, line])
        script = re.sub(r"127\.0\.0\.1:\d+", lambda found: self._address_for(found[0]), script)
        env = {
            "PATH": f"{self.folder / 'build'}:{os.environ['PATH']}",
            "TARRY_LISTEN": "127.0.0.1:0",
            "TARRY_ALLOW_HOSTS": "127.0.0.1",
        }
        process = Process(["-eo", "pipefail", "-c", script], self.folder, env, program="bash")
        self._case.addCleanup(lambda: process.ended_status() is None and process.kill())
        return process

    def _copy(self, source: str) -> str:
        """If it is not there yet, as when a worker is still busy, the last command is tried again."""

        def look() -> list[str]:
            if not re.search(source, self._printed):
                self.enter(self._last_line)
            return re.findall(source, self._printed)

        return str(eventually(look, source)[-1])

    def _address_for(self, written: str) -> str:
        """The mock's port is not known until it runs, and only the engine needs it."""
        return self._addresses.get(written, "127.0.0.1:0")

    def _check(self, process: Process, shown: str) -> None:
        output = process.wait().err + process.out
        self._printed += output
        self._case.assertNotIn("warning:", output, process)
        if shown:
            pattern = "(.*\n)*".join(re.escape(piece) for piece in plain(shown).split("...\n"))
            self._case.assertRegex(plain(output), rf"\A{pattern}\Z", process)
