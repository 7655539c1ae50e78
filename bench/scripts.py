"""A script costs a commit, a trip to a helper and a context. It should cost no more than forty set tasks."""

from engine import Figures, serve

TASKS, CLIENTS, SECONDS = 10, 256, 5
CONFIGS = {"set": '<var name="n">{{n + 1}}</var>', "script": "<source>vars.n += 1</source>"}


def against_set() -> Figures:
    """Runs of ten trivial script tasks, against runs of ten set tasks"""
    rates = {}
    for kind, config in CONFIGS.items():
        tasks = [f'<task type="{kind}" id="t{n}"><config>{config}</config></task>' for n in range(TASKS)]
        with serve(f'<flow name="count">{"".join(tasks)}</flow>') as engine:
            rates[kind] = engine.runs_per_second("count", CLIENTS, SECONDS)
            each_ms = 1000 * engine.processor_seconds() / max(rates[kind] * SECONDS, 1)
        yield f"{kind}, {CLIENTS} clients", f"{rates[kind]:,.0f} runs/s, {each_ms:.2f} ms of processor each"
    yield "ratio (1/40 or more is the aim)", f"1/{rates['set'] / rates['script']:.1f}"
