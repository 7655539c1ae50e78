"""The work of one queue, between the engine and its handler.

Two threads talk to the engine. The *taker* asks for work whenever there is room, and hands results back with
the same request. The *keeper* sends what cannot wait for that: renewals, releases, and results while the
taker is in a long poll.
"""

from __future__ import annotations

import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import Any, Callable

from ._client import Client
from ._errors import ApiError, Error, Unavailable
from ._task import Task, log
from ._transport import ANSWER_S, BODY_MAX_BYTES, Line, pause_s, read_json
from ._values import duration_text, to_json

AHEAD_S = 0.05  # it takes as much beyond its concurrency as it gets done in this time
STALE_S = 1.0  # what has waited this long for a handler goes back, for other workers
LINGER_S = 0.002  # for the last handlers of a batch, so that their results go with it
WAKING_S = 0.002
TICK_S = 0.1
RENEWAL_MAX_S = 2.0  # a renewal is also how it learns of a cancel
POLL_MAX_S = 20.0
HANG_UP_S = 0.25  # after a stop. Work in an answer that it cuts off waits for its lease to lapse.
BATCH_BYTES = 1 << 19
RESULT_MAX_BYTES = BODY_MAX_BYTES - 4096
MESSAGE_MAX = 8000


@dataclass(frozen=True)
class Terms:
    queue: str
    concurrency: int
    lease_s: float
    batch: int


class Result:
    is_suspect = False  # a request with it was refused, so it goes alone
    is_substitute = False  # for one that was refused
    was_sent = False

    def __init__(self, task: Task, is_done: bool, json: bytes) -> None:
        self.task = task
        self.is_done = is_done
        self.json = json


def failure(task: Task, message: str, code: str | None = None, retry: bool = True) -> Result:
    return Result(
        task, False, to_json({"id": task.id, "message": message[:MESSAGE_MAX], "code": code, "retry": retry})
    )


def bad_result(task: Task, why: object) -> Result:
    log.error("the result of %s cannot be handed back: %s", task, why)
    result = failure(task, f"the worker's result cannot be handed back: {why}", "bad_output", retry=False)
    result.is_substitute = True
    return result


def success(task: Task, output: object) -> Result:
    try:
        result = Result(task, True, to_json({"id": task.id, "output": output}))
    except Exception as error:
        return bad_result(task, error)
    return (
        result if len(result.json) <= RESULT_MAX_BYTES else bad_result(task, "it is over the limit of 8 MiB")
    )


def _body(arguments: dict[str, object], results: list[Result]) -> bytes:
    done = b",".join([result.json for result in results if result.is_done])
    failed = b",".join([result.json for result in results if not result.is_done])
    return b'%b,"complete":[%b],"fail":[%b]}' % (to_json(arguments)[:-1], done, failed)


class Desk:
    """`on_work` is called when tasks have come, and `begin` hands them out."""

    def __init__(
        self,
        terms: Terms,
        client: Client,
        drains: bool,
        on_work: Callable[[], object],
        on_cancel: Callable[[Task], object],
    ) -> None:
        self._terms, self._client, self._drains = terms, client, drains
        self._on_work, self._on_cancel = on_work, on_cancel
        self._line = Line()
        self._lock = threading.Lock()
        self._for_taker, self._for_keeper = threading.Condition(self._lock), threading.Condition(self._lock)
        self._ready: deque[Task] = deque()
        self._running: dict[Task, float] = {}  # since when
        self._results: deque[Result] = deque()
        self._mean_s = 0.0  # of a handler's time; 0 until that is known
        self._taker_wakes_at = -1  # when a task finishes, and this many or fewer are ready
        self._is_polling = self._is_keeper_asleep = self._is_stopping = self._has_taken_all = False
        self._is_cut_off = False
        self.finished_count = 0

    def stop(self) -> None:
        with self._lock:
            self._is_stopping = True
            self._for_taker.notify()
            self._for_keeper.notify()
        hanging_up = threading.Timer(HANG_UP_S, self._end_poll)
        hanging_up.daemon = True
        hanging_up.start()

    def _end_poll(self) -> None:
        if self._is_polling:
            self._line.hang_up()

    def begin(self, finished: Task | None = None, result: Result | None = None) -> Task | None:
        """The next task, if there is one and room for it. It can take the place of one that has finished."""
        now = time.monotonic()
        with self._lock:
            if finished:
                taken_s = now - self._running.pop(finished)
                self._mean_s += (taken_s - self._mean_s) / 8 if self._mean_s else taken_s or 1e-6
                self.finished_count += 1
                if result and not finished.is_cancelled:
                    self._results.append(result)
                if len(self._ready) <= self._taker_wakes_at:
                    self._taker_wakes_at = -1
                    self._for_taker.notify()
                if self._is_polling or self._has_taken_all:
                    self._for_keeper.notify()
            if not self._ready or len(self._running) >= self._terms.concurrency or self._is_stopping:
                return None
            task = self._ready.popleft()
            self._running[task] = now
            return task

    def wants_more_hands(self) -> bool:
        """Not if one handler will be through with all before another has woken. The keeper checks on that."""
        if self._running and 0 < self._mean_s * len(self._ready) < WAKING_S:
            return False
        return bool(self._ready) and len(self._running) < self._terms.concurrency

    # The taker

    def take(self) -> None:
        try:
            self._take()
        finally:
            with self._lock:
                self._has_taken_all = True
                self._for_keeper.notify()

    def _await_room(self, has_backlog: bool) -> int:
        """How many to ask for. With a backlog it asks early, so that engine and handlers overlap."""
        concurrency, batch, linger_until = self._terms.concurrency, self._terms.batch, 0.0
        while not self._is_stopping:
            held = len(self._ready) + len(self._running)
            ahead = min(int(concurrency * AHEAD_S / self._mean_s), batch - 1) if self._mean_s else 0
            room = min(concurrency + 2 * ahead - held, batch)
            if not held or (has_backlog and room >= ahead > 0):
                return room
            self._taker_wakes_at = ahead if has_backlog else 0
            if held >= concurrency:
                self._for_taker.wait()
                continue
            linger_until = linger_until or time.monotonic() + LINGER_S
            if time.monotonic() >= linger_until:
                return room
            self._for_taker.wait(linger_until - time.monotonic())
        return 0

    def _take(self) -> None:
        terms, has_backlog, failure_count = self._terms, False, 0
        while True:
            with self._lock:
                most = self._await_room(has_backlog)
                if not most:
                    return
                self._is_polling = not (has_backlog or self._drains or failure_count)
                wait_s = min(terms.lease_s / 3, POLL_MAX_S) if self._is_polling else 0
                results = self._some_results()
            lease, wait = duration_text(terms.lease_s), duration_text(wait_s)
            arguments: dict[str, object] = {"queue": terms.queue, "max": most, "lease": lease, "wait": wait}
            try:
                answer = self._send("take", arguments, results, wait_s + ANSWER_S, self._line)
                failure_count = 0
            except Unavailable:
                if self._drains:
                    raise
                answer, failure_count = None, failure_count + 1
            items = answer["items"] if answer else []
            has_backlog = len(items) == most
            self._accept(items)
            if self._drains and answer and not items:
                return
            if failure_count:
                self._pause(self._for_taker, failure_count)

    def _accept(self, items: list[dict[str, Any]]) -> None:
        now = time.monotonic()
        tasks = [Task(item, self._client, now) for item in items]
        with self._lock:
            self._is_polling = False
            self._ready.extend(tasks)
            if tasks and self._is_keeper_asleep:
                self._for_keeper.notify()
        if self.wants_more_hands():
            self._on_work()

    # The keeper

    def keep(self) -> None:
        """Returns once all that was taken is handed back. After a refusal it still waits for the handlers."""
        try:
            self._keep()
        except BaseException:
            self.stop()
            with self._lock:
                while self._running or not self._has_taken_all:
                    self._for_keeper.wait()
            raise

    def _await_duty(self) -> tuple[list[Result], list[Task], list[Task]] | None:
        """What to hand back, renew and release."""
        renewal_s = min(self._terms.lease_s / 3, RENEWAL_MAX_S)
        seen = None  # a result that is still there after a wait goes without the taker
        while self._running or self._ready or self._results or not self._has_taken_all:
            now, released = time.monotonic(), []
            if self._ready and (
                self._is_stopping or now - self._ready[0]._renewed_at > min(STALE_S, renewal_s)
            ):
                released = list(self._ready)
                self._ready.clear()
                self._mean_s = 0
                self._for_taker.notify()
            if (
                self._ready
                and len(self._running) < self._terms.concurrency
                and now - self._ready[0]._renewed_at > TICK_S / 2
            ):
                self._mean_s = 0
                self._on_work()
            alive = [task for task in self._running if not task.is_cancelled]
            is_due = any(now - task._renewed_at >= renewal_s for task in alive)
            is_urgent = (
                self._is_polling or self._has_taken_all or (self._results and self._results[0] is seen)
            )
            if released or is_due or (self._results and is_urgent):
                renewed = [task for task in alive if now - task._renewed_at >= renewal_s / 2]
                return self._some_results(), renewed, released
            seen = self._results[0] if self._results else None
            self._is_keeper_asleep = not (self._running or self._ready or self._results)
            self._for_keeper.wait(None if self._is_keeper_asleep else min(TICK_S, renewal_s / 2))
            self._is_keeper_asleep = False
        return None

    def _keep(self) -> None:
        failure_count = 0
        timeout_s = min(max(self._terms.lease_s / 3, 2), ANSWER_S)  # leaves time to try another engine
        while True:
            with self._lock:
                duty = self._await_duty()
            if not duty:
                return
            results, renewed, released = duty
            arguments: dict[str, object] = {"renew": [task.id for task in renewed]}
            arguments["release"] = [task.id for task in released]
            sent_at = time.monotonic()
            try:
                answer = self._send("report", arguments, results, timeout_s)
                failure_count = 0
            except Unavailable:
                answer, failure_count = None, failure_count + 1
            refused = set(answer["refused"]) if answer else set()
            for task in renewed:
                task._renewed_at = sent_at if answer else task._renewed_at
                is_over = task.id in refused or time.monotonic() - task._renewed_at > self._terms.lease_s
                if is_over and task in self._running:
                    task._cancel()
                    self._on_cancel(task)
            if failure_count:
                self._pause(self._for_keeper, failure_count)

    # Both

    def _pause(self, condition: threading.Condition, failure_count: int) -> None:
        excess = failure_count - self._client._transport.address_count
        with self._lock:
            if excess > 0:
                is_taker = condition is self._for_taker
                seconds = min(pause_s(excess), self._terms.lease_s / 6)
                condition.wait_for(lambda: is_taker and self._is_stopping, seconds)

    def _some_results(self) -> list[Result]:
        some: list[Result] = []
        size = 0
        while self._results:
            size += len(self._results[0].json)
            if some and (size > BATCH_BYTES or some[0].is_suspect or self._results[0].is_suspect):
                break
            some.append(self._results.popleft())
        return some

    def _put_back(self, results: list[Result]) -> None:
        with self._lock:
            self._results.extendleft(reversed(results))
            self._for_keeper.notify()

    def _send(
        self,
        route: str,
        arguments: dict[str, object],
        results: list[Result],
        timeout_s: float,
        line: Line | None = None,
    ) -> Any:
        """None if a result has spoilt the request. Raises Unavailable, or what no repeat can mend."""
        body = _body(arguments, results)
        try:
            answer = self._client._transport.exchange(
                "POST", f"/v1/work/{route}", body, read_json, timeout_s, line
            )
        except ApiError as error:
            if error.status >= 500:
                self._note_outage(error, results, line)
                raise Unavailable(str(error)) from error
            if error.status not in (400, 413, 422) or all(result.is_substitute for result in results):
                raise
            for result in results:
                result.is_suspect = True
            self._put_back(results if len(results) > 1 else [bad_result(results[0].task, error)])
            return None
        except Unavailable as error:
            self._note_outage(error, results, line)
            raise
        if self._is_cut_off:
            self._is_cut_off = False
            log.warning("the worker of %s has reached an engine again", self._terms.queue)
        refused = set(answer["refused"])
        for result in results if refused else ():
            if result.task.id in refused and not result.was_sent:
                log.warning("the result of %s came too late: its lease was over", result.task)
        return answer

    def _note_outage(self, error: Error, results: list[Result], line: Line | None) -> None:
        if not self._is_cut_off and not (line and line.is_hung_up):
            self._is_cut_off = True
            log.warning("the worker of %s will keep trying: %s", self._terms.queue, error)
        kept = []
        for result in results:
            result.was_sent = True
            if time.monotonic() - result.task._renewed_at <= self._terms.lease_s:
                kept.append(result)
            else:
                log.warning("the result of %s may be lost: no engine answered within its lease", result.task)
        self._put_back(kept)
