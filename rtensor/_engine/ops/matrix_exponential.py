"""The exponential of a matrix."""

from __future__ import annotations

import math
from typing import Any

from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, casts, constants, elementary, joining, matrices, reductions, shapes
from rtensor._engine.ops._lapack import routine, square_shape, where_finite
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.elementwise import Gradients

_DEGREE = 13
#: The coefficients of the numerator of the exponential's Padé approximant.
_PADE = [math.comb(_DEGREE, power) / math.perm(2 * _DEGREE, power) for power in range(_DEGREE + 1)]
#: Up to this 1-norm, the approximant is as good as float64.
_REACH = 5.37


def _scale_and_square(xp: Any, x: Array) -> list[Any]:
    norms = xp.abs(x).sum(-2, keepdims=True).max(-1, keepdims=True, initial=0)
    halvings = xp.ceil(xp.log2(xp.maximum(norms / _REACH, 1)))
    small = x * 0.5**halvings
    square = small @ small
    power = xp.eye(x.shape[-1])
    even, odd = _PADE[0] * power, _PADE[1] * power
    for degree in range(2, _DEGREE, 2):
        power = power @ square
        even, odd = even + _PADE[degree] * power, odd + _PADE[degree + 1] * power
    odd = small @ odd
    result = xp.linalg.solve(even - odd, even + odd)
    for done in range(int(halvings.max(initial=0))):
        result = xp.where(done < halvings, result @ result, result)
    return [result]


def _exponential(xp: Any, x: Array) -> Any:
    wide = x.astype(xp.result_type(x, xp.float64))
    return where_finite(xp, lambda finite: _scale_and_square(xp, finite), wide)[0]


def _exponential_gradient(op: Operation, upstream: Tensor) -> Gradients:
    """The derivative of exp at `a` along `e` is the upper right block of `exp([[a, e], [0, a]])`."""
    a = matrices.adjoint(op.inputs[0])
    # A large `e` would cost more halvings, and so accuracy. The block is linear in it, so it is scaled down.
    largest = reductions.reduce_max(elementary.abs(upstream), [-2, -1], keepdims=True)
    scale = apply("StopGradient", casts.cast(arithmetic.maximum(largest, 1), a.dtype))
    rows = [joining.concat(blocks, -1) for blocks in ([a, upstream / scale], [constants.zeros_like(a), a])]
    order = shapes.shape(a)[-1]
    return (expm(joining.concat(rows, -2))[..., :order, order:] * scale,)


routine("MatrixExponential", ("input",), square_shape, _exponential, _exponential_gradient)


def expm(input: Any, name: str | None = None) -> Tensor:
    """The exponential of each matrix."""
    return apply("MatrixExponential", input, name=name or "matrix_exponential")
