"""Reductions over segments of some chosen rows, as bags of embeddings need."""

from __future__ import annotations

import functools
from typing import Any, Protocol

from rtensor._engine.core.dtypes import FLOAT, REAL, DType, int32
from rtensor._engine.core.opdef import OpDef, indices, register, setting
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, constants, dependencies, joining, logic, shapes
from rtensor._engine.ops.assertions import require
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.elementwise import documented
from rtensor._engine.ops.gathering import gather, scatter_nd
from rtensor._engine.ops.segments import segment_sum

_CHOICE = (indices("indices", "Tidx"), indices("segment_ids", "Tsegmentids"))


class SparseReducer(Protocol):
    def __call__(
        self, data: Any, indices: Any, segment_ids: Any, name: str | None = None, num_segments: Any = None
    ) -> Tensor: ...


def _divisors(power: float, picked: Tensor, ids: Tensor) -> Any:
    return arithmetic.maximum(segment_sum(constants.ones_like(picked), ids), 1) ** power


def _reduce(power: float, data: Tensor, rows: Tensor, ids: Tensor, num_segments: Tensor | None = None) -> Any:
    """The sums of some rows, each divided by this power of the number of its rows."""
    picked = gather(data, rows)
    result = segment_sum(picked, ids) / _divisors(power, picked, ids) if power else segment_sum(picked, ids)
    if num_segments is None:
        return result
    if ((count := num_segments._static.integer()) or 0) < 0:
        raise ValueError(f"num_segments cannot be negative, but is {count}.")
    sizes = shapes.shape(result)
    spare = cast(num_segments, int32) - sizes[0]
    fits = require(spare >= 0, ["Segment ids must be below", num_segments], 1)
    spare = dependencies.after([fits], arithmetic.maximum(spare, 0))
    padded = joining.concat([result, constants.zeros(joining.concat([[spare], sizes[1:]], 0), result.dtype)], 0)
    if result._dims and (result._dims[0] or 0) <= (count or 0):
        padded.set_shape([count, *result._dims[1:]])
    return padded


def _spread(power: float, upstream: Tensor, rows: Tensor, ids: Tensor, row_count: Tensor) -> Tensor:
    picked, sizes = gather(upstream, ids), shapes.shape(upstream)
    divisors = _divisors(power, picked, ids)
    fits = require(logic.equal(shapes.shape(divisors)[0], sizes[0]), ["grad needs one row for each segment."], 1)
    shares = picked / gather(dependencies.after([fits], divisors), ids)
    return scatter_nd(cast(rows, int32)[:, None], shares, joining.concat([[row_count], sizes[1:]], 0))


def _family(op_type: str, summary: str, power: float, allowed: frozenset[DType]) -> SparseReducer:
    reduce, counted = functools.partial(_reduce, power), f"{op_type}WithNumSegments"
    register(OpDef(op_type, ("data", *_CHOICE), dtypes=allowed, decompose=reduce))
    register(
        OpDef(counted, ("data", *_CHOICE, setting("num_segments", "Tnumsegments")), dtypes=allowed, decompose=reduce)
    )
    if power:
        inputs = ("grad", *_CHOICE, setting("output_dim0", int32))
        register(OpDef(f"{op_type}Grad", inputs, dtypes=allowed, decompose=functools.partial(_spread, power)))

    def function(
        data: Any, indices: Any, segment_ids: Any, name: str | None = None, num_segments: Any = None
    ) -> Tensor:
        if num_segments is None:
            return apply(op_type, data, indices, segment_ids, name=name)
        return apply(counted, data, indices, segment_ids, num_segments, name=name)

    return documented(function, op_type, f"Row i is {summary} of those rows `indices` of `data` whose sorted id is i.")


sparse_segment_sum: SparseReducer = _family("SparseSegmentSum", "the sum", 0, REAL)
sparse_segment_mean: SparseReducer = _family("SparseSegmentMean", "the mean", 1, FLOAT)
sparse_segment_sqrt_n: SparseReducer = _family(
    "SparseSegmentSqrtN", "the sum, over the root of the number,", 0.5, FLOAT
)
