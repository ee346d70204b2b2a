"""Internal helpers around gradients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.autodiff.gradients import gradients
from rtensor._engine.core import nest
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops import constants, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import stop_gradient
from rtensor._engine.ops.indexed_slices import IndexedSlices


def get_dependent_variables(input_ops: Any, output_ops: Any) -> list[Any]:
    """The trainable variables that the outputs are computed from, other than through the inputs or through integers."""
    ends = set(nest.flatten(input_ops))

    def sources(x: Tensor) -> list[Tensor]:
        return [] if x in ends else [y for y in x.op.inputs if y.dtype.is_floating or y.dtype.is_complex]

    ops = sorted({x.op for x in reachable(map(convert, nest.flatten(output_ops)), sources)}, key=lambda op: op._id)
    return [op.graph._variables[op] for op in ops if op in op.graph._variables and op.graph._variables[op].trainable]


def hessian_vector_product(ys: Any, xs: Sequence[Tensor], v: Sequence[Any]) -> Any:
    """The Hessian of the sum of `ys` times the vector whose parts are `v`, without making the Hessian."""
    if len(xs) != len(v):
        raise ValueError(f"xs and v must have the same length, not {len(xs)} and {len(v)}.")
    pairs = zip(gradients(ys, xs), v, strict=True)
    return gradients([slope * stop_gradient(part) for slope, part in pairs if slope is not None], xs)


def as_indexed_slices(x: Any, optimize: bool = True) -> IndexedSlices:
    if isinstance(x, IndexedSlices):
        return x
    shape = shapes.shape(x)
    return IndexedSlices(x, constants.range(shape[0]), shape)
