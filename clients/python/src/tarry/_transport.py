"""HTTP to one of several engines, on connections that are kept open."""

from __future__ import annotations

import http.client
import json
import os
import random
import socket
import ssl
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any, Callable, TypeVar
from urllib.parse import urlsplit

from ._errors import ApiError, Error, Unavailable

T = TypeVar("T")

DEFAULT_URL = "http://127.0.0.1:7420"
BODY_MAX_BYTES = 8 << 20
ANSWER_S = 15.0  # beyond what a request asks to wait
CONNECT_S = 5.0
IDLE_MAX_S = 50.0  # before the engine or a proxy closes the connection
CHUNK_BYTES = 256 << 10
PASSING_STATUSES = (408, 429, 502, 503, 504)


class Broken(Exception):
    """A connection has failed. This keeps that apart from an OSError of the caller's own file."""


def pause_s(failure_count: int) -> float:
    return random.uniform(0.5, 1) * min(0.05 * 2.0 ** min(failure_count, 6), 2)


def read_chunk(response: http.client.HTTPResponse) -> bytes:
    try:
        chunk = response.read(CHUNK_BYTES)
    except (OSError, http.client.HTTPException) as error:
        raise Broken(error) from error
    if not chunk and response.length:
        raise Broken("the answer broke off")
    return chunk


def read_bytes(response: http.client.HTTPResponse) -> bytes:
    return b"".join(iter(lambda: read_chunk(response), b""))


def read_json(response: http.client.HTTPResponse) -> Any:
    body = read_bytes(response)
    try:
        return json.loads(body)
    except ValueError:
        raise Error(f"the answer is not JSON, so is this the engine's address? {body[:200]!r}") from None


def _refusal(response: http.client.HTTPResponse) -> ApiError:
    body = read_bytes(response)
    with suppress(ValueError):
        problem = json.loads(body)
        if isinstance(problem, dict) and isinstance(problem.get("detail"), str):
            return ApiError(response.status, problem)
    rest = response.getheader("Location") or " ".join(body[:200].decode(errors="replace").split())
    return ApiError(response.status, {"detail": f"{response.status} {response.reason}: {rest}"})


class Line:
    """Ends a long poll from another thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self.is_hung_up = False

    def attach(self, connection: socket.socket | None) -> None:
        with self._lock:
            self._socket = connection
        if self.is_hung_up:
            self.hang_up()

    def hang_up(self) -> None:
        with self._lock, suppress(OSError):
            self.is_hung_up = True
            if self._socket:
                # SSLSocket's own method would also end the decrypting.
                socket.socket.shutdown(self._socket, socket.SHUT_WR)


class Address:
    def __init__(self, url: str, tls: Callable[[], ssl.SSLContext]) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.query:
            raise Error(f"an engine's address must be like {DEFAULT_URL}")
        self.url, self.prefix = url, parts.path.rstrip("/")
        self._host, self._tls = parts.netloc, tls() if parts.scheme == "https" else None
        self._idle: list[tuple[http.client.HTTPConnection, float]] = []

    def borrow(self) -> http.client.HTTPConnection:
        with suppress(IndexError):
            while True:
                connection, since = self._idle.pop()
                if time.monotonic() - since < IDLE_MAX_S:
                    return connection
                connection.close()
        if self._tls:
            return http.client.HTTPSConnection(
                self._host, timeout=CONNECT_S, context=self._tls, blocksize=CHUNK_BYTES
            )
        return http.client.HTTPConnection(self._host, timeout=CONNECT_S, blocksize=CHUNK_BYTES)

    def give_back(self, connection: http.client.HTTPConnection) -> None:
        self._idle.append((connection, time.monotonic()))

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop()[0].close()


class Transport:
    def __init__(self, url: str | Sequence[str] | None, token: str | None, ca_file: str | None) -> None:
        url = url or os.environ.get("TARRY_URL") or DEFAULT_URL
        token = (token or os.environ.get("TARRY_TOKEN") or "").strip()
        ca_file = ca_file or os.environ.get("TARRY_CA_FILE")
        if not token:
            raise Error("a token is needed: set TARRY_TOKEN, or pass one")
        if not (token.isascii() and token.isprintable()):
            raise Error("the token has a character that no token has")

        def tls() -> ssl.SSLContext:
            context = ssl.create_default_context()
            try:
                if ca_file:
                    context.load_verify_locations(ca_file)
            except OSError as error:
                raise Error(f"cannot read the certificates in {ca_file}: {error}") from None
            return context

        urls = url.split(",") if isinstance(url, str) else url
        self._addresses = [Address(each.strip(), tls) for each in urls]
        self._current = 0
        self._authorization = f"Bearer {token}"
        self._process = os.getpid()

    def close(self) -> None:
        for address in self._addresses:
            address.close()

    def __del__(self) -> None:
        if hasattr(self, "_addresses"):
            self.close()

    @property
    def address_count(self) -> int:
        return len(self._addresses)

    def exchange(
        self,
        method: str,
        path: str,
        body: bytes | IO[bytes] | None,
        read: Callable[[http.client.HTTPResponse], T],
        timeout_s: float,
        line: Line | None = None,
    ) -> T:
        """One try. After Unavailable, the next goes to another address."""
        if self._process != os.getpid():  # a fork must not share its parent's connections
            self._process = os.getpid()
            self.close()
        index = self._current
        address = self._addresses[index]
        connection, is_sound = address.borrow(), False
        try:
            response = self._send(connection, method, address.prefix + path, body, timeout_s, line)
            if response.status < 300:
                answer = read(response)
                is_sound = True
                return answer
            refusal = _refusal(response)
            if response.status in PASSING_STATUSES:
                raise Broken(refusal) from refusal
            raise refusal
        except Broken as broken:
            address.close()
            if self._current == index:
                self._current = (index + 1) % len(self._addresses)
            raise Unavailable(f"{address.url}: {broken}") from broken.__cause__
        finally:
            if line:
                line.attach(None)
            if is_sound and not (line and line.is_hung_up):
                address.give_back(connection)
            else:
                connection.close()

    def _send(
        self,
        connection: http.client.HTTPConnection,
        method: str,
        path: str,
        body: bytes | IO[bytes] | None,
        timeout_s: float,
        line: Line | None,
    ) -> http.client.HTTPResponse:
        headers = {"Authorization": self._authorization}
        if isinstance(body, bytes):
            headers["Content-Type"] = "application/json"
        elif body is not None:
            headers["Content-Length"] = str(body.seek(0, os.SEEK_END))
            body.seek(0)
        try:
            if not connection.sock:
                connection.connect()
            connection.sock.settimeout(timeout_s)
            # Whoever refuses a large body may do so before it is all sent, and the answer says why.
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, path, body, headers)
            if line:
                line.attach(connection.sock)
            return connection.getresponse()
        except (OSError, http.client.HTTPException) as error:
            raise Broken(error) from error

    def insist(self, attempt: Callable[[], T], patience_s: float) -> T:
        """Tries each address at once, and then with pauses until that long after the first failure."""
        failure_count, deadline = 0, 0.0
        while True:
            try:
                return attempt()
            except Unavailable as error:
                failure_count += 1
                deadline = deadline or time.monotonic() + patience_s
                if failure_count < len(self._addresses):
                    continue
                left_s = deadline - time.monotonic()
                if isinstance(error.__cause__, ssl.SSLCertVerificationError):
                    raise
                if failure_count == len(self._addresses):
                    continue  # a connection that was kept open may only have gone stale
                if left_s <= 0:
                    raise
                time.sleep(min(pause_s(failure_count - len(self._addresses)), left_s))
