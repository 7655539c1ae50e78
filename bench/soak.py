"""Under steady mixed load, memory, descriptors and disk should level off."""

import os
import random
import socket
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from engine import Engine, Figures, serve, task
from processes import NAMESPACES, connect

MINUTES, SAMPLES, RUNS_PER_S, RETENTION = float(os.environ.get("SOAK_MINUTES", 30)), 10, 40, "30s"
DEPLOY_EVERY_RUNS, PROCESS_EVERY_RUNS = 1000, 4

PROCESS = f"""<definitions {NAMESPACES}><process id="filing" isExecutable="true">
  <startEvent id="start"/><parallelGateway id="fork"/><parallelGateway id="join"/>
  <serviceTask id="scan" c:type="external" c:topic="q">
    <multiInstanceLoopCharacteristics><loopCardinality>2</loopCardinality></multiInstanceLoopCharacteristics>
  </serviceTask>
  <boundaryEvent id="scanned" attachedToRef="scan"><compensateEventDefinition/></boundaryEvent>
  <serviceTask id="shred" isForCompensation="true" c:type="external" c:topic="q"/>
  <association id="undo" sourceRef="scanned" targetRef="shred"/>
  <userTask id="sign"/>
  <boundaryEvent id="late" attachedToRef="sign">
    <timerEventDefinition><timeDuration>PT1S</timeDuration></timerEventDefinition>
  </boundaryEvent>
  <endEvent id="end"><compensateEventDefinition/></endEvent>
  {connect("start", "fork", "scan", "join", "end")}{connect("fork", "sign")}{connect("late", "join")}
</process></definitions>"""


class Erp(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self.close_connection = random.random() < 0.1
        if random.random() > 0.02:
            self.wfile.write(
                b"HTTP/1.1 %d X\r\nContent-Length: 2\r\n\r\n{}" % random.choice([200] * 9 + [503])
            )
        else:
            self.close_connection = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # a cancelled run hangs up
            super().handle()

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def flows(port: int, edition: int) -> str:
    url, retry = f"<url>http://127.0.0.1:{port}/</url>", '<retry attempts="20" delay="100ms"/>'
    undo = f'<undo>{task("http", "take_back", url + "<response>file</response>", retry)}</undo>'
    steps = [
        task("http", "ask", url, retry, undo),
        task("set", "print", '<var name="slip">{{to_file(text, "slip.txt")}}</var>'),
        task("script", "sum", f"<source>vars.edition = {edition}; vars.size = vars.text.length</source>"),
        task("record", "note", '<table>case</table><id>{{n % 100}}</id><fields>{"n": {{n}}}</fields>'),
        task("throttle", "pace", "<key>erp</key><limit>200</limit><per>1s</per>"),
        '<scope lock="customer-{{n - n % 3}}"><foreach in="[1, 2]" parallel="2">',
        task("worker", "work", "<queue>q</queue>"),
        f'</foreach><watch>{task("sleep", "late", "<duration>60</duration>")}</watch></scope>',
        task(
            "approval",
            "check",
            "<approvers>ann</approvers><timeout>1s</timeout>",
            '<on result="rejected, timeout"/>',
        ),
        task("subflow", "rest", '<flow>pay</flow><mode>child</mode><input>{"n": {{n}}}</input>'),
        task(
            "decision", "regret", "<condition>n % 7 == 0</condition>", '<on result="yes"><compensate/></on>'
        ),
    ]
    wait = "<signal>paid</signal><correlation>{{n}}</correlation>"
    wait += "<since_start>false</since_start><timeout>2s</timeout>"
    return (
        f'<flow name="case">{"".join(steps)}</flow><flow name="pay">{task("signal_wait", "w", wait)}</flow>'
    )


def one_process(engine: Engine) -> None:
    """Its file goes with its run, by retention or by hand."""
    size = random.choices([1000, 300_000, 9_000_000], [150, 49, 1])[0]
    file = engine.call("POST", "/v1/files?name=scan.txt", "x" * size)
    run = engine.start("filing", scan=file)
    engine.call_unread("GET", f"/v1/files/{file['id']}")
    if size > 1_000_000 or random.random() < 0.1:
        engine.call("POST", f"/v1/runs/{run}/cancel", {"force": True})
    if size > 1_000_000:
        engine.call("DELETE", f"/v1/runs/{run}")


def one_case(engine: Engine, n: int, done: list[object]) -> list[object]:
    """Returns the work to hand back next time."""
    run = engine.start("case", n=n, text="x" * random.choice([10, 100, 20_000]))
    if n % 10 == 0:
        engine.call("POST", f"/v1/runs/{run}/cancel")
    elif n % 3:
        engine.call("POST", "/v1/signals", {"name": "paid", "correlation": n, "ttl": RETENTION})
    if n % PROCESS_EVERY_RUNS == 0:
        one_process(engine)
    if n % 20 == 0:
        engine.call("GET", f"/v1/runs/{run}/history")
        with socket.create_connection(engine.address) as deserter:
            deserter.sendall(b"POST /hooks/none HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{")
    items = engine.call("POST", "/v1/work/take", {"queue": "q", "max": 50, "complete": done})["items"]
    return [{"id": item["id"]} for item in items]


def footprint(engine: Engine, folder: str) -> str:
    process = Path(f"/proc/{engine.pid}")
    memory = int((process / "status").read_text().split("VmRSS:")[1].split()[0]) / 1024
    disk = sum(file.stat().st_size for file in Path(folder).iterdir()) / 2**20
    return (
        f"{memory:.1f} MiB of memory, {len(os.listdir(process / 'fd'))} descriptors, {disk:.1f} MiB of disk"
    )


def steady() -> Figures:
    """Half an hour (SOAK_MINUTES) of mixed load, with files, locks, undos, processes and deployments"""
    erp = ThreadingHTTPServer(("127.0.0.1", 0), Erp)
    threading.Thread(target=erp.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory(prefix="tarry-bench-") as folder, serve(
        flows(erp.server_port, 0), folder, "--retention", RETENTION, "--audit-retention", RETENTION
    ) as engine:
        engine.call("POST", "/v1/definitions", PROCESS)
        began, n = time.monotonic(), 0
        done: list[object] = []
        for sample in range(1, SAMPLES + 1):
            while time.monotonic() - began < 60 * MINUTES * sample / SAMPLES:
                n += 1
                done = one_case(engine, n, done)
                if n % DEPLOY_EVERY_RUNS == 0:
                    engine.deploy(flows(erp.server_port, n))
                time.sleep(max(0, began + n / RUNS_PER_S - time.monotonic()))
            yield f"after {MINUTES * sample / SAMPLES:g} min and {n:,} cases", footprint(engine, folder)
        while engine.call("GET", "/v1/runs?status=waiting&limit=1")["items"]:
            items = engine.call(
                "POST", "/v1/work/take", {"queue": "q", "max": 50, "wait": "1s", "complete": done}
            )["items"]
            done = [{"id": item["id"]} for item in items]
        engine.check_none_failed()
