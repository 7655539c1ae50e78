"""Signals that are for one run."""

from flows import flow, foreach, trigger, wait
from harness import Case
from stores import OnPostgres


class Addressed(Case):
    def start(self, name):
        return self.engine.start(name)["id"]

    def passes(self, run):
        return [item["pass"][0] for item in self.engine.run(run)["executing"]]

    def send(self, expect, **members):
        return self.engine.post("/v1/signals", {"name": "go", **members}, expect=expect)

    def test_no_other_wait_or_trigger_gets_it(self):
        self.engine = self.serve(
            flow("taking", wait("w", "go", payload_var="got")),
            flow("observing", wait("w", "go", consume="false", payload_var="got")),
            flow("triggered", trigger("signal", signal="go"), wait("w", "other")),
        )
        for name in ("taking", "observing"):
            older, newer = self.start(name), self.start(name)
            self.assertHas(self.send(201, run=newer, payload="x", correlation="any", id=name), woken=1)
            self.assertHas(self.send(200, run=newer, id=name), woken=0)
            self.assertHas(self.engine.run(newer)["variables"], got="x")
            self.assertHas(self.engine.run(older), status="waiting")
            self.assertHas(
                self.engine.items("/v1/signals")[-1],
                state="consumed",
                consumed_by={"run": newer, "task": "w"},
            )
        self.assertEqual(self.engine.items("/v1/runs", flow="triggered"), [])

    def test_one_pass_and_refusals(self):
        self.engine = self.serve(
            flow("wide", foreach("[0, 1, 2]", wait("w", "go", correlation="k"), parallel=3))
        )
        run = self.start("wide")
        for status, members in (
            (404, {"run": "nobody"}),
            (404, {"run": run, "task": "x"}),
            (404, {"run": run, "task": "w", "pass": 3}),
            (409, {"run": run, "task": "w"}),
            (409, {"run": run, "name": "other"}),
            (409, {"run": run, "correlation": "other"}),
            (422, {"run": run, "broadcast": True}),
            (422, {"run": run, "pass": 1}),
            (422, {"task": "w"}),
        ):
            self.send(status, **{"correlation": "k", **members})
        self.assertEqual(self.engine.items("/v1/signals"), [])
        remote = {"TARRY_URL": self.engine.url, "TARRY_TOKEN": self.engine.token}
        self.tarry("signal", "go", "--key", "k", "--run", run, "--task", "w", "--pass", "1", env=remote)
        self.assertEqual(self.passes(run), [0, 2])
        self.send(201, run=run, correlation="k")
        self.assertEqual(self.passes(run), [2])

    def test_it_does_not_pass_on_from_a_cancelled_run(self):
        self.engine = self.serve(flow("taking", wait("w", "go")))
        other, paused = self.start("taking"), self.start("taking")
        self.engine.steer(paused, "pause")
        self.send(201, run=paused)
        self.send(409, run=paused)
        self.engine.steer(paused, "cancel")
        self.assertHas(self.engine.run(other), status="waiting")
        self.send(409, run=paused)

    def test_a_limited_caller_reaches_only_its_flows(self):
        self.engine = self.serve(flow("shop", wait("w", "go")), flow("hr", wait("w", "go")))
        token = self.engine.post("/v1/tokens", {"name": "otto", "role": "operator", "flows": "shop"})["token"]
        for name, status in (("hr", 404), ("shop", 201)):
            body = {"name": "go", "run": self.start(name)}
            answer = self.engine.request("POST", "/v1/signals", body, {"Authorization": f"Bearer {token}"})
            self.assertEqual(answer.status, status)


class AddressedOnPostgres(Addressed, OnPostgres):
    pass
