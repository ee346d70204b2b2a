"""Dealing slices out to several tensors, and merging them again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dispatch import dispatching
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.limits import check_parts
from rtensor._engine.core.opdef import Input, OpDef, indices, many, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int, zero_of
from rtensor._engine.ops import constants, shapes
from rtensor._engine.ops.build import apply, create
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.gathering import check_indices, gather, slice_shape
from rtensor._engine.ops.shape_rules import merged


def _rows(dims: Dims) -> Dims:
    return None if dims is None else (None, *dims)


def _parts_shapes(data: Static, partitions: Static, num_partitions: int) -> list[Dims]:
    if num_partitions < 1:
        raise Refusal(f"cannot make {num_partitions} partitions")
    check_parts(num_partitions)
    return [_rows(slice_shape(data, partitions, "partitions"))] * num_partitions


def _partition(xp: Any, data: Array, partitions: Array, num_partitions: int) -> Any:
    check_indices(partitions, num_partitions, "partitions")
    rows, owners = data.reshape(partitions.size, *data.shape[partitions.ndim :]), partitions.ravel()
    ends = xp.cumsum(xp.bincount(owners, minlength=num_partitions))
    return xp.split(rows[xp.argsort(owners, kind="stable")], ends[:-1])


def _partition_gradient(op: Operation, *upstream: Tensor) -> Gradients:
    data, partitions = op.inputs
    numbers = shapes.reshape(constants.range(shapes.size(partitions)), shapes.shape(partitions))
    rows = dynamic_stitch(dynamic_partition(numbers, partitions, len(upstream)), upstream)
    return shapes.reshape(rows, shapes.shape(data)), None


register(OpDef(
    "DynamicPartition", ("data", indices("partitions", dtypes.int32)), _parts_shapes, _partition, outputs=("T", ...),
    attrs={"num_partitions": attr.int}, output_names=("outputs",), gradient=_partition_gradient,
))  # fmt: skip


@dispatching
def dynamic_partition(data: Any, partitions: Any, num_partitions: int, name: str | None = None) -> list[Tensor]:
    """Tensor i holds the slices of `data` whose entry in `partitions` is i, in their order."""
    return list(create("DynamicPartition", data, partitions, name=name, num_partitions=as_int(num_partitions)).outputs)


def _paired(inputs: Sequence[Any]) -> list[tuple[Any, Any]]:
    """Each tensor of indices with its data."""
    return list(zip(inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :], strict=True))


def _stitched_shape(*inputs: Static) -> Dims:
    pairs = _paired(inputs)
    dims = merged(*(slice_shape(data, positions, "indices") for positions, data in pairs))
    known = [positions.value for positions, _ in pairs if positions.value is not None]
    return _rows(dims) if dims is None or len(known) < len(pairs) else (_row_count(known), *dims)


def _row_count(positions: Sequence[Array]) -> int:
    return max(int(item.max(initial=-1)) for item in positions) + 1


def _stitch(xp: Any, *inputs: Array) -> Any:
    pairs = _paired(inputs)
    (positions, data), count = pairs[0], _row_count([positions for positions, _ in pairs])
    result = xp.full((count, *data.shape[positions.ndim :]), zero_of(data.dtype))
    for positions, data in pairs:
        check_indices(positions, count)
        result[positions.ravel()] = data.reshape(positions.size, *result.shape[1:])
    return result


def _stitch_gradient(op: Operation, upstream: Tensor) -> Gradients:
    pairs = _paired(op.inputs)
    return (*[None] * len(pairs), *(gather(upstream, positions) for positions, _ in pairs))


class _TwoLists(OpDef):
    """The record of an op whose inputs are two lists of one length."""

    def slots(self, count: int) -> tuple[Input, ...]:
        return tuple(item for item in self.signature for _ in range(count // 2))


_STITCHED = (Input("indices", dtypes.int32, is_integer=True, is_list=True), many("data"))
for _type in ("DynamicStitch", "ParallelDynamicStitch"):
    register(_TwoLists(
        _type, _STITCHED, _stitched_shape, _stitch, output_names=("merged",), gradient=_stitch_gradient, allocates=True
    ))  # fmt: skip


def dynamic_stitch(indices: Sequence[Any], data: Sequence[Any], name: str | None = None) -> Tensor:
    """One tensor with `result[indices[i]] = data[i]` for each i. The last to name a row wins; other rows are zero."""
    if isinstance(indices, Sequence) and isinstance(data, Sequence) and not 0 < len(indices) == len(data):
        raise ValueError(
            f"dynamic_stitch needs two lists of one length, 1 or more, not {len(indices)} and {len(data)}."
        )
    return apply("DynamicStitch", indices, data, name=name)
