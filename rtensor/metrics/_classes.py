"""Metrics that count each class by itself."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.dtypes import float32, float64, int64
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import logic, scatter, shapes, state
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.counting import confusion_matrix
from rtensor._engine.ops.reductions import reduce_mean
from rtensor.metrics._totals import Metric, collected, metric_scope, new_total, paired, weights_for
from rtensor.metrics.measures import mean_overlap, ratio


def _vectors(labels: Any, predictions: Any, weights: Any) -> tuple[Tensor, Tensor, Tensor]:
    labels, predictions = paired(*(shapes.reshape(cast(x, int64), [-1]) for x in (labels, predictions)))
    weights = None if weights is None else cast(weights, float32)
    weights = weights if weights is None or weights._dims == () else shapes.reshape(weights, [-1])
    return labels, predictions, weights_for(cast(labels, float32), weights)


def mean_iou(
    labels: Any,
    predictions: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The mean intersection over union, among the classes that occur. The update gives the confusion matrix."""
    given = dict(locals())
    with metric_scope(name, "mean_iou", labels, predictions, weights):
        total = new_total("total_confusion_matrix", [num_classes, num_classes], float64)
        labels, predictions, weights = _vectors(labels, predictions, weights)
        update = state.assign_add(total, confusion_matrix(labels, predictions, num_classes, float64, weights=weights))
        return collected(cast(mean_overlap(total), float32, "mean_iou"), update, given)


def mean_per_class_accuracy(
    labels: Any,
    predictions: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The mean of the classes' accuracies. The update gives each of them."""
    given = dict(locals())
    with metric_scope(name, "mean_accuracy", labels, predictions, weights):
        seen, correct = new_total("total", [num_classes]), new_total("count", [num_classes])
        labels, predictions, weights = _vectors(labels, predictions, weights)
        hits = cast(logic.equal(labels, predictions), float32) * weights
        update = ratio(
            "update_op", scatter.scatter_add(correct, labels, hits), scatter.scatter_add(seen, labels, weights)
        )
        return collected(reduce_mean(ratio(None, correct, seen), name="mean_accuracy"), update, given)
