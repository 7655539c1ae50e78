"""Drives the real program, whose path is in TARRY.

A test derives from Case, which gives it an empty working folder. Whatever it starts is stopped afterwards,
and a sanitizer report, a leak or an unclean exit of any of those processes fails it. So does an answer that
/openapi.json does not describe.
"""

import fcntl
import http.client
import json
import os
import pty
import re
import resource
import signal
import socket
import struct
import subprocess
import tempfile
import termios
import threading
import time
import unittest
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from contract import Contract

ROOT = Path(__file__).resolve().parents[2]
TARRY = str(Path(os.environ.get("TARRY", ROOT / "build/tarry")).resolve())
START = "2030-01-01T00:00:00.000Z"  # of the manual clock
PATIENCE_S = int(os.environ.get("TEST_PATIENCE_S", 60))  # only a test that is failing waits this long
SANITIZER_REPORT = re.compile(r"\w+Sanitizer|: runtime error: ")

not_under_thread_sanitizer = unittest.skipIf(
    "TSAN_OPTIONS" in os.environ,
    "ThreadSanitizer multiplies resident memory, and holds back the signal that stops a script",
)

# The kernel ignores this. Every tarry inherits it, and has the limits on memory of a small machine.
resource.setrlimit(resource.RLIMIT_RSS, (512 << 20, resource.getrlimit(resource.RLIMIT_RSS)[1]))


def eventually(probe, what="the condition"):
    """Returns the first true result of probe()."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return result


class Process:
    """One use of the program. With `columns`, it prints to a terminal that wide, and all is in `out`.
    `max_files` limits its file descriptors."""

    def __init__(self, arguments, folder, env=None, columns=None, max_files=None, program=TARRY):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("TARRY_")}
        self.arguments = [str(argument) for argument in arguments]
        self.is_killed = False
        self._output = (bytearray(), bytearray())
        pipes = [pty.openpty()] if columns else [os.pipe(), os.pipe()]
        if columns:
            fcntl.ioctl(pipes[0][1], termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        limits = ["prlimit", f"--nofile={max_files}"] if max_files else []
        self._child = subprocess.Popen(
            [*limits, program, *self.arguments],
            cwd=folder,
            env={**inherited, "TERM": "xterm", "NO_COLOR": "", **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=pipes[0][1],
            stderr=pipes[-1][1],
        )
        self.pid = self._child.pid
        self._readers = []
        for (ours, theirs), output in zip(pipes, self._output):
            os.close(theirs)
            self._readers.append(threading.Thread(target=self._collect, args=(ours, output), daemon=True))
            self._readers[-1].start()

    @staticmethod
    def _collect(descriptor, output):
        try:
            while piece := os.read(descriptor, 65536):
                output += piece
        except OSError:  # how a terminal ends
            pass
        os.close(descriptor)

    @property
    def out(self):
        return bytes(self._output[0]).decode(errors="replace")

    @property
    def err(self):
        return bytes(self._output[1]).decode(errors="replace")

    def json(self):
        return json.loads(self.out)

    def __str__(self):
        return f"tarry {' '.join(self.arguments)}\n{self.out[-4000:]}\n{self.err[-8000:]}"

    def expect(self, pattern):
        """Waits for a regular expression on either stream, and returns the match."""

        def probe():
            is_over = not any(reader.is_alive() for reader in self._readers)
            found = re.search(pattern, self.out + "\n" + self.err)
            assert found or not is_over, f"ended without printing {pattern!r}: {self}"
            return found

        return eventually(probe, repr(pattern))

    def wait(self, status=0):
        """Waits for the end, and checks the exit status unless `status` is None."""
        try:
            actual = self._child.wait(PATIENCE_S)
        except subprocess.TimeoutExpired:
            self._child.kill()
            raise AssertionError(f"did not end: {self}") from None
        for reader in self._readers:
            reader.join()
        assert not SANITIZER_REPORT.search(self.out + self.err), f"sanitizer report: {self}"
        if self.is_killed and actual == -signal.SIGKILL:
            return self
        assert actual >= 0, f"died of signal {-actual}: {self}"
        assert status in (None, actual), f"exit status {actual}, not {status}: {self}"
        return self

    def send_signal(self, number):
        self._child.send_signal(number)

    def ended_status(self):
        return self._child.poll()

    def stop(self, status=0, how=signal.SIGTERM):
        self._child.send_signal(how)
        return self.wait(status)

    def kill(self):
        self.is_killed = True
        return self.stop(how=signal.SIGKILL)


class Answer(NamedTuple):
    status: int
    body: Any  # parsed if it is JSON, else bytes
    headers: http.client.HTTPMessage


def run_path(run, rest=""):
    """`run` is a run or its id, here and below."""
    return "/v1/runs/" + quote(run if isinstance(run, str) else run["id"], safe="") + rest


class Engine:
    """`tarry serve` on a free loopback port. Its calls may be made from several threads."""

    contract = None  # from the first of them that gives it

    def __init__(self, case, arguments, clock, env, **options):
        self._case, self._arguments, self._env = case, arguments, {"TARRY_TOKEN": "test-token", **env}
        self.token = self._env["TARRY_TOKEN"]
        self.now, self._options = clock, options
        self.listen = "127.0.0.1:0"  # a test may set it, to come back on the same port
        self.launch()

    def launch(self):
        """Starts it again after stop or kill, with a manual clock where it stood, or at `now` if set anew."""
        clock = ["--clock", self.now] if self.now else []
        self.process = self._case.spawn(
            "serve", "--listen", self.listen, *clock, *self._arguments, env=self._env, **self._options
        )
        self._case.addCleanup(self.process.stop)
        self.url = self.process.expect(r"ready at (\S+)\n")[1]
        self.address = ("127.0.0.1", urlsplit(self.url).port)
        self._is_current = self._options.get("program", TARRY) == TARRY
        if self._is_current and not Engine.contract and self.url.startswith("http:"):
            answer = self.request("GET", "/openapi.json")
            Engine.contract = Contract(answer.body) if answer.status == 200 else None

    def stop(self):
        self.process.stop()

    def kill(self):
        self.process.kill()

    def crash_and_restart(self):
        self.kill()
        self.launch()

    def send(self, method, path, body=None, headers=None, **query):
        """Returns the connection, for `receive`. Text and bytes go as they are, dicts and lists as JSON.
        A header that is None is left out."""
        if isinstance(body, (dict, list)):
            body = json.dumps(body)
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        query = {name: value for name, value in query.items() if value is not None}
        connection = http.client.HTTPConnection(*self.address, timeout=PATIENCE_S)
        connection.route = (method, path) if self._is_current else None
        try:
            connection.request(
                method,
                f"{path}?{urlencode(query)}" if query else path,
                body.encode() if isinstance(body, str) else body,
                {name: value for name, value in headers.items() if value is not None},
            )
        except OSError:
            connection.close()
            raise
        return connection

    @staticmethod
    def receive(connection):
        try:
            response = connection.getresponse()
            body = response.read()
        finally:
            connection.close()
        is_json = body and "json" in response.headers.get("Content-Type", "")
        answer = Answer(response.status, json.loads(body) if is_json else body, response.headers)
        if Engine.contract and (route := getattr(connection, "route", None)):
            Engine.contract.check(*route, answer)
        return answer

    def request(self, method, path, body=None, headers=None, **query):
        return self.receive(self.send(method, path, body, headers, **query))

    def connect(self):
        """A bare socket, for requests that no HTTP library would send."""
        return socket.create_connection(self.address, PATIENCE_S)

    def call(self, method, path, body=None, expect=(200, 201, 202), **query):
        """Returns the answer's body, having checked that its status is, or is in, `expect`."""
        answer = self.request(method, path, body, **query)
        allowed = (expect,) if isinstance(expect, int) else expect
        assert answer.status in allowed, f"{method} {path} gave {answer.status}: {answer.body}"
        return answer.body

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def items(self, path, **query):
        """All pages of a list."""
        items, cursor = [], None
        while True:
            page = self.get(path, cursor=cursor, **query)
            items += page["items"]
            if not (cursor := page["next"]):
                return items

    def deploy(self, *definitions, **options):
        return self.post("/v1/definitions", f"<definitions>{''.join(definitions)}</definitions>", **options)

    def start(self, flow, variables=None, id=None, **options):
        return self.post("/v1/runs", {"flow": flow, "input": variables or {}, "id": id}, **options)

    def signal(self, name, key=None, **members):
        return self.post("/v1/signals", {"name": name, "correlation": key, **members})

    def steer(self, run, verb, **options):
        return self.post(run_path(run, f"/{verb}"), **options)

    def advance(self, duration="0s"):
        """Moves the manual clock. By default it only lets the engine finish what is under way."""
        self.now = self.post("/v1/clock", {"advance": duration})["now"]

    def run(self, run, **options):
        return self.get(run_path(run), **options)

    def outcome(self, run):
        """The run, once it has ended or failed."""
        return self.run(run, wait=f"{PATIENCE_S // 2}s")

    def history(self, run, **query):
        return self.items(run_path(run, "/history"), **{"limit": 1000, **query})

    def trace(self, run):
        """The history as lines like "pause waiting", without the steps' starts."""
        entries = [entry for entry in self.history(run) if entry["event"] != "started"]
        return [" ".join(filter(None, (entry["task"], entry["event"]))) for entry in entries]


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="tarry-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def spawn(self, *arguments, **options):
        """Starts a command. The options are those of Process."""
        process = Process(arguments, self.folder, **options)
        self.addCleanup(process.stop, None)
        return process

    def tarry(self, *arguments, status=0, **options):
        """Runs a command to its end."""
        return self.spawn(*arguments, **options).wait(status)

    def serve(self, *definitions, arguments=(), clock=START, env=None, **options):
        """An engine on the default data folder, with these deployed. `clock=None` gives real time."""
        engine = Engine(self, arguments, clock, env or {}, **options)
        if definitions:
            engine.deploy(*definitions)
        return engine

    def assertHas(self, actual, **expected):
        """Compares just the named members."""
        self.assertEqual({name: actual.get(name, "(absent)") for name in expected}, expected, actual)
