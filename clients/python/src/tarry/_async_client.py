from __future__ import annotations

import asyncio
import functools
import itertools
import threading
import time
from collections.abc import AsyncIterator, Coroutine, Iterator, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, Callable, TypeVar, overload

from ._client import Client, RunOrId, outcome_of

T = TypeVar("T")
if TYPE_CHECKING:
    from typing_extensions import Concatenate, ParamSpec

    P = ParamSpec("P")


def in_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """In a thread of its own, since long polls would use up a pool's, and keep the process from ending."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="tarry", daemon=True).start()
    return asyncio.wrap_future(future)


def _awaited(
    method: Callable[Concatenate[Client, P], T]
) -> Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def call(self: AsyncClient, /, *arguments: Any, **options: Any) -> T:
        return await in_thread(lambda: method(self._client, *arguments, **options))

    return call


def _iterated(
    method: Callable[Concatenate[Client, P], Iterator[T]]
) -> Callable[Concatenate[AsyncClient, P], AsyncIterator[T]]:
    @functools.wraps(method)
    async def call(self: AsyncClient, /, *arguments: Any, **options: Any) -> AsyncIterator[T]:
        items = method(self._client, *arguments, **options)
        while some := await in_thread(lambda: list(itertools.islice(items, 100))):
            for item in some:
                yield item

    return call


class AsyncClient:
    """Client for asyncio: await its methods, and go through lists by `async for`."""

    def __init__(
        self,
        url: str | Sequence[str] | None = None,
        token: str | None = None,
        *,
        ca_file: str | None = None,
        patience: float = 30,
    ) -> None:
        self._client = Client(url, token, ca_file=ca_file, patience=patience)

    def close(self) -> None:
        self._client.close()

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    @overload
    async def result(self, run: RunOrId, *, timeout: float | None = None) -> dict[str, Any]:
        ...

    @overload
    async def result(self, run: RunOrId, kind: type[T], *, timeout: float | None = None) -> T:
        ...

    async def result(self, run: RunOrId, kind: Any = Any, *, timeout: float | None = None) -> Any:
        deadline = None if timeout is None else time.monotonic() + timeout
        while not (ended := await in_thread(lambda: self._client._poll(run, deadline))):
            pass
        return outcome_of(ended, kind)

    request = _awaited(Client.request)
    items = _iterated(Client.items)
    start = _awaited(Client.start)
    get_run = _awaited(Client.get_run)
    runs = _iterated(Client.runs)
    history = _iterated(Client.history)
    cancel = _awaited(Client.cancel)
    pause = _awaited(Client.pause)
    resume = _awaited(Client.resume)
    retry = _awaited(Client.retry)
    set_variables = _awaited(Client.set_variables)
    signal = _awaited(Client.signal)
    event = _awaited(Client.event)
    events = _iterated(Client.events)
    approvals = _iterated(Client.approvals)
    get_approval = _awaited(Client.get_approval)
    approve = _awaited(Client.approve)
    reject = _awaited(Client.reject)
    reassign = _awaited(Client.reassign)
    upload = _awaited(Client.upload)
    download = _awaited(Client.download)
    save = _awaited(Client.save)
    deploy = _awaited(Client.deploy)
