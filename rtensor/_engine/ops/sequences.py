"""Masking, reversing, rolling, repeating and searching along one axis, and grids of coordinates."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import REAL, as_dtype
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, indices, register, setting
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int, one_of
from rtensor._engine.ops import casts, constants, gathering, joining, shapes
from rtensor._engine.ops.build import apply, as_integers, convert, either, tensors_within
from rtensor._engine.ops.shape_rules import axis_in, merged, with_rank, with_rank_from, with_size


def sequence_mask(lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: str | None = None) -> Tensor:
    """For each length, a row of `maxlen` entries of which so many are true. The default is the longest length."""
    with name_scope(name, "SequenceMask", [lengths, maxlen]):
        lengths = convert(lengths)
        if maxlen is None:
            rank = lengths.shape.ndims
            axes = apply("Range", 0, shapes.rank(lengths), 1) if rank is None else convert(range(rank), dtypes.int32)
            longest = apply("Max", lengths, axes)
            maxlen = apply("Maximum", convert(0, longest.dtype), longest)
        maxlen = convert(maxlen)
        if maxlen.shape.ndims:
            raise ValueError(f"maxlen must be a scalar for sequence_mask, but its shape is {maxlen.shape}.")
        kind = maxlen.dtype.base_dtype
        steps = apply("Range", convert(0, kind), maxlen, convert(1, kind))
        mask = steps < apply("Cast", shapes.expand_dims(lengths, -1), DstT=kind, Truncate=False)
        return casts.cast(mask, dtype or dtypes.bool)


def _reversed_shape(x: Static, lengths: Static, seq_dim: int, batch_dim: int) -> Dims:
    count = with_rank(lengths, 1, "seq_lengths")
    if x.dims is None:
        return None
    batch = axis_in(batch_dim, len(x.dims))
    if axis_in(seq_dim, len(x.dims)) == batch:
        raise Refusal(f"got axis {batch} for both the batch and the sequence")
    return with_size(x.dims, batch, *merged((x.dims[batch],), count) or ())


def _reverse_sequence(xp: Any, x: Array, lengths: Array, seq_dim: int, batch_dim: int) -> Any:
    gathering.check_indices(lengths, x.shape[seq_dim] + 1, "seq_lengths")
    rows, steps, ends = xp.arange(len(lengths))[:, None], xp.arange(x.shape[seq_dim]), lengths[:, None]
    sources = xp.where(steps < ends, ends - 1 - steps, steps)
    return xp.moveaxis(xp.moveaxis(x, (batch_dim, seq_dim), (0, 1))[rows, sources], (0, 1), (batch_dim, seq_dim))


register(OpDef(
    "ReverseSequence", ("input", indices("seq_lengths", "Tlen")), _reversed_shape, _reverse_sequence,
    attrs={"seq_dim": attr.int, "batch_dim": attr.int(0)},
    gradient=lambda op, up: (reverse_sequence(up, op.inputs[1], *map(op.get_attr, ("seq_dim", "batch_dim"))), None),
))  # fmt: skip


def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
    seq_dim: int | None = None,
    batch_dim: int | None = None,
) -> Tensor:
    """`input`, with the first `seq_lengths[i]` steps of item i of the batch in reverse order."""
    seq_dim = as_int(either("seq_axis", seq_axis, "seq_dim", seq_dim))
    batch_dim = as_int(either("batch_axis", batch_axis, "batch_dim", batch_dim) or 0)
    literal = {} if tensors_within(seq_lengths) else {"Tlen": dtypes.int64}
    return apply("ReverseSequence", input, seq_lengths, name=name, seq_dim=seq_dim, batch_dim=batch_dim, **literal)


def _rolled_shape(x: Static, shift: Static, axis: Static) -> Dims:
    if len(merged(shift.dims, axis.dims) or ()) > 1:
        raise Refusal(f"needs scalars or vectors for 'shift' and 'axis', but got shape {shift}")
    dims = with_rank_from(x, 1, "input")
    if dims is not None and axis.value is not None:
        for index in axis.value.flat:
            axis_in(index, len(dims))
    return dims


register(OpDef(
    "Roll", ("input", indices("shift", "Tshift"), setting("axis", "Taxis")), _rolled_shape,
    kernel=lambda xp, x, shift, axis: xp.roll(x, shift.tolist(), axis.tolist()),
    gradient=lambda op, upstream: (roll(upstream, -op.inputs[1], op.inputs[2]), None, None), allocates=True,
))  # fmt: skip


def roll(input: Any, shift: Any, axis: Any, name: str | None = None) -> Tensor:
    """`input` moved `shift` places along `axis`. What leaves at one end comes back at the other."""
    return apply("Roll", input, shift, axis, name=name)


def repeat(input: Any, repeats: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """Each slice along `axis`, or each element, `repeats` times. That is one count, or one count for each."""
    with name_scope(name, "Repeat", [input, repeats]):
        input, repeats = convert(input, name="data"), as_integers(repeats, "repeats")
        repeats.shape.with_rank_at_most(1)
        if axis is None or input.shape.ndims == 0:
            input, axis = shapes.reshape(input, [-1]), axis or 0
        axis = as_int(axis)
        count = shapes.shape(input, out_type=repeats.dtype.base_dtype)[axis]
        ends = apply("Cumsum", shapes.broadcast_to(repeats, [count]), 0)
        places = constants.range(apply("Maximum", apply("Max", ends, 0), 0))
        dense = shapes.reshape(input, shapes.shape(input))  # so that the gradient is dense, as in TensorFlow
        return gathering.gather(dense, searchsorted(ends, places, "right"), axis=axis)


def _search(op_type: str, side: str) -> None:
    def shape(rows: Static, values: Static, out_type: dtypes.DType) -> Dims:
        dims = with_rank(values, 2, "values")
        merged(with_rank(rows, 2, "sorted_inputs")[:1], dims[:1])
        return dims

    def kernel(xp: Any, rows: Array, values: Array, out_type: dtypes.DType) -> Any:
        places = xp.empty(values.shape, out_type._numpy)
        for index, row in enumerate(rows):
            places[index] = xp.searchsorted(row, values[index], side)
        return places

    register(OpDef(
        op_type, ("sorted_inputs", "values"), shape, kernel, outputs=("out_type",), dtypes=REAL,
        attrs={"out_type": attr.index_type(dtypes.int32)}, allocates=True,
    ))  # fmt: skip


_search("LowerBound", "left")
_search("UpperBound", "right")


def searchsorted(
    sorted_sequence: Any, values: Any, side: str = "left", out_type: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """Where along the last axis each value would go, before or after its equals, to keep the sequence sorted."""
    one_of("side", side, "left", "right")
    pair = [convert(sorted_sequence), convert(values)]
    # Spelled out, since -1 is ambiguous beside an empty last axis.
    rows = [shapes.reshape(x, [apply("Prod", shapes.shape(x)[:-1], 0), shapes.shape(x)[-1]]) for x in pair]
    places = apply("LowerBound" if side == "left" else "UpperBound", *rows, name=name, out_type=as_dtype(out_type))
    return shapes.reshape(places, shapes.shape(pair[1]))


def meshgrid(*args: Any, **kwargs: Any) -> list[Tensor]:
    """Each vector spread over the grid that they span. With `indexing="xy"`, the default, the first runs across."""
    indexing, name = kwargs.pop("indexing", "xy"), kwargs.pop("name", "meshgrid")
    if kwargs:
        raise TypeError(f"Unknown keyword arguments: {', '.join(kwargs)}")
    one_of("indexing", indexing, "xy", "ij")

    def along(axis: int, x: Tensor) -> Tensor:
        return shapes.reshape(x, with_size((1,) * len(args), axis, -1))

    with name_scope(name, "meshgrid", args):
        lines = [along(axis, joining.stack(x)) for axis, x in enumerate(args)]
        sizes = [shapes.size(x) for x in args]
        dtype = convert(args[0]).dtype.base_dtype
        if indexing == "xy" and len(args) > 1:
            lines[:2], sizes[:2] = [along(1, lines[0]), along(0, lines[1])], sizes[1::-1]
        grid = constants.ones(sizes, dtype)
        return [line * grid for line in lines]
