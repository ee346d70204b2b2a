"""Convolutions over one or two axes, and their transposes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rtensor.core import dtypes
from rtensor.core.dims import Dims, Size, are_compatible, combine, show
from rtensor.core.errors import Refusal
from rtensor.core.opdef import Input, OpDef, register, setting
from rtensor.core.scopes import name_scope
from rtensor.core.static import Array, Static
from rtensor.core.tensor import Tensor, TensorLike
from rtensor.core.values import as_ints
from rtensor.nn import _patches
from rtensor.nn._siblings import by_siblings
from rtensor.ops import joining, shapes
from rtensor.ops._build import apply, either
from rtensor.ops._elementwise import Formula
from rtensor.ops._rules import sizes_from, with_rank
from rtensor.ops._windows import (
    as_planar,
    check_steps,
    convolution_spans,
    convolution_steps,
    image_axes,
    per_axis,
    window_count,
)

_UNDILATED = [1, 1, 1, 1]
_ATTRS = {"strides": None, "padding": None, "explicit_paddings": (), "data_format": "NHWC", "dilations": (1, 1, 1, 1)}


def _check_attrs(
    strides: Sequence[int], padding: str, explicit_paddings: Sequence[int], data_format: str, dilations: Sequence[int]
) -> None:
    fixed = image_axes(data_format)[::3]
    check_steps("strides", strides, fixed)
    check_steps("dilations", dilations, fixed)
    if padding not in (("EXPLICIT",) if explicit_paddings else ("SAME", "VALID")):
        raise Refusal(f"got padding {padding!r}, but it must be 'SAME', 'VALID' or a list of four pairs")
    if any(amount < 0 or (amount and index // 2 in fixed) for index, amount in enumerate(explicit_paddings)):
        raise Refusal(f"got the paddings {list(explicit_paddings)}, but it can only add to the height and the width")


def _output_shape(x: Static, filters: Static, **attrs: Any) -> Dims:
    _check_attrs(**attrs)
    dims, (*window, inward, outward) = with_rank(x, 4, "input"), with_rank(filters, 4, "filter")
    _, *spatial, channel = image_axes(attrs["data_format"])
    if not are_compatible((dims[channel],), (inward,)):
        raise Refusal(
            f"got {dims[channel]} channels in the input {x}, but the filter {filters} takes {inward}",
            "A filter is [height, width, in, out]; that of a transpose is [height, width, out, in].",
        )
    if 0 in window:
        raise Refusal(f"needs a filter of some height and width, but got {filters}")
    result = {0: dims[0], channel: outward}
    for axis, length, step in zip(spatial, window, convolution_steps(**attrs), strict=True):
        result[axis] = window_count(dims[axis], length, *step)
    return tuple(result[axis] for axis in range(4))


def _checked_upstream(x: Static, filters: Static, upstream: Static, attrs: dict[str, Any]) -> tuple[Size, ...]:
    expected, found = _output_shape(x, filters, **attrs), with_rank(upstream, 4, "out_backprop")
    if not are_compatible(expected, found):
        raise Refusal(
            f"got {upstream} as the result of convolving {x} with the filter {filters}, which is {show(expected)}",
            "Check the sizes against the strides and the padding.",
        )
    return found


def _input_gradient_shape(sizes: Static, filters: Static, upstream: Static, **attrs: Any) -> Dims:
    x = Static(sizes_from(sizes, "input_sizes"))
    batch, channels = _checked_upstream(x, filters, upstream, attrs)[0], with_rank(filters, 4, "filter")[2]
    is_last = attrs["data_format"] == "NHWC"
    return combine(x.dims, (batch, None, None, channels) if is_last else (batch, channels, None, None))


def _filter_gradient_shape(x: Static, sizes: Static, upstream: Static, **attrs: Any) -> Dims:
    filters = Static(sizes_from(sizes, "filter_sizes"))
    _checked_upstream(x, filters, upstream, attrs)
    return with_rank(filters, 4, "filter")


def _precise(x: Array) -> Array:
    """BLAS has no float16."""
    return x.astype("float32") if x.itemsize == 2 else x


def _to_nhwc(x: Array, attrs: dict[str, Any]) -> Array:
    return _precise(x).transpose(image_axes(attrs["data_format"]))


def _from_nhwc(xp: Any, x: Array, dtype: Any, attrs: dict[str, Any]) -> Any:
    return xp.ascontiguousarray(xp.moveaxis(x, 3, image_axes(attrs["data_format"])[3]), dtype)


def _convolve(xp: Any, x: Array, filters: Array, **attrs: Any) -> Any:
    spans = convolution_spans(x.shape, filters.shape, **attrs)
    return _from_nhwc(xp, _patches.convolve(xp, _to_nhwc(x, attrs), _precise(filters), spans), x.dtype, attrs)


def _back_to_input(xp: Any, sizes: Array, filters: Array, upstream: Array, **attrs: Any) -> Any:
    spans = convolution_spans(sizes.tolist(), filters.shape, **attrs)
    result = _patches.input_gradient(xp, _precise(filters), _to_nhwc(upstream, attrs), spans)
    return _from_nhwc(xp, result, upstream.dtype, attrs)


def _back_to_filter(xp: Any, x: Array, sizes: Array, upstream: Array, **attrs: Any) -> Any:
    spans = convolution_spans(x.shape, sizes.tolist(), **attrs)
    result = _patches.filter_gradient(xp, _to_nhwc(x, attrs), _to_nhwc(upstream, attrs), spans)
    return result.astype(x.dtype, copy=False)


def _multiplications(filters: tuple[int, ...], convolved: tuple[int, ...]) -> int:
    return math.prod(convolved) * math.prod(filters[:3])


def _bilinear(op_type: str, inputs: tuple[str | Input, ...], rule: Any, kernel: Formula, slopes: Formula) -> None:
    """Register one of three ops that are each other's gradients."""
    gradient = by_siblings(slopes)
    register(OpDef(
        op_type, inputs, rule, kernel, dtypes=dtypes.FLOAT, attrs=_ATTRS, gradient=gradient, allocates=True,
        multiplications=lambda *sizes: _multiplications(sizes[3 if op_type == _TO_FILTER else 1], sizes[2]),
    ))  # fmt: skip


_FORWARD, _TO_INPUT, _TO_FILTER = "Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"

_bilinear(
    _FORWARD, ("input", "filter"), _output_shape, _convolve,
    lambda like, up, x, w, y: (like(_TO_INPUT, shapes.shape(x), w, up), like(_TO_FILTER, x, shapes.shape(w), up)),
)  # fmt: skip
_bilinear(
    _TO_INPUT, (setting("input_sizes", dtypes.int32), "filter", "out_backprop"), _input_gradient_shape, _back_to_input,
    lambda like, up, sizes, w, dy, dx: (None, like(_TO_FILTER, up, shapes.shape(w), dy), like(_FORWARD, up, w)),
)  # fmt: skip
_bilinear(
    _TO_FILTER, ("input", setting("filter_sizes", dtypes.int32), "out_backprop"),
    _filter_gradient_shape, _back_to_filter,
    lambda like, up, x, sizes, dy, dw: (like(_TO_INPUT, shapes.shape(x), up, dy), None, like(_FORWARD, x, up)),
)  # fmt: skip


def _attrs(
    strides: Any, padding: Any, data_format: str | None, dilations: Any, cudnn: bool | None = None
) -> dict[str, Any]:
    data_format, amounts = data_format or "NHWC", []
    if isinstance(padding, list | tuple):
        pairs = [as_ints(pair) for pair in padding]
        if [len(pair) for pair in pairs] != [2] * 4:
            raise ValueError(f"Explicit padding is a [before, after] pair for each of four axes, not {padding!r}.")
        padding, amounts = "EXPLICIT", [amount for pair in pairs for amount in pair]
    return {
        "strides": per_axis(strides, "strides", 2, data_format),
        "padding": padding,
        "explicit_paddings": tuple(amounts),
        "data_format": data_format,
        "dilations": per_axis(dilations, "dilations", 2, data_format),
        "use_cudnn_on_gpu": cudnn is None or bool(cudnn),
    }


def conv2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str | None = "NHWC",
    dilations: Any = _UNDILATED,
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    """Slide a [height, width, in, out] filter over a batch of images. The filter is not flipped.

    `padding` is "SAME", "VALID", or a [before, after] pair for each axis. `use_cudnn_on_gpu` is only a hint.
    """
    filter = either("filters", filters, "filter", filter)
    return apply(
        _FORWARD, input, filter, name=name, **_attrs(strides, padding, data_format, dilations, use_cudnn_on_gpu)
    )


def conv2d_backprop_input(
    input_sizes: Any,
    filter: Any = None,
    out_backprop: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str | None = "NHWC",
    dilations: Any = _UNDILATED,
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    """The gradient of the input of `conv2d`, from `out_backprop`, that of its result."""
    filter = either("filters", filters, "filter", filter)
    attrs = _attrs(strides, padding, data_format, dilations, use_cudnn_on_gpu)
    return apply(_TO_INPUT, input_sizes, filter, out_backprop, name=name, **attrs)


def conv2d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    use_cudnn_on_gpu: bool = True,
    data_format: str | None = "NHWC",
    dilations: Any = _UNDILATED,
    name: str | None = None,
) -> Tensor:
    """The gradient of the filter of `conv2d`, from `out_backprop`, that of its result."""
    attrs = _attrs(strides, padding, data_format, dilations, use_cudnn_on_gpu)
    return apply(_TO_FILTER, input, filter_sizes, out_backprop, name=name, **attrs)


def conv2d_transpose(
    value: Any = None,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: Any = "SAME",
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The transpose of the `conv2d` that takes `output_shape` to the shape of `value`, by the same filter."""
    value, filter = either("input", input, "value", value), either("filters", filters, "filter", filter)
    attrs = _attrs(strides, padding, data_format, dilations)
    return apply(_TO_INPUT, output_shape, filter, value, name=name or "conv2d_transpose", **attrs)


def _sequence_attrs(
    stride: Any, padding: Any, data_format: str, dilations: Any, cudnn: bool | None = None
) -> dict[str, Any]:
    stride, dilations = per_axis(stride, "stride", 1, data_format), per_axis(dilations, "dilations", 1, data_format)
    return _attrs((1, *stride), padding, data_format, (1, *dilations), cudnn)


def conv1d(
    value: Any = None,
    filters: Any = None,
    stride: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool | None = None,
    data_format: str | None = None,
    name: str | None = None,
    input: Any = None,
    dilations: Any = None,
) -> Tensor:
    """Slide a [width, in, out] filter over a batch of sequences."""
    value, (layout, row) = either("input", input, "value", value), as_planar(data_format)
    attrs = _sequence_attrs(stride, padding, layout, dilations, use_cudnn_on_gpu)
    with name_scope(name, "conv1d", [value, filters]) as scope:
        result = apply(_FORWARD, shapes.expand_dims(value, row), shapes.expand_dims(filters, 0), name=scope, **attrs)
        return shapes.squeeze(result, [row])


def conv1d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of the `conv1d` that takes `output_shape` to the shape of `input`, by the same filter."""
    layout, row = as_planar(data_format)
    attrs = _sequence_attrs(strides, padding, layout, dilations)
    with name_scope(name, "conv1d_transpose", [input, filters, output_shape]) as scope:
        images, filters = shapes.expand_dims(input, row), shapes.expand_dims(filters, 0)
        sizes: Any = output_shape if isinstance(output_shape, TensorLike) else list(output_shape)
        sizes = joining.concat([sizes[:row], [1], sizes[row:]], 0)
        return shapes.squeeze(apply(_TO_INPUT, sizes, filters, images, name=scope, **attrs), [row])
