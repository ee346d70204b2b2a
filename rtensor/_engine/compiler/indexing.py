"""Gathering and scattering by arrays of indices."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from rtensor._engine.compiler.copies import fill, map_elements
from rtensor._engine.compiler.ir import Register
from rtensor._engine.compiler.lookups import Lookup
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program
from rtensor._engine.compiler.rows import Rows
from rtensor._engine.core import dtypes
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views, known_array


class Addressed:
    """Stages that read or change the elements of a `Lookup`."""

    def __init__(self, whole: View, axes: range, indices: Sequence[View], batch: int = 0) -> None:
        self.first, self.indices, sizes = Lookup.along(whole, axes, indices, batch)
        self.shape, self._rows = self.first.dims, Rows(self.first, sizes)
        #: A vector of elements needs one index for all its lanes.
        self._lanes = 0 if math.prod(whole.dims[axes.stop :]) > 1 else 1

    @classmethod
    def by_columns(cls, whole: View, positions: View) -> Addressed:
        """The last axis of `positions` runs over the first axes of `whole`."""
        axes = range(positions.dims[-1])
        return cls(whole, axes, [positions.part((..., axis)) for axis in axes])

    def shift(self, nest: Nest) -> Register:
        return self._rows.offset(nest.kernel, list(map(nest.load, self.indices)))

    def read_into(self, program: Program, result: View) -> None:
        def write(nest: Nest) -> None:
            nest.store(result, nest.load(self.first, self.shift(nest)))

        map_elements(program, result, [self.first, *self.indices], write, work=4, lanes=self._lanes)

    def visit(self, program: Program, others: Sequence[View], write: Callable[[Nest], None]) -> None:
        """Add a stage that may change the chosen elements, each as often as it is chosen."""
        nest = program.scatter_nest([self.first, *self.indices, *others], self._lanes)
        nest.open(self.first, nest.kernel.output(self.first))
        nest.walk(lambda: write(nest))
        program.add_stage([nest.kernel], nest.tasks)

    def add(self, program: Program, terms: View, negates: bool = False, skips_negative: bool = False) -> None:
        """The CPU adds the terms for an element in order, as NumPy does. A GPU adds them in any."""
        terms = terms.broadcast_to(self.shape)

        def write(nest: Nest) -> None:
            counts = nest.load(self.indices[0]) >= 0 if skips_negative else nest.kernel.constant(True, dtypes.bool)
            with nest.kernel.when(counts):
                term = -nest.load(terms) if negates else nest.load(terms)
                nest.accumulate(self.first, term, self.shift(nest))

        self.visit(program, [terms], write)


def write_gather(program: Program, node: Node, views: Views) -> None:
    whole, indices = map(views.__getitem__, node.inputs[:2])
    axis = known_array(node.inputs[2]).item() % len(whole.dims)
    slices = Addressed(whole, range(axis, axis + 1), [indices], node.settings["batch_dims"])
    slices.read_into(program, View.of(node.outputs[0]))


def write_gather_nd(program: Program, node: Node, views: Views) -> None:
    Addressed.by_columns(*map(views.__getitem__, node.inputs)).read_into(program, View.of(node.outputs[0]))


def write_scatter_nd(program: Program, node: Node, views: Views) -> None:
    (positions, terms), result = map(views.__getitem__, node.inputs[:2]), View.of(node.outputs[0])
    fill(program, result, 0)
    Addressed.by_columns(result, positions).add(program, terms)


def write_segment_sum(program: Program, node: Node, views: Views) -> None:
    (terms, segments), result = map(views.__getitem__, node.inputs[:2]), View.of(node.outputs[0])
    fill(program, result, 0)
    Addressed(result, range(1), [segments]).add(program, terms, skips_negative=True)
