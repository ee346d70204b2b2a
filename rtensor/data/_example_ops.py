"""The ops that parse serialized `Example` and `SequenceExample` messages, with TensorFlow's inputs and attrs."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.batch_rule import BatchRule
from rtensor._engine.core.dims import Dims, is_known, show
from rtensor._engine.core.dtypes import DType, int64, string
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, mixed, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import batch_rules
from rtensor._engine.ops.build import convert, create
from rtensor._engine.ops.shape_rules import with_rank
from rtensor._engine.ops.strings import quoted

#: The field of a `Feature` for each dtype that it can hold.
LISTS = {string: "bytes_list", dtypes.float32: "float_list", int64: "int64_list"}


class Column(NamedTuple):
    """One feature to read. It is sparse if `dims` is `None`, and has any number of rows if `dims` starts so."""

    key: str
    dtype: DType
    dims: Any
    is_steps: bool = False  # it is a feature list of a SequenceExample
    may_lack: bool = False

    def values(self, feature: Any) -> Array | None:
        if feature is None or (kind := feature.WhichOneof("kind")) is None:
            return None
        if kind != LISTS[self.dtype]:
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


def stored_column(
    key: Any, dtype: DType, dims: Dims, is_sparse: bool, is_steps: bool = False, may_lack: bool = False
) -> Column:
    """A feature as a stored graph describes it."""
    if dtype not in LISTS or not isinstance(key, str) or (dims is None) != is_sparse:
        raise ValueError(f"No example can have the feature {key!r} with that dtype and shape.")
    return Column(key, dtype, dims, is_steps, may_lack or is_sparse)


def constant_texts(constant: Tensor) -> list[str]:
    if constant.op.type != "Const":
        raise NotImplementedError("computes the names of its features, which rtensor needs as constants")
    return [text.decode() for text in constant.op._attrs["value"].flat]


def _messages(kind: str, serialized: Array) -> list[Any]:
    from google.protobuf.message import DecodeError

    from rtensor._formats.protos import examples

    parse, messages = getattr(examples, kind).FromString, []
    for data in serialized.flat:
        try:
            messages.append(parse(data))
        except DecodeError:
            raise Refusal(f"could not parse {quoted(data)} as a tf.train.{kind}") from None
    return messages


@functools.lru_cache(64)
def output_places(columns: tuple[Column, ...]) -> list[tuple[int, int]]:
    """For each output, the number of its column and which of that column's outputs it is.

    The indices of all sparse features come first, then their values and their shapes, and then the dense features.
    """

    def position(place: tuple[int, int]) -> tuple[bool, bool, int]:
        column = columns[place[0]]
        return column.is_steps, column.dims is not None, place[1]

    return sorted(((n, part) for n, x in enumerate(columns) for part in range(len(x.outputs(())))), key=position)


def _as_outputs(columns: tuple[Column, ...], by_column: Sequence[Sequence[Any]]) -> list[Any]:
    return [by_column[number][part] for number, part in output_places(columns)]


def _parse(
    kind: str, xp: Any, serialized: Array, *rest: Array, columns: tuple[Column, ...], **attrs: Any
) -> list[Array]:
    messages, results = _messages(kind, serialized), []
    maps = [(x.features if kind == "Example" else x.context).feature for x in messages]
    defaults = iter(defaults_among(rest, columns, kind == "SequenceExample"))
    for column in columns:
        if not column.is_steps:
            default = None if column.dims is None else next(defaults)
            results.append(column.read([features.get(column.key) for features in maps], serialized.shape, default))
            continue
        steps = messages[0].feature_lists.feature_list.get(column.key)
        if steps is None and not column.may_lack:
            raise Refusal(f"could not find the feature list '{column.key}'", "To allow that, pass allow_missing=True.")
        features = [] if steps is None else steps.feature
        results.append(column.read(features, (len(features),), None))
    return _as_outputs(columns, results)


def defaults_among(inputs: Sequence[Any], columns: Sequence[Column], is_sequence: bool) -> Sequence[Any]:
    """They come last, but for the name that the op on a `SequenceExample` takes."""
    end = len(inputs) - is_sequence
    return inputs[end - sum(x.dims is not None and not x.is_steps for x in columns) : end]


def _parsed_shapes(
    rank: int, serialized: Static, *rest: Static, columns: tuple[Column, ...], **attrs: Any
) -> list[Dims]:
    batch = with_rank(serialized, rank, "serialized")
    return [dims for _, dims in _as_outputs(columns, [column.outputs(batch) for column in columns])]


class Group(NamedTuple):
    """One kind of feature, and the attrs in which an op describes those that it reads."""

    is_steps: bool
    is_sparse: bool
    count_attr: str
    types_attr: str
    shapes_attr: str = ""
    #: Without it, the keys are inputs.
    keys_attr: str = ""


GROUPS = {
    "ParseExample": (
        Group(False, True, "Nsparse", "sparse_types"),
        Group(False, False, "Ndense", "Tdense", "dense_shapes"),
    ),
    "ParseSingleExample": (
        Group(False, True, "num_sparse", "sparse_types", keys_attr="sparse_keys"),
        Group(False, False, "", "Tdense", "dense_shapes", "dense_keys"),
    ),
    "ParseSingleSequenceExample": (
        Group(False, True, "Ncontext_sparse", "context_sparse_types"),
        Group(False, False, "Ncontext_dense", "Tcontext_dense", "context_dense_shapes"),
        Group(True, True, "Nfeature_list_sparse", "feature_list_sparse_types"),
        Group(True, False, "Nfeature_list_dense", "feature_list_dense_types", "feature_list_dense_shapes"),
    ),
}


def _parse_batch(op: Operation, serialized: Tensor, *defaults: Tensor) -> list[Tensor] | None:
    if not all(is_known(x._dims) for x in op.outputs):
        return None
    columns = op._attrs["columns"]
    return parsing_op("ParseExample", serialized, columns, arguments("ParseExample", columns, defaults)).outputs


def _register(op_type: str, kind: str, rank: int, *prefixes: str, batch: BatchRule | None = None) -> None:
    """`prefixes` start the names of each pair of groups' outputs."""
    types = attr.types.node_only.private
    attrs = {"columns": attr.object(()), "input_dtypes": types, "output_dtypes": types}
    lengths: dict[str, str] = {}
    for number, group in enumerate(GROUPS[op_type]):
        attrs[group.types_attr] = attr.types.node_only
        attrs |= {group.count_attr: attr.int.node_only} if group.count_attr else {}
        attrs |= {group.shapes_attr: attr.shapes.node_only} if group.shapes_attr else {}
        attrs |= {group.keys_attr: attr.strings.node_only} if group.keys_attr else {}
        parts = ("sparse_indices", "sparse_values", "sparse_shapes") if group.is_sparse else ("dense_values",)
        lengths |= {prefixes[number // 2] + part: group.types_attr for part in parts}
    register(OpDef(
        op_type, (Input("serialized", string), mixed("inputs", "input_dtypes")),
        functools.partial(_parsed_shapes, rank), functools.partial(_parse, kind), ("output_dtypes", ...),
        attrs=attrs, output_names=tuple(lengths), output_lengths=lengths, allocates=True, has_effects=True,
        batch=batch,
    ))  # fmt: skip


_register("ParseSingleExample", "Example", 0, "", batch=batch_rules.first_input(lambda op: False, _parse_batch))
_register("ParseExample", "Example", 1, "")
_register("ParseSingleSequenceExample", "SequenceExample", 0, "context_", "feature_list_")


def _members(group: Group, columns: Sequence[Column]) -> list[Column]:
    return [x for x in columns if (x.is_steps, x.dims is None) == (group.is_steps, group.is_sparse)]


def arguments(op_type: str, columns: Sequence[Column], defaults: Sequence[Tensor]) -> Sequence[Tensor]:
    """The inputs after `serialized`."""
    if op_type == "ParseSingleExample":
        return defaults
    keys = [convert(x.key, name="key") for group in GROUPS[op_type] for x in _members(group, columns)]
    if op_type == "ParseExample":
        return [convert([], string, "names"), *keys, *defaults]
    optional = [x.key for x in columns if x.is_steps and x.may_lack and x.dims is not None]
    return [convert(optional, string, "optional"), *keys, *defaults, convert("", name="debug_name")]


def parsing_op(
    op_type: str, serialized: Any, columns: tuple[Column, ...], inputs: Sequence[Tensor], name: str | None = None
) -> Operation:
    attrs: dict[str, Any] = {}
    for group in GROUPS[op_type]:
        members = _members(group, columns)
        attrs[group.count_attr], attrs[group.types_attr] = len(members), tuple(x.dtype for x in members)
        attrs[group.shapes_attr], attrs[group.keys_attr] = tuple(x.dims for x in members), tuple(x.key for x in members)
    attrs.pop("", None)
    types = tuple(dtype for dtype, _ in _as_outputs(columns, [column.outputs(()) for column in columns]))
    return create(op_type, serialized, inputs, name=name, columns=columns, output_dtypes=types, **attrs)
