"""Dense networks on feature columns. An optimiser that is given by name has the rate 0.05."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor.estimator._config import RunConfig
from rtensor.estimator._estimator import Estimator
from rtensor.estimator.canned.models import Deep, deep_model_fn
from rtensor.estimator.heads.streaming import classifier_head, regression_head
from rtensor.losses import Reduction
from rtensor.nn import relu


class DNNClassifier(Estimator):
    """A network for two classes or more."""

    def __init__(
        self,
        hidden_units: Sequence[int],
        feature_columns: Any,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Sequence[str] | None = None,
        optimizer: Any = "Adagrad",
        activation_fn: Any = relu,
        dropout: float | None = None,
        input_layer_partitioner: Any = None,
        config: RunConfig | None = None,
        warm_start_from: Any = None,
        loss_reduction: str = Reduction.SUM,
        batch_norm: bool = False,
    ) -> None:
        head = classifier_head(n_classes, weight_column, label_vocabulary, loss_reduction)
        deep = Deep(
            feature_columns, optimizer, input_layer_partitioner, hidden_units, activation_fn, dropout, batch_norm
        )
        super().__init__(deep_model_fn(head, deep), model_dir, config, warm_start_from=warm_start_from)


class DNNRegressor(Estimator):
    """A network for numbers."""

    def __init__(
        self,
        hidden_units: Sequence[int],
        feature_columns: Any,
        model_dir: Any = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        optimizer: Any = "Adagrad",
        activation_fn: Any = relu,
        dropout: float | None = None,
        input_layer_partitioner: Any = None,
        config: RunConfig | None = None,
        warm_start_from: Any = None,
        loss_reduction: str = Reduction.SUM,
        batch_norm: bool = False,
    ) -> None:
        head = regression_head(weight_column, label_dimension, loss_reduction)
        deep = Deep(
            feature_columns, optimizer, input_layer_partitioner, hidden_units, activation_fn, dropout, batch_norm
        )
        super().__init__(deep_model_fn(head, deep), model_dir, config, warm_start_from=warm_start_from)


class DNNEstimator(Estimator):
    """A network under any head."""

    def __init__(
        self,
        head: Any,
        hidden_units: Sequence[int],
        feature_columns: Any,
        model_dir: Any = None,
        optimizer: Any = "Adagrad",
        activation_fn: Any = relu,
        dropout: float | None = None,
        input_layer_partitioner: Any = None,
        config: RunConfig | None = None,
        warm_start_from: Any = None,
        batch_norm: bool = False,
    ) -> None:
        deep = Deep(
            feature_columns, optimizer, input_layer_partitioner, hidden_units, activation_fn, dropout, batch_norm
        )
        super().__init__(deep_model_fn(head, deep), model_dir, config, warm_start_from=warm_start_from)
