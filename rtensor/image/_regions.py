"""Random crops around objects, and outlines of boxes. A box is top, left, bottom and right, from 0 to 1."""

from __future__ import annotations

from typing import Any, NamedTuple

from rtensor._engine.core.dtypes import float32, int32
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, dependencies, elementary, joining, logic, shapes
from rtensor._engine.ops.arithmetic import maximum, minimum
from rtensor._engine.ops.assertions import require
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.gathering import gather
from rtensor._engine.ops.random import random_uniform
from rtensor._engine.ops.reductions import reduce_any, reduce_max, reduce_prod
from rtensor._engine.ops.seeds import salted

#: Red, green, blue and alpha, for one box after another.
_COLOURS = [
    [1, 1, 0, 1], [0, 0, 1, 1], [1, 0, 0, 1], [0, 1, 0, 1], [0.5, 0, 0.5, 1],
    [0.5, 0.5, 0, 1], [0.5, 0, 0, 1], [0, 0, 0.5, 1], [0, 1, 1, 1], [1, 0, 1, 1],
]  # fmt: skip


class SampleDistortedBoundingBoxV2(NamedTuple):
    begin: Tensor
    size: Tensor
    bboxes: Tensor


def _candidates(whole: Tensor, fractions: Tensor, ratios: Any, areas: Any) -> tuple[Any, Any, Any]:
    """From four random fractions each: the corners of some crops, their sizes, and whether their area is in range."""
    for_ratio, for_height, *for_corner = joining.unstack(fractions, 4, 1)
    ratio, (least, most) = ratios[0] + for_ratio * (ratios[1] - ratios[0]), (x * reduce_prod(whole) for x in areas)
    highest = minimum(minimum(elementary.rint(elementary.sqrt(most / ratio)), whole[0]), (whole[1] + 0.499) // ratio)
    lowest = minimum(elementary.rint(elementary.sqrt(least / ratio)), highest)
    height = lowest + elementary.floor(for_height * (highest - lowest + 1))
    sizes = joining.stack([height, elementary.rint(height * ratio)], 1)
    area = reduce_prod(sizes, 1)
    corners = elementary.floor(joining.stack(for_corner, 1) * (whole - sizes + 1))
    return corners, sizes, (area >= maximum(least, 1)) & (area <= most)


def sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: int | None = None,
    seed2: int | None = None,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> SampleDistortedBoundingBoxV2:
    """A random crop that has enough of one of the boxes, as arguments for `tf.slice` and as a box.

    If no attempt succeeds, it is the whole image.
    """
    ratios, areas = aspect_ratio_range or (0.75, 1.33), area_range or (0.05, 1.0)
    if not (min(ratios) > 0 and 0 < areas[0] <= areas[1] <= 1):
        raise ValueError(f"Ratios must be above 0, and areas rise within (0, 1], but got {ratios} and {areas}.")
    with name_scope(name, "sample_distorted_bounding_box"):
        image_size = convert(image_size)
        whole, boxes = cast(image_size[:2], float32), shapes.reshape(convert(bounding_boxes, float32), [-1, 4])
        has_boxes = shapes.size(boxes) > 0
        check = require(has_boxes | bool(use_image_if_no_bounding_boxes), ["There are no bounding boxes."], 1)
        boxes = joining.concat([dependencies.after([check], boxes), cast(~has_boxes, float32) * [[0.0, 0, 1, 1]]], 0)
        starts, ends = (elementary.floor(half * whole) for half in joining.split(boxes, 2, 1))
        seed = salted(seed or 0, str(seed2)) if seed or seed2 else None
        corners, sizes, fits = _candidates(whole, random_uniform([max_attempts or 100, 4], seed=seed), ratios, areas)
        shared = minimum((corners + sizes)[:, None], ends) - maximum(corners[:, None], starts)
        area = reduce_prod(ends - starts, 1)
        fits &= reduce_any((area >= 1) & (reduce_prod(maximum(shared, 0), 2) >= min_object_covered * area), 1)
        first = logic.where(joining.concat([fits, [True]], 0))[0, 0]
        corner = gather(joining.concat([corners, [[0.0, 0.0]]], 0), first)
        size = gather(joining.concat([sizes, [whole]], 0), first)
        begin, extent = (
            cast(joining.concat([x, [last]], 0), image_size.dtype) for x, last in ((corner, 0.0), (size, -1.0))
        )
        box = shapes.reshape(joining.stack([corner, corner + size]) / whole, [1, 1, 4])
        return SampleDistortedBoundingBoxV2(shapes.reshape(begin, [3]), shapes.reshape(extent, [3]), box)


def draw_bounding_boxes(images: Any, boxes: Any, name: str | None = None, colors: Any = None) -> Tensor:
    """A batch of images, with an outline of each of their boxes. Later boxes are drawn over earlier ones."""
    with name_scope(name, "DrawBoundingBoxes", [images, boxes]):
        images, boxes = convert(images), convert(boxes, float32)
        sizes = shapes.shape(images)
        palette = convert(_COLOURS if colors is None else colors, float32)[:, : sizes[3]]
        if colors is None:  # on grey images, every box is white
            palette = logic.where_v2(sizes[3] > 1, palette, 1.0)

        def lines(axis: int) -> tuple[Tensor, Tensor]:
            """For each box and each place on an axis: whether that lies on an edge, and whether between the edges."""
            start, end = (
                cast(boxes[..., n, None] * cast(sizes[axis + 1] - 1, float32), int32) for n in (axis, axis + 2)
            )
            places = constants.range(sizes[axis + 1])
            is_within = (places >= start) & (places <= end)
            return is_within & (logic.equal(places, start) | logic.equal(places, end)), is_within

        (row_edges, rows), (column_edges, columns) = lines(0), lines(1)
        is_drawn = (row_edges[..., None] & columns[..., None, :]) | (rows[..., None] & column_edges[..., None, :])
        numbers = constants.range(shapes.shape(boxes)[1])[:, None, None]
        last = reduce_max(logic.where_v2(is_drawn, numbers, -1), 1)
        colours = cast(gather(palette, last % shapes.shape(palette)[0]), images.dtype)
        return logic.where_v2(last[..., None] >= 0, colours, images)
