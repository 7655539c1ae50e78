"""Tokens, roles and TLS, and the API's description of its routes."""

import re
import ssl
import urllib.request

from contract import operations
from flows import GATE, flow, on, task, trigger
from harness import START, Case, eventually, run_path
from peers import make_certificate
from stores import OnPostgres

ROLES = ["admin", "operator", "viewer", "worker", "approver", "deployer"]
# By who may use them. This is kept by hand, so that a change of the server's table has to be made twice.
ROUTES = {
    "admin": """DELETE /v1/flows/{name}, DELETE /v1/definitions/{kind}/{name},
        POST /v1/tokens, GET /v1/tokens, DELETE /v1/tokens/{id}""",
    "admin deployer": "POST /v1/definitions, POST /v1/releases/{release}/restore",
    "admin operator": """POST /v1/runs, DELETE /v1/runs/{id}, POST /v1/runs/{id}/events,
        PATCH /v1/runs/{id}/variables, POST /v1/runs/{id}/cancel, POST /v1/runs/{id}/pause,
        POST /v1/runs/{id}/resume, POST /v1/runs/{id}/retry, POST /v1/runs/{id}/wake,
        POST /v1/runs/{id}/skip, POST /v1/runs/{id}/jump, POST /v1/bulk, POST /v1/bulk/{id}/stop,
        POST /v1/runs/{id}/migrate, POST /v1/signals, PUT /v1/records/{table}/{id},
        PATCH /v1/records/{table}/{id}, DELETE /v1/records/{table}/{id}, POST /v1/clock""",
    "admin operator viewer": """GET /v1/runs, GET /v1/runs/{id}, GET /v1/runs/{id}/history,
        GET /v1/runs/{id}/commands, GET /v1/runs/{id}/explain, GET /v1/signals, GET /v1/jobs, GET /v1/events,
        GET /v1/records/{table}/{id}, GET /v1/flows, GET /v1/flows/{name}, GET /v1/activities,
        GET /v1/runs/{id}/flow, GET /v1/runs/{id}/variables, GET /v1/triggers, GET /v1/steps,
        GET /v1/failures, GET /v1/bulk, GET /v1/bulk/{id},
        GET /v1/audit, GET /v1/audit.csv, GET /v1/records, GET /v1/records/{table},
        GET /v1/definitions, GET /v1/definitions/{kind}/{name}, GET /v1/releases, GET /v1/releases/{release},
        GET /v1/flows/{name}/stats, GET /v1/stats, GET /metrics""",
    "admin operator worker": """POST /v1/work/take, POST /v1/work/{id}/complete, POST /v1/work/{id}/fail,
        POST /v1/work/{id}/heartbeat, POST /v1/work/report, POST /v1/files""",
    "admin operator viewer worker": "GET /v1/files/{id}, GET /v1/queues",
    "admin operator approver": """POST /v1/approvals/{id}, POST /v1/approvals/{id}/reassign,
        PATCH /v1/people/{name}""",
    "admin operator viewer approver": """GET /v1/approvals, GET /v1/approvals/{id},
        GET /v1/approvals/{id}/files/{file}, GET /v1/people/{name}""",
    "admin operator viewer worker approver deployer": "GET /v1/me",
    "": """POST /hooks/{flow}, GET /approve/{id}/{signature}, POST /approve/{id}/{signature}, GET /healthz,
        GET /openapi.json""",
}
ALLOWED = {
    tuple(route.split()): roles.split() for roles, routes in ROUTES.items() for route in routes.split(",")
}


def bearer(token):
    return {"Authorization": token and f"Bearer {token}"}


class Tokens(Case):
    def setUp(self):
        super().setUp()
        self.engine = self.serve(
            flow("ask", task("approval", "a", on("rejected"), approvers="ann, bob", wait_for="all")),
            flow("hook", trigger("webhook", auth="token")),
        )

    def create(self, role, name="someone", **more):
        return self.engine.post("/v1/tokens", {"name": name, "role": role, **more}, expect=201)

    def status(self, token, method, path, body=None):
        return self.engine.request(method, path, body, bearer(token)).status

    def stored(self):
        return b"".join(path.read_bytes() for path in (self.folder / "tarry-data").iterdir()).decode(
            "latin-1"
        )

    def test_every_route_against_every_role(self):
        described = operations(self.engine.get("/openapi.json"))
        self.assertEqual({route: operation["x-roles"] for route, operation in described.items()}, ALLOWED)
        tokens = {role: self.create(role)["token"] for role in ROLES}
        revoked = self.create("admin")
        self.engine.call("DELETE", f"/v1/tokens/{revoked['id']}")
        for (method, pattern), roles in ALLOWED.items():
            path = re.sub(r"{\w+}", "x", pattern.replace("people/{name}", "people/someone"))
            with self.subTest(method=method, path=path):
                statuses = {role: self.status(token, method, path) for role, token in tokens.items()}
                passed = [role for role, status in statuses.items() if status != 403]
                if roles:
                    self.assertEqual(passed, roles)
                    for token in None, "wrong", revoked["token"]:
                        self.assertEqual(self.status(token, method, path), 401)
                else:
                    self.assertEqual(set(statuses.values()), {self.status(None, method, path)})
                self.assertFalse({401, 405, 500} & set(statuses.values()), statuses)
                self.assertNotIn("there is nothing at", str(self.engine.request(method, path).body))

    def test_they_are_stored_hashed_and_last_until_revoked(self):
        made = self.create("viewer", "dashboard")
        token = made.pop("token")
        self.assertIn("dashboard", self.stored())
        self.engine.crash_and_restart()
        self.assertNotIn(token[-20:], self.stored())
        self.assertEqual(self.engine.items("/v1/tokens"), [made])
        me = self.engine.request("GET", "/v1/me", headers=bearer(token)).body
        self.assertHas(me, name="dashboard", role="viewer")
        self.engine.call("DELETE", f"/v1/tokens/{made['id']}")
        self.assertEqual(self.status(token, "GET", "/v1/me"), 401)
        self.engine.call("DELETE", f"/v1/tokens/{made['id']}", expect=404)

    def test_long_polls_end_with_their_token(self):
        run = self.engine.start("ask")
        endings = {
            "revoked": lambda made: self.engine.call("DELETE", f"/v1/tokens/{made['id']}"),
            "expired": lambda made: self.engine.advance("1h"),
        }
        other = bearer(self.create("viewer", ttl="1d")["token"])
        staying = self.engine.send("GET", run_path(run), headers=other, wait="1h")
        for cause, end in endings.items():
            made = self.create("operator", ttl="1h")
            own = bearer(made["token"])
            taking = self.engine.send("POST", "/v1/work/take", {"queue": "q", "wait": "1h"}, own)
            watching = self.engine.send("GET", run_path(run), headers=own, wait="1h")
            starting = self.engine.send("POST", "/v1/runs", {"flow": "ask", "wait": "1h"}, own)
            eventually(lambda: b"tarry_held_requests 4" in self.engine.get("/metrics"))
            end(made)
            for poll in taking, watching:
                answer = self.engine.receive(poll)
                self.assertEqual(answer.status, 401)
                self.assertIn(cause, answer.body["detail"])
            started = self.engine.receive(starting)  # its run exists, so it is told so
            self.assertEqual((started.status, started.body["status"]), (201, "waiting"))
        self.engine.steer(run, "cancel")
        self.assertEqual(self.engine.receive(staying).body["status"], "cancelled")

    def test_expiry_and_limits_are_checked_and_audited(self):
        for wrong, words in [
            ({"flows": []}, "leave it out for no limit"),
            ({"flows": ""}, "leave it out for no limit"),
            ({"flows": {"a": 1}}, "must be a list"),
            ({"flows": ["a", None]}, "must be a list of names"),
            ({"flows": [" "]}, "is empty"),
            ({"flows": ["a"] * 101}, "1 to 100"),
            ({"queues": ["q"]}, "only a worker"),
            ({"ttl": "1d", "expires_at": "2031-01-01T00:00:00Z"}, "not both"),
            ({"expires_at": START}, "has passed"),
        ]:
            refusal = self.engine.post("/v1/tokens", {"name": "a", "role": "viewer", **wrong}, expect=422)
            self.assertIn(words, refusal["detail"])
        made = self.create(
            "worker", flows=" a, b* ", queues=["q"], expires_at="2030-01-02T00:00:00Z", reason="new"
        )
        rights = {"flows": ["a", "b*"], "queues": ["q"], "expires_at": "2030-01-02T00:00:00.000Z"}
        self.assertHas(made, **rights)
        for span, status in ("86399s", 200), ("1s", 401):
            self.engine.advance(span)
            self.assertEqual(self.status(made["token"], "GET", "/v1/me"), status)
        self.engine.advance("9d")
        self.engine.call("DELETE", f"/v1/tokens/{made['id']}", reason="old")
        rows = [row for row in self.engine.items("/v1/audit") if row["target"] == "someone"]
        actions = [(row["action"], row["reason"]) for row in rows]
        self.assertEqual(actions, [("create_token", "new"), ("revoke_token", "old")])
        self.assertEqual(rows[0]["details"], {"id": made["id"], "role": "worker", **rights})

    def test_an_approver_has_only_their_own_requests(self):
        self.engine.start("ask")
        token = self.create("approver", "ann")["token"]
        anns, bobs = self.engine.items("/v1/approvals")
        self.assertEqual(
            self.engine.request("GET", "/v1/approvals", headers=bearer(token)).body["items"], [anns]
        )
        self.assertEqual(self.status(token, "GET", "/v1/approvals?approver=bob"), 403)
        for request, status in (bobs, 403), (anns, 200):
            path = f"/v1/approvals/{request['id']}"
            self.assertEqual(self.status(token, "POST", path, {"decision": "approved"}), status)

    def test_a_viewer_gets_no_approval_link(self):
        run, token = self.engine.start("ask"), self.create("viewer")["token"]
        self.assertIn("/approve/", str(self.engine.get("/v1/events")))
        for path in "/v1/events", "/v1/approvals", run_path(run), run_path(run, "/history"):
            self.assertNotIn("/approve/", str(self.engine.request("GET", path, headers=bearer(token)).body))

    def test_a_webhook_needs_an_operator(self):
        statuses = [self.status(self.create(role)["token"], "POST", "/hooks/hook") for role in ROLES]
        self.assertEqual(statuses, [202, 202, 403, 403, 403, 403])
        self.assertEqual(self.status("tarry_" + "0" * 48, "POST", "/hooks/hook"), 401)

    def test_the_command(self):
        admin = {"TARRY_URL": self.engine.url, "TARRY_TOKEN": self.engine.token}
        create = ["token", "create", "billing", "--role", "worker"]
        self.assertIn("--flows is empty", self.tarry(*create, "--flows", "", env=admin, status=2).err)
        made = self.tarry(*create, "--flows", "a,b*", "--queues", "q", "--ttl", "2d", env=admin)
        refused = self.tarry("runs", env={**admin, "TARRY_TOKEN": made.out.strip()}, status=1)
        self.assertIn("the token has the role worker", refused.err)
        self.assertRegex(
            self.tarry("token", "list", env=admin).out, r"worker of a, b\* on q .* 2030-01-03 .* billing"
        )
        self.tarry("token", "revoke", made.err.split()[-1], "--reason", "a & b", env=admin)
        self.assertEqual(self.engine.items("/v1/audit", action="revoke_token")[0]["reason"], "a & b")
        self.assertEqual(self.engine.items("/v1/tokens"), [])


class TokensOnPostgres(Tokens, OnPostgres):
    def stored(self):
        return self.sql("SELECT * FROM tokens")


class Tls(Case):
    def setUp(self):
        super().setUp()
        self.certificate = make_certificate(self.folder / "server.pem", "IP:127.0.0.1")

    def test_it_answers_https_only(self):
        engine = self.serve(arguments=["--tls-cert", "server.pem", "--tls-key", "server.key"])
        trust = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.certificate))
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), trust)
        with opener.open(f"{engine.url}/healthz") as answer:
            self.assertEqual((answer.status, engine.url[:6]), (200, "https:"))
        with self.assertRaises(Exception):
            engine.get("/healthz")
        self.tarry("deploy", self.write("gate.xml", GATE))
        remote = {"TARRY_URL": engine.url, "TARRY_TOKEN": engine.token}
        self.assertIn("certificate", self.tarry("flows", env=remote, status=1).err)
        self.assertIn("gate", self.tarry("flows", env={**remote, "TARRY_CA_FILE": "server.pem"}).out)

    def test_bad_files(self):
        make_certificate(self.folder / "other.pem", "IP:127.0.0.1")
        serve = ["serve", "--listen", "127.0.0.1:0", "--tls-cert", "server.pem"]
        self.assertIn("go together", self.tarry(*serve, status=2).err)
        for key, words in ("other.key", "belong together"), ("server.pem", "PEM"), ("none.key", "none.key"):
            self.assertIn(words, self.tarry(*serve, "--tls-key", key, status=1).err)

    def test_the_warning_beyond_loopback(self):
        # The wrong --clock ends each start before anything is served.
        for address, options, warns in [
            ("0.0.0.0:0", [], True),
            ("127.0.0.1:0", [], False),
            ("0.0.0.0:0", ["--tls-cert", "server.pem", "--tls-key", "server.key"], False),
        ]:
            ended = self.tarry("serve", "--listen", address, "--clock", "never", *options, status=1)
            self.assertEqual("without TLS" in ended.err, warns, ended)
