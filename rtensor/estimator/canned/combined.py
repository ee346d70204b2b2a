"""Wide and deep models. Optimisers given by name have the rates 0.005 for the wide part and 0.001 for the deep."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor.estimator._config import RunConfig
from rtensor.estimator._estimator import Estimator
from rtensor.estimator.canned.models import Deep, Linear, combined_model_fn
from rtensor.estimator.heads.streaming import classifier_head, regression_head
from rtensor.losses import Reduction
from rtensor.nn import relu


class DNNLinearCombinedClassifier(Estimator):
    """A linear model plus a network, for two classes or more."""

    def __init__(
        self,
        model_dir: Any = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = "Ftrl",
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = "Adagrad",
        dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: Any = relu,
        dnn_dropout: float | None = None,
        n_classes: int = 2,
        weight_column: Any = None,
        label_vocabulary: Sequence[str] | None = None,
        input_layer_partitioner: Any = None,
        config: RunConfig | None = None,
        warm_start_from: Any = None,
        loss_reduction: str = Reduction.SUM,
        batch_norm: bool = False,
        linear_sparse_combiner: str = "sum",
    ) -> None:
        head = classifier_head(n_classes, weight_column, label_vocabulary, loss_reduction)
        linear = Linear(linear_feature_columns, linear_optimizer, input_layer_partitioner, linear_sparse_combiner)
        deep = Deep(
            dnn_feature_columns, dnn_optimizer, input_layer_partitioner, dnn_hidden_units, dnn_activation_fn,
            dnn_dropout, batch_norm,
        )  # fmt: skip
        super().__init__(combined_model_fn(head, linear, deep), model_dir, config, warm_start_from=warm_start_from)


class DNNLinearCombinedRegressor(Estimator):
    """A linear model plus a network, for numbers."""

    def __init__(
        self,
        model_dir: Any = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = "Ftrl",
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = "Adagrad",
        dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: Any = relu,
        dnn_dropout: float | None = None,
        label_dimension: int = 1,
        weight_column: Any = None,
        input_layer_partitioner: Any = None,
        config: RunConfig | None = None,
        warm_start_from: Any = None,
        loss_reduction: str = Reduction.SUM,
        batch_norm: bool = False,
        linear_sparse_combiner: str = "sum",
    ) -> None:
        head = regression_head(weight_column, label_dimension, loss_reduction)
        linear = Linear(linear_feature_columns, linear_optimizer, input_layer_partitioner, linear_sparse_combiner)
        deep = Deep(
            dnn_feature_columns, dnn_optimizer, input_layer_partitioner, dnn_hidden_units, dnn_activation_fn,
            dnn_dropout, batch_norm,
        )  # fmt: skip
        super().__init__(combined_model_fn(head, linear, deep), model_dir, config, warm_start_from=warm_start_from)


class DNNLinearCombinedEstimator(Estimator):
    """A linear model plus a network, under any head."""

    def __init__(
        self,
        head: Any,
        model_dir: Any = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = "Ftrl",
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = "Adagrad",
        dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: Any = relu,
        dnn_dropout: float | None = None,
        input_layer_partitioner: Any = None,
        config: RunConfig | None = None,
        linear_sparse_combiner: str = "sum",
    ) -> None:
        linear = Linear(linear_feature_columns, linear_optimizer, input_layer_partitioner, linear_sparse_combiner)
        deep = Deep(
            dnn_feature_columns, dnn_optimizer, input_layer_partitioner, dnn_hidden_units, dnn_activation_fn,
            dnn_dropout, batch_norm=False,
        )  # fmt: skip
        super().__init__(combined_model_fn(head, linear, deep), model_dir, config)
