"""Handlers' types. It also uses the test helper as pytest's users would."""

from __future__ import annotations

import contextvars
import enum
from dataclasses import dataclass, field
from datetime import date, datetime, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, NamedTuple, NewType, Optional, TypedDict, Union
from uuid import UUID

import pytest

import tarry
from tarry.testing import Engine

FLOWS = Path(__file__).parents[2] / "flows.xml"
Sku = NewType("Sku", str)


class Speed(enum.Enum):
    SLOW = "slow"


class Place(NamedTuple):
    row: int
    shelf: str


class Address(TypedDict):
    town: str


@dataclass
class Line:
    sku: Sku
    price: Decimal
    count: int = 1
    parts: list[Line] = field(default_factory=list)


@dataclass
class Order:
    lines: list[Line]
    at: Optional[datetime] = None
    due: Optional[date] = None
    id: Optional[UUID] = None
    speed: Speed = Speed.SLOW
    unit: Literal["kg", "g"] = "kg"
    number: Union[int, str] = 0
    place: Optional[Place] = None
    address: Optional[Address] = None
    stock: dict[int, tuple[float, ...]] = field(default_factory=dict)


def test_input_and_output_follow_the_annotations(tarry_engine: Engine) -> None:
    worker, seen = tarry.Worker(), []

    @worker.task("jobs")
    def echo(order: Order) -> Order:
        seen.append(order)
        return order

    order = Order(
        [Line(Sku("tea"), Decimal("0.10"), 2**63 - 1, [Line(Sku("leaf"), Decimal(1))])],
        datetime(2030, 1, 2, 3, 4, 5, 600000, timezone.utc),
        date(2030, 2, 3),
        UUID(int=7),
        number="7",
        place=Place(1, "b"),
        address={"town": "Köln"},
        stock={3: (0.5, 2.0)},
    )
    line = {"sku": "tea", "price": 0.1}
    problems: dict[str, Any] = {
        "input must be an object, not null": None,
        'input lacks "lines"': {},
        "input.lines[1].count must be a whole number, not True": {"lines": [line, {**line, "count": True}]},
        "input.lines[0].price must be a number, not 'dear'": {"lines": [{**line, "price": "dear"}]},
        "input.at must be a time, not 'soon'": {"lines": [], "at": "soon"},
        "input.speed must be one of 'slow', not 'fast'": {"lines": [], "speed": "fast"},
        "input.place must be a list of 2, not [1]": {"lines": [], "place": [1]},
        'input.address lacks "town"': {"lines": [], "address": {}},
    }
    tarry_engine.deploy(FLOWS)
    whole = tarry_engine.start("job", {"job": order})
    tarry_engine.start("job", {"job": {"lines": [line], "at": "2030-01-02T03:04:05.6Z", "more": 1}})
    runs = {problem: tarry_engine.start("job", {"job": job}) for problem, job in problems.items()}
    assert tarry_engine.work(worker) == 2 + len(problems)

    assert seen == [order, Order([Line(Sku("tea"), Decimal("0.1"))], order.at)]
    variables = tarry_engine.result(whole)
    assert variables["work_output"] == variables["job"]
    assert variables["job"]["lines"][0]["price"] == "0.10"
    for problem, run in runs.items():
        assert tarry_engine.get_run(run).error == tarry.Failure(problem, "work", "bad_input")


def test_work_and_the_clock_take_turns(tarry_engine: Engine) -> None:
    worker, last = tarry.Worker(), contextvars.ContextVar[int]("last", default=0)

    @worker.task("a")
    def add(n: int, task: tarry.Task) -> int:
        return n + len(task.name)

    @worker.task("b")
    async def double(n: int) -> int:
        last.set(last.get() + n)  # which must not reach the next task
        return 2 * last.get()

    tarry_engine.deploy(FLOWS)
    runs = [tarry_engine.start("relay", {"n": n}) for n in range(10)]
    assert tarry_engine.work(worker) == 20
    tarry_engine.advance("13d")
    assert tarry_engine.work(worker) == 0
    assert tarry_engine.advance("1d").day == 15
    assert tarry_engine.work(worker) == 10
    assert [tarry_engine.result(run)["third_output"] for run in runs] == [2 * n + 15 for n in range(10)]


def test_a_handler_that_cannot_work_is_refused_before_any_is_taken(tarry_engine: Engine) -> None:
    def of_a_class(path: Path) -> None:
        pass

    handlers: dict[str, Any] = {"cannot read .*Path": of_a_class, "must take the input": lambda a, b, c: 0}
    for message, handler in handlers.items():
        worker = tarry.Worker()
        worker.task("jobs")(handler)
        with pytest.raises(TypeError, match=message):
            tarry_engine.work(worker)
