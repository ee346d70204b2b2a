"""Which of TensorFlow's names rtensor has."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

from rtensor._dropin.finder import use_as_tensorflow


class Use(NamedTuple):
    """A dotted name that starts with `tensorflow`, at a line of a script."""

    line: int
    path: str


@functools.cache
def complaint_about(path: str) -> str | None:
    """What a script would be told on using this name, or `None` if it is there.

    Only modules and classes are looked into: what other objects have may depend on the run, as flags do.
    """
    use_as_tensorflow()
    root, *parts = path.split(".")
    found: Any = importlib.import_module(root)
    for depth, part in enumerate(parts, 1):
        if not isinstance(found, ModuleType | type):
            break
        try:
            found = getattr(found, part)
        except AttributeError as error:
            try:
                found = importlib.import_module(".".join([root, *parts[:depth]]))
            except ImportError:
                advice = str(error).partition(". ")[2]
                return f"rtensor does not provide {'.'.join(['tf', *parts])}. {advice}".rstrip()
    return None


def missing(uses: Iterable[Use]) -> Iterator[tuple[int, str]]:
    """The line and the complaint for each use of a name that rtensor lacks."""
    for use in sorted(set(uses)):
        if complaint := complaint_about(use.path):
            yield use.line, complaint
