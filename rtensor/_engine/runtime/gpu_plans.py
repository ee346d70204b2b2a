"""Plans with ops on GPUs. They are compiled at once, for exact shapes: there is no tier 0 on a GPU."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from rtensor._engine.backend.cuda import Gpu
from rtensor._engine.compiler.cuda.compiler import GpuCompiler
from rtensor._engine.compiler.devices import Abilities, assign_devices
from rtensor._engine.compiler.expand import has_expansion
from rtensor._engine.compiler.gpu_forms import has_gpu_form, use_gpu_forms
from rtensor._engine.compiler.groups import Compiler, compile_groups
from rtensor._engine.compiler.schedule import is_loop_work
from rtensor._engine.compiler.transfers import TRANSFERS
from rtensor._engine.compiler.writers import WRITERS
from rtensor._engine.core.dtypes import COMPILED
from rtensor._engine.core.static import Static
from rtensor._engine.passes import optimize
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.parts import Part
from rtensor._engine.passes.views import rearranges
from rtensor._engine.runtime.control import Meter, give_kernels
from rtensor._engine.runtime.placement import Placement
from rtensor._engine.runtime.plan import Plan

_LATE_SHAPES_KEPT = 256


def compiled(
    graph: PlanGraph,
    placement: Placement,
    on_host: Callable[[Node], Compiler | None],
    parts: list[Part] | None = None,
    is_late: bool = False,
) -> PlanGraph:
    """`on_host` gives the compiler, if any, for a node that has nothing to do with a GPU."""
    late_kernel = _no_kernel if is_late else _late_kernel
    abilities = Abilities(placement.gpus, lambda node: not GpuCompiler.obstacle(node), late_kernel)
    use_gpu_forms(graph, abilities.requested_gpu)
    graph = GpuCompiler.prepared(graph)
    give_kernels(graph, Meter(None))
    assign_devices(graph, abilities, placement.ends)
    working = (node.op for node in graph.all_nodes() if node.type not in TRANSFERS and not rearranges(node))
    placement.report(set(working) - {node.op for node in _on_gpus(graph.nodes)})
    on_gpu = functools.cache(GpuCompiler)

    def compiler_of(node: Node) -> Compiler | None:
        return on_gpu(node.device) if node.device else None if _touches_gpu(node) else on_host(node)

    compile_groups(graph, compiler_of, parts)
    return graph


def part_for(node: Node) -> Part:
    """For a node that was meant for a GPU, and is in no group."""
    if isinstance(node.definition.kernel, _Late):
        return Part([node], "GPU, by itself", "a shape depends on data")
    if node.type in TRANSFERS:
        return Part([node], f"GPU, {node.type.lower()}")
    return Part([node], reason=GpuCompiler.reason_not_compiled(node) or "the host needs it, or has its input")


def _touches_gpu(node: Node) -> bool:
    return any(value.device for other in node.with_inner() for value in other.inputs + other.outputs)


def _on_gpus(nodes: Iterable[Node]) -> Iterator[Node]:
    """Those whose work is done on a GPU."""
    for node in (node for node in nodes if node.type not in TRANSFERS):
        if node.device:
            yield from node.with_inner()
        elif any(value.device for value in node.outputs):
            yield from [node, *(inner for body in node.bodies for inner in _on_gpus(body.nodes))]


def _no_kernel(node: Node, gpu: Gpu) -> None:
    return None


def _late_kernel(node: Node, gpu: Gpu) -> Callable[..., Any] | None:
    has_code = is_loop_work(node) or rearranges(node) or has_expansion(node) or has_gpu_form(node)
    has_code = has_code or node.type in (*WRITERS, "Select", "ZerosLike")
    is_open = not node.is_checked or any(value.dims is None or None in value.dims for value in node.outputs)
    has_dtypes = all(value.dtype in COMPILED for value in node.inputs + node.outputs)
    return _Late(node, gpu) if has_code and is_open and has_dtypes else None


class _Late:
    """The kernel of a node whose shapes depend on data. It has a plan for each set of shapes that comes."""

    def __init__(self, node: Node, gpu: Gpu) -> None:
        self._node, self._definition, self._gpu = node, node.definition, gpu
        self._plan_for = functools.lru_cache(_LATE_SHAPES_KEPT)(self._plan)

    def __call__(self, xp: Any, *arrays: Any, **settings: Any) -> Any:
        pairs = zip(self._node.inputs, arrays, strict=True)
        facts = (x.shape if value.device or value.is_constant else (x.shape, x.tobytes()) for value, x in pairs)
        results = self._plan_for(*facts).run_explained(*arrays)
        return results if self._definition.returns_list else results[0]

    def _plan(self, *facts: Any) -> Plan:
        node, gpu = self._node, self._gpu
        graph = PlanGraph(list(map(_described, node.inputs, facts)))
        dtypes = [value.dtype for value in node.outputs]
        graph.results = list(graph.add(self._definition, graph.feeds[:], node.settings, dtypes, node.op))
        optimize(graph)
        return Plan(compiled(graph, Placement({node.op: gpu}, ends=gpu), lambda node: None, is_late=True), None)


def _described(value: Value, fact: Any) -> Value:
    """An input as a run has shown it: the shape of what is on the GPU, and all of a setting."""
    if value.is_constant:
        return Value(value.dtype, value.static)
    if value.device:
        return Value(value.dtype, Static(fact))
    shape, data = fact
    return Value.constant(np.frombuffer(data, value.dtype._numpy).reshape(shape))
