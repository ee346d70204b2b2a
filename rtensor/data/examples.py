"""`parse_example` and its kin, and the kinds of feature that they take."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.dims import is_known, show
from rtensor._engine.core.dtypes import as_dtype, int64, string
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import as_dims
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_ints
from rtensor._engine.ops import shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.sparse_shapes import merge
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.data._example_ops import LISTS, Column, arguments, output_places, parsing_op


class FixedLenFeature(NamedTuple):
    """A feature that gives a dense tensor. Without `default_value`, every example must have it."""

    shape: Any
    dtype: Any
    default_value: Any = None


class FixedLenSequenceFeature(NamedTuple):
    """A feature that gives any number of rows of `shape`. A batch is padded with the scalar `default_value`."""

    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None


class VarLenFeature(NamedTuple):
    """A feature that gives a `SparseTensor`."""

    dtype: Any


class SparseFeature(NamedTuple):
    """A `SparseTensor` whose places are the feature `index_key`, or a list of such, and whose values are another."""

    index_key: Any
    value_key: str
    dtype: Any
    size: Any
    already_sorted: bool = False


def _column(key: str, feature: Any, is_steps: bool) -> Column:
    allowed = (VarLenFeature, FixedLenSequenceFeature) + (() if is_steps else (FixedLenFeature,))
    if not isinstance(feature, allowed):
        raise ValueError(f"The feature '{key}' must be one of {[kind.__name__ for kind in allowed]}, not {feature!r}.")
    if (dtype := as_dtype(feature.dtype)) not in LISTS:
        raise TypeError(f"The feature '{key}' cannot be {dtype.name}: an Example holds only string, float32 and int64.")
    if isinstance(feature, VarLenFeature):
        return Column(key, dtype, None, is_steps, may_lack=True)
    if not is_known(dims := as_dims(feature.shape)):
        raise ValueError(f"All sizes of the feature '{key}' must be known, but its shape is {feature.shape}.")
    if isinstance(feature, FixedLenFeature):
        return Column(key, dtype, dims)
    if not (is_steps or feature.allow_missing):
        raise ValueError(f"Outside a SequenceExample, the FixedLenSequenceFeature '{key}' needs allow_missing=True.")
    return Column(key, dtype, dims if is_steps else (None, *dims), is_steps, feature.allow_missing)


def _default(column: Column, value: Any) -> Tensor:
    if not is_known(column.dims):
        zero = b"" if column.dtype is string else 0
        return convert(zero, column.dtype) if value is None else shapes.reshape(convert(value, column.dtype), [])
    if value is None:
        return convert([], column.dtype)
    default = convert(value, column.dtype, "default")
    if default._dims is not None and is_known(default._dims) and math.prod(default._dims) != math.prod(column.dims):
        raise ValueError(f"The default of '{column.key}' has shape {default.shape}, but needs {show(column.dims)}.")
    return shapes.reshape(default, np.array(column.dims, np.int32))


def _build(op_type: str, serialized: Any, features: Any, steps: Any, name: str | None) -> list[dict[str, Any]]:
    """The tensors for `features`, and those for the feature lists `steps`."""
    if not (features or steps):
        raise ValueError("There are no features to parse.")
    columns = tuple(
        _column(key, feature, is_steps)
        for is_steps, group in ((False, features), (True, steps))
        for key, feature in sorted(group.items())
    )
    with name_scope(name, op_type, [serialized]):
        dense = [column for column in columns if column.dims is not None and not column.is_steps]
        defaults = [_default(column, features[column.key].default_value) for column in dense]
        op = parsing_op(op_type, serialized, columns, arguments(op_type, columns, defaults))
    outputs = dict(zip(output_places(columns), op.outputs, strict=True))
    results: list[dict[str, Any]] = [{}, {}]
    for number, column in enumerate(columns):
        parts = [outputs[number, part] for part in range(len(column.outputs(())))]
        results[column.is_steps][column.key] = SparseTensor(*parts) if column.dims is None else parts[0]
    return results


def _parse(op_type: str, serialized: Any, features: Mapping[str, Any], name: str | None) -> dict[str, Any]:
    """`_build`, with each `SparseFeature` put together from plain ones."""
    joined = {key: feature for key, feature in (features or {}).items() if isinstance(feature, SparseFeature)}
    plain = {key: feature for key, feature in (features or {}).items() if key not in joined}
    index_keys = {key: [x.index_key] if isinstance(x.index_key, str) else x.index_key for key, x in joined.items()}
    for key, feature in joined.items():
        for part, dtype in [*((each, int64) for each in index_keys[key]), (feature.value_key, as_dtype(feature.dtype))]:
            other = plain.setdefault(part, VarLenFeature(dtype))
            if not isinstance(other, VarLenFeature) or as_dtype(other.dtype) is not dtype:
                raise ValueError(f"'{key}' needs '{part}' as a list of {dtype.name}, but it is also read as {other}.")
    found = _build(op_type, serialized, plain, {}, name)[0]

    def merged(key: str, feature: SparseFeature) -> SparseTensor:
        ids, sizes = [found[each] for each in index_keys[key]], as_ints(feature.size)
        return merge(ids, found[feature.value_key], sizes, already_sorted=feature.already_sorted)

    return {key: merged(key, joined[key]) if key in joined else found[key] for key in sorted(features)}


def parse_single_example(
    serialized: Any, features: Mapping[str, Any], name: str | None = None, example_names: Any = None
) -> dict[str, Any]:
    """A tensor for each of `features`, from one serialized `Example`."""
    return _parse("ParseSingleExample", serialized, features, name)


def parse_example(
    serialized: Any, features: Mapping[str, Any], name: str | None = None, example_names: Any = None
) -> dict[str, Any]:
    """A tensor for each of `features`, with a row for each `Example` of a vector."""
    return _parse("ParseExample", serialized, features, name)


def parse_single_sequence_example(
    serialized: Any,
    context_features: Mapping[str, Any] | None = None,
    sequence_features: Mapping[str, Any] | None = None,
    example_name: Any = None,
    name: str | None = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The context of one serialized `SequenceExample`, and its feature lists with a row for each step."""
    context, steps = _build(
        "ParseSingleSequenceExample", serialized, context_features or {}, sequence_features or {}, name
    )
    return context, steps
