"""Features that have to work whichever engine a request reaches."""

from collections import Counter
from itertools import cycle

from cluster import ClusterCase, together
from flows import GATE, assign, flow, foreach, on, task, trigger, wait
from harness import START, eventually, run_path
from peers import Peer, Silence


class Sharing(ClusterCase):
    def test_engines_start_together_and_share_deployments(self):
        engines = self.cluster(4)
        answers = together(lambda e, n: e.deploy(flow(f"f{n}")), engines * 2, range(8))
        self.assertCountEqual([answer["release"] for answer in answers], range(1, 9))
        for version, (deployer, starter) in enumerate(zip(engines, engines[::-1]), 1):
            deployer.deploy(flow("f", assign("a", n=version)))
            self.assertHas(starter.start("f"), version=version, status="completed")
        self.assertEqual([len(engine.items("/v1/flows")) for engine in engines], [9] * 4)
        self.assertEqual(self.sql("SELECT count(*) FROM store"), "1")

    def test_a_list_shows_runs_with_parts_as_they_are(self):
        nap = task("sleep", "nap", duration=86400)
        (engine,) = self.cluster(1, flow("wide", foreach("items", nap, parallel=200)))
        for passes, length in (0, 0), (3, 5000), (127, 70_000), (128, 0), (200, 5000), (0, 140_000):
            engine.start("wide", {"items": list(range(passes)), "a": "a" * length, "b": "b" * length})
        for brief in "true", "false":
            listed = engine.items("/v1/runs", brief=brief)
            self.assertEqual(len(listed), 6)
            self.assertEqual(listed, [engine.get(run_path(run), brief=brief) for run in listed])

    def test_an_id_counts_once(self):
        engines = self.cluster(3, GATE, flow("hook", trigger("webhook")))
        for path, body in ("/v1/runs", {"flow": "gate", "input": {"case": 1}}), (
            "/v1/signals",
            {"name": "x"},
        ):
            answers = together(
                lambda e, n: e.request("POST", path, {**body, "id": f"id{n // 3}"}), cycle(engines), range(30)
            )
            self.assertEqual(Counter(answer.status for answer in answers), {201: 10, 200: 20})
        together(lambda e: e.request("POST", "/hooks/hook", "", {"Idempotency-Key": "1"}), engines * 3)
        self.assertEqual(len(engines[0].items("/v1/runs", flow="hook")), 1)

    def test_throttles_and_schedules_count_for_all(self):
        slow = flow("slow", task("throttle", "t", key="k", limit=4, per="1m"))
        each_minute = flow("tick", trigger("schedule", cron="* * * * *"))
        engines = self.cluster(3, slow, each_minute, clock=START)
        together(lambda engine: engine.start("slow"), engines * 6)
        for _ in range(5):
            together(lambda engine: engine.advance("1m"), engines)

        def times(name, of):
            return [of(run)[14:19] for run in engines[0].items("/v1/runs", flow=name, status="completed")]

        eventually(lambda: len(times("slow", str)) == 18 and len(times("tick", str)) >= 5)
        passes = Counter(times("slow", lambda run: run["ended_at"]))
        self.assertEqual(passes, {"00:00": 4, "01:00": 4, "02:00": 4, "03:00": 4, "04:00": 2})
        firings = times("tick", lambda run: run["variables"]["scheduled_at"])
        self.assertEqual(firings, [f"0{minute}:00" for minute in range(1, 6)])

    def test_held_requests_hear_of_other_engines(self):
        asked = flow(
            "ask",
            trigger("webhook", mode="sync", timeout="1h"),
            task("http", "c", url=(peer := Peer(self, silence := Silence())).url, timeout="1h"),
        )
        a, b = self.cluster(2, GATE, asked, flow("job", task("worker", "w", queue="q")))

        run = a.start("gate", {"case": 1})
        held = a.send("GET", run_path(run), wait="1h")
        a.run(run)
        b.signal("go", "1", payload="hello")
        self.assertHas(a.receive(held).body["variables"], got="hello")

        poll = a.send("POST", "/v1/work/take", {"queue": "q", "wait": "1h", "lease": "50ms"})
        a.post("/v1/work/take", {"queue": "q"})
        run = b.start("job")
        self.assertHas(a.receive(poll).body["items"][0], attempt=1)
        (item,) = b.post("/v1/work/take", {"queue": "q", "wait": "1h"})["items"]
        a.post(f"/v1/work/{item['id']}/complete", {"output": item["attempt"]})
        self.assertEqual(b.outcome(run)["variables"], {"w_output": 2})

        caller = a.send("POST", "/hooks/ask")
        peer.await_requests(1)
        b.steer(b.items("/v1/runs", flow="ask")[0], "cancel")
        self.assertHas(a.receive(caller).body, detail="the run was cancelled")
        eventually(lambda: silence.hang_ups, "the cancelled call to end")

    def test_a_webhook_is_answered_when_another_engine_responds(self):
        peer = Peer(self, Silence())
        call = task("http", "c", url=peer.url, timeout="1h")
        a, b = self.cluster(2)
        nap = task("sleep", "nap", duration=9000, unit="milliseconds")
        respond = task("respond", "r", body="late")
        a.deploy(flow("ask", trigger("webhook", mode="sync", timeout="1h"), nap, respond, call))
        caller = a.send("POST", "/hooks/ask")
        (run,) = eventually(lambda: b.items("/v1/runs"))
        ahead = self.join(clock="2200-01-01T00:00:00Z")
        self.assertEqual(a.receive(caller)[:2], (200, b"late"))
        ahead.steer(run, "cancel")

    def test_a_held_request_does_without_news(self):
        engine = self.join(GATE)
        run = engine.start("gate", {"case": 1})
        held = engine.send("GET", run_path(run), wait="1h")
        engine.run(run)
        self.sql("UPDATE runs SET status = 4, revision = revision + 1")
        self.assertHas(engine.receive(held).body, id=run["id"])

    def test_workers_never_share_an_item(self):
        each = foreach("items", task("worker", "w", queue="q", input="{{item}}"), parallel=100)
        engines = self.cluster(3, flow("wide", each))
        run = engines[0].start("wide", {"items": list(range(90))})

        def work(engine):
            seen, done = [], []
            while items := engine.post("/v1/work/take", {"queue": "q", "max": 2, "complete": done})["items"]:
                self.assertLessEqual(len(items), 2)
                seen += [item["input"] for item in items]
                done = [{"id": item["id"]} for item in items]
            return seen

        self.assertCountEqual(sum(together(work, engines * 2), []) + work(engines[0]), range(90))
        self.assertHas(engines[1].outcome(run), status="completed")

    def test_one_approver_decides_and_merges_lose_nothing(self):
        ask = task("approval", "a", on("*"), approvers="ann, bob, cy", wait_for="first")
        engines = self.cluster(3, flow("ask", ask), flow("new", trigger("record", table="t")))
        for _ in range(4):
            engines[0].start("ask")
            answers = together(
                lambda e, each: e.request("POST", f"/v1/approvals/{each['id']}", {"decision": "approve"}),
                engines,
                engines[0].items("/v1/approvals", state="requested"),
            )
            self.assertCountEqual([answer.status for answer in answers], [200, 409, 409])
        together(lambda e, n: e.call("PATCH", "/v1/records/t/1", {f"f{n}": n}), cycle(engines), range(30))
        self.assertEqual(self.sql("SELECT count(*) FROM records, json_each(body::json)"), "30")
        self.assertEqual(len(engines[0].items("/v1/runs", flow="new")), 1)

    def test_commands_work_beside_an_engine(self):
        database = ["--database", self.database]
        self.assertIn("no store yet", self.tarry("runs", *database, status=1).err)
        self.write("gate.xml", GATE)
        self.write("nap.xml", flow("nap", task("sleep", "s", duration=5, unit="ms"), assign("a", n="one")))
        self.tarry("deploy", "gate.xml", *database)
        self.assertEqual(self.tarry("run", "nap.xml", *database).json(), {"n": "one"})
        engine = self.join()
        run = engine.start("gate", {"case": 1})
        held = engine.send("GET", run_path(run), wait="1h")
        self.tarry("signal", "go", "--key", "1", env={"TARRY_DATABASE": self.database})
        self.assertHas(engine.receive(held).body, status="completed")
        self.assertEqual(len(self.tarry("runs", "--json", *database).json()["items"]), 2)
        self.assertFalse((self.folder / "tarry-data").exists())


class Limits(ClusterCase):
    """Where PostgreSQL would behave unlike SQLite, if it were left to itself."""

    def test_more_names_and_records_than_the_server_has_locks(self):
        fire = task("signal_fire", "s", signal="name{{item}}", correlation="{{item}}")
        write = task("record", "r", table="t", id="{{item}}", fields='{"n": 1}')
        waits = foreach("items", wait("w", "name{{item}}"), parallel=2000)
        engine = self.join(flow("many", foreach("items", fire, write, parallel=2000)), flow("waits", waits))
        items = {"items": list(range(1200))}
        runs = [engine.start(name, items) for name in ("waits", "many")]
        self.assertEqual([engine.outcome(run)["status"] for run in runs], ["completed"] * 2)

    def test_a_burst_into_tables_that_were_almost_empty(self):
        engine = self.join(flow("wide", foreach("items", task("worker", "w", queue="q"), parallel=500)))
        engine.start("wide", {"items": [0]})
        self.sql("ALTER TABLE work SET (autovacuum_enabled = off); ANALYZE")
        engine.start("wide", {"items": [0] * 300})
        for _ in range(2):
            self.assertEqual(len(engine.post("/v1/work/take", {"queue": "q", "max": 2})["items"]), 2)
        counted = "SELECT 1 FROM pg_class WHERE oid = 'work'::regclass AND reltuples = 301"
        eventually(lambda: self.sql(counted), "new statistics")

    def test_a_database_without_an_encoding(self):
        engine = self.join(url=self.create_database("ENCODING 'SQL_ASCII' TEMPLATE template0"))
        for payload in "Grüße", "€" * 20000:
            engine.signal("go", payload=payload)
        short, long = engine.items("/v1/signals")
        self.assertHas(short, payload="Grüße", payload_is_cut="(absent)")
        self.assertEqual((set(long["payload"]), long["payload_is_cut"]), ({"€"}, True))

    def test_a_refused_value_spoils_only_its_own_request(self):
        engine = self.join()
        self.sql("ALTER TABLE signals ADD CHECK (key::int > 0)")
        keys = ["1", "x"] * 20
        answers = together(
            lambda k: engine.request("POST", "/v1/signals", {"name": "a", "correlation": k}), keys
        )
        self.assertEqual([answer.status for answer in answers], [201, 503] * 20)
        engine.get("/healthz")
