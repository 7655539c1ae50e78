"""A store of each released format opens whole, and its runs finish. Never change tests/formats/ to make this
pass: write a migration, or keep reading the old form."""

import json
import re
import sqlite3
from contextlib import closing

from cluster import ClusterCase, psql
from flows import flow
from frozen import dump, finish, settle, snapshot, surroundings, thawed
from frozen_2 import LISTS, SWARM, TWO_CHUNKS, bearer, finish_2
from harness import Case, eventually
from mail_server import MailServer
from peers import Peer, Reply

ANSWER = {"ok": 1}
TABLE_COUNT_2 = 36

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
OUTCOMES_2 = {
    "watched": [["early", "late"], "2030-01-02T10:00:00.000Z"],
    "shielded": "charged",
    "undoing": "small",
    "holding": "first",
    "wanting": "second",
    "let-go": "third",
    "filing": [len(TWO_CHUNKS), "in a signal"],
    "growing": [5000] * 5,
    "lending": {"kept": 5000, "replaced": 5001},
    "session": ANSWER,
    "form": ["42", "emil", "fay"],
    "queued": ["2029-12-31T23:58:00.000Z", "2029-12-31T23:59:00.000Z"],
    "swarm": [None] * SWARM,
    "tokens": ["c", 70, 3, 3, "post", "when?", "refunded and released"],
    "compensating": "refunded and released",
    "timed": "2030-01-02T23:57:00.000Z",
}
MOVING = "calling", "cancelling", "hook", "crowd"  # an engine goes on with these as soon as it starts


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


class Frozen:
    """The tests of any format, for a class that also has `kind`, `thaw`, `store` and `schema`."""

    format: int
    more_lists: tuple[str, ...] = ()

    def open(self):
        self.thaw()
        self.told = json.loads(thawed(f"{self.kind}.json", self.format))
        self.peer, self.mail = Peer(self, lambda _: Reply(body=ANSWER)), MailServer(self)
        self.engine = self.serve(arguments=[*self.store(), *self.mail.options()], env=surroundings(self.peer))
        settle(self.engine)

    def check_it_shows_what_it_showed_then(self):
        """A later release may show more members, and the runs that move have more history."""
        then, now = self.told["shown"], snapshot(self.engine, *self.more_lists)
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

    def check_the_gauges(self):
        engine = self.engine
        for status, count in engine.get("/v1/stats")["unfinished"].items():
            self.assertEqual(count, len(engine.items("/v1/runs", status=status, brief=True)), status)
        for name in {run["flow"] for run in engine.items("/v1/runs", status="waiting, failed", brief=True)}:
            for step in engine.get(f"/v1/flows/{name}/stats", expect=(200, 404)).get("items", []):
                found = engine.items("/v1/runs", flow=name, task=step["task"], brief=True)
                self.assertEqual(step["waiting"] + step["failed_runs"], len(found), step)
        self.assertHas(engine.items("/v1/queues")[0], name="batches", depth=1, leases=1)

    def check_its_runs_finish(self, outcomes, cancelled):
        engine = self.engine
        finish(engine, self.told)
        gots, unusual = {}, {}
        for run in engine.items("/v1/runs", limit=1000):
            name = run["id"] if run["id"] in outcomes else run["flow"]
            gots.setdefault(name, []).append(run["variables"].get("got"))
            unusual.update({name: run["status"]} if run["status"] != "completed" else {})
        self.assertEqual({name: each if each[1:] else each[0] for name, each in gots.items()}, outcomes)
        self.assertEqual(unusual, dict.fromkeys(cancelled, "cancelled"))
        self.assertEqual(engine.run("signalled")["variables"]["exact"], [2**63 - 1, 19.99, "ä\n"])
        calls = [each for each in self.peer.requests if not each.path.endswith("cookie")]
        keys = [each.headers["Idempotency-Key"] for each in calls]
        self.assertEqual(sorted(filter(None, keys)), self.told["keys"])
        self.assertEqual(self.peer.seen("Authorization").count("Bearer s3cret"), 2)
        self.assertEqual([mail["Subject"] for mail in self.mail.mails].count("Grüße"), 1)
        self.assertIn(["bob@example.org"], [mail.recipients for mail in self.mail.mails])
        self.assertHas(engine.items("/v1/events", name="order.large")[0], state="processed")
        self.assertEqual(engine.items("/v1/jobs"), [])

    def check_it_has_the_tables_of_a_new_store(self):
        self.engine.stop()
        self.assertEqual(self.schema(is_new=False), self.schema(is_new=True))


class FormatOne(Frozen):
    format = 1

    def test_it_opens_whole_and_its_runs_finish(self):
        self.open()
        self.check_it_shows_what_it_showed_then()
        self.check_its_runs_finish(OUTCOMES, ["cancelling"])
        self.check_it_has_the_tables_of_a_new_store()

    def test_its_runs_are_found_by_their_steps_and_failures(self):
        self.open()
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


class FormatTwo(Frozen):
    format, more_lists = 2, LISTS

    def test_it_opens_whole_and_its_runs_finish(self):
        self.open()
        engine = self.engine
        eventually(lambda: engine.items("/v1/bulk")[0]["state"] == "finished", "the bulk action")
        self.assertHas(engine.items("/v1/bulk")[0], done=SWARM)
        self.check_it_shows_what_it_showed_then()
        self.check_the_gauges()
        self.check_what_is_no_run()
        finish_2(engine, self.told)
        self.check_its_runs_finish(OUTCOMES | OUTCOMES_2, ["cancelling", "shielded"])
        self.assertEqual([each["record"] for each in engine.items("/v1/records/freed")], [{"size": 5000}] * 3)
        self.assertIn("sid=7", self.peer.seen("Cookie"))
        self.assertEqual(
            [each["parm1"] for each in engine.items("/v1/events", name="run.overdue")], ["watched"]
        )
        self.check_it_has_the_tables_of_a_new_store()
        self.tarry("check", *self.store())

    def check_what_is_no_run(self):
        engine = self.engine
        for query in {"variable": "customer", "value": "ANN"}, {"key_prefix": "GRÖ"}:
            self.assertEqual([run["id"] for run in engine.items("/v1/runs", **query)], ["watched"])
        self.assertEqual(engine.get(f"/v1/files/{self.told['upload']}"), b"nobody's")
        self.assertEqual(
            engine.get(f"/v1/files/{engine.get('/v1/records/scan/1')['file']['id']}"), b"in a record"
        )
        for run, status in ("filing", 200), ("watched", 404):
            self.assertEqual(
                engine.request("GET", f"/v1/runs/{run}", None, bearer(self.told["scanner"])).status, status
            )
        self.assertHas(engine.get("/v1/flows/swarm/stats")["items"][0], started=SWARM)


class Sqlite:
    kind = "sqlite"

    def thaw(self):
        self.write("tarry-data/tarry.db", thawed("sqlite.db", self.format))

    def store(self):
        return []

    def schema(self, is_new):
        folder = "new" if is_new else "tarry-data"
        self.tarry("deploy", self.write("f.xml", flow("f")), "--data", folder)
        with closing(sqlite3.connect(self.folder / folder / "tarry.db")) as database:
            return structure(database)


class Postgres:
    kind = "postgres"

    def thaw(self):
        sql = thawed("postgres.sql", self.format).decode()
        psql(self.database, sql + "UPDATE tarry.engines SET seen_at = 'epoch'")

    def store(self):
        return ["--database", self.database]

    def schema(self, is_new):
        url = self.create_database() if is_new else self.database
        self.tarry("deploy", self.write("f.xml", flow("f")), "--database", url)
        return dump(url, "--schema-only")


class Copied(Postgres):
    kind = "sqlite"

    def thaw(self):
        self.write("tarry-data/tarry.db", thawed("sqlite.db", self.format))
        self.tarry("copy", "--to", self.database)


class OneOnSqlite(FormatOne, Sqlite, Case):
    pass


class OneOnPostgres(FormatOne, Postgres, ClusterCase):
    pass


class OneCopiedToPostgres(FormatOne, Copied, ClusterCase):
    pass


class TwoOnSqlite(FormatTwo, Sqlite, Case):
    def test_every_table_has_rows(self):
        self.thaw()
        with closing(sqlite3.connect(self.folder / "tarry-data/tarry.db")) as database:
            tables = [
                name for (name,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
            ]
            empty = [name for name in tables if not database.execute(f"SELECT 1 FROM {name}").fetchone()]
        self.assertEqual((len(tables), empty), (TABLE_COUNT_2, []))


class TwoOnPostgres(FormatTwo, Postgres, ClusterCase):
    def test_every_table_has_rows(self):
        tables = dict(re.findall(r"(?m)^COPY tarry\.(\w+) .*\n(.*)", thawed("postgres.sql", 2).decode()))
        empty = [name for name, first_row in tables.items() if first_row == r"\."]
        self.assertEqual((len(tables), empty), (TABLE_COUNT_2 + 2, []))  # with `format` and `engines`


class TwoCopiedToPostgres(FormatTwo, Copied, ClusterCase):
    pass
