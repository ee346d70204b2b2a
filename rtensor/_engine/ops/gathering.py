"""Picking elements by index or mask, and placing them by index."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.batch_rule import BatchRule
from rtensor._engine.core.conversion import declared_dtype
from rtensor._engine.core.counting import advance
from rtensor._engine.core.dims import Dims, are_compatible, element_count, show
from rtensor._engine.core.dispatch import dispatching
from rtensor._engine.core.dtypes import NUMERIC, DType, as_dtype
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, OtherName, indices, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import batch_rules, casts, constants, joining, logic, reductions, shapes
from rtensor._engine.ops.build import apply, convert, known_value, tensors_within
from rtensor._engine.ops.elementwise import Formula, Gradients
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.shape_rules import (
    axis_in,
    first_shape,
    known_integers,
    merged,
    sizes_from,
    with_rank,
    with_rank_from,
    with_size,
)


def check_indices(positions: Array, size: int, label: str = "indices") -> None:
    """Refuse what NumPy would count from the end, or what lies beyond it."""
    if positions.size and not (positions.min() >= 0 and positions.max() < size):
        where = np.argwhere((positions < 0) | (positions >= size))[0]
        raise Refusal(f"got {label}{where.tolist() or ''} = {positions[tuple(where)]}, which is not in [0, {size})")


def _checked_indices(xp: Any, positions: Array, size: Array, label: str) -> Array:
    check_indices(positions, int(size), label)
    return positions


# Not one of TensorFlow's ops: it is `check_indices` for compiled code, and gives the indices back.
register(OpDef(
    "_CheckedIndices", (indices("indices"), Input("size", dtypes.int64)), first_shape, _checked_indices,
    outputs=("Tindices",), attrs={"label": attr.string}, fails_for=dtypes.INTEGER,
    scalar=lambda m, x, size, label: m.required((x >= 0) & (m.cast(x, size.dtype) < size), x),
))  # fmt: skip


def _resample(xp: Any, x: Array, places: Array, weights: Array, axis: int, interpolates: bool) -> Any:
    parts = [x.take(row, axis) for row in places]
    places, weights = (table.reshape(*table.shape, *[1] * (x.ndim - 1 - axis)) for table in (places, weights))
    if interpolates:
        return parts[0] + (parts[1] - parts[0]) * weights[1]
    return sum(xp.where(row >= 0, part * weight, 0) for part, row, weight in zip(parts, places, weights, strict=True))


# Not TensorFlow's either: compiled code resizes with it. The tables have a row for each tap, and a column for each new
# place along the axis. A place of -1 adds nothing. If it `interpolates`, it steps from one tap towards the next.
register(OpDef(
    "_Resample", ("x", Input("places", dtypes.int64), "weights"),
    lambda x, places, weights, axis, interpolates: with_size(x.dims, axis, places.dims[1]), _resample,
    attrs={"axis": attr.int, "interpolates": attr.bool(False)}, allocates=True,
))  # fmt: skip


def combining_rows(ufunc: str, xp: Any, target: Array, rows: Array, updates: Array) -> Callable[[], None]:
    """One call of NumPy's that combines `updates` into the contiguous `target[rows]`, repeats too."""
    # NumPy's `at` has a fast loop for vectors only, which repays numbering every element four times over.
    width = math.prod(target.shape[1:])
    elements = xp.add.outer(rows.astype(xp.intp) * width, xp.arange(width)).ravel()
    flat_updates = updates.ravel() if updates.ndim else updates
    return functools.partial(getattr(xp, ufunc).at, target.reshape(-1), elements, flat_updates)


def _gathered_shape(params: Static, positions: Static, axis: Static, batch_dims: int) -> Dims:
    dims, index = with_rank_from(params, batch_dims + 1, "params"), axis.integer()
    if dims is None or with_rank_from(positions, batch_dims, "indices") is None or positions.dims is None:
        return None
    picked = positions.dims[batch_dims:]
    if index is None:
        return (None,) * (len(dims) - 1 + len(picked))
    if (index := axis_in(index, len(dims))) < batch_dims:
        raise Refusal(f"got axis {index}, which is one of its {batch_dims} batch axes")
    batch = merged(dims[:batch_dims], positions.dims[:batch_dims]) or ()
    return batch + with_size(dims, index, *picked)[batch_dims:]


def _gather(xp: Any, params: Array, positions: Array, axis: Array, batch_dims: int) -> Any:
    index = axis.item() % params.ndim
    check_indices(positions, params.shape[index])
    shape = params.shape[:index] + positions.shape[batch_dims:] + params.shape[index + 1 :]
    if not batch_dims:
        return xp.take(params, positions.ravel(), index).reshape(shape)
    sizes = [math.prod(part) for part in (shape[:batch_dims], shape[batch_dims:index], params.shape[index + 1 :])]
    rows = positions.reshape(sizes[0], 1, math.prod(positions.shape[batch_dims:]), 1)
    return xp.take_along_axis(params.reshape(*sizes[:2], params.shape[index], sizes[2]), rows, 2).reshape(shape)


def _gather_gradient(op: Operation, upstream: Tensor) -> Gradients:
    params, positions, axis = op.inputs
    shape, batch_dims = shapes.shape(params), op.get_attr("batch_dims")
    if known_value(axis) == 0:
        rows = shapes.reshape(upstream, joining.concat([[shapes.size(positions)], shape[1:]], 0))
        return IndexedSlices(rows, shapes.reshape(positions, [-1]), shape), None, None
    # Gathering each element's own number says where every part of the gradient belongs.
    count = shapes.size(params)
    numbers = gather(shapes.reshape(constants.range(count), shape), positions, axis=axis, batch_dims=batch_dims)
    return shapes.reshape(unsorted_segment_sum(upstream, numbers, count), shape), None, None


def _is_lookup(op: Operation, has_rows: Sequence[bool]) -> bool:
    """Whether only the indices have rows, and they pick along the first axis."""
    return list(has_rows) == [False, True, False] and op.inputs[2]._static.entries() == (0,)


def _gathers_within_rows(op: Operation, has_rows: Sequence[bool]) -> bool:
    return _is_lookup(op, has_rows) or batch_rules.along("axis").keeps_rows_apart(op, has_rows)


def _gather_batch(op: Operation, inputs: Sequence[Tensor], has_rows: Sequence[bool]) -> list[Tensor] | None:
    return batch_rules.unchanged(op, *inputs) if _is_lookup(op, has_rows) and not op._attrs["batch_dims"] else None


register(OpDef(
    "GatherV2", (Input("params", "Tparams"), indices("indices"), setting("axis", "Taxis")), _gathered_shape, _gather,
    outputs=("Tparams",), attrs={"batch_dims": attr.int(0)}, gradient=_gather_gradient, moves_data=True, allocates=True,
    gathers=True, batch=BatchRule(_gathers_within_rows, _gather_batch),
    other_names=(
        OtherName("Gather", attrs={"validate_indices": attr.bool(True)}, given={"axis": 0}),
        OtherName(
            "ResourceGather", "resource:params indices",
            {"batch_dims": attr.int(0), "validate_indices": attr.bool(True), "dtype": attr.type},
            given={"axis": lambda batch_dims, **others: batch_dims},
        ),
    ),
))  # fmt: skip


@dispatching
def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,
    name: str | None = None,
    axis: Any = None,
    batch_dims: int = 0,
) -> Tensor:
    """The slices of `params` at `indices` along `axis`. Indices are always validated."""
    batch_dims = 0 if batch_dims is None else as_int(batch_dims)
    if batch_dims < 0:
        indices = convert(indices)
        if batch_dims < -len(indices.shape):
            raise ValueError(f"batch_dims = {batch_dims} is out of range for indices of shape {indices.shape}.")
        batch_dims += len(indices.shape)
    if getattr(params, "_is_resource", False) and not batch_dims and axis is None:
        advance(-1)  # TensorFlow's op for the rows of a resource variable takes no axis
    return apply("GatherV2", params, indices, batch_dims if axis is None else axis, name=name, batch_dims=batch_dims)


@dispatching
def batch_gather(params: Any, indices: Any, name: str | None = None) -> Tensor:
    """`gather`, with all but the last axis of `indices` as the batch."""
    return gather(params, indices, name=name or "BatchGather", batch_dims=-1)


def addressed_shape(whole: Dims, positions: Static) -> Dims:
    """The shape of the slices of `whole` that the rows of `positions` address."""
    dims = with_rank_from(positions, 1, "indices")
    if whole is None or not dims or dims[-1] is None:
        return None
    if dims[-1] > len(whole):
        raise Refusal(f"got indices of length {dims[-1]} for a tensor of rank {len(whole)}")
    return dims[:-1] + whole[dims[-1] :]


def as_rows(xp: Any, whole: Array, positions: Array) -> tuple[Array, Array]:
    """`whole` with the axes that `positions` address merged into one, and the positions along that axis."""
    depth = positions.shape[-1]
    numbers = xp.zeros(positions.shape[:-1], xp.int64)
    for axis, size in enumerate(whole.shape[:depth]):
        check_indices(positions[..., axis], size, f"column {axis} of indices")
        numbers = numbers * size + positions[..., axis].astype(xp.int64)
    return whole.reshape(math.prod(whole.shape[:depth]), *whole.shape[depth:]), xp.ravel(numbers)


def _gather_nd(xp: Any, params: Array, positions: Array) -> Any:
    rows, numbers = as_rows(xp, params, positions)
    return rows[numbers].reshape(positions.shape[:-1] + rows.shape[1:])


def _gather_nd_gradient(op: Operation, upstream: Tensor) -> Gradients:
    params, positions = op.inputs
    if positions._dims is not None and positions._dims[1:] == (1,):  # whole rows
        return IndexedSlices(upstream, shapes.reshape(positions, [-1]), shapes.shape(params)), None
    if positions.shape.ndims == 1:  # TensorFlow would not import a ScatterNd of one scalar
        positions, upstream = shapes.expand_dims(positions, 0), shapes.expand_dims(upstream, 0)
    return scatter_nd(positions, upstream, shapes.shape(params, out_type=positions.dtype)), None


register(OpDef(
    "GatherNd", (Input("params", "Tparams"), indices("indices")), outputs=("Tparams",),
    shape=lambda params, positions: addressed_shape(params.dims, positions),
    kernel=_gather_nd, gradient=_gather_nd_gradient, allocates=True, gathers=True,
    other_names=(OtherName("ResourceGatherNd", "resource:params indices", {"dtype": attr.type}),),
))  # fmt: skip


@dispatching
def gather_nd(params: Any, indices: Any, name: str | None = None, batch_dims: int = 0) -> Tensor:
    """The elements or slices of `params` whose coordinates run along the last axis of `indices`."""
    if isinstance(batch_dims, Tensor) and (known := known_value(batch_dims)) is not None:
        batch_dims = known.item()
    if (batch_dims := as_int(batch_dims)) < 0:
        raise ValueError(f"batch_dims cannot be negative, but is {batch_dims}.")
    if batch_dims:  # each coordinate gains its own position along the first `batch_dims` axes
        indices = convert(indices)
        own = logic.where(constants.fill(shapes.shape(indices)[:-1], True))[:, :batch_dims]
        own = shapes.reshape(own, joining.concat([shapes.shape(indices)[:-1], [batch_dims]], 0))
        indices = joining.concat([casts.cast(own, indices.dtype), indices], -1)
    return apply("GatherNd", params, indices, name=name)


def _scattered_shape(positions: Static, updates: Static, shape: Static) -> Dims:
    dims = sizes_from(shape)
    merged(addressed_shape(dims, positions), updates.dims)
    if 0 in (dims or ()) and element_count(positions.dims) and element_count(updates.dims):
        raise Refusal(f"got indices and updates for an output of the empty shape {show(dims)}")
    return dims


def _scatter_nd(xp: Any, positions: Array, updates: Array, shape: Array) -> Any:
    is_text = updates.dtype.hasobject
    result = xp.full(shape.tolist(), b"", object) if is_text else xp.zeros(shape.tolist(), updates.dtype)
    rows, numbers = as_rows(xp, result, positions)
    combining_rows("add", xp, rows, numbers, updates)()
    return result


register(OpDef(
    "ScatterNd", (indices("indices"), "updates", setting("shape", "Tindices")), _scattered_shape, _scatter_nd,
    dtypes=NUMERIC | {dtypes.bool, dtypes.string}, allocates=True,
    gradient=lambda op, upstream: (None, gather_nd(upstream, op.inputs[0]), None),
))  # fmt: skip


def scatter_nd(indices: Any, updates: Any, shape: Any, name: str | None = None) -> Tensor:
    """Zeros of this shape, with `updates` added at the coordinates in `indices`. Booleans add as `or`."""
    return apply("ScatterNd", indices, updates, shape, name=name)


def slice_shape(data: Static, ids: Static, label: str) -> Dims:
    """The shape of each of the slices of `data` that `ids` has one entry for."""
    if data.dims is None or ids.dims is None:
        return None
    if not are_compatible(data.dims[: len(ids.dims)], ids.dims):
        raise Refusal(f"needs data whose shape starts with that of '{label}', but got {data} and {ids}")
    return data.dims[len(ids.dims) :]


def _segmented_shape(data: Static, ids: Static, num_segments: Static) -> Dims:
    count, dims = num_segments.integer(), slice_shape(data, ids, "segment_ids")
    if count is not None and count < 0:
        raise Refusal(f"cannot make {count} segments")
    return None if dims is None else (count, *dims)


def register_unsorted(
    op_type: str, allowed: frozenset[DType], ufunc: str, start: Formula, gradient: Formula, **fields: Any
) -> None:
    """Register an op that combines the slices of each segment by a NumPy `ufunc`, from `start(NumPy dtype)`."""

    def kernel(xp: Any, data: Array, ids: Array, num_segments: Array) -> Any:
        result = xp.full((num_segments.item(), *data.shape[ids.ndim :]), start(data.dtype), data.dtype)
        if not (is_kept := ids >= 0).all():
            data, ids = data[is_kept], ids[is_kept]
        check_indices(ids, len(result), "segment_ids")
        combining_rows(ufunc, xp, result, ids.ravel(), data)()
        return result

    inputs = ("data", indices("segment_ids"), setting("num_segments", "Tnumsegments"))
    register(OpDef(
        op_type, inputs, _segmented_shape, kernel, dtypes=allowed, gradient=gradient, allocates=True, **fields
    ))  # fmt: skip


def by_segment(rows: Tensor, ids: Tensor) -> Tensor:
    """The row of each id, or zeros for a negative one."""
    nothing = constants.zeros(joining.concat([[1], shapes.shape(rows)[1:]], 0), rows.dtype)
    return gather(joining.concat([nothing, rows], 0), apply("Maximum", ids + 1, 0))


register_unsorted(
    "UnsortedSegmentSum", NUMERIC, "add", lambda dtype: 0, lambda op, up: (by_segment(up, op.inputs[1]), None, None),
    batch=BatchRule(reduces_rows=lambda op, has_rows: has_rows[0] and has_rows[1]),
)  # fmt: skip


@dispatching
def unsorted_segment_sum(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """Row i is the sum of the slices of `data` whose id is i. Slices with a negative id are dropped."""
    return apply("UnsortedSegmentSum", data, segment_ids, num_segments, name=name)


def _one_hot_shape(positions: Static, depth: Static, on: Static, off: Static, axis: int) -> Dims:
    with_rank(on, 0, "on_value")
    with_rank(off, 0, "off_value")
    if (count := depth.integer()) is not None and count < 0:
        raise Refusal(f"got the negative depth {count}")
    if positions.dims is None:
        return None
    index = axis_in(axis, len(positions.dims) + 1)
    return (*positions.dims[:index], count, *positions.dims[index:])


def _one_hot(xp: Any, positions: Array, depth: Array, on: Array, off: Array, axis: int) -> Any:
    return xp.where(xp.moveaxis(xp.equal.outer(positions, xp.arange(depth.item())), -1, axis), on, off)


def _one_hot_gradient(op: Operation, upstream: Tensor) -> Gradients:
    is_on = one_hot(op.inputs[0], op.inputs[1], True, False, op.get_attr("axis"))
    of_on, of_off = logic.where_v2(is_on, upstream, 0), logic.where_v2(is_on, 0, upstream)
    return None, None, reductions.reduce_sum(of_on), reductions.reduce_sum(of_off)


def _one_hot_batch(op: Operation, *inputs: Tensor) -> list[Tensor] | None:
    return batch_rules.unchanged(op, *inputs) if op._attrs["axis"] == -1 else None


def is_each_class(labels: Tensor, classes: int) -> Tensor:
    """Whether each label, along a new last axis, is each class."""
    wide = casts.cast(shapes.expand_dims(labels, -1), dtypes.int64)
    return logic.equal(wide, np.arange(classes, dtype=np.int64))


def _one_hot_as_select(positions: Tensor, depth: Tensor, on: Tensor, off: Tensor, axis: int) -> Tensor | None:
    return logic.where_v2(is_each_class(positions, *known_integers(depth)), on, off) if axis == -1 else None


register(OpDef(
    "OneHot", (indices("indices", "TI"), setting("depth", dtypes.int32), "on_value", "off_value"), _one_hot_shape,
    _one_hot, attrs={"axis": attr.int(-1)}, gradient=_one_hot_gradient, allocates=True,
    batch=batch_rules.first_input(lambda op: op._attrs["axis"] != 0, _one_hot_batch), fails_for=frozenset(),
    decompose=_one_hot_as_select,
))  # fmt: skip


@dispatching
def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """A new axis of size `depth`, with `on_value` at each index. An index out of range gives only `off_value`."""
    with name_scope(name, "one_hot", [indices, depth, on_value, off_value]) as scope:
        dtype = None if dtype is None else as_dtype(dtype).base_dtype
        for value in (on_value, off_value):
            own = as_dtype(value.dtype) if isinstance(value, np.ndarray | np.generic) else declared_dtype(value)
            if dtype and own not in (None, dtype):
                raise TypeError(f"dtype {own} of on_value or off_value does not match the dtype parameter {dtype}")
        given = [convert(value, dtype).dtype.base_dtype for value in (on_value, off_value) if value is not None]
        if len(set(given)) > 1:
            raise TypeError(f"dtype {given[0].name} of on_value does not match dtype {given[1].name} of off_value")
        dtype = dtype or (given[0] if given else dtypes.float32)
        if on_value is None:
            on_value = convert(True if dtype.is_bool else 1, dtype, "on_value")
        if off_value is None:
            off_value = convert(False if dtype.is_bool else 0, dtype, "off_value")
        axis = -1 if axis is None else as_int(axis)
        types = {"T": dtype} if tensors_within(indices) else {"T": dtype, "TI": dtypes.int64}
        return apply("OneHot", indices, depth, on_value, off_value, name=scope, axis=axis, **types)


def boolean_mask(tensor: Any, mask: Any, name: str | None = "boolean_mask", axis: int | None = None) -> Tensor:
    """The slices of `tensor` where `mask` is true. The axes that the mask covers, from `axis` on, become one."""
    with name_scope(name, "boolean_mask", [tensor, mask]):
        tensor, mask = convert(tensor, name="tensor"), convert(mask, name="mask")
        if not mask._dims:
            raise ValueError(f"The mask must have a known rank of 1 or more, but its shape is {mask.shape}.")
        start = as_int(axis or 0)
        stop = start + len(mask._dims)
        tensor.shape[start:stop].assert_is_compatible_with(mask.shape)
        count = apply("Prod", shapes.shape(tensor)[start:stop], [0])
        rows = shapes.reshape(
            tensor, joining.concat([shapes.shape(tensor)[:start], [count], shapes.shape(tensor)[stop:]], 0)
        )
        if tensor._dims is not None:
            rows.set_shape((*tensor._dims[:start], element_count(tensor._dims[start:stop]), *tensor._dims[stop:]))
        return gather(rows, shapes.squeeze(logic.where(shapes.reshape(mask, [-1])), [1]), axis=start)
