"""The workers of the Python and TypeScript packages, as processes. Each package tests its own client."""

import signal
import socket
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from cluster import ClusterCase
from flows import flow, task
from harness import PATIENCE_S, ROOT, Case, Process, eventually

sys.path.insert(0, str(ROOT / "clients/python/src"))
import tarry  # noqa: E402

FLOWS = ROOT / "clients/flows.xml"
PYTHON = [sys.executable, "-W", "error", ROOT / "clients/python/tests/subject.py"]
COMMANDS = {
    "plain": [*PYTHON, "plain"],
    "async": [*PYTHON, "async"],
    "node": ["node", ROOT / "build-typescript/clients/typescript/tests/subject.mjs"],
}


def launch(case, kind, urls, token, lease_s=60):
    program, *arguments = COMMANDS[kind]
    env = {"TARRY_URL": ",".join(urls), "TARRY_TOKEN": token, "PYTHONPATH": str(ROOT / "clients/python/src")}
    worker = Process([*arguments, lease_s], case.folder, env, program=program)
    case.addCleanup(lambda: worker.ended_status() is None and worker.kill())
    return worker


def refusing_url(case):
    """Of a port that is taken, and on which nothing listens."""
    taken = case.enterContext(socket.socket())
    taken.bind(("127.0.0.1", 0))
    return f"http://127.0.0.1:{taken.getsockname()[1]}"


class PlainPython(Case):
    kind = "plain"

    def setUp(self):
        super().setUp()
        self.engine = self.serve(arguments=[FLOWS])
        self.token = self.engine.post("/v1/tokens", {"name": "robot", "role": "worker"})["token"]

    def launch(self):
        return launch(self, self.kind, [refusing_url(self), self.engine.url], self.token)

    def start(self, **job):
        return self.engine.start("job", {"job": job})["id"]

    def leased(self):
        return {item["name"]: item["leases"] for item in self.engine.items("/v1/queues")}["jobs"]

    def test_a_bad_item_fails_alone(self):
        cannot = "the worker's result cannot be handed back"
        failures = {
            "throw": ("worker_failed", "Error: as planned"),
            "refuse": ("out_of_stock", "none left"),
            "refuse_oddly": ("bad_output", f"{cannot}: .*code"),
            "function": ("bad_output", f"{cannot}: JSON has no function"),
            "nan": ("bad_output", cannot),
            "deep": ("bad_output", f"{cannot}: .*deep"),
            "huge": ("bad_output", f"{cannot}: .*8 MiB"),
        }
        values = [None, 'ü😀"12345678901234567890\\', [2**63 - 1, -(2**63), 2**53 + 1, 1e300, 1e19, 0.1]]
        good, bad = [(value, self.start(value=value)) for value in values * 3], {}
        for what in failures:
            bad[what] = self.start(do=what)
            good.append((what, self.start(value=what)))
        with_file = self.start(do="file", file=self.engine.post("/v1/files", "quiet"))
        worker = self.launch()
        for value, run in good:
            self.assertEqual(self.engine.outcome(run)["variables"]["work_output"], value)
        for what, (code, message) in failures.items():
            error = self.engine.outcome(bad[what])["error"]
            self.assertEqual(error["code"], code, error)
            self.assertRegex(error["message"], message)
        loud = self.engine.outcome(with_file)["variables"]["work_output"]
        self.assertEqual(self.engine.get(f"/v1/files/{loud['id']}"), b"QUIET")
        self.assertIn("as planned", worker.stop().err)

    def test_leases_are_renewed_and_a_cancel_reaches_the_handler(self):
        kept, doomed, third = (self.start(gate="open") for _ in range(3))
        worker = self.launch()
        worker.expect(f"(?s)(?=.*began {kept})(?=.*began {doomed})")
        self.assertEqual(self.leased(), 2)
        self.engine.advance("40s")
        self.engine.steer(doomed, "cancel")
        worker.expect(f"(?s)cancelled {doomed}.*began {third}")  # so the other has been renewed with it
        self.engine.advance("40s")
        self.write("open", "")
        for run in kept, third:
            self.assertHas(self.engine.outcome(run), status="completed")
            self.assertNotIn("work log", self.engine.trace(run))
        self.assertNotIn("failed", worker.stop().err)

    def test_sigterm_finishes_what_is_begun_and_releases_the_rest(self):
        quick = [self.start() for _ in range(30)]
        slow = [self.start(gate="open") for _ in range(6)]
        worker = self.launch()
        worker.expect("(?s)began.*began")
        worker.send_signal(signal.SIGTERM)
        eventually(lambda: self.leased() == 2, "the release of what was taken ahead")
        self.write("open", "")
        self.assertEqual(worker.wait().out.count("began"), 2)
        statuses = Counter(self.engine.run(run)["status"] for run in quick + slow)
        self.assertEqual((statuses, self.leased()), ({"completed": 32, "waiting": 4}, 0))

    def test_work_does_not_wait_behind_slow_handlers_and_a_second_signal_kills(self):
        for _ in range(30):
            self.start()
        for _ in range(6):
            self.start(gate="never")
        worker = self.launch()
        worker.expect("(?s)began.*began")
        eventually(lambda: self.leased() == 2, "the release of what was taken ahead")

        def is_dead():
            worker.send_signal(signal.SIGTERM)
            return worker.ended_status() is not None

        eventually(is_dead)
        self.assertEqual(worker.ended_status(), -signal.SIGTERM)

    def test_a_revoked_token_ends_it_with_the_cause(self):
        worker = self.launch()
        self.engine.outcome(self.start())
        self.engine.call("DELETE", f"/v1/tokens/{self.engine.items('/v1/tokens')[-1]['id']}")
        self.assertIn("does not know that token", worker.wait(1).err)


class AsyncPython(PlainPython):
    kind = "async"


class Node(PlainPython):
    kind = "node"


def adding(name, source):
    return task("worker", name, queue="add", input="{{%s}}" % source)


COUNTING = flow("count", adding("a", "n"), adding("b", "a_output"), adding("c", "b_output"))


class UnderLoad:
    """Starts go on while workers and engines are killed. Each run must finish once."""

    def check_kills(self, urls, token, kill_engine):
        client = self.enterContext(tarry.Client(urls, token, patience=PATIENCE_S))
        client.deploy(COUNTING)
        workers = {kind: launch(self, kind, urls, token, lease_s=1) for kind in ("plain", "node")}
        is_over, started = threading.Event(), []

        def keep_starting(first):
            for n in range(first, 10**9, 4):
                started.append((n, client.start("count", {"n": n})))
                if is_over.wait(0.01):
                    return

        def await_progress():
            def completed():
                return client.request("GET", "/v1/runs", status="completed", limit=1, count_limit=10**5)[
                    "count"
                ]

            before = completed()
            eventually(lambda: completed() >= before + 25, "more runs to complete")

        with ThreadPoolExecutor(4) as pool:
            starters = pool.map(keep_starting, range(4))
            try:
                for kind in workers:  # each is alone while its engine dies, and is then killed too
                    await_progress()
                    workers[kind].kill()
                    kill_engine()
                    await_progress()
                    workers[kind] = launch(self, kind, urls, token, lease_s=1)
            finally:
                is_over.set()
            list(starters)
        for n, run in started:
            self.assertEqual(client.result(run, timeout=PATIENCE_S)["c_output"], n + 3)
            ends = [
                entry.task for entry in client.history(run) if entry.event in ("finished", "run_completed")
            ]
            self.assertEqual(ends, ["a", "b", "c", None])
        self.assertCountEqual([run.id for run in client.runs(brief=True)], [run.id for _, run in started])


class OneEngine(Case, UnderLoad):
    def test_each_run_finishes_once_though_workers_and_the_engine_are_killed(self):
        engine = self.serve(clock=None)
        engine.listen = engine.url.removeprefix("http://")
        self.check_kills([engine.url], engine.token, engine.crash_and_restart)


class ThreeEngines(ClusterCase, UnderLoad):
    def test_clients_and_workers_fail_over(self):
        engines = [self.serve(arguments=["--database", self.database], clock=None) for _ in range(3)]
        self.check_kills([engine.url for engine in engines], engines[0].token, lambda: engines.pop(0).kill())
