"""Metrics that count which predictions meet which labels."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor import nn
from rtensor._engine.core import dtypes
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.ops import constants, dependencies, logic
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.counting import confusion_matrix
from rtensor._engine.ops.reductions import reduce_any, reduce_sum
from rtensor._engine.ops.shapes import reshape, shape
from rtensor.keras import backend
from rtensor.keras.losses.weighting import fitted_weights, lined_up
from rtensor.keras.metrics.metric import Metric
from rtensor.metrics.measures import (
    HEIGHTS,
    at_nearest,
    check_scores,
    interpolated_area,
    mean_overlap,
    outcome_weight,
    ratio,
)
from rtensor.nn.weights import broadcast_weights

#: A score below all others.
_LOWEST = -1e10
_ALL_OUTCOMES = "true_positives", "true_negatives", "false_positives", "false_negatives"


class _Outcomes(Metric):
    """For each threshold, the total weight of some outcomes. Each is an attribute, under the name of its variable."""

    top_k: int | None = None
    class_id: int | None = None
    true_positives: Any
    true_negatives: Any
    false_positives: Any
    false_negatives: Any

    def __init__(self, outcomes: Sequence[str], thresholds: list[float], name: str | None, dtype: Any) -> None:
        super().__init__(name, dtype)
        self.thresholds = thresholds
        self._outcomes = {"accumulator" if len(outcomes) == 1 else outcome: outcome for outcome in outcomes}
        for label in self._outcomes:
            setattr(self, label, self.add_weight(label, (len(thresholds),), initializer="zeros"))

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        truths, scores = lined_up(cast(y_true, dtypes.bool), cast(y_pred, dtypes.float32))
        scores.shape.assert_is_compatible_with(truths.shape)
        if executing_eagerly():  # TensorFlow's graphs make this check too, but never run it
            check_scores(scores)
        if self.top_k is not None:
            places = logic.equal(nn.top_k(scores, self.top_k).indices[..., None], constants.range(shape(scores)[-1]))
            scores = logic.where_v2(reduce_any(places, -2), scores, _LOWEST)
        if self.class_id is not None:
            truths, scores = truths[..., self.class_id], scores[..., self.class_id]
        weights = constants.ones_like(scores)
        if sample_weight is not None:
            weights = broadcast_weights(fitted_weights(sample_weight, scores), scores)
        truths, scores, weights = (reshape(x, [-1]) for x in (truths, scores, cast(weights, self.dtype)))
        guesses = scores > np.array(self.thresholds, np.float32)[:, None]
        return dependencies.group([
            getattr(self, label).assign_add(outcome_weight(outcome, truths, guesses, weights))
            for label, outcome in self._outcomes.items()
        ])  # fmt: skip

    def _recall(self) -> Any:
        return ratio(None, self.true_positives, self.true_positives + self.false_negatives)

    def _precision(self) -> Any:
        return ratio(None, self.true_positives, self.true_positives + self.false_positives)

    def _specificity(self) -> Any:
        return ratio(None, self.true_negatives, self.true_negatives + self.false_positives)


class _AtThresholds(_Outcomes):
    """The result is a vector, or for one threshold a scalar."""

    _OUTCOMES: tuple[str, ...]

    def __init__(self, thresholds: Any = None, name: str | None = None, dtype: Any = None) -> None:
        listed = [0.5] if thresholds is None else np.atleast_1d(thresholds).tolist()
        if not all(x is not None and 0 <= x <= 1 for x in listed):
            raise ValueError(f"Threshold values must be in [0, 1], but are {thresholds}.")
        super().__init__(self._OUTCOMES, listed, name, dtype)
        self.init_thresholds = thresholds

    def _measures(self) -> Any:
        return convert(vars(self)["accumulator"])

    def result(self) -> Any:
        return self._measures()[0] if len(self.thresholds) == 1 else self._measures()

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"thresholds": self.init_thresholds}


class TruePositives(_AtThresholds):
    """The total weight of the true positives. A prediction above the threshold is positive."""

    _OUTCOMES = ("true_positives",)


class TrueNegatives(_AtThresholds):
    """The total weight of the true negatives."""

    _OUTCOMES = ("true_negatives",)


class FalsePositives(_AtThresholds):
    """The total weight of the false positives."""

    _OUTCOMES = ("false_positives",)


class FalseNegatives(_AtThresholds):
    """The total weight of the false negatives."""

    _OUTCOMES = ("false_negatives",)


class _Share(_AtThresholds):
    """With `top_k`, only that many predictions of an item can be positive. With `class_id`, only that class counts."""

    def __init__(
        self,
        thresholds: Any = None,
        top_k: int | None = None,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(thresholds, name, dtype)
        self.top_k, self.class_id = top_k, class_id
        if thresholds is None and top_k is not None:
            self.thresholds = [_LOWEST]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"top_k": self.top_k, "class_id": self.class_id}


class Precision(_Share):
    """The share of positive predictions that are right."""

    _OUTCOMES = "true_positives", "false_positives"
    _measures = _Outcomes._precision


class Recall(_Share):
    """The share of positive labels that are found."""

    _OUTCOMES = "true_positives", "false_negatives"
    _measures = _Outcomes._recall


class _AtRate(_Outcomes):
    def __init__(self, label: str, rate: float, num_thresholds: int, name: str | None, dtype: Any) -> None:
        if not 0 <= rate <= 1 or num_thresholds < 1:
            raise ValueError(f"`{label}` must be in [0, 1] and `num_thresholds` > 0, not {rate} and {num_thresholds}.")
        thresholds = np.linspace(0, 1, num_thresholds).tolist() if num_thresholds > 1 else [0.5]
        super().__init__(_ALL_OUTCOMES, thresholds, name, dtype)
        self.value, self.num_thresholds, self._label = rate, num_thresholds, label
        setattr(self, label, rate)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"num_thresholds": self.num_thresholds, self._label: self.value}


class SensitivityAtSpecificity(_AtRate):
    """The share of positives found, at the threshold where the share of negatives found is nearest `specificity`."""

    def __init__(
        self, specificity: float, num_thresholds: int = 200, name: str | None = None, dtype: Any = None
    ) -> None:
        super().__init__("specificity", specificity, num_thresholds, name, dtype)

    def result(self) -> Any:
        return at_nearest("value", self._recall(), self._specificity(), self.value)


class SpecificityAtSensitivity(_AtRate):
    """The share of negatives found, at the threshold where the share of positives found is nearest `sensitivity`."""

    def __init__(
        self, sensitivity: float, num_thresholds: int = 200, name: str | None = None, dtype: Any = None
    ) -> None:
        super().__init__("sensitivity", sensitivity, num_thresholds, name, dtype)

    def result(self) -> Any:
        return at_nearest("value", self._specificity(), self._recall(), self.value)


class AUCCurve(enum.Enum):
    ROC = "ROC"
    PR = "PR"


class AUCSummationMethod(enum.Enum):
    INTERPOLATION = "interpolation"
    MAJORING = "majoring"
    MINORING = "minoring"


class AUC(_Outcomes):
    """The area under the "ROC" or the "PR" curve, from its points at some thresholds."""

    def __init__(
        self,
        num_thresholds: int = 200,
        curve: Any = "ROC",
        summation_method: Any = "interpolation",
        name: str | None = None,
        dtype: Any = None,
        thresholds: Any = None,
    ) -> None:
        if thresholds is None and num_thresholds < 2:
            raise ValueError(f"`num_thresholds` must be > 1, not {num_thresholds}.")
        inner = np.linspace(0, 1, num_thresholds)[1:-1].tolist() if thresholds is None else sorted(thresholds)
        super().__init__(_ALL_OUTCOMES, [-backend.epsilon(), *inner, 1 + backend.epsilon()], name, dtype)
        self.num_thresholds = len(self.thresholds)
        self.curve = AUCCurve(getattr(curve, "value", curve).upper())
        self.summation_method = AUCSummationMethod(getattr(summation_method, "value", summation_method).lower())

    def interpolate_pr_auc(self) -> Any:
        """The area under precision and recall, if true and false positives vary linearly between thresholds."""
        counts = self.true_positives, self.false_negatives, self.true_negatives, self.false_positives
        return interpolated_area("interpolate_pr_auc", *map(convert, counts))

    def result(self) -> Any:
        interpolates = self.summation_method is AUCSummationMethod.INTERPOLATION
        if self.curve is AUCCurve.ROC:
            x, y = ratio(None, self.false_positives, self.false_positives + self.true_negatives), self._recall()
        elif interpolates:
            return self.interpolate_pr_auc()
        else:
            x, y = self._recall(), self._precision()
        height = HEIGHTS["trapezoidal" if interpolates else self.summation_method.value]
        return reduce_sum((x[:-1] - x[1:]) * height(y[:-1], y[1:]))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "num_thresholds": self.num_thresholds,
            "curve": self.curve.value,
            "summation_method": self.summation_method.value,
            "thresholds": self.thresholds[1:-1],
        }


class MeanIoU(Metric):
    """The mean intersection over union, among the classes that occur. Predictions are the numbers of classes."""

    def __init__(self, num_classes: int, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.num_classes = num_classes
        self.total_cm = self.add_weight(
            "total_confusion_matrix", (num_classes, num_classes), initializer="zeros", dtype=dtypes.float64
        )

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        labels, weights = cast(y_true, dtypes.float64), None
        if sample_weight is not None:
            weights = reshape(broadcast_weights(fitted_weights(sample_weight, labels), labels), [-1])
        truths, guesses = (reshape(cast(y, dtypes.int64), [-1]) for y in (labels, y_pred))
        counts = confusion_matrix(truths, guesses, self.num_classes, dtypes.float64, weights=weights)
        return self.total_cm.assign_add(counts)

    def result(self) -> Any:
        return cast(mean_overlap(self.total_cm), self.dtype)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"num_classes": self.num_classes}
