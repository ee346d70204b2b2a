"""Plans with ops on GPUs. They are compiled at once, for exact shapes: there is no tier 0 on a GPU."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from rtensor._engine.backend.cuda import Gpu
from rtensor._engine.compiler.cuda.compiler import GpuCompiler
from rtensor._engine.compiler.devices import DevicePolicy
from rtensor._engine.compiler.groups import Compiler
from rtensor._engine.compiler.schedule import is_loop_work
from rtensor._engine.compiler.sparse_updates import is_sparse_step
from rtensor._engine.compiler.transfers import TRANSFERS
from rtensor._engine.compiler.writers import GPU_WRITERS
from rtensor._engine.core.dtypes import COMPILED
from rtensor._engine.core.static import Static
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.parts import Part
from rtensor._engine.passes.views import rearranges
from rtensor._engine.runtime import pipeline
from rtensor._engine.runtime.control import Meter
from rtensor._engine.runtime.placement import Placement
from rtensor._engine.runtime.plan import Plan

_LATE_SHAPES_KEPT = 256


def target(
    placement: Placement,
    on_host: Callable[[Node], Compiler | None],
    parts: list[Part] | None = None,
    is_late: bool = False,
) -> pipeline.Target:
    """`on_host` gives the compiler, if any, for a node that has nothing to do with a GPU."""
    on_gpu = functools.cache(GpuCompiler)

    def compiler_of(node: Node) -> Compiler | None:
        if node.device:
            return on_gpu(node.device)
        return None if _touches_gpu(node) else on_host(node)

    def report(graph: PlanGraph) -> None:
        working = (node.op for node in graph.all_nodes() if node.type not in TRANSFERS and not rearranges(node))
        placement.report(set(working) - {node.op for node in _on_gpus(graph.nodes)})

    policy = DevicePolicy(
        placement.gpus, lambda node: not GpuCompiler.obstacle(node), ends=placement.ends, report=report
    )
    devices = policy if is_late else policy._replace(late_kernel=_late_kernel)
    return pipeline.Target(pipeline.GPU, Meter(None), GpuCompiler.obstacle, compiler_of, devices, parts)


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


def _late_kernel(node: Node, gpu: Gpu) -> Callable[..., Any] | None:
    has_code = is_loop_work(node) or rearranges(node) or node.definition.decompose or is_sparse_step(node)
    has_code = has_code or node.type in (*GPU_WRITERS, "Select", "ZerosLike")
    has_unknown_shape = not node.is_checked or any(value.dims is None or None in value.dims for value in node.outputs)
    has_dtypes = all(value.dtype in COMPILED for value in node.inputs + node.outputs)
    return _Late(node, gpu) if has_code and has_unknown_shape and has_dtypes else None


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
        pipeline.prepare(graph, pipeline.GPU)
        on_gpu = target(Placement({node.op: gpu}, ends=gpu), lambda node: None, is_late=True)
        return Plan(pipeline.finish(graph, on_gpu), None)


def _described(value: Value, fact: Any) -> Value:
    """An input as a run has shown it: the shape of what is on the GPU, and all of a setting."""
    if value.is_constant:
        return Value(value.dtype, value.static)
    if value.device:
        return Value(value.dtype, Static(fact))
    shape, data = fact
    return Value.constant(np.frombuffer(data, value.dtype._numpy).reshape(shape))
