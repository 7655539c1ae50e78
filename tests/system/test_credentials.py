"""Credentials reach the addresses that they are for, and nothing else."""

import base64
import itertools
import threading
from urllib.parse import parse_qs, quote

from flows import element, retry
from peers import CallCase, Peer, Reply, Silence, caller, in_turn, redirector, via

SECRET = "s3cret/with+signs"


def basic(pair):
    return "Basic " + base64.b64encode(pair.encode()).decode()


class CredentialCase(CallCase):
    def serve_with(self, *credentials, tries=1, arguments=()):
        """Each credential is its attributes, and is named after its type."""
        defaults = {"url": '{{setting("API")}}', "secret": "KEY"}
        self.engine = self.serve(
            *(element("credential", name=each["type"], **{**defaults, **each}) for each in credentials),
            caller(retry(tries), credential="{{credential ?? '%s'}}" % credentials[0]["type"]),
            env={"TARRY_SECRET_KEY": SECRET + "\n", "TARRY_SETTING_API": self.api.url + "/api"},
            arguments=arguments,
        )

    def assertNowhere(self, *texts):
        self.engine.stop()
        written = b"".join(path.read_bytes() for path in self.folder.glob("tarry-data/*"))
        for text in texts:
            self.assertFalse(text.encode() in written, f"{text} is in the data folder")
            self.assertNotIn(text, str(self.engine.process))


class Static(CredentialCase):
    def setUp(self):
        super().setUp()
        self.api = Peer(self, redirector)
        self.url = self.api.url + "/api/x"

    def test_each_type_signs_and_a_quoted_secret_is_hidden(self):
        self.api.answer = lambda request: Reply(200, dict(request.headers), {"X-Echo": SECRET})
        self.serve_with(
            {"type": "bearer"}, {"type": "basic", "user": "jo"}, {"type": "header", "header": "K"}
        )
        for type, header, sent, stored in [
            ("bearer", "Authorization", f"Bearer {SECRET}", "Bearer [secret]"),
            ("basic", "Authorization", basic(f"jo:{SECRET}"), "Basic [secret]"),
            ("header", "K", SECRET, "[secret]"),
        ]:
            variables = self.result_of(self.url, credential=type)
            self.assertEqual((self.api.seen(header)[-1], variables["c_data"][header]), (sent, stored))
            self.assertHas(variables["c_headers"], **{"x-echo": "[secret]"})
        self.assertNowhere(SECRET, basic(f"jo:{SECRET}")[6:])

    def test_so_is_one_that_the_reply_has_escaped(self):
        self.serve_with({"type": "bearer"})
        for written in SECRET.replace("/", "\\/"), SECRET.replace("+", "\\u002B"), quote(SECRET, safe=""):
            self.api.answer = in_turn(Reply(200, f'["{written} is wrong"]'.encode()))
            self.assertHas(self.result_of(self.url), c_data=["[secret] is wrong"])

    def test_other_addresses_fail_unsent(self):
        other = Peer(self)
        self.serve_with({"type": "bearer"}, {"type": "basic", "user": "jo", "secret": "UNSET"}, tries=3)
        for url in other.url + "/api", *(self.api.url + path for path in ["/", "/api2", "/api/../x"]):
            self.assertFails(url, "is only for addresses under")
        self.assertFails(self.url, "needs the variable TARRY_SECRET_UNSET", credential="basic")
        self.assertFails(self.url, 'no credential "nobody"', credential="nobody")
        self.assertEqual(self.api.requests + other.requests, [])

    def test_a_redirect_is_signed_only_under_the_url_and_never_after_a_detour(self):
        other = Peer(self, redirector)
        self.serve_with({"type": "header", "header": "K"})
        for to, signature in ("/api/y", SECRET), ("/elsewhere", None), (via(other, self.url), None):
            self.result_of(via(self.api, to, path="/api"))
            self.assertEqual(self.api.seen("K")[-2:], [SECRET, signature], to)
        self.assertEqual(other.seen("K"), [None])


class OAuth2(CredentialCase):
    def setUp(self):
        super().setUp()
        self.serials, self.life_s = itertools.count(1), 3600
        self.api, self.issuer = Peer(self), Peer(self, self.issue)
        self.url = self.api.url + "/api"
        self.credential = {"type": "oauth2", "token_url": self.issuer.url, "client_id": "me", "scope": "a b"}

    def issue(self, request):
        return Reply(200, {"access_token": f"issued-{next(self.serials)}", "expires_in": self.life_s})

    def tokens_used(self):
        return [int(value.removeprefix("Bearer issued-")) for value in self.api.seen("Authorization")]

    def test_calls_share_one_fetch_and_its_token(self):
        release = threading.Event()
        self.addCleanup(release.set)
        self.issuer.answer = lambda request: release.wait() and self.issue(request)
        self.api.answer = lambda request: Reply(200, dict(request.headers))
        self.serve_with(self.credential)
        runs = [self.engine.start("call", {"url": self.url}) for _ in range(5)]
        release.set()
        for run in runs:
            self.assertHas(self.engine.outcome(run), status="completed")
        self.result_of(self.url)
        self.assertEqual(self.tokens_used(), [1] * 6)
        (fetch,) = self.issuer.requests
        self.assertEqual(parse_qs(fetch.body), {b"grant_type": [b"client_credentials"], b"scope": [b"a b"]})
        self.assertEqual(fetch.headers["Authorization"], basic("me:" + quote(SECRET, safe="")))
        self.assertNowhere(SECRET, "issued-1")

    def test_an_expired_token_is_renewed(self):
        self.serve_with(self.credential)
        for self.life_s in 0, "0", 3600, 3600:
            self.result_of(self.url)
        self.assertEqual(self.tokens_used(), [1, 2, 3, 3])

    def test_a_refused_token_is_renewed_once(self):
        self.api.answer = in_turn(Reply(), Reply(401), Reply(), Reply(401))
        self.serve_with(self.credential)
        self.result_of(self.url)
        self.result_of(self.url)
        self.assertFails(self.url, "answered 401")
        self.assertEqual(self.tokens_used(), [1, 1, 2, 2, 3])

    def test_the_secret_goes_in_the_form_if_basic_is_refused(self):
        self.issuer.answer = in_turn(Reply(401), self.issue)
        self.serve_with(self.credential)
        self.result_of(self.url)
        form = parse_qs(self.issuer.requests[1].body.decode())
        self.assertHas(form, client_id=["me"], client_secret=[SECRET])
        self.assertIsNone(self.issuer.seen("Authorization")[1])

    def test_a_refusal_is_final_and_quotes_only_its_code(self):
        self.serve_with(self.credential, tries=3)
        for reply, message in [
            (Reply(400, {"error": "invalid_client", "error_description": SECRET}), "400, invalid_client"),
            (Reply(200, b"<html>"), "200 without an access_token"),
            (Reply(200, {"access_token": "a\r\nb"}), "200 without an access_token"),
            (Reply(302, headers={"Location": self.url}), "302"),
        ]:
            self.issuer.answer = in_turn(reply)
            self.assertFails(self.url, f'no token for the credential "oauth2": token_url answered {message}')
        self.assertEqual(self.api.requests, [])
        self.assertNowhere(SECRET)

    def test_a_busy_issuer_is_asked_again_when_it_says(self):
        self.issuer.answer = in_turn(Reply(429, headers={"Retry-After": 60}), self.issue)
        self.serve_with(self.credential, tries=2)
        run = self.engine.start("call", {"url": self.url})
        self.engine.advance("59s")
        self.assertEqual(len(self.issuer.requests), 1)
        self.engine.advance("1s")
        self.assertHas(self.engine.run(run), status="completed")

    def test_another_call_takes_over_the_fetch_of_a_cancelled_one(self):
        self.issuer.answer = in_turn(Silence(), self.issue)
        self.serve_with(self.credential)
        first, second = (self.engine.start("call", {"url": self.url}) for _ in range(2))
        self.issuer.await_requests(1)
        self.engine.steer(first, "cancel")
        self.assertHas(self.engine.outcome(second), status="completed")

    def test_the_issuer_must_be_an_allowed_host(self):
        self.serve_with(self.credential, arguments=["--allow-hosts", self.api.host])
        self.assertFails(self.url, f"{self.issuer.host} is not among the hosts")
