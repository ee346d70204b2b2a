"""Broadcasting the batch axes of matrices, which the solvers do not do themselves."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, shapes, solves
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.shape_queries import broadcast_dynamic_shape, broadcast_static_shape


def sizes_of(x: Tensor) -> Tensor:
    """The shape of `x`: a constant if it is known."""
    return convert(x.shape.as_list(), dtypes.int32) if x.shape.is_fully_defined() else shapes.shape(x)


def with_batch(x: Tensor, batch_shape: TensorShape, batch_sizes: Tensor, rank: int = 2) -> Tensor:
    """`x`, whose items have this `rank`, broadcast against a batch."""
    if batch_shape.ndims == 0:
        return x
    item = x.shape[-rank:] if rank else TensorShape([])
    own = x.shape[:-rank] if rank else x.shape
    batch = broadcast_static_shape(own, batch_shape)
    if batch.is_fully_defined() and own.is_fully_defined() and batch_shape.is_fully_defined() and batch == own:
        return x
    target = broadcast_dynamic_shape(sizes_of(x), joining.concat([batch_sizes, convert([1] * rank, dtypes.int32)], 0))
    result = shapes.broadcast_to(x, target)
    result.set_shape(batch.concatenate(item))
    return result


def broadcast_matrix_batch_dims(batch_matrices: Sequence[Any], name: str | None = None) -> list[Tensor]:
    """The matrices, with one batch shape."""
    with name_scope(name, "broadcast_matrix_batch_dims", batch_matrices):
        tensors = [convert(x) for x in batch_matrices]
        batches = [x.shape.with_rank_at_least(2)[:-2] for x in tensors]
        if len(tensors) < 2 or all(batch.ndims == 0 for batch in batches):
            return tensors
        batch = functools.reduce(broadcast_static_shape, batches)
        sizes = functools.reduce(broadcast_dynamic_shape, [sizes_of(x)[:-2] for x in tensors])
        return [with_batch(x, batch, sizes) for x in tensors]


def matrix_solve_with_broadcast(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """`tf.linalg.solve`, for batches that broadcast."""
    matrix, rhs = _system(matrix, rhs)
    return solves.matrix_solve(matrix, rhs, adjoint, name)


def matrix_triangular_solve_with_broadcast(
    matrix: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """`tf.linalg.triangular_solve`, for batches that broadcast."""
    matrix, rhs = convert(matrix), convert(rhs, convert(matrix).dtype.base_dtype)
    if matrix.shape.ndims != 2 or (rhs.shape.ndims or 0) <= 2:
        matrix, rhs = _system(matrix, rhs)
        return solves.matrix_triangular_solve(matrix, rhs, lower, adjoint, name)
    # One matrix for a whole batch, such as a density's scale for its samples: the batch becomes more columns.
    columns = shapes.matrix_transpose(rhs)
    side_by_side = shapes.transpose(shapes.reshape(columns, [-1, sizes_of(matrix)[0]]))
    solved = solves.matrix_triangular_solve(matrix, side_by_side, lower, adjoint, name)
    result = shapes.matrix_transpose(shapes.reshape(shapes.transpose(solved), sizes_of(columns)))
    result.set_shape(rhs.shape)
    return result


def cholesky_solve_with_broadcast(chol: Any, rhs: Any, name: str | None = None) -> Tensor:
    """`tf.linalg.cholesky_solve`, for batches that broadcast."""
    half_way = matrix_triangular_solve_with_broadcast(chol, rhs)
    return matrix_triangular_solve_with_broadcast(chol, half_way, adjoint=True, name=name)


def _system(matrix: Any, rhs: Any) -> list[Tensor]:
    matrix = convert(matrix)
    return broadcast_matrix_batch_dims([matrix, convert(rhs, matrix.dtype.base_dtype)])
