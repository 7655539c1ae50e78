"""Many calls to a peer that takes its time."""

import resource
import socket
import statistics
import time
from contextlib import closing

from engine import Engine, Figures, Stopwatch, serve

CALLS, PROBES = 3_000, 200
FLOWS = """
<flow name="call">
  <task type="http" id="c"><config><url>{{url}}</url><timeout>10m</timeout></config></task>
</flow>
<flow name="probe"/>"""


class SlowPeer:
    """Answers when it is told to."""

    def __init__(self) -> None:
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=CALLS)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.held: list[socket.socket] = []

    def accept(self, patience_s: float) -> bool:
        self._listener.settimeout(patience_s)
        try:
            self.held.append(self._listener.accept()[0])
        except TimeoutError:
            return False
        return True

    def answer_one(self) -> None:
        if not self.held and not self.accept(60):
            raise RuntimeError("a queued call was never made")
        with self.held.pop() as connection:
            connection.recv(65536)
            connection.sendall(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n")

    def close(self) -> None:
        for each in self._listener, *self.held:
            each.close()


def probe(engine: Engine) -> str:
    times_ms = []
    for _ in range(PROBES):
        began = time.perf_counter()
        engine.start("probe")
        times_ms.append(1000 * (time.perf_counter() - began))
    return f"median {statistics.median(times_ms):.2f} ms, longest {max(times_ms):.2f} ms"


def slow_calls() -> Figures:
    """3,000 runs call a peer that holds its answers back"""
    with closing(SlowPeer()) as peer, serve(FLOWS) as engine:
        yield "another run, beforehand", probe(engine)
        runs = [engine.start("call", url=peer.url) for _ in range(CALLS)]
        while peer.accept(1):
            pass
        yield "calls", f"{len(peer.held):,} in flight, {CALLS - len(peer.held):,} queued"
        yield "another run, meanwhile", probe(engine)
        with Stopwatch(engine) as watch:
            for _ in runs:
                peer.answer_one()
            for run in runs:
                engine.await_completion(run)
        yield "all completed once it answers", str(watch)
        yield "peak memory", f"{engine.peak_mib():.0f} MiB"
