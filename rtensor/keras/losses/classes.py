"""Losses as objects, which weight and reduce."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Self

from rtensor._engine.core.scopes import name_scope
from rtensor.keras import backend
from rtensor.keras.losses import functions
from rtensor.keras.losses.weighting import ReductionV2, compute_weighted_loss

_AUTO = ReductionV2.AUTO


class Loss:
    """A subclass defines `call`, which gives a loss for each item."""

    def __init__(self, reduction: str = _AUTO, name: str | None = None) -> None:
        ReductionV2.validate(reduction)
        self.reduction, self.name = reduction, name

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        with name_scope((self.name or type(self).__name__).strip("<>_"), "loss", [y_true, y_pred, sample_weight]):
            return compute_weighted_loss(self.call(y_true, y_pred), sample_weight, self._get_reduction())

    def call(self, y_true: Any, y_pred: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define call.")

    def _get_reduction(self) -> str:
        return ReductionV2.SUM_OVER_BATCH_SIZE if self.reduction == _AUTO else self.reduction

    def get_config(self) -> dict[str, Any]:
        return {"reduction": self.reduction, "name": self.name}

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(**config)


class LossFunctionWrapper(Loss):
    """The loss `fn(y_true, y_pred, **kwargs)`."""

    def __init__(self, fn: Callable[..., Any], reduction: str = _AUTO, name: str | None = None, **kwargs: Any) -> None:
        super().__init__(reduction, name)
        self.fn, self._fn_kwargs = fn, kwargs

    def call(self, y_true: Any, y_pred: Any) -> Any:
        return self.fn(y_true, y_pred, **self._fn_kwargs)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {key: backend.get_value(value) for key, value in self._fn_kwargs.items()}


class MeanSquaredError(LossFunctionWrapper):
    """`mean_squared_error`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "mean_squared_error") -> None:
        super().__init__(functions.mean_squared_error, reduction, name)


class MeanAbsoluteError(LossFunctionWrapper):
    """`mean_absolute_error`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "mean_absolute_error") -> None:
        super().__init__(functions.mean_absolute_error, reduction, name)


class MeanAbsolutePercentageError(LossFunctionWrapper):
    """`mean_absolute_percentage_error`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "mean_absolute_percentage_error") -> None:
        super().__init__(functions.mean_absolute_percentage_error, reduction, name)


class MeanSquaredLogarithmicError(LossFunctionWrapper):
    """`mean_squared_logarithmic_error`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "mean_squared_logarithmic_error") -> None:
        super().__init__(functions.mean_squared_logarithmic_error, reduction, name)


class Hinge(LossFunctionWrapper):
    """`hinge`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "hinge") -> None:
        super().__init__(functions.hinge, reduction, name)


class SquaredHinge(LossFunctionWrapper):
    """`squared_hinge`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "squared_hinge") -> None:
        super().__init__(functions.squared_hinge, reduction, name)


class CategoricalHinge(LossFunctionWrapper):
    """`categorical_hinge`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "categorical_hinge") -> None:
        super().__init__(functions.categorical_hinge, reduction, name)


class Poisson(LossFunctionWrapper):
    """`poisson`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "poisson") -> None:
        super().__init__(functions.poisson, reduction, name)


class LogCosh(LossFunctionWrapper):
    """`logcosh`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "logcosh") -> None:
        super().__init__(functions.logcosh, reduction, name)


class KLDivergence(LossFunctionWrapper):
    """`kullback_leibler_divergence`, weighted and reduced."""

    def __init__(self, reduction: str = _AUTO, name: str = "kullback_leibler_divergence") -> None:
        super().__init__(functions.kullback_leibler_divergence, reduction, name)


class BinaryCrossentropy(LossFunctionWrapper):
    """`binary_crossentropy`, weighted and reduced."""

    def __init__(
        self,
        from_logits: bool = False,
        label_smoothing: Any = 0,
        reduction: str = _AUTO,
        name: str = "binary_crossentropy",
    ) -> None:
        super().__init__(
            functions.binary_crossentropy, reduction, name, from_logits=from_logits, label_smoothing=label_smoothing
        )
        self.from_logits = from_logits


class CategoricalCrossentropy(LossFunctionWrapper):
    """`categorical_crossentropy`, weighted and reduced."""

    def __init__(
        self,
        from_logits: bool = False,
        label_smoothing: Any = 0,
        reduction: str = _AUTO,
        name: str = "categorical_crossentropy",
    ) -> None:
        super().__init__(
            functions.categorical_crossentropy,
            reduction,
            name,
            from_logits=from_logits,
            label_smoothing=label_smoothing,
        )


class SparseCategoricalCrossentropy(LossFunctionWrapper):
    """`sparse_categorical_crossentropy`, weighted and reduced."""

    def __init__(
        self, from_logits: bool = False, reduction: str = _AUTO, name: str = "sparse_categorical_crossentropy"
    ) -> None:
        super().__init__(functions.sparse_categorical_crossentropy, reduction, name, from_logits=from_logits)


class Huber(LossFunctionWrapper):
    """`huber_loss`, weighted and reduced."""

    def __init__(self, delta: Any = 1.0, reduction: str = _AUTO, name: str = "huber_loss") -> None:
        super().__init__(functions.huber_loss, reduction, name, delta=delta)


class CosineSimilarity(LossFunctionWrapper):
    """`cosine_proximity`, weighted and reduced."""

    def __init__(self, axis: int = -1, reduction: str = _AUTO, name: str = "cosine_similarity") -> None:
        super().__init__(functions.cosine_proximity, reduction, name, axis=axis)
