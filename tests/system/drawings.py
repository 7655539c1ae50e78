"""Draws processes in a line of text, and plays them on one engine for each class of tests.

    draw("start a xor; xor ?n>1 Big end; xor ! small end")

Each part between semicolons is a row of elements with flows between them. `?` gives the next flow a
condition, and `!` makes it the default. An element is what its keyword argument says. Without one, its name
tells: see `usual`.
"""

import itertools
import re
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

from flows import element
from harness import Case, Engine, run_path
from models import document, extensions, node, process

ZEEBE = "http://camunda.org/schema/zeebe/1.0"
PREFIXES = {
    "start": "startEvent",
    "end": "endEvent",
    "xor": "exclusiveGateway",
    "and": "parallelGateway",
    "or": "inclusiveGateway",
    "race": "eventBasedGateway",
}


class Shape(NamedTuple):
    kind: str
    children: tuple[str, ...]
    attributes: dict[str, object]


def shape(kind: str, /, *children: str, **attributes: object) -> Shape:
    return Shape(kind, children, attributes)


def text(tag: str, content: object) -> str:
    return element(tag, escape(str(content)))


def work(*children: str, **attributes: object) -> Shape:
    return shape("serviceTask", *children, c_type="external", c_topic="work", **attributes)


def usual(name: str) -> Shape:
    """With a capital it waits for a worker. Without that or a known prefix, it is over at once."""
    return work() if name[0].isupper() else shape(PREFIXES.get(name.rstrip("0123456789"), "task"))


def draw(rows: str, /, **shapes: Shape) -> str:
    names, flows, defaults = [], [], {}
    for row in rows.split(";"):
        source, mark = None, ""
        for word in row.split():
            if word[0] in "?!":
                mark = word
                continue
            if source:
                condition = mark[1:] if mark.startswith("?=") else f"${{{mark[1:]}}}"
                inside = text("conditionExpression", condition) if mark[1:] else ""
                flows.append(
                    node("sequenceFlow", f"{source}-{word}", inside, sourceRef=source, targetRef=word)
                )
                if mark == "!":
                    defaults[source] = {"default": f"{source}-{word}"}
            names.append(word)
            source, mark = word, ""
    drawn = {name: shapes.get(name) or usual(name) for name in [*names, *shapes]}
    nodes = [
        node(s.kind, name, *s.children, **s.attributes, **defaults.get(name, {})) for name, s in drawn.items()
    ]
    return "".join(nodes + flows)


def inside(rows: str, /, *more: str, **shapes: Shape) -> Shape:
    return shape("subProcess", *more, draw(rows, **shapes))


def triggered(rows: str, trigger: str, /, interrupts: bool = True, **shapes: Shape) -> Shape:
    """An event subprocess, whose start event is the first of its rows."""
    start = {rows.split()[0]: shape("startEvent", trigger, isInterrupting=str(interrupts).lower())}
    return shape("subProcess", draw(rows, **start, **shapes), triggeredByEvent="true")


def catching(*triggers: str, **attributes: object) -> Shape:
    return shape("intermediateCatchEvent", *triggers, **attributes)


def throwing(*triggers: str) -> Shape:
    return shape("intermediateThrowEvent", *triggers)


def ending(*triggers: str) -> Shape:
    return shape("endEvent", *triggers)


def boundary(host: str, *triggers: str, interrupts: bool = True) -> Shape:
    return shape(
        "boundaryEvent", *triggers, attachedToRef=host, **{} if interrupts else {"cancelActivity": "false"}
    )


def script(source: str, *children: str, **attributes: object) -> Shape:
    return shape("scriptTask", *children, text("script", source), scriptFormat="javascript", **attributes)


def setting(name: str, expression: str, *children: str) -> Shape:
    return shape("serviceTask", *children, c_expression=f"${{execution.setVariable('{name}', {expression})}}")


def trigger(kind: str, ref: str = "", /, *children: str, **attributes: object) -> str:
    """`ref` is the name of a message or signal, or the code of an error or escalation."""
    named = {f"{kind}Ref": f"{kind}_{ref}"} if ref else {}
    return element(f"{kind}EventDefinition", *children, **named, **attributes)


def timer(time: str) -> str:
    form = {"P": "timeDuration", "R": "timeCycle", "=": "timeDuration"}.get(time[0], "timeDate")
    return trigger("timer", "", text(form, time))


def conditional(condition: str) -> str:
    return trigger("conditional", "", text("condition", condition))


def instances(*children: str, **attributes: object) -> str:
    named = {re.sub("^c_", "camunda:", name): value for name, value in attributes.items()}
    return element("multiInstanceLoopCharacteristics", *children, **named)


def mappings(inputs: dict[str, str], outputs: dict[str, str]) -> str:
    parameters = [
        element(f"camunda:{direction}Parameter", value, name=name)
        for direction, values in (("input", inputs), ("output", outputs))
        for name, value in values.items()
    ]
    return extensions(element("camunda:inputOutput", *parameters))


def model(*parts: str, **namespaces: str) -> str:
    codes = sorted(set(re.findall(r'Ref="escalation_(\w+)"', "".join(parts))))
    defined = [node("escalation", f"escalation_{code}", escalationCode=code) for code in codes]
    return document(*defined, *parts, **namespaces)


class Run:
    def __init__(self, engine: Engine, id: str):
        self.engine, self.id = engine, id

    def read(self) -> dict[str, Any]:
        self.engine.advance()
        return self.engine.run(self.id)

    @property
    def variables(self) -> dict[str, Any]:
        return self.read()["variables"]

    @property
    def at(self) -> str:
        """What it waits in, sorted, without watching events; or else its status, and where it has failed."""
        run = self.read()
        if run["status"] == "failed":
            return f"failed at {run['error']['task']}: {run['error']['code']}"
        waits = [item.get("joins") or [item["task"]] for item in run["executing"] if not item.get("watches")]
        return " ".join(sorted(itertools.chain(*waits))) or run["status"]

    @property
    def passed(self) -> str:
        """The tasks that were over at once, in order."""
        self.engine.advance()
        entries = self.engine.history(self.id)
        return " ".join(e["task"] for e in entries if e["event"] == "finished" and e["type"] == "manual")

    def act(self, verb: str, expect: int = 200, **members: object) -> Any:
        return self.engine.post(run_path(self.id, f"/{verb}"), members, expect=expect)

    def set(self, **variables: object) -> None:
        self.engine.call("PATCH", run_path(self.id, "/variables"), variables)


class Playing(Case):
    host: type[Case] = Case
    engine: Engine
    numbers = itertools.count()

    @classmethod
    def setUpClass(cls) -> None:
        cls.host.setUpClass()
        owner = cls.host()
        owner.setUp()
        cls.addClassCleanup(owner.doCleanups)
        cls.engine = owner.serve()

    @classmethod
    def tearDownClass(cls) -> None:
        cls.engine.stop()

    def setUp(self) -> None:
        super().setUp()
        self.leased: list[dict[str, Any]] = []
        self.name = f"p{next(self.numbers)}"

    def tearDown(self) -> None:
        for status in "waiting", "running", "failed":
            for run in self.engine.items("/v1/runs", status=status):
                self.engine.post(run_path(run, "/cancel"), {"force": True}, expect=(200, 409))

    def deploy(self, *parts: str, **namespaces: str) -> Any:
        return self.engine.post("/v1/definitions", model(*parts, **namespaces))

    def redraw(self, rows: str, /, *more: str, **shapes: Shape) -> None:
        body = draw(rows, **shapes) + "".join(more)
        self.deploy(process(self.name, body), **{"zeebe": ZEEBE} if "zeebe:" in body else {})

    def start(self, **variables: object) -> Run:
        return Run(self.engine, self.engine.start(self.name, variables)["id"])

    def play(self, rows: str, /, *more: str, **shapes: Shape) -> Run:
        self.redraw(rows, *more, **shapes)
        return self.start()

    def offered(self, task: str) -> list[dict[str, Any]]:
        self.engine.advance()
        self.leased += self.engine.post("/v1/work/take", {"queue": "work", "max": 100, "lease": "1d"})[
            "items"
        ]
        return [item for item in self.leased if item["task"] == task]

    def answer(self, task: str, verb: str, body: dict[str, object], index: int = 0) -> None:
        item = self.offered(task)[index]
        self.leased.remove(item)
        self.engine.post(f"/v1/work/{item['id']}/{verb}", body)

    def finish(self, *tasks: str, **output: object) -> None:
        for task in tasks:
            self.answer(task, "complete", {"output": output})

    def throw(self, task: str, code: str) -> None:
        self.answer(task, "fail", {"code": code, "message": "it went wrong"})
