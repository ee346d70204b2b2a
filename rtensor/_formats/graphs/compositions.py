"""The op types in files that rtensor writes out in other ops. Each function takes a node's inputs and its attrs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import float32, float64, int32
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, dependencies, gathering, joining, logic, reductions, segments, shapes
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.casts import cast


def _clipped(x: Any, low: Any, high: Any) -> Tensor:
    return apply("Maximum", apply("Minimum", x, high), low)


def _batch_norm(
    t: Tensor, m: Tensor, v: Tensor, beta: Tensor, gamma: Tensor, *, variance_epsilon: float, **attrs: Any
) -> Tensor:
    scale = apply("Rsqrt", v + variance_epsilon)
    normalized: Tensor = (t - m) * (scale * gamma if attrs["scale_after_normalization"] else scale) + beta
    return normalized


def _bucketize(x: Tensor, *, boundaries: Sequence[float], **attrs: Any) -> Tensor:
    is_below = cast(x, float64)[..., None] < np.array(boundaries, np.float64)
    return reductions.reduce_sum(cast(logic.logical_not(is_below), int32), -1)


def _sparse_segments(power: float, data: Tensor, rows: Tensor, ids: Tensor, **attrs: Any) -> Tensor:
    """The sums of some rows, each divided by this power of the number of its rows."""
    picked = gathering.gather(data, rows)
    sums = segments.segment_sum(picked, ids)
    return (
        sums / apply("Maximum", segments.segment_sum(constants.ones_like(picked), ids), 1) ** power if power else sums
    )


def _quantized(x: Tensor, *ends: Tensor, num_bits: int = 8, narrow_range: bool = False, **attrs: Any) -> Tensor:
    """`x` rounded to steps that span a range, which is shifted to put 0 on a step. Gradients pass the rounding by."""
    low, high = ends or (convert(attrs.get("min", -6.0)), convert(attrs.get("max", 6.0)))
    if not 2 <= num_bits <= 16:
        raise ValueError(f"num_bits must be from 2 to 16, not {num_bits}.")
    first, last = float(narrow_range), 2.0**num_bits - 1
    step = (high - low) / (last - first)
    zero = apply("Floor", _clipped(first - apply("DivNoNan", low, step), first, last) + 0.5)
    start = (first - zero) * step
    clipped = _clipped(x, start, (last - zero) * step)
    rounded = apply("Floor", apply("DivNoNan", clipped - start, step) + 0.5) * step + start
    result: Tensor = dependencies.stop_gradient(rounded) + (clipped - dependencies.stop_gradient(clipped))
    return result


def _lstm_cell(
    x: Tensor, memory: Tensor, hidden: Tensor, kernel: Tensor, *rest: Tensor, **attrs: Any
) -> Sequence[Tensor]:
    *peepholes, bias = rest

    def gate(number: int, total: Tensor, seen: Tensor) -> Tensor:
        return apply("Sigmoid", total + seen * peepholes[number] if attrs.get("use_peephole") else total)

    to_take, proposal, to_keep, to_show = joining.split(joining.concat([x, hidden], 1) @ kernel + bias, 4, 1)
    taken, kept = gate(0, to_take, memory), gate(1, to_keep + attrs.get("forget_bias", 1.0), memory)
    proposal = apply("Tanh", proposal)
    memory = proposal * taken + memory * kept
    if (reach := attrs.get("cell_clip", 3.0)) > 0:
        memory = _clipped(memory, -reach, reach)
    shown, squashed = gate(2, to_show, memory), apply("Tanh", memory)
    return taken, memory, kept, shown, proposal, squashed, shown * squashed


def _sampled_places(start: Tensor, end: Tensor, count: Tensor, size: Tensor) -> Tensor:
    """For each box, `count` places along an axis of `size` pixels. A lone one is in the middle."""
    last, gaps = cast(size - 1, float32), cast(count - 1, float32)
    spread = start * last + cast(constants.range(count), float32) * apply("DivNoNan", (end - start) * last, gaps)
    return logic.where_v2(count > 1, spread, 0.5 * (start + end) * last)


def _crop_and_resize(images: Tensor, boxes: Tensor, sources: Tensor, size: Tensor, **attrs: Any) -> Tensor:
    _, height, width, channels = joining.unstack(shapes.shape(images), 4)
    top, left, bottom, right = joining.split(boxes, 4, 1)
    y = _sampled_places(top, bottom, size[0], height)[:, :, None]
    x = _sampled_places(left, right, size[1], width)[:, None, :]
    last_y, last_x = cast(height - 1, float32), cast(width - 1, float32)
    is_inside = (y >= 0) & (y <= last_y) & (x >= 0) & (x <= last_x)
    y, x, pixels = _clipped(y, 0, last_y), _clipped(x, 0, last_x), shapes.reshape(images, [-1, channels])

    def at(row: Tensor, column: Tensor) -> Tensor:
        offsets = (sources[:, None, None] * height + cast(row, int32)) * width + cast(column, int32)
        return cast(gathering.gather(pixels, offsets), float32)

    def between(place: Tensor, value_at: Callable[[Tensor], Tensor]) -> Any:
        before = value_at(floor := apply("Floor", place))
        return before + (value_at(apply("Ceil", place)) - before) * (place - floor)[..., None]

    if attrs.get("method") == "nearest":
        crops = at(y + 0.5, x + 0.5)
    else:
        crops = between(y, lambda row: between(x, functools.partial(at, row)))
    crops = logic.where_v2(is_inside[..., None], crops, attrs.get("extrapolation_value", 0.0))
    crops.set_shape([None, *(size._static.entries() or [None] * 2), images._dims and images._dims[-1]])
    return crops


COMPOSITIONS: dict[str, Callable[..., Tensor | Sequence[Tensor]]] = {
    "BatchNormWithGlobalNormalization": _batch_norm,
    "Bucketize": _bucketize,
    "CropAndResize": _crop_and_resize,
    **{f"FakeQuantWithMinMax{ending}": _quantized for ending in ("Args", "Vars", "VarsPerChannel")},
    "LSTMBlockCell": _lstm_cell,
    "SparseSegmentMean": functools.partial(_sparse_segments, 1),
    "SparseSegmentSqrtN": functools.partial(_sparse_segments, 0.5),
    "SparseSegmentSum": functools.partial(_sparse_segments, 0),
}
