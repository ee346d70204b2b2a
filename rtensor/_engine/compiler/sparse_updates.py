"""Changes to a few rows of a variable, in ops that compile."""

from __future__ import annotations

from typing import Any

from rtensor._engine.compiler.scatters import BY_COLUMNS
from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import is_known
from rtensor._engine.core.opdef import REGISTRY, OpDef
from rtensor._engine.core.static import Array
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.views import has_elements, known_dims


def _last_equal(xp: Any, rows: Array, size: int) -> Any:
    _, from_end, groups = xp.unique(rows[::-1], return_index=True, return_inverse=True)
    return (len(rows) - 1 - from_end[groups][::-1]).astype(xp.int64)


#: For each of a vector of rows in `range(size)`, the last place at which that row comes.
_LAST_EQUAL = OpDef("LastEqual", ("rows",), lambda rows, size: rows.dims, _last_equal, allocates=True)


def is_sparse_step(node: Node) -> bool:
    return node.definition.is_optimizer_step and not node.definition.scalar


def rewrite_sparse_updates(graph: PlanGraph) -> None:
    """They change their variable in place, so all indices are checked before the first change of a run.

    An update runs where its variable is, so this takes each of them, whichever device it asks for.
    """

    def replace(node: Node) -> list[Value] | None:
        if node.type == "ScatterNd":
            return _dense_gradient(Builder(graph, node), node)
        if not node.definition.writes or node.inputs[0].dtype not in dtypes.COMPILED:
            return None
        if is_sparse_step(node):
            return _sparse_step(graph, node)
        if node.type.startswith("Scatter") and has_elements(node):
            add, (table, positions, _) = Builder(graph, node), node.inputs
            if node.type in BY_COLUMNS:
                node.inputs[1] = _checked_columns(add, positions, known_dims(table))
            else:
                node.inputs[1] = _checked(add, positions, known_dims(table)[0])
        return None

    graph.rewrite(replace)


def _checked(add: Builder, rows: Value, size: int, label: str = "indices") -> Value:
    return add("_CheckedIndices", rows, size, dtype=rows.dtype, label=label)


def _checked_columns(add: Builder, positions: Value, sizes: tuple[int, ...]) -> Value:
    *dims, depth = known_dims(positions)
    columns = []
    for axis in range(depth):
        column = add("Slice", positions, [0] * len(dims) + [axis], [*dims, 1], dtype=positions.dtype)
        columns.append(_checked(add, add.reshape(column, *dims), sizes[axis], f"column {axis} of indices"))
    return add("Pack", *columns, axis=-1, dtype=positions.dtype)


def _dense_gradient(add: Builder, node: Node) -> list[Value] | None:
    """Adam sums a gradient's equal rows, and then scatters them among zeros. One sum gives the same bits."""
    (positions, sums, _), dims = node.inputs, node.outputs[0].dims
    column = positions.node
    if not (is_known(dims) and dims and dims[0] and column and column.type == "ExpandDims"):
        return None
    repeated = _before_unique(sums, column.inputs[0], node.outputs[0])
    if not repeated or column.inputs[1].static.integer() not in (-1, 1):
        return None
    return [add("UnsortedSegmentSum", repeated[0], _checked(add, repeated[1], dims[0], "column 0 of indices"), dims[0])]


def _sparse_step(graph: PlanGraph, node: Node) -> list[Value] | None:
    """An optimiser's dense formula, on the rows that it gathers and then scatters back."""
    add, count, inputs = Builder(graph, node), len(node.outputs), list(node.inputs)
    at = [slot.name for slot in node.definition.signature].index("indices")
    rows, size = inputs.pop(at), inputs[0].dims and inputs[0].dims[0]
    if size and (repeated := _before_unique(inputs[at - 1], rows, inputs[0])):
        terms, rows = repeated[0], _checked(add, repeated[1], size)
        inputs[at - 1] = _summed_at_last(add, terms, rows, size)
    elif size and has_elements(node):
        rows = _checked(add, rows, size)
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
    last = add(_LAST_EQUAL, rows, size=size, dtype=dtypes.int64)
    return add("UnsortedSegmentSum", terms, last, known_dims(rows)[0])
