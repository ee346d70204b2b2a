"""Columns whose features have time as their second axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from rtensor import sparse
from rtensor._engine.control.assertions import assert_equal
from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, joining, shapes
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.data.examples import VarLenFeature
from rtensor.feature_column import categories as plain
from rtensor.feature_column.columns import Batch, VectorColumn
from rtensor.feature_column.numeric import checked_numbers
from rtensor.math import unsorted_segment_max
from rtensor.nn.time_steps import size_of


class SequenceCategoricalColumn(plain.Wrapper):
    _is_sequence = True


def sequence_categorical_column_with_identity(key: str, num_buckets: int, default_value: int | None = None) -> Any:
    """`categorical_column_with_identity` at each step."""
    return SequenceCategoricalColumn(plain.categorical_column_with_identity(key, num_buckets, default_value))


def sequence_categorical_column_with_hash_bucket(key: str, hash_bucket_size: int, dtype: Any = dtypes.string) -> Any:
    """`categorical_column_with_hash_bucket` at each step."""
    return SequenceCategoricalColumn(plain.categorical_column_with_hash_bucket(key, hash_bucket_size, dtype))


def sequence_categorical_column_with_vocabulary_list(
    key: str, vocabulary_list: Iterable[Any], dtype: Any = None, default_value: int = -1, num_oov_buckets: int = 0
) -> Any:
    """`categorical_column_with_vocabulary_list` at each step."""
    column = plain.categorical_column_with_vocabulary_list(key, vocabulary_list, dtype, default_value, num_oov_buckets)
    return SequenceCategoricalColumn(column)


def sequence_categorical_column_with_vocabulary_file(
    key: str,
    vocabulary_file: Any,
    vocabulary_size: int | None = None,
    num_oov_buckets: int = 0,
    default_value: int | None = None,
    dtype: Any = dtypes.string,
) -> Any:
    """`categorical_column_with_vocabulary_file` at each step."""
    settings = vocabulary_file, vocabulary_size, num_oov_buckets, default_value, dtype
    return SequenceCategoricalColumn(plain.categorical_column_with_vocabulary_file(key, *settings))


@dataclass(frozen=True)
class SequenceNumericColumn(VectorColumn):
    key: str
    shape: tuple[int, ...]
    default_value: Any
    dtype: dtypes.DType
    normalizer_fn: Callable[[Any], Any] | None
    _is_sequence = True

    @property
    def _width(self) -> int:
        return math.prod(self.shape)

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        return {self.key: VarLenFeature(self.dtype)}

    def _transform(self, batch: Batch) -> Any:
        x = self.normalizer_fn(batch[self.key]) if self.normalizer_fn else batch[self.key]
        if not isinstance(x, SparseTensor):
            raise TypeError(f"The sequence column {self.key} needs a SparseTensor, not {x!r}.")
        return x

    def _vectors(self, batch: Batch) -> Tensor:
        x = sparse.to_dense(batch[self], self.default_value)
        return shapes.reshape(x, [size_of(x, 0), -1, self._width])


def sequence_numeric_column(
    key: str,
    shape: Any = (1,),
    default_value: Any = 0.0,
    dtype: Any = dtypes.float32,
    normalizer_fn: Callable[[Any], Any] | None = None,
) -> Any:
    """Numbers at each step, from a sparse feature. Shorter sequences are padded with `default_value`."""
    shape, dtype = checked_numbers(key, shape, dtype, normalizer_fn)
    return SequenceNumericColumn(key, shape, default_value, dtype, normalizer_fn)


def _lengths(column: VectorColumn, batch: Batch) -> Tensor:
    x = batch[column]
    is_flat = isinstance(column, SequenceNumericColumn) and x.shape.ndims == 2
    steps = x.indices[:, 1] // column._width if is_flat else x.indices[:, 1]
    return arithmetic.maximum(unsorted_segment_max(steps + 1, x.indices[:, 0], x.dense_shape[0]), 0)


def joined_steps(columns: Sequence[VectorColumn], parts: Sequence[Tensor], batch: Batch) -> tuple[Tensor, Tensor]:
    """The columns' vectors side by side at each step, and the length of each sequence, on which all must agree."""
    first, *others = (_lengths(column, batch) for column in columns)
    message = f"The sequences of {[column.name for column in columns]} differ in length."
    with control_dependencies([assert_equal(first, lengths, message=message) for lengths in others]):
        lengths = identity(first, "sequence_length")
    for column, part in zip(columns, parts, strict=True):
        part.set_shape([None, None, column._width])
    return joining.concat(list(parts), -1), lengths
