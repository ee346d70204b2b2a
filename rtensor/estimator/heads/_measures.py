"""A head describes each metric once. It becomes a pair from `tf.metrics` or an object from `tf.keras.metrics`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from rtensor import keras, metrics
from rtensor._engine.core.dtypes import float32
from rtensor._engine.ops import arithmetic, constants
from rtensor._engine.ops.casts import cast
from rtensor.keras.metrics import Mean


class _MajorityShare(Mean):
    """The accuracy of always guessing the more common of two labels."""

    def result(self) -> Any:
        return arithmetic.maximum(share := super().result(), 1 - share)


class Measure(NamedTuple):
    """`source` is "labels", "losses" or the key of a prediction. With `column`, only that class counts."""

    kind: str
    source: str
    threshold: float | None = None
    column: int | None = None

    def _operands(self, batch: Mapping[str, Any]) -> tuple[Any, Any, Any]:
        """Labels, values and weights."""
        columns = slice(None) if self.column is None else slice(self.column, self.column + 1)
        labels, values = (cast(batch[key][..., columns], float32) for key in ("labels", self.source))
        return labels, values, batch["weights"] * constants.ones_like(values)

    def streaming(self, batch: Mapping[str, Any]) -> tuple[Any, Any]:
        """The value so far, and the op that takes this batch in."""
        labels, values, weights = self._operands(batch)
        match self.kind, self.threshold:
            case "mean", _:
                return tuple(metrics.mean(values, weights))
            case "majority", _:
                value, update = (arithmetic.maximum(share, 1 - share) for share in metrics.mean(values, weights))
                return value, update
            case "ROC" | "PR", _:
                return tuple(metrics.auc(labels, values, weights, curve=self.kind))
            case _, None:
                return tuple(getattr(metrics, self.kind)(labels, values, weights))
            case "accuracy", threshold:
                return tuple(metrics.accuracy(labels, cast(values >= threshold, float32), weights))
        value, update = getattr(metrics, f"{self.kind}_at_thresholds")(labels, values, [self.threshold], weights)
        return value[0], update[0]

    def metric(self, name: str) -> Any:
        """The same as an object, whose area under the curve of precision and recall is interpolated."""
        kinds: Any = keras.metrics
        match self.kind, self.threshold:
            case "mean", _:
                return Mean(name)
            case "majority", _:
                return _MajorityShare(name)
            case "ROC" | "PR", _:
                return kinds.AUC(curve=self.kind, name=name)
            case "accuracy", None:
                return kinds.Accuracy(name)
            case "accuracy", threshold:
                return kinds.BinaryAccuracy(name, threshold=threshold)
        return getattr(kinds, self.kind.title())(self.threshold, name=name)

    def update(self, metric: Any, batch: Mapping[str, Any]) -> None:
        labels, values, weights = self._operands(batch)
        operands = [values] if self.kind in ("mean", "majority") else [labels, values]
        metric.update_state(*operands, sample_weight=batch["weights"] if self.kind == "accuracy" else weights)
