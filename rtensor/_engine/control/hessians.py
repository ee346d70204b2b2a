"""`tf.hessians`: second derivatives, by a loop with one backward pass for each row."""

from __future__ import annotations

from typing import Any

from rtensor._engine.autodiff.gradients import as_list, gradients
from rtensor._engine.control.functional import map_fn
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, constants, joining, logic, shapes
from rtensor._engine.ops.build import convert


def hessians(
    ys: Any,
    xs: Any,
    name: str | None = "hessians",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
) -> list[Tensor]:
    """For each of `xs`, the second derivatives of the sum of `ys`, in the shape `x.shape + x.shape`.

    The arguments on placement, gating and aggregation are only hints.
    """
    xs = as_list(xs)
    with name_scope(name, "hessians", xs):
        return [_hessian(slope, x) for slope, x in zip(gradients(ys, xs), xs, strict=True)]


def _hessian(slope: Any, x: Any) -> Tensor:
    if slope is None:
        raise ValueError(f"tf.hessians found no gradient of ys with respect to {x!r}.")
    flat, dtype = shapes.reshape(slope, [-1]), x.dtype.base_dtype
    shape, positions = shapes.shape(x), constants.range(shapes.size(x))

    def row(position: Tensor) -> Tensor:
        unit = casts.cast(logic.equal(positions, position), dtype)
        return convert(gradients(flat, x, unit, unconnected_gradients="zero")[0])

    return shapes.reshape(map_fn(row, positions, dtype), joining.concat([shape, shape], 0))
