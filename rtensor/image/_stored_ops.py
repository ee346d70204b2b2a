"""The ops on images that only stored graphs have, each written in others."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.core.dtypes import FLOAT, REAL, DType, float32, int32, string, uint8
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import one_of
from rtensor._engine.ops import constants
from rtensor._engine.ops.arithmetic import maximum
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.einstein import einsum
from rtensor._engine.ops.elementary import exp, sin
from rtensor._engine.ops.logic import where_v2
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.ops.shapes import shape
from rtensor.image._boxes import non_max_suppression_padded
from rtensor.image._codecs import decode_image

register(OpDef(
    "NonMaxSuppressionV4",
    (
        "boxes", "scores", Input("max_output_size", int32), Input("iou_threshold", "T_threshold"),
        Input("score_threshold", "T_threshold"),
    ),
    outputs=(int32, int32), dtypes=FLOAT, attrs={"pad_to_max_output_size": attr.bool(False)},
    output_names=("selected_indices", "valid_outputs"), decompose=non_max_suppression_padded,
))  # fmt: skip


def _decode(contents: Tensor, channels: int, dtype: DType, expand_animations: bool) -> Tensor:
    return decode_image(contents, channels, dtype, expand_animations=expand_animations)


register(OpDef(
    "DecodeImage", (Input("contents", string),), outputs=("dtype",),
    attrs={"channels": attr.int(0), "dtype": attr.type(uint8), "expand_animations": attr.bool(True)},
    output_names=("image",), decompose=_decode, is_internal=True,
))  # fmt: skip


def _padded_convolution(images: Tensor, margins: Tensor, kernel: Tensor, *, mode: str, **windows: Any) -> Tensor:
    return apply("Conv2D", apply("MirrorPad", images, margins, mode=mode), kernel, **windows)


def _resized_convolution(
    images: Tensor, size: Tensor, *rest: Tensor, resize_align_corners: bool, **attrs: Any
) -> Tensor:
    resized = apply("ResizeBilinear", images, size, align_corners=resize_align_corners)
    return _padded_convolution(cast(resized, images.dtype.base_dtype), *rest, **attrs)


# The tool optimize_for_inference writes these two.
_CONVOLVED = Input("paddings", int32), "filter"
_WINDOWS = {"mode": attr.string, "strides": attr.ints, "padding": attr.string}
register(OpDef("FusedPadConv2D", ("input", *_CONVOLVED), dtypes=FLOAT, attrs=_WINDOWS, decompose=_padded_convolution))
register(OpDef(
    "FusedResizeAndPadConv2D", ("input", Input("size", int32), *_CONVOLVED), dtypes=FLOAT,
    attrs={"resize_align_corners": attr.bool(False), **_WINDOWS}, decompose=_resized_convolution,
))  # fmt: skip


def _lanczos(lobes: int) -> Callable[[Tensor], Tensor]:
    def weight(x: Tensor) -> Tensor:
        angle = maximum(x, 1e-3) * math.pi
        return where_v2(x > lobes, 0.0, where_v2(x <= 1e-3, 1.0, lobes * sin(angle) * sin(angle / lobes) / angle**2))

    return weight


def _cubic(b: float, c: float) -> Callable[[Tensor], Tensor]:
    """The family of Mitchell and Netravali."""

    def weight(x: Tensor) -> Tensor:
        near = ((12 - 9 * b - 6 * c) * x + (12 * b + 6 * c - 18)) * x * x + (6 - 2 * b)
        far = (((-b - 6 * c) * x + (6 * b + 30 * c)) * x - (12 * b + 48 * c)) * x + (8 * b + 24 * c)
        return where_v2(x < 1, near, where_v2(x < 2, far, 0.0)) / 6

    return weight


#: The weight of a pixel, by its distance from the place that is sampled.
_FILTERS: dict[str, Callable[[Tensor], Tensor]] = {
    **{f"lanczos{lobes}": _lanczos(lobes) for lobes in (1, 3, 5)},
    "gaussian": lambda x: where_v2(x < 1.5, exp(-2 * x * x), 0.0),
    "box": lambda x: (cast(x < 0.5, float32) + cast(x <= 0.5, float32)) / 2,
    "triangle": lambda x: maximum(1 - x, 0.0),
    "keyscubic": _cubic(0, 1 / 2),
    "mitchellcubic": _cubic(1 / 3, 1 / 3),
}


def _scale_and_translate(images: Tensor, size: Tensor, scale: Tensor, shift: Tensor, **attrs: Any) -> Tensor:
    weight = _FILTERS[one_of("kernel_type", attrs["kernel_type"].lower(), *_FILTERS)]

    def centres(count: Tensor) -> Tensor:
        return cast(constants.range(count), float32) + 0.5

    def weights(axis: int) -> Tensor:
        """A row for each new pixel along an axis. One that falls outside the image is black."""
        count, step = shape(images)[axis + 1], 1 / scale[axis]
        places = centres(size[axis])[:, None] * step - shift[axis] * step
        found = weight(abs(centres(count) - places) / (maximum(step, 1.0) if attrs["antialias"] else 1.0))
        shares = apply("DivNoNan", found, reduce_sum(found, 1, keepdims=True))
        return where_v2((places >= 0) & (places <= cast(count, float32)), shares, 0.0)

    pixels = apply("EnsureShape", cast(images, float32), shape=(None,) * 4)
    return einsum("nyxc,iy,jx->nijc", pixels, weights(0), weights(1))


register(OpDef(
    "ScaleAndTranslate", ("images", Input("size", int32), Input("scale", float32), Input("translation", float32)),
    outputs=(float32,), dtypes=REAL, attrs={"kernel_type": attr.string("lanczos3"), "antialias": attr.bool(True)},
    output_names=("resized_images",), decompose=_scale_and_translate,
))  # fmt: skip
