"""Small array functions that are written in other ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.opdef import OpDef, indices, register
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, dependencies, elementary, joining, logic, shapes
from rtensor._engine.ops.assertions import require
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.casts import cast, conj
from rtensor._engine.ops.clipping import clip_by_value
from rtensor._engine.ops.gathering import gather_nd
from rtensor._engine.ops.reductions import cumprod, reduce_all, reduce_prod, reduce_sum
from rtensor._engine.ops.scatter import scatter_nd_update, tensor_scatter_nd_update


def _coordinates(offsets: Tensor, dims: Tensor) -> Any:
    is_inside = reduce_all((offsets >= 0) & (offsets < reduce_prod(dims)))
    offsets = dependencies.after([require(is_inside, ["An index is out of bounds for the shape", dims], 100)], offsets)
    strides = cumprod(dims, exclusive=True, reverse=True)
    return shapes.transpose(offsets[..., None] // strides % dims)


def _euclidean_norm(x: Tensor, axes: Tensor, keep_dims: bool) -> Tensor:
    total = reduce_sum(x * conj(x), axes, keep_dims)
    return cast(elementary.sqrt(cast(total, dtypes.float64)), x.dtype) if x.dtype.is_integer else elementary.sqrt(total)


register(OpDef("GuaranteeConst", ("input",), decompose=dependencies.identity))
register(
    OpDef(
        "UnravelIndex", (indices("indices", "Tidx"), indices("dims", "Tidx")), outputs=("Tidx",), decompose=_coordinates
    )
)
register(OpDef(
    "EuclideanNorm", ("input", indices("reduction_indices", "Tidx")), dtypes=dtypes.NUMERIC,
    attrs={"keep_dims": attr.bool(False)}, keywords={"reduction_indices": "axis"}, decompose=_euclidean_norm,
))  # fmt: skip


def guarantee_const(input: Any, name: str | None = None) -> Tensor:
    """`input`. It is a hint to TensorFlow that the value stays the same."""
    return apply("GuaranteeConst", input, name=name)


def unravel_index(indices: Any, dims: Any, name: str | None = None) -> Tensor:
    """The coordinates of flat indices in a tensor of shape `dims`, with a row for each axis."""
    return apply("UnravelIndex", indices, dims, name=name)


def reduce_euclidean_norm(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The square root of the sum of the squared magnitudes."""
    x = convert(input_tensor)
    axes = constants.range(shapes.rank(x)) if axis is None else axis
    result = apply("EuclideanNorm", x, axes, name=name, keep_dims=bool(keepdims))
    if axis is None and not keepdims:
        result.set_shape([])
    return result


def reduced_shape(input_shape: Any, axes: Any) -> Tensor:
    """`input_shape`, with 1 on these axes."""
    shape = cast(input_shape, dtypes.int32)
    axes = shapes.reshape(cast(axes, dtypes.int32), [-1]) % shapes.size(shape)
    return tensor_scatter_nd_update(shape, axes[:, None], constants.ones_like(axes))


def parallel_stack(values: Sequence[Any], name: str | None = "parallel_stack") -> Tensor:
    """Tensors of one shape, joined along a new first axis."""
    return joining.stack(list(values), name=name)


def batch_gather_nd(params: Any, indices: Any, batch_dims: int, name: str | None = None) -> Tensor:
    """`gather_nd` within each member of a batch."""
    if not isinstance(batch_dims, int):
        raise TypeError(f"batch_dims must be an int, not {batch_dims!r}.")
    params, indices = convert(params), convert(indices)
    if any(x.shape.ndims is not None and batch_dims >= x.shape.ndims for x in (params, indices)):
        raise ValueError(f"batch_dims = {batch_dims} must be below the ranks of {params.shape} and {indices.shape}.")
    return gather_nd(params, indices, name, batch_dims)


def batch_scatter_update(
    ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None
) -> Tensor:
    """`scatter_update` within each member of a batch, which is all but the last axis of `indices`."""
    with name_scope(name, "batch_scatter_update", [indices, updates]):
        indices = convert(indices)
        sizes = shapes.shape(indices)
        own = shapes.reshape(logic.where(constants.fill(sizes, True)), joining.concat([sizes, shapes.shape(sizes)], 0))
        places = joining.concat([cast(own[..., :-1], indices.dtype), indices[..., None]], -1)
        return scatter_nd_update(ref, places, updates, use_locking)


def histogram_fixed_width_bins(
    values: Any, value_range: Any, nbins: Any = 100, dtype: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """The bin of each value in `histogram_fixed_width`."""
    with name_scope(name, "histogram_fixed_width_bins", [values, value_range, nbins]):
        values = convert(values)
        low, high = joining.unstack(convert(value_range, values.dtype), 2)
        shares = (values - low) / (high - low)
        count = cast(nbins, shares.dtype)
        return cast(clip_by_value(elementary.floor(count * shares), 0, count - 1), dtype)


def required_space_to_batch_paddings(
    input_shape: Any, block_shape: Any, base_paddings: Any = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The paddings that make `block_shape` divide `input_shape`, and the crops that undo what they add to the base."""
    with name_scope(name, "required_space_to_batch_paddings", [input_shape, block_shape]):
        sizes, blocks = convert(input_shape, dtypes.int32), convert(block_shape, dtypes.int32)
        sizes.shape.with_rank(1).assert_is_compatible_with(blocks.shape)
        zeros = constants.zeros_like(sizes)
        base = joining.stack([zeros, zeros], 1) if base_paddings is None else convert(base_paddings, dtypes.int32)
        crops = joining.stack([zeros, -(sizes + reduce_sum(base, 1)) % blocks], 1)
        return base + crops, crops
