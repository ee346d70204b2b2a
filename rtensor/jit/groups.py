"""A fused group as a kernel that a plan can call like any other."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor.backend import cpu
from rtensor.core import dtypes
from rtensor.core.errors import Refusal
from rtensor.core.static import Array
from rtensor.jit import copies, driver, products, random, windows
from rtensor.jit.ir import COMPILED_DTYPES, NotCompilable
from rtensor.jit.loops import add_loops, check_member
from rtensor.jit.pool import MOST_THREADS
from rtensor.jit.program import CACHE_LINE, Executable, Program
from rtensor.passes import optimize
from rtensor.passes.expand import expand
from rtensor.passes.fuse import Group, fuse
from rtensor.passes.graph import Node, PlanGraph, Value
from rtensor.passes.parts import Part
from rtensor.passes.schedule import Member, is_loop_work, schedule
from rtensor.passes.views import Views, data_inputs, has_elements

_Writer = Callable[[Program, Node, Views], None]
#: For each op that is no part of a loop: what adds its stages to a program, and the dtypes that it takes.
_WRITERS: dict[str, tuple[_Writer, frozenset[dtypes.DType]]] = {
    **{name: (writer, COMPILED_DTYPES) for name, writer in copies.WRITERS.items()},
    **{name: (writer, COMPILED_DTYPES & dtypes.FLOAT) for name, writer in (products.WRITERS | windows.WRITERS).items()},
    **{name: (writer, COMPILED_DTYPES) for name, writer in random.WRITERS.items()},
}


def obstacle(node: Node) -> str | None:
    """Why the node stays with NumPy, if it does."""
    if not is_loop_work(node) and node.type not in _WRITERS:
        return "there is no compiled code for this op"
    if not has_elements(node):
        return "a shape is empty, or depends on data"
    allowed = COMPILED_DTYPES if is_loop_work(node) else _WRITERS[node.type][1]
    if other := next((x.dtype for x in data_inputs(node) + node.outputs if x.dtype not in allowed), None):
        return f"there is no compiled code for {other.name}"
    try:
        if is_loop_work(node):
            check_member(Member.of(node, Views(())))
    except NotCompilable as reason:
        return str(reason)
    return None


class Compiler:
    """Compiles the groups of one session. They share its scratch memory: one block for each thread in a run."""

    def __init__(self, threads: int) -> None:
        self._threads = min(threads, MOST_THREADS)
        self._spare: list[Array] = []

    def compile(self, graph: PlanGraph, parts: list[Part] | None = None) -> None:
        """Replace as many nodes as possible by compiled groups. With `parts`, they time themselves into that list."""
        expand(graph)
        optimize(graph)
        fuse(graph, lambda node: obstacle(node) is None, functools.partial(self._compile_group, parts))

    @staticmethod
    def excuse(node: Node) -> str:
        """Why a node is still there after `compile`."""
        return "a view that NumPy's side reads" if Views([node]).nodes else obstacle(node) or ""

    def _compile_group(self, parts: list[Part] | None, group: Group) -> Callable[..., Any]:
        """A function from `xp` and the group's inputs to a list of its outputs."""
        program = Program(self._threads, is_timed=parts is not None)
        for stage in schedule(group):
            if isinstance(stage, Node):
                program.nodes = [stage]
                _WRITERS[stage.type][0](program, stage, group.views)
            else:
                program.nodes = [member.node for loop in stage for member in loop]
                add_loops(program, stage, group.readers)
        successors = {old: [new] for new, old in group.overwritten.items()}
        arrays = [[value, *successors.get(value, [])] for value in group.inputs + group.outputs]
        executable = program.link(arrays)
        if parts is not None:
            parts += dict.fromkeys(executable.parts.values())
        return self._wrap(group, executable, set(successors))

    def _wrap(self, group: Group, executable: Executable, stored: set[Value]) -> Callable[..., Any]:
        """The machine code trusts every size. The plan has checked the feeds' shapes, and this sees to the rest."""
        inputs = [f"x{index}" for index in range(len(group.inputs))]
        outputs = [f"y{index}" for index in range(len(group.outputs))]
        run, parts = driver.driver(is_brief=not executable.is_parallel), executable.parts
        names: dict[str, Any] = {
            "executable": executable,
            "words": executable.words,
            "run": (lambda arrays, place: parts[place].call(run, arrays, place)) if parts else run,
            "ensure_threads": functools.partial(driver.POOL.ensure, self._threads),
            "spare": self._spare,
            "new_scratch": functools.partial(_aligned_bytes, executable.scratch_bytes),
            "replay": functools.partial(_replay, group),
            "dense": np.asarray,
            "empty": np.empty,
        }
        lines = [f"def fused({', '.join(['xp', *inputs])}):"]
        for name, value in zip(inputs + outputs, group.inputs + group.outputs, strict=True):
            names[f"{name}_dtype"] = value.dtype._numpy
            if name in outputs:
                lines.append(f"{name} = empty({value.dims}, {name}_dtype)")
            elif value not in stored:
                lines.append(
                    f"{name} = dense({name}, {name}_dtype, 'C')" + f".reshape({value.dims})" * bool(value.node)
                )
        lines += [
            "ensure_threads()" if executable.is_parallel else "",
            "try: scratch = spare.pop()",
            "except IndexError: scratch = new_scratch()",
            f"if len(scratch) < {executable.scratch_bytes}: scratch = new_scratch()",
            f"arrays = {', '.join(['words', 'scratch', *inputs, *outputs])}",
            f"place = run(arrays, {driver.START})",
            f"while place >= {driver.START}: place = run(arrays, place)",
            "spare.append(scratch)",
            f"return replay([{', '.join(inputs)}]) if place else [{', '.join(outputs)}]",
        ]
        exec("\n    ".join(lines), names)
        return names.pop("fused")  # type: ignore[no-any-return]


def _aligned_bytes(count: int) -> Array:
    memory = np.empty(count + CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE :]


@cpu.quietly
def _replay(group: Group, inputs: Sequence[Array]) -> list[Array]:
    """Run a group on NumPy, after its code has declined. That happens before any commit."""
    known: dict[Value, Any] = dict(zip(group.inputs, inputs, strict=True))

    def array(value: Value) -> Any:
        source = group.views.source(value)
        whole: Any = known.get(source, source.static.value)
        return whole if source is value else group.views[value].of_array(whole)

    for node in group.nodes:
        assert node.definition.kernel is not None
        try:
            results = node.definition.kernel(cpu.xp, *map(array, node.inputs), **node.settings)
        except Refusal as refusal:
            raise refusal.kind(None, node.op, node.op._blame(refusal.complaint, refusal.hint)) from None
        known.update(zip(node.outputs, results if node.definition.returns_list else [results], strict=True))
    for new, old in group.overwritten.items():
        known[old][...] = known[new]
    return [np.array(known[value]) for value in group.outputs]
