"""Statistics should take as long to read however many runs they are about."""

from collections.abc import Iterator
from contextlib import contextmanager

from engine import Engine, Figures, serve, spawner, task
from scale import FEW, MANY, compare, new_database

BATCHES = 50
PACK = task("worker", "pack", "<queue>packing</queue>")
IS_LARGE = task(
    "decision", "is_large", "<condition>item % 10 == 0</condition>", f'<on result="yes">{PACK}</on>'
)
READS = [
    "/v1/flows/order/stats",
    "/v1/flows/order/stats?last=2d&version=1",
    "/v1/stats?last=7d",
    "/v1/queues",
]


@contextmanager
def filled(count: int) -> Iterator[Engine]:
    """The engine itself starts the runs, over ten days. One in ten stays in a queue."""
    options = ["--clock", "2030-01-01T00:00:00Z", *new_database(f"stats_{count}")]
    with serve(f'<flow name="order">{IS_LARGE}</flow>' + spawner("order"), None, *options) as engine:
        for _ in range(BATCHES):
            engine.spawn(count // BATCHES)
            engine.call("POST", "/v1/clock", {"advance": "5h"})
        if engine.call("GET", "/v1/queues")["items"][0]["depth"] != count // 10:
            raise RuntimeError("the queue is miscounted")
        yield engine


def reads() -> Figures:
    """Statistics, queues and metrics of 10,000 and 1,000,000 runs. Under scripts/with-postgres, on that."""
    with filled(MANY) as many, filled(FEW) as few:
        yield from compare(
            few, many, [*READS, "/metrics"], lambda engine, path: engine.call_unread("GET", path)
        )
