"""The nodes in files that no record takes as they are: types without one, and forms that TensorFlow 2 added.

Each function takes a node's input tensors and attrs, and gives the type and the inputs of the op that takes its place.
It may change the attrs, and add ops of its own.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from rtensor._engine.core.dtypes import int32
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, joining, shapes
from rtensor._engine.ops.build import apply, convert, create, known_value
from rtensor._engine.ops.shape_rules import broadcast
from rtensor._formats.graphs import later_attrs
from rtensor._formats.graphs.op_types import Lacking
from rtensor._formats.protos import tensors

Attrs: TypeAlias = dict[str, Any]
Respelled: TypeAlias = tuple[str, Sequence[Any]]

#: Each group of a convolution becomes an op.
_MOST_GROUPS = 2048


def _restore_slice(inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    attrs["dtypes"] = (attrs["dt"],)
    path, name, part, *_ = *inputs, ""
    return "RestoreV2", (path, shapes.reshape(name, [1]), shapes.reshape(part, [1]))


def _shuffle_and_repeat(inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    return "RepeatDataset", (apply("ShuffleDataset", *inputs[:-1]), inputs[-1])


def _batch_matmul(inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    return "BatchMatMulV2", [casts.cast(x, attrs["Tout"]) for x in inputs]


def _padded_first(op_type: str, inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    """TensorFlow 2 lets these ops state their padding. That of a pooling is never the largest value."""
    if attrs.get("padding") != "EXPLICIT":
        return op_type, inputs
    images, *others = inputs
    dtype, margins = images.dtype.base_dtype, np.reshape(attrs.pop("explicit_paddings"), (-1, 2))
    lowest = -np.inf if dtype.is_floating else dtype.min
    attrs["padding"] = "VALID"
    return op_type, [apply("PadV2", images, margins, lowest if op_type == "MaxPool" else 0), *others]


def _grouped(op_type: str, inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    """A filter that takes a fraction of the channels stands for as many convolutions, side by side."""
    images, kernel = inputs
    axis = 1 if attrs.get("data_format", "N...C").startswith("NC") else -1
    channels, taken = images.shape[axis].value, kernel.shape[-2].value
    if not (channels and taken and channels > taken and channels % taken == 0):
        return op_type, inputs
    if (groups := channels // taken) > _MOST_GROUPS:
        raise Lacking(f"has {groups:,} groups of channels, and the limit is {_MOST_GROUPS:,}")
    settings = REGISTRY[op_type].settings(attrs)
    pairs = zip(joining.split(images, groups, axis), joining.split(kernel, groups, -1), strict=True)
    return "ConcatV2", [*(apply(op_type, *pair, **settings) for pair in pairs), convert(axis)]


def _comparison(op_type: str, inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    """`==` in TensorFlow 2 gives a scalar for shapes that do not broadcast. If only a run shows that, it fails here."""
    if not attrs.pop("incompatible_shape_error", True):
        try:
            broadcast(*(x._dims for x in inputs))
        except Refusal:
            attrs.clear()
            return op_type, [convert(False), convert(True)]
    return op_type, inputs


def _batch_norm(inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    """TensorFlow 2 normalises volumes too. Their planes, one below the other, make an image."""
    if (layout := attrs.get("data_format")) not in ("NDHWC", "NCDHW"):
        return "FusedBatchNormV3", inputs
    later_attrs.check("FusedBatchNormV3", attrs)
    volumes, *others = inputs
    sizes = shapes.shape(volumes)
    flat = [sizes[0], -1, sizes[3], sizes[4]] if layout == "NDHWC" else [sizes[0], sizes[1], -1, sizes[4]]
    settings = REGISTRY["FusedBatchNormV3"].settings(attrs) | {"data_format": layout.replace("D", "")}
    images, *statistics = create("FusedBatchNormV3", shapes.reshape(volumes, flat), *others, **settings).outputs
    attrs.clear()
    return "IdentityN", [shapes.reshape(images, sizes), *statistics]


def _dense_table(inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    """A resource takes no inputs here, so the keys that mark free buckets become an attr."""
    keys = [key for key in map(known_value, inputs) if key is not None and key.size == 1]
    if len(keys) != 2:
        raise Lacking("has keys that are vectors, or computes its empty key, which rtensor does not support")
    attrs["reserved_keys"] = np.concatenate(keys, axis=None)
    return "_DenseHashTable", ()


def _own_dense_table(inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    attrs["reserved_keys"], _ = tensors.stored_elements(attrs["reserved_keys"])
    return "_DenseHashTable", inputs


def _read_table(op_type: str, inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    """The shape of the result depends on that of the table's values."""
    table = inputs[0].op
    if op_type == "LookupTableExportV2" and table.type == "_DenseHashTable":
        raise Lacking("exports the buckets of a DenseHashTable, which rtensor does not keep")
    if value_shape := table._attrs.get("value_shape"):
        attrs["value_shape"] = value_shape
    return op_type, inputs


def _top_k(inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    """TensorFlow 2 takes and gives other integers than int32."""
    x, count = inputs
    index_type = attrs.pop("index_type", int32)
    if index_type is count.dtype.base_dtype is int32:
        return "TopKV2", inputs
    values, places = create("TopKV2", x, casts.cast(count, int32)).outputs
    attrs.clear()
    return "IdentityN", [values, casts.cast(places, index_type)]


def _soft_suppression(inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    if not attrs.pop("pad_to_max_output_size", False):
        return "NonMaxSuppressionV5", inputs
    *chosen, count = create("NonMaxSuppressionV5", *inputs).outputs
    attrs.clear()
    return "IdentityN", [*(joining.pad(x, [[0, inputs[2] - count]]) for x in chosen), count]


def _place_of_extreme(op_type: str, inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    """TensorFlow 2 takes booleans."""
    x, axis = inputs
    if x.dtype.base_dtype.is_bool:
        x, attrs["T"] = casts.cast(x, int32), int32
    return op_type, [x, axis]


TYPES: dict[str, Callable[[Sequence[Tensor], Attrs], Respelled]] = {
    "BatchMatMulV3": _batch_matmul,
    "FusedBatchNormV3": _batch_norm,
    "CheckNumericsV2": lambda inputs, attrs: ("CheckNumerics", inputs),
    "QuantizeAndDequantizeV4": lambda inputs, attrs: ("QuantizeAndDequantizeV2", inputs),
    **{op_type: functools.partial(_padded_first, op_type) for op_type in ("DepthwiseConv2dNative", "MaxPool")},
    **{op_type: functools.partial(_grouped, op_type) for op_type in ("Conv2D", "Conv3D")},
    **{op_type: functools.partial(_comparison, op_type) for op_type in ("Equal", "NotEqual")},
    **{op_type: functools.partial(_place_of_extreme, op_type) for op_type in ("ArgMax", "ArgMin")},
    **{op_type: functools.partial(_read_table, op_type) for op_type in ("LookupTableExportV2", "LookupTableFindV2")},
    "MutableDenseHashTableV2": _dense_table,
    "_DenseHashTable": _own_dense_table,
    "NonMaxSuppressionV5": _soft_suppression,
    "TopKV2": _top_k,
    "DisableCopyOnRead": lambda inputs, attrs: ("NoOp", ()),
    **dict.fromkeys(["Restore", "RestoreSlice"], _restore_slice),
    **dict.fromkeys(["ShuffleAndRepeatDataset", "ExperimentalShuffleAndRepeatDataset"], _shuffle_and_repeat),
}


def respelled(op_type: str, inputs: Sequence[Tensor], attrs: Attrs) -> Respelled:
    return TYPES[op_type](inputs, attrs) if op_type in TYPES else (op_type, inputs)
