"""Matrices that know their structure."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import matrices, products, solves
from rtensor._engine.ops.build import convert


class LinearOperatorLowerTriangular:
    """The lower triangles of a batch of matrices. Programs make causal masks with its `to_dense`."""

    def __init__(
        self,
        tril: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorLowerTriangular",
    ) -> None:
        if is_square is False:
            raise ValueError("Only square lower triangular operators are supported.")
        self.is_non_singular, self.is_self_adjoint = is_non_singular, is_self_adjoint
        self.is_positive_definite, self.is_square, self.name = is_positive_definite, True, name
        self._tril = convert(tril, name="tril")
        self.shape, self.dtype = self._tril.shape.with_rank_at_least(2), self._tril.dtype

    def to_dense(self, name: str = "to_dense") -> Tensor:
        """The matrices, with zeros above the diagonal."""
        with name_scope(self.name), name_scope(name):
            return matrices.matrix_band_part(self._tril, -1, 0)

    def diag_part(self, name: str = "diag_part") -> Tensor:
        return matrices.matrix_diag_part(self._tril, name)

    def matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "matmul") -> Tensor:
        return products.matmul(self.to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg, name=name)

    def solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "solve") -> Tensor:
        rhs = matrices.adjoint(rhs) if adjoint_arg else rhs
        return solves.matrix_triangular_solve(self._tril, rhs, adjoint=adjoint, name=name)
