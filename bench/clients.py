"""The packages' workers against the quickest plain loop in their language."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from engine import TOKEN, Engine, Figures, Stopwatch, serve, spawner
from rates import CLIENTS, ten

HERE = Path(__file__).resolve().parent
ROUNDS, SECONDS, BACKLOG, WARM_UP = 9, 2, 1000, 200
LANGUAGES = {
    "Python": ([sys.executable, "-B", str(HERE / "client_worker.py")], ["plain", "async"]),
    "Node": (["node", str(HERE / "client_worker.mjs")], ["async"]),
}


def from_clients(engine: Engine) -> float:
    return engine.runs_per_second("count", CLIENTS, SECONDS)


def from_backlog(engine: Engine) -> float:
    with Stopwatch(engine) as watch:
        engine.spawn(BACKLOG)
        engine.await_idleness()
    engine.check_none_failed()
    return BACKLOG / watch.seconds


def rate(engine: Engine, command: list[str], load: Callable[[Engine], float]) -> float:
    env = {
        **os.environ,
        "TARRY_URL": "http://%s:%d" % engine.address,
        "TARRY_TOKEN": TOKEN,
        "PYTHONPATH": str(HERE.parent / "clients/python/src"),
    }
    with subprocess.Popen(command, env=env) as worker:
        try:
            engine.spawn(WARM_UP)
            engine.await_idleness()
            measured = load(engine)
            engine.await_idleness()
            return measured
        finally:
            time.sleep(0.1)  # the engine is slow to notice a hang-up right behind a request
            worker.terminate()


def against_loops() -> Figures:
    """Runs of ten worker tasks, done by the packages and by hand-written loops"""
    subprocess.run([HERE.parent / "scripts/build-typescript"], check=True)
    flows = ten("worker", "<queue>add</queue><input>{{n ?? 0}}</input>") + spawner("count")
    for language, (command, kinds) in LANGUAGES.items():
        for name, load in (f"{CLIENTS} clients", from_clients), ("a backlog", from_backlog):
            with serve(flows) as engine:
                rounds = [
                    {kind: rate(engine, [*command, kind], load) for kind in ["loop", *kinds]}
                    for _ in range(ROUNDS)
                ]
            loop = statistics.median(each["loop"] for each in rounds)
            yield f"{language}, {name}: the loop", f"{loop:,.0f} runs/s"
            for kind in kinds:
                ratios = sorted(each[kind] / each["loop"] for each in rounds)
                spread = f"{ratios[0]:.0%} to {ratios[-1]:.0%}"
                yield f"  {kind} (90% or more is the aim)", f"{statistics.median(ratios):.0%} ({spread})"
