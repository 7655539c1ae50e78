"""A wrong request gets a 4xx that names the cause, and changes nothing."""

import json

from flows import GATE, assign, flow
from harness import Case

MIB = 1024 * 1024


class Refusals(Case):
    def setUp(self):
        super().setUp()
        self.engine = self.serve(GATE)

    def check(self, status, cause, method, path, body=None, headers=None):
        with self.subTest(method=method, path=path[:80], body=repr(body)[:80]):
            answer = self.engine.request(method, path, body, headers)
            self.assertEqual(answer.status, status, answer.body)
            self.assertEqual(answer.headers["Content-Type"], "application/problem+json")
            self.assertIn(cause, answer.body["detail"])
            return answer

    def test_without_the_token(self):
        token = self.engine.token
        for value in None, "", token, f"Basic {token}", "Bearer ", f"Bearer {token}x", f"Bearer {token[:-1]}":
            for method, path in ("GET", "/v1/runs"), ("POST", "/v1/signals"), ("GET", "/v1/unknown"):
                self.check(401, "", method, path, {"name": "go"}, {"Authorization": value})
        self.assertEqual(self.engine.items("/v1/signals"), [])
        self.assertEqual(self.engine.request("GET", "/healthz", None, {"Authorization": None}).status, 200)

    def test_addresses(self):
        self.check(404, "/v1/nothing", "GET", "/v1/nothing")
        self.check(404, 'did you mean "gate"', "GET", "/v1/flows/gat")
        for method, rest in ("GET", ""), ("GET", "/history"), ("POST", "/cancel"), ("POST", "/retry"):
            self.check(404, 'no run "absent"', method, f"/v1/runs/absent{rest}")
        self.check(400, "UTF-8", "GET", "/v1/runs/%FF")
        self.assertIn("POST", self.check(405, "POST", "PUT", "/v1/signals").headers["Allow"])

    def test_queries(self):
        for query, cause in [
            ("limit=0", "limit"),
            ("limit=1001", "1000"),
            ("limit=1&limit=2", "twice"),
            ("order=up", "asc or desc"),
            ("cursor=x", "cursor"),
            ("status=wating", '"waiting"'),
            ("flwo=gate", '"flow"'),
        ]:
            self.check(422, cause, "GET", f"/v1/runs?{query}")
        self.check(422, "cursor", "GET", "/v1/jobs?cursor=1")
        self.check(422, "wait", "GET", "/v1/runs/any?wait=soon")

    def test_bodies(self):
        for status, cause, body in [
            (400, "line 1", '{"flow": '),
            (400, "cannot be read", b'{"flow": "\xff"}'),
            (422, "object", []),
            (422, "flow", {}),
            (422, "flow", {"flow": 7}),
            (404, '"gate"', {"flow": "gaet"}),
            (422, "input", {"flow": "gate", "input": [1]}),
            (422, '"input"', {"flow": "gate", "inptu": {}}),
            (422, "256", {"flow": "gate", "id": "x" * 257}),
            (422, "control characters", {"flow": "gate", "id": "a\nb"}),
            (422, "address", {"flow": "gate", "id": ".."}),
            (422, "128", '{"flow": "gate", "input": {"a": ' + "[" * 5000 + "]" * 5000 + "}}"),
        ]:
            self.check(status, cause, "POST", "/v1/runs", body)
        for cause, body in [
            ("name", {}),
            ("ttl", {"name": "go", "ttl": "0s"}),
            ("broadcast", {"name": "go", "broadcast": "perhaps"}),
            ("correlation", {"name": "go", "correlation": {"a": 1}}),
        ]:
            self.check(422, cause, "POST", "/v1/signals", body)
        self.assertEqual(self.engine.items("/v1/runs") + self.engine.items("/v1/signals"), [])

    def test_definitions(self):
        for body in "", "words", "<flow", '<!DOCTYPE flow [<!ENTITY a "b">]><flow name="f"/>', b"\0\1\2":
            refusal = self.check(422, "nothing was deployed", "POST", "/v1/definitions", body)
            self.assertHas(refusal.body["diagnostics"][0], severity="error", code="xml")
        self.check(422, "files", "POST", "/v1/definitions", {"files": [{}]})

    def test_what_the_status_does_not_allow(self):
        self.engine.start("gate", {"case": "a"}, id="r")
        self.check(409, "only a paused run", "POST", "/v1/runs/r/resume")
        self.check(409, "only a failed run", "POST", "/v1/runs/r/retry")
        self.engine.steer("r", "cancel")
        self.check(409, "is cancelled", "POST", "/v1/runs/r/cancel")
        self.check(409, "is cancelled", "POST", "/v1/runs/r/pause")

    def test_the_clock(self):
        self.check(422, "advance", "POST", "/v1/clock", {"advance": "-1s"})
        self.engine.stop()
        self.engine = self.serve(clock=None)
        self.check(409, "--clock", "POST", "/v1/clock", {"advance": "1s"})

    def test_the_size_limit(self):
        body = json.dumps({"name": "go"}).encode().ljust(8 * MIB)
        self.engine.post("/v1/signals", body, expect=201)
        self.check(413, "8 MiB", "POST", "/v1/signals", body + b" ")
        self.check(413, "8 MiB", "POST", "/v1/definitions", iter([b" " * MIB] * 9))  # in chunks
        self.check(413, "8 MiB", "POST", "/v1/runs", None, {"Content-Length": str(2**40)})

    def test_broken_http_harms_nobody(self):
        start = f"POST /v1/signals HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {self.engine.token}\r\n"
        for text in "\0\1\2\r\n\r\n", "GET /v1/ru", start + 'Content-Length: 99\r\n\r\n{"name": "go"}':
            with self.engine.connect() as connection:
                connection.sendall(text.encode())
        self.assertEqual(self.engine.items("/v1/signals"), [])

    def test_a_wrong_value_fails_only_its_own_run(self):
        self.engine.deploy(flow("divide", assign("share", each="{{10 / n}}")))
        bodies = [{"flow": "divide", "input": {"n": n}} for n in (2, 0, "many", 5)]
        pending = [self.engine.send("POST", "/v1/runs", body) for body in bodies]
        statuses = [self.engine.receive(each).body["status"] for each in pending]
        self.assertEqual(statuses, ["completed", "failed", "failed", "completed"])
