"""Flips, turns, crops and pads, of one image [height, width, channels] or of a batch."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rtensor._engine.control.branches import cond, switch_case
from rtensor._engine.core import dtypes
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, casts, dependencies, elementary, joining, logic, random, shapes, slicing
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.shape_queries import ensure_shape


def checked(image: Any) -> Tensor:
    """A tensor of rank 3 or more. TensorFlow passes each image through an Identity, and that counts towards seeds."""
    tensor = convert(image, name="image")
    if tensor._dims is not None and len(tensor._dims) < 3:
        raise ValueError(f"'image' must be at least three-dimensional, but has shape {tensor.shape}.")
    return dependencies.identity(tensor, "control_dependency")


def _is_batch(image: Tensor) -> bool:
    if image._static.rank not in (None, 3, 4):
        raise ValueError(f"'image' must have either 3 or 4 dimensions, but has shape {image.shape}.")
    return image._static.rank == 4


def as_batch(image: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
    """A batch, and the way back. An image of unknown rank is taken for a single one."""
    if _is_batch(image):
        return image, lambda batch: batch
    batch = shapes.expand_dims(image, 0)
    batch.set_shape([None] * 4)
    return batch, lambda batch: shapes.squeeze(batch, [0])


def sizes_of(image: Tensor) -> list[Any]:
    """An int for each size that is known, and a tensor for each other."""
    assert image._dims is not None
    if None not in image._dims:
        return list(image._dims)
    measured = joining.unstack(shapes.shape(image), len(image._dims))
    return [late if size is None else size for size, late in zip(image._dims, measured, strict=True)]


def _with_known_rank(image: Any) -> Tensor:
    """An image of unknown rank is taken for a single one, and a run refuses a batch in its place."""
    tensor = checked(image)
    return ensure_shape(tensor, [None] * 3) if tensor._dims is None else tensor


def _flip(image: Any, axis: int, name: str) -> Tensor:
    with name_scope(name, values=[image]):
        image = _with_known_rank(image)
        return shapes.reverse(image, [axis + _is_batch(image)])


def flip_left_right(image: Any) -> Tensor:
    return _flip(image, 1, "flip_left_right")


def flip_up_down(image: Any) -> Tensor:
    return _flip(image, 0, "flip_up_down")


def _random_flip(image: Any, axis: int, seed: int | None, name: str) -> Tensor:
    with name_scope(name, values=[image]) as scope:
        image = _with_known_rank(image)
        if not _is_batch(image):
            is_flipped = logic.less(random.random_uniform([], 0, 1.0, seed=seed), 0.5)
            result: Tensor = cond(is_flipped, lambda: shapes.reverse(image, [axis]), lambda: image, name=scope)
            return result
        count = shapes.shape(image)[0]
        draws = shapes.reshape(random.random_uniform([count], 0, 1.0, seed=seed), [count, 1, 1, 1])
        flips = casts.cast(elementary.round(draws), image.dtype)
        return convert(flips * shapes.reverse(image, [axis + 1]) + (1 - flips) * image)


def random_flip_left_right(image: Any, seed: int | None = None) -> Tensor:
    """Each image flipped or not, with even odds."""
    return _random_flip(image, 1, seed, "random_flip_left_right")


def random_flip_up_down(image: Any, seed: int | None = None) -> Tensor:
    """Each image flipped or not, with even odds."""
    return _random_flip(image, 0, seed, "random_flip_up_down")


def _transposed(image: Tensor) -> Tensor:
    return shapes.transpose(image, [0, 2, 1, 3] if _is_batch(image) else [1, 0, 2])


def transpose(image: Any, name: str | None = None) -> Tensor:
    """Height and width swapped."""
    with name_scope(name, "transpose", [image]):
        return _transposed(_with_known_rank(image))


def rot90(image: Any, k: Any = 1, name: str | None = None) -> Tensor:
    """`k` quarter turns anticlockwise."""

    def turned(turns: int) -> Tensor:
        axes = [axis + _is_batch(image) for axis in ([], [1], [0, 1], [0])[turns]]
        flipped = shapes.reverse(image, axes) if turns else image
        return _transposed(flipped) if turns % 2 else flipped

    with name_scope(name, "rot90", [image, k]):
        image = _with_known_rank(image)
        if not is_tensor_like(k):
            return turned(int(k) % 4)
        result: Tensor = switch_case(casts.to_int32(k % 4), [functools.partial(turned, turns) for turns in range(4)])
        return result


def _require(complaint: str, *margins: Any) -> None:
    """Check what is known now. The run's Slice or Pad refuses the rest."""
    if any(not is_tensor_like(margin) and margin < 0 for margin in margins):
        raise ValueError(complaint)


def crop_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    with name_scope("crop_to_bounding_box", values=[image]):
        batch, restore = as_batch(convert(image, name="image"))
        _, height, width, _ = sizes_of(batch := checked(batch))
        spare = height - target_height - offset_height, width - target_width - offset_width
        margins = (
            offset_height,
            offset_width,
            *spare,
            *(n - 1 for n in (target_height, target_width) if not is_tensor_like(n)),
        )
        _require(f"The box must have a size, and lie within the image, whose shape is {batch.shape[1:]}.", *margins)
        corner = joining.stack([0, offset_height, offset_width, 0])
        size = joining.stack([-1, target_height, target_width, -1])
        return restore(_with_size(slicing.slice(batch, corner, size), target_height, target_width))


def pad_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    with name_scope("pad_to_bounding_box", values=[image]):
        batch, restore = as_batch(convert(image, name="image"))
        _, height, width, _ = sizes_of(batch := checked(batch))
        margins = [
            offset_height,
            target_height - offset_height - height,
            offset_width,
            target_width - offset_width - width,
        ]
        _require(f"The image, whose shape is {batch.shape[1:]}, must lie within the box.", *margins)
        padded = joining.pad(batch, shapes.reshape(joining.stack([0, 0, *margins, 0, 0]), [4, 2]))
        padded.set_shape([batch.shape[0], None, None, batch.shape[3]])
        return restore(_with_size(padded, target_height, target_width))


def _with_size(batch: Tensor, *size: Any) -> Tensor:
    batch.set_shape([None, *(None if is_tensor_like(n) else n for n in size), None])
    return batch


def _larger(a: Any, b: Any) -> Any:
    return arithmetic.maximum(a, b) if is_tensor_like(a) or is_tensor_like(b) else max(a, b)


def _smaller(a: Any, b: Any) -> Any:
    return arithmetic.minimum(a, b) if is_tensor_like(a) or is_tensor_like(b) else min(a, b)


def resize_image_with_crop_or_pad(image: Any, target_height: Any, target_width: Any) -> Tensor:
    """The middle of the image, in the middle of zeros."""
    _require("target_height and target_width must be > 0.", *(n - 1 for n in (target_height, target_width)))
    with name_scope("resize_image_with_crop_or_pad", values=[image]):
        batch, restore = as_batch(convert(image, name="image"))
        _, height, width, _ = sizes_of(batch := checked(batch))
        growth = target_height - height, target_width - width
        top, left = (_larger(-gain // 2, 0) for gain in growth)
        cropped = crop_to_bounding_box(batch, top, left, _smaller(target_height, height), _smaller(target_width, width))
        top, left = (_larger(gain // 2, 0) for gain in growth)
        return restore(checked(pad_to_bounding_box(cropped, top, left, target_height, target_width)))


def central_crop(image: Any, central_fraction: float) -> Tensor:
    """The middle `central_fraction` of the height and of the width."""

    def margin(size: Any) -> Any:
        if not isinstance(size, Tensor):
            return int((size - size * central_fraction) / 2)
        exact = casts.cast(size, dtypes.float64)
        return casts.to_int32((exact - exact * central_fraction) / 2)

    if not 0 < central_fraction <= 1:
        raise ValueError(f"central_fraction must be within (0, 1], not {central_fraction}.")
    with name_scope("central_crop", values=[image]):
        image = _with_known_rank(image)
        first = [0] * _is_batch(image)
        height, width = sizes_of(image)[-3:-1]
        top, left = margin(height), margin(width)
        size = [*(-1 for _ in first), height - 2 * top, width - 2 * left, -1]
        return slicing.slice(image, joining.stack([*first, top, left, 0]), joining.stack(size))
