from __future__ import annotations

import functools
import http.client
import io
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import date, timedelta
from pathlib import Path
from typing import IO, Any, Callable, TypeVar, Union, cast, overload
from urllib.parse import quote, urlencode

from ._errors import ApiError, RunError
from ._models import Approval, Deployment, Entry, Event, File, Run, Signal
from ._sources import Source, read_sources
from ._transport import ANSWER_S, BODY_MAX_BYTES, Transport, read_bytes, read_chunk, read_json
from ._values import Duration, duration_text, reader_of, to_json

T = TypeVar("T")
SomeClient = TypeVar("SomeClient", bound="Client")
RunOrId = Union[Run, str]

POLL_S = 20.0
SETTLING_S = 30.0  # the longest that the engine holds a start
DEPLOYING_S = 120.0


def _as(kind: type[T], value: object) -> T:
    return cast(T, reader_of(kind)(value))


def _path(things: str, thing: Run | Approval | File | str, rest: str = "") -> str:
    return f"/v1/{things}/{quote(thing if isinstance(thing, str) else thing.id, safe='')}{rest}"


def _given(arguments: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in arguments.items() if value is not None}


def _query_text(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (list, tuple, set)):
        return ",".join(map(_query_text, value))
    if isinstance(value, timedelta):
        return duration_text(value)
    return value.isoformat() if isinstance(value, date) else str(value)


def _with_query(path: str, arguments: Mapping[str, object]) -> str:
    query = urlencode({name: _query_text(value) for name, value in _given(arguments).items()})
    return f"{path}{'&' if '?' in path else '?'}{query}" if query else path


def _new_id() -> str:
    return uuid.uuid4().hex


def outcome_of(run: Run, kind: Any) -> Any:
    if run.status != "completed":
        raise RunError(run)
    return reader_of(kind)(run.variables)


class Client:
    """Calls the engine at `url`, or the first of several that answers. Threads can share one.

    The defaults are TARRY_URL, TARRY_TOKEN and TARRY_CA_FILE. After a 503 or a lost connection it tries again
    for `patience` seconds, with ids that keep a write from taking effect twice.
    """

    def __init__(
        self,
        url: str | Sequence[str] | None = None,
        token: str | None = None,
        *,
        ca_file: str | None = None,
        patience: float = 30,
    ) -> None:
        if not 0 <= patience <= 1800:
            raise ValueError(
                "patience must be from 0 to 1800 seconds, since the engine forgets a request's id"
            )
        self._transport, self._patience_s = Transport(url, token, ca_file), patience

    def close(self) -> None:
        self._transport.close()

    def __enter__(self: SomeClient) -> SomeClient:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _insist(
        self,
        method: str,
        path: str,
        body: bytes | IO[bytes] | None = None,
        read: Callable[[http.client.HTTPResponse], Any] = read_json,
        wait_s: float = 0,
    ) -> Any:
        if isinstance(body, bytes) and len(body) > BODY_MAX_BYTES:
            raise ApiError(413, {"detail": "the request is over the limit of 8 MiB"})
        attempt = functools.partial(self._transport.exchange, method, path, body, read, wait_s + ANSWER_S)
        return self._transport.insist(attempt, self._patience_s)

    def _write(self, path: str, /, **arguments: object) -> Any:
        arguments["request_id"] = _new_id()
        return self._insist("POST", path, to_json(_given(arguments)))

    def request(self, method: str, path: str, body: object = None, /, **query: object) -> Any:
        """Any route that answers with JSON. A write is tried only once, unless `query` has a `request_id`."""
        target, content = _with_query(path, query), None if body is None else to_json(body)
        if method == "GET" or query.get("request_id"):
            return self._insist(method, target, content, wait_s=DEPLOYING_S)
        return self._transport.exchange(method, target, content, read_json, DEPLOYING_S)

    def _page(self, path: str, query: Mapping[str, object]) -> Any:
        return self._insist("GET", _with_query(path, query))

    def items(self, path: str, /, **query: object) -> Iterator[Any]:
        """The items of any list, fetched a page at a time. `limit` is the size of a page."""
        while True:
            page = self._page(path, query)
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    def start(
        self, flow: str, input: object = None, *, id: str | None = None, traceparent: str | None = None
    ) -> Run:
        """Gives the run once it waits or has ended. With an `id` that exists, it gives that run."""
        id = _new_id() if id is None else id
        body = to_json(_given({"flow": flow, "input": input, "id": id, "traceparent": traceparent}))
        return _as(Run, self._insist("POST", "/v1/runs", body, wait_s=SETTLING_S))

    def get_run(self, run: RunOrId) -> Run:
        return _as(Run, self._insist("GET", _path("runs", run)))

    def _poll(self, run: RunOrId, deadline: float | None) -> Run | None:
        """The run, if it ends or fails within one long poll."""

        def attempt() -> Any:
            wait_s = POLL_S if deadline is None else min(max(deadline - time.monotonic(), 0), POLL_S)
            path = _with_query(_path("runs", run), {"wait": duration_text(wait_s)})
            return self._transport.exchange("GET", path, None, read_json, wait_s + ANSWER_S)

        patience_s = self._patience_s if deadline is None else deadline - time.monotonic()
        found = _as(Run, self._transport.insist(attempt, patience_s))
        if found.status in ("completed", "failed", "cancelled"):
            return found
        if deadline is not None and time.monotonic() >= deadline:
            places = ", ".join(task["task"] for task in found.executing[:10] if task["task"])
            raise TimeoutError(f"run {found.id} is still {found.status}" + (places and f" at {places}"))
        return None

    @overload
    def result(self, run: RunOrId, *, timeout: float | None = None) -> dict[str, Any]:
        ...

    @overload
    def result(self, run: RunOrId, kind: type[T], *, timeout: float | None = None) -> T:
        ...

    def result(self, run: RunOrId, kind: Any = Any, *, timeout: float | None = None) -> Any:
        """Waits for the end, and gives the run's variables, as `kind`. Raises RunError or TimeoutError."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while not (ended := self._poll(run, deadline)):
            pass
        return outcome_of(ended, kind)

    def runs(self, /, search: str | None = None, **filters: object) -> Iterator[Run]:
        """Finds runs by a part of their key, and by filters such as `flow`, `status` or `waiting_for`."""
        if isinstance(waiting := filters.get("waiting_for"), (int, float)):
            filters["waiting_for"] = duration_text(waiting)
        return (_as(Run, item) for item in self.items("/v1/runs", search=search, **filters))

    def history(self, run: RunOrId) -> Iterator[Entry]:
        return (_as(Entry, item) for item in self.items(_path("runs", run, "/history"), limit=1000))

    def cancel(self, run: RunOrId, *, force: bool = False, reason: str | None = None) -> Run:
        return _as(Run, self._write(_path("runs", run, "/cancel"), force=force, reason=reason))

    def pause(self, run: RunOrId, *, reason: str | None = None) -> Run:
        return _as(Run, self._write(_path("runs", run, "/pause"), reason=reason))

    def resume(self, run: RunOrId, *, reason: str | None = None) -> Run:
        return _as(Run, self._write(_path("runs", run, "/resume"), reason=reason))

    def retry(self, run: RunOrId, *, reason: str | None = None) -> Run:
        return _as(Run, self._write(_path("runs", run, "/retry"), reason=reason))

    def set_variables(self, run: RunOrId, patch: object, *, reason: str | None = None) -> Run:
        """`patch` is a JSON merge patch, in which None removes a variable."""
        path = _with_query(_path("runs", run, "/variables"), {"reason": reason, "request_id": _new_id()})
        return _as(Run, self._insist("PATCH", path, to_json(patch)))

    def signal(
        self,
        name: str,
        correlation: str | int | None = None,
        payload: object = None,
        *,
        broadcast: bool = False,
        ttl: Duration | None = None,
        id: str | None = None,
    ) -> Signal:
        arguments = {"name": name, "correlation": correlation, "payload": payload, "broadcast": broadcast}
        ttl = None if ttl is None else duration_text(ttl)
        return _as(Signal, self._write("/v1/signals", **arguments, ttl=ttl, id=id))

    def event(self, run: RunOrId, name: str, data: object = None, *, broadcast: bool = False) -> None:
        """Sends a workflow event."""
        self._write(_path("runs", run, "/events"), name=name, data=data, broadcast=broadcast)

    def events(self, /, **filters: object) -> Iterator[Event]:
        """The log of platform events, by `name` and `state`."""
        return (_as(Event, item) for item in self.items("/v1/events", **filters))

    def approvals(self, /, **filters: object) -> Iterator[Approval]:
        """Requests, by `run`, `approver`, `state` and `mine`."""
        return (_as(Approval, item) for item in self.items("/v1/approvals", **filters))

    def get_approval(self, request: Approval | str) -> Approval:
        return _as(Approval, self._insist("GET", _path("approvals", request)))

    def approve(
        self, request: Approval | str, *, comment: str | None = None, fields: object = None
    ) -> Approval:
        path = _path("approvals", request)
        return _as(Approval, self._write(path, decision="approved", comment=comment, fields=fields))

    def reject(
        self, request: Approval | str, *, comment: str | None = None, fields: object = None
    ) -> Approval:
        path = _path("approvals", request)
        return _as(Approval, self._write(path, decision="rejected", comment=comment, fields=fields))

    def reassign(self, request: Approval | str, approver: str, *, reason: str | None = None) -> Approval:
        path = _path("approvals", request, "/reassign")
        return _as(Approval, self._write(path, approver=approver, reason=reason))

    def upload(
        self, content: bytes | os.PathLike[str] | IO[bytes], name: str | None = None, type: str | None = None
    ) -> File:
        """Stores bytes, the file at a Path, or the rest of an open one. Give it to a run within a day."""
        if isinstance(content, str):
            raise TypeError("text could be a path or the content: pass a Path, or bytes")
        with ExitStack() as stack:
            body: IO[bytes]
            if isinstance(content, (bytes, bytearray)):
                body = io.BytesIO(content)
            elif isinstance(content, os.PathLike):
                body, name = stack.enter_context(open(content, "rb")), name or Path(content).name
            else:  # a further try must be able to read it again
                body = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(content, body)
            answer = self._insist("POST", _with_query("/v1/files", {"name": name, "type": type}), body)
        return _as(File, answer)

    def _file_path(self, file: File | str, work: str | None, approval: Approval | str | None) -> str:
        if approval:
            return _path("approvals", approval, _path("files", file).removeprefix("/v1"))
        return _with_query(_path("files", file), {"work": work})

    def download(
        self, file: File | str, *, work: str | None = None, approval: Approval | str | None = None
    ) -> bytes:
        """A worker's token needs the id of the `work` that has the file, and an approver's the `approval`."""
        return cast(bytes, self._insist("GET", self._file_path(file, work, approval), read=read_bytes))

    def save(
        self,
        file: File | str,
        path: str | os.PathLike[str],
        *,
        work: str | None = None,
        approval: Approval | str | None = None,
    ) -> None:
        """Downloads it piece by piece. What is at `path` is replaced only once all has come."""
        partial = Path(path).with_name(f".{_new_id()}.part")

        def read(response: http.client.HTTPResponse) -> None:
            with open(partial, "wb") as out:
                while chunk := read_chunk(response):
                    out.write(chunk)

        try:
            self._insist("GET", self._file_path(file, work, approval), read=read)
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)

    def deploy(
        self,
        *sources: Source,
        prune: bool = False,
        dry_run: bool = False,
        base: int | None = None,
        reason: str | None = None,
    ) -> Deployment:
        """Makes one release of files, folders and XML texts."""
        query = {"prune": prune, "dry_run": dry_run, "base": base, "reason": reason, "request_id": _new_id()}
        body = to_json({"files": read_sources(sources)})
        answer = self._insist("POST", _with_query("/v1/definitions", query), body, wait_s=DEPLOYING_S)
        return _as(Deployment, answer)
