"""Workflow events, the command queue, and variables that are changed from outside."""

from flows import assign, element, event, flow, foreach, on, parallel, script, sleep, task
from harness import Case, run_path


def listen(id, name, *children, **config):
    return task("event_wait", id, *children, event=name, data_var=id, **config)


LISTENER = flow("listener", listen("first", "go"), listen("second", "go"))
WATCHER = flow("watcher", task("condition_wait", "c", on("timeout"), condition="a.n > 2", timeout="1h"))


def send(engine, run, name, expect=202, **members):
    return engine.post(run_path(run, "/events"), {"name": name, **members}, expect=expect)


class Events(Case):
    def test_an_event_reaches_those_executing_in_its_run_and_is_not_kept(self):
        engine = self.serve(LISTENER)
        run, other = engine.start("listener"), engine.start("listener")
        self.assertHas(run["executing"][0], registered_events=["go"])
        send(engine, run, "stop", broadcast=True)
        send(engine, run, "go", data={"n": 1})
        self.assertHas(engine.run(run), status="waiting", variables={"first": {"n": 1}})
        engine.crash_and_restart()
        send(engine, run, "go")
        self.assertHas(engine.run(run), status="completed", variables={"first": {"n": 1}, "second": None})
        self.assertHas(engine.run(other), variables={})
        self.assertIn("completed", send(engine, run, "go", expect=409)["detail"])

    def test_from_tasks_and_scripts_to_every_pass(self):
        passes = foreach("[1, 2, 3]", listen("got", "go"), parallel=3, collect="got + item", into="all")
        engine = self.serve(
            flow("task", parallel(passes, task("event_fire", "f", event="go", data="{{10}}"))),
            flow("script", parallel(passes, script("s", "workflow.fireEvent('go', 10)"))),
        )
        for name in "task", "script":
            self.assertHas(engine.start(name, wait="30s"), variables={"all": [11, 12, 13]})

    def test_a_timeout(self):
        engine = self.serve(flow("f", listen("w", "go", on("timeout", assign("s", late=1)), timeout="1h")))
        run = engine.start("f")
        engine.advance("1h")
        self.assertIn("late", engine.run(run)["variables"])

    def test_broadcasting_cancel(self):
        def cancelled_by(name, step):
            return flow(name, parallel(sleep("z", 9), step), element("on-cancel", assign("c", tidy="{{1}}")))

        engine = self.serve(
            cancelled_by("task", task("event_fire", "f", event="cancel", broadcast="true")),
            cancelled_by("script", script("s", "workflow.broadcastEvent('cancel')")),
            cancelled_by("api", ""),
        )
        runs = [engine.start(name) for name in ("task", "script", "api")]
        send(engine, runs[2], "cancel", broadcast=True)
        for run in runs:
            self.assertHas(engine.outcome(run), status="cancelled", variables={"tidy": 1})
        self.assertEqual(engine.items("/v1/jobs"), [])

    def test_names_that_cannot_be_sent(self):
        engine = self.serve(
            LISTENER,
            event("order.large"),
            flow("task", task("event_fire", "f", event="{{name}}")),
            flow("script", script("s", "workflow.fireEvent(vars.name)")),
        )
        run = engine.start("listener")
        for name, why in [
            ("timer", "engine's own"),
            ("Execute", "engine's own"),
            ("cancel", "only be broadcast"),
            ("order.large", "platform event"),
        ]:
            self.assertIn(why, send(engine, run, name, expect=422)["detail"])
            for sender in "task", "script":
                self.assertIn(why, engine.start(sender, {"name": name}, wait="30s")["error"]["message"])
        send(engine, "nobody", "go", expect=404)

    def test_a_paused_run_queues_commands_in_order(self):
        engine = self.serve(flow("f", parallel([listen("a", "go"), listen("b", "go")], sleep("z", 1))))
        run = engine.start("f")
        engine.steer(run, "pause")
        send(engine, run, "go", data=1)
        engine.advance("1s")
        send(engine, run, "go", data=2, broadcast=True)
        engine.crash_and_restart()
        queue = engine.items(run_path(run, "/commands"), limit=2)
        self.assertEqual(
            [(each["kind"], each["task"], each["name"], each["data"], each["broadcast"]) for each in queue],
            [
                ("event", None, "go", 1, False),
                ("timer", "z", None, None, False),
                ("event", None, "go", 2, True),
            ],
        )
        self.assertEqual(engine.items(run_path(run, "/commands"), limit=2, order="desc"), queue[::-1])
        engine.steer(run, "resume")
        self.assertHas(engine.outcome(run), variables={"a": 1, "b": 2})
        self.assertEqual(engine.items(run_path(run, "/commands")), [])

    def test_the_command_with_and_without_an_engine(self):
        engine = self.serve(LISTENER)
        engine.start("listener", id="r")
        self.tarry("event", "r", "go", "--payload", '{"by": "ann"}')
        engine.stop()
        self.tarry("event", "r", "go", "--payload", "plain words", "--broadcast")
        variables = self.tarry("show", "r", "--json").json()["variables"]
        self.assertEqual(variables, {"first": {"by": "ann"}, "second": "plain words"})
        self.assertIn("takes no events", self.tarry("event", "r", "go", status=1).err)


class Variables(Case):
    def test_a_patch_is_merged_and_wakes_a_condition(self):
        engine = self.serve(WATCHER)
        run = engine.start("watcher", {"a": {"n": 1, "kept": 1, "gone": 1}, "b": 1})
        path = run_path(run, "/variables")
        patched = engine.call("PATCH", path, {"a": {"n": 2, "gone": None}, "b": None})
        self.assertHas(patched, status="waiting", variables={"a": {"n": 2, "kept": 1}})
        engine.call("PATCH", path, [1], expect=(400, 422))
        self.assertHas(engine.call("PATCH", path, {"a": {"n": 3}}), status="completed")
        engine.call("PATCH", path, {"b": 1}, expect=409)
        self.assertEqual(engine.trace(run).count("run_updated"), 2)
        self.assertHas(engine.start("watcher", {"a": {"n": 3}}), status="completed")

    def test_set_mends_a_failed_run(self):
        engine = self.serve(WATCHER)
        self.assertHas(engine.start("watcher", id="r"), status="failed")
        self.assertIn("failed", self.tarry("set", "r", "code=007", "--input", '{"a": {"n": 5}}').out)
        engine.steer("r", "retry")
        self.assertHas(engine.outcome("r"), status="completed", variables={"a": {"n": 5}, "code": "007"})
        self.tarry("set", "r", status=2)
