"""`LinearOperator`: the public methods, and dense defaults for the private ones that a subclass may replace."""

from __future__ import annotations

import abc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rtensor._engine.control import assertions
from rtensor._engine.core import dtypes
from rtensor._engine.core.conversion import is_tensor
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import Dimension, TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.linear_operators import batches
from rtensor._engine.ops import casts, decompositions, elementary, matrices, reductions, shapes, solves
from rtensor._engine.ops.build import convert
from rtensor._engine.variables.module import Module
from rtensor._engine.variables.variable import Variable

#: What the user promises of an operator. `None` promises nothing.
Hint = bool | None


def as_parameter(value: Any, name: str, rank: int = 0) -> Any:
    """A tensor of at least this rank. A variable stays one, so that each method reads it anew."""
    is_reference = isinstance(value, Variable) or (isinstance(value, Module) and hasattr(value, "shape"))
    value = value if is_reference else convert(value, name=name)
    if value.shape.ndims is not None and value.shape.ndims < rank:
        raise ValueError(f"`{name}` needs at least {rank} dimensions, but got {value}.")
    return value


def required(hint: Hint, message: str) -> bool:
    """`True`, for a property that every operator of a class has."""
    if hint is False:
        raise ValueError(message)
    return True


def adjoint_if(condition: bool, x: Tensor) -> Tensor:
    return matrices.adjoint(x) if condition else x


def _algebra() -> Any:
    from rtensor._engine.linear_operators import algebra  # it makes the subclasses, which import this module

    return algebra


class LinearOperator(Module, abc.ABC):
    """A batch of matrices, given by what it does. A subclass defines `_shape`, `_shape_tensor` and `_matmul`."""

    def __init__(
        self,
        dtype: Any,
        graph_parents: Any = None,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        if is_positive_definite:
            is_non_singular = required(is_non_singular, "A positive definite matrix is always non-singular.")
        if is_non_singular:
            is_square = required(is_square, "A non-singular matrix is always square.")
        if is_self_adjoint:
            is_square = required(is_square, "A self-adjoint matrix is always square.")
        self._graph_parents = list(graph_parents or ())
        if strays := [x for x in self._graph_parents if not (is_tensor(x) or isinstance(x, Module))]:
            raise ValueError(f"Graph parent {strays[0]!r} is not a Tensor.")
        self._dtype: Any = dtype and dtypes.as_dtype(dtype).base_dtype
        self._is_non_singular, self._is_self_adjoint = is_non_singular, is_self_adjoint
        self._is_positive_definite, self._is_square = is_positive_definite, is_square
        self._name = name or type(self).__name__

    @contextmanager
    def _name_scope(self, name: str | None = None) -> Iterator[str]:
        with name_scope(self.name), name_scope(name, "op") as scope:
            yield scope

    @property
    def dtype(self) -> dtypes.DType:
        return self._dtype  # type: ignore[no-any-return]

    @property
    def graph_parents(self) -> list[Any]:
        return self._graph_parents

    @property
    def is_non_singular(self) -> Hint:
        return self._is_non_singular

    @property
    def is_self_adjoint(self) -> Hint:
        return self._is_self_adjoint

    @property
    def is_positive_definite(self) -> Hint:
        return self._is_positive_definite

    @property
    def is_square(self) -> Hint:
        """The hint, or else what the static shape shows."""
        shown: Hint = self.domain_dimension == self.range_dimension
        if self._is_square is False and shown:
            raise ValueError("is_square is False, but the operator has as many rows as columns.")
        return shown if self._is_square is None else self._is_square

    # Shapes

    @abc.abstractmethod
    def _shape(self) -> TensorShape: ...

    def _shape_tensor(self) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} has a shape that is not static, and no _shape_tensor.")

    @property
    def shape(self) -> TensorShape:
        return self._shape()

    @property
    def batch_shape(self) -> TensorShape:
        return TensorShape(self.shape[:-2])

    @property
    def tensor_rank(self) -> int | None:
        return self.shape.ndims

    @property
    def domain_dimension(self) -> Dimension:
        """The number of columns."""
        return Dimension(self.shape[-1] if self.shape.ndims else None)

    @property
    def range_dimension(self) -> Dimension:
        """The number of rows."""
        return Dimension(self.shape[-2] if self.shape.ndims else None)

    def shape_tensor(self, name: str = "shape_tensor") -> Tensor:
        with self._name_scope(name):
            shape = self.shape
            return convert(shape.as_list(), dtypes.int32) if shape.is_fully_defined() else self._shape_tensor()

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Tensor:
        with self._name_scope(name):
            batch = self.batch_shape
            return convert(batch.as_list(), dtypes.int32) if batch.is_fully_defined() else self.shape_tensor()[:-2]

    def tensor_rank_tensor(self, name: str = "tensor_rank_tensor") -> Tensor:
        with self._name_scope(name):
            return shapes.size(self.shape_tensor()) if self.tensor_rank is None else convert(self.tensor_rank)

    def domain_dimension_tensor(self, name: str = "domain_dimension_tensor") -> Tensor:
        with self._name_scope(name):
            size = self.domain_dimension.value
            return self.shape_tensor()[-1] if size is None else convert(size)

    def range_dimension_tensor(self, name: str = "range_dimension_tensor") -> Tensor:
        with self._name_scope(name):
            size = self.range_dimension.value
            return self.shape_tensor()[-2] if size is None else convert(size)

    def _with_batch(self, x: Tensor, rank: int = 2) -> Tensor:
        return batches.with_batch(x, self.batch_shape, self.batch_shape_tensor(), rank)

    # Products and solutions

    def _operand(self, x: Any, name: str) -> Tensor:
        tensor = convert(x, name=name)
        self._check_input_dtype(tensor)
        return tensor

    def _check_input_dtype(self, arg: Tensor) -> None:
        if arg.dtype.base_dtype != self.dtype:
            raise TypeError(f"An operator of dtype {self.dtype.name} cannot take {arg}.")

    def _matrix_operand(self, x: Any, name: str, rows: Dimension, is_flipped: bool) -> Tensor:
        tensor = self._operand(x, name)
        rows.assert_is_compatible_with(tensor.shape.with_rank_at_least(2)[-1 if is_flipped else -2])
        return tensor

    def _require_square(self, what: str) -> None:
        if self.is_square is False:
            raise NotImplementedError(f"{what} needs a square operator, and this one is not square.")

    @abc.abstractmethod
    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor: ...

    def matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "matmul") -> Any:
        """The product with matrices; or with an operator, as an operator. The flags take the adjoint of each side."""
        with self._name_scope(name):
            if isinstance(x, LinearOperator):
                return _algebra().product(self.adjoint() if adjoint else self, x.adjoint() if adjoint_arg else x)
            x = self._matrix_operand(x, "x", self.range_dimension if adjoint else self.domain_dimension, adjoint_arg)
            return self._matmul(x, adjoint=adjoint, adjoint_arg=adjoint_arg)

    def _matvec(self, x: Tensor, adjoint: bool = False) -> Tensor:
        return shapes.squeeze(self.matmul(shapes.expand_dims(x, -1), adjoint=adjoint), [-1])

    def matvec(self, x: Any, adjoint: bool = False, name: str = "matvec") -> Tensor:
        """The product with vectors."""
        with self._name_scope(name):
            x = self._operand(x, "x")
            (self.range_dimension if adjoint else self.domain_dimension).assert_is_compatible_with(x.shape[-1])
            return self._matvec(x, adjoint=adjoint)

    def _can_use_cholesky(self) -> bool:
        return bool(self.is_self_adjoint and self.is_positive_definite)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        rhs = adjoint_if(adjoint_arg, rhs)
        if self._can_use_cholesky():
            return batches.cholesky_solve_with_broadcast(decompositions.cholesky(self.to_dense()), rhs)
        return batches.matrix_solve_with_broadcast(self.to_dense(), rhs, adjoint)

    def solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "solve") -> Any:
        """The `x` with `self.matmul(x) == rhs`."""
        if self.is_non_singular is False:
            raise NotImplementedError("A singular operator has no exact solve, and is_non_singular is False.")
        self._require_square("Exact solve")
        with self._name_scope(name):
            if isinstance(rhs, LinearOperator):
                return self.inverse().matmul(rhs, adjoint, adjoint_arg)
            rows = self.domain_dimension if adjoint else self.range_dimension
            rhs = self._matrix_operand(rhs, "rhs", rows, adjoint_arg)
            return self._solve(rhs, adjoint=adjoint, adjoint_arg=adjoint_arg)

    def _solvevec(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        return shapes.squeeze(self.solve(shapes.expand_dims(rhs, -1), adjoint=adjoint), [-1])

    def solvevec(self, rhs: Any, adjoint: bool = False, name: str = "solve") -> Tensor:
        """The `x` with `self.matvec(x) == rhs`."""
        with self._name_scope(name):
            return self._solvevec(self._operand(rhs, "rhs"), adjoint=adjoint)

    # Other operators

    def adjoint(self, name: str = "adjoint") -> LinearOperator:
        """The conjugate transpose."""
        with self._name_scope(name):
            return self if self.is_self_adjoint else _algebra().adjoint(self)

    @property
    def H(self) -> LinearOperator:
        return self.adjoint()

    def inverse(self, name: str = "inverse") -> LinearOperator:
        if self.is_square is False or self.is_non_singular is False:
            raise ValueError("This operator has no inverse: it is not square, or is singular.")
        with self._name_scope(name):
            return _algebra().inverse(self)  # type: ignore[no-any-return]

    def cholesky(self, name: str = "cholesky") -> LinearOperator:
        """The lower triangular factor of an operator that is hinted to be self-adjoint and positive definite."""
        if not self._can_use_cholesky():
            raise ValueError("A Cholesky factor needs is_positive_definite=True and is_self_adjoint=True.")
        with self._name_scope(name):
            return _algebra().cholesky(self)  # type: ignore[no-any-return]

    # Entries and determinants

    def _to_dense(self) -> Tensor:
        identity = matrices.eye(self.domain_dimension_tensor(), dtype=self.dtype)
        dense: Tensor = self.matmul(self._with_batch(identity))
        dense.set_shape(self.shape)
        return dense

    def to_dense(self, name: str = "to_dense") -> Tensor:
        with self._name_scope(name):
            return self._to_dense()

    def _diag_part(self) -> Tensor:
        return matrices.matrix_diag_part(self.to_dense())

    def diag_part(self, name: str = "diag_part") -> Tensor:
        with self._name_scope(name):
            return self._diag_part()

    def _trace(self) -> Tensor:
        return reductions.reduce_sum(self.diag_part(), -1)

    def trace(self, name: str = "trace") -> Tensor:
        with self._name_scope(name):
            return self._trace()

    def _add_to_tensor(self, x: Tensor) -> Tensor:
        return self.to_dense() + x

    def add_to_tensor(self, x: Any, name: str = "add_to_tensor") -> Tensor:
        """The sum of the matrices and `x`."""
        with self._name_scope(name):
            return self._add_to_tensor(self._operand(x, "x"))

    def _determinant(self) -> Tensor:
        if self._can_use_cholesky():
            return elementary.exp(self.log_abs_determinant())
        return solves.matrix_determinant(self.to_dense())

    def determinant(self, name: str = "det") -> Tensor:
        self._require_square("Determinant")
        with self._name_scope(name):
            return self._determinant()

    def _log_abs_determinant(self) -> Tensor:
        if self._can_use_cholesky():
            return casts.cast(solves.logdet(self.to_dense()), self.dtype)
        return solves.slogdet(self.to_dense()).log_abs_determinant

    def log_abs_determinant(self, name: str = "log_abs_det") -> Tensor:
        self._require_square("Determinant")
        with self._name_scope(name):
            return self._log_abs_determinant()

    # Checks of what the hints promise

    def _assert_non_singular(self) -> Any:
        if self._can_use_cholesky():
            return self.assert_positive_definite()
        values: Any = decompositions.svd(self.to_dense(), compute_uv=False)
        size = casts.cast(reductions.reduce_max(self.shape_tensor()[-2:]), values.dtype)
        precision = size * float(np.finfo(values.dtype.as_numpy_dtype).eps)
        floor = reductions.reduce_max(values, -1) * precision
        return assertions.assert_less(
            floor, reductions.reduce_min(values, -1), message="Singular matrix up to precision epsilon."
        )

    def assert_non_singular(self, name: str = "assert_non_singular") -> Any:
        with self._name_scope(name):
            return self._assert_non_singular()

    def _assert_positive_definite(self) -> Any:
        dense = self.to_dense()
        lowest = casts.real(decompositions.self_adjoint_eigvals(dense + matrices.adjoint(dense)))
        return assertions.assert_positive(lowest, message="Matrix was not positive definite.")

    def assert_positive_definite(self, name: str = "assert_positive_definite") -> Any:
        """An op that fails unless `x^H A x` has a positive real part for every `x` but 0."""
        with self._name_scope(name):
            return self._assert_positive_definite()

    def _assert_self_adjoint(self) -> Any:
        dense = self.to_dense()
        return assertions.assert_equal(dense, matrices.adjoint(dense), message="Matrix was not equal to its adjoint.")

    def assert_self_adjoint(self, name: str = "assert_self_adjoint") -> Any:
        with self._name_scope(name):
            return self._assert_self_adjoint()
