"""The subflow task in its three modes."""

from flows import GATE, assign, catch, element, flow, foreach, log, on, parallel, retry, sleep, task, wait
from harness import Case

DOUBLE = flow("double", assign("a", out="{{n * 2}}", saw="{{outer ?? 'nothing'}}"), element("end"))
# Fails or completes as the signal "verdict" says.
MOODY = flow(
    "moody",
    wait("hold", "verdict", payload_var="verdict"),
    task("decision", "judge", on("bad", task("fail", "oops", message="no luck")), value="{{verdict}}"),
)
# Fails until the time is past 2030.
EARLY = flow("early", assign("check", n="{{starts_with(now(), '2030') ? missing : 1}}"))


def subflow(name, mode, *children, **config):
    return task("subflow", "sub", *children, flow=name, mode=mode, **config)


class Inline(Case):
    def test_it_sees_only_its_input_and_ends_only_itself(self):
        each = foreach(
            "[1, 2]", subflow("double", "inline", input='{"n": {{item}}}'), collect="sub_output", into="all"
        )
        engine = self.serve(DOUBLE, flow("f", each))
        run = engine.start("f", {"outer": 1})
        self.assertEqual(run["variables"]["all"], [{"n": n, "out": 2 * n, "saw": "nothing"} for n in (1, 2)])
        self.assertIn(("double", "a"), [(entry.get("flow"), entry["task"]) for entry in engine.history(run)])
        self.assertEqual(len(engine.items("/v1/runs")), 1)

    def test_retry_and_catch_cover_it(self):
        engine = self.serve(EARLY, flow("f", subflow("early", "inline", retry(2, delay="200d"), catch())))
        caught = engine.start("f")
        engine.advance("200d")
        self.assertIn("missing", engine.run(caught)["variables"]["sub_error"])
        mended = engine.start("f")
        engine.advance("200d")
        self.assertEqual(engine.run(mended)["variables"], {"sub_output": {"n": 1}})

    def test_a_retry_of_the_run_goes_on_inside_it(self):
        engine = self.serve(EARLY, flow("f", subflow("early", "inline")))
        run = engine.start("f")
        self.assertHas(run["error"], task="check")
        engine.advance("365d")
        self.assertHas(engine.steer(run, "retry"), status="completed")

    def test_it_survives_a_crash_on_its_release_and_cleans_up(self):
        inner = flow(
            "inner", sleep("nap", 500, "ms"), assign("a", v="old"), element("on-cancel", log("tidy", "x"))
        )
        engine = self.serve(inner, flow("f", subflow("inner", "inline")))
        kept, cancelled = engine.start("f"), engine.start("f")
        engine.deploy(flow("inner", assign("a", v="new")))
        engine.crash_and_restart()
        engine.steer(cancelled, "cancel")
        self.assertEqual(
            engine.trace(cancelled)[-5:],
            ["nap cancelled", "tidy log", "tidy finished", "sub cancelled", "run_cancelled"],
        )
        engine.advance("1s")
        self.assertEqual(engine.run(kept)["variables"], {"sub_output": {"v": "old"}})

    def test_a_later_deployment_cannot_make_it_park(self):
        engine = self.serve(flow("inner"), flow("f", subflow("inner", "inline")))
        engine.crash_and_restart()
        (problem,) = engine.deploy(flow("inner", wait("hold", "go")), expect=422)["diagnostics"]
        self.assertIn("f/sub → inner/hold", problem["message"])

    def test_a_name_from_a_placeholder_is_checked_by_the_run(self):
        engine = self.serve(GATE, flow("f", subflow("{{name}}", "inline", input='{"case": 1}')))
        self.assertIn("f/sub → gate/hold", engine.start("f", {"name": "gate"})["error"]["message"])
        self.assertIn('did you mean "gate"', engine.start("f", {"name": "gaet"})["error"]["message"])


class Runs(Case):
    def family(self, callee, *children, mode="child"):
        self.engine = self.serve(
            GATE, MOODY, EARLY, flow("f", subflow(callee, mode, *children, input='{"case": 1}'))
        )
        parent = self.engine.start("f")
        (child,) = self.engine.items("/v1/runs", flow=callee)
        self.assertHas(child, parent=parent["id"])
        return parent, child

    def statuses(self, *runs):
        self.engine.advance()
        return [self.engine.run(run)["status"] for run in runs or self.engine.items("/v1/runs")]

    def test_a_child_is_waited_for_across_a_crash(self):
        parent, child = self.family("gate")
        self.assertHas(parent["executing"][0], subflow="gate", child=child["id"])
        self.engine.crash_and_restart()
        self.engine.signal("go", "1", payload="hello")
        self.assertHas(self.engine.outcome(parent)["variables"]["sub_output"], got="hello")

    def test_cancelling_goes_down_and_fails_upwards(self):
        parent, child = self.family("gate")
        self.engine.steer(child, "cancel")
        self.assertIn("was cancelled", self.engine.outcome(parent)["error"]["message"])
        self.engine.steer(parent, "retry")
        self.assertEqual(self.statuses(), ["waiting", "cancelled", "waiting"])
        self.engine.steer(parent, "cancel")
        self.assertEqual(self.statuses(), ["cancelled"] * 3)

    def test_the_command_cancels_a_parent_with_its_child_in_either_order(self):
        parent, child = self.family("gate")
        self.assertEqual(self.tarry("cancel", child["id"], parent["id"]).out.count("is cancelled"), 2)
        parent, child = self.engine.start("f", id="z-999"), self.engine.items("/v1/runs")[-1]
        self.assertEqual(self.tarry("cancel", parent["id"], child["id"]).out.count("is cancelled"), 2)
        self.engine.steer(self.engine.start("f"), "pause")  # so it is found after its child
        self.assertIn("2 of 2 runs cancelled", self.tarry("cancel", "--status", "waiting,paused").out)
        self.assertEqual(self.statuses(), ["cancelled"] * 6)
        self.assertEqual(self.engine.items("/v1/events", name="run.failed"), [])
        self.assertIn("has ended", self.tarry("cancel", parent["id"], child["id"], status=1).err)

    def test_a_child_that_loses_a_race_is_cancelled(self):
        race = parallel(subflow("moody", "child"), log("quick", "x"), wait="first")
        self.engine = self.serve(MOODY, flow("f", race))
        self.engine.start("f")
        self.assertEqual(self.statuses(), ["completed", "cancelled"])

    def test_a_failed_child_is_retried_from_either_side(self):
        parent, child = self.family("early")
        self.assertIn(f"{child['id']} of early failed", self.engine.run(parent)["error"]["message"])
        for side in parent, child:
            self.engine.steer(side, "retry")
            self.assertEqual(self.statuses(), ["failed"] * 2)
        self.engine.start("f")
        second_child = self.engine.items("/v1/runs")[-1]
        self.engine.advance("365d")
        self.engine.crash_and_restart()
        self.engine.steer(parent, "retry")
        self.engine.steer(second_child, "retry")
        self.assertEqual(self.statuses(), ["completed"] * 4)

    def test_a_child_that_is_retried_while_its_parent_is_paused_does_not_fail_it(self):
        self.engine = self.serve(
            flow("late", wait("hold", "go"), assign("check", n="{{mended}}"), wait("rest", "end")),
            flow("f", subflow("late", "child")),
        )
        for retries, ends, expected in (0, False, "failed"), (1, False, "waiting"), (2, True, "completed"):
            with self.subTest(retries=retries):
                parent = self.engine.start("f")
                child = self.engine.run(parent["executing"][0]["child"])
                self.engine.steer(parent, "pause")
                self.engine.signal("go")
                for left in range(retries, 0, -1):
                    if left == 1:
                        self.engine.call("PATCH", f"/v1/runs/{child['id']}/variables", {"mended": 1})
                    self.engine.steer(child, "retry")
                if ends:
                    self.engine.signal("end", broadcast=True)
                self.assertHas(self.engine.steer(parent, "resume"), status=expected)

    def test_cancelling_a_failed_parent_cancels_its_failed_child(self):
        parent, _ = self.family("early")
        self.engine.steer(parent, "cancel")
        self.assertEqual(self.statuses(), ["cancelled"] * 2)

    def test_each_try_is_a_new_child_and_a_caught_one_stays_failed(self):
        parent, _ = self.family("moody", retry(2), catch())
        for _ in range(2):
            self.engine.signal("verdict", payload="bad")
            self.engine.advance("1s")
        self.assertEqual(self.statuses(), ["completed", "failed", "failed"])
        self.assertIn("no luck", self.engine.run(parent)["variables"]["sub_error"])

    def test_a_detached_run_is_on_its_own(self):
        parent, child = self.family("gate", on("done", wait("rest", "never")), mode="detached")
        self.assertHas(parent["variables"], sub_run=child["id"])
        named = [each["child"] for each in self.engine.history(parent) if "child" in each]
        self.assertEqual(named, [child["id"]])
        self.engine.steer(parent, "cancel")
        self.assertEqual(self.statuses(), ["cancelled", "waiting"])


class Depth(Case):
    def test_endless_recursion_stops_at_the_limit(self):
        engine = self.serve()
        for mode, count in ("inline", 1), ("child", 33), ("detached", 33):
            engine.deploy(flow(mode, subflow(mode, mode)))
            engine.start(mode)
            engine.advance()
            runs = engine.items("/v1/runs", flow=mode)
            self.assertEqual(len(runs), count)
            self.assertIn("limit of 32", runs[-1]["error"]["message"])
            self.assertHas(runs[0], status="completed" if mode == "detached" else "failed")

    def test_a_flow_that_waits_may_start_its_successor_for_ever(self):
        engine = self.serve(flow("hourly", sleep("rest", 1, "hours"), subflow("hourly", "detached")))
        engine.start("hourly")
        engine.advance("40h")
        self.assertEqual(len(engine.items("/v1/runs", status="completed")), 40)
