"""Tensors as text, the way that TensorFlow's own ops show them."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core.static import Array


def _entry(item: Any) -> str:
    """A float has the usual digits of its dtype if they tell it from its neighbours, and otherwise all."""
    if isinstance(item, bytes):
        return item.decode(errors="replace")
    if not isinstance(item, np.floating):
        return str(item if isinstance(item, np.complexfloating) else int(item))
    usual, every = (15, 17) if item.itemsize == 8 else (6, 9)
    short = f"{item:.{usual}g}"
    return short if type(item)(short) == item else f"{item:.{every}g}"


def first_entries(array: Array, count: int) -> str:
    """The first `count` entries in row order, or with a negative count all, in one line."""
    count = array.size if count < 0 else count
    return "[" + _leading(np.atleast_1d(array), count) + "..." * (array.size > count) + "]"


def _leading(array: Array, count: int) -> str:
    if array.ndim == 1:
        return " ".join(map(_entry, array[:count]))
    width = array[0].size if array.size else 1
    rows = [(row, count - number * width) for number, row in enumerate(array[: -(-count // width)])]
    return "".join(f"[{_leading(row, left)}{'...' * (row.ndim == 1 and left < width)}]" for row, left in rows)


def edge_entries(array: Array, count: int, depth: int = 0) -> str:
    """The first and last `count` entries along each axis, or with a negative count all, in a line per row."""
    if not array.ndim:
        return f'"{_entry(array[()])}"' if array.dtype.hasobject else _entry(array[()])
    if not array.size:
        return "[]"
    size, is_cut = len(array), 0 <= 2 * count < len(array)
    shown = [*range(count), None, *range(size - count, size)] if is_cut else range(size)
    gap = " " if array.ndim == 1 else "\n" * (array.ndim - 1) + " " * (depth + 1)
    return f"[{gap.join('...' if i is None else edge_entries(array[i, ...], count, depth + 1) for i in shown)}]"
