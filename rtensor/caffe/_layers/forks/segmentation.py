"""The layers of SegNet, ENet, DeepLab and PSPNet."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import int32
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, constants, elementary, gathering, logic, segments, shapes
from rtensor._engine.ops.dependencies import stop_gradient
from rtensor._engine.ops.normalization import moments
from rtensor.caffe._axes import image_shape, require_same_shape, reshape, shape_of
from rtensor.caffe._blob import checked_shape
from rtensor.caffe._definitions import keeps_statistics
from rtensor.caffe._errors import require, show
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site
from rtensor.image import resize_bilinear, resize_nearest_neighbor

_SEGNET_EPSILON = 1e-9


def _upsampled_sizes(settings: Any, height: int, width: int) -> list[int]:
    if settings.HasField("upsample_h") or settings.HasField("upsample_w"):
        sizes = [settings.upsample_h, settings.upsample_w]
    else:
        by_axis = settings.HasField("scale_h") or settings.HasField("scale_w")
        down, across = (settings.scale_h, settings.scale_w) if by_axis else (settings.scale, settings.scale)
        sizes = [height * down - settings.pad_out_h, width * across - settings.pad_out_w]
    require(min(sizes) > 0, "It needs a positive scale, or both scale_h and scale_w, or upsample_h and upsample_w.")
    return sizes


@layer_type("Upsample", labels=[1])
def upsample(layer: Site, x: Tensor, mask: Tensor | None = None) -> Any:
    """Zeros, with each value where a pooling's mask says that it came from. Without a mask, pixels are repeated."""
    _, channels, *image = image_shape(x)
    height, width = _upsampled_sizes(layer.definition.upsample_param, *image)
    checked_shape((channels, height, width))
    if mask is None:
        return resize_nearest_neighbor(x, [height, width], half_pixel_centers=True)
    require_same_shape(x, mask)
    batch, area = shapes.shape(x)[0], height * width
    pixels = gathering.gather(constants.range(area), casts.cast(mask, int32))  # one beyond the top fails the run
    places = (shapes.reshape(constants.range(batch), [-1, 1, 1, 1]) * area + pixels) * channels + np.arange(channels)
    # Windows that overlap can name one place. The last of them gives its value, and all get its gradient.
    size, order = batch * area * channels, shapes.reshape(constants.range(shapes.size(x)), shapes.shape(x))
    is_last = logic.equal(gathering.gather(segments.unsorted_segment_max(order, places, size), places), order)
    values = logic.where_v2(is_last, x, x - stop_gradient(x))
    return shapes.reshape(gathering.unsorted_segment_sum(values, places, size), [-1, height, width, channels])


@layer_type("Interp")
def interp(layer: Site, x: Tensor, model: Tensor | None = None) -> Any:
    """Bilinear resizing that keeps the corners in place. A second bottom gives the height and the width."""
    settings, (_, _, *image) = layer.definition.interp_param, image_shape(x)
    start, stops = -settings.pad_beg, [size + settings.pad_end for size in image]
    fits = max(settings.pad_beg, settings.pad_end) <= 0 and start < min(stops)
    require(fits, f"Its pad_beg and pad_end can only crop, and must leave something of the image {show(image)}.")
    shrink, zoom = settings.shrink_factor, settings.zoom_factor
    require(min(shrink, zoom) > 0, "Its shrink_factor and zoom_factor must be positive.")
    require(model is not None or not settings.use_blob_size, "With use_blob_size it needs a second bottom.")
    factors = settings.HasField("shrink_factor") + settings.HasField("zoom_factor")
    if model is not None:
        sizes = list(image_shape(model)[2:])
    elif factors == 1 or (factors == 2 and not (settings.height and settings.width)):
        sizes = [(stop - start - 1) // shrink * zoom + 1 for stop in stops]
    else:
        sizes = [settings.height, settings.width]
    require(min(sizes) > 0, "It needs a zoom_factor, a shrink_factor, or a positive height and width.")
    checked_shape(tuple(sizes))
    return resize_bilinear(x[:, start : stops[0], start : stops[1]], sizes, align_corners=True)


def _segnet_bn(layer: Site, x: Tensor, shape: tuple[int, ...]) -> list[Tensor]:
    settings = layer.definition.bn_param
    scale, shift = (layer.parameter(shape, filler) for filler in (settings.scale_filler, settings.shift_filler))
    if settings.bn_mode == settings.INFERENCE:
        return [x * scale + shift]
    mean, variance = moments(x, [0, 1, 2], keepdims=True)
    y = (x - mean) * (elementary.rsqrt(variance + _SEGNET_EPSILON) * scale) + shift
    return [y, stop_gradient(mean), stop_gradient(variance)]


def _pspnet_bn(layer: Site, x: Tensor, shape: tuple[int, ...]) -> list[Tensor]:
    settings = layer.definition.bn_param
    scale, shift = (layer.parameter(shape, filler) for filler in (settings.slope_filler, settings.bias_filler))
    starts = [type(settings.bias_filler)(value=value) for value in (0, float(settings.frozen))]
    mean, variance = stored = [stop_gradient(layer.parameter(shape, start)) for start in starts]
    if layer.is_training and not settings.frozen:
        mean, variance = moments(x, [0, 1, 2], keepdims=True)
        for index, old, new in zip((2, 3), stored, (mean, variance), strict=True):
            layer.update(index, old * settings.momentum + new * (1 - settings.momentum))
    return [(x - mean) * (elementary.rsqrt(variance + settings.eps) * scale) + shift]


@layer_type("BN")
def batch_norm(layer: Site, x: Tensor) -> list[Tensor]:
    """Batch normalisation with a scale and a shift. PSPNet's also keeps a mean and a variance; SegNet's does not."""
    shape = shape_of(x)
    require(2 <= len(shape) <= 4, f"Its bottom must have two to four axes, not the shape {show(shape)}.")
    formula = _pspnet_bn if keeps_statistics(layer.definition) else _segnet_bn
    y, *statistics = formula(layer, reshape(x, (*shape, 1, 1)[:4]), (1, shape[1], 1, 1))
    return [reshape(y, shape), *statistics]
