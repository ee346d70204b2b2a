"""Operators that are given by their entries, or by the vectors from which those follow."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.linear_operators import batches
from rtensor._engine.linear_operators.base import Hint, LinearOperator, adjoint_if, as_parameter, required
from rtensor._engine.linear_operators.diagonal import Triangular
from rtensor._engine.ops import casts, constants, gathering, joining, matrices, reductions, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.products import matmul
from rtensor._engine.ops.shape_queries import broadcast_static_shape


class _Dense(LinearOperator):
    """An operator that its `_to_dense` defines."""

    def _shape_tensor(self) -> Tensor:
        return shapes.shape(self._to_dense())

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return matmul(self._to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg)


class LinearOperatorFullMatrix(_Dense):
    """Any matrices."""

    def __init__(
        self,
        matrix: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorFullMatrix",
    ) -> None:
        self._matrix = as_parameter(matrix, "matrix", 2)
        if not (self._matrix.dtype.is_floating or self._matrix.dtype.is_complex):
            raise TypeError(f"`matrix` needs a float or complex dtype, but is {self._matrix.dtype.name}.")
        super().__init__(
            self._matrix.dtype, [self._matrix], is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    def _shape(self) -> TensorShape:
        return TensorShape(self._matrix.shape)

    def _to_dense(self) -> Tensor:
        return convert(self._matrix)


class LinearOperatorLowerTriangular(_Dense, Triangular):
    """The lower triangles of the matrices `tril`."""

    def __init__(
        self,
        tril: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorLowerTriangular",
    ) -> None:
        is_square = required(is_square, "A lower triangular operator must be square.")
        self._tril = as_parameter(tril, "tril", 2)
        super().__init__(
            self._tril.dtype, [self._tril], is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    def _shape(self) -> TensorShape:
        return TensorShape(self._tril.shape)

    def _to_dense(self) -> Tensor:
        return matrices.matrix_band_part(self._tril, -1, 0)

    def _diag_part(self) -> Tensor:
        return matrices.matrix_diag_part(self._tril)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return batches.matrix_triangular_solve_with_broadcast(self._tril, adjoint_if(adjoint_arg, rhs), True, adjoint)


class LinearOperatorToeplitz(_Dense):
    """The square matrices with this first column and row, and constant diagonals. `col` gives the corner."""

    def __init__(
        self,
        col: Any,
        row: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorToeplitz",
    ) -> None:
        self._col, self._row = as_parameter(col, "col", 1), as_parameter(row, "row", 1)
        if not self._col.shape[-1:].is_compatible_with(self._row.shape[-1:]):
            raise ValueError(f"Expected square matrix, got col {self._col.shape} and row {self._row.shape}.")
        is_square = required(is_square, "A Toeplitz operator must be square.")
        super().__init__(
            self._row.dtype,
            [self._row, self._col],
            is_non_singular,
            is_self_adjoint,
            is_positive_definite,
            is_square,
            name,
        )

    @property
    def col(self) -> Any:
        return self._col

    @property
    def row(self) -> Any:
        return self._row

    def _shape(self) -> TensorShape:
        vectors = broadcast_static_shape(self._row.shape, self._col.shape)
        return vectors.concatenate(vectors[-1:])

    def _to_dense(self) -> Tensor:
        row, col = (
            x[..., 0] for x in batches.broadcast_matrix_batch_dims([self._row[..., None], self._col[..., None]])
        )
        size = batches.sizes_of(col)[-1]
        diagonals, positions = joining.concat([row[..., :0:-1], col], -1), constants.range(size)
        dense = gathering.gather(diagonals, positions[:, None] - positions + size - 1, axis=-1)
        dense.set_shape(self.shape)
        return dense


class LinearOperatorHouseholder(LinearOperator):
    """The reflections in the planes to which the vectors `reflection_axis` are normal."""

    def __init__(
        self,
        reflection_axis: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorHouseholder",
    ) -> None:
        self._axis = as_parameter(reflection_axis, "reflection_axis", 1)
        if False in (is_non_singular, is_self_adjoint, is_square) or is_positive_definite:
            raise ValueError("A Householder operator is always square, self adjoint and non-positive definite.")
        super().__init__(self._axis.dtype, [self._axis], True, True, False, True, name)

    @property
    def reflection_axis(self) -> Any:
        return self._axis

    def _shape(self) -> TensorShape:
        return TensorShape(self._axis.shape).concatenate(self._axis.shape[-1:])

    def _shape_tensor(self) -> Tensor:
        sizes = shapes.shape(self._axis)
        return joining.concat([sizes, sizes[-1:]], 0)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        x, axis = adjoint_if(adjoint_arg, x), convert(self._axis)[..., None]
        squared_length = reductions.reduce_sum(casts.conj(axis) * axis, -2, keepdims=True)
        return x - 2 * axis * matmul(axis, x, adjoint_a=True) / squared_length

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._matmul(rhs, adjoint, adjoint_arg)

    def _determinant(self) -> Tensor:
        return -constants.ones(self.batch_shape_tensor(), self.dtype)

    def _log_abs_determinant(self) -> Tensor:
        return constants.zeros(self.batch_shape_tensor(), self.dtype)
