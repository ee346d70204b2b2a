"""Many ranges at once, one after another."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.ops.shape_rules import merged


def _shapes(*bounds: Static, Tsplits: DType) -> list[Dims]:
    if any((x.rank or 0) > 1 for x in bounds):
        raise Refusal(f"needs scalars or vectors, but got shapes {', '.join(map(str, bounds))}")
    vectors = [x.dims for x in bounds if x.dims != ()]
    [rows] = (merged(*vectors) or (None,)) if vectors else (1,)
    return [(None if rows is None else rows + 1,), (None,)]


def _ranges(xp: Any, *bounds: Array, Tsplits: DType) -> list[Array]:
    starts, limits, deltas = np.broadcast_arrays(*map(np.atleast_1d, bounds))
    if not deltas.all():
        raise Refusal("needs deltas other than 0")
    steps = np.ceil((limits - starts) / deltas) if starts.dtype.kind == "f" else -((starts - limits) // deltas)
    lengths = steps.clip(0).astype(np.int64)
    splits = np.concatenate([[0], lengths.cumsum()])
    places = (np.arange(splits[-1]) - splits[:-1].repeat(lengths)).astype(starts.dtype)
    return [splits.astype(Tsplits._numpy), starts.repeat(lengths) + places * deltas.repeat(lengths)]


register(OpDef(
    "RaggedRange", ("starts", "limits", "deltas"), _shapes, _ranges, ("Tsplits", "T"),
    frozenset({dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64}), {"Tsplits": attr.index_type(dtypes.int64)},
    ("rt_nested_splits", "rt_dense_values"), allocates=True,
))  # fmt: skip
