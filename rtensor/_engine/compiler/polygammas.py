"""Derivatives of `digamma` whose order is known before the run, as it is in the gradients of `lgamma`."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core.opdef import REGISTRY, OpDef
from rtensor._engine.core.static import Array
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value

#: The series that compiled code sums is too short for higher ones.
_HIGHEST_ORDER = 4


def _on_numpy(xp: Any, x: Array, order: int) -> Any:
    kernel = REGISTRY["Polygamma"].kernel
    assert kernel is not None
    return kernel(xp, np.array(order, x.dtype), x)


def _compiled(m: Any, x: Any, order: int) -> Any:
    return m.polygamma(m.required(~(x < 0), x), order=order)


_OF_ORDER = OpDef("PolygammaOfOrder", ("x",), lambda x, order: x.dims, _on_numpy, scalar=_compiled, allocates=True)


def fix_polygamma_orders(graph: PlanGraph) -> None:
    """Make the order a setting, so that the op has a formula."""

    def replace(node: Node) -> list[Value] | None:
        if node.type != "Polygamma" or not node.is_checked:
            return None
        orders, x = node.inputs
        if orders.static.value is None or x.dims != node.outputs[0].dims:
            return None
        distinct = np.unique(orders.static.value).tolist()
        if len(distinct) != 1 or distinct[0] not in range(_HIGHEST_ORDER + 1):
            return None
        add, order = Builder(graph, node), int(distinct[0])
        return [add(_OF_ORDER, x, order=order) if order else add("Digamma", x)]

    graph.rewrite(replace)
