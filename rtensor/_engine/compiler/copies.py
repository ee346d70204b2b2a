"""Copies between views, and the ops that only put arrays together."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rtensor._engine.compiler.ir import interleave
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.compiler.repeats import Copy
from rtensor._engine.ops.slicing import numpy_index
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View, Views, known_array


def map_elements(
    program: Program, target: View, sources: list[View], write: Callable[[Nest], None], work: int = 2, lanes: int = 0
) -> None:
    """Add a stage with one nest over views of the same shape, in which no two rows of `target` overlap."""
    nest = program.nest([target, *sources], work, lanes)
    nest.open(target, nest.kernel.output(target))
    nest.walk(lambda: write(nest))
    program.add_stage([nest.kernel], nest.tasks)


def copy(program: Program, target: View, source: View) -> None:
    target, source = target.squeezed(), source.broadcast_to(target.dims).squeezed()
    side = program.lanes(target.dtype)
    if side > 1 and target.strides[-1:] == (1,) and source.strides[-1] > 1 and 1 in source.strides:
        across = source.strides.index(1)
        order = [*(axis for axis in range(len(target.dims) - 1) if axis != across), across, -1]
        if min(target.dims[across], target.dims[-1]) >= side:
            _transpose(program, target.with_axes(order), source.with_axes(order), side)
            return
    map_elements(program, target, [source], lambda nest: nest.store(target, nest.load(source)))


def _transpose(program: Program, target: View, source: View, side: int) -> None:
    """`target` is contiguous along the last axis, and `source` along the one before. It works square by square."""
    rows, columns = target.dims[-2:]
    whole_rows, whole_columns = rows - rows % side, columns - columns % side

    def corners(view: View) -> View:
        return view.part(np.s_[..., :whole_rows:side, :whole_columns:side]).squeezed()

    def transpose_square(nest: Nest) -> None:
        reading, writing = nest.pointer(corners(source)), nest.pointer(corners(target))
        down, along = nest.kernel.number(source.strides[-1]), nest.kernel.number(target.strides[-2])
        vectors = [(reading + down * line).load(side) for line in range(side)]
        for _ in range(side.bit_length() - 1):
            pairs = map(interleave, zip(vectors, vectors[side // 2 :], strict=False))
            vectors = [pair.shuffle(range(start, start + side)) for pair in pairs for start in (0, side)]
        for line, vector in enumerate(vectors):
            (writing + along * line).store(vector)

    map_elements(program, corners(target), [corners(source)], transpose_square, work=4 * side * side, lanes=1)
    if whole_rows < rows:
        copy(program, *(x.part(np.s_[..., whole_rows:, :]) for x in (target, source)))
    if whole_columns < columns:
        copy(program, *(x.part(np.s_[..., :whole_rows, whole_columns:]) for x in (target, source)))


def fill(program: Program, target: View, number: Any) -> None:
    copy(program, target, View.of(Value.constant(np.array(number, target.dtype._numpy))))


def dense_copy(program: Program, source: View) -> View:
    target = temporary(source.dtype, *source.dims)
    copy(program, target, source)
    return target


def interior(padded: View, paddings: Any) -> View:
    """What is left without a (before, after) pair of entries along each axis."""
    return padded.part((*(slice(before, -after or None) for before, after in paddings), ...))


def write_reshape(program: Program, node: Node, views: Views) -> None:
    source = views[node.inputs[0]]
    copy(program, View.of(node.outputs[0], source.dims), source)


def write_concat(program: Program, node: Node, views: Views) -> None:
    *parts, axis = node.inputs
    target, start = View.of(node.outputs[0]), 0
    before = (slice(None),) * (known_array(axis).item() % len(target.dims))
    for part in map(views.__getitem__, parts):
        stop = start + part.dims[len(before)]
        copy(program, target.part((*before, slice(start, stop))), part)
        start = stop


def write_stack(program: Program, node: Node, views: Views) -> None:
    target = View.of(node.outputs[0])
    before = (slice(None),) * (node.settings["axis"] % len(target.dims))
    first = target.part((*before, 0, ...))
    for index, part in enumerate(node.inputs):
        row = first._replace(offset=index * target.strides[len(before)])
        program.add_like_earlier(partial(Copy, row, views[part]), partial(copy, program, row, views[part]))


def write_pad(program: Program, node: Node, views: Views) -> None:
    source, paddings, *filler = node.inputs
    target = View.of(node.outputs[0])
    copy(program, target, views[filler[0]]) if filler else fill(program, target, 0)
    copy(program, interior(target, known_array(paddings)), views[source])


def write_slice_gradient(program: Program, node: Node, views: Views) -> None:
    begin, end, strides = map(known_array, node.inputs[1:4])
    target = View.of(node.outputs[0])
    fill(program, target, 0)
    copy(program, target.part(numpy_index(begin, end, strides, dict(node.settings))), views[node.inputs[4]])


def write_upload(program: Program, node: Node, views: Views) -> None:
    """Copy a value from where the host's data arrives, unless it is read there."""
    if program.home(node.outputs[0]) is node.outputs[0]:
        copy(program, View.of(node.outputs[0]), views[node.inputs[0]])
