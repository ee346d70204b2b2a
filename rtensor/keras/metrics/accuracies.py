"""Accuracies as functions of labels and predictions: 1 for an item that is right, and otherwise 0."""

from __future__ import annotations

from typing import Any

from rtensor import nn
from rtensor._engine.core import dtypes
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import logic
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.ordering import argmax
from rtensor._engine.ops.reductions import reduce_mean
from rtensor._engine.ops.shapes import reshape, shape, squeeze
from rtensor.keras import backend


def _matches(y_true: Any, y_pred: Any) -> Tensor:
    y_true = convert(y_true)
    return cast(logic.equal(y_true, cast(y_pred, y_true.dtype.base_dtype)), backend.floatx())


def _class_numbers(y_true: Any, y_pred: Tensor) -> Tensor:
    """Labels may have an axis of size 1 where the predictions have their classes."""
    y_true = convert(y_true)
    return squeeze(y_true, [-1]) if y_true._dims and len(y_true._dims) == y_pred.shape.ndims else y_true


def accuracy(y_true: Any, y_pred: Any) -> Tensor:
    """Whether each prediction equals its label."""
    y_true, y_pred = convert(y_true), convert(y_pred)
    y_pred.shape.assert_is_compatible_with(y_true.shape)
    return _matches(y_true, y_pred)


def binary_accuracy(y_true: Any, y_pred: Any, threshold: float = 0.5) -> Tensor:
    """The share along the last axis that is right, if a prediction above `threshold` stands for 1."""
    y_pred = convert(y_pred)
    return reduce_mean(_matches(y_true, y_pred > cast(threshold, y_pred.dtype.base_dtype)), -1)


def categorical_accuracy(y_true: Any, y_pred: Any) -> Tensor:
    """Whether the largest prediction is at the largest label."""
    return _matches(argmax(y_true, -1), argmax(y_pred, -1))


def sparse_categorical_accuracy(y_true: Any, y_pred: Any) -> Tensor:
    """`categorical_accuracy` for labels that are the numbers of classes."""
    y_pred = convert(y_pred)
    return _matches(_class_numbers(y_true, y_pred), argmax(y_pred, -1))


def top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Tensor:
    """Whether one of the `k` largest predictions is at the largest label."""
    return _among_top(argmax(y_true, -1), convert(y_pred), k)


def sparse_top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Tensor:
    """`top_k_categorical_accuracy` for labels that are the numbers of classes."""
    y_pred = convert(y_pred)
    return _among_top(cast(_class_numbers(y_true, y_pred), dtypes.int32), y_pred, k)


def _among_top(classes: Tensor, scores: Tensor, k: int) -> Tensor:
    rows = reshape(cast(scores, dtypes.float32), [-1, shape(scores)[-1]])
    found = reshape(nn.in_top_k(rows, reshape(classes, [-1]), k), shape(scores)[:-1])
    found.set_shape(scores.shape[:-1])
    return cast(found, backend.floatx())
