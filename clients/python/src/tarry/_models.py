"""The engine's answers. Its manual describes the members; those that it adds later are left out."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Optional


@dataclass(frozen=True)
class File:
    id: str
    name: str
    type: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Failure:
    message: str
    task: Optional[str] = None
    code: Optional[str] = None


@dataclass(frozen=True)
class Run:
    id: str
    flow: str
    version: int
    status: str
    revision: int
    started_at: datetime
    ended_at: Optional[datetime] = None
    key: Optional[str] = None
    parent: Optional[str] = None
    error: Optional[Failure] = None
    variables: dict[str, Any] = field(default_factory=dict)
    executing: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Entry:
    """Of a run's history."""

    number: int
    event: str
    at: Optional[datetime] = None
    task: Optional[str] = None
    type: Optional[str] = None
    result: Optional[str] = None
    message: Optional[str] = None
    code: Optional[str] = None
    by: Optional[str] = None
    variables: Optional[dict[str, Any]] = None


@dataclass(frozen=True)
class Signal:
    id: str
    woken: int
    started: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Event:
    """Of the log of platform events."""

    id: str
    name: str
    state: str
    at: datetime
    parm1: Optional[str] = None
    parm2: Optional[str] = None
    source: Optional[str] = None
    message: Optional[str] = None


@dataclass(frozen=True)
class Approval:
    id: str
    run: str
    flow: str
    task: str
    approver: str
    state: str
    may_decide: bool
    requested_at: datetime
    title: Optional[str] = None
    details: Optional[str] = None
    form: Optional[list[dict[str, Any]]] = None
    files: Optional[list[File]] = None
    until: Optional[datetime] = None
    closed_at: Optional[datetime] = None
    decided_by: Optional[str] = None
    comment: Optional[str] = None
    fields: Optional[dict[str, Any]] = None


@dataclass(frozen=True)
class Diagnostic:
    severity: str
    code: str
    message: str
    line: int
    column: int
    file: Optional[str] = None
    task: Optional[str] = None


@dataclass(frozen=True)
class Deployment:
    release: int
    definitions: list[dict[str, Any]]
    changes: list[dict[str, Any]]
    diagnostics: list[Diagnostic]
    missing: list[dict[str, Any]] = field(default_factory=list)
