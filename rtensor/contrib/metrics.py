"""`tf.contrib.metrics`: the accuracy of one batch, and `tf.metrics` with the predictions first."""

from __future__ import annotations

from typing import Any

from rtensor import metrics
from rtensor._engine.core import dtypes
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.respelling import respelled
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.ops import constants, logic
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.reductions import reduce_mean, reduce_sum

__all__ = [
    "accuracy", "aggregate_metric_map", "streaming_accuracy", "streaming_auc", "streaming_mean",
    "streaming_mean_absolute_error", "streaming_mean_squared_error", "streaming_precision", "streaming_recall",
    "streaming_root_mean_squared_error",
]  # fmt: skip

_USUAL = "predictions labels weights metrics_collections updates_collections name"

streaming_accuracy = respelled(metrics.accuracy, _USUAL)
streaming_auc = respelled(
    metrics.auc, "predictions labels weights num_thresholds metrics_collections updates_collections curve name"
)
streaming_mean = metrics.mean
streaming_mean_absolute_error = respelled(metrics.mean_absolute_error, _USUAL)
streaming_mean_squared_error = respelled(metrics.mean_squared_error, _USUAL)
streaming_precision = respelled(metrics.precision, _USUAL)
streaming_recall = respelled(metrics.recall, _USUAL)
streaming_root_mean_squared_error = respelled(metrics.root_mean_squared_error, _USUAL)


def aggregate_metric_map(names_to_tuples: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """From metrics by name, their values by name and their updates by name."""
    pairs = names_to_tuples.items()
    return {name: value for name, (value, _) in pairs}, {name: update for name, (_, update) in pairs}


def accuracy(predictions: Any, labels: Any, weights: Any = None, name: str | None = None) -> Any:
    """The weighted share of the predictions that equal their labels. It keeps no totals."""
    if labels.dtype.is_floating or not labels.dtype.is_compatible_with(predictions.dtype):
        raise ValueError(f"accuracy needs classes of one dtype, not {predictions.dtype.name} and {labels.dtype.name}.")
    with name_scope(name, "accuracy", [predictions, labels]):
        hits = cast(logic.equal(predictions, labels), dtypes.float32)
        if weights is None:
            return reduce_mean(hits)
        return reduce_sum(hits * weights) / reduce_sum(constants.ones_like(hits) * weights)


declare_names(__name__)
