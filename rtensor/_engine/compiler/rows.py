"""Reading and writing a part of an array whose place only the run knows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.buffers import Layout
from rtensor._engine.compiler.copies import fill
from rtensor._engine.compiler.ir import Cell, Register
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program
from rtensor._engine.core import dtypes
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views


class Rows(NamedTuple):
    """The parts of an array that indices choose among: the first part, and the size and stride of each axis."""

    first: View
    axes: Sequence[tuple[int, int]]
    wraps: bool = False

    @classmethod
    def of(cls, node: Node, whole: View) -> Rows:
        """Those that a node picks from, or places in, `whole`."""
        if layout := node.settings.get("layout"):
            items = _spaced(whole, 0, (layout.rows, *layout.item_dims))
            return cls(items.with_axes(range(1, len(items.dims))), [(layout.rows, items.strides[0])])
        axes = node.settings["axes"]
        first = whole.with_axes(axis for axis in range(len(whole.dims)) if axis not in axes)
        return cls(first, [(whole.dims[axis], whole.strides[axis]) for axis in axes], node.settings["wraps"])

    def offset(self, kernel: Kernel, indices: Sequence[Register]) -> Register:
        """From the first part to the chosen one. For an index out of range the code declines, and this is harmless."""
        total = kernel.index(0)
        for index, (size, stride) in zip(indices, self.axes, strict=True):
            place, count = scalars.cast(index, dtypes.int64), kernel.number(size)
            place = (place < 0).select(place + count, place) if self.wraps else place
            is_inside = (place >= 0) & (place < count)
            kernel.require(is_inside)
            total += is_inside.select(place, 0) * kernel.number(stride)
        return total


def _spaced(buffer: View, start: int, dims: tuple[int, ...]) -> View:
    """A stretch of a flat view, in another shape."""
    [step], dense = buffer.strides, View.of(buffer.source, dims)
    return dense._replace(strides=tuple(x * step for x in dense.strides), offset=buffer.offset + start * step)


def mark_written(kernel: Kernel, node: Node, buffer: View, index: Register) -> None:
    layout: Layout = node.settings["layout"]
    flags = _spaced(buffer, layout.flags, ())
    flag = kernel.output(flags) + Rows(flags, [(layout.rows, 1)]).offset(kernel, [index])
    if not node.settings["adds"]:
        kernel.require(flag.load() == 0)
    flag.store(1)


def require_item(kernel: Kernel, node: Node, buffer: View, index: Register) -> None:
    """Decline unless some item has been written. The search starts at `index`, where it mostly ends."""
    layout: Layout = node.settings["layout"]
    flags, step = _spaced(buffer, layout.flags, ()), buffer.strides[0]
    first = kernel.output(flags)
    flag = Cell(first[Rows(flags, [(layout.rows, step)]).offset(kernel, [index])])
    row = Cell(kernel.index(0))
    with kernel.repeat() as leave_if:
        leave_if((flag.value != 0) | (row.value == kernel.number(layout.rows)))
        flag.value = first[row.value * kernel.number(step)]
        row.value += 1
    kernel.require(flag.value != 0)


def _move(
    program: Program, rows: Rows, part: View, indices: list[View], write: Callable[[Nest, View, View], None]
) -> None:
    """Add a stage that goes over the chosen row and over `part`."""
    row, part = rows.first.squeezed(), part.squeezed()
    nest = program.nest([row, part], work=2)
    kernel = nest.kernel
    nest.open(row, kernel.output(row) + rows.offset(kernel, [kernel.input(index).load() for index in indices]))
    nest.open(part, kernel.output(part))
    nest.walk(lambda: write(nest, row, part))
    program.add_stage([kernel], nest.tasks)


def write_row_read(program: Program, node: Node, views: Views) -> None:
    whole, *indices = map(views.__getitem__, node.inputs)
    if node.settings.get("needs_item"):
        kernel = Kernel()
        require_item(kernel, node, whole, kernel.input(indices[0]).load())
        program.add_stage([kernel])
    _move(
        program,
        Rows.of(node, whole),
        View.of(node.outputs[0]),
        indices,
        lambda nest, row, part: nest.store(part, nest.load(row)),
    )


def _put(nest: Nest, row: View, part: View) -> None:
    nest.store(row, nest.load(part))


def _add(nest: Nest, row: View, part: View) -> None:
    nest.store(row, nest.load(row) + nest.load(part))


def write_row_in_zeros(program: Program, node: Node, views: Views) -> None:
    (part, *indices), target = map(views.__getitem__, node.inputs), View.of(node.outputs[0])
    fill(program, target, 0)
    _move(program, Rows.of(node, target), part, indices, _put)


def write_empty_buffer(program: Program, node: Node, views: Views) -> None:
    layout: Layout = node.settings["layout"]
    fill(program, _spaced(View.of(node.outputs[0]), layout.flags, (layout.rows,)), 0)


def write_item_store(program: Program, node: Node, views: Views) -> None:
    """Add a ListWrite whose output already holds its first input."""
    (_, index, item), buffer, kernel = map(views.__getitem__, node.inputs), View.of(node.outputs[0]), Kernel()
    mark_written(kernel, node, buffer, kernel.input(index).load())
    program.add_stage([kernel])
    _move(program, Rows.of(node, buffer), item, [index], _add if node.settings["adds"] else _put)
