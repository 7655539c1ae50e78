"""What has been acknowledged survives kill -9, and happens once."""

import http.client
import itertools
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from flows import GATE, assign, flow, foreach, repeat, sleep, task, wait
from harness import Case, eventually

RELAY = flow(
    "relay",
    repeat(3, sleep("nap", 2, "milliseconds")),
    wait("hold", "go", correlation="{{case}}", since_start="false", payload_var="got"),
    task("signal_fire", "tell", signal="done", correlation="{{case}}"),
)


class Crashes(Case):
    def test_nothing_acknowledged_is_lost_under_load(self):
        engine = self.serve(RELAY, clock=None)
        numbers, tried, started, signalled = itertools.count(), set(), set(), set()

        def load():
            try:
                while True:
                    tried.add(case := f"case-{next(numbers)}")
                    engine.start("relay", {"case": case}, id=case)
                    started.add(case)
                    engine.signal("go", case, payload=f"for {case}", id=case)
                    signalled.add(case)
            except (OSError, http.client.HTTPException):
                pass

        for _ in range(4):
            goal = len(signalled) + 60
            with ThreadPoolExecutor(8) as pool:
                clients = [pool.submit(load) for _ in range(8)]
                try:
                    eventually(lambda: len(signalled) >= goal or any(client.done() for client in clients))
                finally:
                    engine.kill()
            for client in clients:
                client.result()
            engine.launch()

        self.assertLessEqual(started, {run["id"] for run in engine.items("/v1/runs")})
        self.assertLessEqual(signalled, {signal["id"] for signal in engine.items("/v1/signals", name="go")})
        for case in tried - signalled:  # as a client would that got no answer
            engine.start("relay", {"case": case}, id=case)
            engine.signal("go", case, payload=f"for {case}", id=case)
        for case in tried:
            run = engine.outcome(case)
            self.assertHas(run, status="completed")
            self.assertHas(run["variables"], n=3, got=f"for {case}")
        for name in ("go", "done"):
            keys = [signal["correlation"] for signal in engine.items("/v1/signals", name=name)]
            self.assertEqual(sorted(keys), sorted(tried))
        self.assertEqual(engine.items("/v1/jobs"), [])

    def test_a_long_loop_neither_skips_nor_repeats_a_pass(self):
        passes = 30000
        engine = self.serve(flow("sum", wait("hold", "go"), repeat(passes, assign("add", sum="{{sum + n}}"))))
        run = engine.start("sum", {"sum": 0})
        engine.signal("go")
        for _ in range(3):
            engine.crash_and_restart()
        self.assertHas(engine.outcome(run)["variables"], n=passes, sum=passes * (passes + 1) // 2)

    def test_a_deadline_stays_where_it_was(self):
        engine = self.serve(flow("nap", sleep("rest", 1, "hours")))
        run = engine.start("nap")
        engine.advance("59m 59s")
        engine.crash_and_restart()
        engine.advance("999ms")
        self.assertHas(engine.run(run), status="waiting")
        engine.advance("1ms")
        self.assertHas(engine.run(run), status="completed", ended_at="2030-01-01T01:00:00.000Z")

    def test_a_timeout_that_passed_in_downtime_fires_at_the_start(self):
        engine = self.serve(GATE)
        run = engine.start("gate", {"case": "a"})
        engine.kill()
        engine.now = "2030-02-01T00:00:00Z"
        engine.launch()
        self.assertHas(engine.outcome(run)["variables"], hold_timeout="1")

    def test_a_broadcast_under_way_reaches_every_wait(self):
        items = list(range(3000))
        each = wait("hold", "go", payload_var="got")
        engine = self.serve(flow("wide", foreach("all", each, parallel=3000, collect="item", into="seen")))
        run = engine.start("wide", {"all": items})
        self.assertHas(engine.signal("go", broadcast=True), woken=3000)
        engine.crash_and_restart()
        self.assertEqual(engine.outcome(run)["variables"]["seen"], items)

    def test_a_paused_run_keeps_what_has_arrived(self):
        engine = self.serve(GATE)
        run = engine.start("gate", {"case": "a"})
        engine.steer(run, "pause")
        engine.signal("go", "a", payload="in time")
        engine.advance("2d")
        engine.crash_and_restart()
        self.assertHas(engine.run(run), status="paused")
        self.assertHas(engine.steer(run, "resume")["variables"], got="in time", hold_timeout="0")

    def test_a_store_of_a_newer_format_is_refused_untouched(self):
        self.serve(GATE).stop()
        store = self.folder / "tarry-data/tarry.db"
        with closing(sqlite3.connect(store)) as database:
            database.execute("PRAGMA user_version = 999")
        before = store.read_bytes()
        self.assertIn("use a newer tarry", self.tarry("runs", status=1).err)
        self.assertEqual(store.read_bytes(), before)

    def test_a_damaged_run_spoils_no_other(self):
        engine = self.serve(GATE)
        for case in ("sound", "damaged"):
            engine.start("gate", {"case": case}, id=case)
        engine.stop()
        with closing(sqlite3.connect(self.folder / "tarry-data/tarry.db")) as database, database:
            database.execute("UPDATE runs SET body = '{' WHERE label = 'damaged'")
        engine.launch()
        engine.advance("1d")
        self.assertHas(engine.run("sound"), status="completed")
        self.assertIn("damaged", engine.run("damaged")["error"]["message"])
        engine.steer("damaged", "retry", expect=409)
        self.assertHas(engine.steer("damaged", "cancel"), status="cancelled")
