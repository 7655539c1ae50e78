"""The released program, in TARRY_EARLIER, fills a store and is killed. Then each program finishes a copy."""

import hashlib
import os
import random
import shutil
import signal
import sqlite3
import threading
import time
import uuid
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

from cluster import ClusterCase, psql
from flows import GATE, assign, catch, flow, foreach, retry, script, task, wait
from frozen import Filling, dump, finish, settle, surroundings
from harness import TARRY, Engine, Process, eventually
from mail_server import MailServer
from peers import Peer, Reply, Silence, caller, in_turn

EARLIER = os.environ["TARRY_EARLIER"]
SEED = int(os.environ.get("TEST_SEED", random.randrange(10**6)))
KILLS, BALLAST = 12, 3000
ROWS = [{"id": n, "name": f"Größe {n}", "tags": ["a", "b"]} for n in range(5000)]
PAGES = [ROWS[n : n + 200] for n in range(0, 1200, 200)]
UNUSUAL_ENDS = {"cancelling": "cancelled", "throwing": "failed"}
MORE = wait("hold", "more")
FLOWS = [
    flow(
        "large",
        MORE,
        assign("grow", rows="{{rows + [size(rows)]}}"),
        script("s", "vars.got = vars.rows[17]"),
        key='GRÖẞE "{{id}}"',
    ),
    flow("bulky", task("worker", "work", queue="bulky", input='{"rows": {{rows}}}')),
    flow(
        "pages",
        foreach(
            "pages",
            assign("own", mine="{{item + item}}"),
            foreach("[1, 2]", MORE, parallel=2, as_="half"),
            task("worker", "work", queue="bulky", input='{"rows": {{mine}}}'),
            parallel=4,
            collect="work_output",
            into="got",
        ),
    ),
    flow(
        "catching",
        task("set", "divide", catch(MORE, assign("note", got="{{divide_error}}")), var={"x": "{{1 / 0}}"}),
    ),
    flow("retrying", task("script", "s", retry(2, delay="1h"), source='throw new Error("never")')),
    flow("busy", script("s", "vars.got = vars.rows.slice(-2)")),
    flow(
        "ballast",
        foreach("items", task("subflow", "s", flow="gate", mode="detached", input='{"case": {{item}}}')),
    ),
    GATE,
]


def hand_back(engine: Engine, item: dict[str, Any]) -> None:
    engine.post(f"/v1/work/{item['id']}/complete", {"output": item["input"]["rows"][::-1]})


class Upgrade(Filling):
    """For a class with `first_store`, `copy`, `state` and `scripts_in`. A store is its options."""

    program, ballast = EARLIER, 0

    def spawn(self, *arguments: Any, **options: Any) -> Process:
        return super().spawn(*arguments, **{"program": self.program, **options})

    def serve(self, *definitions: str, **options: Any) -> Engine:
        return super().serve(*definitions, program=self.program, **options)

    def start_waits(self, engine: Engine) -> None:
        engine.deploy(*FLOWS)
        engine.outcome(engine.start("ballast", {"items": list(range(self.ballast))}, id="ballast"))
        for name, id in ("large", "large"), ("bulky", "leased"), ("bulky", "offered"), ("large", "resting"):
            engine.start(name, {"rows": ROWS, "id": id}, id=id)
        engine.steer("resting", "pause")
        engine.start("pages", {"pages": PAGES}, id="pages")
        engine.start("catching", id="catching")
        engine.start("retrying", id="throwing")
        (self.leased,) = engine.post("/v1/work/take", {"queue": "bulky", "max": 1, "lease": "1h"})["items"]
        super().start_waits(engine)

    def crash(self, engine: Engine, told: dict[str, Any]) -> None:
        """Its helpers are halted first, so that the last script is certainly under way."""
        threads = Path(f"/proc/{engine.process.pid}/task").iterdir()
        helpers = [int(pid) for thread in threads for pid in (thread / "children").read_text().split()]
        for pid in helpers:
            os.kill(pid, signal.SIGSTOP)
        engine.start("busy", {"rows": ROWS}, id="busy")
        for pid in engine.process.pid, *helpers:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        engine.kill()

    def filled(self) -> list[str]:
        store = self.first_store()
        self.told = self.fill(*store)
        self.assertEqual(self.scripts_in(store), 2)  # one was running, and one is queued
        return store

    def results(self, program: str, store: list[str]) -> dict[str, Any]:
        self.program = program
        peer, mail = Peer(self, lambda _: Reply(body={"ok": 1})), MailServer(self)
        engine = self.serve(arguments=[*store, *mail.options()], env=surroundings(peer))
        engine.outcome("busy")
        settle(engine)
        hand_back(engine, self.leased)
        for _ in PAGES:
            engine.signal("more", broadcast=True)
            engine.advance()
            for item in engine.post("/v1/work/take", {"queue": "bulky", "max": 10})["items"]:
                hand_back(engine, item)
        engine.steer("resting", "resume")
        finish(engine, self.told)
        results = {
            "keys": sorted(filter(None, peer.seen("Idempotency-Key"))),
            "mails": sorted(each.recipients for each in mail.mails),
        }
        for run in engine.items("/v1/runs", limit=1000):
            self.assertEqual(
                run["status"], UNUSUAL_ENDS.get(run["id"], "completed"), run["error"] or run["id"]
            )
            name = (
                run["flow"] if run["flow"] in ("weekly", "summoned") else run["id"]
            )  # they start afterwards
            results[name] = {
                **{member: run[member] for member in ("flow", "key", "status", "variables", "error")},
                "history": [] if run["flow"] == "gate" else sorted(engine.trace(run)),
            }
        engine.stop()
        return results

    def assertKept(self, then: Any, now: Any, path: str) -> None:
        """An object may have gained members."""
        if isinstance(then, dict) and isinstance(now, dict):
            for name, value in then.items():
                self.assertKept(value, now.get(name, "(absent)"), f"{path}.{name}")
        elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
            for index, pair in enumerate(zip(then, now)):
                self.assertKept(*pair, f"{path}[{index}]")
        elif then != now and not path.endswith("_headers.date"):  # the peer has a real clock
            with self.subTest(path):
                self.fail(f"{then!r:.1000} has become {now!r:.1000}")

    def compare(self, reference: list[str], store: list[str]) -> None:
        then = self.results(EARLIER, reference)
        self.assertIn("no damage", self.tarry("check", *self.copy(store), program=TARRY).out)
        now = self.results(TARRY, store)
        self.assertGreater(len(then), 35 + self.ballast)
        self.assertEqual(now.keys(), then.keys())
        self.assertKept(then, now, "results")
        self.assertIn("no damage", self.tarry("check", *store).out)
        self.assertIn("resting", self.tarry("runs", 'größe "rest', *store).out)

    def test_every_run_ends_as_it_would_have(self) -> None:
        store = self.filled()
        self.compare(self.copy(store), store)

    def test_an_upgrade_that_is_killed_leaves_one_format_whole(self) -> None:
        self.ballast, chance = BALLAST, random.Random(SEED)
        original = self.filled()
        before, store, trial = self.state(original), self.copy(original), self.copy(original)
        began = time.monotonic()
        self.tarry("flows", *trial, program=TARRY)
        seconds, undone = time.monotonic() - began, 0
        for _ in range(KILLS):
            upgrade = self.spawn("flows", *store, program=TARRY)
            time.sleep(chance.uniform(0, 1.3 * seconds))
            upgrade.kill()
            if (state := self.state(store))[0] == 1:
                self.assertEqual(state, before, f"TEST_SEED={SEED}")
                undone += 1
            else:
                self.assertIn("no damage", self.tarry("check", *store, program=TARRY).out)
                store = self.copy(original)
        print(f"{undone} of {KILLS} kills came before the commit", end=" ", flush=True)
        self.assertGreater(undone, 0)
        self.compare(original, store)


class OnSqlite(Upgrade):
    def first_store(self) -> list[str]:
        return ["--data", str(self.folder / "data")]

    def copy(self, store: list[str]) -> list[str]:
        return ["--data", str(shutil.copytree(store[1], self.folder / uuid.uuid4().hex))]

    def peek(self, store: list[str]) -> closing[sqlite3.Connection]:
        """At a copy, so that it is left to tarry to recover the store."""
        return closing(sqlite3.connect(Path(self.copy(store)[1]) / "tarry.db"))

    def state(self, store: list[str]) -> tuple[int, str]:
        with self.peek(store) as database:
            (format,) = database.execute("PRAGMA user_version").fetchone()
            return format, hashlib.sha256("".join(database.iterdump()).encode()).hexdigest()

    def scripts_in(self, store: list[str]) -> int:
        with self.peek(store) as database:
            return database.execute("SELECT count(*) FROM effects WHERE kind = 'script'").fetchone()[0]


class OnPostgres(Upgrade, ClusterCase):
    def first_store(self) -> list[str]:
        return ["--database", self.database]

    def copy(self, store: list[str]) -> list[str]:
        live = "SELECT 1 FROM tarry.engines WHERE seen_at > now() - interval '6 s'"
        eventually(lambda: not psql(store[1], live), "the engine to count as gone")
        return ["--database", self.create_database(f"TEMPLATE {store[1].rsplit('/', 1)[1]}")]

    def state(self, store: list[str]) -> tuple[int, str]:
        others = (
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name ~ 'tarry'"
        )
        eventually(lambda: not psql(store[1], others), "the session to end")
        format = int(psql(store[1], "SELECT version FROM tarry.format"))
        return format, hashlib.sha256(dump(store[1]).encode()).hexdigest()

    def scripts_in(self, store: list[str]) -> int:
        return int(psql(store[1], "SELECT count(*) FROM tarry.effects WHERE kind = 'script'"))

    def test_old_engines_give_way_under_load(self) -> None:
        peer = Peer(self, in_turn(Silence(), Reply()))
        old = self.cluster(2, GATE, caller(timeout="10m"))
        call = old[0].start("call", {"url": peer.url})
        peer.await_requests(1)
        statuses: dict[str, int] = {}
        is_over = threading.Event()

        def keep_starting() -> None:
            for number in count():
                request = {"flow": "gate", "id": str(number), "input": {"case": number}}
                statuses[str(number)] = old[number % 2].request("POST", "/v1/runs", request).status
                if is_over.wait(0.005):
                    return

        starter = threading.Thread(target=keep_starting)
        starter.start()
        self.addCleanup(is_over.set)
        eventually(lambda: len(statuses) > 50, "the load")
        self.program = TARRY
        new = self.join()
        self.assertHas(new.outcome(call), status="completed")
        is_over.set()
        starter.join()
        self.assertEqual(set(statuses.values()), {201, 503})
        for engine in old:
            self.assertIn("format 2", engine.post("/v1/runs", {"flow": "gate"}, expect=503)["detail"])
            engine.get("/healthz", expect=503)
            engine.stop()
        refusal = self.tarry(
            "serve", "--listen", "127.0.0.1:0", *self.first_store(), program=EARLIER, status=1
        )
        self.assertIn("format 2", refusal.err)
        for id in (id for id, status in statuses.items() if status == 201):
            new.signal("go", id, payload=id)
            self.assertHas(new.outcome(id)["variables"], got=id)
        self.assertEqual(peer.seen("Idempotency-Key"), peer.seen("Idempotency-Key")[:1] * 2)
        self.assertIn("no damage", self.tarry("check", *self.first_store()).out)


del Upgrade  # so that only its subclasses are run
