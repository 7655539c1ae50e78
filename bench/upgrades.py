"""An upgrade is one transaction, during which no run moves. The figures are its time and its disk."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from engine import PROGRAM, Figures, processor_seconds, serve
from memory import EARLIER, SERVER
from parked import FLOWS, RUNS, SAMPLES, signal_ms

MIB = 1024 * 1024


def ask(sql: str) -> str:
    return subprocess.check_output(["psql", "-XAtq", f"{SERVER}/postgres", "-c", sql], text=True)


def database_bytes() -> int:
    return int(ask("SELECT pg_database_size('bench_upgrade')"))


def wal_bytes() -> int:
    """That the server has ever written."""
    return int(ask("SELECT pg_current_wal_lsn() - '0/0'")) if SERVER else 0


def folder_bytes(folder: str) -> int:
    """With the temporary files that SQLite sorts in, which have no name."""
    files = list(Path(folder).iterdir())
    for child in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split():
        with suppress(OSError):
            files += [file for file in Path(f"/proc/{child}/fd").iterdir() if "etilqs" in os.readlink(file)]
    total = 0
    for file in files:
        with suppress(FileNotFoundError):
            total += file.stat().st_size
    return total


class Peak:
    """Keeps measuring during a `with` block, and notes the most."""

    def __init__(self, measure: Callable[[], int]) -> None:
        self._measure, self._is_over, self.most = measure, threading.Event(), measure()
        self._thread = threading.Thread(target=self._watch)

    def _watch(self) -> None:
        while not self._is_over.wait(0.25):
            self.most = max(self.most, self._measure())

    def __enter__(self) -> "Peak":
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_over.set()
        self._thread.join()


def million() -> Figures:
    """The upgrade of a million parked runs, stored by the program in TARRY_EARLIER"""
    if not EARLIER:
        sys.exit("set TARRY_EARLIER to the program of an earlier release; scripts/check-release builds one")
    with tempfile.TemporaryDirectory(prefix="tarry-bench-") as folder:
        store = ["--database", f"{SERVER}/bench_upgrade"] if SERVER else []
        if SERVER:
            ask("DROP DATABASE IF EXISTS bench_upgrade")
            ask("CREATE DATABASE bench_upgrade")
        disk = database_bytes if SERVER else lambda: folder_bytes(folder)
        with serve(FLOWS, folder, *store, program=EARLIER) as engine:
            engine.spawn(RUNS)
        yield "disk before", f"{disk() / MIB:.0f} MiB"
        wal_before, began = wal_bytes(), time.perf_counter()
        with Peak(disk) as peak, serve(FLOWS, folder, *store) as engine:
            seconds, own_seconds = time.perf_counter() - began, processor_seconds(engine.pid)
            yield "until it answers", f"{seconds:.1f} s ({own_seconds:.1f} s of its own processor time)"
            if SERVER:
                yield "WAL written", f"{(wal_bytes() - wal_before) / MIB:.0f} MiB"
            yield "peak memory", f"{engine.peak_mib():.0f} MiB"
            if (waiting := engine.call("GET", "/v1/stats")["unfinished"]["waiting"]) != RUNS:
                raise RuntimeError(f"{waiting} of {RUNS} runs are waiting")
            signal_ms(engine, range(0, RUNS, RUNS // SAMPLES))
        yield "disk at most", f"{peak.most / MIB:.0f} MiB"
        yield "disk afterwards", f"{disk() / MIB:.0f} MiB"
        began = time.perf_counter()
        subprocess.run([PROGRAM, "check", *(store or ["--data", folder])], check=True, stdout=sys.stderr)
        yield "tarry check", f"{time.perf_counter() - began:.1f} s"
