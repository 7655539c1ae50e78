"""A private engine on the manual clock, for tests."""

from __future__ import annotations

import asyncio
import os
import re
import secrets
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import cast

from ._client import Client
from ._errors import Error
from ._sources import Source
from ._values import Duration, duration_text, reader_of
from ._worker import Worker


def _end(process: subprocess.Popen[str], folder: Path) -> str | None:
    """Gives the log, if the engine has not ended well."""
    process.terminate()
    process.communicate()
    log = (folder / "log").read_text(errors="replace")
    shutil.rmtree(folder)
    return (
        f"the engine has ended with status {process.returncode}:\n{log[-8000:]}"
        if process.returncode
        else None
    )


class Engine(Client):
    """Starts tarry on a free port and an empty store, deploys `sources`, and is a client of it until `close`.

    The program is `program`, or the one that the variable TARRY names, or `tarry` on the PATH. It inherits no
    TARRY_ variable: pass settings and secrets in `env`. With `clock=None` it runs on real time.
    """

    def __init__(
        self,
        *sources: Source,
        clock: datetime | str | None = "2030-01-01T00:00:00Z",
        env: Mapping[str, str] = {},
        arguments: Sequence[str] = (),
        program: str | os.PathLike[str] | None = None,
    ) -> None:
        program = os.fspath(program or os.environ.get("TARRY") or "tarry")
        if not shutil.which(program):
            raise Error(
                f"cannot find the program {program}; install tarry, or put its path in the variable TARRY"
            )
        folder = Path(tempfile.mkdtemp(prefix="tarry-"))
        self.token = secrets.token_hex(16)
        command = [program, "serve", "--data", str(folder / "data"), "--listen", "127.0.0.1:0", *arguments]
        if clock:
            command += ["--clock", clock if isinstance(clock, str) else clock.isoformat()]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("TARRY_")}
        with open(folder / "log", "w") as log:
            process = subprocess.Popen(
                command,
                env={**inherited, **env, "TARRY_TOKEN": self.token},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self._end = weakref.finalize(self, _end, process, folder)
        try:
            greetings = (re.search(r"ready at (\S+)", line) for line in process.stdout or ())
            if not (greeting := next(filter(None, greetings), None)):
                process.wait()
                raise Error(self._end())
            self.url = greeting[1]
            super().__init__(self.url, self.token, patience=0)
            if sources:
                self.deploy(*sources)
        except BaseException:
            self._end()
            raise

    def close(self) -> None:
        """Stops the engine, and removes its data."""
        super().close()
        if problem := self._end():
            raise Error(problem)

    def advance(self, duration: Duration = 0) -> datetime:
        """Moves the clock from timer to timer, and gives its time once no call or script is under way."""
        now = self.request("POST", "/v1/clock", {"advance": duration_text(duration)})["now"]
        return cast(datetime, reader_of(datetime)(now))

    def work(self, worker: Worker) -> int:
        """Has the worker do all that there is for it at this time, and tells how many tasks that was."""
        return asyncio.run(self.work_async(worker))

    async def work_async(self, worker: Worker) -> int:
        """The same inside an event loop."""
        total = 0
        while True:
            await asyncio.to_thread(self.advance)
            if not (count := await worker.drain(self)):
                return total
            total += count
