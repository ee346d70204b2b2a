"""Changing parts of an array by indices, and sparse products. A scatter's output already holds its first input."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._engine.compiler.copies import dense_copy, fill, map_elements
from rtensor._engine.compiler.cuda import scatters as on_gpu
from rtensor._engine.compiler.indexing import Addressed
from rtensor._engine.compiler.ir import Register
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.core import dtypes
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views

#: Those that give a changed copy of a tensor.
TO_TENSORS = ("TensorScatterAdd", "TensorScatterSub", "TensorScatterUpdate")
#: Those whose indices have a column for each axis that they address.
BY_COLUMNS = ("ScatterNdAdd", "ScatterNdSub", "ScatterNdUpdate", *TO_TENSORS)


def _operands(node: Node, views: Views) -> tuple[Addressed, View]:
    (positions, updates), table = map(views.__getitem__, node.inputs[1:]), View.of(node.outputs[0])
    by_columns = node.type in BY_COLUMNS
    return Addressed.by_columns(table, positions) if by_columns else Addressed(table, range(1), [positions]), updates


def write_add(program: Program, node: Node, views: Views) -> None:
    slices, terms = _operands(node, views)
    slices.add(program, terms, negates=node.type.endswith("Sub"))


def write_in_order(combine: Callable[[Register, Register], Any], program: Program, node: Node, views: Views) -> None:
    """For the CPU, which takes the updates of an element one after another."""
    _combine(program, *_operands(node, views), combine)


def _combine(program: Program, slices: Addressed, updates: View, combine: Callable[[Register, Register], Any]) -> None:
    updates = updates.broadcast_to(slices.shape)

    def write(nest: Nest) -> None:
        shift = slices.shift(nest)
        nest.store(slices.first, combine(nest.load(slices.first, shift), nest.load(updates)), shift)

    slices.visit(program, [updates], write)


def latest(old: Register, new: Register) -> Register:
    return new


def _replace_rows(program: Program, table: View, rows: View, updates: View) -> None:
    if program.is_gpu:
        on_gpu.replace_rows(program, table, rows, updates)
    else:
        _combine(program, Addressed(table, range(1), [rows]), updates, latest)


def write_update(program: Program, node: Node, views: Views) -> None:
    _replace_rows(program, View.of(node.outputs[0]), *map(views.__getitem__, node.inputs[1:]))


def write_last_equal(program: Program, node: Node, views: Views) -> None:
    """Each row of the table is told its last place. Rows that are not chosen are never touched."""
    rows, result = views[node.inputs[0]], View.of(node.outputs[0])
    places, numbers = temporary(dtypes.int64, node.settings["size"]), temporary(dtypes.int64, result.size)
    map_elements(program, numbers, [], lambda nest: nest.store(numbers, nest.position), lanes=1)
    _replace_rows(program, places, rows, numbers)
    Addressed(places, range(1), [rows]).read_into(program, result)


def write_sparse_product(program: Program, node: Node, views: Views) -> None:
    """Each entry of the sparse matrix adds a row of the dense one, times its value, to a row of the result."""
    places, values, dense = (views[node.inputs[index]] for index in (0, 1, 3))
    result, flips = View.of(node.outputs[0]), node.settings["adjoint_a"]
    dense = dense.with_axes([1, 0]) if node.settings["adjoint_b"] else dense
    if dense.strides[1] != 1 and values.size > dense.dims[0]:
        dense = dense_copy(program, dense)
    if program.add_sparse_product(result, places, values, dense, flips):
        return
    targets, sources = (
        Addressed(whole, range(1), [places.part((..., int(column)))])
        for whole, column in ((result, flips), (dense, not flips))
    )
    factors = values._replace(dims=targets.shape, strides=(*values.strides, 0))

    def write(nest: Nest) -> None:
        term = nest.load(factors) * nest.load(sources.first, sources.shift(nest))
        nest.accumulate(targets.first, term, targets.shift(nest))

    fill(program, result, 0)
    targets.visit(program, [sources.first, *sources.indices, factors], write)
