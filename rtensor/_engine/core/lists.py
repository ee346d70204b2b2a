"""The value of a tensor of dtype `variant`, which is a list of tensors; and what is known of one before a run."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from rtensor._engine.core.dims import Size, loosen
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.static import Array, Static

#: The version that wrote an item, the item, and what was there before.
_Entry: TypeAlias = "tuple[int, Any, _Entry | None]"


class _Journal(dict[int, _Entry]):
    latest = 0


class TensorList:
    """A list with gaps that never changes: a write gives a new version.

    Versions share one journal, and each ignores the entries after its own. So a write to the newest version costs the
    same at any length, and only one to an older version copies.
    """

    __slots__ = ("_journal", "_version", "length")
    shape = ()

    def __init__(self, length: int, journal: _Journal | None = None) -> None:
        self.length = length
        self._journal = _Journal() if journal is None else journal
        self._version = self._journal.latest

    @classmethod
    def of(cls, items: Iterable[Any]) -> TensorList:
        journal = _Journal((index, (0, item, None)) for index, item in enumerate(items))
        return cls(len(journal), journal)

    @staticmethod
    def joined(parts: Iterable[TensorList]) -> TensorList:
        """Lists without gaps, end to end."""
        filled = [part for part in parts if part.length]
        if len(filled) == 1:
            return filled[0]
        return TensorList.of(part.get(index) for part in filled for index in range(part.length))

    @property
    def separate_items(self) -> int:
        """At most this many items are arrays of their own."""
        return len(self._journal)

    def get(self, index: int) -> Any:
        """The item, or `None` for a gap."""
        entry = self._journal.get(index)
        while entry is not None and entry[0] > self._version:
            entry = entry[2]
        return None if entry is None else entry[1]

    def written(self) -> dict[int, Any]:
        """The items that are not gaps, by index."""
        if self._version == self._journal.latest:
            return {index: entry[1] for index, entry in self._journal.items() if entry[1] is not None}
        return {index: item for index in self._journal if (item := self.get(index)) is not None}

    def some(self) -> Iterator[Any]:
        """The items that are not gaps, for a caller that may need only the first."""
        return (item for item in map(self.get, self._journal) if item is not None)

    def with_items(self, items: Iterable[tuple[int, Any]], length: int) -> TensorList:
        journal = self._journal
        if journal.latest != self._version:
            journal = _Journal((index, (0, item, None)) for index, item in self.written().items())
        journal.latest += 1
        for index, item in items:
            journal[index] = (journal.latest, item, journal.get(index))
        return TensorList(length, journal)

    def __add__(self, other: TensorList) -> TensorList:
        """Item by item, with gaps as zeros. The time is proportional to the list with fewer items."""
        few, many = (self, other) if len(self._journal) < len(other._journal) else (other, self)
        terms = few.written().items()
        sums = [(index, item if (old := many.get(index)) is None else old + item) for index, item in terms]
        return many.with_items(sums, max(self.length, other.length))


class StackedList(TensorList):
    """The rows of an array, which compiled code reads and writes where they lie. It has a journal only on demand."""

    def __init__(self, rows: Array) -> None:
        self.length, self._version, self.rows = len(rows), 0, rows

    @property
    def separate_items(self) -> int:
        return 0

    @functools.cached_property
    def _journal(self) -> _Journal:  # type: ignore[override]
        return TensorList.of(self.rows)._journal

    def get(self, index: int) -> Any:
        return self.rows[index] if index < self.length else None


class ListStatic(Static):
    """A list's length, or a bound on it, and what holds for all its items. `item` is `None` if it has only gaps."""

    __slots__ = ("bound", "dtype", "item", "length")

    def __init__(self, length: Size, item: Static | None, dtype: DType | None = None, bound: Size = None) -> None:
        super().__init__(())
        self.length = length
        self.item = item
        self.dtype = dtype
        self.bound = bound if length is None else length


def as_list(known: Static) -> ListStatic:
    return known if isinstance(known, ListStatic) else ListStatic(None, Static(None))


def in_common(left: Static, right: Static) -> Static:
    """The static facts that hold for both, without values. If those are `left`'s, it is `left` itself."""
    if not (isinstance(left, ListStatic) and isinstance(right, ListStatic)):
        dims = loosen(left.dims, right.dims)
        is_plain = type(left) is Static and left.value is None and left.partial is None
        return left if is_plain and dims == left.dims else Static(dims)
    length = left.length if left.length == right.length else None
    bound = left.bound if left.bound == right.bound else None
    item = in_common(left.item, right.item) if left.item and right.item else left.item or right.item
    is_same = (length, bound, item) == (left.length, left.bound, left.item)
    return left if is_same else ListStatic(length, item, left.dtype or right.dtype, bound)


def without_value(known: Static) -> Static:
    return in_common(known, known)
