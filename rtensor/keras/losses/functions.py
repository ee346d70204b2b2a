"""Losses as functions of labels and predictions. Most give a mean along the last axis."""

from __future__ import annotations

import math
from typing import Any

from rtensor._engine.core.conversion import is_tensor
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import elementary, logic, shapes
from rtensor._engine.ops.activations import softplus
from rtensor._engine.ops.arithmetic import add, maximum, minimum, squared_difference
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.clipping import clip_by_value, l2_normalize
from rtensor._engine.ops.elementary import log
from rtensor._engine.ops.reductions import reduce_all, reduce_max, reduce_mean, reduce_sum
from rtensor.keras import backend


def _paired(y_true: Any, y_pred: Any) -> tuple[Tensor, Tensor]:
    y_pred = convert(y_pred)
    return cast(y_true, y_pred.dtype.base_dtype), y_pred


def mean_squared_error(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of `(y_pred - y_true) ** 2`."""
    y_true, y_pred = _paired(y_true, y_pred)
    return reduce_mean(squared_difference(y_pred, y_true), -1)


def mean_absolute_error(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of `abs(y_pred - y_true)`."""
    y_true, y_pred = _paired(y_true, y_pred)
    return reduce_mean(abs(y_pred - y_true), -1)


def mean_absolute_percentage_error(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of `100 * abs(y_pred - y_true) / abs(y_true)`."""
    y_true, y_pred = _paired(y_true, y_pred)
    return 100 * reduce_mean(abs(y_pred - y_true) / maximum(abs(y_true), backend.epsilon()), -1)


def mean_squared_logarithmic_error(y_true: Any, y_pred: Any) -> Tensor:
    """The mean squared error of `log(1 + y)`."""
    return mean_squared_error(*(log(maximum(y, backend.epsilon()) + 1) for y in _paired(y_true, y_pred)))


def _shortfall(y_true: Any, y_pred: Any) -> Tensor:
    y_true, y_pred = _paired(y_true, y_pred)
    is_binary = reduce_all(logic.equal(y_true, 0) | logic.equal(y_true, 1))
    return maximum(1 - logic.where_v2(is_binary, 2 * y_true - 1, y_true) * y_pred, 0)


def hinge(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of `max(1 - y_true * y_pred, 0)`. If all labels are 0 or 1, then 0 stands for -1."""
    return reduce_mean(_shortfall(y_true, y_pred), -1)


def squared_hinge(y_true: Any, y_pred: Any) -> Tensor:
    """As `hinge`, with each term squared."""
    return reduce_mean(elementary.square(_shortfall(y_true, y_pred)), -1)


def categorical_hinge(y_true: Any, y_pred: Any) -> Tensor:
    """How far the true class's score falls short of exceeding all others by 1."""
    y_true, y_pred = _paired(y_true, y_pred)
    margin = reduce_sum(y_true * y_pred, -1) - reduce_max((1 - y_true) * y_pred, -1)
    return maximum(convert(0, margin.dtype), 1 - margin)


def huber_loss(y_true: Any, y_pred: Any, delta: Any = 1.0) -> Tensor:
    """For each element, half the squared error up to `delta`, and a straight line beyond."""
    size = abs(cast(y_pred, backend.floatx()) - cast(y_true, backend.floatx()))
    inner = minimum(size, delta)
    return add(0.5 * inner * inner, (size - inner) * delta)


def logcosh(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of `log(cosh(y_pred - y_true))`."""
    y_true, y_pred = _paired(y_true, y_pred)
    error = y_pred - y_true
    return reduce_mean(error + softplus(-2 * error) - math.log(2), -1)


def _smoothed(y_true: Tensor, smoothing: Any, classes: Any = None) -> Tensor:
    if not is_tensor(smoothing) and not smoothing:
        return y_true
    share, classes = (cast(x, y_true.dtype) for x in (smoothing, classes or shapes.shape(y_true)[-1]))
    return add(y_true * (1 - share), share / classes)


def categorical_crossentropy(y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: Any = 0) -> Tensor:
    """The cross-entropy between distributions along the last axis."""
    y_true, y_pred = _paired(y_true, y_pred)
    return backend.categorical_crossentropy(_smoothed(y_true, label_smoothing), y_pred, from_logits)


def sparse_categorical_crossentropy(y_true: Any, y_pred: Any, from_logits: bool = False, axis: int = -1) -> Tensor:
    """`categorical_crossentropy` for labels that are the numbers of classes."""
    return backend.sparse_categorical_crossentropy(y_true, y_pred, from_logits, axis)


def binary_crossentropy(y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: Any = 0) -> Tensor:
    """The mean cross-entropy of independent yes-or-no predictions."""
    y_true, y_pred = _paired(y_true, y_pred)
    return reduce_mean(backend.binary_crossentropy(_smoothed(y_true, label_smoothing, 2), y_pred, from_logits), -1)


def kullback_leibler_divergence(y_true: Any, y_pred: Any) -> Tensor:
    """The sum of `y_true * log(y_true / y_pred)`."""
    y_true, y_pred = (clip_by_value(y, backend.epsilon(), 1) for y in _paired(y_true, y_pred))
    return reduce_sum(y_true * log(y_true / y_pred), -1)


def poisson(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of `y_pred - y_true * log(y_pred)`."""
    y_true, y_pred = _paired(y_true, y_pred)
    return reduce_mean(y_pred - y_true * log(y_pred + backend.epsilon()), -1)


def cosine_proximity(y_true: Any, y_pred: Any, axis: int = -1) -> Tensor:
    """The cosine of the angle between the two. As in TensorFlow 1.15, it is not negated."""
    y_true, y_pred = _paired(y_true, y_pred)
    return reduce_sum(l2_normalize(y_true, axis) * l2_normalize(y_pred, axis), axis)
