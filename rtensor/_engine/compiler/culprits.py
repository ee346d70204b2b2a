"""Finding the op that keeps a loop or a branch on NumPy. Most others that stay there only follow from it."""

from __future__ import annotations

from collections.abc import Iterator

from rtensor._engine.compiler.fuse import whole_group
from rtensor._engine.compiler.program import Program
from rtensor._engine.compiler.stages import obstacle
from rtensor._engine.compiler.use_handles import LIST_OPS
from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import is_known
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.split import calls_outside


def culprit(kind: type[Program], node: Node) -> str | None:
    """The name of an op in the node's bodies, and what is wrong with it. Their other ops may have been fused."""
    stuck = dict(_stuck(kind, node, node.is_loop))
    on_lists = [inner for inner in stuck if inner.definition.describe]
    causes = [
        *((inner, reason) for inner, reason in stuck.items() if inner not in on_lists and _has_known_inputs(inner)),
        *((inner, "its shape changes from turn to turn") for inner in _changing_shapes(node)),
        *((inner, "there is no compiled code for this op") for inner in on_lists if inner.type not in LIST_OPS),
        *((inner, "a list has no fixed size, or items of several shapes") for inner in on_lists),
        *stuck.items(),
    ]
    return next((f"{inner.op.name}: {reason}" for inner, reason in causes), None)


def _stuck(kind: type[Program], node: Node, is_in_loop: bool) -> Iterator[tuple[Node, str]]:
    for inner in (inner for body in node.bodies for inner in whole_group(body).nodes):
        if inner.bodies:
            yield from _stuck(kind, inner, is_in_loop or inner.is_loop)
        elif inner.type != "Fused" and (reason := obstacle(kind, inner, is_in_loop)):
            if is_in_loop and calls_outside(inner):
                reason = "it has effects, so Python runs the turns"
            elif not all(is_known(value.dims) for value in inner.outputs):
                reason = "its shape depends on data"
            yield inner, reason


def _has_known_inputs(node: Node) -> bool:
    return bool(node.effects()) or all(is_known(value.dims) for value in node.inputs)


def _changing_shapes(node: Node) -> list[Node]:
    """The ops that make a loop's next state, of a shape that is not fixed. Elementwise ones hand on what they get."""
    makers = [
        result.node
        for loop in node.with_inner()
        if loop.is_loop
        for result in loop.bodies[0].results[1 : 1 + loop.settings["carried"]]
        if result and result.node and result.dtype is not dtypes.variant and not is_known(result.dims)
    ]
    for place, maker in enumerate(makers):
        while maker.definition.scalar and (
            sources := [x.node for x in maker.inputs if x.node and not is_known(x.dims)]
        ):
            maker = makers[place] = sources[0]
    return sorted(makers, key=lambda maker: bool(maker.definition.scalar))
