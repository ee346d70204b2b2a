"""`Defun`. Each call adds the function's ops to the graph, where they fuse with their neighbours."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from rtensor._engine.autodiff.custom import custom_gradient
from rtensor._engine.control.program_order import has_effect
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import control_dependencies, current_graph, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import group, identity


def scope_name(name: str) -> str:
    """The scope for the ops of a Python function with this name."""
    return name.strip("_") if name.isidentifier() and name.isascii() and name.strip("_") else "function"


def _effects_since(graph: Graph, count: int) -> list[Operation]:
    """The ops with effects that the open body has gained since the graph had `count` ops. No initialiser is one."""
    made = list(itertools.islice(reversed(graph._operations.values()), graph.version - count))
    initializers = {graph._variables[op].initializer for op in made if op in graph._variables}
    return [op for op in made if op._body is graph._blocks.body and op not in initializers and has_effect(op)]


class Defun:
    """Decorate a function of tensors of these dtypes, perhaps with a gradient of its own.

    `grad_func` takes the inputs and the outputs' gradients; `python_grad_func` takes the call, as an op, and the
    latter. `shape_func` takes the call and gives the outputs' shapes. Other keywords are only hints.
    """

    def __init__(self, *input_types: Any, **kwargs: Any) -> None:
        self._types, self._shape_func = input_types, kwargs.get("shape_func")
        self._gradient: Any = kwargs.get("python_grad_func")
        if grad_func := kwargs.get("grad_func"):
            self._gradient = lambda op, *upstream: grad_func(*op.inputs, *upstream)

    def __call__(self, func: Callable[..., Any]) -> Callable[..., Any]:
        if not callable(func):
            raise ValueError(f"function {func} must be callable")

        def traced(*inputs: Tensor) -> SimpleNamespace:
            graph = current_graph()
            start = graph.version
            returned = func(*inputs)
            outputs = [] if returned is None else returned if isinstance(returned, list | tuple) else [returned]
            outputs, effects = list(map(convert, outputs)), _effects_since(graph, start)
            with control_dependencies(effects):
                op = SimpleNamespace(inputs=list(inputs), outputs=list(map(identity, outputs)), effects=effects)
            for y, shape in zip(op.outputs, self._shape_func(op) if self._shape_func else (), strict=False):
                y.set_shape(shape)
            return op

        @custom_gradient
        def with_gradient(*inputs: Tensor) -> tuple[list[Tensor], Callable[..., Any]]:
            op = traced(*inputs)
            return op.outputs, functools.partial(self._gradient, op)

        @functools.wraps(func)
        def call(*args: Any, name: str | None = None) -> Any:
            if self._types and len(args) != len(self._types):
                raise ValueError(f"Expected number of arguments: {len(self._types)}, received: {len(args)}")
            with name_scope(name or scope_name(getattr(func, "__name__", ""))):
                inputs = [convert(x, self._types[n] if self._types else None) for n, x in enumerate(args)]
                op = SimpleNamespace(outputs=with_gradient(*inputs), effects=[]) if self._gradient else traced(*inputs)
                return op.outputs[0] if len(op.outputs) == 1 else tuple(op.outputs) or group(op.effects)

        call.captured_inputs = []  # type: ignore[attr-defined]
        return call
