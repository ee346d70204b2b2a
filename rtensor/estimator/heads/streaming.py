"""Heads as TensorFlow 1's canned estimators and `tf.contrib.estimator` have them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from rtensor import losses, metrics, summary
from rtensor._engine.core.scopes import GraphKeys, get_collection, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, reductions
from rtensor.estimator.heads.base import SingleHead, total, training_op
from rtensor.estimator.heads.classes import BinaryClassHead, MultiClassHead
from rtensor.estimator.heads.multi import MultiHead
from rtensor.estimator.heads.regression import RegressionHead
from rtensor.estimator.spec import EstimatorSpec, ModeKeys


class LossSpec(NamedTuple):
    training_loss: Any
    unreduced_loss: Any
    weights: Any
    processed_labels: Any


class StreamingHead:
    """A head whose metrics are pairs from `tf.metrics`, and whose training step runs the graph's `UPDATE_OPS` too."""

    def __init__(self, head: Any) -> None:
        self.head, self.name, self.logits_dimension = head, head.name, head.logits_dimension

    def create_loss(self, features: Any, mode: str, logits: Any, labels: Any) -> LossSpec:
        """The loss, and what it is made of. For several heads, each of those is a dictionary by name."""
        if isinstance(self.head, SingleHead):
            batch = self.head._batch(features, logits, labels)
            return LossSpec(self.head._reduced(batch), batch["losses"], batch["weights"], batch["labels"])
        parts = self.head._parts(logits, labels)
        found = {head.name: StreamingHead(head).create_loss(features, mode, *own) for head, *own in parts}
        scales = dict(zip(found, self.head._weights, strict=True))
        return LossSpec(
            self.head.loss(labels, logits, features),
            {name: part.unreduced_loss for name, part in found.items()},
            {name: scales[name] * part.weights for name, part in found.items()},
            {name: part.processed_labels for name, part in found.items()},
        )

    def create_estimator_spec(
        self,
        features: Any,
        mode: str,
        logits: Any,
        labels: Any = None,
        optimizer: Any = None,
        train_op_fn: Callable[[Tensor], Any] | None = None,
        regularization_losses: Any = None,
    ) -> EstimatorSpec:
        """The model for one mode. Training needs an `optimizer`, or a function from the loss to an op."""
        head = self.head

        def train(loss: Tensor) -> Any:
            return training_op(loss, optimizer, train_op_fn, get_collection(GraphKeys.UPDATE_OPS))

        def measure() -> dict[str, Any]:
            found = _metrics(head, features, logits, labels)
            if regularization_losses:
                found[head._summary_key("regularization_loss")] = metrics.mean(total(regularization_losses))
            return found

        spec: EstimatorSpec = head._spec(features, mode, logits, labels, regularization_losses, train, measure)
        if mode == ModeKeys.TRAIN and isinstance(head, SingleHead) and head._reduction == losses.Reduction.SUM:
            batch = head._batch(features, logits, labels)
            weights = batch["weights"] * constants.ones_like(batch["losses"])
            mean = reductions.reduce_sum(weights * batch["losses"]) / reductions.reduce_sum(weights)
            with name_scope(""):
                summary.scalar(head._summary_key("average_loss"), mean)
        return spec


def _metrics(head: Any, features: Any, logits: Any, labels: Any) -> dict[str, Any]:
    if not isinstance(head, MultiHead):
        batch = head.predictions(logits) | head._batch(features, logits, labels)
        return {key: measure.streaming(batch) for key, measure in head._named_measures().items()}
    found = {}
    for part, own, wanted in head._parts(logits, labels):
        found[f"loss/{part.name}"] = metrics.mean(part.loss(wanted, own, features))
        found |= _metrics(part, features, own, wanted)
    return found


def binary_head(
    weight_column: Any = None,
    thresholds: Any = None,
    label_vocabulary: Any = None,
    loss_reduction: str = losses.Reduction.SUM,
    loss_fn: Any = None,
    name: str | None = None,
) -> StreamingHead:
    return StreamingHead(BinaryClassHead(weight_column, thresholds, label_vocabulary, loss_reduction, loss_fn, name))


def multi_class_head(
    n_classes: int,
    weight_column: Any = None,
    label_vocabulary: Any = None,
    loss_reduction: str = losses.Reduction.SUM,
    loss_fn: Any = None,
    name: str | None = None,
) -> StreamingHead:
    return StreamingHead(MultiClassHead(n_classes, weight_column, label_vocabulary, loss_reduction, loss_fn, name))


def classifier_head(n_classes: int, weight_column: Any, label_vocabulary: Any, loss_reduction: str) -> StreamingHead:
    if n_classes == 2:
        return binary_head(weight_column, None, label_vocabulary, loss_reduction)
    return multi_class_head(n_classes, weight_column, label_vocabulary, loss_reduction)


def regression_head(
    weight_column: Any = None,
    label_dimension: int = 1,
    loss_reduction: str = losses.Reduction.SUM,
    loss_fn: Any = None,
    inverse_link_fn: Any = None,
    name: str | None = None,
) -> StreamingHead:
    return StreamingHead(RegressionHead(label_dimension, weight_column, loss_reduction, loss_fn, inverse_link_fn, name))
