"""Ops on sparse tensors that only stored graphs have, each by way of its function in `tf.sparse`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.core.dtypes import NUMERIC, int32, int64
from rtensor._engine.core.opdef import Input, OpDef, mixed, register
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import sparse, sparse_reductions, sparse_shapes
from rtensor._engine.ops.sparse_tensor import SparseTensor

_RESULT: dict[str, Any] = {
    "outputs": (int64, "T", int64),
    "output_names": ("output_indices", "output_values", "output_shape"),
}


def _slice(indices: Tensor, values: Tensor, shape: Tensor, start: Tensor, size: Tensor) -> Sequence[Tensor]:
    return sparse_shapes.slice(SparseTensor(indices, values, shape), start, size)._parts


register(OpDef(
    "SparseSlice", (Input("indices", int64), "values", *(Input(name, int64) for name in ("shape", "start", "size"))),
    decompose=_slice, **_RESULT,
))  # fmt: skip


def _concat(*inputs: Tensor, concat_dim: int) -> Sequence[Tensor]:
    """All the indices come first, then all the values, and then the shapes."""
    count = len(inputs) // 3
    return sparse_shapes.concat(concat_dim, [SparseTensor(*inputs[n::count]) for n in range(count)])._parts


register(OpDef(
    "SparseConcat", (mixed("inputs", "Tinputs"),), attrs={"concat_dim": attr.int}, decompose=_concat, is_internal=True,
    **_RESULT,
))  # fmt: skip


def _reduce(function: Callable[..., Tensor], *inputs: Tensor, keep_dims: bool) -> Tensor:
    *parts, axes = inputs
    return function(SparseTensor(*parts), axes, keep_dims)


_REDUCED = Input("input_indices", int64), "input_values", Input("input_shape", int64), Input("reduction_axes", int32)
for _type, _function in {"SparseReduceSum": sparse.reduce_sum, "SparseReduceMax": sparse_reductions.reduce_max}.items():
    register(OpDef(
        _type, _REDUCED, dtypes=NUMERIC, attrs={"keep_dims": attr.bool(False)},
        decompose=functools.partial(_reduce, _function),
    ))  # fmt: skip
