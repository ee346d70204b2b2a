"""Operators that follow from one other: its adjoint, its inverse, and its update by a matrix of low rank."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.linear_operators import batches
from rtensor._engine.linear_operators.base import Hint, LinearOperator, as_parameter, required
from rtensor._engine.linear_operators.diagonal import LinearOperatorDiag, LinearOperatorIdentity
from rtensor._engine.ops import casts, joining, matrices, shapes, solves
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.products import matmul
from rtensor._engine.ops.shape_queries import broadcast_dynamic_shape, broadcast_static_shape


class _Derived(LinearOperator):
    """It has the properties of its operator."""

    _SUFFIX: str

    def __init__(
        self,
        operator: LinearOperator,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        self._operator = operator
        hints = {
            "is_non_singular": is_non_singular,
            "is_self_adjoint": is_self_adjoint,
            "is_positive_definite": is_positive_definite,
            "is_square": is_square,
        }
        for key, given in hints.items():
            known = getattr(operator, key)
            if None not in (given, known) and given != known:
                raise ValueError(f"{key} is {given}, but is {known} for the operator. It holds for both or neither.")
            hints[key] = known if given is None else given
        super().__init__(operator.dtype, operator.graph_parents, **hints, name=name or operator.name + self._SUFFIX)

    @property
    def operator(self) -> LinearOperator:
        return self._operator

    def _shape(self) -> TensorShape:
        inner = self.operator
        return inner.batch_shape.concatenate([inner.domain_dimension, inner.range_dimension])

    def _shape_tensor(self) -> Tensor:
        sizes = self.operator.shape_tensor()
        return joining.concat([sizes[:-2], [sizes[-1], sizes[-2]]], 0)


class LinearOperatorAdjoint(_Derived):
    """The conjugate transpose of an operator."""

    _SUFFIX = "_adjoint"

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self.operator.matmul(x, not adjoint, adjoint_arg)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self.operator.solve(rhs, not adjoint, adjoint_arg)

    def _to_dense(self) -> Tensor:
        return matrices.adjoint(self.operator.to_dense())

    def _determinant(self) -> Tensor:
        return casts.conj(self.operator.determinant())

    def _log_abs_determinant(self) -> Tensor:
        return self.operator.log_abs_determinant()


class LinearOperatorInversion(_Derived):
    """The inverse of an operator."""

    _SUFFIX = "_inv"

    def __init__(
        self,
        operator: LinearOperator,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        is_non_singular = required(is_non_singular, "The inverse of an operator is always non-singular.")
        is_square = required(is_square, "The inverse of an operator is always square.")
        super().__init__(operator, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self.operator.solve(x, adjoint, adjoint_arg)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        return self.operator.matmul(rhs, adjoint, adjoint_arg)

    def _determinant(self) -> Tensor:
        return 1 / self.operator.determinant()

    def _log_abs_determinant(self) -> Tensor:
        return -self.operator.log_abs_determinant()


class LinearOperatorLowRankUpdate(LinearOperator):
    """`base_operator + u @ diag(diag_update) @ adjoint(v)`. By default `v` is `u`, and the diagonal is of ones."""

    def __init__(
        self,
        base_operator: LinearOperator,
        u: Any,
        diag_update: Any = None,
        v: Any = None,
        is_diag_update_positive: Hint = None,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorLowRankUpdate",
    ) -> None:
        self.base_operator, self.u = base_operator, as_parameter(u, "u", 2)
        self.v = self.u if v is None else as_parameter(v, "v", 2)
        self.diag_update = None if diag_update is None else as_parameter(diag_update, "diag_update", 1)
        given = [x for x in (self.u, self.v, self.diag_update) if x is not None]
        if any(x.dtype.base_dtype != base_operator.dtype for x in given):
            raise TypeError(f"u, v and diag_update must have the dtype of base_operator, {base_operator.dtype.name}.")
        self.diag_operator: LinearOperator
        if diag_update is None:
            self.is_diag_update_positive: Hint = required(is_diag_update_positive, "The default diagonal is positive.")
            self.diag_operator = LinearOperatorIdentity(batches.sizes_of(convert(u))[-1], dtype=base_operator.dtype)
        else:
            self.is_diag_update_positive = is_diag_update_positive
            self.diag_operator = LinearOperatorDiag(self.diag_update, is_positive_definite=is_diag_update_positive)
        if base_operator.is_self_adjoint and v is None and not base_operator.dtype.is_complex:
            is_self_adjoint = required(is_self_adjoint, "A = L + UDU^H, with L self-adjoint, is self-adjoint.")
        if base_operator._can_use_cholesky() and v is None and self.is_diag_update_positive:
            is_positive_definite = required(is_positive_definite, "A = L + UDU^H, with L and D positive, is positive.")
        parents = [*base_operator.graph_parents, *given]
        super().__init__(
            base_operator.dtype, parents, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )
        base_operator.range_dimension.assert_is_compatible_with(self.u.shape[-2])
        base_operator.domain_dimension.assert_is_compatible_with(self.v.shape[-2])
        for factor in (self.u, self.v):
            self.diag_operator.domain_dimension.assert_is_compatible_with(factor.shape[-1])
        self._shape()  # it checks that the batches broadcast

    def _shape(self) -> TensorShape:
        batch = self.base_operator.batch_shape
        for other in (self.u.shape[:-2], self.v.shape[:-2], self.diag_operator.batch_shape):
            batch = broadcast_static_shape(batch, other)
        return batch.concatenate(self.base_operator.shape[-2:])

    def _shape_tensor(self) -> Tensor:
        batch = self.base_operator.batch_shape_tensor()
        for other in (shapes.shape(self.u)[:-2], shapes.shape(self.v)[:-2], self.diag_operator.batch_shape_tensor()):
            batch = broadcast_dynamic_shape(batch, other)
        return joining.concat([batch, self.base_operator.shape_tensor()[-2:]], 0)

    def _factors(self, adjoint: bool) -> tuple[Tensor, Tensor]:
        """The update, or its adjoint, as `left @ adjoint(right)`."""
        scaled, v = convert(self.u) * self.diag_operator.diag_part()[..., None, :], convert(self.v)
        return (v, scaled) if adjoint else (scaled, v)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        left, right = self._factors(adjoint)
        update = matmul(left, matmul(right, x, adjoint_a=True, adjoint_b=adjoint_arg))
        return self.base_operator.matmul(x, adjoint, adjoint_arg) + update

    def _capacitance(self, adjoint: bool = False) -> Tensor:
        """The small matrix of Woodbury's identity and of the matrix determinant lemma."""
        left, right = self._factors(adjoint)
        inner = matmul(right, self.base_operator.solve(left, adjoint), adjoint_a=True)
        return inner + matrices.eye(self.diag_operator.domain_dimension_tensor(), dtype=self.dtype)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Any:
        if self.base_operator.is_non_singular is False:
            return super()._solve(rhs, adjoint, adjoint_arg)
        (left, right), plain = self._factors(adjoint), self.base_operator.solve(rhs, adjoint, adjoint_arg)
        weights = batches.matrix_solve_with_broadcast(self._capacitance(adjoint), matmul(right, plain, adjoint_a=True))
        return plain - self.base_operator.solve(matmul(left, weights), adjoint)

    def _determinant(self) -> Tensor:
        if self.base_operator.is_non_singular is False:
            return super()._determinant()
        return self.base_operator.determinant() * solves.matrix_determinant(self._capacitance())

    def _log_abs_determinant(self) -> Tensor:
        if self.base_operator.is_non_singular is False:
            return super()._log_abs_determinant()
        return self.base_operator.log_abs_determinant() + solves.slogdet(self._capacitance()).log_abs_determinant
