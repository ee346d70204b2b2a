"""Columns that give a row of floats for each item."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import DType, as_dtype, float32, int64
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_ints
from rtensor._engine.ops import arithmetic, gathering, joining, logic, shapes
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor._engine.variables.initializers import TruncatedNormal
from rtensor._engine.variables.scopes import get_variable
from rtensor.data.examples import FixedLenFeature
from rtensor.feature_column._columns import CategoryColumn, Features, VectorColumn, feature, of_kind
from rtensor.nn import safe_embedding_lookup_sparse
from rtensor.nn.time_steps import size_of


@dataclass(frozen=True)
class _Numeric(VectorColumn):
    name: str
    shape: tuple[int, ...]
    default_value: Any = field(hash=False)
    dtype: DType
    normalizer_fn: Callable[[Tensor], Any] | None

    @property
    def key(self) -> str:
        return self.name

    def _parsing(self) -> dict[str, Any]:
        default = self.default_value
        default = default if default is None else np.broadcast_to(default, self.shape).tolist()
        return {self.key: FixedLenFeature(self.shape, self.dtype, default)}

    def _vectors(self, features: Features, **variable_options: Any) -> Tensor:
        x = feature(features, self.key)
        if isinstance(x, SparseTensor):
            raise ValueError(f"The numeric column {self.key} needs a dense feature, not {x}.")
        x = cast(self.normalizer_fn(x) if self.normalizer_fn else x, float32)
        return shapes.reshape(x, [size_of(x, 0), math.prod(self.shape)])


def numeric_column(
    key: str,
    shape: Any = (1,),
    default_value: Any = None,
    dtype: Any = float32,
    normalizer_fn: Callable[[Tensor], Any] | None = None,
) -> Any:
    """Numbers as they are, or after `normalizer_fn`. `default_value` is for parsing examples that lack the feature."""
    if min(sizes := as_ints(shape), default=1) < 1:
        raise ValueError(f"The shape of {key} needs positive sizes, not {shape}.")
    return _Numeric(key, sizes, default_value, as_dtype(dtype), normalizer_fn)


@dataclass(frozen=True)
class _Bucketized(VectorColumn, CategoryColumn):
    name: str
    num_buckets: int
    source_column: _Numeric
    boundaries: tuple[float, ...]

    def _parsing(self) -> dict[str, Any]:
        return self.source_column._parsing()

    def _buckets(self, features: Features) -> Tensor:
        return reduce_sum(cast(self.source_column._vectors(features)[..., None] >= self.boundaries, int64), -1)

    def _vectors(self, features: Features, **variable_options: Any) -> Tensor:
        marks = gathering.one_hot(self._buckets(features), len(self.boundaries) + 1)
        return shapes.reshape(marks, [size_of(marks, 0), self.num_buckets])

    def _ids(self, features: Features) -> SparseTensor:
        ids = self._buckets(features) + np.arange(0, self.num_buckets, len(self.boundaries) + 1)
        return SparseTensor(logic.where(ids >= 0), shapes.reshape(ids, [-1]), shapes.shape(ids, out_type=int64))


def bucketized_column(source_column: Any, boundaries: Sequence[float]) -> Any:
    """Which of the ranges between the boundaries each number is in. A range includes its lower boundary."""
    column = of_kind(source_column, _Numeric, "bucketized_column")
    if not len(boundaries) or any(low >= high for low, high in itertools.pairwise(boundaries)):
        raise ValueError(f"boundaries must be a rising list, not {boundaries}.")
    count = math.prod(column.shape) * (len(boundaries) + 1)
    return _Bucketized(f"{column.name}_bucketized", count, column, tuple(map(float, boundaries)))


@dataclass(frozen=True)
class _OfCategories(VectorColumn):
    name: str
    categorical_column: CategoryColumn

    def _parsing(self) -> dict[str, Any]:
        return self.categorical_column._parsing()


class _Indicator(_OfCategories):
    def _vectors(self, features: Features, **variable_options: Any) -> Tensor:
        column = self.categorical_column
        ids, weights = column._ids(features), column._weights(features)
        amounts = cast(ids.values >= 0, float32) * (weights.values if weights else 1)
        places = joining.stack([ids.indices[:, 0], arithmetic.maximum(ids.values, 0)], 1)
        return gathering.scatter_nd(places, amounts, [ids.dense_shape[0], column.num_buckets])


def indicator_column(categorical_column: Any) -> Any:
    """How often each id occurs, or the sum of its weights."""
    column = of_kind(categorical_column, CategoryColumn, "indicator_column")
    return _Indicator(f"{column.name}_indicator", column)


@dataclass(frozen=True)
class _Embedding(_OfCategories):
    dimension: int
    combiner: str
    initializer: Any
    max_norm: Any
    trainable: bool

    def _vectors(self, features: Features, trainable: bool = True, **variable_options: Any) -> Any:
        column = self.categorical_column
        ids, weights = column._ids(features), column._weights(features)
        table = get_variable(
            "embedding_weights", [column.num_buckets, self.dimension], float32, self.initializer,
            trainable=trainable and self.trainable, **variable_options,
        )  # fmt: skip
        return safe_embedding_lookup_sparse(table, ids, weights, self.combiner, max_norm=self.max_norm)


def embedding_column(
    categorical_column: Any,
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    ckpt_to_load_from: Any = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: Any = None,
    trainable: bool = True,
) -> Any:
    """The "mean", "sum" or "sqrtn" of the rows of a learnt table that an item's ids pick."""
    reject_unsupported("embedding_column", ckpt_to_load_from=ckpt_to_load_from, tensor_name_in_ckpt=tensor_name_in_ckpt)
    column = of_kind(categorical_column, CategoryColumn, "embedding_column")
    if dimension < 1:
        raise ValueError(f"dimension must be 1 or more, not {dimension}.")
    start = initializer or TruncatedNormal(stddev=dimension**-0.5)
    return _Embedding(f"{column.name}_embedding", column, dimension, combiner, start, max_norm, trainable)
