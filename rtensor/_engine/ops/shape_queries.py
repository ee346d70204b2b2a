"""Asking about several shapes at once, and insisting on one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType, as_dtype
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, indices, many, register
from rtensor._engine.core.shape import Dimension, TensorShape
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import batch_rules
from rtensor._engine.ops.build import apply, create
from rtensor._engine.ops.shape_rules import broadcast, merged, with_rank


def _shapes(xp: Any, *inputs: Array, out_type: DType) -> list[Any]:
    return [xp.array(x.shape, out_type._numpy) for x in inputs]


register(OpDef(
    "ShapeN", (many("input"),), lambda *inputs, out_type: [(x.rank,) for x in inputs], _shapes,
    outputs=("out_type", ...), ignores_elements=True, attrs={"out_type": attr.index_type(dtypes.int32)},
))  # fmt: skip


def shape_n(input: Sequence[Any], out_type: Any = dtypes.int32, name: str | None = None) -> list[Tensor]:
    """The shape of each tensor."""
    return create("ShapeN", input, name=name, out_type=as_dtype(out_type)).outputs[:]


def _ensure_shape(xp: Any, x: Array, shape: Dims) -> Array:
    merged(x.shape, shape)
    return x


register(OpDef(
    "EnsureShape", ("input",), lambda x, shape: merged(x.dims, shape), _ensure_shape, attrs={"shape": attr.shape},
    gradient=lambda op, upstream: (upstream,), takes_sparse_gradient=True, batch=batch_rules.EQUAL_RANKS,
))  # fmt: skip


def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Tensor:
    """`x`, with this static shape. A run in which it has another fails."""
    shape = TensorShape(shape)
    return apply("EnsureShape", x, name=name, shape=None if shape.ndims is None else tuple(shape.as_list()))


def _broadcast_rank(left: Static, right: Static) -> Dims:
    [first], [second] = with_rank(left, 1, "s0"), with_rank(right, 1, "s1")
    return (None if first is None or second is None else max(first, second),)


register(OpDef(
    "BroadcastArgs", (indices("s0", "T"), indices("s1", "T")), _broadcast_rank,
    kernel=lambda xp, left, right: xp.array(broadcast(tuple(left.tolist()), tuple(right.tolist())), left.dtype),
    output_names=("r0",),
))  # fmt: skip


def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Tensor:
    """The shape to which tensors of these two shapes broadcast."""
    return apply("BroadcastArgs", shape_x, shape_y)


def broadcast_static_shape(shape_x: TensorShape, shape_y: TensorShape) -> TensorShape:
    """The same, for what is known before a run."""
    try:
        return TensorShape(broadcast(*(tuple(shape.as_list()) if shape else None for shape in (shape_x, shape_y))))
    except Refusal:
        raise ValueError(f"Incompatible shapes for broadcasting: {shape_x} and {shape_y}") from None


def dimension_value(dimension: Any) -> Any:
    """A size out of a shape, as an integer or `None`."""
    return dimension.value if isinstance(dimension, Dimension) else dimension


def dimension_at_index(shape: TensorShape, index: int) -> Dimension:
    """One size of a shape, as a `Dimension`."""
    return Dimension(dimension_value(shape[index]))
