"""The approval task, its commands, its mails and the page behind their link."""

import re
from urllib.parse import urlencode, urlsplit

from flows import assign, flow, on, task
from harness import Case
from mail_server import MailServer

ANN, BOB = "ann@example.org", "bob@example.org"


def asking(**config):
    outcomes = [on(result, assign(result, outcome=result)) for result in ("approved", "rejected", "timeout")]
    return flow("ask", task("approval", "a", *outcomes, approvers="{{who}}", **config))


class ApprovalCase(Case):
    def ask(self, who, **variables):
        run = self.engine.start("ask", {"who": who, **variables})
        self.engine.advance()
        return run

    def requests(self, run):
        return self.engine.items("/v1/approvals", run=run["id"])

    def states(self, run):
        return [request["state"] for request in self.requests(run)]

    def decide(self, request, decision, expect=200, **members):
        return self.engine.post(
            f"/v1/approvals/{request['id']}", {"decision": decision, **members}, expect=expect
        )

    def outcome(self, run):
        return self.engine.run(run)["variables"].get("outcome")


class Decisions(ApprovalCase):
    def test_the_rules(self):
        self.engine = self.serve(asking(wait_for="{{wait_for}}", on_reject="{{on_reject}}"))
        words = {"+": "approved", "-": "rejected"}
        for wait_for, on_reject, answers, outcome in [
            ("any", "reject", "+", "+"),
            ("any", "reject", "-", "-"),
            ("any", "wait", "--+", "+"),
            ("any", "wait", "---", "-"),
            ("all", "reject", "+++", "+"),
            ("all", "reject", "+-", "-"),
            ("all", "wait", "-++", "-"),
            ("first", "wait", "-", "-"),
            ("first", "wait", "+", "+"),
        ]:
            with self.subTest(wait_for=wait_for, on_reject=on_reject, answers=answers):
                run = self.ask("ann, bob, cy, ann", wait_for=wait_for, on_reject=on_reject)
                for request, answer in zip(self.requests(run), answers):
                    self.assertIsNone(self.outcome(run))
                    self.decide(request, words[answer])
                self.assertEqual(self.outcome(run), words[outcome])
                unasked = ["not_required"] * (3 - len(answers))
                self.assertEqual(self.states(run), [words[answer] for answer in answers] + unasked)

    def test_a_timeout_keeps_the_decisions_so_far(self):
        self.engine = self.serve(asking(wait_for="all", timeout="1d"))
        run = self.ask(["ann", "bob"])
        ann, bob = self.requests(run)
        self.decide(ann, "approved", comment="gern")
        decision = {"approver": "ann", "decision": "approved", "comment": "gern", "at": self.engine.now}
        decision.update(decided_by="admin", channel="api")
        self.decide(ann, "rejected", expect=409)
        self.decide(bob, "maybe", expect=422)
        self.decide({"id": "nothing"}, "approved", expect=404)
        self.engine.crash_and_restart()
        self.engine.advance("1d")
        self.assertHas(self.engine.run(run)["variables"], outcome="timeout", a_decisions=[decision])
        self.assertIn("cancelled", self.decide(bob, "approved", expect=409)["detail"])

    def test_in_a_paused_run_the_time_of_the_decision_counts(self):
        self.engine = self.serve(asking(timeout="1d", remind="1h"))
        early, late = self.ask("ann"), self.ask("ann")
        for run in early, late:
            self.engine.steer(run, "pause")
        self.engine.advance("2h")
        self.decide(self.requests(early)[0], "approved")
        self.engine.advance("1d")
        self.decide(self.requests(late)[0], "approved", expect=409)
        for run in early, late:
            self.engine.steer(run, "resume")
        self.engine.advance()
        self.assertEqual([self.outcome(early), self.outcome(late)], ["approved", "timeout"])

    def test_in_a_paused_run_nobody_is_heard_after_the_deciding_answer(self):
        self.engine = self.serve(asking())
        run = self.ask("ann, bob")
        self.engine.steer(run, "pause")
        for request, decision in zip(self.requests(run), ["rejected", "approved"]):
            self.decide(request, decision, expect=(200, 409))
        self.engine.steer(run, "resume")
        self.assertEqual(self.outcome(run), "rejected")

    def test_nobody_to_ask(self):
        self.engine = self.serve(asking())
        for who in [], " , ", None, [None], {"name": "ann"}:
            self.assertIn("approvers", str(self.ask(who)["error"]), who)

    def test_the_commands(self):
        self.engine = self.serve(asking(title="New laptop", wait_for="all", timeout="2d"))
        run = self.ask(f"{ANN}, bob")
        ann, bob = self.requests(run)
        self.assertRegex(self.tarry("approvals").out, f"{ann['id']} .*{ANN} +requested .*2d.*New laptop")
        self.assertIn(f"approval by {ANN}", self.tarry("show", run["id"]).out)
        self.assertIn("has approved", self.tarry("approve", ann["id"]).out)
        self.assertNotIn(ANN, self.tarry("approvals").out)
        self.tarry("reject", bob["id"], "--comment", "too dear")
        (listed,) = self.tarry("approvals", "--state", "all", "--approver", "bob", "--json").json()["items"]
        self.assertHas(listed, state="rejected", comment="too dear")
        self.assertIn("admin rejected for bob via cli: too dear", self.tarry("history", run["id"]).out)
        self.assertIn("not its run's", self.tarry("approve", run["id"], status=1).err)
        self.assertIn("no longer open", self.tarry("approve", bob["id"], status=1).err)


class Links(ApprovalCase):
    def serve_with(self, server, *arguments):
        self.server = server
        definition = asking(title="{{t ?? 'Kauf'}}", details="{{t ?? ''}}", wait_for="all", remind="1d")
        self.engine = self.serve(definition, arguments=[*server.options(), *arguments])

    def link(self, address):
        return re.search(r"http\S+", self.server.to(address)[-1].get_content())[0]

    def visit(self, link, method="GET", language=None, **form):
        headers = {"Authorization": None, "Accept-Language": language}
        answer = self.engine.request(method, urlsplit(link).path, urlencode(form) or None, headers)
        return answer.status, answer.body.decode() if isinstance(answer.body, bytes) else answer.body

    def test_only_a_post_decides_and_only_once(self):
        self.serve_with(MailServer(self))
        run = self.ask([ANN, BOB, "cy"])
        link = self.link(ANN)
        self.assertTrue(link.startswith(self.engine.url))
        self.assertEqual(len(self.server.mails), 2)
        self.assertIn("<form", self.visit(link)[1])
        self.engine.request("GET", urlsplit(link).path, decision="approved")
        self.visit(link, "HEAD")
        self.assertEqual(self.visit(link, "POST", decision="perhaps")[0], 422)
        self.assertEqual(self.visit(link, "POST")[0], 422)
        self.assertEqual(self.states(run), ["requested"] * 3)
        self.engine.crash_and_restart()
        status, page = self.visit(link, "POST", decision="approved", comment="schön & gut")
        self.assertEqual((status, "You have approved" in page, "<form" in page), (200, True, False))
        self.assertEqual(self.visit(link, "POST", decision="rejected")[0], 409)
        self.assertHas(self.requests(run)[0], state="approved", comment="schön & gut")
        self.engine.steer(run, "cancel")
        self.assertIn("withdrawn", self.visit(self.link(BOB))[1])
        self.assertEqual(self.states(run), ["approved", "cancelled", "cancelled"])

    def test_a_signature_is_good_for_one_request(self):
        self.serve_with(MailServer(self), "--public-url", "https://flows.example.org/")
        run = self.ask([ANN, BOB])
        self.assertTrue(self.link(ANN).startswith("https://flows.example.org/approve/"))
        address, signature = self.link(ANN).rsplit("/", 1)
        for wrong in self.link(BOB).rsplit("/", 1)[1], signature[:-1], signature + "0":
            for method in "GET", "POST":
                status, page = self.visit(f"{address}/{wrong}", method, decision="approved")
                self.assertEqual((status, "Kauf" in page), (404, False))
        self.assertEqual(self.states(run), ["requested"] * 2)

    def test_markup_stays_text_and_german_is_spoken(self):
        self.serve_with(MailServer(self))
        self.ask(f"Ann <{ANN}>", t="<b>Größe</b> & 'co'")
        page = self.visit(self.link(ANN), language="de-AT,en;q=0.5")[1]
        self.assertNotRegex(page, f"<b>|<{ANN}")
        self.assertIn("&lt;b&gt;Größe", page)
        self.assertIn("Freigeben", page)

    def test_reminders_go_to_those_who_have_not_answered(self):
        self.serve_with(MailServer(self))
        run = self.ask([ANN, BOB])
        self.decide(self.requests(run)[0], "approved")
        self.engine.advance("2d")
        self.decide(self.requests(run)[1], "approved")
        self.engine.advance("2d")
        subjects = [mail["Subject"] for mail in self.server.to(BOB)]
        self.assertEqual(subjects, ["Approval needed: Kauf", "Reminder: Kauf", "Reminder: Kauf"])
        self.assertEqual(len({mail["Message-ID"] for mail in self.server.mails}), 4)

    def test_after_an_outage_only_open_requests_are_mailed(self):
        self.serve_with(MailServer(self, is_open=False))
        self.ask(ANN)
        self.engine.steer(self.ask(BOB), "cancel")
        self.engine.advance("1h")
        self.server.open()
        self.engine.advance("15m")
        self.assertEqual([mail.recipients for mail in self.server.mails], [[ANN]])

    def test_a_refused_mail_is_logged_and_the_request_stays_open(self):
        self.serve_with(MailServer(self))
        self.server.refusals = ["550 No"]
        run = self.ask(ANN)
        self.assertIn("could not be mailed", self.engine.history(run)[-1]["message"])
        self.assertEqual(self.states(run), ["requested"])
