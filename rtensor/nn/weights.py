"""Lining up labels, predictions and weights, for losses and metrics."""

from __future__ import annotations

from typing import Any

from rtensor._engine.control.assertions import Assert
from rtensor._engine.control.branches import cond
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.scopes import control_dependencies, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, constants, dependencies, joining, logic, reductions, shapes
from rtensor._engine.ops.build import convert

_RULE = (
    "weights can not be broadcast to values: they must be a scalar, or have the same rank and sizes of 1 or the same."
)


def check_weights(weights: Any, values: Any) -> Any:
    """Refuse weights that would stretch the values, or line up by accident. It returns the op that checks in a run."""
    with name_scope("assert_broadcastable", values=[weights, values]):
        (weights, own_shape, own_rank), (values, shape, rank) = _measure(weights, "weights"), _measure(values, "values")
        own, dims = weights._dims, values._dims
        if own == ():
            return dependencies.no_op("static_scalar_check_success")
        if own is not None and dims is not None:
            pairs = list(zip(own, dims, strict=False))
            if len(own) != len(dims) or any(None not in pair and pair[0] not in (1, pair[1]) for pair in pairs):
                raise ValueError(f"{_RULE} weights.shape={weights.shape}, values.shape={values.shape}.")
            if executing_eagerly() or all(size == 1 or None not in (size, other) for size, other in pairs):
                return dependencies.no_op("static_dims_check_success")
        aligned = joining.concat([own_shape, shape], 0)[:rank]
        fits = logic.equal(own_rank, rank) & reductions.reduce_all(
            logic.equal(aligned, 1) | logic.equal(aligned, shape)
        )
        return Assert(logic.equal(own_rank, 0) | fits, [_RULE, "weights.shape=", own_shape, "values.shape=", shape])


def _measure(value: Any, label: str) -> tuple[Tensor, Tensor, Tensor]:
    with name_scope(label) as scope:
        x = convert(value, name=scope)
        return x, shapes.shape(x, name="shape"), shapes.rank(x, name="rank")


def broadcast_weights(weights: Tensor, values: Tensor) -> Any:
    """A weight for each value."""
    with name_scope("broadcast_weights", values=[weights, values]) as scope:
        if weights.shape.is_fully_defined() and weights._dims == values._dims:
            return weights
        with control_dependencies([check_weights(weights, values)]):
            return arithmetic.multiply(weights, constants.ones_like(values), name=scope)


def without_spare_axis(x: Tensor, other: Tensor, excess: int = 1) -> Any:
    """`x` less its last axis, which must have size 1, if its rank exceeds that of `other` by `excess`."""
    if x._dims is not None and other._dims is not None:
        return shapes.squeeze(x, [-1]) if len(x._dims) - len(other._dims) == excess else x
    if x._dims is not None and x._dims[-1:] not in ((1,), (None,)):
        return x
    return cond(logic.equal(shapes.rank(x) - shapes.rank(other), excess), lambda: shapes.squeeze(x, [-1]), lambda: x)


def line_up(labels: Any, predictions: Any, class_axes: int = 0) -> tuple[Tensor, Tensor]:
    """Drop a last axis of size 1 that only one of the two has."""
    with name_scope("remove_squeezable_dimensions", values=[labels, predictions]):
        predictions, labels = convert(predictions), convert(labels)
        fitted = without_spare_axis(predictions, labels, 1 + class_axes)
        return without_spare_axis(labels, predictions, 1 - class_axes), fitted
