"""Skipping a step, jumping to one, and the variables and timers of one pass, by route and by command."""

import shlex

from flows import assign, flow, foreach, log, on, sleep, task, wait
from harness import Case, run_path
from stores import OnPostgres

DIVIDE = assign("s", r="{{10 / item}}")
FLOWS = [
    flow("list", foreach("items", DIVIDE, collect="r", into="all")),
    flow("grid", foreach("[[1], [2, 0]]", foreach("row", DIVIDE), as_="row")),
    flow("naps", foreach("[1, 2, 3]", sleep("z", 1, "days"), parallel=3)),
    flow("pay", log("first", "hello"), wait("w", "paid", on("timeout", assign("late", late="yes")))),
    flow("outer", task("subflow", "call", flow="inner", input='{"item": 0}')),
    flow("inner", DIVIDE),
]


class StepCase(Case):
    def setUp(self):
        super().setUp()
        self.engine = self.serve(*FLOWS)

    def act(self, verb, expect=200, **members):
        return self.engine.post(run_path("r", f"/{verb}"), members, expect=expect)

    def variables(self, patch=None, expect=200, task=None, pass_=None):
        method, query = "PATCH" if patch else "GET", {"task": task, "pass": pass_}
        return self.engine.call(method, run_path("r", "/variables"), patch, expect=expect, **query)


class Routes(StepCase):
    def test_a_pass_is_read_and_mended(self):
        run = self.engine.start("list", {"items": [1, 0, 2]}, id="r")
        self.assertHas(run["error"], task="s", code="bad_value", **{"pass": [1]})
        self.assertEqual(self.variables(), {"items": [1, 0, 2]})
        self.assertEqual(self.variables(task="s", pass_=1), {"items": [1, 0, 2], "item": 0})
        self.assertIn("must keep its 3 items", self.variables({"items": [1]}, 409)["detail"])
        self.variables({"item": 5}, task="s", pass_=1)
        self.engine.crash_and_restart()
        self.assertEqual(self.act("retry")["variables"], {"items": [1, 0, 2], "all": [10, 2, 5]})
        self.assertEqual(self.variables()["all"], [10, 2, 5])
        self.variables(expect=404, task="s")

    def test_an_inline_subflow_is_mended(self):
        self.engine.start("outer", id="r")
        self.assertEqual(self.variables(task="call"), {"item": 0})
        self.variables({"item": 2}, task="call")
        self.assertEqual(self.act("retry")["variables"], {"call_output": {"item": 2, "r": 5}})

    def test_one_pass_is_woken_or_skipped(self):
        self.engine.start("naps", id="r")
        self.assertIn("3 passes", self.act("skip", 409, task="z")["detail"])
        self.act("skip", 404, task="z", **{"pass": 3})
        self.act("wake", **{"pass": [0]})
        run = self.act("skip", task="z", **{"pass": "2"})
        self.assertEqual([each["pass"] for each in run["executing"]], [[1]])
        self.assertEqual(len(self.engine.items("/v1/jobs")), 1)

    def test_a_jump_and_a_skip_leave_no_wait_behind(self):
        self.engine.start("pay", id="r")
        self.act("jump", to="first")
        self.assertHas(
            self.act("skip", task="w", result="timeout"), status="completed", variables={"late": "yes"}
        )
        self.assertEqual(self.engine.signal("paid")["woken"], 0)
        marks = [line for line in self.engine.trace("r") if line.endswith(("log", "jumped", "skipped"))]
        self.assertEqual(marks, ["first log", "first jumped", "first log", "w skipped"])
        self.act("jump", 409, to="first")

    def test_a_refusal_changes_nothing(self):
        before = self.engine.start("pay", id="r")
        for verb, members, status, detail in [
            ("skip", {}, 409, "name the step"),
            ("skip", {"task": "first"}, 404, 'not at a step "first"'),
            ("skip", {"task": "w", "result": "odd"}, 409, 'never ends with "odd"'),
            ("jump", {}, 422, "to"),
            ("jump", {"to": "firts"}, 404, 'did you mean "first"'),
            ("cancel", {"force": "perhaps"}, 422, "force"),
            *(("wake", {"pass": bad}, 422, "pass must be") for bad in (-1, 1.5, "one", [], {"a": 1})),
        ]:
            with self.subTest(verb=verb, members=members):
                self.assertIn(detail, self.act(verb, status, **members)["detail"])
        self.variables(expect=422, pass_="x")
        self.variables({"a": 1}, 404, task="nowhere")
        self.assertEqual(self.engine.run("r"), before)


class RoutesOnPostgres(Routes, OnPostgres):
    pass


class Commands(StepCase):
    def test_the_hints_of_a_failure_mend_it(self):
        self.engine.start("grid", id="r")
        shown = self.tarry("show", "r", "--task", "s", "--pass", "1,1")
        self.assertRegex(shown.out, r"failed at s\[1,1\]: .*division by zero \[bad_value\]\n")
        self.assertRegex(shown.out, r"item +0\n")
        change, retry, skip = (line.split(": tarry ")[1] for line in shown.err.splitlines())
        self.assertEqual((change, skip), ("set r --task s --pass 1,1 name=value", "skip r"))
        self.tarry(*shlex.split(change.replace("name=value", "item=5")))
        self.assertEqual(self.tarry(*shlex.split(retry)).out, "Run r is completed.\n")
        self.assertRegex(self.tarry("history", "r").out, r"s\[1,1\] +set +failed .*\[bad_value\]\n")

    def test_skip_jump_and_wake(self):
        self.engine.start("pay", id="r")
        self.assertIn("--to", self.tarry("jump", "r", status=2).err)
        self.assertEqual(self.tarry("jump", "r", "--to", "first").out, "Run r is waiting at w: signal paid\n")
        self.tarry("skip", "r", "--task", "w", "--result", "timeout")
        self.assertRegex(
            self.tarry("history", "r").out, r"w +signal_wait +skipped +timeout, by an operator \(by admin\)\n"
        )
        self.engine.start("naps", id="n")
        self.assertIn("at z[1]: wakes in 1d", self.tarry("wake", "n", "--pass", "0").out)

    def test_a_skip_of_many_without_a_task_takes_the_failed_ones(self):
        for _ in range(2):
            self.engine.start("outer")
        self.engine.start("pay", id="r")
        self.engine.deploy(flow("outer", wait("w", "go")))
        self.engine.start("outer")
        self.assertEqual(self.tarry("skip", "--flow", "outer").out, "2 of 2 runs moved on.\n")
        self.assertEqual(len(self.engine.items("/v1/runs", status="completed")), 2)
