"""A loop over small arrays as one kernel, with each array in a vector register from turn to turn.

Lists, and other arrays that a turn takes a row of, stay in memory.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.compiler import buffers, scalars
from rtensor._engine.compiler.cpu import small_matrices
from rtensor._engine.compiler.fuse import Group
from rtensor._engine.compiler.ir import Cell, Pointer, Register, concatenate, fold, join
from rtensor._engine.compiler.kernel import DECLINED, NEXT, Kernel, Label
from rtensor._engine.compiler.loops import evaluate
from rtensor._engine.compiler.program import Program
from rtensor._engine.compiler.rows import Rows, mark_written, require_item
from rtensor._engine.compiler.schedule import Member, is_loop_work
from rtensor._engine.core import dtypes
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View, data_inputs

_MOST_ELEMENTS = 64
#: In nodes, of which one on many elements counts as several. A longer kernel takes too long to compile.
_MOST_WORK = 800
#: After this many turns the kernel returns to the driver, which lets Python act on Ctrl-C.
_TURNS_PER_CALL = 2048
_READS = ("Pick", "ListRead")
#: Their results have only elements of their operands, and zeros, in places that are known before the run.
_SHUFFLES = ("ConcatV2", "Pack", "Pad", "Reshape", "StridedSliceGrad")


def _buffers(body: Group, state: Sequence[Value], results: Sequence[View]) -> set[Value] | None:
    """The values of the state that stay in memory, with their versions; `None` unless each write can go in place."""
    latest, done = {feed: feed for feed in state}, set()
    found = set()
    for node in body.nodes:
        done.add(node)
        if node.definition is buffers.WRITE:
            old = node.inputs[0]
            if old not in latest or not done.issuperset(body.readers[old]):
                return None
            latest[node.outputs[0]] = latest.pop(old)
            found |= {old, node.outputs[0]}
    ends = {feed: View.of(value) for value, feed in latest.items()}
    kept = {feed for feed, result in zip(state, results, strict=True) if result == ends[feed]}
    return found | kept if kept >= found.intersection(state) else None


def _work(node: Node) -> int:
    if not small_matrices.fits(node):
        return max(View.of(node.outputs[0]).size // 8, 1) if is_loop_work(node) else 1
    return max(View.of(value).size for value in node.inputs) // (3 if node.definition.multiplications else 1)


def add_small_loop(program: Program, body: Group, state: Sequence[Value], results: Sequence[View], here: Label) -> bool:
    """Add the turns of a loop whose state is in place, if it is small enough. The first result is `go`."""
    in_memory = _buffers(body, state, results[1:])
    if in_memory is None or sum(map(_work, body.nodes)) > _MOST_WORK:
        return False
    moving = {feed: result for feed, result in zip(state, results[1:], strict=True) if feed not in in_memory}
    changing = {value for value in in_memory if value.node} | {x.node.inputs[0] for x in in_memory if x.node}
    in_registers = [results[0], *moving.values()]
    for node in body.nodes:
        operands = [body.views[value] for value in data_inputs(node)]
        if node.type in (*_READS, "ListWrite"):
            whole = operands.pop(0).source
            if whole in moving or (whole.node and not whole.is_constant and whole not in in_memory):
                return False
        elif not (is_loop_work(node) or node.type in _SHUFFLES or small_matrices.fits(node)):
            return False
        in_registers += operands + [View.of(value) for value in node.outputs if value not in in_memory]
    if any(view.size > _MOST_ELEMENTS or view.source in changing for view in in_registers):
        return False
    for node in (node for node in body.nodes if node.definition is buffers.WRITE):
        program.share(node.outputs[0], node.inputs[0])
    program.nodes = body.nodes
    program.add_stage([_Turns(body).kernel_for(moving, results[0], here)])
    return True


def _offsets(view: View) -> list[int]:
    """Of each element, from the first."""
    steps = (np.arange(size) * stride for size, stride in zip(view.dims, view.strides, strict=True))
    return np.ravel(functools.reduce(np.add.outer, steps, np.array(0))).tolist()  # type: ignore[no-any-return]


def _load(first: Pointer, view: View) -> Register:
    """A view's elements; or just one, if they are all that one."""
    offsets = _offsets(view)
    if offsets == list(range(len(offsets))):
        return first.load(len(offsets))
    return join([first[offset] for offset in offsets]) if any(offsets) else first.load()


class _Turns:
    def __init__(self, body: Group) -> None:
        self._body, self._kernel = body, Kernel()
        self._registers: dict[Value, Register] = {}

    def kernel_for(self, state: dict[Value, View], go: View, again: Label) -> Kernel:
        kernel = self._kernel
        homes = {feed: kernel.output(View.of(feed)) for feed in state}
        cells = {feed: Cell(home.load(View.of(feed).size)) for feed, home in homes.items()}
        goes_on, turns = Cell(kernel.constant(True, dtypes.bool)), Cell(kernel.index(0))
        with kernel.repeat() as leave_if:
            self._registers |= {feed: cell.value for feed, cell in cells.items()}
            for node in self._body.nodes:
                self._run(node)
            for feed, result in state.items():
                cells[feed].value = self._fetch(result)
            goes_on.value = self._fetch(go)
            turns.value += 1
            leave_if(~goes_on.value)
            leave_if(turns.value == _TURNS_PER_CALL)
        for feed, home in homes.items():
            home.store(cells[feed].value)
        with kernel.when(goes_on.value & (kernel.frame[NEXT] != DECLINED)):
            kernel.frame[NEXT] = kernel.number(again)
        return kernel

    def _fetch(self, view: View) -> Register:
        if view.source not in self._registers:
            return _load(self._kernel.input(view), view)
        register, picks = self._registers[view.source], [view.offset + offset for offset in _offsets(view)]
        if register.lanes == 1 or picks == list(range(register.lanes)):
            return register
        return register.shuffle(picks if len(set(picks)) > 1 else picks[:1])

    def _run(self, node: Node) -> None:
        kernel, views = self._kernel, self._body.views
        if is_loop_work(node):
            member = Member.of(node, views)
            operands = list(map(self._fetch, member.operands))
            if node.definition.reduction:
                self._registers[node.outputs[0]] = _reduce(member, *operands)
            else:
                self._registers.update(evaluate(node, operands))
            return
        if node.type in _SHUFFLES:
            self._registers[node.outputs[0]] = self._shuffled(node)
            return
        if small_matrices.fits(node):
            self._registers.update(zip(node.outputs, self._on_matrices(node), strict=True))
            return
        whole, *others = map(views.__getitem__, node.inputs)
        rows, indices = Rows.of(node, whole), list(map(self._fetch, others))
        item = indices.pop().spread(rows.first.size) if node.definition is buffers.WRITE else None
        row = kernel.output(rows.first) + rows.offset(kernel, indices)
        if node.settings.get("needs_item"):
            require_item(kernel, node, whole, *indices)
        if item is None:
            self._registers[node.outputs[0]] = _load(row, rows.first)
        else:
            mark_written(kernel, node, whole, *indices)
            row.store(row.load(item.lanes) + item if node.settings["adds"] else item)

    def _whole(self, view: View) -> Register:
        return self._fetch(view).spread(view.size)

    def _shuffled(self, node: Node) -> Register:
        """NumPy's kernel, run on the numbers of the lanes, says where each goes."""
        parts, arguments = [self._kernel.constant(0, node.outputs[0].dtype)], list[Any]()
        for slot, value in zip(node.definition.slots(len(node.inputs)), node.inputs, strict=True):
            if slot.decides_shape:
                arguments.append(value.static.value)
            else:
                view = self._body.views[value]
                arguments.append(np.arange(view.size).reshape(view.dims) + sum(part.lanes for part in parts))
                parts.append(self._whole(view))
        assert node.definition.kernel is not None
        picks = node.definition.kernel(np, *arguments, **node.settings)
        return concatenate(parts).shuffle(np.ravel(picks).tolist())

    def _on_matrices(self, node: Node) -> list[Register]:
        def read(matrix: View) -> list[Register]:
            return [self._whole(matrix.part(row)) for row in range(matrix.dims[0])]

        operands = small_matrices.operands_of(node, self._body.views)
        batch = np.ndindex(operands[0].dims[:-2])
        items = [small_matrices.evaluate(node, read, [view.part(at) for view in operands]) for at in batch]
        return [concatenate([row for rows in result for row in rows]) for result in zip(*items, strict=True)]


def _reduce(member: Member, x: Register) -> Register:
    reduction, dtype = member.node.definition.reduction, x.dtype
    assert reduction is not None
    combine = functools.partial(reduction.combine, scalars)
    axes = np.flatnonzero(member.reduced)
    lanes = np.moveaxis(np.arange(member.operands[0].size).reshape(member.shape), axes, range(len(axes)))
    terms = lanes.reshape(-1, View.of(member.node.outputs[0]).size)
    is_sum = dtype.is_floating and reduction.is_sum
    x = scalars.cast(x, dtypes.float64 if is_sum else dtype).spread(terms.size)
    total = fold(combine, x) if terms.shape[1] == 1 else functools.reduce(combine, map(x.shuffle, terms.tolist()))
    return scalars.cast(total / len(terms) if reduction.averages else total, dtype)
