"""The names that variable scopes have taken, which a `default_name` must avoid."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from rtensor._engine.core.defaults import pushed


class _Level:
    """The names that differ only in their last part."""

    def __init__(self) -> None:
        self.taken: set[str] = set()
        self.inner: dict[str, _Level] = defaultdict(_Level)
        #: For each name, a number below which every suffix is taken.
        self.tried: Counter[str] = Counter()

    def release(self, name: str) -> None:
        self.taken.remove(name)
        self.tried.clear()


class ScopeNames:
    """A tree, so that a scope costs the same however many others there are."""

    def __init__(self) -> None:
        self._root = _Level()
        self._visits: list[ExitStack] = []

    def _find(self, name: str) -> tuple[_Level, str]:
        level, (*outer, last) = self._root, name.split("/")
        for part in outer:
            level = level.inner[part]
        return level, last

    def _undo_later(self, undo: Callable[[], None]) -> None:
        if self._visits:
            self._visits[-1].callback(undo)

    def take(self, name: str) -> None:
        level, last = self._find(name)
        if last not in level.taken:
            level.taken.add(last)
            self._undo_later(lambda: level.release(last))

    def free_under(self, name: str) -> None:
        level, last = self._find(name)
        if (freed := level.inner.pop(last, None)) is not None:
            self._undo_later(lambda: level.inner.update({last: freed}))

    def free_suffix(self, name: str) -> str:
        """The first of "", "_1", "_2" and so on with which `name` is not taken."""
        level, last = self._find(name)
        while last + (suffix := f"_{level.tried[last]}" if level.tried[last] else "") in level.taken:
            level.tried[last] += 1
        return suffix

    @contextmanager
    def visit(self) -> Iterator[None]:
        """A block after which all names are as they were before."""
        with ExitStack() as undoing, pushed(self._visits, undoing):
            yield
