"""Running a program on its GPU. Work between two branches becomes a CUDA graph when it recurs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from rtensor._engine.backend import cuda
from rtensor._engine.backend.cuda import DeviceArray, Gpu
from rtensor._engine.compiler.cuda import launches
from rtensor._engine.compiler.cuda.launches import CHOICE, MOST_WORDS, Call, Choose, Item, Launch, Multiply, Repeat
from rtensor._engine.compiler.cuda.nests import THREADS
from rtensor._engine.compiler.cuda.program import GpuProgram
from rtensor._engine.compiler.cuda.workspace import workspace_of
from rtensor._engine.compiler.fuse import Group
from rtensor._engine.compiler.kernel import DECLINED, NEXT, SCRATCH
from rtensor._engine.core.deadlines import deadline
from rtensor._engine.core.static import Array
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.parts import Part
from rtensor._engine.passes.views import View, known_array, known_dims

#: A segment keeps graphs for this many sets of addresses.
_GRAPHS_KEPT = 8
#: Queues something on the stream, or waits for it.
_Work: TypeAlias = Callable[[], None]


def _do_all(works: Iterable[_Work]) -> None:
    for work in works:
        work()


class _Segment:
    """Work in which the host takes no branch. A graph holds the addresses that it was recorded with, which `key` gives.

    The `commits` come last. They are always queued in one call, so that Ctrl-C cannot come between two of them.
    """

    def __init__(self, gpu: Gpu, works: list[_Work], commits: list[_Work], key: Callable[[], Hashable]) -> None:
        self._gpu, self._works, self._commits, self._key = gpu, works, commits, key
        self._graphs: dict[Hashable, _Work | None] = {}

    def _recorded(self, works: list[_Work]) -> _Work:
        return self._gpu.record(functools.partial(_do_all, works))

    def __call__(self) -> None:
        key = self._key()
        if key in self._graphs:
            graph = self._graphs[key] = self._graphs[key] or self._recorded(self._works + self._commits)
            graph()
            return
        if len(self._graphs) == _GRAPHS_KEPT:
            del self._graphs[next(iter(self._graphs))]
        _do_all(self._works)
        if self._commits:
            self._recorded(self._commits)()  # CUDA keeps a graph until it has run
        self._graphs[key] = None


class Executable:
    """A group, ready to run. Whoever makes or runs one holds its GPU."""

    def __init__(self, program: GpuProgram, group: Group, parts: list[Part] | None) -> None:
        self._gpu, self._workspace, self._parts = program.gpu, workspace_of(program.gpu), parts
        self._program = program
        self._held: list[tuple[Array, DeviceArray]] = []
        arrays = [values for values in group.arrays() if values[0].device]
        self._layout = program.lay_out(arrays, {x: self._constant(known_array(x)) for x in program.constants()})
        self._inputs, self._outputs = (
            list(map(self._array_layout, values)) for values in (group.inputs, group.outputs)
        )
        #: The frame of the current run, as the host has written it.
        self._addresses: list[int] = []
        self._library_slots: set[int] = set()

        items = {id(item): item for item in launches.all_items(program.items) if isinstance(item, Launch | Multiply)}
        sources = {key: launches.source_of(item) for key, item in items.items() if isinstance(item, Launch)}
        kernels = self._workspace.kernels(dict(sources.values()))
        self._works = {
            key: self._launcher(x, kernels[sources[key][0]]) if isinstance(x, Launch) else self._multiplier(x)
            for key, x in items.items()
        }
        send, fetch = (
            self._timed(work, [node for node in group.nodes if node.type == kind], kind.lower())
            for work, kind in ((self._send, "Upload"), (self._fetch, "Download"))
        )
        self._steps = self._sequence(program.items, [send], [fetch])

    def run(self, inputs: Sequence[Any]) -> list[Any] | None:
        """The group's outputs; or `None` if a kernel has declined, and no variable has changed."""
        gpu, workspace, layout = self._gpu, self._workspace, self._layout
        workspace.make_room(layout.device_bytes, layout.host_bytes)
        pinned, addresses = workspace.pinned, [0] * SCRATCH + [workspace.scratch.address]
        for x, (dims, dtype, offset) in zip(inputs, self._inputs, strict=True):
            if offset is None:
                addresses.append(x.address)
            else:
                np.ndarray(dims, dtype, pinned, offset)[...] = x
        outputs: list[Any] = [
            gpu.empty(dims, dtype) if offset is None else np.ndarray(dims, dtype, pinned, offset)
            for dims, dtype, offset in self._outputs
        ]
        addresses += [y.address for y in outputs if type(y) is DeviceArray]
        self._addresses, frame = addresses, self._frame(len(addresses))
        frame[:] = addresses
        try:
            _do_all(self._steps)
        finally:
            gpu.wait()
        return None if frame[NEXT] == DECLINED else [y if type(y) is DeviceArray else y.copy() for y in outputs]

    def _array_layout(self, value: Value) -> tuple[tuple[int, ...], Any, int | None]:
        """With its place in pinned memory, if it comes from the host or goes there."""
        return known_dims(value), value.dtype._numpy, None if value.device else self._layout.places[value][1]

    def _constant(self, array: Array) -> int:
        self._held.append((array, self._workspace.constant(array)))
        return self._held[-1][1].address

    def _frame(self, words: int) -> Array:
        return np.ndarray(words, np.int64, self._workspace.pinned, self._layout.frame)

    # Launches and transfers

    def _launcher(self, launch: Launch, kernel: Any) -> _Work:
        numbers: list[Any] = []
        for item in (item for call in launch.code if isinstance(call, Call) for item in call.arguments):
            numbers += self._program.place_of(item, self._layout.places) if isinstance(item, View) else [item]
        if len(numbers) > MOST_WORDS:
            numbers = [self._constant(np.array(numbers, np.int64))]
        words, frame = np.array(numbers or [0], np.int64), self._layout.frame

        def queue() -> None:
            self._gpu.launch(kernel, launch.blocks, THREADS, words, self._addresses[SCRATCH] + frame)

        return self._timed(queue, launch.nodes, f"{launch.blocks} block{'s' * (launch.blocks > 1)}")

    def _multiplier(self, call: Multiply) -> _Work:
        places = [self._program.place_of(view, self._layout.places) for view in call.views]
        self._library_slots.update(slot for slot, _ in places)

        def queue() -> None:
            call.product.queue(self._gpu, *(self._addresses[slot] + offset for slot, offset in places))

        return self._timed(queue, call.nodes, "cuBLAS")

    def _transfer(self, start: int, stop: int, kind: int) -> None:
        ends = self._addresses[SCRATCH] + start, self._workspace.pinned.ctypes.data + start
        self._gpu.copy(*(ends if kind == cuda.TO_DEVICE else ends[::-1]), stop - start, kind)

    def _send(self) -> None:
        self._transfer(self._layout.frame, self._layout.host_bytes, cuda.TO_DEVICE)

    def _fetch(self) -> None:
        self._transfer(0, self._layout.frame + 8 * SCRATCH, cuda.TO_HOST)

    def _fetch_choice(self) -> None:
        self._transfer(self._layout.frame, self._layout.frame + 8 * SCRATCH, cuda.TO_HOST)

    def _timed(self, work: _Work, nodes: Sequence[Node], how: str) -> _Work:
        if self._parts is None or not nodes:
            return work
        self._parts.append(part := Part(nodes, f"GPU {self._gpu.index}, {how}"))

        def finish() -> None:
            work()
            self._gpu.wait()

        return functools.partial(part.call, finish)

    # Putting them in order

    def _sequence(self, items: Iterable[Item], first: list[_Work], last: list[_Work]) -> list[_Work]:
        steps: list[_Work] = []
        works, commits = list(first), list[_Work]()

        def close(*ending: _Work) -> None:
            (commits or works).extend(ending)
            if self._parts is not None:
                steps.extend(works + commits)
            elif works or commits:
                steps.append(_Segment(self._gpu, works[:], commits[:], self._key))
            works[:] = commits[:] = []

        for item in items:
            if isinstance(item, Repeat):
                close(self._fetch_choice)
                steps.append(functools.partial(self._repeat, self._sequence(item.body, [], [self._fetch_choice])))
            elif isinstance(item, Choose):
                close(self._fetch_choice)
                steps.append(functools.partial(self._choose, [self._sequence(x, [], []) for x in item.bodies]))
            else:
                (commits if commits or self._program.commits(item.nodes) else works).append(self._works[id(item)])
        close(*last)
        return steps

    def _key(self) -> Hashable:
        """Kernels find their arrays through the frame, but copies and cuBLAS are given addresses."""
        return self._workspace.generation, *(self._addresses[slot] for slot in self._library_slots)

    def _choice(self) -> int | None:
        self._gpu.wait()
        frame = self._frame(SCRATCH)
        return None if frame[NEXT] == DECLINED else int(frame[CHOICE])

    def _repeat(self, body: list[_Work]) -> None:
        while self._choice() == 0:
            deadline.check()
            _do_all(body)

    def _choose(self, bodies: list[list[_Work]]) -> None:
        if (number := self._choice()) is not None:
            _do_all(bodies[number])
