"""What all metrics share: running totals, and the measure that is read from them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.dtypes import DType, float32
from rtensor._engine.core.scopes import GraphKeys, add_to_collections
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, constants, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.variables.scopes import variable_scope
from rtensor._engine.variables.variable import Variable
from rtensor.nn.weights import broadcast_weights, line_up, without_spare_axis

#: A measure and its update.
Metric = tuple[Any, Any]


def metric_scope(name: str | None, default_name: str, *values: Any) -> variable_scope:
    if executing_eagerly():
        raise RuntimeError(f"tf.metrics.{default_name} is not supported when eager execution is enabled.")
    return variable_scope(name, default_name, values)


def new_total(name: str, shape: Any = (), dtype: DType = float32) -> Variable:
    keys = [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES]
    return Variable(lambda: constants.zeros(shape, dtype), False, keys, name=name)


def paired(labels: Any, predictions: Any) -> tuple[Tensor, Tensor]:
    labels, predictions = line_up(labels, predictions)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions


def weights_for(values: Tensor, weights: Any) -> Any:
    """A float32 weight for each of the float32 values. Those given may have one axis more or less at the end."""
    if weights is None:
        return constants.ones_like(values)
    fitted = without_spare_axis(casts.cast(convert(weights), float32), values)
    if fitted._dims and values.shape.ndims == len(fitted._dims) + 1:
        fitted = shapes.expand_dims(fitted, [-1])
    return broadcast_weights(fitted, values)


def collected(value: Any, update: Any, given: Mapping[str, Any]) -> Metric:
    """Add the two to the collections that a metric's arguments name."""
    for tensor, key in (value, "metrics_collections"), (update, "updates_collections"):
        if given[key]:
            add_to_collections(given[key], tensor)
    return value, update


def measured(
    measure: Callable[..., Any], totals: Sequence[Any], updates: Sequence[Any], given: Mapping[str, Any]
) -> Metric:
    """`measure` takes a name for its result, and then the totals."""
    return collected(measure("value", *totals), measure("update_op", *updates), given)
