"""A program for a GPU: launches, calls of cuBLAS, and the branches and loops around them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from rtensor._engine.backend import cublas
from rtensor._engine.backend.cuda import Gpu
from rtensor._engine.compiler.cuda import launches, products
from rtensor._engine.compiler.cuda.launches import CHOICE, Call, Item, Launch, Multiply
from rtensor._engine.compiler.cuda.loops import add_loops
from rtensor._engine.compiler.cuda.nests import ThreadNest, span_for
from rtensor._engine.compiler.fuse import Group, Readers
from rtensor._engine.compiler.kernel import NOWHERE, SCRATCH, Kernel
from rtensor._engine.compiler.loops import check_member
from rtensor._engine.compiler.program import Places, Program, branch_number
from rtensor._engine.compiler.schedule import Loop
from rtensor._engine.compiler.transfers import UPLOAD
from rtensor._engine.core.dtypes import DType
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.turns import Turns
from rtensor._engine.passes.views import View


class Layout(NamedTuple):
    """The scratch memory has what goes to the host, the frame, what comes from the host, and then all else.

    So one copy brings in the inputs with the frame, and one takes out the results with the frame's first words.
    """

    places: Places
    frame: int
    #: The end of what comes from the host.
    host_bytes: int
    device_bytes: int


class GpuProgram(Program):
    is_gpu = True
    alignment = 256
    check_member = staticmethod(check_member)

    def __init__(self, gpu: Gpu, group: Group, is_timed: bool) -> None:
        super().__init__()
        self.gpu, self._group, self._is_timed = gpu, group, is_timed
        self.items: list[Item] = []
        for node in group.nodes:
            if node.definition is UPLOAD and node.outputs[0] not in group.outputs:  # it is read where it arrives
                self.share(node.outputs[0], node.inputs[0])

    def lanes(self, dtype: DType) -> int:
        return 1

    def nest(self, views: Sequence[View], work: int, lanes: int = 0) -> ThreadNest:
        return ThreadNest(views, span_for(views[0].size, work))

    def add_stage(self, kernels: Sequence[Kernel], tasks: int = 1) -> None:
        self._enter(item for kernel in kernels for item in kernel.arguments)
        code: list[Call | str] = []
        for kernel in kernels:
            code += [launches.BARRIER, Call.of(kernel, self.commits(self.nodes))]
        can_share = tasks == 1 and not self._is_timed and not any(map(launches.has_tiles, kernels))
        launches.append(self.items, Launch(self.nodes, tasks, code[1:], len(kernels) * can_share))

    def commits(self, nodes: Sequence[Node]) -> bool:
        """Whether any of these changes a variable."""
        return any(node in self._group.commits for node in nodes)

    def add_product(self, product: cublas.Product, views: Sequence[View]) -> None:
        self._enter(views)
        self.items.append(Multiply(self.nodes, product, views))

    def add_loops(self, loops: list[Loop], readers: Readers) -> None:
        add_loops(self, loops, readers)

    def multiply(self, result: View, left: View, right: View, batch_axes: int = 0) -> None:
        products.multiply(self, result, left, right, batch_axes)

    def _choose(self, selector: View, count: int) -> None:
        kernel = Kernel()
        number = branch_number(kernel, selector)
        kernel.frame[CHOICE] = ((number >= 0) & (number < count)).select(number, count - 1)
        self.add_stage([kernel])

    @contextmanager
    def _body(self) -> Iterator[list[Item]]:
        outer, self.items = self.items, []
        yield self.items
        self.items = outer

    def branches(self, selector: View, bodies: Sequence[PlanGraph]) -> Iterator[PlanGraph]:
        self._choose(selector, len(bodies))
        found = []
        for body in bodies:
            with self._body() as items:
                yield body
            found.append(items)
        launches.append(self.items, launches.branches(found))

    @contextmanager
    def _loop(self, go: View, turns: Turns) -> Iterator[Callable[[View], None]]:
        self._choose(go, 2)
        with self._body() as items:
            yield lambda again: self._choose(again, 2)
        written_out = launches.loop(items, turns)
        for item in written_out[:1]:
            launches.append(self.items, item)
        self.items += written_out[1:]

    def lay_out(self, arrays: Collection[Sequence[Value]], constants: Mapping[Value, int]) -> Layout:
        """Each list in `arrays` shares a word of the frame. `constants` has the address of each constant."""
        places = {self.home(value): (slot, 0) for slot, values in enumerate(arrays, SCRATCH + 1) for value in values}
        places |= {value: (NOWHERE, address) for value, address in constants.items()}

        def line_up(values: Sequence[Value], start: int) -> int:
            for value in (value for value in values if value.device is None):
                places[value] = SCRATCH, start
                start += self._room_for(value)
            return start

        frame = line_up(self._group.outputs, 0)
        host_bytes = line_up(self._group.inputs, frame + self._aligned(8 * (SCRATCH + 1 + len(arrays))))
        return Layout(places, frame, host_bytes, self._place_rest(places, SCRATCH, host_bytes))
