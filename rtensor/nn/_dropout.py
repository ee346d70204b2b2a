"""Dropout."""

from __future__ import annotations

import numbers
from typing import Any

from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape, as_dims
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, shapes
from rtensor._engine.ops.build import convert, either, known_value, tensors_within
from rtensor._engine.ops.random import random_uniform


def _noise_shape(x: Tensor, given: Any) -> Any:
    """The shape of the mask. A size of `None` is that of `x`."""
    if given is None:
        return shapes.shape(x)
    dims = None if tensors_within(given) else as_dims(given)
    if dims is None or x._dims is None or len(dims) != len(x._dims):
        return given
    sizes = [own if size is None else size for size, own in zip(dims, x._dims, strict=True)]
    if None not in sizes:
        return TensorShape(sizes)
    return [shapes.shape(x)[axis] if size is None else size for axis, size in enumerate(sizes)]


def dropout(
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: int | None = None,
    name: str | None = None,
    rate: Any = None,
) -> Tensor:
    """`x` with a random share `rate`, or `1 - keep_prob`, of its elements zeroed, and the rest scaled up to make good.

    One choice is drawn for each element of `noise_shape`, which broadcasts to the shape of `x`.
    """
    if isinstance(keep_prob, list | tuple):
        raise ValueError(f"dropout needs a scalar for keep_prob, not {keep_prob}.")
    rate = either("rate", rate, "keep_prob", None if keep_prob is None else 1.0 - keep_prob)
    if rate is None:
        raise ValueError("dropout needs a rate or a keep_prob.")
    if isinstance(rate, numbers.Real) and not 0 <= float(rate) < 1:
        raise ValueError(f"dropout needs a rate in [0, 1), or a keep_prob in (0, 1], but the rate is {rate}.")
    with name_scope(name, "dropout", [x]):
        tensor = convert(x, name="x")
        if not tensor.dtype.is_floating:
            raise ValueError(f"dropout scales its input, so that must be of a float type, not {tensor.dtype.name}.")
        if isinstance(rate, numbers.Real) and rate == 0:
            return tensor
        rate = convert(rate, tensor.dtype.base_dtype, "rate")
        rate.shape.assert_has_rank(0)
        # TensorFlow does not see through `1 - keep_prob`, and seeds depend on making the same ops as it does.
        if not is_tensor_like(keep_prob) and known_value(rate) == 0:
            return tensor
        noise = random_uniform(_noise_shape(tensor, noise_shape), dtype=tensor.dtype.base_dtype, seed=seed)
        scale, is_kept = 1 / (1 - rate), noise >= rate
        result: Tensor = tensor * scale * casts.cast(is_kept, tensor.dtype)
        result.set_shape(tensor.shape)
        return result
