"""Running sums. Each line is added up in order, as on NumPy, so the bits are the same on any number of threads."""

from __future__ import annotations

from rtensor._engine.compiler.copies import fill, map_elements
from rtensor._engine.compiler.ir import Cell
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views, known_array


def write_cumsum(program: Program, node: Node, views: Views) -> None:
    source, target = views[node.inputs[0]], View.of(node.outputs[0])
    axis = known_array(node.inputs[1]).item() % len(source.dims)
    order = [axis, *(other for other, size in enumerate(source.dims) if other != axis and size > 1)]
    direction = slice(None, None, -1 if node.settings["reverse"] else 1)
    source, target = (view.with_axes(order).part(direction) for view in (source, target))
    if node.settings["exclusive"]:
        fill(program, target.part(slice(1)), 0)
        if target.dims[0] == 1:
            return
        source, target = source.part(slice(-1)), target.part(slice(1, None))
    _add_along_first_axis(program, source, target)


def _add_along_first_axis(program: Program, source: View, target: View) -> None:
    terms, sums, length = source.part((0, ...)), target.part((0, ...)), source.dims[0]

    def add_line(nest: Nest) -> None:
        kernel = nest.kernel
        reading, writing = kernel.number(source.strides[0]), kernel.number(target.strides[0])
        total = Cell(nest.load(terms).spread(nest.lanes))
        nest.store(sums, total.value)
        with kernel.count(1, kernel.number(length)) as step:
            total.value += nest.load(terms, step * reading)
            nest.store(sums, total.value, step * writing)

    lines_are_adjacent = sums.strides[-1:] == (1,)  # then a vector holds several
    map_elements(program, sums, [terms], add_line, work=3 * length, lanes=0 if lines_are_adjacent else 1)
