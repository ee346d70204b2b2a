"""From a plan's graph to compiled groups, on whichever devices its nodes are; and back to NumPy if one declines."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Protocol

import numpy as np

from rtensor._engine.backend import cpu
from rtensor._engine.compiler.assignments import commit_assignments
from rtensor._engine.compiler.dense_lists import with_dense_lists
from rtensor._engine.compiler.expand import expand
from rtensor._engine.compiler.fuse import Group, fuse
from rtensor._engine.compiler.picks import use_picks
from rtensor._engine.compiler.program import Program
from rtensor._engine.compiler.stages import obstacle
from rtensor._engine.compiler.sums import chain_long_sums
from rtensor._engine.core import dtypes
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.passes import optimize
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.parts import Part
from rtensor._engine.passes.views import Views


class Committing(Protocol):
    """What a group needs of a run's transaction."""

    def stage(self, *writes: Callable[[], None]) -> None: ...

    def assign(self, values: Mapping[Operation, Any]) -> None: ...

    def commit(self, native_call: Iterable[int] = ()) -> int: ...


class Compiler(ABC):
    """Compiles the groups of one device."""

    kind: ClassVar[type[Program]]

    @abstractmethod
    def compile_group(self, group: Group, parts: list[Part] | None) -> Callable[..., Any]:
        """A function from `xp` and the group's inputs to a list of its outputs. It times itself into `parts`.

        If the group overwrites variables, the function takes the run's `Committing` after `xp`, and commits it.
        """

    @classmethod
    def obstacle(cls, node: Node) -> str | None:
        return obstacle(cls.kind, node)

    @classmethod
    def reason_not_compiled(cls, node: Node) -> str:
        """Why a node is still there after `compile_groups`."""
        return "a view that NumPy's side reads" if Views([node]).nodes else cls.obstacle(node) or ""

    @classmethod
    def prepared(cls, graph: PlanGraph) -> PlanGraph:
        """The graph in the ops that compile best. Its lists become buffers if all that use them then compile whole."""
        _write_out(graph)
        optimize(graph)
        nodes = list(graph.all_nodes())
        has_lists = any(value.dtype is dtypes.variant for node in nodes for value in node.outputs)
        if has_lists and any(node.is_loop for node in nodes) and (dense := with_dense_lists(graph)):
            optimize(dense)
            if not any(_uses_buffers(node) and cls.obstacle(node) for node in dense.nodes):
                graph = dense
        commit_assignments(graph)
        return graph


def compile_groups(graph: PlanGraph, compiler_of: Callable[[Node], Compiler | None], parts: list[Part] | None) -> None:
    """Replace the nodes that have a compiler by groups, also in the bodies of those that have none."""
    compilers = {node: compiler for node in graph.nodes if (compiler := compiler_of(node))}
    for body in (body for node in graph.nodes if node not in compilers for body in node.bodies):
        compile_groups(body, compiler_of, parts)
    # A timed group returns to Python after each stage, so it could not commit all at once.
    fuse(graph, compilers, lambda compiler, group: compiler.compile_group(group, parts), in_place=parts is None)


def _write_out(graph: PlanGraph) -> None:
    expand(graph)
    use_picks(graph)
    chain_long_sums(graph)
    for body in (body for node in graph.nodes for body in node.bodies):
        _write_out(body)


def _uses_buffers(node: Node) -> bool:
    return any(other.type in ("ListRead", "ListWrite") for other in node.with_inner())


@cpu.quietly
def replay(group: Group, inputs: Sequence[Array]) -> tuple[list[Array], dict[Value, Array]]:
    """Run a group on NumPy, after its code has declined: its outputs, and the new contents of overwritten inputs."""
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
    # All are copied: on NumPy, a loop can hand on the very array of a variable.
    outputs = [np.array(known[value], order="C") for value in group.outputs]
    return outputs, {old: np.array(known[new], order="C") for new, old in group.overwritten.items()}


def assigned_values(group: Group, outputs: Sequence[Any]) -> dict[Operation, Any]:
    return {variable: outputs[place] for variable, place in group.assigned.items()}
