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
        if path.name.startswith("."):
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


def read_sources(sources: Iterable[Source]) -> list[dict[str, str]]:
    texts: dict[str, str] = {}
    for number, source in enumerate(sources, 1):
        if isinstance(source, str) and source.lstrip("\ufeff \t\r\n").startswith("<"):
            texts[f"text {number}"] = source
            continue
        paths = list(_files_in(Path(source))) if os.path.isdir(source) else [Path(source)]
        if not paths:
            raise Error(f"there is no .xml or .bpmn file in {source}")
        texts.update({str(path): _text_of(path) for path in paths})
    if not texts:
        raise Error("there is nothing to deploy")
    return [{"name": name, "source": text} for name, text in texts.items()]
