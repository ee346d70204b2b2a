"""Changes to the values of pixels. Floats run from 0 to 1, and integers from 0 to their dtype's largest."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import FLOAT, as_dtype, float32
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import (
    arithmetic,
    casts,
    contractions,
    dependencies,
    elementary,
    gathering,
    joining,
    ordering,
    random,
    reductions,
    sequences,
    shapes,
)
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.shape_rules import with_rank, with_rank_from
from rtensor.image._geometry import checked


def convert_image_dtype(image: Any, dtype: Any, saturate: bool = False, name: str | None = None) -> Tensor:
    """The same picture in the range of another dtype. Without `saturate`, floats beyond it wrap."""
    x, new = convert(image, name="image"), as_dtype(dtype)
    old, cast = x.dtype.base_dtype, casts.saturate_cast if saturate else casts.cast
    if new not in dtypes.REAL:
        raise AttributeError(f"dtype must be either floating point or integer, not {new.name}.")
    if new is old:
        return dependencies.identity(x, name)
    with name_scope(name, "convert_image", [x]) as scope:
        if old.is_floating:
            if new.is_floating:
                return casts.cast(x, new, scope)
            return cast(arithmetic.multiply(x, new.max + 0.5), new, scope)
        if new.is_floating:
            return arithmetic.multiply(casts.cast(x, new), 1 / old.max, scope)
        if old.max > new.max:
            return cast(x // ((old.max + 1) // (new.max + 1)), new, scope)
        return arithmetic.multiply(cast(x, new), (new.max + 1) // (old.max + 1), scope)


def _in_floats(image: Any, change: Callable[[Tensor, str], Tensor], name: str, saturate: bool = True) -> Tensor:
    """`change(floats, scope)`, back in the dtype of `image`."""
    with name_scope(name, values=[image]) as scope:
        x = convert(image, name="image")
        floats = x if x.dtype.base_dtype in (dtypes.float16, float32) else convert_image_dtype(x, float32)
        return convert_image_dtype(change(floats, scope), x.dtype.base_dtype, saturate)


def per_image_standardization(image: Any) -> Tensor:
    """Each image with mean 0 and variance 1. An integer image gives float32."""
    with name_scope("per_image_standardization", values=[image]) as scope:
        x, axes = checked(image), [-1, -2, -3]
        count = reductions.reduce_prod(shapes.shape(x)[-3:])
        x = x if x.dtype.is_floating else casts.cast(x, float32)
        mean, deviation = reductions.reduce_mean(x, axes, keepdims=True), reductions.reduce_std(x, axes, keepdims=True)
        deviation = arithmetic.maximum(deviation, elementary.rsqrt(casts.cast(count, x.dtype)))
        return dependencies.identity(arithmetic.realdiv(x - mean, deviation, scope))


def adjust_brightness(image: Any, delta: Any) -> Tensor:
    return _in_floats(image, lambda x, scope: arithmetic.add(x, casts.cast(delta, x.dtype), scope), "adjust_brightness")


def adjust_gamma(image: Any, gamma: Any = 1, gain: Any = 1) -> Tensor:
    if isinstance(gamma, int | float) and gamma < 0:
        raise ValueError("Gamma should be a non-negative real number.")
    return _in_floats(image, lambda x, scope: gain * x**gamma, "adjust_gamma")


def _to_hsv(rgb: Array) -> Array:
    red, green, blue = np.moveaxis(rgb, -1, 0)
    value = np.maximum(np.maximum(red, green), blue)
    span = value - np.minimum(np.minimum(red, green), blue)
    sixths = np.select([red == value, green == value], [green - blue, blue - red + 2 * span], red - green + 4 * span)
    return np.stack([np.where(span > 0, sixths / span / 6 % 1, 0), np.where(value > 0, span / value, 0), value], -1)


def _hsv_gradient(op: Operation, upstream: Tensor) -> Gradients:
    [rgb] = op.inputs
    largest, smallest = (
        gathering.one_hot(pick(rgb, -1), 3, dtype=rgb.dtype.base_dtype) for pick in (ordering.argmax, ordering.argmin)
    )
    spread, turn = largest - smallest, sequences.roll(largest, 1, -1) - sequences.roll(largest, 2, -1)
    value, span, arc = (reductions.reduce_sum(rgb * x, -1, keepdims=True) for x in (largest, spread, turn))
    of_hue = arithmetic.div_no_nan(turn * span - arc * spread, 6 * span * span)
    of_saturation = arithmetic.div_no_nan(spread * value - span * largest, value * value)
    return (upstream[..., :1] * of_hue + upstream[..., 1:2] * of_saturation + upstream[..., 2:] * largest,)


def _shortfalls(hue: Array) -> Array:
    """How far red, green and blue each lie below the brightest, from 0 to 1. A hue outside [0, 1] is red."""
    shortfalls: Array = abs(6 * hue - np.array([3, 2, 4], hue.dtype)) - 1
    shortfalls[..., 0] = 1 - shortfalls[..., 0]
    return shortfalls.clip(0, 1)


def _to_rgb(hsv: Array) -> Array:
    hue, saturation, value = np.split(hsv, 3, -1)
    rgb: Array = value * (1 - saturation * _shortfalls(hue))
    return rgb


def _rgb_gradient(op: Operation, upstream: Tensor) -> Gradients:
    hue, saturation, value = joining.split(op.inputs[0], 3, -1)
    offsets, signs = 6 * hue - [3, 2, 4], np.array([-1, 1, 1])
    unclipped = (abs(offsets) - 1) * signs + [1, 0, 0]
    shortfalls = arithmetic.minimum(arithmetic.maximum(unclipped, 0), 1)
    rates = casts.cast((unclipped > 0) & (unclipped < 1), hue.dtype) * elementary.sign(offsets) * (6 * signs)
    slopes = [-value * saturation * rates, -value * shortfalls, 1 - saturation * shortfalls]
    return (joining.stack([reductions.reduce_sum(upstream * slope, -1) for slope in slopes], -1),)


def _turn_hue(xp: Any, rgb: Array, delta: Array) -> Any:
    """Without the saturation, which a pixel below zero lacks."""
    hue, _, value = np.split(_to_hsv(rgb), 3, -1)
    return value - np.ptp(rgb, -1, keepdims=True) * _shortfalls(((hue + delta) % 1).astype(rgb.dtype))


def _scale_saturation(xp: Any, rgb: Array, scale: Array) -> Array:
    hsv = _to_hsv(rgb)
    hsv[..., 1] = (hsv[..., 1] * scale).clip(0, 1)
    return _to_rgb(hsv)


def _scale_contrast(xp: Any, images: Array, factor: Array) -> Any:
    pixels = images.shape[-3] * images.shape[-2]  # NumPy's mean warns if there are none
    mean = (images.sum((-3, -2), np.float64, keepdims=True) / pixels).astype(images.dtype)
    return (images - mean) * factor.astype(images.dtype) + mean


def _contrast_shape(images: Static, factor: Static) -> Dims:
    with_rank(factor, 0, "contrast_factor")
    return with_rank_from(images, 3, "images")


def _colour_shape(images: Static, *amounts: Static) -> Dims:
    for amount in amounts:
        with_rank(amount, 0, "the adjustment")
    if (dims := with_rank_from(images, 1, "images")) and dims[-1] not in (None, 3):
        raise Refusal(f"needs 3 channels, but got shape {images}")
    return dims and (*dims[:-1], 3)


register(OpDef("RGBToHSV", ("images",), _colour_shape, lambda xp, x: _to_hsv(x), dtypes=FLOAT, gradient=_hsv_gradient))
register(OpDef("HSVToRGB", ("images",), _colour_shape, lambda xp, x: _to_rgb(x), dtypes=FLOAT, gradient=_rgb_gradient))
register(OpDef("AdjustHue", ("images", Input("delta", float32)), _colour_shape, _turn_hue, dtypes=FLOAT))
register(OpDef("AdjustSaturation", ("images", Input("scale", float32)), _colour_shape, _scale_saturation, dtypes=FLOAT))
register(OpDef(
    "AdjustContrastv2", ("images", Input("contrast_factor", float32)), _contrast_shape, _scale_contrast, dtypes=FLOAT
))  # fmt: skip


def rgb_to_hsv(images: Any, name: str | None = None) -> Tensor:
    return apply("RGBToHSV", images, name=name)


def hsv_to_rgb(images: Any, name: str | None = None) -> Tensor:
    return apply("HSVToRGB", images, name=name)


def adjust_contrast(images: Any, contrast_factor: Any) -> Tensor:
    """Scale each channel's distances from its mean."""
    return _in_floats(
        images, lambda x, scope: apply("AdjustContrastv2", x, contrast_factor, name=scope), "adjust_contrast"
    )


def adjust_hue(image: Any, delta: Any, name: str | None = None) -> Tensor:
    """Turn the hue by `delta`, a fraction of the circle."""
    return _in_floats(image, lambda x, scope: apply("AdjustHue", x, delta), name or "adjust_hue", saturate=False)


def adjust_saturation(image: Any, saturation_factor: Any, name: str | None = None) -> Tensor:
    name = name or "adjust_saturation"
    return _in_floats(image, lambda x, scope: apply("AdjustSaturation", x, saturation_factor), name, saturate=False)


def _delta(max_delta: float, seed: int | None) -> Tensor:
    if max_delta < 0:
        raise ValueError("max_delta must be non-negative.")
    return random.random_uniform([], -max_delta, max_delta, seed=seed)


def _factor(lower: float, upper: float, seed: int | None) -> Tensor:
    if not 0 <= lower < upper:
        raise ValueError(f"The bounds must have 0 <= lower < upper, but are {lower} and {upper}.")
    return random.random_uniform([], lower, upper, seed=seed)


def random_brightness(image: Any, max_delta: float, seed: int | None = None) -> Tensor:
    return adjust_brightness(image, _delta(max_delta, seed))


def random_hue(image: Any, max_delta: float, seed: int | None = None) -> Tensor:
    if max_delta > 0.5:
        raise ValueError("max_delta must be <= 0.5.")
    return adjust_hue(image, _delta(max_delta, seed))


def random_contrast(image: Any, lower: float, upper: float, seed: int | None = None) -> Tensor:
    return adjust_contrast(image, _factor(lower, upper, seed))


def random_saturation(image: Any, lower: float, upper: float, seed: int | None = None) -> Tensor:
    return adjust_saturation(image, _factor(lower, upper, seed))


def rgb_to_grayscale(images: Any, name: str | None = None) -> Tensor:
    """One channel in the place of three, weighted as in ITU-R BT.601."""
    with name_scope(name, "rgb_to_grayscale", [images]) as scope:
        x = convert(images, name="images")
        grey = contractions.tensordot(convert_image_dtype(x, float32), [0.2989, 0.5870, 0.1140], [-1, -1])
        return convert_image_dtype(shapes.expand_dims(grey, -1), x.dtype.base_dtype, name=scope)


def grayscale_to_rgb(images: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "grayscale_to_rgb", [images]) as scope:
        x = convert(images, name="images")
        if x._dims is not None and x._dims[-1:] not in ((1,), (None,)):
            raise ValueError(f"The last size of a grayscale image must be 1, but its shape is {x.shape}.")
        return joining.concat([x] * 3, -1, scope)


def total_variation(images: Any, name: str | None = None) -> Tensor:
    """For each image, the sum of the absolute differences between neighbouring pixels."""
    with name_scope(name, "total_variation", [images]):
        x = checked(images)
        down, across = x[..., 1:, :, :] - x[..., :-1, :, :], x[..., 1:, :] - x[..., :-1, :]
        return reductions.reduce_sum(abs(down), [-3, -2, -1]) + reductions.reduce_sum(abs(across), [-3, -2, -1])


def psnr(a: Any, b: Any, max_val: Any, name: str | None = None) -> Tensor:
    """For each pair of images, the peak signal-to-noise ratio in decibels."""
    with name_scope(name, "PSNR", [a, b]):
        a, b = convert(a), convert(b)
        peak, a, b = (convert_image_dtype(x, float32) for x in (casts.cast(max_val, a.dtype), a, b))
        error = reductions.reduce_mean(arithmetic.squared_difference(a, b), [-3, -2, -1])
        return arithmetic.multiply(2 * elementary.log(peak) - elementary.log(error), 10 / np.log(10))
