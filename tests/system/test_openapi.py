"""/openapi.json: it is valid and whole, and a client that is generated from it works."""

import json
import re
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import jsonschema

from contract import operations
from flows import flow, task
from harness import ROOT, Case
from mail_server import MailServer
from test_least_privilege import DOOM, ROUTES, busy_flow

# For the routes that test_least_privilege.py only sees refused.
BODIES = {
    "POST /approve/{id}/{signature}": "decision=approved",
    "POST /v1/clock": {"advance": "0s"},
    "PUT /v1/records/{table}/{id}": {"n": 2},
    "PATCH /v1/records/{table}/{id}": {"n": 3},
}


class Description(Case):
    def setUp(self):
        super().setUp()
        self.engine = self.serve()
        self.description = self.engine.get("/openapi.json")

    def test_it_is_valid(self):
        # The schema of 3.0 fits all that is used here, apart from the schemas within, which 3.1 leaves to
        # JSON Schema.
        self.assertRegex(self.description["openapi"], r"^3\.1\.\d+$")
        schema = json.loads(Path("/usr/share/openapi-specification/schemas/v3.0/schema.json").read_text())
        schema["definitions"]["Schema"] = {"not": {"required": ["$ref"]}}
        jsonschema.Draft4Validator(schema).validate({**self.description, "openapi": "3.0.0"})
        schemas = list(self.description["components"]["schemas"].values())
        for (_, path), operation in operations(self.description).items():
            in_path = [p["name"] for p in operation["parameters"] if p["in"] == "path"]
            self.assertCountEqual(in_path, re.findall(r"{(\w+)}", path))
            bodies = [operation.get("requestBody", {"content": {}}), *operation["responses"].values()]
            schemas += [each["schema"] for body in bodies for each in body["content"].values()]
            schemas += [parameter["schema"] for parameter in operation["parameters"]]
        for each in {json.dumps(each): each for each in schemas}.values():
            jsonschema.Draft202012Validator.check_schema(each)

    def test_it_has_every_route_of_the_server(self):
        table = re.findall(r'{"([A-Z*]+)", "(/\S*)",', (ROOT / "src/server/routes.c").read_text())
        routes = [(method.replace("*", "POST"), path) for method, path in table]
        self.assertCountEqual(operations(self.description), routes)

    def test_each_operation_has_a_name_and_says_what_it_takes_and_gives(self):
        names = []
        for route, operation in operations(self.description).items():
            self.assertIn("operationId", operation, f"{route} needs a row in src/server/openapi/contracts.c")
            self.assertNotIn('"items": {}', json.dumps(operation), "its contract must give each list a shape")
            names.append(operation["operationId"])
        self.assertCountEqual(names, set(names))
        named = re.findall(r'"#/components/schemas/(\w+)"', json.dumps(self.description))
        self.assertEqual(set(named) | {"Paging"}, set(self.description["components"]["schemas"]))

    def test_an_answer_that_differs_is_found(self):
        answer = self.engine.request("GET", "/v1/me")
        for change, fault in [
            ({"grants": [{"role": "admin", "flows": None, "new": 1}]}, r"grants\[\].new is not described"),
            ({"grants": [{"role": "admin"}]}, "lacks flows"),
            ({"role": "king"}, "role is none of its words"),
            ({"queues": [1]}, r"queues\[\] is not of the type string"),
            ({"expires_at": "soon"}, "expires_at is no time"),
        ]:
            with self.assertRaisesRegex(AssertionError, fault):
                self.engine.contract.check("GET", "/v1/me", answer._replace(body={**answer.body, **change}))
        with self.assertRaisesRegex(AssertionError, "has no 201"):
            self.engine.contract.check("GET", "/v1/me", answer._replace(status=201))

    def test_a_generated_client_compiles_and_runs(self):
        modules = ROOT / "web/node_modules"
        (self.folder / "node_modules").symlink_to(modules)
        self.write("openapi.json", json.dumps(self.description))
        self.write("client.mts", (Path(__file__).parent / "generated_client.mts").read_text())
        options = {"strict": True, "skipLibCheck": True, "module": "nodenext", "types": []}
        self.write("tsconfig.json", json.dumps({"compilerOptions": options, "files": ["client.mts"]}))
        for command in (
            [modules / ".bin/openapi-typescript", "openapi.json", "--output", "api.d.ts"],
            [modules / ".bin/tsc"],
        ):
            done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        script = "import('./client.mjs').then((m) => m.main(...process.argv.slice(1))).then(console.log)"
        command = ["node", "--eval", script, self.engine.url, self.engine.token]
        report = json.loads(subprocess.check_output(command, cwd=self.folder))
        expected = {"status": "completed", "output": 42, "events": 5, "refusal": 'there is no run "none"'}
        self.assertEqual(report, expected)


class Tour(Case):
    """Every operation succeeds once. The bodies and their order are those of test_least_privilege.py."""

    def prepare(self):
        mail = MailServer(self)
        ask = task("approval", "ask", '<on result="rejected"/>', approvers="eve@example.org")
        engine = self.engine = self.serve(
            busy_flow("shop"), flow("fails", DOOM), flow("mails", ask), arguments=mail.options()
        )
        file = engine.post("/v1/files", "bytes", name="scan")
        engine.signal("shop_signal")
        engine.start("shop_flow", {"scan": file}, id="run")
        engine.start("fails")
        engine.start("mails")
        engine.call("PUT", "/v1/records/x/x", {"n": 1})
        self.leases = engine.post("/v1/work/take", {"queue": "shop_queue", "max": 2})["items"]
        self.things = {
            "runs/{id}": "run",
            "bulk/{id}": engine.post("/v1/bulk", {"action": "retry", "flow": "fails"})["id"],
            "approvals/{id}": engine.items("/v1/approvals", run="run")[0]["id"],
            "tokens/{id}": engine.post("/v1/tokens", {"name": "n", "role": "viewer"})["id"],
            "files/{id}": file["id"],
            "files/{file}": file["id"],
            "flows/{name}": "shop_flow",
            "hooks/{flow}": "shop_flow",
            "definitions/{kind}/{name}": "flow/fails",
            "releases/{release}": "1",
        }
        engine.advance()
        link = re.search(r"http\S+", mail.mails[0].get_content())[0]
        self.things["approve/{id}/{signature}"] = urlsplit(link).path.removeprefix("/approve/")

    def visit(self, method, pattern):
        row = ROUTES[f"{method} {pattern}"]
        body = BODIES.get(f"{method} {pattern}", row[1] if isinstance(row, tuple) else None)
        body = body and (json.dumps(body) if isinstance(body, dict) else body).replace("{side}", "shop")
        path = pattern
        for part, thing in {**self.things, "work/{id}": self.leases[pattern.endswith("fail")]["id"]}.items():
            path = path.replace(part, f"{part.partition('/')[0]}/{thing}")
        path = re.sub(r"{\w+}", "x", path)
        if method == "GET" and body:
            path, body = f"{path}?{body}", None
        return self.engine.request(method, path, body, {"Accept-Language": "de"})

    def test_every_operation_gives_what_it_says(self):
        self.prepare()
        description = self.engine.get("/openapi.json")
        described = operations(description)
        self.assertCountEqual([tuple(route.split()) for route in ROUTES], described)
        for method, pattern in map(str.split, ROUTES):
            with self.subTest(f"{method} {pattern}"):
                answer = self.visit(method, pattern)
                self.assertLess(answer.status, 300, answer.body)
                content = described[method, pattern]["responses"][str(answer.status)]["content"]
                if "application/json" in content:
                    schema = {
                        **content["application/json"]["schema"],
                        "components": description["components"],
                    }
                    jsonschema.Draft202012Validator(schema).validate(answer.body)
