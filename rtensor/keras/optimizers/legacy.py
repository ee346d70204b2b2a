"""The optimisers of Keras 2's interface, and the wrapper that gives those of `tf.train` that interface."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from rtensor._engine.core.scopes import name_scope
from rtensor._engine.ops import state
from rtensor._engine.ops.clipping import clip_by_global_norm, clip_by_value
from rtensor.keras import backend
from rtensor.keras.optimizers import adam, adaptive, gradient_descent
from rtensor.keras.optimizers.base import BaseOptimizer
from rtensor.keras.optimizers.optimizer import OptimizerV2
from rtensor.train.slots import SlotOwner
from rtensor.train.update_rules import dense_gradient


class _JointClipping(BaseOptimizer):
    """In Keras 2, `clipnorm` bounds the norm of all gradients together, and a limit of 0 is none."""

    def _clipped(self, grads: list[Any]) -> list[Any]:
        if getattr(self, "clipnorm", 0):
            grads, _ = clip_by_global_norm(grads, self.clipnorm)
        if limit := getattr(self, "clipvalue", 0):
            grads = [grad if grad is None else clip_by_value(grad, -limit, limit) for grad in grads]
        return grads


class Optimizer(_JointClipping):
    """A subclass defines `get_updates`, and lists its own variables in `weights`."""

    def __init__(self, **kwargs: Any) -> None:
        self._take_options(kwargs)
        self._name = type(self).__name__
        self.updates: list[Any] = []
        self.weights = []

    def get_updates(self, loss: Any, params: Any) -> list[Any]:
        """The ops of one step, or pairs of a variable and its new value."""
        raise NotImplementedError(f"{type(self).__name__} does not define get_updates.")

    def get_config(self) -> dict[str, Any]:
        return self._clipping()

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(**config)


class TFOptimizer(Optimizer, SlotOwner):
    """An optimiser of `tf.train`. Checkpoints keep its state, but HDF5 files do not."""

    def __init__(self, optimizer: Any, iterations: Any = None) -> None:
        super().__init__()
        self.optimizer = optimizer
        with name_scope(self._name):
            self.iterations = backend.variable(0, "int64", "iterations") if iterations is None else iterations

    def apply_gradients(self, grads: Any) -> Any:
        return self.optimizer.apply_gradients(grads, global_step=self.iterations)

    def get_grads(self, loss: Any, params: Any) -> Any:
        return self.optimizer.compute_gradients(loss, params)

    def get_updates(self, loss: Any, params: Any) -> list[Any]:
        step = self.apply_gradients(self.get_grads(loss, params)) if params else state.assign_add(self.iterations, 1)
        self.updates = [step]
        return self.updates

    def get_config(self) -> dict[str, Any]:
        raise NotImplementedError("An optimizer of tf.train has no config.")

    def get_slot_names(self) -> list[str]:
        return []  # the slots are the inner optimiser's

    def _checkpoint_edges(self) -> dict[str, Any]:
        return {"optimizer": self.optimizer, "global_step": self.iterations}


class _Keras2(_JointClipping, OptimizerV2):
    """As in `tf.keras`, with Keras 2's order of arguments and its defaults. Every gradient is dense."""

    _DEFAULTS: Mapping[str, Any]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if len(args) > len(self._DEFAULTS):
            raise TypeError(f"{type(self).__name__} takes only {list(self._DEFAULTS)} by position.")
        super().__init__(**{**self._DEFAULTS, **dict(zip(self._DEFAULTS, args, strict=False)), **kwargs})
        if isinstance(self, gradient_descent.SGD):
            self._momentum = True  # a callback may raise it from 0

    def _update(self, grad: Any, var: Any, apply_state: Any) -> Any:
        return super()._update(dense_gradient(grad, var), var, apply_state)


def _as_in_keras_2(kind: type[OptimizerV2], **defaults: Any) -> Any:
    return type(
        kind.__name__, (_Keras2, kind), {"_DEFAULTS": defaults, "__doc__": kind.__doc__, "__module__": __name__}
    )


_BETAS = {"beta_1": 0.9, "beta_2": 0.999}
SGD = _as_in_keras_2(gradient_descent.SGD, learning_rate=0.01, momentum=0.0, decay=0.0, nesterov=False)
RMSprop = _as_in_keras_2(adaptive.RMSprop, learning_rate=0.001, rho=0.9, epsilon=None, decay=0.0)
Adagrad = _as_in_keras_2(adaptive.Adagrad, learning_rate=0.01, epsilon=None, decay=0.0, initial_accumulator_value=0.0)
Adadelta = _as_in_keras_2(adaptive.Adadelta, learning_rate=1.0, rho=0.95, epsilon=None, decay=0.0)
Adam = _as_in_keras_2(adam.Adam, learning_rate=0.001, **_BETAS, epsilon=None, decay=0.0, amsgrad=False)
Adamax = _as_in_keras_2(adam.Adamax, learning_rate=0.002, **_BETAS, epsilon=None, decay=0.0)
Nadam = _as_in_keras_2(adam.Nadam, learning_rate=0.002, **_BETAS, epsilon=None, schedule_decay=0.004)
