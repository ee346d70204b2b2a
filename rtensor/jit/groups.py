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
from rtensor.jit import driver
from rtensor.jit.pool import MOST_THREADS
from rtensor.jit.program import CACHE_LINE, Executable, Program
from rtensor.jit.stages import Stages, obstacle
from rtensor.passes import optimize
from rtensor.passes.dense_lists import with_dense_lists
from rtensor.passes.expand import expand
from rtensor.passes.fuse import Group, fuse
from rtensor.passes.graph import Node, PlanGraph, Value
from rtensor.passes.parts import Part
from rtensor.passes.picks import use_picks
from rtensor.passes.sums import chain_long_sums
from rtensor.passes.views import Views


class Compiler:
    """Compiles the groups of one session. They share its scratch memory: one block for each thread in a run."""

    def __init__(self, threads: int) -> None:
        self._threads = min(threads, MOST_THREADS)
        self._spare: list[Array] = []

    @staticmethod
    def prepared(graph: PlanGraph) -> PlanGraph:
        """The graph in the ops that compile best. Its lists become buffers if all that use them then compile whole."""
        _write_out(graph)
        optimize(graph)
        nodes = list(graph.all_nodes())
        has_lists = any(value.dtype is dtypes.variant for node in nodes for value in node.outputs)
        if has_lists and any(node.type == "While" for node in nodes) and (dense := with_dense_lists(graph)):
            optimize(dense)
            if not any(_uses_buffers(node) and obstacle(node) for node in dense.nodes):
                return dense
        return graph

    def compile(self, graph: PlanGraph, parts: list[Part] | None = None) -> None:
        """Replace as many nodes as possible by compiled groups. With `parts`, they time themselves into that list."""
        excuses = {node: obstacle(node) for node in graph.nodes}
        for body in (body for node in graph.nodes if excuses[node] for body in node.bodies):
            self.compile(body, parts)
        fuse(graph, lambda node: excuses[node] is None, functools.partial(self._compile_group, parts))

    @staticmethod
    def excuse(node: Node) -> str:
        """Why a node is still there after `compile`."""
        return "a view that NumPy's side reads" if Views([node]).nodes else obstacle(node) or ""

    def _compile_group(self, parts: list[Part] | None, group: Group) -> Callable[..., Any]:
        """A function from `xp` and the group's inputs to a list of its outputs."""
        program = Program(self._threads, is_timed=parts is not None)
        Stages(program, group).add_all()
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


def _write_out(graph: PlanGraph) -> None:
    expand(graph)
    use_picks(graph)
    chain_long_sums(graph)
    for body in (body for node in graph.nodes for body in node.bodies):
        _write_out(body)


def _uses_buffers(node: Node) -> bool:
    inner = [inner for body in node.bodies for inner in body.all_nodes()]
    return any(other.type in ("ListRead", "ListWrite") for other in (node, *inner))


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
