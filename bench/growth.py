"""Ten times the work should take about ten times as long, and keep no other request waiting."""

import time
from collections.abc import Callable
from datetime import datetime, timezone

from engine import Engine, Figures, Probe, Stopwatch, serve, spawner, task

# A case gives its flows for a size. Its second function gets ready, and returns the work to be measured.
Work = Callable[[], object]
Case = tuple[int, Callable[[int], str], Callable[[Engine, int], Work]]

COUNT = task("set", "count", '<var name="n">{{n + 1}}</var>')


def flow(*steps: str) -> str:
    return f'<flow name="f">{"".join(steps)}</flow>' + spawner("f")


def one_run(engine: Engine, size: int) -> Work:
    return lambda: engine.await_completion(engine.start("f", n=0, size=size))


def loop_flow(size: int) -> str:
    again = '<on result="yes"><goto task="count"/></on>'
    return flow(COUNT, task("decision", "more", "<condition>size > n</condition>", again))


def foreach_flow(size: int) -> str:
    return flow(f'<foreach in="items" collect="item" into="all">{COUNT}</foreach>')


def over_items(engine: Engine, size: int) -> Work:
    return lambda: engine.await_completion(engine.start("f", n=0, items=list(range(size))))


def long_flow(size: int) -> str:
    return flow(*(COUNT.replace('"count"', f'"s{n}"') for n in range(size)))


def broadcast(engine: Engine, size: int) -> Work:
    engine.spawn(size)

    def work() -> None:
        engine.call("POST", "/v1/signals", {"name": "go", "broadcast": True})
        engine.await_idleness()

    return work


def timers(engine: Engine, size: int) -> Work:
    due = time.time() + 2 + size / 4000
    engine.spawn(size, until=datetime.fromtimestamp(due, timezone.utc).isoformat())
    if time.time() > due:
        raise RuntimeError("the first timers were due before the last run had started")
    time.sleep(due - time.time())
    return engine.await_idleness


def stored_flow(size: int) -> str:
    fire = task("signal_fire", "fire", "<signal>go</signal><correlation>{{item}}</correlation>")
    config = (
        "<signal>go</signal><correlation>{{size - 1 - item}}</correlation><since_start>false</since_start>"
    )
    return flow(
        *(f'<foreach in="items">{step}</foreach>' for step in (fire, task("signal_wait", "w", config)))
    )


def store_and_take(engine: Engine, size: int) -> Work:
    return lambda: engine.await_completion(engine.start("f", size=size, items=list(range(size))))


CASES: dict[str, Case] = {
    "loop passes": (30_000, loop_flow, one_run),
    "foreach items": (30_000, foreach_flow, over_items),
    "broadcast waiters": (10_000, lambda _: flow(task("signal_wait", "w", "<signal>go</signal>")), broadcast),
    "due timers": (10_000, lambda _: flow(task("sleep", "nap", "<until>{{until}}</until>")), timers),
    "stored signals of one name": (5_000, stored_flow, store_and_take),
    "steps in a flow": (5_000, long_flow, one_run),
}


def tenfold() -> Figures:
    """Six kinds of work at two sizes, and the slowest answer to another caller meanwhile"""
    for name, (small, flows, prepare) in CASES.items():
        seconds = []
        for size in small, 10 * small:
            with serve(flows(size)) as engine:
                work = prepare(engine, size)
                with Probe(engine) as probe, Stopwatch(engine) as watch:
                    work()
            seconds.append(watch.seconds)
            yield f"{size:,} {name}", f"{watch}; slowest answer {probe.slowest_ms:.0f} ms"
        yield "ratio (10 is linear)", f"{seconds[1] / seconds[0]:.1f}"
