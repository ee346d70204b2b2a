"""Activations."""

from __future__ import annotations

from typing import Any

from rtensor import nn
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, logic
from rtensor._engine.ops.build import convert
from rtensor.keras.backend._math import clip


def relu(x: Any, alpha: Any = 0.0, max_value: Any = None, threshold: Any = 0) -> Tensor:
    """`x` above `threshold`, up to `max_value`; and below it, `alpha * (x - threshold)`."""
    x = convert(x)
    alpha, threshold = float(alpha), float(threshold)
    if not threshold and max_value is None:
        return nn.leaky_relu(x, alpha) if alpha else nn.relu(x)
    if not threshold and max_value == 6:
        above = nn.relu6(x)
    else:
        above = x * casts.cast(x > threshold, x.dtype.base_dtype) if threshold else nn.relu(x)
        above = above if max_value is None else clip(above, 0.0, float(max_value))
    return above - alpha * nn.relu(threshold - x) if alpha else above


def elu(x: Any, alpha: Any = 1.0) -> Tensor:
    """`x` where it is positive, and otherwise `alpha * (exp(x) - 1)`."""
    plain = nn.elu(x)
    return plain if alpha == 1 else logic.where_v2(plain > 0, plain, plain * alpha)


def hard_sigmoid(x: Any) -> Tensor:
    """`0.2 * x + 0.5`, kept between 0 and 1."""
    return clip(convert(x) * 0.2 + 0.5, 0.0, 1.0)


def softmax(x: Any, axis: int = -1) -> Tensor:
    """`tf.nn.softmax`."""
    return nn.softmax(x, axis)


def sigmoid(x: Any) -> Tensor:
    """`tf.nn.sigmoid`."""
    return nn.sigmoid(x)


def softplus(x: Any) -> Tensor:
    """`tf.nn.softplus`."""
    return nn.softplus(x)


def softsign(x: Any) -> Tensor:
    """`tf.nn.softsign`."""
    return nn.softsign(x)


def tanh(x: Any) -> Tensor:
    """`tf.nn.tanh`."""
    return nn.tanh(x)
