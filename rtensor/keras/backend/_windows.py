"""Convolution and pooling, and the biases and normalisation that follow them."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from rtensor import nn
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_ints, one_of
from rtensor._engine.ops import constants, joining, products, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.windows import LAYOUTS
from rtensor.keras.backend._settings import first_spatial_axis
from rtensor.keras.backend.shapes import int_shape, spatial_padding


def _layout(data_format: str | None, rank: int = 2) -> str:
    return str(LAYOUTS[max(rank + 2, 4)][first_spatial_axis(data_format) == 2])


def _padding(padding: str) -> str:
    return str(one_of("padding", padding, "valid", "same")).upper()


def conv1d(
    x: Any,
    kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    """A convolution over sequences. With "causal" padding, no output sees a later input."""
    if padding == "causal":
        before = as_ints(dilation_rate)[0] * (int_shape(kernel)[0] - 1)
        x, padding = spatial_padding(x, [(before, 0)], data_format), "valid"
    return nn.convolution(x, kernel, _padding(padding), strides, dilation_rate, None, _layout(data_format))


def conv2d(
    x: Any,
    kernel: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = (1, 1),
) -> Tensor:
    """A convolution over images."""
    return nn.convolution(x, kernel, _padding(padding), strides, dilation_rate, None, _layout(data_format))


def conv3d(
    x: Any,
    kernel: Any,
    strides: Any = (1, 1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = (1, 1, 1),
) -> Tensor:
    """A convolution over volumes."""
    return nn.convolution(x, kernel, _padding(padding), strides, dilation_rate, None, _layout(data_format, 3))


def _with_batch(output_shape: Any, x: Any) -> Any:
    if isinstance(output_shape, list | tuple) and output_shape[0] is None:
        return joining.stack([shapes.shape(x)[0], *output_shape[1:]])
    return output_shape


def conv2d_transpose(
    x: Any,
    kernel: Any,
    output_shape: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = (1, 1),
) -> Tensor:
    """The transpose of the `conv2d` that takes `output_shape` to the shape of `x`."""
    sizes, layout = _with_batch(output_shape, x), _layout(data_format)
    return nn.conv2d_transpose(x, kernel, sizes, strides, _padding(padding), layout, dilations=dilation_rate)


def conv3d_transpose(
    x: Any,
    kernel: Any,
    output_shape: Any,
    strides: Any = (1, 1, 1),
    padding: str = "valid",
    data_format: str | None = None,
) -> Tensor:
    """The transpose of the `conv3d` that takes `output_shape` to the shape of `x`."""
    sizes, layout = _with_batch(output_shape, x), _layout(data_format, 3)
    return nn.conv3d_transpose(x, kernel, sizes, strides, _padding(padding), layout)


def depthwise_conv2d(
    x: Any,
    depthwise_kernel: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = (1, 1),
) -> Tensor:
    """A convolution of each channel by itself."""
    layout = _layout(data_format)
    return nn.depthwise_conv2d(x, depthwise_kernel, strides, _padding(padding), dilation_rate, None, layout)


def separable_conv2d(
    x: Any,
    depthwise_kernel: Any,
    pointwise_kernel: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = (1, 1),
) -> Tensor:
    """`depthwise_conv2d`, and then a product that mixes the channels."""
    kernels, layout = (depthwise_kernel, pointwise_kernel), _layout(data_format)
    return nn.separable_conv2d(x, *kernels, strides, _padding(padding), dilation_rate, None, layout)


def separable_conv1d(
    x: Any,
    depthwise_kernel: Any,
    pointwise_kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    """`separable_conv2d` for sequences."""
    row = first_spatial_axis(data_format)
    images, rates = shapes.expand_dims(x, row), (1, *as_ints(dilation_rate))
    depthwise, pointwise = shapes.expand_dims(depthwise_kernel, 0), shapes.expand_dims(pointwise_kernel, 0)
    found = separable_conv2d(images, depthwise, pointwise, as_ints(strides) * 2, padding, data_format, rates)
    return shapes.squeeze(found, [row])


def local_conv(
    inputs: Any, kernel: Any, kernel_size: Any, strides: Any, output_shape: Any, data_format: str | None = None
) -> Tensor:
    """A convolution with other weights at each position. `kernel` is [positions, values in a window, filters]."""
    first, counts = first_spatial_axis(data_format), as_ints(output_shape)
    rank, (positions, depth, filters) = len(counts), int_shape(kernel)

    def tap(offsets: Sequence[int]) -> Any:
        spans = zip(offsets, counts, strides, strict=True)
        return inputs[(*[slice(None)] * first, *(slice(at, at + count * step, step) for at, count, step in spans))]

    # A window's values keep the order that they have in the inputs.
    taps = joining.stack(
        [tap(offsets) for offsets in itertools.product(*map(range, kernel_size))], -2 if first == 1 else 2
    )
    spatial = range(1, rank + 1) if first == 1 else range(3, rank + 3)
    windows = shapes.transpose(taps, [*spatial, *(axis for axis in range(rank + 3) if axis not in spatial)])
    outputs = products.matmul(shapes.reshape(windows, [positions, -1, depth]), kernel)
    order = [rank, *range(rank), rank + 1] if first == 1 else [rank, rank + 1, *range(rank)]
    return shapes.transpose(shapes.reshape(outputs, [*counts, -1, filters]), order)


def local_conv1d(inputs: Any, kernel: Any, kernel_size: Any, strides: Any, data_format: str | None = None) -> Tensor:
    """`local_conv` over sequences."""
    return local_conv(inputs, kernel, kernel_size, strides, int_shape(kernel)[:1], data_format)


def local_conv2d(
    inputs: Any, kernel: Any, kernel_size: Any, strides: Any, output_shape: Any, data_format: str | None = None
) -> Tensor:
    """`local_conv` over images."""
    return local_conv(inputs, kernel, kernel_size, strides, output_shape, data_format)


def pool2d(
    x: Any,
    pool_size: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    pool_mode: str = "max",
) -> Tensor:
    """The "max" or the "avg" of each window of a batch of images."""
    pool = nn.max_pool if one_of("pool_mode", pool_mode, "max", "avg") == "max" else nn.avg_pool
    return pool(x, pool_size, strides, _padding(padding), _layout(data_format))


def pool3d(
    x: Any,
    pool_size: Any,
    strides: Any = (1, 1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    pool_mode: str = "max",
) -> Tensor:
    """The "max" or the "avg" of each window of a batch of volumes."""
    pool = nn.max_pool3d if one_of("pool_mode", pool_mode, "max", "avg") == "max" else nn.avg_pool3d
    return pool(x, pool_size, strides, _padding(padding), _layout(data_format, 3))


def bias_add(x: Any, bias: Any, data_format: str | None = None) -> Any:
    """`x` plus a bias for each channel, or for each element of an item. The bias's own channels come last."""
    x, (*plane, channels) = convert(x), int_shape(bias)
    if plane and len(plane) != len(x.shape) - 2:
        raise ValueError(f"A bias for the shape {x.shape} has one axis or {len(x.shape) - 1}, not {bias.shape}.")
    if first_spatial_axis(data_format) == 2 and len(x.shape) > 2:
        return x + shapes.reshape(bias, [channels, *(plane or [1] * (len(x.shape) - 2))])
    return x + bias if plane else nn.bias_add(x, bias)


def batch_normalization(
    x: Any, mean: Any, var: Any, beta: Any, gamma: Any, axis: int = -1, epsilon: float = 0.001
) -> Tensor:
    """`(x - mean) / sqrt(var + epsilon) * gamma + beta`. For images, vectors lie along `axis`."""
    x = convert(x)
    if x.shape.ndims == 4 and axis in (1, -3):
        mean, var, beta, gamma = (v if v is None else shapes.reshape(v, [-1, 1, 1]) for v in (mean, var, beta, gamma))
    return nn.batch_normalization(x, mean, var, beta, gamma, epsilon)


def normalize_batch_in_training(
    x: Any, gamma: Any, beta: Any, reduction_axes: Sequence[int], epsilon: float = 0.001
) -> Any:
    """`x` normalised by its own moments over some axes, and that mean and variance."""
    x, axes = convert(x), list(reduction_axes)
    if x.shape.ndims == 4 and axes == [0, 1, 2]:
        gamma = constants.ones(x.shape[3:], x.dtype) if gamma is None else gamma
        beta = constants.zeros(x.shape[3:], x.dtype) if beta is None else beta
        return nn.fused_batch_norm(x, gamma, beta, epsilon=epsilon)
    mean, variance = nn.moments(x, axes, keep_dims=True)
    offset, scale = (v if v is None else shapes.reshape(v, shapes.shape(mean)) for v in (beta, gamma))
    normalized = nn.batch_normalization(x, mean, variance, offset, scale, epsilon)
    return normalized, shapes.squeeze(mean, axes), shapes.squeeze(variance, axes)
