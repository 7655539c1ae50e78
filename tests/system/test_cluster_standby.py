"""A primary with a synchronous standby, and settings that change under a running engine."""

import re
import select

from cluster import Server, psql
from flows import assign, flow
from harness import eventually
from peers import Peer
from test_cluster_faults import FaultCase, Load, order


def address(database, *servers):
    hosts = ",".join(server.url.split("@")[1] for server in servers)
    return f"postgres://tarry@{hosts}/{database.rsplit('/', 1)[1]}"


class OwnServer(FaultCase):
    @classmethod
    def setUpClass(cls):
        cls.primary = Server(cls.addClassCleanup)
        cls.server_url = cls.primary.url


class Failover(OwnServer):
    def assertNotAcknowledged(self, engine, signal, how):
        """`how` ends each wait for the standby, and leaves the commit on the primary alone."""
        connection = engine.send("POST", "/v1/signals", signal)
        while not select.select([connection.sock], [], [], 0.02)[0]:
            self.sql(f"SELECT {how}(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
        self.assertEqual(engine.receive(connection).status, 503, how)
        return self.sql(f"SELECT 1 FROM signals WHERE label = '{signal['id']}'")

    def test_what_is_acknowledged_is_on_the_standby(self):
        standby, peer = Server(self.addCleanup), Peer(self)
        standby.follow(self.primary)
        self.primary.configure("synchronous_standby_names", "*")
        url = address(self.database, self.primary, standby)
        a = self.join(order(peer), url=url)

        standby.control("stop", "-m", "immediate")
        for how in "pg_terminate_backend", "pg_cancel_backend":
            signal = {"name": "doubtful", "id": how}
            eventually(lambda: self.assertNotAcknowledged(a, signal, how), "the primary to have it")
            for _ in range(3):
                self.assertNotAcknowledged(a, signal, how)
        standby.control("start")
        eventually(lambda: a.request("POST", "/v1/signals", signal).status == 200, "the standby to have it")

        b = self.join(url=url)
        load = Load(self, [a, b])
        load.await_progress()
        self.primary.control("stop", "-m", "immediate")
        both = re.compile("Connection refused.*read-only")
        eventually(lambda: both.search(b.get("/v1/runs", expect=503)["detail"]), "each host's refusal")
        standby.control("promote")
        load.await_progress()
        load.end()
        self.assertEqual(load.surprises, [])
        self.database = address(self.database, standby)
        self.assertEqual(self.sql("DELETE FROM signals WHERE name = 'doubtful' RETURNING 1"), "1\n1")
        self.assertAllHappenedOnce(b, sorted(load.done), peer)


class LaggingStandby(OwnServer):
    def test_a_lost_release_is_forgotten(self):
        standby = Server(self.addCleanup)
        self.join().stop()
        standby.follow(self.primary)
        standby.control("stop")
        engine = self.join(
            flow("f", assign("a", v="lost")), url=address(self.database, self.primary, standby)
        )
        self.assertHas(engine.start("f")["variables"], v="lost")
        self.primary.control("stop", "-m", "immediate")
        standby.control("start")
        standby.control("promote")
        self.await_health(engine)
        engine.deploy(flow("f", assign("a", v="new")))
        self.assertHas(engine.start("f")["variables"], v="new")


class Settings(OwnServer):
    def test_commits_stay_synchronous_when_the_server_turns_that_off(self):
        engine = self.join()
        self.sql("ALTER TABLE signals ADD noted text DEFAULT current_setting('synchronous_commit')")
        for value in "off", "remote_apply":
            self.primary.configure("synchronous_commit", value)
            engine.signal(value)
        noted = self.sql("SELECT noted FROM signals ORDER BY number")
        self.assertEqual(noted.split(), ["on", "remote_apply"])

    def test_a_server_that_turns_read_only_is_left_for_the_next(self):
        old = Server(self.addCleanup)
        psql(f"{old.url}/postgres", f"CREATE DATABASE {self.database.rsplit('/', 1)[1]}")
        self.join().stop()
        engine = self.join(url=address(self.database, old, self.primary))
        old.configure("default_transaction_read_only", "on")
        eventually(lambda: engine.request("POST", "/v1/signals", {"name": "go"}).status == 201, "a write")
        self.assertEqual(self.sql("SELECT name FROM signals"), "go")
