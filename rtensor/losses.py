"""`tf.losses`: weighted losses, which join a collection. Weights are a scalar, or have the rank of the losses."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.scopes import GraphKeys, add_to_collection, control_dependencies, get_collection, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, cross_entropy, elementary, logic, shapes
from rtensor._engine.ops.activations import relu
from rtensor._engine.ops.arithmetic import (
    add,
    add_n,
    div_no_nan,
    maximum,
    minimum,
    multiply,
    squared_difference,
    subtract,
)
from rtensor._engine.ops.build import convert, either
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.dependencies import stop_gradient
from rtensor._engine.ops.reductions import reduce_sum
from rtensor.nn.weights import broadcast_weights, check_weights, line_up, without_spare_axis

__all__ = [
    "Reduction", "absolute_difference", "add_loss", "compute_weighted_loss", "cosine_distance", "get_losses",
    "get_regularization_loss", "get_regularization_losses", "get_total_loss", "hinge_loss", "huber_loss", "log_loss",
    "mean_pairwise_squared_error", "mean_squared_error", "sigmoid_cross_entropy", "softmax_cross_entropy",
    "sparse_softmax_cross_entropy",
]  # fmt: skip


class Reduction:
    """What the sum of the weighted losses is divided by. `NONE` leaves them apart."""

    NONE = "none"
    SUM = "weighted_sum"
    MEAN = "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"

    @classmethod
    def all(cls) -> tuple[str, ...]:
        return cls.NONE, cls.SUM, cls.MEAN, cls.SUM_OVER_BATCH_SIZE, cls.SUM_BY_NONZERO_WEIGHTS

    @classmethod
    def validate(cls, key: str) -> None:
        if key not in cls.all():
            raise ValueError(f"A reduction is one of {cls.all()}, not {key!r}.")


def add_loss(loss: Any, loss_collection: Any = GraphKeys.LOSSES) -> None:
    """Add a loss of your own to the collection."""
    if loss_collection and not executing_eagerly():
        add_to_collection(loss_collection, loss)


def get_losses(scope: str | None = None, loss_collection: Any = GraphKeys.LOSSES) -> list[Any]:
    """The losses made so far."""
    return get_collection(loss_collection, scope)


def get_regularization_losses(scope: str | None = None) -> list[Any]:
    """The penalties that regularisers have given so far."""
    return get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)


def get_regularization_loss(scope: str | None = None, name: str = "total_regularization_loss") -> Tensor:
    """The sum of the penalties."""
    penalties = get_regularization_losses(scope)
    return add_n(penalties, name) if penalties else constants.constant(0.0)


def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss", scope: str | None = None
) -> Tensor:
    """The sum of the losses and the penalties."""
    return add_n(get_losses(scope) + (get_regularization_losses(scope) if add_regularization_losses else []), name)


def _count_weighted(losses: Tensor, weights: Tensor, axis: Any = None) -> Tensor:
    with name_scope("num_present") as scope:
        counts = logic.where(logic.equal(weights, 0.0), constants.zeros_like(weights), constants.ones_like(weights))
        return reduce_sum(broadcast_weights(counts, losses), axis, axis is not None, scope)


def _divisor(losses: Tensor, weights: Tensor, reduction: str) -> Tensor:
    if reduction == Reduction.MEAN:
        return reduce_sum(constants.ones_like(losses) * weights)
    if reduction == Reduction.SUM_BY_NONZERO_WEIGHTS:
        return _count_weighted(losses, weights)
    with name_scope("num_elements") as scope:
        return cast(shapes.size(losses, name=scope), float32)


def compute_weighted_loss(
    losses: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """Weight and reduce the losses, and add the result to the collection. Where all weights are 0, so is the result."""
    Reduction.validate(reduction)
    with name_scope(scope, "weighted_loss", [losses, weights]), control_dependencies([check_weights(weights, losses)]):
        given = convert(losses)
        losses, weights = cast(given, float32), cast(weights, float32)
        result = multiply(losses, weights)
        if reduction != Reduction.NONE:
            result = reduce_sum(result)
        if reduction not in (Reduction.NONE, Reduction.SUM):
            divisor = _divisor(losses, weights, reduction)
            result = div_no_nan(reduce_sum(result), divisor, name="value")
        loss = cast(result, given.dtype)
    add_loss(loss, loss_collection)
    return loss


def _scope(name: str | None, default_name: str, labels: Any, predictions: Any, weights: Any) -> name_scope:
    if labels is None or predictions is None:
        raise ValueError(f"{default_name} needs both labels and predictions, but one is None.")
    return name_scope(name, default_name, [predictions, labels, weights])


def _as_floats(labels: Any, predictions: Any, dtype: Any = float32) -> tuple[Tensor, Tensor]:
    predictions, labels = cast(predictions, dtype), cast(labels, dtype)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions


def absolute_difference(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """`|predictions - labels|`."""
    with _scope(scope, "absolute_difference", labels, predictions, weights) as own:
        labels, predictions = _as_floats(labels, predictions)
        losses = elementary.abs(subtract(predictions, labels))
        return compute_weighted_loss(losses, weights, own, loss_collection, reduction)


def mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """`(predictions - labels) ** 2`."""
    with _scope(scope, "mean_squared_error", labels, predictions, weights) as own:
        labels, predictions = _as_floats(labels, predictions)
        losses = squared_difference(predictions, labels)
        return compute_weighted_loss(losses, weights, own, loss_collection, reduction)


def cosine_distance(
    labels: Any,
    predictions: Any,
    axis: int | None = None,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
    dim: int | None = None,
) -> Tensor:
    """1 less the inner product along `axis`, of vectors that have length 1 already."""
    with _scope(scope, "cosine_distance_loss", labels, predictions, weights) as own:
        labels, predictions = _as_floats(labels, predictions)
        if (axis := either("axis", axis, "dim", dim)) is None:
            raise ValueError("cosine_distance needs an axis.")
        losses = 1 - reduce_sum(multiply(predictions, labels), [axis], keepdims=True)
        return compute_weighted_loss(losses, weights, own, loss_collection, reduction)


def hinge_loss(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """By how much the logits fall short of a margin of 1. Labels are 0 or 1."""
    with _scope(scope, "hinge_loss", labels, logits, weights) as own:
        labels, logits = _as_floats(labels, logits)
        ones = constants.ones_like(labels)
        losses = relu(subtract(ones, multiply(subtract(2 * labels, ones), logits)))
        return compute_weighted_loss(losses, weights, own, loss_collection, reduction)


def huber_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    delta: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """Half the squared error up to `delta`, and a straight line beyond."""
    with _scope(scope, "huber_loss", labels, predictions, weights) as own:
        labels, predictions = _as_floats(labels, predictions)
        error = elementary.abs(subtract(predictions, labels))
        near = minimum(error, delta)
        beyond = subtract(error, near)
        losses = add(multiply(convert(0.5), multiply(near, near)), multiply(delta, beyond))
        return compute_weighted_loss(losses, weights, own, loss_collection, reduction)


def log_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    epsilon: float = 1e-07,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The cross entropy of predicted probabilities. `epsilon` keeps it finite at 0 and 1."""
    with _scope(scope, "log_loss", labels, predictions, weights) as own:
        labels, predictions = _as_floats(labels, predictions)
        if_true = -multiply(labels, elementary.log(predictions + epsilon))
        losses = if_true - multiply(1 - labels, elementary.log(1 - predictions + epsilon))
        return compute_weighted_loss(losses, weights, own, loss_collection, reduction)


def sigmoid_cross_entropy(
    multi_class_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The cross entropy of each logit by itself. `label_smoothing` draws the labels towards 0.5."""
    with _scope(scope, "sigmoid_cross_entropy_loss", multi_class_labels, logits, weights) as own:
        logits = convert(logits)
        labels, logits = _as_floats(multi_class_labels, logits, logits.dtype)
        if label_smoothing > 0:
            labels = labels * (1 - label_smoothing) + 0.5 * label_smoothing
        losses = cross_entropy.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits, name="xentropy")
        return compute_weighted_loss(losses, weights, own, loss_collection, reduction)


def softmax_cross_entropy(
    onehot_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The cross entropy over the last axis. `label_smoothing` spreads that share of a label over all classes."""
    with _scope(scope, "softmax_cross_entropy_loss", onehot_labels, logits, weights) as own:
        logits = convert(logits)
        labels, logits = _as_floats(onehot_labels, logits, logits.dtype)
        if label_smoothing > 0:
            share = label_smoothing / cast(shapes.shape(labels)[-1], logits.dtype)
            labels = labels * (1 - label_smoothing) + share
        labels = stop_gradient(labels, "labels_stop_gradient")
        losses = cross_entropy.softmax_cross_entropy_with_logits_v2(labels, logits, name="xentropy")
        return compute_weighted_loss(losses, weights, own, loss_collection, reduction)


def sparse_softmax_cross_entropy(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The cross entropy over the last axis, with the number of a class as each label."""
    with _scope(scope, "sparse_softmax_cross_entropy_loss", labels, logits, weights) as own:
        labels, logits = line_up(labels, logits, class_axes=1)
        weights = without_spare_axis(convert(weights), labels)
        losses = cross_entropy.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name="xentropy")
        return compute_weighted_loss(losses, weights, own, loss_collection, reduction)


def mean_pairwise_squared_error(
    labels: Any, predictions: Any, weights: Any = 1.0, scope: str | None = None, loss_collection: Any = GraphKeys.LOSSES
) -> Tensor:
    """The sum over the batch of the mean squared error in the differences between an item's elements."""
    with _scope(scope, "mean_pairwise_squared_error", labels, predictions, weights):
        labels, predictions = _as_floats(labels, predictions)
        errors, weights = predictions - labels, cast(weights, float32)
        axes = constants.range(1, shapes.rank(errors))
        count, total = _count_weighted(errors, weights, axes), reduce_sum(errors, axes, True)
        spread = reduce_sum(errors * errors, axes, True) - div_no_nan(total * total, count)
        loss = reduce_sum(2 * div_no_nan(spread, maximum(count - 1, 0)) * weights, name="value")
    add_loss(loss, loss_collection)
    return loss


declare_names(__name__)
