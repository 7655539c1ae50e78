"""A parked run should cost a few rows, and nothing else."""

import statistics
import tempfile
import time
from pathlib import Path

from engine import Engine, Figures, serve, spawner, task

RUNS, SAMPLES, STARTS, IDLE_S = 1_000_000, 500, 9, 5
WAIT = "<signal>paid</signal><correlation>order-{{item}}</correlation><timeout>14d</timeout>"
FLOWS = f'<flow name="order">{task("signal_wait", "payment", WAIT)}</flow>' + spawner("order")


def signal_ms(engine: Engine, items: range) -> float:
    times = []
    for item in items:
        began = time.perf_counter()
        if engine.call("POST", "/v1/signals", {"name": "paid", "correlation": f"order-{item}"})["woken"] != 1:
            raise RuntimeError(f"no run was waiting for {item}")
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)


def start_up_ms(folder: str) -> float:
    """Until it has answered its first request."""
    times = []
    for _ in range(STARTS):
        began = time.perf_counter()
        with serve(FLOWS, folder):
            times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)


def million() -> Figures:
    """A million runs that wait for a signal, each with a timeout, against an almost empty store"""
    figures = []
    for count in SAMPLES, RUNS:
        with tempfile.TemporaryDirectory(prefix="tarry-bench-") as folder:
            with serve(FLOWS, folder) as engine:
                engine.spawn(count)
                before = engine.processor_seconds()
                time.sleep(IDLE_S)
                idle_ms, peak_mib = 1000 * (engine.processor_seconds() - before), engine.peak_mib()
            disk = sum(file.stat().st_size for file in Path(folder).glob("tarry.db*"))
            start_up = start_up_ms(folder)
            with serve(FLOWS, folder) as engine:
                figures.append((start_up, signal_ms(engine, range(0, count, count // SAMPLES))))
    (empty_start_up, empty_signal), (start_up, signal) = figures
    yield "peak memory", f"{peak_mib:.0f} MiB"
    yield "disk for each", f"{disk / RUNS:.0f} bytes"
    yield f"processor time in {IDLE_S} idle seconds", f"{idle_ms:.1f} ms"
    yield "start-up", f"{start_up:.1f} ms against {empty_start_up:.1f} ms ({start_up / empty_start_up:.2f})"
    yield "signal, median", f"{signal:.2f} ms against {empty_signal:.2f} ms ({signal / empty_signal:.2f})"
