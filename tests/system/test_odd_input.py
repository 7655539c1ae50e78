"""JSON that no value can hold as it is, packed bodies, and documents that would take too much memory."""

import gzip
import json
import resource
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

from flows import GATE, activity, assign, flow, script, task, trigger
from harness import Case, not_under_thread_sanitizer
from peers import Peer, Reply
from stores import OnPostgres

MIB = 1024 * 1024
JSON = {"Content-Type": "application/json"}
ODD = r'{"nul": "a\u0000b", "half": "cut \ud83d", "huge": 18446744073709551615, "far": 1e999, "id": 7}'
KEPT = {"nul": "a\ufffdb", "half": "cut \ufffd", "huge": "18446744073709551615", "far": "1e999", "id": 7}
HOOK = flow("hook", trigger("webhook"))


class OddJson(Case):
    def setUp(self):
        super().setUp()
        self.engine = self.serve(GATE, HOOK, flow("plain"), flow("job", task("worker", "w", queue="q")))

    def variables(self, run):
        outcome = self.engine.outcome(run)
        self.assertHas(outcome, status="completed")
        return outcome["variables"]

    def after(self, *steps, **variables):
        self.engine.deploy(flow("f", *steps))
        return self.variables(self.engine.start("f", variables))

    def test_an_input_a_record_and_a_webhook(self):
        self.assertEqual(
            self.variables(self.engine.post("/v1/runs", f'{{"flow": "plain", "input": {ODD}}}')), KEPT
        )
        self.engine.call("PUT", "/v1/records/t/1", ODD)
        self.assertIn(json.dumps(KEPT), json.dumps(self.engine.get("/v1/records/t/1")))
        self.assertHas(
            self.variables(self.engine.post("/hooks/hook", ODD, headers=JSON))["request"], data=KEPT, body=ODD
        )

    def test_a_signal(self):
        for case, payload in ("value", ODD), ("text", json.dumps(ODD)):
            run = self.engine.start("gate", {"case": case})
            self.engine.post(
                "/v1/signals", f'{{"name": "go", "correlation": "{case}", "payload": {payload}}}'
            )
            self.assertHas(self.variables(run), got_data=KEPT)

    def test_a_batch_of_a_worker(self):
        self.engine.start("job"), self.engine.start("job")
        odd, sound = self.engine.post("/v1/work/take", {"queue": "q", "max": 2})["items"]
        batch = f'[{{"id": "{odd["id"]}", "output": {ODD}}}, {{"id": "{sound["id"]}", "output": 1}}]'
        self.engine.post("/v1/work/take", f'{{"queue": "q", "complete": {batch}}}')
        self.assertEqual([self.variables(item["run"])["w_output"] for item in (odd, sound)], [KEPT, 1])

    def test_a_reply_and_from_json(self):
        peer = Peer(self, lambda request: Reply(body=ODD.encode(), headers=JSON))
        variables = self.after(
            task("http", "get", url=peer.url), assign("s", again="{{from_json(get_body)}}")
        )
        self.assertHas(variables, get_data=KEPT, again=KEPT)

    def test_a_script(self):
        variables = self.after(script("s", r'vars.odd = {"\u0000": "a\u0000b\ud83d"};'))
        self.assertHas(variables, odd={"\ufffd": "a\ufffdb\ufffd"})

    def test_a_huge_number_that_an_author_has_written_is_sent_as_a_number(self):
        peer, body = Peer(self, lambda request: Reply()), '{"n": 18446744073709551615}'
        self.after(task("http", "post", url=peer.url, body=body))
        self.assertEqual(peer.requests[0].body.decode(), body)


class OddJsonOnPostgres(OddJson, OnPostgres):
    pass


class Commands(Case):
    def test_an_input_file(self):
        self.write("f.xml", flow("f", assign("s", a=1)))
        variables = self.tarry("run", "f.xml", "--input", "@" + self.write("odd.json", ODD)).json()
        self.assertHas(variables, **KEPT)


class GermanType(Case):
    FLOW = flow("f", task("Schlafen", "z", dauer=2, einheit="Stunden"))

    def test_schlafen_is_sleep(self):
        engine = self.serve(self.FLOW)
        run = engine.start("f")
        self.assertHas(run["executing"][0], type="sleep")
        engine.advance("2h")
        self.assertHas(engine.run(run), status="completed")
        aliases = {each["type"]: each["alias"] for each in engine.items("/v1/activities") if "alias" in each}
        self.assertEqual(aliases, {"sleep": "schlafen"})

    def test_a_type_that_someone_has_called_so_stays_theirs(self):
        params = '<param name="dauer"/><param name="einheit"/>'
        engine = self.serve(
            self.FLOW, activity("schlafen", "function onExecute() { vars.own = true; }", params)
        )
        self.assertHas(engine.outcome(engine.start("f")), variables={"own": True})


class Packed(Case):
    def setUp(self):
        super().setUp()
        self.engine = self.serve(HOOK)

    def hook(self, encoding, body):
        return self.engine.request("POST", "/hooks/hook", body, {**JSON, "Content-Encoding": encoding})

    def test_bodies_are_unpacked(self):
        plain = '{"name": "Jörg"}'.encode()
        for encoding, body in [
            ("gzip", gzip.compress(plain)),
            ("identity, X-GZIP", gzip.compress(plain[:5]) + gzip.compress(plain[5:])),
            ("deflate", zlib.compress(plain)),
            ("deflate", zlib.compress(plain)[2:-4]),
            ("gzip", plain),
            ("UTF-8", plain),
        ]:
            with self.subTest(encoding=encoding, body=body):
                run = self.engine.outcome(self.hook(encoding, body).body)
                self.assertHas(run["variables"]["request"], data={"name": "Jörg"}, body=plain.decode())

    def test_what_cannot_be_unpacked_starts_no_run(self):
        packed = gzip.compress(b"{}")
        for encoding, body, status, cause in [
            ("gzip", packed[:-1], 400, "cut short"),
            ("gzip", packed[:-8] + bytes(8), 400, "incorrect data check"),
            ("gzip", packed + b"more", 400, "cannot be unpacked"),
            ("br", b"\x8b\x00\x80{}\x03", 415, "send gzip"),
            ("gzip, gzip", gzip.compress(packed), 415, "send gzip"),
            ("gzip", gzip.compress(bytes(MIB)) * 4000, 413, "8 MiB"),
        ]:
            with self.subTest(cause=cause):
                answer = self.hook(encoding, body)
                self.assertEqual(answer.status, status)
                self.assertIn(cause, answer.body["detail"])
        self.assertEqual(self.engine.items("/v1/runs"), [])

    def test_the_api_unpacks_up_to_the_limit(self):
        for length, status in (8 * MIB, 201), (8 * MIB + 1, 413):
            body = gzip.compress(b'{"name": "go"}'.ljust(length))
            self.engine.post("/v1/signals", body, headers={"Content-Encoding": "gzip"}, expect=status)


class Memory(Case):
    DENSE = "[" + "{}," * MIB + "{}]"  # 3 MiB that would take 224

    def setUp(self):
        super().setUp()
        self.engine = self.serve(GATE, HOOK, flow("plain"), env={"ASAN_OPTIONS": "quarantine_size_mb=1"})

    def peak_mib(self):
        status = Path(f"/proc/{self.engine.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def failure(self, *steps, **variables):
        self.engine.deploy(flow("f", *steps))
        return self.engine.run(self.engine.start("f", variables), wait="30s", brief=True)["error"]["message"]

    @not_under_thread_sanitizer
    def test_dense_json_is_refused_without_being_built(self):
        before_mib = self.peak_mib()
        for method, path, body in [
            ("POST", "/v1/runs", f'{{"flow": "plain", "input": {{"a": {self.DENSE}}}}}'),
            ("POST", "/v1/signals", f'{{"name": "go", "payload": {self.DENSE}}}'),
            ("PUT", "/v1/records/t/1", f'{{"a": {self.DENSE}}}'),
            ("POST", "/hooks/hook", self.DENSE),
        ]:
            self.assertIn("160 MiB", self.engine.call(method, path, body, headers=JSON, expect=422)["detail"])
        self.assertIn("160 MiB", self.failure(assign("s", a="{{from_json(text)}}"), text=self.DENSE))
        self.assertIn("160 MiB", str(self.engine.deploy(flow("f", assign("s", a=self.DENSE)), expect=422)))
        self.assertLess(self.peak_mib() - before_mib, 112)

    def test_a_larger_machine_takes_dense_json_and_a_smaller_one_still_reads_it(self):
        def allow(mib):
            limits = mib * MIB, resource.RLIM_INFINITY
            resource.prlimit(self.engine.process.pid, resource.RLIMIT_RSS, limits)

        body = f'{{"flow": "gate", "id": "r", "input": {{"case": "1", "a": {self.DENSE}}}}}'
        allow(800)
        self.assertIn("limit of 200 MiB", self.engine.post("/v1/runs", body, expect=422)["detail"])
        allow(1024)
        self.engine.post("/v1/runs", body, brief=True)
        self.engine.deploy(flow("dense", task("worker", "w", queue="q", input=self.DENSE)))
        self.engine.start("dense", id="d", brief=True)
        self.engine.crash_and_restart()
        self.assertHas(self.engine.steer("d", "cancel"), status="cancelled")
        self.engine.signal("go", "1")
        self.assertHas(self.engine.run("r", brief=True), status="completed")

    def test_a_dense_payload_stays_text_and_the_history_says_why(self):
        self.engine.deploy(flow("started", trigger("signal", signal="go")))
        run = self.engine.start("gate", {"case": "1"})
        self.engine.signal("go", "1", payload=self.DENSE)
        [started] = self.engine.signal("go", "2", payload=self.DENSE)["started"]
        self.assertIn("160 MiB", json.dumps(self.engine.history(started)))
        variables = self.engine.outcome(run)["variables"]
        self.assertEqual((len(variables["got"]), variables.get("got_data")), (len(self.DENSE), None))
        self.assertIn("160 MiB", json.dumps(self.engine.history(run)))

    def test_a_dense_record_that_is_stored_already_is_read(self):
        self.engine.call("PUT", "/v1/records/t/1", {"a": 1})
        self.engine.stop()
        with closing(sqlite3.connect(self.folder / "tarry-data/tarry.db")) as database, database:
            database.execute("UPDATE records SET body = ?", [f'{{"a": {self.DENSE}, "b": 2}}'])
        self.engine.launch()
        self.assertNotIn("{}", json.dumps(self.engine.call("PATCH", "/v1/records/t/1", {"a": None})))

    def test_ordinary_rows_up_to_the_size_limit_are_accepted(self):
        row = {"id": 12345, "sku": "A-12345", "name": "Ada Byron", "price": 19.99, "n": 3, "paid": True}
        body = json.dumps({"flow": "plain", "input": {"rows": [row] * 90000}})
        self.assertGreater(len(body), 7.5 * MIB)
        self.assertHas(self.engine.post("/v1/runs", body), status="completed")
