"""Caffe's axes, on tensors that are in the stored order.

A size of -1 is that of a batch in a TensorFlow graph, which only a run knows.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, shapes
from rtensor.caffe._errors import require, show
from rtensor.caffe._memory import inverse, stored_order


def rank_of(x: Tensor) -> int:
    return len(x.shape)


def shape_of(x: Tensor) -> tuple[int, ...]:
    sizes = x.shape.as_list()
    return tuple(-1 if (size := sizes[axis]) is None else size for axis in inverse(stored_order(len(sizes))))


def image_shape(x: Tensor) -> tuple[int, ...]:
    require(rank_of(x) == 4, f"Its bottom must have four axes, not the shape {show(shape_of(x))}.")
    return shape_of(x)


def count(sizes: Sequence[int]) -> int:
    return -1 if -1 in sizes else math.prod(sizes)


def agree(first: Sequence[int], second: Sequence[int]) -> bool:
    return len(first) == len(second) and all(a == b or -1 in (a, b) for a, b in zip(first, second, strict=True))


def require_same_shape(x: Tensor, *others: Tensor) -> None:
    for other in others:
        first, second = shape_of(x), shape_of(other)
        require(agree(first, second), f"Its bottoms must have one shape, not {show(first)} and {show(second)}.")


def size_in_run(x: Tensor, axes: Sequence[int]) -> Tensor | float:
    """The number of elements along these axes, to divide by."""
    sizes = shape_of(x)
    known = float(math.prod(abs(sizes[axis]) for axis in axes))
    unknown = (casts.cast(shapes.shape(x)[stored_axis(x, axis)], float32) for axis in axes if sizes[axis] < 0)
    return math.prod(unknown, start=known)


def canonical_axis(x: Tensor, axis: int) -> int:
    require(-rank_of(x) <= axis < rank_of(x), f"A bottom of shape {show(shape_of(x))} has no axis {axis}.")
    return axis % rank_of(x)


def stored_axis(x: Tensor, axis: int) -> int:
    return stored_order(rank_of(x)).index(canonical_axis(x, axis))


def _permuted(x: Tensor, order: Sequence[int]) -> Tensor:
    return x if list(order) == sorted(order) else shapes.transpose(x, order)


def to_stored(x: Tensor) -> Tensor:
    return _permuted(x, stored_order(rank_of(x)))


def to_caffe(x: Tensor) -> Tensor:
    return _permuted(x, inverse(stored_order(rank_of(x))))


def reshape(x: Tensor, shape: Sequence[int]) -> Tensor:
    """The same numbers, in Caffe's order, in another shape."""
    return x if shape_of(x) == tuple(shape) else to_stored(shapes.reshape(to_caffe(x), list(shape)))


def along(x: Tensor, axis: int, operand: Tensor) -> Tensor:
    """`operand`, whose shape is that of `x` from `axis` on, made ready to broadcast against `x`."""
    sizes, axis = shape_of(operand), canonical_axis(x, axis) if rank_of(operand) else 0
    fits = agree(shape_of(x)[axis : axis + len(sizes)], sizes)
    require(fits, f"The shape {show(sizes)} is not that of the bottom {show(shape_of(x))} from axis {axis} on.")
    return reshape(operand, (*[1] * axis, *sizes, *[1] * (rank_of(x) - axis - len(sizes))))


def _with_last(x: Tensor, axis: int) -> tuple[int, ...]:
    axis = canonical_axis(x, axis)
    return tuple(stored_axis(x, other) for other in [*range(axis), *range(axis + 1, rank_of(x)), axis])


def move_to_end(x: Tensor, axis: int) -> Tensor:
    """Caffe's axes in order, but for this one, which comes last."""
    return _permuted(x, _with_last(x, axis))


def move_back(moved: Tensor, x: Tensor, axis: int) -> Tensor:
    """Undo `move_to_end(x, axis)`."""
    return _permuted(moved, inverse(_with_last(x, axis)))
