"""`Assert` and the `assert_*` family. One runs only if something depends on it; in eager mode, at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import convert_custom, is_tensor_like
from rtensor._engine.core.counting import COND_OPS, advance, count_captures, uncounted
from rtensor._engine.core.errors import InvalidArgumentError
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, elementary, joining, logic, reductions, shapes
from rtensor._engine.ops.assertions import failure
from rtensor._engine.ops.build import as_integers, convert, create, known_value
from rtensor._engine.ops.dependencies import no_op
from rtensor._engine.ops.elementwise import documented
from rtensor._engine.ops.shape_queries import ensure_shape

_Compare = Callable[[Any, Any], Tensor]


def Assert(condition: Any, data: Sequence[Any], summarize: int | None = None, name: str | None = None) -> Any:
    """An op that fails unless the scalar `condition` holds, and then shows `summarize` entries of each of `data`."""
    with name_scope(name, "Assert", [condition, *data]):
        condition, *data = map(convert_custom, (condition, *data))
        with uncounted():
            op = create("Assert", condition, list(data), T=(), summarize=3 if summarize is None else int(summarize))
        if executing_eagerly():
            return None
        is_literal = [not is_tensor_like(item) for item in (condition, *data)]
        tensors = {x for x, literal in zip(op.inputs, is_literal, strict=True) if not literal}
        advance(is_literal[0])
        count_captures(*tensors)
        is_guarded = any(x.dtype not in (dtypes.string, dtypes.int32) for x in op.inputs[1:])
        count_assert(sum(is_literal[1:]), len(tensors | {op.inputs[0]}), is_guarded)
    return op


def count_assert(literals: int, tensors: int, is_guarded: bool = True) -> None:
    """Count TensorFlow's Assert of so many Python values and distinct tensors, the condition among them."""
    advance(2 * literals)  # it converts them once for their dtypes, and once for the op
    advance(1)  # the Assert
    if is_guarded:  # by a cond, unless all data are strings or int32
        advance(COND_OPS + tensors)
        advance(4)  # a NoOp in the other branch, a result for each, and their Merge


def _label(letter: str, x: Tensor) -> str:
    return f"{letter} = " if executing_eagerly() else f"{letter} ({x.name}) = "


def _assert_all(holds: Tensor, report: list[Any], data: Any, summarize: int | None, message: str | None) -> Any:
    """If the condition is a false constant, it fails while the graph is built."""
    items = [convert(item) for item in [*[message] * (message is not None), *(report if data is None else data)]]
    condition = reductions.reduce_all(holds)
    if (known := known_value(condition)) is not None and not known:
        values = [item._static.value for item in items if item._static.value is not None]
        raise InvalidArgumentError(None, None, failure(values, 3 if summarize is None else summarize))
    return Assert(condition, items, summarize)


def _of_two(op_name: str, sign: str, compare: _Compare) -> Callable[..., Any]:
    def function(
        x: Any,
        y: Any,
        data: Any = None,
        summarize: int | None = None,
        message: str | None = None,
        name: str | None = None,
    ) -> Any:
        with name_scope(name, op_name, [x, y]):
            if x is y and sign == "==":
                return no_op()
            x, y = arithmetic.operands(x, y)
            report = [f"Condition x {sign} y did not hold element-wise:", _label("x", x), x, _label("y", y), y]
            return _assert_all(compare(x, y), report, data, summarize, message)

    return documented(function, op_name, f"Assert that `x {sign} y` holds for every element.")


def _of_one(op_name: str, sign: str, compare: _Compare) -> Callable[..., Any]:
    def function(
        x: Any, data: Any = None, summarize: int | None = None, message: str | None = None, name: str | None = None
    ) -> Any:
        with name_scope(name, op_name, [x]):
            x = convert(x, name="x")
            report = [f"Condition x {sign} 0 did not hold element-wise:", _label("x", x), x]
            return _assert_all(compare(x, 0), report, data, summarize, message)

    return documented(function, op_name, f"Assert that `x {sign} 0` holds for every element.")


assert_equal: Callable[..., Any] = _of_two("assert_equal", "==", logic.equal)
assert_none_equal: Callable[..., Any] = _of_two("assert_none_equal", "!=", logic.not_equal)
assert_less: Callable[..., Any] = _of_two("assert_less", "<", logic.less)
assert_less_equal: Callable[..., Any] = _of_two("assert_less_equal", "<=", logic.less_equal)
assert_greater: Callable[..., Any] = _of_two("assert_greater", ">", logic.greater)
assert_greater_equal: Callable[..., Any] = _of_two("assert_greater_equal", ">=", logic.greater_equal)
assert_negative: Callable[..., Any] = _of_one("assert_negative", "<", logic.less)
assert_non_positive: Callable[..., Any] = _of_one("assert_non_positive", "<=", logic.less_equal)
assert_positive: Callable[..., Any] = _of_one("assert_positive", ">", logic.greater)
assert_non_negative: Callable[..., Any] = _of_one("assert_non_negative", ">=", logic.greater_equal)


def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    data: Any = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Any:
    """Assert that `|x - y| < atol + rtol * |y|` everywhere. Both default to ten times the dtype's epsilon."""
    with name_scope(name, "assert_near", [x, y, rtol, atol]):
        x, y = arithmetic.operands(x, y)
        real = x.dtype.base_dtype.real_dtype
        rtol, atol = (convert(10 * np.finfo(real._numpy).eps if t is None else t, real) for t in (rtol, atol))
        report = ["x and y not equal to tolerance", "rtol = ", rtol, "atol = ", atol]
        holds = elementary.abs(x - y) < atol + rtol * elementary.abs(y)
        return _assert_all(holds, [*report, _label("x", x), x, _label("y", y), y], data, summarize, message)


def _assert_rank(
    x: Any, ranks: Sequence[Any], words: str, compare: _Compare, data: Any, summarize: int | None, message: str | None
) -> Any:
    x, ranks = convert(x, name="x"), [as_integers(rank, "rank") for rank in ranks]
    if any(rank._dims not in (None, ()) for rank in ranks):
        raise ValueError("Rank must be a scalar.")
    complaint = f"Tensor {'' if executing_eagerly() else x.name} must have {words}"
    ranks = [rank if rank._dims == () else ensure_shape(rank, []) for rank in ranks]
    holds = reductions.reduce_any(compare(shapes.rank(x), joining.stack(ranks)))
    if (known := known_value(holds)) is None:
        return _assert_all(holds, [complaint, *ranks, "Received shape: ", shapes.shape(x)], data, summarize, message)
    if not known:
        wanted = ", ".join(str(rank._static.value) for rank in ranks)
        raise ValueError(f"{message or ''}.  {complaint} {wanted}.  Received shape {x.shape}".lstrip(". "))
    return no_op("static_checks_determined_all_ok")


def _of_rank(op_name: str, words: str, compare: _Compare) -> Callable[..., Any]:
    def function(
        x: Any,
        rank: Any,
        data: Any = None,
        summarize: int | None = None,
        message: str | None = None,
        name: str | None = None,
    ) -> Any:
        with name_scope(name, op_name, [x, rank]):
            return _assert_rank(x, [rank], words, compare, data, summarize, message)

    return documented(function, op_name, f"Assert that `x` has {words} `rank`. A known other one is a `ValueError`.")


assert_rank: Callable[..., Any] = _of_rank("assert_rank", "rank", logic.equal)
assert_rank_at_least: Callable[..., Any] = _of_rank("assert_rank_at_least", "rank at least", logic.greater_equal)


def assert_rank_in(
    x: Any,
    ranks: Sequence[Any],
    data: Any = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Any:
    """Like `assert_rank`, for any of these ranks."""
    with name_scope(name, "assert_rank_in", [x, *ranks]):
        return _assert_rank(x, ranks, "rank in", logic.equal, data, summarize, message)


def assert_scalar(tensor: Any, name: str | None = None, message: str | None = None) -> Tensor:
    """`tensor`, or a `ValueError` unless it is known to be a scalar."""
    with name_scope(name, "assert_scalar", [tensor]) as scope:
        x = convert(tensor, name=scope)
    if x._dims != ():
        raise ValueError(f"{message or ''}Expected scalar shape, saw shape: {x.shape}.")
    return x


def assert_type(tensor: Any, tf_type: Any, message: str | None = None, name: str | None = None) -> Any:
    """An op that does nothing, or a `TypeError` now if `tensor` has another dtype."""
    with name_scope(name, "assert_type", [tensor]):
        if (dtype := convert(tensor, name="tensor").dtype) != tf_type:
            raise TypeError(f"{message or ''} The tensor must be of type {tf_type}, but is {dtype.name}.".lstrip())
        return no_op("statically_determined_correct_type")


def assert_integer(x: Any, message: str | None = None, name: str | None = None) -> Any:
    """An op that does nothing, or a `TypeError` now unless `x` has an integer dtype."""
    with name_scope(name, "assert_integer", [x]):
        if not (dtype := convert(x, name="x").dtype).is_integer:
            raise TypeError(f"{message or ''} Expected x to be integer type. Found: {dtype.name}".lstrip())
        return no_op("statically_determined_was_integer")


def assert_same_float_dtype(tensors: Any = None, dtype: Any = None) -> dtypes.DType:
    """The one floating dtype of `tensors` and `dtype`, float32 if there are none, or a `ValueError`."""
    found = {x.dtype.base_dtype for x in nest.flatten(tensors) if x is not None}
    found |= set() if dtype is None else {dtypes.as_dtype(dtype)}
    if len(found) > 1 or not found <= dtypes.FLOAT:
        raise ValueError(f"Expected one floating point type, got {', '.join(sorted(x.name for x in found))}.")
    return found.pop() if found else dtypes.float32


def assert_proper_iterable(values: Any) -> None:
    """Raise `TypeError` unless `values` can be iterated, and is not a tensor, an array or a string."""
    if is_tensor_like(values) or isinstance(values, np.ndarray | str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f'Expected argument "values" to be a "proper" iterable. Found: {type(values)}')


def is_numeric_tensor(tensor: Any) -> bool:
    """Whether this is a tensor of real or complex numbers."""
    return isinstance(tensor, Tensor) and tensor.dtype in dtypes.NUMERIC


def _is_ordered(x: Any, compare: _Compare, name: str) -> Tensor:
    with name_scope(name, values=[x]):
        flat = shapes.reshape(x, [-1])
        return reductions.reduce_all(compare(flat[:-1], flat[1:]))


def is_non_decreasing(x: Any, name: str | None = None) -> Tensor:
    """Whether no element, in row order, is below the one before."""
    return _is_ordered(x, logic.less_equal, name or "is_non_decreasing")


def is_strictly_increasing(x: Any, name: str | None = None) -> Tensor:
    """Whether each element, in row order, is above the one before."""
    return _is_ordered(x, logic.less, name or "is_strictly_increasing")
