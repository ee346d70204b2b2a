"""Projective transforms. Each is the first 8 entries of the matrix that takes an output's (x, y, 1) to the input's."""

from __future__ import annotations

import functools
from typing import Any

from rtensor._engine.core.dtypes import float32, int32
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import one_of
from rtensor._engine.ops import constants, joining, logic, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.elementary import cos, floor, sign, sin
from rtensor._engine.ops.products import matmul
from rtensor.contrib.image._warps import blended, pixels_at


def _rows(value: Any, rank: int, label: str) -> Tensor:
    """One item of this rank, or a batch of them, as a batch."""
    items = convert(value, float32)
    if items.shape.ndims not in (rank, rank + 1):
        raise TypeError(f"{label} must have rank {rank} or {rank + 1}, but has shape {items.shape}.")
    return items[None] if items.shape.ndims == rank else items


def flat_transforms_to_matrices(transforms: Any) -> Tensor:
    rows = shapes.reshape(_rows(transforms, 1, "transforms"), [-1, 8])
    return shapes.reshape(joining.pad(rows, [[0, 0], [0, 1]], constant_values=1), [-1, 3, 3])


def matrices_to_flat_transforms(transform_matrices: Any) -> Tensor:
    rows = shapes.reshape(_rows(transform_matrices, 2, "transform_matrices"), [-1, 9])
    return rows[:, :8] / rows[:, 8:]


def compose_transforms(*transforms: Any) -> Tensor:
    """The transform that does what these do in turn."""
    return matrices_to_flat_transforms(functools.reduce(matmul, map(flat_transforms_to_matrices, transforms)))


def _affine(c: Tensor, s: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return joining.pad(joining.stack([c, -s, x, s, c, y], 1), [[0, 0], [0, 2]])


def angles_to_projective_transforms(
    angles: Any, image_height: Any, image_width: Any, name: str | None = None
) -> Tensor:
    """Turns about the middle of an image, anticlockwise, in radians."""
    with name_scope(name, "angles_to_projective_transforms"):
        angles = _rows(angles, 0, "angles")
        c, s, x, y = cos(angles), sin(angles), (image_width - 1) / 2, (image_height - 1) / 2
        return _affine(c, s, x - (c * x - s * y), y - (s * x + c * y))


def translations_to_projective_transforms(translations: Any, name: str | None = None) -> Tensor:
    """Shifts, each to the right and down."""
    with name_scope(name, "translations_to_projective_transforms"):
        x, y = joining.unstack(_rows(translations, 1, "translations"), 2, axis=1)
        return _affine(constants.ones_like(x), constants.zeros_like(x), -x, -y)


def _as_batch(images: Tensor) -> Tensor:
    if (rank := images.shape.ndims) not in (2, 3, 4):
        raise TypeError(f"The images must have rank 2, 3 or 4, but have shape {images.shape}.")
    return images if rank == 4 else images[None] if rank == 3 else images[None, ..., None]


def transform(
    images: Any, transforms: Any, interpolation: str = "NEAREST", output_shape: Any = None, name: str | None = None
) -> Tensor:
    """Each image under its transform, or all under one. What falls outside the input is 0."""
    is_nearest = one_of("interpolation", interpolation.upper(), "NEAREST", "BILINEAR") == "NEAREST"
    with name_scope(name, "transform"):
        batch = _as_batch(images := convert(images))
        sides = shapes.shape(batch)[1:3] if output_shape is None else convert(output_shape, int32)
        y, x = cast(constants.range(sides[0]), float32)[:, None], cast(constants.range(sides[1]), float32)
        entries = joining.unstack(_rows(transforms, 1, "transforms")[:, None, None], 8, axis=3)
        depth = entries[6] * x + entries[7] * y + 1
        places = [(a * x + b * y + c) / depth for a, b, c in (entries[3:6], entries[:3])]
        rows, columns = (logic.where_v2(logic.is_finite(each), each, -2.0) for each in places)
        if is_nearest:
            result = pixels_at(batch, *(sign(each) * floor(abs(each) + 0.5) for each in (rows, columns)))
        else:
            floats = batch if batch.dtype.is_floating else cast(batch, float32)
            result = cast(blended(floats, rows, columns, floor(rows), floor(columns)), batch.dtype)
        result.set_shape([batch.shape[0], *(sides._static.entries() or (None, None)), batch.shape[3]])
        return result if images.shape.ndims == 4 else result[0] if images.shape.ndims == 3 else result[0, ..., 0]


def rotate(images: Any, angles: Any, interpolation: str = "NEAREST", name: str | None = None) -> Tensor:
    """Each image turned anticlockwise about its middle."""
    with name_scope(name, "rotate"):
        sides = cast(shapes.shape(_as_batch(images := convert(images))), float32)
        return transform(images, angles_to_projective_transforms(angles, sides[1], sides[2]), interpolation)


def translate(images: Any, translations: Any, interpolation: str = "NEAREST", name: str | None = None) -> Tensor:
    """Each image shifted to the right and down."""
    with name_scope(name, "translate"):
        return transform(images, translations_to_projective_transforms(translations), interpolation)
