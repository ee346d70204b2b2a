"""Factories for ops that work element by element."""

from __future__ import annotations

import functools
import re
import sys
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias, TypeVar

from rtensor._engine.core.dims import is_known
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.ops.build import apply, create
from rtensor._engine.ops.shape_rules import broadcast_shape

F = TypeVar("F", bound=Callable[..., Any])
Formula: TypeAlias = Callable[..., Any]
Gradients: TypeAlias = tuple[Any, ...]


class Unary(Protocol):
    def __call__(self, x: Any, name: str | None = None) -> Tensor: ...


class Binary(Protocol):
    def __call__(self, x: Any, y: Any, name: str | None = None) -> Tensor: ...


def elementwise(
    op_type: str,
    inputs: tuple[str | Input, ...],
    dtypes: frozenset[DType],
    formula: Formula | None,
    slopes: Formula | None = None,
    *,
    kernel: Formula | None = None,
    output: str | DType = "T",
    output_name: str = "",
    **fields: Any,
) -> None:
    """Register an op whose inputs broadcast.

    `formula(m, *inputs)` is the scalar expression. It uses NumPy's names, so it is the kernel too, unless arrays
    need a `kernel` of their own. `slopes(upstream, *inputs, result)` gives each input's gradient before broadcasting
    is undone. It is written for real numbers: complex values arrive conjugated, which is all that they need.
    """

    def gradient(op: Operation, upstream: Tensor) -> Gradients:
        assert slopes is not None
        values = [apply("Conj", x) if x.dtype.is_complex else x for x in (*op.inputs, *op.outputs)]
        if len(op.inputs) == 1:
            return (slopes(upstream, *values),)
        return unbroadcast(op, *slopes(upstream, *values))

    register(OpDef(
        op_type, inputs, broadcast_shape, kernel or formula, outputs=(output,), dtypes=dtypes,
        output_names=(output_name or ("y" if len(inputs) == 1 else "z"),), scalar=formula,
        gradient=slopes and gradient, allocates=True, self_checking=True, **fields,
    ))  # fmt: skip


def unary(op_type: str, summary: str, *record: Any, **options: Any) -> Unary:
    """Register an elementwise op of `x`, and return its public function."""
    elementwise(op_type, ("x",), *record, **options)

    def function(x: Any, name: str | None = None) -> Tensor:
        return apply(op_type, x, name=name)

    return _as_callers(function, op_type, summary)


def also_sparse(dense: Unary) -> Unary:
    """A function that keeps 0 at 0, extended to the values of a `SparseTensor`."""

    @functools.wraps(dense)
    def function(x: Any, name: str | None = None) -> Any:
        is_sparse = not isinstance(x, TensorLike) and hasattr(x, "_with_values")
        return x._with_values(dense(x.values, name)) if is_sparse else dense(x, name)

    return function


def binary(op_type: str, summary: str, *record: Any, **options: Any) -> Binary:
    """Register an elementwise op of `x` and `y`, and return its public function."""
    elementwise(op_type, ("x", "y"), *record, **options)

    def function(x: Any, y: Any, name: str | None = None) -> Tensor:
        return apply(op_type, x, y, name=name)

    return _as_callers(function, op_type, summary)


def _as_callers(function: F, op_type: str, summary: str) -> F:
    """Name it as the module that called the factory does, such as `exp` for Exp, so that it can be stored by name."""
    function.__module__ = sys._getframe(2).f_globals["__name__"]
    return documented(function, re.sub(r"(?<=[a-z])(?=[A-Z])", "_", op_type).lower(), summary)


def documented(function: F, name: str, summary: str) -> F:
    """Give a function from a factory what `help` and tracebacks show."""
    function.__name__ = function.__qualname__ = name
    function.__doc__ = summary
    return function


def unbroadcast(op: Operation, *gradients: Tensor | None) -> Gradients:
    """Sum each gradient, which has the shape of the op's result, to the shape of its input."""
    shaped = [x for x in op.inputs if x._dims != ()]
    return tuple(
        gradient if gradient is None or (len(shaped) == 1 and shaped[0] is x) else sum_to_shape_of(gradient, x)
        for x, gradient in zip(op.inputs, gradients, strict=True)
    )


def sum_to_shape_of(gradient: Tensor, x: Tensor) -> Tensor:
    """Undo the broadcast of `x`, going by the shapes that the run finds."""
    if is_known(x._dims) and x._dims == gradient._dims:
        return gradient
    shape = apply("Shape", x)
    axes = create("BroadcastGradientArgs", shape, apply("Shape", gradient)).outputs[0]
    return apply("Reshape", apply("Sum", gradient, axes), shape)
