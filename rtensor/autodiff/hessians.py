"""`tf.hessians`: second derivatives, one backward pass for each row."""

from __future__ import annotations

from typing import Any

from rtensor.autodiff.gradients import gradients
from rtensor.core.dims import element_count
from rtensor.core.scopes import name_scope
from rtensor.core.tensor import Tensor
from rtensor.ops import constants, gathering, joining, shapes
from rtensor.ops._build import convert

__all__ = ["hessians"]


def hessians(
    ys: Any,
    xs: Any,
    name: str | None = "hessians",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
) -> list[Tensor]:
    """For each of `xs`, the second derivatives of the sum of `ys`, in the shape `x.shape + x.shape`.

    The shape of each x must be known, and the graph grows in proportion to its size. The arguments on placement,
    gating and aggregation are only hints.
    """
    xs = list(xs) if isinstance(xs, list | tuple) else [xs]
    with name_scope(name, "hessians", xs):
        return [_hessian(slope, x) for slope, x in zip(gradients(ys, xs), xs, strict=True)]


def _hessian(slope: Any, x: Any) -> Tensor:
    if slope is None:
        raise ValueError(f"tf.hessians found no gradient of ys with respect to {x!r}.")
    dims, dtype = x.shape._dims, x.dtype.base_dtype
    count = element_count(dims)
    if count is None:
        raise NotImplementedError(
            f"tf.hessians needs the whole shape of {x.name} before a run, but it is {x.shape}. Use set_shape."
        )
    flat, rows = shapes.reshape(slope, [count]), []
    for index in range(count):
        (row,) = gradients(flat, x, gathering.one_hot(index, count, dtype=dtype))
        if row is None:  # ys is linear in x
            break
        rows.append(convert(row))
    return shapes.reshape(joining.stack(rows), dims * 2) if rows else constants.zeros(dims * 2, dtype)
