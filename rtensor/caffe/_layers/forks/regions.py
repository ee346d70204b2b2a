"""The layers of Fast R-CNN and R-FCN: poolings over regions of interest, and the loss of their boxes."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.dtypes import float32, float64, int32
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, casts, elementary, gathering, joining, logic, shapes
from rtensor._engine.ops.clipping import clip_by_value
from rtensor._engine.ops.dependencies import stop_gradient
from rtensor._engine.ops.reductions import cumsum, reduce_sum
from rtensor.caffe._axes import count, image_shape, require_same_shape, reshape, shape_of, size_in_run
from rtensor.caffe._blob import checked_shape
from rtensor.caffe._errors import require, show
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site


class _Bins(NamedTuple):
    """Along one axis of the image, where the bins start and stop. Each is [regions, bins]."""

    starts: Any
    stops: Any

    @classmethod
    def within(cls, size: int, starts: Tensor, stops: Tensor) -> _Bins:
        return cls(*(casts.cast(clip_by_value(edges, 0, size), int32) for edges in (starts, stops)))


def _columns(rois: Tensor) -> list[Any]:
    """The image, left, top, right and bottom of the regions, each as a column."""
    shape = shape_of(rois)
    require(count(shape[1:]) == 5, f"Its second bottom must have rows of an image and a box, not {show(shape)}.")
    return list(joining.split(reshape(stop_gradient(rois), (shape[0], 5)), 5, 1))


def _rounded(x: Tensor) -> Any:
    """As in C, halves go away from zero."""
    return elementary.sign(x) * elementary.floor(elementary.abs(x) + 0.5)


def _pixels(table: Tensor, images: Tensor, rows: Any, columns: Any, *others: Any) -> Any:
    """For each region, the table's entries at its rows and columns: [regions, rows, columns, channels]."""
    parts = [casts.cast(images, int32)[..., None], rows[:, :, None], columns[:, None], *others]
    zeros = 0 * (parts[1] + parts[2])
    return gathering.gather_nd(table, joining.stack([part + zeros for part in parts], -1))


def _window_maxima(x: Any, axis: int, bins: _Bins) -> tuple[Tensor, list[Tensor]]:
    """The maxima of all windows of 1, 3, 9 and more positions, end to end; and three of them that cover each bin."""
    size, tables, widths = x.shape.as_list()[axis], [x], [1]
    while (step := widths[-1]) * 3 < size:
        length = size - 3 * step + 1
        thirds = [tables[-1][(slice(None),) * axis + (slice(at, at + length),)] for at in (0, step, 2 * step)]
        tables.append(functools.reduce(arithmetic.maximum, thirds))
        widths.append(3 * step)
    origins = np.cumsum([0, *(size - width + 1 for width in widths[:-1])], dtype=np.int32)
    level = reduce_sum(casts.cast((bins.stops - bins.starts)[..., None] >= widths, int32)[..., 1:], -1)
    width, origin = gathering.gather(widths, level), gathering.gather(origins, level)
    last = arithmetic.maximum(bins.stops - width, 0)
    places = [origin + arithmetic.minimum(bins.starts + part * width, last) for part in range(3)]
    return joining.concat(tables, axis), places


@layer_type("ROIPooling", labels=[1])
def roi_pooling(layer: Site, x: Tensor, rois: Tensor) -> Any:
    """The maxima in a grid of bins over each region. A bin outside the image gives 0."""
    settings, (_, channels, height, width) = layer.definition.roi_pooling_param, image_shape(x)
    require(settings.pooled_h and settings.pooled_w, "It needs a positive pooled_h and pooled_w.")
    checked_shape((channels, settings.pooled_h, settings.pooled_w))

    def bins(first: Tensor, last: Tensor, parts: int, size: int) -> _Bins:
        first, last = (_rounded(edge * settings.spatial_scale) for edge in (first, last))
        edges = arithmetic.maximum(last - first + 1, 1) / parts * np.arange(parts + 1, dtype=np.float32)
        return _Bins.within(size, first + elementary.floor(edges[:, :-1]), first + elementary.ceil(edges[:, 1:]))

    images, left, top, right, bottom = _columns(rois)
    down, across = bins(top, bottom, settings.pooled_h, height), bins(left, right, settings.pooled_w, width)
    table, columns = _window_maxima(x, 2, across)
    table, rows = _window_maxima(table, 1, down)
    maxima = functools.reduce(arithmetic.maximum, (_pixels(table, images, y, x) for y in rows for x in columns))
    is_filled = (down.stops > down.starts)[:, :, None] & (across.stops > across.starts)[:, None]
    return logic.where_v2(is_filled[..., None], maxima, 0.0)


@layer_type("PSROIPooling", labels=[1])
def position_sensitive_roi_pooling(layer: Site, x: Tensor, rois: Tensor) -> Any:
    """The means in a grid of bins over each region, where each bin reads channels of its own."""
    settings, (_, channels, height, width) = layer.definition.psroi_pooling_param, image_shape(x)
    parts, outputs, scale = settings.group_size, settings.output_dim, settings.spatial_scale
    require(min(parts, outputs, scale) > 0, "It needs a positive group_size, output_dim and spatial_scale.")
    require(channels == outputs * parts**2, f"Its bottom needs {outputs * parts**2} channels, not {channels}.")

    def bins(first: Tensor, last: Tensor, size: int) -> _Bins:
        start, stop = _rounded(first) * scale, (_rounded(last) + 1) * scale
        edges = arithmetic.maximum(stop - start, 0.1) / parts * np.arange(parts + 1, dtype=np.float32) + start
        return _Bins.within(size, elementary.floor(edges[:, :-1]), elementary.ceil(edges[:, 1:]))

    images, left, top, right, bottom = _columns(rois)
    down, across = bins(top, bottom, height), bins(left, right, width)
    by_bin = shapes.transpose(shapes.reshape(x, [-1, height, width, outputs, parts**2]), [0, 1, 2, 4, 3])
    # The sums of all above and to the left. Their differences would lose too many digits in float32.
    padded = joining.pad(casts.cast(by_bin, float64), [(0, 0), (1, 0), (1, 0), (0, 0), (0, 0)])
    sums, own = cumsum(cumsum(padded, 1), 2), np.arange(parts**2).reshape(parts, parts)
    a, b, c, d = (_pixels(sums, images, rows, columns, own) for rows in down for columns in across)
    areas = (down.stops - down.starts)[:, :, None] * (across.stops - across.starts)[:, None]
    return casts.cast((d - c) - (b - a), float32) / casts.cast(arithmetic.maximum(areas, 1), float32)[..., None]


@layer_type("SmoothL1Loss", labels=[2, 3])
def smooth_l1_loss(layer: Site, x: Tensor, targets: Tensor, *weights: Tensor) -> Any:
    """Quadratic near zero, and linear beyond. A third bottom weighs the differences, and a fourth their losses."""
    require(len(weights) <= 2, f"It cannot take {len(weights) + 2} bottoms.")
    require_same_shape(x, targets, *weights)
    sharpness, (inside, outside, *_) = layer.definition.smooth_l1_loss_param.sigma**2, (*weights, 1, 1)
    require(sharpness, "Its sigma cannot be 0.")
    errors = elementary.abs((x - targets) * inside)
    losses = logic.where_v2(errors < 1 / sharpness, errors * errors * (sharpness / 2), errors - 0.5 / sharpness)
    return reduce_sum(losses * outside) / size_in_run(x, [0])
