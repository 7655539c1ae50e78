"""Client and worker for the tarry workflow engine. `tarry.testing` starts an engine for tests."""

from ._async_client import AsyncClient
from ._client import Client
from ._errors import ApiError, Cancelled, Error, RunError, TaskError, Unavailable
from ._models import Approval, Deployment, Diagnostic, Entry, Event, Failure, File, Run, Signal
from ._task import Task
from ._worker import Worker

__all__ = [
    "ApiError",
    "Approval",
    "AsyncClient",
    "Cancelled",
    "Client",
    "Deployment",
    "Diagnostic",
    "Entry",
    "Error",
    "Event",
    "Failure",
    "File",
    "Run",
    "RunError",
    "Signal",
    "Task",
    "TaskError",
    "Unavailable",
    "Worker",
]
