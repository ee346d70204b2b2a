"""What fused loops do with each element, on any device: elementwise ops, and the reductions of their results."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.fuse import Readers
from rtensor._engine.compiler.ir import Cell, NotCompilable, Pointer, Register, intrinsic
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.lookups import Lookup
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.schedule import Loop, Member
from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.opdef import OpDef
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View, data_inputs


def evaluate(node: Node, operands: list[Register]) -> Iterator[tuple[Value, Register]]:
    """An elementwise node's results, from its operands."""
    assert node.definition.scalar is not None
    results = node.definition.scalar(scalars, *operands, **node.settings)
    return zip(node.outputs, results if node.definition.returns_list else [results], strict=True)


def calls_library(node: Node) -> bool:
    """Whether the node's expression calls the C library. It raises `NotCompilable` if it has no compiled form."""
    if node.definition.scalar is None:
        return False
    return _calls_library(node.definition, *(value.dtype for value in data_inputs(node)), **node.settings)


@functools.lru_cache(1024)
def _calls_library(definition: OpDef, /, *types: DType, **settings: Any) -> bool:
    assert definition.scalar is not None
    kernel = Kernel()
    definition.scalar(scalars, *(kernel.constant(0, dtype) for dtype in types), **settings)
    return kernel.calls_library


def check_member(member: Member) -> None:
    """Raise `NotCompilable` unless a loop can do this work."""
    calls_library(member.node)
    reduction = member.node.definition.reduction
    if reduction and (not any(member.reduced) or (reduction.averages and not member.operands[0].dtype.is_floating)):
        raise NotCompilable("there is no compiled code for this reduction")


class Step:
    """The work of a loop on one element: the views that it reads and writes, and the ops in between."""

    def __init__(self, loop: Loop, readers: Readers) -> None:
        self._loop, inside = loop, {member.node for member in loop}
        self.reads = dict.fromkeys(x for member in loop for x in member.operands if x.source.node not in inside)
        self.tables = [member.lookup.first for member in loop if member.lookup]
        self.made = [value for x in loop if not x.reduces for value in x.node.outputs]
        self.writes = [View.of(value, loop[0].shape) for value in self.made if not inside.issuperset(readers[value])]

    def open(self, nest: Nest) -> None:
        for view in self.writes:
            nest.open(view, nest.kernel.output(view))

    def run(self, nest: Nest) -> list[Register]:
        """Write the step. The result has the operands of each reduction in the loop."""
        items: dict[Value | View, Register] = {view: nest.load(view) for view in self.reads}
        terms = []
        for member in self._loop:
            operands = [items[view if view in self.reads else view.source] for view in member.operands]
            if member.reduces:
                terms += operands
            elif member.lookup:
                items[member.node.outputs[0]] = _look_up(nest, member.lookup, operands)
            else:
                items.update(evaluate(member.node, operands))
        for view in self.writes:
            nest.store(view, items[view.source])
        return terms


def clamped(kernel: Kernel, index: Register, size: int) -> tuple[Register, Register]:
    """The index, or the last one if it is out of range; and whether it is in range."""
    unsigned = dtypes.uint32 if index.dtype.size <= 4 else dtypes.uint64
    given, last = scalars.cast(index, unsigned), kernel.shared_number(min(size - 1, index.dtype.max))
    safe = intrinsic("umin", given, scalars.cast(last, unsigned))
    return safe, scalars.equal(safe, given)


def places(kernel: Kernel, index: Register, size: int, when_outside: Callable[[Register], None]) -> list[Register]:
    """Each lane of the clamped index. `when_outside` writes what to do with an index that has a lane out of range.

    Lanes are loaded again from where they came, if they can be: taking them out of a vector is several times as slow.
    """
    (safe, is_inside), held = clamped(kernel, index, size), Cell(index)  # what is read from a cell stays in the branch
    address = Cell(index.origin.address) if index.origin and index.lanes > 1 and index.dtype.size >= 4 else None
    with kernel.when(~is_inside.all(), rarely=True):
        when_outside(held.value)
        if address:
            spare = Pointer(kernel, kernel.reserve(safe.type), safe.dtype)
            spare.store(safe)
            address.value = spare.address
    source = address and Pointer.at(address.value, safe.dtype)
    return [scalars.cast(source[lane] if source else safe.shuffle([lane]), dtypes.int64) for lane in range(index.lanes)]


def _look_up(nest: Nest, lookup: Lookup, indices: Sequence[Register]) -> Register:
    """For an index out of range the code declines, and reads the last entry meanwhile."""
    kernel, lanes = nest.kernel, max(index.lanes for index in indices)
    shifts = [kernel.index(0)] * lanes
    for index, (size, stride) in zip(indices, lookup.axes, strict=True):
        chosen = places(kernel, index.spread(lanes), size, lambda outside: kernel.decline())
        step = 1 if stride == 1 else kernel.number(stride)
        shifts = [shift + place * step for shift, place in zip(shifts, chosen, strict=True)]
    return nest.load(lookup.first, shifts[0]) if lanes == 1 else nest.gather(lookup.first, shifts)


class Reducer(NamedTuple):
    """The arithmetic of one reduction: its totals are of `dtype`, go from `start`, and grow by `combine`."""

    result_dtype: DType
    dtype: DType
    start: Any
    combine: Callable[[Register, Register], Any]
    divisor: int | None = None

    @classmethod
    def of(cls, member: Member) -> Reducer:
        node, reduction, result = member.node, member.node.definition.reduction, View.of(member.node.outputs[0])
        assert reduction is not None
        # A plain float32 sum of ten million values is 9% off. In float64 it is exact to float32's last digit.
        # A product with a vector sums as other products do: plainly, and twice as fast.
        is_sum = result.dtype.is_floating and reduction.is_sum and node.op.type != "MatMul"
        dtype = dtypes.float64 if is_sum else result.dtype
        divisor = math.prod(member.shape) // result.size if reduction.averages else None
        return cls(result.dtype, dtype, reduction.start(dtype), functools.partial(reduction.combine, scalars), divisor)

    def finished(self, kernel: Kernel, total: Register) -> Register:
        if self.divisor is not None:
            total /= scalars.cast(kernel.number(self.divisor), total.dtype)
        return scalars.cast(total, self.result_dtype)
