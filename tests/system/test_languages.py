"""Codes, arguments and German for the engine's messages."""

from flows import flow, notification, task
from mail_server import MailCase, MailServer

GERMAN = {"Accept-Language": "de-AT, en;q=0.5", "Time-Zone": "Europe/Berlin"}
LOOKS_LIKE_OURS = "amount is missing"
STUCK = """<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="stuck">{task}
  <startEvent id="a"/><exclusiveGateway id="b"/><endEvent id="c"/>
  <sequenceFlow id="ab" sourceRef="a" targetRef="b"/>
  <sequenceFlow id="bc" sourceRef="b" targetRef="c">
    <conditionExpression>false</conditionExpression></sequenceFlow>
</process></definitions>"""


class Languages(MailCase):
    def test_answers_keep_their_english_and_get_wordings(self):
        engine = self.serve(
            flow("ours", task("log", "say", message="{{1 / 0}}")),
            flow(
                "theirs",
                task("log", "say", message=LOOKS_LIKE_OURS),
                task("fail", "f", message=LOOKS_LIKE_OURS),
            ),
        )
        wording = {"code": "no_such_run", "arguments": {"run": "a7"}}
        self.assertHas(
            engine.get("/v1/runs/a7", expect=404), detail='there is no run "a7"', detail_wording=wording
        )
        refusal = engine.get("/v1/runs/a7", expect=404, headers=GERMAN)
        self.assertEqual(refusal["detail_wording"], {**wording, "text": "Es gibt keinen Lauf „a7“"})

        variables = {"error": {"message": "division by zero"}, "text": '"},{"error":{"message":"\\'}
        ours, theirs = (f"/v1/runs/{engine.start(name, variables)['id']}" for name in ("ours", "theirs"))
        run = engine.get(ours, headers=GERMAN)
        self.assertEqual(run["error"].pop("message_wording")["text"], "message: 1 / 0: Division durch null")
        self.assertEqual(run, engine.get(ours))
        for path in theirs, f"{theirs}/history":
            self.assertEqual(engine.get(path, headers=GERMAN), engine.get(path))

        groups = {group["flow"]: group for group in engine.items("/v1/failures", headers=GERMAN)}
        retried = engine.post(f"{ours}/retry", headers=GERMAN)
        for failure in groups["ours"], retried["error"]:
            self.assertEqual(failure["message_wording"]["text"], "message: 1 / 0: Division durch null")
        self.assertNotIn("message_wording", groups["theirs"])
        self.assertEqual(engine.get(f"{ours}/variables", headers=GERMAN), variables)

        engine.deploy(flow("calls", task("subflow", "call", flow="theirs", mode="child")))
        error = engine.start("calls", headers=GERMAN, wait="9s")["error"]
        self.assertRegex(error["message_wording"]["text"], f"^Der untergeordnete Lauf .*: {LOOKS_LIKE_OURS}$")

        refusal = engine.post("/v1/definitions", STUCK.format(task="<userTask/>"), headers=GERMAN, expect=422)
        self.assertIn("Dieses <userTask> braucht eine ID", str(refusal["diagnostics"]))
        engine.post("/v1/definitions", STUCK.format(task=""))
        error = engine.start("stuck", headers=GERMAN)["error"]
        self.assertIn("Keine Bedingung", error["message_wording"]["text"])

    def test_a_notification_tells_in_its_language_and_zone(self):
        server = MailServer(self)
        mail = {"to": "ann@example.org", "body": "{{parm2}}", "language": "de", "timezone": "Europe/Berlin"}
        engine = self.serve(
            flow("ours", task("log", "say", message="{{1 / 0}}")),
            flow("theirs", task("fail", "f", message=LOOKS_LIKE_OURS)),
            flow("slow", task("event_wait", "w", event="go"), warn_after="1h"),
            notification("failed", "run.failed", **mail),
            notification("late", "run.overdue", **mail),
            arguments=server.options(),
        )
        for name in "ours", "theirs", "slow":
            engine.start(name)
        engine.advance("2h")
        self.assertCountEqual(
            [each.get_content().strip() for each in server.to("ann@example.org")],
            [
                "message: 1 / 0: Division durch null",
                LOOKS_LIKE_OURS,
                "Der Lauf hätte bis 01.01.2030, 02:00 MEZ enden sollen",
            ],
        )
        wrong = notification("n", "run.failed", **{**mail, "timezone": "Berlin"})
        self.assertIn("is not a time zone", engine.deploy(wrong, expect=422)["detail"])
