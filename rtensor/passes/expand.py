"""Ops that NumPy runs whole, written out in the elementwise ops and reductions that compiled loops are made of."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor.core import dtypes
from rtensor.core.dtypes import DType
from rtensor.core.opdef import REGISTRY, OpDef
from rtensor.core.static import Array
from rtensor.ops._rules import first_shape
from rtensor.ops.gathering import check_indices
from rtensor.passes.graph import Node, PlanGraph, Value
from rtensor.passes.views import has_elements, known_array, known_dims


class _Builder:
    """Adds the nodes that replace one node, and so take its blame."""

    def __init__(self, graph: PlanGraph, node: Node) -> None:
        self._graph, self._node = graph, node

    def __call__(self, op_type: str | OpDef, *inputs: Any, dtype: DType | None = None, **attrs: Any) -> Value:
        """Inputs that are not values are settings. The dtype is that of the node's result, unless it is given."""
        definition = REGISTRY[op_type] if isinstance(op_type, str) else op_type
        values = [x if isinstance(x, Value) else Value.constant(np.array(x, np.int64)) for x in inputs]
        result = dtype or self._node.outputs[0].dtype
        return self._graph.add(definition, values, definition.settings(attrs), [result], self._node.op)[0]

    def reshape(self, value: Value, *dims: int) -> Value:
        return self("Reshape", value, dims, dtype=value.dtype)

    def number(self, number: float) -> Value:
        return Value.constant(np.array(number, self._node.outputs[0].dtype._numpy))


def expand(graph: PlanGraph) -> None:
    """Once written out, an op fuses with its neighbours: a layer's bias, softmax and loss take one pass over a row."""

    def replace(node: Node) -> Sequence[Value] | None:
        if node.type not in _EXPANSIONS or not has_elements(node) or node.outputs[0].dtype not in _EXPANDED_DTYPES:
            return None
        results = _EXPANSIONS[node.type](_Builder(graph, node), *node.inputs, **node.settings)
        return [results] if isinstance(results, Value) else results

    graph.rewrite(replace)


def _softmax_parts(add: _Builder, logits: Value) -> tuple[Value, Value, Value]:
    shifted = add("Sub", logits, add("Max", logits, -1, keep_dims=True))
    powers = add("Exp", shifted)
    return shifted, powers, add("Sum", powers, -1, keep_dims=True)


def _softmax(add: _Builder, logits: Value) -> Value:
    _, powers, totals = _softmax_parts(add, logits)
    return add("RealDiv", powers, totals)


def _log_softmax(add: _Builder, logits: Value) -> Value:
    shifted, _, totals = _softmax_parts(add, logits)
    return add("Sub", shifted, add("Log", totals))


def _cross_entropy(add: _Builder, logits: Value, labels: Value) -> list[Value] | None:
    if logits.dims != labels.dims:
        return None
    shifted, powers, totals = _softmax_parts(add, logits)
    losses = add("Mul", labels, add("Sub", add("Log", totals), shifted))
    return [add("Sum", losses, -1), add("Sub", add("RealDiv", powers, totals), labels)]


def _matches(add: _Builder, labels: Value, classes: int) -> Value:
    """Whether each label, along a new last axis, is each class."""
    every = Value.constant(np.arange(classes, dtype=np.int64))
    wide = add("Cast", add.reshape(labels, *known_dims(labels), 1), dtype=dtypes.int64, DstT=dtypes.int64)
    return add("Equal", wide, every, dtype=dtypes.bool)


def _checked_labels(xp: Any, labels: Array, classes: Array) -> Array:
    check_indices(labels, int(classes), "labels")
    return labels


_CHECKED_LABELS = OpDef(
    "CheckedLabels", ("labels", "classes"), first_shape, _checked_labels,
    scalar=lambda m, labels, classes: m.required((labels >= 0) & (m.cast(labels, classes.dtype) < classes), labels),
)  # fmt: skip


def _sparse_cross_entropy(add: _Builder, logits: Value, labels: Value) -> list[Value]:
    classes = known_dims(logits)[1]
    is_label = _matches(add, add(_CHECKED_LABELS, labels, classes, dtype=labels.dtype), classes)
    shifted, powers, totals = _softmax_parts(add, logits)
    chosen = add("Sum", add("SelectV2", is_label, shifted, add.number(0)), -1)
    slopes = add("Sub", add("RealDiv", powers, totals), add("Cast", is_label, DstT=logits.dtype))
    return [add("Sub", add.reshape(add("Log", totals), -1), chosen), slopes]


def _one_hot(add: _Builder, labels: Value, depth: Value, on: Value, off: Value, axis: int) -> Value | None:
    return add("SelectV2", _matches(add, labels, depth.static.integer() or 0), on, off) if axis == -1 else None


def _channel_axis(x: Value, data_format: str) -> int:
    return 1 if data_format == "NCHW" else len(known_dims(x)) - 1


def _bias_add(add: _Builder, x: Value, bias: Value, data_format: str) -> Value:
    later_axes = len(known_dims(x)) - 1 - _channel_axis(x, data_format)
    return add("AddV2", x, add.reshape(bias, -1, *[1] * later_axes))


def _bias_gradient(add: _Builder, x: Value, data_format: str) -> Value:
    return add("Sum", x, np.delete(np.arange(len(known_dims(x))), _channel_axis(x, data_format)))


def _l2_loss(add: _Builder, x: Value) -> Value:
    return add("Mul", add("Sum", add("Square", x), range(len(known_dims(x)))), add.number(0.5))


def _tile(add: _Builder, x: Value, multiples: Value) -> Value:
    pairs = np.stack([known_array(multiples), known_dims(x)], 1)
    apart = add.reshape(x, *(size for own in known_dims(x) for size in (1, own)))
    return add.reshape(add("BroadcastTo", apart, pairs.ravel()), *pairs.prod(1))


def _product_with_vector(add: _Builder, a: Value, b: Value, transpose_a: bool, transpose_b: bool) -> Value | None:
    """A tile would be nearly empty. As a loop, the matrix is read as it lies, in one pass with what else reads it."""
    rows, depth = known_dims(a)[:: -1 if transpose_a else 1]
    columns = known_dims(b)[0 if transpose_b else 1]
    if depth == 1:
        return add("Mul", add.reshape(a, rows, 1), add.reshape(b, 1, columns))
    if rows != 1 and columns != 1:
        return None
    matrix, vector, axis = (a, b, 1 - transpose_a) if columns == 1 else (b, a, int(transpose_b))
    terms = add("Mul", matrix, add.reshape(vector, *((1, depth) if axis else (depth, 1))))
    return add.reshape(add("Sum", terms, axis), rows, columns)


_EXPANDED_DTYPES = (dtypes.float32, dtypes.float64)
_EXPANSIONS: dict[str, Callable[..., Value | Sequence[Value] | None]] = {
    "BiasAdd": _bias_add,
    "BiasAddGrad": _bias_gradient,
    "L2Loss": _l2_loss,
    "LogSoftmax": _log_softmax,
    "MatMul": _product_with_vector,
    "OneHot": _one_hot,
    "Softmax": _softmax,
    "SoftmaxCrossEntropyWithLogits": _cross_entropy,
    "SparseSoftmaxCrossEntropyWithLogits": _sparse_cross_entropy,
    "Tile": _tile,
}
