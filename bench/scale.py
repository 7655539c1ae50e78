"""What the benchmarks share that compare a small store with a large one."""

import os
import subprocess
import time
from collections.abc import Callable, Iterable

from engine import Engine, Figures

FEW, MANY = 10_000, 1_000_000
TRIES = 21


def new_database(name: str) -> list[str]:
    """The options for an engine on it under scripts/with-postgres. Without that there are none."""
    server = os.environ.get("TEST_POSTGRES")
    if not server:
        return []
    subprocess.run(["psql", "-qXc", f"CREATE DATABASE {name}", f"{server}/postgres"], check=True)
    return ["--database", f"{server}/{name}"]


def compare(few: Engine, many: Engine, paths: Iterable[str], read: Callable[[Engine, str], None]) -> Figures:
    """The best of some tries each, taken in turns, which keeps other load on the machine out of the ratio."""
    engines = few.another_caller(), many.another_caller()  # the first may have been dropped as idle

    def milliseconds(engine: Engine, path: str) -> float:
        start = time.perf_counter()
        read(engine, path)
        return (time.perf_counter() - start) * 1000

    for path in paths:
        tries = [[milliseconds(engine, path) for engine in engines] for _ in range(TRIES)]
        small, large = (min(side) for side in zip(*tries))
        yield f"{path} ", f"{small:.2f} ms, {large:.2f} ms, ratio {large / small:.1f}"
