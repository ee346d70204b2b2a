"""The switches between eager mode and graph mode, and between TensorFlow 1's behaviour and TensorFlow 2's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.defaults import recording_on, stacks, switches
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.scopes import control_dependencies, current_graph, get_default_graph


def has_begun_a_graph() -> bool:
    return bool(stacks.graphs or get_default_graph().version)


def enable_eager_execution(config: Any = None, device_policy: Any = None, execution_mode: Any = None) -> None:
    """Make ops run at once and return values, in all threads. Call it before making any op. `config` is only a hint."""
    reject_unsupported("tf.enable_eager_execution", device_policy=device_policy, execution_mode=execution_mode or None)
    if not switches.eager and has_begun_a_graph():
        raise ValueError(
            "tf.enable_eager_execution must be called at program startup, before any op is added to the default graph. "
            "To drop the ops made so far, call tf.reset_default_graph() first."
        )
    switches.eager = True


def disable_eager_execution() -> None:
    """Make ops join the default graph."""
    switches.eager = False


def enable_resource_variables() -> None:
    """Make `use_resource=True` the default for variables in a graph."""
    switches.resource_variables = True


def disable_resource_variables() -> None:
    """Make `use_resource=False` the default for variables in a graph."""
    switches.resource_variables = False


def resource_variables_enabled() -> bool:
    """The default of `use_resource`."""
    return switches.resource_variables


def enable_tensor_equality() -> None:
    """Make `==` and `!=` compare eager tensors element by element."""
    switches.tensor_equality = True


def disable_tensor_equality() -> None:
    """Make `==` and `!=` compare eager tensors by identity."""
    switches.tensor_equality = False


def enable_v2_behavior() -> None:
    """Turn on eager mode, resource variables and elementwise `==`."""
    enable_eager_execution()
    switches.resource_variables = switches.tensor_equality = switches.v2 = True


def disable_v2_behavior() -> None:
    """Return to graph mode, and to all of TensorFlow 1's defaults."""
    switches.eager = switches.resource_variables = switches.tensor_equality = switches.v2 = False


@contextmanager
def outside_functions() -> Iterator[None]:
    """A block whose ops stay out of any function that is being traced. They keep its name scope."""
    inner = current_graph()
    if not inner.building_function:
        yield
        return
    graphs, stacks.graphs = stacks.graphs, stacks.graphs[:]
    try:
        while current_graph().building_function:
            stacks.graphs.pop()
        with current_graph()._blocks.changed(scope=inner.get_name_scope()):
            yield
    finally:
        stacks.graphs = graphs


def executing_eagerly_outside_functions() -> bool:
    """Whether ops would run at once if no function were being traced."""
    with outside_functions():
        return executing_eagerly()


def runs_in_order() -> bool:
    """Whether ops take effect as the program reaches them: in eager mode, or in a `tf.function`."""
    graph = current_graph()
    return executing_eagerly() or (graph.building_function and not graph.is_for_eager_mode)


@contextmanager
def init_scope() -> Iterator[None]:
    """A block for making variables: it leaves traced functions and control dependencies, and no tape records it."""
    with outside_functions(), control_dependencies(None), recording_on(()):
        yield
