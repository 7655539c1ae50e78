"""A parked run should cost a few rows, and nothing else."""

import statistics
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from engine import Engine, Figures, serve, spawner, task

RUNS, SAMPLES, STARTS, IDLE_S = 1_000_000, 500, 31, 5
WAIT = "<signal>paid</signal><correlation>order-{{item}}</correlation><timeout>14d</timeout>"
FLOWS = f'<flow name="order">{task("signal_wait", "payment", WAIT)}</flow>' + spawner("order")


def signal_ms(engine: Engine, items: Iterable[int]) -> float:
    times = []
    for item in items:
        began = time.perf_counter()
        if engine.call("POST", "/v1/signals", {"name": "paid", "correlation": f"order-{item}"})["woken"] != 1:
            raise RuntimeError(f"no run was waiting for {item}")
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)


def start_up_ms(folder: str) -> float:
    """Until it has answered its first request."""
    began = time.perf_counter()
    with serve(FLOWS, folder):
        return 1000 * (time.perf_counter() - began)


def compared(pairs: list[tuple[float, float]]) -> str:
    many, few = (statistics.median(pair[side] for pair in pairs) for side in (0, 1))
    return f"{many:.2f} ms against {few:.2f} ms ({many / few:.2f})"


def against_few(count: int) -> Figures:
    with tempfile.TemporaryDirectory(prefix="tarry-bench-") as folder:
        full, empty = f"{folder}/full", f"{folder}/empty"
        with serve(FLOWS, empty) as engine:
            engine.spawn(SAMPLES)
        with serve(FLOWS, full) as engine:
            engine.spawn(count)
            before = engine.processor_seconds()
            time.sleep(IDLE_S)
            idle_ms = 1000 * (engine.processor_seconds() - before)
            yield "peak memory", f"{engine.peak_mib():.0f} MiB"
            yield f"processor time in {IDLE_S} idle seconds", f"{idle_ms:.1f} ms"
        disk = sum(file.stat().st_size for file in Path(full).glob("tarry.db*"))
        yield "disk for each", f"{disk / count:.0f} bytes"
        yield "start-up", compared([(start_up_ms(full), start_up_ms(empty)) for _ in range(STARTS)])
        with serve(FLOWS, full) as many, serve(FLOWS, empty) as few:
            gap = count // SAMPLES
            times = [(signal_ms(many, [item * gap]), signal_ms(few, [item])) for item in range(SAMPLES)]
            yield "signal, median", compared(times)


def million() -> Figures:
    """A million runs that wait for a signal, each with a timeout, against an almost empty store"""
    return against_few(RUNS)


def ten_million() -> Figures:
    """The same with ten million, which takes 7 GiB of disk"""
    return against_few(10 * RUNS)
