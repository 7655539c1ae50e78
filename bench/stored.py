"""Reading should cost the same however many runs and signals are stored."""

import sqlite3
import statistics
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from tempfile import TemporaryDirectory

from engine import Engine, Figures, serve

FEW, MANY = 10_000, 1_000_000
TRIES = 101
WAIT = "<config><signal>go</signal><correlation>{{k}}</correlation></config>"
FLOWS = "".join(
    f'<flow name="{name}" key="{{{{k}}}}"><task type="signal_wait" id="w">{WAIT}</task></flow>'
    for name in ("common", "rare")
)
# Some fill their page at once, and some match only one row, which a scan would be slow to find.
READS = [
    "runs?flow=common",
    "runs?flow=common&order=desc",
    "runs?flow=rare",
    "runs?status=waiting&order=desc",
    "runs?status=paused",
    "runs?flow=common&status=paused",
    "runs?key=K-5000",
    "runs?flow=common&key=K-5000",
    "signals?name=go",
    "signals?state=stored",
    "signals?correlation=K-5000",
    "signals?name=go&correlation=K-5000",
    "runs/stuck/explain",
]


def likeness(key: str) -> int:
    """The engine's own, for keys without spaces or leading zeros."""
    hash = 2166136261
    for byte in key.lower().encode():
        hash = (hash ^ byte) * 16777619 % 2**32
    return (hash >> 1) + 1


def fill(engine: Engine, folder: str, count: int) -> None:
    """The engine makes one row of each kind, and SQL copies those with new numbers and keys. One run in ten
    waits, and there is a consumed signal for each of the others. The engine writes nothing afterwards."""
    engine.call("POST", "/v1/signals", {"name": "go", "correlation": "stuck"})
    for id, flow in ("stuck", "rare"), ("ended", "common"), ("open", "common"), ("paused", "common"):
        engine.call("POST", "/v1/runs", {"flow": flow, "id": id, "input": {"k": id}})
    engine.call("POST", "/v1/signals", {"name": "go", "correlation": "ended"})
    engine.call("POST", "/v1/runs/paused/pause")
    with closing(sqlite3.connect(f"{folder}/tarry.db")) as store:
        store.create_function("likeness_of", 1, likeness)
        store.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -400000")
        number_of = dict(store.execute("SELECT label, number FROM runs"))

        def copy(table: str, original: str, which: str, **changes: str) -> None:
            columns = [row[1] for row in store.execute(f"PRAGMA table_info({table})")]
            owner = "number" if table == "runs" else "run"
            store.execute(
                f"WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count}),"
                f" original AS MATERIALIZED (SELECT * FROM {table} WHERE {owner} = {number_of[original]})"
                f" INSERT INTO {table} SELECT {', '.join(changes.get(name, name) for name in columns)}"
                f" FROM n CROSS JOIN original WHERE {which}"
            )

        run, other, key = "10000 + 2 * i", "10001 + 2 * i", "'K-' || i"
        for original, which in ("ended", "i % 10 != 1"), ("open", "i % 10 = 1"):
            copy("runs", original, which, number=run, label="NULL", key=key)
            copy("history", original, which, run=run)
            copy("waits", original, which, run=run, number=other, since=other, key=key)
            copy("signals", original, which, number=other, run=run, key=key, likeness=f"likeness_of({key})")
        store.commit()
        store.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def filled(count: int) -> Iterator[Engine]:
    with TemporaryDirectory(prefix="tarry-bench-") as folder, serve(FLOWS, folder) as engine:
        fill(engine, folder, count)
        yield engine.another_caller()  # the first may have been dropped as idle


def milliseconds(engine: Engine, read: str) -> tuple[float, int]:
    start = time.perf_counter()
    items = engine.call("GET", f"/v1/{read}")["items"]
    return (time.perf_counter() - start) * 1000, len(items)


def reads() -> Figures:
    """Filtered lists and an explain, with 10,000 and with 1,000,000 runs stored"""
    with filled(MANY) as many, filled(FEW) as few:
        for read in READS:
            # In turns, so that other load on the machine falls on both.
            tries = [(milliseconds(few, read), milliseconds(many, read)) for _ in range(TRIES)]
            if any(a[1] != b[1] or not a[1] for a, b in tries):
                raise RuntimeError(f"{read} is empty, or differs between the stores")
            small, large = (statistics.median(pair[side][0] for pair in tries) for side in (0, 1))
            yield read, f"{small:.2f} ms, {large:.2f} ms, ratio {large / small:.1f}"
