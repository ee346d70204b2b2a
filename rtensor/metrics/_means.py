"""Metrics that are weighted means."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, elementary, logic, shapes, state
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.elementwise import documented
from rtensor._engine.ops.reductions import reduce_sum
from rtensor.metrics._totals import Metric, collected, measured, metric_scope, new_total, paired, weights_for
from rtensor.metrics.measures import ratio


def mean(
    values: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The mean of all the values."""
    given = dict(locals())
    with metric_scope(name, "mean", values, weights):
        values, total, count = cast(values, float32), new_total("total"), new_total("count")
        if weights is None:
            share = cast(shapes.size(values), float32)
        else:
            weights = weights_for(values, weights)
            values, share = arithmetic.multiply(values, weights), reduce_sum(weights)
        new_sum = state.assign_add(total, reduce_sum(values))
        with control_dependencies([values]):
            new_count = state.assign_add(count, share)
        return measured(ratio, [total, count], [new_sum, new_count], given)


def mean_tensor(
    values: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The mean of each element."""
    given = dict(locals())
    with metric_scope(name, "mean", values, weights):
        values = cast(values, float32)
        totals = [new_total(label, values.shape) for label in ("total_tensor", "count_tensor")]
        weights = weights_for(values, weights)
        return measured(ratio, totals, list(map(state.assign_add, totals, [values * weights, weights])), given)


def _mean_of(label: str, summary: str, score: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Metric]:
    def metric(
        labels: Any,
        predictions: Any,
        weights: Any = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: str | None = None,
    ) -> Metric:
        return mean(
            score(*paired(labels, predictions)), weights, metrics_collections, updates_collections, name or label
        )

    return documented(metric, label, summary)


accuracy = _mean_of(
    "accuracy",
    "The share of predictions that equal their labels.",
    lambda labels, predictions: cast(logic.equal(cast(predictions, labels.dtype), labels), float32),
)
mean_absolute_error = _mean_of(
    "mean_absolute_error",
    "The mean of `|predictions - labels|`.",
    lambda labels, predictions: elementary.abs(predictions - labels),
)
mean_squared_error = _mean_of(
    "mean_squared_error", "The mean of `(predictions - labels) ** 2`.", arithmetic.squared_difference
)


def root_mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The square root of `mean_squared_error`."""
    value, update = mean_squared_error(labels, predictions, weights, name=name or "root_mean_squared_error")
    return collected(elementary.sqrt(value), elementary.sqrt(update), locals())


def mean_relative_error(
    labels: Any,
    predictions: Any,
    normalizer: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The mean of `|predictions - labels| / normalizer`, which counts as 0 where `normalizer` is."""
    labels, predictions = paired(labels, predictions)
    errors = arithmetic.div_no_nan(*paired(elementary.abs(predictions - labels), normalizer))
    return mean(errors, weights, metrics_collections, updates_collections, name or "mean_relative_error")


def mean_cosine_distance(
    labels: Any,
    predictions: Any,
    dim: int,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """1 less the mean inner product along the axis `dim`, of vectors that have length 1 already."""
    products = reduce_sum(arithmetic.multiply(*paired(labels, predictions)), [dim], keepdims=True)
    value, update = mean(products, weights, name=name or "mean_cosine_distance")
    return collected(1.0 - value, 1.0 - update, locals())


def percentage_below(
    values: Any,
    threshold: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The share of values below `threshold`, from 0 to 1."""
    name = name or "percentage_below_threshold"
    return mean(logic.less(values, threshold), weights, metrics_collections, updates_collections, name)
