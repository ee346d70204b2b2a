"""Operators that are zero outside the diagonal."""

from __future__ import annotations

from typing import Any

from rtensor._engine.control import assertions
from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.linear_operators.base import Hint, LinearOperator, adjoint_if, as_parameter, required
from rtensor._engine.linear_operators.batches import sizes_of
from rtensor._engine.ops import casts, constants, dependencies, elementary, joining, matrices, reductions
from rtensor._engine.ops.build import convert


class Triangular(LinearOperator):
    """An operator whose eigenvalues are on its diagonal."""

    def _determinant(self) -> Tensor:
        return reductions.reduce_prod(self._diag_part(), -1)

    def _log_abs_determinant(self) -> Tensor:
        return casts.cast(reductions.reduce_sum(elementary.log(elementary.abs(self._diag_part())), -1), self.dtype)

    def _assert_non_singular(self) -> Any:
        message = "Singular operator:  Diagonal contained zero values."
        return assertions.assert_positive(elementary.abs(self._diag_part()), message=message)


class Diagonal(Triangular):
    """An operator that its `_diag_part` defines."""

    def _column(self, adjoint: bool) -> Tensor:
        return (casts.conj(self._diag_part()) if adjoint else self._diag_part())[..., None]

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._column(adjoint) * adjoint_if(adjoint_arg, x)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return adjoint_if(adjoint_arg, rhs) / self._column(adjoint)

    def _to_dense(self) -> Tensor:
        return matrices.matrix_diag(self._diag_part())

    def _assert_positive_definite(self) -> Any:
        message = "The diagonal had a non-positive real part, so the operator was not positive definite."
        return assertions.assert_positive(casts.real(self._diag_part()), message=message)

    def _assert_self_adjoint(self) -> Any:
        diagonal, message = self._diag_part(), "The diagonal had imaginary values, so it was not self-adjoint."
        return assertions.assert_equal(diagonal, casts.conj(diagonal), message=message)


class LinearOperatorDiag(Diagonal):
    """The matrices with the vectors `diag` on their diagonals."""

    def __init__(
        self,
        diag: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str = "LinearOperatorDiag",
    ) -> None:
        self._diag = as_parameter(diag, "diag", 1)
        if not self._diag.dtype.is_complex:
            is_self_adjoint = required(is_self_adjoint, "A real diagonal operator is always self adjoint.")
        is_square = required(is_square, "A diagonal operator must be square.")
        super().__init__(
            self._diag.dtype, [self._diag], is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    @property
    def diag(self) -> Any:
        return self._diag

    def _shape(self) -> TensorShape:
        return TensorShape(self._diag.shape).concatenate(self._diag.shape[-1:])

    def _shape_tensor(self) -> Tensor:
        sizes = sizes_of(self._diag_part())
        return joining.concat([sizes, sizes[-1:]], 0)

    def _diag_part(self) -> Tensor:
        return convert(self._diag)


def _sizes(value: Any, name: str, rank: int, is_checked: bool) -> Tensor:
    """A size, or a vector of them, as int32. With `is_checked`, a run checks what is not known yet."""
    sizes = convert(value, dtypes.int32 if isinstance(value, list | tuple) and not value else None, name)
    if not sizes.dtype.is_integer:
        raise TypeError(f"`{name}` must hold integers, but got {sizes}.")
    if sizes.shape.ndims not in (None, rank):
        raise ValueError(f"`{name}` must have rank {rank}, but got {sizes}.")
    if (known := constants.get_static_value(sizes)) is not None and (known < 0).any():
        raise ValueError(f"`{name}` must be non-negative, but got {known}.")
    if is_checked and known is None:
        checks = [
            assertions.assert_rank(sizes, rank, message=f"Argument {name} must be a {rank}-D Tensor."),
            assertions.assert_non_negative(sizes, message=f"Argument {name} must be non-negative."),
        ]
        with control_dependencies(checks):
            sizes = dependencies.identity(sizes)
    return casts.cast(sizes, dtypes.int32)


def _shape_from(batch: Tensor, rows: Tensor, columns: Tensor) -> TensorShape:
    known = constants.get_static_value(batch)
    rank = batch.shape.num_elements()
    sizes = known if known is not None else None if rank is None else [None] * rank
    return TensorShape(sizes).concatenate([constants.get_static_value(size) for size in (rows, columns)])


class LinearOperatorIdentity(Diagonal):
    """Identity matrices."""

    def __init__(
        self,
        num_rows: Any,
        batch_shape: Any = None,
        dtype: Any = None,
        is_non_singular: Hint = True,
        is_self_adjoint: Hint = True,
        is_positive_definite: Hint = True,
        is_square: Hint = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorIdentity",
    ) -> None:
        if not (is_non_singular and is_self_adjoint and is_positive_definite and is_square):
            raise ValueError("An identity operator is always non-singular, self-adjoint, positive-definite and square.")
        self._num_rows = _sizes(num_rows, "num_rows", 0, assert_proper_shapes)
        self._batch = _sizes([] if batch_shape is None else batch_shape, "batch_shape", 1, assert_proper_shapes)
        super().__init__(
            dtype or dtypes.float32, None, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    def _shape(self) -> TensorShape:
        return _shape_from(self._batch, self._num_rows, self._num_rows)

    def _shape_tensor(self) -> Tensor:
        return joining.concat([self._batch, [self._num_rows, self._num_rows]], 0)

    def _diag_part(self) -> Tensor:
        return constants.ones(self.shape_tensor()[:-1], self.dtype)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._with_batch(adjoint_if(adjoint_arg, x))

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._matmul(rhs, adjoint, adjoint_arg)

    def add_to_tensor(self, mat: Any, name: str = "add_to_tensor") -> Tensor:
        return super().add_to_tensor(mat, name)


class LinearOperatorScaledIdentity(Diagonal):
    """The identity matrix times each element of `multiplier`."""

    def __init__(
        self,
        num_rows: Any,
        multiplier: Any,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorScaledIdentity",
    ) -> None:
        self._multiplier = as_parameter(multiplier, "multiplier")
        self._num_rows = _sizes(num_rows, "num_rows", 0, assert_proper_shapes)
        if not self._multiplier.dtype.is_complex:
            is_self_adjoint = required(is_self_adjoint, "A real diagonal operator is always self adjoint.")
        is_square = required(is_square, "A ScaledIdentity operator is always square.")
        super().__init__(
            self._multiplier.dtype, None, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )

    @property
    def multiplier(self) -> Any:
        return self._multiplier

    def _shape(self) -> TensorShape:
        return TensorShape(self._multiplier.shape).concatenate([constants.get_static_value(self._num_rows)] * 2)

    def _shape_tensor(self) -> Tensor:
        return joining.concat([sizes_of(convert(self._multiplier)), [self._num_rows, self._num_rows]], 0)

    def _diag_part(self) -> Tensor:
        return convert(self._multiplier)[..., None] * constants.ones([self._num_rows], self.dtype)

    def add_to_tensor(self, mat: Any, name: str = "add_to_tensor") -> Tensor:
        return super().add_to_tensor(mat, name)


class LinearOperatorZeros(Triangular):
    """Matrices of zeros."""

    def __init__(
        self,
        num_rows: Any,
        num_columns: Any = None,
        batch_shape: Any = None,
        dtype: Any = None,
        is_non_singular: Hint = False,
        is_self_adjoint: Hint = True,
        is_positive_definite: Hint = False,
        is_square: Hint = True,
        assert_proper_shapes: bool = False,
        name: str = "LinearOperatorZeros",
    ) -> None:
        if is_non_singular or is_positive_definite or (is_square and not is_self_adjoint):
            raise ValueError("A zero operator is always singular, not positive-definite, and self adjoint if square.")
        self._num_rows = _sizes(num_rows, "num_rows", 0, assert_proper_shapes)
        columns = num_rows if num_columns is None else num_columns
        self._num_columns = _sizes(columns, "num_columns", 0, assert_proper_shapes)
        self._batch = _sizes([] if batch_shape is None else batch_shape, "batch_shape", 1, assert_proper_shapes)
        super().__init__(
            dtype or dtypes.float32, None, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name
        )
        if is_square and not self.range_dimension.is_compatible_with(self.domain_dimension):
            raise ValueError(f"LinearOperatorZeros initialized as is_square=True, but has shape {self.shape}.")

    def _shape(self) -> TensorShape:
        return _shape_from(self._batch, self._num_rows, self._num_columns)

    def _shape_tensor(self) -> Tensor:
        return joining.concat([self._batch, [self._num_rows, self._num_columns]], 0)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        sizes = sizes_of(adjoint_if(adjoint_arg, x))
        rows = self._num_columns if adjoint else self._num_rows
        return self._with_batch(constants.zeros(joining.concat([sizes[:-2], [rows], sizes[-1:]], 0), self.dtype))

    def add_to_tensor(self, mat: Any, name: str = "add_to_tensor") -> Tensor:
        return super().add_to_tensor(mat, name)
