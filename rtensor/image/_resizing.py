"""Resizing. Each method is a few weighted taps for every new pixel, along one axis and then the other.

Positions are worked out in float32, as TensorFlow's are: which side of a pixel's edge one falls on depends on that.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, batch_rules, casts, elementary, shapes
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.shape_rules import known_integers, known_shape, merged, with_rank
from rtensor.image._geometry import as_batch, pad_to_bounding_box, sizes_of

#: The old pixels and their weights, each with a row per tap and a column per new pixel.
_Taps: TypeAlias = tuple[Array, Array]
_Method: TypeAlias = Callable[[int, int, bool, bool], _Taps]


def _scale(old: int, new: int, align_corners: bool) -> Any:
    return np.float32(old - 1) / (new - 1) if align_corners and new > 1 else np.float32(old) / new


def _positions(old: int, new: int, align_corners: bool, half_pixel_centers: bool) -> Array:
    half = 0.5 * half_pixel_centers
    positions: Array = (np.arange(new, dtype=np.float32) + half) * _scale(old, new, align_corners) - half
    return positions


def _nearest(old: int, new: int, align_corners: bool, half_pixel_centers: bool) -> _Taps:
    positions = (np.arange(new, dtype=np.float32) + 0.5 * half_pixel_centers) * _scale(old, new, align_corners)
    return np.floor(positions.astype(np.float64) + 0.5 * align_corners)[None], np.ones((1, new), np.float32)


def _bilinear(old: int, new: int, align_corners: bool, half_pixel_centers: bool) -> _Taps:
    positions = _positions(old, new, align_corners, half_pixel_centers)
    return np.stack([np.floor(positions), np.ceil(positions)]), np.stack([1 - positions % 1, positions % 1])


def _bicubic(old: int, new: int, align_corners: bool, half_pixel_centers: bool) -> _Taps:
    """Keys's kernel, in steps of 1/1024 of a pixel."""
    positions, offsets = _positions(old, new, align_corners, half_pixel_centers), np.arange(-1, 3)[:, None]
    pixels, x = np.floor(positions) + offsets, abs(np.rint(positions % 1 * 1024) / 1024 - offsets)
    a = -0.5 if half_pixel_centers else -0.75
    weights = np.where(x <= 1, ((a + 2) * x - (a + 3)) * x * x + 1, ((a * x - 5 * a) * x + 8 * a) * x - 4 * a)
    if half_pixel_centers:
        weights *= (pixels >= 0) & (pixels < old)
        weights /= weights.sum(axis=0)
    return pixels, weights


def _area(old: int, new: int, align_corners: bool, half_pixel_centers: bool) -> _Taps:
    scale = _scale(old, new, align_corners)
    edges = np.arange(new + 1, dtype=np.float32) * scale
    pixels = np.floor(edges[:-1]) + np.arange(int(scale) + 2)[:, None]
    return pixels, np.maximum(np.minimum(pixels + 1, edges[1:]) - np.maximum(pixels, edges[:-1]), 0) / scale


@functools.lru_cache(256)
def _taps(method: _Method, old: int, new: int, align_corners: bool, half_pixel_centers: bool = False) -> _Taps:
    pixels, weights = method(old, new, align_corners, half_pixel_centers)
    return pixels.clip(0, old - 1).astype(np.intp), weights.astype(np.float32)


def _resize(method: _Method, xp: Any, images: Array, size: Array, **attrs: bool) -> Array:
    for axis in (2, 1):
        pixels, weights = _taps(method, images.shape[axis], int(size[axis - 1]), **attrs)
        parts = [images.take(row, axis) for row in pixels]
        if method is _nearest:
            [images] = parts
            continue
        parts = [part.astype(np.float32, copy=False) for part in parts]
        weights = weights.reshape(*weights.shape, *[1] * (3 - axis))
        # A step from one pixel towards the next leaves a flat area exactly as it was.
        images = (
            parts[0] + (parts[1] - parts[0]) * weights[1]
            if method is _bilinear
            else sum(map(np.multiply, parts, weights))
        )
    return images


def _spread(method: _Method, xp: Any, upstream: Array, original: Array, **attrs: bool) -> Array:
    """The transpose of `_resize`. `original` is the images, or for nearest neighbours their size."""
    from scipy.sparse import csr_array

    sizes, dtype = (original.tolist(), upstream.dtype) if method is _nearest else (original.shape[1:3], original.dtype)
    for axis, old in enumerate(sizes, 1):
        pixels, weights = _taps(method, old, new := upstream.shape[axis], **attrs)
        matrix = csr_array((weights.ravel(), (pixels.ravel(), np.tile(np.arange(new), len(pixels)))), (old, new))
        rows = np.moveaxis(upstream, axis, 0)
        upstream = np.moveaxis((matrix @ rows.reshape(new, -1)).reshape(old, *rows.shape[1:]), 0, axis)
    return np.ascontiguousarray(upstream, dtype)


def _resize_in_ops(method: _Method, images: Tensor, size: Tensor, **attrs: bool) -> Tensor:
    images = images if method is _nearest else casts.cast(images, dtypes.float32)
    for axis in (2, 1):
        pixels, weights = _taps(method, known_shape(images)[axis], known_integers(size)[axis - 1], **attrs)
        if method is _nearest:
            images = apply("GatherV2", images, pixels[0], axis)
        else:
            images = apply(
                "_Resample", images, pixels, weights, name="resample", axis=axis, interpolates=method is _bilinear
            )
    return images


def _readers(pixels: Array, weights: Array, old: int) -> _Taps:
    """The taps turned round: for each old pixel, the new ones that read it, in order, and then -1."""
    new = pixels.shape[1]
    pairs, groups = np.unique((pixels * new + np.arange(new)).ravel(), return_inverse=True)
    owners, readers = np.divmod(pairs, new)
    taps = np.arange(len(pairs)) - np.searchsorted(owners, owners)
    places, sums = np.full((taps.max() + 1, old), -1), np.zeros((taps.max() + 1, old), np.float32)
    places[taps, owners], sums[taps, owners] = readers, np.bincount(groups, weights.ravel())
    return places, sums


def _spread_in_ops(method: _Method, upstream: Tensor, original: Tensor, **attrs: bool) -> Tensor:
    sizes = known_integers(original) if method is _nearest else known_shape(original)[1:3]
    for axis, old in enumerate(sizes, 1):
        places, weights = _readers(*_taps(method, old, known_shape(upstream)[axis], **attrs), old)
        upstream = apply(
            "_Resample", upstream, places, weights.astype(upstream.dtype._numpy), name="resample", axis=axis
        )
    return upstream if method is _nearest else casts.cast(upstream, original.dtype)


def _resized_shape(images: Static, size: Static, align_corners: bool, half_pixel_centers: bool = False) -> Dims:
    count, height, width, channels = with_rank(images, 4, "images")
    merged(size.dims, (2,))
    sizes = size.entries() or (None, None)
    if any(n is not None and n <= 0 for n in (*sizes, height, width)):
        raise Refusal(f"cannot resize {images} to {list(sizes)}: heights and widths must be positive")
    if align_corners and half_pixel_centers:
        raise Refusal("cannot have both align_corners and half_pixel_centers")
    return (count, *sizes, channels)


def _gradient(op: Operation, upstream: Tensor) -> Gradients:
    images, attrs = op.inputs[0], op._definition.settings(op._attrs)
    if not images.dtype.is_floating:
        return None, None
    original = shapes.shape(images)[1:3] if op.type == "ResizeNearestNeighbor" else images
    return apply(f"{op.type}Grad", upstream, original, **attrs), None


def _second_gradient(op: Operation, upstream: Tensor) -> Gradients:
    size, attrs = shapes.shape(op.inputs[0])[1:3], op._definition.settings(op._attrs)
    return apply(op.type.removesuffix("Grad"), upstream, size, **attrs), None


_SIZE = setting("size", dtypes.int32)
_ATTRS = {"align_corners": attr.bool(False), "half_pixel_centers": attr.bool(False)}
for _type, _method in {
    "ResizeBilinear": _bilinear,
    "ResizeBicubic": _bicubic,
    "ResizeNearestNeighbor": _nearest,
}.items():
    register(OpDef(
        _type, ("images", _SIZE), _resized_shape, functools.partial(_resize, _method),
        ("T" if _method is _nearest else dtypes.float32,), dtypes.REAL, _ATTRS, ("resized_images",),
        gradient=_gradient, allocates=True, batch=batch_rules.FIRST_INPUT,
        decompose=functools.partial(_resize_in_ops, _method),
    ))  # fmt: skip
    register(OpDef(
        f"{_type}Grad", ("grads", _SIZE) if _method is _nearest else (Input("grads", dtypes.float32), "original_image"),
        _resized_shape if _method is _nearest else lambda upstream, images, **attrs: images.dims,
        functools.partial(_spread, _method), dtypes=dtypes.FLOAT, attrs=_ATTRS, gradient=_second_gradient,
        constant_in=() if _method is _nearest else ("original_image",),
        decompose=functools.partial(_spread_in_ops, _method),
    ))  # fmt: skip
register(OpDef(
    "ResizeArea", ("images", _SIZE), _resized_shape, functools.partial(_resize, _area), (dtypes.float32,), dtypes.REAL,
    attrs={"align_corners": attr.bool(False)}, output_names=("resized_images",), allocates=True,
    decompose=functools.partial(_resize_in_ops, _area),
))  # fmt: skip


def _resizer(op_type: str, summary: str) -> Callable[..., Tensor]:
    def resize(
        images: Any, size: Any, align_corners: bool = False, name: str | None = None, half_pixel_centers: bool = False
    ) -> Tensor:
        flags: dict[str, Any] = {"align_corners": bool(align_corners), "half_pixel_centers": bool(half_pixel_centers)}
        return apply(op_type, images, size, name=name, **flags)

    resize.__doc__ = f"A batch of images at a new height and width, {summary}."
    return resize


resize_bilinear = _resizer("ResizeBilinear", "by linear interpolation, as float32")
resize_bicubic = _resizer("ResizeBicubic", "by cubic interpolation, as float32")
resize_nearest_neighbor = _resizer("ResizeNearestNeighbor", "by copying pixels")


def resize_area(images: Any, size: Any, align_corners: bool = False, name: str | None = None) -> Tensor:
    """A batch of images at a new height and width. Each pixel is the mean of the area that it covers."""
    return apply("ResizeArea", images, size, name=name, align_corners=bool(align_corners))


class ResizeMethod:
    BILINEAR = 0
    NEAREST_NEIGHBOR = 1
    BICUBIC = 2
    AREA = 3


_RESIZERS = dict(enumerate([resize_bilinear, resize_nearest_neighbor, resize_bicubic, resize_area]))
#: TensorFlow 2's names for the methods, which 1.15 takes too.
_BY_NAME = {"bilinear": 0, "nearest": 1, "bicubic": 2, "area": 3}


def resize_images(
    images: Any,
    size: Any,
    method: int = 0,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    """One image or a batch at `size`, or as large as fits within it. If nothing changes, the dtype does not either."""
    method = _BY_NAME.get(str(method), method)
    if method not in _RESIZERS:
        raise ValueError(f"Resize method {method!r} is not implemented. Use a tf.image.ResizeMethod.")
    with name_scope(name, "resize", [images, size]):
        images = convert(images, name="images")
        if images._dims is None:
            raise ValueError("'images' contains no shape. Use decode_jpeg or decode_png, or call set_shape.")
        batch, restore = as_batch(images)
        size = convert(size, dtypes.int32, "size")
        if preserve_aspect_ratio:
            old = casts.to_float(sizes_of(batch)[1:3])
            ratios = casts.to_float(size) / old
            size = casts.to_int32(elementary.round(arithmetic.minimum(ratios[0], ratios[1]) * old))
        if size._static.value is not None and size._static.entries() == (batch._dims or ())[1:3]:
            return restore(batch)
        return restore(_RESIZERS[method](batch, size, align_corners))


def resize_image_with_pad(
    image: Any, target_height: Any, target_width: Any, method: int = 0, align_corners: bool = False
) -> Tensor:
    """As large as fits the target with its aspect ratio, in the middle of zeros."""
    with name_scope(None, "resize_image_with_pad", [image]):
        batch, restore = as_batch(convert(image, name="image"))
        old, target = (casts.cast(x, dtypes.float64) for x in (sizes_of(batch)[1:3], [target_height, target_width]))
        new = old / arithmetic.maximum(old[0] / target[0], old[1] / target[1])
        margins = casts.to_int32(arithmetic.maximum((target - new) / 2, 0))
        resized = resize_images(batch, casts.to_int32(new), method, align_corners)
        return restore(pad_to_bounding_box(resized, margins[0], margins[1], target_height, target_width))
