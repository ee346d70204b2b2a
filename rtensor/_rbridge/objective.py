"""A loss as a function of one vector, for R's optimisers and samplers."""

from __future__ import annotations

import contextlib
import functools
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

import rtensor as tf
from rtensor._engine.core.eager import EagerTensor
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.gradient_rules import DroppedGradientWarning
from rtensor._engine.passes.lower import needed_ops
from rtensor._engine.runtime.feeds import fed_tensor
from rtensor._rbridge.feeds import converted_once
from rtensor._rbridge.widening import Widener, unrounded


class Objective:
    """The vector holds each variable in turn, by columns. Variables are fed, so no session's values ever change.

    It runs a float64 copy of the loss and its derivatives: for a session on a cluster there, where the data are.
    """

    def __init__(
        self, loss: Any, variables: Sequence[Any] | None, feed_dict: Mapping[Any, Any], session: tf.Session | None
    ) -> None:
        if not isinstance(loss, Tensor) or isinstance(loss, EagerTensor):
            raise TypeError(f"`loss` must be a tensor of a graph, not a {type(loss).__name__}.")
        self._graph, self._loss = loss.graph, loss
        if not loss.dtype.is_floating or loss.shape.num_elements() not in (1, None):
            raise ValueError(f"`loss` must hold one real number, but it is {loss!r}. Sum it first.")
        data = {fed_tensor(self._graph, key): value for key, value in feed_dict.items()}
        read = [op for op in needed_ops([loss], data) if op.type == "VariableV2"]
        if variables is None:
            variables = [v for v in self._graph.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES) if v.op in read]
        self._variables = _checked(variables)
        self._slopes = self._derivatives(self._loss)
        for variable, slope in zip(self._variables, self._slopes, strict=True):
            if slope is None:
                raise ValueError(f"`loss` has no gradient with respect to {variable.name}.")

        session = session or tf.get_default_session()
        data |= self._current([op.outputs[0] for op in read], data, session)
        with self._building():
            self._widener = Widener(data)
            self._fetches = self._widener.widen([loss, *self._slopes])
        self._fixed = converted_once(self._graph, {self._widener.input_for(x): value for x, value in data.items()})
        self._inputs = [self._widener.input_for(variable._as_graph_element()) for variable in self._variables]
        starts = [self._fixed[x] for x in self._inputs]
        self._shapes = [start.shape for start in starts]
        self.start = _joined(starts)
        self._session = session if session and session._master else _compiling_session(self._graph)

    @contextlib.contextmanager
    def _building(self) -> Iterator[None]:
        with self._graph.as_default(), tf.name_scope("objective"):
            yield

    def _current(self, refs: list[Tensor], data: dict[Tensor, Any], session: tf.Session | None) -> dict[Tensor, Array]:
        """The value of each variable in the session, or its initial value if it has none."""
        if session and session.graph is not self._graph:
            raise ValueError("`loss` is not in the graph of `session`.")
        values = {x: value for x in refs if session and (value := _held(session, x)) is not None}
        with tf.Session(graph=self._graph, config=tf.ConfigProto(allow_soft_placement=True)) as scratch:
            scratch._state.store.values.update((x.op, value) for x, value in values.items())
            missing = [x for x in refs if x not in values]
            scratch.run([self._graph._variables[x.op].initializer for x in missing], data)
            values |= dict(zip(missing, map(np.asarray, scratch.run(missing)), strict=True))
        return {x: _as_first_given(self._graph._variables.get(x.op), value) for x, value in values.items()}

    def _derivatives(self, ys: Any, weights: Any = None) -> list[Any]:
        """A path that is left out is an error here: an optimiser would stop at a wrong fit."""
        with self._graph.as_default(), warnings.catch_warnings(action="error", category=DroppedGradientWarning):
            slopes = tf.gradients(ys, self._variables, weights, name="objective")
            return [None if slope is None else tf.convert_to_tensor(slope) for slope in slopes]

    def labels(self) -> list[str]:
        """A name for each element of the vector, as R would index it."""
        return [
            variable.op.name + (f"[{','.join(str(i + 1) for i in index[::-1])}]" if math.prod(shape) > 1 else "")
            for variable, shape in zip(self._variables, self._shapes, strict=True)
            for index in np.ndindex(shape[::-1])
        ]

    def _parts(self, vector: Any, tensors: Sequence[Tensor]) -> dict[Tensor, Array]:
        flat, parts, start = np.asarray(vector, np.float64).ravel("F"), {}, 0
        if len(flat) != len(self.start):
            raise ValueError(f"The objective has {len(self.start)} parameters, but got {len(flat)}.")
        for tensor, shape in zip(tensors, self._shapes, strict=True):
            stop = start + math.prod(shape)
            parts[tensor], start = flat[start:stop].reshape(shape, order="F"), stop
        return parts

    def evaluate(self, vector: Any) -> Array:
        """The loss, followed by its gradient."""
        value, *slopes = self._session.run(self._fetches, self._fixed | self._parts(vector, self._inputs))
        return _joined([value.item(), *slopes])

    @functools.cached_property
    def _curvature(self) -> tuple[list[Tensor], list[Tensor]]:
        """A direction, and the Hessian's product with it. One such graph serves every row."""
        with self._building():
            direction = [tf.placeholder(x.dtype.base_dtype, x.shape) for x in self._variables]
            products = zip(self._derivatives(self._slopes, direction), direction, strict=True)
            self._widener.add_inputs(direction)
            wide = self._widener.widen([tf.zeros_like(x) if product is None else product for product, x in products])
        return list(map(self._widener.input_for, direction)), wide

    def hessian(self, vector: Any) -> Array:
        direction, products = self._curvature
        feed = self._fixed | self._parts(vector, self._inputs)
        units = np.eye(len(self.start))
        rows = np.array([_joined(self._session.run(products, feed | self._parts(unit, direction))) for unit in units])
        return np.asarray((rows + rows.T) / 2)

    def assign(self, vector: Any, session: tf.Session | None) -> None:
        for variable, value in zip(self._variables, self._parts(vector, self._inputs).values(), strict=True):
            variable.load(value, session)


def _compiling_session(graph: tf.Graph) -> tf.Session:
    session = tf.Session(graph=graph, config=tf.ConfigProto(allow_soft_placement=True))
    if session._state.policy == "auto":  # an optimiser is done before a plan would have earned it
        session._state.policy = "always"
    return session


def _held(session: tf.Session, variable: Tensor) -> Array | None:
    try:
        return np.asarray(session.run(variable))
    except tf.errors.FailedPreconditionError as error:
        if error.op is not variable.op:
            raise
        return None


def _as_first_given(variable: tf.Variable | None, value: Array) -> Array:
    """A variable that still holds its initial constant gets back the digits that its dtype dropped."""
    if variable is None or (first := variable.initial_value)._source is None:
        return value
    return unrounded(first) if np.array_equal(first.op._attrs["value"], value, equal_nan=True) else value


def _checked(variables: Sequence[Any]) -> list[tf.Variable]:
    for variable in variables:
        if not isinstance(variable, tf.Variable) or not variable.dtype.is_floating:
            raise TypeError(f"`variables` must be variables of a float dtype, but one is {variable!r}.")
    if not variables or len(set(variables)) < len(variables):
        raise ValueError("An objective needs at least one variable, and each only once.")
    return list(variables)


def _joined(arrays: Sequence[Any]) -> Array:
    return np.concatenate([np.ravel(array, "F") for array in arrays], dtype=np.float64)
