"""`tf.compat.v2.math.bincount`, which alone takes a `name`."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import counting, dependencies


def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How often each of 0, 1, 2, ... occurs in `arr`, or the sum of its `weights`."""
    return dependencies.identity(counting.bincount(arr, weights, minlength, maxlength, dtype), name)
