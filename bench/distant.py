"""PostgreSQL 2 ms away, where a job costs its round trips. These need scripts/with-postgres."""

import asyncio
import os
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from urllib.parse import urlsplit

import deployments
import rates
from engine import Engine, Figures, serve, spawner, task
from scale import new_database

ONE_WAY_S, RUNS, QUEUES = 0.001, 1000, 300


class Relay:
    """Delays all that passes, and counts how often a client has spoken after being answered."""

    def __init__(self, name: str) -> None:
        if "TEST_POSTGRES" not in os.environ:
            sys.exit("this benchmark needs a database; run it under scripts/with-postgres")
        self.direct_url, self.round_trips = new_database(name)[1], 0
        self._server, self._loop = urlsplit(self.direct_url), asyncio.new_event_loop()
        self._tasks: list[object] = []
        listener = self._loop.run_until_complete(asyncio.start_server(self._connect, "127.0.0.1", 0))
        url = self.direct_url.replace(f":{self._server.port}/", f":{listener.sockets[0].getsockname()[1]}/")
        self.options = "--database", url
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    async def _connect(self, client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        server, to_server = await asyncio.open_connection(self._server.hostname, self._server.port)
        is_answered = True
        self._tasks.append(asyncio.current_task())  # the loop does not keep them

        async def pass_on(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
            nonlocal is_answered
            with suppress(ConnectionError):
                while data := await source.read(1 << 20):
                    self.round_trips += source is client and is_answered
                    is_answered = source is server
                    self._loop.call_later(ONE_WAY_S, sink.write, data)
            self._loop.call_later(ONE_WAY_S, sink.close)

        await asyncio.gather(pass_on(client, to_server), pass_on(server, to_client))

    def count(self, work: Callable[[], object]) -> int:
        before = self.round_trips
        work()
        return self.round_trips - before


def start_ms(engine: Engine) -> tuple[float, float]:
    """The median and the slowest, over several of the engine's looks for work."""
    times = []
    for _ in range(150):
        time.sleep(0.01)
        began = time.perf_counter()
        engine.start("trivial")
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times), max(times)


def idle_workers() -> Figures:
    """A start beside 300 workers that wait on queues of their own, each with its own token"""
    with ThreadPoolExecutor(QUEUES) as pool:
        with serve('<flow name="trivial"/>', None, *Relay("idle").options, logs=False) as engine:
            alone, _ = start_ms(engine)
            for n in range(QUEUES):
                worker = engine.another_caller()
                worker.token = engine.call("POST", "/v1/tokens", {"name": f"w{n}", "role": "worker"})["token"]
                pool.submit(worker.call, "POST", "/v1/work/take", {"queue": f"q{n}", "wait": "60s"})
            time.sleep(1)
            beside, slowest = start_ms(engine)
    yield "median", f"{beside:.1f} ms, which is {beside / alone:.2f} times that without them (1.5 at most)"
    yield "slowest", f"{slowest:.0f} ms"


THROTTLE = task("throttle", "pace", f"<key>k</key><limit>{RUNS}</limit><per>1h</per>")


LARGE = f'<var name="text">{"x" * 5120}</var>'
BUSY = (
    f'<flow name="busy">{task("set", "fill", LARGE)}<foreach in="range(3)" parallel="3">'
    f'{task("sleep", "nap", "<duration>86400</duration>")}</foreach></flow>'
)


def round_trips() -> Figures:
    """Round trips for 1,000 runs or flows (30 at most)"""
    relay = Relay("trips")
    flows = f'<flow name="paced">{THROTTLE}</flow>' + spawner("paced")
    with serve(flows, None, *relay.options, "--clock", "2030-01-01T00:00:00Z", logs=False) as engine:
        engine.spawn(2 * RUNS)
        listing = partial(engine.call, "GET", f"/v1/runs?status=waiting&limit={RUNS}")
        if len(listing()["items"]) != RUNS:
            raise RuntimeError("the throttle has not held half of the runs back")
        yield "a list", str(relay.count(listing))
        yield "all pass a throttle", str(
            relay.count(partial(engine.call, "POST", "/v1/clock", {"advance": "1h"}))
        )
        if listing()["items"]:
            raise RuntimeError("some have not passed")
        engine.deploy(BUSY + spawner("busy"))
        engine.spawn(RUNS)
        for what, query in ("a list of runs in passes", "&brief=true"), ("with their 5 KiB of variables", ""):
            listing = partial(engine.call, "GET", f"/v1/runs?flow=busy&limit={RUNS}{query}")
            yield what, f"{relay.count(listing)} for {len(listing()['items'])}"
        engine.deploy("".join(deployments.flow(n, 0) for n in range(RUNS)))
        for what, query in ("a dry run of one flow", "?dry_run=true"), ("its deployment", ""):
            deploy = partial(engine.call, "POST", f"/v1/definitions{query}", deployments.flow(1, 1))
            yield what, str(relay.count(deploy))


@contextmanager
def snapshot(url: str) -> Iterator[None]:
    with subprocess.Popen(["psql", "-qX", url], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as session:
        assert session.stdin and session.stdout
        session.stdin.write(b"BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;\n")
        session.stdin.flush()
        session.stdout.readline()
        yield


def timer_rate(engine: Engine, seconds: int) -> float:
    def fired() -> int:
        return sum(int(step["finished"]) for step in engine.call("GET", "/v1/flows/ticking/stats")["items"])

    before, began = fired(), time.perf_counter()
    time.sleep(seconds)
    return (fired() - before) / (time.perf_counter() - began)


def held_snapshot() -> Figures:
    """The timers of 10,000 runs on loopback, while another session holds a snapshot (half or more)"""
    url = Relay("snapshot").direct_url
    nap = task("sleep", "nap", "<duration>1</duration><unit>ms</unit>")
    flows = f'<flow name="ticking">{nap}<goto task="nap"/></flow>' + spawner("ticking")
    with serve(flows, None, "--database", url, logs=False) as engine:
        engine.spawn(10_000)
        free = timer_rate(engine, 5)
        with snapshot(url):
            time.sleep(20)
            held = timer_rate(engine, 5)
    yield "after 25 s", f"{held:,.0f} a second, which is {held / free:.2f} of {free:,.0f}"


def cluster() -> Figures:
    """Runs of ten set tasks on one, two and three engines, with 64 clients each"""
    relay, alone = Relay("cluster"), 0.0
    flow = rates.ten("set", '<var name="n">{{n + 1}}</var>')
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        engines = []
        for count in 1, 2, 3:
            engines.append(stack.enter_context(serve(flow, None, *relay.options, logs=False)))
            rate = sum(
                pool.map(partial(Engine.runs_per_second, flow="count", clients=64, seconds=5), engines)
            )
            alone = alone or rate
            yield f"{count} of them", f"{rate:,.0f} runs/s, {rate / alone:.2f} times"
