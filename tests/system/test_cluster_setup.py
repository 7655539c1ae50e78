"""Addresses of databases, and `tarry copy`."""

import socket

from cluster import ClusterCase, psql
from flows import GATE, flow, foreach, on, sleep, task, trigger, wait
from harness import START
from peers import Peer, Reply, Silence, caller, in_turn

SERVE = ["serve", "--listen", "127.0.0.1:0"]


class Addresses(ClusterCase):
    def test_a_wrong_one_is_explained_without_its_password(self):
        closed = socket.socket()
        self.addCleanup(closed.close)
        closed.bind(("127.0.0.1", 0))
        host = self.server_url.split("@")[1]
        self.serve().stop()
        for url, message in [
            (f"postgres://tarry:hush@127.0.0.1:{closed.getsockname()[1]}/x", "Connection refused"),
            (f"postgres://tarry:hush@{host}/absent", 'database "absent" does not exist'),
            (f"postgres://nobody@{host}/postgres?password=hush", 'role "nobody" does not exist'),
            (f"postgres://tarry:hush@{host}/x?sslmod=require", "cannot be read"),
            (f"postgres://tarry:a@hush@{host}/x", "%40"),
            (f"postgres://tarry:a/hush@{host}/x", "%2F"),
            (f"postgres://tarry:%hush@{host}/x", "%25"),
            ("postgres://127.0.0.1:hush/x", "cannot be read"),
            (f"postgres://tarry@{host}/x&password=hush", "cannot be read"),
            (f"postgres://{host}?password=hush@{host}", "cannot be read"),
            (f"mysql://tarry:hush@{host}/x", "must be like postgres://"),
            ("host=127.0.0.1 password=hush", "must be like postgres://"),
        ]:
            for command in [*SERVE, "--database"], ["copy", "--to"]:
                with self.subTest(url=url, command=command[0]):
                    refusal = self.tarry(*command, url, status=1)
                    self.assertIn(message, refusal.err)
                    self.assertNotIn("hush", refusal.out + refusal.err)

    def test_a_command_that_lacks_it_makes_no_store_beside_the_token(self):
        self.spawn(*SERVE, "--database", self.database).expect("token is in")
        for words in ["deploy", self.write("gate.xml", GATE)], ["run", "gate.xml"], ["runs"]:
            self.assertIn("--database", self.tarry(*words, status=1).err)
        self.assertFalse((self.folder / "tarry-data/tarry.db").exists())

    def test_one_in_the_wrong_place_is_not_repeated_either(self):
        url = self.database.replace("@", ":hush@")
        for words in [url], ["copy", url], [*SERVE, url], [*SERVE, "--data", url], ["runs", "--url", url]:
            refusal = self.tarry(*words, status=2)
            self.assertIn("--database", refusal.err)
            self.assertNotIn("hush", refusal.out + refusal.err)

    def test_unfit_databases_are_left_alone(self):
        self.sql("CREATE SCHEMA tarry; CREATE TABLE theirs ()")
        for url, message in [
            (self.database, "is not a tarry store"),
            (self.create_database("ENCODING 'LATIN1' TEMPLATE template0"), "ENCODING 'UTF8'"),
            (self.create_database() + "?options=-cdefault_transaction_read_only%3Don", "read-only"),
        ]:
            self.assertIn(message, self.tarry(*SERVE, "--database", url, status=1).err)
            self.assertIn(psql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'tarry'"), "theirs")


AWKWARD = 'tab\t, line\r\n, \\N, \\., "ü€𝄞"'
WAITING = {
    "sleeps": sleep("s", 1, "hours"),
    "early": sleep("s", 1, "hours") + wait("w", "early", since_start="run", payload_var="got"),
    "wide": foreach("items", wait("w", "all"), parallel=100),
    "works": task("worker", "w", queue="q"),
    "throttled": task("throttle", "t", key="k", limit=1, per="1h")
    + task("throttle", "u", key="k", limit=1, per="1h"),
    "asks": task("approval", "a", on("*"), approvers="ann"),
    "listens": task("event_wait", "e", event="poke"),
    "parent": task("subflow", "s", flow="sleeps", mode="child"),
}


class Copy(ClusterCase):
    def copy(self, status=0):
        return self.tarry("copy", "--to", self.database, status=status)

    def test_runs_go_on_from_every_kind_of_wait(self):
        peer = Peer(self, in_turn(Silence(), Reply()))
        old = self.serve(
            *(flow(name, steps) for name, steps in WAITING.items()),
            GATE,
            caller(timeout="1d"),
            flow("tick", trigger("schedule", cron="30 0 * * *")),
        )
        runs = [old.start(name, {"items": [0] * 80, "text": AWKWARD}) for name in WAITING]
        runs += [old.start("gate", {"case": AWKWARD[:3]}, id="mine"), old.start("gate", {"case": "p"})]
        old.steer(runs[-1], "pause")
        old.signal("go", "p")
        old.signal("early", payload=AWKWARD, id="once")
        old.call("PUT", "/v1/records/t/1", {"text": AWKWARD})
        (item,) = old.post("/v1/work/take", {"queue": "q", "lease": "1d"})["items"]
        runs.append(old.start("call", {"url": peer.url}))
        peer.await_requests(1)

        def contents(engine):
            lists = [engine.items(f"/v1/{name}") for name in ("signals", "jobs", "approvals", "flows")]
            return (
                lists,
                engine.get("/v1/records/t/1"),
                [(engine.run(r), engine.history(r)) for r in runs[:-1]],
            )

        before = contents(old)
        old.kill()
        self.assertIn("with 12 runs", self.copy().out)
        new = self.join(clock=START)
        self.assertEqual(contents(new), before)

        self.assertEqual(new.request("POST", "/v1/signals", {"name": "early", "id": "once"}).status, 200)
        new.signal("go", AWKWARD[:3])
        new.signal("all", broadcast=True)
        new.steer(runs[-2], "resume")
        new.post(f"/v1/work/{item['id']}/complete", {})
        new.post(f"/v1/approvals/{new.items('/v1/approvals')[0]['id']}", {"decision": "approve"})
        new.post(f"/v1/runs/{runs[6]['id']}/events", {"name": "poke"})
        self.assertHas(new.run(runs[4]), status="waiting")
        new.advance("1h")
        self.assertEqual([run["status"] for run in new.items("/v1/runs")], ["completed"] * 13)
        self.assertEqual(new.items("/v1/runs")[-1]["flow"], "tick")
        self.assertHas(new.run(runs[1])["variables"], got=AWKWARD, text=AWKWARD)
        self.assertEqual(len(set(peer.seen("Idempotency-Key"))), 1)

    def test_refusals_leave_the_database_as_it_was(self):
        self.assertIn("--to", self.tarry("copy", status=2).err)
        self.assertIn("tarry-data", self.copy(1).err)
        old = self.serve(GATE)
        old.start("gate", {"case": 1})
        self.assertIn("stop it first", self.copy(1).err)
        old.stop()
        new = self.join()
        self.assertIn("an engine is using the database", self.copy(1).err)
        new.signal("theirs")
        new.stop()
        tag = self.sql("SELECT tag FROM store")
        self.assertIn("has signals already", self.copy(1).err)
        self.assertEqual(self.sql("SELECT tag, (SELECT count(*) FROM runs) FROM store"), f"{tag}|0")
        self.sql("DELETE FROM signals")
        self.copy()
        self.assertIn("copy into an empty one", self.copy(1).err)
