"""`GradientTape`: gradients of the ops that ran, or were added to a graph, inside a block."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from rtensor._engine.autodiff.gradients import (
    UnconnectedGradients,
    as_captured,
    backpropagate,
    is_differentiable,
    wants_zeros,
)
from rtensor._engine.autodiff.overrides import varying_inputs
from rtensor._engine.core import nest
from rtensor._engine.core.conversion import convert_custom
from rtensor._engine.core.defaults import stacks
from rtensor._engine.core.dims import is_known
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.ops import constants, joining, shapes
from rtensor._engine.ops.build import const, convert
from rtensor._engine.variables.variable import Variable


class GradientTape:
    """Records the ops in a `with` block that depend on what it watches: by default, every trainable variable.

    It computes one gradient, unless it is `persistent`. An outer tape records an inner one's backward pass, which
    gives higher orders.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent = persistent
        self._watches_variables = watch_accessed_variables
        self._clear()

    def _clear(self) -> None:
        self._is_spent = False
        self._ops: dict[Operation, None] = {}  # an ordered set, like the next
        self._variables: dict[Variable, None] = {}
        self._tracked: set[Tensor] = set()

    def __enter__(self) -> Self:
        if self in stacks.tapes:
            raise ValueError("Tape is already recording.")
        if self._is_spent:
            self._clear()
        stacks.tapes += (self,)
        return self

    def __exit__(self, *exception: object) -> None:
        stacks.tapes = tuple(tape for tape in stacks.tapes if tape is not self)

    def watch(self, tensor: Any) -> None:
        """Record what depends on these tensors or variables, from now on."""
        for item in nest.flatten(tensor):
            self._tracked.add(_element(item))
            if isinstance(item, Variable):
                self._variables[item] = None

    def watched_variables(self) -> tuple[Variable, ...]:
        """The variables being watched, in order of creation."""
        return tuple(sorted(self._variables, key=lambda variable: variable._number))

    def reset(self) -> None:
        """Forget everything recorded and watched so far."""
        self._check_recording()
        self._clear()

    @contextmanager
    def stop_recording(self) -> Iterator[None]:
        """A block that this tape does not record."""
        if self._is_spent:
            raise RuntimeError("Trying to stop recording a tape which is not recording.")
        self._check_recording()
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def _check_recording(self) -> None:
        if self not in stacks.tapes:
            raise ValueError("Tape is not recording.")

    def _on_variable_read(self, variable: Variable) -> None:
        if self._watches_variables and variable.trainable:
            self._tracked.add(variable._as_graph_element())
            self._variables[variable] = None

    def _record(self, op: Operation) -> None:
        if not self._tracked.isdisjoint(varying_inputs(op)):
            # An eager update gives the variable itself, which is a source and not a result.
            outputs = [y for y in op.outputs if is_differentiable(y) and not isinstance(y, Variable)]
            if outputs:
                self._tracked.update(outputs)
                self._ops[op] = None

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
    ) -> Any:
        """The derivative of the sum of `target`, weighted by `output_gradients`, in the nesting of `sources`."""
        targets = list(map(_target, nest.flatten(target)))
        weights = [None] * len(targets) if output_gradients is None else nest.flatten(output_gradients)
        if len(weights) != len(targets):
            raise ValueError(f"Passed {len(weights)} output_gradients for {len(targets)} targets.")
        fills_zeros, xs = wants_zeros(unconnected_gradients), nest.flatten(sources)
        [found] = self._backward(targets, [weights], xs)
        totals = [
            constants.zeros_like(x) if dx is None and fills_zeros else dx for x, dx in zip(xs, found, strict=True)
        ]
        return nest.pack_sequence_as(sources, totals)

    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """For each source, the derivative of each element of `target`: shape `target.shape + source.shape`.

        It takes one backward pass per element. The last two arguments are only hints.
        """
        return nest.pack_sequence_as(sources, self._jacobians(target, nest.flatten(sources), 0, unconnected_gradients))

    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The Jacobian of `target[i]` by `source[i]`, for each `i`. Other rows of `source` must not affect it."""
        left, right = _target(target).shape.with_rank_at_least(2), _element(source).shape.with_rank_at_least(2)
        if not left[0].is_compatible_with(right[0]):
            raise ValueError(f"Need first dimension of target shape ({left}) and source shape ({right}) to match.")
        return self._jacobians(target, [source], 1, unconnected_gradients)[0]

    def _jacobians(self, target: Any, sources: Sequence[Any], batch_rank: int, unconnected: Any) -> list[Any]:
        y, fills_zeros = _target(target), wants_zeros(unconnected)
        if y._dims is None or not is_known(y._dims[batch_rank:]):
            raise ValueError(f"A Jacobian needs to know the shape of its target, but that is {y.shape}.")
        y_shape = shapes.shape(y)
        units = _unit_tensors(y.shape[batch_rank:].as_list(), y)
        rows = self._backward([y], ([shapes.broadcast_to(unit, y_shape)] for unit in units), sources)
        results: list[Any] = []
        for index, x in enumerate(sources):
            parts = [row[index] for row in rows]
            shape = joining.concat([y_shape, shapes.shape(x)[batch_rank:]], 0)
            if parts and parts[0] is not None:
                results.append(shapes.reshape(joining.stack(list(map(convert, parts)), batch_rank), shape))
            else:
                results.append(constants.zeros(shape, x.dtype) if fills_zeros or not parts else None)
        return results

    def _backward(self, targets: Sequence[Tensor], weightings: Any, sources: Sequence[Any]) -> list[list[Any]]:
        """One backward pass for each list of weights: a gradient per source, with `None` for an unwatched one."""
        if self._is_spent:
            raise RuntimeError("GradientTape.gradient can only be called once on non-persistent tapes.")
        elements = list(map(_element, sources))
        ops, ends = list(self._ops), set(targets)
        watched = [x for x in elements if x in self._tracked or x in ends]
        if not self._persistent:
            self.__exit__()
        rows = []
        for weights in weightings:
            found = dict(zip(watched, backpropagate(ops, targets, weights, watched), strict=True))
            rows.append(list(map(found.get, elements)))
        if not self._persistent:
            self._ops, self._tracked, self._is_spent = {}, set(), True
        return rows


def _element(item: Any) -> Tensor:
    item = convert_custom(item, as_ref=True)
    if not isinstance(item, TensorLike):
        raise ValueError(f"Passed in object of type {type(item)}, not tf.Tensor. Use tf.constant or tf.Variable.")
    return as_captured(item._as_graph_element())


def _target(item: Any) -> Tensor:
    if item is None:
        raise ValueError("The target of a gradient is None. Did the function that computes it return nothing?")
    return item._as_graph_element() if isinstance(item, Variable) else convert(item)


def _unit_tensors(sizes: Sequence[Any], like: Tensor) -> Iterator[Tensor]:
    """Each tensor of this shape that has a single 1, in row order."""
    for position in range(math.prod(sizes)):
        unit = np.zeros(sizes, like.dtype._numpy)
        unit.flat[position] = 1
        yield const(unit)
