"""Camunda's API under /engine-rest."""

import json
import re
import subprocess
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

from flows import element, flow, task
from harness import PATIENCE_S, ROOT, Case, eventually, run_path
from models import document, event, extensions, external, line, node, process, straight
from stores import OnPostgres

ROLES = ["admin", "operator", "viewer", "worker", "approver", "deployer"]
# By who may use them. This is kept by hand, so that a change of the server's table has to be made twice.
ROUTES = {
    "admin operator worker": """POST /external-task/fetchAndLock, POST /external-task/{id}/complete,
        POST /external-task/{id}/failure, POST /external-task/{id}/bpmnError, POST /external-task/{id}/lock,
        POST /external-task/{id}/extendLock, POST /external-task/{id}/unlock,
        GET /execution/{id}/localVariables/{name}/data, GET /process-instance/{id}/variables/{name}/data""",
    "admin operator": """POST /message, POST /signal, POST /condition,
        POST /process-definition/key/{definition}/start, POST /process-definition/{definition}/start""",
    "admin deployer": "POST /deployment/create",
    " ".join(ROLES): "GET /deployment, GET /version",
}


def typed(**values):
    """A pair is a type and a value."""
    pairs = {name: each if isinstance(each, tuple) else (None, each) for name, each in values.items()}
    return {name: {"type": type, "value": value} for name, (type, value) in pairs.items()}


def catch(id, name, trigger="message"):
    return event("intermediateCatchEvent", id, trigger, name)


def mappings(inputs, outputs):
    each = [element("camunda:inputParameter", text, name=name) for name, text in inputs.items()]
    each += [element("camunda:outputParameter", text, name=name) for name, text in outputs.items()]
    return element("camunda:inputOutput", *each)


class RestCase(Case):
    def begin(self, *processes, flows=()):
        self.engine = self.serve(*flows)
        if processes:
            self.engine.post("/v1/definitions", document(*processes))

    def token(self, role, **limits):
        return self.engine.post("/v1/tokens", {"name": role, "role": role, **limits})["token"]

    def rest(self, path, expect=(200, 204), token=None, **body):
        headers = token and {"Authorization": f"Bearer {token}"}
        answer = self.engine.request("POST", "/engine-rest" + path, body, headers)
        self.assertIn(answer.status, (expect,) if isinstance(expect, int) else expect, answer.body)
        return answer.body

    def refusal(self, path, status=400, **body):
        return self.rest(path, status, **body)["message"]

    def start(self, flow, key=None, token=None, **variables):
        path = f"/process-definition/key/{flow}/start"
        return self.rest(path, token=token, businessKey=key, variables=typed(**variables))["id"]

    def fetch(self, *names, worker="w", token=None, max=10, **filters):
        topics = [{"topicName": name, "lockDuration": 60000, **filters} for name in names]
        return self.rest(
            "/external-task/fetchAndLock", token=token, workerId=worker, maxTasks=max, topics=topics
        )

    def act(self, work, verb, expect=204, worker="w", **body):
        return self.rest(f"/external-task/{work['id']}/{verb}", expect, workerId=worker, **body)

    def variables(self, run):
        return self.engine.run(run)["variables"]


class Workers(RestCase):
    def test_camundas_own_client(self):
        lost = line(
            event("boundaryEvent", "lost", "error", "lost", attachedToRef="ship"), node("endEvent", "gone")
        )
        self.begin(straight("order", external("charge", "charge"), external("ship", "ship"), beside=lost))
        other = self.start("order", country="FR")
        arguments = [
            self.engine.url + "/engine-rest/",
            self.token("worker"),
            self.folder / self.write("r.txt", "paid €"),
        ]
        subprocess.run([ROOT / "scripts/setup-web"], check=True)
        command = ["node", ROOT / "web/tests/camunda-worker.js", *arguments]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as worker:
            self.addCleanup(worker.kill)
            eventually(
                lambda: worker.poll() is not None or b"tarry_held_requests 1" in self.engine.get("/metrics")
            )
            run = self.start("order", "A-1", country="DE", order=("Json", '{"price": 3}'))
            seen = json.loads(worker.communicate(timeout=PATIENCE_S)[0])
        self.assertHas(seen, businessKey="A-1", receipt=["r.txt", "paid €"], late=[404, "RestException"])
        self.assertEqual(seen["tries"], [[None, None], [None, None], [2, "bank is down"]])
        self.assertEqual(
            seen["variables"],
            [
                ["country", "string", "DE"],
                ["order", "json", {"price": 3}],
                ["total", "double", 7.5],
                ["count", "integer", 3],
                ["big", "long", 2**40],
                ["paid", "boolean", True],
                ["nothing", "null", None],
                ["at", "date", "2030-05-06T07:08:09.010Z"],
                ["lines", "json", [{"sku": "ä"}]],
            ],
        )
        self.assertEqual(self.engine.trace(run)[-2:], ["gone finished", "run_completed"])
        self.assertHas(self.variables(run), carrier="X", lines=[{"sku": "ä"}])
        self.assertEqual([each["processInstanceId"] for each in self.fetch("charge")], [other])

    def test_locks_belong_to_a_worker_until_another_takes_over(self):
        self.begin(straight("p", external("a", "a"), external("b", "b")))
        run = self.start("p")
        (work,) = self.fetch("a")
        self.assertHas(work, activityId="a", topicName="a", processDefinitionId="p:1:tarry", workerId="w")
        self.assertHas(work, lockExpirationTime="2030-01-01T00:01:00.000+0000", variables={}, retries=None)
        for verb, body in {
            "complete": {},
            "failure": {"retries": 1},
            "bpmnError": {"errorCode": "x"},
            "lock": {"lockDuration": 1},
            "extendLock": {"newDuration": 1},
        }.items():
            self.assertIn("locked by worker 'w'", self.act(work, verb, 400, "v", **body)["message"])
            self.assertIn("does not exist", self.act({"id": "x"}, verb, 404, **body)["message"])
        self.act(work, "extendLock", newDuration=120000)
        self.engine.advance("119s")
        self.assertEqual(self.fetch("a", worker="v"), [])
        self.engine.advance("1s")
        self.assertIn("has expired", self.act(work, "extendLock", 400, newDuration=1)["message"])
        self.assertEqual([each["id"] for each in self.fetch("a", worker=7)], [work["id"]])
        self.act(work, "complete", 400)
        self.engine.advance("1m")
        self.engine.crash_and_restart()
        self.act(work, "complete", worker="7")
        (work,) = self.fetch("b")
        self.engine.advance("1m")
        self.assertEqual(len(self.engine.post("/v1/work/take", {"queue": "b"})["items"]), 1)
        self.act(work, "complete", 400)
        self.act(work, "unlock")
        self.act(work, "lock", worker="u", lockDuration=1000)
        self.act(work, "complete", worker="u")
        self.assertEqual(self.engine.run(run)["status"], "completed")
        self.assertEqual([each["depth"] for each in self.engine.items("/v1/queues")], [0, 0])

    def test_the_worker_counts_its_retries(self):
        self.begin(straight("p", external("a", "a")))
        run = self.start("p", large="x" * 5000)
        (work,) = self.fetch("a")
        self.act(
            work,
            "failure",
            errorMessage="down",
            errorDetails="trace",
            retries=1,
            retryTimeout=90000,
            variables=typed(n=1),
        )
        self.assertIn("last failed with: down", str(self.engine.get(run_path(run, "/explain"))))
        self.engine.advance("89s")
        self.assertEqual(self.fetch("a"), [])
        poll = {"workerId": "w", "maxTasks": 1, "asyncResponseTimeout": 50000}
        poll["topics"] = [{"topicName": name, "lockDuration": 1000} for name in "xa"]
        held = self.engine.send("POST", "/engine-rest/external-task/fetchAndLock", poll)
        eventually(lambda: b"tarry_held_requests 1" in self.engine.get("/metrics"))
        self.engine.advance("1s")
        (again,) = self.engine.receive(held).body
        self.assertHas(again, id=work["id"], retries=1, errorMessage="down", errorDetails="trace")
        self.assertEqual([each["value"] for each in again["variables"].values()], ["x" * 5000, 1])
        self.act(again, "failure", errorMessage="still down", retries=0, variables=typed(n=2))
        self.assertHas(self.engine.run(run)["error"], message="still down", code="worker_failed")
        self.assertHas(self.variables(run), n=2)
        self.assertNotIn("lapsed", str(self.engine.history(run)))
        self.engine.steer(run, "retry")
        self.assertHas(self.fetch("a")[0], retries=None)
        self.assertEqual(self.rest("/external-task/fetchAndLock", **{**poll, "asyncResponseTimeout": 20}), [])

    def test_topics_and_filters(self):
        self.begin(straight("p", external("t", "a"), c_versionTag="old"), straight("q", external("t", "b")))
        runs = [self.start("p", "k0", n=1, on=True, large="x" * 5000)]
        self.engine.post("/v1/definitions", document(straight("p", external("t", "a"), c_versionTag="new")))
        runs += [self.start("q", "k1", n=12, on=1), self.start("p", "k2", n="1", inner=("Json", '{"n": 1}'))]
        for filters, expected in [
            ({}, [0, 1, 2]),
            ({"max": 2}, [0, 1]),
            ({"max": 0}, []),
            ({"businessKey": "k1"}, [1]),
            ({"processDefinitionKey": "p"}, [0, 2]),
            ({"processDefinitionKeyIn": ["q", "r"], "withoutTenantId": True}, [1]),
            ({"processDefinitionId": "p:2:tarry"}, [2]),
            ({"processDefinitionIdIn": ["p:1:tarry", "q:1:tarry"], "processDefinitionKey": "q"}, [1]),
            ({"processDefinitionVersionTag": "old"}, [0]),
            ({"processVariables": {"n": 1}}, [0]),
            ({"processVariables": {"on": True}}, [0]),
            ({"processVariables": {"n": "1", "on": True}}, []),
            ({"processVariables": {}, "variables": None, "tenantIdIn": None, "unknown": 1}, [0, 1, 2]),
            ({"token": self.token("worker", flows=["q"])}, [1]),
        ]:
            found = self.fetch("a", "b", "a", **filters)
            self.assertEqual([runs.index(each["processInstanceId"]) for each in found], expected, filters)
            for each in found:
                self.act(each, "unlock")
        with ThreadPoolExecutor(6) as pool:
            taken = sum(pool.map(lambda n: self.fetch("a", "b", worker=n, max=1), range(6)), [])
        self.assertCountEqual([each["processInstanceId"] for each in taken], runs)
        work = next(each for each in taken if each["topicName"] == "a")
        for token in self.token("worker", queues=["b"]), self.token("worker", flows=["q"]):
            for verb in "complete", "unlock":
                self.act(work, verb, 404, work["workerId"], token=token)
        asked = {"workerId": "w", "maxTasks": 1, "topics": [{"topicName": "a", "lockDuration": 1}]}
        path = "/external-task/fetchAndLock"
        self.assertIn(
            "not among the queues", self.refusal(path, 403, token=self.token("worker", queues=["b"]), **asked)
        )
        for wrong, words in [
            ({"workerId": None}, "workerId"),
            ({"asyncResponseTimeout": 1800001}, "1,800,000"),
            ({"topics": [{"topicName": "a"}]}, "lockDuration is missing"),
            ({"topics": [{**asked["topics"][0], "tenantIdIn": ["t"]}]}, "no tenants"),
        ]:
            self.assertIn(words, self.refusal(path, **{**asked, **wrong}))

    def test_local_variables_and_properties(self):
        properties = element("camunda:properties", element("camunda:property", name="x", value="y"))
        mapped = extensions(mappings({"sum": "${n + 1}"}, {"out": "${mine}"}), properties)
        native = flow("f", task("worker", "w", queue="f", input="[1]"))
        self.begin(straight("p", external("a", "a", mapped), external("b", "b")), flows=[native])
        run = self.start("p", n=1)
        (work,) = self.fetch("a", localVariables=True, includeExtensionProperties=True)
        self.assertEqual((list(work["variables"]), work["extensionProperties"]), (["sum"], {"x": "y"}))
        self.act(work, "complete", localVariables=typed(mine="m"))
        (work,) = self.fetch("b", variables=["out", "absent"])
        self.assertEqual(list(work["variables"]), ["out"])
        self.act(work, "complete", localVariables=typed(lost=1))
        self.assertEqual(self.variables(run), {"n": 1, "out": "m"})
        run = self.start("f")
        (work,) = self.fetch("f", deserializeValues=True)
        self.assertEqual(work["variables"]["input"]["value"], [1])
        self.act(work, "complete", variables=typed(n=1))
        self.assertEqual(self.variables(run), {"w_output": {"n": 1}})

    def test_variables_keep_their_types(self):
        self.begin(straight("p", external("a", "a"), external("b", "b")))
        pojo = {"objectTypeName": "shop.Order", "serializationDataFormat": "application/json"}
        java = {
            "objectTypeName": "shop.Cart",
            "serializationDataFormat": "application/x-java-serialized-object",
        }
        cases = {  # the type, Camunda's value, its valueInfo, and tarry's value
            "long": ("Long", 5, {}, 5),
            "short": ("Short", -7, {}, -7),
            "double": ("Double", 2.0, {}, 2),
            "date": ("Date", "2030-02-03T04:05:06.007+0000", {}, "2030-02-03T04:05:06.007Z"),
            "json": ("Json", '"text"', {}, "text"),
            "xml": ("Xml", "<a/>" * 2000, {}, "<a/>" * 2000),
            "pojo": ("Object", '{"id":1}', pojo, {"id": 1}),
            "java": ("Object", "rO0AB", java, "rO0AB"),
            "bytes": ("Bytes", "AAH/", {}, "AAH/"),
        }
        given = {name: dict(zip(("type", "value", "valueInfo"), case)) for name, case in cases.items()}
        file = {"type": "file", "value": "AAE=", "valueInfo": {"filename": "a.bin", "mimeType": "image/png"}}
        started = self.rest(
            "/process-definition/key/p/start", variables={**given, "file": file}, withVariablesInReturn=True
        )
        self.assertHas(started["variables"], **given)
        self.assertHas(self.variables(started["id"]), **{name: case[3] for name, case in cases.items()})
        token = self.token("worker")
        data = f"/engine-rest/process-instance/{started['id']}/variables/file/data"
        self.assertEqual(
            self.engine.request("GET", data, headers={"Authorization": f"Bearer {token}"}).status, 404
        )
        (work,) = self.fetch("a")
        self.assertHas(work["variables"], **given)
        self.assertIsInstance(work["variables"]["double"]["value"], float)
        self.assertEqual(
            self.engine.request("GET", data, headers={"Authorization": f"Bearer {token}"}).body, b"\0\1"
        )
        for wrong in (
            ("Integer", 2**31),
            ("Long", 1.5),
            ("Date", "soon"),
            ("Json", "{"),
            ("File", "?"),
            ("Boolean", 7),
            ("Odd", 1),
        ):
            self.assertIn(wrong[0], self.act(work, "complete", 400, variables=typed(v=wrong))["message"])
        self.assertIn("must be like", self.act(work, "complete", 400, variables={"v": 1})["message"])
        self.act(
            work, "complete", variables=typed(long=("integer", "6"), day=("Date", "2030-02-03T04:05:06+0100"))
        )
        after = {
            name: (each["type"], each["value"]) for name, each in self.fetch("b")[0]["variables"].items()
        }
        self.assertHas(
            after, long=("Integer", 6), short=("Short", -7), day=("Date", "2030-02-03T03:05:06.000+0000")
        )


class WorkersOnPostgres(Workers, OnPostgres):
    def test_a_long_poll_gets_the_work_of_another_engine(self):
        self.begin(straight("p", external("a", "a"), catch("c", "paid")))
        other = self.serve()
        topics = [{"topicName": name, "lockDuration": 1000} for name in "xa"]
        poll = {"workerId": "w", "maxTasks": 1, "asyncResponseTimeout": 50000, "topics": topics}
        held = other.send("POST", "/engine-rest/external-task/fetchAndLock", poll)
        eventually(lambda: b"tarry_held_requests 1" in other.get("/metrics"))
        run = self.start("p", "k")
        self.act(*other.receive(held).body, "complete")
        other.post("/engine-rest/message", {"messageName": "paid", "businessKey": "k"}, expect=204)
        self.assertEqual(self.engine.run(run)["status"], "completed")


class Messages(RestCase):
    def send(self, name="paid", expect=(200, 204), **body):
        return self.rest("/message", expect, messageName=name, **body)

    def ended(self, runs):
        return [index for index, run in enumerate(runs) if self.engine.run(run)["status"] == "completed"]

    def test_correlation(self):
        self.begin(straight("p", catch("c", "paid")), straight("q", catch("c", "paid")))
        runs = [
            self.start("p", "k0"),
            self.start("p"),
            self.start("p", n=1, text='"ä"'),
            self.start("p", n=12),
        ]
        runs += [self.start("p", inner=("Json", '{"n": 1}')), self.start("q", "k0")]
        self.assertIn("single execution. 6 executions match", self.send(expect=400)["message"])
        for miss in ({"businessKey": "k1"}, {"processInstanceId": "x"}, {"correlationKeys": typed(n="1")}):
            self.assertIn(
                "No process definition or execution matches", self.send(expect=400, **miss)["message"]
            )
        self.assertEqual(self.send("other", all=True, resultEnabled=True), [])
        self.send(
            businessKey="k0",
            token=self.token("operator", flows=["p"]),
            processVariables=typed(sum=("Long", 5)),
        )
        self.assertEqual(self.ended(runs), [0])
        self.assertHas(self.variables(runs[0]), sum=5)
        self.send(processInstanceId=runs[1], withoutTenantId=True)
        keys = typed(n=("Long", 1), text='"ä"')
        (result,) = self.send(correlationKeys=keys, resultEnabled=True, variablesInResultEnabled=True)
        self.assertHas(result, resultType="Execution", processInstance=None)
        self.assertHas(result["execution"], processInstanceId=runs[2], ended=True)
        self.assertEqual(list(result["variables"]), ["n", "text"])
        self.assertEqual(self.ended(runs), [0, 1, 2])
        self.assertEqual(
            [each["execution"]["id"] for each in self.send(all=True, resultEnabled=True)], runs[3:]
        )
        self.assertEqual(self.engine.run(self.start("p", "k1"))["status"], "waiting")  # nothing was kept

    def test_one_instance_of_many_and_one_winner_of_a_race(self):
        loop = element(
            "multiInstanceLoopCharacteristics",
            **{"camunda:collection": "${ids}", "camunda:elementVariable": "id"},
        )
        receive = node("receiveTask", "r", loop, messageRef="message_paid")
        race = "".join(
            node("sequenceFlow", f"to{id}", sourceRef="g", targetRef=id) + catch(id, id) for id in "ab"
        )
        self.begin(straight("many", receive), straight("race", node("eventBasedGateway", "g"), beside=race))
        run = self.start("many", ids=("Json", '["x", "y", "z"]'))
        self.send(localCorrelationKeys=typed(id="y"))
        self.assertEqual([each["pass"] for each in self.engine.run(run)["executing"]], [[0], [2]])
        runs = [self.start("race") for _ in range(5)]
        with ThreadPoolExecutor(10) as pool:
            bodies = [{"messageName": name, "processInstanceId": run} for run in runs for name in "ab"]
            answers = list(
                pool.map(lambda body: self.engine.request("POST", "/engine-rest/message", body), bodies)
            )
        self.assertEqual([a.status + b.status for a, b in zip(answers[::2], answers[1::2])], [204 + 400] * 5)

    def test_starts(self):
        hot = element("conditionalEventDefinition", element("condition", "${heat > 90}"))
        self.begin(
            process("p", line(event("startEvent", "s", "message", "paid"), catch("c", "paid"))),
            *(process(name, event("startEvent", "s", "message", "twice")) for name in "qr"),
            process("alarm", line(event("startEvent", "s", "signal", "fire"), catch("c", "out", "signal"))),
            process("heat", node("startEvent", "s", hot)),
        )
        file = {"type": "File", "value": "aGk=", "valueInfo": {"filename": "a.txt"}}
        token = self.token("operator", flows=["p"])
        (result,) = self.send(businessKey="k", resultEnabled=True, processVariables={"f": file}, token=token)
        self.assertHas(result["processInstance"], businessKey="k", definitionId="p:1:tarry", ended=False)
        run = result["processInstance"]["id"]
        self.send(businessKey="k")
        self.assertEqual(self.ended([run]), [0])
        self.engine.advance("2d")
        self.assertEqual(self.engine.get("/v1/files/" + self.variables(run)["f"]["id"]), b"hi")
        self.send(expect=400, processInstanceId=run)
        self.assertIn("2 process definitions match", self.send("twice", 400)["message"])
        self.assertIn("No process definition", self.send("twice", 400, token=token)["message"])
        self.assertEqual(len(self.send("twice", all=True, resultEnabled=True)), 2)
        for n in range(3):
            self.rest("/signal", name="fire", variables=typed(n=n))
        runs = [each["id"] for each in self.engine.items("/v1/runs", flow="alarm", order="asc")]
        self.rest("/signal", name="out", token=token)
        self.rest("/signal", name="out", executionId=runs[1])
        self.assertEqual(self.ended(runs), [1])
        self.assertIn("has not subscribed", self.refusal("/signal", 404, name="out", executionId=runs[1]))
        self.rest("/signal", name="out")
        self.assertEqual([self.variables(run)["n"] for run in runs], self.ended(runs))
        self.assertEqual(self.rest("/condition", variables=typed(heat=1)), [])
        self.assertEqual(self.rest("/condition", variables=typed(heat=99), token=token), [])
        (started,) = self.rest("/condition", variables=typed(heat=99), businessKey="b")
        self.assertHas(started, definitionKey="heat", businessKey="b")


class ManyWaits(RestCase):
    def test_a_key_is_found_among_more_than_may_match(self):
        loop = {"camunda:collection": "${ids}", "camunda:elementVariable": "id"}
        each = element("multiInstanceLoopCharacteristics", **loop)
        self.begin(straight("p", node("receiveTask", "r", each, messageRef="message_paid")))
        self.start("p", ids=[1, *range(10000, 11001)])
        self.assertIn("over 1,000", self.refusal("/message", messageName="paid", all=True))
        self.rest("/message", messageName="paid", localCorrelationKeys=typed(id=1))


class MessagesOnPostgres(Messages, OnPostgres):
    pass


class Tools(RestCase):
    def deploy(self, files, token=None, **fields):
        parts = [
            (f'name="{name}"', text.encode()) for name, text in {"deployment-name": "shop", **fields}.items()
        ]
        parts += [(f'name="{name}"; filename="{name}"', content) for name, content in files.items()]
        body = b"".join(
            f"--b\r\nContent-Disposition: form-data; {head}\r\n\r\n".encode() + content + b"\r\n"
            for head, content in parts
        )
        password = b64encode(f"demo:{token or self.engine.token}".encode()).decode()
        headers = {"Content-Type": "multipart/form-data; boundary=b", "Authorization": f"Basic {password}"}
        return self.engine.request("POST", "/engine-rest/deployment/create", body + b"--b--\r\n", headers)

    def test_what_camunda_modeler_does(self):
        self.begin()
        self.assertEqual(self.engine.get("/engine-rest/deployment?maxResults=0"), [])
        self.assertRegex(self.engine.get("/engine-rest/engine/default/version")["version"], r"^7\.\d+\.\d+$")
        script = node(
            "scriptTask", "s", element("script", "execution.setVariable('n', 1)"), scriptFormat="javascript"
        )
        model = document(straight("shop", script, node("userTask", "t", name="Prüfen")), straight("aside"))
        latin = ('<?xml version="1.0" encoding="ISO-8859-1"?>' + model).encode("latin-1")
        token = self.token("deployer")
        for _ in range(2):
            deployed = self.deploy({"shop.bpmn": latin}, token, **{"enable-duplicate-filtering": "true"}).body
            self.assertEqual(list(deployed["deployedProcessDefinitions"]), ["shop:1:tarry", "aside:1:tarry"])
        rows = self.engine.items("/v1/audit", action="deploy")
        self.assertEqual([(row["by"], row["reason"]) for row in rows], [("deployer", "shop")] * 2)
        started = self.rest("/process-definition/shop:1:tarry/start", withVariablesInReturn=True)
        self.assertEqual(started["variables"]["n"]["value"], 1)
        self.assertEqual(self.engine.items("/v1/approvals")[0]["title"], "Prüfen")
        self.assertIn("only the newest", self.refusal("/process-definition/shop:7:tarry/start", 404))
        self.assertIn("no flow", self.refusal("/process-definition/key/none/start", 404))
        self.refusal("/process-definition/key/shop/start", 403, token=self.token("operator", flows=["aside"]))
        refused = self.deploy({"bad.bpmn": model.replace("javascript", "groovy").encode()})
        self.assertEqual((refused.status, refused.body["type"]), (400, "ParseException"))
        self.assertRegex(
            refused.body["message"], r"^ENGINE-09005 .*\n\* s: a script in groovy.* bad.bpmn \| line 1"
        )
        self.assertHas(refused.body["details"]["bad.bpmn"]["errors"][0], mainElementId="s", line=1)
        self.assertIn("a.form cannot run", self.deploy({"shop.bpmn": latin, "a.form": b"{}"}).body["message"])
        self.assertIn("no tenants", self.deploy({"shop.bpmn": latin}, **{"tenant-id": "t"}).body["message"])
        self.assertEqual(
            self.deploy({"shop.bpmn": latin}, self.token("deployer", flows=["shop"])).status, 403
        )

    def test_a_flow_with_declared_inputs_takes_typed_values(self):
        self.begin(flows=['<flow name="count"><input name="n" type="number"/></flow>'])
        run = self.rest("/process-definition/key/count/start", variables={"n": {"type": "Long", "value": 3}})
        self.assertEqual(self.variables(run["id"]), {"n": 3})

    def test_every_route_against_every_role(self):
        self.begin()
        allowed = {
            " ".join(route.split()): roles.split()
            for roles, routes in ROUTES.items()
            for route in routes.split(",")
        }
        unknown = self.engine.get("/engine-rest/history/process-instance", expect=404)
        self.assertIn("is not offered", unknown["message"])
        self.assertCountEqual(unknown["offered"], allowed)
        tokens = {role: self.token(role) for role in ROLES}
        for route, roles in allowed.items():
            method, path = re.sub(r"{\w+}", "x", route).split()

            def ask(authorization):
                return self.engine.request(
                    method, "/engine-rest" + path, None, {"Authorization": authorization}
                )

            statuses = {role: ask(f"Bearer {token}").status for role, token in tokens.items()}
            self.assertEqual([role for role, status in statuses.items() if status != 403], roles, route)
            self.assertLessEqual(set(statuses.values()), {200, 400, 403, 404})
            for wrong in (None, "Basic ?", "Basic " + b64encode(b"demo:demo").decode(), "Bearer tarry_x"):
                answer = ask(wrong)
                self.assertEqual((answer.status, answer.body["type"]), (401, "AuthorizationException"))
        self.assertEqual(answer.headers["WWW-Authenticate"], 'Basic realm="tarry"')
        browser = {"Authorization": None, "User-Agent": "Mozilla/5.0"}
        self.assertEqual(
            self.engine.request("GET", "/engine-rest", None, browser).headers["WWW-Authenticate"], "Bearer"
        )
        basic = {"Authorization": "Basic " + b64encode(f"a:{self.engine.token}".encode()).decode()}
        self.assertEqual(self.engine.request("GET", "/v1/me", None, basic).status, 401)
