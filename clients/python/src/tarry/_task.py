from __future__ import annotations

import logging
import threading
from typing import Any, Callable

from ._client import Client
from ._errors import Cancelled
from ._models import File

log = logging.getLogger("tarry")
_cancelling = threading.Lock()


class Task:
    """One lease of a task's work. A handler gets it as its second argument."""

    is_cancelled = False
    """The lease is over: the task was cancelled or has timed out, or the lease has lapsed."""

    _listeners: tuple[Callable[[], object], ...] = ()

    def __init__(self, item: dict[str, Any], client: Client, now: float) -> None:
        self.id: str = item["id"]
        self.input: Any = item["input"]
        self.client = client
        self._item = item
        self._renewed_at = now

    @property
    def run(self) -> str:
        return str(self._item["run"])

    @property
    def name(self) -> str:
        """The task's id in its flow."""
        return str(self._item["task"])

    @property
    def attempt(self) -> int:
        return int(self._item["attempt"])

    @property
    def traceparent(self) -> str | None:
        return self._item.get("traceparent")

    @property
    def tracestate(self) -> str | None:
        return self._item.get("tracestate")

    def __str__(self) -> str:
        return f"task {self.name} of run {self.run}"

    def on_cancel(self, listener: Callable[[], object]) -> None:
        """Has it called when the task is cancelled, on another thread, or now if it is. It must not block."""
        with _cancelling:
            if not self.is_cancelled:
                self._listeners += (listener,)
                return
        listener()

    def sleep(self, seconds: float = 0) -> None:
        """Like time.sleep, but raises Cancelled as soon as the task is."""
        woken = threading.Event()
        self.on_cancel(woken.set)
        if woken.wait(seconds):
            raise Cancelled
        with _cancelling:
            self._listeners = tuple(each for each in self._listeners if each != woken.set)

    def download(self, file: File | str) -> bytes:
        """A file in the task's input."""
        return self.client.download(file, work=self.id)

    def _cancel(self) -> None:
        with _cancelling:
            self.is_cancelled = True
            listeners, self._listeners = self._listeners, ()
        for listener in listeners:
            try:
                listener()
            except Exception:
                log.exception("a listener for the cancelling of %s has failed", self)
