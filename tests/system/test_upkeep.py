"""Retention, backup, the log and metrics."""

import json
import re
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from flows import GATE, assign, flow, foreach, on, task
from harness import Case, eventually, run_path
from stores import OnPostgres

QUICK = flow("quick", assign("a", n=1))
BAD = flow("bad", task("fail", "oops", message='no "luck"\nat all'))
# Leaves two runs and a signal for each item, and an approval request with its platform event.
LOAD = (
    flow("load", foreach("items", task("subflow", "s", flow="unit", mode="detached"))),
    flow(
        "unit",
        task("signal_fire", "s", signal="x", ttl="1h"),
        task("subflow", "c", flow="quick", mode="child"),
        task("approval", "a", on("rejected"), on("timeout"), approvers="ann", timeout="1m"),
    ),
    QUICK,
)


class Retention(Case):
    def ids(self):
        return [run["id"] for run in self.engine.items("/v1/runs")]

    def test_only_ended_runs_go_and_events_with_them(self):
        self.engine = engine = self.serve(GATE, QUICK, BAD, arguments=["--retention", "10h"])
        for id, name in ("old", "quick"), ("failed", "bad"), ("waits", "gate"), ("cancelled", "gate"):
            engine.start(name, {"case": id}, id=id)
        engine.advance("5h")
        engine.steer("cancelled", "cancel")
        engine.advance("299m")
        self.assertEqual((len(self.ids()), len(engine.items("/v1/events"))), (4, 1))
        engine.crash_and_restart()
        engine.advance("3m")
        self.assertEqual((self.ids(), engine.items("/v1/events")), (["failed", "waits", "cancelled"], []))
        engine.get(run_path("old", "/history"), expect=404)
        engine.advance("5h")
        self.assertEqual(self.ids(), ["failed", "waits"])

    def test_more_than_a_slice(self):
        self.engine = engine = self.serve(*LOAD)
        engine.start("load", {"items": [0] * 270})
        engine.advance("29d")
        self.assertEqual(len(self.ids()), 541)
        engine.advance("2d")
        self.assertEqual(self.ids() + engine.items("/v1/events") + engine.items("/v1/approvals"), [])


class RetentionOnPostgres(Retention, OnPostgres):
    pass


class Disk(Case):
    def test_its_use_levels_off(self):
        engine, pages = self.serve(*LOAD, arguments=["--retention", "2h"]), []
        for _ in range(14):
            engine.start("load", {"items": [0] * 100})
            engine.advance("1h")
            with closing(sqlite3.connect(self.folder / "tarry-data/tarry.db")) as store:
                pages += store.execute("PRAGMA page_count").fetchone()
        self.assertLess(pages[-1], pages[4] * 1.1, pages)

    def test_a_visiting_engine_erases_nothing_unless_told(self):
        engine = self.serve(QUICK, arguments=["--retention", "forever"])
        engine.start("quick", id="old")
        engine.advance("100d")
        engine.stop()
        nap = flow("nap", task("sleep", "s", duration=1, unit="ms", description="a few turns"))
        # The engine's real clock is long past the run's end.
        with closing(sqlite3.connect(self.folder / "tarry-data/tarry.db")) as store, store:
            store.execute("UPDATE runs SET ended_at = 1000")
        self.tarry("run", self.write("nap.xml", nap))
        self.tarry("show", "old")
        self.tarry("run", "nap.xml", env={"TARRY_RETENTION": "30d"})
        self.tarry("show", "old", status=1)

    def test_a_wrong_retention(self):
        for text in "0s", "long":
            ended = self.tarry("serve", "--listen", "127.0.0.1:0", "--retention", text, status=1)
            self.assertIn("--retention", ended.err)


class Backup(Case):
    def test_under_load_and_restored(self):
        engine, started, is_over = self.serve(GATE), [], threading.Event()
        viewer = engine.post("/v1/tokens", {"name": "v", "role": "viewer"})

        def load():
            while not is_over.is_set():
                started.append(engine.start("gate", {"case": len(started)})["id"])

        with ThreadPoolExecutor() as pool:
            loading = pool.submit(load)
            try:
                eventually(lambda: len(started) > 20 or loading.done())
                known = len(started)
                self.tarry("backup", "copy")
            finally:
                is_over.set()
            loading.result()
        self.assertEqual({path.stat().st_mode & 0o77 for path in self.folder.glob("copy/*")}, {0})
        restored = self.serve(arguments=["--data", "copy"])
        ids = [run["id"] for run in restored.items("/v1/runs")]
        self.assertEqual(ids, started[: max(known, len(ids))])
        self.assertHas(restored.signal("go", 0), woken=1)
        self.assertNotIn(restored.start("gate", {"case": "new"})["id"], started)
        restored.advance("1d")
        self.assertEqual({run["status"] for run in restored.items("/v1/runs")}, {"completed"})
        self.assertHas(restored.items("/v1/tokens")[0], id=viewer["id"])
        self.assertHas(engine.run(ids[0]), status="waiting")

    def test_refusals(self):
        self.assertIn("no store", self.tarry("backup", "copy", status=1).err)
        self.tarry("deploy", self.write("gate.xml", GATE))
        self.assertIn("has a store already", self.tarry("backup", "tarry-data", status=1).err)
        self.assertIn("not a folder", self.tarry("backup", "gate.xml", status=1).err)
        self.assertIn("empty", self.tarry("backup", "", status=2).err)
        self.write("used/tarry.db-wal", "of another store")
        self.assertIn("tarry.db-wal is left", self.tarry("backup", "used", status=1).err)
        self.write("tarry-data/tarry.db", "")
        self.assertIn("not a tarry store", self.tarry("backup", "copy", status=1).err)
        self.assertEqual([path.parent.name for path in self.folder.glob("*/tarry.db")], ["tarry-data"])


class Watching(Case):
    def log(self, format):
        engine = self.serve(BAD, arguments=["--log-format", format])
        engine.start("bad", id="r 1")
        token = engine.post("/v1/tokens", {"name": "ann", "role": "viewer"})["token"]
        engine.stop()
        self.assertNotIn(token, engine.process.err)
        return engine.process.err.splitlines()

    def test_the_log_as_text(self):
        self.assertEqual(
            [re.fullmatch(r"time=[-\dT:.]+Z (.*)", line)[1] for line in self.log("text")],
            [
                "level=info event=release_published release=1",
                r'level=warning event=run_failed run="r 1" flow=bad message="no \"luck\"\nat all"',
                "level=info event=token_created name=ann role=viewer",
            ],
        )

    def test_the_log_as_json(self):
        _, failed, _ = map(json.loads, self.log("json"))
        self.assertHas(failed, level="warning", event="run_failed", run="r 1", message='no "luck"\nat all')
        self.tarry("serve", "--listen", "127.0.0.1:0", "--log-format", "xml", status=1)

    def test_metrics(self):
        engine = self.serve(GATE, BAD)
        runs = [engine.start("gate", {"case": case}) for case in range(4)]
        engine.start("bad")
        engine.signal("go", 0)
        engine.steer(runs[1], "cancel")
        text = engine.get("/metrics").decode()
        checked = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
        self.assertEqual((checked.returncode, checked.stdout + checked.stderr), (0, ""))
        figures = {name: float(value) for name, value in re.findall(r"^tarry_(\S+) (\S+)$", text, re.M)}
        self.assertHas(
            figures,
            runs_started_total=5,
            runs_completed_total=1,
            runs_failed_total=1,
            runs_cancelled_total=1,
            signals_total=1,
            **{'runs{status="waiting"}': 2, 'runs{status="failed"}': 1},
        )
