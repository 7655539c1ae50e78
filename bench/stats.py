"""Statistics should take as long to read however many runs they are about."""

import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from engine import Engine, Figures, serve, spawner, task

FEW, MANY = 10_000, 1_000_000
BATCHES, TRIES = 50, 21
PACK = task("worker", "pack", "<queue>packing</queue>")
IS_LARGE = task("decision", "is_large", "<condition>item % 10 == 0</condition>", f'<on result="yes">{PACK}</on>')
READS = ["/v1/flows/order/stats", "/v1/flows/order/stats?last=2d&version=1", "/v1/stats?last=7d", "/v1/queues"]


@contextmanager
def filled(count: int) -> Iterator[Engine]:
    """The engine itself starts the runs, over ten days. One in ten stays in a queue."""
    options = ["--clock", "2030-01-01T00:00:00Z"]
    if server := os.environ.get("TEST_POSTGRES"):
        subprocess.run(["psql", "-qXc", f"CREATE DATABASE stats_{count}", f"{server}/postgres"], check=True)
        options += ["--database", f"{server}/stats_{count}"]
    with serve(f'<flow name="order">{IS_LARGE}</flow>' + spawner("order"), None, *options) as engine:
        for _ in range(BATCHES):
            engine.spawn(count // BATCHES)
            engine.call("POST", "/v1/clock", {"advance": "5h"})
        if engine.call("GET", "/v1/queues")["items"][0]["depth"] != count // 10:
            raise RuntimeError("the queue is miscounted")
        yield engine


def milliseconds(engine: Engine, path: str) -> float:
    start = time.perf_counter()
    engine.call_unread("GET", path)
    return (time.perf_counter() - start) * 1000


def reads() -> Figures:
    """Statistics, queues and metrics of 10,000 and 1,000,000 runs. Under scripts/with-postgres, on that."""
    with filled(MANY) as many, filled(FEW) as few:
        engines = few.another_caller(), many.another_caller()  # the first may have been dropped as idle
        for path in *READS, "/metrics":
            tries = [[milliseconds(engine, path) for engine in engines] for _ in range(TRIES)]
            small, large = (statistics.median(side) for side in zip(*tries))
            yield f"{path} ", f"{small:.2f} ms, {large:.2f} ms, ratio {large / small:.1f}"
