"""A program for the driver: the addresses of compiled kernels and their arguments, with jumps for control flow."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rtensor._engine.compiler.cpu import driver, machine, products, small_loops
from rtensor._engine.compiler.cpu.calls import Call, link_call
from rtensor._engine.compiler.cpu.loops import add_loops, check_member
from rtensor._engine.compiler.cpu.nests import ColumnNest, Split, VectorNest, lanes_for
from rtensor._engine.compiler.cpu.sparse_products import multiply_sparse
from rtensor._engine.compiler.cpu.winograd.convolution import convolve
from rtensor._engine.compiler.cpu.winograd.gradient import differentiate
from rtensor._engine.compiler.fuse import Group, Readers
from rtensor._engine.compiler.kernel import DECLINED, NEXT, NOWHERE, SCRATCH, Kernel, Label
from rtensor._engine.compiler.program import Program, branch_number
from rtensor._engine.compiler.repeats import Copy, Pattern
from rtensor._engine.compiler.schedule import Loop
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.static import Array
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.parts import Part
from rtensor._engine.passes.turns import Turns
from rtensor._engine.passes.views import View, Views


class _Stage(NamedTuple):
    nodes: Sequence[Node]
    tasks: int
    kernels: list[tuple[machine.Code, list[int | View | Label]]]  # each with its arguments


class Executable(NamedTuple):
    words: Array
    scratch_bytes: int
    is_parallel: bool
    referents: list[Array | machine.Code]  # the words hold their addresses
    calls: dict[int, Call]  # by what the driver returns to ask for each
    parts: dict[int, Part]  # by the place of each stage, if the program is timed


def _request(stage: int) -> int:
    """What the driver returns at a stage that calls NumPy: a number below all places."""
    return DECLINED - 1 - stage


class CpuProgram(Program):
    is_gpu = False
    alignment = 64  # a cache line
    check_member = staticmethod(check_member)

    def __init__(self, threads: int, is_timed: bool = False) -> None:
        super().__init__()
        self.threads, self._is_timed = threads, is_timed
        self._stages: list[_Stage] = []
        self._called: dict[int, tuple[Node, Views, str]] = {}  # by the number of the stage
        self._patterns: dict[Hashable, tuple[dict[Value, int], list[_Stage]]] = {}  # the first of each
        self._row_split: Split | None = None
        self._row_kernels: list[Kernel] = []

    def lanes(self, dtype: DType) -> int:
        return lanes_for([dtype])

    def nest(self, views: Sequence[View], work: int, lanes: int = 0) -> VectorNest:
        first = views[0]
        split = self._row_split or Split.of(first.dims[0] if first.dims else 1, first.size * work)
        return VectorNest(views, split, lanes or self.lanes(first.dtype))

    def scatter_nest(self, views: Sequence[View], lanes: int = 0) -> VectorNest:
        return ColumnNest(views, lanes or self.lanes(views[0].dtype), self.threads)

    def add_stage(self, kernels: Sequence[Kernel], tasks: int = 1) -> None:
        if self._row_split and tasks > 1:
            self._row_kernels += kernels
            return
        self._enter(item for kernel in kernels for item in kernel.arguments)
        self._stages.append(_Stage(self.nodes, tasks, [(machine.load(x.text()), x.arguments) for x in kernels]))

    @contextmanager
    def by_rows(self, rows_per_task: int, tasks: int) -> Iterator[None]:
        self._row_split, self._row_kernels = Split(rows_per_task, tasks), []
        yield
        self._row_split = None
        self.add_stage(self._row_kernels, tasks)

    def add_like_earlier(self, pattern: Callable[[], Pattern | Copy], add_stages: Callable[[], None]) -> None:
        found = pattern()
        if (earlier := self._patterns.get(found.key)) is None:
            start, shared, called = len(self._stages), len(self._homes), len(self._called)
            add_stages()
            if (shared, called) == (len(self._homes), len(self._called)):
                self._patterns[found.key] = found.starts, self._stages[start:]
            return
        starts, stages = earlier
        pairs = zip(starts.items(), found.starts.items(), strict=True)
        renamed = {old: (new, start - old_start) for (old, old_start), (new, start) in pairs}

        def moved(item: int | View | Label) -> int | View | Label:
            if not isinstance(item, View):
                return item
            if (old := item.source) not in renamed:  # a table is shared, and a temporary is not
                renamed[old] = old if old.is_constant else Value(old.dtype, old.static), 0
            new, shift = renamed[old]
            return View(new, item.dims, item.strides, item.offset + shift)

        for stage in stages:
            kernels = [(code, list(map(moved, arguments))) for code, arguments in stage.kernels]
            self._enter(item for _, arguments in kernels for item in arguments)
            self._stages.append(stage._replace(nodes=self.nodes, kernels=kernels))

    def add_loops(self, loops: list[Loop], readers: Readers) -> None:
        add_loops(self, loops, readers, self._row_split)

    def multiply(self, result: View, left: View, right: View, batch_axes: int = 0) -> None:
        products.multiply(self, result, left, right, batch_axes, self.threads)

    def add_convolution(self, result: View, image: View, filters: View, before: Sequence[int]) -> bool:
        return convolve(self, result, image, filters, before, self.threads)

    def add_filter_gradient(self, result: View, image: View, upstream: View, before: Sequence[int]) -> bool:
        return differentiate(self, result, image, upstream, before, self.threads)

    def add_sparse_product(self, result: View, places: View, values: View, dense: View, is_flipped: bool) -> bool:
        return multiply_sparse(self, result, places, values, dense, is_flipped, self.threads)

    def add_call(self, node: Node, views: Views, reason: str) -> None:
        kernel = Kernel()
        if node.type == "Assert" and node.is_checked:  # NumPy is needed only to word the failure
            kernel.require(kernel.input(views[node.inputs[0]]).load())
            self.add_stage([kernel])
            return
        self._called[self._count] = node, views, reason
        kernel.frame[NEXT] = kernel.number(_request(self._count))
        self.add_stage([kernel])
        self.hold(views.source(value) for value in node.inputs + node.outputs if not value.is_constant)

    def _jump(self, selector: View | None, labels: Sequence[Label]) -> None:
        kernel = Kernel()
        place = kernel.number(labels[-1])
        if selector is not None:
            number = branch_number(kernel, selector)
            for index, label in enumerate(labels[:-1]):
                place = (number == index).select(kernel.number(label), place)
        kernel.frame[NEXT] = place
        self.add_stage([kernel])

    def branches(self, selector: View, bodies: Sequence[PlanGraph]) -> Iterator[PlanGraph]:
        starts, end = [Label() for _ in bodies], Label()
        self._jump(selector, starts)
        for start, body in zip(starts, bodies, strict=True):
            start.stage = self._count
            yield body
            self._jump(None, [end])
        end.stage = self._count

    @contextmanager
    def _loop(self, go: View, turns: Turns) -> Iterator[Callable[[View], None]]:
        start, end = Label(), Label()
        self._jump(go, [start, end])
        start.stage = self._count
        yield lambda again: self._jump(again, [start, end])
        end.stage = self._count

    def add_small_loop(self, body: Group, state: Sequence[Value], results: Sequence[View]) -> bool:
        return small_loops.add_small_loop(self, body, state, results, Label(self._count))

    def link(self, arrays: Sequence[Sequence[Value]]) -> Executable:
        """The program, for a driver that is given one array for each list of values here, after its own two."""
        places = {self.home(value): (slot, 0) for slot, values in enumerate(arrays, SCRATCH + 1) for value in values}
        constants = {value: np.ascontiguousarray(value.static.value) for value in self.constants()}
        places |= {value: (NOWHERE, array.ctypes.data) for value, array in constants.items()}
        size = self._place_rest(places, SCRATCH, self._aligned(8 * (SCRATCH + 1 + len(arrays))))

        words = [self.threads, driver.POOL.address, int(self._is_timed)]
        starts, jumps = [], {}
        for stage in self._stages:
            starts.append(len(words))
            jumps[len(words)] = len(starts)
            words += [0, stage.tasks]
            for code, arguments in stage.kernels:
                words += [code.address, sum(1 + isinstance(item, View) for item in arguments)]
                for item in arguments:
                    if isinstance(item, View):
                        words += self.place_of(item, places)
                    elif isinstance(item, Label):
                        jumps[len(words)] = item.stage
                        words.append(0)
                    else:
                        words.append(item)
            words.append(0)
        starts.append(driver.FINISHED)
        for word, number in jumps.items():
            words[word] = starts[number]
        is_parallel = any(stage.tasks > 1 for stage in self._stages)
        parts = self._parts(starts) if self._is_timed else {}
        calls = {}
        for number, (node, views, reason) in self._called.items():
            call = link_call(self, node, views, places, following=starts[number + 1])
            if self._is_timed:
                part = parts[starts[number]] = Part([node], reason=reason)
                call = functools.partial(part.call, call)
            calls[_request(number)] = call
        codes = (code for stage in self._stages for code, _ in stage.kernels)
        return Executable(np.array(words, np.int64), size, is_parallel, [*constants.values(), *codes], calls, parts)

    def _parts(self, starts: Sequence[int]) -> dict[int, Part]:
        """Stages in a row that work for the same nodes are one part."""
        parts: dict[int, Part] = {}
        for nodes, run in groupby(zip(starts, self._stages, strict=False), lambda pair: pair[1].nodes):
            stages = dict(run)
            tasks = max(stage.tasks for stage in stages.values())
            parts |= dict.fromkeys(stages, Part(nodes, f"compiled, {tasks} tasks" if tasks > 1 else "compiled"))
        return parts
