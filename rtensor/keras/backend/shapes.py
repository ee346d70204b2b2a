"""Shapes, and functions that rearrange elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor import image, sparse
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_ints, one_of
from rtensor._engine.ops import casts, constants, gathering, joining, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.reductions import reduce_prod
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.keras.backend._settings import first_spatial_axis


def int_shape(x: Any) -> Any:
    """The static shape as a tuple, with `None` for an unknown size; or `None` if the rank is unknown."""
    known = TensorShape(x.shape)
    return None if known.ndims is None else tuple(known.as_list())


def sizes_of(x: Any) -> list[Any]:
    """The size of each axis: a number where it is known, and otherwise a tensor."""
    known = int_shape(x)
    found = shapes.shape(x) if None in known else known
    return [found[axis] if size is None else size for axis, size in enumerate(known)]


def shape(x: Any) -> Tensor:
    """`tf.shape`."""
    return shapes.shape(x)


def ndim(x: Any) -> Any:
    """The rank, or `None` if it is unknown."""
    return TensorShape(x.shape).ndims


def dtype(x: Any) -> str:
    """The name of the dtype."""
    return str(x.dtype.base_dtype.name)


def count_params(x: Any) -> Any:
    """The number of elements, by the static shape."""
    return np.prod(int_shape(x), dtype=np.int64)


def is_sparse(tensor: Any) -> bool:
    """Whether this is a `SparseTensor`."""
    return isinstance(tensor, SparseTensor)


def to_dense(tensor: Any) -> Any:
    """A dense tensor with the same elements."""
    return sparse.to_dense(tensor) if is_sparse(tensor) else tensor


def reshape(x: Any, shape: Any) -> Tensor:
    """`tf.reshape`."""
    return shapes.reshape(x, shape)


def transpose(x: Any) -> Tensor:
    """`x` with its axes in reverse order."""
    return shapes.transpose(x)


def permute_dimensions(x: Any, pattern: Any) -> Tensor:
    """`tf.transpose`."""
    return shapes.transpose(x, pattern)


def flatten(x: Any) -> Tensor:
    """All elements in one vector."""
    return shapes.reshape(x, [-1])


def expand_dims(x: Any, axis: Any = -1) -> Tensor:
    """`tf.expand_dims`."""
    return shapes.expand_dims(x, axis)


def squeeze(x: Any, axis: int) -> Tensor:
    """`x` without an axis of size 1."""
    return shapes.squeeze(x, [axis])


def stack(x: Any, axis: int = 0) -> Tensor:
    """`tf.stack`."""
    return joining.stack(x, axis)


def tile(x: Any, n: Any) -> Tensor:
    """`tf.tile`."""
    return joining.tile(x, [n] if isinstance(n, int) else n)


def reverse(x: Any, axes: Any) -> Tensor:
    """`tf.reverse` along one axis or several."""
    return shapes.reverse(x, [axes] if isinstance(axes, int) else axes)


def gather(reference: Any, indices: Any) -> Tensor:
    """`tf.gather` of rows."""
    return gathering.gather(reference, indices)


def one_hot(indices: Any, num_classes: Any) -> Tensor:
    """`tf.one_hot`."""
    return gathering.one_hot(indices, num_classes)


def repeat(x: Any, n: Any) -> Tensor:
    """`n` copies of each row of a matrix, along a new second axis."""
    return joining.tile(shapes.expand_dims(x, 1), [1, n, 1])


def batch_flatten(x: Any) -> Tensor:
    """A row for each item of the batch."""
    size = TensorShape(x.shape)[1:].num_elements()
    return shapes.reshape(x, [-1, reduce_prod(shapes.shape(x)[1:]) if size is None else size])


def concatenate(tensors: Sequence[Any], axis: int = -1) -> Any:
    """`tf.concat`. The result is sparse if all parts are."""
    if all(map(is_sparse, tensors)):
        return sparse.concat(axis, list(tensors))
    return joining.concat([to_dense(x) for x in tensors], axis)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = "int32") -> Any:
    """`tf.range`. A negative number alone gives no elements."""
    if stop is None and isinstance(start, int | float):
        start = max(start, 0)
    numbers = constants.range(start, stop, step, name="arange")
    return numbers if dtype == "int32" else casts.cast(numbers, dtype)


def repeat_elements(x: Any, rep: int, axis: int) -> Tensor:
    """`np.repeat`: each element `rep` times in a row along an axis."""
    sizes = sizes_of(x := convert(x))
    axis %= len(sizes)
    copies = joining.tile(shapes.expand_dims(x, axis + 1), [rep if n == axis + 1 else 1 for n in range(len(sizes) + 1)])
    sizes[axis] *= rep
    return shapes.reshape(copies, sizes)


def resize_images(
    x: Any, height_factor: int, width_factor: int, data_format: str, interpolation: str = "nearest"
) -> Tensor:
    """Images enlarged by whole factors. `interpolation` is "nearest" or "bilinear"."""
    is_first = first_spatial_axis(data_format) == 2
    images = shapes.transpose(x, [0, 2, 3, 1]) if is_first else convert(x)
    _, height, width, _ = sizes_of(images)
    size = [height * height_factor, width * width_factor]
    if one_of("interpolation", interpolation, "nearest", "bilinear") == "nearest":
        images = image.resize_nearest_neighbor(images, size, half_pixel_centers=True)
    else:
        images = casts.cast(image.resize_bilinear(images, size, half_pixel_centers=True), images.dtype)
    images.set_shape([None, *(side if isinstance(side, int) else None for side in size), None])
    return shapes.transpose(images, [0, 3, 1, 2]) if is_first else images


def resize_volumes(x: Any, depth_factor: int, height_factor: int, width_factor: int, data_format: str) -> Any:
    """Volumes enlarged by whole factors, with each element repeated."""
    for axis, factor in enumerate((depth_factor, height_factor, width_factor), first_spatial_axis(data_format)):
        x = repeat_elements(x, factor, axis)
    return x


def spatial_padding(x: Any, padding: Sequence[Any], data_format: str | None) -> Tensor:
    """Zeros before and after each spatial axis."""
    first = first_spatial_axis(data_format)
    return joining.pad(x, [*[(0, 0)] * first, *map(as_ints, padding), *[(0, 0)] * (2 - first)])


def temporal_padding(x: Any, padding: Any = (1, 1)) -> Tensor:
    """Zeros before and after each sequence."""
    return spatial_padding(x, [padding], "channels_last")


def spatial_2d_padding(x: Any, padding: Any = ((1, 1), (1, 1)), data_format: str | None = None) -> Tensor:
    """Zeros around each image."""
    return spatial_padding(x, padding, data_format)


def spatial_3d_padding(x: Any, padding: Any = ((1, 1), (1, 1), (1, 1)), data_format: str | None = None) -> Tensor:
    """Zeros around each volume."""
    return spatial_padding(x, padding, data_format)
