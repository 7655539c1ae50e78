"""The email task, against a real SMTP server."""

import socket

from flows import flow, retry, task
from harness import PATIENCE_S, Case
from mail_server import SENDER, MailServer
from peers import Peer, make_certificate


def mailer(*children):
    return flow("mail", task("email", "m", *children, to="{{to}}", subject="{{subject}}", body="{{body}}"))


class MailCase(Case):
    def send(self, engine, to="ann@example.org", subject="Hello", body="Text"):
        run = engine.start("mail", {"to": to, "subject": subject, "body": body})
        engine.advance()
        return engine.run(run)

    def assertFailed(self, run, message):
        self.assertHas(run, status="failed")
        self.assertIn(message, run["error"]["message"])


class Messages(MailCase):
    def setUp(self):
        super().setUp()
        self.server = MailServer(self)
        self.engine = self.serve(mailer(), arguments=self.server.options(sender=f"Büro Süd <{SENDER}>"))

    def deliver(self, **members):
        self.assertHas(self.send(self.engine, **members), status="completed", error=None)
        return self.server.mails[-1]

    def test_any_text_arrives_as_it_was(self):
        subjects = ["plain", "Grüße 🎉 " * 20 + "!", "x" * 200, "=?UTF-8?B?eA==?="]
        bodies = ["a\n.\n..b\n", "Größe = 5 € \n🎉\t\n", "ü" * 3000 + "\n", "." * 200 + "\n"]
        for subject, body in zip(subjects, bodies):
            mail = self.deliver(subject=subject, body=body)
            self.assertEqual((mail["Subject"], mail.get_content()), (subject, body))
            self.assertTrue(mail.raw.isascii())
            self.assertLessEqual(max(map(len, mail.raw.splitlines())), 78)
        self.assertEqual(mail["From"].addresses[0].display_name, "Büro Süd")
        self.assertTrue(mail["Date"].datetime)
        self.assertEqual(len({mail["Message-ID"] for mail in self.server.mails}), len(subjects))

    def test_recipients(self):
        mail = self.deliver(to='"Doe, Jörg" <j@example.org>; ann@example.org, ann@example.org,')
        self.assertEqual(mail.recipients, ["j@example.org", "ann@example.org"])
        self.assertEqual([each.display_name for each in mail["To"].addresses], ["Doe, Jörg", ""])
        self.assertEqual(len(self.deliver(to=["a@example.org", None, "b@example.org"]).recipients), 2)
        self.assertEqual(self.deliver(to="jörg@example.org").recipients, ["jörg@example.org"])
        most = [f"{n}@example.org" for n in range(1000)]
        self.assertEqual(self.deliver(to=most).recipients, most)

    def test_line_breaks_make_no_headers(self):
        mail = self.deliver(subject="Hi\r\nBcc: eve@example.org", body="")
        self.assertEqual((mail["Subject"], mail["Bcc"]), ("Hi Bcc: eve@example.org", None))
        self.assertFailed(self.send(self.engine, to="a@example.org\r\nBcc: eve@example.org"), "line break")
        self.assertFailed(self.send(self.engine, to="ann"), '"ann" is not a mail address')

    def test_a_retry_has_the_same_message_id(self):
        self.server.refusals = ["451 Later"] * 2
        run = self.send(self.engine)
        self.assertIn("451", run["executing"][0]["last_error"])
        self.engine.crash_and_restart()
        self.engine.advance("1m")
        self.assertHas(self.engine.run(run), status="completed")
        self.assertEqual(len(self.server.offered), 3)
        self.assertEqual(len({mail["Message-ID"] for mail in self.server.offered}), 1)

    def test_a_refusal_for_good_is_not_retried(self):
        self.server.refusals = ["550 No"]
        self.assertFailed(self.send(self.engine), "550")


class Servers(MailCase):
    def test_starttls_and_authentication(self):
        certificate = make_certificate(self.folder / "mail.pem", "IP:127.0.0.1")
        server = MailServer(self, certificate, login=("me@example.org", "s3cret:@"))
        trusting = [*server.options("me%40example.org"), "--ca-file", certificate]
        for arguments, password, problem in [
            (trusting[:-2], "s3cret:@", "--ca-file"),
            (trusting, "wrong", "TARRY_SMTP_PASSWORD"),
            (trusting, "s3cret:@", None),
        ]:
            engine = self.serve(mailer(), arguments=arguments, env={"TARRY_SMTP_PASSWORD": password})
            run = self.send(engine)
            engine.stop()
            if problem:
                self.assertFailed(run, problem)
            self.assertEqual(len(server.offered), 0 if problem else 1, run)
            self.assertNotIn(password, str(run) + engine.process.out + engine.process.err)

    def test_a_login_elsewhere_needs_tls(self):
        server = MailServer(self, address="127.0.0.2")
        for path in "", "/@localhost":
            options = ["--smtp", f"smtp://me@{server.host}{path}", "--mail-from", SENDER]
            engine = self.serve(mailer(), arguments=options, env={"TARRY_SMTP_PASSWORD": "s3cret"})
            self.assertFailed(self.send(engine), "STARTTLS")
            engine.stop()

    def test_tls_that_is_out_of_order_is_waited_for(self):
        listener = self.enterContext(socket.create_server(("127.0.0.2", 0)))
        listener.settimeout(PATIENCE_S)
        url = f"smtp://me@127.0.0.2:{listener.getsockname()[1]}"
        engine = self.serve(mailer(), arguments=["--smtp", url, "--mail-from", SENDER])
        run = engine.start("mail", {"to": SENDER, "subject": "", "body": ""})
        with listener.accept()[0] as client:
            for answer in b"220 Hello\r\n", b"250-mail.test\r\n250 STARTTLS\r\n", b"454 Not now\r\n":
                client.sendall(answer)
                client.recv(1000)
        engine.advance()
        self.assertHas(engine.run(run), status="waiting")
        self.assertIn("454", engine.run(run)["executing"][0]["last_error"])

    def test_one_on_loopback_is_not_reached_through_a_proxy(self):
        server = MailServer(self)
        engine = self.serve(mailer(), arguments=server.options(), env={"ALL_PROXY": Peer(self).url})
        self.assertHas(self.send(engine), status="completed")

    def test_an_outage_is_waited_out(self):
        server = MailServer(self, is_open=False)
        engine = self.serve(mailer(), arguments=server.options())
        run = self.send(engine)
        engine.advance("3h")
        self.assertHas(engine.run(run), status="waiting")
        server.open()
        engine.advance("15m")
        self.assertHas(engine.run(run), status="completed")
        self.assertEqual(len(server.mails), 1)

    def test_a_retry_of_its_own_gives_up_sooner(self):
        engine = self.serve(mailer(retry(2)), arguments=MailServer(self, is_open=False).options())
        run = self.send(engine)
        engine.advance("1s")
        self.assertFailed(engine.run(run), "the mail was not sent")

    def test_a_silent_server_holds_up_no_cancel_and_no_stop(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(PATIENCE_S)
        url = f"smtp://127.0.0.1:{listener.getsockname()[1]}"
        engine = self.serve(mailer(), arguments=["--smtp", url, "--mail-from", SENDER])
        runs = [engine.start("mail", {"to": SENDER, "subject": "", "body": ""}) for _ in range(2)]
        for _ in runs:
            self.enterContext(listener.accept()[0])
        self.assertHas(engine.steer(runs[0], "cancel"), status="cancelled")
        engine.stop()

    def test_without_a_server(self):
        self.assertFailed(self.send(self.serve(mailer())), "--smtp")

    def test_wrong_options(self):
        for options, message in [
            (["--smtp", "127.0.0.1:25"], "smtp://"),
            (["--smtp", "smtp://", "--mail-from", SENDER], "smtp://"),
            (["--smtp", "smtp://127.0.0.1:port", "--mail-from", SENDER], "smtp://"),
            (["--smtp", "smtp://127.0.0.1"], "--mail-from"),
            (["--public-url", "example.org"], "https://"),
        ]:
            process = self.tarry("serve", "--listen", "127.0.0.1:0", *options, status=1)
            self.assertIn(message, process.err)
