"""Layers that slide a window over an image."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, shapes
from rtensor._engine.ops.convolution import conv2d, conv2d_transpose
from rtensor._engine.ops.normalization import lrn
from rtensor._engine.ops.pooling import avg_pool, max_pool
from rtensor._engine.ops.windows import slide
from rtensor.caffe._axes import canonical_axis, count, rank_of, reshape, shape_of
from rtensor.caffe._errors import require, show
from rtensor.caffe._layers.learned import with_bias
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site
from rtensor.nn import depthwise_conv2d_native

_LOWEST = float(np.finfo(np.float32).min)


def _per_axis(settings: Any, field: str, axes: int, default: int | None = None) -> list[int]:
    """A setting that is given once, or for each axis, or as `_h` and `_w`."""
    stem, value = field.removesuffix("_size"), getattr(settings, field)
    given = [value] * settings.HasField(field) if isinstance(value, int) else list(value)
    sides = [f"{stem}_h", f"{stem}_w"]
    if field != "dilation" and any(map(settings.HasField, sides)):
        require(not given and axes == 2, f"{' and '.join(sides)} are for images, and take the place of {field}.")
        given = [getattr(settings, side) for side in sides]
    require(given or default is not None, f"It needs a {field}.")
    require(len(given) in (0, 1, axes), f"It needs one {field}, or one for each of {axes} axes, not {len(given)}.")
    require(field == "pad" or all(given), f"Its {field} must be positive, not {given}.")
    return (given or [default]) * (axes // max(len(given), 1))


class _Kernel(NamedTuple):
    """The settings of a convolution, for the height and the width. A sequence is an image one row high."""

    sizes: list[int]
    strides: list[int]
    pads: list[int]
    dilations: list[int]

    @property
    def extents(self) -> list[int]:
        return [(size - 1) * dilation + 1 for size, dilation in zip(self.sizes, self.dilations, strict=True)]

    @property
    def is_plain(self) -> bool:
        """Whether TensorFlow's depthwise convolution can take it."""
        return self.strides[0] == self.strides[1] and self.dilations == [1, 1]

    @property
    def arguments(self) -> dict[str, Any]:
        padding = [(pad, pad) for pad in (0, *self.pads, 0)] if any(self.pads) else "VALID"
        return {"strides": self.strides, "padding": padding, "dilations": self.dilations}


def _convolution(
    layer: Site, x: Tensor, apply: Callable[[Tensor, Tensor, _Kernel], Tensor], is_transposed: bool
) -> Tensor:
    settings, shape = layer.definition.convolution_param, shape_of(x)
    axis, groups, outputs = canonical_axis(x, settings.axis), settings.group, settings.num_output
    channels, *image = shape[axis:]
    axes = len(image)
    require(axes in (1, 2), f"rtensor convolves one or two axes, but the bottom {show(shape)} has {axes}.")
    require(outputs, "It needs a positive num_output.")
    require(
        groups and channels % groups == outputs % groups == 0,
        f"{groups} groups must divide both {channels} channels and {outputs} outputs.",
    )
    fields = [("kernel_size", None), ("stride", 1), ("pad", 0), ("dilation", 1)]
    kernel = _Kernel(
        *([int(field != "pad")] * (2 - axes) + _per_axis(settings, field, axes, default) for field, default in fields)
    )
    whole, grouped = (channels, outputs) if is_transposed else (outputs, channels)
    order = (*range(2, 2 + axes), 1, 0)
    weights = layer.parameter((whole, grouped // groups, *kernel.sizes[-axes:]), settings.weight_filler, order)
    filters = weights if axes == 2 else shapes.expand_dims(weights, 0)
    x = reshape(x, (count(shape[:axis]), channels, *[1, *image][-2:]))
    if groups == 1:
        result = apply(x, filters, kernel)
    elif groups == channels and not is_transposed and kernel.is_plain:
        result = _convolve_depthwise(x, filters, kernel)
    else:
        pairs = zip(joining.split(x, groups, 3), joining.split(filters, groups, 3), strict=True)
        result = joining.concat([apply(part, own, kernel) for part, own in pairs], 3)
    return reshape(with_bias(layer, result, settings), (*shape[:axis], outputs, *shape_of(result)[-axes:]))


def _convolve(x: Tensor, filters: Tensor, kernel: _Kernel) -> Tensor:
    fits = all(
        size + 2 * pad >= extent for size, pad, extent in zip(shape_of(x)[2:], kernel.pads, kernel.extents, strict=True)
    )
    require(fits, f"Its kernel covers {show(kernel.extents)}, more than the padded image {show(shape_of(x)[2:])}.")
    return conv2d(x, filters, **kernel.arguments)


def _convolve_depthwise(x: Tensor, filters: Tensor, kernel: _Kernel) -> Tensor:
    """One op for all groups, where each is one channel."""
    padded = joining.pad(x, [(pad, pad) for pad in (0, *kernel.pads, 0)]) if any(kernel.pads) else x
    by_channel = shapes.reshape(filters, [*kernel.sizes, shape_of(x)[1], -1])
    return depthwise_conv2d_native(padded, by_channel, [1, *kernel.strides, 1], "VALID")


def _deconvolve(x: Tensor, filters: Tensor, kernel: _Kernel) -> Tensor:
    batch, _, *image = shape_of(x)
    axes = zip(image, kernel.strides, kernel.extents, kernel.pads, strict=True)
    sizes = [(size - 1) * stride + extent - 2 * pad for size, stride, extent, pad in axes]
    require(min(sizes) > 0, f"Its pad leaves nothing of the image {show(image)}.")
    shape = [shapes.shape(x)[0] if batch < 0 else batch, *sizes, filters.shape.as_list()[2]]
    return conv2d_transpose(x, filters, shape, **kernel.arguments)


@layer_type("Convolution")
def convolution(layer: Site, first: Tensor, *others: Tensor) -> list[Tensor]:
    """Every bottom goes through the same filters, to a top of its own."""
    return layer.each(lambda x: _convolution(layer, x, _convolve, is_transposed=False), first, *others)


@layer_type("Deconvolution")
def deconvolution(layer: Site, first: Tensor, *others: Tensor) -> list[Tensor]:
    return layer.each(lambda x: _convolution(layer, x, _deconvolve, is_transposed=True), first, *others)


class _Sweep(NamedTuple):
    """The windows of a pooling along one axis."""

    size: int
    window: int
    stride: int
    pad: int

    def starts(self, is_padded: bool) -> range:
        """Their number rounds up, less a last one that would start in the padding."""
        starts = range(-self.pad, self.size + self.pad - self.window + self.stride, self.stride)
        require(len(starts), f"Its window of {self.window} does not fit into {self.size} positions.")
        return starts[:-1] if is_padded and starts[-1] >= self.size else starts


def _pool(x: Tensor, sweeps: Sequence[_Sweep], is_max: bool) -> Any:
    require(all(sweep.pad < sweep.window for sweep in sweeps), "Its pad must be less than its kernel_size.")
    starts = [sweep.starts(any(sweep.pad for sweep in sweeps)) for sweep in sweeps]
    axes = list(zip(sweeps, starts, strict=True))
    window, strides = [sweep.window for sweep in sweeps], [sweep.stride for sweep in sweeps]
    margins = [(sweep.pad, max(at[-1] + sweep.window - sweep.size, 0)) for sweep, at in axes]
    is_padded = any(map(any, margins))
    if is_max and is_padded:
        same = [slide(sweep.size, sweep.window, sweep.stride, 1, "SAME") for sweep in sweeps]
        if margins == [(span.before, span.after) for span in same]:
            return max_pool(x, window, strides, "SAME")
    if is_padded:
        x = joining.pad(x, [(0, 0), *margins, (0, 0)], constant_values=_LOWEST if is_max else 0)
    pooled = (max_pool if is_max else avg_pool)(x, window, strides, "VALID")
    if is_max:
        return pooled
    # The divisor counts the padding, but not what hangs over beyond it.
    rows, columns = (
        sweep.window / np.clip(sweep.size + sweep.pad - np.array(at), 1, sweep.window) for sweep, at in axes
    )
    correction = np.outer(rows, columns).astype(np.float32)
    return pooled if np.all(correction == 1) else pooled * correction[..., None]


def _image_sizes(x: Tensor) -> tuple[int, ...]:
    require(rank_of(x) == 4, f"Its bottom must have four axes, not the shape {show(shape_of(x))}.")
    return shape_of(x)[2:]


def _is_max(settings: Any) -> bool:
    require(settings.pool != settings.STOCHASTIC, "rtensor has no STOCHASTIC pooling, like Caffe on a CPU.")
    return bool(settings.pool == settings.MAX)


@layer_type("Pooling")
def pooling(layer: Site, x: Tensor) -> Any:
    settings, image = layer.definition.pooling_param, _image_sizes(x)
    strides, pads = _per_axis(settings, "stride", 2, 1), _per_axis(settings, "pad", 2, 0)
    if settings.global_pooling:
        is_plain = _per_axis(settings, "kernel_size", 2, 0) + strides + pads == [0, 0, 1, 1, 0, 0]
        require(is_plain, "With global_pooling it takes no kernel_size, stride or pad.")
    window = image if settings.global_pooling else _per_axis(settings, "kernel_size", 2)
    return _pool(x, list(map(_Sweep, image, window, strides, pads)), _is_max(settings))


@layer_type("SPP")
def spatial_pyramid(layer: Site, x: Tensor) -> Any:
    """Poolings into 1, 4, 16 and more bins, side by side."""
    settings, levels = layer.definition.spp_param, []
    require(settings.pyramid_height, "It needs a positive pyramid_height.")
    for bins in (2**level for level in range(settings.pyramid_height)):
        axes = [(size, -(-size // bins)) for size in _image_sizes(x)]
        sweeps = [_Sweep(size, window, window, (window * bins - size + 1) // 2) for size, window in axes]
        levels.append(_pool(x, sweeps, _is_max(settings)))
    rows = [reshape(level, (shape_of(x)[0], count(shape_of(level)[1:]))) for level in levels]
    return joining.concat(rows, 1) if len(levels) > 1 else levels[0]


@layer_type("LRN")
def local_response_normalization(layer: Site, x: Tensor) -> Any:
    settings, image = layer.definition.lrn_param, _image_sizes(x)
    size = settings.local_size
    require(size % 2, f"Its local_size must be odd, not {size}.")
    if settings.norm_region == settings.ACROSS_CHANNELS:
        return lrn(x, size // 2, settings.k, settings.alpha / size, settings.beta)
    means = _pool(x * x, [_Sweep(length, size, 1, size // 2) for length in image], is_max=False)
    return x * (1 + settings.alpha * means) ** -settings.beta
