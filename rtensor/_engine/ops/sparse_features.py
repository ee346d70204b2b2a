"""The ops on sparse tensors from which TensorFlow builds the feature columns of a stored estimator."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType, int64, string
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, indices, mixed, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import _farmhash, casts, gathering, reductions
from rtensor._engine.ops.build import convert, create
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.shape_rules import merged, with_rank
from rtensor._engine.ops.sparse import check_bounds, check_parts
from rtensor._engine.ops.sparse_tensor import SparseTensor

_HASH_KEY = 0xDECAFCAFFE


def _reshaped_shapes(places: Static, shape: Static, wanted: Static) -> list[Dims]:
    check_parts(places, Static(None), shape)
    [rank] = with_rank(wanted, 1, "new_shape")
    return [(with_rank(places, 2, "indices")[0], rank), (rank,)]


def _reshape(xp: Any, places: Array, shape: Array, wanted: Array) -> list[Array]:
    count, sizes = math.prod(shape.tolist()), wanted.tolist()
    if sizes.count(-1) == 1 and (known := -math.prod(sizes)):
        sizes[sizes.index(-1)] = count // known
    if min(sizes, default=0) < 0 or math.prod(sizes) != count:
        raise Refusal(f"cannot give a sparse tensor of shape {shape.tolist()} the shape {wanted.tolist()}")
    moved = np.empty((len(places), len(sizes)), np.int64)
    offsets = places @ np.array([math.prod(shape[axis + 1 :].tolist()) for axis in range(len(shape))], np.int64)
    for axis in reversed(range(len(sizes))):
        offsets, moved[:, axis] = np.divmod(offsets, sizes[axis])
    return [moved, np.array(sizes, np.int64)]


register(OpDef(
    "SparseReshape", (indices("input_indices", int64), Input("input_shape", int64), Input("new_shape", int64)),
    _reshaped_shapes, _reshape, (int64, int64), output_names=("output_indices", "output_shape"), allocates=True,
))  # fmt: skip


def reshape(sp_input: Any, shape: Any, name: str | None = None) -> SparseTensor:
    """The same elements in row order, in a tensor of another shape. One size may be -1."""
    x, wanted = SparseTensor.from_value(sp_input), casts.cast(shape, int64)
    with name_scope(name, "SparseReshape", x._parts) as scope:
        places, sizes = create("SparseReshape", x.indices, x.dense_shape, wanted, name=scope).outputs
        return SparseTensor(places, create("Identity", x.values).outputs[0], sizes)


def _filled_shapes(places: Static, values: Static, shape: Static, default: Static) -> list[Dims]:
    check_parts(places, values, shape)
    with_rank(default, 0, "default_value")
    count, rank = with_rank(places, 2, "indices")
    if rank == 0:
        raise Refusal("needs a tensor with rows, not a scalar")
    return [(None, rank), (None,), ((shape.entries() or [None])[0],), (count,)]


def _fill_empty_rows(xp: Any, places: Array, values: Array, shape: Array, default: Array) -> list[Array]:
    check_bounds(places[:, :1], shape[:1])
    is_empty = np.bincount(places[:, 0], minlength=shape[0]) == 0
    added = np.zeros((is_empty.sum(), len(shape)), np.int64)
    added[:, 0] = np.flatnonzero(is_empty)
    places, items = np.concatenate([places, added]), np.concatenate([values, default.repeat(len(added))])
    order = np.argsort(places[:, 0], stable=True)
    return [places[order], items[order], is_empty, np.argsort(order)[: len(values)]]


def _filling_gradient(op: Operation, _: Any, upstream: Tensor, *others: Any) -> Gradients:
    given = gathering.gather(upstream, op.outputs[3])
    return None, given, None, reductions.reduce_sum(upstream) - reductions.reduce_sum(given)


register(OpDef(
    "SparseFillEmptyRows", (Input("indices", int64), "values", Input("dense_shape", int64), "default_value"),
    _filled_shapes, _fill_empty_rows, (int64, "T", dtypes.bool, int64),
    output_names=("output_indices", "output_values", "empty_row_indicator", "reverse_index_map"),
    gradient=_filling_gradient, allocates=True,
))  # fmt: skip


def fill_empty_rows(sp_input: Any, default_value: Any, name: str | None = None) -> tuple[SparseTensor, Tensor]:
    """The tensor with `default_value` at the start of each empty row, and which rows those were."""
    x = SparseTensor.from_value(sp_input)
    with name_scope(name, "SparseFillEmptyRows", x._parts):
        places, values, is_empty, _ = create("SparseFillEmptyRows", *x._parts, convert(default_value, x.dtype)).outputs
        return SparseTensor(places, values, x.dense_shape), is_empty


def _crossed_shapes(*inputs: Static, N: int, **attrs: Any) -> list[Dims]:
    if not 0 <= 3 * N <= len(inputs) or not inputs:
        raise Refusal(f"cannot find {N} sparse columns, or any other, among its {len(inputs)} inputs")
    for places, values, shape in zip(inputs[:N], inputs[N : 2 * N], inputs[2 * N : 3 * N], strict=True):
        check_parts(places, values, shape)
        merged(shape.dims, (2,))
    for dense in inputs[3 * N :]:
        with_rank(dense, 2, "dense_inputs")
    return [(None, 2), (None,), (2,)]


def _rows(places: Array, values: Array, shape: Array) -> list[list[Any]]:
    check_bounds(places[:, :1], shape[:1])
    rows: list[list[Any]] = [[] for _ in range(shape[0])]
    for row, value in zip(places[:, 0].tolist(), values.tolist(), strict=True):
        rows[row].append(value)
    return rows


def _hashed(features: Sequence[bytes | int], key: int, bucket_count: int) -> int:
    numbers = (_farmhash.fingerprint(x) if isinstance(x, bytes) else x for x in features)
    return functools.reduce(_farmhash.joined, numbers, key) % (bucket_count or int(int64.max))


def _cross(xp: Any, *inputs: Array, N: int, num_buckets: int, hash_key: int, out_type: DType) -> list[Array]:
    columns = [
        *map(_rows, inputs[:N], inputs[N : 2 * N], inputs[2 * N : 3 * N]),
        *(x.tolist() for x in inputs[3 * N :]),
    ]
    if len(counts := set(map(len, columns))) > 1:
        raise Refusal(f"needs columns with one number of rows, but got {sorted(counts)}")
    rows = [list(itertools.product(*row)) for row in zip(*columns, strict=True)]
    places = [(row, number) for row, crosses in enumerate(rows) for number in range(len(crosses))]
    values = [
        b"_X_".join(x if isinstance(x, bytes) else b"%d" % x for x in features)
        if out_type is string
        else _hashed(features, hash_key, num_buckets)
        for features in itertools.chain.from_iterable(rows)
    ]
    shape = [len(rows), max(map(len, rows), default=0)]
    return [np.array(places, np.int64).reshape(-1, 2), np.array(values, out_type._numpy), np.array(shape, np.int64)]


# The inputs are the indices, the values and the shapes of N sparse columns, and then the dense columns.
register(OpDef(
    "SparseCross", (mixed("inputs", "input_dtypes"),), _crossed_shapes, _cross,
    (int64, "out_type", int64), frozenset({int64, string}),
    attrs={
        "N": attr.int, "hashed_output": attr.bool.node_only, "num_buckets": attr.int(0),
        "hash_key": attr.int(_HASH_KEY), "sparse_types": attr.types.node_only, "dense_types": attr.types.node_only,
        "out_type": attr.type(int64), "internal_type": attr.type.node_only,
        "input_dtypes": attr.types.node_only.private,
    },
    output_names=("output_indices", "output_values", "output_shape"), allocates=True, is_internal=True,
))  # fmt: skip


def _crossed(inputs: Sequence[Any], name: str | None, **attrs: Any) -> SparseTensor:
    if not (isinstance(inputs, list) and all(isinstance(x, SparseTensor | Tensor) for x in inputs)):
        raise TypeError(f"The inputs must be a list of sparse or dense tensors, not {inputs!r}.")
    sparse = [x for x in inputs if isinstance(x, SparseTensor)]
    features = [*(x.values for x in sparse), *(x for x in inputs if isinstance(x, Tensor))]
    features = [x if x.dtype is string else casts.cast(x, int64) for x in features]
    values, dense = features[: len(sparse)], features[len(sparse) :]
    op = create(
        "SparseCross", [*(x.indices for x in sparse), *values, *(x.dense_shape for x in sparse), *dense], name=name,
        N=len(sparse), sparse_types=tuple(x.dtype for x in values), dense_types=tuple(x.dtype for x in dense),
        internal_type=int64 if any(x.dtype is int64 for x in features) else string, **attrs,
    )  # fmt: skip
    return SparseTensor(*op.outputs)


def cross(inputs: Sequence[Any], name: str | None = None) -> SparseTensor:
    """For each row of the matrices, each way to take one feature from every one, as a string such as "a_X_b"."""
    return _crossed(inputs, name, hashed_output=False, out_type=string)


def cross_hashed(
    inputs: Sequence[Any], num_buckets: int = 0, hash_key: int | None = None, name: str | None = None
) -> SparseTensor:
    """Like `cross`, with a hash in the place of each string."""
    return _crossed(inputs, name, hashed_output=True, num_buckets=num_buckets, hash_key=hash_key or _HASH_KEY)
