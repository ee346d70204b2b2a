"""Control flow over lists of tensors, with functions from `Defun` or any other callables."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.control.assertions import Assert
from rtensor._engine.control.branches import cond as choose
from rtensor._engine.control.branches import switch_case
from rtensor._engine.control.loops import while_loop
from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import control_dependencies, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import elementary, logic
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.dependencies import identity_n

_Function = Callable[..., Any]


def _results(function: _Function, *arguments: Any) -> list[Any]:
    found = function(*arguments)
    return [] if found is None else list(found) if isinstance(found, list | tuple) else [found]


def _truth(value: Any) -> Tensor:
    """A number is true unless it is 0."""
    return cast(convert(value), dtypes.bool)


def If(
    cond: Any, inputs: Sequence[Any], then_branch: _Function, else_branch: _Function, name: str | None = None
) -> Any:
    return choose(
        _truth(cond), lambda: _results(then_branch, *inputs), lambda: _results(else_branch, *inputs), True, name
    )


def case(
    branch_index: Any,
    input: Sequence[Any],
    Tout: Any,
    branches: Sequence[_Function],
    output_shapes: Any = (),
    name: str | None = None,
) -> Any:
    """The results of one of `branches`, or for an index out of range of the last. They tell their dtypes themselves."""
    functions = [functools.partial(_results, branch, *input) for branch in branches]
    with name_scope(name, "Case") as scope:
        results = switch_case(convert(branch_index), functions)
    return identity_n(results, scope)


def While(input_: Sequence[Any], cond: _Function, body: _Function, name: str | None = None, hostmem: Any = None) -> Any:
    return while_loop(
        lambda *state: _truth(cond(*state)), lambda *state: _results(body, *state), list(input_), [None] * len(input_),
        name=name, return_same_structure=True,
    )  # fmt: skip


def For(
    start: Any,
    limit: Any,
    delta: Any,
    inputs: Sequence[Any],
    body: _Function,
    name: str | None = None,
    hostmem: Any = None,
    rewrite_with_while: bool | None = None,
) -> Any:
    """Replace the inputs by `body(i, *inputs)` for each `i` of a range."""
    with name_scope(name, "For", [start, limit, delta]):
        start, limit, delta = (convert(x, dtypes.int32) for x in (start, limit, delta))
        direction = elementary.sign(delta)
        ends = logic.equal(start, limit) | logic.equal(elementary.sign(limit - start), direction)

        def step(i: Tensor, *state: Tensor) -> list[Any]:
            results = _results(body, i, *state)
            with control_dependencies(effects := [x for x in results if isinstance(x, Operation)]):
                return [i + delta, *(x for x in results if x not in effects)]

        with control_dependencies([Assert(ends, ["Invalid start/limit/delta:", start, limit, delta])]):
            return While([start, *inputs], lambda i, *state: (limit - i) * direction > 0, step)[1:]


def partitioned_call(
    args: Sequence[Any],
    f: _Function,
    tout: Any = None,
    executing_eagerly: Any = None,
    config: Any = None,
    executor_type: Any = None,
) -> Any:
    """The list of the results of `f(*args)`, or its op if it has none. The ops keep the devices that they ask for."""
    results = _results(f, *args)
    return results[0] if results and isinstance(results[0], Operation) else results


def cond_v2(pred: Any, true_fn: Callable[[], Any], false_fn: Callable[[], Any], name: str = "cond") -> Any:
    """rtensor has one kind of `cond`."""
    return choose(pred, true_fn, false_fn, strict=True, name=name)


def while_v2(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    maximum_iterations: Any = None,
    name: str | None = None,
    return_same_structure: bool = True,
    back_prop: bool = True,
) -> Any:
    """rtensor has one kind of loop. This spelling unpacks the result only if that is one tensor in all."""
    results = while_loop(
        cond, body, loop_vars, shape_invariants, parallel_iterations, back_prop, False, name, maximum_iterations, True
    )
    leaves = nest.flatten(results)
    return leaves[0] if len(leaves) == 1 and not return_same_structure else results
