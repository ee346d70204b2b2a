"""What can be worked out about a tensor while the graph is built, and the branches that this decides."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._engine.control.assertions import Assert
from rtensor._engine.core import dtypes
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import control_dependencies, name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, joining, reductions
from rtensor._engine.ops.constants import get_static_value


def constant_value_as_shape(tensor: Tensor) -> TensorShape:
    """The shape that a vector of sizes describes, as far as it is known. A size of -1 is unknown."""
    known = get_static_value(tensor, partial=True)
    if known is None:
        rank = tensor.shape.with_rank(1).num_elements()
        return TensorShape(None if rank is None else [None] * rank)
    if known.ndim == 0:
        return TensorShape(None)
    return TensorShape([None if size is None or size < 0 else size for size in known.tolist()])


def try_evaluate_constant(graph: Graph, output: Tensor) -> Any:
    """The value, or `None`. Small constants are folded as their ops are made, so there is nothing more to try."""
    return get_static_value(output)


def case_helper(
    cond_fn: Callable[..., Any],
    pred_fn_pairs: Any,
    default: Callable[[], Any] | None,
    exclusive: bool,
    name: str | None,
    allow_python_preds: bool = False,
    **cond_kwargs: Any,
) -> Any:
    """`tf.case`, as a chain of calls of `cond_fn`, which may settle a predicate at once."""
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, dict) else pred_fn_pairs)
    if not allow_python_preds and any(isinstance(pred, bool) for pred, _ in pairs):
        raise TypeError("pred must be a Tensor, not a Python bool.")

    def count() -> Tensor:
        return reductions.reduce_sum(casts.cast(joining.stack([pred for pred, _ in pairs]), dtypes.int32))

    def chain(rest: list[Any]) -> Any:
        if not rest and default is not None:
            return default()
        (pred, function), *later = rest
        if later or default is not None:
            return cond_fn(pred, function, lambda: chain(later), **cond_kwargs)
        with control_dependencies([Assert(pred, ["Input error: None of conditions evaluated as True."])]):
            return function()

    with name_scope(name, "case"):
        checks = [Assert(count() <= 1, ["Input error: more than 1 conditions hold."])] if exclusive and pairs else []
        with control_dependencies(checks):
            return chain(pairs)
