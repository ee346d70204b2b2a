"""The arithmetic that `tf.metrics` shares with Keras's metrics."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._engine.control.assertions import Assert
from rtensor._engine.core import dtypes
from rtensor._engine.ops import arithmetic, elementary, logic, matrices, ordering
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.ops.reductions import count_nonzero, reduce_all, reduce_sum

#: The label and the prediction of each outcome.
OUTCOMES = {
    "true_positives": (True, True),
    "false_negatives": (True, False),
    "true_negatives": (False, False),
    "false_positives": (False, True),
}


def ratio(name: str | None, total: Any, count: Any) -> Any:
    return arithmetic.div_no_nan(total, arithmetic.maximum(count, 0), name=name)


def check_scores(scores: Any) -> Any:
    return Assert(reduce_all((scores >= 0) & (scores <= 1)), ["predictions must be in [0, 1]"])


def outcome_weight(outcome: str, truths: Any, guesses: Any, weights: Any) -> Any:
    """The total weight, along the last axis, of the items that have this outcome."""
    truth, guess = OUTCOMES[outcome]
    matches = cast(logic.equal(truths, truth) & logic.equal(guesses, guess), weights.dtype)
    return reduce_sum(matches * weights, -1)


def interpolated_area(name: str, tp: Any, fn: Any, tn: Any, fp: Any) -> Any:
    """Under precision and recall, where true and false positives vary linearly (Davis and Goadrich, 2006)."""
    found, gain = tp + fp, tp[:-1] - tp[1:]
    slope, growth = ratio(None, gain, found[:-1] - found[1:]), ratio(None, found[:-1], found[1:])
    areas = slope * (gain + (tp[1:] - slope * found[1:]) * elementary.log(logic.where_v2(growth > 0, growth, 1.0)))
    return reduce_sum(ratio(None, areas, tp[1:] + fn[1:]), name=name)


HEIGHTS: dict[str, Callable[..., Any]] = {
    "trapezoidal": lambda left, right: (left + right) / 2,
    "careful_interpolation": lambda left, right: (left + right) / 2,
    "minoring": arithmetic.minimum,
    "majoring": arithmetic.maximum,
}


def at_nearest(name: str, rates: Any, others: Any, target: float) -> Any:
    """The first of `rates` at which the other rate comes nearest to `target`."""
    if not 0 <= target <= 1:
        raise ValueError(f"A sensitivity or a specificity lies in [0, 1], but got {target}.")
    return identity(rates[ordering.argmin(elementary.abs(others - target), output_type=dtypes.int32)], name)


def mean_overlap(confusion: Any) -> Any:
    """The mean intersection over union, among the classes that occur in a float64 confusion matrix."""
    hits = matrices.diag_part(confusion)
    unions = reduce_sum(confusion, 0) + reduce_sum(confusion, 1) - hits
    return ratio(None, reduce_sum(ratio(None, hits, unions)), count_nonzero(unions, dtype=dtypes.float64))
