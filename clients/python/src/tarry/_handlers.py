"""Calls a handler for each task of a desk: a plain one in threads, an async one in the event loop."""

from __future__ import annotations

import asyncio
import contextvars
import functools
import inspect
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from types import CoroutineType
from typing import Any, Callable, get_type_hints

from ._client import Client
from ._desk import Desk, Result, Terms, failure, success
from ._errors import Cancelled, TaskError
from ._task import Task, log
from ._values import Mismatch, reader_of

JOB_S = 0.005


def _caller_of(handler: Callable[..., Any]) -> Callable[[Task], Any]:
    """Passes as many of the input and the task as the handler takes."""
    signature = inspect.signature(handler)
    places = [
        p for p in signature.parameters.values() if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
    ]
    count = min(len(places), 2)
    if count == 2 and places[1].default is not places[1].empty and "Task" not in str(places[1].annotation):
        count = 1
    try:
        signature.bind(*range(count))
    except TypeError as error:
        raise TypeError(f"{handler} must take the input, and may take a Task: {error}") from None
    if count == 0:
        return lambda task: handler()
    read = reader_of(_annotation_of(handler, places[0]))

    def call(task: Task) -> Any:
        try:
            value = read(task.input)
        except Mismatch as mismatch:
            mismatch.path = "input" + mismatch.path
            log.error("%s: %s", task, mismatch)
            raise TaskError("bad_input", str(mismatch), retry=False) from None
        return handler(value, task) if count == 2 else handler(value)

    return call


def _annotation_of(handler: Any, parameter: inspect.Parameter) -> Any:
    """Only this one is evaluated, so the others may name what is imported for type checkers alone."""
    if parameter.annotation is parameter.empty:
        return Any
    while isinstance(handler, functools.partial):
        handler = handler.func
    function = inspect.unwrap(handler if inspect.isroutine(handler) else handler.__call__)
    holder = type("Holder", (), {"__annotations__": {"input": parameter.annotation}})
    return get_type_hints(holder, getattr(function, "__globals__", {}))["input"]


def _failure_of(task: Task, error: BaseException) -> Result | None:
    if task.is_cancelled and isinstance(error, (Cancelled, asyncio.CancelledError, CancelledError)):
        return None
    try:
        if isinstance(error, TaskError):
            return failure(task, str(error.message), str(error.code), bool(error.retry))
        log.error("%s has failed", task, exc_info=error)
        return failure(task, f"{type(error).__name__}: {error}".removesuffix(": "))
    except Exception:  # in the error's own __str__
        return failure(task, type(error).__name__)


class Handlers:
    def __init__(self, handler: Callable[..., Any], terms: Terms, client: Client, drains: bool) -> None:
        self._call, self._loop = _caller_of(handler), asyncio.get_running_loop()
        self._threads = ThreadPoolExecutor(terms.concurrency, f"tarry {terms.queue}")
        self._jobs: set[asyncio.Task[None]] = set()  # the loop holds them only weakly
        self._job_of: dict[Task, asyncio.Task[Any] | None] = {}
        self._context = contextvars.copy_context()  # so that no job inherits from the one before it
        is_async = inspect.iscoroutinefunction(handler)
        on_cancel = functools.partial(self._loop.call_soon_threadsafe, self._cancel_job)
        self.desk = Desk(
            terms, client, drains, self._wake_loop if is_async else self._wake_threads, on_cancel
        )

    def close(self) -> None:
        self._threads.shutdown(wait=False)

    def _wake_threads(self) -> None:
        self._threads.submit(self._work)

    def _work(self) -> None:
        """Each thread wakes the next, so no more are woken than get a turn."""
        task = self.desk.begin()
        if task and self.desk.wants_more_hands():
            self._wake_threads()
        while task:
            result: Result | None
            try:
                output = self._call(task)
                if isinstance(output, CoroutineType):  # of a plain wrapper around an async function
                    job = asyncio.run_coroutine_threadsafe(output, self._loop)
                    task.on_cancel(job.cancel)
                    output = job.result()
                result = success(task, output)
            except BaseException as error:
                result = _failure_of(task, error)
            task = self.desk.begin(task, result)

    def _wake_loop(self) -> None:
        self._loop.call_soon_threadsafe(self._begin_jobs, context=self._context)

    def _begin_jobs(self) -> None:
        while self.desk.wants_more_hands() and (task := self.desk.begin()):
            self._add_job(task)

    def _add_job(self, task: Task) -> None:
        job = self._loop.create_task(self._job(task))
        self._jobs.add(job)
        job.add_done_callback(self._jobs.discard)

    def _cancel_job(self, task: Task) -> None:
        if job := self._job_of.get(task):
            job.cancel()

    async def _job(self, task: Task) -> None:
        """A new asyncio task costs more than a quick handler, so one that is like new goes on a while."""
        job, until = asyncio.current_task(), time.monotonic() + JOB_S
        while True:
            result: Result | None = None
            is_like_new, self._job_of[task] = False, job
            try:
                if not task.is_cancelled:
                    result = success(task, await self._call(task))
                is_like_new = not task.is_cancelled and contextvars.copy_context() == self._context
            except BaseException as error:
                result = _failure_of(task, error)
            del self._job_of[task]
            if not (following := self.desk.begin(task, result)):
                return
            if not is_like_new or time.monotonic() > until:
                return self._context.run(self._add_job, following)
            task = following
