"""The feature columns from before `tf.feature_column`, which they are made of."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from rtensor import feature_column as core
from rtensor._engine.core.dtypes import DType, as_dtype, float32, int64, string
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.casts import cast
from rtensor._engine.variables.initializers import TruncatedNormal
from rtensor._engine.variables.scopes import variable_scope
from rtensor.feature_column.categories import Numbered, Wrapper


@dataclass(frozen=True)
class _Combined(Wrapper):
    """Ids whose weights a linear model combines in another way than by their sum."""

    combiner: str

    @property
    def _combiner(self) -> str:
        return self.combiner


def _combined(column: Any, combiner: str | None) -> Any:
    return column if combiner in (None, "sum") else _Combined(column, str(combiner))


def real_valued_column(
    column_name: str, dimension: int = 1, default_value: Any = None, dtype: Any = float32, normalizer: Any = None
) -> Any:
    """See `numeric_column`. The name "" stands for features that are one array."""
    return core.numeric_column(column_name, [dimension], default_value, dtype, normalizer)


def sparse_column_with_keys(
    column_name: str, keys: Iterable[Any], default_value: int = -1, combiner: str = "sum", dtype: Any = string
) -> Any:
    """See `categorical_column_with_vocabulary_list`."""
    return _combined(core.categorical_column_with_vocabulary_list(column_name, keys, dtype, default_value), combiner)


def sparse_column_with_vocabulary_file(
    column_name: str,
    vocabulary_file: Any,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    combiner: str = "sum",
    dtype: Any = string,
) -> Any:
    """See `categorical_column_with_vocabulary_file`."""
    settings = vocabulary_file, vocab_size, num_oov_buckets, default_value, dtype
    return _combined(core.categorical_column_with_vocabulary_file(column_name, *settings), combiner)


def sparse_column_with_hash_bucket(
    column_name: str, hash_bucket_size: int, combiner: str = "sum", dtype: Any = string, hash_keys: Any = None
) -> Any:
    """See `categorical_column_with_hash_bucket`."""
    reject_unsupported("sparse_column_with_hash_bucket", hash_keys=hash_keys)
    return _combined(core.categorical_column_with_hash_bucket(column_name, int(hash_bucket_size), dtype), combiner)


@dataclass(frozen=True)
class _Remainders(Numbered):
    key: str
    bucket_size: int
    dtype: DType

    @property
    def num_buckets(self) -> int:
        return self.bucket_size

    def _number(self, values: Tensor) -> Any:
        return cast(values, int64) % self.bucket_size


def sparse_column_with_integerized_feature(
    column_name: str, bucket_size: int, combiner: str = "sum", dtype: Any = int64
) -> Any:
    """Integers, numbered by their remainders."""
    if bucket_size < 1 or not as_dtype(dtype).is_integer:
        raise ValueError(f"{column_name} needs integers and 1 or more buckets, not {dtype!r} and {bucket_size}.")
    return _combined(_Remainders(column_name, bucket_size, as_dtype(dtype)), combiner)


def weighted_sparse_column(sparse_id_column: Any, weight_column_name: str, dtype: Any = float32) -> Any:
    """See `weighted_categorical_column`."""
    column = core.weighted_categorical_column(sparse_id_column, weight_column_name, dtype)
    return _combined(column, sparse_id_column._combiner)


def crossed_column(
    columns: Iterable[Any],
    hash_bucket_size: int,
    combiner: str = "sum",
    ckpt_to_load_from: Any = None,
    tensor_name_in_ckpt: str | None = None,
    hash_key: int | None = None,
) -> Any:
    """See `tf.feature_column.crossed_column`."""
    reject_unsupported("crossed_column", ckpt_to_load_from=ckpt_to_load_from, tensor_name_in_ckpt=tensor_name_in_ckpt)
    keys = sorted(columns, key=lambda column: column.name)
    return _combined(core.crossed_column(keys, int(hash_bucket_size), hash_key), combiner)


def one_hot_column(sparse_id_column: Any) -> Any:
    """See `indicator_column`."""
    return core.indicator_column(sparse_id_column)


def embedding_column(
    sparse_id_column: Any,
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    ckpt_to_load_from: Any = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: Any = None,
    trainable: bool = True,
) -> Any:
    """See `tf.feature_column.embedding_column`. Here a table's first values shrink with its number of rows."""
    settings = ckpt_to_load_from, tensor_name_in_ckpt, max_norm, trainable
    start = initializer or _initializer(sparse_id_column)
    return core.embedding_column(sparse_id_column, dimension, combiner or "mean", start, *settings)


def shared_embedding_columns(
    sparse_id_columns: Sequence[Any],
    dimension: int,
    combiner: str = "mean",
    shared_embedding_name: str | None = None,
    initializer: Any = None,
    ckpt_to_load_from: Any = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: Any = None,
    trainable: bool = True,
) -> tuple[Any, ...]:
    """The same, with one table for several columns."""
    settings = shared_embedding_name, ckpt_to_load_from, tensor_name_in_ckpt, max_norm, trainable
    start = initializer or _initializer(sparse_id_columns[0])
    return tuple(core.shared_embedding_columns(sparse_id_columns, dimension, combiner or "mean", start, *settings))


def _initializer(column: Any) -> Any:
    return TruncatedNormal(stddev=column.num_buckets**-0.5)


def input_from_feature_columns(
    columns_to_tensors: Any,
    feature_columns: Any,
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    cols_to_outs: Any = None,
) -> Tensor:
    """See `input_layer`."""
    with variable_scope(scope, "input_from_feature_columns"):
        return core.input_layer(columns_to_tensors, feature_columns, weight_collections, trainable, None, cols_to_outs)
