"""Figures to watch while a network trains."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.opdef import Input, OpDef, OtherName, indices, register
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import batch_rules, casts, dependencies, shapes
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.reductions import count_nonzero
from rtensor._engine.ops.shape_rules import merged, with_rank


def _verdicts_shape(predictions: Static, targets: Static, k: Static) -> Dims:
    with_rank(k, 0, "k")
    return merged(with_rank(predictions, 2, "predictions")[:1], with_rank(targets, 1, "targets"))


def _in_top_k(xp: Any, predictions: Array, targets: Array, k: Array) -> Any:
    verdicts = (targets >= 0) & (targets < predictions.shape[1]) & xp.isfinite(predictions).all(1)
    rows = xp.flatnonzero(verdicts)
    verdicts[rows] = (predictions[rows] > predictions[rows, targets[rows], None]).sum(1) < k
    return verdicts


register(OpDef(
    "InTopKV2", (Input("predictions", dtypes.float32), indices("targets", "T"), indices("k", "T")), _verdicts_shape,
    _in_top_k, outputs=(dtypes.bool,), output_names=("precision",), allocates=True, batch=batch_rules.ALL_INPUTS,
    other_names=(OtherName("InTopK", attrs={"k": attr.int}),),
))  # fmt: skip


def in_top_k(predictions: Any, targets: Any, k: Any, name: str | None = None) -> Tensor:
    """For each row, whether fewer than `k` classes score above its target.

    It is false for a target that is out of range, and for a row with a NaN or an infinity.
    """
    with name_scope(name, "in_top_k", [predictions, targets, k]):
        return apply("InTopKV2", predictions, targets, k, name=name)


def zero_fraction(value: Any, name: str | None = None) -> Tensor:
    """The share of elements that are zero, as float32. It is NaN if there are no elements."""
    with name_scope(name, "zero_fraction", [value]):
        value = convert(value, name="value")
        size = shapes.size(value, out_type=dtypes.int64)
        zeros = casts.cast(size - count_nonzero(value), dtypes.float32)
        return dependencies.identity(zeros / casts.cast(size, dtypes.float32), "fraction")
