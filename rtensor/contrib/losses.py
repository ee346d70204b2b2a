"""`tf.contrib.losses`: the forerunner of `tf.losses`. Predictions come first, and weights span the leading axes."""

from __future__ import annotations

from typing import Any

from rtensor import losses
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import shapes
from rtensor._engine.ops.build import convert
from rtensor.losses import add_loss, get_losses, get_regularization_losses

__all__ = [
    "absolute_difference", "add_loss", "get_losses", "get_regularization_losses", "get_total_loss", "log_loss",
    "mean_squared_error", "sigmoid_cross_entropy", "softmax_cross_entropy", "sparse_softmax_cross_entropy",
]  # fmt: skip


def _spread(weights: Any, predictions: Any) -> Any:
    """Weights of the leading axes, in a shape that broadcasts over the others."""
    weights, rank = convert(weights), convert(predictions).shape.ndims
    return weights[..., *[None] * (rank - len(weights.shape))] if rank and weights.shape.ndims else weights


def _per_row(values: Any) -> Any:
    return shapes.reshape(values, [-1]) if convert(values).shape.ndims == 2 else values


def get_total_loss(add_regularization_losses: bool = True, name: str = "total_loss") -> Tensor:
    """The sum of the losses and the penalties."""
    return losses.get_total_loss(add_regularization_losses, name)


def absolute_difference(predictions: Any, labels: Any = None, weights: Any = 1.0, scope: str | None = None) -> Tensor:
    """`|predictions - labels|`."""
    return losses.absolute_difference(labels, predictions, _spread(weights, predictions), scope)


def mean_squared_error(predictions: Any, labels: Any = None, weights: Any = 1.0, scope: str | None = None) -> Tensor:
    """`(predictions - labels) ** 2`."""
    return losses.mean_squared_error(labels, predictions, _spread(weights, predictions), scope)


def log_loss(
    predictions: Any, labels: Any = None, weights: Any = 1.0, epsilon: float = 1e-7, scope: str | None = None
) -> Tensor:
    """The cross entropy of yes-or-no labels and probabilities."""
    return losses.log_loss(labels, predictions, _spread(weights, predictions), epsilon, scope)


def sigmoid_cross_entropy(
    logits: Any, multi_class_labels: Any, weights: Any = 1.0, label_smoothing: float = 0, scope: str | None = None
) -> Tensor:
    """The cross entropy of yes-or-no labels and logits."""
    return losses.sigmoid_cross_entropy(multi_class_labels, logits, _spread(weights, logits), label_smoothing, scope)


def softmax_cross_entropy(
    logits: Any, onehot_labels: Any, weights: Any = 1.0, label_smoothing: float = 0, scope: str | None = None
) -> Tensor:
    """The cross entropy of each row."""
    return losses.softmax_cross_entropy(onehot_labels, logits, _per_row(weights), label_smoothing, scope)


def sparse_softmax_cross_entropy(logits: Any, labels: Any, weights: Any = 1.0, scope: str | None = None) -> Tensor:
    """The cross entropy of each row, whose label is a number."""
    return losses.sparse_softmax_cross_entropy(_per_row(labels), logits, _per_row(weights), scope)


declare_names(__name__)
