"""The ops on lists of tensors, which serve `TensorArray` and keep a loop's values for its gradient.

An item is written once, and a gap reads as zeros. So a write adds one item to a list, every op here is linear, and the
gradient of a list is a list.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.attr import Attr
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.opdef import Input, OpDef, many, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import _list_rules as known
from rtensor._engine.ops import constants, gathering, ordering, shapes
from rtensor._engine.ops import list_kernels as kernels
from rtensor._engine.ops.build import add_described, const
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.list_kernels import wanted_dims

# Making ops


def _add(op_type: str, inputs: Sequence[Tensor], dtype: DType, name: str | None = None, **attrs: Any) -> Tensor:
    """An op on a list of `dtype`, whose output is a list unless `gives` says otherwise."""
    outputs = attrs.pop("gives", [(dtypes.variant, ())])
    return add_described(op_type, inputs, outputs, name, element_dtype=dtype, **attrs).outputs[0]


def shape_input(dims: Dims) -> Tensor:
    """A partly known shape, as these ops take it."""
    sizes = -1 if dims is None else [-1 if size is None else size for size in dims]
    return const(np.array(sizes, np.int32), "element_shape")


def reserve(count: Tensor, dtype: DType, name: str | None = None) -> Tensor:
    return _add("TensorListReserve", [shape_input(None), count], dtype, name, shape_type=dtypes.int32)


def length(items: Tensor, name: str | None = None) -> Tensor:
    return add_described("TensorListLength", [items], [(dtypes.int32, ())], name).outputs[0]


def resize(items: Tensor, count: Tensor) -> Tensor:
    return add_described("TensorListResize", [items, count], [(dtypes.variant, ())]).outputs[0]


def set_item(items: Tensor, index: Tensor, item: Tensor, name: str | None = None) -> Tensor:
    return _add("TensorListSetItem", [items, index, item], item.dtype.base_dtype, name)


def erase(items: Tensor, index: Tensor) -> Tensor:
    """The list with a gap at `index`, which may then be written again."""
    return add_described("_TensorListErase", [items, index], [(dtypes.variant, ())]).outputs[0]


def get_item(items: Tensor, index: Tensor, shape: Tensor, dtype: DType, name: str | None = None) -> Tensor:
    return _add("TensorListGetItem", [items, index, shape], dtype, name, gives=[(dtype, wanted_dims(shape._static))])


def from_rows(rows: Tensor, name: str | None = None) -> Tensor:
    return _add("TensorListFromTensor", [rows, shape_input(None)], rows.dtype.base_dtype, name, shape_type=dtypes.int32)


def stack(items: Tensor, shape: Tensor, dtype: DType, name: str | None = None) -> Tensor:
    dims = known.stacked(None, wanted_dims(shape._static))
    return _add("TensorListStack", [items, shape], dtype, name, gives=[(dtype, dims)], num_elements=-1)


def scatter(items: Tensor, rows: Tensor, indices: Tensor, name: str | None = None) -> Tensor:
    return _add("TensorListScatterIntoExistingList", [items, rows, indices], rows.dtype.base_dtype, name)


def gather(items: Tensor, indices: Tensor, shape: Tensor, dtype: DType, name: str | None = None) -> Tensor:
    dims = known.stacked(known.first_size(indices._static), wanted_dims(shape._static))
    return _add("TensorListGather", [items, indices, shape], dtype, name, gives=[(dtype, dims)])


def split(rows: Tensor, lengths: Tensor, name: str | None = None) -> Tensor:
    inputs = [rows, shape_input(None), lengths]
    return _add("TensorListSplit", inputs, rows.dtype.base_dtype, name, shape_type=dtypes.int32)


def concat(items: Tensor, shape: Tensor, dtype: DType, name: str | None = None) -> Tensor:
    dims = wanted_dims(shape._static)
    gives = [(dtype, (None, *dims[1:]) if dims else None), (dtypes.int64, (None,))]
    inputs = [items, shape, const(np.zeros(0, np.int64), "leading_dims")]
    return _add("TensorListConcatV2", inputs, dtype, name, gives=gives, shape_type=dtypes.int32)


def add(terms: Sequence[Tensor]) -> Tensor:
    return add_described(ADD, terms, [(dtypes.variant, ())], N=len(terms), T=dtypes.variant).outputs[0]


def zeros_like(x: Tensor, element_dtype: DType = dtypes.float32) -> Tensor:
    """A gradient of nothing, for a tensor or a list."""
    return reserve(length(x), element_dtype) if x.dtype is dtypes.variant else constants.zeros_like(x)


# Gradients


def _item_shape(rows: Tensor) -> Tensor:
    return shapes.shape(rows)[1:]


def _set_item_gradient(op: Operation, upstream: Tensor) -> Gradients:
    _, index, item = op.inputs
    shape = shape_input(None) if item.dtype is dtypes.variant else shapes.shape(item)
    return upstream, None, get_item(upstream, index, shape, item.dtype.base_dtype)


def _get_item_gradient(op: Operation, upstream: Tensor) -> Gradients:
    items, index, _ = op.inputs
    return set_item(zeros_like(items, upstream.dtype), index, upstream), None, None


def _from_rows_gradient(op: Operation, upstream: Tensor) -> Gradients:
    rows = op.inputs[0]  # the list may have grown since
    return stack(upstream, _item_shape(rows), rows.dtype.base_dtype)[: shapes.shape(rows)[0]], None


def _scatter_gradient(op: Operation, upstream: Tensor) -> Gradients:
    _, rows, indices = op.inputs
    return upstream, gather(upstream, indices, _item_shape(rows), rows.dtype.base_dtype), None


def _gather_gradient(op: Operation, upstream: Tensor) -> Gradients:
    items, indices, _ = op.inputs  # an index may come twice
    distinct, groups = ordering.unique(indices)  # the other items get gaps, as they may have other shapes
    sums = gathering.unsorted_segment_sum(upstream, groups, shapes.size(distinct))
    return scatter(zeros_like(items, upstream.dtype), sums, distinct), None, None


def _split_gradient(op: Operation, upstream: Tensor) -> Gradients:
    rows, _, lengths = op.inputs  # an item that nothing read has no gradient, and so no shape, of its own
    filled = add([split(constants.zeros_like(rows), lengths), upstream])
    joined = concat(filled, shape_input(None), rows.dtype.base_dtype)
    return joined[: shapes.shape(rows)[0]], None, None  # the list may have grown since


def _concat_gradient(op: Operation, upstream: Tensor, _: Tensor) -> Gradients:
    return split(upstream, op.outputs[1]), None, None


def _define(
    op_type: str,
    inputs: tuple[str | Input, ...],
    kernel: Callable[..., Any],
    describe: Callable[..., Any],
    gradient: Callable[..., Any] | None = None,
    output_names: tuple[str, ...] = ("sum",),
    **attrs: Attr,
) -> OpDef:
    """The kernel and `describe` both take the dtype of the items."""
    return OpDef(
        op_type, inputs, lambda *inputs, **attrs: None, kernel, outputs=("T",) * len(output_names),
        attrs={"element_dtype": attr.type, **attrs}, output_names=output_names, gradient=gradient, describe=describe,
        self_checking=True,
    )  # fmt: skip


#: TensorFlow adds lists with the op that adds tensors.
ADD = _define("AddN", (many("inputs"),), kernels.add, known.total, lambda op, upstream: [upstream] * len(op.inputs))

_INPUTS: dict[str, Any] = {
    "input_handle": dtypes.variant, "element_shape": dtypes.int32, "num_elements": dtypes.int32, "size": dtypes.int32,
    "index": dtypes.int32, "indices": dtypes.int32, "lengths": dtypes.int64, "leading_dims": dtypes.int64,
}  # fmt: skip


def _register(name: str, signature: str, kernel: Any, describe: Any, gradient: Any = None, **attrs: Attr) -> None:
    names, output_names = (tuple(part.split()) for part in signature.split("->"))
    has_shape_type = name in ("Reserve", "FromTensor", "Split", "ConcatV2")
    types = _INPUTS | ({"element_shape": "shape_type"} if has_shape_type else {})
    inputs = tuple(Input(each, types.get(each, "element_dtype")) for each in names)
    register(_define(f"TensorList{name}", inputs, kernel, describe, gradient, output_names, **attrs))


# fmt: off
_register("Reserve", "element_shape num_elements -> handle", kernels.reserve, known.reserved)
_register("Length", "input_handle -> length", kernels.length, known.length)
_register("Resize", "input_handle size -> output_handle", kernels.resize, known.resized, lambda op, up: (up, None))
_register("SetItem", "input_handle index item -> output_handle", kernels.set_item, known.with_item, _set_item_gradient)
_register("GetItem", "input_handle index element_shape -> item", kernels.get_item, known.got, _get_item_gradient)
_register("FromTensor", "tensor element_shape -> output_handle", kernels.from_rows, known.rows, _from_rows_gradient)
_register("Stack", "input_handle element_shape -> tensor", kernels.stack, known.stack,
          lambda op, up: (from_rows(up), None), num_elements=attr.int(-1).node_only)
_register("ScatterIntoExistingList", "input_handle tensor indices -> output_handle", kernels.scatter, known.scattered,
          _scatter_gradient)
_register("Gather", "input_handle indices element_shape -> values", kernels.gather, known.gathered, _gather_gradient)
_register("Split", "tensor element_shape lengths -> output_handle", kernels.split, known.split, _split_gradient)
_register("ConcatV2", "input_handle element_shape leading_dims -> tensor lengths", kernels.concat, known.concat,
          _concat_gradient)
register(_define(
    "_TensorListErase", (Input("input_handle", dtypes.variant), Input("index", dtypes.int32)), kernels.erase,
    known.erased, lambda op, up: (erase(up, op.inputs[1]), None), ("output_handle",),
))
# fmt: on
