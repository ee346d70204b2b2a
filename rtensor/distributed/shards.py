"""Rows of data that a task keeps. In a graph they are a placeholder, which a session on a cluster fills by itself."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.dims import are_compatible
from rtensor._engine.core.dtypes import DType, float64
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import ForeignValue, cast_array
from rtensor._engine.ops.constants import placeholder
from rtensor._engine.runtime.feeds import fed_array

#: The attr of an unseeded op that draws the same numbers as others: the name under which a session keeps their seeds.
SEEDED_AS = "_seeded_as"


class Rows(NamedTuple):
    #: A view of the user's array, or a Dask array.
    values: Any
    dtype: DType

    def as_array(self) -> Array:
        return np.ascontiguousarray(cast_array(self.values, self.dtype))


def rows_behind(op: Operation) -> Rows | None:
    rows = op._attrs.get("function")
    return rows if isinstance(rows, Rows) else None


def as_table(tensor: Tensor, data: Any) -> Any:
    """The data for a placeholder, as a NumPy or Dask array of known shape. Neither kind is copied or computed."""
    if hasattr(data, "to_dask_array"):
        data = data.to_dask_array(lengths=True)
    elif hasattr(data, "compute_chunk_sizes"):
        data = data.copy().compute_chunk_sizes() if np.isnan(data.shape).any() else data
    elif isinstance(data, ForeignValue) and tensor.dtype.is_floating:
        data = data.to_feed(float64, tensor._static.rank)  # an objective in R computes on every digit
    elif not isinstance(data, np.ndarray):
        data = fed_array(tensor, data)
    if not data.ndim or not are_compatible(tensor._dims, data.shape):
        raise ValueError(f"Cannot shard data of shape {data.shape} for {tensor.name}, which has shape {tensor.shape}.")
    return data


def shard(like: Tensor, values: Any) -> Tensor:
    """A tensor of these rows, on the current device."""
    tensor = placeholder(like.dtype, values.shape, like.op.name)
    tensor.op._attrs["function"] = Rows(values, like.dtype)  # the attr for an object that a GraphDef leaves out
    return tensor
