"""Parsing serialized `Example` and `SequenceExample` messages into tensors."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rtensor.core import dtypes
from rtensor.core.dims import Dims, is_known, show
from rtensor.core.dtypes import DType, as_dtype, int64, string
from rtensor.core.errors import Refusal
from rtensor.core.opdef import Input, OpDef, register
from rtensor.core.scopes import name_scope
from rtensor.core.shape import as_dims
from rtensor.core.static import Array, Static
from rtensor.core.tensor import Tensor
from rtensor.ops import shapes
from rtensor.ops._build import convert, create
from rtensor.ops._rules import with_rank
from rtensor.ops.sparse_tensor import SparseTensor
from rtensor.ops.strings import quoted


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


_LISTS = {string: "bytes_list", dtypes.float32: "float_list", int64: "int64_list"}


class _Column(NamedTuple):
    """One feature to read. It is sparse if `dims` is `None`, and has any number of rows if `dims` starts so."""

    key: str
    dtype: DType
    dims: Any
    is_steps: bool = False  # it is a feature list of a SequenceExample
    may_lack: bool = False

    def values(self, feature: Any) -> Array | None:
        if feature is None or (kind := feature.WhichOneof("kind")) is None:
            return None
        if kind != _LISTS[self.dtype]:
            raise Refusal(f"expected {self.dtype.name} for the feature '{self.key}', but found a {kind}")
        return np.array(getattr(feature, kind).value[:], self.dtype._numpy)

    def shaped(self, values: Array | None, default: Array | None) -> Array:
        assert self.dims is not None
        if values is None:
            if default is None or (not default.size and 0 not in self.dims):
                raise Refusal(f"could not find the feature '{self.key}' ({self.dtype.name}), which is required")
            values = default
        try:
            return values.reshape([-1 if size is None else size for size in self.dims])
        except ValueError:
            raise Refusal(f"cannot give the {values.size} values of '{self.key}' the shape {show(self.dims)}") from None

    def read(self, features: Sequence[Any], batch: tuple[int, ...], default: Array | None) -> list[Array]:
        """The outputs, given this feature of each example or step, or `None` where it is absent."""
        found, numpy = list(map(self.values, features)), self.dtype._numpy
        if self.dims is not None and None not in self.dims:
            joined = np.concatenate([np.empty(0, numpy), *(self.shaped(x, default) for x in found)], axis=None)
            return [joined.reshape(batch + self.dims)]
        rows = [np.empty(0, numpy) if x is None else x for x in found]
        if self.dims is not None:
            rows = [self.shaped(x, None) for x in rows]
        lengths = np.array(list(map(len, rows)), np.int64)
        shape = (*batch, lengths.max(initial=0))
        if self.dims is None:
            starts = np.repeat(lengths.cumsum() - lengths, lengths)
            places = np.stack([np.repeat(np.arange(len(rows)), lengths), np.arange(len(starts)) - starts], 1)
            return [places[:, 1 - len(batch) :], np.concatenate([np.empty(0, numpy), *rows]), np.array(shape, np.int64)]
        padded = np.full([len(rows), shape[-1], *self.dims[1:]], default, numpy)
        for target, row in zip(padded, rows, strict=True):
            target[: len(row)] = row
        return [padded.reshape(shape + self.dims[1:])]

    def outputs(self, batch: tuple[int | None, ...]) -> list[tuple[DType, Dims]]:
        batch = (None,) if self.is_steps else batch
        if self.dims is None:
            return [(int64, (None, len(batch) + 1)), (self.dtype, (None,)), (int64, (len(batch) + 1,))]
        return [(self.dtype, batch + self.dims)]


def _messages(kind: str, serialized: Array) -> list[Any]:
    from google.protobuf.message import DecodeError

    from rtensor.formats import examples

    parse, messages = getattr(examples, kind).FromString, []
    for data in serialized.flat:
        try:
            messages.append(parse(data))
        except DecodeError:
            raise Refusal(f"could not parse {quoted(data)} as a tf.train.{kind}") from None
    return messages


def _parse(
    kind: str, xp: Any, serialized: Array, *rest: Array, function: Sequence[_Column], **attrs: Any
) -> list[Array]:
    messages, defaults, results = _messages(kind, serialized), iter(rest), []
    maps = [(x.features if kind == "Example" else x.context).feature for x in messages]
    for column in function:
        if not column.is_steps:
            default = None if column.dims is None else next(defaults)
            results += column.read([features.get(column.key) for features in maps], serialized.shape, default)
            continue
        steps = messages[0].feature_lists.feature_list.get(column.key)
        if steps is None and not column.may_lack:
            raise Refusal(f"could not find the feature list '{column.key}'", "To allow that, pass allow_missing=True.")
        features = [] if steps is None else steps.feature
        results += column.read(features, (len(features),), None)
    return results


def _parsed_shapes(
    rank: int, serialized: Static, *rest: Static, function: Sequence[_Column], **attrs: Any
) -> list[Dims]:
    batch = with_rank(serialized, rank, "serialized")
    return [dims for column in function for _, dims in column.outputs(batch)]


for _type, _kind, _rank in (
    ("ParseSingleExample", "Example", 0),
    ("ParseExample", "Example", 1),
    ("ParseSingleSequenceExample", "SequenceExample", 0),
):
    register(OpDef(
        _type, (Input("serialized", string), Input("defaults", "Tdense", is_list=True, is_mixed=True)),
        functools.partial(_parsed_shapes, _rank), functools.partial(_parse, _kind), ("output_types", ...),
        attrs={"function": ()}, allocates=True, has_effects=True,
    ))  # fmt: skip


def _column(key: str, feature: Any, is_steps: bool) -> _Column:
    allowed = (VarLenFeature, FixedLenSequenceFeature) + (() if is_steps else (FixedLenFeature,))
    if not isinstance(feature, allowed):
        raise ValueError(f"The feature '{key}' must be one of {[kind.__name__ for kind in allowed]}, not {feature!r}.")
    if (dtype := as_dtype(feature.dtype)) not in _LISTS:
        raise TypeError(f"The feature '{key}' cannot be {dtype.name}: an Example holds only string, float32 and int64.")
    if isinstance(feature, VarLenFeature):
        return _Column(key, dtype, None, is_steps, may_lack=True)
    if not is_known(dims := as_dims(feature.shape)):
        raise ValueError(f"All sizes of the feature '{key}' must be known, but its shape is {feature.shape}.")
    if isinstance(feature, FixedLenFeature):
        return _Column(key, dtype, dims)
    if not (is_steps or feature.allow_missing):
        raise ValueError(f"Outside a SequenceExample, the FixedLenSequenceFeature '{key}' needs allow_missing=True.")
    return _Column(key, dtype, dims if is_steps else (None, *dims), is_steps, feature.allow_missing)


def _default(column: _Column, value: Any) -> Tensor:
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
    columns = [
        _column(key, feature, is_steps)
        for is_steps, group in ((False, features), (True, steps))
        for key, feature in sorted(group.items())
    ]
    with name_scope(name, op_type, [serialized]):
        dense = [column for column in columns if column.dims is not None and not column.is_steps]
        defaults = [_default(column, features[column.key].default_value) for column in dense]
        if op_type != "ParseSingleExample":  # TensorFlow makes constants of the keys, and they count towards seeds
            for key in ["names", *(["optional"] if op_type != "ParseExample" else []), *(x.key for x in columns)]:
                convert(key, name="key")
        types = tuple(dtype for column in columns for dtype, _ in column.outputs(()))
        outputs = iter(create(op_type, serialized, defaults, function=tuple(columns), output_types=types).outputs)
    results: list[dict[str, Any]] = [{}, {}]
    for column in columns:
        parts = [next(outputs) for _ in column.outputs(())]
        results[column.is_steps][column.key] = SparseTensor(*parts) if column.dims is None else parts[0]
    return results


def parse_single_example(
    serialized: Any, features: Mapping[str, Any], name: str | None = None, example_names: Any = None
) -> dict[str, Any]:
    """A tensor for each of `features`, from one serialized `Example`."""
    return _build("ParseSingleExample", serialized, features, {}, name)[0]


def parse_example(
    serialized: Any, features: Mapping[str, Any], name: str | None = None, example_names: Any = None
) -> dict[str, Any]:
    """A tensor for each of `features`, with a row for each `Example` of a vector."""
    return _build("ParseExample", serialized, features, {}, name)[0]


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
