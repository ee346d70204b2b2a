"""`tf.contrib.eager`: gradients as functions of functions."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from rtensor import train
from rtensor._engine.autodiff.custom import custom_gradient
from rtensor._engine.autodiff.tape import GradientTape
from rtensor._engine.control.tracing import defun
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.modes import enable_eager_execution
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.variables.sharing import EagerVariableStore
from rtensor._engine.variables.variable import Variable
from rtensor.contrib._network import Network
from rtensor.data.iterators import EagerIterator as Iterator
from rtensor.test.modes import run_all_in_graph_and_eager_modes as run_all_tests_in_graph_and_eager_modes
from rtensor.test.modes import run_in_graph_and_eager_modes as run_test_in_graph_and_eager_modes

__all__ = [
    "EagerVariableStore",
    "GradientTape",
    "Iterator",
    "Network",
    "Saver",
    "Variable",
    "custom_gradient",
    "defun",
    "enable_eager_execution",
    "executing_eagerly",
    "gradients_function",
    "implicit_gradients",
    "implicit_value_and_gradients",
    "in_eager_mode",
    "num_gpus",
    "run_all_tests_in_graph_and_eager_modes",
    "run_test_in_graph_and_eager_modes",
    "value_and_gradients_function",
]

in_eager_mode = executing_eagerly


class Saver:
    """`tf.train.Saver` for eager variables, without the argument for a session."""

    def __init__(self, var_list: Any) -> None:
        if not executing_eagerly():
            raise RuntimeError("This Saver is for eager mode. In a graph, use tf.train.Saver.")
        self._saver = train.Saver(var_list)

    def save(self, file_prefix: Any, global_step: Any = None) -> Any:
        """Write a checkpoint, and return its prefix."""
        return self._saver.save(None, file_prefix, global_step, write_meta_graph=False)

    def restore(self, file_prefix: Any) -> None:
        """Give the variables their saved values."""
        self._saver.restore(None, file_prefix)


def num_gpus() -> int:
    """The number of GPUs on which eager ops can run. They run on the CPU."""
    return 0


def implicit_value_and_gradients(f: Callable[..., Any]) -> Callable[..., Any]:
    """A function that calls `f`, and returns its value and a (gradient, variable) pair per trainable variable read."""

    def differentiated(*args: Any, **kwargs: Any) -> tuple[Any, list[tuple[Any, Variable]]]:
        with GradientTape() as tape:
            value = f(*args, **kwargs)
        variables = tape.watched_variables()
        gradients = tape.gradient(value, variables)
        if not variables:
            raise ValueError("No trainable variables were read by the function, so it has no gradients.")
        return value, list(zip(gradients, variables, strict=True))

    return differentiated


def implicit_gradients(f: Callable[..., Any]) -> Callable[..., Any]:
    """Like `implicit_value_and_gradients`, without the value. The result suits `Optimizer.apply_gradients`."""
    return _without_value(implicit_value_and_gradients(f))


def value_and_gradients_function(f: Callable[..., Any], params: Sequence[Any] | None = None) -> Callable[..., Any]:
    """A function that calls `f`, and returns its value and its gradients by `params`: names or positions, or all.

    The keyword `dy` of that function weights the value.
    """
    positions = None if params is None else _positions(f, params)

    def differentiated(*args: Any, dy: Any = None, **kwargs: Any) -> tuple[Any, list[Any]]:
        if kwargs:
            raise ValueError("Functions to be differentiated cannot receive keyword arguments.")
        chosen = range(len(args)) if positions is None else positions
        if any(index >= len(args) for index in chosen):
            raise ValueError(f"params asks for argument {max(chosen)}, but only {len(args)} were passed.")
        # A tensor of its own for each, in case one is passed twice or is also used from outside.
        inputs = [identity(x) if index in chosen else x for index, x in enumerate(args)]
        sources = [inputs[index] for index in chosen]
        with GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(sources)
            value = f(*inputs)
        return value, tape.gradient(value, sources, dy)

    return differentiated


def gradients_function(f: Callable[..., Any], params: Sequence[Any] | None = None) -> Callable[..., Any]:
    """Like `value_and_gradients_function`, without the value."""
    return _without_value(value_and_gradients_function(f, params))


def _without_value(function: Callable[..., Any]) -> Callable[..., Any]:
    return functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs)[1])


def _positions(f: Callable[..., Any], params: Sequence[Any]) -> list[int]:
    if all(isinstance(item, int) and item >= 0 for item in params):
        return list(params)
    names = list(inspect.signature(f).parameters)
    if not all(item in names for item in params):
        raise ValueError(f"params must be all positions or all names out of {names}, but got {params}.")
    return [names.index(item) for item in params]


declare_names(__name__)
