"""TensorFlow 2's projective transform, which Keras's layers that rotate, zoom and shift images leave in a model."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.core.dtypes import REAL, float32, int32
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import one_of
from rtensor._engine.ops import constants, joining
from rtensor._engine.ops.arithmetic import maximum
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.clipping import clip_by_value
from rtensor._engine.ops.elementary import floor, sign
from rtensor._engine.ops.gathering import gather
from rtensor._engine.ops.logic import is_finite, where_v2
from rtensor._engine.ops.shapes import reshape, shape


def _reflected(place: Tensor, count: Tensor) -> Tensor:
    place %= 2 * count
    return where_v2(place < count, place, 2 * count - 1 - place)


def _wrapped(place: Tensor, count: Tensor) -> Tensor:
    turns = floor(abs(place) / maximum(count - 1, 1.0))
    return where_v2(place < 0, place + count * (turns + 1), where_v2(place > count - 1, place - count * turns, place))


#: For each way to fill but with a constant: from a place along an axis of some length, to one in or next to it.
_FOLDS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "REFLECT": _reflected,
    "WRAP": _wrapped,
    "NEAREST": lambda place, count: place,
}


def _transform(images: Tensor, transforms: Tensor, sides: Tensor, fill: Any = 0.0, **attrs: str) -> Tensor:
    mode = one_of("fill_mode", attrs["fill_mode"], "CONSTANT", *_FOLDS)
    sizes = joining.unstack(shape(images), 4)
    framed = apply("PadV2", cast(images, float32), [[0, 0], [1, 1], [1, 1], [0, 0]], fill)
    y, x = cast(constants.range(sides[0]), float32)[:, None], cast(constants.range(sides[1]), float32)
    entries = joining.unstack(transforms[:, None, None], 8, axis=3)

    def source(count: Tensor, a: Tensor, b: Tensor, c: Tensor) -> Tensor:
        place, count = (a * x + b * y + c) / (entries[6] * x + entries[7] * y + 1), cast(count, float32)
        inside = place if mode == "CONSTANT" else clip_by_value(_FOLDS[mode](place, count), 0.0, count - 1)
        return where_v2(is_finite(place), clip_by_value(inside, -1.0, count), -1.0)

    def pixels(row: Tensor, column: Tensor) -> Tensor:
        height, width = sizes[1] + 2, sizes[2] + 2
        rows = constants.range(sizes[0])[:, None, None] * height + apply("Minimum", cast(row, int32) + 1, height - 1)
        places = rows * width + apply("Minimum", cast(column, int32) + 1, width - 1)
        return gather(reshape(framed, [-1, sizes[3]]), places)

    row, column = source(sizes[1], *entries[3:6]), source(sizes[2], *entries[:3])
    if one_of("interpolation", attrs["interpolation"], "NEAREST", "BILINEAR") == "NEAREST":
        return cast(pixels(*(sign(each) * floor(abs(each) + 0.5) for each in (row, column))), images.dtype.base_dtype)
    top, left = floor(row), floor(column)
    down, right = (row - top)[..., None], (column - left)[..., None]
    upper, lower = (pixels(each, left) * (1 - right) + pixels(each, left + 1) * right for each in (top, top + 1))
    return cast(upper * (1 - down) + lower * down, images.dtype.base_dtype)


_INPUTS = Input("images", "dtype"), Input("transforms", float32), Input("output_shape", int32)
_record = functools.partial(
    OpDef, outputs=("dtype",), dtypes=REAL, attrs={"interpolation": attr.string, "fill_mode": attr.string("CONSTANT")},
    output_names=("transformed_images",), decompose=_transform, is_internal=True,
)  # fmt: skip
register(_record("ImageProjectiveTransformV2", _INPUTS))
register(_record("ImageProjectiveTransformV3", (*_INPUTS, Input("fill_value", float32))))
