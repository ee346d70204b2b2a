"""Several heads on one model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rtensor import keras
from rtensor._engine.ops import joining
from rtensor.estimator.export import PredictOutput
from rtensor.estimator.heads._checks import checked_logits
from rtensor.estimator.heads.base import Head, penalty_metric, total


class MultiHead(Head):
    """Its loss is the weighted sum of theirs. Labels come in a dictionary, by the name of each head.

    So may the logits, or else side by side in one tensor. A prediction's key is the pair of a head's name and its key.
    """

    def __init__(self, heads: Iterable[Any], head_weights: Iterable[float] | None = None) -> None:
        listed = list(heads or ())
        self._heads: dict[str, Any] = {head.name: head for head in listed}
        self._weights = list(head_weights or [1.0] * len(listed))
        if not listed or None in self._heads or len(self._heads) < len(listed):
            raise ValueError(f"MultiHead needs heads with distinct names, but got {[head.name for head in listed]}.")
        if len(self._weights) != len(listed):
            raise ValueError(f"There are {len(listed)} heads, but {len(self._weights)} head_weights.")

    @property
    def name(self) -> str:
        return "_".join(self._heads)

    @property
    def logits_dimension(self) -> int:
        return sum(head.logits_dimension for head in self._heads.values())

    @property
    def loss_reduction(self) -> str:
        if len(kinds := {head.loss_reduction for head in self._heads.values()}) > 1:
            raise ValueError(f"The heads differ in loss_reduction: {sorted(kinds)}.")
        return str(kinds.pop())

    def _for_each(self, values: Any, what: str) -> list[Any]:
        if not isinstance(values, Mapping) or self._heads.keys() - values.keys():
            raise ValueError(f"The {what} must be a dictionary with the keys {list(self._heads)}, not {values!r}.")
        return [values[name] for name in self._heads]

    def _logits(self, logits: Any) -> list[Any]:
        if isinstance(logits, Mapping):
            return self._for_each(logits, "logits")
        widths = [head.logits_dimension for head in self._heads.values()]
        return list(joining.split(checked_logits(logits, sum(widths)), widths, -1))

    def _parts(self, logits: Any, labels: Any) -> list[tuple[Any, Any, Any]]:
        """Each head, with its logits and its labels."""
        return list(zip(self._heads.values(), self._logits(logits), self._for_each(labels, "labels"), strict=True))

    def predictions(self, logits: Any, keys: Sequence[str] | None = None) -> dict[Any, Any]:
        pairs = zip(self._heads.values(), self._logits(logits), strict=True)
        return {(head.name, key): x for head, own in pairs for key, x in head.predictions(own).items()}

    def loss(
        self, labels: Any, logits: Any, features: Any = None, mode: str | None = None, regularization_losses: Any = None
    ) -> Any:
        found = [head.loss(wanted, own, features, mode) for head, own, wanted in self._parts(logits, labels)]
        weighted = [weight * loss for weight, loss in zip(self._weights, found, strict=True)]
        return total([*weighted, *(regularization_losses or ())])

    def metrics(self, regularization_losses: Any = None) -> dict[str, Any]:
        found = {f"loss/{name}": keras.metrics.Mean(f"loss/{name}") for name in self._heads}
        for head in self._heads.values():
            found |= head.metrics()
        return found | penalty_metric(self, regularization_losses)

    def update_metrics(  # type: ignore[override]
        self, eval_metrics: dict[str, Any], features: Any, logits: Any, labels: Any, regularization_losses: Any = None
    ) -> dict[str, Any]:
        for head, own, wanted in self._parts(logits, labels):
            eval_metrics[f"loss/{head.name}"].update_state(head.loss(wanted, own, features))
            head.update_metrics(eval_metrics, features, own, wanted)
        if regularization_losses:
            eval_metrics[self._summary_key("regularization_loss")].update_state(total(regularization_losses))
        return eval_metrics

    def _outputs(self, predictions: dict[Any, Any]) -> Any:
        outputs: dict[str, Any] = {}
        for name, head in self._heads.items():
            own = {key: x for (owner, key), x in predictions.items() if owner == name}
            for key, output in (head._outputs(own) or {"serving_default": PredictOutput(own)}).items():
                outputs[name if key == "serving_default" else f"{name}/{key}"] = output
        everything = PredictOutput({f"{name}/{key}": x for (name, key), x in predictions.items()})
        return outputs | {"serving_default": outputs[next(iter(self._heads))], "predict": everything}
