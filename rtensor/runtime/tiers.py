"""When a plan is worth compiling.

The choice goes by counts of runs, turns, ops and elements, never by the clock or the state of the cache, so that a
program switches tier at the same step every time, and repeats bit for bit.
"""

import math
import os
from typing import Literal, cast, get_args

from rtensor.core.dims import element_count
from rtensor.passes.graph import Node, PlanGraph

Policy = Literal["auto", "always", "never"]

#: A plan for exact shapes costs about as much to build as this many runs of the general plan.
RUNS_BEFORE_SPECIALIZING = 16

# Rough costs in nanoseconds. Only their ratios matter.
_NUMPY_CALL, _NUMPY_BYTE, _NUMPY_MULTIPLICATION = 1_500, 0.1, 0.02
_NUMPY_SCALAR_CALL = 200
_COMPILE_START, _COMPILE_NODE, _COMPILE_KIND = 120e6, 0.3e6, 8e6
#: With compiling put off until NumPy has taken this many times as long, no program takes over 1.5 times its due.
_PATIENCE = 2


def jit_policy() -> Policy:
    policy = os.environ.get("RTENSOR_JIT", "").strip().lower() or "auto"
    if policy not in get_args(Policy):
        raise ValueError(f"RTENSOR_JIT must be auto, always or never, not {policy!r}.")
    return cast(Policy, policy)


def runs_before_compiling(graph: PlanGraph) -> float:
    """After specializing. The work inside bodies is left aside: it is counted as it is done."""
    return work_before_compiling(graph) / work_of(graph) - RUNS_BEFORE_SPECIALIZING if graph.nodes else math.inf


def work_before_compiling(graph: PlanGraph) -> float:
    nodes = list(graph.all_nodes())
    kinds = {(node.type, *(value.static.rank for value in node.inputs)) for node in nodes}
    return _PATIENCE * (_COMPILE_START + _COMPILE_NODE * len(nodes) + _COMPILE_KIND * len(kinds))


def work_of(graph: PlanGraph) -> float:
    """What one pass over the nodes costs on NumPy."""
    return sum(map(_numpy_cost, graph.nodes))


def _numpy_cost(node: Node) -> float:
    definition, values = node.definition, node.inputs + node.outputs
    if definition.scalar and all(value.dims == () for value in values):
        return _NUMPY_SCALAR_CALL
    if not node.is_checked or (definition.moves_data and not definition.allocates):
        return _NUMPY_CALL
    traffic = sum((element_count(value.dims) or 0) * value.dtype.size for value in values)
    multiplications = definition.multiplications(*(value.dims for value in values)) if definition.multiplications else 0
    return _NUMPY_CALL + _NUMPY_BYTE * traffic + _NUMPY_MULTIPLICATION * multiplications
