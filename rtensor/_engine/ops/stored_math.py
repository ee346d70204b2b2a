"""Arithmetic and array ops that only stored graphs have, each written in others."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dtypes import INEXACT, NUMERIC, REAL, float32, int32, int64, uint32
from rtensor._engine.core.opdef import Input, OpDef, indices, many, register
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, segments
from rtensor._engine.ops.arithmetic import maximum, minimum
from rtensor._engine.ops.build import apply, const
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.einstein import einsum
from rtensor._engine.ops.gathering import gather_nd
from rtensor._engine.ops.joining import concat
from rtensor._engine.ops.logic import equal, where_v2
from rtensor._engine.ops.ordering import top_k
from rtensor._engine.ops.products import matmul
from rtensor._engine.ops.reductions import reduce_any, reduce_prod
from rtensor._engine.ops.sequences import searchsorted
from rtensor._engine.ops.shapes import rank, reshape, shape, size

#: For a type that only TensorFlow 2 has.
_later = functools.partial(OpDef, is_internal=True)

register(OpDef(
    "ClipByValue", ("t", "clip_value_min", "clip_value_max"), dtypes=REAL,
    decompose=lambda x, low, high: maximum(minimum(x, high), low),
))  # fmt: skip
register(_later(
    "Xlog1py", ("x", "y"), dtypes=INEXACT, output_names=("z",),
    decompose=lambda x, y: where_v2(equal(x, 0), x, x * apply("Log1p", y)),
))  # fmt: skip


def _einsum(*inputs: Tensor, equation: str) -> Tensor:
    ranked = []
    for x, labels in zip(inputs, equation.partition("->")[0].split(","), strict=True):
        if x._dims is None and "." in labels:
            raise NotImplementedError("has '...' for an input of unknown rank, which rtensor does not support")
        ranked.append(apply("EnsureShape", x, shape=(None,) * len(labels)) if x._dims is None else x)
    return einsum(equation, *ranked)


register(OpDef("Einsum", (many("inputs"),), dtypes=NUMERIC, attrs={"equation": attr.string}, decompose=_einsum))


def _sparse_matmul(a: Tensor, b: Tensor, transpose_a: bool, transpose_b: bool) -> Tensor:
    return matmul(a, b, transpose_a, transpose_b)


register(OpDef(
    "SparseMatMul", (Input("a", "Ta"), Input("b", "Tb")), outputs=(float32,), dtypes=frozenset({float32}),
    attrs={
        "transpose_a": attr.bool(False), "transpose_b": attr.bool(False),
        "a_is_sparse": attr.bool(False).node_only, "b_is_sparse": attr.bool(False).node_only,
    },
    output_names=("product",), decompose=_sparse_matmul,
))  # fmt: skip


def _nth_element(x: Tensor, n: Tensor, reverse: bool) -> Tensor:
    return top_k(x, n + 1 if reverse else shape(x)[-1] - n).values[..., -1]


register(OpDef(
    "NthElement", ("input", Input("n", int32)), dtypes=REAL, attrs={"reverse": attr.bool(False)},
    output_names=("values",), decompose=_nth_element,
))  # fmt: skip


def _to_bool(x: Tensor) -> Tensor:
    """As in Python: a scalar is true unless it is zero or empty, and any other tensor if it has elements."""
    is_set = apply("StringLength", x) > 0 if x.dtype.base_dtype is dtypes.string else cast(x, dtypes.bool)
    return where_v2(equal(rank(x), 0), reduce_any(is_set), size(x) > 0)


register(_later("ToBool", ("input",), outputs=(dtypes.bool,), decompose=_to_bool))


def _round_to_bfloat16(x: Tensor, Truncate: bool) -> Tensor:
    """A bfloat16 is the upper half of a float32. A tie goes to the even neighbour."""
    x = cast(x, float32)
    bits, upper = apply("Bitcast", x, type=uint32), const(np.array(0xFFFF0000, np.uint32))
    if not Truncate:
        bits += apply("BitwiseAnd", apply("RightShift", bits, 16), 1) + 0x7FFF
    rounded = apply("Bitcast", apply("BitwiseAnd", bits, upper), type=float32)
    return where_v2(apply("IsNan", x), x, rounded)


register(_later(
    "_CastToBfloat16", (Input("x", "SrcT"),), outputs=(float32,), attrs={"Truncate": attr.bool(False)},
    output_names=("y",), decompose=_round_to_bfloat16,
))  # fmt: skip


def _quantile_buckets(*inputs: Tensor) -> list[Tensor]:
    """The features come first, and then the boundaries of each. The last bucket has no upper end."""
    half = len(inputs) // 2
    return [
        minimum(searchsorted(boundaries, reshape(x, [-1])), maximum(size(boundaries) - 1, 0))
        for x, boundaries in zip(inputs[:half], inputs[half:], strict=True)
    ]


register(OpDef(
    "BoostedTreesBucketize", (Input("inputs", float32, is_list=True),), outputs=(int32, ...),
    output_names=("buckets",), decompose=_quantile_buckets, is_internal=True,
))  # fmt: skip


def _scatter_extremes(reduce: Callable[..., Tensor], x: Tensor, places: Tensor, updates: Tensor) -> Tensor:
    """Each slice of `x` is reduced together with the updates for it."""
    sizes, depth = shape(x, out_type=int64), shape(places)[-1]
    count, rows = reduce_prod(sizes[:depth]), concat([[-1], sizes[depth:]], 0)
    numbers = constants.range(count)
    targets = reshape(gather_nd(reshape(numbers, sizes[:depth]), places), [-1])
    slices = concat([reshape(x, rows), reshape(updates, rows)], 0)
    return reshape(reduce(slices, concat([numbers, targets], 0), count), sizes)


for _suffix, _reduce in {"Max": segments.unsorted_segment_max, "Min": segments.unsorted_segment_min}.items():
    register(_later(
        f"TensorScatter{_suffix}", ("tensor", indices("indices"), "updates"), dtypes=REAL,
        decompose=functools.partial(_scatter_extremes, _reduce),
    ))  # fmt: skip
