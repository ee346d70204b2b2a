"""The ops of TensorFlow 2 that count values into bins, for each row of a dense, ragged or sparse matrix."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dtypes import REAL, int64
from rtensor._engine.core.opdef import Input, OpDef, indices, register
from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants
from rtensor._engine.ops.arithmetic import minimum
from rtensor._engine.ops.build import create
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.gathering import unsorted_segment_sum
from rtensor._engine.ops.joining import concat
from rtensor._engine.ops.logic import where_v2
from rtensor._engine.ops.reductions import reduce_all, reduce_prod, reduce_sum
from rtensor._engine.ops.sequences import searchsorted
from rtensor._engine.ops.shapes import reshape, shape, size


def _counts(rows: Any, batch: Tensor, values: Tensor, bins: Tensor, weights: Tensor, is_binary: bool) -> Tensor:
    """`batch` is the result's shape without the bins, and `rows` has each value's row. Empty weights mean ones."""
    values, bins = cast(values, int64), cast(bins, int64)
    with control_dependencies([create("Assert", reduce_all(values >= 0), ["Cannot count negative values."])]):
        places = reshape(where_v2(values < bins, rows * bins + values, -1), [-1])
    given = reshape(weights, [-1])[: 0 if is_binary else None]
    ones = constants.ones([size(places) * cast(size(given) < 1, dtypes.int32)], weights.dtype.base_dtype)
    totals = unsorted_segment_sum(concat([given, ones], 0), places, reduce_prod(batch) * bins)
    return reshape(minimum(totals, 1) if is_binary else totals, concat([batch, [bins]], 0))


def _dense(values: Tensor, bins: Tensor, weights: Tensor, binary_output: bool) -> Tensor:
    batch = shape(values, out_type=int64)[:-1]
    rows = reshape(constants.range(reduce_prod(batch)), concat([batch, [1]], 0))
    return _counts(rows, batch, values, bins, weights, binary_output)


def _ragged(splits: Tensor, values: Tensor, bins: Tensor, weights: Tensor, binary_output: bool) -> Tensor:
    rows = searchsorted(splits[1:], constants.range(size(values, out_type=int64)), "right", int64)
    return _counts(rows, shape(splits, out_type=int64) - 1, values, bins, weights, binary_output)


def _sparse(
    places: Tensor, values: Tensor, sizes: Tensor, bins: Tensor, weights: Tensor, binary_output: bool
) -> Tensor:
    rows = reduce_sum(places[:, :-1][:, :1], 1)  # zeros for a vector
    return _counts(rows, sizes[:-1][:1], values, bins, weights, binary_output)


_VALUES = indices("values", "Tidx")
for _type, _inputs, _decompose in (
    ("DenseBincount", (indices("input", "Tidx"),), _dense),
    ("RaggedBincount", (Input("splits", int64), _VALUES), _ragged),
    ("SparseBincount", (Input("indices", int64), _VALUES, Input("dense_shape", int64)), _sparse),
):
    register(OpDef(
        _type, (*_inputs, indices("size", "Tidx"), "weights"), dtypes=REAL, attrs={"binary_output": attr.bool(False)},
        decompose=_decompose, is_internal=True,
    ))  # fmt: skip
