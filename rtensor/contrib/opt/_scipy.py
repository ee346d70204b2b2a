"""Minimising a loss with SciPy, which sees all variables as one vector."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import scipy.optimize

from rtensor import logging
from rtensor._engine.autodiff.gradients import gradients
from rtensor._engine.core.defaults import session_for
from rtensor._engine.core.static import Array
from rtensor._engine.ops import constants, dependencies
from rtensor._engine.ops.build import convert
from rtensor._engine.variables.sets import trainable_variables


def _packed(arrays: Iterable[Any]) -> Array:
    return np.concatenate(list(map(np.ravel, arrays)), dtype=np.float64)


class ScipyOptimizerInterface:
    """`scipy.optimize.minimize`, which gets `optimizer_kwargs`, by default with L-BFGS-B.

    Each of `equalities` is to be 0, and each of `inequalities` 0 or more. `var_to_bounds` has pairs of limits.
    """

    def __init__(
        self,
        loss: Any,
        var_list: Any = None,
        equalities: Sequence[Any] | None = None,
        inequalities: Sequence[Any] | None = None,
        var_to_bounds: Any = None,
        **optimizer_kwargs: Any,
    ) -> None:
        if taken := optimizer_kwargs.keys() & {"bounds", "callback", "constraints", "jac"}:
            raise ValueError(f"{sorted(taken)} cannot be passed to SciPy. Use var_to_bounds, equalities and the like.")
        self.optimizer_kwargs = optimizer_kwargs
        self._vars = variables = trainable_variables() if var_list is None else list(var_list)
        self._bounds = None
        if var_to_bounds is not None:
            limits = [var_to_bounds.get(variable, (-np.inf, np.inf)) for variable in variables]
            shapes: list[Any] = [variable.shape.as_list() for variable in variables]
            self._bounds = scipy.optimize.Bounds(
                *(_packed(map(np.broadcast_to, side, shapes)) for side in zip(*limits, strict=True))
            )
        self._loss = self._with_slopes(loss)
        kinds = ("eq", equalities), ("ineq", inequalities)
        self._constraints = [(kind, self._with_slopes(y)) for kind, tensors in kinds for y in tensors or ()]
        self._results = [constants.placeholder(variable.dtype.base_dtype, variable.shape) for variable in variables]
        self._update = dependencies.group([x.assign(y) for x, y in zip(variables, self._results, strict=True)])

    def _with_slopes(self, y: Any) -> tuple[Any, list[Any]]:
        return y, list(map(convert, gradients(y, self._vars, unconnected_gradients="zero")))

    def _unpacked(self, keys: Sequence[Any], vector: Array) -> dict[Any, Array]:
        """A feed that gives each key, which stands for a variable, its part of the vector."""
        parts = np.split(vector, np.cumsum([key.shape.num_elements() for key in keys])[:-1])
        return {key: part.reshape(key.shape.as_list()) for key, part in zip(keys, parts, strict=True)}

    def minimize(
        self,
        session: Any = None,
        feed_dict: Any = None,
        fetches: Sequence[Any] | None = None,
        step_callback: Callable[[Array], Any] | None = None,
        loss_callback: Callable[..., Any] | None = None,
        **run_kwargs: Any,
    ) -> None:
        """Search until SciPy stops, and only then set the variables.

        `loss_callback` gets the values of `fetches` wherever the loss is computed, and `step_callback` each new vector.
        """
        session = session_for(self._update, session, "minimize")

        def run(tensors: Any, vector: Array) -> Any:
            return session.run(tensors, self._unpacked(self._vars, vector) | (feed_dict or {}))

        def objective(vector: Array) -> tuple[Any, Array]:
            (loss, slopes), fetched = run([self._loss, fetches or []], vector)
            if loss_callback:
                loss_callback(*fetched)
            return loss, _packed(slopes)

        def jacobian(slopes: list[Any], vector: Array) -> Array:
            return _packed(run(slopes, vector))

        constraints = [
            {"type": kind, "fun": functools.partial(run, y), "jac": functools.partial(jacobian, slopes)}
            for kind, (y, slopes) in self._constraints
        ]
        result = scipy.optimize.minimize(
            objective, _packed(session.run(self._vars)), jac=True, bounds=self._bounds, constraints=constraints,
            callback=step_callback, **{"method": "L-BFGS-B", **self.optimizer_kwargs},
        )  # fmt: skip
        logging.info("Optimization ended at a loss of %f: %s", result.fun, result.message)
        session.run(self._update, self._unpacked(self._results, result.x), **run_kwargs)
