"""Builds BPMN documents as Camunda Modeler saves them, but for their diagrams."""

import re

from flows import element

NAMESPACES = {
    "xmlns": "http://www.omg.org/spec/BPMN/20100524/MODEL",
    "xmlns:camunda": "http://camunda.org/schema/1.0/bpmn",
}


def node(kind: str, id: str, /, *children: str, **attributes: object) -> str:
    """An attribute that begins with c_ is Camunda's."""
    named = {re.sub("^c_", "camunda:", name): value for name, value in attributes.items()}
    return element(kind, *children, id=id, **named)


def extensions(*children: str) -> str:
    return element("extensionElements", *children)


def line(*nodes: str) -> str:
    """The nodes, with a sequence flow from each to the next."""
    ids = [re.findall(r' id="([^"]+)"', each)[0] for each in nodes]
    flows = [node("sequenceFlow", f"{a}-{b}", sourceRef=a, targetRef=b) for a, b in zip(ids, ids[1:])]
    return "".join([*nodes, *flows])


def process(id: str, /, *parts: str, **attributes: object) -> str:
    return node("process", id, *parts, isExecutable="true", **attributes)


def straight(id: str, /, *nodes: str, beside: str = "", **attributes: object) -> str:
    return process(id, line(node("startEvent", "start"), *nodes), beside, **attributes)


def external(id: str, topic: str, /, *children: str) -> str:
    return node("serviceTask", id, *children, c_type="external", c_topic=topic)


def event(kind: str, id: str, trigger: str, name: str, /, **attributes: object) -> str:
    """`trigger` is message, signal or error."""
    definition = element(f"{trigger}EventDefinition", **{f"{trigger}Ref": f"{trigger}_{name}"})
    return node(kind, id, definition, **attributes)


def document(*parts: str, **namespaces: str) -> str:
    """It defines the messages, signals and errors that `event` has named."""
    named = sorted(set(re.findall(r'Ref="(message|signal|error)_(\w+)"', "".join(parts))))
    defined = [
        node(kind, f"{kind}_{name}", **{"errorCode" if kind == "error" else "name": name})
        for kind, name in named
    ]
    more = {f"xmlns:{prefix}": address for prefix, address in namespaces.items()}
    return element("definitions", *defined, *parts, **NAMESPACES, **more)
