"""How many runs a second, and how soon a single caller has its answer."""

import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from engine import Engine, Figures, serve, task

TASKS, CLIENTS, SECONDS, SAMPLES, SLEEPERS = 10, 64, 5, 1000, 2000


def ten(kind: str, config: str) -> str:
    return f'<flow name="count">{"".join(task(kind, f"t{n}", config) for n in range(TASKS))}</flow>'


def median_ms(work: Callable[[], object]) -> str:
    times = []
    for _ in range(SAMPLES):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return f"{1000 * statistics.median(times):.2f} ms"


def whole_run(engine: Engine) -> None:
    run = engine.call("POST", "/v1/runs?wait=30s", {"flow": "count", "input": {"n": 0}})
    if run["status"] != "completed":
        raise RuntimeError(f"the run is {run['status']}")


def bare_sqlite() -> float:
    with tempfile.TemporaryDirectory(prefix="tarry-bench-") as folder:
        source = Path(__file__).with_name("floor.c")
        subprocess.run(["cc", "-O2", "-o", f"{folder}/floor", str(source), "-lsqlite3"], check=True)
        return float(subprocess.check_output([f"{folder}/floor", f"{folder}/floor.db", str(SECONDS)]))


def steps() -> Figures:
    """Runs of ten set tasks, against bare SQLite"""
    with serve(ten("set", '<var name="n">{{n + 1}}</var>')) as engine:
        rate = engine.runs_per_second("count", CLIENTS, SECONDS)
        yield f"{CLIENTS} clients", f"{rate:,.0f} runs/s"
        yield "one client, median", median_ms(lambda: whole_run(engine))
    floor = bare_sqlite()
    yield "bare SQLite, 64 to a commit", f"{floor:,.0f} runs/s"
    yield "ratio (60% or more is the aim)", f"{rate / floor:.0%}"


def work(engine: Engine, is_over: threading.Event) -> None:
    done: list[object] = []
    while not is_over.is_set():
        order = {"queue": "add", "max": CLIENTS, "wait": "200ms", "complete": done}
        items = engine.call("POST", "/v1/work/take", order)["items"]
        done = [{"id": item["id"], "output": item["input"] + 1} for item in items]


def workers() -> Figures:
    """Runs of ten worker tasks, done by two threads of Python"""
    with serve(ten("worker", "<queue>add</queue><input>{{n}}</input>")) as engine:
        is_over = threading.Event()
        threads = [threading.Thread(target=work, args=(engine.another_caller(), is_over)) for _ in range(2)]
        for thread in threads:
            thread.start()
        try:
            yield f"{CLIENTS} clients", f"{engine.runs_per_second('count', CLIENTS, SECONDS):,.0f} runs/s"
            yield "one client, median", median_ms(lambda: whole_run(engine))
        finally:
            is_over.set()
            for thread in threads:
                thread.join()


def signals() -> Figures:
    """A start, a signal and the result, as fast as wrk can ask"""
    wait = task("signal_wait", "wait", "<signal>go</signal><correlation>{{run_id()}}</correlation>")
    with serve(f'<flow name="signalled">{wait}</flow>') as engine:
        rate = engine.requests_per_second("signal.lua", CLIENTS, SECONDS) / 3
        if engine.call("GET", "/v1/runs?status=waiting&brief=true")["count"] > 2 * CLIENTS:
            raise RuntimeError("the signals have not woken their runs")
    yield f"{CLIENTS} clients", f"{rate:,.0f} runs/s"


def timers() -> Figures:
    """How late sleeps of two seconds end, when many have begun at once"""
    note = '<var name="{0}">{{{{now()}}}}</var>'
    before, after = (task("set", name, note.format(name)) for name in ("before", "after"))
    nap = task("sleep", "nap", "<duration>2</duration>")
    with serve(f'<flow name="nap">{before}{nap}{after}</flow>') as engine:
        runs = [engine.start("nap") for _ in range(SLEEPERS)]
        time.sleep(2.5)
        late_ms = []
        for run in runs:
            times = engine.call("GET", f"/v1/runs/{run}?wait=30s")["variables"]
            slept = datetime.fromisoformat(times["after"]) - datetime.fromisoformat(times["before"])
            late_ms.append(1000 * slept.total_seconds() - 2000)
    late_ms.sort()
    for what, share in ("least (never below 0)", 0), ("median", 0.5), ("99th percentile", 0.99):
        yield what, f"{late_ms[int(share * SLEEPERS)]:.0f} ms"
