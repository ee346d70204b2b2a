"""Layers that sum up each window of an image, channel by channel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, joining, logic
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.constants import zeros_like
from rtensor._engine.ops.dependencies import stop_gradient
from rtensor._engine.ops.normalization import lrn
from rtensor._engine.ops.pooling import avg_pool, max_pool
from rtensor._engine.ops.reductions import cumsum, reduce_sum
from rtensor._engine.ops.windows import slide, window_attrs
from rtensor.caffe._axes import count, image_shape, reshape, shape_of, to_caffe, to_stored
from rtensor.caffe._errors import require
from rtensor.caffe._layers.windows import Kernel, per_axis, unfolded
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site

_LOWEST = float(np.finfo(np.float32).min)


class _Sweep(NamedTuple):
    """The windows of a pooling along one axis."""

    size: int
    window: int
    stride: int
    pad: int
    rounds_up: bool = True

    def starts(self, is_padded: bool) -> range:
        """A last window may hang over the end, unless it would start in the padding."""
        overhang = self.stride - 1 if self.rounds_up else 0
        starts = range(-self.pad, self.size + self.pad + overhang - self.window + 1, self.stride)
        require(len(starts), f"Its window of {self.window} does not fit into {self.size} positions.")
        return starts[:-1] if is_padded and starts[-1] >= self.size else starts


class _Grid:
    """The windows of a pooling along both axes."""

    def __init__(self, sweeps: Sequence[_Sweep]) -> None:
        require(all(sweep.pad < sweep.window for sweep in sweeps), "Its pad must be less than its kernel_size.")
        self.sweeps, self.is_padded = sweeps, any(sweep.pad for sweep in sweeps)
        self.window, self.strides = [sweep.window for sweep in sweeps], [sweep.stride for sweep in sweeps]
        self.axes = [(sweep, sweep.starts(self.is_padded)) for sweep in sweeps]
        self.margins = [(sweep.pad, max(at[-1] + sweep.window - sweep.size, 0)) for sweep, at in self.axes]

    def padded(self, x: Tensor, value: float) -> Tensor:
        margins = [(0, 0), *self.margins, (0, 0)]
        return joining.pad(x, margins, constant_values=value) if any(map(any, margins)) else x


def _maxima(x: Tensor, grid: _Grid) -> Tensor:
    same = [slide(sweep.size, sweep.window, sweep.stride, 1, "SAME") for sweep in grid.sweeps]
    if any(map(any, grid.margins)) and grid.margins == [(span.before, span.after) for span in same]:
        return max_pool(x, grid.window, grid.strides, "SAME")
    return max_pool(grid.padded(x, _LOWEST), grid.window, grid.strides, "VALID")


def _positions_of_maxima(x: Tensor, maxima: Tensor, grid: _Grid) -> Tensor:
    """Within each channel's image, row by row. `MaxPoolGradGrad` reads its third input where the first is largest."""
    height, width = shape_of(x)[2:]
    positions = zeros_like(x) + np.arange(height * width, dtype=np.float32).reshape(height, width, 1)
    attrs = window_attrs(2, "VALID", "NHWC", ksize=grid.window, strides=grid.strides)
    return stop_gradient(apply("MaxPoolGradGrad", grid.padded(x, _LOWEST), maxima, grid.padded(positions, -1), **attrs))


def _means(x: Tensor, grid: _Grid) -> Any:
    """The divisor counts the padding, but not what hangs over beyond it."""
    pooled = avg_pool(grid.padded(x, 0), grid.window, grid.strides, "VALID")
    rows, columns = (
        sweep.window / np.clip(sweep.size + sweep.pad - np.array(at), 1, sweep.window) for sweep, at in grid.axes
    )
    correction = np.outer(rows, columns).astype(np.float32)
    return pooled if np.all(correction == 1) else pooled * correction[..., None]


def _samples(layer: Site, x: Tensor, grid: _Grid) -> Tensor:
    """An element of each window, drawn in proportion to its value; or in TEST, the mean of that draw."""
    require(not grid.is_padded, "STOCHASTIC pooling takes no pad.")
    windows = unfolded(to_caffe(grid.padded(x, 0)), Kernel(grid.window, grid.strides, [0, 0], [1, 1]))
    totals = reduce_sum(windows, 2)
    if not layer.is_training:
        return to_stored(reduce_sum(windows * windows, 2) / logic.where_v2(totals > 0, totals, 1.0))
    thresholds = to_caffe(1 - layer.noise(to_stored(totals))) * totals
    is_reached = casts.cast(cumsum(windows, 2) >= thresholds[:, :, None], float32)
    is_first = logic.equal(cumsum(is_reached, 2) * is_reached, 1)
    return to_stored(reduce_sum(logic.where_v2(is_first, windows, 0.0), 2))


def _pool(layer: Site, x: Tensor, grid: _Grid, settings: Any) -> Any:
    if settings.pool == settings.STOCHASTIC:
        return _samples(layer, x, grid)
    return _maxima(x, grid) if settings.pool == settings.MAX else _means(x, grid)


@layer_type("Pooling")
def pooling(layer: Site, x: Tensor) -> Any:
    """A max pooling can have a second top: the mask, which says where each maximum lies."""
    settings, image = layer.definition.pooling_param, image_shape(x)[2:]
    strides, pads = per_axis(settings, "stride", 2, 1), per_axis(settings, "pad", 2, 0)
    if settings.global_pooling:
        is_plain = per_axis(settings, "kernel_size", 2, 0) + strides + pads == [0, 0, 1, 1, 0, 0]
        require(is_plain, "With global_pooling it takes no kernel_size, stride or pad.")
    window = image if settings.global_pooling else per_axis(settings, "kernel_size", 2)
    rounds_up = settings.round_mode == settings.CEIL and settings.ceil_mode  # the second is the name in forks
    grid = _Grid(list(map(_Sweep, image, window, strides, pads, [rounds_up] * 2)))
    pooled, has_mask = _pool(layer, x, grid, settings), layer.top_count > 1 and settings.pool == settings.MAX
    return [pooled, _positions_of_maxima(x, pooled, grid)] if has_mask else pooled


@layer_type("SPP")
def spatial_pyramid(layer: Site, x: Tensor) -> Any:
    """Poolings into 1, 4, 16 and more bins, side by side."""
    settings, levels = layer.definition.spp_param, []
    require(settings.pyramid_height, "It needs a positive pyramid_height.")
    for bins in (2**level for level in range(settings.pyramid_height)):
        axes = [(size, -(-size // bins)) for size in image_shape(x)[2:]]
        sweeps = [_Sweep(size, window, window, (window * bins - size + 1) // 2) for size, window in axes]
        levels.append(_pool(layer, x, _Grid(sweeps), settings))
    rows = [reshape(level, (shape_of(x)[0], count(shape_of(level)[1:]))) for level in levels]
    return joining.concat(rows, 1) if len(levels) > 1 else levels[0]


@layer_type("LRN")
def local_response_normalization(layer: Site, x: Tensor) -> Any:
    settings, image = layer.definition.lrn_param, image_shape(x)[2:]
    size = settings.local_size
    require(size % 2, f"Its local_size must be odd, not {size}.")
    if settings.norm_region == settings.ACROSS_CHANNELS:
        return lrn(x, size // 2, settings.k, settings.alpha / size, settings.beta)
    means = _means(x * x, _Grid([_Sweep(length, size, 1, size // 2) for length in image]))
    return x * (1 + settings.alpha * means) ** -settings.beta
