"""A BPMN process should cost little more than the same flow, and grow no faster than its size."""

import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from statistics import median

from engine import Engine, Figures, Stopwatch, serve, task

TASKS, CLIENTS, SECONDS, REPEATS, PARKED = 10, 64, 3, 5, 20_000
PLACEHOLDER = '<flow name="p"><end/></flow>'  # an engine begins with flows
FIRST_ITEM = 1_000_000  # as in wide.py
NAMESPACES = (
    'xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:c="http://camunda.org/schema/1.0/bpmn"'
)


def connect(*ids: str) -> str:
    return "".join(
        f'<sequenceFlow id="{a}-{b}" sourceRef="{a}" targetRef="{b}"/>' for a, b in zip(ids, ids[1:])
    )


def deploy(engine: Engine, elements: str, *path: str) -> None:
    """The process p, which goes from its start along the path to its end."""
    body = f'<startEvent id="start"/>{elements}<endEvent id="end"/>{connect("start", *path, "end")}'
    process = f'<message id="paid" name="paid"/><process id="p" isExecutable="true">{body}</process>'
    engine.call("POST", "/v1/definitions", f"<definitions {NAMESPACES}>{process}</definitions>")


def external(name: str, inside: str = "") -> str:
    return f'<serviceTask id="{name}" c:type="external" c:topic="add">{inside}</serviceTask>'


def work(engine: Engine, is_over: threading.Event) -> None:
    done: list[object] = []
    while not is_over.is_set():
        order = {"queue": "add", "max": CLIENTS, "wait": "200ms", "complete": done}
        items = engine.call("POST", "/v1/work/take", order)["items"]
        done = [{"id": item["id"], "output": {"n": item["input"]["n"] + 1}} for item in items]


def rate() -> Figures:
    """Processes of ten external tasks, against flows of ten worker tasks"""
    names = [f"t{n}" for n in range(TASKS)]
    steps = "".join(task("worker", name, '<queue>add</queue><input>{"n": {{n}}}</input>') for name in names)
    rates: dict[str, list[float]] = {"flow": [], "p": []}
    with serve(f'<flow name="flow">{steps}</flow>') as engine:
        deploy(engine, "".join(map(external, names)), *names)
        is_over = threading.Event()
        threads = [threading.Thread(target=work, args=(engine.another_caller(), is_over)) for _ in range(2)]
        for thread in threads:
            thread.start()
        try:
            for flow in [*rates] * REPEATS:
                rates[flow].append(engine.runs_per_second(flow, CLIENTS, SECONDS))
        finally:
            is_over.set()
            for thread in threads:
                thread.join()
    yield "flows", f"{median(rates['flow']):,.0f} runs/s"
    yield "processes", f"{median(rates['p']):,.0f} runs/s"
    yield "ratio (80% or more is the aim)", f"{median(p / f for f, p in zip(*rates.values())):.0%}"


def parked() -> Figures:
    """The disk that a process takes while it waits for a message"""
    wait = '<receiveTask id="payment" messageRef="paid"/>'
    timer = "<timerEventDefinition><timeDuration>P14D</timeDuration></timerEventDefinition>"
    late = f'<boundaryEvent id="late" attachedToRef="payment">{timer}</boundaryEvent>'
    for what, elements in ("alone", wait), ("with a boundary timer", wait + late):
        with tempfile.TemporaryDirectory(prefix="tarry-bench-") as folder:
            with serve(PLACEHOLDER, folder) as engine:
                deploy(engine, elements, "payment")
                for n in range(PARKED):
                    engine.start("p", businessKey=f"order-{n}")
                if (
                    engine.call("POST", "/v1/signals", {"name": "paid", "correlation": "order-0"})["woken"]
                    != 1
                ):
                    raise RuntimeError("no run was waiting")
            disk = sum(file.stat().st_size for file in Path(folder).glob("tarry.db*"))
        yield what, f"{disk / PARKED:,.0f} bytes (1,024 or fewer is the aim)"


def finish(engine: Engine, work_count: int, **variables: object) -> None:
    """Work is handed back a hundred at a time."""
    run = engine.start("p", **variables)
    while work_count > 0:
        items = engine.call("POST", "/v1/work/take", {"queue": "add", "max": 100, "wait": "1m"})["items"]
        engine.call("POST", "/v1/work/report", {"complete": [{"id": each["id"]} for each in items]})
        work_count -= len(items)
    engine.await_completion(run)


def instances(engine: Engine, size: int) -> None:
    deploy(engine, external("each", '<multiInstanceLoopCharacteristics c:collection="items"/>'), "each")
    finish(engine, size, items=[FIRST_ITEM + n for n in range(size)])


def in_a_row(engine: Engine, size: int) -> None:
    """Pairs of tasks between two inclusive gateways."""
    elements, path = "", []
    for n in range(size // 4):
        elements += f'<inclusiveGateway id="s{n}"/><inclusiveGateway id="j{n}"/>'
        elements += external(f"a{n}") + external(f"b{n}")
        elements += connect(f"s{n}", f"b{n}", f"j{n}")
        path += [f"s{n}", f"a{n}", f"j{n}"]
    deploy(engine, elements, *path)
    finish(engine, size // 2)


def side_by_side(engine: Engine, size: int) -> None:
    others = "".join(external(f"t{n}") + connect("fork", f"t{n}", "join") for n in range(1, size))
    deploy(
        engine,
        f'<parallelGateway id="fork"/>{external("t0")}{others}<parallelGateway id="join"/>',
        "fork",
        "t0",
        "join",
    )
    finish(engine, size)


def tenfold() -> Figures:
    """Large processes against a tenth of them, from deployment to end, in processor time"""
    cases: list[tuple[str, int, Callable[[Engine, int], None]]] = [
        ("instances", 10_000, instances),
        ("elements in a row", 2_000, in_a_row),
        ("elements side by side", 2_000, side_by_side),
    ]
    for what, most, play in cases:
        seconds: dict[int, list[float]] = {most // 10: [], most: []}
        for size in [*seconds] * REPEATS:
            with serve(PLACEHOLDER, logs=False) as engine, Stopwatch(engine) as watch:
                play(engine, size)
            seconds[size].append(watch.processor_seconds)
        small, large = median(seconds[most // 10]), median(seconds[most])
        yield f"{most:,} {what}", f"{large:.3f} s against {small:.3f} s: {large / small:.1f} times"
