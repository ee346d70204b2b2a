"""The principal square root and the principal logarithm of a matrix."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, shapes
from rtensor._engine.ops._lapack import square_shape
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.matrices import eye
from rtensor._engine.ops.solves import matrix_solve


def _of_each(routine: str, matrices: Array) -> Array:
    """A real matrix whose result would be complex gives NaN."""
    from scipy import linalg

    results = np.full_like(matrices, np.nan)
    for at in np.ndindex(matrices.shape[:-2]) if matrices.size else ():
        if np.isfinite(matrices[at]).all():
            with warnings.catch_warnings(action="ignore"):
                result = getattr(linalg, routine)(matrices[at].astype(np.result_type(matrices, np.float64)))
            result = result if matrices.dtype.kind == "c" else np.real_if_close(result, 1e6)
            if np.can_cast(result.dtype, matrices.dtype, "same_kind"):
                results[at] = result
    return results


def _root_gradient(op: Operation, upstream: Tensor) -> tuple[Tensor]:
    """It solves `R' X + X R' = upstream`, where `R'` is the adjoint of the root, as one system for all of `X`."""
    adjoint, shape = shapes.matrix_transpose(op.outputs[0], conjugate=True), shapes.shape(upstream)
    identity, count = eye(shape[-1], dtype=upstream.dtype), shape[-1] * shape[-1]
    on_left = adjoint[..., :, None, :, None] * identity[:, None, :]
    on_right = identity[:, None, :, None] * shapes.matrix_transpose(adjoint)[..., None, :, None, :]
    system = shapes.reshape(on_left + on_right, joining.concat([shape[:-2], [count, count]], 0))
    column = shapes.reshape(upstream, joining.concat([shape[:-2], [count, 1]], 0))
    return (shapes.reshape(matrix_solve(system, column), shape),)


register(OpDef(
    "MatrixSquareRoot", ("input",), square_shape, lambda xp, x: _of_each("sqrtm", x),
    dtypes=dtypes.INEXACT - {dtypes.float16}, gradient=_root_gradient, allocates=True,
))  # fmt: skip
register(OpDef(
    "MatrixLogarithm", ("input",), square_shape, lambda xp, x: _of_each("logm", x), dtypes=dtypes.COMPLEX,
    allocates=True,
))  # fmt: skip


def sqrtm(input: Any, name: str | None = None) -> Tensor:
    """The matrix whose square is `input`."""
    return apply("MatrixSquareRoot", input, name=name)


def logm(input: Any, name: str | None = None) -> Tensor:
    """The complex matrix whose exponential is `input`."""
    return apply("MatrixLogarithm", input, name=name)
