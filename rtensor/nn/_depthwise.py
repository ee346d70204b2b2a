"""Convolutions that keep the channels apart. A filter is [height, width, in, multiplier]."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.counting import advance
from rtensor._engine.core.dims import Dims, are_compatible, show
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, reductions, shapes
from rtensor._engine.ops.build import apply, convert, either
from rtensor._engine.ops.convolution import _UNDILATED, conv2d
from rtensor._engine.ops.convolution_ops import channels_last, in_layout, output_shape, precise
from rtensor._engine.ops.shape_rules import known_integers, known_shape, sizes_from, with_rank
from rtensor._engine.ops.siblings import Member, register_convolution
from rtensor._engine.ops.windows import Span, convolution_spans, window_attrs
from rtensor.nn import _depthwise_products
from rtensor.nn.dilation import count_dilation, declare_dilation

#: A larger filter is not written out tap by tap.
_MOST_TAPS = 25
_ATTRS = {
    "strides": attr.ints,
    "padding": attr.string,
    "data_format": attr.string("NHWC"),
    "dilations": attr.ints((1, 1, 1, 1)),
}


def _result_shape(x: Static, filters: Static, **attrs: Any) -> Dims:
    height, width, channels, multiplier = with_rank(filters, 4, "filter")
    outward = None if channels is None or multiplier is None else channels * multiplier
    return output_shape(x, Static((height, width, channels, outward)), **attrs)


def _check_upstream(x: Static, filters: Static, upstream: Static, attrs: dict[str, Any]) -> None:
    if not are_compatible(expected := _result_shape(x, filters, **attrs), upstream.dims):
        raise Refusal(f"got {upstream} as the result of convolving {x} with {filters}, which is {show(expected)}")


def _input_gradient_shape(sizes: Static, filters: Static, upstream: Static, **attrs: Any) -> Dims:
    _check_upstream(x := Static(sizes_from(sizes, "input_sizes")), filters, upstream, attrs)
    return with_rank(x, 4, "input")


def _filter_gradient_shape(x: Static, sizes: Static, upstream: Static, **attrs: Any) -> Dims:
    _check_upstream(x, filters := Static(sizes_from(sizes, "filter_sizes")), upstream, attrs)
    return with_rank(filters, 4, "filter")


def _taps(spans: Sequence[Span]) -> Iterator[tuple[Any, Any, Any]]:
    """For each tap, three indices: into the filter, into the result, and into the input."""
    rows, columns = spans
    for (i, to_rows, from_rows), (j, to_columns, from_columns) in itertools.product(rows.taps(), columns.taps()):
        yield (i, j, ..., 0), (slice(None), to_rows, to_columns, ..., 0), (slice(None), from_rows, from_columns)


def _by_source(upstream: Array, filters: Sequence[int], attrs: dict[str, Any]) -> Array:
    """With the channels split into [in, multiplier]."""
    images = channels_last(upstream, attrs)
    return images.reshape(*images.shape[:3], *filters[2:])


def _convolve(xp: Any, x: Array, filters: Array, **attrs: Any) -> Any:
    images, (channels, multiplier) = channels_last(x, attrs), filters.shape[2:]
    spans = convolution_spans(x.shape, filters.shape, explicit_paddings=(), **attrs)
    sizes = [len(x), *(span.windows for span in spans)]
    result = xp.zeros((*sizes, channels, multiplier), images.dtype)
    if multiplier == 1:
        for tap, windows, positions in _taps(spans):
            result[windows] += images[positions] * filters[tap]
    else:
        _depthwise_products.convolve(xp, images, precise(filters), spans, result)
    return in_layout(xp, result.reshape(*sizes, channels * multiplier), x.dtype, attrs)


def _back_to_input(xp: Any, sizes: Array, filters: Array, upstream: Array, **attrs: Any) -> Any:
    result = channels_last(xp.zeros(sizes.tolist(), filters.dtype), attrs)
    slopes = _by_source(upstream, filters.shape, attrs)
    spans = convolution_spans(sizes.tolist(), filters.shape, **attrs)
    if filters.shape[3] == 1:
        for tap, windows, positions in _taps(spans):
            result[positions] += slopes[windows] * filters[tap]
    else:
        _depthwise_products.input_gradient(xp, precise(filters), slopes, spans, result)
    return in_layout(xp, result, upstream.dtype, attrs)


def _back_to_filter(xp: Any, x: Array, sizes: Array, upstream: Array, **attrs: Any) -> Any:
    images = channels_last(x, attrs)
    result = xp.zeros(sizes.tolist(), images.dtype)
    slopes, spans = _by_source(upstream, result.shape, attrs), convolution_spans(x.shape, result.shape, **attrs)
    if result.shape[3] == 1:
        for tap, windows, positions in _taps(spans):
            result[tap] = xp.einsum("nhwc,nhwc->nc", images[positions], slopes[windows]).sum(0)
    else:
        _depthwise_products.filter_gradient(xp, images, slopes, spans, result)
    return result.astype(x.dtype, copy=False)


def _small_spans(images: Sequence[int], filters: Sequence[int], attrs: dict[str, Any]) -> list[Span] | None:
    """`None` unless there is one small filter for each channel, channels come last, and there is a window."""
    if attrs["data_format"] != "NHWC" or filters[3] != 1 or not 0 < filters[0] * filters[1] <= _MOST_TAPS:
        return None
    spans = convolution_spans(images, filters, explicit_paddings=(), **attrs)
    return spans if all(span.windows for span in spans) else None


def _tap_slices(images: Tensor, spans: Sequence[Span]) -> list[Tensor]:
    """What each tap reads in every window, as slices of one padded copy."""
    if any(span.before or span.after for span in spans):
        images = joining.pad(images, [(0, 0), *((span.before, span.after) for span in spans), (0, 0)])
    rows, columns = (
        [
            slice(start, start + (span.windows - 1) * span.stride + 1, span.stride)
            for start in range(0, span.window * span.dilation, span.dilation)
        ]
        for span in spans
    )
    return [images[:, down, across] for down, across in itertools.product(rows, columns)]


def _weighted_sum(taps: Sequence[Tensor], filters: Tensor) -> Tensor:
    weights = shapes.reshape(filters, [len(taps), -1])
    return functools.reduce(operator.add, (tap * weights[number] for number, tap in enumerate(taps)))


def _convolve_in_ops(x: Tensor, filters: Tensor, **attrs: Any) -> Tensor | None:
    spans = _small_spans(known_shape(x), known_shape(filters), attrs)
    return _weighted_sum(_tap_slices(x, spans), filters) if spans else None


def _back_to_input_in_ops(sizes: Tensor, filters: Tensor, upstream: Tensor, **attrs: Any) -> Tensor | None:
    """Set each window's gradient among zeros, where its last tap lies, and convolve that with the flipped filter."""
    batch, _, _, channels = dims = known_integers(sizes)
    if not (spans := _small_spans(dims, known_shape(filters), attrs)):
        return None
    wide = [span.size + (span.window - 1) * span.dilation for span in spans]
    first = np.array([0, *(size - span.size - span.before for size, span in zip(wide, spans, strict=True)), 0])
    steps = np.array([1, *(span.stride for span in spans), 1])
    last = first + (np.array(known_shape(upstream)) - 1) * steps
    spread = apply("StridedSliceGrad", [batch, *wide, channels], first, last + 1, steps, upstream)
    back = [span._replace(stride=1, before=0, after=0, windows=span.size) for span in spans]
    return _weighted_sum(_tap_slices(spread, back)[::-1], filters)


def _back_to_filter_in_ops(x: Tensor, sizes: Tensor, upstream: Tensor, **attrs: Any) -> Tensor | None:
    if not (spans := _small_spans(known_shape(x), known_integers(sizes), attrs)):
        return None
    totals = [reductions.reduce_sum(tap * upstream, [0, 1, 2]) for tap in _tap_slices(x, spans)]
    return shapes.reshape(joining.stack(totals), sizes)


_DEPTHWISE = "DepthwiseConv2dNative"
_TO_IMAGES, _TO_TAPS = f"{_DEPTHWISE}BackpropInput", f"{_DEPTHWISE}BackpropFilter"

register_convolution(
    Member(_DEPTHWISE, _result_shape, _convolve, _convolve_in_ops),
    Member(_TO_IMAGES, _input_gradient_shape, _back_to_input, _back_to_input_in_ops),
    Member(_TO_TAPS, _filter_gradient_shape, _back_to_filter, _back_to_filter_in_ops),
    _ATTRS,
    is_product=False,
)


def _attrs(strides: Any, padding: str, data_format: str | None, dilations: Any) -> dict[str, Any]:
    return window_attrs(2, padding, data_format, strides=strides, dilations=dilations)


def depthwise_conv2d_native(
    input: Any,
    filter: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    dilations: Any = _UNDILATED,
    name: str | None = None,
) -> Tensor:
    """The single op behind `depthwise_conv2d`."""
    return apply(_DEPTHWISE, input, filter, name=name, **_attrs(strides, padding, data_format, dilations))


def depthwise_conv2d_backprop_input(
    input_sizes: Any,
    filter: Any,
    out_backprop: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    dilations: Any = _UNDILATED,
    name: str | None = None,
) -> Tensor:
    """The gradient of the input of `depthwise_conv2d`, from `out_backprop`, that of its result."""
    attrs = _attrs(strides, padding, data_format, dilations)
    return apply(_TO_IMAGES, input_sizes, filter, out_backprop, name=name, **attrs)


def depthwise_conv2d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    dilations: Any = _UNDILATED,
    name: str | None = None,
) -> Tensor:
    """The gradient of the filter of `depthwise_conv2d`, from `out_backprop`, that of its result."""
    attrs = _attrs(strides, padding, data_format, dilations)
    return apply(_TO_TAPS, input, filter_sizes, out_backprop, name=name, **attrs)


def _dilated(x: Tensor, filters: Tensor, name: str, attrs: dict[str, Any]) -> Tensor:
    rates = attrs["dilations"]
    shapes.shape(filters)  # unused, but it counts towards seeds
    declare_dilation(rates[1:3] if attrs["data_format"] == "NHWC" else rates[2:])
    if max(rates) > 1:
        advance(count_dilation(attrs["padding"]) + (attrs["padding"] == "SAME"))
    return apply(_DEPTHWISE, x, filters, name=name, **attrs)


def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: str,
    rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    """Convolve each channel with its own filters. Those of channel c give the channels from `c * multiplier` on."""
    attrs = _attrs(strides, padding, data_format, either("dilations", dilations, "rate", rate))
    with name_scope(name, "depthwise", [input, filter]) as scope:
        return _dilated(convert(input, name="tensor_in"), convert(filter, name="filter_in"), scope, attrs)


def separable_conv2d(
    input: Any,
    depthwise_filter: Any,
    pointwise_filter: Any,
    strides: Any,
    padding: str,
    rate: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    """`depthwise_conv2d`, and then a [1, 1, in * multiplier, out] filter that mixes the channels."""
    attrs = _attrs(strides, padding, data_format, either("dilations", dilations, "rate", rate))
    with name_scope(name, "separable_conv2d", [input, depthwise_filter, pointwise_filter]) as scope:
        x, depthwise = convert(input, name="tensor_in"), convert(depthwise_filter, name="depthwise_filter")
        pointwise = convert(pointwise_filter, name="pointwise_filter")
        pointwise.shape.assert_is_compatible_with([1, 1, None, None])
        return conv2d(_dilated(x, depthwise, "depthwise", attrs), pointwise, 1, "VALID", True, data_format, name=scope)
