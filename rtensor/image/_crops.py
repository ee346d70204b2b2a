"""Cutting boxes out of images and resizing them, as detectors do."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.core.dtypes import REAL, float32, int32
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import one_of
from rtensor._engine.ops import arithmetic, constants, elementary, gathering, joining, logic, shapes
from rtensor._engine.ops.build import apply, either
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.clipping import clip_by_value


def _sampled_places(start: Tensor, end: Tensor, count: Tensor, size: Tensor) -> Tensor:
    """For each box, `count` places along an axis of `size` pixels. A lone one is in the middle."""
    last, gaps = cast(size - 1, float32), cast(count - 1, float32)
    spread = start * last + cast(constants.range(count), float32) * arithmetic.div_no_nan((end - start) * last, gaps)
    return logic.where_v2(count > 1, spread, 0.5 * (start + end) * last)


def _crop_and_resize(images: Tensor, boxes: Tensor, sources: Tensor, size: Tensor, **attrs: Any) -> Tensor:
    _, height, width, channels = joining.unstack(shapes.shape(images), 4)
    top, left, bottom, right = joining.split(boxes, 4, 1)
    y = _sampled_places(top, bottom, size[0], height)[:, :, None]
    x = _sampled_places(left, right, size[1], width)[:, None, :]
    last_y, last_x = cast(height - 1, float32), cast(width - 1, float32)
    is_inside = (y >= 0) & (y <= last_y) & (x >= 0) & (x <= last_x)
    y, x, pixels = clip_by_value(y, 0, last_y), clip_by_value(x, 0, last_x), shapes.reshape(images, [-1, channels])

    def at(row: Tensor, column: Tensor) -> Tensor:
        offsets = (sources[:, None, None] * height + cast(row, int32)) * width + cast(column, int32)
        return cast(gathering.gather(pixels, offsets), float32)

    def between(place: Tensor, value_at: Callable[[Tensor], Tensor]) -> Any:
        before = value_at(floor := elementary.floor(place))
        return before + (value_at(elementary.ceil(place)) - before) * (place - floor)[..., None]

    if attrs["method"] == "nearest":
        crops = at(y + 0.5, x + 0.5)
    else:
        crops = between(y, lambda row: between(x, functools.partial(at, row)))
    crops = logic.where_v2(is_inside[..., None], crops, attrs["extrapolation_value"])
    crops.set_shape([None, *(size._static.entries() or [None] * 2), images._dims and images._dims[-1]])
    return crops


register(OpDef(
    "CropAndResize", ("image", Input("boxes", float32), Input("box_ind", int32), Input("crop_size", int32)),
    outputs=(float32,), dtypes=REAL, attrs={"method": attr.string("bilinear"), "extrapolation_value": attr.float(0.0)},
    output_names=("crops",), decompose=_crop_and_resize,
))  # fmt: skip


def crop_and_resize(
    image: Any,
    boxes: Any,
    box_ind: Any = None,
    crop_size: Any = None,
    method: str = "bilinear",
    extrapolation_value: float = 0,
    name: str | None = None,
    box_indices: Any = None,
) -> Tensor:
    """Each box, from the image that `box_ind` names. A box is y and x of two corners, as fractions of the image."""
    sources = either("box_indices", box_indices, "box_ind", box_ind)
    method, outside = one_of("method", method, "bilinear", "nearest"), float(extrapolation_value)
    return apply(
        "CropAndResize", image, boxes, sources, crop_size, name=name, method=method, extrapolation_value=outside
    )
