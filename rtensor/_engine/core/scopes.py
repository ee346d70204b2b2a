"""The default graph, and the functions of `tf` that act on it."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any

from rtensor._engine.core.context import EAGER
from rtensor._engine.core.defaults import stacks, switches, withdraw
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor, TensorLike, graph_element

_global_graph = Graph()


def get_default_graph() -> Graph:
    """The graph that new ops join: the innermost `as_default()` of this thread, or else the global one."""
    return stacks.graphs[-1] if stacks.graphs else _global_graph


def current_graph() -> Graph:
    """The default graph; or in eager mode its stand-in, which keeps nothing."""
    graphs: list[Graph] = stacks.graphs
    return graphs[-1] if graphs else EAGER if switches.eager else _global_graph


def reset_default_graph() -> None:
    """Start again with an empty global graph."""
    global _global_graph
    if stacks.graphs:
        raise AssertionError(
            "Do not use tf.reset_default_graph() inside `with graph.as_default()` or `with tf.Session()`. "
            "Leave the block first."
        )
    _global_graph = Graph()


def graph_of(values: Iterable[Any]) -> Graph:
    """The one graph that the tensors among `values` belong to, or `current_graph()` if there are none."""
    graph, first = current_graph(), None
    if graph is EAGER:
        for value in values:
            if type(value) is Tensor and value.graph.is_for_eager_mode:
                return value.graph
    if graph is EAGER or graph.building_function:
        return graph
    for value in values:
        if not isinstance(value, TensorLike):
            value = graph_element(value)
        if isinstance(value, (TensorLike, Operation)):
            if (home := getattr(value, "graph", None)) is None:
                if hasattr(graph, "eager_values"):  # it traces a function, which may capture them
                    continue
                raise RuntimeError(
                    "Attempting to capture an EagerTensor without building a function. "
                    "To use its value in a graph, pass x.numpy()."
                )
            if first is None:
                graph, first = home, value
            elif home is not graph:
                raise ValueError(f"{value!r} must be from the same graph as {first!r}.")
    return graph


class name_scope:
    """A block in which new ops get a prefix, and join the graph of `values`. It yields the prefix."""

    def __init__(self, name: str | None, default_name: str | None = None, values: Iterable[Any] | None = None) -> None:
        if name is None and default_name is None and values is not None:
            raise ValueError("At least one of name and default_name must be given to name_scope.")
        self.name = default_name if name is None else name
        self._values = values or ()
        self._entered: list[tuple[Graph, str, bool]] = []

    def __enter__(self) -> str:
        graph = graph_of(self._values)
        outer = graph._blocks.scope
        scope = graph._blocks.scope = graph._scope_named(self.name)
        is_foreign = graph is not EAGER and graph is not get_default_graph()
        if is_foreign:
            stacks.graphs.append(graph)
        self._entered.append((graph, outer, is_foreign))
        return scope and scope + "/"

    def __exit__(self, *exception: object) -> None:
        graph, outer, is_foreign = self._entered.pop()
        graph._blocks.scope = outer
        if is_foreign:
            withdraw(stacks.graphs, graph)


def control_dependencies(control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
    """Make ops that are created in the block wait for `control_inputs`. `None` lifts the outer blocks."""
    return current_graph().control_dependencies(control_inputs)


def device(device_name_or_function: Any) -> AbstractContextManager[None]:
    """Ask for a device for the ops that are created in the block."""
    return current_graph().device(device_name_or_function)


def colocate_with(op: Any, ignore_existing: bool = False) -> AbstractContextManager[None]:
    """Put the ops that are created in the block on the device of `op`."""
    return current_graph().colocate_with(op, ignore_existing)


def add_to_collection(name: Any, value: Any) -> None:
    """Append `value` to a collection of the default graph."""
    get_default_graph().add_to_collection(name, value)


def add_to_collections(names: Any, value: Any) -> None:
    """Append `value` to several collections of the default graph."""
    get_default_graph().add_to_collections(names, value)


def get_collection(key: Any, scope: str | None = None) -> list[Any]:
    """A copy of a collection of the default graph, or of the part whose names start with `scope`."""
    return get_default_graph().get_collection(key, scope)


def get_collection_ref(key: Any) -> list[Any]:
    """A collection of the default graph itself, which may be changed in place."""
    return get_default_graph().get_collection_ref(key)


class GraphKeys:
    """The names of the standard collections."""

    ACTIVATIONS = "activations"
    ASSET_FILEPATHS = "asset_filepaths"
    BIASES = "biases"
    CONCATENATED_VARIABLES = "concatenated_variables"
    COND_CONTEXT = "cond_context"
    EVAL_STEP = "eval_step"
    GLOBAL_STEP = "global_step"
    GLOBAL_VARIABLES = VARIABLES = "variables"
    INIT_OP = "init_op"
    LOCAL_INIT_OP = "local_init_op"
    LOCAL_RESOURCES = "local_resources"
    LOCAL_VARIABLES = "local_variables"
    LOSSES = "losses"
    METRIC_VARIABLES = "metric_variables"
    MODEL_VARIABLES = "model_variables"
    MOVING_AVERAGE_VARIABLES = "moving_average_variables"
    QUEUE_RUNNERS = "queue_runners"
    READY_FOR_LOCAL_INIT_OP = "ready_for_local_init_op"
    READY_OP = "ready_op"
    REGULARIZATION_LOSSES = "regularization_losses"
    RESOURCES = "resources"
    SAVEABLE_OBJECTS = "saveable_objects"
    SAVERS = "savers"
    SUMMARIES = "summaries"
    SUMMARY_OP = "summary_op"
    TABLE_INITIALIZERS = "table_initializer"
    TRAINABLE_RESOURCE_VARIABLES = "trainable_resource_variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    TRAIN_OP = "train_op"
    UPDATE_OPS = "update_ops"
    WEIGHTS = "weights"
    WHILE_CONTEXT = "while_context"
