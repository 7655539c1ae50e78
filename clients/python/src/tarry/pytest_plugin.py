"""The fixture `tarry_engine`, which pytest finds once the package is installed."""

from collections.abc import Iterator

import pytest

from .testing import Engine


@pytest.fixture
def tarry_engine() -> Iterator[Engine]:
    """A private engine on the manual clock, with nothing deployed."""
    with Engine() as engine:
        yield engine
