"""A loss as a function of one vector, for R's optimisers and samplers. `R/objective.R` is the other side."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import rtensor as tf
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._rbridge.derivatives.model import Function, Model, split_like, static_layout
from rtensor._rbridge.numeric_calls import NumericServer
from rtensor._rbridge.packing import packed, unpacked

if TYPE_CHECKING:
    from rtensor._rbridge.derivatives.hessians import SparseHessian


class Objective(NumericServer):
    """A point is a vector of all parameters, the random effects included. Each derivative is built at its first use."""

    def __init__(self, model: Model, loss: Tensor, effects: Sequence[Tensor], start: Sequence[Array]) -> None:
        self._model, self._loss, self._start = model, loss, start
        self._effects = {x: model.parameters[x] for x in effects}
        self._slopes: dict[Tensor, Tensor] = {}
        for x, slope in zip(model.parameters, model.gradients([loss], model.parameters), strict=True):
            if slope is None and x.op.type != "Placeholder":
                raise ValueError(f"`loss` has no gradient with respect to {x.name}.")
            with model.building():
                self._slopes[x] = tf.zeros_like(x) if slope is None else slope

    @functools.cached_property
    def evaluate(self) -> Function:
        """The loss, followed by its gradient."""
        return Function(self._model, [self._loss, *self._slopes.values()], compiles_at_once=True)

    @functools.cached_property
    def gradient_and_curvature(self) -> Function:
        """From a point and a direction: the gradient, followed by the Hessian's product with the direction."""
        direction = self._model.placeholders(self._model.parameters)
        product = self._model.pullback(self._slopes.values(), self._model.parameters, direction)
        return Function(self._model, [*self._slopes.values(), *product], direction)

    def hessian(self, point: Array) -> Array:
        rows = np.array([self.gradient_and_curvature(point, unit)[len(point) :] for unit in np.eye(len(point))])
        return np.asarray((rows + rows.T) / 2)

    # For Laplace's approximation, in `R/laplace.R`

    @functools.cached_property
    def evaluate_effects(self) -> Function:
        """The loss, followed by its gradient with respect to the random effects."""
        return Function(self._model, [self._loss, *map(self._slopes.__getitem__, self._effects)])

    @functools.cached_property
    def _sparse_hessian(self) -> SparseHessian:
        from rtensor._rbridge.derivatives.hessians import sparse_hessian  # it loads SciPy

        slopes = [self._slopes[x] for x in self._effects]
        return sparse_hessian(self._model, self._loss, self._effects, slopes)

    def hessian_pattern(self) -> tuple[Array, Array]:
        return self._sparse_hessian.rows, self._sparse_hessian.columns

    def hessian_entries(self, point: Array) -> Array:
        return self._sparse_hessian.values(point)

    def hessian_pullback(self, point: Array, weights: Array) -> Array:
        return self._sparse_hessian.pullback(point, weights)

    # Saving, for `records.py`

    def record(self) -> tuple[Any, ...]:
        model = self._model
        if model.session._master:
            return "lost", "an objective on a cluster cannot be saved"
        values = [*zip(model.parameters, self._start, strict=True), *model.data.items()]
        feeds = tuple((x.name, packed(value)) for x, value in values)
        return "objective", self._loss, feeds, len(self._start), tuple(x.name for x in self._effects)

    @classmethod
    def from_record(cls, loss: Tensor, feeds: Any, count: int, effects: Sequence[str]) -> Objective:
        find = loss.graph.get_tensor_by_name
        values = [(find(name), unpacked(data)) for name, data in feeds]
        start, data = dict(values[: int(count)]), dict(values[int(count) :])
        model = Model(loss.graph, {x: value.shape for x, value in start.items()}, data)
        return cls(model, loss, list(map(find, effects)), list(start.values()))


def of_trace(loss: Tensor, pieces: Sequence[Tensor], effects: Sequence[Tensor], start: Any) -> Objective:
    """`pieces` are the vectors that `loss` was traced from, and `start` has all their values."""
    model = Model(loss.graph, static_layout(pieces), {})
    return Objective(model, loss, effects, split_like(start, pieces))
