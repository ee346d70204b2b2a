"""`Defun`. Each call adds the function's ops to the graph, where they fuse with their neighbours."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from rtensor._engine.autodiff.custom import custom_gradient
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import group, identity


def scope_name(name: str) -> str:
    """The scope for the ops of a Python function with this name."""
    return name.strip("_") if name.isidentifier() and name.isascii() and name.strip("_") else "function"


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
            returned = func(*inputs)
            outputs = [] if returned is None else returned if isinstance(returned, list | tuple) else [returned]
            op = SimpleNamespace(inputs=list(inputs), outputs=[identity(convert(y)) for y in outputs])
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
                outputs = with_gradient(*inputs) if self._gradient else traced(*inputs).outputs
                return outputs[0] if len(outputs) == 1 else tuple(outputs) or group()

        return call
