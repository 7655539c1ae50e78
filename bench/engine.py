"""A fresh engine for a benchmark."""

import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

PROGRAM = Path(os.environ.get("TARRY", Path(__file__).resolve().parents[1] / "build/tarry"))
HERE = Path(__file__).parent
TOKEN = "benchmark"
SPAWN_BATCH = 20_000

Figures = Iterator[tuple[str, str]]


def task(kind: str, name: str, config: str, *children: str) -> str:
    return f'<task type="{kind}" id="{name}"><config>{config}</config>{"".join(children)}</task>'


def spawner(flow: str) -> str:
    """The flow behind Engine.spawn."""
    config = (
        f"<flow>{flow}</flow><mode>detached</mode>" + '<input>{"item": {{item}}, "until": {{until}}}</input>'
    )
    return f'<flow name="spawner"><foreach in="items">{task("subflow", "start", config)}</foreach></flow>'


def processor_seconds(pid: int) -> float:
    """Of the process and its helpers."""
    threads = list(Path(f"/proc/{pid}/task").iterdir())
    own = sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
    helpers = [int(child) for thread in threads for child in (thread / "children").read_text().split()]
    return own + sum(map(processor_seconds, helpers))


class Engine:
    """Its requests go one at a time, over one connection."""

    def __init__(self, pid: int, connection: http.client.HTTPConnection) -> None:
        self.pid, self._connection = pid, connection
        self.address, self.token = (connection.host, connection.port), TOKEN

    def call(self, method: str, path: str, body: object = None) -> Any:
        text = body if isinstance(body, str) else json.dumps(body)
        headers = {"Authorization": f"Bearer {self.token}"}
        self._connection.request(method, path, None if body is None else text.encode(), headers)
        response = self._connection.getresponse()
        answer = json.load(response)
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {answer}")
        return answer

    def call_unread(self, method: str, path: str, body: str | None = None) -> None:
        """For large answers. It tries again while the server has no room, and refuses or cuts it off."""
        while True:
            try:
                self._connection.request(method, path, body, {"Authorization": f"Bearer {self.token}"})
                response = self._connection.getresponse()
                answer = response.read()
            except (ConnectionResetError, BrokenPipeError, http.client.IncompleteRead):
                self._connection.close()
                continue
            if response.status < 300:
                return
            if b"try again shortly" not in answer:
                raise RuntimeError(f"{method} {path}: {answer!r}")
            time.sleep(1)

    def deploy(self, definitions: str) -> None:
        self.call("POST", "/v1/definitions", f"<definitions>{definitions}</definitions>")

    def start(self, flow: str, **variables: object) -> str:
        return str(self.call("POST", "/v1/runs", {"flow": flow, "input": variables})["id"])

    def await_completion(self, run: str) -> None:
        answer = self.call("GET", f"/v1/runs/{run}?wait=10m&brief=true")
        if answer["status"] != "completed":
            raise RuntimeError(f"the run is {answer['status']}: {answer['error']}")

    def spawn(self, count: int, until: str | None = None) -> None:
        """Starts runs from inside the engine, which is quicker. Each gets its number as `item`."""
        for first in range(0, count, SPAWN_BATCH):
            items = list(range(first, min(first + SPAWN_BATCH, count)))
            self.await_completion(self.start("spawner", items=items, until=until))

    def await_idleness(self) -> None:
        for status in "waiting", "running":
            while self.call("GET", f"/v1/runs?status={status}&limit=1&count_limit=1&brief=true")["items"]:
                time.sleep(0.005)

    def check_none_failed(self) -> None:
        if failed := self.call("GET", "/v1/runs?status=failed&limit=1")["items"]:
            raise RuntimeError(f"a run has failed: {failed[0]['error']}")

    def another_caller(self) -> "Engine":
        return Engine(self.pid, http.client.HTTPConnection(*self.address))

    def runs_per_second(self, flow: str, clients: int, seconds: int) -> float:
        """Each client starts a run, and the next when that has ended. Python is too slow to do this."""
        return self.requests_per_second("start.lua", clients, seconds, flow)

    def requests_per_second(self, script: str, clients: int, seconds: int, *arguments: str) -> float:
        url = f"http://{self._connection.host}:{self._connection.port}/v1/runs?wait=30s"
        options = ["-t1", f"-c{clients}", f"-d{seconds}s", "--timeout", "30s", "-s", str(HERE / script)]
        try:
            report = subprocess.check_output(["wrk", *options, url, "--", TOKEN, *arguments], text=True)
        except FileNotFoundError:
            sys.exit("wrk is missing; install it with: scripts/setup test")
        if "Non-2xx" in report or "Socket errors" in report:
            raise RuntimeError(report)
        self.check_none_failed()
        return float(report.split("Requests/sec:")[1].split()[0])

    def processor_seconds(self) -> float:
        return processor_seconds(self.pid)

    def peak_mib(self) -> float:
        return int(Path(f"/proc/{self.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


@contextmanager
def serve(
    definitions: str, data: str | None = None, *options: str, program: str | None = None, logs: bool = True
) -> Iterator[Engine]:
    """On the data folder given, or else on one of its own."""
    if not PROGRAM.exists():
        sys.exit(f"{PROGRAM} is missing; build it with: cmake -S . -B build && cmake --build build")
    env = {name: value for name, value in os.environ.items() if not name.startswith("TARRY_")}
    with tempfile.TemporaryDirectory(prefix="tarry-bench-") as folder, subprocess.Popen(
        [program or str(PROGRAM), "serve", "--data", data or folder, "--listen", "127.0.0.1:0", *options],
        env={**env, "TARRY_TOKEN": TOKEN},
        stdout=subprocess.PIPE,
        stderr=None if logs else subprocess.DEVNULL,
        text=True,
    ) as process:
        try:
            greetings = (re.search(r"ready at http://(\S+)", line) for line in process.stdout or [])
            with closing(http.client.HTTPConnection(next(filter(None, greetings))[1])) as connection:
                engine = Engine(process.pid, connection)
                engine.deploy(definitions)
                yield engine
        finally:
            process.terminate()
            process.wait()


class Stopwatch:
    """Measures a `with` block, by the clock and in the engine's processor time."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def __enter__(self) -> "Stopwatch":
        self.processor_seconds, self.seconds = self._engine.processor_seconds(), time.perf_counter()
        return self

    def __exit__(self, *exception: object) -> None:
        self.seconds = time.perf_counter() - self.seconds
        self.processor_seconds = self._engine.processor_seconds() - self.processor_seconds

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.processor_seconds:.2f} s of processor time)"


class Probe:
    """Keeps asking the engine during a `with` block, and notes its slowest answer."""

    def __init__(self, engine: Engine) -> None:
        self._caller, self._is_over = engine.another_caller(), threading.Event()
        self._thread = threading.Thread(target=self._ask)
        self.slowest_ms = 0.0

    def _ask(self) -> None:
        while not self._is_over.wait(0.01):
            began = time.perf_counter()
            self._caller.call("GET", "/healthz")
            self.slowest_ms = max(self.slowest_ms, 1000 * (time.perf_counter() - began))

    def __enter__(self) -> "Probe":
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_over.set()
        self._thread.join()
