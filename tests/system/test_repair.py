"""Waking, migrating and erasing runs, and removing flows."""

from flows import GATE, assign, flow, foreach, on, parallel, repeat, retry, sleep, task, trigger, wait
from harness import START, Case, run_path
from stores import OnPostgres

LATE = on("timeout", assign("note", late="yes"))
TIMED = {
    "signal": wait("t", "go", LATE, timeout="1d"),
    "worker": task("worker", "t", LATE, queue="q", timeout="1d"),
    "approval": task("approval", "t", LATE, on("rejected"), approvers="ann", timeout="1d", remind="5h"),
    "event": task("event_wait", "t", LATE, event="poke", timeout="1d"),
    "sleep": sleep("t", 1, "days") + assign("note", late="yes"),
}


class RepairCase(Case):
    def act(self, run, verb, expect=200, **members):
        return self.engine.post(run_path(run, f"/{verb}"), members, expect=expect)

    def tasks(self, run):
        return [item["task"] for item in self.engine.run(run)["executing"]]

    def take(self, **members):
        return self.engine.post("/v1/work/take", {"queue": "q", **members})["items"]

    def assertCompletes(self, run, **variables):
        run = self.engine.run(run)
        self.assertHas(run, status="completed")
        self.assertHas(run["variables"], **variables)


class Wake(RepairCase):
    def start_timed(self):
        self.engine = self.serve(*(flow(name, step) for name, step in TIMED.items()))
        return [self.engine.start(name) for name in TIMED]

    def test_now(self):
        for run in self.start_timed():
            self.assertHas(self.act(run, "wake"), status="completed", ended_at=START)
            self.assertCompletes(run, late="yes")
        self.assertEqual(self.take() + self.engine.items("/v1/jobs"), [])
        self.assertHas(self.engine.signal("go"), woken=0)
        self.assertHas(self.engine.items("/v1/approvals")[0], state="cancelled")

    def test_sooner_and_later_across_a_crash(self):
        sooner, later = "2030-01-01T01:00:00.000Z", "2030-01-03T00:00:00.000Z"
        ends = [(run, sooner) for run in self.start_timed()]
        ends += [(self.engine.start(name), later) for name in TIMED]
        for run, at in ends:
            self.act(run, "wake", task="t", at=at)
        self.engine.crash_and_restart()
        self.engine.advance("3d")
        self.assertEqual([self.engine.run(run)["ended_at"] for run, _ in ends], [at for _, at in ends])

    def test_a_later_deadline_lets_a_late_answer_in(self):
        runs = self.start_timed()[:3]
        for run in runs:
            self.act(run, "wake", at="2030-01-03T00:00:00Z")
        self.engine.advance("36h")
        self.engine.signal("go")
        self.engine.post(f"/v1/work/{self.take()[0]['id']}/complete")
        self.engine.post(
            f"/v1/approvals/{self.engine.items('/v1/approvals')[0]['id']}", {"decision": "approved"}
        )
        for run in runs:
            self.assertCompletes(run, late="(absent)")

    def test_more_time_for_an_overdue_wait_lets_in_a_signal_that_came_late(self):
        self.engine = self.serve(flow("f", wait("t", "go", timeout="1d", payload_var="got")))
        spared, ended = self.engine.start("f"), self.engine.start("f")
        for run in spared, ended:
            self.act(run, "pause")
        self.engine.advance("2d")
        for payload in "late", "later":
            self.engine.signal("go", payload=payload)
        self.act(spared, "wake", at="2030-01-09T00:00:00Z")
        self.act(ended, "wake")
        self.assertEqual(
            [self.act(run, "resume")["variables"]["got"] for run in (spared, ended)], ["late", ""]
        )

    def test_the_delay_before_a_retry(self):
        self.engine = self.serve(flow("f", task("worker", "w", retry(2, delay="1d"), queue="q")))
        run = self.engine.start("f")
        self.engine.post(f"/v1/work/{self.take()[0]['id']}/fail", {"message": "broke"})
        self.assertEqual(self.take(), [])
        self.act(run, "wake")
        self.assertHas(self.take()[0], attempt=2)

    def test_every_pass_of_the_named_task(self):
        each = foreach("[1, 2, 3]", sleep("nap", 1, "days"), parallel=3)
        self.engine = self.serve(flow("f", parallel(each, sleep("other", 1, "days"), wait("w", "go"))))
        run = self.engine.start("f")
        for members in {}, {"task": "w"}, {"task": "nope"}:
            self.assertRegex(self.act(run, "wake", 409, **members)["detail"], "has a timer: other, nap")
        self.act(run, "wake", 422, task="nap", at="soon")
        self.act(run, "wake", task="nap")
        self.assertEqual(self.tasks(run), ["other", "w"])

    def test_a_paused_run_keeps_the_last_word(self):
        runs = self.start_timed()
        for run in runs:
            self.act(run, "pause")
            self.assertHas(self.act(run, "wake"), status="paused")
            self.act(run, "wake", at="2030-01-05T00:00:00Z")
            self.assertHas(self.act(run, "resume"), status="waiting")
        self.engine.advance("9d")
        self.assertEqual({self.engine.run(run)["ended_at"] for run in runs}, {"2030-01-05T00:00:00.000Z"})


def waits(suffix, **config):
    """One of each wait that has rows of its own."""
    return parallel(
        sleep(f"nap{suffix}", 1, "days"),
        wait(f"hold{suffix}", "go", payload_var=f"got{suffix}", **config),
        task("worker", f"job{suffix}", queue="q"),
        task("approval", f"ask{suffix}", on("rejected"), approvers="ann"),
    )


class Migrate(RepairCase):
    def begin(self, old, new):
        """A run of f, after which the new definitions have been deployed."""
        self.engine = self.serve(*old)
        run = self.engine.start("f")
        self.engine.deploy(*new)
        return run

    def test_renamed_waits_are_kept_as_they_began(self):
        run = self.begin([flow("f", waits(""))], [flow("f", waits("2", correlation="x"), assign("a", v=2))])
        (lease,) = self.take(lease="1h")
        self.engine.crash_and_restart()
        renames = {id: f"{id}2" for id in ("nap", "hold", "job", "ask")}
        self.assertHas(self.act(run, "migrate", map=renames), version=2, status="waiting")
        self.engine.crash_and_restart()
        self.assertEqual(self.tasks(run), list(renames.values()))
        self.assertHas(self.engine.items("/v1/jobs")[0], task="nap2", due="2030-01-02T00:00:00.000Z")
        self.assertIn("with any key", self.engine.items(run_path(run, "/explain"))[1]["summary"])
        (request,) = self.engine.items("/v1/approvals")
        self.assertHas(request, task="ask2")
        self.engine.post(f"/v1/approvals/{request['id']}", {"decision": "approved"})
        self.engine.post(f"/v1/work/{lease['id']}/complete", {"output": 5})
        self.engine.signal("go", payload="p")
        self.engine.advance("1d")
        self.assertCompletes(run, got2="p", job2_output=5, v="2")
        self.assertIn("run_migrated", self.engine.trace(run))

    def test_nested_blocks_and_an_inline_subflow(self):
        def version(n, *before):
            passes = foreach(
                "[1, 2, 3]",
                wait(f"w{n}", "go", correlation="{{item}}"),
                assign("a", out=f"{n}/{{{{item}}}}"),
                parallel=2,
                collect="out",
                into="all",
            )
            inner = flow("inner", sleep(f"nap{n}", 500, "ms"), assign("a", v=n))
            return [flow("f", *before, parallel(passes, task("subflow", "sub", flow="inner"))), inner]

        run = self.begin(version(1), version(2, parallel(assign("x", x=1), assign("y", y=1))))
        self.act(run, "migrate", map={"w1": "w2", "nap1": "nap2"})
        self.engine.crash_and_restart()
        for key in 2, 3, 1:
            self.assertHas(self.engine.signal("go", key), woken=1)
        self.engine.advance("1s")
        self.assertCompletes(run, all=["2/1", "2/2", "2/3"], sub_output={"v": "2"}, x="(absent)")

    def test_a_failed_run_is_mended(self):
        def version(id, value):
            return [flow("f", parallel(wait("w", "go"), assign(id, n=value)))]

        run = self.begin(version("bad", "{{missing}}"), version("good", "{{1}}"))
        self.assertHas(self.act(run, "migrate", map={"bad": "good"})["error"], task="good")
        self.engine.signal("go")
        self.act(run, "retry")
        self.engine.advance()
        self.assertCompletes(run, n=1)

    def test_a_paused_run_keeps_its_queue(self):
        run = self.begin([flow("f", wait("a", "go"))], [flow("f", wait("b", "go", payload_var="got"))])
        self.act(run, "pause")
        self.engine.signal("go", payload="p")
        self.assertHas(self.act(run, "migrate", map={"a": "b"}), status="paused")
        self.act(run, "resume")
        self.assertCompletes(run, got="p")

    def test_a_renamed_observer_does_not_see_old_signals_again(self):
        def version(id):
            observer = wait(id, "go", consume="false", ab_start="run", payload_var="got")
            return [flow("f", repeat(2, observer, sleep("nap", 1)))]

        run = self.begin(version("old"), version("new"))
        self.engine.signal("go", payload="first")
        self.act(run, "migrate", map={"old": "new"})
        self.engine.advance("1m")
        self.assertEqual(self.tasks(run), ["new"])

    def test_nor_when_the_same_map_is_given_again(self):
        def version(id, seconds):
            return [
                flow("f", repeat(3, wait(id, "go", consume="false", ab_start="run"), sleep("nap", seconds)))
            ]

        run = self.begin(version("old", 1), version("new", 1))
        self.engine.signal("go")
        self.act(run, "migrate", map={"old": "new"})
        self.engine.advance("1m")
        self.engine.signal("go")
        self.engine.deploy(*version("new", 2))
        self.act(run, "migrate", map={"old": "new"})
        self.engine.advance("1m")
        self.assertEqual(self.tasks(run), ["new"])

    def test_a_refusal_names_each_task_and_changes_nothing(self):
        a, b, c, d = (wait(id, "go") for id in "abcd")
        sub = task("subflow", "sub", flow="inner")
        old = [flow("f", parallel(a, b, foreach("[1]", c), sub)), flow("inner", sleep("nap", 500, "ms"))]
        run = self.begin(old, old)
        before = self.engine.run(run), self.engine.history(run), self.engine.items("/v1/jobs")
        for definitions, problems in [
            ([flow("f", parallel(d, foreach("[1]", c), sub))], ['"a" has no count', '"b" has no count']),
            (
                [flow("f", parallel(sleep("a", 1), b, foreach("[1]", c), sub))],
                ['"a" cannot become the sleep'],
            ),
            ([flow("f", parallel(a, foreach("[1]", c), sub), b)], ['"b" cannot become "b", which is not in']),
            ([flow("f", parallel(a, foreach("[1]", b, c), sub))], ['"b" cannot become "b", which is not in']),
            ([flow("f", parallel(a, b, c, sub))], ["foreach .* cannot become the parallel"]),
            ([flow("f", parallel(a, b, foreach("[1]", c, as_="x"), sub))], ["must keep its `as`"]),
            ([old[0], flow("inner", assign("x", x=1))], ['"nap" has no counterpart: version 2 of inner']),
        ]:
            self.engine.deploy(*definitions)
            for dry_run in True, False:
                refusal = self.act(run, "migrate", 422, dry_run=dry_run)
                for problem in problems:
                    self.assertRegex(refusal["detail"], problem)
                self.assertEqual(len(refusal["problems"]), len(problems), refusal)
        self.act(run, "migrate", 422, map={"a": 1})
        self.engine.call("DELETE", "/v1/flows/f")
        self.assertIn("has been removed", self.act(run, "migrate", 422)["detail"])
        self.assertEqual(
            (self.engine.run(run), self.engine.history(run), self.engine.items("/v1/jobs")), before
        )

    def test_a_dry_run_and_a_repeat_change_nothing(self):
        run = self.begin([flow("f", wait("a", "go"))], [flow("f", wait("b", "go"))])
        self.assertEqual(self.act(run, "migrate", map={"a": "b"}, dry_run=True), run)
        migrated = self.act(run, "migrate", map={"a": "b"})
        self.assertEqual(self.act(run, "migrate", map={"a": "b"}), migrated)


class WakeOnPostgres(Wake, OnPostgres):
    pass


class MigrateOnPostgres(Migrate, OnPostgres):
    pass


class Statuses(RepairCase):
    def test_each_refusal_says_why_and_changes_nothing(self):
        self.engine = engine = self.serve(flow("w", wait("w", "go")), flow("c"), flow("f", task("fail", "x")))
        runs = {"waiting": engine.start("w"), "completed": engine.start("c"), "failed": engine.start("f")}
        runs["paused"] = self.act(engine.start("w"), "pause")
        runs["cancelled"] = self.act(engine.start("w"), "cancel")
        for verb, statuses in {
            "cancel": "completed cancelled",
            "pause": "paused failed completed cancelled",
            "resume": "waiting failed completed cancelled",
            "retry": "waiting paused completed cancelled",
            "wake": "waiting paused failed completed cancelled",
            "migrate": "completed cancelled",
            None: "waiting paused failed",
        }.items():
            for status in statuses.split():
                with self.subTest(verb=verb, status=status):
                    run = runs[status]
                    problem = (
                        self.act(run, verb, 409) if verb else engine.call("DELETE", run_path(run), expect=409)
                    )
                    self.assertIn(status, problem["detail"])
                    self.assertEqual(engine.run(run), run)

    def test_erasing(self):
        self.engine = engine = self.serve(flow("f", task("approval", "a", on("rejected"), approvers="ann")))
        run, other = (engine.start("f", {"big": "x" * 9000}, id=id) for id in ("one", "other"))
        self.act(run, "cancel")
        engine.call("DELETE", run_path(run))
        engine.crash_and_restart()
        for rest in "", "/history", "/explain":
            engine.get(run_path(run, rest), expect=404)
        engine.call("DELETE", run_path(run), expect=404)
        self.assertEqual(engine.items("/v1/runs"), [other])
        self.assertEqual([request["run"] for request in engine.items("/v1/approvals")], ["other"])
        engine.start("f", id="one", expect=201)

    def test_a_removed_flow_starts_no_more_but_its_runs_go_on(self):
        triggers = trigger("schedule", cron="0 12 * * *") + trigger("signal", signal="x") + trigger("webhook")
        caller = flow("caller", task("subflow", "s", flow="f", mode="child"))
        self.engine = engine = self.serve(flow("f", triggers, sleep("nap", 1, "days")), caller)
        run = engine.start("f")
        self.assertIn("caller", engine.call("DELETE", "/v1/flows/f", expect=409)["detail"])
        self.tarry("remove", "caller")
        self.assertRegex(self.tarry("flows").out, r"\nf +1\s*$")
        self.assertIn("Its runs go on", self.tarry("remove", "f").out)
        engine.crash_and_restart()
        engine.call("DELETE", "/v1/flows/f", expect=404)
        engine.start("f", expect=404)
        engine.post("/hooks/f", expect=404)
        engine.signal("x")
        engine.advance("2d")
        self.assertEqual(
            [(r["id"], r["status"]) for r in engine.items("/v1/runs")], [(run["id"], "completed")]
        )
        self.assertHas(engine.deploy(flow("f"))["definitions"][0], version=2)


class Commands(RepairCase):
    def test_many_runs_at_once(self):
        self.engine = engine = self.serve(GATE, flow("f", assign("a", n="{{missing}}")))
        for case in range(3):
            engine.start("f")
            engine.start("gate", {"case": case})
        engine.deploy(flow("f", assign("b", n=1)))
        refused = self.tarry("migrate", "--flow", "f", status=1)
        self.assertEqual((refused.out, refused.err.count("no counterpart")), ("0 of 3 runs migrated.\n", 3))
        migrate = ["migrate", "--flow", "f", "--map", "a=b"]
        self.assertEqual(self.tarry(*migrate, "--dry-run").out, "3 of 3 runs can be migrated.\n")
        self.assertEqual(self.tarry(*migrate).out, "3 of 3 runs migrated.\n")
        self.assertEqual(self.tarry("retry", "--status", "failed").out, "3 of 3 runs retried.\n")
        self.assertEqual(self.tarry("cancel", "--key", "1").out, "1 of 1 run cancelled.\n")
        shown = self.tarry("erase", "--flow", "f", columns=80).out
        self.assertRegex(shown, r"█+░+ 2 of 3\r\x1b\[K\S*3 of 3 runs erased")
        self.assertEqual(self.tarry("cancel", "--flow", "gates").out, "No run matches.\n")
        self.tarry("cancel", "--flow", "", status=1)
        self.tarry("cancel", status=2)
        self.assertEqual(
            [run["status"] for run in engine.items("/v1/runs")], ["waiting", "cancelled", "waiting"]
        )

    def test_wake_says_what_the_run_now_waits_for(self):
        self.engine = self.serve(flow("f", sleep("nap", 1, "days")))
        self.engine.start("f", id="r")
        self.assertRegex(self.tarry("wake", "r", "--at", "3d").out, "Run r is waiting at nap: .* 3d")
        self.assertEqual(self.tarry("wake", "r").out, "Run r is completed.\n")
