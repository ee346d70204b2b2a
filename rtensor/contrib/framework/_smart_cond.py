"""Conditions that may be known while the graph is built."""

from collections.abc import Callable
from typing import Any

from rtensor._engine.core.tensor import TensorLike
from rtensor._engine.ops.constants import get_static_value
from rtensor.layers.flags import choose


def smart_constant_value(pred: Any) -> Any:
    """The value of a condition, or `None` if only a run can tell."""
    if isinstance(pred, TensorLike):
        return get_static_value(pred)
    if pred not in (0, 1):
        raise TypeError(f"`pred` must be a Tensor, or a Python bool, or 1 or 0, not {pred!r}.")
    return bool(pred)


def smart_cond(
    pred: Any,
    true_fn: Callable[[], Any] | None = None,
    false_fn: Callable[[], Any] | None = None,
    name: str | None = None,
) -> Any:
    """`tf.cond`, which builds only one branch if `pred` is known."""
    if true_fn is None or false_fn is None:
        raise TypeError("`true_fn` and `false_fn` must be callable.")
    return choose(pred, true_fn, false_fn, name)
