"""Waking one pass of a foreach should cost the same however many passes there are."""

import random
from collections.abc import Callable

from engine import Engine, Figures, Stopwatch, serve

NARROW, WIDE = 1_000, 10_000
# With shorter items the narrow list would be small enough to be kept in the run's row. Reading it at each
# wake would slow that case down, and flatter the ratio.
FIRST_ITEM = 1_000_000


def compare(task: str, output: str, prepare: Callable[[Engine, int], list[tuple[str, object]]]) -> Figures:
    """`prepare` gives a request for each pass. They are sent in a random order, each a commit of its own."""
    loop = f'<foreach in="items" parallel="{WIDE}" collect="{output}" into="all">{task}</foreach>'
    watches = []
    for count in NARROW, WIDE:
        with serve(f'<flow name="wide">{loop}</flow>') as engine:
            run = engine.start("wide", items=[FIRST_ITEM + n for n in range(count)])
            requests = prepare(engine, count)
            random.Random(1).shuffle(requests)
            with Stopwatch(engine) as watch:
                for path, body in requests:
                    engine.call("POST", path, body)
                engine.await_completion(run)
        watches.append(watch)
        yield f"{count:,} passes", str(watch)
    narrow, wide = watches
    by_processor = wide.processor_seconds / narrow.processor_seconds
    yield "ratio (10 is linear)", f"{wide.seconds / narrow.seconds:.1f} ({by_processor:.1f})"


def signals() -> Figures:
    """A signal for each pass of one foreach"""

    def prepare(engine: Engine, count: int) -> list[tuple[str, object]]:
        return [
            ("/v1/signals", {"name": "go", "correlation": FIRST_ITEM + n, "payload": "x"})
            for n in range(count)
        ]

    config = "<signal>go</signal><correlation>{{item}}</correlation><payload_var>got</payload_var>"
    return compare(f'<task type="signal_wait" id="w"><config>{config}</config></task>', "got", prepare)


def completions() -> Figures:
    """A worker's completion for each pass of one foreach"""

    def prepare(engine: Engine, count: int) -> list[tuple[str, object]]:
        items = []
        for _ in range(count // 1000):
            items += engine.call("POST", "/v1/work/take", {"queue": "q", "max": 1000, "lease": "1h"})["items"]
        return [(f"/v1/work/{item['id']}/complete", {"output": item["input"]}) for item in items]

    config = "<queue>q</queue><input>{{item}}</input>"
    return compare(f'<task type="worker" id="w"><config>{config}</config></task>', "w_output", prepare)
