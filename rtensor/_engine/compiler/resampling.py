"""Resampling along an axis, which resizing and its gradients are made of."""

from __future__ import annotations

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.copies import map_elements
from rtensor._engine.compiler.ir import Cell, Register
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views


def write_resample(program: Program, node: Node, views: Views) -> None:
    (source, *tables), result = map(views.__getitem__, node.inputs), View.of(node.outputs[0])
    axis, taps = node.settings["axis"], tables[0].dims[0]

    def along_axis(view: View, stride: int, others: tuple[int, ...] = (0,) * len(result.dims)) -> View:
        return view._replace(dims=result.dims, strides=(*others[:axis], stride, *others[axis + 1 :]))

    first = along_axis(source, 0, source.strides)
    places, weights = (along_axis(table, table.strides[1]) for table in tables)

    def write(nest: Nest) -> None:
        kernel = nest.kernel
        step, place_step, weight_step = map(kernel.number, (source.strides[axis], *(x.strides[0] for x in tables)))

        def item(place: Register) -> Register:
            return nest.load(first, scalars.maximum(place, 0) * step)

        if node.settings["interpolates"]:
            start, end = (item(nest.load(places, place_step * tap)) for tap in range(2))
            nest.store(result, start + (end - start) * nest.load(weights, weight_step))
            return
        total = Cell(kernel.constant(0, result.dtype, nest.lanes))
        with kernel.count(0, kernel.number(taps)) as tap:
            place = nest.load(places, place_step * tap)
            total.value += (place >= 0).select(item(place) * nest.load(weights, weight_step * tap), 0)
        nest.store(result, total.value)

    has_lines = result.size > 1 and max(other for other, size in enumerate(result.dims) if size > 1) > axis
    map_elements(program, result, [first, places, weights], write, work=3 * taps, lanes=0 if has_lines else 1)
