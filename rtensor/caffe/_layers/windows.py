"""Layers that slide a kernel over a sequence, an image or a volume."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import gathering, joining, shapes
from rtensor._engine.ops.convolution import conv2d, conv2d_transpose, conv3d, conv3d_transpose
from rtensor.caffe._axes import canonical_axis, count, move_to_end, rank_of, reshape, shape_of, to_caffe, to_stored
from rtensor.caffe._errors import require, show
from rtensor.caffe._layers.learned import with_bias
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site
from rtensor.nn import depthwise_conv2d_native


def per_axis(settings: Any, field: str, axes: int, default: int | None = None) -> list[int]:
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


class Kernel(NamedTuple):
    """The settings of a convolution, for each axis that it slides along."""

    sizes: list[int]
    strides: list[int]
    pads: list[int]
    dilations: list[int]

    @classmethod
    def of(cls, settings: Any, axes: int) -> Kernel:
        fields = [("kernel_size", None), ("stride", 1), ("pad", 0), ("dilation", 1)]
        return cls(*(per_axis(settings, field, axes, default) for field, default in fields))

    @property
    def extents(self) -> list[int]:
        return [(size - 1) * dilation + 1 for size, dilation in zip(self.sizes, self.dilations, strict=True)]

    @property
    def is_plain(self) -> bool:
        """Whether TensorFlow's depthwise convolution can take it."""
        return self.dilations == [1, 1] and self.strides[0] == self.strides[1]

    @property
    def margins(self) -> list[tuple[int, int]]:
        """For a tensor with the channels last."""
        return [(pad, pad) for pad in (0, *self.pads, 0)]

    @property
    def arguments(self) -> dict[str, Any]:
        """Only TensorFlow's convolutions of images can pad."""
        padding = self.margins if any(self.pads) and len(self.pads) == 2 else "VALID"
        return {"strides": self.strides, "padding": padding, "dilations": self.dilations}

    def require_fit(self, image: Sequence[int]) -> None:
        fits = all(size + 2 * pad >= extent for size, pad, extent in zip(image, self.pads, self.extents, strict=True))
        require(fits, f"Its kernel covers {show(self.extents)}, more than the padded image {show(image)}.")


def _image_of(x: Tensor) -> list[int]:
    """The sizes between the batch and the channels, which are last."""
    return x.shape.as_list()[1:-1]  # type: ignore[return-value]


def _convolution(
    layer: Site, x: Tensor, apply: Callable[[Tensor, Tensor, Kernel], Tensor], is_transposed: bool
) -> Tensor:
    settings, shape = layer.definition.convolution_param, shape_of(x)
    axis, groups, outputs = canonical_axis(x, settings.axis), settings.group, settings.num_output
    channels, *image = shape[axis:]
    axes = len(image)
    require(axes in (1, 2, 3), f"rtensor convolves up to three axes, but the bottom {show(shape)} has {axes}.")
    require(outputs, "It needs a positive num_output.")
    require(
        groups and channels % groups == outputs % groups == 0,
        f"{groups} groups must divide both {channels} channels and {outputs} outputs.",
    )
    kernel = Kernel.of(settings, axes)
    whole, grouped = (channels, outputs) if is_transposed else (outputs, channels)
    order = (*range(2, 2 + axes), 1, 0)
    filters = layer.parameter((whole, grouped // groups, *kernel.sizes), settings.weight_filler, order)
    if axes == 1:  # a sequence is an image one row high
        kernel = Kernel(*([first, *own] for first, own in zip((1, 1, 0, 1), kernel, strict=True)))
        filters, image = shapes.expand_dims(filters, 0), [1, *image]
    x = move_to_end(reshape(x, (count(shape[:axis]), channels, *image)), 1)
    if groups == 1:
        result = apply(x, filters, kernel)
    elif groups == channels and not is_transposed and kernel.is_plain:
        result = _convolve_depthwise(x, filters, kernel)
    else:
        pairs = zip(joining.split(x, groups, -1), joining.split(filters, groups, -1), strict=True)
        result = joining.concat([apply(part, own, kernel) for part, own in pairs], -1)
    result = with_bias(layer, result, settings)
    if axes == 3:  # only blobs of four axes are stored with the channels last
        result = shapes.transpose(result, [0, 4, 1, 2, 3])
    return reshape(result, (*shape[:axis], outputs, *shape_of(result)[-axes:]))


def _padded(x: Tensor, kernel: Kernel) -> Tensor:
    return joining.pad(x, kernel.margins) if any(kernel.pads) else x


def _convolve(x: Tensor, filters: Tensor, kernel: Kernel) -> Tensor:
    kernel.require_fit(_image_of(x))
    if rank_of(x) == 4:
        return conv2d(x, filters, **kernel.arguments)
    return conv3d(_padded(x, kernel), filters, **kernel.arguments)


def _convolve_depthwise(x: Tensor, filters: Tensor, kernel: Kernel) -> Tensor:
    """One op for all groups, where each is one channel."""
    by_channel = shapes.reshape(filters, [*kernel.sizes, shape_of(x)[1], -1])
    return depthwise_conv2d_native(_padded(x, kernel), by_channel, [1, *kernel.strides, 1], "VALID")


def _deconvolve(x: Tensor, filters: Tensor, kernel: Kernel) -> Tensor:
    batch, image = shape_of(x)[0], _image_of(x)
    axes = zip(image, kernel.strides, kernel.extents, kernel.pads, strict=True)
    sizes = [(size - 1) * stride + extent - 2 * pad for size, stride, extent, pad in axes]
    require(min(sizes) > 0, f"Its pad leaves nothing of the image {show(image)}.")
    items, outputs = shapes.shape(x)[0] if batch < 0 else batch, filters.shape.as_list()[-2]
    if rank_of(x) == 4:
        return conv2d_transpose(x, filters, [items, *sizes, outputs], **kernel.arguments)
    ends = list(zip(sizes, kernel.pads, strict=True))
    whole = conv3d_transpose(x, filters, [items, *(size + 2 * pad for size, pad in ends), outputs], **kernel.arguments)
    return whole[(slice(None), *(slice(pad, pad + size) for size, pad in ends))]


@layer_type("Convolution")
def convolution(layer: Site, first: Tensor, *others: Tensor) -> list[Tensor]:
    """Every bottom goes through the same filters, to a top of its own."""
    return layer.each(lambda x: _convolution(layer, x, _convolve, is_transposed=False), first, *others)


@layer_type("Deconvolution")
def deconvolution(layer: Site, first: Tensor, *others: Tensor) -> list[Tensor]:
    return layer.each(lambda x: _convolution(layer, x, _deconvolve, is_transposed=True), first, *others)


def unfolded(x: Tensor, kernel: Kernel) -> Tensor:
    """From (..., *image) to (..., elements of a window, *windows), both in Caffe's order of axes."""
    first = rank_of(x) - len(kernel.sizes)
    leading, image = [-1 if size is None else size for size in x.shape.as_list()[:first]], x.shape.as_list()[first:]
    kernel.require_fit(image)  # type: ignore[arg-type]
    x = joining.pad(x, [(pad, pad) for pad in [0] * first + kernel.pads])
    for axis, (extent, stride, dilation) in enumerate(
        zip(kernel.extents, kernel.strides, kernel.dilations, strict=True)
    ):
        at = first + 2 * axis
        starts = np.arange(0, (x.shape.as_list()[at] or 0) - extent + 1, stride)
        x = gathering.gather(x, np.add.outer(np.arange(0, extent, dilation), starts), axis=at)
    x = shapes.transpose(x, [*range(first), *range(first, rank_of(x), 2), *range(first + 1, rank_of(x), 2)])
    return shapes.reshape(x, [*leading, count(kernel.sizes), *x.shape.as_list()[-len(image) :]])


@layer_type("Im2col")
def image_to_columns(layer: Site, x: Tensor) -> Tensor:
    """The elements of each window, as channels."""
    settings, shape = layer.definition.convolution_param, shape_of(x)
    axis = canonical_axis(x, settings.axis)
    axes = len(shape) - axis - 1
    require(axes, f"Its bottom {show(shape)} has no axis after the channels.")
    windows = to_stored(unfolded(to_caffe(x), kernel := Kernel.of(settings, axes)))
    return reshape(windows, (*shape[:axis], count([shape[axis], *kernel.sizes]), *shape_of(windows)[-axes:]))
