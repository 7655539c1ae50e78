"""Python's values as JSON, and JSON as the types that annotations name."""

from __future__ import annotations

import dataclasses
import json
import re
import reprlib
import types
from collections import abc
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any, Callable, Literal, TypeVar, Union, get_args, get_origin, get_type_hints
from uuid import UUID

Duration = Union[float, timedelta, str]  # seconds, or text such as "14d"
Reader = Callable[[Any], Any]


def duration_text(duration: Duration) -> str:
    if isinstance(duration, str):
        return duration
    return f"{round(1000 * (duration.total_seconds() if isinstance(duration, timedelta) else duration))}ms"


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, (Decimal, UUID)):
        return str(value)
    if isinstance(value, timedelta):
        return duration_text(value)
    if isinstance(value, (set, frozenset)):
        return list(value)
    if isinstance(value, abc.Mapping):
        return dict(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    raise TypeError(f"JSON has no {type(value).__name__}")


_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain)
_pieces_of: Callable[[object, Any], abc.Iterable[str]] = _encoder.iterencode
if _make := getattr(json.encoder, "c_make_encoder", None):
    # CPython's own makes this anew for each value, which would be a third of a worker's time for a task.
    _pieces_of = _make(
        None, _plain, getattr(json.encoder, "encode_basestring"), None, ":", ",", False, False, False
    )


def to_json(value: object) -> bytes:
    # Half a surrogate pair comes out as \udXXX, which is its escape in JSON too.
    return "".join(_pieces_of(value, 0)).encode("utf-8", "backslashreplace")


class Mismatch(ValueError):
    """A value is not of its type. `path` leads to it, and grows on the way out."""

    path = ""

    def __str__(self) -> str:
        return f"{self.path.lstrip('.')} {self.args[0]}".lstrip()


def _mismatch(expected: str, value: object) -> Mismatch:
    return Mismatch(f"must be {expected}, not {'null' if value is None else reprlib.repr(value)}")


def _within(place: str | int, read: Reader, value: Any) -> Any:
    try:
        return read(value)
    except Mismatch as mismatch:
        mismatch.path = (f"[{place}]" if isinstance(place, int) else f".{place}") + mismatch.path
        raise


def _scalar(expected: str, accepted: tuple[type, ...], convert: Reader) -> Reader:
    def read(value: Any) -> Any:
        try:
            if type(value) in accepted:
                return convert(value)
        except (ValueError, ArithmeticError):
            pass
        raise _mismatch(expected, value)

    return read


def _same(value: Any) -> Any:
    return value


def _whole(number: float) -> int:
    if number != int(number):
        raise ValueError
    return int(number)


def _time(text: str) -> datetime:
    """Before Python 3.11, fromisoformat takes no Z, and only three or six decimals."""
    text = re.sub(r"\.(\d+)", lambda found: "." + found[1][:6].ljust(6, "0"), text)
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


_an_object, _a_list = _scalar("an object", (dict,), _same), _scalar("a list", (list,), _same)

_readers: dict[Any, Reader] = {
    Any: _same,
    object: _same,
    type(None): _scalar("null", (type(None),), _same),
    str: _scalar("text", (str,), _same),
    bool: _scalar("true or false", (bool,), _same),
    int: _scalar("a whole number", (int, float), _whole),
    float: _scalar("a number", (int, float), float),
    Decimal: _scalar("a number", (int, float, str), lambda value: Decimal(str(value))),
    UUID: _scalar("a UUID", (str,), UUID),
    date: _scalar("a date", (str,), date.fromisoformat),
    datetime: _scalar("a time", (str,), _time),
}

_COLLECTIONS: dict[Any, Any] = {list: list, set: set, frozenset: frozenset, tuple: tuple}
_COLLECTIONS.update({abc.Sequence: list, abc.Iterable: list, abc.Collection: list, abc.Set: set})


def _choice(choices: list[Any], values: list[Any]) -> Reader:
    def read(value: Any) -> Any:
        if value not in values:
            raise _mismatch("one of " + ", ".join(map(repr, values)), value)
        return choices[values.index(value)]

    return read


def _union(kinds: tuple[Any, ...]) -> Reader:
    readers = [reader_of(kind) for kind in kinds if kind is not type(None)]  # noqa: E721

    def read(value: Any) -> Any:
        if type(value) in kinds and not isinstance(value, (list, dict)):
            return value
        mismatches = []
        for each in readers:
            try:
                return each(value)
            except Mismatch as mismatch:
                mismatches.append(mismatch)
        raise mismatches[0] if len(readers) == 1 else Mismatch(", or ".join(map(str, mismatches)))

    return read


def _collection(make: Reader, read_item: Reader) -> Reader:
    return lambda value: make(_within(index, read_item, item) for index, item in enumerate(_a_list(value)))


def _row(make: Reader, kinds: abc.Iterable[Any]) -> Reader:
    readers = [reader_of(kind) for kind in kinds]

    def read(value: Any) -> Any:
        if len(_a_list(value)) != len(readers):
            raise _mismatch(f"a list of {len(readers)}", value)
        return make(_within(index, readers[index], item) for index, item in enumerate(value))

    return read


def _mapping(key: Any = str, item: Any = Any) -> Reader:
    read_key = _scalar("a whole number", (str,), int) if key is int else reader_of(key)
    read_item = reader_of(item)
    return lambda value: {
        _within(name, read_key, name): _within(name, read_item, member)
        for name, member in _an_object(value).items()
    }


def _record(kind: Any, names: abc.Iterable[str], required: abc.Collection[str]) -> Reader:
    """Members that it does not name are passed over, so that a flow can send more than a handler needs."""
    readers: dict[str, Reader] = {}

    def read(value: Any) -> Any:
        _an_object(value)
        members = {}
        for name, read_member in readers.items():
            if name in value:
                members[name] = _within(name, read_member, value[name])
            elif name in required:
                raise Mismatch(f'lacks "{name}"')
        return kind(**members)

    hints = get_type_hints(kind)
    _readers[kind] = read  # for the members of its own type
    try:
        readers.update({name: reader_of(hints[name]) for name in names})
    except Exception:
        del _readers[kind]
        raise
    return read


def _is_required(field: dataclasses.Field[Any]) -> bool:
    return field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING


def _model(kind: Any) -> Reader:
    def read(value: Any) -> Any:
        try:
            return kind.model_validate(value)
        except ValueError as error:
            raise Mismatch(f"has {error}") from None

    return read


def _class_reader(kind: Any) -> Reader:
    if hasattr(kind, "model_validate"):
        return _model(kind)
    if dataclasses.is_dataclass(kind):
        fields = [field for field in dataclasses.fields(kind) if field.init]
        return _record(kind, [f.name for f in fields], {f.name for f in fields if _is_required(f)})
    if hasattr(kind, "__required_keys__"):
        return _record(kind, kind.__annotations__, kind.__required_keys__)
    if hasattr(kind, "_make"):
        return _row(kind._make, get_type_hints(kind).values())
    if isinstance(kind, type) and issubclass(kind, Enum):
        return _choice(list(kind), [member.value for member in kind])
    raise TypeError(f"cannot read {kind!r} from JSON; make it a dataclass")


def reader_of(kind: Any) -> Reader:
    """A function that checks and converts parsed JSON, or raises Mismatch."""
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    if origin in _readers:
        return _readers[origin]
    if isinstance(kind, TypeVar):
        return _same
    if hasattr(kind, "__supertype__"):
        return reader_of(kind.__supertype__)
    if origin is Union or origin is getattr(types, "UnionType", Union):
        return _union(arguments)
    if origin is Literal:
        return _choice(list(arguments), list(arguments))
    if origin is tuple and arguments and arguments[-1] is not ...:
        return _row(tuple, arguments)
    if origin in _COLLECTIONS:
        return _collection(_COLLECTIONS[origin], reader_of(arguments[0] if arguments else Any))
    if origin in (dict, abc.Mapping, abc.MutableMapping):
        return _mapping(*arguments)
    return _class_reader(origin)
