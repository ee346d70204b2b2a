"""`assert_shapes`, which relates the sizes of several tensors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from rtensor._engine.control.assertions import Assert
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.scopes import control_dependencies, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, logic, shapes
from rtensor._engine.ops.build import convert, known_value
from rtensor._engine.ops.dependencies import group


def assert_shapes(
    shapes: Any, data: Any = None, summarize: int | None = None, message: str | None = None, name: str | None = None
) -> Any:
    """Assert that each tensor has the shape that it is paired with. A mismatch that is known now is a `ValueError`.

    A size is a number, `None` or "." for any, or a symbol that stands for one size throughout. A first entry of `...`
    or "*" stands for any leading axes. A scalar counts as a vector of one element.
    """
    pairs = [pair for pair in (shapes.items() if isinstance(shapes, dict) else shapes) if pair[1] is not None]
    with name_scope(name, "assert_shapes", [x for x, _ in pairs]):
        checks: list[Any] = []
        symbols: dict[Any, Tensor] = {}
        for x, pattern in pairs:
            x = convert(x)
            label = "A tensor" if executing_eagerly() else f"Tensor {x.name}"
            for holds, complaint, wanted in _conditions(x, _entries(pattern), symbols):
                complaint = f"{message or ''} {label} {complaint}".lstrip()
                if (known := known_value(holds)) is None:
                    with control_dependencies(checks[-1:]):
                        checks.append(Assert(holds, data or [complaint, wanted], summarize))
                elif not known:
                    raise ValueError(f"{complaint} {wanted._static.value}, but has shape {x.shape}.")
        return group(*checks)


def _entries(pattern: Any) -> list[Any]:
    if not isinstance(pattern, Iterable):
        raise ValueError(f"A shape must be a sequence of sizes and symbols, not {pattern!r}.")
    entries = [getattr(entry, "value", entry) for entry in pattern]  # a Dimension has a value
    if any(entry in (..., "*") for entry in entries[1:]):
        raise ValueError(f"Only the first entry of a shape can be ... or '*', but got {pattern!r}.")
    return entries or [1]


def _conditions(x: Tensor, entries: list[Any], symbols: dict[Any, Tensor]) -> Iterator[tuple[Tensor, str, Tensor]]:
    """Each thing that must hold, with the words and the number that describe it."""
    is_open = entries[0] in (..., "*")
    entries = entries[is_open:]
    rank, count = shapes.rank(x), convert(len(entries))
    if is_open:
        yield (rank >= count) | (count <= 1), "must have at least rank", count
    else:
        yield logic.equal(rank, count) | ((rank <= 1) & (count <= 1)), "must have rank", count
    sizes = joining.concat([np.ones(len(entries), np.int32), shapes.shape(x)], 0)
    for axis, entry in enumerate(entries, -len(entries)):
        if entry is None or entry == ".":
            continue
        is_number = not isinstance(entry, str) or entry.isdigit()
        if is_number or entry in symbols:
            wanted = convert(int(entry)) if is_number else symbols[entry]
            shown = axis if is_open else axis + len(entries)
            yield logic.equal(sizes[axis], wanted), f"must have, on axis {shown}, size", wanted
        else:
            symbols[entry] = sizes[axis]
