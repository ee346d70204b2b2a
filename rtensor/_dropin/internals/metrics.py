"""The helpers of `metrics_impl` and `confusion_matrix`, on which libraries write metrics of their own."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.scopes import GraphKeys, add_to_collections, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, constants, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.variables.variable import Variable
from rtensor.math import confusion_matrix as _confusion_matrix
from rtensor.nn.weights import line_up, without_spare_axis


def metric_variable(shape: Any, dtype: Any, validate_shape: bool = True, name: str | None = None) -> Variable:
    """A local variable of zeros."""
    keys = [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES]
    return Variable(lambda: constants.zeros(shape, dtype), False, keys, validate_shape, name=name)


def remove_squeezable_dimensions(
    labels: Any, predictions: Any, expected_rank_diff: int = 0, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """Drop a last axis of size 1 that only one of the two has."""
    with name_scope(name or "squeeze"):
        return line_up(labels, predictions, expected_rank_diff)


def line_up_with_weights(predictions: Any, labels: Any, weights: Any) -> tuple[Any, Any, Any]:
    """`remove_squeezable_dimensions`, and weights that get or lose such an axis. Labels or weights may be `None`."""
    predictions = convert(predictions)
    if labels is not None:
        labels, predictions = line_up(labels, predictions)
        predictions.shape.assert_is_compatible_with(labels.shape)
    if weights is not None and (weights := convert(weights))._dims != ():
        weights = without_spare_axis(weights, predictions)
        if weights._dims and predictions.shape.ndims == len(weights._dims) + 1:
            weights = shapes.expand_dims(weights, -1)
    return predictions, labels, weights


def safe_scalar_div(numerator: Any, denominator: Any, name: str | None) -> Any:
    """The quotient, or 0 if the denominator is."""
    return arithmetic.div_no_nan(numerator, denominator, name)


def aggregate_variable(v: Variable, collections: Any) -> Tensor:
    """The variable's value, which joins the collections."""
    value = v.read_value()
    add_to_collections(collections or (), value)
    return value


def confusion_matrix(
    labels: Any, predictions: Any, num_classes: Any = None, weights: Any = None, dtype: Any = "int32", name: Any = None
) -> Any:
    """`tf.confusion_matrix`, with the arguments in TensorFlow 2's order."""
    return _confusion_matrix(labels, predictions, num_classes, dtype, name, weights)
