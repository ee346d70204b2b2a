"""The two kinds of column. A column describes a feature, and belongs to no graph."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.sparse_tensor import SparseTensor, SparseTensorValue

Features: TypeAlias = Mapping[str, Any]


class Column:
    """`name` orders the columns of a model, and names their variables."""

    name: str

    def _parsing(self) -> dict[str, Any]:
        """How `parse_example` reads the features that the column needs."""
        raise NotImplementedError


class VectorColumn(Column):
    """It gives a row of floats for each item."""

    def _vectors(self, features: Features, **variable_options: Any) -> Tensor:
        raise NotImplementedError


class CategoryColumn(Column):
    """It gives any number of ids below `num_buckets` for each item."""

    num_buckets: int

    def _ids(self, features: Features) -> SparseTensor:
        raise NotImplementedError

    def _weights(self, features: Features) -> SparseTensor | None:
        return None


def feature(features: Features, key: str) -> Any:
    """A dense or sparse tensor. A vector becomes a column."""
    if key not in features:
        raise ValueError(f"Feature {key} is not in the features dictionary, which has {sorted(features)}.")
    if isinstance(features[key], SparseTensor | SparseTensorValue):
        return SparseTensor.from_value(features[key])
    x = convert(features[key])
    if not x.shape.ndims:
        raise ValueError(f"Feature {key} needs a known rank, with the batch as its first axis, but is {x!r}.")
    return x[:, None] if x.shape.ndims == 1 else x


def of_kind(column: Any, kind: type[Column], user: str) -> Any:
    if not isinstance(column, kind):
        advice = " Wrap it in an embedding_column or an indicator_column." * isinstance(column, CategoryColumn)
        raise ValueError(f"{user} cannot take {column!r}.{advice}")
    return column
