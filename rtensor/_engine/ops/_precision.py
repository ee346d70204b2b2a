"""Working in float32 where float16 is too coarse."""

from __future__ import annotations

from rtensor._engine.core.dtypes import float16, float32
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts


def widened(x: Tensor) -> Tensor:
    return casts.cast(x, float32) if x.dtype.base_dtype is float16 else x


def narrowed(result: Tensor, x: Tensor) -> Tensor:
    """What was computed from `widened(x)`, in the dtype of `x`."""
    return casts.cast(result, float16) if x.dtype.base_dtype is float16 else result
