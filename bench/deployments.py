"""Deploying one flow should cost about the same however many others there are."""

import statistics

from engine import Figures, Stopwatch, serve, task

FEW, MANY = 100, 1_000
TRIES = 31


def flow(number: int, edition: int) -> str:
    steps = "".join(task("set", f"s{i}", f'<var name="v">{{{{v + {edition}}}}}</var>') for i in range(20))
    trigger = f'<trigger type="signal"><config><signal>s{number}</signal></config></trigger>'
    return f'<flow name="f{number}">{trigger}{steps}</flow>'


def one_among_many() -> Figures:
    """One flow of 20 steps is deployed among 1,000 and among 100, and then a signal is sent"""
    with serve("".join(flow(i, 0) for i in range(FEW))) as few, serve(
        "".join(flow(i, 0) for i in range(MANY))
    ) as many:
        tries: list[list[Stopwatch]] = [[], []]
        for edition in range(1, TRIES + 1):
            for engine, watches in zip((few, many), tries):
                source = flow(edition, edition)
                with Stopwatch(engine) as watch:
                    engine.deploy(source)
                    engine.call("POST", "/v1/signals", {"name": "unheard"})
                watches.append(watch)
        for what, member in ("by the clock", "seconds"), ("in processor time", "processor_seconds"):
            less, more = (statistics.median(getattr(watch, member) for watch in each) for each in tries)
            yield what, f"{1000 * more:.1f} ms, which is {more / less:.1f} times that among {FEW}"
        yield "peak memory", f"{many.peak_mib():.0f} MiB"
