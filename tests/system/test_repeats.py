"""What the clients need to send anything twice: a `request_id`, and reports on many leases."""

import time

from cluster import together
from flows import flow, on, task, wait
from harness import Case, run_path
from stores import OnPostgres

FLOWS = [
    flow("listen", *(task("event_wait", name, event="ping") for name in ("one", "two", "three"))),
    flow("pay", wait("first", "paid"), wait("second", "paid")),
    flow("ask", task("approval", "ask", on("rejected"), approvers="ann", title="May I?")),
    flow("job", task("worker", "work", queue="q", max_lapses=1)),
]


class Repeats(Case):
    def setUp(self):
        super().setUp()
        self.engine = self.serve(*FLOWS)

    def place(self, run):
        return self.engine.run(run)["executing"][0]["task"]

    def test_a_repeat_is_answered_like_the_first_and_does_nothing(self):
        engine = self.engine
        listening, paying, _ = (engine.start(name) for name in ("listen", "pay", "ask"))
        [request] = engine.items("/v1/approvals")
        requests = [
            (run_path(listening, "/events"), {"name": "ping", "request_id": "a"}),
            ("/v1/signals", {"name": "paid", "ttl": "1s", "request_id": "b"}),
            (f"/v1/approvals/{request['id']}", {"decision": "approved", "request_id": "c"}),
            ("/v1/definitions?request_id=d&base=1", flow("job", task("worker", "work", queue="other"))),
        ]
        firsts = []
        for path, body in requests:
            answers = together(lambda _: engine.request("POST", path, body)[:2], range(4))
            self.assertLess(answers[0][0], 300, answers)
            self.assertEqual(answers, answers[:1] * 4)
            firsts.append(answers[0])
        trail = engine.items("/v1/audit")
        engine.advance("59m")
        engine.crash_and_restart()
        self.assertEqual([engine.request("POST", *each)[:2] for each in requests], firsts)
        self.assertEqual([self.place(listening), self.place(paying)], ["two", "second"])
        self.assertEqual(engine.items("/v1/audit"), trail)

        engine.advance("3m")
        engine.post(*requests[0])
        self.assertEqual(self.place(listening), "three")

    def test_a_repeat_shows_the_run_as_it_is_now(self):
        engine, run = self.engine, self.engine.start("pay")
        engine.steer(run, "resume", request_id="a", expect=409)
        self.assertHas(engine.steer(run, "pause", request_id="a"), status="paused")
        engine.steer(run, "resume")
        self.assertHas(engine.steer(run, "pause", request_id="a"), status="waiting")
        engine.steer(run, "cancel")
        for _ in range(2):
            engine.call("DELETE", run_path(run), request_id="b")
        self.assertIn("erased", engine.steer(run, "pause", request_id="a", expect=404)["detail"])

    def test_an_id_belongs_to_one_request_of_one_caller(self):
        engine, run = self.engine, self.engine.start("listen")
        path, ping = run_path(run, "/events"), {"name": "ping", "request_id": "a"}

        def token(**limits):
            made = engine.post("/v1/tokens", {"name": "bob", "role": "operator", **limits})
            return {"Authorization": f"Bearer {made['token']}"}

        engine.post(path, ping)
        self.assertIn("another request", engine.post(path, {**ping, "data": 1}, expect=422)["detail"])
        engine.post(path, ping, headers=token())
        self.assertEqual(self.place(run), "three")
        engine.post(path, ping, headers=token(flows=["pay"]), expect=422)
        engine.post("/v1/tokens", {"name": "x", "role": "viewer", "request_id": "t"}, expect=422)
        for dry_run, release in ("true", 1), ("false", 2):
            engine.deploy(flow("new"), request_id="d", dry_run=dry_run)
            self.assertEqual(len(engine.items("/v1/releases")), release)

    def test_a_report_completes_fails_renews_and_releases(self):
        engine = self.engine
        runs = [engine.start("job") for _ in range(5)]
        taken = engine.post("/v1/work/take", {"queue": "q", "max": 5, "lease": "10s"})["items"]
        self.assertIsNone(taken[0]["input"])
        done, failed, renewed, released, cancelled = (item["id"] for item in taken)
        engine.steer(runs[4], "cancel")
        waiting = engine.send("POST", "/v1/work/take", {"queue": "q", "wait": "1h"})
        engine.advance("6s")
        report = {
            "complete": [{"id": done, "output": 7}],
            "fail": [{"id": failed, "code": "no"}],
            "renew": [renewed, cancelled, "nonsense"],
            "release": [released],
        }
        refusal = engine.post("/v1/work/report", {**report, "release": [{"id": released}]}, expect=422)
        self.assertIn("release[0] must be the id of a lease", refusal["detail"])
        self.assertCountEqual(engine.post("/v1/work/report", report)["refused"], [cancelled, "nonsense"])
        self.assertHas(engine.receive(waiting).body["items"][0], run=runs[3]["id"], attempt=2)
        engine.advance("6s")
        statuses = [engine.run(run)["status"] for run in runs]
        self.assertEqual(statuses, ["completed", "failed", "waiting", "waiting", "cancelled"])
        self.assertEqual(len(engine.post("/v1/work/report", report)["refused"]), 5)
        self.assertEqual(engine.post("/v1/work/report", {}), {"refused": []})

    def test_a_worker_that_has_hung_up_is_leased_nothing(self):
        for _ in range(3):
            waiting = self.engine.send("POST", "/v1/work/take", {"queue": "q", "wait": "1h"})
            self.engine.advance()
            time.sleep(0.05)  # a client that closes right behind its request is still served
            waiting.close()
            self.engine.start("job")
            self.assertEqual(len(self.engine.post("/v1/work/take", {"queue": "q"})["items"]), 1)


class RepeatsOnPostgres(Repeats, OnPostgres):
    pass
