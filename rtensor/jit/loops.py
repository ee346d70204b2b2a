"""Writing the Numba source of a fused group.

The source depends only on dtypes, ops and patterns of broadcasting. Sizes and constants reach it through a table of
integers, so another batch size or learning rate finds the same kernel. No name from the graph enters it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rtensor.core import dtypes
from rtensor.core.dtypes import DType
from rtensor.core.static import Array
from rtensor.jit.scalars import NotCompilable, Scalar, Tracer, spell
from rtensor.passes.fuse import Group, Member, Operand, known_dims, loop_shape
from rtensor.passes.graph import Value

#: Up to this many elements, calling the C library for each `exp` or `log` costs less than one call of NumPy.
_FEW = 128
_CACHE_LINE = 64

#: For each axis of a loop, whether an array moves along it.
_Pattern: TypeAlias = tuple[bool, ...]


class Source(NamedTuple):
    """`kernel(table, scratch, *inputs, *outputs)`, which takes the `id` of each array, and what it needs to run."""

    text: str
    table: Array
    scratch_bytes: int
    constants: list[Array]  # the table holds their ids, so they must stay alive


def can_compile(member: Member) -> bool:
    """Whether a loop can do this node's work, and no slower than NumPy."""
    tracer, definition = Tracer(), member.node.definition
    try:
        operands = [tracer.bind("", operand.source.dtype) for operand in member.operands]
        if definition.scalar:
            definition.scalar(tracer, *operands, **member.node.settings)
    except NotCompilable:
        return False
    if definition.reduction and definition.reduction.averages:
        return operands[0].dtype.is_floating
    return not tracer.is_costly or math.prod(member.space) <= _FEW


def write_kernel(group: Group) -> Source:
    return _Writer(group).source()


class _Store(NamedTuple):
    """Where an array lives: behind a pointer, or, if it has one element, in a variable."""

    name: str
    dtype: DType
    is_pointer: bool

    def at(self, index: str) -> str:
        return f"{self.name}[{index}]" if self.is_pointer else self.name


class _Writer:
    def __init__(self, group: Group) -> None:
        self._group = group
        self._code = Tracer()
        self._table: list[int] = []
        self._constants: list[Array] = []
        self._scratch_bytes = 0
        self._stores: dict[Value, _Store] = {}

    def source(self) -> Source:
        group, code = self._group, self._code
        arguments = [code.fresh("a") for _ in group.inputs + group.outputs]
        code.write("table = elements(table_id, int64, 0)")
        for value, argument in zip(group.inputs + group.outputs, arguments, strict=True):
            self._stores[value] = self._pointer(argument, value.dtype)
        for loop in group.loops:
            self._prepare_operands(loop)
        for loop in group.loops:
            self._write_loop(loop)
        header = f"def kernel({', '.join(['table_id', 'scratch_id', *arguments])}):"
        text = "\n".join(["from rtensor.jit.intrinsics import *", "", "", header, *code.lines, ""])
        return Source(text, np.array(self._table, np.int64), self._scratch_bytes, self._constants)

    # Memory

    def _number(self, value: int) -> str:
        self._table.append(value)
        return self._code.bind(f"table[{len(self._table) - 1}]", dtypes.int64).name

    def _pointer(self, array_id: str, dtype: DType, offset: str = "0") -> _Store:
        name = self._code.fresh("p")
        self._code.write(f"{name} = elements({array_id}, {'uint8' if dtype.is_bool else dtype.name}, {offset})")
        return _Store(name, dtype, is_pointer=True)

    def _temporary(self, dtype: DType, count: int) -> _Store:
        if count == 1:
            return _Store(self._code.bind(spell(0, dtype), dtype).name, dtype, is_pointer=False)
        offset = self._number(self._scratch_bytes)
        self._scratch_bytes += math.ceil(count * dtype.size / _CACHE_LINE) * _CACHE_LINE
        return self._pointer("scratch_id", dtype, offset)

    def _prepare_operands(self, loop: Sequence[Member]) -> None:
        """Find a place for each value that this loop reads and does not itself compute."""
        inside = {member.node for member in loop}
        for source, dims in (operand for member in loop for operand in member.operands):
            if source in self._stores or (source.node in inside and not source.is_constant):
                continue
            if source.static.value is None:
                self._stores[source] = self._temporary(source.dtype, math.prod(dims))
            else:
                self._constants.append(np.ascontiguousarray(source.static.value))
                self._stores[source] = self._pointer(self._number(id(self._constants[-1])), source.dtype)

    def _load(self, store: _Store, index: str) -> Scalar:
        return self._code.bind(store.at(index) + " != 0" * (store.is_pointer and store.dtype.is_bool), store.dtype)

    def _save(self, store: _Store, index: str, item: Any) -> None:
        text = spell(item, store.dtype)
        self._code.write(
            f"{store.at(index)} = {f'uint8({text})' if store.is_pointer and store.dtype.is_bool else text}"
        )

    # Loops

    @contextmanager
    def _counting(self, size: str) -> Iterator[str]:
        counter = self._code.fresh("i")
        self._code.write(f"for {counter} in range({size}):")
        self._code.depth += 1
        yield counter
        self._code.depth -= 1

    @contextmanager
    def _each_element(self, count: int) -> Iterator[str]:
        with ExitStack() as loops:
            yield "0" if count == 1 else loops.enter_context(self._counting(self._number(count)))

    def _write_loop(self, loop: Sequence[Member]) -> None:
        shape, inside = loop_shape(loop[0].space), {member.node for member in loop}
        loads = dict.fromkeys(
            (operand.source, _read_pattern(operand, member))
            for member in loop
            for operand in member.operands
            if operand.source.node not in inside
        )
        reductions = {member.node: _kept_pattern(member) for member in loop if member.node.definition.reduction}
        totals = {member.node: self._start_total(member) for member in loop if member.node in reductions}
        everywhere = (True,) * len(shape)
        nest = _Nest(shape, [everywhere, *(pattern for _, pattern in loads), *reductions.values()])
        sizes = [self._number(size) for size in nest.sizes]
        items: dict[tuple[Value, _Pattern], Scalar] = {}
        running = dict(totals)

        with ExitStack() as outer:
            counters = [outer.enter_context(self._counting(size)) for size in sizes[:-1]]

            def index(pattern: _Pattern) -> str:
                return nest.index(pattern, counters, sizes)

            # What does not move along the innermost axis stays in a register while that runs.
            for source, pattern in loads:
                if not any(pattern[-1:]):
                    items[source, pattern] = self._load(self._stores[source], index(pattern))
            for node, pattern in reductions.items():
                if totals[node].is_pointer and not pattern[-1]:
                    running[node] = _Store(self._load(totals[node], index(pattern)).name, totals[node].dtype, False)
            with ExitStack() as inner:
                counters += [inner.enter_context(self._counting(size)) for size in sizes[-1:]]
                for source, pattern in loads:
                    if any(pattern[-1:]):
                        items[source, pattern] = self._load(self._stores[source], index(pattern))
                for member in loop:
                    operands = [items[operand.source, _read_pattern(operand, member)] for operand in member.operands]
                    if member.node in reductions:
                        self._accumulate(member, running[member.node], index(reductions[member.node]), *operands)
                        continue
                    for value, item in self._evaluate(member, operands):
                        items[value, everywhere] = item
                        if value in self._stores:
                            self._save(self._stores[value], index(everywhere), item)
            for node, pattern in reductions.items():
                if running[node] is not totals[node]:
                    self._save(totals[node], index(pattern), self._load(running[node], "0"))
        for member in loop:
            if member.node in reductions:
                self._finish_total(member, totals[member.node])

    def _evaluate(self, member: Member, operands: Sequence[Scalar]) -> Iterator[tuple[Value, Scalar]]:
        definition = member.node.definition
        assert definition.scalar is not None
        results = definition.scalar(self._code, *operands, **member.node.settings)
        return zip(member.node.outputs, results if definition.returns_list else [results], strict=True)

    # Reductions

    def _start_total(self, member: Member) -> _Store:
        result, reduction = member.node.outputs[0], member.node.definition.reduction
        assert reduction is not None
        # A plain float32 sum of ten million values is 9% off. In float64 it is exact to float32's last digit.
        dtype = dtypes.float64 if result.dtype.is_floating and member.node.type in ("Sum", "Mean") else result.dtype
        total = self._temporary(dtype, math.prod(known_dims(result)))
        with self._each_element(math.prod(known_dims(result))) as index:
            self._save(total, index, reduction.start(dtype))
        return total

    def _accumulate(self, member: Member, total: _Store, index: str, item: Scalar) -> None:
        reduction, code = member.node.definition.reduction, self._code
        assert reduction is not None
        self._save(total, index, reduction.combine(code, self._load(total, index), code.cast(item, total.dtype)))

    def _finish_total(self, member: Member, total: _Store) -> None:
        result, reduction, code = member.node.outputs[0], member.node.definition.reduction, self._code
        count = math.prod(known_dims(result))
        terms = None
        if reduction and reduction.averages:
            terms = code.bind(f"float64({self._number(math.prod(member.space) // max(count, 1))})", dtypes.float64)
        with self._each_element(count) as index:
            item = self._load(total, index)
            self._save(self._stores[result], index, code.cast(item if terms is None else item / terms, result.dtype))


class _Nest:
    """The fewest nested loops that cover a shape: axes along which all arrays move alike become one."""

    def __init__(self, shape: tuple[int, ...], patterns: Sequence[_Pattern]) -> None:
        runs = groupby(range(len(shape)), lambda axis: [pattern[axis] for pattern in patterns])
        self._axes = [list(axes) for _, axes in runs]
        self.sizes = [math.prod(shape[axis] for axis in axes) for axes in self._axes]

    def index(self, pattern: _Pattern, counters: Sequence[str], sizes: Sequence[str]) -> str:
        """The position in a dense array that moves along `pattern`."""
        expression = ""
        for axes, counter, size in zip(self._axes, counters, sizes, strict=False):
            if pattern[axes[0]]:
                expression = f"({expression}) * {size} + {counter}" if expression else counter
        return expression or "0"


def _read_pattern(operand: Operand, member: Member) -> _Pattern:
    dims = (1,) * (len(member.space) - len(operand.dims)) + operand.dims
    return tuple(own != 1 for own, size in zip(dims, member.space, strict=True) if size != 1)


def _kept_pattern(member: Member) -> _Pattern:
    reduced = {axis % len(member.space) for axis in member.node.inputs[1].static.entries() or () if axis is not None}
    return tuple(axis not in reduced for axis, size in enumerate(member.space) if size != 1)
