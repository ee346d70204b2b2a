"""Columns of ids. In a dense feature, -1 and "" stand for no value."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rtensor._engine.control.assertions import Assert
from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import DType, as_dtype, int64
from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import gathering, logic, shapes, strings
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.ops.reductions import reduce_all
from rtensor._engine.ops.sparse_features import cross_hashed
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.data.examples import VarLenFeature
from rtensor.data.tables import index_table_from_file, index_table_from_tensor
from rtensor.feature_column._columns import CategoryColumn, Features, feature, of_kind
from rtensor.gfile import GFile


def _present(features: Features, key: str) -> SparseTensor:
    x = feature(features, key)
    if isinstance(x, SparseTensor):
        return x
    places = logic.where(logic.not_equal(x, "" if x.dtype is dtypes.string else -1 if x.dtype.is_integer else 0))
    return SparseTensor(places, gathering.gather_nd(x, places), shapes.shape(x, out_type=int64))


def _positive(count: int | None, label: str) -> int:
    if count is None or count < 1:
        raise ValueError(f"{label} must be 1 or more, not {count}.")
    return count


@dataclass(frozen=True)
class _Numbered(CategoryColumn):
    """One feature, and a function from its strings or int64 to ids."""

    name: str
    num_buckets: int
    dtype: DType
    numbering: Callable[[Tensor], Any] = field(repr=False)

    @property
    def key(self) -> str:
        return self.name

    def _parsing(self) -> dict[str, Any]:
        return {self.key: VarLenFeature(self.dtype)}

    def _ids(self, features: Features) -> SparseTensor:
        x = _present(features, self.key)
        if not (x.dtype.is_integer if self.dtype.is_integer else x.dtype is dtypes.string):
            raise ValueError(f"The column {self.key} is for {self.dtype.name}, but the feature is {x.dtype.name}.")
        return x._with_values(self.numbering(cast(x.values, int64) if x.dtype.is_integer else x.values))


def categorical_column_with_identity(key: str, num_buckets: int, default_value: int | None = None) -> Any:
    """Integers as their own ids. One that is out of range gets `default_value`, or else is an error."""
    _positive(num_buckets, "num_buckets")
    if default_value is not None and not 0 <= default_value < num_buckets:
        raise ValueError(f"default_value {default_value} is not in [0, {num_buckets}).")

    def numbering(values: Tensor) -> Tensor:
        is_inside = (values >= 0) & (values < num_buckets)
        if default_value is not None:
            return logic.where_v2(is_inside, values, default_value)
        with control_dependencies([Assert(reduce_all(is_inside), [f"{key} must be in [0, {num_buckets}):", values])]):
            return identity(values)

    return _Numbered(key, num_buckets, int64, numbering)


def categorical_column_with_hash_bucket(key: str, hash_bucket_size: int, dtype: Any = dtypes.string) -> Any:
    """Strings or integers, numbered by their hashes."""

    def numbering(values: Tensor) -> Tensor:
        texts = strings.as_string(values) if values.dtype.is_integer else values
        return strings.string_to_hash_bucket_fast(texts, hash_bucket_size)

    return _Numbered(key, _positive(hash_bucket_size, "hash_bucket_size"), as_dtype(dtype), numbering)


def _check_unknowns(default_value: int, num_oov_buckets: int) -> None:
    if num_oov_buckets and default_value != -1:
        raise ValueError("Give either num_oov_buckets or a default_value for what the vocabulary lacks, not both.")


def categorical_column_with_vocabulary_list(
    key: str, vocabulary_list: Iterable[Any], dtype: Any = None, default_value: int = -1, num_oov_buckets: int = 0
) -> Any:
    """Values, numbered by their places in a list. Others are hashed into more buckets, or get `default_value`."""
    words = list(vocabulary_list)
    if not words or len(set(words)) < len(words):
        raise ValueError(f"The vocabulary of {key} must have values, and none twice, but is {words}.")
    _check_unknowns(default_value, num_oov_buckets)

    def numbering(values: Tensor) -> Any:
        known = convert(words, values.dtype)
        return index_table_from_tensor(known, num_oov_buckets, default_value, dtype=values.dtype).lookup(values)

    return _Numbered(key, len(words) + num_oov_buckets, as_dtype(dtype or np.array(words).dtype), numbering)


def categorical_column_with_vocabulary_file(
    key: str,
    vocabulary_file: Any,
    vocabulary_size: int | None = None,
    num_oov_buckets: int = 0,
    default_value: int | None = None,
    dtype: Any = dtypes.string,
) -> Any:
    """The same, with a file that has a value on each line."""
    if vocabulary_size is None:
        with GFile(vocabulary_file, "rb") as file:
            vocabulary_size = sum(1 for _ in file)
    size, default = _positive(vocabulary_size, "vocabulary_size"), -1 if default_value is None else default_value
    _check_unknowns(default, num_oov_buckets)

    def numbering(values: Tensor) -> Any:
        table = index_table_from_file(vocabulary_file, num_oov_buckets, size, default, key_dtype=values.dtype)
        return table.lookup(values)

    return _Numbered(key, size + num_oov_buckets, as_dtype(dtype), numbering)


@dataclass(frozen=True)
class _Weighted(CategoryColumn):
    name: str
    num_buckets: int
    categorical_column: CategoryColumn
    weight_feature_key: str
    dtype: DType

    def _parsing(self) -> dict[str, Any]:
        return self.categorical_column._parsing() | {self.weight_feature_key: VarLenFeature(self.dtype)}

    def _ids(self, features: Features) -> SparseTensor:
        return self.categorical_column._ids(features)

    def _weights(self, features: Features) -> SparseTensor:
        weights = _present(features, self.weight_feature_key)
        return weights._with_values(cast(weights.values, dtypes.float32))


def weighted_categorical_column(categorical_column: Any, weight_feature_key: str, dtype: Any = dtypes.float32) -> Any:
    """The ids of a column, each with a weight from another feature."""
    column = of_kind(categorical_column, CategoryColumn, "weighted_categorical_column")
    name = f"{column.name}_weighted_by_{weight_feature_key}"
    return _Weighted(name, column.num_buckets, column, weight_feature_key, as_dtype(dtype))


@dataclass(frozen=True)
class _Crossed(CategoryColumn):
    name: str
    num_buckets: int
    keys: tuple[Any, ...]
    hash_key: int | None

    def _parsing(self) -> dict[str, Any]:
        parts = [{key: VarLenFeature(dtypes.string)} if isinstance(key, str) else key._parsing() for key in self.keys]
        return {name: spec for part in parts for name, spec in part.items()}

    def _ids(self, features: Features) -> SparseTensor:
        parts = [feature(features, key) if isinstance(key, str) else key._ids(features) for key in self.keys]
        return cross_hashed(parts, self.num_buckets, self.hash_key)


def crossed_column(keys: Iterable[Any], hash_bucket_size: int, hash_key: int | None = None) -> Any:
    """A hashed id for each way to take one value from every key, which is a feature's name or a column of ids."""
    leaves = tuple(leaf for key in keys for leaf in (key.keys if isinstance(key, _Crossed) else [key]))
    if len(leaves) < 2 or any(isinstance(key, _Weighted) for key in leaves):
        raise ValueError(f"crossed_column needs two or more keys without weights, not {leaves}.")
    names = sorted(
        key if isinstance(key, str) else of_kind(key, CategoryColumn, "crossed_column").name for key in leaves
    )
    return _Crossed("_X_".join(names), _positive(hash_bucket_size, "hash_bucket_size"), leaves, hash_key)
