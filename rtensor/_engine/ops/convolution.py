"""Convolutions over one, two or three axes, and their transposes."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_ints
from rtensor._engine.ops import (
    convolution_ops,  # noqa: F401 - it registers the ops
    joining,
    shapes,
)
from rtensor._engine.ops.build import apply, either
from rtensor._engine.ops.windows import as_planar, per_axis, window_attrs

_UNDILATED = [1, 1, 1, 1]
_UNDILATED_VOLUMES = [1, 1, 1, 1, 1]


def _attrs(
    strides: Any, padding: Any, data_format: str | None, dilations: Any, cudnn: bool | None = None
) -> dict[str, Any]:
    amounts = []
    if isinstance(padding, list | tuple):
        pairs = [as_ints(pair) for pair in padding]
        if [len(pair) for pair in pairs] != [2] * 4:
            raise ValueError(f"Explicit padding is a [before, after] pair for each of four axes, not {padding!r}.")
        padding, amounts = "EXPLICIT", [amount for pair in pairs for amount in pair]
    attrs = window_attrs(2, padding, data_format, strides=strides, dilations=dilations)
    return attrs | {"explicit_paddings": tuple(amounts), "use_cudnn_on_gpu": cudnn is None or bool(cudnn)}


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
    attrs = _attrs(strides, padding, data_format, dilations, use_cudnn_on_gpu)
    return apply("Conv2D", input, filter, name=name, **attrs)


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
    return apply("Conv2DBackpropInput", input_sizes, filter, out_backprop, name=name, **attrs)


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
    return apply("Conv2DBackpropFilter", input, filter_sizes, out_backprop, name=name, **attrs)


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
    return apply("Conv2DBackpropInput", output_shape, filter, value, name=name or "conv2d_transpose", **attrs)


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
        result = apply("Conv2D", shapes.expand_dims(value, row), shapes.expand_dims(filters, 0), name=scope, **attrs)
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
        sizes: Any = output_shape if is_tensor_like(output_shape) else list(output_shape)
        sizes = joining.concat([sizes[:row], [1], sizes[row:]], 0)
        return shapes.squeeze(apply("Conv2DBackpropInput", sizes, filters, images, name=scope, **attrs), [row])


def conv3d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    data_format: str | None = "NDHWC",
    dilations: Any = _UNDILATED_VOLUMES,
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    """Slide a [depth, height, width, in, out] filter over a batch of volumes."""
    filter = either("filters", filters, "filter", filter)
    attrs = window_attrs(3, padding, data_format, strides=strides, dilations=dilations)
    return apply("Conv3D", input, filter, name=name, **attrs)


def conv3d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NDHWC",
    dilations: Any = _UNDILATED_VOLUMES,
    name: str | None = None,
) -> Tensor:
    """The gradient of the filter of `conv3d`, from `out_backprop`, that of its result."""
    attrs = window_attrs(3, padding, data_format, strides=strides, dilations=dilations)
    return apply("Conv3DBackpropFilterV2", input, filter_sizes, out_backprop, name=name, **attrs)


def conv3d_transpose(
    value: Any,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: Any = "SAME",
    data_format: str | None = "NDHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The transpose of the `conv3d` that takes `output_shape` to the shape of `value`, by the same filter."""
    value, filter = either("input", input, "value", value), either("filters", filters, "filter", filter)
    attrs = window_attrs(3, padding, data_format, strides=strides, dilations=dilations)
    return apply("Conv3DBackpropInputV2", output_shape, filter, value, name=name or "conv3d_transpose", **attrs)
