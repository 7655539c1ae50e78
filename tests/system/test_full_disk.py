"""While the store cannot be written, writes get 503, reads go on and no run fails. Then all resumes."""

import errno
import os
import resource
import subprocess
from pathlib import Path

from flows import GATE, flow, repeat, sleep, task
from harness import TARRY, Case, eventually
from peers import Peer, Reply

TICKS = flow(
    "ticks", task("signal_wait", "first", signal="tick"), repeat(40, sleep("nap", 50, "milliseconds"))
)


class Shortage:
    """The tests of a class that has `open`, `run_short` and `make_room`."""

    def write_until_refused(self):
        """Returns the ids of the runs that were acknowledged, as the files may have had room left."""
        for n in range(2000):
            body = {"flow": "gate", "id": f"r{n}", "input": {"case": f"c{n}", "filler": "x" * 20000}}
            answer = self.engine.request("POST", "/v1/runs", body)
            if answer.status != 201:
                self.assertEqual(answer.status, 503)
                self.assertRegex(answer.body["detail"], self.cause)
                return [f"r{each}" for each in range(n)]
        self.fail("no write was refused")

    def fill_up(self):
        """Down to the last page, so that the smallest write fails too."""
        self.run_short()
        acknowledged = self.write_until_refused()
        # One that shares its commit with a timer can be refused while there is room for one alone.
        eventually(
            lambda: all(
                self.engine.request("POST", "/v1/signals", {"name": "x"}).status == 503 for _ in range(9)
            ),
            "nine refusals in a row",
        )
        return acknowledged

    def check_resumed(self, acknowledged):
        eventually(lambda: self.engine.request("POST", "/v1/signals", {"name": "x"}).status == 201, "a write")
        self.engine.get("/healthz")
        self.engine.crash_and_restart()
        self.assertLessEqual(
            set(acknowledged), {run["id"] for run in self.engine.items("/v1/runs", brief=True)}
        )
        self.assertEqual(self.engine.items("/v1/runs", status="failed"), [])

    def test_timers_and_replies_wait_for_room(self):
        may_answer = []
        peer = Peer(self, lambda _: eventually(lambda: may_answer) and Reply(body={"paid": True}))
        self.engine = self.open(GATE, TICKS, flow("call", task("http", "ask", url=peer.url)))
        call, ticks = self.engine.start("call"), self.engine.start("ticks")
        self.engine.signal("tick")
        peer.await_requests(1)
        acknowledged = self.fill_up()
        may_answer.append(True)

        self.assertEqual(self.engine.request("POST", "/v1/signals", {"name": "refused"}).status, 503)
        self.assertEqual(self.engine.request("GET", "/healthz").status, 503)
        self.assertIn(b"tarry_store_failing 1", self.engine.get("/metrics"))
        self.assertHas(self.engine.run(call, wait="600ms"), status="running")
        self.assertTrue(self.engine.history(ticks))
        self.assertEqual(self.engine.items("/v1/runs", status="failed"), [])

        self.make_room()
        self.assertHas(self.engine.outcome(call)["variables"], ask_data={"paid": True})
        self.assertHas(self.engine.outcome(ticks)["variables"], n=40)
        self.assertEqual(len(peer.requests), 1)
        self.check_resumed(acknowledged)


class FileSizeLimit(Shortage, Case):
    cause = "too large"

    def open(self, *definitions):
        return self.serve(*definitions, clock=None)

    def limit(self, size):
        resource.prlimit(self.engine.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def run_short(self):
        self.limit(1024 * 1024)

    def make_room(self):
        self.limit(resource.RLIM_INFINITY)


class FullDisk(Shortage, Case):
    """On a file system of 4 MiB, mounted in a namespace of its own."""

    cause = "full|No space"

    def open(self, *definitions):
        os.mkdir(self.folder / "tarry-data")
        mount = "mount -t tmpfs -o size=4m none tarry-data && echo mounted && exec cat"
        holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", mount],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.addCleanup(holder.communicate)
        if not holder.stdout.readline():
            self.skipTest("this system allows no user namespaces")
        self.ballast = Path(f"/proc/{holder.pid}/cwd/tarry-data/ballast")
        enter = f'exec nsenter -t {holder.pid} --user --mount --preserve-credentials --wd "{TARRY}" "$@"'
        self.program = self.folder / self.write("inside", f"#!/bin/sh\n{enter}\n")
        self.program.chmod(0o755)
        return self.serve(*definitions, clock=None, program=self.program)

    def run_short(self):
        with self.assertRaises(OSError) as raised, open(self.ballast, "ab", buffering=0) as ballast:
            while True:
                ballast.write(bytes(4096))
        self.assertEqual(raised.exception.errno, errno.ENOSPC)

    def make_room(self):
        self.ballast.unlink()

    def test_an_engine_that_was_killed_meanwhile_starts_and_can_erase(self):
        self.engine = self.open(GATE)
        first = self.engine.start("gate", {"case": "first"})
        acknowledged = self.fill_up()
        self.engine.kill()
        self.run_short()
        self.engine.launch()
        self.assertIn("reserve is being used", self.engine.process.err)
        self.engine.steer(first, "cancel")
        self.engine.call("DELETE", f"/v1/runs/{first['id']}")
        self.engine.kill()
        self.make_room()
        self.engine.launch()
        self.check_resumed(acknowledged)
