"""Calling a Python function during a run."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import attr, errors
from rtensor._engine.core.dtypes import DType, as_dtype
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.static import Array
from rtensor._engine.core.values import ForeignValue, cast_array
from rtensor._engine.ops.build import create
from rtensor._engine.ops.gradient_rules import drop_gradient

#: The error that a run raises for each kind of exception in the function. Any other gives `UnknownError`.
_ERRORS = (
    ((ValueError, TypeError), errors.InvalidArgumentError),
    (StopIteration, errors.OutOfRangeError),
    (MemoryError, errors.ResourceExhaustedError),
    (NotImplementedError, errors.UnimplementedError),
)

#: What a GraphDef says in place of each function.
_tokens = map("pyfunc_{}".format, itertools.count())


def _call(xp: Any, *inputs: Array, function: Callable[..., Any], Tout: tuple[DType, ...]) -> list[Array]:
    try:
        returned = function(*(np.array(x, order="C") if x.ndim else x[()] for x in inputs))
    except errors.OpError:
        raise
    except Exception as error:
        kind = next((kind for causes, kind in _ERRORS if isinstance(error, causes)), errors.UnknownError)
        raise Refusal(f"raised {type(error).__name__}: {error}", kind=kind) from error
    results = [] if returned is None else returned if isinstance(returned, list | tuple) else [returned]
    if len(results) != len(Tout):
        raise Refusal(f"returned {len(results)} values, but Tout lists {len(Tout)}")
    return list(map(_checked, results, Tout))


def _checked(result: Any, dtype: DType) -> Array:
    try:
        if not isinstance(result, ForeignValue) and (found := as_dtype(np.asarray(result).dtype)) is not dtype:
            raise Refusal(f"returned {found.name} where Tout says {dtype.name}", "Convert the result with NumPy.")
        return np.array(cast_array(result, dtype))
    except (TypeError, ValueError) as error:
        raise Refusal(f"returned a value that is not {dtype.name}. {error}") from None


for _type in ("PyFunc", "PyFuncStateless"):
    register(OpDef(
        _type, (Input("input", "Tin", is_list=True, is_mixed=True),), outputs=("Tout", ...),
        shape=lambda *inputs, function, Tout: [None] * len(Tout), kernel=_call,
        attrs={"function": attr.object, "token": attr.string.node_only, "Tout": attr.types},
        gradient=drop_gradient, has_effects=True, allocates=True, self_checking=True,
    ))  # fmt: skip


def output_types(Tout: Any) -> tuple[DType, ...]:
    return tuple(as_dtype(dtype).base_dtype for dtype in (Tout if isinstance(Tout, list | tuple) else [Tout]))


def add_callback(op_type: str, function: Callable[..., Any], inputs: Sequence[Any], Tout: Any, name: str | None) -> Any:
    """The outputs in the form that `Tout` has, or the op if there are none."""
    op = create(op_type, inputs, name=name, function=function, token=next(_tokens), Tin=(), Tout=output_types(Tout))
    return op if not op.outputs else op.outputs[:] if isinstance(Tout, list | tuple) else op.outputs[0]


def py_func(
    func: Callable[..., Any], inp: Sequence[Any], Tout: Any, stateful: bool = True, name: str | None = None
) -> Any:
    """An op that calls `func` on copies of the arrays of `inp`, once per run. `Tout` is a dtype or a list of them."""
    if not callable(func):
        raise ValueError(f"Expected func to be callable, got func of type {type(func)}")
    results = add_callback("PyFunc" if stateful else "PyFuncStateless", func, inp, Tout, name)
    return results if stateful or output_types(Tout) else []


def numpy_function(func: Callable[..., Any], inp: Sequence[Any], Tout: Any, name: str | None = None) -> Any:
    """The later spelling of `py_func`."""
    return py_func(func, inp, Tout, name=name)
