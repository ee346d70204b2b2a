"""Arithmetic: elementwise functions, reductions and products."""

from __future__ import annotations

import builtins
from typing import Any

from rtensor import math, nn
from rtensor._engine.core import dtypes
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, products, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.sparse import sparse_dense_matmul
from rtensor.keras.backend._settings import floatx
from rtensor.keras.backend.shapes import is_sparse, sizes_of


def abs(x: Any) -> Tensor:
    """`tf.abs`."""
    return math.abs(x)


def cos(x: Any) -> Tensor:
    """`tf.cos`."""
    return math.cos(x)


def exp(x: Any) -> Tensor:
    """`tf.exp`."""
    return math.exp(x)


def log(x: Any) -> Tensor:
    """`tf.log`."""
    return math.log(x)


def round(x: Any) -> Tensor:
    """`tf.round`."""
    return math.round(x)


def sign(x: Any) -> Tensor:
    """`tf.sign`."""
    return math.sign(x)


def sin(x: Any) -> Tensor:
    """`tf.sin`."""
    return math.sin(x)


def square(x: Any) -> Tensor:
    """`tf.square`."""
    return math.square(x)


def equal(x: Any, y: Any) -> Tensor:
    """`tf.equal`."""
    return math.equal(x, y)


def not_equal(x: Any, y: Any) -> Tensor:
    """`tf.not_equal`."""
    return math.not_equal(x, y)


def greater(x: Any, y: Any) -> Tensor:
    """`tf.greater`."""
    return math.greater(x, y)


def greater_equal(x: Any, y: Any) -> Tensor:
    """`tf.greater_equal`."""
    return math.greater_equal(x, y)


def less(x: Any, y: Any) -> Tensor:
    """`tf.less`."""
    return math.less(x, y)


def less_equal(x: Any, y: Any) -> Tensor:
    """`tf.less_equal`."""
    return math.less_equal(x, y)


def maximum(x: Any, y: Any) -> Tensor:
    """`tf.maximum`."""
    return math.maximum(x, y)


def minimum(x: Any, y: Any) -> Tensor:
    """`tf.minimum`."""
    return math.minimum(x, y)


def pow(x: Any, a: Any) -> Tensor:
    """`tf.pow`."""
    return math.pow(x, a)


def sqrt(x: Any) -> Tensor:
    """The square root, or 0 of a negative number."""
    return math.sqrt(math.maximum(x, 0))


def cast(x: Any, dtype: Any) -> Any:
    """`tf.cast`."""
    return casts.cast(x, dtype)


def clip(x: Any, min_value: Any, max_value: Any) -> Tensor:
    """`x` between two limits, of which the lower wins. `None` is no limit."""
    capped = convert(x) if max_value is None else math.minimum(x, max_value)
    return capped if min_value is None else math.maximum(capped, min_value)


def _as_numbers(x: Any) -> Any:
    x = convert(x)
    return cast(x, floatx()) if x.dtype.base_dtype is dtypes.bool else x


def max(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """`tf.reduce_max`."""
    return math.reduce_max(x, axis, keepdims)


def min(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """`tf.reduce_min`."""
    return math.reduce_min(x, axis, keepdims)


def sum(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """`tf.reduce_sum`."""
    return math.reduce_sum(x, axis, keepdims)


def prod(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """`tf.reduce_prod`."""
    return math.reduce_prod(x, axis, keepdims)


def logsumexp(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """`tf.reduce_logsumexp`."""
    return math.reduce_logsumexp(x, axis, keepdims)


def mean(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The mean. Booleans count as 0 and 1."""
    return math.reduce_mean(_as_numbers(x), axis, keepdims)


def var(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The variance. Booleans count as 0 and 1."""
    return math.reduce_variance(_as_numbers(x), axis, keepdims)


def std(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The standard deviation. Booleans count as 0 and 1."""
    return math.reduce_std(_as_numbers(x), axis, keepdims)


def any(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """Whether some element is not zero."""
    return math.reduce_any(cast(x, dtypes.bool), axis, keepdims)


def all(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
    """Whether no element is zero."""
    return math.reduce_all(cast(x, dtypes.bool), axis, keepdims)


def argmax(x: Any, axis: Any = -1) -> Tensor:
    """`tf.argmax`."""
    return math.argmax(x, axis)


def argmin(x: Any, axis: Any = -1) -> Tensor:
    """`tf.argmin`."""
    return math.argmin(x, axis)


def cumsum(x: Any, axis: Any = 0) -> Tensor:
    """`tf.cumsum`."""
    return math.cumsum(x, axis)


def cumprod(x: Any, axis: Any = 0) -> Tensor:
    """`tf.cumprod`."""
    return math.cumprod(x, axis)


def l2_normalize(x: Any, axis: Any = None) -> Tensor:
    """`tf.nn.l2_normalize`."""
    return math.l2_normalize(x, axis)


def in_top_k(predictions: Any, targets: Any, k: Any) -> Tensor:
    """`tf.nn.in_top_k`."""
    return nn.in_top_k(predictions, targets, k)


def dot(x: Any, y: Any) -> Tensor:
    """`np.dot`: the sum over the last axis of `x` and the last but one of `y`."""
    if is_sparse(x):
        return sparse_dense_matmul(x, y)
    x = convert(x)
    y = convert(y, x.dtype.base_dtype)
    if (x.shape.ndims or 2) <= 2 and (y.shape.ndims or 2) <= 2:
        return products.matmul(x, y)
    (*rows, inner), (*stacked, depth, columns) = sizes_of(x), sizes_of(y)
    if stacked:
        y = shapes.reshape(shapes.transpose(y, [len(stacked), *range(len(stacked)), len(stacked) + 1]), [depth, -1])
    return shapes.reshape(products.matmul(shapes.reshape(x, [-1, inner]), y), [*rows, *stacked, columns])


def batch_dot(x: Any, y: Any, axes: Any = None) -> Tensor:
    """A product for each item of the batch, summed over an axis of `x` and one of `y`. It has at least two axes.

    As in `tf.matmul`, all axes but the last two count as the batch.
    """
    x, y = convert(x), convert(y)
    left_rank, right_rank = len(x.shape), len(y.shape)
    left_axis, right_axis = (axes, axes) if isinstance(axes, int) else axes or (left_rank - 1, right_rank - 2)
    left_axis, right_axis = left_axis % left_rank, right_axis % right_rank
    if left_rank == right_rank == 2:
        rows = x if left_axis == right_axis else shapes.transpose(x)
        return shapes.expand_dims(math.reduce_sum(rows * y, right_axis), 1)
    extra = left_rank - right_rank
    x = x[(..., *[None] * -extra)] if extra < 0 else x
    y = y[(..., *[None] * extra)] if extra > 0 else y
    last = len(x.shape) - 1
    product = products.matmul(x, y, adjoint_a=left_axis != last, adjoint_b=right_axis == last)
    if extra:
        first = left_rank + right_rank - 3 if extra > 0 else left_rank - 1
        product = shapes.squeeze(product, list(range(first, first + builtins.abs(extra))))
    return shapes.expand_dims(product, 1) if len(product.shape) == 1 else product
