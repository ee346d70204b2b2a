"""Linear models on feature columns. An optimiser that is given by name has the rate 0.2."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor.estimator._config import RunConfig
from rtensor.estimator._estimator import Estimator
from rtensor.estimator.canned.models import Linear, linear_model_fn
from rtensor.estimator.heads.streaming import classifier_head, regression_head
from rtensor.losses import Reduction


class LinearClassifier(Estimator):
    """Logistic regression, for two classes or more."""

    def __init__(
        self,
        feature_columns: Any,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Sequence[str] | None = None,
        optimizer: Any = "Ftrl",
        config: RunConfig | None = None,
        partitioner: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = Reduction.SUM,
        sparse_combiner: str = "sum",
    ) -> None:
        head = classifier_head(n_classes, weight_column, label_vocabulary, loss_reduction)
        linear = Linear(feature_columns, optimizer, partitioner, sparse_combiner)
        super().__init__(linear_model_fn(head, linear), model_dir, config, warm_start_from=warm_start_from)


class LinearRegressor(Estimator):
    """Linear regression."""

    def __init__(
        self,
        feature_columns: Any,
        model_dir: Any = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        optimizer: Any = "Ftrl",
        config: RunConfig | None = None,
        partitioner: Any = None,
        warm_start_from: Any = None,
        loss_reduction: str = Reduction.SUM,
        sparse_combiner: str = "sum",
    ) -> None:
        head = regression_head(weight_column, label_dimension, loss_reduction)
        linear = Linear(feature_columns, optimizer, partitioner, sparse_combiner)
        super().__init__(linear_model_fn(head, linear), model_dir, config, warm_start_from=warm_start_from)


class LinearEstimator(Estimator):
    """A linear model under any head."""

    def __init__(
        self,
        head: Any,
        feature_columns: Any,
        model_dir: Any = None,
        optimizer: Any = "Ftrl",
        config: RunConfig | None = None,
        partitioner: Any = None,
        sparse_combiner: str = "sum",
    ) -> None:
        linear = Linear(feature_columns, optimizer, partitioner, sparse_combiner)
        super().__init__(linear_model_fn(head, linear), model_dir, config)
