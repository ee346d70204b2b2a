"""Ops on a `SparseTensor`."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims, is_known
from rtensor._engine.core.dtypes import int64
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, indices, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import as_dims
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, constants, gathering, joining, logic, reductions, shapes
from rtensor._engine.ops.build import apply, convert, create, either
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.shape_rules import merged, sizes_from, with_rank
from rtensor._engine.ops.sparse_tensor import SparseTensor


def part_inputs(prefix: str) -> tuple[Input, ...]:
    return indices(f"{prefix}_indices", int64), Input(f"{prefix}_values"), setting(f"{prefix}_shape", int64)


def check_parts(places: Static, values: Static, shape: Static) -> None:
    count, rank = with_rank(places, 2, "indices")
    merged((count,), values.dims)
    merged((rank,), shape.dims)


def check_bounds(places: Array, shape: Array) -> None:
    if (outside := ((places < 0) | (places >= shape)).any(axis=1)).any():
        row = outside.argmax()
        raise Refusal(f"got indices[{row}] = {places[row].tolist()}, which is out of bounds for {shape.tolist()}")


def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SparseTensor:
    """A sparse tensor to feed, with a `SparseTensorValue` or a tuple of its three parts."""
    dims = shape._static.entries() if isinstance(shape, Tensor) else as_dims(shape)
    rank = None if dims is None else len(dims)
    names = {part: name and f"{name}/{part}" for part in ("indices", "values", "shape")}
    if isinstance(shape, Tensor) or is_known(dims):
        whole = convert(shape if isinstance(shape, Tensor) else dims, int64, names["shape"])
    else:
        whole = constants.placeholder(int64, [rank], names["shape"])
        if dims is not None:
            whole._static = Static((rank,), partial=np.array(dims, object))
    values = constants.placeholder(dtype, [None], names["values"])
    return SparseTensor(constants.placeholder(int64, [None, rank], names["indices"]), values, whole)


def _dense_shape(places: Static, shape: Static, values: Static, default: Static, validate_indices: bool) -> Dims:
    with_rank(shape, 1, "output_shape")
    with_rank(default, 0, "default_value")
    if places.dims and values.dims:
        merged(places.dims[:1], values.dims)
    if places.dims is not None:
        merged(places.dims[1:] or (1,), shape.dims)
    return sizes_from(shape, "output_shape")


def _to_dense(xp: Any, places: Array, shape: Array, values: Array, default: Array, validate_indices: bool) -> Array:
    places = places if places.ndim == 2 else places.reshape(-1, 1)
    check_bounds(places, shape)
    dense = np.empty(shape.tolist(), values.dtype)
    dense[...] = default
    offsets = places @ (np.array(dense.strides, np.int64) // dense.itemsize)
    if validate_indices and (steps := np.diff(offsets)).min(initial=1) <= 0:
        row = (steps <= 0).argmax() + 1
        fault = "out of order" if steps[row - 1] else "repeated"
        raise Refusal(f"got indices[{row}] = {places[row].tolist()}, which is {fault}", "tf.sparse.reorder sorts them.")
    dense.ravel()[offsets] = values
    return dense


def _to_dense_gradient(op: Operation, upstream: Tensor) -> Gradients:
    places, _, values, _ = op.inputs
    picked = gathering.gather_nd(upstream, shapes.reshape(places, [-1, shapes.rank(upstream)]))
    total = reductions.reduce_sum(picked)
    return None, None, total if values._dims == () else picked, reductions.reduce_sum(upstream) - total


register(OpDef(
    "SparseToDense", (indices("sparse_indices"), setting("output_shape", "Tindices"), "sparse_values", "default_value"),
    _dense_shape, _to_dense, attrs={"validate_indices": attr.bool(True)}, output_names=("dense",),
    gradient=_to_dense_gradient, allocates=True,
))  # fmt: skip


def sparse_to_dense(
    sparse_indices: Any,
    output_shape: Any,
    sparse_values: Any,
    default_value: Any = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """A tensor of `default_value`, with `sparse_values` at `sparse_indices`, which must be in row order."""
    operands = sparse_indices, output_shape, sparse_values, default_value
    return apply("SparseToDense", *operands, name=name, validate_indices=validate_indices)


def to_dense(
    sp_input: Any, default_value: Any = None, validate_indices: bool = True, name: str | None = None
) -> Tensor:
    x = SparseTensor.from_value(sp_input)
    default = constants.zeros([], x.dtype) if default_value is None else default_value
    return sparse_to_dense(x.indices, x.dense_shape, x.values, default, validate_indices, name)


def from_dense(tensor: Any, name: str | None = None) -> SparseTensor:
    """The elements of `tensor` that are not zero."""
    with name_scope(name, "dense_to_sparse", [tensor]):
        tensor = convert(tensor)
        places = logic.where(logic.not_equal(tensor, constants.zeros([], tensor.dtype)))
        return SparseTensor(places, gathering.gather_nd(tensor, places), shapes.shape(tensor, out_type=int64))


def to_indicator(sp_input: Any, vocab_size: Any, name: str | None = None) -> Tensor:
    """True where the last axis, now of `vocab_size`, has one of the values."""
    x = SparseTensor.from_value(sp_input)
    with name_scope(name, "SparseToIndicator", x._parts) as scope:
        places = joining.concat([x.indices[:, :-1], casts.cast(x.values, int64)[:, None]], 1)
        shape = joining.concat([x.dense_shape[:-1], [casts.cast(vocab_size, int64)]], 0)
        return sparse_to_dense(places, shape, True, False, False, scope)


def _product_shape(places: Static, values: Static, shape: Static, b: Static, adjoint_a: bool, adjoint_b: bool) -> Dims:
    check_parts(places, values, shape)
    merged((2,), shape.dims)
    rows, inner = (shape.entries() or (None, None))[:: -1 if adjoint_a else 1]
    other, columns = with_rank(b, 2, "b")[:: -1 if adjoint_b else 1]
    if None not in (inner, other) and inner != other:
        raise Refusal(f"cannot multiply: inner sizes {inner} and {other} differ")
    return rows, columns


def _product(xp: Any, places: Array, values: Array, shape: Array, b: Array, adjoint_a: bool, adjoint_b: bool) -> Any:
    from scipy.sparse import coo_array

    check_bounds(places, shape)
    a = coo_array((values, tuple(places.T)), shape.tolist())
    a, b = a.T.conj() if adjoint_a else a, b.T.conj() if adjoint_b else b
    result = a @ b
    if not values.all() and not xp.isfinite(b).all():  # SciPy skips stored zeros, but 0 times NaN is NaN
        xp.add.at(result, a.row[a.data == 0], 0 * b[a.col[a.data == 0]])
    return result


def _product_gradient(op: Operation, upstream: Tensor) -> Gradients:
    places, values, shape, b = op.inputs
    adjoint_a, adjoint_b = op.get_attr("adjoint_a"), op.get_attr("adjoint_b")
    rows, inner = places[:, int(adjoint_a)], places[:, int(not adjoint_a)]
    factors = gathering.gather(shapes.transpose(b) if adjoint_b else casts.conj(b), inner)
    for_a = reductions.reduce_sum(gathering.gather(upstream, rows) * factors, 1)
    for_b = apply(op.type, places, values, shape, upstream, adjoint_a=not adjoint_a)
    for_b = casts.conj(shapes.transpose(for_b)) if adjoint_b else for_b
    return None, casts.conj(for_a) if adjoint_a else for_a, None, for_b


register(OpDef(
    "SparseTensorDenseMatMul", (indices("a_indices"), *part_inputs("a")[1:], "b"), _product_shape, _product,
    dtypes=dtypes.COMPLEX | {dtypes.int32, dtypes.float32, dtypes.float64},
    attrs={"adjoint_a": attr.bool(False), "adjoint_b": attr.bool(False)}, output_names=("product",),
    gradient=_product_gradient,
))  # fmt: skip


def sparse_dense_matmul(
    sp_a: Any, b: Any, adjoint_a: bool = False, adjoint_b: bool = False, name: str | None = None
) -> Tensor:
    a = SparseTensor.from_value(sp_a)
    with name_scope(name, "SparseTensorDenseMatMul", [*a._parts, b]):
        return apply(
            "SparseTensorDenseMatMul", *a._parts, convert(b, name="b"), adjoint_a=adjoint_a, adjoint_b=adjoint_b
        )


def _reordered_shapes(places: Static, values: Static, shape: Static) -> list[Dims]:
    check_parts(places, values, shape)
    return [with_rank(places, 2, "indices"), with_rank(values, 1, "values")]


def _reorder(xp: Any, places: Array, values: Array, shape: Array) -> list[Array]:
    order = np.lexsort(places.T[::-1])
    return [places[order], values[order]]


def _reorder_gradient(op: Operation, _: Any, upstream: Tensor) -> Gradients:
    places, values, shape = op.inputs
    order = create(op.type, places, constants.range(shapes.size(values)), shape).outputs[1]
    return None, gathering.gather(upstream, shapes.invert_permutation(order)), None


register(OpDef(
    "SparseReorder", part_inputs("input"), _reordered_shapes, _reorder, (int64, "T"),
    output_names=("output_indices", "output_values"), gradient=_reorder_gradient,
))  # fmt: skip


def reorder(sp_input: Any, name: str | None = None) -> SparseTensor:
    """The same elements, listed in row order."""
    x = SparseTensor.from_value(sp_input)
    places, values = create("SparseReorder", *x._parts, name=name).outputs
    return SparseTensor(places, values, list(x._dims) if is_known(x._dims) else apply("Identity", x.dense_shape))


def transpose(sp_input: Any, perm: Any = None, name: str | None = None) -> SparseTensor:
    x = SparseTensor.from_value(sp_input)
    with name_scope(name, "SparseTranspose", x._parts):
        perm = constants.range(shapes.size(x.dense_shape))[::-1] if perm is None else perm
        return reorder(
            SparseTensor(gathering.gather(x.indices, perm, axis=1), x.values, gathering.gather(x.dense_shape, perm))
        )


def retain(sp_input: Any, to_retain: Any) -> SparseTensor:
    """The elements for which the vector `to_retain` is true."""
    x, to_retain = SparseTensor.from_value(sp_input), convert(to_retain)
    to_retain.shape.assert_is_compatible_with(x.values.shape)
    kept = shapes.reshape(logic.where(to_retain), [-1])
    places, values = gathering.gather(x.indices, kept), gathering.gather(x.values, kept)
    return SparseTensor(places, values, apply("Identity", x.dense_shape))


def kept_axes(x: SparseTensor, axis: Any) -> Tensor:
    """For each axis of `x`, whether a reduction along `axis` keeps it."""
    # Reducing an empty tensor of this rank checks the axes, and leaves a size of 1 on each of them.
    empty = constants.zeros(constants.zeros_like(x.dense_shape))
    return logic.equal(shapes.shape(reductions.reduce_sum(empty, axis, keepdims=True)), 0)


def reduce_sum(
    sp_input: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    reduction_axes: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The dense sums along some axes."""
    x, axis = SparseTensor.from_value(sp_input), either("axis", axis, "reduction_axes", reduction_axes)
    with name_scope("SparseReduceSum", values=x._parts):
        stays = kept_axes(x, axis)
        kept = casts.cast(stays, int64)
        sums = gathering.scatter_nd(x.indices * kept, x.values, x.dense_shape * kept + 1 - kept)
        if either("keepdims", keepdims, "keep_dims", keep_dims):
            return sums
        return shapes.reshape(sums, gathering.boolean_mask(x.dense_shape, stays))
