"""Initialisers that scale with a layer's size."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_ints
from rtensor._engine.ops import random
from rtensor._engine.variables.initializers import fans

_TRUNCATION_LOSS = 1.3  # roughly the factor by which cutting off a normal distribution shrinks its variance


def variance_scaling_initializer(
    factor: float = 2.0,
    mode: str = "FAN_IN",
    uniform: bool = False,
    seed: int | None = None,
    dtype: Any = dtypes.float32,
) -> Callable[..., Tensor]:
    """Random weights whose variance is `factor` over a unit's count of inputs, of outputs, or the mean of the two."""
    if not dtypes.as_dtype(dtype).is_floating:
        raise TypeError(f"variance_scaling_initializer makes floats, not {dtypes.as_dtype(dtype).name}.")
    if mode not in ("FAN_IN", "FAN_OUT", "FAN_AVG"):
        raise TypeError(f"mode must be 'FAN_IN', 'FAN_OUT' or 'FAN_AVG', not {mode!r}.")

    def initialize(shape: Any, dtype: Any = dtype, partition_info: Any = None) -> Tensor:
        fan_in, fan_out = fans(as_ints(shape))
        fan = max({"FAN_IN": fan_in, "FAN_OUT": fan_out, "FAN_AVG": (fan_in + fan_out) / 2}[mode], 1)
        if uniform:
            limit = math.sqrt(3 * factor / fan)
            return random.random_uniform(shape, -limit, limit, dtype, seed)
        return random.truncated_normal(shape, 0.0, math.sqrt(_TRUNCATION_LOSS * factor / fan), dtype, seed)

    return initialize


def xavier_initializer(
    uniform: bool = True, seed: int | None = None, dtype: Any = dtypes.float32
) -> Callable[..., Tensor]:
    """Random weights that keep the scale of activations and of gradients about level (Glorot and Bengio, 2010)."""
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)


xavier_initializer_conv2d = xavier_initializer
