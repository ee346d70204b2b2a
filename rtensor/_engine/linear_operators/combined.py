"""Operators that are made of several others."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from rtensor._engine.core.shape import Dimension, TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.linear_operators.base import Hint, LinearOperator, adjoint_if, required
from rtensor._engine.linear_operators.batches import broadcast_matrix_batch_dims, sizes_of
from rtensor._engine.ops import arithmetic, casts, joining, shapes
from rtensor._engine.ops.shape_queries import broadcast_dynamic_shape, broadcast_static_shape


def _total(terms: Iterable[Any]) -> Any:
    return functools.reduce(lambda a, b: a + b, terms)


def _product(factors: Iterable[Any]) -> Any:
    return functools.reduce(lambda a, b: a * b, factors)


class _Combined(LinearOperator):
    #: What joins the parts' names, and the hints that hold for the whole if they hold for every part.
    _JOINER: str
    _INHERITED: tuple[str, ...] = ("is_non_singular", "is_self_adjoint", "is_positive_definite")

    def __init__(
        self,
        operators: Iterable[LinearOperator],
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
    ) -> None:
        self._operators = parts = list(operators)
        if not parts:
            raise ValueError("`operators` must be a non-empty list.")
        if len({part.dtype for part in parts}) > 1:
            found = ", ".join(f"{part.name}: {part.dtype.name}" for part in parts)
            raise TypeError(f"The operators need the same dtype, but have {found}.")
        hints = {
            "is_non_singular": is_non_singular,
            "is_self_adjoint": is_self_adjoint,
            "is_positive_definite": is_positive_definite,
        }
        for key in self._INHERITED:
            if all(getattr(part, key) for part in parts):
                word = key.removeprefix("is_").replace("_", "-")
                hints[key] = required(hints[key], f"A {type(self).__name__} of {word} operators is always {word}.")
        parents = [x for part in parts for x in part.graph_parents]
        name = name or self._JOINER.join(part.name for part in parts)
        super().__init__(parts[0].dtype, parents, **hints, is_square=is_square, name=name)

    @property
    def operators(self) -> list[LinearOperator]:
        return self._operators

    def _size(self, rows: list[Any], columns: list[Any]) -> list[Any]:
        """The numbers of rows and columns, from those of the parts: static ones, or tensors."""
        raise NotImplementedError

    def _shape(self) -> TensorShape:
        parts = self.operators
        batch = functools.reduce(broadcast_static_shape, [part.batch_shape for part in parts])
        return batch.concatenate(self._size([x.range_dimension for x in parts], [x.domain_dimension for x in parts]))

    def _shape_tensor(self) -> Tensor:
        parts = self.operators
        batch = functools.reduce(broadcast_dynamic_shape, [part.batch_shape_tensor() for part in parts])
        size = self._size([x.range_dimension_tensor() for x in parts], [x.domain_dimension_tensor() for x in parts])
        return joining.concat([batch, size], 0)

    def _apply(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        """`matmul` or `solve`, by the same method of the parts."""
        raise NotImplementedError

    def _are_parts_square(self) -> bool:
        return all(part.is_square is not False for part in self.operators)

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._apply("matmul", adjoint_if(adjoint_arg, x), adjoint)

    def _solve(self, rhs: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        if not self._are_parts_square():
            return super()._solve(rhs, adjoint, adjoint_arg)
        return self._apply("solve", adjoint_if(adjoint_arg, rhs), adjoint)

    def _determinant(self) -> Tensor:
        if not self._are_parts_square():
            return super()._determinant()
        return _product(part.determinant() for part in self.operators)  # type: ignore[no-any-return]

    def _log_abs_determinant(self) -> Tensor:
        if not self._are_parts_square():
            return super()._log_abs_determinant()
        return _total(part.log_abs_determinant() for part in self.operators)  # type: ignore[no-any-return]


class LinearOperatorComposition(_Combined):
    """The product of the operators."""

    _JOINER, _INHERITED = "_o_", ("is_non_singular",)

    def _size(self, rows: list[Any], columns: list[Any]) -> list[Any]:
        for inner, outer in zip(columns, rows[1:], strict=False):
            if isinstance(inner, Dimension):
                inner.assert_is_compatible_with(outer)
        return [rows[0], columns[-1]]

    def _apply(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        starts_at_the_left = adjoint != (method == "solve")
        for part in self.operators if starts_at_the_left else reversed(self.operators):
            x = getattr(part, method)(x, adjoint=adjoint)
        return x


class LinearOperatorBlockDiag(_Combined):
    """Square operators along the diagonal."""

    _JOINER = "_ds_"

    def __init__(
        self,
        operators: Iterable[LinearOperator],
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = True,
        name: str | None = None,
    ) -> None:
        super().__init__(operators, is_non_singular, is_self_adjoint, is_positive_definite, is_square, name)
        if not (is_square and self._are_parts_square()):
            raise NotImplementedError("A block diagonal operator must be square, and so must its blocks.")

    def _size(self, rows: list[Any], columns: list[Any]) -> list[Any]:
        return [_total(rows), _total(columns)]

    def _stacked(self, blocks: list[Tensor]) -> Tensor:
        return joining.concat(broadcast_matrix_batch_dims(blocks), -2)

    def _apply(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        blocks = joining.split(x, joining.stack([part.domain_dimension_tensor() for part in self.operators]), -2)
        pairs = zip(self.operators, blocks, strict=True)
        result = self._stacked([getattr(part, method)(block, adjoint=adjoint) for part, block in pairs])
        result.set_shape(broadcast_static_shape(self.batch_shape, x.shape[:-2]).concatenate(x.shape[-2:]))
        return result

    def _diag_part(self) -> Tensor:
        return self._stacked([part.diag_part()[..., None] for part in self.operators])[..., 0]


class LinearOperatorKronecker(_Combined):
    """The Kronecker product of the operators."""

    _JOINER = "_x_"

    def _size(self, rows: list[Any], columns: list[Any]) -> list[Any]:
        return [_product(rows), _product(columns)]

    def _apply(self, method: str, x: Tensor, adjoint: bool) -> Tensor:
        """The rows of `x` form an axis for each factor. Each in turn acts on the first axis, which then goes last."""
        rows = self.domain_dimension if adjoint else self.range_dimension
        shape = broadcast_static_shape(self.batch_shape, x.shape[:-2]).concatenate([rows]).concatenate(x.shape[-1:])
        columns, x = sizes_of(x)[-1], self._with_batch(x)
        batch = sizes_of(x)[:-2]
        for part in self.operators:
            size = part.range_dimension_tensor() if adjoint else part.domain_dimension_tensor()
            x = shapes.reshape(x, joining.concat([batch, [size, -1]], 0))
            x = shapes.matrix_transpose(getattr(part, method)(x, adjoint=adjoint))
        result = shapes.matrix_transpose(shapes.reshape(x, joining.concat([batch, [columns, -1]], 0)))
        result.set_shape(shape)
        return result

    def _repeats(self, part: LinearOperator) -> Tensor:
        return casts.cast(self.domain_dimension_tensor() // part.domain_dimension_tensor(), self.dtype)

    def _determinant(self) -> Tensor:
        if not self._are_parts_square():
            return super()._determinant()
        return _product(arithmetic.pow(x.determinant(), self._repeats(x)) for x in self.operators)  # type: ignore[no-any-return]

    def _log_abs_determinant(self) -> Tensor:
        if not self._are_parts_square():
            return super()._log_abs_determinant()
        return _total(x.log_abs_determinant() * self._repeats(x) for x in self.operators)  # type: ignore[no-any-return]
