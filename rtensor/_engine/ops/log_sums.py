"""Running sums of numbers that are given by their logarithms."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.opdef import OpDef, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.elementary import exp, log
from rtensor._engine.ops.logic import where_v2
from rtensor._engine.ops.shape_rules import axis_in, with_rank


def _shape(x: Static, axis: Static, **attrs: Any) -> Dims:
    with_rank(axis, 0, "axis")
    if x.rank is not None and (number := axis.integer()) is not None:
        axis_in(number, x.rank)
    return x.dims


def _kernel(xp: Any, x: Array, axis: Array, exclusive: bool, reverse: bool) -> Array:
    result = np.full(x.shape, np.finfo(x.dtype).min, x.dtype)
    source, target = (np.moveaxis(each, int(axis), 0)[:: -1 if reverse else 1] for each in (x, result))
    target[int(exclusive) :] = np.logaddexp.accumulate(source[:-1] if exclusive else source, 0, np.float64)
    return result


def _gradient(op: Operation, upstream: Tensor) -> tuple[Tensor, None]:
    """Each `exp(x)` times a running sum of `upstream / exp(y)`, whose two signs are summed apart, in logarithms."""
    (x, axis), [y] = op.inputs, op.outputs

    def positive_part(weights: Tensor) -> Tensor:
        counts = weights > 0
        terms = where_v2(counts, log(where_v2(counts, weights, 1)) - y, x.dtype.min)
        return exp(x + cumulative_logsumexp(terms, axis, op._attrs["exclusive"], not op._attrs["reverse"]))

    return positive_part(upstream) - positive_part(-upstream), None


register(OpDef(
    "CumulativeLogsumexp", ("x", setting("axis")), _shape, _kernel, dtypes=dtypes.FLOAT, output_names=("out",),
    attrs={"exclusive": attr.bool(False), "reverse": attr.bool(False)}, gradient=_gradient, allocates=True,
))  # fmt: skip


def cumulative_logsumexp(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """`log(cumsum(exp(x)))`, without overflow. An empty sum gives the lowest number of the dtype."""
    with name_scope(name, "CumulativeLogsumexp", [x]) as scope:
        attrs: dict[str, Any] = {"exclusive": bool(exclusive), "reverse": bool(reverse)}
        return apply("CumulativeLogsumexp", convert(x, name="x"), axis, name=scope, **attrs)
