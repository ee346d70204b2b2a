"""The ops on lists of tensors, which serve `TensorArray` and keep a loop's values for its gradient.

An item is written once, and a gap reads as zeros. So a write adds one item to a list, every op here is linear, and the
gradient of a list is a list.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor.core import dtypes
from rtensor.core.dims import Dims, are_compatible, combine, is_known
from rtensor.core.dtypes import DType
from rtensor.core.lists import ListStatic, as_list, in_common, without_value
from rtensor.core.opdef import Input, OpDef, many, register
from rtensor.core.operation import Operation
from rtensor.core.static import Static
from rtensor.core.tensor import Tensor
from rtensor.ops import _list_kernels as kernels
from rtensor.ops import constants, gathering, shapes
from rtensor.ops._build import add_described, const
from rtensor.ops._elementwise import Gradients
from rtensor.ops._list_kernels import wanted_dims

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


def get_item(items: Tensor, index: Tensor, shape: Tensor, dtype: DType, name: str | None = None) -> Tensor:
    return _add("TensorListGetItem", [items, index, shape], dtype, name, gives=[(dtype, wanted_dims(shape._static))])


def from_rows(rows: Tensor, name: str | None = None) -> Tensor:
    return _add("TensorListFromTensor", [rows, shape_input(None)], rows.dtype.base_dtype, name, shape_type=dtypes.int32)


def stack(items: Tensor, shape: Tensor, dtype: DType, name: str | None = None) -> Tensor:
    dims = _stacked(None, wanted_dims(shape._static))
    return _add("TensorListStack", [items, shape], dtype, name, gives=[(dtype, dims)], num_elements=-1)


def scatter(items: Tensor, rows: Tensor, indices: Tensor, name: str | None = None) -> Tensor:
    return _add("TensorListScatterIntoExistingList", [items, rows, indices], rows.dtype.base_dtype, name)


def gather(items: Tensor, indices: Tensor, shape: Tensor, dtype: DType, name: str | None = None) -> Tensor:
    dims = _stacked(_first_size(indices._static), wanted_dims(shape._static))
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


# What a plan knows of the results


def _stacked(count: int | None, dims: Dims) -> Dims:
    return None if dims is None else (count, *dims)


def _first_size(x: Static) -> int | None:
    return x.dims[0] if x.dims else None


def _known_count(count: Static) -> int | None:
    return int(count.value) if count.value is not None and count.dims == () and count.value >= 0 else None


def _known_row(rows: Static) -> Static:
    return Static(rows.dims[1:] if rows.dims else None)


def _with_item(known: Static, item: Static) -> ListStatic:
    items = as_list(known)
    return ListStatic(items.length, in_common(items.item or item, item))


def _known_item(items: Static, shape: Static, element_dtype: DType) -> Static:
    item, wanted = as_list(items).item or Static(None), wanted_dims(shape)
    if element_dtype is dtypes.variant:
        return item
    is_settled = as_list(items).item is None or shape.value is not None or not is_known(item.dims)
    # A gap takes the shape that the run asks for, which may not be that of the items.
    return Static(combine(item.dims, wanted) if is_settled and are_compatible(item.dims, wanted) else wanted)


def _known_length(items: Static) -> Static:
    count = as_list(items).length
    return Static(()) if count is None else Static.of(np.array(count, np.int32))


def _known_sum(*terms: Static) -> Static:
    return functools.reduce(in_common, terms)


def _known_concat(items: Static, shape: Static, leading: Static, element_dtype: DType) -> list[Static]:
    count, dims = as_list(items).length, (as_list(items).item or Static(None)).dims
    if not (count and dims):
        return [Static(None), Static((count,))]
    return [Static((None, *dims[1:])), Static((count,))]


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
    return from_rows(gathering.unsorted_segment_sum(upstream, indices, length(items))), None, None


def _split_gradient(op: Operation, upstream: Tensor) -> Gradients:
    rows, _, lengths = op.inputs  # an item that nothing read has no gradient, and so no shape, of its own
    filled = add([split(constants.zeros_like(rows), lengths), upstream])
    return concat(filled, shape_input(None), rows.dtype.base_dtype), None, None


def _record(
    op_type: str,
    inputs: tuple[str | Input, ...],
    kernel: Callable[..., Any],
    describe: Callable[..., Any],
    gradient: Callable[..., Any] | None = None,
    reads: int = 0,
) -> OpDef:
    """`reads` is the number of tensors that the op makes out of the list, for which it needs their dtype."""
    return OpDef(
        op_type, inputs, lambda *inputs, **attrs: None, kernel, outputs=("T",) * max(reads, 1), gradient=gradient,
        attrs={"element_dtype": None} if reads else {}, describe=describe, self_checking=True,
    )  # fmt: skip


#: TensorFlow adds lists with the op that adds tensors.
ADD = _record(
    "AddN", (many("inputs"),), lambda xp, *terms: functools.reduce(operator.add, terms), _known_sum,
    lambda op, upstream: [upstream] * len(op.inputs),
)  # fmt: skip

for _fields in (
    ("TensorListReserve", ("element_shape", "num_elements"), kernels.reserve,
     lambda shape, count: ListStatic(_known_count(count), None)),
    ("TensorListLength", ("input_handle",), lambda xp, items: np.int32(items.length), _known_length),
    ("TensorListResize", ("input_handle", "size"), kernels.resize,
     lambda items, count: ListStatic(_known_count(count), as_list(items).item), lambda op, upstream: (upstream, None)),
    ("TensorListSetItem", ("input_handle", "index", "item"), kernels.set_item,
     lambda items, index, item: _with_item(items, without_value(item)), _set_item_gradient),
    ("TensorListGetItem", ("input_handle", "index", "element_shape"), kernels.get_item,
     lambda items, index, shape, element_dtype: _known_item(items, shape, element_dtype), _get_item_gradient, 1),
    ("TensorListFromTensor", ("tensor", "element_shape"), kernels.from_rows,
     lambda rows, shape: ListStatic(_first_size(rows), _known_row(rows)), _from_rows_gradient),
    ("TensorListStack", ("input_handle", "element_shape"), kernels.stack,
     lambda items, shape, **attrs: Static(_stacked(as_list(items).length, _known_item(items, shape, **attrs).dims)),
     lambda op, upstream: (from_rows(upstream), None), 1),
    ("TensorListScatterIntoExistingList", ("input_handle", "tensor", "indices"), kernels.scatter,
     lambda items, rows, indices: _with_item(items, _known_row(rows)), _scatter_gradient),
    ("TensorListGather", ("input_handle", "indices", "element_shape"), kernels.gather,
     lambda items, indices, shape, **attrs: Static(
         _stacked(_first_size(indices), _known_item(items, shape, **attrs).dims)),
     _gather_gradient, 1),
    ("TensorListSplit", ("tensor", "element_shape", "lengths"), kernels.split,
     lambda rows, shape, lengths: ListStatic(_first_size(lengths), Static(_stacked(None, _known_row(rows).dims))),
     _split_gradient),
    ("TensorListConcatV2", ("input_handle", "element_shape", "leading_dims"), kernels.concat, _known_concat,
     lambda op, upstream, _: (split(upstream, op.outputs[1]), None, None), 2),
):  # fmt: skip
    register(_record(*_fields))
