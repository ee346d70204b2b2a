"""Random tensors and variables, whose dtype is by default `floatx`."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor import nn
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, random
from rtensor.keras.backend._settings import floatx
from rtensor.keras.backend._values import variable


def _seed(seed: int | None, limit: int = 10**7) -> int:
    """Keras draws its seeds from NumPy's global generator, so that `np.random.seed` makes a program repeat."""
    return np.random.randint(limit) if seed is None else seed


def random_normal(shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: int | None = None) -> Tensor:
    """`tf.random_normal`."""
    return random.random_normal(shape, mean, stddev, dtype or floatx(), _seed(seed))


def truncated_normal(
    shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    """`tf.truncated_normal`."""
    return random.truncated_normal(shape, mean, stddev, dtype or floatx(), _seed(seed))


def random_uniform(
    shape: Any, minval: Any = 0.0, maxval: Any = 1.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    """`tf.random_uniform`."""
    return random.random_uniform(shape, minval, maxval, dtype or floatx(), _seed(seed))


def random_binomial(shape: Any, p: Any = 0.0, dtype: Any = None, seed: int | None = None) -> Tensor:
    """Ones with probability `p`, and otherwise zeros."""
    return casts.cast(random_uniform(shape, dtype=dtype, seed=seed) <= p, dtype or floatx())


def random_uniform_variable(
    shape: Any, low: Any, high: Any, dtype: Any = None, name: str | None = None, seed: int | None = None
) -> Any:
    """A variable that starts with `random_uniform`."""
    return variable(random_uniform(shape, low, high, dtype, _seed(seed, 10**9)), dtype, name)


def random_normal_variable(
    shape: Any, mean: Any, scale: Any, dtype: Any = None, name: str | None = None, seed: int | None = None
) -> Any:
    """A variable that starts with `random_normal`."""
    return variable(random_normal(shape, mean, scale, dtype, _seed(seed, 10**9)), dtype, name)


def dropout(x: Any, level: Any, noise_shape: Any = None, seed: int | None = None) -> Tensor:
    """`tf.nn.dropout` of a share `level` of the elements."""
    return nn.dropout(x, noise_shape=noise_shape, seed=_seed(seed), rate=level)
