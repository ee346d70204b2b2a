"""`gradient_checker_v2`: the Jacobians of a function, where `tf.test` has those of a tensor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.autodiff.tape import GradientTape
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.static import Array
from rtensor._engine.ops.constants import convert_to_tensor, placeholder
from rtensor.test import compute_gradient as jacobians_of_tensor


def compute_gradient(f: Callable[..., Any], x: list[Any], delta: float = 1e-3) -> tuple[Any, Any]:
    """The exact Jacobians of `f(*x)` and the numeric ones, with a row for each element of an argument."""
    if not isinstance(x, list):
        raise ValueError(f"x must be a list of the arguments of f, not {x!r}.")
    tensors = list(map(convert_to_tensor, x))
    if executing_eagerly():
        pairs = [_eager_jacobians(f, tensors, index, delta) for index in range(len(x))]
    else:
        feed = {placeholder(tensor.dtype, tensor.shape): tensor.eval() for tensor in tensors}
        y = f(*feed)
        sizes = np.shape(y.eval(feed))
        pairs = [jacobians_of_tensor(v, np.shape(at), y, sizes, at, delta, None, feed) for v, at in feed.items()]
    return tuple(exact for exact, _ in pairs), tuple(rough for _, rough in pairs)


def _eager_jacobians(f: Callable[..., Any], arguments: list[Any], index: int, delta: float) -> tuple[Array, Array]:
    def at(value: Any) -> Any:
        return f(*arguments[:index], convert_to_tensor(value), *arguments[index + 1 :])

    def units(like: Any) -> Array:
        return np.eye(np.size(like), dtype=like.dtype).reshape(-1, *np.shape(like))

    x, point = arguments[index], arguments[index].numpy()
    with GradientTape(persistent=True) as tape:
        tape.watch(x)
        y = at(x)
    slopes = (tape.gradient(y, x, convert_to_tensor(unit), "zero") for unit in units(y.numpy()))
    exact: list[Array] = [np.ravel(convert_to_tensor(slope)) for slope in slopes]
    rises = [np.ravel(at(point + delta * unit) - at(point - delta * unit)) for unit in units(point)]
    return np.transpose(exact), np.array(rises) / (2 * delta)


def max_error(grad1: Sequence[Array], grad2: Sequence[Array]) -> Any:
    """The largest difference between two lists of Jacobians."""
    return np.max([np.abs(a - b).max(initial=0) for a, b in zip(grad1, grad2, strict=True)], initial=0)
