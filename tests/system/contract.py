"""Holds the API's answers to /openapi.json. An object may have only the members that its schema names.

Nearly every answer of every system test comes through here, for which jsonschema would be too slow."""

import re

TYPES = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (type(None),),
    "array": (list,),
    "object": (dict,),
}
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")


def operations(description):
    return {
        (method.upper(), path): operation
        for path, methods in description["paths"].items()
        for method, operation in methods.items()
    }


class Contract:
    def __init__(self, description):
        self._schemas = description["components"]["schemas"]
        self._routes = [
            (method, re.compile(re.sub(r"{\w+}", "[^/?]+", path) + r"/?(\?.*)?"), operation)
            for (method, path), operation in operations(description).items()
        ]

    def operation(self, method, target):
        """None for what is no part of the API."""
        return next(
            (each for verb, path, each in self._routes if verb == method and path.fullmatch(target)), None
        )

    def faults(self, schema, value, place):
        if "$ref" in schema:
            schema = self._schemas[schema["$ref"].rpartition("/")[2]]
        if "anyOf" in schema:
            each = [list(self.faults(one, value, place)) for one in schema["anyOf"]]
            yield from each[0] if all(each) else ()
        elif "type" not in schema:
            return
        elif type(value) not in TYPES[schema["type"]]:
            yield f"{place} is not of the type {schema['type']}: {value!r:.100}"
        elif value not in schema.get("enum", [value]):
            yield f"{place} is none of its words: {value!r:.100}"
        elif schema.get("format") == "date-time" and not TIME.fullmatch(value):
            yield f"{place} is no time: {value!r:.100}"
        elif "items" in schema:
            for item in value:
                yield from self.faults(schema["items"], item, f"{place}[]")
        elif isinstance(value, dict) and schema.get("additionalProperties") is not True:
            yield from (f"{place} lacks {name}" for name in schema.get("required", ()) if name not in value)
            for name, member in value.items():
                if inner := schema.get("properties", {}).get(name, schema.get("additionalProperties")):
                    yield from self.faults(inner, member, f"{place}.{name}")
                elif inner is None:
                    yield f"{place}.{name} is not described"

    def check(self, method, target, answer):
        if not (operation := self.operation(method, target)):
            return
        name, responses = operation.get("operationId", target), operation["responses"]
        content = responses.get(str(answer.status), responses["default"])["content"]
        medium = answer.headers.get_content_type()
        if medium in content and "json" in medium and not ("*/*" in content and medium == "application/json"):
            faults = sorted(set(self.faults(content[medium]["schema"], answer.body, name)))
        else:
            faults = [] if {medium, "*/*"} & set(content) else [f"{name} has no {answer.status} of {medium}"]
        assert not faults, f"src/server/openapi/ does not describe this answer: {'; '.join(faults)}"
