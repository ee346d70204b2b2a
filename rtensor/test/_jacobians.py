"""Checking gradients against finite differences."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.autodiff.gradients import gradients
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.constants import convert_to_tensor, placeholder


def compute_gradient(
    x: Any,
    x_shape: Any,
    y: Tensor,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Any = None,
    extra_feed_dict: Any = None,
) -> Any:
    """The Jacobian of a real `y` by `tf.gradients` and by finite differences, with a row for each element of `x`.

    For a list `x`, a list of such pairs. It runs in the default session.
    """
    if isinstance(x, list):
        inputs = zip(x, x_shape, x_init_value or [None] * len(x), strict=True)
        return [compute_gradient(v, s, y, y_shape, at, delta, init_targets, extra_feed_dict) for v, s, at in inputs]
    for target in init_targets or ():
        target.run()
    start = np.random.random_sample(x_shape) if x_init_value is None else x_init_value
    point = np.reshape(start, x_shape).astype(x.dtype.as_numpy_dtype)
    weights = placeholder(y.dtype, y_shape)
    slope = convert_to_tensor(gradients(y, x, weights, unconnected_gradients="zero")[0])

    def at(tensor: Tensor, feed: dict[Any, Any]) -> Any:
        return np.ravel(tensor.eval({**(extra_feed_dict or {}), x: point, **feed}))

    def units(shape: Any) -> Array:
        return np.eye(int(np.prod(shape))).reshape(-1, *shape)

    exact = [at(slope, {weights: unit}) for unit in units(y_shape)]
    rises = [at(y, {x: point + delta * unit}) - at(y, {x: point - delta * unit}) for unit in units(x_shape)]
    return np.transpose(exact), np.array(rises) / (2 * delta)


def compute_gradient_error(
    x: Any,
    x_shape: Any,
    y: Tensor,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Any = None,
    extra_feed_dict: Any = None,
) -> float:
    """The largest difference between the two Jacobians of `compute_gradient`."""
    found = compute_gradient(x, x_shape, y, y_shape, x_init_value, delta, init_targets, extra_feed_dict)
    return float(np.max([np.abs(exact - rough).max() for exact, rough in (found if isinstance(x, list) else [found])]))
