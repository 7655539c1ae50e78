"""The routes, used as intended."""

import os
import socket

from flows import GATE, assign, element, flow, log, parallel, repeat, sleep, task, wait
from harness import START, Case, eventually, run_path


class Definitions(Case):
    def test_releases_and_versions_count_changes(self):
        engine = self.serve()
        first, second = flow("f", log("say", "one")), flow("f", log("say", "two"))
        self.assertHas(engine.deploy(first), release=1, diagnostics=[])
        self.assertHas(engine.deploy(first), release=1)
        self.assertHas(engine.deploy(GATE), release=2)
        self.assertHas(engine.deploy(second, dry_run="true"), release=2)
        self.assertHas(engine.get("/v1/flows/f"), version=1, source=first)
        self.assertHas(engine.deploy(second), release=3)
        versions = {each["name"]: each["version"] for each in engine.items("/v1/flows")}
        self.assertEqual(versions, {"f": 2, "gate": 1})

    def test_a_failure_names_a_parameter_as_it_was_written(self):
        engine = self.serve()
        for name in "korrelation", "correlation":
            config = f"<config><signal>go</signal><{name}>{{{{absent}}}}</{name}></config>"
            engine.deploy(flow("f", f'<task type="signal_wait" id="w">{config}</task>'))
            self.assertRegex(engine.start("f")["error"]["message"], f"^{name}: ")

    def test_several_files_make_one_release_or_none(self):
        engine = self.serve()
        files = [{"name": "a.xml", "source": GATE}, {"name": "b.xml", "source": flow("b", "\n<tsak/>")}]
        refusal = engine.post("/v1/definitions", {"files": files}, expect=422)
        self.assertHas(refusal["diagnostics"][0], file="b.xml", line=2, column=1, code="unknown-element")
        self.assertEqual(engine.items("/v1/flows"), [])
        files[1]["source"] = flow("b")
        self.assertHas(engine.post("/v1/definitions", {"files": files}), release=1, first_flow="gate")

    def test_a_run_stays_on_its_release(self):
        engine = self.serve(flow("f", wait("hold", "go"), assign("mark", was="old")))
        run = engine.start("f")
        engine.deploy(flow("f", wait("hold", "go"), assign("mark", was="new")))
        engine.crash_and_restart()
        engine.signal("go")
        self.assertHas(engine.outcome(run), version=1, variables={"hold_timeout": "0", "was": "old"})

    def test_activities_describe_themselves(self):
        types = {each["type"]: each for each in self.serve().items("/v1/activities")}
        self.assertHas(types["signal_wait"], results=["received", "timeout"])
        self.assertHas(types["log"], results=["done"])
        self.assertIn("duration", [param["name"] for param in types["sleep"]["params"]])


class Runs(Case):
    def test_a_run_from_start_to_end(self):
        engine = self.serve(GATE)
        run = engine.start("gate", {"case": "a"}, expect=201)
        due = "2030-01-02T00:00:00.000Z"
        self.assertHas(run, flow="gate", key="a", status="waiting", started_at=START, ended_at=None)
        self.assertHas(run["executing"][0], task="hold", signal="go", correlation="a", until=due)
        self.assertHas(engine.items("/v1/jobs", run=run["id"])[0], run=run["id"], task="hold", due=due)
        engine.advance("1h")
        self.assertHas(engine.signal("go", "a", payload={"n": 19.99}), woken=1)
        run = engine.outcome(run)
        self.assertHas(run, status="completed", ended_at="2030-01-01T01:00:00.000Z", executing=[], error=None)
        self.assertHas(run["variables"], got='{"n":19.99}', got_data={"n": 19.99})
        self.assertEqual(engine.trace(run), ["run_started", "hold waiting", "hold finished", "run_completed"])
        self.assertEqual(engine.items("/v1/jobs"), [])

    def test_an_own_id_makes_a_start_repeatable(self):
        engine = self.serve(GATE)
        id = "Köln/17 ?&%2F"
        engine.start("gate", {"case": "a"}, id=id, expect=201)
        self.assertHas(engine.start("gate", {"case": "b"}, id=id, expect=200), id=id, key="a")
        self.assertHas(engine.run(id), id=id)

    def test_simultaneous_starts_with_one_id_make_one_run(self):
        engine = self.serve(GATE)
        body = {"flow": "gate", "id": "one", "input": {"case": "a"}}
        pending = [engine.send("POST", "/v1/runs", body) for _ in range(10)]
        self.assertEqual(sorted(engine.receive(each).status for each in pending), [200] * 9 + [201])

    def test_a_key_that_cannot_be_evaluated_is_left_out(self):
        engine = self.serve(flow("f", key="{{missing}}"))
        self.assertHas(engine.start("f"), status="completed", key=None)

    def test_a_failure_is_retried_where_it_happened(self):
        steps = assign("count", n="{{n + 1}}"), assign("read", host='{{setting("HOST")}}')
        engine = self.serve(flow("f", *steps))
        run = engine.start("f", {"n": 0})
        self.assertHas(run, status="failed", ended_at=None)
        self.assertHas(run["error"], task="read")
        engine.stop()
        engine = self.serve(env={"TARRY_SETTING_HOST": "erp"})
        self.assertHas(engine.steer(run, "retry"), status="completed", variables={"n": 1, "host": "erp"})

    def test_a_fail_task_without_a_message_names_itself(self):
        run = self.serve(flow("f", task("fail", "give_up"))).start("f")
        self.assertHas(run["error"], message="the flow reached the fail task give_up")

    def test_cancel_clears_up_and_runs_the_handler(self):
        waits = parallel(wait("hold", "go"), sleep("rest", 5), id="both")
        engine = self.serve(flow("f", waits, element("on-cancel", assign("undo", undone="yes"))))
        run = engine.steer(engine.start("f"), "cancel")
        self.assertHas(run, status="cancelled", variables={"undone": "yes"})
        self.assertEqual(engine.items("/v1/jobs"), [])
        self.assertHas(engine.signal("go"), woken=0)

    def test_a_second_cancel_gives_up_on_a_failed_handler(self):
        engine = self.serve(flow("f", wait("hold", "go"), element("on-cancel", task("fail", "stuck"))))
        run = engine.start("f")
        self.assertHas(engine.steer(run, "cancel"), status="failed")
        self.assertHas(engine.steer(run, "cancel"), status="cancelled")

    def test_filters(self):
        engine = self.serve(GATE, flow("other"))
        for id, name, case in ("1", "gate", "a"), ("2", "gate", "b"), ("3", "other", "a"), ("4", "gate", "a"):
            engine.start(name, {"case": case}, id=id)
        engine.steer("4", "pause")
        for query, ids in [
            ({"flow": "gate"}, "124"),
            ({"status": "completed"}, "3"),
            ({"key": "a"}, "14"),
            ({"key": "a", "flow": "gate", "status": "paused"}, "4"),
            ({"flow": "unknown"}, ""),
        ]:
            self.assertEqual("".join(run["id"] for run in engine.items("/v1/runs", **query)), ids, query)
        self.assertNotIn("variables", engine.run("1", brief="true"))


class Signals(Case):
    def test_the_list_says_who_took_each(self):
        engine = self.serve(GATE)
        engine.start("gate", {"case": "7"}, id="taker")
        engine.signal("go", 7, id="first")
        engine.signal("go", 7, id="second", ttl="1h")
        (consumed,) = engine.items("/v1/signals", state="consumed")
        self.assertHas(consumed, id="first", correlation="7", consumed_by={"run": "taker", "task": "hold"})
        (stored,) = engine.items("/v1/signals", state="stored", name="go", correlation="7")
        self.assertHas(stored, id="second", consumed_by=None, expires_at="2030-01-01T01:00:00.000Z")
        engine.advance("1h")
        self.assertEqual(engine.items("/v1/signals", state="stored"), [])

    def test_a_repeated_id_has_no_effect(self):
        engine = self.serve(GATE)
        for id in "ab":
            engine.start("gate", {"case": "same"}, id=id)
        body = {"name": "go", "correlation": "same", "id": "once"}
        self.assertHas(engine.post("/v1/signals", body, expect=201), woken=1)
        self.assertHas(engine.post("/v1/signals", body, expect=200), woken=0)
        self.assertEqual([run["status"] for run in engine.items("/v1/runs")], ["completed", "waiting"])

    def test_a_signal_goes_on_if_its_taker_is_cancelled_before_handling_it(self):
        engine = self.serve(GATE)
        for id in "ab":
            engine.start("gate", {"case": "same"}, id=id)
        engine.steer("a", "pause")
        engine.signal("go", "same", payload="only one")
        engine.steer("a", "cancel")
        self.assertHas(engine.outcome("b")["variables"], got="only one")


class Paging(Case):
    def check_pages(self, engine, path, limits):
        whole = engine.items(path, limit=1000)
        for limit in limits:
            with self.subTest(path=path, limit=limit):
                self.assertEqual(engine.items(path, limit=limit), whole)
                self.assertEqual(engine.items(path, limit=limit, order="desc"), whole[::-1])
        return whole

    def test_every_list_in_both_orders(self):
        engine = self.serve(GATE, flow("a"), flow("b"))
        for number in range(6):
            engine.start("gate", {"case": number}, id=f"run-{number}")
            engine.signal("other", number)
            engine.advance(f"{number % 2}s")  # some jobs are due at the same time
        lengths = {
            "/v1/runs": 6,
            "/v1/signals": 6,
            "/v1/jobs": 6,
            "/v1/flows": 3,
            "/v1/runs/run-0/history": 3,
        }
        for path, length in lengths.items():
            self.assertEqual(len(self.check_pages(engine, path, (1, 2, 3, 4))), length, path)
            self.assertIsNone(engine.get(path, limit=length)["next"], path)
        self.check_pages(engine, "/v1/activities", (1, 4))

    def test_a_long_history_has_a_gap(self):
        engine = self.serve(flow("loop", repeat(3000)))
        run = engine.outcome(engine.start("loop"))
        entries = self.check_pages(engine, run_path(run, "/history"), (100, 101))
        total = 2 + 4 * 3000
        kept = [*range(1, 101), *range(total - 10000, total + 1)]
        self.assertEqual([entry["number"] for entry in entries], kept)
        self.assertHas(entries[100], event="gap", message=f"{total - 10100} older entries are not kept")
        self.assertHas(entries[-1], event="run_completed")

    def test_history_names_large_values_without_repeating_them(self):
        engine = self.serve(flow("f", assign("copy", small="x", large="{{text}}")))
        run = engine.start("f", {"text": "x" * 5000})
        self.assertHas(engine.history(run)[2], variables={"small": "x"}, omitted_variables=["large"])

    def test_a_page_of_large_runs_is_shorter_than_its_limit(self):
        engine = self.serve(flow("f"))
        for _ in range(3):
            engine.start("f", {"text": "x" * 3_000_000})
        self.assertLess(len(engine.get("/v1/runs")["items"]), 3)
        self.assertEqual(len(engine.items("/v1/runs")), 3)


class HeldRequests(Case):
    def setUp(self):
        super().setUp()
        self.engine = self.serve(GATE)
        self.held = self.engine.start("gate", {"case": "a"})

    def hold(self, **query):
        return self.engine.send("GET", run_path(self.held), wait="1h", **query)

    def test_all_are_answered_when_the_run_ends(self):
        pending = [self.hold() for _ in range(20)]
        self.engine.signal("go", "a")
        self.assertEqual({self.engine.receive(each).body["status"] for each in pending}, {"completed"})

    def test_with_a_revision_any_change_will_do(self):
        pending = self.hold(revision=self.held["revision"])
        self.engine.steer(self.held, "pause")
        self.assertHas(self.engine.receive(pending).body, status="paused")

    def test_the_wait_runs_out_in_real_time(self):
        self.assertHas(self.engine.run(self.held, wait="20ms"), status="waiting")
        self.assertHas(self.engine.start("gate", {"case": "b"}, wait="20ms", expect=201), status="waiting")

    def test_a_held_start_is_answered_when_the_engine_stops(self):
        body = {"flow": "gate", "id": "late", "input": {"case": "b"}}
        pending = self.engine.send("POST", "/v1/runs", body, wait="1h")
        eventually(lambda: self.engine.request("GET", run_path("late")).status == 200)
        self.engine.stop()
        answer = self.engine.receive(pending)
        self.assertEqual((answer.status, answer.body["status"]), (201, "waiting"))

    def test_callers_that_hang_up_are_let_go(self):
        def open_files():
            return len(os.listdir(f"/proc/{self.engine.process.pid}/fd"))

        before = open_files()
        pending = [self.hold() for _ in range(30)]
        eventually(lambda: open_files() > before + 20, "the connections")
        for each in pending:
            each.sock.shutdown(socket.SHUT_RDWR)
            each.close()
        eventually(lambda: open_files() <= before, "the connections to be closed")
        self.assertHas(self.engine.signal("go", "a"), woken=1)
