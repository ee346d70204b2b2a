"""The count of floating-point operations of an op."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from rtensor._engine.core.dims import is_known
from rtensor._engine.core.graph import Graph


@dataclass
class OpStats:
    """One statistic. Its value is `None` if the op has none."""

    statistic_type: str
    value: int | None = None

    def __iadd__(self, other: OpStats) -> OpStats:
        if other.statistic_type != self.statistic_type:
            raise ValueError(f"Can't add an OpStat of type {other.statistic_type} to one of {self.statistic_type}.")
        if other.value is not None:
            self.value = (self.value or 0) + other.value
        return self


def get_stats_for_node_def(graph: Graph, node: Any, statistic_type: str) -> OpStats:
    """Only products and convolutions have "flops": a multiplication and an addition for each of their terms."""
    op = graph.get_operation_by_name(node.name)
    count = op._definition.multiplications
    if statistic_type != "flops" or count is None:
        return OpStats(statistic_type)
    shapes: list[Any] = [x._dims for x in (*op.inputs, *op.outputs)]
    if not all(map(is_known, shapes)):
        raise ValueError(f"The flops of {op.name} need its shapes to be fully defined, but they are {shapes}.")
    return OpStats(statistic_type, 2 * count(*shapes))
