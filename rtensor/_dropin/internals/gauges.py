"""`monitoring`: values that libraries set to count their own use. They never leave the process."""

from __future__ import annotations

from collections import defaultdict


class _Cell:
    _value = False

    def set(self, value: bool) -> None:
        self._value = value

    def value(self) -> bool:
        return self._value


class BoolGauge:
    """A flag for each combination of labels."""

    def __init__(self, name: str, description: str, *labels: str) -> None:
        self._cells: dict[tuple[str, ...], _Cell] = defaultdict(_Cell)

    def get_cell(self, *labels: str) -> _Cell:
        return self._cells[labels]
