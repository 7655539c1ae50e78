"""The audit trail, and the actors in the history."""

import csv
import io
import json

from flows import flow, log, sleep, task, trigger, wait
from harness import Case, run_path
from stores import OnPostgres

FLOWS = [
    flow("shop", task("fail", "boom"), sleep("nap", 60), wait("paid", "paid", correlation="{{n}}")),
    flow("parent", task("subflow", "call", flow="hr", mode="child")),
    flow("hr", trigger("record", table="leave"), task("event_wait", "hold", event="go"), sleep("rest", 60)),
    flow("job", task("worker", "work", queue="q"), wait("a", "a"), wait("b", "b", ab_start="run")),
]
# What programs do in numbers, and what only moves a test's clock.
UNAUDITED = ("/v1/runs", "/v1/signals", "/v1/files", "/v1/clock")


class Person:
    def __init__(self, engine, name, role="operator", **limits):
        token = engine.post("/v1/tokens", {"name": name, "role": role, **limits})["token"]
        self.engine, self.headers = engine, {"Authorization": f"Bearer {token}"}

    def __call__(self, method, path, body=None, **options):
        return self.engine.call(method, path, body, headers=self.headers, **options)


def actors(engine, run):
    return [(entry["task"], entry["event"], entry["by"]) for entry in engine.history(run) if "by" in entry]


class Trail(Case):
    def test_each_action_is_noted_with_its_reason_and_outlives_the_run(self):
        engine = self.serve(*FLOWS)
        ops = Person(engine, "ops")
        ops("POST", "/v1/runs", {"flow": "shop", "id": "r", "input": {"n": 1}})
        engine.deploy(
            flow("shop", task("fail", "boom"), sleep("nap", 60), wait("paid", "paid"), log("l", "x"))
        )
        ops("POST", "/v1/runs/r/migrate", {"dry_run": True})
        ops("POST", "/v1/runs/r/resume", expect=409)
        ops("POST", "/v1/runs/r/pause", {"reason": "x" * 2001}, expect=422)
        ops("PATCH", "/v1/runs/r/variables", {"amount": 500000, "reason": "a variable"}, reason="set")
        steps = {"retry": {}, "skip": {}, "wake": {"task": "nap"}, "pause": {}, "resume": {}, "migrate": {}}
        for action, body in {
            **steps,
            "jump": {"to": "nap"},
            "events": {"name": "hello"},
            "cancel": {},
        }.items():
            ops("POST", f"/v1/runs/r/{action}", {**body, "reason": action})
        self.assertEqual(
            [(task, event) for task, event, by in actors(engine, "r") if by == "ops"],
            [(None, "run_started"), (None, "run_updated"), (None, "run_retried"), ("boom", "skipped")]
            + [("nap", "waiting"), ("nap", "finished"), (None, "run_paused"), (None, "run_resumed")]
            + [(None, "run_migrated"), ("nap", "jumped"), (None, "run_cancelling"), (None, "run_cancelled")],
        )
        ops("DELETE", "/v1/runs/r", reason="erase")
        engine.crash_and_restart()
        trail = engine.items("/v1/audit", run="r", limit=3)
        self.assertEqual(
            [(row["action"], row["reason"], row["target"], row["details"]) for row in trail],
            [
                ("set", "set", None, {"names": ["amount", "reason"]}),
                ("retry", "retry", "boom", {}),
                ("skip", "skip", "boom", {}),
                ("wake", "wake", "nap", {}),
                ("pause", "pause", None, {}),
                ("resume", "resume", None, {}),
                ("migrate", "migrate", None, {"from_version": 1, "version": 2}),
                ("jump", "jump", "nap", {}),
                ("event", "events", "hello", {}),
                ("cancel", "cancel", None, {}),
                ("erase", "erase", None, {}),
            ],
        )
        self.assertEqual(
            {(row["by"], row["flow"], row["at"]) for row in trail}, {("ops", "shop", engine.now)}
        )
        for method in ("POST", "PUT", "PATCH", "DELETE"):
            engine.call(method, "/v1/audit", expect=405)

    def test_what_comes_from_outside_names_its_sender(self):
        engine = self.serve(*FLOWS)
        ann, bob, robot = Person(engine, "ann"), Person(engine, "bob"), Person(engine, "robot", "worker")
        before = engine.items("/v1/audit")
        job = ann("POST", "/v1/runs", {"flow": "job"})
        [work] = robot("POST", "/v1/work/take", {"queue": "q"})["items"]
        robot("POST", f"/v1/work/{work['id']}/complete")
        bob("POST", "/v1/signals", {"name": "b"})
        ann("POST", "/v1/signals", {"name": "a"})
        self.assertEqual(
            actors(engine, job),
            [(None, "run_started", "ann"), ("work", "finished", "robot"), ("a", "finished", "ann")]
            + [("b", "finished", "bob")],
        )
        self.assertEqual(engine.items("/v1/audit"), before)

        ann("PUT", "/v1/records/leave/1", {"days": 1, "who": "ann", "note": "x"})
        [run] = engine.items("/v1/runs", flow="hr")
        engine.steer(run, "pause")
        bob("POST", run_path(run, "/events"), {"name": "go"})
        engine.steer(run, "resume")
        bob("PUT", "/v1/records/leave/1", {"days": 9, "who": "ann"}, reason="more")
        ann("DELETE", "/v1/records/leave/1")
        self.assertEqual(
            [by for _, _, by in actors(engine, run)], ["ann", "admin", "admin", "bob", "bob", "ann", "ann"]
        )
        [written] = engine.items("/v1/audit", by="bob", action="write_record")
        self.assertHas(written, target="leave/1", reason="more", details={"names": ["days", "note"]})

        parent = engine.start("parent")
        bob("POST", run_path(parent, "/events"), {"name": "cancel", "broadcast": True})
        engine.advance()
        child = engine.items("/v1/runs", flow="hr")[-1]
        self.assertEqual(actors(engine, child)[-1], (None, "run_cancelled", "bob"))
        self.assertEqual([row["action"] for row in engine.items("/v1/audit", run=parent["id"])], ["cancel"])

    def test_actions_on_definitions_tokens_people_and_many_runs(self):
        engine = self.serve(flow("f", task("fail", "boom")), flow("g", sleep("nap", 60)))
        ann = Person(engine, "Ann <Ann@Example.org>", "admin")
        engine.start("f")
        for action in "retry", "cancel":
            ann("POST", "/v1/bulk", {"action": action, "flow": "f", "reason": action})
            engine.advance()
        ann("POST", "/v1/definitions", flow("f", sleep("nap", 60)), prune="true", reason="prune")
        ann("POST", "/v1/releases/1/restore", {"reason": "back"})
        ann("DELETE", "/v1/flows/f", reason="old")
        ann("DELETE", "/v1/definitions/flow/g", reason="older")
        token = ann("POST", "/v1/tokens", {"name": "bob", "role": "viewer", "reason": "joins"})
        ann("DELETE", f"/v1/tokens/{token['id']}", reason="leaves")
        ann("PATCH", "/v1/people/cy", {"deputy": "bob", "until": "9.1.2030", "reason": "away"})
        trail = engine.items("/v1/audit", by="ANN@example.org")
        self.assertCountEqual(
            [(row["action"], row["flow"], row["reason"]) for row in trail],
            [(action, "f", reason) for reason in ("retry", "cancel") for action in ("bulk", reason)]
            + [("deploy", "f", "prune"), ("remove", "g", "prune"), ("restore", "f", "back")]
            + [("restore", "g", "back"), ("remove", "f", "old"), ("remove", "g", "older")]
            + [("create_token", None, "joins"), ("revoke_token", None, "leaves"), ("deputy", None, "away")],
        )
        days = {"from": "2030-01-01", "until": "2030-01-09"}
        self.assertHas(trail[-1], by="ann@example.org", details={"deputy": "bob", **days})

    def test_filters_pages_and_csv_agree(self):
        engine = self.serve(*FLOWS)
        people = {name: Person(engine, name) for name in ("ann", "=bob()")}
        reasons = ['=HYPERLINK("x")', 'a;b,\n"ü"', "@SUM(1)", "-1+1"]
        for hour in range(3):
            engine.advance("1h")
            for name in ("hr", "job"):
                run = engine.start(name, id=f"{name}{hour}")
                for (by, person), action in zip(people.items(), ("pause", "cancel")):
                    person("POST", run_path(run, f"/{action}"), {"reason": reasons[(hour + len(by)) % 4]})
        every = engine.items("/v1/audit", since="2030-01-01T01:00:00Z")
        self.assertEqual(len(every), 12)
        two, three = "2030-01-01T02:00:00.000Z", "2030-01-01T03:00:00.000Z"
        for filters in (
            {"flow": "hr"},
            {"by": "ann", "flow": "job"},
            {"action": "cancel", "flow": "hr"},
            {"run": "hr1", "by": "ann", "action": "pause", "flow": "hr"},
        ):
            matching = [row for row in every if filters.items() <= row.items()]
            self.assertTrue(matching)
            for order, step in (("asc", 1), ("desc", -1)):
                query = {**filters, "order": order, "limit": 1}
                self.assertEqual(engine.items("/v1/audit", since=every[0]["at"], **query), matching[::step])
                self.assertEqual(
                    engine.items("/v1/audit", since=two, until=three, **query),
                    [row for row in matching if row["at"] == two][::step],
                )
        self.assertIn("pause", engine.get("/v1/audit", action="paused", expect=422)["detail"])
        limited = Person(engine, "hr", "viewer", flows=["h*"])
        self.assertEqual({row["flow"] for row in limited("GET", "/v1/audit")["items"]}, {"hr"})
        both = Person(engine, "both", "viewer", flows=["hr", "job"])
        for order, step in (("asc", 1), ("desc", -1)):
            paged = engine.items(
                "/v1/audit", since=every[0]["at"], order=order, limit=3, headers=both.headers
            )
            self.assertEqual(paged, every[::step])
        self.assertNotIn(b"job", limited("GET", "/v1/audit.csv"))

        text, cursor, span = b"", None, {"since": every[0]["at"], "by": "=bob()"}
        while cursor or not text:
            page = engine.request("GET", "/v1/audit.csv", limit=4, cursor=cursor, **span)
            text, cursor = text + page.body, page.headers["Next-Cursor"]
        rows = list(csv.DictReader(io.StringIO(text.decode(), newline="")))
        self.assertEqual({row["by"] for row in rows}, {"'=bob()"})
        self.assertEqual([row["reason"] for row in rows[::2]], ["'@SUM(1)", "'-1+1", "'" + reasons[0]])
        remote = ["--url", engine.url, "--token", engine.token]
        self.assertEqual(self.tarry("audit", "--by", "=bob()", "--csv", *remote).out, text.decode())
        for_excel = engine.get("/v1/audit.csv", by="ann", separator="semicolon", bom="true").decode()
        self.assertEqual(self.tarry("audit", "--by", "ann", "--excel", *remote).out, for_excel)
        rows = list(csv.DictReader(io.StringIO(for_excel, newline=""), delimiter=";"))
        self.assertHas(rows[-1], **{"\ufeffat": three, "reason": reasons[1], "run": "job2", "details": ""})

    def test_the_trail_has_a_retention_of_its_own(self):
        engine = self.serve(*FLOWS, arguments=["--retention", "1d", "--audit-retention", "10d"])
        for id in "ab":
            engine.steer(engine.start("hr", id=id), "cancel")
            engine.advance("4d")
        self.assertEqual(engine.items("/v1/runs"), [])
        for left in (["a", "b"], ["b"], []):
            self.assertEqual([row["run"] for row in engine.items("/v1/audit", action="cancel")], left)
            engine.crash_and_restart()
            engine.advance("4d")


class TrailOnPostgres(Trail, OnPostgres):
    def test_the_trail_is_copied_and_backed_up(self):
        engine = Case.serve(self, *FLOWS)
        engine.post(run_path(engine.start("hr"), "/cancel"), {"reason": "wrong person"})
        trail = engine.items("/v1/audit")
        self.assertEqual(trail[-1]["reason"], "wrong person")
        self.tarry("backup", "saved")
        engine.stop()
        self.tarry("copy", "--to", self.database)
        for place in (["--data", "saved"], ["--database", self.database]):
            self.assertEqual(self.tarry("audit", "--json", *place).json()["items"], trail)


class Coverage(Case):
    def test_every_route_by_which_a_person_changes_something_takes_a_reason(self):
        """Only an operation that names its audit action has this parameter."""
        paths = self.serve().get("/openapi.json")["paths"]
        writing = {
            (method, path): json.dumps(operation)
            for path, methods in paths.items()
            for method, operation in methods.items()
            if method != "get" and path.startswith("/v1/") and not path.startswith("/v1/work/")
        }
        lacking = {route for route, text in writing.items() if "for the audit trail" not in text}
        self.assertEqual(lacking, {("post", path) for path in UNAUDITED})

    def test_the_commands_take_a_reason(self):
        self.serve(*FLOWS).start("hr", id="r")
        commands = [["set", "r", "a=1"], ["event", "r", "go"], ["wake", "r", "--at", "1h"], ["pause", "r"]]
        commands += [["resume", "r"], ["migrate", "r"], ["cancel", "r"]]
        for command in commands:
            self.tarry(*command, "--reason", f"to {command[0]} & \x1b[2J")
        self.assertRegex(self.tarry("history", "r").out, r"run_paused .*\(by admin\)")
        self.tarry("erase", "r", "--reason", "to erase")
        lines = self.tarry("audit", "r", "--since", "1h").out.splitlines()[1:]
        self.assertEqual(len(lines), 8)
        for line, command in zip(lines, [*commands, ["erase"]]):
            self.assertRegex(line, rf"^2030-01-01 00:00:00 +admin +{command[0]} +hr +r .* to {command[0]}")
        self.assertNotIn("\x1b[2J", "".join(lines) + self.tarry("audit", "--csv", columns=200).out)
        self.assertIn("no such action", self.tarry("audit", "--until", "1h").err)
        days = "--since", "2030-01-01", "--until", "2030-01-02 00:00:00"
        self.assertEqual(self.tarry("audit", "r", *days).out.splitlines()[1:], lines)
        self.assertIn("no such action", self.tarry("audit", "--since", "2030-01-02").err)
        self.assertHas(self.tarry("stats", *days, "--json").json(), since="2030-01-01T00:00:00.000Z")
