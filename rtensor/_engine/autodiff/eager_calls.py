"""`py_function`: a Python function on eager tensors as an op of a graph, with a gradient."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.autodiff.tape import GradientTape
from rtensor._engine.core import attr
from rtensor._engine.core.context import eagerly
from rtensor._engine.core.defaults import stacks
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.opdef import REGISTRY, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.callbacks import add_callback, output_types
from rtensor._engine.ops.constants import zeros_like
from rtensor._engine.ops.elementwise import Gradients


class _Recording(NamedTuple):
    tape: GradientTape
    inputs: Sequence[Any]
    outputs: Sequence[Any]


class _EagerFunction:
    """A function of eager tensors, as one of arrays.

    With `keeps_tape`, it keeps the tape of its last call, so that a gradient need not repeat the call's effects.
    """

    def __init__(self, function: Callable[..., Any], types: Sequence[DType], keeps_tape: bool) -> None:
        self._function, self._types, self._keeps_tape = function, types, keeps_tape
        self._last: _Recording | None = None

    def _results(self, inputs: Sequence[Any]) -> list[Any]:
        returned = self._function(*inputs)
        results = [] if returned is None else returned if isinstance(returned, list | tuple) else [returned]
        return list(map(convert, results, self._types))

    def _record(self, inputs: Sequence[Any]) -> _Recording:
        with GradientTape(persistent=True) as tape:
            tape.watch(_floats(inputs))
            return _Recording(tape, inputs, self._results(inputs))

    def __call__(self, *arrays: Any) -> list[Any]:
        with eagerly():
            inputs = list(map(convert, arrays))
            self._last = last = self._record(inputs) if self._keeps_tape else None
            return [y.numpy() for y in (last.outputs if last else self._results(inputs))]

    def input_gradients(self, inputs: Sequence[Any], upstream: Sequence[Any]) -> list[Any]:
        """The gradients of the inputs that are floats, from those of the outputs that are."""
        last = self._last
        # In a loop, the last call was another iteration's. For a higher derivative, the outer tape must see the call.
        if last is None or stacks.tapes or not all(map(np.array_equal, last.inputs, inputs)):
            last = self._record(inputs)
        return list(last.tape.gradient(_floats(last.outputs), _floats(last.inputs), list(upstream), "zero"))


def _floats(tensors: Sequence[Any]) -> list[Any]:
    return [x for x in tensors if x.dtype.is_floating]


def _gradient(op: Operation, *upstream: Tensor | None) -> Gradients:
    forward, count = op._attrs["function"], len(op.inputs)
    pairs = zip(op.outputs, upstream, strict=True)
    weights = [zeros_like(y) if dy is None else dy for y, dy in pairs if y.dtype.is_floating]

    def backwards(*operands: Any) -> list[Any]:
        return forward.input_gradients(operands[:count], operands[count : count + len(weights)])  # type: ignore[no-any-return]

    sources = _floats(op.inputs)
    # The outputs are among the operands so that the call itself comes first.
    operands, types = [*op.inputs, *weights, *op.outputs], [x.dtype.base_dtype for x in sources]
    input_gradients = add_callback(
        "EagerPyFunc", _EagerFunction(backwards, types, keeps_tape=False), operands, types, None
    )
    for slope, x in zip(input_gradients, sources, strict=True):
        slope.set_shape(x.shape)
    return tuple(input_gradients.pop(0) if x.dtype.is_floating else None for x in op.inputs)


_ATTRS = {**REGISTRY["PyFunc"].attrs, "is_async": attr.bool(False).node_only}
register(dataclasses.replace(REGISTRY["PyFunc"], type="EagerPyFunc", attrs=_ATTRS, gradient=_gradient))


def py_function(func: Callable[..., Any], inp: Sequence[Any], Tout: Any, name: str | None = None) -> Any:
    """An op that calls `func` in eager mode, once per run. `Tout` is a dtype or a list of them."""
    if not callable(func):
        raise ValueError(f"Expected func to be callable, got func of type {type(func)}")
    return add_callback("EagerPyFunc", _EagerFunction(func, output_types(Tout), keeps_tape=True), inp, Tout, name)
