"""Approvals as tasks for people: quorums and rules, fields, files, who may decide, handovers and deputies."""

import html
import re
from urllib.parse import urlencode, urlsplit

from flows import element, flow, on, task
from harness import Case
from mail_server import MailServer
from stores import OnPostgres

ANN, BOB, CY = "ann@example.org", "bob@example.org", "cy@example.org"
FIELDS = (
    '<field name="centre" label="Cost &lt;centre&gt;" required="true" choices="{{centres ?? [100, 200]}}"/>'
    '<field name="limit" type="number" default="5"/><field name="by" type="date"/>'
    '<field name="urgent" type="boolean"/>'
)


def asking(name="ask", fields="", **config):
    step = task("approval", "a", on("rejected, timeout"), **{"approvers": "{{who}}", **config})
    return flow(name, step.replace("</config>", f"{fields}</config>"))


class TaskCase(Case):
    def ask(self, who, name="ask", **variables):
        run = self.engine.start(name, {"who": who, **variables})
        self.engine.advance()
        return run, *self.engine.items("/v1/approvals", run=run["id"])

    def token(self, name, role="approver", **limits):
        return self.engine.post("/v1/tokens", {"name": name, "role": role, **limits})["token"]

    def send(self, token, method, path, body=None, **query):
        headers = {"Authorization": f"Bearer {token}"} if token else None
        return self.engine.request(method, path, body, headers, **query)

    def decide(self, request, token=None, decision="approved", **members):
        return self.send(token, "POST", f"/v1/approvals/{request['id']}", {"decision": decision, **members})

    def reassign(self, request, to, token=None, **members):
        return self.send(
            token, "POST", f"/v1/approvals/{request['id']}/reassign", {"approver": to, **members}
        )

    def seen(self, token, **query):
        return [each["id"] for each in self.send(token, "GET", "/v1/approvals", **query).body["items"]]

    def result(self, run):
        ends = [entry for entry in self.engine.history(run) if entry["event"] == "finished"]
        return ends[0]["result"] if ends else None

    def variables(self, run):
        return self.engine.run(run)["variables"]


class Rules(TaskCase):
    def test_a_number_of_approvals(self):
        self.engine = self.serve(asking(wait_for="{{n}}", on_reject="wait"))
        for answers, result in ("+-+", "approved"), ("++", "approved"), ("-+-", "rejected"):
            run, *requests = self.ask("a, b, c", n=2)
            for request, answer in zip(requests, answers):
                self.assertIsNone(self.result(run))
                self.decide(request, decision="approved" if answer == "+" else "rejected")
            self.assertEqual(self.result(run), result)
        for wrong, message in (3, "only 2 can be asked"), (0, "any, all, first"), ("most", "any, all, first"):
            self.assertIn(message, str(self.ask("a, b", n=wrong)[0]["error"]))

    def test_a_rule_sees_decisions_and_variables(self):
        self.engine = self.serve(asking(decide_when="size(decisions) >= needed ? verdict : null"))
        run, a, b, _ = self.ask("a, b, c", needed=3, verdict="approved")
        self.decide(a, decision="rejected")
        self.decide(b)
        self.engine.call("PATCH", f"/v1/runs/{run['id']}/variables", {"needed": 2})
        self.assertIsNone(self.result(run))
        self.engine.post(f"/v1/runs/{run['id']}/events", {"name": "determineApprovalState"})
        self.engine.advance()
        self.assertEqual(self.result(run), "approved")

        run, a = self.ask("a", needed=2, verdict="approved")
        self.decide(a)
        self.assertEqual(self.result(run), "rejected")

        run, a, b = self.ask("a, b", needed=1, verdict=True)
        self.decide(a)
        self.assertIn("decide_when must give", str(self.engine.run(run)["error"]))
        self.assertEqual(self.engine.get(f"/v1/approvals/{b['id']}")["state"], "cancelled")

    def test_mistakes_are_found_before_a_run(self):
        for definition, message in [
            (asking(wait_for="2", approvers=f"{ANN}, {ANN.upper()}"), "only 1 can be asked"),
            (asking(wait_for="all", decide_when="null"), "takes the place of"),
            (asking(timezone="Mars/Olympus"), "Mars/Olympus"),
            (asking(fields='<field name="a"/><field name="a"/>'), "declared twice"),
            (asking(fields='<field name="a" type="number" choices="1, x"/>'), "a choice of a"),
            (asking(fields='<field name="a" choices="x, y" default="z"/>'), "the default of a"),
            (asking(fields='<field name="a" requierd="true"/>'), "required"),
        ]:
            said = self.tarry("validate", self.write("f.xml", definition), status=1)
            self.assertIn(message, said.out + said.err)

    def test_each_member_of_a_group_counts_once(self):
        self.write("f.xml", asking(approvers="group:buyers, cfo", wait_for="3"))

        def member(name, **more):
            return element("decide", approver="group:buyers", by=name, decision="approved", **more)

        cues = [
            '<start flow="ask"/>',
            member(ANN),
            member(ANN.upper(), refused="already has a say"),
            member("cfo", refused="already has a say"),
            member(BOB),
            '<expect-run waits_in="a"/><decide approver="cfo" decision="approved"/>',
            f'<expect-variable name="a_decisions[1].decided_by">{BOB}</expect-variable>',
        ]
        self.tarry(
            "test", self.write("f.test.xml", element("scenarios", element("scenario", *cues, name="it")))
        )


class Fields(TaskCase):
    def test_values_are_checked_and_converted(self):
        self.engine = self.serve(asking(fields=FIELDS, wait_for="2", on_reject="wait"))
        run, a, b, c = self.ask("a, b, c")
        self.assertEqual([field["name"] for field in a["form"]], ["centre", "limit", "by", "urgent"])
        for name, value in [
            ("centre", " "),
            ("centre", "7"),
            ("centre", ["100"]),
            ("limit", "many"),
            ("limit", "1,500"),
            ("by", "2030-02-30"),
            ("urgent", "perhaps"),
            ("centr", "100"),
        ]:
            refusal = self.decide(a, fields={"centre": 100, name: value})
            self.assertEqual((refusal.status, refusal.body["field"]), (422, name))
        given = {"centre": 100, "by": "1.2.2030", "urgent": "false"}
        values = {"centre": "100", "limit": 5, "by": "2030-02-01", "urgent": False}
        self.assertEqual(self.decide(a, fields=given).body["fields"], values)
        self.assertEqual(self.decide(b, decision="rejected", fields={"urgent": True}).status, 200)
        self.engine.crash_and_restart()
        self.assertIn("centre=100|200 (Cost <centre>, required)", self.tarry("approval", c["id"]).out)
        self.tarry("approve", c["id"], "centre=200", "limit=7.5")
        self.assertEqual(self.variables(run)["a_fields"], {**values, "centre": "200", "limit": 7.5})
        self.assertIn("nothing to choose from", str(self.ask("a, b", centres=[])[0]["error"]))

    def test_a_task_without_fields_leaves_that_variable_alone(self):
        self.engine = self.serve(asking())
        run, a = self.ask("a", a_fields="mine")
        self.assertEqual(self.decide(a, fields={"x": 1}).status, 422)
        self.decide(a)
        self.assertEqual(self.variables(run)["a_fields"], "mine")


class Rights(TaskCase):
    def test_deputies_and_handovers(self):
        self.engine = self.serve(asking(wait_for="all"))
        ann, bob = self.token(f"Ann <{ANN.upper()}>"), self.token(BOB)
        run, anns, cys = self.ask([f"Ann Example <{ANN.title()}>", CY, ANN])
        away = {"deputy": BOB, "from": "02.01.2030", "until": "2030-01-03", "timezone": "Asia/Tokyo"}
        self.assertEqual(self.send(bob, "PATCH", f"/v1/people/{ANN}", away).status, 403)
        self.assertHas(
            self.send(ann, "PATCH", f"/v1/people/{ANN}", away).body, name=ANN, **{"from": "2030-01-02"}
        )
        self.assertEqual((self.seen(ann), self.seen(bob)), ([anns["id"]], []))
        self.assertEqual(self.decide(anns, bob).status, 403)
        self.engine.advance("15h")
        self.assertEqual(self.seen(bob), [anns["id"]])
        self.assertEqual(self.engine.get(f"/v1/people/{BOB}")["stands_in_for"], [ANN])
        self.assertHas(self.decide(anns, bob).body, decided_by=BOB, channel="api")
        for taken in BOB, ANN, CY:
            self.assertIn("already has a say", self.reassign(cys, taken).body["detail"])
        self.assertHas(self.reassign(cys, " dee ", reason="ill").body, approver="dee", first_approver=CY)
        self.assertEqual(self.engine.run(run)["executing"][0]["approvers"], ["dee"])
        self.engine.advance("2d")
        self.assertEqual(self.seen(bob), [])
        self.decide(cys, self.token("dee"))
        self.assertHas(self.variables(run)["a_decisions"][1], approver=CY, handed_to="dee", decided_by="dee")
        trail = self.engine.items("/v1/audit", run=run["id"])
        self.assertEqual(
            [(row["action"], row["by"], row["reason"]) for row in trail],
            [("decide", BOB, None), ("reassign", "admin", "ill"), ("decide", "dee", None)],
        )

        for wrong in (
            {"deputy": BOB},
            {"deputy": ANN, "until": "2031-01-01"},
            {"deputy": BOB, "until": "2029-01-01"},
        ):
            self.engine.call("PATCH", f"/v1/people/{ANN}", wrong, expect=422)
        person = "person", ANN, "--url", self.engine.url, "--token", self.token("ops", "operator")
        self.assertRegex(self.tarry(*person, "--language", "de").out, f"deputy +{BOB}")
        self.assertNotIn(BOB, self.tarry(*person, "--deputy", "").out)

    def test_a_personal_request_and_an_excluded_requester(self):
        self.engine = self.serve(asking(on_behalf="false"), asking("open", exclude="{{by}}"))
        ops, bob = self.token("ops", "operator"), self.token(BOB)
        self.engine.call("PATCH", f"/v1/people/{ANN}", {"deputy": BOB, "until": "2031-01-01"})
        _, personal = self.ask(ANN)
        self.assertHas(personal, may_decide=False, on_behalf=False)
        for token in None, ops, bob:
            self.assertEqual(
                [self.decide(personal, token).status, self.reassign(personal, "x", token).status], [403] * 2
            )
        run, request = self.ask([ANN, "ops"], "open", by=f"ops, Bob <{BOB}>")
        self.assertEqual(self.seen(bob), [])
        self.assertIn("excludes ops", self.decide(request, ops).body["detail"])
        self.assertEqual([self.decide(request, bob).status, self.reassign(request, BOB).status], [403, 422])
        self.assertNotIn("/approve/", str(self.engine.get("/v1/events")))
        self.decide(request, comment="fine")
        [line] = [entry for entry in self.engine.history(run) if entry["event"] == "log"]
        self.assertHas(line, by="admin", message=f"admin approved for {ANN} via api: fine")
        self.assertIn("all approvers are excluded", str(self.ask("ops", "open", by="ops")[0]["error"]))

    def test_limits_to_flows_hold_and_are_not_lent_to_a_deputy(self):
        self.engine = self.serve(asking("hr"), asking("shop"))
        ann, bob = self.token(ANN, flows=["shop*"]), self.token(BOB)
        secrets = [self.ask(ANN, "hr")[1] for _ in range(3)]
        _, mine = self.ask(ANN, "shop")
        self.send(ann, "PATCH", f"/v1/people/{ANN}", {"deputy": BOB, "until": "2031-01-01"})
        for token in ann, bob, self.token("ops", "operator", flows=["shop"]):
            self.assertEqual(self.seen(token, limit=1), [mine["id"]])
            self.assertEqual(self.send(token, "GET", f"/v1/approvals/{secrets[0]['id']}").status, 404)
            self.assertIn(self.decide(secrets[0], token).status, (403, 404))
            self.assertIn(self.reassign(secrets[0], "x", token).status, (403, 404))


class RightsOnPostgres(Rights, OnPostgres):
    pass


class Page(TaskCase):
    def serve_with_mail(self, **config):
        self.server = MailServer(self)
        self.engine = self.serve(asking(**config), arguments=self.server.options())

    def link(self, address):
        return urlsplit(re.search(r"http\S+", self.server.to(address)[-1].get_content())[0]).path

    def visit(self, path, language=None, **form):
        headers = {"Authorization": None, "Accept-Language": language}
        answer = self.engine.request("POST" if form else "GET", path, urlencode(form) or None, headers)
        return answer.status, html.unescape(answer.body.decode())

    def assertShows(self, visit, status, *parts):
        self.assertEqual(visit[0], status, visit[1])
        for part in parts:
            self.assertIn(part, visit[1])

    def test_fields_files_and_a_second_answer(self):
        files = '{{[to_file("quote", "Größe.txt")]}}'
        self.serve_with_mail(
            fields=FIELDS, files=files, timeout="1d", timezone="Europe/Berlin", language="de"
        )
        run, request = self.ask(ANN)
        mail, link, file = self.server.to(ANN)[0], self.link(ANN), request["files"][0]["id"]
        self.assertEqual(mail["Subject"], "Freigabe erbeten: a")
        self.assertIn("offen bis 02.01.2030, 01:00 MEZ", mail.get_content())
        self.assertShows(self.visit(link, "en"), 200, "2030-01-02 01:00 CET", "Größe.txt", "Cost <centre> *")
        self.assertEqual(self.visit(f"{link}?file={file}"), (200, "quote"))
        other = self.engine.post("/v1/files", "secret")["id"]
        ann, bob, files = self.token(ANN), self.token(BOB), f"/v1/approvals/{request['id']}/files"
        self.assertEqual(self.visit(f"{link}?file={other}")[0], 404)
        for token, each, status in (ann, file, 200), (ann, other, 404), (bob, file, 404):
            self.assertEqual(self.send(token, "GET", f"{files}/{each}").status, status)
        self.assertEqual(self.tarry("download", file, "-", "--approval", request["id"]).out, "quote")

        answer = {"decision": "approved", "comment": "gern", "field.limit": "9.125"}
        self.assertShows(self.visit(link, **answer), 422, "„Cost <centre>“ aus", ">gern<", 'value="9.125"')
        answer |= {"field.centre": "200", "field.by": "2030-02-01"}
        for _ in range(2):
            self.assertShows(
                self.visit(link, **answer),
                200,
                "Sie haben diese Anfrage freigegeben",
                "per Link",
                ">9,125<",
                ">01.02.2030<",
            )
        for change in {"decision": "rejected"}, {"field.centre": "100"}, {"comment": "doch nicht"}:
            self.assertShows(self.visit(link, "en", **{**answer, **change}), 409, "not recorded", "<dd>200<")
        self.assertEqual(
            self.variables(run)["a_fields"], {"centre": "200", "limit": 9.125, "by": "2030-02-01"}
        )
        self.assertHas(self.variables(run)["a_decisions"][0], decided_by=ANN, channel="link")

    def test_whose_link_it_is(self):
        self.serve_with_mail()
        away = {"deputy": BOB, "until": "2030-01-01"}
        self.engine.call("PATCH", f"/v1/people/{ANN}", away)
        self.engine.call("PATCH", f"/v1/people/{BOB}", {"language": "de"})
        run, _ = self.ask(ANN)
        self.assertIn(f"Vertretung von {ANN}", self.server.to(BOB)[0].get_content())
        self.visit(self.link(BOB), decision="rejected")
        self.assertShows(self.visit(self.link(ANN)), 200, f"{BOB} has rejected this request for {ANN}")
        self.assertHas(self.variables(run)["a_decisions"][0], approver=ANN, decided_by=BOB)

        _, request = self.ask(ANN)
        anns, bobs = self.link(ANN), self.link(BOB)
        self.engine.advance("1d")
        self.assertShows(self.visit(bobs, "en", decision="approved"), 404, "no longer the deputy")
        self.assertIn(f"Handed on to {CY}", self.tarry("reassign", request["id"], CY).out)
        self.engine.advance()
        self.assertShows(self.visit(anns, decision="approved"), 404, "handed on")
        self.assertShows(self.visit(self.link(CY), decision="approved"), 200, "You have approved")

    def test_a_personal_link_is_in_its_mail_alone(self):
        self.server = MailServer(self, is_open=False)
        self.engine = self.serve(asking(on_behalf="false"), arguments=self.server.options())
        run, request = self.ask(ANN)
        for pattern, methods in self.engine.get("/openapi.json")["paths"].items():
            if "get" in methods and pattern.startswith("/v1/"):
                path = pattern.replace("{id}", request["id"] if "approvals" in pattern else run["id"])
                self.assertNotIn(
                    "/approve/", str(self.engine.request("GET", re.sub(r"{\w+}", "ask", path)).body)
                )
        self.server.open()
        self.engine.advance("15m")
        self.visit(self.link(ANN), decision="approved", comment="via: ok")
        history = self.engine.request(
            "GET", f"/v1/runs/{run['id']}/history", headers={"Accept-Language": "de"}
        )
        [line] = [
            entry for entry in history.body["items"] if entry.get("by") == ANN and entry["event"] == "log"
        ]
        self.assertEqual(line["message_wording"]["text"], f"{ANN} hat per Link freigegeben: via: ok")

    def test_a_link_that_is_cut_anywhere_gives_a_page(self):
        self.serve_with_mail()
        self.ask(ANN)
        link = self.link(ANN)
        for path in [link[:length] for length in range(len("/approve/"), len(link))] + [link[:-9] + "/x"]:
            self.assertShows(self.visit(path, "de"), 404, "abgeschnitten")
