"""Importing the ops on lists: our own, and TensorFlow's TensorArray, whose flow becomes the list itself."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rtensor._engine.control.tensor_array import TensorArray
from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import lists
from rtensor._engine.ops.arithmetic import maximum
from rtensor._engine.ops.build import add_described, convert
from rtensor._engine.ops.dependencies import identity, no_op
from rtensor._engine.ops.list_kernels import wanted_dims
from rtensor._engine.runtime.resources import HANDLE
from rtensor._formats.graphs.building import IN_GRADIENT, Builder, Maker
from rtensor._formats.graphs.nodes import Endpoint, Node

_HANDLE_AND_FLOW = (HANDLE, dtypes.float32)
_READING = ("TensorListConcatV2", "TensorListGather", "TensorListGetItem", "TensorListStack")

#: What each op does with an array, given the inputs between its handle and its flow.
_METHODS: dict[str, Callable[..., Tensor]] = {
    "Read": TensorArray.read,
    "Write": lambda array, index, value: array.write(index, value).flow,
    "Gather": TensorArray.gather,
    "Scatter": lambda array, indices, value: array.scatter(indices, value).flow,
    "Concat": TensorArray.concat,
    "Split": lambda array, value, lengths: array.split(value, lengths).flow,
    "Size": lambda array: lists.length(array.flow),
}


def makers(is_later: bool) -> dict[str, Maker]:
    """The makers for one import, which share its arrays by their handles. `is_later` is for TensorFlow 2's graphs."""
    arrays: dict[Tensor, TensorArray] = {}
    found: dict[str, Maker] = {op_type: _list_op for op_type in REGISTRY if "TensorList" in op_type}
    found["TensorListSetItem"] = _set_item if is_later else _list_op
    found |= {f"TensorArray{name}V3": functools.partial(_use, arrays, method) for name, method in _METHODS.items()}
    return found | {
        "AddN": _sum,
        "StackV2": lambda builder, node, inputs, scope: builder.cut(node, IN_GRADIENT, [HANDLE]),
        "EmptyTensorList": lambda builder, node, inputs, scope: _empty(node, scope),
        "TensorArrayV3": functools.partial(_new_array, arrays),
        "TensorArrayCloseV3": lambda builder, node, inputs, scope: no_op(scope),
        "TensorArrayGradV3": lambda builder, node, inputs, scope: builder.cut(node, IN_GRADIENT, _HANDLE_AND_FLOW),
    }


def _new_array(
    arrays: dict[Tensor, TensorArray], builder: Builder, node: Node, inputs: list[Tensor], scope: str
) -> Operation:
    [size], attrs = inputs, node.attrs
    array = TensorArray(
        attrs["dtype"], size, attrs.get("dynamic_size"), infer_shape=False, element_shape=attrs.get("element_shape"),
        name=scope,
    )  # fmt: skip
    arrays[array.flow], builder.tensors[Endpoint(node.name, 1)] = array, array.flow
    return array.flow.op


def _use(
    arrays: dict[Tensor, TensorArray],
    method: Callable[..., Tensor],
    builder: Builder,
    node: Node,
    inputs: list[Tensor],
    scope: str,
) -> Operation:
    handle, flow = builder.original(node.inputs[0]), inputs[-1]
    if handle not in arrays or flow.dtype is not dtypes.variant:
        return builder.cut(node, IN_GRADIENT, [node.attrs.get("dtype", dtypes.float32)])
    array = arrays[handle]._with_flow(flow)
    if (dims := node.attrs.get("element_shape")) is not None:
        array._items = type(array._items)(array.dtype, dims, infers_shape=False)
    result = method(array, *inputs[1:-1])
    if node.op == "TensorArrayConcatV3":
        builder.tensors[Endpoint(node.name, 1)] = result.op.outputs[1]
    return identity(result, scope).op


def _empty(node: Node, scope: str) -> Operation:
    return lists.reserve(convert(0), node.attrs["element_dtype"], scope).op


def _sum(builder: Builder, node: Node, inputs: list[Tensor], scope: str) -> Operation:
    if node.attrs.get("T") is not dtypes.variant:
        return builder.make_plain(node, inputs, scope)
    return add_described(lists.ADD, inputs, [(dtypes.variant, ())], scope, **node.own_attrs(("N", "T")))


def _list_op(builder: Builder, node: Node, inputs: list[Tensor], scope: str) -> Operation:
    definition = REGISTRY[node.op]
    given = dict(zip((slot.name for slot in definition.signature), inputs, strict=True))
    return add_described(node.op, inputs, _list_outputs(node, given), scope, **node.own_attrs(definition.all_attrs))


def _set_item(builder: Builder, node: Node, inputs: list[Tensor], scope: str) -> Operation:
    """TensorFlow 2 may write over an item. Here that takes an op of its own, with which a loop is not compiled."""
    items, index, item = inputs
    start = builder.starts.get(items)
    reserved = start.op.inputs[1] if start is not None and start.op.type == "TensorListReserve" else None
    fills_list = reserved is not None and index in builder.starts  # a loop counts through a list that starts empty
    if node.attrs.get("resize_if_index_out_of_bounds"):
        items = lists.resize(items, maximum(lists.length(items), index + 1))
    elif reserved is not None and (reserved._static.integer(), index._static.integer()) == (1, 0):
        return lists.from_rows(item[None], scope).op  # as Keras keeps the last output of an RNN
    return _list_op(builder, node, [items if fills_list else lists.erase(items, index), index, item], scope)


def _list_outputs(node: Node, inputs: dict[str, Any]) -> list[tuple[DType, Dims]]:
    if node.op == "TensorListLength":
        return [(dtypes.int32, ())]
    if node.op not in _READING:
        return [(dtypes.variant, ())]
    dtype, item = node.attrs["element_dtype"], wanted_dims(inputs["element_shape"]._static)
    if node.op == "TensorListGetItem":
        return [(dtype, item)]
    if node.op == "TensorListConcatV2":
        return [(dtype, (None, *item[1:]) if item else None), (dtypes.int64, (None,))]
    return [(dtype, None if item is None else (None, *item))]
