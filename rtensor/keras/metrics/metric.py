"""The base of Keras's metrics: a layer whose weights are running totals."""

from __future__ import annotations

import functools
from typing import Any, Self

import numpy as np

from rtensor._engine.control.tracing import function
from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.variables.variable import VariableAggregation, VariableSynchronization
from rtensor.keras import backend
from rtensor.keras.engine.layer import Layer


class Metric(Layer):
    """A subclass makes its totals with `add_weight`, and defines `update_state` and `result`.

    In a graph, `update_state` gives something to run, which makes all of its assignments in order.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        metric = super().__new__(cls)
        for name, wrapper in ("update_state", _update_state), ("result", _result):
            method = getattr(metric, name)
            vars(metric)[name] = functools.wraps(method)(functools.partial(wrapper, metric))
        return metric

    def __init__(self, name: str | None = None, dtype: Any = None, **kwargs: Any) -> None:
        super().__init__(name=name, dtype=dtypes.as_dtype(dtype or backend.floatx()).name, **kwargs)
        self.stateful = self.built = True

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Update the totals, and give the result after that."""
        update = self.update_state(*args, **kwargs)
        with control_dependencies(nest.flatten(update)):
            result = self.result()
        result._metric_obj = self  # for `Layer.add_metric`
        return result

    def update_state(self, *args: Any, **kwargs: Any) -> Any:
        """Add a batch to the totals."""
        raise NotImplementedError(f"{type(self).__name__} does not define update_state.")

    def result(self) -> Any:
        """The measure of all batches since the totals were reset."""
        raise NotImplementedError(f"{type(self).__name__} does not define result.")

    def reset_states(self) -> None:
        """Set the totals to 0."""
        backend.batch_set_value([(x, np.zeros(x.shape.as_list())) for x in self.variables])

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "dtype": self.dtype}

    def add_weight(  # type: ignore[override]
        self,
        name: str,
        shape: Any = (),
        aggregation: VariableAggregation = VariableAggregation.SUM,
        synchronization: VariableSynchronization = VariableSynchronization.ON_READ,
        initializer: Any = None,
        dtype: Any = None,
    ) -> Any:
        """A total. It joins none of the graph's collections."""
        return super().add_weight(
            name=name, shape=shape, dtype=dtype or self.dtype, initializer=initializer, trainable=False, collections=[],
            synchronization=synchronization, aggregation=aggregation,
        )  # fmt: skip


def _update_state(metric: Metric, /, *args: Any, **kwargs: Any) -> Any:
    method = functools.partial(type(metric).update_state, metric)
    if executing_eagerly():
        return method(*args, **kwargs)
    # Ours return all their updates. A user's may leave them lying in the graph.
    is_ours = type(metric).update_state.__module__.startswith(f"{__package__}.")
    update = (method if is_ours else function(method))(*args, **kwargs)
    metric.add_update(update)
    return update


def _result(metric: Metric) -> Any:
    return identity(type(metric).result(metric))
