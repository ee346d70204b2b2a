"""More ops written out in those that compile, for a GPU, where falling back on NumPy would cost two transfers."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.compiler.expand import checked_indices
from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import is_known
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.views import has_elements, known_dims


def has_gpu_form(node: Node) -> bool:
    return node.type in _FORMS or node.type.startswith("SparseApply")


def use_gpu_forms(graph: PlanGraph, is_for_gpu: Callable[[Node], object]) -> None:
    def replace(node: Node) -> Sequence[Value] | None:
        for body in node.bodies:
            use_gpu_forms(body, is_for_gpu)
        # An update follows its variable, wherever it asks to be.
        if not has_gpu_form(node) or not (node.definition.writes or is_for_gpu(node)):
            return None
        if node.inputs[0].dtype not in dtypes.COMPILED:
            return None
        if node.type not in _FORMS:
            return _sparse_step(graph, node)
        if not has_elements(node):
            return None
        return [_FORMS[node.type](Builder(graph, node), *node.inputs, **node.settings)]

    graph.rewrite(replace)


def _winner(extreme: str, add: Builder, x: Value, axis: Value, output_type: DType) -> Value:
    """The least index at which `x` has its extreme, or is NaN."""
    dims, index = known_dims(x), axis.static.integer() or 0
    wins = add("Equal", x, add(extreme, x, index, dtype=x.dtype, keep_dims=True), dtype=dtypes.bool)
    if x.dtype.is_floating:
        wins = add("LogicalOr", wins, add("IsNan", x, dtype=dtypes.bool), dtype=dtypes.bool)
    numbers = np.arange(dims[index], dtype=output_type._numpy).reshape(-1, *[1] * len(dims[index:][1:]))
    return add("Min", add("SelectV2", wins, Value.constant(numbers), add.number(dims[index] - 1)), index)


def _nearby_sums(add: Builder, x: Value, radius: int) -> Value:
    dims = known_dims(x)
    radius = min(radius, dims[3] - 1)
    padded = add("Pad", x, [[0, 0], [0, 0], [0, 0], [radius, radius]])
    return add("AddN", *(add("Slice", padded, [0, 0, 0, tap], dims) for tap in range(2 * radius + 1)))


def _norms(add: Builder, x: Value, depth_radius: int, bias: float, alpha: float, beta: float) -> tuple[Value, Value]:
    """What local response normalisation divides by, before its power; and the factor that this makes."""
    norm = add(
        "AddV2", add("Mul", _nearby_sums(add, add("Square", x), depth_radius), add.number(alpha)), add.number(bias)
    )
    return norm, add("Pow", norm, add.number(-beta))


def _normalize(add: Builder, x: Value, **attrs: Any) -> Value:
    return add("Mul", x, _norms(add, x, **attrs)[1])


def _normalize_back(add: Builder, upstream: Value, x: Value, y: Value, **attrs: Any) -> Value:
    norm, factor = _norms(add, x, **attrs)
    crossed = _nearby_sums(add, add("RealDiv", add("Mul", upstream, y), norm), attrs["depth_radius"])
    weight = add("Mul", x, add.number(2 * attrs["alpha"] * attrs["beta"]))
    return add("Sub", add("Mul", upstream, factor), add("Mul", weight, crossed))


def _scatter(op_type: str, add: Builder, table: Value, rows: Value, updates: Value) -> Value:
    """It may change its variable in place, so all indices are checked before the first change of a run."""
    return add(op_type, table, checked_indices(add, rows, known_dims(table)[0], "indices"), updates)


def _sparse_step(graph: PlanGraph, node: Node) -> list[Value] | None:
    """An optimiser's dense formula, on the rows that it reads and sets again."""
    add, count, inputs = Builder(graph, node), len(node.outputs), list(node.inputs)
    at = [slot.name for slot in node.definition.signature].index("indices")
    rows, size = inputs.pop(at), inputs[0].dims and inputs[0].dims[0]
    if size and (repeated := _before_unique(inputs[at - 1], rows, inputs[0])):
        terms, rows = repeated[0], checked_indices(add, repeated[1], size, "indices")
        inputs[at - 1] = _summed_at_last(add, terms, rows, size)
    elif size and has_elements(node):
        rows = checked_indices(add, rows, size, "indices")
    else:
        return None
    operands = [add("GatherV2", table, rows, 0) for table in inputs[:count]] + inputs[count:]
    dense = REGISTRY[node.type.removeprefix("Sparse")]
    updated = graph.add(dense, operands, node.settings, [value.dtype for value in node.outputs], node.op)
    return [add("ScatterUpdate", table, rows, new) for table, new in zip(inputs, updated, strict=False)]


def _before_unique(sums: Value, rows: Value, table: Value) -> tuple[Value, Value] | None:
    """If an optimiser has summed a gradient's equal rows, whose number only the run knows: its terms and their rows."""
    summing, unique = sums.node, rows.node
    if not (summing and unique and (summing.type, unique.type) == ("UnsortedSegmentSum", "Unique")):
        return None
    (terms, segments, _), [repeated] = summing.inputs, unique.inputs
    fits = is_known(terms.dims) and 0 not in terms.dims and terms.dims == (repeated.dims or ()) + known_dims(table)[1:]
    return (terms, repeated) if fits and [rows, segments] == unique.outputs else None


def _summed_at_last(add: Builder, terms: Value, rows: Value, size: int) -> Value:
    """The sum for each row, in the place of its last term. That is the one that wins when the rows are set."""
    numbers = Value.constant(np.arange(known_dims(rows)[0], dtype=np.int64))
    blank = add("BroadcastTo", 0, [size], dtype=dtypes.int64)
    last = add("GatherV2", add("ScatterUpdate", blank, rows, numbers, dtype=dtypes.int64), rows, 0, dtype=dtypes.int64)
    return add("UnsortedSegmentSum", terms, last, known_dims(rows)[0])


_FORMS: dict[str, Callable[..., Value]] = {
    "ArgMax": functools.partial(_winner, "Max"),
    "ArgMin": functools.partial(_winner, "Min"),
    "LRN": _normalize,
    "LRNGrad": _normalize_back,
    **{name: functools.partial(_scatter, name) for name in ("ScatterAdd", "ScatterSub", "ScatterUpdate")},
}
