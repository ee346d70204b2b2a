"""The largest or the mean value of each window. Padding counts for neither."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import REGISTRY, Input, OpDef, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import batch_rules, shapes
from rtensor._engine.ops.build import apply, either
from rtensor._engine.ops.constants import zeros_like
from rtensor._engine.ops.elementwise import Formula
from rtensor._engine.ops.shape_rules import merged, sizes_from, with_rank
from rtensor._engine.ops.siblings import by_siblings
from rtensor._engine.ops.windows import (
    LAYOUTS,
    Span,
    as_planar,
    check_steps,
    image_axes,
    per_axis,
    pooling_spans,
    window_attrs,
    window_count,
)

_Index = tuple[slice, ...]


def _pooled_shape(
    x: Static, rank: int, ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str
) -> Dims:
    batch, *spatial, channel = image_axes(data_format, rank)
    is_across_channels = len(ksize) == rank and ksize[channel] > 1 and all(ksize[axis] == 1 for axis in spatial)
    fixed = (batch, *spatial) if is_across_channels else (batch, channel)
    check_steps("ksize", ksize, fixed, rank)
    check_steps("strides", strides, fixed, rank)
    if padding not in ("SAME", "VALID"):
        raise Refusal(f"got padding {padding!r}, but it must be 'SAME' or 'VALID'")
    axes = zip(with_rank(x, rank, "input"), ksize, strides, strict=True)
    return tuple(window_count(size, window, stride, 1, padding) for size, window, stride in axes)


def _moving(spans: Sequence[Span]) -> list[tuple[int, Span]]:
    """The axes that a pooling changes. One is kept in any case, so that the result is a new array."""
    return [(axis, span) for axis, span in enumerate(spans) if span.window > 1 or span.stride > 1] or [(0, spans[0])]


def fold_windows(xp: Any, x: Array, spans: Sequence[Span], join: Any, start: Any) -> Array:
    """Combine each window by `join`, one axis after another: far fewer passes than there are taps."""
    for axis, span in _moving(spans):
        result, lead = xp.empty((*x.shape[:axis], span.windows, *x.shape[axis + 1 :]), x.dtype), (slice(None),) * axis
        taps = [(result[*lead, windows], x[*lead, positions]) for _, windows, positions in span.taps()]
        if len(taps) > 1 and taps[0][0].shape == taps[1][0].shape == result.shape:
            join(taps.pop(0)[1], taps.pop(0)[1], out=result)
        else:
            result.fill(start)
        for target, values in taps:
            join(target, values, out=target)
        x = result
    return x


def _max_pool(xp: Any, x: Array, **attrs: Any) -> Any:
    lowest = -xp.inf if x.dtype.kind == "f" else xp.iinfo(x.dtype).min
    return fold_windows(xp, x, pooling_spans(x.shape, **attrs), xp.maximum, lowest)


def _winners(xp: Any, x: Array, largest: Array, spans: Sequence[Span]) -> Iterator[tuple[_Index, _Index, Array]]:
    """For each tap: its windows, the positions that it reads, and where it is the first to hold the largest value."""
    is_open = xp.ones(largest.shape, bool)
    for taps in itertools.product(*(span.taps() for span in spans)):
        _, windows, positions = zip(*taps, strict=True)
        is_first, still_open = x[positions] == largest[windows], is_open[windows]
        is_first &= still_open
        still_open ^= is_first
        yield windows, positions, is_first


def _only(values: Array, is_kept: Array) -> Any:
    """`where(is_kept, values, 0)`, several times quicker: multiplying the bits has no branch, and drops a NaN too."""
    return (values.view(f"u{values.itemsize}") * is_kept).view(values.dtype)


def _to_winners(xp: Any, x: Array, largest: Array, upstream: Array, **attrs: Any) -> Any:
    result, spans = xp.zeros(x.shape, x.dtype), pooling_spans(x.shape, **attrs)
    overlaps = any(span.window > span.stride for span in spans)
    for windows, positions, is_first in _winners(xp, x, largest, spans):
        share = _only(upstream[windows], is_first)
        result[positions] = xp.add(share, result[positions], out=share) if overlaps else share
    return result


def _from_winners(xp: Any, x: Array, largest: Array, values: Array, **attrs: Any) -> Any:
    result = xp.zeros(largest.shape, x.dtype)
    for windows, positions, is_first in _winners(xp, x, largest, pooling_spans(x.shape, **attrs)):
        result[windows] += _only(values[positions], is_first)
    return result


def _to_winners_shape(x: Static, largest: Static, upstream: Static, **attrs: Any) -> Dims:
    merged(_pooled_shape(x, **attrs), largest.dims, upstream.dims)
    return with_rank(x, attrs["rank"], "orig_input")


def _from_winners_shape(x: Static, largest: Static, values: Static, **attrs: Any) -> Dims:
    return merged(_pooled_shape(Static(merged(x.dims, values.dims)), **attrs), largest.dims)


def _window_sizes(xp: Any, spans: Sequence[Span], dtype: Any) -> Any:
    """How many elements of the input each window holds, in a shape that broadcasts against the result."""
    sizes = xp.ones((), dtype)
    for axis, span in _moving(spans):
        starts = xp.arange(span.windows) * span.stride - span.before
        inside = xp.minimum(starts + span.window, span.size) - xp.maximum(starts, 0)
        sizes = sizes * inside.astype(dtype).reshape(-1, *[1] * (len(spans) - 1 - axis))
    return sizes


def _avg_pool(xp: Any, x: Array, **attrs: Any) -> Any:
    spans, precise = pooling_spans(x.shape, **attrs), xp.result_type(x.dtype, xp.float32)
    totals = fold_windows(xp, x.astype(precise, copy=False), spans, xp.add, 0)
    totals /= _window_sizes(xp, spans, precise)
    return totals.astype(x.dtype, copy=False)


def _spread(xp: Any, sizes: Array, upstream: Array, **attrs: Any) -> Any:
    spans, precise = pooling_spans(sizes.tolist(), **attrs), xp.result_type(upstream.dtype, xp.float32)
    shares = upstream / _window_sizes(xp, spans, precise)
    for axis, span in reversed(_moving(spans)):
        result = xp.zeros((*shares.shape[:axis], span.size, *shares.shape[axis + 1 :]), precise)
        lead = (slice(None),) * axis
        for _, windows, positions in span.taps():
            target = result[*lead, positions]
            target += shares[*lead, windows]
        shares = result
    return shares.astype(upstream.dtype, copy=False)


def _spread_shape(sizes: Static, upstream: Static, **attrs: Any) -> Dims:
    x = Static(sizes_from(sizes, "orig_input_shape"))
    merged(_pooled_shape(x, **attrs), upstream.dims)
    return with_rank(x, attrs["rank"], "orig_input_shape")


def _register_family(rank: int, maximum: str, mean: str) -> None:
    """The two poolings of images or of volumes, and the ops of their gradients."""
    attrs = {
        "ksize": attr.ints,
        "strides": attr.ints,
        "padding": attr.string,
        "data_format": attr.string(LAYOUTS[rank][0]),
    }
    chosen, sized = ("orig_input", "orig_output", "grad"), (setting("orig_input_shape", dtypes.int32), "grad")

    def pooling(op_type: str, inputs: tuple[str | Input, ...], rule: Any, kernel: Formula, slopes: Formula) -> None:
        allowed = dtypes.REAL if op_type.startswith(maximum) else dtypes.FLOAT
        rule, gradient = functools.partial(rule, rank=rank), by_siblings(slopes)
        register(OpDef(
            op_type, inputs, rule, kernel, dtypes=allowed, attrs=attrs, gradient=gradient, allocates=True,
            batch=batch_rules.FIRST_INPUT if op_type in (maximum, mean) else None,
        ))  # fmt: skip

    # fmt: off
    pooling(maximum, ("input",), _pooled_shape, _max_pool,
            lambda like, up, x, y: (like(f"{maximum}Grad", x, y, up),))
    pooling(f"{maximum}Grad", chosen, _to_winners_shape, _to_winners,
            lambda like, up, x, y, *_: (zeros_like(x), zeros_like(y), like(f"{maximum}GradGrad", x, y, up)))
    pooling(f"{maximum}GradGrad", chosen, _from_winners_shape, _from_winners,
            lambda like, up, x, y, *_: (zeros_like(x), zeros_like(y), like(f"{maximum}Grad", x, y, up)))
    pooling(mean, ("value" if rank == 4 else "input",), _pooled_shape, _avg_pool,
            lambda like, up, x, y: (like(f"{mean}Grad", shapes.shape(x), up),))
    pooling(f"{mean}Grad", sized, _spread_shape, _spread,
            lambda like, up, *_: (None, like(mean, up)))
    # fmt: on


_register_family(4, "MaxPool", "AvgPool")
_register_family(5, "MaxPool3D", "AvgPool3D")


def _register_with_fed_windows(op_type: str, slopes: Formula) -> None:
    """The version of a max pooling op whose `ksize` and `strides` are inputs."""
    plain = REGISTRY[op_type]

    def shape(*inputs: Static, **attrs: Any) -> Any:
        *operands, ksize, strides = inputs
        if ksize.value is None or strides.value is None:
            return (None,) * 4
        return plain.shape(*operands, ksize=ksize.entries(), strides=strides.entries(), **attrs)

    def kernel(xp: Any, *inputs: Array, **attrs: Any) -> Any:
        assert plain.kernel is not None
        return plain.kernel(xp, *inputs[:-2], ksize=inputs[-2].tolist(), strides=inputs[-1].tolist(), **attrs)

    def gradient(op: Operation, upstream: Tensor) -> Any:
        def like(sibling: str, *operands: Tensor) -> Tensor:
            return apply(sibling, *operands, *op.inputs[-2:], **op._definition.settings(op._attrs))

        return (*slopes(like, upstream, *op.inputs[:-2], *op.outputs), None, None)

    register(OpDef(
        f"{op_type}V2", (*plain.inputs, setting("ksize", dtypes.int32), setting("strides", dtypes.int32)), shape,
        kernel, dtypes=plain.dtypes, attrs={"padding": attr.string, "data_format": attr.string("NHWC")},
        gradient=gradient, allocates=True,
    ))  # fmt: skip


def _passed_on_by(sibling: str) -> Formula:
    return lambda like, up, x, y, *_: (zeros_like(x), zeros_like(y), like(sibling, x, y, up))


_register_with_fed_windows("MaxPool", lambda like, up, x, y: (like("MaxPoolGradV2", x, y, up),))
_register_with_fed_windows("MaxPoolGrad", _passed_on_by("MaxPoolGradGradV2"))
_register_with_fed_windows("MaxPoolGradGrad", _passed_on_by("MaxPoolGradV2"))


def _pool(op_type: str, x: Any, ksize: Any, strides: Any, padding: Any, layout: str | None, name: str) -> Tensor:
    attrs = window_attrs(3 if op_type.endswith("3D") else 2, padding, layout, ksize=ksize, strides=strides)
    return apply(op_type, x, name=name, **attrs)


def _pool1d(op_type: str, x: Any, ksize: Any, strides: Any, padding: Any, data_format: str | None, name: str) -> Tensor:
    layout, row = as_planar(data_format)
    ksize, strides = per_axis(ksize, "ksize", 1, layout), per_axis(strides, "strides", 1, layout)
    with name_scope(name, values=[x]) as scope:
        images = shapes.expand_dims(x, row)
        return shapes.squeeze(_pool(op_type, images, (1, *ksize), (1, *strides), padding, layout, scope), [row])


def max_pool(
    value: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: Any = None,
) -> Tensor:
    """The largest value of each window of a batch of images. Of equal values, the first gets the gradient."""
    value = either("input", input, "value", value)
    return _pool("MaxPool", value, ksize, strides, padding, data_format, name or "MaxPool")


def max_pool2d(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str | None = "NHWC", name: str | None = None
) -> Tensor:
    """The later spelling of `max_pool`."""
    return _pool("MaxPool", input, ksize, strides, padding, data_format, name or "MaxPool2d")


def max_pool1d(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str | None = "NWC", name: str | None = None
) -> Tensor:
    """The largest value of each window of a batch of sequences."""
    return _pool1d("MaxPool", input, ksize, strides, padding, data_format, name or "MaxPool1d")


def avg_pool(
    value: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: Any = None,
) -> Tensor:
    """The mean of each window of a batch of images, over the part of it that lies inside the image."""
    value = either("input", input, "value", value)
    return _pool("AvgPool", value, ksize, strides, padding, data_format, name or "AvgPool")


avg_pool2d = avg_pool


def avg_pool1d(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str | None = "NWC", name: str | None = None
) -> Tensor:
    """The mean of each window of a batch of sequences."""
    return _pool1d("AvgPool", input, ksize, strides, padding, data_format, name or "AvgPool1D")


def max_pool3d(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str | None = "NDHWC", name: str | None = None
) -> Tensor:
    """The largest value of each window of a batch of volumes."""
    return _pool("MaxPool3D", input, ksize, strides, padding, data_format, name or "MaxPool3D")


def avg_pool3d(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str | None = "NDHWC", name: str | None = None
) -> Tensor:
    """The mean of each window of a batch of volumes."""
    return _pool("AvgPool3D", input, ksize, strides, padding, data_format, name or "AvgPool3D")
