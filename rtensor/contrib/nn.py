"""`tf.contrib.nn`."""

from __future__ import annotations

from numbers import Real
from typing import Any

from rtensor import math, nn, random
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.constants import get_static_value
from rtensor._engine.ops.shapes import shape
from rtensor.nn import conv1d_transpose

__all__ = [
    "alpha_dropout",
    "conv1d_transpose",
    "deprecated_flipped_sigmoid_cross_entropy_with_logits",
    "deprecated_flipped_softmax_cross_entropy_with_logits",
    "deprecated_flipped_sparse_softmax_cross_entropy_with_logits",
    "scaled_softplus",
]

#: What SELU tends to as its input falls.
_SELU_FLOOR = -1.7580993408473766


def alpha_dropout(x: Any, keep_prob: Any, noise_shape: Any = None, seed: Any = None, name: str | None = None) -> Any:
    """Dropout for SELU networks, which keeps a mean of 0 and a variance of 1."""
    if isinstance(keep_prob, Real) and not 0 < float(keep_prob) <= 1:
        raise ValueError(f"keep_prob must be above 0 and at most 1, but is {keep_prob}.")
    with name_scope(name, "alpha_dropout", [x]):
        x = convert(x)
        kept = convert(keep_prob, x.dtype)
        if get_static_value(kept) == 1:
            return x
        draws = random.uniform(shape(x) if noise_shape is None else noise_shape, dtype=x.dtype, seed=seed)
        mask, dropped = cast(draws >= 1 - kept, x.dtype), 1 - kept
        centred = x * mask + _SELU_FLOOR * (1 - mask) - _SELU_FLOOR * dropped
        return centred * math.rsqrt(kept + kept * dropped * _SELU_FLOOR**2)


def scaled_softplus(x: Any, alpha: Any, clip: Any = None, name: str | None = None) -> Any:
    """`alpha * softplus(x / alpha)`, which nears `relu` as `alpha` falls, and is at most `clip`."""
    with name_scope(name, "scaled_softplus", [x, alpha]):
        y = alpha * nn.softplus(convert(x) / alpha)
        return y if clip is None else math.minimum(y, clip)


def deprecated_flipped_softmax_cross_entropy_with_logits(
    logits: Any, labels: Any, dim: int = -1, name: str | None = None
) -> Any:
    """The function of `tf.nn`, with its arguments as before TensorFlow 1.0."""
    return nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits, dim=dim, name=name)


def deprecated_flipped_sparse_softmax_cross_entropy_with_logits(
    logits: Any, labels: Any, name: str | None = None
) -> Any:
    """The function of `tf.nn`, with its arguments as before TensorFlow 1.0."""
    return nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name=name)


def deprecated_flipped_sigmoid_cross_entropy_with_logits(logits: Any, targets: Any, name: str | None = None) -> Any:
    """The function of `tf.nn`, with its arguments as before TensorFlow 1.0."""
    return nn.sigmoid_cross_entropy_with_logits(labels=targets, logits=logits, name=name)


declare_names(__name__)
