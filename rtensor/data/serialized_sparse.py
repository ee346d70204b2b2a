"""Sparse tensors as three strings each: the serialized indices, values and shape."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType, as_dtype, int64, string
from rtensor._engine.core.errors import Refusal, reject_unsupported
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, create
from rtensor._engine.ops.joining import stack
from rtensor._engine.ops.shape_rules import merged, with_rank
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.data._sparse_batches import Packed, joined
from rtensor.data.serialized import parse_array, serialize_array, serialize_tensor


def _checked(indices: Array, values: Array, shape: Array) -> Packed:
    if (values.ndim, shape.ndim, indices.shape) != (1, 1, (values.size, shape.size)):
        raise Refusal(f"got parts of the shapes {indices.shape}, {values.shape} and {shape.shape}, which do not fit")
    if ((indices < 0) | (indices >= shape)).any():
        raise Refusal(f"got an index that is out of range for the shape {shape.tolist()}")
    return Packed(indices, values, shape)


def _serialize_rows(xp: Any, indices: Array, values: Array, shape: Array) -> Array:
    if shape.size < 2:
        raise Refusal(f"needs a sparse tensor of rank 2 or more, but got the shape {shape.tolist()}")
    rows = _checked(indices, values, shape).rows()
    texts = [serialize_array(xp, part).item() for row in rows for part in (row.indices, row.values, row.shape)]
    return np.array(texts, object).reshape(-1, 3)


def _parts_shapes(texts: Static, dtype: DType) -> list[Dims]:
    merged(with_rank(texts, 2, "serialized_sparse"), (None, 3))
    return [(None, None), (None,), (None,)]


def _parse_rows(xp: Any, texts: Array, dtype: DType) -> list[Array]:
    types = int64, dtype, int64
    rows = [_checked(*(parse_array(xp, row[n, ...], types[n]) for n in range(3))) for row in texts]
    return joined(xp, np.array(rows, object), dtype)


register(OpDef(
    "SerializeManySparse", (Input("sparse_indices", int64), "sparse_values", Input("sparse_shape", int64)),
    lambda *parts: (None, 3), _serialize_rows, (string,), attrs={"out_type": attr.type(string).fixed},
    output_names=("serialized_sparse",), allocates=True,
))  # fmt: skip
register(OpDef(
    "DeserializeManySparse", (Input("serialized_sparse", string),), _parts_shapes, _parse_rows, (int64, "dtype", int64),
    attrs={"dtype": attr.type}, output_names=("sparse_indices", "sparse_values", "sparse_shape"), allocates=True,
))  # fmt: skip


def serialize_sparse(sp_input: Any, name: str | None = None, out_type: Any = string) -> Tensor:
    """A vector of three strings."""
    reject_unsupported("tf.serialize_sparse", out_type=as_dtype(out_type) is not string)
    with name_scope(name, "SerializeSparse") as scope:
        return stack(list(map(serialize_tensor, SparseTensor.from_value(sp_input)._parts)), name=scope)


def serialize_many_sparse(sp_input: Any, name: str | None = None, out_type: Any = string) -> Tensor:
    """Three strings for each slice along the first axis."""
    reject_unsupported("tf.serialize_many_sparse", out_type=as_dtype(out_type) is not string)
    return apply("SerializeManySparse", *SparseTensor.from_value(sp_input)._parts, name=name)


def deserialize_many_sparse(
    serialized_sparse: Any, dtype: Any, rank: int | None = None, name: str | None = None
) -> SparseTensor:
    """The sparse tensors of a matrix of three columns, stacked. The result has `rank` axes, each as large as needed."""
    indices, values, shape = create(
        "DeserializeManySparse", serialized_sparse, name=name, dtype=as_dtype(dtype)
    ).outputs
    indices.set_shape([None, rank])
    shape.set_shape([rank])
    return SparseTensor(indices, values, shape)
