"""Finding and counting runs should cost about the same however many are stored."""

import os
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timezone
from tempfile import TemporaryDirectory

from engine import Engine, Figures, Stopwatch, serve, spawner, task
from scale import FEW, MANY, compare, new_database

BULK = 3_000
FIRST_MS = 1_700_000_000_000
CHARGE = task("set", "charge", '<var name="share">{{1 / parts}}</var>')
PAYMENT = task("signal_wait", "payment", "<signal>paid</signal><correlation>{{k}}</correlation>")
FLOWS = "".join(
    f'<flow name="{name}" key="{{{{k}}}}" search="customer">{CHARGE}{PAYMENT}</flow>'
    for name in ("order", "rare")
)


def second(number: int) -> str:
    """When the copy with that number started."""
    return datetime.fromtimestamp(FIRST_MS / 1000 + number, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


# Some fill their page at once, and some match so few that a scan would be slow to find them.
READS = [
    "runs?flow=order",
    "runs?flow=rare",
    "runs?status=waiting,failed",
    "runs?status=completed",
    "runs?flow=order&status=paused,failed",
    "runs?task=payment",
    "runs?flow=rare&task=payment",
    "runs?flow=order&task=charge&status=failed",
    "runs?waiting_for=1h",
    f"runs?task=payment&waiting_since={second(50)}",
    "runs?variable=customer&value=c-1000",
    "runs?key=K-5000-DE",
    "runs?key_prefix=k-5",
    "runs?key_prefix=k-5000-",
    "runs?search=k-5000-de",
    "runs?search=00-de",
    "runs?search=parent",
    "runs?parent=parent",
    "runs?flow=order&version=1",
    "runs?version=2",
    f"runs?started_after={second(5000)}",
    f"runs?started_before={second(50)}",
    f"runs?ended_after={second(5000)}&ended_before={second(5050)}",
    f"runs?flow=order&ended_before={second(5000)}",
    f"runs?flow=rare&started_after={second(0)}",
    f"runs?status=waiting&started_after={second(0)}",
    f"runs?status=failed&started_after={second(0)}",
    f"runs?flow=order&status=failed&started_after={second(0)}",
    "failures",
]


def make_originals(engine: Engine) -> None:
    for name in "parent", "ended", "open", "failed":
        values = {"k": name, "customer": "c", "parts": 0 if name == "failed" else 1}
        engine.call(
            "POST",
            "/v1/runs",
            {
                "flow": "rare" if name == "parent" else "order",
                "id": name,
                "input": values,
            },
        )
    engine.call("POST", "/v1/signals", {"name": "paid", "correlation": "ended"})


def fill(sql: Callable[[str], object], count: int) -> None:
    """SQL copies the engine's own rows of `runs` and `marks`, a run for each second. One in ten waits, one
    in a hundred has failed, and a customer has five. The first fifty are on version 2, and have a parent.
    """
    number, at = "1000000 + i", f"{FIRST_MS} + 1000 * i"
    original = "CASE WHEN i % 10 = 1 THEN 'open' WHEN i % 100 = 2 THEN 'failed' ELSE 'ended' END"
    parent = "(SELECT number FROM runs WHERE label = 'parent')"
    numbers = (
        f"WITH RECURSIVE n (i) AS (SELECT CAST(1 AS bigint) UNION ALL SELECT i + 1 FROM n WHERE i < {count})"
    )
    sql(
        f"""{numbers}, o AS MATERIALIZED (SELECT * FROM runs WHERE label IS NOT NULL)
        INSERT INTO runs (number, flow, version, release, key, status, parent, part, activation, at, ended_at,
            revision, body)
        SELECT {number}, flow, CASE WHEN i <= 50 THEN 2 ELSE 1 END, release, 'K-' || i || '-DE', status,
            CASE WHEN i <= 50 THEN {parent} ELSE 0 END, 0, 0, {at}, ended_at * 0 + {at} + 500, revision, body
        FROM n CROSS JOIN o WHERE label = {original}"""
    )
    sql(
        f"""{numbers},
        o AS MATERIALIZED (SELECT label, mark FROM runs JOIN marks ON run = number WHERE label IS NOT NULL)
        INSERT INTO marks
        SELECT {number}, mark || CASE WHEN mark LIKE 'v%' THEN '-' || (i / 5) ELSE '' END, {at}
        FROM n CROSS JOIN o WHERE label = {original}"""
    )


@contextmanager
def on_sqlite(count: int) -> Iterator[Engine]:
    with TemporaryDirectory(prefix="tarry-bench-") as folder, serve(
        FLOWS, folder, "--retention", "forever"
    ) as engine:
        make_originals(engine)
        with closing(sqlite3.connect(f"{folder}/tarry.db", isolation_level=None)) as store:
            store.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -400000")
            fill(store.execute, count)
            store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        yield engine


@contextmanager
def on_postgres(count: int) -> Iterator[Engine]:
    store = new_database(f"finding_{count}")

    def psql(sql: str) -> None:
        options = {
            **os.environ,
            "PGOPTIONS": "-c search_path=tarry -c synchronous_commit=off",
        }
        subprocess.run(
            ["psql", "-qX", "-v", "ON_ERROR_STOP=1", "-c", sql, store[-1]],
            check=True,
            env=options,
        )

    with serve(FLOWS, None, "--retention", "forever", *store) as engine:
        make_originals(engine)
        fill(psql, count)
        psql("VACUUM ANALYZE runs, marks")  # as autovacuum would have by then
        yield engine


def read_page(engine: Engine, read: str) -> None:
    path = f"{read}&order=desc&brief=true&limit=50" if read.startswith("runs") else read
    if not engine.call("GET", f"/v1/{path}")["items"]:
        raise RuntimeError(f"{read} is empty")


def reads() -> Figures:
    """Each filter with its count, among 10,000 and 1,000,000 runs. Under scripts/with-postgres, on that."""
    filled = on_postgres if "TEST_POSTGRES" in os.environ else on_sqlite
    with filled(MANY) as many, filled(FEW) as few:
        yield from compare(few, many, READS, read_page)


def skip_in_bulk(engine: Engine) -> None:
    action = engine.call("POST", "/v1/bulk", {"action": "skip", "flow": "order"})
    while action["state"] == "running":
        time.sleep(0.005)
        action = engine.call("GET", f"/v1/bulk/{action['id']}")
    if action["done"] != BULK:
        raise RuntimeError(f"not all were skipped: {action}")


def skip_each(engine: Engine) -> None:
    while failed := engine.call("GET", "/v1/runs?status=failed&brief=true&limit=1000")["items"]:
        for run in failed:
            engine.call("POST", f"/v1/runs/{run['id']}/skip", {})


def bulk() -> Figures:
    """Skipping the failed step of 3,000 runs. Under scripts/with-postgres, on that."""
    flows = f'<flow name="order">{CHARGE}{PAYMENT.replace("{k}", "{item}")}</flow>' + spawner("order")
    seconds = []
    for what, skip in ("one action", skip_in_bulk), ("a request for each", skip_each):
        with serve(flows, None, *new_database(skip.__name__), logs=False) as engine:
            engine.spawn(BULK)
            with Stopwatch(engine) as watch:
                skip(engine)
        seconds.append(watch.seconds)
        yield what, str(watch)
    yield "ratio", f"{seconds[0] / seconds[1]:.2f}"
