"""The client against the real program. It also uses the test helper as unittest's users would."""

import asyncio
import http.client
import http.server
import io
import subprocess
import tempfile
import threading
import unittest
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import tarry
from tarry.testing import Engine

FLOWS = Path(__file__).parents[2] / "flows.xml"
PROCESS = """<b:definitions xmlns:b="http://www.omg.org/spec/BPMN/20100524/MODEL">
  <b:process id="drawn" name="a > b" {}><b:startEvent id="start"/></b:process></b:definitions>"""


@dataclass
class Errand:
    ping: int
    ask_fields: dict[str, int]


class Lossy(http.server.BaseHTTPRequestHandler):
    """Passes each request on three times: the first answer is lost, and the second cut off or a 503."""

    engine: Engine
    count = 0

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        connection = http.client.HTTPConnection(self.engine.url.removeprefix("http://"))
        connection.request(self.command, self.path.removeprefix("/behind"), body, dict(self.headers))
        answer = connection.getresponse()
        content = answer.read()
        connection.close()
        Lossy.count += 1
        if Lossy.count % 3 == 1:
            return
        self.send_response_only(503 if Lossy.count % 6 == 2 else answer.status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:-1] if Lossy.count % 6 == 5 else content)

    do_POST = do_PATCH = do_GET


class ClientTest(unittest.TestCase):
    def setUp(self) -> None:
        self.engine = Engine(FLOWS)
        self.addCleanup(self.engine.close)
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_nothing_doubles_when_answers_are_lost(self) -> None:
        Lossy.engine = self.engine
        proxy = http.server.HTTPServer(("127.0.0.1", 0), Lossy)
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        self.addCleanup(proxy.server_close)
        self.addCleanup(proxy.shutdown)
        client = tarry.Client(f"http://127.0.0.1:{proxy.server_port}/behind/", self.engine.token)

        deployment = client.deploy('<flow name="more"/>', base=1, reason="a test")
        self.assertEqual((deployment.release, deployment.changes[0]["change"]), (2, "added"))
        content = bytes(range(256)) * 4096
        scan = client.upload(io.BytesIO(content), "scan.pdf")
        run = client.start("errand", {"scan": scan})
        self.assertEqual(client.pause(run).status, "paused")
        self.assertEqual(client.resume(run).status, "waiting")
        self.assertEqual(client.set_variables(run, {"note": "x"}).variables["note"], "x")
        self.assertEqual(client.signal("paid", 7, ttl=timedelta(hours=1)).woken, 1)
        client.event(run, "ping", 2**63 - 1)
        self.assertEqual(client.get_run(run).executing[0]["task"], "pinged_again")
        client.event(run, "ping")
        [request] = client.approvals(run=run.id, state="requested")
        self.assertEqual(request.files, [scan])
        client.save(scan, self.folder / "scan.pdf", approval=request)
        self.assertEqual([path.read_bytes() == content for path in self.folder.iterdir()], [True])
        self.assertEqual(client.reassign(request, "bob").approver, "bob")
        self.assertEqual(client.approve(request, fields={"limit": 5}).state, "approved")
        self.assertEqual(client.result(run, Errand), Errand(2**63 - 1, {"limit": 5}))
        self.assertEqual([event.name for event in client.events()][0], "approval.requested")
        self.assertEqual(len(list(self.engine.runs())), 1)
        self.assertEqual(len(list(self.engine.items("/v1/signals"))), 1)
        with self.assertRaises(tarry.Unavailable):
            client.request("POST", "/v1/clock", {"advance": "1d"})
        self.assertEqual(self.engine.advance(), datetime(2030, 1, 2, tzinfo=timezone.utc))

    def test_lists_come_whole_and_ids_are_just_text(self) -> None:
        ids = [f"{n} ü/?#%+" for n in range(7)] + ["..."]
        for id in ids:
            self.engine.start("job", {"job": 1, "key": "K+" + id}, id=id)
            self.assertEqual(self.engine.get_run(id).id, id)
        self.engine.cancel(ids[0])
        self.engine.advance(timedelta(hours=2))
        self.assertEqual([run.id for run in self.engine.runs(limit=3, brief=True)], ids)
        self.assertEqual([run.id for run in self.engine.runs("k+3 ü")], [ids[3]])
        filters = {"waiting_for": timedelta(hours=1), "started_before": self.engine.advance()}
        self.assertEqual(len(list(self.engine.runs(None, status=["waiting", "paused"], **filters))), 7)
        self.assertEqual([len(list(self.engine.runs(waiting_for=span))) for span in (7200, 7200.5)], [7, 0])
        self.assertEqual(list(self.engine.history(ids[0]))[-1].event, "run_cancelled")

    def test_errors_say_what_the_engine_has_said(self) -> None:
        with self.assertRaisesRegex(tarry.ApiError, '^there is no flow "jab"; did you mean "job"') as caught:
            self.engine.start("jab")
        self.assertEqual((caught.exception.status, caught.exception.code), (404, "no_such_flow"))
        with self.assertRaisesRegex(tarry.ApiError, "\ntext 1:1:22: error: .*slep"):
            self.engine.deploy('<flow name="x"><task type="slep" id="a"/></flow>')
        with self.assertRaisesRegex(tarry.ApiError, "8 MiB"):
            self.engine.start("job", {"job": "x" * (9 << 20)})
        with self.assertRaisesRegex(tarry.ApiError, "token"):
            tarry.Client(self.engine.url, "wrong").upload(bytes(20 << 20))
        run = self.engine.start("errand")
        with self.assertRaisesRegex(TimeoutError, "is still waiting at paid"):
            self.engine.result(run, timeout=0.01)
        self.engine.signal("paid", "7")
        for _ in range(2):
            self.engine.event(run, "ping")
        self.engine.reject(next(self.engine.approvals()))
        with self.assertRaisesRegex(tarry.RunError, "has failed at refused: No"):
            self.engine.result(run)
        self.assertEqual(self.engine.retry(run).status, "failed")
        with self.assertRaisesRegex(tarry.Error, "must be like http://"):
            tarry.Client("localhost:7420", "token")
        with self.assertRaisesRegex(tarry.Error, "(?s)status 2.*--nonsense"):
            Engine(arguments=["--nonsense"])

    def test_it_has_the_version_of_the_program(self) -> None:
        version = self.engine.request("GET", "/openapi.json")["info"]["version"]
        self.assertIn(f'VERSION = "{version}"', (Path(__file__).parents[1] / "backend.py").read_text())

    def test_definitions_as_people_save_them(self) -> None:
        for charset in "utf-8-sig", "utf-16", "utf-16-be", "windows-1252":
            start = '<?xml version="1.0" encoding="windows-1252"?>\r\n' if charset == "windows-1252" else ""
            text = f'{start}<flow name="f{len(charset)}{charset[-1]}" description="5 € für"/>'
            (self.folder / f"{charset}.XML").write_bytes(text.encode(charset))
        for ignored in "a.test.xml", ".hidden.xml", "notes.txt":
            (self.folder / ignored).write_text("nonsense")
        (self.folder / "node_modules").mkdir()
        (self.folder / "node_modules/other.xml").write_text("nonsense")
        (self.folder / "drawing.bpmn").write_text(PROCESS.format('isExecutable="false"'))
        self.engine.deploy(self.folder, prune=True)
        self.assertEqual([flow["description"] for flow in self.engine.items("/v1/flows")], ["5 € für"] * 4)
        (self.folder / "drawing.bpmn").write_text(PROCESS.format(""))
        self.assertEqual([change["name"] for change in self.engine.deploy(self.folder).changes], ["drawn"])
        (self.folder / "odd.xml").write_bytes(b'<flow name="\xfc"/>')
        with self.assertRaisesRegex(tarry.Error, "odd.xml is not UTF-8"):
            self.engine.deploy(self.folder)

    def test_the_async_client_and_a_worker_over_tls(self) -> None:
        certificate, key = str(self.folder / "cert.pem"), str(self.folder / "key.pem")
        command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(
            [*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True
        )
        engine = Engine(arguments=["--tls-cert", certificate, "--tls-key", key])
        self.addCleanup(engine.close)
        with self.assertRaisesRegex(tarry.Unavailable, "self.signed"):
            tarry.Client(engine.url, engine.token, patience=1800).deploy(FLOWS)
        worker = tarry.Worker(engine.url, engine.token, ca_file=certificate)

        @worker.task("jobs")
        async def double(n: int) -> int:
            return 2 * n

        async def main() -> list[Any]:
            async with tarry.AsyncClient(engine.url, engine.token, ca_file=certificate) as client:
                await client.deploy(FLOWS)
                serving = asyncio.create_task(worker.serve())
                runs = await asyncio.gather(*(client.start("job", {"job": n}) for n in range(5)))
                results = [(await client.result(run))["work_output"] for run in runs]
                serving.cancel()
                await asyncio.wait([serving])
                return [results, [run.status async for run in client.runs(limit=2)]]

        self.assertEqual(asyncio.run(main()), [[0, 2, 4, 6, 8], ["completed"] * 5])
