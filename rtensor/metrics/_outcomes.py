"""Metrics of yes-or-no predictions: counts of the four outcomes, and what follows from them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.ops import shapes, state
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.ops.elementwise import documented
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.variables.scopes import variable_scope
from rtensor.metrics._totals import Metric, measured, metric_scope, new_total, paired, weights_for
from rtensor.metrics.measures import (
    HEIGHTS,
    OUTCOMES,
    at_nearest,
    check_scores,
    interpolated_area,
    outcome_weight,
    ratio,
)

_EPSILON = 1e-7


def _from_counts(
    label: str, measure: Callable[..., Any], outcomes: Sequence[str], given: Mapping[str, Any], thresholds: Any = None
) -> Metric:
    """A measure of the counts of some outcomes. With `thresholds`, predictions are scores, and counts are vectors."""
    with metric_scope(given["name"], label, given["labels"], given["predictions"], given["weights"]):
        truths, scores = paired(cast(given["labels"], dtypes.bool), cast(given["predictions"], dtypes.float32))
        weights, truths, scores = (
            shapes.reshape(x, [-1]) for x in (weights_for(scores, given["weights"]), truths, scores)
        )
        if thresholds is None:
            guesses = cast(scores, dtypes.bool)
        else:
            with control_dependencies([check_scores(scores)]):
                guesses = scores > np.array(thresholds, np.float32)[:, None]
        totals, updates = [], []
        for outcome in outcomes:
            if thresholds is not None or outcome == label:
                totals.append(new_total("count" if thresholds is None else outcome, np.shape(thresholds)))
            else:
                with variable_scope(None, outcome):
                    totals.append(new_total("count"))
            updates.append(state.assign_add(totals[-1], outcome_weight(outcome, truths, guesses, weights)))
        return measured(measure, totals, updates, given)


def _pair(label: str, summary: str, *outcomes: str) -> tuple[Callable[..., Metric], Callable[..., Metric]]:
    """The count of one outcome, or the share of the first among two: of predictions, and of scores at thresholds."""

    def measure(name: str, count: Any, *other: Any) -> Any:
        return ratio(name, count, count + other[0]) if other else identity(count, name)

    def metric(
        labels: Any,
        predictions: Any,
        weights: Any = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: str | None = None,
    ) -> Metric:
        return _from_counts(label, measure, outcomes, locals())

    def at_thresholds(
        labels: Any,
        predictions: Any,
        thresholds: Any,
        weights: Any = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: str | None = None,
    ) -> Metric:
        scope = label if len(outcomes) == 1 else f"{label}_at_thresholds"
        return _from_counts(scope, measure, outcomes, locals(), list(thresholds))

    explanation = f"`{label}` for each threshold, above which a prediction in [0, 1] counts as positive."
    return documented(metric, label, summary), documented(at_thresholds, f"{label}_at_thresholds", explanation)


def _counts(outcome: str) -> tuple[Callable[..., Metric], Callable[..., Metric]]:
    return _pair(outcome, f"The total weight of the {outcome.replace('_', ' ')}.", outcome)


true_positives, true_positives_at_thresholds = _counts("true_positives")
false_negatives, false_negatives_at_thresholds = _counts("false_negatives")
true_negatives, true_negatives_at_thresholds = _counts("true_negatives")
false_positives, false_positives_at_thresholds = _counts("false_positives")
precision, precision_at_thresholds = _pair(
    "precision", "The share of positive predictions that are right.", "true_positives", "false_positives"
)
recall, recall_at_thresholds = _pair(
    "recall", "The share of positive labels that are found.", "true_positives", "false_negatives"
)


def _grid(count: int, inner: Any = None, last: float = 1 + _EPSILON) -> list[float]:
    """Thresholds from just below 0 up."""
    return [-_EPSILON, *(np.linspace(0, 1, count)[1:-1] if inner is None else sorted(inner)), last]


def auc(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    curve: str = "ROC",
    name: str | None = None,
    summation_method: str = "trapezoidal",
    thresholds: Any = None,
) -> Metric:
    """The area under the "ROC" or the "PR" curve, from its points at some thresholds. Predictions are in [0, 1]."""
    given = dict(locals())
    if curve not in ("ROC", "PR") or summation_method not in HEIGHTS:
        raise ValueError(f"auc needs 'ROC' or 'PR' and one of {list(HEIGHTS)}, not {curve!r} and {summation_method!r}.")

    def area(name: str, tp: Any, fn: Any, tn: Any, fp: Any) -> Any:
        tiny = 1e-6
        recalled = (tp + tiny) / (tp + fn + tiny)
        x, y = (fp / (fp + tn + tiny), recalled) if curve == "ROC" else (recalled, (tp + tiny) / (tp + fp + tiny))
        return reduce_sum((x[:-1] - x[1:]) * HEIGHTS[summation_method](y[:-1], y[1:]), name=name)

    measure = interpolated_area if (curve, summation_method) == ("PR", "careful_interpolation") else area
    return _from_counts("auc", measure, list(OUTCOMES), given, _grid(num_thresholds, thresholds))


def sensitivity_at_specificity(
    labels: Any,
    predictions: Any,
    specificity: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The share of positives found, at the threshold where the share of negatives found is nearest `specificity`."""

    def measure(name: str, tp: Any, fn: Any, tn: Any, fp: Any) -> Any:
        return at_nearest(name, ratio(None, tp, tp + fn), ratio(None, tn, tn + fp), specificity)

    return _from_counts("sensitivity_at_specificity", measure, list(OUTCOMES), locals(), _grid(num_thresholds))


def specificity_at_sensitivity(
    labels: Any,
    predictions: Any,
    sensitivity: float,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> Metric:
    """The share of negatives found, at the threshold where the share of positives found is nearest `sensitivity`."""

    def measure(name: str, tp: Any, fn: Any, tn: Any, fp: Any) -> Any:
        return at_nearest(name, ratio(None, tn, tn + fp)[::-1], ratio(None, tp, tp + fn)[::-1], sensitivity)

    thresholds = _grid(num_thresholds, last=1 - _EPSILON)
    return _from_counts("specificity_at_sensitivity", measure, list(OUTCOMES), locals(), thresholds)
