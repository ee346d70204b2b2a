"""The largest elements of each row, and one-hot codes. NaN counts as the largest, and of equal ones the first wins."""

from __future__ import annotations

import numpy as np

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.copies import map_elements
from rtensor._engine.compiler.ir import Cell, Register
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program
from rtensor._engine.core import dtypes
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View, Views, known_array, known_dims

#: Beyond these NumPy's sort is quicker than insertion, and its vector code than a scan.
_MOST_KEPT, _LONGEST_SCAN = 64, 128


def keeps_few(node: Node) -> bool:
    return known_dims(node.outputs[0])[-1] <= _MOST_KEPT


def scans_few(node: Node) -> bool:
    return View.of(node.inputs[0]).size <= _LONGEST_SCAN * View.of(node.outputs[0]).size


def _beats(new: Register, old: Register, is_least: bool = False) -> Register:
    is_no_better: Register = new >= old if is_least else new <= old
    return ~(is_no_better | scalars.isnan(old))


def write_top_k(program: Program, node: Node, views: Views) -> None:
    """Each element that beats the last of those kept so far is inserted among them."""
    source, (values, places) = views[node.inputs[0]], map(View.of, node.outputs)
    items, best, found = (view.with_axes(range(len(view.dims) - 1)) for view in (source, values, places))
    nest = program.nest([best, found, items], work=4 * source.dims[-1], lanes=1)
    kernel = nest.kernel
    length, step, count = map(kernel.number, (source.dims[-1], source.strides[-1], values.dims[-1]))

    def write() -> None:
        row, kept, numbers = map(nest.pointer, (items, best, found))
        with kernel.count(0, length) as number:
            item, is_early = row[number * step], number < count
            with kernel.when(is_early | _beats(item, kept[count - 1])):
                slot = Cell(is_early.select(number, count - 1))
                with kernel.repeat() as leave_if:
                    leave_if(slot.value == 0)
                    leave_if(~_beats(item, kept[slot.value - 1]))
                    kept[slot.value], numbers[slot.value] = kept[slot.value - 1], numbers[slot.value - 1]
                    slot.value -= 1
                kept[slot.value], numbers[slot.value] = item, scalars.cast(number, dtypes.int32)

    for view in (best, found):
        nest.open(view, kernel.output(view))
    nest.walk(write)
    program.add_stage([kernel], nest.tasks)


def write_winner(program: Program, node: Node, views: Views) -> None:
    """ArgMax or ArgMin."""
    source, result = views[node.inputs[0]], View.of(node.outputs[0])
    axis = known_array(node.inputs[1]).item() % len(source.dims)
    items = source.with_axes(other for other in range(len(source.dims)) if other != axis)

    def write(nest: Nest) -> None:
        kernel = nest.kernel
        best, place = Cell(nest.load(items)), Cell(kernel.index(0))
        with kernel.count(1, kernel.number(source.dims[axis])) as number:
            item = nest.load(items, number * kernel.number(source.strides[axis]))
            wins = _beats(item, best.value, is_least=node.type == "ArgMin")
            best.value, place.value = wins.select(item, best.value), wins.select(number, place.value)
        nest.store(result, scalars.cast(place.value, result.dtype))

    map_elements(program, result, [items], write, work=8 * source.dims[axis], lanes=1)


def write_one_hot(program: Program, node: Node, views: Views) -> None:
    """For those that are not written out in elementwise ops."""
    result, labels = View.of(node.outputs[0]), views[node.inputs[0]]
    axis = node.settings["axis"] % len(result.dims)
    labels = labels._replace(dims=result.dims, strides=(*labels.strides[:axis], 0, *labels.strides[axis:]))
    numbers = np.arange(result.dims[axis], dtype=np.int64).reshape(-1, *[1] * len(result.dims[axis + 1 :]))
    classes, on, off = (views[x].broadcast_to(result.dims) for x in (Value.constant(numbers), *node.inputs[2:]))

    def write(nest: Nest) -> None:
        is_on = scalars.cast(nest.load(labels), dtypes.int64) == nest.load(classes)
        nest.store(result, is_on.select(nest.load(on), nest.load(off)))

    map_elements(program, result, [labels, classes, on, off], write, work=5)
