"""`eager.context`, `tf2` and `control_flow_util`: questions about where ops are being made."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from rtensor._engine.core.context import EAGER, executing_eagerly
from rtensor._engine.core.defaults import pushed, stacks, switches
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import get_default_graph


def eager_mode() -> AbstractContextManager[Any]:
    """A block in which this thread's ops run at once."""
    return pushed(stacks.graphs, EAGER)


def graph_mode() -> AbstractContextManager[Any]:
    """A block in which this thread's ops join the default graph."""
    if not executing_eagerly():
        return nullcontext()
    with_graphs = [graph for graph in stacks.graphs if graph is not EAGER]
    outer, stacks.graphs = stacks.graphs, with_graphs
    try:
        return pushed(outer, get_default_graph())
    finally:
        stacks.graphs = outer


def inside_function() -> bool:
    """Whether a function is being traced."""
    return get_default_graph().building_function


def is_v2_enabled() -> bool:
    """Whether `enable_v2_behavior` is in force."""
    return bool(switches.eager and switches.resource_variables and switches.tensor_equality)


def is_in_xla_context(graph: Graph) -> bool:
    """Never: rtensor has no XLA."""
    return False


def _enclosing_kinds(op: Operation) -> set[bool]:
    """For each branch or loop around the op, whether it is a loop."""
    kinds, body = set(), op._body
    while body is not None:
        kinds.add(body.is_loop)
        body = body.parent
    return kinds


def is_in_while_loop(op: Operation) -> bool:
    return True in _enclosing_kinds(op)


def is_in_cond(op: Operation) -> bool:
    return False in _enclosing_kinds(op)
