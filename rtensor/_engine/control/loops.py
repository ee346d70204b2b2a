"""`while_loop`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.control import _structures, owners
from rtensor._engine.control.branches import predicate
from rtensor._engine.control.tensor_array import TensorArray
from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.body import Body
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import convert_custom
from rtensor._engine.core.counting import advance, count_captures, count_op, uncounted
from rtensor._engine.core.dims import Dims, loosen, show
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import control_dependencies, name_scope
from rtensor._engine.core.shape import as_dims
from rtensor._engine.core.specs import TensorSpec
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, logic
from rtensor._engine.ops.build import convert, operand
from rtensor._engine.ops.dependencies import identity, stop_gradient
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.sparse_tensor import SparseTensor

_MISMATCH = "The body's result differs from the loop variables"


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    """Replace `loop_vars` by `body(*loop_vars)` while `cond(*loop_vars)` holds, and return the last of them.

    A variable keeps its shape, unless `shape_invariants` gives a looser one. A lone variable comes back bare, unless
    `return_same_structure`. `parallel_iterations` and `swap_memory` are only hints.
    """
    if not isinstance(loop_vars, list | tuple):
        raise TypeError(f"loop_vars must be a list or a tuple, not {loop_vars!r}.")
    if not loop_vars:
        raise ValueError("No loop variables provided.")
    if not (callable(cond) and callable(body)):
        raise TypeError("cond and body must be callable.")
    _check_hint(parallel_iterations)
    with name_scope(name, "while", [*nest.flatten(loop_vars), maximum_iterations]) as scope:
        limit = None if maximum_iterations is None else convert(maximum_iterations, name="maximum_iterations")
        if limit is not None and limit._dims not in (None, ()):
            raise ValueError(f"maximum_iterations must be a scalar, but has shape {limit.shape}.")
        if executing_eagerly():
            return _run_eagerly(cond, body, loop_vars, limit)
        result = _build(cond, body, loop_vars, scope, shape_invariants, limit, limit, back_prop, parallel_iterations)
    if limit is not None:
        return result[0] if len(loop_vars) == 1 and not return_same_structure else result
    return result[0] if len(nest.flatten(result)) == 1 and not return_same_structure else result


def bounded_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    variables: Sequence[Any],
    bound: Any,
    back_prop: bool = True,
    parallel_iterations: int = 10,
) -> Any:
    """A loop of several variables that `cond` ends within `bound` iterations.

    It is counted as TensorFlow's loop with that `maximum_iterations`, but spends no time on testing the bound.
    """
    _check_hint(parallel_iterations)
    if executing_eagerly():
        return _run_eagerly(cond, body, variables, None)
    with name_scope("while", values=nest.flatten(variables)) as scope:
        if not isinstance(bound, Tensor):
            advance(1)  # TensorFlow makes a constant of it outside the loop, and brings that in
        return _build(cond, body, variables, scope, None, None, bound, back_prop, parallel_iterations)


def _check_hint(parallel_iterations: int) -> None:
    if parallel_iterations < 1:
        raise TypeError("parallel_iterations must be a positive integer.")


def _as_variables(returned: Any, variables: Sequence[Any]) -> Any:
    """The body's result as a sequence of variables. A lone one may come bare."""
    if not isinstance(returned, list | tuple):
        return [returned]
    is_bare = len(variables) == 1 and isinstance(variables[0], list | tuple) and len(returned) != 1
    return [returned] if is_bare else returned


def _run_eagerly(cond: Callable[..., Any], body: Callable[..., Any], variables: Any, limit: Any) -> Any:
    state, iterations = nest.map_structure(_structures.as_leaf, variables), 0
    is_bare = limit is not None  # a lone variable comes back as the body gives it, bare or in a list
    while (limit is None or iterations < int(limit)) and convert_custom(cond(*state)):
        returned = body(*state)
        state = nest.map_structure(_structures.as_leaf, listed := _as_variables(returned, variables))
        is_bare = listed is not returned
        iterations += 1
        _structures.aligned(variables, state, _MISMATCH)
    return state[0] if is_bare and len(variables) == 1 else state


def _build(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    variables: Any,
    scope: str,
    invariants: Any,
    limit: Tensor | None,
    counted_limit: Any,
    back_prop: bool,
    parallel_iterations: int,
) -> Any:
    leaves = list(map(_structures.as_leaf, nest.flatten(variables)))
    with uncounted():
        start = [convert(0, name="iteration_counter"), *_structures.all_parts(leaves)]
    shapes = [(), *_invariants(variables, leaves, invariants)]
    has_counter = counted_limit is not None  # ours always has one
    carried = len(start) if has_counter else len(start) - 1

    def arguments(block: Body, label: str) -> tuple[Tensor, Any]:
        names = ["turn", *[label] * len(start)]
        with uncounted():
            iteration, *parts = map(owners.add_argument, [block] * len(start), [x.dtype for x in start], shapes, names)
        return iteration, nest.pack_sequence_as(variables, _structures.rebuilt(leaves, parts))

    test, step = owners.new_body(), owners.new_body()
    test.is_loop = step.is_loop = True
    step.captured = test.captured
    if has_counter:
        count_op()  # the counter's 0
    count_captures(*start[1:])
    advance(2 * carried)  # an Enter and a Merge for each variable
    with owners.inside(test):
        iteration, values = arguments(test, "Merge")
        if has_counter:
            count_op(iteration, counted_limit)  # Less
        holds = cond(*values)
        holds = predicate(holds[0] if isinstance(holds, list | tuple) and len(holds) == 1 else holds, "cond's result")
        if has_counter:
            count_op(iteration, holds)  # LogicalAnd
        count_op(iteration if has_counter else holds)  # LoopCond
        with uncounted():
            if limit is not None:
                holds = logic.logical_and(casts.cast(iteration, limit.dtype.base_dtype) < limit, holds)
            owners.add_results(test, [holds], "LoopCond")
    with owners.inside(step):
        advance(2 * carried)  # a Switch and an Identity for each variable
        iteration, values = arguments(step, "Identity")
        if has_counter:
            count_op(iteration, 1)  # its next value
        returned = _as_variables(body(*values), variables)
        parts = _structures.all_parts(map(_next_value, leaves, _structures.aligned(variables, returned, _MISMATCH)))
        for part in [iteration, *parts][-carried:]:
            count_op(part)  # NextIteration
        with uncounted():
            owners.add_results(step, [iteration + 1, *parts], "NextIteration")
    for first, later, dims in zip(start[1:], parts, shapes[1:], strict=True):
        if loosen(dims, later._dims) != dims:
            raise ValueError(
                f"Input tensor '{first.name}' enters the loop with shape {show(dims)}, but has shape "
                f"{show(later._dims)} after one iteration. To let the shape vary, give a looser one in "
                "shape_invariants. If it does not vary, use set_shape in the body."
            )

    with uncounted():
        op = owners.close_loop(start, test, step, scope, parallel_iterations=int(parallel_iterations))
        counter, *outputs = op.outputs if back_prop else map(stop_gradient, op.outputs)
        if limit is not None:
            identity(counter, "Exit")  # so that the others have TensorFlow's names
        exits = [identity(output, "Exit") for output in outputs]
    advance(carried)  # an Exit for each variable
    results = nest.pack_sequence_as(variables, _structures.rebuilt(leaves, exits))
    return nest.pack_sequence_as(returned, _structures.aligned(returned, results, _MISMATCH))


def _next_value(before: Any, value: Any) -> Any:
    if value is None:
        raise ValueError("The body returned None for a loop variable.")
    if isinstance(value, Operation):
        with control_dependencies([value]):
            value = identity(True)
    is_plain = isinstance(before, Tensor) and not isinstance(value, TensorArray)
    value = operand(value, before.dtype.base_dtype) if is_plain else _structures.as_leaf(value)
    if (old := _structures.kind_of(before)) != (new := _structures.kind_of(value)):
        raise TypeError(f"A loop variable enters the loop as {old}, but is {new} after one iteration. Use tf.cast.")
    return value


def _invariants(variables: Any, leaves: Sequence[Any], invariants: Any) -> list[Dims]:
    """The shape that each tensor of the loop variables has in every iteration."""
    if invariants is None:
        given = list(map(_own_invariant, leaves))
    else:
        listed = invariants if isinstance(invariants, list | tuple) else [invariants]
        given = _structures.aligned(variables, listed, "shape_invariants differs from loop_vars", is_shallow=True)
    shapes: list[Dims] = []
    for leaf, shape in zip(leaves, given, strict=True):
        first, *others = _structures.parts_of(leaf)
        if _structures.is_ragged(leaf):  # its rows may change in number and in length
            shapes += [first._dims and (None, *first._dims[1:]), *[(None,)] * len(others)]
            continue
        if isinstance(leaf, SparseTensor):
            first = leaf.dense_shape
        dims = () if first.dtype is dtypes.variant else as_dims(shape.shape if isinstance(shape, TensorSpec) else shape)
        if loosen(dims, first._dims) != dims:
            raise ValueError(
                f"The shape invariant {show(dims)} does not cover '{first.name}', which has shape {show(first._dims)}."
            )
        if isinstance(leaf, IndexedSlices):
            shapes += [dims, dims[:1] if dims else (None,), *(x._dims for x in others[1:])]
        elif isinstance(leaf, SparseTensor):
            rank = dims[0] if dims else None
            shapes += [(None, rank), (None,), (rank,)]
        else:
            shapes.append(dims)
    return shapes


def _own_invariant(leaf: Any) -> Any:
    """That of a sparse tensor is the shape of its `dense_shape`."""
    if isinstance(leaf, SparseTensor):
        return leaf.dense_shape.shape
    return None if isinstance(leaf, TensorArray) else _structures.parts_of(leaf)[0].shape
