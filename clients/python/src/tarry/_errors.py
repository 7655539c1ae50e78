from __future__ import annotations

from typing import Any

from ._models import Run


class Error(Exception):
    """The base of what the client raises."""


class Unavailable(Error):
    """No engine has answered in time. A write may have taken effect all the same."""


class ApiError(Error):
    """The engine has refused a request. `problem` is its whole answer."""

    def __init__(self, status: int, problem: dict[str, Any]) -> None:
        super().__init__(status, problem)
        self.status, self.problem = status, problem
        self.code: str | None = problem.get("detail_wording", {}).get("code")

    def __str__(self) -> str:
        lines = [self.problem["detail"]]
        for found in self.problem.get("diagnostics", []):
            place = ":".join(str(found[part]) for part in ("file", "line", "column") if found.get(part))
            lines.append(f"{place}: {found['severity']}: {found['message']}")
        return "\n".join(lines)


class RunError(Error):
    """A run has no result, as it has failed or was cancelled."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.run = run
        self.code = run.error.code if run.error else None

    def __str__(self) -> str:
        if self.run.status == "failed" and self.run.error:
            return f"run {self.run.id} has failed at {self.run.error.task}: {self.run.error.message}"
        return f"run {self.run.id} is {self.run.status}"


class TaskError(Exception):
    """Fails a handler's task with a code that a <catch> can name. `retry=False` skips the task's <retry>."""

    def __init__(self, code: str, message: str | None = None, *, retry: bool = True) -> None:
        super().__init__(code, message)
        self.code, self.message, self.retry = code, message or code, retry

    def __str__(self) -> str:
        return self.message


class Cancelled(BaseException):
    """Ends a plain handler whose task is over. As with asyncio's, `except Exception` lets it through."""
