"""Estimators that add something to another, and share its folder."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from rtensor import sparse
from rtensor._engine.ops.sparse_shapes import convert_to_tensor_or_sparse_tensor
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.estimator._estimator import Estimator
from rtensor.estimator.export import PredictOutput
from rtensor.estimator.spec import EstimatorSpec, ModeKeys, call_with


def _extended(estimator: Estimator, model_fn: Callable[..., EstimatorSpec]) -> Estimator:
    return Estimator(model_fn, config=estimator.config, warm_start_from=estimator._warm_start_settings)


def add_metrics(estimator: Estimator, metric_fn: Callable[..., Mapping[str, Any]]) -> Estimator:
    """The estimator with more metrics, from a function of any of `features`, `labels`, `predictions` and `config`."""
    if unknown := inspect.signature(metric_fn).parameters.keys() - {"features", "labels", "predictions", "config"}:
        raise ValueError(f"metric_fn may take features, labels, predictions and config, but not {sorted(unknown)}.")

    def model_fn(features: Any, labels: Any, mode: str, config: Any) -> EstimatorSpec:
        spec = estimator.model_fn(features, labels, mode, config)
        if mode != ModeKeys.EVAL:
            return spec
        more = call_with(metric_fn, features=features, labels=labels, predictions=spec.predictions, config=config)
        return spec._replace(eval_metric_ops={**spec.eval_metric_ops, **more})

    return _extended(estimator, model_fn)


def forward_features(
    estimator: Estimator, keys: Any = None, sparse_default_values: Mapping[str, Any] | None = None
) -> Estimator:
    """The estimator with some features, by default all, among its predictions. Sparse ones need a default value."""
    names, defaults = [keys] if isinstance(keys, str) else keys, sparse_default_values or {}
    if not (names is None or (isinstance(names, list | tuple) and all(isinstance(name, str) for name in names))):
        raise TypeError(f"keys must be a string or a list of strings, not {keys!r}.")

    def forwarded(features: Any, predictions: Any, key: str) -> Any:
        if key not in features or not isinstance(predictions, Mapping) or key in predictions:
            raise ValueError(f"To be forwarded, {key!r} must be a feature, and new to a dictionary of predictions.")
        x = convert_to_tensor_or_sparse_tensor(features[key])
        if isinstance(x, SparseTensor) != (key in defaults):
            raise ValueError(f"The feature {key!r} needs an entry in sparse_default_values exactly if it is sparse.")
        return sparse.to_dense(x, defaults[key]) if key in defaults else x

    def model_fn(features: Any, labels: Any, mode: str, config: Any) -> EstimatorSpec:
        spec = estimator.model_fn(features, labels, mode, config)
        if spec.predictions is None:
            return spec
        more = {key: forwarded(features, spec.predictions, key) for key in (features if names is None else names)}
        outputs = dict(spec.export_outputs or {})
        for name in ("predict", "serving_default"):
            if isinstance(outputs.get(name), PredictOutput):
                outputs[name] = PredictOutput(outputs[name].outputs | more)
        return spec._replace(predictions={**spec.predictions, **more}, export_outputs=outputs or None)

    return _extended(estimator, model_fn)
