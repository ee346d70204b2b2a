"""Assignments as updates in place, so that one native call makes all the changes of a step."""

from rtensor._engine.compiler.transfers import COPY
from rtensor._engine.core.dims import is_known
from rtensor._engine.core.opdef import OpDef, ref
from rtensor._engine.ops.shape_rules import first_shape
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value

_OVERWRITE = OpDef(
    "Overwrite", (ref("old"), "new"), first_shape, lambda xp, old, new: new, scalar=lambda m, old, new: new
)


def _runs_last(update: Node) -> bool:
    return bool(update.definition.scalar) or update.type.startswith("Scatter")


def commit_assignments(graph: PlanGraph) -> None:
    """Beside updates such as Adam's, write what is assigned, such as its powers of beta, over the old value too.

    That saves making a new array for each, and on a GPU keeps their addresses the same from step to step.
    """
    updates = {node for node in graph.nodes if node.definition.writes and _runs_last(node)}
    stored = {read.variable: read.value for read in graph.reads if read.fallback is None}
    assigned = {
        variable: old
        for variable, new in graph.writes.items()
        if updates and (old := stored.get(variable)) and is_known(old.dims) and old.dims == new.dims
        if not (new.node and new.node.definition.writes)
    }
    overwritten, copies = set(assigned.values()), dict[Value, Value]()

    def copy_before_overwriting(node: Node) -> None:
        """An update runs last, when the old value may be gone."""
        for index, value in enumerate(node.inputs if node in updates else ()):
            if value in overwritten:
                if value not in copies:
                    copies[value] = Builder(graph, node)(COPY, value, dtype=value.dtype)
                node.inputs[index] = copies[value]

    graph.rewrite(copy_before_overwriting)
    for variable, old in assigned.items():
        [graph.writes[variable]] = graph.add(_OVERWRITE, [old, graph.writes[variable]], {}, [old.dtype], variable)
