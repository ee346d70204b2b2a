"""Ops that only stored graphs have: TensorFlow's gradients use them, where ours use simpler ones."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import FLOAT
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.elementwise import elementwise
from rtensor._engine.ops.shape_rules import axis_in, first_shape, with_rank

# Each takes a function's result `y`, and the gradient `dy` of that.
for _type, _formula, _slopes in (
    ("TanhGrad", lambda m, y, dy: dy * (1 - y * y), lambda up, y, dy, z: (up * -2 * dy * y, up * (1 - y * y))),
    ("SigmoidGrad", lambda m, y, dy: dy * y * (1 - y), lambda up, y, dy, z: (up * dy * (1 - y * 2), up * y * (1 - y))),
    ("SqrtGrad", lambda m, y, dy: dy * 0.5 / y, lambda up, y, dy, z: (-up * z / y, up * 0.5 / y)),
    ("RsqrtGrad", lambda m, y, dy: dy * -0.5 * (y * y * y),
     lambda up, y, dy, z: (up * -1.5 * dy * (y * y), up * -0.5 * (y * y * y))),
):  # fmt: skip
    elementwise(_type, ("y", "dy"), FLOAT, _formula, _slopes)
elementwise(
    "ReciprocalGrad", ("y", "dy"), FLOAT, lambda m, y, dy: -dy * (y * y),
    lambda up, y, dy, z: (up * -2 * dy * y, -up * (y * y)), other_names=("InvGrad",),
)  # fmt: skip


def _offset_shapes(axis: Static, *shapes: Static) -> list[Dims]:
    return [with_rank(shape, 1, "shape") for shape in shapes]


def _offsets(xp: Any, axis: Array, *shapes: Array) -> list[Array]:
    """Where each part of a concatenation starts in the whole."""
    if len({len(shape) for shape in shapes}) > 1:
        raise Refusal("needs shapes of one rank")
    sizes = np.array(shapes)
    along = axis_in(int(axis), sizes.shape[1])
    offsets = np.zeros_like(sizes)
    offsets[1:, along] = np.cumsum(sizes[:-1, along])
    return list(offsets)


register(OpDef(
    "ConcatOffset", (setting("concat_dim", dtypes.int32), Input("shape", dtypes.int32, is_list=True)), _offset_shapes,
    _offsets, outputs=(dtypes.int32, ...), output_names=("offset",),
))  # fmt: skip


def _no_gradient(op: Operation, upstream: Tensor) -> NoReturn:
    raise LookupError(op._blame("prevents a gradient", op._attrs.get("message", "")))


register(OpDef(
    "PreventGradient", ("input",), first_shape, lambda xp, x: x, attrs={"message": attr.string("").node_only},
    gradient=_no_gradient, aliases_input=True,
))  # fmt: skip
