"""The user tasks and start events of processes."""

import re
from urllib.parse import urlsplit

from flows import element, flow, on, task
from harness import Case
from models import document, event, extensions, line, node, process, straight
from stores import OnPostgres


def field(id, type, *children, **attributes):
    return node("camunda:formField", id, *children, type=type, **attributes)


def constraints(**all):
    each = [element("camunda:constraint", name=name, config=config) for name, config in all.items()]
    return element("camunda:validation", *each)


def form(*fields):
    return extensions(element("camunda:formData", *fields))


def performer(kind, text):
    return element(kind, element("resourceAssignmentExpression", element("formalExpression", text)))


REVIEW = node(
    "userTask",
    "review",
    element("documentation", "Asked for by ${requester}."),
    form(
        field("amount", "long", constraints(required="", min=1, max=500), label="Amount"),
        field("urgent", "boolean"),
        field(
            "centre", "enum", *(node("camunda:value", id, name=id.upper()) for id in "ab"), defaultValue="b"
        ),
        field("day", "date", defaultValue="31/12/2030"),
        field("note", "string", constraints(maxlength=5)),
        field("requester", "string", constraints(readonly=""), label="From"),
    ),
    name="Review\n${item}",
    c_assignee="${reviewer}",
    c_dueDate="P2D",
)


class UserTasks(Case):
    def deploy(self, *processes, **namespaces):
        return self.engine.post("/v1/definitions", document(*processes, **namespaces))

    def open(self, run):
        return self.engine.items("/v1/approvals", run=run["id"], state="requested")

    def complete(self, request, token=None, decision="completed", **fields):
        headers = token and {"Authorization": f"Bearer {token}"}
        body = {"decision": decision, "fields": fields}
        return self.engine.request("POST", f"/v1/approvals/{request['id']}", body, headers)

    def test_a_form_is_filled_in_and_becomes_variables(self):
        self.engine = self.serve(flow("ask", task("approval", "a", on("rejected"), approvers="ann")))
        self.deploy(straight("buy", REVIEW))
        given = {"reviewer": "ann", "requester": "rita", "item": "a desk", "amount": 120, "note": [1]}
        run = self.engine.start("buy", given)
        self.engine.crash_and_restart()
        (request,) = self.open(run)
        self.assertHas(request, is_task=True, approver="ann", title="Review a desk", until=None)
        self.assertHas(request, details="Asked for by rita.\nFrom: rita", due="2030-01-03T00:00:00.000Z")
        defaults = {each["name"]: each.get("default") for each in request["form"]}
        self.assertEqual(defaults, dict(amount=120, urgent=False, centre="b", day="2030-12-31", note=None))
        self.engine.advance("3d")
        self.assertIn("ann to complete the task", str(self.engine.get(f"/v1/runs/{run['id']}/explain")))
        for fields, words in [
            ({"amount": ""}, "must be filled in"),
            ({"amount": 1.5}, "without a fraction"),
            ({"amount": 0}, "at least 1"),
            ({"amount": 501}, "at most 500"),
            ({"note": "äöüäöü"}, "at most 5 characters"),
            ({"centre": "c"}, "one of a, b"),
            ({"requester": "me"}, "there is no field"),
            ({"decision": "rejected"}, "is a task"),
        ]:
            refusal = self.complete(request, **fields)
            self.assertEqual(refusal.status, 422)
            self.assertIn(words, refusal.body["detail"])
        self.assertHas(self.complete(request, amount="500", urgent="true").body, state="completed")
        self.assertEqual(self.complete(request).status, 409)
        ended = self.engine.outcome(run)
        self.assertEqual(ended["status"], "completed")
        self.assertHas(ended["variables"], amount=500, urgent=True, centre="b", day="2030-12-31", note=None)
        (row,) = self.engine.items("/v1/audit", action="decide")
        self.assertHas(row["details"], decision="completed", task="review")
        (approval,) = self.open(self.engine.start("ask"))
        self.assertIn("is an approval", self.complete(approval).body["detail"])

    def test_whom_it_is_for(self):
        self.engine = self.serve()
        candidates = dict(c_candidateUsers="bob, ${who}", c_candidateGroups="${groups}")
        zeebe = element("zeebe:assignmentDefinition", assignee="cy", candidateGroups="x")
        resource = element("potentialOwner", element("resourceRef", "clerks"))
        cases = {
            "assigned": (node("userTask", "t", c_assignee="${who}", **candidates), ["ann"]),
            "offered": (
                node("userTask", "t", c_assignee="${no}", **candidates),
                ["bob", "ann", "group:x", "group:y"],
            ),
            "performed": (node("userTask", "t", performer("humanPerformer", "di")), ["di"]),
            "owned": (
                node("userTask", "t", performer("potentialOwner", "user(ed), group(x), y"), resource),
                ["ed", "group:x", "group:y", "group:Clerks"],
            ),
            "zeebe": (node("userTask", "t", extensions(zeebe)), ["cy"]),
            "open": (node("userTask", "t"), ["group:*"]),
        }
        requests = {}
        for name, (user_task, approvers) in cases.items():
            namespaces = {"zeebe": "http://camunda.org/schema/zeebe/1.0"} if name == "zeebe" else {}
            self.deploy(node("resource", "clerks", name="Clerks"), straight(name, user_task), **namespaces)
            requests[name] = self.open(
                self.engine.start(name, {"who": "ann", "no": None, "groups": ["x", "y"]})
            )
            self.assertEqual([each["approver"] for each in requests[name]], approvers)
        bob = self.engine.post("/v1/tokens", {"name": "bob", "role": "approver"})["token"]
        seen = self.engine.request("GET", "/v1/approvals", headers={"Authorization": f"Bearer {bob}"}).body
        self.assertEqual([each["flow"] for each in seen["items"]], ["offered", "open"])
        self.assertEqual(self.complete(requests["assigned"][0], bob).status, 403)
        self.assertHas(self.complete(requests["open"][0], bob, any={"a": 1}).body, decided_by="bob")
        self.assertHas(self.engine.outcome(requests["open"][0]["run"])["variables"], any={"a": 1})
        self.engine.post(f"/v1/approvals/{requests['offered'][2]['id']}/reassign", {"approver": "bob"})
        self.assertEqual(self.complete(requests["offered"][2], bob).status, 200)
        states = [
            each["state"] for each in self.engine.items("/v1/approvals", run=requests["offered"][0]["run"])
        ]
        self.assertEqual(states, ["not_required", "not_required", "completed", "not_required"])

    def test_a_boundary_event_withdraws_it(self):
        self.engine = self.serve()
        timer = element("timerEventDefinition", element("timeDuration", "PT1H"))
        late = node("boundaryEvent", "late", timer, attachedToRef="t")
        self.deploy(straight("p", node("manualTask", "m"), node("userTask", "t"), beside=late))
        (request,) = self.open(self.engine.start("p"))
        self.engine.advance("1h")
        self.assertIn("it is cancelled", self.complete(request).body["detail"])


class UserTasksOnPostgres(UserTasks, OnPostgres):
    pass


class Commands(Case):
    def test_the_mailed_page_completes_it(self):
        engine = self.serve()
        engine.post("/v1/definitions", document(straight("buy", REVIEW)))
        run = engine.start("buy", {"reviewer": "ann@example.org", "requester": "rita", "item": "a desk"})
        path = urlsplit(engine.items("/v1/events", name="approval.requested")[0]["parm2"]).path
        page = engine.get(path).decode()
        self.assertIn("Task · For ann@example.org", page)
        self.assertEqual(re.findall("<button name.*?>(.*?)<", page), ["Complete the task"])
        engine.post(path, "decision=rejected&field.amount=3", expect=422)
        for _ in range(2):
            self.assertIn(b"You have completed", engine.post(path, "decision=approved&field.amount=3"))
        self.assertHas(engine.outcome(run)["variables"], amount=3)

    def test_the_command_line_and_scenarios_complete_it(self):
        self.write("buy.bpmn", document(straight("buy", REVIEW)))
        given = '{"reviewer": "ann", "requester": "rita", "item": "a desk"}'
        self.tarry("deploy", "buy.bpmn")
        self.tarry("start", "buy", "--input", given)
        (request,) = self.tarry("approvals", "--json").json()["items"]
        self.assertIn("to complete", self.tarry("approvals").out)
        self.assertIn("is a task", self.tarry("reject", request["id"], status=1).err)
        done = self.tarry("complete", request["id"], "amount=7", "--comment", "fine")
        self.assertIn("admin has completed for ann: Review a desk", done.out)
        self.assertIn("admin has completed the task: fine", self.tarry("history", request["run"]).out)
        steps = f"""<start flow="buy">{given}</start>
            <complete task="review" by="bob" refused="only the requests to bob"/>
            <complete fields='{{"amount": 7}}'/><expect-variable name="amount">7</expect-variable>"""
        scenarios = f'<scenarios><scenario name="s">{steps}</scenario></scenarios>'
        self.tarry("test", self.write("buy.test.xml", scenarios))

    def test_what_cannot_run_is_told(self):
        timer = element("timerEventDefinition", element("timeCycle", "${cycle}"))
        nodes = {
            "no form is shown at a start": node("startEvent", "a", c_formKey="x"),
            "cannot be shown; give the task form fields": node("userTask", "b", c_formKey="embedded:x.html"),
            "type custom cannot be shown": node("userTask", "c", form(field("f", "custom"))),
            "validator cannot be checked": node(
                "userTask", "d", form(field("f", "long", constraints(validator="J")))
            ),
            "the default of f": node("userTask", "e", form(field("f", "long", defaultValue="many"))),
            "declared twice": node("userTask", "f", form(field("g", "long"), field("g", "long"))),
            "dueDate": node("userTask", "g", c_dueDate="tomorrow"),
            "no priority": node("userTask", "h", c_priority="5"),
        }
        model = process("p", line(*nodes.values()), node("startEvent", "i", timer))
        found = self.serve().post("/v1/definitions", document(model), expect=422)["diagnostics"]
        messages = {each["task"]: each["message"] for each in found}
        for id, words in zip("abcdefghi", [*nodes, "starts is fixed"]):
            self.assertIn(words, messages[id])


def timer_start(id, kind, time):
    return node("startEvent", id, element("timerEventDefinition", element(kind, time)))


def conditional_start(id, condition):
    return node("startEvent", id, element("conditionalEventDefinition", element("condition", condition)))


class Starts(Case):
    def deploy(self, *starts):
        """Each start leads to a user task whose id is its own in capitals."""
        lines = [line(start, node("userTask", start.split('id="')[1][0].upper())) for start in starts]
        self.engine.post("/v1/definitions", document(process("p", *lines)))

    def begun(self):
        self.engine.advance()
        return "".join(each["task"] for each in self.engine.items("/v1/approvals"))

    def test_timers(self):
        self.engine = self.serve()
        timers = [
            timer_start("a", "timeCycle", "R3/PT2H"),
            timer_start("b", "timeDuration", "PT3H"),
            timer_start("c", "timeDate", "2030-01-01T06:00:00+01:00"),
            timer_start("d", "timeCycle", "0 0 9 * * ?"),
            timer_start("e", "timeDate", "2020-01-01T00:00:00Z"),
            timer_start("f", "timeCycle", "R/2020-01-01T10:00:00Z/P1D"),
        ]
        self.deploy(*timers)
        self.assertEqual(self.begun(), "E")
        self.engine.advance("3h")
        self.assertEqual(self.begun(), "EAB")
        self.deploy(*timers, node("startEvent", "g"))
        self.engine.crash_and_restart()
        self.engine.advance("21h")
        self.assertEqual(self.begun(), "EABACADF")
        self.engine.stop()
        self.engine.now = "2030-01-09T09:30:00Z"
        self.engine.launch()
        self.assertEqual(self.begun(), "EABACADFDF")
        self.deploy(node("startEvent", "g"))
        self.engine.advance("9d")
        self.assertEqual(self.begun(), "EABACADFDF")

    def test_messages_signals_and_conditions(self):
        self.engine = self.serve()
        self.deploy(
            event("startEvent", "a", "message", "ordered"),
            event("startEvent", "b", "message", "returned"),
            event("startEvent", "c", "signal", "alarm"),
            conditional_start("d", "${heat > 90}"),
            conditional_start("e", "${cold}"),
        )
        (run,) = self.engine.signal("returned", "K-1", payload={"n": 1})["started"]
        self.assertEqual(self.engine.run(run)["variables"], {"n": 1, "businessKey": "K-1"})
        self.engine.signal("alarm", broadcast=True)
        self.engine.signal("ordered")
        self.engine.start("p", {"cold": True})
        self.engine.start("p", {"heat": 99, "cold": True})
        refusal = self.engine.start("p", {"heat": 1}, expect=422)
        self.assertIn("condition of no start event", refusal["detail"])
        self.deploy(conditional_start("d", "${heat > 90}"), node("startEvent", "f"))
        self.engine.start("p", {"heat": 99})
        self.assertEqual(self.begun(), "BCAEDF")


class StartsOnPostgres(Starts, OnPostgres):
    pass
