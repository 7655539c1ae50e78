"""Connections to the API: odd ones, and crowds of slow ones."""

import http.client
import resource
import socket
import ssl
import warnings
from contextlib import suppress

from flows import GATE
from harness import Case, eventually
from peers import Peer, Reply, in_turn, make_certificate


class Connections(Case):
    def test_a_request_with_too_many_arguments_leaves_nothing_behind(self):
        engine = self.serve()
        with engine.connect() as client:
            client.sendall(b"GET /healthz?" + b"a=1&" * 900 + b" HTTP/1.1\r\nHost: x\r\n\r\n")
            self.assertNotIn(b" 200 ", client.recv(100))
        engine.stop()  # which fails on a leak

    def test_tls_before_1_2_is_refused(self):
        certificate = make_certificate(self.folder / "server.pem", "IP:127.0.0.1")
        engine = self.serve(arguments=["--tls-cert", "server.pem", "--tls-key", "server.key"])
        context = ssl.create_default_context(cafile=certificate)
        context.set_ciphers("ALL:@SECLEVEL=0")
        with warnings.catch_warnings(action="ignore"):
            context.minimum_version, context.maximum_version = ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_1
        with self.assertRaises(OSError):
            context.wrap_socket(engine.connect(), server_hostname="127.0.0.1").close()
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        context.wrap_socket(engine.connect(), server_hostname="127.0.0.1").close()

    def test_a_command_sends_no_write_twice(self):
        peer = Peer(self, in_turn(Reply(200, {"id": "a", "status": "waiting"}), None))
        self.tarry("retry", "a", "b", "--url", peer.url, "--token", "t", status=1)
        self.assertEqual([each.path for each in peer.requests], ["/v1/runs/a/retry", "/v1/runs/b/retry"])


MIB = 1024 * 1024
CROWD = 250  # with 256 descriptors, the engine has room for 96 connections


class Crowds(Case):
    """The crowd stays connected, and an idle connection would last longer than a test's patience."""

    def setUp(self):
        super().setUp()
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)  # a login's 1,024 is too few for the crowds
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self.engine = self.serve(GATE, max_files=256)
        self.engine.start("gate", {"case": "a"}, id="r")
        self.signed = f"HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {self.engine.token}\r\n"

    def crowd(self, text, count=CROWD, half_closes=False):
        clients = []
        for _ in range(count):
            clients.append(client := self.engine.connect())
            self.addCleanup(client.close)
            with suppress(ConnectionError):
                client.sendall(text.encode())
            if half_closes:
                client.shutdown(socket.SHUT_WR)
        return clients

    def check_served(self):
        self.assertHas(self.engine.start("gate", {"case": "b"}), status="waiting")

    def test_idle_slow_and_half_closed_connections_give_way(self):
        unfinished = f"POST /v1/signals {self.signed}Content-Length: 99\r\n\r\n{{"
        for text in "", "GET /healthz HTTP/1.1\r\nX-Slow: ", f"GET /v1/flows {self.signed}\r\n", unfinished:
            with self.subTest(text=text):
                self.crowd(text)
                self.check_served()
        self.crowd(f"GET /v1/runs/r?wait=1h {self.signed}\r\n", 100, half_closes=True)
        self.check_served()

    def test_strangers_push_out_neither_a_known_client_nor_a_long_poll(self):
        poll = self.engine.send("GET", "/v1/runs/r", wait="1h")
        known = http.client.HTTPConnection(*self.engine.address)
        self.addCleanup(known.close)
        for _ in range(2):
            known.request("GET", "/v1/flows", headers={"Authorization": f"Bearer {self.engine.token}"})
            self.assertIn(b"gate", known.getresponse().read())
            self.crowd("")
        self.engine.signal("go", "a")
        self.assertHas(self.engine.receive(poll).body, status="completed")

    def test_of_too_many_long_polls_the_oldest_are_answered_early(self):
        polls = []
        for _ in range(120):
            polls += self.crowd(f"GET /v1/runs/r?wait=1h {self.signed}\r\n", 1)
            self.engine.get("/healthz")
        self.assertIn(b'"status":"waiting"', polls[0].recv(1000))
        self.engine.signal("go", "a")
        self.assertIn(b'"status":"completed"', polls[-1].recv(1000))

    def test_stalled_uploads_give_up_their_memory(self):
        start = f"POST /v1/signals {self.signed}Content-Length: {8 * MIB}\r\n\r\n"
        self.crowd(start + " " * (8 * MIB - 1), 33)
        self.check_served()
        body = b'{"name": "large"}'.ljust(8 * MIB)
        eventually(lambda: self.engine.request("POST", "/v1/signals", body).status == 201, "room")

    def test_a_body_counts_with_the_memory_that_reading_it_takes(self):
        """Each is 2 MiB, with 170 MiB of values. The first is held, as its run waits."""
        body = '{"flow": "gate", "id": "%s", "input": {"case": "d", "all": [' + "{}," * 700000 + "{}]}}"
        first = self.engine.send("POST", "/v1/runs", body % "first", wait="1h")
        self.addCleanup(first.close)
        eventually(
            lambda: self.engine.request("GET", "/v1/runs/first", brief=True).status == 200, "the start"
        )
        self.assertIn("too many large", self.engine.post("/v1/runs", body % "second", expect=503)["detail"])
        self.check_served()

    def test_answers_that_nobody_reads_give_up_theirs(self):
        self.engine.start("gate", {"case": "c", "text": "x" * (7 * MIB)}, id="large")
        clients = self.crowd(f"GET /v1/runs/large {self.signed}\r\n", 45)
        statuses = [client.recv(12)[-3:] for client in clients]
        self.check_served()
        eventually(lambda: self.engine.request("GET", "/v1/runs/large").status == 200, "room")
        oldest = clients[statuses.index(b"200")]
        self.assertLess(sum(map(len, iter(lambda: oldest.recv(MIB), b""))), 7 * MIB)
