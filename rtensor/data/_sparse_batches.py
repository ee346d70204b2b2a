"""A sparse tensor as one opaque object, so that datasets and queues can move and stack it like a scalar."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType, int64
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, create
from rtensor._engine.ops.shape_rules import scalar_shape
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor._engine.runtime.resources import OPAQUE, boxed


@dataclass(eq=False)
class Packed:
    indices: Array
    values: Array
    shape: Array

    def rows(self) -> Array:
        """A vector of the slices along the first axis."""
        order = np.argsort(self.indices[:, 0], stable=True)
        bounds = np.searchsorted(self.indices[order, 0], np.arange(1, self.shape[0]))
        groups = np.split(order, bounds)[: self.shape[0]]
        return np.array([Packed(self.indices[at, 1:], self.values[at], self.shape[1:]) for at in groups], object)


def joined(xp: Any, carriers: Array, dtype: DType) -> list[Array]:
    parts: list[Packed] = list(carriers.flat)
    if len({len(part.shape) for part in parts}) != 1:
        raise Refusal("needs one or more sparse tensors, all of one rank")
    places = np.repeat(np.argwhere(np.ones(carriers.shape)), [len(part.values) for part in parts], axis=0)
    return [
        np.hstack([places, np.concatenate([part.indices for part in parts])]),
        np.concatenate([part.values for part in parts]),
        np.array([*carriers.shape, *np.max([part.shape for part in parts], axis=0)], np.int64),
    ]


register(OpDef(
    "SerializeSparse", (Input("sparse_indices", int64), "sparse_values", Input("sparse_shape", int64)), scalar_shape,
    lambda xp, *parts: boxed(Packed(*map(np.array, parts))), outputs=(OPAQUE,),
    attrs={"out_type": attr.type(dtypes.string).node_only}, output_names=("serialized_sparse",), has_effects=True,
    is_internal=True,
))  # fmt: skip
register(OpDef(
    "DeserializeSparse", (Input("serialized_sparse", OPAQUE),), lambda x, dtype: [(None, None), (None,), (None,)],
    joined, outputs=(int64, "dtype", int64), attrs={"dtype": attr.type, "Tserialized": attr.type.node_only},
    output_names=("sparse_indices", "sparse_values", "sparse_shape"), has_effects=True, self_checking=True,
    is_internal=True,
))  # fmt: skip


def packed(sparse: SparseTensor) -> Tensor:
    return apply("SerializeSparse", *sparse._parts, out_type=OPAQUE)


def unpacked(carriers: Tensor, dtype: DType, dims: Dims) -> SparseTensor:
    """One sparse tensor of an array of them. Its last sizes are the largest of theirs."""
    indices, values, shape = create("DeserializeSparse", carriers, dtype=dtype, Tserialized=OPAQUE).outputs
    if dims is not None and shape._static.value is None:
        indices.set_shape([None, len(dims)])
        shape._static = Static((len(dims),), partial=np.array(dims, object))
    return SparseTensor(indices, values, shape)
