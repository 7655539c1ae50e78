"""Definitions for a deployment, found and decoded as `tarry deploy` does."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Union

from ._errors import Error

Source = Union[str, "os.PathLike[str]"]  # a file, a folder, or XML


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "node_modules":
            continue
        if path.is_dir():
            yield from _files_in(path)
        elif path.suffix.lower() in (".xml", ".bpmn") and not path.name.lower().endswith(".test.xml"):
            yield path


def _text_of(path: Path) -> str:
    content = path.read_bytes()
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        charsets = ["utf-16"]
    elif b"\0" in content[:2]:
        charsets = ["utf-16-le" if content[0] else "utf-16-be"]
    else:
        declared = re.match(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""", content)
        charsets = ["utf-8-sig", *([declared[1].decode()] if declared else [])]
    for charset in charsets:
        try:
            name = codecs.lookup(charset).name
            return content.decode("cp1252" if name in ("iso8859-1", "ascii") else name)  # as browsers do
        except (LookupError, UnicodeDecodeError):
            pass
    raise Error(f"{path} is not UTF-8; save it as that, or name its encoding in an XML declaration")


def _is_drawing(path: str, text: str) -> bool:
    """Whether it is a BPMN document in which no process is executable."""
    text = re.sub(r"(?s)<!--.*?-->", "", text)
    processes = re.findall(r"""<(?:[\w.-]+:)?process\b(?:"[^"]*"|'[^']*'|[^"'>])*""", text)
    return (
        path.lower().endswith(".bpmn")
        and "omg.org/spec/BPMN/" in text
        and all(re.search(r"""\sisExecutable\s*=\s*["'](false|0)["']""", tag) for tag in processes)
    )


def _texts_in(folder: Path) -> dict[str, str]:
    """Drawings are left out, unless there is nothing else: the engine then says what they lack."""
    texts = {str(path): _text_of(path) for path in _files_in(folder)}
    if not texts:
        raise Error(f"there is no .xml or .bpmn file in {folder}")
    return {path: text for path, text in texts.items() if not _is_drawing(path, text)} or texts


def read_sources(sources: Iterable[Source]) -> list[dict[str, str]]:
    texts: dict[str, str] = {}
    for number, source in enumerate(sources, 1):
        if isinstance(source, str) and source.lstrip("\ufeff \t\r\n").startswith("<"):
            texts[f"text {number}"] = source
        elif os.path.isdir(source):
            texts.update(_texts_in(Path(source)))
        else:
            texts[str(Path(source))] = _text_of(Path(source))
    if not texts:
        raise Error("there is nothing to deploy")
    return [{"name": name, "source": text} for name, text in texts.items()]
