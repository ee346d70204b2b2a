"""A window of each image at a place of its own."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.dtypes import float32, int32
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, logic, random, reductions, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.clipping import clip_by_value
from rtensor._engine.ops.gathering import gather


def _noise(images: Tensor, shape: Tensor, is_uniform: bool) -> Any:
    """Within the range of each image; or else, like the values of each of its channels."""
    axes = [1, 2, 3] if is_uniform else [1, 2]
    low, high = reductions.reduce_min(images, axes, True), reductions.reduce_max(images, axes, True)
    if is_uniform:
        return low + (high - low) * random.random_uniform(shape)
    mean, deviation = reductions.reduce_mean(images, axes, True), reductions.reduce_std(images, axes, True)
    return clip_by_value(mean + deviation * random.random_normal(shape), low, high)


def extract_glimpse(
    input: Any,
    size: Any,
    offsets: Any,
    centered: bool = True,
    normalized: bool = True,
    uniform_noise: bool = True,
    name: str | None = None,
) -> Tensor:
    """Windows of one `size`, each around its row and column in `offsets`. What lies outside an image is noise."""
    with name_scope(name, "ExtractGlimpse", [input, size, offsets]):
        images, size, offsets = convert(input, float32), convert(size, int32), convert(offsets, float32)
        images.shape.assert_has_rank(4)
        sides = shapes.shape(images)[1:3]
        middles = offsets * cast(sides, float32) if normalized else offsets
        middles = (middles + cast(sides, float32)) / 2 if centered else middles
        corners = cast(middles - cast(size, float32) / 2, int32)
        rows, columns = (corners[:, n, None] + constants.range(size[n]) for n in (0, 1))
        kept = [clip_by_value(places, 0, sides[n] - 1) for n, places in enumerate((rows, columns))]
        windows = gather(gather(images, kept[0], axis=1, batch_dims=1), kept[1], axis=2, batch_dims=1)
        is_inside = logic.equal(rows, kept[0])[:, :, None, None] & logic.equal(columns, kept[1])[:, None, :, None]
        return logic.where_v2(is_inside, windows, _noise(images, shapes.shape(windows), uniform_noise))
