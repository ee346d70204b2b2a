"""Calls of NumPy's kernels from a compiled loop, so that one op without code does not leave the loop in Python.

The driver returns to Python for each call, and goes on from the next stage. The kernel reads the program's memory where
it lies, and its results are copied there.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from rtensor._engine.backend import cpu
from rtensor._engine.compiler.kernel import DECLINED, OWN
from rtensor._engine.compiler.program import Places, Program
from rtensor._engine.core.inference import check_arrays
from rtensor._engine.core.static import Array
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View, Views, known_array

#: From the arrays that the driver was given, and a dict that lasts for the run, to the place at which it goes on.
Call: TypeAlias = Callable[[Sequence[Array], dict[Node, Any]], int]


def link_call(program: Program, node: Node, views: Views, places: Places, following: int) -> Call:
    """If the kernel fails the call declines, and NumPy's run of the whole group raises the first error."""
    definition, settings = node.definition, node.settings
    assert definition.kernel is not None
    kernel = functools.partial(definition.kernel, cpu.xp, **settings)
    check = functools.partial(check_arrays, definition, settings, [value.dtype for value in node.outputs])
    needs_check = not (node.is_checked or definition.self_checking)

    def finder(value: Value) -> Callable[[Sequence[Array]], Any]:
        if value.is_constant:
            return lambda arrays: value.static.value
        view = views[value]
        if (home := program.home(view.source)).is_constant:
            array = view.of_array(known_array(home))
            return lambda arrays: array
        return _in_memory(view, *program.place_of(view, places))

    inputs = list(map(finder, node.inputs))
    outputs = [(number, finder(value)) for number, value in enumerate(node.outputs) if not value.is_constant]

    def evaluate(arguments: list[Any]) -> Any:
        if needs_check:
            check(*arguments)
        return kernel(*arguments) if definition.returns_list else [kernel(*arguments)]

    def fails(arguments: list[Any]) -> bool:
        try:
            evaluate(arguments)
        except Exception:
            return True
        return False

    def call(arrays: Sequence[Array], found: dict[Node, Any]) -> int:
        if node not in found:
            found[node] = [find(arrays) for find in inputs], [(number, find(arrays)) for number, find in outputs]
        arguments, targets = found[node]
        try:
            results = evaluate(arguments)
        except Exception:
            if fails(arguments):
                return DECLINED
            raise  # it came from a signal's handler, and NumPy's run would lose it
        for number, target in targets:
            if results[number].shape != target.shape:
                return DECLINED
            target[...] = results[number]
        return following

    return call


def _in_memory(view: View, slot: int, offset: int) -> Callable[[Sequence[Array]], Array]:
    dims, dtype, strides = view.dims, view.dtype._numpy, tuple(stride * view.dtype.size for stride in view.strides)
    return lambda arrays: np.ndarray(dims, dtype, arrays[slot - OWN], offset, strides)
