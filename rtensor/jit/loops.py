"""The kernels of fused loops: elementwise ops, and the reductions of their results."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

from rtensor.core import dtypes
from rtensor.jit import scalars
from rtensor.jit.copies import fill, map_elements
from rtensor.jit.ir import Cell, NotCompilable, Pointer, Register
from rtensor.jit.nests import Nest, Split, Total, lanes_for
from rtensor.jit.program import Kernel, Program, temporary
from rtensor.passes.fuse import Readers
from rtensor.passes.graph import Node, Value
from rtensor.passes.schedule import Loop, Member
from rtensor.passes.views import View, data_inputs

#: Up to this many elements, calling the C library for each costs less than one call of NumPy.
_FEW = 128
#: A task keeps up to this many totals on its stack.
_FEW_TOTALS = 64
#: A task that keeps totals of its own adds at least this many terms to each, on average.
_TERMS_PER_TOTAL = 32


def evaluate(node: Node, operands: list[Register]) -> Iterator[tuple[Value, Register]]:
    """An elementwise node's results, from its operands."""
    assert node.definition.scalar is not None
    results = node.definition.scalar(scalars, *operands, **node.settings)
    return zip(node.outputs, results if node.definition.returns_list else [results], strict=True)


def _calls_library(node: Node) -> bool:
    """It raises `NotCompilable` if the node's expression has no compiled form."""
    kernel = Kernel()
    operands = [kernel.constant(0, value.dtype) for value in data_inputs(node)]
    if node.definition.scalar:
        evaluate(node, operands)
    return kernel.calls_library


def check_member(member: Member) -> None:
    """Raise `NotCompilable` unless a loop can do this work, and no slower than NumPy."""
    reduction = member.node.definition.reduction
    if _calls_library(member.node) and math.prod(member.shape) > _FEW:
        raise NotCompilable("NumPy has vector code for this function")
    if reduction and (not any(member.reduced) or (reduction.averages and not member.operands[0].dtype.is_floating)):
        raise NotCompilable("there is no compiled code for this reduction")


def add_loops(program: Program, loops: list[Loop], readers: Readers) -> None:
    """Add the stage that runs these loops, with those that start and finish its reductions."""
    members = [member for loop in loops for member in loop]
    work = sum(math.prod(x.shape) * (len(x.operands) + 2 * len(x.node.outputs)) for x in members)
    terms_per_row = [math.prod(x.shape[1:]) / View.of(x.node.outputs[0]).size for x in members if any(x.reduced[:1])]
    split = Split.of(members[0].rows, work, math.ceil(_TERMS_PER_TOTAL / min(terms_per_row, default=math.inf)))
    reducers = {x.node: _Reducer(program, x, split) for x in members if x.node.definition.reduction}
    program.add_stage([_write_loop(loop, reducers, split, readers) for loop in loops], split.tasks)
    for reducer in reducers.values():
        reducer.conclude(program)


def _write_loop(loop: Loop, reducers: dict[Node, _Reducer], split: Split, readers: Readers) -> Kernel:
    inside, kernel = {member.node for member in loop}, Kernel()
    reads = dict.fromkeys(view for member in loop for view in member.operands if view.source.node not in inside)
    own = {member.node: reducers[member.node] for member in loop if member.node in reducers}
    made = [value for member in loop if member.node not in own for value in member.node.outputs]
    writes = [View.of(value, loop[0].shape) for value in made if not inside.issuperset(readers[value])]
    is_scalar = any(_calls_library(member.node) for member in loop)
    lanes = 1 if is_scalar else lanes_for(x.dtype for x in [*(view.source for view in reads), *made])
    nest = Nest(kernel, [*reads, *writes, *(reducer.target for reducer in own.values())], split, lanes)
    for view in writes:
        nest.open(view, kernel.output(view))
    totals = [total for reducer in own.values() if (total := reducer.open(nest))]

    def body() -> None:
        items: dict[Value | View, Register] = {view: nest.load(view) for view in reads}
        for member in loop:
            operands = [items[view if view in reads else view.source] for view in member.operands]
            if member.node in own:
                own[member.node].add(nest, *operands)
            else:
                items.update(evaluate(member.node, operands))
        for view in writes:
            nest.store(view, items[view.source])

    nest.walk(body, totals)
    for reducer in own.values():
        reducer.close()
    return kernel


class _Reducer:
    """One reduction. Unless each row finishes its own results, they gather in memory: per task, if rows combine."""

    def __init__(self, program: Program, member: Member, split: Split) -> None:
        reduction, result = member.node.definition.reduction, member.node.outputs[0]
        assert reduction is not None
        self._member, self._result, self._averages = member, View.of(result), reduction.averages
        self._combine = functools.partial(reduction.combine, scalars)
        # A plain float32 sum of ten million values is 9% off. In float64 it is exact to float32's last digit.
        # A product with a vector sums as other products do: plainly, and twice as fast.
        is_sum = result.dtype.is_floating and member.node.type in ("Sum", "Mean") and member.node.op.type != "MatMul"
        self._dtype = dtypes.float64 if is_sum else result.dtype
        self._start = reduction.start(self._dtype)
        self._parts = temporary(self._dtype, split.tasks if member.reduced[0] else 1, self._result.size)
        kept = tuple(1 if is_reduced else size for size, is_reduced in zip(member.shape, member.reduced, strict=True))
        self.target = View.of(result if member.finishes_rows else self._parts.source, kept).broadcast_to(member.shape)
        self._total: Total | None = None
        self._memory: Pointer
        self._gathered: Pointer
        self._is_few = member.reduced[0] and self._result.size <= _FEW_TOTALS
        if not (member.finishes_rows or self._is_few):
            fill(program, self._parts, self._start)

    def open(self, nest: Nest) -> Total | None:
        kernel, member = nest.kernel, self._member
        self._memory = kernel.output(self.target)
        if member.reduced[0]:
            self._memory += kernel.task * kernel.number(self._result.size)
        self._gathered = self._memory
        if self._is_few:  # on the stack, which LLVM turns into registers where it can
            start = kernel.constant(self._start, self._dtype, self._result.size)
            self._gathered = Pointer(kernel, kernel.reserve(f"[{start.lanes * self._dtype.size} x i8]"), self._dtype)
            self._gathered.store(start)
        nest.open(self.target, self._gathered)

        def finish(total: Register) -> None:
            place = nest.pointer(self.target)
            place.store(self._finished(kernel, total) if member.finishes_rows else self._combine(place.load(), total))

        if member.reduced[-1]:
            self._total = Total(self.target, kernel.constant(self._start, self._dtype), self._combine, finish)
        return self._total

    def add(self, nest: Nest, item: Register) -> None:
        item = scalars.cast(item, self._dtype)
        if self._total:
            self._total.add(item)
        else:
            nest.store(self.target, self._combine(nest.load(self.target), item))

    def close(self) -> None:
        if self._is_few:
            self._memory.store(self._gathered.load(self._result.size))

    def _finished(self, kernel: Kernel, total: Register) -> Register:
        if self._averages:
            total /= scalars.cast(kernel.number(math.prod(self._member.shape) // self._result.size), total.dtype)
        return scalars.cast(total, self._result.dtype)

    def conclude(self, program: Program) -> None:
        if not self._member.finishes_rows:
            combine_parts(program, self._result.source, self._parts, self._combine, self._finished)


def combine_parts(
    program: Program,
    result: Value,
    parts: View,
    combine: Callable[[Register, Register], Any],
    finished: Callable[[Kernel, Register], Register] = lambda kernel, total: total,
) -> None:
    """Add the stage that combines the rows of `parts`, in order, into the elements of `result`."""
    count, size = parts.dims
    target, first = View.of(result, (size,)), parts.with_axes([1])

    def write(nest: Nest) -> None:
        kernel, total = nest.kernel, Cell(nest.load(first))
        with kernel.count(1, kernel.number(count)) as part:
            total.value = combine(total.value, nest.load(first, part * kernel.number(size)))
        nest.store(target, finished(kernel, total.value))

    map_elements(program, target, [first], write, work=count + 1)
