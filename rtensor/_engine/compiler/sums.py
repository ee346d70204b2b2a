"""Sums that compiled code takes in a way of its own: of many terms, of equal ones, and of slices among zeros."""

import functools
import math

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import element_count
from rtensor._engine.ops.slicing import numpy_index
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.views import View, has_elements, known_array, known_dims

_MOST_TERMS = 16
_ARITHMETIC = "AddV2", "Mul", "Neg", "RealDiv", "Sub"


def chain_long_sums(graph: PlanGraph) -> None:
    """Add in pairs, in the same order. Loops can be cut between those, and compiling a long one takes far too long."""

    def replace(node: Node) -> list[Value] | None:
        if node.type != "AddN" or not node.is_checked or len(node.inputs) <= _MOST_TERMS:
            return None
        return [functools.reduce(functools.partial(Builder(graph, node), "AddV2"), node.inputs)]

    graph.rewrite(replace)


def multiply_repeats(graph: PlanGraph) -> None:
    """Do elementwise work before a broadcast, and sum a broadcast by multiplying.

    The gradient of a sum is a broadcast, and that of a parameter which all terms share sums it again.
    """

    def replace(node: Node) -> list[Value] | None:
        if node.type != "Sum" and node.type not in _ARITHMETIC:
            return None
        sources = list(map(_before_broadcast, node.inputs))
        if sources == node.inputs or not has_elements(node) or node.outputs[0].dtype not in dtypes.COMPILED_FLOAT:
            return None
        add, dims = Builder(graph, node), known_dims(node.outputs[0])
        if node.type in _ARITHMETIC and np.broadcast_shapes(*map(known_dims, sources)) != dims:
            return [add("BroadcastTo", add(node.definition, *sources), dims)]
        if node.type == "Sum" and element_count(sources[0].dims) == 1:
            repeats = math.prod(known_dims(node.inputs[0])) // math.prod(dims)
            return [add("BroadcastTo", add("Mul", add.reshape(sources[0]), add.number(repeats)), dims)]
        return None

    graph.rewrite(replace)


def _before_broadcast(value: Value) -> Value:
    node = value.node
    return node.inputs[0] if node and node.type == "BroadcastTo" and node.is_checked else value


def join_slice_gradients(graph: PlanGraph) -> None:
    """Put end to end the gradients of slices that do not overlap, as those of a vector of all parameters do not.

    Each would otherwise be written among zeros of the whole size, and then added.
    """

    def replace(node: Node) -> list[Value] | None:
        if node.type != "AddN" or node.outputs[0].dtype not in dtypes.COMPILED or not has_elements(node):
            return None
        add, dims, others = Builder(graph, node), known_dims(node.outputs[0]), list(node.inputs)
        stretches = [(*stretch, value) for value in node.inputs if (stretch := _stretch(value))]
        pieces, end = list[tuple[int, Value | None]](), 0
        for start, size, value in sorted(stretches, key=lambda stretch: stretch[0]):
            if start >= end and value.node:
                pieces += [(start - end, None), (size, value.node.inputs[-1])]
                end = start + size
                others.remove(value)
        if len(node.inputs) - len(others) < 2:
            return None
        pieces.append((math.prod(dims) - end, None))
        parts = [add.reshape(x, size) if x else add("BroadcastTo", add.number(0), [size]) for size, x in pieces if size]
        joined = add.reshape(add("ConcatV2", *parts, 0), *dims)
        return [add("AddN", *others, joined) if others else joined]

    graph.rewrite(replace)


def _stretch(value: Value) -> tuple[int, int] | None:
    """The start and the length of the slice whose gradient this is, if its elements lie side by side."""
    node = value.node
    if node is None or node.type != "StridedSliceGrad" or not has_elements(node):
        return None
    begin, end, strides = map(known_array, node.inputs[1:4])
    part = View.of(value).part(numpy_index(begin, end, strides, dict(node.settings))).squeezed()
    is_dense = part.strides == View.of(value, part.dims).strides and part.size == element_count(node.inputs[-1].dims)
    return (part.offset, part.size) if is_dense else None
