"""Real data should cost what is done with it, and cost those beside it nothing. A row is 90 bytes of JSON."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from engine import Engine, Figures, Stopwatch, serve, task

TRIES, MIB_ROWS = 5, 11_650


def rows(count: int) -> list[dict[str, object]]:
    return [
        {
            "id": 100_000 + n,
            "sku": f"SKU-{n:06}",
            "name": f"Stainless hinge {n:06}",
            "price": n % 90,
            "ok": True,
        }
        for n in range(count)
    ]


def flow(name: str, *steps: str) -> str:
    return f'<flow name="{name}">{"".join(steps)}</flow>'


def assign(name: str, **values: str) -> str:
    return task("set", name, "".join(f'<var name="{v}">{{{{{text}}}}}</var>' for v, text in values.items()))


def loop(step: str, condition: str) -> str:
    """The step has the id `again`."""
    back = '<on result="yes"><goto task="again"/></on>'
    return (
        step
        + assign("count", i="i + 1")
        + task("decision", "more", f"<condition>{condition}</condition>", back)
    )


def processor_seconds(engine: Engine, name: str, **variables: object) -> float:
    """From the moment when the run has its input and is told to go, which is no part of the job."""
    times = []
    for _ in range(TRIES):
        run = engine.start(name, **variables)
        with Stopwatch(engine) as watch:
            engine.call("POST", "/v1/signals", {"name": "go"})
            engine.await_completion(run)
        times.append(watch.processor_seconds)
    return statistics.median(times)


GO = task("signal_wait", "go", "<signal>go</signal>")
SCRIPT = task("script", "again", "<source>vars.total += vars.item.price</source>")
NAP = task("sleep", "again", "<duration>1</duration><unit>ms</unit>")
GROW = assign("again", acc="acc + [item]")
FLOWS = (
    flow("each", GO, f'<foreach in="rows">{SCRIPT}</foreach>')
    + flow("scripts", GO, loop(SCRIPT, "200 > i"))
    + flow("waits", GO, loop(NAP, "200 > i"))
    + flow("grow_each", GO, f'<foreach in="rows">{GROW}</foreach>')
    + flow("grow_loop", GO, loop(GROW, "count > size(acc)"))
    + flow("trivial", assign("one", n="1"))
)


def growth() -> Figures:
    """Scripts, waits and growing lists with more data, in processor time"""
    item = rows(1)[0]
    with serve(FLOWS) as engine:
        small, medium, large = (
            processor_seconds(engine, "each", rows=rows(n), total=0) for n in (100, 1000, 10_000)
        )
        yield "a script for 1,000 rows", f"{medium:.3f} s, {medium / small:.1f} times 100 (12 at most)"
        yield "and of 10,000", f"{large:.3f} s, {large / medium:.1f} times 1,000 (12 at most)"
        for name in "scripts", "waits":
            cost = partial(processor_seconds, engine, name, i=0, total=0, item=item)
            yield f"200 {name} beside 1 MiB", f"{cost(rows=rows(MIB_ROWS)) / cost():.2f} times (2 at most)"
        small, large = (processor_seconds(engine, "grow_each", rows=rows(n), acc=[]) for n in (500, 5000))
        yield "acc + [item] in a foreach of 5,000", f"{large / small:.1f} times that of 500 (12 at most)"
        small, large = (
            processor_seconds(engine, "grow_loop", item=item, count=n, i=0, acc=[]) for n in (500, 5000)
        )
        yield "and in a loop that asks for its size", f"{large / small:.1f} times"


def median_ms(work: Callable[[], object], count: int = 200) -> float:
    times = []
    for _ in range(count):
        time.sleep(0.005)
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)


BUSY = {
    "read one row in each pass": loop(assign("again", total="total + rows[i % 11000].price"), "true"),
    "go through them by foreach": loop(
        f'<foreach id="again" in="rows">{assign("add", total="total + item.price")}</foreach>', "true"
    ),
    "add one row in each pass": loop(assign("again", rows="rows + [i]"), "true"),
    "filter all rows in each pass": loop(
        assign("again", total="size([r for r in rows if r.price > 80])"), "true"
    ),
}


def neighbours() -> Figures:
    """A trivial run while ten loop over lists of 1 MiB, against one in a quiet engine (10 times at most)"""
    for what, steps in BUSY.items():
        with serve(FLOWS + flow("busy", GO, steps)) as engine:
            start = partial(engine.call, "POST", "/v1/runs?wait=30s", {"flow": "trivial"})
            quiet = median_ms(start)
            for _ in range(10):
                engine.start("busy", rows=rows(MIB_ROWS), i=0, total=0)
            engine.call("POST", "/v1/signals", {"name": "go", "broadcast": True})
            busy = median_ms(start, 100)
            if engine.call("GET", "/v1/runs?status=running&brief=true")["count"] != 10:
                raise RuntimeError("the busy runs have ended too early")
            yield what, f"{busy:.1f} ms, which is {busy / quiet:.1f} times {quiet:.2f} ms"


WORK = "".join(
    flow(name, task("worker", "work", f"<queue>{queue}</queue><input>{value}</input>"))
    for name, queue, value in (
        ("tiny", "tiny", "1"),
        ("bulky", "bulky", "{{rows}}"),
        ("wrapped", "bulky", '{"rows": {{rows}}, "page": 1}'),
    )
)


def tiny_work_seconds(engine: Engine) -> float:
    with Stopwatch(engine) as watch:
        for _ in range(500):
            engine.start("tiny")
            item = engine.call("POST", "/v1/work/take", {"queue": "tiny"})["items"][0]
            engine.call("POST", f"/v1/work/{item['id']}/complete", {})
    return watch.processor_seconds


def bulky_work() -> Figures:
    """Tiny work beside 200 items of 1 MiB on another queue"""
    data = rows(MIB_ROWS)
    with tempfile.TemporaryDirectory(prefix="tarry-bench-") as folder:
        with serve(WORK) as alone, serve(WORK, folder) as beside:
            for name in "bulky", "wrapped":
                body = json.dumps({"flow": name, "input": {"rows": data}})
                for _ in range(100):
                    beside.call_unread("POST", "/v1/runs?brief=true", body)
            ratios = [tiny_work_seconds(beside) / tiny_work_seconds(alone) for _ in range(TRIES)]
        yield "processor time (1.5 times at most)", f"{statistics.median(ratios):.2f} times that without them"
        stored = Path(folder, "tarry.db").stat().st_size / len(json.dumps(data, separators=(",", ":")))
        yield "disk", f"{stored / 200:.2f} times their inputs"
