"""Columns that turn ids into a row of floats: by counting them, or through a learnt table."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from rtensor._engine.core.dtypes import float32, int64
from rtensor._engine.core.scopes import add_to_collection, get_collection
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, constants, gathering, joining
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor._engine.variables.initializers import TruncatedNormal
from rtensor.feature_column.columns import Batch, CategoryColumn, VectorColumn, counted_as, of_kind
from rtensor.nn import safe_embedding_lookup_sparse
from rtensor.train.checkpoints import init_from_checkpoint

#: The ops of TensorFlow's lookup, for ids without weights and by combiner for ids with them, and for `max_norm`.
_LOOKUP_OPS, _WEIGHTED_LOOKUP_OPS, _CLIPPING_OPS = 56, {"sum": 84, "mean": 104, "sqrtn": 107}, 17


def combined_rows(table: Any, ids: Any, weights: Any, combiner: str, max_norm: Any = None, axes: int = 1) -> Any:
    """For each place along the first `axes` of `ids`, the rows of `table` for the ids there, combined into one."""
    count = _WEIGHTED_LOOKUP_OPS.get(combiner, 0) if weights else _LOOKUP_OPS
    with counted_as(count + (0 if max_norm is None else _CLIPPING_OPS)):
        places = joining.concat([ids.indices[:, :axes], constants.zeros_like(ids.indices[:, :1])], 1)
        ids = SparseTensor(places, ids.values, joining.concat([ids.dense_shape[:axes], [1]], 0))
        return safe_embedding_lookup_sparse(table, ids, weights, combiner, max_norm=max_norm)


@dataclass(frozen=True)
class _OfCategories(VectorColumn):
    categorical_column: CategoryColumn

    @property
    def _is_sequence(self) -> Any:
        return self.categorical_column._is_sequence

    @property
    def _outer_axes(self) -> int:
        return 2 if self._is_sequence else 1

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        return self.categorical_column.parse_example_spec

    def _transform(self, batch: Batch) -> Any:
        return self.categorical_column._ids(batch)


class IndicatorColumn(_OfCategories):
    @property
    def name(self) -> str:
        return f"{self.categorical_column.name}_indicator"

    @property
    def _width(self) -> Any:
        return self.categorical_column.num_buckets

    def _vectors(self, batch: Batch) -> Tensor:
        ids, weights = batch[self], self.categorical_column._weights(batch)
        with counted_as(22 if weights else 10):
            axes = self._outer_axes
            amounts = cast(ids.values >= 0, float32) * (weights.values if weights else 1)
            places = joining.concat([ids.indices[:, :axes], cast(arithmetic.maximum(ids.values, 0), int64)[:, None]], 1)
            return gathering.scatter_nd(places, amounts, joining.concat([ids.dense_shape[:axes], [self._width]], 0))


def indicator_column(categorical_column: Any) -> Any:
    """How often each id occurs, or the sum of its weights."""
    return IndicatorColumn(of_kind(categorical_column, CategoryColumn, "indicator_column"))


@dataclass(frozen=True)
class EmbeddingColumn(_OfCategories):
    dimension: int
    combiner: str
    initializer: Any
    ckpt_to_load_from: Any
    tensor_name_in_ckpt: str | None
    max_norm: Any
    trainable: bool

    def __post_init__(self) -> None:
        of_kind(self.categorical_column, CategoryColumn, "An embedding column")
        if self.dimension is None or self.dimension < 1:
            raise ValueError(f"dimension must be 1 or more, not {self.dimension}.")
        if (self.ckpt_to_load_from is None) != (self.tensor_name_in_ckpt is None):
            raise ValueError("Give both ckpt_to_load_from and tensor_name_in_ckpt, or neither.")
        if self.initializer is None:
            object.__setattr__(self, "initializer", TruncatedNormal(stddev=self.dimension**-0.5))
        if not callable(self.initializer):
            raise ValueError(f"The initializer of {self.name} must be callable, not {self.initializer!r}.")

    @property
    def name(self) -> str:
        return f"{self.categorical_column.name}_embedding"

    @property
    def _width(self) -> int:
        return self.dimension

    def _table(self, make: Callable[..., Any], trainable: bool, prefix: str = "") -> Any:
        """The column's variable, from a function like `get_variable`."""
        shape, trainable = [self.categorical_column.num_buckets, self.dimension], trainable and self.trainable
        table = make(f"{prefix}embedding_weights", shape, float32, self.initializer, trainable=trainable)
        if self.tensor_name_in_ckpt is not None:
            init_from_checkpoint(self.ckpt_to_load_from, {self.tensor_name_in_ckpt: table})
        return table

    def _vectors(self, batch: Batch) -> Any:
        ids, weights = batch[self], self.categorical_column._weights(batch)
        return combined_rows(batch.table_of(self), ids, weights, self.combiner, self.max_norm, self._outer_axes)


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
    return EmbeddingColumn(
        categorical_column, dimension, combiner, initializer, ckpt_to_load_from, tensor_name_in_ckpt, max_norm,
        trainable,
    )  # fmt: skip


@dataclass(frozen=True)
class SharedEmbeddingColumn(EmbeddingColumn):
    """Its table is the one variable in a collection of the graph's."""

    shared_embedding_collection_name: str

    @property
    def name(self) -> str:
        return f"{self.categorical_column.name}_shared_embedding"

    @property
    def _scope_name(self) -> str:
        return self.shared_embedding_collection_name

    def _table(self, make: Callable[..., Any], trainable: bool, prefix: str = "") -> Any:
        if not get_collection(self._scope_name):
            add_to_collection(self._scope_name, super()._table(make, trainable, prefix))
        tables, shape = get_collection(self._scope_name), [self.categorical_column.num_buckets, self.dimension]
        if len(tables) > 1 or tables[0].shape != shape:
            raise ValueError(f"{self.name} needs one table of shape {shape}, but {self._scope_name} holds {tables}.")
        return tables[0]


def shared_embedding_columns(
    categorical_columns: Iterable[Any],
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    shared_embedding_collection_name: str | None = None,
    ckpt_to_load_from: Any = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: Any = None,
    trainable: bool = True,
) -> list[Any]:
    """An embedding column for each of these, all with one table."""
    columns = [of_kind(column, CategoryColumn, "shared_embedding_columns") for column in categorical_columns]
    if len({column.num_buckets for column in columns}) != 1:
        sizes = {column.name: column.num_buckets for column in columns}
        raise ValueError(f"Columns that share a table need the same number of buckets, but have {sizes}.")
    name = shared_embedding_collection_name or "_".join([*sorted(x.name for x in columns), "shared_embedding"])
    settings = dimension, combiner, initializer, ckpt_to_load_from, tensor_name_in_ckpt, max_norm, trainable, name
    return [SharedEmbeddingColumn(column, *settings) for column in columns]
