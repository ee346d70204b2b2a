"""When a plan is worth compiling.

The choice goes by counts of runs, turns, ops and elements, never by the clock or the state of the cache, so that a
program switches tier at the same step every time, and repeats bit for bit.
"""

import math
import os
import warnings
from collections.abc import Iterable
from typing import Literal, cast, get_args

from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import element_count
from rtensor._engine.core.lists import TensorList
from rtensor._engine.passes.graph import Node, PlanGraph
from rtensor._engine.passes.split import calls_outside

Policy = Literal["auto", "always", "never"]

# Rough costs in nanoseconds. Only their ratios matter.
_NUMPY_CALL, _NUMPY_BYTE, _NUMPY_MULTIPLICATION = 1_500, 0.1, 0.02
_NUMPY_SCALAR_CALL, _NUMPY_RANDOM_NUMBER = 200, 10
#: A kernel that is more than one ufunc or a view makes many calls, however small its arrays are.
_NUMPY_KERNEL = 10_000
_ON_ONE_ITEM = ("TensorListGetItem", "TensorListLength", "TensorListResize", "TensorListSetItem")
_SPECIALIZE_NODE = 25_000
_LIST_ITEM, _LIST_PLACE, _TRIFLE = 1_000, 2, 100_000
#: What a journal adds to each call of Python from a compiled loop, and to each run of the loop.
_JOURNAL_CALL, _JOURNAL_RUN = 8_000, 100_000
_COMPILE_START, _COMPILE_NODE, _COMPILE_KIND = 120e6, 0.2e6, 8e6
#: Building a node and planning it for NumPy, which a program has paid by then on any tier.
_BUILD_NODE = 0.2e6
#: The share of kernels that other sizes need anew.
_NEW_KERNELS = 0.25
#: More for each kind of factorisation, solve or special function.
_COMPILE_LONG_KERNEL = 40e6
#: More for each shape of a product or convolution. Beyond so many shapes, most share their kernels.
_COMPILE_PRODUCT, _MOST_PRODUCTS = 20e6, 8
#: For each loop with lists, which is planned a second time and has kernels to read and write them.
_COMPILE_LISTS = 70e6
#: For each entry of a matrix that a loop keeps in registers, of which it has at most so many.
_COMPILE_ENTRY, _MOST_ENTRIES = 0.8e6, 64
#: For each weight in the constant filters of a convolution, which may be transformed at once.
_COMPILE_WEIGHT = 25
#: With compiling put off until NumPy has taken this many times as long, no program takes over 1.5 times its due.
_PATIENCE = 2
#: A step that has seen up to this many sets of feed shapes counts the work of each by itself.
FEW_SHAPES = 3
#: Beside a compiled plan for any shapes, one for exact shapes saves only some calls of NumPy around the loops.
RUNS_ON_SHARED_PLAN = 500


def jit_policy() -> Policy:
    policy = os.environ.get("RTENSOR_JIT", "").strip().lower() or "auto"
    if policy not in get_args(Policy):
        raise ValueError(f"RTENSOR_JIT must be auto, always or never, not {policy!r}.")
    return cast(Policy, policy)


def warn_of_failure(error: Exception) -> None:
    warnings.warn(f"rtensor could not speed up this run, which stays on NumPy: {error!r}", stacklevel=1)


def runs_before_specializing(graph: PlanGraph) -> float:
    """When the general plan has cost as much as building one for exact shapes will: after 2 to about 16 runs."""
    return max(2, _SPECIALIZE_NODE * len(graph.nodes) / max(work_of(graph), _NUMPY_CALL * len(graph.nodes), 1))


def runs_before_compiling(graph: PlanGraph, is_warm: bool = False) -> float:
    """From the first run. The work inside bodies is left aside: it is counted as it is done."""
    return work_before_compiling(graph, is_warm) / work_of(graph) if graph.nodes else math.inf


def work_before_compiling(graph: PlanGraph, is_warm: bool = False, is_body: bool = False) -> float:
    """If it `is_warm`, the same ops have been compiled for other sizes, so that most of their kernels exist."""
    nodes = list(graph.all_nodes())
    kinds = {(node.type, *(value.static.rank for value in node.inputs)) for node in nodes}
    bodies = [graph] if is_body else [body for node in graph.nodes for body in node.bodies]
    costly = {node.type for node in nodes if node.definition.element_cost}
    kernels = _COMPILE_KIND * len(kinds) + _COMPILE_LONG_KERNEL * len(costly) + _unrolling(bodies) + _products(nodes)
    kernels += _COMPILE_LISTS * sum(x.is_loop and any(y.dtype is dtypes.variant for y in x.inputs) for x in nodes)
    filters = (node.inputs[1] for node in nodes if node.type == "Conv2D" and node.inputs[1].is_constant)
    planning = _COMPILE_NODE * len(nodes) + _COMPILE_WEIGHT * sum(element_count(x.dims) or 0 for x in filters)
    if is_warm:
        return _PATIENCE * (planning + _NEW_KERNELS * kernels)
    return _PATIENCE * (_COMPILE_START + planning + kernels) - _BUILD_NODE * len(nodes)


def work_of_entering(inputs: Iterable[object]) -> float:
    """What it costs to hand a loop's lists to compiled code, beyond a trifle. A few turns on long lists cost less."""
    lists = [x for x in inputs if isinstance(x, TensorList)]
    return max(sum(_LIST_ITEM * x.separate_items + _LIST_PLACE * x.length for x in lists) - _TRIFLE, 0)


def work_before_journal(body: PlanGraph) -> float:
    """What a loop that calls Python does on NumPy in each run, before its compiled code is likely to be quicker.

    That is never, if each turn's calls cost more there than the other ops save.
    """
    if any(node.is_loop for node in body.all_nodes()):
        return 0
    calls = sum(calls_outside(node) for node in body.nodes if not node.bodies)
    saved = sum(_numpy_cost(node) for node in body.all_nodes() if not calls_outside(node)) - _JOURNAL_CALL * calls
    return work_of(body) * (_JOURNAL_RUN // saved) if saved > 0 else math.inf


def _unrolling(bodies: Iterable[PlanGraph]) -> float:
    """What it takes to compile the products and solves of small matrices in loops, each of which is written out."""
    inner = (node for body in bodies for node in body.all_nodes())
    on_matrices = (node for node in inner if node.definition.multiplications or node.definition.element_cost)
    return _COMPILE_ENTRY * sum(size for size in map(_largest_input, on_matrices) if size <= _MOST_ENTRIES)


def _products(nodes: Iterable[Node]) -> float:
    """What it takes to compile the products that are too large to be written out."""
    shapes = {(node.type, *(value.dims for value in node.inputs)) for node in nodes if _is_tiled(node)}
    return _COMPILE_PRODUCT * min(len(shapes), _MOST_PRODUCTS)


def _is_tiled(node: Node) -> bool:
    return bool(node.definition.multiplications) and _largest_input(node) > _MOST_ENTRIES


def _largest_input(node: Node) -> float:
    return max(element_count(value.dims) or math.inf for value in node.inputs)


def work_of(graph: PlanGraph) -> float:
    """What one pass over the nodes costs on NumPy."""
    return sum(map(_numpy_cost, graph.nodes))


def _numpy_cost(node: Node) -> float:
    definition, values = node.definition, node.inputs + node.outputs
    if definition.scalar and all(value.dims == () for value in values):
        return _NUMPY_SCALAR_CALL
    if node.type in _ON_ONE_ITEM:
        return 2 * _NUMPY_CALL
    is_one_call = (definition.scalar and not definition.writes) or definition.reshapes or definition.kernel is None
    calls = _NUMPY_CALL if is_one_call else _NUMPY_KERNEL
    if (definition.moves_data and not definition.allocates) or (definition.writes and not definition.scalar):
        return calls  # a view, or a change to a few rows
    sizes = [(element_count(value.dims) or 0) for value in values]
    touched = range(len(node.inputs) if definition.moves_data else 0, len(values))  # a gather reads what it gives
    passes = max(len(node.outputs), 1) if definition.writes else 1  # an optimiser's formula has many steps
    cost = calls + _NUMPY_BYTE * passes * sum(sizes[at] * values[at].dtype.size for at in touched)
    cost += definition.element_cost * sum(sizes)
    if definition.multiplications and node.is_checked:
        cost += _NUMPY_MULTIPLICATION * definition.multiplications(*(value.dims for value in values))
    return cost + _NUMPY_RANDOM_NUMBER * sum(sizes) * ("seed2" in node.settings)
