"""Putting tensors together and taking them apart: concat, stack, split, tile and pad."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.dims import Dims, Size, are_compatible, combine, element_count, show
from rtensor._engine.core.dispatch import dispatching
from rtensor._engine.core.dtypes import NUMERIC
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.inference import SMALL
from rtensor._engine.core.limits import check_parts
from rtensor._engine.core.opdef import OpDef, OtherName, many, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import graph_of, name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int, zero_of
from rtensor._engine.ops import batch_rules, casts, constants, reductions, shapes, slicing
from rtensor._engine.ops.build import apply, as_integers, convert, create, known_value
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.shape_rules import (
    axis_in,
    equal_shapes,
    known_integers,
    known_shape,
    merged,
    sizes_from,
    total,
    unknown_sizes,
    with_rank,
    with_size,
)


def _concat_shape(*inputs: Static) -> Dims:
    *parts, axis = inputs
    known = [part.dims for part in parts if part.dims is not None]
    if len(set(map(len, known))) > 1 or () in known:
        raise Refusal(
            f"needs tensors of one rank, 1 or more, but got {', '.join(map(show, known))}", "tf.stack joins scalars."
        )
    index = axis.integer()
    if not known or index is None:
        return unknown_sizes(len(known[0]) if known else None)
    index = axis_in(index, len(known[0]))
    result: Any = None
    for dims in known:
        if not are_compatible(result, others := with_size(dims, index, None)):
            raise Refusal(f"cannot join {', '.join(map(show, known))} along axis {index}: the other sizes differ")
        result = combine(result, others)
    return with_size(result, index, total(part.dims[index] if part.dims else None for part in parts))


def _concat_gradient(op: Operation, upstream: Tensor | IndexedSlices) -> Gradients:
    *parts, axis = op.inputs
    along, rank = known_value(axis), op.outputs[0].shape.ndims
    is_sparse = isinstance(upstream, IndexedSlices) and along is not None and (along >= 0 or rank is not None)
    axis = casts.cast(axis, dtypes.int32)
    sizes = [shapes.shape(part)[axis] for part in parts]
    if not is_sparse:
        return *split(convert(upstream), stack(sizes), axis, len(parts)), None
    assert isinstance(upstream, IndexedSlices)
    if along in (0, -(rank or 0)):
        pieces = _rows_by_part(upstream, sizes)
    else:
        pieces = [(values, upstream.indices) for values in split(upstream.values, stack(sizes), axis, len(parts))]
    return *(IndexedSlices(*piece, shapes.shape(part)) for piece, part in zip(pieces, parts, strict=True)), None


def _rows_by_part(whole: IndexedSlices, heights: Sequence[Tensor]) -> list[tuple[Tensor, Tensor]]:
    """The values and the indices of the rows that fall in each of several tables, laid end to end."""
    pieces, rows = [], whole.indices
    for height in (casts.cast(height, rows.dtype) for height in heights):
        inside = shapes.reshape(apply("Where", (rows >= 0) & (rows < height)), [-1])
        pieces.append((apply("GatherV2", whole.values, inside, 0), apply("GatherV2", rows, inside, 0)))
        rows = rows - height
    return pieces


register(OpDef(
    "ConcatV2", (many("values"), setting("axis")), _concat_shape,
    kernel=lambda xp, *inputs: xp.concatenate(inputs[:-1], inputs[-1].item()),
    gradient=_concat_gradient, takes_sparse_gradient=True, moves_data=True, allocates=True,
    batch=batch_rules.along("axis"),
    other_names=(OtherName("Concat", "concat_dim:axis values"),),
))  # fmt: skip


def _vector_length(vector: Tensor) -> Size:
    """In a shape that is being joined, `[n]` is one size, even if `n` was declared without a shape."""
    return len(vector.op.inputs) if vector.op.type == "Pack" else (vector._dims or (None,))[0]


@dispatching
def concat(values: Any, axis: Any, name: str | None = "concat") -> Tensor:
    """The tensors of a list, joined along an axis that they have."""
    values = values if isinstance(values, list | tuple) else [values]
    if not values:
        raise ValueError("tf.concat needs at least one tensor.")
    if len(values) > 1:
        joined = apply("ConcatV2", values, axis, name=name)
        if joined.dtype.is_integer and joined._dims == (None,):
            joined.set_shape([total(map(_vector_length, joined.op.inputs[:-1]))])
        return joined
    with name_scope(name, "concat", values):
        if as_integers(axis, "concat_dim")._dims not in ((), None):
            raise ValueError(
                f"The axis must be one integer, not {axis!r}. Since TensorFlow 1.0 it is concat(values, axis)."
            )
        return apply("Identity", values[0], name=name)


def _pack_shape(*parts: Static, axis: int) -> Dims:
    dims = equal_shapes(*parts)
    if dims is None:
        return None
    index = axis_in(axis, len(dims) + 1)
    return (*dims[:index], len(parts), *dims[index:])


def _packed_sizes(*parts: Static, axis: int) -> Array | None:
    """In `[batch, 10]` the second size is known, even if `batch` was declared without a shape."""
    known = (part for part in parts if part.value is not None and part.value.dtype.kind == "i")
    if (model := next(known, None)) is None or model.value is None or model.value.size > SMALL:
        return None
    if model.dims != () and len(parts) * model.value.size > SMALL:
        return None
    size = model.value.size
    rows = [part.entries() or (None,) * size for part in parts]
    return np.moveaxis(np.array(rows, object).reshape(len(parts), *model.value.shape), 0, axis)


register(OpDef(
    "Pack", (many("values"),), _pack_shape, attrs={"axis": attr.int(0)}, known_value=_packed_sizes,
    kernel=lambda xp, *parts, axis: xp.stack(parts, axis),
    gradient=lambda op, upstream: unstack(upstream, len(op.inputs), op.get_attr("axis")), moves_data=True,
    allocates=True, batch=batch_rules.along("axis", new_axes=1), fails_for=frozenset(),
))  # fmt: skip


@dispatching
def stack(values: Any, axis: int = 0, name: str | None = "stack") -> Tensor:
    """Tensors of one shape, joined along a new axis."""
    if axis == 0:
        return convert(values, name=name)
    return apply("Pack", values if is_tensor_like(values) else list(values), name=name, axis=as_int(axis))


def _unpack_shape(x: Static, num: int, axis: int) -> list[Dims]:
    check_parts(num)
    if x.dims is None:
        return [None] * num
    index = axis_in(axis, len(x.dims))
    if x.dims[index] not in (None, num):
        raise Refusal(f"cannot make {num} tensors from axis {index} of {x}")
    return [with_size(x.dims, index)] * num


def _unpack(xp: Any, x: Array, num: int, axis: int) -> list[Any]:
    rows = xp.moveaxis(x, axis, 0)
    return [rows[index, ...] for index in range(num)]


register(OpDef(
    "Unpack", ("value",), _unpack_shape, _unpack, outputs=("T", ...), attrs={"num": attr.int, "axis": attr.int(0)},
    gradient=lambda op, *upstream: (stack(upstream, op.get_attr("axis")),), moves_data=True,
    batch=batch_rules.along("axis"),
))  # fmt: skip


def unstack(value: Any, num: int | None = None, axis: int = 0, name: str | None = "unstack") -> list[Tensor]:
    """The slices of `value` along `axis`, each without that axis."""
    axis = as_int(axis)
    if num is None:
        value = convert(value)
        if value._dims is not None and not -len(value._dims) <= axis < len(value._dims):
            raise ValueError(f"axis = {axis} not in [{-len(value._dims)}, {len(value._dims)})")
        if (num := value.shape[axis].value) is None:
            raise ValueError(f"Cannot infer num from shape {value.shape}")
    return create("Unpack", value, name=name, num=as_int(num), axis=axis).outputs[:]


def _pieces(x: Static, axis: Static, count: int, lengths_for: Any) -> list[Dims]:
    """The shapes of `count` pieces, where `lengths_for(size of the axis)` gives their lengths."""
    check_parts(count)
    index = axis.integer()
    if x.dims is None or index is None:
        return [unknown_sizes(x.rank)] * count
    index = axis_in(index, len(x.dims))
    return [with_size(x.dims, index, length) for length in lengths_for(x.dims[index])]


def _split_shape(axis: Static, x: Static, num_split: int) -> list[Dims]:
    def equal_lengths(size: Size) -> list[Size]:
        if size is not None and size % num_split:
            raise Refusal(f"cannot split an axis of size {size}, of {x}, into {num_split} equal parts")
        return [None if size is None else size // num_split] * num_split

    if num_split < 1:
        raise Refusal(f"needs at least one part, but got {num_split}")
    return _pieces(x, axis, num_split, equal_lengths)


def _given_lengths(lengths: tuple[Size, ...], size: Size) -> list[Size]:
    taken = total(length for length in lengths if length != -1)
    rest = None if size is None or taken is None else size - taken
    is_negative = any(length is not None and length < -1 for length in lengths)
    if lengths.count(-1) > 1 or is_negative or (rest is not None and (rest < 0 if -1 in lengths else rest != 0)):
        raise Refusal(f"cannot split an axis of size {'?' if size is None else size} into lengths {show(lengths)}")
    return [rest if length == -1 else length for length in lengths]


def _split_v_shape(x: Static, lengths: Static, axis: Static, num_split: int) -> list[Dims]:
    merged(lengths.dims, (num_split,))
    return _pieces(x, axis, num_split, lambda size: _given_lengths(lengths.entries() or (None,) * num_split, size))


def _split_v(xp: Any, x: Array, lengths: Array, axis: Array, num_split: int) -> Any:
    sizes: Any = _given_lengths(tuple(lengths.tolist()), x.shape[axis.item()])
    return xp.split(x, list(itertools.accumulate(sizes[:-1])), axis.item())


register(OpDef(
    "Split", (setting("split_dim", dtypes.int32), "value"), _split_shape, outputs=("T", ...),
    attrs={"num_split": attr.int}, kernel=lambda xp, axis, x, num_split: xp.split(x, num_split, axis.item()),
    gradient=lambda op, *upstream: (None, concat(upstream, op.inputs[0])), moves_data=True,
    batch=batch_rules.along("split_dim", data="value"), keywords={"split_dim": "axis"},
))  # fmt: skip
register(OpDef(
    "SplitV", ("value", setting("size_splits", "Tlen"), setting("split_dim", dtypes.int32)), _split_v_shape, _split_v,
    outputs=("T", ...), attrs={"num_split": attr.int},
    gradient=lambda op, *upstream: (concat(upstream, op.inputs[2]), None, None), moves_data=True,
    batch=batch_rules.along("split_dim"), keywords={"split_dim": "axis"},
))  # fmt: skip


def split(
    value: Any, num_or_size_splits: Any, axis: Any = 0, num: int | None = None, name: str | None = "split"
) -> list[Tensor]:
    """`value` cut along `axis` into so many equal parts, or into parts of these lengths, one of which may be -1."""
    with graph_of([value]).as_default():
        lengths = as_integers(num_or_size_splits)
    if lengths._dims == ():
        if is_tensor_like(num_or_size_splits):
            raise ValueError("The number of parts must be a plain integer: split(value, num_or_size_splits, axis).")
        return create("Split", axis, value, name=name, num_split=lengths._static.integer()).outputs[:]
    if num is None and (num := lengths.shape[0].value) is None:
        raise ValueError(f"Cannot infer num from shape {lengths.shape}")
    return create("SplitV", value, lengths, axis, name=name, num_split=as_int(num)).outputs[:]


def _tiled_shape(x: Static, multiples: Static) -> Dims:
    with_rank(multiples, 1, "multiples")
    counts = sizes_from(multiples, "multiples")
    if counts is None:
        return unknown_sizes(x.rank)
    dims = (None,) * len(counts) if x.dims is None else x.dims
    if len(counts) != len(dims):
        raise Refusal(f"needs one multiple per axis of {x}, but got {show(counts)}")
    return tuple(0 if 0 in pair else element_count(pair) for pair in zip(dims, counts, strict=True))


def _tile_gradient(op: Operation, upstream: Tensor) -> Gradients:
    x, multiples = op.inputs
    interleaved = shapes.reshape(stack([multiples, shapes.shape(x, out_type=multiples.dtype)], axis=1), [-1])
    return reductions.reduce_sum(shapes.reshape(upstream, interleaved), constants.range(0, 2 * shapes.rank(x), 2)), None


def _tile_as_broadcast(x: Tensor, multiples: Tensor) -> Tensor:
    """Each axis becomes two, of which the outer is broadcast. Those of size 1 are left out, to stay within 64."""
    pairs = np.array([known_integers(multiples), known_shape(x)], np.int64).T
    sizes = np.stack([np.ones(len(pairs), np.int64), pairs[:, 1]], 1)
    return shapes.reshape(shapes.broadcast_to(shapes.reshape(x, sizes[pairs > 1]), pairs[pairs > 1]), pairs.prod(1))


register(OpDef(
    "Tile", ("input", setting("multiples", "Tmultiples")), _tiled_shape,
    kernel=lambda xp, x, multiples: xp.tile(x, multiples.tolist()), gradient=_tile_gradient, moves_data=True,
    batch=batch_rules.first_input(lambda op: batch_rules.first_entry(op.inputs[1]) == 1)._replace(makes_rows=True),
    decompose=_tile_as_broadcast,
))  # fmt: skip


@dispatching
def tile(input: Any, multiples: Any, name: str | None = None) -> Tensor:
    """`input`, repeated `multiples[i]` times along each axis i."""
    return apply("Tile", input, multiples, name=name)


def _padded_shape(x: Static, paddings: Static, filler: Static | None = None, mode: str = "CONSTANT") -> Dims:
    rows, _ = with_rank(paddings, 2, "paddings")
    if not are_compatible(paddings.dims, (x.rank, 2)):
        raise Refusal(f"needs a [before, after] pair per axis of {x}, but 'paddings' has shape {paddings}")
    if filler is not None:
        with_rank(filler, 0, "constant_values")
    dims, widths = unknown_sizes(rows) if x.dims is None else x.dims, paddings.entries()
    if dims is None or widths is None:
        return unknown_sizes(x.rank)
    for index, width in enumerate(widths):
        size = dims[index // 2]
        most = None if size is None or mode == "CONSTANT" else size - (mode == "REFLECT")
        if width is not None and (width < 0 or (most is not None and width > most)):
            raise Refusal(f"cannot pad axis {index // 2} of {x} by {width} in mode {mode}")
    return tuple(total(sizes) for sizes in zip(dims, widths[::2], widths[1::2], strict=True))


def _pad(xp: Any, x: Array, paddings: Array, filler: Array | None = None) -> Any:
    pairs = list(zip(x.shape, paddings.tolist(), strict=True))
    result = xp.full([size + sum(widths) for size, widths in pairs], zero_of(x.dtype) if filler is None else filler)
    result[(*(slice(before, before + size) for size, (before, _) in pairs), ...)] = x
    return result


def _pad_gradient(op: Operation, upstream: Tensor) -> Gradients:
    x, paddings, *filler = op.inputs
    inner = slicing.slice(upstream, paddings[:, 0], shapes.shape(x, out_type=paddings.dtype))
    return inner, None, *[reductions.reduce_sum(upstream) - reductions.reduce_sum(inner) for _ in filler]


_PADDINGS = setting("paddings", "Tpaddings")
_PADS_WITHIN_ROWS = batch_rules.first_input(lambda op: batch_rules.first_entry(op.inputs[1]) == [0, 0])
register(OpDef(
    "Pad", ("input", _PADDINGS), _padded_shape, _pad, gradient=_pad_gradient, allocates=True, batch=_PADS_WITHIN_ROWS,
))  # fmt: skip
register(OpDef(
    "PadV2", ("input", _PADDINGS, "constant_values"), _padded_shape, _pad, gradient=_pad_gradient, allocates=True,
    batch=_PADS_WITHIN_ROWS,
))  # fmt: skip


def _mirror(xp: Any, x: Array, paddings: Array, mode: str) -> Any:
    return xp.pad(x, paddings.tolist(), mode.lower()) if x.ndim else x


def _unpadded_shape(x: Static, paddings: Static, mode: str) -> Dims:
    if x.dims is None or paddings.value is None:
        return unknown_sizes(x.rank)
    return tuple(total([size, -sum(widths)]) for size, widths in zip(x.dims, paddings.value.tolist(), strict=True))


def _fold_mirrored(xp: Any, x: Array, paddings: Array, mode: str) -> Any:
    """Add each mirrored element onto the one that it was copied from."""
    result = xp.zeros(_unpadded_shape(Static(x.shape), Static.of(paddings), mode), x.dtype)
    sources = _mirror(xp, xp.arange(result.size).reshape(result.shape), paddings, mode)
    xp.add.at(result.reshape(-1), sources.ravel(), x.ravel())
    return result


def _mirrored(op_type: str, rule: Any, kernel: Any, allowed: frozenset[dtypes.DType], adjoint: str) -> None:
    register(OpDef(
        op_type, ("input", _PADDINGS), rule, kernel, dtypes=allowed,
        attrs={"mode": attr.string.among(("REFLECT", "SYMMETRIC"))},
        gradient=lambda op, upstream: (apply(adjoint, upstream, op.inputs[1], mode=op._attrs["mode"]), None),
        batch=_PADS_WITHIN_ROWS,
    ))  # fmt: skip


_mirrored("MirrorPad", _padded_shape, _mirror, dtypes.ANY, "MirrorPadGrad")
_mirrored("MirrorPadGrad", _unpadded_shape, _fold_mirrored, NUMERIC, "MirrorPad")


def pad(
    tensor: Any, paddings: Any, mode: str = "CONSTANT", name: str | None = None, constant_values: Any = 0
) -> Tensor:
    """`tensor` with `paddings[i] = [before, after]` more entries along each axis: constant, or mirrored."""
    mode = mode.upper()
    if mode in ("REFLECT", "SYMMETRIC"):
        return apply("MirrorPad", tensor, paddings, name=name, mode=mode)
    if mode != "CONSTANT":
        raise ValueError(f"Unknown padding mode: {mode}. The modes are CONSTANT, REFLECT and SYMMETRIC.")
    if not is_tensor_like(constant_values) and constant_values == 0:
        return apply("Pad", tensor, paddings, name=name)
    return apply("PadV2", tensor, paddings, constant_values, name=name)
