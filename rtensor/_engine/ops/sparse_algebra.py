"""Arithmetic on a `SparseTensor`: scaling, sums and the softmax."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import Dims, is_known, show
from rtensor._engine.core.dtypes import int64
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, gathering, joining, logic, ordering, shapes
from rtensor._engine.ops.arithmetic import as_floats
from rtensor._engine.ops.build import apply, convert, create, either
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.reductions import cumprod, reduce_sum
from rtensor._engine.ops.sequences import searchsorted
from rtensor._engine.ops.shape_rules import broadcast, merged, sizes_from
from rtensor._engine.ops.sparse import check_bounds, check_parts, part_inputs
from rtensor._engine.ops.sparse_tensor import SparseTensor, SparseTensorValue


def cell_numbers(places: Tensor, shape: Tensor) -> Tensor:
    """Where each row of `places` lies in a flattened tensor of this shape."""
    return reduce_sum(places * cumprod(shape, exclusive=True, reverse=True), 1)


def _values_shape(places: Static, values: Static, shape: Static) -> Dims:
    check_parts(places, values, shape)
    return merged(places.dims and places.dims[:1], values.dims, (None,))


def _scaled_shape(places: Static, values: Static, shape: Static, dense: Static) -> Dims:
    whole = sizes_from(shape)
    if is_known(whole) and is_known(dense.dims) and broadcast(whole, dense.dims) != whole:
        raise Refusal(f"cannot broadcast {dense} to the shape of the sparse tensor, {show(whole)}")
    return _values_shape(places, values, shape)


def _register_scaling(op_type: str, combine: Any, slopes: Any) -> None:
    def kernel(xp: Any, places: Array, values: Array, shape: Array, dense: Array) -> Any:
        check_bounds(places, shape)
        return combine(values, np.broadcast_to(dense, shape.tolist())[tuple(places.T)])

    def gradient(op: Operation, upstream: Tensor) -> Gradients:
        places, values, shape, dense = op.inputs
        sizes, count = shapes.shape(dense), shapes.size(dense)
        numbers = shapes.reshape(constants.range(count), sizes)
        cells = apply("SparseDenseCwiseMul", places, constants.ones_like(values, numbers.dtype), shape, numbers)
        by_values, by_dense = slopes(upstream, values, gathering.gather(shapes.reshape(dense, [-1]), cells))
        return None, by_values, None, shapes.reshape(gathering.unsorted_segment_sum(by_dense, cells, count), sizes)

    register(OpDef(
        op_type, (*part_inputs("sp"), "dense"), _scaled_shape, kernel, dtypes=dtypes.NUMERIC, gradient=gradient,
        allocates=True,
    ))  # fmt: skip


_register_scaling("SparseDenseCwiseMul", np.multiply, lambda up, x, y: (up * y, up * x))
_register_scaling("SparseDenseCwiseDiv", np.divide, lambda up, x, y: (up / y, -up * x / (y * y)))


def scaled(x: SparseTensor, dense: Any, divides: bool) -> SparseTensor:
    """Each value times, or over, the element of `dense` that broadcasts to its place."""
    with name_scope(None, "truediv" if divides else "mul", [x.values, dense]) as scope:
        values, dense = x.values, convert(dense, x.dtype, "y")
        if divides and x.dtype.is_integer:
            values, dense = as_floats(values), as_floats(dense)
        op_type = "SparseDenseCwiseDiv" if divides else "SparseDenseCwiseMul"
        return x._with_values(apply(op_type, x.indices, values, x.dense_shape, dense, name=scope))


def _dense_sum_shape(places: Static, values: Static, shape: Static, dense: Static) -> Dims:
    check_parts(places, values, shape)
    return merged(sizes_from(shape), dense.dims)


def _dense_sum(xp: Any, places: Array, values: Array, shape: Array, dense: Array) -> Array:
    check_bounds(places, shape)
    result = dense.copy()
    np.add.at(result, tuple(places.T), values)
    return result


register(OpDef(
    "SparseTensorDenseAdd", (Input("a_indices", "Tindices", is_integer=True), *part_inputs("a")[1:], "b"),
    _dense_sum_shape, _dense_sum, dtypes=dtypes.NUMERIC, allocates=True,
    gradient=lambda op, upstream: (None, gathering.gather_nd(upstream, op.inputs[0]), None, upstream),
    takes_sparse_gradient=True,
))  # fmt: skip


def _sum_shapes(*inputs: Static) -> list[Dims]:
    check_parts(*inputs[:3])
    check_parts(*inputs[3:6])
    whole = merged(sizes_from(inputs[2]), sizes_from(inputs[5]))
    rank = None if whole is None else len(whole)
    return [(None, rank), (None,), (rank,)]


def _sum(xp: Any, *inputs: Array) -> list[Array]:
    """Only a sum of two values can fall below the threshold."""
    places, values, shape = np.concatenate(inputs[0:6:3]), np.concatenate(inputs[1:6:3]), inputs[2]
    check_bounds(places, shape)
    places, cells, counts = np.unique(places, return_inverse=True, return_counts=True, axis=0)
    sums = np.zeros(len(places), values.dtype)
    np.add.at(sums, cells.ravel(), values)
    is_kept = (counts == 1) | (np.abs(sums) >= inputs[6])
    return [places[is_kept], sums[is_kept], shape.copy()]


def _sum_gradient(op: Operation, _: Any, upstream: Tensor, __: Any) -> Gradients:
    kept, shape = op.outputs[0], op.inputs[2]
    numbers = cell_numbers(kept, shape)

    def slopes(places: Tensor) -> Any:
        wanted = cell_numbers(places, shape)
        found = searchsorted(numbers, wanted)
        is_there = logic.equal(gathering.gather(joining.pad(numbers, [[0, 1]], constant_values=-1), found), wanted)
        return gathering.gather(joining.pad(upstream, [[0, 1]]), found) * cast(is_there, upstream.dtype)

    return None, slopes(op.inputs[0]), None, None, slopes(op.inputs[3]), None, None


register(OpDef(
    "SparseAdd", (*part_inputs("a"), *part_inputs("b"), Input("thresh", "Treal")), _sum_shapes, _sum,
    (int64, "T", int64), dtypes.NUMERIC, output_names=("sum_indices", "sum_values", "sum_shape"),
    gradient=_sum_gradient, constant_in=("thresh",), allocates=True,
))  # fmt: skip


def add(a: Any, b: Any, threshold: Any = None, thresh: Any = None) -> Any:
    """A dense sum if one of the two is dense. Otherwise a sparse one, without sums smaller than `threshold`."""
    sparse = [SparseTensor.from_value(x) for x in (a, b) if isinstance(x, SparseTensor | SparseTensorValue)]
    if not sparse:
        raise TypeError("At least one input should be a SparseTensor. For two dense ones, use tf.add.")
    x = sparse[0]
    if len(sparse) == 1:
        return apply("SparseTensorDenseAdd", *x._parts, b if isinstance(a, SparseTensor | SparseTensorValue) else a)
    least = either("threshold", threshold, "thresh", thresh)
    least = convert(0 if least is None else least, x.dtype.real_dtype, "threshold")
    places, values, shape = create("SparseAdd", *x._parts, *sparse[1]._parts, least).outputs
    return SparseTensor(places, values, list(x._dims) if is_known(x._dims) else shape)


def _softmax(xp: Any, places: Array, values: Array, shape: Array) -> Any:
    check_bounds(places, shape)
    _, rows = np.unique(np.ravel_multi_index(tuple(places[:, :-1].T), shape[:-1]), return_inverse=True)
    largest = np.full(len(values), -np.inf, values.dtype)
    np.maximum.at(largest, rows, values)
    powers = np.exp(values - largest[rows])
    return (powers / np.bincount(rows, powers)[rows]).astype(values.dtype)


def _softmax_shape(places: Static, values: Static, shape: Static) -> Dims:
    if shape.dims in ((0,), (1,)):
        raise Refusal("needs a sparse tensor of rank 2 or more")
    return _values_shape(places, values, shape)


def _softmax_gradient(op: Operation, upstream: Tensor) -> Gradients:
    (places, _, shape), shares = op.inputs, op.outputs[0]
    _, rows = ordering.unique(cell_numbers(places[:, :-1], shape[:-1]))
    means = gathering.unsorted_segment_sum(upstream * shares, rows, shapes.size(rows))
    return None, shares * (upstream - gathering.gather(means, rows)), None


register(OpDef(
    "SparseSoftmax", part_inputs("sp"), _softmax_shape, _softmax, dtypes=dtypes.FLOAT, gradient=_softmax_gradient,
    allocates=True,
))  # fmt: skip


def softmax(sp_input: Any, name: str | None = None) -> SparseTensor:
    """The softmax along the last axis, over the listed elements only."""
    x = SparseTensor.from_value(sp_input)
    with name_scope(name, "SparseSoftmax", x._parts):
        return x._with_values(apply("SparseSoftmax", *x._parts))
