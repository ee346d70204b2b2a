"""L2 norms, and clipping by value and by norm."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rtensor._engine.core.batch_rule import BatchRule
from rtensor._engine.core.dispatch import dispatching
from rtensor._engine.core.dtypes import FLOAT
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.scopes import colocate_with, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, casts, constants, dependencies, elementary, joining, logic, shapes
from rtensor._engine.ops.build import apply, convert, either
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.ops.shape_rules import scalar_shape

register(OpDef(
    "L2Loss", ("t",), scalar_shape, lambda xp, t: xp.square(t).sum() / 2, dtypes=FLOAT, allocates=True,
    gradient=lambda op, upstream: (op.inputs[0] * upstream,), batch=BatchRule(reduces_rows=lambda op, has_rows: True),
    decompose=lambda t: reduce_sum(elementary.square(t)) * 0.5,
))  # fmt: skip


def l2_loss(t: Any, name: str | None = None) -> Tensor:
    """`sum(t ** 2) / 2`."""
    return apply("L2Loss", t, name=name)


def l2_normalize(x: Any, axis: Any = None, epsilon: Any = 1e-12, name: str | None = None, dim: Any = None) -> Tensor:
    """`x` over its L2 norm along `axis`, or along all axes. A squared norm below `epsilon` counts as `epsilon`."""
    axis = either("axis", axis, "dim", dim)
    with name_scope(name, "l2_normalize", [x]) as scope:
        x = convert(x, name="x")
        squares = reduce_sum(elementary.square(x), axis, keepdims=True)
        return arithmetic.multiply(x, elementary.rsqrt(arithmetic.maximum(squares, epsilon)), scope)


def _values(t: Any, name: str) -> Tensor:
    return convert(t.values if isinstance(t, IndexedSlices) else t, name=name)


def _like(t: Any, values: Tensor) -> Any:
    """`values` in the place of those of `t`, which may be sparse."""
    return IndexedSlices(values, t.indices, t.dense_shape) if isinstance(t, IndexedSlices) else values


def _check_unstretched(values: Tensor, result: Tensor) -> None:
    if not values.shape.is_compatible_with(result.shape):
        raise ValueError(f"The limit would broadcast the tensor to clip from shape {values.shape} to {result.shape}.")


@dispatching
def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None) -> Any:
    """`t`, with each element brought within the bounds. At a bound itself the slope is still 1."""
    with name_scope(name, "clip_by_value", [t, clip_value_min, clip_value_max]) as scope:
        values = _values(t, "t")
        clipped = arithmetic.maximum(arithmetic.minimum(values, clip_value_max), clip_value_min, scope)
        _check_unstretched(values, clipped)
        return _like(t, clipped)


def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: str | None = None) -> Any:
    """`t`, scaled down wherever its L2 norm over `axes`, or over all axes, exceeds `clip_norm`."""
    with name_scope(name, "clip_by_norm", [t, clip_norm]) as scope:
        values = _values(t, "t")
        squares = reduce_sum(values * values, axes, keepdims=True)
        is_positive = squares > 0  # the square root's slope is infinite at 0, and `where` would not shield that
        roots = elementary.sqrt(logic.where(is_positive, squares, constants.ones_like(squares)))
        norms, scaled = logic.where(is_positive, roots, squares), values * clip_norm
        _check_unstretched(values, scaled)
        return _like(t, dependencies.identity(scaled / arithmetic.maximum(norms, clip_norm), scope))


def clip_by_average_norm(t: Any, clip_norm: Any, name: str | None = None) -> Tensor:
    """`t`, scaled down if its L2 norm divided by its size exceeds `clip_norm`."""
    with name_scope(name, "clip_by_average_norm", [t, clip_norm]) as scope:
        t = convert(t, name="t")
        size = casts.cast(shapes.size(t), t.dtype)
        inverse = elementary.rsqrt(reduce_sum(t * t, constants.range(shapes.rank(t))))
        scaled = t * clip_norm
        factor = arithmetic.minimum(inverse * size, constants.constant(1.0, t.dtype.base_dtype) / clip_norm)
        return dependencies.identity(scaled * factor, scope)


def _checked_list(t_list: Any) -> list[Any]:
    if not isinstance(t_list, Sequence) or isinstance(t_list, str):
        raise TypeError(f"t_list must be a list or tuple of tensors, not a {type(t_list).__name__}.")
    return list(t_list)


def _present_values(t_list: Sequence[Any]) -> dict[int, Tensor]:
    return {index: _values(t, f"t_{index}") for index, t in enumerate(t_list) if t is not None}


def global_norm(t_list: Sequence[Any], name: str | None = None) -> Tensor:
    """The L2 norm of all the elements of several tensors. `None` is skipped."""
    with name_scope(name, "global_norm", _checked_list(t_list)):
        halves = []
        for values in _present_values(t_list).values():
            with colocate_with(values):
                halves.append(l2_loss(values))
        half = reduce_sum(joining.stack(halves))
        return elementary.sqrt(half * constants.constant(2.0, half.dtype), "global_norm")


def clip_by_global_norm(
    t_list: Sequence[Any], clip_norm: Any, use_norm: Any = None, name: str | None = None
) -> tuple[list[Any], Tensor]:
    """The tensors, scaled down together if their `global_norm` exceeds `clip_norm`; and that norm.

    If the norm is not finite, every element becomes NaN. `use_norm` is the norm, for a caller who has it already.
    """
    clipped = _checked_list(t_list)
    norm = global_norm(t_list, name) if use_norm is None else convert(use_norm)
    with name_scope(name, "clip_by_global_norm", [*t_list, clip_norm]) as scope:
        dtype = norm.dtype.base_dtype
        scale = clip_norm * arithmetic.minimum(1.0 / norm, constants.constant(1.0, dtype) / clip_norm)
        scale = logic.where(logic.is_finite(norm), scale, constants.constant(math.nan, dtype))
        for index, values in _present_values(t_list).items():
            with colocate_with(values):
                clipped[index] = _like(t_list[index], dependencies.identity(values * scale, f"{scope}_{index}"))
    return clipped, norm
