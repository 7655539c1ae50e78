"""A store of each released format opens whole, and its runs finish. Never change tests/formats/ to make this
pass: write a migration, or keep reading the old form."""

import json
import re
import sqlite3
from contextlib import closing

from cluster import ClusterCase, psql
from flows import flow
from frozen import dump, finish, settle, snapshot, surroundings, thawed
from harness import Case
from mail_server import MailServer
from peers import Peer, Reply

ANSWER = {"ok": 1}

# What each run has in `got` at its end: by its id, or by its flow if the engine has started it.
OUTCOMES = {
    "sleep": "2030-01-02T00:00:00.000Z",
    "blink": "2030-01-01T00:00:00.500Z",
    "inline": "2030-01-01T00:00:00.500Z",
    "child": "for child",
    "signal": "for child",
    "observer": ["old", "new"],
    "approval": ["fine", "bob@example.org"],
    "cancelling": ANSWER,
    "signalled": "for signalled",
    "timed-out": "2030-01-03T00:00:00.000Z",
    "paused": "for paused",
    "ended": "for ended",
    "crowd": "!" * 100,
    "batches": [-1, -2, -3, -4, -5],
    "event": "pong",
    "condition": True,
    "ticket": ["support", 1, "thanks"],
    "passed": "2030-01-01T00:00:00.000Z",
    "throttled": "2030-01-01T01:00:00.000Z",
    "retrying": ANSWER,
    "failed": "for failed",
    "order": 1500,
    "calling": ANSWER,
    "hook": "asked",
    "mail": "sent",
    "script": "HEY5000",
    "weekly": "2030-01-02T05:00:00.000Z",
    "summoned": "here",
}
MOVING = (
    "calling",
    "cancelling",
    "hook",
    "crowd",
)  # an engine goes on with these as soon as it starts


def structure(database):
    """All that a SQLite schema says, without how its tables were worded."""
    tables = "FROM sqlite_schema t"
    queries = [
        "SELECT name, type, wr, strict FROM pragma_table_list",
        f"SELECT t.name, c.* {tables}, pragma_table_xinfo(t.name) c",
        f'SELECT t.name, i.name, "unique", origin, c.* {tables}, pragma_index_list(t.name) i,'
        " pragma_index_xinfo(i.name) c",
        "SELECT * FROM pragma_user_version, pragma_application_id",
    ]
    others = database.execute("SELECT sql FROM sqlite_schema WHERE type <> 'table' AND sql NOT NULL")
    rows = [str(row) for query in queries for row in database.execute(query)]
    return sorted(rows + [re.sub(r"/\*.*?\*/", "", sql) for (sql,) in others])


class FormatOne:
    """The tests of a class that has `kind`, `thaw`, `store` and `schema`."""

    def setUp(self):
        super().setUp()
        self.thaw()
        self.told = json.loads(thawed(f"{self.kind}.json"))
        self.peer, self.mail = Peer(self, lambda _: Reply(body=ANSWER)), MailServer(self)
        self.engine = self.serve(arguments=[*self.store(), *self.mail.options()], env=surroundings(self.peer))
        settle(self.engine)

    def test_it_shows_what_it_showed_then(self):
        """A later release may show more members, and the runs that move have more history."""
        then, now = self.told["shown"], snapshot(self.engine)
        self.assertGreater(len(then), 50)
        for path, items in then.items():
            self.assertGreaterEqual(len(now[path]), len(items), path)
            for item, same in zip(items, now[path]):
                if path != "/v1/runs" or not {item["id"], item["flow"]} & set(MOVING):
                    self.assertHas(same, **item)
        reader = {"Authorization": f"Bearer {self.told['token']}"}
        self.assertHas(self.engine.request("GET", "/v1/me", None, reader).body, role="viewer")
        self.assertEqual(self.engine.get("/v1/records/order/17"), {"total": 1500, "owner": "ann"})
        self.engine.post("/v1/signals", {"name": "go", "id": "to-ended"}, expect=200)

    def test_its_runs_are_found_by_their_steps_and_failures(self):
        open_runs = self.engine.items("/v1/runs", status="waiting, paused, failed")
        for run in open_runs:
            steps = [
                each["task"] for each in [*run["executing"], run["error"]] if each and "pass" not in each
            ]
            for step in steps if run["id"] not in MOVING and run["flow"] not in MOVING else []:
                found = self.engine.items("/v1/runs", flow=run["flow"], task=step, brief=True)
                self.assertIn(run["id"], [each["id"] for each in found], step)
        [group] = self.engine.items("/v1/failures")
        self.assertHas(group, run="failed", count=1)
        self.check_the_gauges()
        self.engine.post(
            "/v1/bulk",
            {
                "action": "cancel",
                "status": "running, waiting, paused, failed",
                "force": True,
            },
        )
        self.assertEqual(self.engine.items("/v1/failures"), [])
        self.assertLessEqual(
            {run["id"] for run in self.engine.items("/v1/runs", waiting_for="0s")},
            {"cancelling"},
        )

    def check_the_gauges(self):
        engine = self.engine
        for status, count in engine.get("/v1/stats")["unfinished"].items():
            self.assertEqual(count, len(engine.items("/v1/runs", status=status, brief=True)), status)
        for name in {run["flow"] for run in engine.items("/v1/runs", status="waiting, failed", brief=True)}:
            for step in engine.get(f"/v1/flows/{name}/stats", expect=(200, 404)).get("items", []):
                found = engine.items("/v1/runs", flow=name, task=step["task"], brief=True)
                self.assertEqual(step["waiting"] + step["failed_runs"], len(found), step)
        self.assertHas(engine.items("/v1/queues")[0], name="batches", depth=1, leases=1)

    def test_its_runs_finish(self):
        engine = self.engine
        finish(engine, self.told)
        runs = engine.items("/v1/runs")
        named = {run["id"] if run["id"] in OUTCOMES else run["flow"]: run for run in runs}
        self.assertEqual(len(named), len(runs))
        self.assertEqual({name: run["variables"].get("got") for name, run in named.items()}, OUTCOMES)
        unusual = {name: run["status"] for name, run in named.items() if run["status"] != "completed"}
        self.assertEqual(unusual, {"cancelling": "cancelled"})
        self.assertEqual(named["signalled"]["variables"]["exact"], [2**63 - 1, 19.99, "ä\n"])
        self.assertEqual(sorted(filter(None, self.peer.seen("Idempotency-Key"))), self.told["keys"])
        self.assertEqual(self.peer.seen("Authorization").count("Bearer s3cret"), 2)
        self.assertEqual([mail["Subject"] for mail in self.mail.mails].count("Grüße"), 1)
        self.assertIn(["bob@example.org"], [mail.recipients for mail in self.mail.mails])
        self.assertHas(engine.items("/v1/events", name="order.large")[0], state="processed")
        self.assertEqual(engine.items("/v1/jobs"), [])

    def test_it_has_the_tables_of_a_new_store(self):
        self.engine.stop()
        self.assertEqual(self.schema(is_new=False), self.schema(is_new=True))


class OnSqlite(FormatOne, Case):
    kind = "sqlite"

    def thaw(self):
        self.write("tarry-data/tarry.db", thawed("sqlite.db"))

    def store(self):
        return []

    def schema(self, is_new):
        folder = "new" if is_new else "tarry-data"
        self.tarry("deploy", self.write("f.xml", flow("f")), "--data", folder)
        with closing(sqlite3.connect(self.folder / folder / "tarry.db")) as database:
            return structure(database)


class OnPostgres(FormatOne, ClusterCase):
    kind = "postgres"

    def thaw(self):
        psql(
            self.database,
            thawed("postgres.sql").decode() + "UPDATE tarry.engines SET seen_at = 'epoch'",
        )

    def store(self):
        return ["--database", self.database]

    def schema(self, is_new):
        url = self.create_database() if is_new else self.database
        self.tarry("deploy", self.write("f.xml", flow("f")), "--database", url)
        return dump(url, "--schema-only")


class CopiedToPostgres(OnPostgres):
    kind = "sqlite"

    def thaw(self):
        self.write("tarry-data/tarry.db", thawed("sqlite.db"))
        self.tarry("copy", "--to", self.database)
