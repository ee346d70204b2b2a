"""Sparse updates in place. It is the last pass, for a whole run's graph on either tier."""

import dataclasses
from typing import Any

from rtensor._engine.core.opdef import OpDef
from rtensor._engine.ops.scatter import Patching
from rtensor._engine.passes.graph import PlanGraph, Value
from rtensor._engine.passes.overwriting import overwritable


def patch_in_place(graph: PlanGraph) -> None:
    """Change a few rows of a variable without copying the rest, as a step on a table of embeddings does.

    The op stays where it is, but only checks and computes. The rows are written when the run commits.
    """
    candidates = [node for node in graph.nodes if isinstance(node.definition.kernel, Patching)]
    if not candidates:
        return
    free = overwritable(graph, candidates)
    replaced: dict[Value, Value] = {}
    for node in candidates:
        if all(new in free for new in node.outputs):
            node.definition = _preparing(node.definition)
            graph.patches += node.outputs
            replaced.update((new, free[new]) for new in node.outputs)
    graph.replace_exits(replaced)


def _preparing(definition: OpDef) -> OpDef:
    """The record, with patches where its outputs were."""
    patching = definition.kernel
    assert isinstance(patching, Patching)

    def kernel(*arguments: Any, **attrs: Any) -> Any:
        patches = patching.prepare(*arguments, **attrs)
        return patches if definition.returns_list else patches[0]

    return dataclasses.replace(definition, kernel=kernel)
