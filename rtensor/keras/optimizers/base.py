"""What a model asks of any optimiser."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.autodiff.gradients import gradients
from rtensor._engine.core import nest
from rtensor._engine.core.scopes import graph_of, name_scope
from rtensor._engine.ops.clipping import clip_by_norm, clip_by_value
from rtensor.keras import backend


class BaseOptimizer:
    """Gradients with their clipping, and the values of the optimiser's own variables."""

    _name: str
    weights: Any
    #: These two exist only if they were given.
    clipnorm: Any
    clipvalue: Any

    def _take_options(self, options: dict[str, Any], *others: str) -> None:
        for key, value in options.items():
            if key not in ("clipnorm", "clipvalue", *others):
                raise TypeError(f"Unexpected keyword argument passed to optimizer: {key}")
            if isinstance(value, int | float) and value < 0:
                raise ValueError(f"Expected {key} >= 0, received: {value}")
            if key not in others and value is not None:
                setattr(self, key, value)

    def _clipping(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("clipnorm", "clipvalue") if hasattr(self, key)}

    def _clipped(self, grads: list[Any]) -> list[Any]:
        if hasattr(self, "clipnorm"):
            grads = [grad if grad is None else clip_by_norm(grad, self.clipnorm) for grad in grads]
        if hasattr(self, "clipvalue"):
            grads = [grad if grad is None else clip_by_value(grad, -self.clipvalue, self.clipvalue) for grad in grads]
        return grads

    def get_gradients(self, loss: Any, params: Any) -> list[Any]:
        """The clipped gradients of a graph's tensor, all of which must exist."""
        params = nest.flatten(params)
        with graph_of(nest.flatten(loss)).as_default(), name_scope(f"{self._name}/gradients"):
            grads = gradients(loss, params)
            if missing := [param for param, grad in zip(params, grads, strict=True) if grad is None]:
                raise ValueError(
                    f"Variable {missing[0]} has `None` for gradient: the loss does not depend on it, or only through "
                    "an op such as argmax or round."
                )
            return self._clipped(grads)

    def get_weights(self) -> list[Any]:
        """The values of `weights`."""
        return backend.batch_get_value(self.weights)

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Give `weights` these values. None changes unless all fit."""
        if len(weights) != len(self.weights):
            raise ValueError(f"The optimizer {self._name} has {len(self.weights)} weights, but got {len(weights)}.")
        pairs = list(zip(self.weights, weights, strict=True))
        for variable, value in pairs:
            if not variable.shape.is_compatible_with(np.shape(value)):
                raise ValueError(
                    f"The optimizer's weight {variable.name} has shape {variable.shape}, not {np.shape(value)}."
                )
        backend.batch_set_value(pairs)
