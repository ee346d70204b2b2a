"""The canned estimators from before `tf.estimator`: its models, with the older defaults and names of results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from rtensor import nn, train
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.ops import shapes
from rtensor.contrib.estimator import (
    binary_classification_head,
    clip_gradients_by_norm,
    multi_class_head,
    regression_head,
)
from rtensor.contrib.learn._estimator import Estimator
from rtensor.estimator.canned import models
from rtensor.nn import relu

#: The metrics that are reported, and their older names. "loss" is filled in from the mean over all examples.
_METRICS = {
    "average_loss": ["average_loss"],
    "accuracy": ["accuracy"],
    "auc": ["auc"],
    "auc_precision_recall": ["auc_precision_recall"],
    "accuracy/positive_threshold_0.5": ["accuracy/threshold_0.500000_mean"],
    "precision/positive_threshold_0.5": ["precision/positive_threshold_0.500000_mean"],
    "recall/positive_threshold_0.5": ["recall/positive_threshold_0.500000_mean"],
}
_BINARY_METRICS = {
    "prediction/mean": ["labels/prediction_mean"],
    "label/mean": ["labels/actual_label_mean", "accuracy/baseline_label_mean"],
}


def _optimizer(given: Any, default: str, rate: float, clip_norm: Any) -> Any:
    def make() -> Any:
        optimizer = models.get_optimizer_instance(given or default, rate)
        return clip_gradients_by_norm(optimizer, clip_norm) if clip_norm else optimizer

    return make


def _linear(columns: Any, optimizer: Any, clip_norm: Any) -> models.Linear:
    rate = min(0.2, max(len(columns := list(columns or ())), 1) ** -0.5)
    return models.Linear(columns, _optimizer(optimizer, "Ftrl", rate, clip_norm), None, "sum")


def _deep(columns: Any, optimizer: Any, clip_norm: Any, units: Any, activation: Any, dropout: Any) -> models.Deep:
    activation = getattr(nn, activation) if isinstance(activation, str) else activation
    return models.Deep(
        columns, _optimizer(optimizer, "Adagrad", 0.05, clip_norm), None, units, activation, dropout, False
    )


def _combined(head: Any, linear: models.Linear, deep: models.Deep, counts_once: bool) -> models.ModelFn:
    """Unless told otherwise, TensorFlow counts a step for each of the two optimisers, and programs rely on that."""
    combined = models.combined_model_fn(head, linear, deep)

    def model_fn(features: Any, labels: Any, mode: str) -> Any:
        spec = combined(features, labels, mode)
        if spec.train_op is None or counts_once or not (linear.columns and deep.columns):
            return spec
        with control_dependencies([spec.train_op]):
            return spec._replace(train_op=train.get_or_create_global_step().assign_add(1))

    return model_fn


class _Canned(Estimator):
    #: The prediction that `predict` gives.
    _main_key: str

    def __init__(self, core_fn: models.ModelFn, model_dir: Any, config: Any, engineer: Any, **unsupported: Any) -> None:
        reject_unsupported(type(self).__name__, **unsupported)

        def model_fn(features: Any, labels: Any, mode: str) -> Any:
            spec = core_fn(features if isinstance(features, Mapping) else {"": features}, labels, mode)
            names = _METRICS | (_BINARY_METRICS if "logistic" in spec.predictions else {})
            metrics = {old: pair for new, pair in spec.eval_metric_ops.items() for old in names.get(new, ())}
            return spec._replace(
                predictions=self._renamed(spec.predictions), eval_metric_ops=metrics, export_outputs=None
            )

        super().__init__(model_fn, model_dir, config, None, engineer)

    def _renamed(self, predictions: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def _reported(self, results: dict[str, Any]) -> dict[str, Any]:
        results["loss"] = results.pop("average_loss")
        return results

    def _predict_one(self, key: str, x: Any, input_fn: Any, batch_size: int | None, as_iterable: bool) -> Any:
        found = self._predict(x, input_fn, batch_size, [key], as_iterable)
        return (row[key] for row in found) if as_iterable else found[key]

    def predict(  # type: ignore[override]
        self,
        x: Any = None,
        input_fn: Any = None,
        batch_size: int | None = None,
        outputs: Any = None,
        as_iterable: bool = True,
    ) -> Any:
        """The classes or the scores; or with `outputs`, a dictionary of those predictions."""
        if outputs:
            return self._predict(x, input_fn, batch_size, outputs, as_iterable)
        return self._predict_one(self._main_key, x, input_fn, batch_size, as_iterable)


class _Classifier(_Canned):
    _main_key = "classes"

    def _head(self, n_classes: int, weights: Any, label_keys: Sequence[str] | None) -> Any:
        self._classes_key = "classes" if label_keys else "class_ids"
        if n_classes == 2:
            return binary_classification_head(weights, [0.5], label_keys)
        return multi_class_head(n_classes, weights, label_keys)

    def _renamed(self, predictions: dict[str, Any]) -> dict[str, Any]:
        kept = {key: x for key, x in predictions.items() if key in ("logits", "logistic", "probabilities")}
        return kept | {"classes": shapes.squeeze(predictions[self._classes_key], [-1])}

    def predict_classes(
        self, x: Any = None, input_fn: Any = None, batch_size: int | None = None, as_iterable: bool = True
    ) -> Any:
        return self._predict_one("classes", x, input_fn, batch_size, as_iterable)

    def predict_proba(
        self, x: Any = None, input_fn: Any = None, batch_size: int | None = None, as_iterable: bool = True
    ) -> Any:
        return self._predict_one("probabilities", x, input_fn, batch_size, as_iterable)


class _Regressor(_Canned):
    _main_key = "scores"

    def _renamed(self, predictions: dict[str, Any]) -> dict[str, Any]:
        scores = predictions["predictions"]
        return {"scores": shapes.squeeze(scores, [-1]) if scores.shape.as_list()[-1] == 1 else scores}

    def predict_scores(
        self, x: Any = None, input_fn: Any = None, batch_size: int | None = None, as_iterable: bool = True
    ) -> Any:
        return self._predict_one("scores", x, input_fn, batch_size, as_iterable)


class LinearClassifier(_Classifier):
    """See `tf.estimator.LinearClassifier`."""

    def __init__(
        self,
        feature_columns: Any,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column_name: str | None = None,
        optimizer: Any = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        _joint_weight: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        label_keys: Sequence[str] | None = None,
    ) -> None:
        head = self._head(n_classes, weight_column_name, label_keys)
        model_fn = models.linear_model_fn(head, _linear(feature_columns, optimizer, gradient_clip_norm))
        super().__init__(model_fn, model_dir, config, feature_engineering_fn, enable_centered_bias=enable_centered_bias)


class LinearRegressor(_Regressor):
    """See `tf.estimator.LinearRegressor`."""

    def __init__(
        self,
        feature_columns: Any,
        model_dir: Any = None,
        weight_column_name: str | None = None,
        optimizer: Any = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        label_dimension: int = 1,
        _joint_weights: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
    ) -> None:
        head = regression_head(weight_column_name, label_dimension)
        model_fn = models.linear_model_fn(head, _linear(feature_columns, optimizer, gradient_clip_norm))
        super().__init__(model_fn, model_dir, config, feature_engineering_fn, enable_centered_bias=enable_centered_bias)


class DNNClassifier(_Classifier):
    """See `tf.estimator.DNNClassifier`."""

    def __init__(
        self,
        hidden_units: Sequence[int],
        feature_columns: Any,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column_name: str | None = None,
        optimizer: Any = None,
        activation_fn: Any = relu,
        dropout: float | None = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: Any = None,
        input_layer_min_slice_size: Any = None,
        label_keys: Sequence[str] | None = None,
    ) -> None:
        head = self._head(n_classes, weight_column_name, label_keys)
        deep = _deep(feature_columns, optimizer, gradient_clip_norm, hidden_units, activation_fn, dropout)
        model_fn = models.deep_model_fn(head, deep)
        super().__init__(
            model_fn, model_dir, config, feature_engineering_fn,
            enable_centered_bias=enable_centered_bias, embedding_lr_multipliers=embedding_lr_multipliers,
        )  # fmt: skip


class DNNRegressor(_Regressor):
    """See `tf.estimator.DNNRegressor`."""

    def __init__(
        self,
        hidden_units: Sequence[int],
        feature_columns: Any,
        model_dir: Any = None,
        weight_column_name: str | None = None,
        optimizer: Any = None,
        activation_fn: Any = relu,
        dropout: float | None = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        label_dimension: int = 1,
        embedding_lr_multipliers: Any = None,
        input_layer_min_slice_size: Any = None,
    ) -> None:
        head = regression_head(weight_column_name, label_dimension)
        deep = _deep(feature_columns, optimizer, gradient_clip_norm, hidden_units, activation_fn, dropout)
        model_fn = models.deep_model_fn(head, deep)
        super().__init__(
            model_fn, model_dir, config, feature_engineering_fn,
            enable_centered_bias=enable_centered_bias, embedding_lr_multipliers=embedding_lr_multipliers,
        )  # fmt: skip


class DNNLinearCombinedClassifier(_Classifier):
    """See `tf.estimator.DNNLinearCombinedClassifier`."""

    def __init__(
        self,
        model_dir: Any = None,
        n_classes: int = 2,
        weight_column_name: str | None = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = None,
        _joint_linear_weights: bool = False,
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = None,
        dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: Any = relu,
        dnn_dropout: float | None = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: Any = None,
        input_layer_min_slice_size: Any = None,
        label_keys: Sequence[str] | None = None,
        fix_global_step_increment_bug: bool = False,
    ) -> None:
        head = self._head(n_classes, weight_column_name, label_keys)
        linear = _linear(linear_feature_columns, linear_optimizer, gradient_clip_norm)
        deep = _deep(
            dnn_feature_columns, dnn_optimizer, gradient_clip_norm, dnn_hidden_units, dnn_activation_fn, dnn_dropout
        )
        model_fn = _combined(head, linear, deep, fix_global_step_increment_bug)
        super().__init__(
            model_fn, model_dir, config, feature_engineering_fn,
            enable_centered_bias=enable_centered_bias, embedding_lr_multipliers=embedding_lr_multipliers,
        )  # fmt: skip


class DNNLinearCombinedRegressor(_Regressor):
    """See `tf.estimator.DNNLinearCombinedRegressor`."""

    def __init__(
        self,
        model_dir: Any = None,
        weight_column_name: str | None = None,
        linear_feature_columns: Any = None,
        linear_optimizer: Any = None,
        _joint_linear_weights: bool = False,
        dnn_feature_columns: Any = None,
        dnn_optimizer: Any = None,
        dnn_hidden_units: Sequence[int] | None = None,
        dnn_activation_fn: Any = relu,
        dnn_dropout: float | None = None,
        gradient_clip_norm: Any = None,
        enable_centered_bias: bool = False,
        label_dimension: int = 1,
        config: Any = None,
        feature_engineering_fn: Any = None,
        embedding_lr_multipliers: Any = None,
        input_layer_min_slice_size: Any = None,
        fix_global_step_increment_bug: bool = False,
    ) -> None:
        head = regression_head(weight_column_name, label_dimension)
        linear = _linear(linear_feature_columns, linear_optimizer, gradient_clip_norm)
        deep = _deep(
            dnn_feature_columns, dnn_optimizer, gradient_clip_norm, dnn_hidden_units, dnn_activation_fn, dnn_dropout
        )
        model_fn = _combined(head, linear, deep, fix_global_step_increment_bug)
        super().__init__(
            model_fn, model_dir, config, feature_engineering_fn,
            enable_centered_bias=enable_centered_bias, embedding_lr_multipliers=embedding_lr_multipliers,
        )  # fmt: skip
