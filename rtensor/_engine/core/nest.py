"""Lists, tuples, named tuples and dictionaries, nested in any way."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any


def map_leaves(function: Callable[[Any], Any], structure: Any) -> Any:
    """The same containers, around `function(leaf)` for each leaf."""
    if isinstance(structure, Mapping):
        items = {key: map_leaves(function, value) for key, value in structure.items()}
        if isinstance(structure, defaultdict):
            return defaultdict(structure.default_factory, items)
        return type(structure)(items)  # type: ignore[call-arg]
    if isinstance(structure, list | tuple):
        values = [map_leaves(function, value) for value in structure]
        return type(structure)(*values) if hasattr(structure, "_fields") else type(structure)(values)
    return function(structure)


def leaves(structure: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, structure)
    return found


def refill(structure: Any, values: list[Any]) -> Any:
    """The inverse of `leaves`."""
    remaining = iter(values)
    return map_leaves(lambda _: next(remaining), structure)
