"""The global step: the variable that counts a graph's training steps."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import GraphKeys, get_default_graph
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.variables.initializers import zeros_initializer
from rtensor._engine.variables.scopes import get_variable
from rtensor._engine.variables.variable import Variable, VariableAggregation


def global_step(sess: Any, global_step_tensor: Any) -> int:
    """The value of the counter in `sess`, which eager mode does not need."""
    return int(global_step_tensor if executing_eagerly() else sess.run(global_step_tensor))


def get_global_step(graph: Graph | None = None) -> Any:
    """The one item of the `GLOBAL_STEP` collection, or else the tensor `global_step:0`, or else `None`."""
    graph = graph or get_default_graph()
    found = graph.get_collection(GraphKeys.GLOBAL_STEP)
    if not found and GraphKeys.GLOBAL_STEP in graph._operations:
        found = graph.get_operation_by_name(GraphKeys.GLOBAL_STEP).outputs[:1]
    if len(found) != 1:
        return None
    assert_global_step(found[0])
    return found[0]


def create_global_step(graph: Graph | None = None) -> Any:
    """A new int64 variable that starts at 0, which `get_global_step` finds from now on."""
    if get_global_step(graph) is not None:
        raise ValueError('"global_step" already exists. Use tf.train.get_or_create_global_step to share it.')
    with nullcontext() if graph is None else graph.as_default():
        return get_variable(
            GraphKeys.GLOBAL_STEP,
            shape=[],
            dtype=dtypes.int64,
            initializer=zeros_initializer(),
            trainable=False,
            collections=[GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP],
            aggregation=VariableAggregation.ONLY_FIRST_REPLICA,
        )


def get_or_create_global_step(graph: Graph | None = None) -> Any:
    """The graph's global step, which is made if there is none."""
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step


def assert_global_step(global_step_tensor: Any) -> None:
    """Raise `TypeError` unless this is a variable or a tensor that can hold one integer."""
    step = global_step_tensor
    if not isinstance(step, Variable | Tensor):
        raise TypeError(f'Existing "global_step" must be a Variable or Tensor, not {step!r}.')
    if not step.dtype.is_integer:
        raise TypeError(f'Existing "global_step" does not have integer type: it is {step.dtype.base_dtype.name}.')
    if step.shape.is_fully_defined() and step.shape.rank:
        raise TypeError(f'Existing "global_step" is not scalar: its shape is {step.shape}.')
