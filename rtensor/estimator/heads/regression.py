"""Heads for numbers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from rtensor import nn
from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, elementary
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.estimator.export import PredictOutput, RegressionOutput
from rtensor.estimator.heads._checks import aligned, in_range
from rtensor.estimator.heads._measures import Measure
from rtensor.estimator.heads.base import SingleHead


class RegressionHead(SingleHead):
    """The logits are the predictions, or give them through `inverse_link_fn`. The loss is the squared error."""

    _is_per_logit = True

    def __init__(
        self,
        label_dimension: int = 1,
        weight_column: Any = None,
        loss_reduction: str = "sum_over_batch_size",
        loss_fn: Any = None,
        inverse_link_fn: Callable[[Tensor], Any] | None = None,
        name: str | None = None,
    ) -> None:
        if label_dimension < 1:
            raise ValueError(f"label_dimension must be 1 or more, not {label_dimension}.")
        super().__init__(label_dimension, weight_column, loss_reduction, loss_fn, name)
        self._link = inverse_link_fn

    def _predict(self, logits: Tensor) -> dict[str, Any]:
        return {"predictions": self._link(logits), "logits": logits} if self._link else {"predictions": logits}

    def predictions(self, logits: Any) -> dict[Any, Any]:  # type: ignore[override]
        return super().predictions(logits)

    def _labels(self, labels: Any, logits: Tensor) -> Tensor:
        if isinstance(labels, SparseTensor):
            raise ValueError("A regression needs dense labels.")
        return cast(aligned(labels, logits, [self._width], "labels"), float32)

    def _losses(self, labels: Tensor, logits: Tensor) -> Any:
        return arithmetic.squared_difference(logits, labels)

    def _measures(self) -> Mapping[str, Measure]:
        return {"prediction/mean": Measure("mean", "predictions"), "label/mean": Measure("mean", "labels")}

    def _outputs(self, predictions: dict[Any, Any]) -> Any:
        output = RegressionOutput(predictions["predictions"])
        return {"serving_default": output, "regression": output, "predict": PredictOutput(predictions)}


class PoissonRegressionHead(RegressionHead):
    """For counts. A logit is the logarithm of the mean."""

    def __init__(
        self,
        label_dimension: int = 1,
        weight_column: Any = None,
        loss_reduction: str = "sum_over_batch_size",
        compute_full_loss: bool = True,
        name: str | None = None,
    ) -> None:
        super().__init__(label_dimension, weight_column, loss_reduction, inverse_link_fn=elementary.exp, name=name)
        self._is_full = compute_full_loss

    def _losses(self, labels: Tensor, logits: Tensor) -> Any:
        return nn.log_poisson_loss(labels, logits, self._is_full)


class LogisticRegressionHead(RegressionHead):
    """For labels anywhere between 0 and 1."""

    def __init__(
        self, weight_column: Any = None, loss_reduction: str = "sum_over_batch_size", name: str | None = None
    ) -> None:
        super().__init__(1, weight_column, loss_reduction, inverse_link_fn=nn.sigmoid, name=name)

    def _losses(self, labels: Tensor, logits: Tensor) -> Any:
        return nn.sigmoid_cross_entropy_with_logits(labels=in_range(labels, 1), logits=logits)
