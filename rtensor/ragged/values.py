"""Ragged arrays: what a run gives for a `RaggedTensor`, and what one is fed."""

from __future__ import annotations

import importlib
import itertools
from typing import Any

import numpy as np

from rtensor._engine.core import dispatch


def handle(*call: Any, **keywords: Any) -> Any:
    """The result of a call that has a ragged argument. The functions on those load when the first is needed."""
    return importlib.import_module("rtensor.ragged._dispatch").handle(*call, **keywords)


class RaggedTensorValue:
    """Row `i` is `values[row_splits[i]:row_splits[i + 1]]`. The values are an array, or ragged themselves."""

    def __init__(self, values: Any, row_splits: Any) -> None:
        if not (
            isinstance(row_splits, np.ndarray) and row_splits.dtype in (np.int32, np.int64) and row_splits.ndim == 1
        ):
            raise TypeError(f"row_splits must be a NumPy vector of int32 or int64, not {row_splits!r}.")
        if not isinstance(values, np.ndarray | RaggedTensorValue):
            raise TypeError(f"values must be a NumPy array or a RaggedTensorValue, not {values!r}.")
        dispatch.handlers[RaggedTensorValue] = handle
        self.values, self.row_splits = values, row_splits

    @property
    def dtype(self) -> Any:
        return self.values.dtype

    @property
    def flat_values(self) -> Any:
        return getattr(self.values, "flat_values", self.values)

    @property
    def nested_row_splits(self) -> tuple[Any, ...]:
        return self.row_splits, *getattr(self.values, "nested_row_splits", ())

    @property
    def ragged_rank(self) -> int:
        return len(self.nested_row_splits)

    @property
    def shape(self) -> tuple[int | None, ...]:
        return len(self.row_splits) - 1, None, *self.values.shape[1:]

    def to_list(self) -> list[Any]:
        items = self.values.to_list() if isinstance(self.values, RaggedTensorValue) else self.values.tolist()
        return [items[start:end] for start, end in itertools.pairwise(self.row_splits)]

    def __str__(self) -> str:
        return f"<tf.RaggedTensorValue {self.to_list()}>"

    def __repr__(self) -> str:
        return f"tf.RaggedTensorValue(values={self.values!r}, row_splits={self.row_splits!r})"


def _is_row(item: Any) -> bool:
    return isinstance(item, list | tuple) or np.ndim(item) > 0


def levels_of(pylist: Any, ragged_rank: int | None, inner_shape: Any) -> tuple[Any, list[list[int]], tuple[int, ...]]:
    """The scalars of a nested list, its row splits from the outside in, and the shape of its flat values."""
    if not _is_row(pylist):
        if ragged_rank:
            raise ValueError(f"A scalar cannot have a ragged_rank of {ragged_rank}.")
        return [pylist], [], ()
    items, lengths = list(pylist), list[list[int]]()
    while any(rows := list(map(_is_row, items))):
        if not all(rows):
            raise ValueError("The scalars of a ragged value lie at more than one nesting depth.")
        lengths.append(list(map(len, items)))
        items = list(itertools.chain.from_iterable(items))
    if ragged_rank is None:
        ragged_rank = max(len(lengths) - len(inner_shape or ()), 0 if items else 1)
    if items and ragged_rank > len(lengths):
        raise ValueError(f"A ragged_rank of {ragged_rank} needs more than the {len(lengths) + 1} levels of this list.")
    lengths += [[]] * (ragged_rank - len(lengths))
    ragged, uniform = lengths[:ragged_rank], [set(sizes) for sizes in lengths[ragged_rank:]]
    inner = tuple(map(max, uniform)) if inner_shape is None else tuple(inner_shape)
    if any(sizes != {size} for sizes, size in zip(uniform, inner, strict=False)) or (
        items and len(inner) != len(uniform)
    ):
        raise ValueError(f"The values below the ragged dimensions do not all have the shape {list(inner)}.")
    count = sum(ragged[-1]) if ragged else len(pylist)
    return items, [[0, *itertools.accumulate(sizes)] for sizes in ragged], (count, *inner)


def constant_value(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    row_splits_dtype: Any = "int64",
) -> Any:
    """A `RaggedTensorValue` of a nested list, or an array if no dimension is ragged."""
    items, nested_splits, shape = levels_of(pylist, ragged_rank, inner_shape)
    values: Any = np.array(items, getattr(dtype, "as_numpy_dtype", dtype)).reshape(shape)
    for splits in reversed(nested_splits):
        values = RaggedTensorValue(values, np.array(splits, getattr(row_splits_dtype, "name", row_splits_dtype)))
    return values
