"""Layers that move numbers about, and change none."""

from __future__ import annotations

import itertools
from typing import Any

from rtensor._engine.core.dtypes import int32
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, gathering, joining
from rtensor.caffe._axes import agree, canonical_axis, count, rank_of, reshape, shape_of, stored_axis
from rtensor.caffe._errors import require, show
from rtensor.caffe._memory import stored_order
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site


def _axis_or_older(x: Tensor, settings: Any, older: str) -> int:
    require(not (settings.HasField("axis") and settings.HasField(older)), f"Give axis or {older}, not both.")
    return canonical_axis(x, getattr(settings, older) if settings.HasField(older) else settings.axis)


@layer_type("Split")
def split(layer: Site, x: Tensor) -> list[Tensor]:
    return [x] * max(layer.top_count, 1)


@layer_type("Silence")
def silence(layer: Site, first: Tensor, *others: Tensor) -> list[Tensor]:
    return []


@layer_type("Concat")
def concat(layer: Site, first: Tensor, *others: Tensor) -> Tensor:
    axis, shape = _axis_or_older(first, layer.definition.concat_param, "concat_dim"), shape_of(first)
    for other in map(shape_of, others):
        fits = agree((*shape[:axis], -1, *shape[axis + 1 :]), other)
        require(fits, f"Its bottoms {show(shape)} and {show(other)} differ in more than axis {axis}.")
    return joining.concat([first, *others], stored_axis(first, axis))


@layer_type("Slice")
def slice_up(layer: Site, x: Tensor) -> Any:
    settings, parts = layer.definition.slice_param, max(layer.top_count, 1)
    axis = _axis_or_older(x, settings, "slice_dim")
    size = shape_of(x)[axis]
    if not settings.slice_point:
        require(size < 0 or size % parts == 0, f"It cannot cut {size} entries evenly into {parts} tops.")
        return joining.split(x, parts, stored_axis(x, axis))
    sizes = [stop - start for start, stop in itertools.pairwise([0, *settings.slice_point])]
    fits = len(sizes) == parts - 1 and min(sizes) > 0 and not 0 <= size < sum(sizes)
    require(fits, f"For {parts} tops it needs {parts - 1} rising values of slice_point, within {size}.")
    return joining.split(x, [*sizes, -1], stored_axis(x, axis))


@layer_type("Tile")
def tile(layer: Site, x: Tensor) -> Tensor:
    settings = layer.definition.tile_param
    require(settings.tiles > 0, "It needs a positive number of tiles.")
    axis = stored_axis(x, settings.axis)
    return joining.tile(x, [settings.tiles if other == axis else 1 for other in range(rank_of(x))])


@layer_type("BatchReindex", labels=[1])
def batch_reindex(layer: Site, x: Tensor, indices: Tensor) -> Tensor:
    """The items that the second bottom numbers, in its order."""
    require(rank_of(x) and rank_of(indices) == 1, "It needs a batch, and indices with one axis.")
    return gathering.gather(x, casts.cast(indices, int32))


@layer_type("Flatten")
def flatten(layer: Site, x: Tensor) -> Tensor:
    settings, shape = layer.definition.flatten_param, shape_of(x)
    start, stop = canonical_axis(x, settings.axis), canonical_axis(x, settings.end_axis) + 1
    require(start <= stop, "Its end_axis lies before its axis.")
    return reshape(x, (*shape[:start], count(shape[start:stop]), *shape[stop:]))


@layer_type("Reshape")
def reshape_part(layer: Site, x: Tensor) -> Tensor:
    """A size of 0 is copied from the bottom, and one of -1 is inferred."""
    settings, shape = layer.definition.reshape_param, shape_of(x)
    start = settings.axis if settings.axis >= 0 else len(shape) + settings.axis + 1
    stop = len(shape) if settings.num_axes == -1 else start + settings.num_axes
    asked = list(settings.shape.dim)
    complaint = f"It cannot give the shape {asked} to the axes from {start} of the bottom {show(shape)}."
    require(0 <= start <= stop <= len(shape) and 0 not in asked[len(shape) - start :], complaint)
    require(asked.count(-1) <= 1 and min(asked, default=0) >= -1, complaint)
    sizes = [*shape[:start], *(size or shape[axis] for axis, size in enumerate(asked, start)), *shape[stop:]]
    if -1 not in shape or sizes.count(-1) > 1:  # a batch of unknown size is on both sides, and cancels
        have, given = (count([abs(size) for size in side]) for side in (shape, sizes))
        require(given and have % given == 0 if -1 in asked else have == given, complaint)
        if -1 in asked:
            sizes[start + asked.index(-1)] = have // given
    return reshape(x, sizes)


@layer_type("Crop")
def crop(layer: Site, x: Tensor, model: Tensor) -> Any:
    """From `axis` on, the first bottom is cut to the shape of the second."""
    settings, shape, wanted = layer.definition.crop_param, shape_of(x), shape_of(model)
    start = canonical_axis(x, settings.axis)
    offsets = list(settings.offset) or [0]
    offsets *= len(shape) - start if len(offsets) == 1 else 1
    require(start + len(offsets) == len(shape), f"It needs one offset, or one for each axis from {start} on.")
    complaint = f"It cannot cut {show(wanted)} out of {show(shape)} at the offsets {offsets}."
    require(len(wanted) == len(shape), complaint)
    cuts = {axis: slice(offset, offset + wanted[axis]) for axis, offset in enumerate(offsets, start)}
    require(all(0 <= cut.stop <= shape[axis] for axis, cut in cuts.items()), complaint)
    return x[tuple(cuts.get(axis, slice(None)) for axis in stored_order(len(shape)))]
