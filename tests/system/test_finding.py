"""Finding runs, groups of failures, and bulk actions."""

import random
import sqlite3
from contextlib import closing

from flows import assign, flow, foreach, parallel, retry, sleep, task, wait
from harness import Case
from stores import OnPostgres

PAY = wait("pay", "paid", correlation="{{run_id()}}")
ORDER = flow("order", PAY, sleep("rest", 9, "days"), key="{{k}}", search="customer, region")
CHECK = task("fail", "check", message="{{why}}")
BROKEN = flow("broken", assign("divide", x="{{1 / n}}"), PAY, key="{{n}}")


def spawner(name):
    start = task("subflow", "start", flow=name, mode="detached", input="{{item}}")
    return flow("spawner", foreach("items", start))


class Finding(Case):
    def found(self, **query):
        return [run["id"] for run in self.engine.items("/v1/runs", **{"brief": True, **query})]

    def command(self, *arguments, **expected):
        return self.tarry(*arguments, "--url", self.engine.url, "--token", self.engine.token, **expected)

    def spawn_runs(self, inputs):
        self.engine.outcome(self.engine.start("spawner", {"items": inputs}))
        self.engine.advance()


class Filters(Finding):
    def test_each_filter_and_pair_of_them_gives_what_a_look_at_every_run_would(self):
        engine = self.engine = self.serve(ORDER, ORDER.replace('"order"', '"other"'))
        dice, times, customers = random.Random(7), [], {}
        for step in range(40):
            customer = dice.choice(["C1", "Müller", 7])
            key = dice.choice(["A-17", "a-170", "ÄB-17", "b"])
            run = engine.start(dice.choice(["order", "other"]), {"k": key, "customer": customer})["id"]
            customers[run] = str(customer)
            other = dice.choice(list(customers))
            action = dice.choice(["", "cancel", "pause", "pay"])
            if action == "pay":
                engine.signal("paid", other)
            elif action:
                engine.steer(other, action, expect=(200, 409))
            if step == 20:
                engine.deploy(ORDER.replace("a rest", "a pause"))
            engine.advance(dice.choice(["0s", "1h"]))
            times.append(engine.now)
        runs, middle = engine.items("/v1/runs"), times[20]

        def is_at(run, step=None, by="9"):
            return any(step in (None, each["task"]) and each["since"] <= by for each in run["executing"])

        filters = [
            ({}, lambda run: True),
            ({"flow": "order"}, lambda run: run["flow"] == "order"),
            (
                {"status": "Paused, cancelled"},
                lambda run: run["status"] in ("paused", "cancelled"),
            ),
            ({"key": "A-17"}, lambda run: run["key"] == "A-17"),
            ({"key_prefix": "äb"}, lambda run: run["key"] == "ÄB-17"),
            ({"search": " a-17"}, lambda run: run["key"] in ("A-17", "a-170")),
            ({"search": "B"}, lambda run: run["key"] in ("b", "ÄB-17")),
            ({"task": "rest"}, lambda run: is_at(run, "rest")),
            (
                {"task": "pay", "waiting_since": middle},
                lambda run: is_at(run, "pay", middle),
            ),
            (
                {"variable": "customer", "value": "MÜLLER"},
                lambda run: customers[run["id"]] == "Müller",
            ),
            (
                {"variable": "customer", "value": 7},
                lambda run: customers[run["id"]] == "7",
            ),
            ({"version": 2}, lambda run: run["version"] == 2),
            ({"started_after": middle}, lambda run: run["started_at"] >= middle),
            ({"started_before": times[30]}, lambda run: run["started_at"] < times[30]),
            ({"ended_after": middle}, lambda run: (run["ended_at"] or "") >= middle),
            ({"ended_before": middle}, lambda run: (run["ended_at"] or "9") < middle),
        ]
        for index, (first, passes_first) in enumerate(filters):
            self.assertTrue(any(map(passes_first, runs)), first)
            for second, passes_second in filters[:index]:
                if first.keys() & second.keys():
                    continue
                query = {**first, **second, "order": dice.choice(["asc", "desc"])}
                expected = [run["id"] for run in runs if passes_first(run) and passes_second(run)]
                page = engine.get("/v1/runs", brief=True, **query)
                self.assertCountEqual([run["id"] for run in page["items"]], expected, query)
                self.assertHas(page, count=len(expected), is_count_capped=False)
                if not second or dice.random() < 0.2:
                    paged = self.found(limit=4, count_limit=1, **query)
                    self.assertEqual(paged, [run["id"] for run in page["items"]], query)

    def test_a_run_is_at_a_step_once_however_many_branches_passes_and_tries_it_has(
        self,
    ):
        passes = foreach("items", wait("each", "go", correlation="{{item}}"), id="all", parallel=9)
        flaky = task("worker", "work", retry(5, delay="1h"), queue="q")
        engine = self.engine = self.serve(flow("wide", parallel(passes, flaky, sleep("nap", 9, "days"))))
        run = engine.start("wide", {"items": [1, 2, 3]})["id"]
        [work] = engine.post("/v1/work/take", {"queue": "q", "lease": "1h"})["items"]
        engine.post(f"/v1/work/{work['id']}/fail", {"message": "not yet"})
        engine.advance("3h")
        for query in {}, {"task": "all"}, {"task": "each"}, {"task": "work"}:
            self.assertEqual(self.found(waiting_for="3h", limit=1, **query), [run], query)
            self.assertEqual(self.found(waiting_for="4h", **query), [], query)
        for key, expected in (1, [run]), (3, [run]), (2, []):
            engine.signal("go", key)
            self.assertEqual(self.found(task="each"), expected)
        engine.deploy(flow("wide", parallel(passes, flaky, sleep("doze", 9, "days"))))
        engine.steer(run, "migrate", body={"map": {"nap": "doze"}})
        self.assertEqual([self.found(task="nap"), self.found(task="doze")], [[], [run]])

    def test_variables_are_found_as_they_are_now_and_after_the_end(self):
        engine = self.engine = self.serve(ORDER, flow("quick", assign("a", customer="C9"), search="customer"))
        run, quick = (
            engine.start("order", {"k": "k", "customer": "C1"})["id"],
            engine.start("quick")["id"],
        )
        engine.call(
            "PATCH",
            f"/v1/runs/{run}/variables",
            {"customer": "C9", "region": ["a list"]},
        )
        engine.steer(run, "cancel")
        self.assertEqual(self.found(variable="customer", value="C1"), [])
        self.assertEqual(self.found(variable="customer", value="c9"), [run, quick])
        engine.call("DELETE", f"/v1/runs/{run}")
        self.assertEqual(engine.get("/v1/runs", variable="customer", value="c9")["count"], 1)
        self.assertIn(
            "search attribute",
            self.command("runs", "--variable", "k", "--value", "k").err,
        )
        self.assertIn("go together", engine.get("/v1/runs", variable="k", expect=422)["detail"])
        self.assertIn(
            "waiting",
            engine.get("/v1/runs", status="failed,wating", expect=422)["detail"],
        )
        self.assertIn("commas", str(engine.deploy(flow("f", PAY, search="a b"), expect=422)))

    def test_a_mistyped_name_is_told_and_times_are_taken_as_printed(self):
        engine = self.engine = self.serve(ORDER, BROKEN)
        run = engine.start("order", {"k": "k"})["id"]
        for option, text, told in (
            ("--flow", "ordr", 'No flow "ordr" is deployed; did you mean "order"?\n'),
            ("--task", "rets", 'No deployed flow has a step "rets"; did you mean "rest"?\n'),
            ("--flow", "broken", "No runs.\n"),
            ("--task", "rest", "No runs.\n"),
        ):
            self.assertEqual(self.command("runs", option, text).err, told)
        for time in engine.now, engine.now[:10], engine.now[:19].replace("T", " "):
            self.assertIn(run, self.command("runs", "--started-after", time).out)
            self.assertNotIn(run, self.command("runs", "--started-before", time).out)
        engine.token = engine.post("/v1/tokens", {"name": "t", "role": "viewer", "flows": ["b*"]})["token"]
        for name in "order", "ordr":
            self.assertHas(engine.get("/v1/runs", flow=name), summary=f'No flow "{name}" is deployed')
        self.assertHas(engine.get("/v1/runs", task="rest"), summary='No deployed flow has a step "rest"')

    def test_failed_runs_by_their_start(self):
        engine = self.engine = self.serve(BROKEN, flow("picky", CHECK))
        engine.start("broken", {"n": 0})
        engine.advance("1h")
        failed, _, mended = (engine.start("broken", {"n": n})["id"] for n in (0, 1, 0))
        other = engine.start("picky", {"why": "so"})["id"]
        engine.steer(mended, "skip")
        query = {"status": "failed", "started_after": engine.now, "limit": 1, "count_limit": 1}
        self.assertEqual(
            [self.found(**query), self.found(flow="broken", **query)], [[failed, other], [failed]]
        )

    def test_a_search_gives_the_best_first_and_a_long_one_goes_on_by_pages(self):
        engine = self.engine = self.serve(flow("keyed", assign("a", x=1), key="{{k}}"), spawner("keyed"))
        for id, key in (
            ("inside", "x-50%"),
            ("longer", "50%b"),
            ("whole", "50%"),
            ("50%", "z"),
            ("not", "500"),
        ):
            engine.start("keyed", {"k": key}, id=id)
        self.spawn_runs([{"k": f"n{n}"} for n in range(1100)])
        self.assertEqual(
            self.found(search="50%", order="desc", limit=1),
            ["50%", "whole", "longer", "inside"],
        )
        parent = self.found(flow="spawner")[0]
        self.assertEqual(engine.get("/v1/runs", status="completed,failed", count_limit=2000)["count"], 1106)
        self.assertEqual(self.found(search=parent), [parent])
        self.assertHas(
            engine.get("/v1/runs", parent=parent, limit=1),
            count=1000,
            is_count_capped=True,
        )
        self.assertEqual(
            self.command("runs", "--parent", parent, "--flow", "keyed", "--count").out,
            "1100\n",
        )
        self.assertEqual(self.found(parent="nobody"), [])
        self.assertIn(
            "2 of 111;",
            self.command("runs", "N2", "--started-after", "1h", "--limit", "2").err,
        )


class FiltersOnPostgres(Filters, OnPostgres):
    pass


class Bulk(Finding):
    def setUp(self):
        super().setUp()
        self.engine = self.serve(BROKEN, flow("picky", CHECK, PAY), spawner("broken"))

    def bulk(self, action, expect=201, **order):
        return self.engine.post("/v1/bulk", {"action": action, **order}, expect=expect)

    def test_failures_are_grouped_without_their_values_and_a_group_is_steered_as_one(
        self,
    ):
        engine = self.engine
        reasons = [
            "order A-17 of ann@example.org is late",
            "order B-2 of bo@example.com is late",
            "no stock",
        ]
        late, later, other = (engine.start("picky", {"why": why})["id"] for why in reasons)
        engine.start("broken", {"n": 0})
        groups = engine.items("/v1/failures", limit=2)
        self.assertEqual(
            [(each["task"], each["count"]) for each in groups],
            [("check", 2), ("divide", 1), ("check", 1)],
        )
        self.assertHas(groups[0], flow="picky", run=later, message=reasons[1], last_at=engine.now)
        self.assertRegex(
            self.command("failures", "--flow", "picky").out,
            r"2 +picky +check .*order \* of \* is late",
        )
        group = {name: groups[0][name] for name in ("flow", "task", "cause")}
        self.assertEqual(self.found(**group), [late, later])
        self.assertEqual(self.bulk("retry", 200, dry_run=True, **group), {"total": 2})
        self.assertHas(self.bulk("retry", **group), state="finished", total=2, done=2, failed=2)
        skipped = self.bulk("skip", reason="told by sales", **group)
        self.assertEqual([self.found(task="pay"), self.found(task="check")], [[late, later], [other]])
        row = engine.items("/v1/audit", run=late, action="skip")[0]
        self.assertHas(row, reason="told by sales", target="check", details={"bulk": skipped["id"]})
        self.assertEqual(len(engine.items("/v1/audit", action="bulk")), 2)
        refusing = self.bulk("retry", ids=[late, other, other])
        self.assertHas(refusing, total=2, done=1, refused=1)
        self.assertEqual(refusing["refusals"][0]["run"], late)

    def test_escapes_and_accents_do_not_split_a_group(self):
        for value in "A-17", "%C3%84b-6", "Ann%20Lee", "Müller-3", "jörg+shop@example.org", "Заказ-7":
            self.engine.start("picky", {"why": f"/orders/{value} is 5% über"})
        [group] = self.engine.items("/v1/failures")
        self.assertHas(group, count=6, cause="failed: /orders/* is *% über")

    def test_a_dry_run_of_a_command_only_counts(self):
        runs = [self.engine.start("broken", {"n": n})["id"] for n in (0, 1, 1)]
        for command, told in (
            ("cancel", "3 runs would be cancelled.\n"),
            ("retry", "1 run would be retried.\n"),
            ("skip", "1 run would be moved on.\n"),
            ("pause", "2 runs would be paused.\n"),
            ("resume", "0 runs would be resumed.\n"),
        ):
            self.assertEqual(self.command(command, "--flow", "broken", "--dry-run").out, told)
        self.assertEqual(self.command("cancel", "--key", "1", "--dry-run", "--json").json(), {"total": 2})
        self.assertIn("name none", self.command("cancel", runs[1], "--dry-run", status=2).err)
        self.assertEqual([self.found(status="waiting"), self.engine.items("/v1/bulk")], [runs[1:], []])

    def test_a_retry_of_a_step_leaves_runs_that_have_failed_beside_it(self):
        self.engine.deploy(flow("forked", parallel(PAY, CHECK)))
        run = self.engine.start("forked", {"why": "so"})["id"]
        self.assertEqual(
            [self.found(task="pay"), self.found(task="pay", status="failed")],
            [[run], []],
        )
        self.assertEqual(
            [self.bulk("retry", task=step)["total"] for step in ("pay", "check")],
            [0, 1],
        )

    def test_what_is_not_clearly_meant_is_refused(self):
        run = self.engine.start("broken", {"n": 1})["id"]
        for order in (
            {},
            {"flow": ""},
            {"ids": []},
            {"ids": [7]},
            {"ids": [run], "result": "x"},
        ):
            self.bulk("cancel", 422, **order)
        self.bulk("cancel", 404, ids=[run, "nobody"])
        self.assertEqual(self.found(status="waiting"), [run])

    def test_a_token_finds_counts_and_steers_only_its_own_flows(self):
        engine = self.engine
        own, other = (
            engine.start("picky", {"why": "so"})["id"],
            engine.start("broken", {"n": 0})["id"],
        )
        foreign = self.bulk("retry", status="failed")["id"]
        engine.token = engine.post("/v1/tokens", {"name": "t", "role": "operator", "flows": ["pi*"]})["token"]
        for query in (
            {},
            {"status": "failed"},
            {"waiting_for": "0s"},
            {"version": 1},
            {"started_after": engine.now},
        ):
            self.assertEqual(
                [self.found(**query), engine.get("/v1/runs", **query)["count"]],
                [[own], 1],
                query,
            )
        for query in (
            {"flow": "broken"},
            {"search": other},
            {"key": "0"},
            {"task": "divide"},
        ):
            self.assertHas(engine.get("/v1/runs", **query), items=[], count=0)
        self.assertHas(engine.get("/v1/failures"), count=1)
        self.bulk("cancel", 404, ids=[other])
        self.bulk("cancel", 403, flow="broken")
        engine.post(f"/v1/bulk/{foreign}/stop", expect=404)
        cancelled = self.bulk("cancel", status="failed")
        self.assertEqual([cancelled["total"], engine.items("/v1/bulk")], [1, [cancelled]])


class BulkOnPostgres(Bulk, OnPostgres):
    pass


class Slices(Finding):
    """A trigger in the store holds a bulk action up after its first slice."""

    def setUp(self):
        super().setUp()
        self.engine = self.serve(BROKEN, spawner("broken"))
        self.spawn_runs([{"n": 0}] * 300)

    def sql(self, statement):
        with closing(sqlite3.connect(self.folder / "tarry-data/tarry.db", timeout=60)) as store:
            store.executescript(statement)

    def begin_held(self, action):
        self.sql(
            "CREATE TRIGGER held BEFORE UPDATE ON bulks WHEN old.done > 0"
            " BEGIN SELECT raise(ABORT, 'held'); END"
        )
        bulk = self.engine.post("/v1/bulk", {"action": action, "task": "divide"})
        self.assertHas(bulk, state="running", total=300, done=256, remaining=44)
        self.engine.kill()
        self.sql("DROP TRIGGER held")
        return bulk["id"]

    def test_it_goes_on_after_a_crash_with_the_runs_that_matched_then_and_still_do(
        self,
    ):
        last = self.found(task="divide")[-1]
        bulk = self.begin_held("cancel")
        self.tarry("skip", last)
        self.tarry("start", "broken", "--id", "late", "n=0", status=None)
        self.engine.launch()
        self.engine.advance()
        self.assertHas(
            self.engine.get(f"/v1/bulk/{bulk}"),
            state="finished",
            done=299,
            passed_over=1,
        )
        self.assertEqual(self.found(status="waiting, running, failed"), [last, "late"])
        self.assertEqual(len(self.engine.items("/v1/audit", action="cancel", limit=1000)), 299)

    def test_it_can_be_stopped_and_a_command_needs_no_engine_for_another(self):
        bulk = self.begin_held("cancel")
        self.assertEqual(
            self.tarry("bulk", "--stop", bulk).out,
            "It is stopped, with 256 of 300 done.\n",
        )
        self.assertRegex(self.tarry("bulk").out, "cancel +stopped +256 of 300 +task=divide")
        self.engine.launch()
        self.spawn_runs([{"n": 0}] * 260)
        self.engine.stop()
        self.assertEqual(self.tarry("skip", "--flow", "broken").out, "304 of 304 runs moved on.\n")
