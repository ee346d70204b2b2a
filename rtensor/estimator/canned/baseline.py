"""Models that ignore the features, to compare others with. An optimiser that is given by name has the rate 0.3."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor.estimator._config import RunConfig
from rtensor.estimator._estimator import Estimator
from rtensor.estimator.canned.models import baseline_model_fn
from rtensor.estimator.heads.streaming import classifier_head, regression_head
from rtensor.losses import Reduction


class BaselineClassifier(Estimator):
    """It learns the share of each class."""

    def __init__(
        self,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Sequence[str] | None = None,
        optimizer: Any = "Ftrl",
        config: RunConfig | None = None,
        loss_reduction: str = Reduction.SUM,
    ) -> None:
        head = classifier_head(n_classes, weight_column, label_vocabulary, loss_reduction)
        super().__init__(baseline_model_fn(head, optimizer), model_dir, config)


class BaselineRegressor(Estimator):
    """It learns the mean label."""

    def __init__(
        self,
        model_dir: Any = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        optimizer: Any = "Ftrl",
        config: RunConfig | None = None,
        loss_reduction: str = Reduction.SUM,
    ) -> None:
        head = regression_head(weight_column, label_dimension, loss_reduction)
        super().__init__(baseline_model_fn(head, optimizer), model_dir, config)


class BaselineEstimator(Estimator):
    """A constant under any head."""

    def __init__(
        self,
        head: Any,
        model_dir: Any = None,
        optimizer: Any = "Ftrl",
        config: RunConfig | None = None,
    ) -> None:
        super().__init__(baseline_model_fn(head, optimizer), model_dir, config)
