"""An objective whose parameters are variables of the user's graph."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import rtensor as tf
from rtensor._engine.core.eager import EagerTensor
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.lower import needed_ops
from rtensor._engine.runtime.feeds import fed_tensor
from rtensor._rbridge.derivatives.model import Model, spans
from rtensor._rbridge.feeds import converted_once
from rtensor._rbridge.objective import Objective
from rtensor._rbridge.widening import Widener, unrounded


def of_variables(
    loss: Any,
    variables: Sequence[Any] | None,
    feed_dict: Mapping[Any, Any],
    session: tf.Session | None,
    random: Sequence[Any],
) -> tuple[Objective, tuple[tf.Variable, ...], dict[str, Array], tuple[str, ...], Array]:
    """The objective; its variables; their values and the names of the random ones; and a label for each element."""
    if not isinstance(loss, Tensor) or isinstance(loss, EagerTensor):
        raise TypeError(f"`loss` must be a tensor of a graph, or an R function, not a {type(loss).__name__}.")
    graph = loss.graph
    if not loss.dtype.is_floating or loss.shape.num_elements() not in (1, None):
        raise ValueError(f"`loss` must hold one real number, but it is {loss!r}. Sum it first.")
    data = {fed_tensor(graph, key): value for key, value in feed_dict.items()}
    read = [op for op in needed_ops([loss], data) if op.type == "VariableV2"]
    if variables is None:
        variables = [v for v in graph.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES) if v.op in read]
    named = {variable.op.name: variable._as_graph_element() for variable in _checked(variables)}
    for name, x in named.items():
        if x.op not in read:
            raise ValueError(f"`loss` has no gradient with respect to {name}:0.")
    random = tuple(item.op.name if isinstance(item, tf.Variable) else item for item in random)

    session = session or tf.get_default_session()
    data = _in_float64(graph, data | _current(graph, [op.outputs[0] for op in read], data, session))
    start = {name: data.pop(x) for name, x in named.items()}
    model = Model(graph, {x: start[name].shape for name, x in named.items()}, data, session)
    objective = Objective(model, loss, [x for name, x in named.items() if name in random], list(start.values()))
    return objective, tuple(variables), start, random, np.array(_labels(start), object)


def assign(variables: Sequence[tf.Variable], start: Mapping[str, Any], vector: Any, session: tf.Session | None) -> None:
    layout = {variable._as_graph_element(): np.shape(x) for variable, x in zip(variables, start.values(), strict=True)}
    for variable, (x, span) in zip(variables, spans(layout).items(), strict=True):
        variable.load(np.asarray(vector, np.float64)[span].reshape(layout[x], order="F"), session)


def _labels(start: Mapping[str, Array]) -> list[str]:
    """A name for each element, as R would index it."""
    return [
        name + (f"[{','.join(str(i + 1) for i in index[::-1])}]" if math.prod(value.shape) > 1 else "")
        for name, value in start.items()
        for index in np.ndindex(value.shape[::-1])
    ]


def _in_float64(graph: tf.Graph, data: Mapping[Tensor, Any]) -> dict[Tensor, Array]:
    with graph.as_default(), tf.name_scope("objective"):
        widener = Widener(data)
    converted = converted_once(graph, {widener.input_for(x): value for x, value in data.items()})
    return dict(zip(data, converted.values(), strict=True))


def _current(
    graph: tf.Graph, refs: list[Tensor], data: dict[Tensor, Any], session: tf.Session | None
) -> dict[Tensor, Array]:
    """The value of each variable in the session, or its initial value if it has none."""
    if session and session.graph is not graph:
        raise ValueError("`loss` is not in the graph of `session`.")
    values = {x: value for x in refs if session and (value := _held(session, x)) is not None}
    with tf.Session(graph=graph, config=tf.ConfigProto(allow_soft_placement=True)) as scratch:
        scratch._state.store.values.update((x.op, value) for x, value in values.items())
        missing = [x for x in refs if x not in values]
        scratch.run([graph._variables[x.op].initializer for x in missing], data)
        values |= dict(zip(missing, map(np.asarray, scratch.run(missing)), strict=True))
    return {x: _as_first_given(graph._variables.get(x.op), value) for x, value in values.items()}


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
