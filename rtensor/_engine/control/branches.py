"""`cond`, `case` and `switch_case`. Each function is called once, and only the ops that it makes are lazy."""

from __future__ import annotations

import functools
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rtensor._engine.control import _structures, owners
from rtensor._engine.control.assertions import Assert, count_assert
from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import convert_custom
from rtensor._engine.core.counting import COND_OPS, advance, count_captures, count_op, uncounted
from rtensor._engine.core.dims import element_count
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import control_dependencies, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, joining, logic, reductions, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.ops.indexed_slices import IndexedSlices

_Branch = Callable[[], Any]


def cond(
    pred: Any,
    true_fn: _Branch | None = None,
    false_fn: _Branch | None = None,
    strict: bool = False,
    name: str | None = None,
    fn1: _Branch | None = None,
    fn2: _Branch | None = None,
) -> Any:
    """The result of `true_fn()` if `pred` holds, else that of `false_fn()`.

    Both give the same structure and dtypes. Unless `strict`, a list or tuple of one item is unwrapped.
    """
    if (fn1 is not None and true_fn is not None) or (fn2 is not None and false_fn is not None):
        raise TypeError("cond got a branch twice: fn1 and fn2 are the older names of true_fn and false_fn.")
    functions: list[Any] = [true_fn if fn1 is None else fn1, false_fn if fn2 is None else fn2]
    _check_callable(dict(zip(("true_fn", "false_fn"), functions, strict=True)))
    if executing_eagerly():
        return _unwrapped(functions[0 if convert_custom(pred) else 1](), strict)
    if isinstance(pred, bool):
        raise TypeError("pred must not be a Python bool. Use an if statement, or tf.constant(pred).")
    with name_scope(name, "cond", [pred]) as scope:
        pred = predicate(pred, "pred")
        return _choose(pred, functions, [pred], strict, scope, "Merge")


def case(
    pred_fn_pairs: Any,
    default: _Branch | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str | None = "case",
) -> Any:
    """The result of the first function whose predicate holds, or else of `default`.

    It is an error if none holds and there is no default, or if several hold and they are to be `exclusive`.
    """
    pairs = _pairs(pred_fn_pairs, exclusive)
    functions = [function for _, function in pairs] + [default] * (default is not None)
    if not functions:
        raise ValueError("tf.case needs a pair or a default.")
    _check_callable({f"The function of case {number}": function for number, function in enumerate(functions)})
    with name_scope(name, "case", [pred for pred, _ in pairs]):
        preds = [predicate(pred, "pred") for pred, _ in pairs]
        with uncounted():
            first = _first_true(preds, exclusive, has_default=default is not None)
        if executing_eagerly():
            return _unwrapped(functions[int(first)](), strict)  # type: ignore[call-overload]
        tested = preds[: len(functions) - 1]
        if exclusive:
            _count_limit_check(tested)
        if default is None:
            functions[-1] = functools.partial(_as_default, functions[-1], preds)
        with name_scope("cond") as scope:
            return _choose(first, functions, tested, strict, scope, "Merge")


def _first_true(preds: Sequence[Tensor], exclusive: bool, has_default: bool) -> Tensor:
    """The position of the first predicate that holds, or else their number."""
    holds, numbers = joining.stack([*(shapes.reshape(pred, []) for pred in preds), True]), list(range(len(preds) + 1))
    count, checks = reductions.reduce_sum(casts.cast(holds, dtypes.int32)) - 1, []
    if exclusive:
        checks.append(Assert(count <= 1, ["Input error: exclusive=True: more than 1 conditions hold:", count]))
    if not has_default:
        checks.append(Assert(count > 0, ["Input error: None of conditions evaluated as True, with no default."]))
    with control_dependencies(checks):
        return reductions.reduce_min(logic.where(holds, numbers, numbers[-1:] * len(numbers)))


def _count_limit_check(preds: Sequence[Tensor]) -> None:
    """Count TensorFlow's assertion that at most so many of the predicates hold."""
    count_op(*preds)  # their stack
    advance(5)  # a cast, a sum with its axes, and a comparison with the limit
    count_assert(literals=1, tensors=2)


def _as_default(function: _Branch, preds: Sequence[Tensor]) -> Any:
    """Call the last function of a `case` with no default. TensorFlow first asserts that only its predicate holds."""
    count_op(*preds)  # their stack, for the message
    _count_limit_check(preds[:-1])
    count_assert(literals=1, tensors=2)
    return function()


def _pairs(given: Any, exclusive: bool) -> list[tuple[Any, Any]]:
    if isinstance(given, Mapping):
        if executing_eagerly() and not (exclusive or isinstance(given, OrderedDict)):
            raise ValueError("Unordered dictionaries are not supported for pred_fn_pairs unless exclusive=True.")
        is_ordered = executing_eagerly() or isinstance(given, OrderedDict)
        return list(given.items()) if is_ordered else sorted(given.items(), key=lambda pair: pair[0].name)
    if not isinstance(given, list | tuple) or not all(isinstance(x, list | tuple) and len(x) == 2 for x in given):
        raise TypeError("pred_fn_pairs must be a dictionary, or a list of pairs of a predicate and a function.")
    return [(pred, function) for pred, function in given]


def switch_case(
    branch_index: Any, branch_fns: Any, default: _Branch | None = None, name: str | None = "switch_case"
) -> Any:
    """The result of function number `branch_index`. Out of range, that of `default`, or else of the last."""
    items: list[Any] = list(branch_fns.items() if isinstance(branch_fns, Mapping) else branch_fns)
    if not items:
        raise ValueError("Must provide at least one item in branch_fns.")
    numbered: dict[int, Any] = dict(enumerate(items) if all(map(callable, items)) else items)
    if set(numbered) != set(range(len(items))):
        raise ValueError(f"The branch indices must be 0 to {len(items) - 1}, each once, but are {list(numbered)}.")
    functions = [numbered[number] for number in range(len(items))] + [default] * (default is not None)
    _check_callable({f"The function of branch {number}": function for number, function in enumerate(functions)})
    branch_index = convert_custom(branch_index)
    if not (isinstance(branch_index, Tensor) and branch_index.dtype.is_integer):
        raise TypeError(f"branch_index must be a tensor of integers, not {branch_index!r}.")
    if executing_eagerly():
        number = int(branch_index)  # type: ignore[call-overload]
        return functions[number if 0 <= number < len(functions) else -1]()
    with name_scope(name, "case", [branch_index]), name_scope("indexed_case") as scope:
        index = casts.cast(_single(branch_index, "branch_index"), dtypes.int32)
        return _choose(index, functions, [], True, scope, "Identity")


def predicate(value: Any, label: str) -> Tensor:
    tensor = convert(value)
    if not tensor.dtype.is_bool:
        raise TypeError(f"{label} must be of type bool, not {tensor.dtype.name}.")
    return _single(tensor, label)


def _single(tensor: Tensor, label: str) -> Tensor:
    if element_count(tensor._dims) not in (None, 1):
        raise ValueError(f"{label} must be a scalar, but has shape {tensor.shape}. To choose by element, use tf.where.")
    return tensor


def _check_callable(functions: Mapping[str, Any]) -> None:
    for label, function in functions.items():
        if not callable(function):
            raise TypeError(f"{label} must be callable, not {function!r}. Wrap it in a lambda.")


def _unwrapped(result: Any, strict: bool) -> Any:
    return result[0] if not strict and isinstance(result, list | tuple) and len(result) == 1 else result


def _choose(
    selector: Tensor, functions: Sequence[Any], preds: Sequence[Tensor], strict: bool, scope: str, name: str
) -> Any:
    """The result of the function that `selector` picks.

    It is counted as TensorFlow's chain of conds on `preds`, each of which lies in the false branch of the one before.
    """
    branches, structures = [], []
    false_branches: list[set[Any]] = []
    for number, function in enumerate(functions):
        branch = owners.new_body()
        branch.captured = list(false_branches)
        branches.append(branch)
        with owners.inside(branch):
            if number < len(preds):
                count_captures(preds[number])
                advance(COND_OPS)
                branch.captured = [*false_branches, set()]
                false_branches.append(set())
            if (result := function()) is None:
                raise ValueError("Each branch must have a return value. One that only acts can return tf.no_op().")
            structures.append(nest.map_structure(lambda x: _as_result(x, selector), _unwrapped(result, strict)))
            count_captures(*_structures.all_parts(nest.flatten(structures[-1])))
    rows = [_structures.aligned(structures[0], other, "The branches' results differ") for other in structures]
    for number, column in enumerate(zip(*rows, strict=True)):
        kinds = dict.fromkeys(map(_structures.kind_of, column))
        in_common = _with_wide_indices if all(isinstance(x, IndexedSlices) for x in column) else convert
        for branch, row in zip(branches, rows, strict=True):
            if len(kinds) > 1 and isinstance(row[number], IndexedSlices):
                with owners.inside(branch):
                    row[number] = in_common(row[number])
        if len(kinds := dict.fromkeys(_structures.kind_of(row[number]) for row in rows)) > 1:
            raise ValueError(f"Outputs of the branches must have the same type, but are {' and '.join(kinds)}.")
    with uncounted():
        for branch, row in zip(branches, rows, strict=True):
            owners.add_results(branch, _structures.all_parts(row))
        outputs = [identity(output, name) for output in owners.close_branches(selector, branches, scope).outputs]
    advance(len(outputs) * len(preds))  # each cond has a Merge for each result
    return nest.pack_sequence_as(structures[0], _structures.rebuilt(rows[0], outputs))


def _with_wide_indices(x: IndexedSlices) -> IndexedSlices:
    shape = None if x.dense_shape is None else casts.cast(x.dense_shape, dtypes.int64)
    return IndexedSlices(x.values, casts.cast(x.indices, dtypes.int64), shape)


def _as_result(value: Any, selector: Tensor) -> Any:
    """An op becomes a boolean that waits for it."""
    if not isinstance(value, Operation):
        return None if value is None else _structures.as_leaf(value)
    advance(1)
    with control_dependencies([value]), uncounted():
        return identity(selector if selector.dtype.is_bool else True, "control_dependency")
