"""Columns of ids. In a dense feature, -1 and "" stand for no value."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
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
from rtensor.feature_column.columns import Batch, CategoryColumn, counted_as, of_kind
from rtensor.gfile import GFile


def _present(x: Any) -> SparseTensor:
    if isinstance(x, SparseTensor):
        return x
    with counted_as(6 if x.dtype is int64 else 5):
        places = logic.where(logic.not_equal(x, "" if x.dtype is dtypes.string else -1 if x.dtype.is_integer else 0))
        return SparseTensor(places, gathering.gather_nd(x, places), shapes.shape(x, out_type=int64))


def _positive(count: int | None, label: str) -> int:
    if count is None or count < 1:
        raise ValueError(f"{label} must be 1 or more, not {count}.")
    return count


def _key_type(key: str, dtype: Any) -> DType:
    if not isinstance(key, str):
        raise ValueError(f"A column's key must be a string, not {key!r}.")
    if not ((dtype := as_dtype(dtype)).is_integer or dtype is dtypes.string):
        raise ValueError(f"The column {key} needs strings or integers, not {dtype.name}.")
    return as_dtype(dtype)


class Numbered(CategoryColumn):
    """One feature, and a function from its strings or int64 to ids."""

    key: str
    dtype: DType

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        return {self.key: VarLenFeature(self.dtype)}

    def _transform(self, batch: Batch) -> SparseTensor:
        x = _present(batch[self.key])
        if not (x.dtype.is_integer if self.dtype.is_integer else x.dtype is dtypes.string):
            raise ValueError(f"The column {self.key} is for {self.dtype.name}, but the feature is {x.dtype.name}.")
        return x._with_values(self._number(x.values))

    def _number(self, values: Tensor) -> Any:
        raise NotImplementedError


def _widened(values: Tensor) -> Any:
    return cast(values, int64) if values.dtype.is_integer else values


@dataclass(frozen=True)
class IdentityCategoricalColumn(Numbered):
    key: str
    number_buckets: int
    default_value: int | None
    dtype = int64

    @property
    def num_buckets(self) -> int:
        return self.number_buckets

    def _number(self, values: Tensor) -> Any:
        values, limit = _widened(values), self.num_buckets
        with counted_as(38 if self.default_value is None else 12):
            is_inside = (values >= 0) & (values < limit)
            if self.default_value is not None:
                return logic.where_v2(is_inside, values, self.default_value)
            check = Assert(reduce_all(is_inside), [f"{self.key} must be in [0, {limit}):", values])
            with control_dependencies([check]):
                return identity(values)


def categorical_column_with_identity(key: str, num_buckets: int, default_value: int | None = None) -> Any:
    """Integers as their own ids. One that is out of range gets `default_value`, or else is an error."""
    _key_type(key, int64)
    _positive(num_buckets, "num_buckets")
    if default_value is not None and not 0 <= default_value < num_buckets:
        raise ValueError(f"default_value {default_value} is not in [0, {num_buckets}).")
    return IdentityCategoricalColumn(key, num_buckets, default_value)


@dataclass(frozen=True)
class HashedCategoricalColumn(Numbered):
    key: str
    hash_bucket_size: int
    dtype: DType

    @property
    def num_buckets(self) -> int:
        return self.hash_bucket_size

    def _number(self, values: Tensor) -> Any:
        texts = strings.as_string(values) if values.dtype.is_integer else values
        return strings.string_to_hash_bucket_fast(texts, self.hash_bucket_size)


def categorical_column_with_hash_bucket(key: str, hash_bucket_size: int, dtype: Any = dtypes.string) -> Any:
    """Strings or integers, numbered by their hashes."""
    return HashedCategoricalColumn(key, _positive(hash_bucket_size, "hash_bucket_size"), _key_type(key, dtype))


def _check_unknowns(default_value: int, num_oov_buckets: int) -> None:
    if num_oov_buckets < 0:
        raise ValueError(f"num_oov_buckets cannot be {num_oov_buckets}.")
    if num_oov_buckets and default_value != -1:
        raise ValueError("Give either num_oov_buckets or a default_value for what the vocabulary lacks, not both.")


def _bucket_ops(column: Any) -> int:
    return 5 + column.dtype.is_integer if column.num_oov_buckets else 0


@dataclass(frozen=True)
class VocabularyListCategoricalColumn(Numbered):
    key: str
    vocabulary_list: tuple[Any, ...]
    dtype: DType
    default_value: int
    num_oov_buckets: int

    @property
    def num_buckets(self) -> int:
        return len(self.vocabulary_list) + self.num_oov_buckets

    def _number(self, values: Tensor) -> Any:
        values = _widened(values)
        with counted_as(10 + self.dtype.is_integer + _bucket_ops(self)):
            known = convert(self.vocabulary_list, values.dtype)
            table = index_table_from_tensor(known, self.num_oov_buckets, self.default_value, dtype=values.dtype)
            return table.lookup(values)


def categorical_column_with_vocabulary_list(
    key: str, vocabulary_list: Iterable[Any], dtype: Any = None, default_value: int = -1, num_oov_buckets: int = 0
) -> Any:
    """Values, numbered by their places in a list. Others are hashed into more buckets, or get `default_value`."""
    words = () if vocabulary_list is None else tuple(vocabulary_list)
    if not words or len(set(words)) < len(words):
        raise ValueError(f"The vocabulary of {key} must have values, and none twice, but is {words}.")
    _check_unknowns(default_value, num_oov_buckets)
    found = _key_type(key, np.array(words).dtype)
    if (dtype := _key_type(key, dtype or found)).is_integer != found.is_integer:
        raise ValueError(f"The column {key} is for {dtype.name}, but its vocabulary is of {found.name}.")
    return VocabularyListCategoricalColumn(key, words, dtype, default_value, num_oov_buckets)


@dataclass(frozen=True)
class VocabularyFileCategoricalColumn(Numbered):
    key: str
    vocabulary_file: Any
    vocabulary_size: int
    num_oov_buckets: int
    dtype: DType
    default_value: int

    @property
    def num_buckets(self) -> int:
        return self.vocabulary_size + self.num_oov_buckets

    def _number(self, values: Tensor) -> Any:
        values = _widened(values)
        with counted_as(5 + _bucket_ops(self)):
            sizes = self.num_oov_buckets, self.vocabulary_size
            table = index_table_from_file(self.vocabulary_file, *sizes, self.default_value, key_dtype=values.dtype)
            return table.lookup(values)


def categorical_column_with_vocabulary_file(
    key: str,
    vocabulary_file: Any,
    vocabulary_size: int | None = None,
    num_oov_buckets: int = 0,
    default_value: int | None = None,
    dtype: Any = dtypes.string,
) -> Any:
    """The same, with a file that has a value on each line."""
    if not vocabulary_file:
        raise ValueError(f"The column {key} needs a vocabulary_file.")
    if vocabulary_size is None:
        with GFile(vocabulary_file, "rb") as file:
            vocabulary_size = sum(1 for _ in file)
    size, default = _positive(vocabulary_size, "vocabulary_size"), -1 if default_value is None else default_value
    _check_unknowns(default, buckets := num_oov_buckets or 0)
    return VocabularyFileCategoricalColumn(key, vocabulary_file, size, buckets, _key_type(key, dtype), default)


@dataclass(frozen=True)
class Wrapper(CategoryColumn):
    """A column that has the ids and weights of another."""

    categorical_column: CategoryColumn

    @property
    def name(self) -> str:
        return self.categorical_column.name

    @property
    def num_buckets(self) -> Any:
        return self.categorical_column.num_buckets

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        return self.categorical_column.parse_example_spec

    def _ids(self, batch: Batch) -> Any:
        return self.categorical_column._ids(batch)

    def _weights(self, batch: Batch) -> SparseTensor | None:
        return self.categorical_column._weights(batch)


@dataclass(frozen=True)
class WeightedCategoricalColumn(Wrapper):
    weight_feature_key: str
    dtype: DType

    @property
    def name(self) -> str:
        return f"{super().name}_weighted_by_{self.weight_feature_key}"

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        if self.weight_feature_key in (specs := super().parse_example_spec):
            raise ValueError(f"The feature {self.weight_feature_key} cannot give both ids and their weights.")
        return specs | {self.weight_feature_key: VarLenFeature(self.dtype)}

    def _transform(self, batch: Batch) -> SparseTensor:
        weights = _present(batch[self.weight_feature_key])
        return weights._with_values(cast(weights.values, dtypes.float32))

    def _weights(self, batch: Batch) -> Any:
        return batch[self]


def weighted_categorical_column(categorical_column: Any, weight_feature_key: str, dtype: Any = dtypes.float32) -> Any:
    """The ids of a column, each with a weight from another feature."""
    column = of_kind(categorical_column, CategoryColumn, "weighted_categorical_column")
    if not ((dtype := as_dtype(dtype)).is_integer or dtype.is_floating):
        raise ValueError(f"The weights in {weight_feature_key} must be real numbers, not {dtype.name}.")
    return WeightedCategoricalColumn(column, weight_feature_key, dtype)


@dataclass(frozen=True)
class CrossedColumn(CategoryColumn):
    keys: tuple[Any, ...]
    hash_bucket_size: int
    hash_key: int | None

    @property
    def _leaves(self) -> list[Any]:
        return [leaf for key in self.keys for leaf in (key._leaves if isinstance(key, CrossedColumn) else [key])]

    @property
    def name(self) -> str:
        return "_X_".join(sorted(key if isinstance(key, str) else key.name for key in self._leaves))

    @property
    def num_buckets(self) -> int:
        return self.hash_bucket_size

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        specs: dict[str, Any] = {}
        for key in self.keys:
            specs |= {key: VarLenFeature(dtypes.string)} if isinstance(key, str) else key.parse_example_spec
        return specs

    def _transform(self, batch: Batch) -> SparseTensor:
        parts = [batch[key] if isinstance(key, str) else key._ids(batch) for key in self._leaves]
        with counted_as(1 + sum(part.dtype is dtypes.int32 for part in parts)):
            return cross_hashed(parts, self.hash_bucket_size, self.hash_key)


def crossed_column(keys: Iterable[Any], hash_bucket_size: int, hash_key: int | None = None) -> Any:
    """A hashed id for each way to take one value from every key, which is a feature's name or a column of ids."""
    keys = tuple(key if isinstance(key, str) else of_kind(key, CategoryColumn, "crossed_column") for key in keys or ())
    if len(keys) < 2 or any(isinstance(key, WeightedCategoricalColumn) for key in keys):
        raise ValueError(f"crossed_column needs two or more keys without weights, not {keys}.")
    return CrossedColumn(keys, _positive(hash_bucket_size, "hash_bucket_size"), hash_key)
