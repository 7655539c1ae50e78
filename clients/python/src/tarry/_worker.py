from __future__ import annotations

import asyncio
import functools
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, Callable, TypeVar

from ._async_client import in_thread
from ._client import Client
from ._desk import Terms
from ._errors import Error
from ._handlers import Handlers

Handler = TypeVar("Handler", bound=Callable[..., Any])


class Worker:
    """Works off queues. The arguments are those of Client, and their defaults are read when it begins."""

    def __init__(
        self, url: str | Sequence[str] | None = None, token: str | None = None, *, ca_file: str | None = None
    ) -> None:
        self._connect = functools.partial(Client, url, token, ca_file=ca_file)
        self._handlers: dict[str, tuple[Callable[..., Any], Terms]] = {}
        self._is_stopped = False
        self._wake: Callable[[], object] | None = None

    def task(
        self, queue: str, *, concurrency: int = 1, lease: float | timedelta = 60, batch: int = 100
    ) -> Callable[[Handler], Handler]:
        """Makes a plain or async function the handler of a queue.

        It gets the input, as the type of its first parameter, and the Task if it has a second. `lease` is how
        many seconds work stays with a worker that has died. `batch` is the most that one request takes.
        """
        lease_s = lease.total_seconds() if isinstance(lease, timedelta) else lease
        if not isinstance(queue, str):
            raise TypeError('name the queue, as in @worker.task("packing")')
        if concurrency < 1 or not 1 <= batch <= 1000 or lease_s < 0.1:
            raise ValueError("concurrency must be at least 1, batch from 1 to 1000, and lease at least 0.1 s")

        def add(handler: Handler) -> Handler:
            if queue in self._handlers:
                raise ValueError(f'the queue "{queue}" has a handler already')
            self._handlers[queue] = handler, Terms(queue, concurrency, lease_s, batch)
            return handler

        return add

    def run(self) -> None:
        """Works until `stop`, SIGTERM or SIGINT, and finishes what it has begun. A second signal kills it."""
        with self._stopping_on_signals():
            asyncio.run(self.serve())

    async def serve(self, client: Client | None = None) -> None:
        """Like `run`, in an event loop of yours and without the signals. Cancelling it is like `stop`."""
        await self._work(client, drains=False)

    async def drain(self, client: Client | None = None) -> int:
        """Works until the queues are empty, and tells how many tasks that took."""
        total = 0
        while count := await self._work(client, drains=True):
            total += count
        return total

    def stop(self) -> None:
        """Makes it take no more work. Any thread, and a signal's handler, may call this."""
        self._is_stopped = True
        with suppress(RuntimeError):  # its loop has closed
            if wake := self._wake:
                wake()

    @contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        numbers = (
            [signal.SIGTERM, signal.SIGINT] if threading.current_thread() is threading.main_thread() else []
        )

        def on_signal(*_: object) -> None:
            for number in numbers:
                signal.signal(number, signal.SIG_DFL)
            self.stop()

        before = {number: signal.signal(number, on_signal) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    async def _work(self, given: Client | None, drains: bool) -> int:
        """Gives the number of tasks that it has finished, or 0 if it was stopped."""
        if not self._handlers:
            raise Error("the worker has no handler; add one with @worker.task")
        if self._wake:
            raise Error("the worker is running already")
        client, loop = given or self._connect(), asyncio.get_running_loop()
        queues = [Handlers(handler, terms, client, drains) for handler, terms in self._handlers.values()]

        def stop_desks() -> None:
            for queue in queues:
                queue.desk.stop()

        self._wake = functools.partial(loop.call_soon_threadsafe, stop_desks)
        if self._is_stopped:
            stop_desks()
        threads = [in_thread(work) for queue in queues for work in (queue.desk.take, queue.desk.keep)]
        try:
            await asyncio.wait(threads, return_when=asyncio.FIRST_EXCEPTION)
        finally:
            stop_desks()
            outcomes = await asyncio.gather(*threads, return_exceptions=True)
            for queue in queues:
                queue.close()
            if not given:
                client.close()
            was_stopped, self._is_stopped, self._wake = self._is_stopped, False, None
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome
        return 0 if was_stopped else sum(queue.desk.finished_count for queue in queues)
