"""Metrics that are weighted sums and means."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Self

from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, elementary, shapes
from rtensor._engine.ops.arithmetic import div_no_nan, squared_difference
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.reductions import reduce_mean, reduce_sum
from rtensor.keras import backend, metrics
from rtensor.keras.losses.weighting import fitted_weights, lined_up
from rtensor.keras.metrics.metric import Metric
from rtensor.nn.weights import broadcast_weights


def _with_weights(values: Tensor, sample_weight: Any, reduce: Callable[..., Tensor]) -> tuple[Tensor, Tensor]:
    """The values and a weight for each. Values are first reduced along the last axes that the weights lack."""
    weights = fitted_weights(sample_weight, values)
    if weights._dims and values._dims and len(weights._dims) < len(values._dims):
        weights = cast(sample_weight, values.dtype)
        values = reduce(values, list(range(len(weights.shape), len(values._dims))))
    return values, broadcast_weights(weights, values)


class Sum(Metric):
    """The weighted sum of all the values."""

    def __init__(self, name: str | None = "sum", dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.total = self.add_weight("total", initializer="zeros")

    def update_state(self, values: Any, sample_weight: Any = None) -> Any:
        values = cast(values, self.dtype)
        if sample_weight is not None:
            values, weights = _with_weights(values, sample_weight, reduce_sum)
            values *= weights
        return self.total.assign_add(reduce_sum(values))

    def result(self) -> Any:
        return self.total


class Mean(Metric):
    """The weighted mean of all the values."""

    def __init__(self, name: str | None = "mean", dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.total = self.add_weight("total", initializer="zeros")
        self.count = self.add_weight("count", initializer="zeros")

    def update_state(self, values: Any, sample_weight: Any = None) -> Any:
        values = convert(cast(values, self.dtype))
        if sample_weight is None:
            count = cast(shapes.size(values), self.dtype)
        else:
            values, weights = _with_weights(values, sample_weight, reduce_mean)
            values, count = values * weights, reduce_sum(weights)
        with control_dependencies([self.total.assign_add(reduce_sum(values))]):
            return self.count.assign_add(count)

    def result(self) -> Any:
        return div_no_nan(self.total, self.count)


class MeanMetricWrapper(Mean):
    """The mean of `fn(y_true, y_pred, **kwargs)`."""

    def __init__(self, fn: Callable[..., Any], name: str | None = None, dtype: Any = None, **kwargs: Any) -> None:
        super().__init__(name, dtype)
        self._fn, self._fn_kwargs = fn, kwargs

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:  # type: ignore[override]
        pair = lined_up(cast(y_true, self.dtype), cast(y_pred, self.dtype))
        return super().update_state(self._fn(*pair, **self._fn_kwargs), sample_weight)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {key: backend.get_value(value) for key, value in self._fn_kwargs.items()}

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """In the files of TensorFlow 2, a metric that was given as a function has this class, and names that."""
        return cls(**{key: metrics.get(value) if key == "fn" else value for key, value in config.items()})


class RootMeanSquaredError(MeanMetricWrapper):
    """The root of the mean of `(y_pred - y_true) ** 2`."""

    def __init__(self, name: str = "root_mean_squared_error", dtype: Any = None) -> None:
        super().__init__(squared_difference, name, dtype)

    def result(self) -> Any:
        return elementary.sqrt(super().result())


class MeanRelativeError(MeanMetricWrapper):
    """The mean of `abs(y_pred - y_true) / normalizer`, which counts as 0 where that is 0."""

    def __init__(self, normalizer: Any, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(_relative_error, name, dtype, normalizer=normalizer)
        self.normalizer = cast(normalizer, self.dtype)


def _relative_error(y_true: Tensor, y_pred: Tensor, normalizer: Any) -> Tensor:
    y_pred.shape.assert_is_compatible_with(y_true.shape)
    scale, errors = lined_up(cast(normalizer, y_pred.dtype), abs(y_pred - y_true))
    return div_no_nan(errors, scale)


class MeanTensor(Metric):
    """The weighted mean of each element. The first update fixes the shape."""

    def __init__(self, name: str = "mean_tensor", dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.total: Any = None
        self.count: Any = None

    def update_state(self, values: Any, sample_weight: Any = None) -> Any:
        values = convert(cast(values, self.dtype))
        if self.total is None:
            self.total, self.count = (self.add_weight(x, values.shape, initializer="zeros") for x in ("total", "count"))
            self.reset_states()  # which also initialises them
        if values.shape != self.total.shape:
            raise ValueError(f"MeanTensor has had values of shape {self.total.shape}, but now got {values.shape}.")
        weights = constants.ones_like(values)
        if sample_weight is not None:
            weights = broadcast_weights(fitted_weights(sample_weight, values), values)
        with control_dependencies([self.total.assign_add(values * weights)]):
            return self.count.assign_add(weights)

    def result(self) -> Any:
        if self.total is None:
            raise ValueError("MeanTensor has no result before its first update.")
        return div_no_nan(self.total, self.count)
