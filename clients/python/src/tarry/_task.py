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

    def __init__(self, item: dict[str, Any], client: Client, now: float) -> None:
        self.id: str = item["id"]
        self.run: str = item["run"]
        self.name: str = item["task"]
        self.attempt: int = item["attempt"]
        self.traceparent: str | None = item.get("traceparent")
        self.tracestate: str | None = item.get("tracestate")
        self.input: Any = item["input"]
        self.client = client
        self._taken_at = self._renewed_at = self._begun_at = now
        self._listeners: list[Callable[[], object]] = []

    def __str__(self) -> str:
        return f"task {self.name} of run {self.run}"

    def on_cancel(self, listener: Callable[[], object]) -> None:
        """Has it called when the task is cancelled, on another thread, or now if it is. It must not block."""
        with _cancelling:
            if not self.is_cancelled:
                self._listeners.append(listener)
                return
        listener()

    def sleep(self, seconds: float = 0) -> None:
        """Like time.sleep, but raises Cancelled as soon as the task is."""
        woken = threading.Event()
        self.on_cancel(woken.set)
        if woken.wait(seconds):
            raise Cancelled
        with _cancelling:
            if not self.is_cancelled:
                self._listeners.remove(woken.set)

    def download(self, file: File | str) -> bytes:
        """A file in the task's input."""
        return self.client.download(file, work=self.id)

    def _cancel(self) -> None:
        with _cancelling:
            self.is_cancelled = True
            listeners, self._listeners = self._listeners, []
        for listener in listeners:
            try:
                listener()
            except Exception:
                log.exception("a listener for the cancelling of %s has failed", self)
