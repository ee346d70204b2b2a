"""Gathering and scattering by arrays of indices, which keeps tables of embeddings on the GPU."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

from rtensor._engine.compiler.copies import fill, map_elements
from rtensor._engine.compiler.cuda.nests import call
from rtensor._engine.compiler.ir import Register
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.compiler.rows import Rows
from rtensor._engine.core import dtypes
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views, known_array


class _Addressed:
    """The slices of `whole` that indices choose along some axes, as views in the shape of all those slices together.

    There is a view of indices for each of the `axes`. The first `batch` axes of `whole` and of the indices go together.
    """

    def __init__(self, whole: View, axes: range, indices: Sequence[View], batch: int = 0) -> None:
        picked, before, after = indices[0].dims[batch:], whole.dims[: axes.start], whole.dims[axes.stop :]
        self.shape = before + picked + after
        strides = whole.strides[: axes.start] + (0,) * len(picked) + whole.strides[axes.stop :]
        #: What indices of 0 would choose.
        self.first = whole._replace(dims=self.shape, strides=strides)
        between, behind = (0,) * (axes.start - batch), (0,) * len(after)
        self.indices = [
            x._replace(dims=self.shape, strides=x.strides[:batch] + between + x.strides[batch:] + behind)
            for x in indices
        ]
        self._rows = Rows(self.first, [(whole.dims[axis], whole.strides[axis]) for axis in axes])

    @classmethod
    def by_columns(cls, whole: View, positions: View) -> _Addressed:
        """The last axis of `positions` runs over the first axes of `whole`."""
        axes = range(positions.dims[-1])
        return cls(whole, axes, [positions.part((..., axis)) for axis in axes])

    def shift(self, nest: Nest) -> Register:
        return self._rows.offset(nest.kernel, list(map(nest.load, self.indices)))

    def read_into(self, program: Program, result: View) -> None:
        def write(nest: Nest) -> None:
            nest.store(result, nest.load(self.first, self.shift(nest)))

        map_elements(program, result, [self.first, *self.indices], write, work=4)

    def visit(self, program: Program, others: Sequence[View], write: Callable[[Nest], None]) -> None:
        """Add a stage that may change the chosen elements, each as often as it is chosen."""
        map_elements(program, self.first, [*self.indices, *others], write, work=8)

    def add(self, program: Program, terms: View, negates: bool = False, skips_negative: bool = False) -> None:
        """Terms for the same element are added in no fixed order."""
        terms = terms.broadcast_to(self.shape)

        def write(nest: Nest) -> None:
            counts = nest.load(self.indices[0]) >= 0 if skips_negative else nest.kernel.constant(True, dtypes.bool)
            with nest.kernel.when(counts):
                term = -nest.load(terms) if negates else nest.load(terms)
                call(nest.kernel, "atomic_add", nest.pointer(self.first) + self.shift(nest), term)

        self.visit(program, [terms], write)


def write_gather(program: Program, node: Node, views: Views) -> None:
    whole, indices = map(views.__getitem__, node.inputs[:2])
    axis = known_array(node.inputs[2]).item() % len(whole.dims)
    slices = _Addressed(whole, range(axis, axis + 1), [indices], node.settings["batch_dims"])
    slices.read_into(program, View.of(node.outputs[0]))


def write_gather_nd(program: Program, node: Node, views: Views) -> None:
    _Addressed.by_columns(*map(views.__getitem__, node.inputs)).read_into(program, View.of(node.outputs[0]))


def write_scatter_nd(program: Program, node: Node, views: Views) -> None:
    (positions, terms), result = map(views.__getitem__, node.inputs[:2]), View.of(node.outputs[0])
    fill(program, result, 0)
    _Addressed.by_columns(result, positions).add(program, terms)


def write_segment_sum(program: Program, node: Node, views: Views) -> None:
    (terms, segments), result = map(views.__getitem__, node.inputs[:2]), View.of(node.outputs[0])
    fill(program, result, 0)
    _Addressed(result, range(1), [segments]).add(program, terms, skips_negative=True)


def write_scatter_add(program: Program, node: Node, views: Views, negates: bool = False) -> None:
    rows, terms = map(views.__getitem__, node.inputs[1:])
    _Addressed(View.of(node.outputs[0]), range(1), [rows]).add(program, terms, negates)


write_scatter_sub = functools.partial(write_scatter_add, negates=True)


def write_scatter_update(program: Program, node: Node, views: Views) -> None:
    """Where a row repeats, the last wins. So each row is first told the number of its last update."""
    (rows, updates), table = map(views.__getitem__, node.inputs[1:]), View.of(node.outputs[0])
    winners, numbers = temporary(dtypes.int64, table.dims[0]), temporary(dtypes.int64, *rows.dims)
    flat = View.of(numbers.source, (numbers.size,))
    map_elements(program, flat, [], lambda nest: nest.store(flat, nest.position))
    fill(program, winners, 0)
    winner_of_row = _Addressed(winners, range(1), [rows])

    def keep_latest(nest: Nest) -> None:
        call(
            nest.kernel, "atomic_max", nest.pointer(winner_of_row.first) + winner_of_row.shift(nest), nest.load(numbers)
        )

    winner_of_row.visit(program, [numbers], keep_latest)
    targets = _Addressed(table, range(1), [rows])
    results = _Addressed(
        winners._replace(dims=table.dims, strides=(1,) + (0,) * (len(table.dims) - 1)), range(1), [rows]
    )
    [own], updates = _Addressed(table, range(1), [numbers]).indices, updates.broadcast_to(targets.shape)

    def write(nest: Nest) -> None:
        with nest.kernel.when(nest.load(results.first, results.shift(nest)) == nest.load(own)):
            nest.store(targets.first, nest.load(updates), targets.shift(nest))

    targets.visit(program, [results.first, own, updates], write)
