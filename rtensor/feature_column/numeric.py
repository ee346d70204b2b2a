"""Columns of numbers, as they are or in buckets."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import DType, as_dtype, float32, int32, int64
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import gathering, logic, shapes
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.data.examples import FixedLenFeature
from rtensor.feature_column.columns import Batch, CategoryColumn, VectorColumn, counted_as, of_kind
from rtensor.nn.time_steps import size_of


@dataclass(frozen=True)
class NumericColumn(VectorColumn):
    key: str
    shape: tuple[int, ...]
    default_value: Any
    dtype: DType
    normalizer_fn: Callable[[Any], Any] | None

    @property
    def _width(self) -> int:
        return math.prod(self.shape)

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        return {self.key: FixedLenFeature(self.shape, self.dtype, self.default_value)}

    def _transform(self, batch: Batch) -> Any:
        if isinstance(x := batch[self.key], SparseTensor):
            raise ValueError(f"The numeric column {self.key} needs a dense feature, not {x}.")
        return cast(self.normalizer_fn(x) if self.normalizer_fn else x, float32)

    def _vectors(self, batch: Batch) -> Any:
        return batch[self]


def checked_numbers(key: str, shape: Any, dtype: Any, normalizer_fn: Any) -> tuple[tuple[int, ...], DType]:
    """The shape and dtype of a numeric column."""
    if not isinstance(key, str):
        raise ValueError(f"A column's key must be a string, not {key!r}.")
    sizes = np.ravel(shape).tolist()
    if not all(isinstance(size, int) for size in sizes):
        raise TypeError(f"The shape of {key} needs integers, not {shape}.")
    if min(sizes, default=1) < 1:
        raise ValueError(f"The shape of {key} needs positive sizes, not {shape}.")
    if not ((dtype := as_dtype(dtype)).is_integer or dtype.is_floating):
        raise ValueError(f"The column {key} needs real numbers, not {dtype.name}.")
    if not (normalizer_fn is None or callable(normalizer_fn)):
        raise TypeError(f"The normalizer_fn of {key} must be a function, not {normalizer_fn!r}.")
    return tuple(sizes), dtype


def as_tuples(value: Any) -> Any:
    """Nested lists in a form that can be hashed."""
    return tuple(map(as_tuples, value)) if isinstance(value, list | tuple) else value


def numeric_column(
    key: str,
    shape: Any = (1,),
    default_value: Any = None,
    dtype: Any = float32,
    normalizer_fn: Callable[[Tensor], Any] | None = None,
) -> Any:
    """Numbers as they are, or after `normalizer_fn`. `default_value` is for parsing examples that lack the feature."""
    shape, dtype = checked_numbers(key, shape, dtype, normalizer_fn)
    if default_value is not None:
        if (default := np.asarray(default_value)).dtype.kind not in ("iuf" if dtype.is_floating else "iu"):
            raise TypeError(f"The default_value of {key} must be of {dtype.name}, not {default_value!r}.")
        if default.shape not in ((), shape):
            raise ValueError(f"The default_value of {key} has the shape {default.shape}, and the column {shape}.")
        default_value = as_tuples(np.broadcast_to(default, shape).tolist())
    return NumericColumn(key, shape, default_value, dtype, normalizer_fn)


@dataclass(frozen=True)
class BucketizedColumn(VectorColumn, CategoryColumn):
    source_column: NumericColumn
    boundaries: tuple[float, ...]

    @property
    def name(self) -> str:
        return f"{self.source_column.name}_bucketized"

    @property
    def num_buckets(self) -> int:
        return self.source_column._width * (len(self.boundaries) + 1)

    _width = num_buckets

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        return self.source_column.parse_example_spec

    def _transform(self, batch: Batch) -> Tensor:
        x = batch[self.source_column]
        with counted_as(1):
            rows = shapes.reshape(x, [size_of(x, 0), self.source_column._width, 1])
            return len(self.boundaries) - reduce_sum(cast(rows < np.array(self.boundaries, np.float32), int32), -1)

    def _vectors(self, batch: Batch) -> Tensor:
        buckets = batch[self]
        with counted_as(7):
            return gathering.one_hot(buckets, len(self.boundaries) + 1)

    def _ids(self, batch: Batch) -> SparseTensor:
        buckets = batch[self]
        with counted_as(32):
            ids = buckets + np.arange(0, self.num_buckets, len(self.boundaries) + 1, dtype=np.int32)
            return SparseTensor(logic.where(ids >= 0), shapes.reshape(ids, [-1]), shapes.shape(ids, out_type=int64))


def bucketized_column(source_column: Any, boundaries: Sequence[float]) -> Any:
    """Which of the ranges between the boundaries each number is in. A range includes its lower boundary."""
    column = of_kind(source_column, NumericColumn, "bucketized_column")
    is_list = np.ndim(boundaries) == 1 and len(boundaries) > 0
    if not is_list or any(low >= high for low, high in itertools.pairwise(boundaries)):
        raise ValueError(f"boundaries must be a rising list, not {boundaries}.")
    return BucketizedColumn(column, tuple(np.asarray(boundaries).tolist()))
