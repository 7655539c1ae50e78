"""A real SMTP server on a loopback port."""

import asyncio
import email
import email.policy
import logging
import socket
import ssl
import threading
import warnings

from aiosmtpd.smtp import SMTP, AuthResult

logging.getLogger("mail.log").setLevel(logging.CRITICAL)

SENDER = "tarry@example.org"


class MailServer:
    """With a certificate it insists on STARTTLS, and with `login`, a user and a password, on those.

    `mails` are the accepted messages and `offered` all of them. Each has `recipients` and `raw` too.
    `refusals` are the answers to the next ones. Until `open`, the port is taken but refuses connections."""

    def __init__(self, case, certificate=None, login=None, is_open=True, address="127.0.0.1"):
        self.mails, self.offered, self.refusals = [], [], []
        self._case, self._login, self._context = case, login, None
        if certificate:
            self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._context.load_cert_chain(certificate, certificate.with_suffix(".key"))
        self._socket = case.enterContext(socket.socket())
        self._socket.bind((address, 0))
        self.host = f"{address}:{self._socket.getsockname()[1]}"
        if is_open:
            self.open()

    def options(self, user="", sender=SENDER):
        return ["--smtp", f"smtp://{user and user + '@'}{self.host}", "--mail-from", sender]

    def open(self):
        warnings.filterwarnings("ignore", module="aiosmtpd")
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(loop.create_server(self._session, sock=self._socket))
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()

        async def hang_up():
            server.close()
            sessions = asyncio.all_tasks() - {asyncio.current_task()}
            for session in sessions:
                session.cancel()
            await asyncio.gather(*sessions, return_exceptions=True)

        def close():
            asyncio.run_coroutine_threadsafe(hang_up(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()

        self._case.addCleanup(close)

    def _session(self):
        return SMTP(
            self,
            hostname="mail.test",
            enable_SMTPUTF8=True,
            tls_context=self._context,
            require_starttls=bool(self._context),
            auth_required=bool(self._login),
            authenticator=self._authenticate,
        )

    def _authenticate(self, server, session, envelope, mechanism, given):
        is_right = (given.login.decode(), given.password.decode()) == self._login
        return AuthResult(success=is_right, handled=False)

    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content.replace(b"\r\n", b"\n"), policy=email.policy.default)
        mail.recipients, mail.raw = envelope.rcpt_tos, envelope.content
        self.offered.append(mail)
        if self.refusals:
            return self.refusals.pop(0)
        self.mails.append(mail)
        return "250 OK"

    def to(self, address):
        return [mail for mail in self.mails if address in mail.recipients]
