"""Counting values into bins and tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import NUMERIC, REAL, DType, as_dtype
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, indices, register, setting
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, constants, gathering, joining, reductions, shapes
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.reductions import reduce_max, reduce_prod
from rtensor._engine.ops.shape_rules import merged


def _bins(count: Static, least: int) -> Dims:
    if (size := count.integer()) is not None and size < least:
        raise Refusal(f"cannot make {size} bins")
    return (size,)


def _bincount(xp: Any, values: Array, size: Array, weights: Array) -> Any:
    if values.size and values.min() < 0:
        raise Refusal(f"cannot count the negative value {values.min()}")
    is_kept = values < size
    counts = xp.bincount(values[is_kept], weights[is_kept] if weights.size else None, size.item())
    return counts.astype(weights.dtype)


register(OpDef(
    "Bincount", (indices("arr", dtypes.int32), setting("size", dtypes.int32), "weights"),
    lambda values, size, weights: _bins(size, 0), _bincount, dtypes=NUMERIC, output_names=("bins",), allocates=True,
))  # fmt: skip


def bincount(
    arr: Any, weights: Any = None, minlength: Any = None, maxlength: Any = None, dtype: Any = dtypes.int32
) -> Tensor:
    """How often each of 0, 1, 2, ... occurs in `arr`, or the sum of its `weights`."""
    with name_scope("bincount", values=[arr]):
        arr = convert(arr, dtypes.int32, "arr")
        size = casts.cast(reduce_prod(shapes.shape(arr)) > 0, dtypes.int32) * (reduce_max(arr) + 1)
        if minlength is not None:
            size = apply("Maximum", convert(minlength, dtypes.int32, "minlength"), size)
        if maxlength is not None:
            size = apply("Minimum", convert(maxlength, dtypes.int32, "maxlength"), size)
        if weights is not None:
            return gathering.unsorted_segment_sum(convert(weights, name="weights"), arr, size)
        return apply("Bincount", arr, size, constants.constant([], dtype))


def _histogram_shape(values: Static, bounds: Static, count: Static, dtype: DType) -> Dims:
    merged(bounds.dims, (2,))
    return _bins(count, 1)


def _histogram(xp: Any, values: Array, bounds: Array, count: Array, dtype: DType) -> Any:
    low, high = bounds.tolist()
    if not low < high:
        raise Refusal(f"needs a rising 'value_range', but got [{low}, {high}]")
    if xp.isnan(values).any():
        raise Refusal("has no bin for NaN")
    bins = (xp.maximum(values, bounds[0]) - bounds[0]).astype(xp.float64) / (float(bounds[1] - bounds[0]) / count)
    return xp.bincount(xp.minimum(bins, count - 1).astype(xp.intp).ravel(), None, count.item()).astype(dtype._numpy)


register(OpDef(
    "HistogramFixedWidth", (Input("values"), "value_range", setting("nbins", dtypes.int32)), _histogram_shape,
    _histogram, outputs=("dtype",), dtypes=REAL, attrs={"dtype": attr.index_type(dtypes.int32)}, output_names=("out",),
    allocates=True,
))  # fmt: skip


def histogram_fixed_width(
    values: Any, value_range: Any, nbins: Any = 100, dtype: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """The counts in `nbins` equal bins over `value_range`. Values beyond it count in the first and last."""
    with name_scope(name, "histogram_fixed_width", [values, value_range, nbins]) as scope:
        return apply("HistogramFixedWidth", values, value_range, nbins, name=scope, dtype=as_dtype(dtype))


def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    weights: Any = None,
) -> Tensor:
    """Entry (i, j) counts the items with label i and prediction j."""
    with name_scope(name, "confusion_matrix", [labels, predictions, num_classes, weights]):
        columns = [casts.cast(shapes.reshape(x, [-1]), dtypes.int64) for x in (labels, predictions)]
        pairs = joining.stack(columns, axis=1)
        size = reduce_max(pairs) + 1 if num_classes is None else casts.cast(num_classes, dtypes.int64)
        counts = constants.ones_like(columns[0], dtype) if weights is None else casts.cast(weights, dtype)
        return gathering.scatter_nd(pairs, counts, joining.stack([size, size]))


def _bucketize(x: Tensor, boundaries: Sequence[float]) -> Tensor:
    is_below = casts.cast(x, dtypes.float64)[..., None] < np.array(boundaries, np.float64)
    return reductions.reduce_sum(casts.cast(~is_below, dtypes.int32), -1)


register(OpDef(
    "Bucketize", ("input",), outputs=(dtypes.int32,), dtypes=dtypes.REAL, attrs={"boundaries": attr.floats},
    decompose=_bucketize,
))  # fmt: skip
