"""Products, sums, adjoints, inverses and factors of operators, which keep a structure where there is one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.linear_operators.base import LinearOperator
from rtensor._engine.linear_operators.combined import (
    LinearOperatorBlockDiag,
    LinearOperatorComposition,
    LinearOperatorKronecker,
)
from rtensor._engine.linear_operators.dense import (
    LinearOperatorFullMatrix,
    LinearOperatorHouseholder,
    LinearOperatorLowerTriangular,
)
from rtensor._engine.linear_operators.derived import LinearOperatorAdjoint, LinearOperatorInversion
from rtensor._engine.linear_operators.diagonal import (
    Diagonal,
    LinearOperatorDiag,
    LinearOperatorIdentity,
    LinearOperatorScaledIdentity,
)
from rtensor._engine.ops import casts, constants, decompositions, elementary
from rtensor._engine.ops.build import convert

_SCALAR = (LinearOperatorIdentity, LinearOperatorScaledIdentity)
_LOWER = (Diagonal, LinearOperatorLowerTriangular)
#: Their adjoints, inverses and Cholesky factors are made of those of their parts.
_BY_PARTS = (LinearOperatorBlockDiag, LinearOperatorKronecker)


def _shared(parts: Sequence[LinearOperator], *keys: str) -> dict[str, Any]:
    """Those of these hints that all the parts have."""
    return {key: True for key in keys if all(getattr(part, key) for part in parts)}


def _hints(operator: LinearOperator) -> dict[str, Any]:
    return {key: getattr(operator, key) for key in ("is_non_singular", "is_self_adjoint", "is_positive_definite")}


def _multiplier(operator: LinearOperator) -> Tensor:
    if isinstance(operator, LinearOperatorScaledIdentity):
        return convert(operator.multiplier)
    return constants.ones(operator.batch_shape_tensor(), operator.dtype)


def _elementwise(function: Any, parts: Sequence[LinearOperator], **keywords: Any) -> LinearOperator:
    """The diagonal operator whose entries are `function` of those of diagonal operators."""
    if all(isinstance(part, _SCALAR) for part in parts):
        size = parts[0].domain_dimension_tensor()
        return LinearOperatorScaledIdentity(size, function(*map(_multiplier, parts)), **keywords)
    return LinearOperatorDiag(function(*(part.diag_part() for part in parts)), **keywords)


def product(a: LinearOperator, b: LinearOperator) -> LinearOperator:
    if not a.domain_dimension.is_compatible_with(b.range_dimension):
        raise ValueError(f"Operators of shapes {a.shape} and {b.shape} are incompatible: their inner sizes differ.")
    for one, other in ((a, b), (b, a)):
        if isinstance(one, LinearOperatorIdentity) and one.batch_shape.ndims == 0:
            return other
    hints = _shared([a, b], "is_non_singular", "is_square")
    if isinstance(a, Diagonal) and isinstance(b, Diagonal):
        if _shared([a, b], "is_self_adjoint"):
            hints |= _shared([a, b], "is_self_adjoint", "is_positive_definite")
        return _elementwise(lambda x, y: x * y, [a, b], **hints)
    if isinstance(a, _LOWER) and isinstance(b, _LOWER):
        return LinearOperatorLowerTriangular(a.matmul(b.to_dense()), **hints)
    return LinearOperatorComposition([a, b], **hints)


def adjoint(operator: LinearOperator) -> LinearOperator:
    if isinstance(operator, LinearOperatorAdjoint):
        return operator.operator
    if isinstance(operator, Diagonal):
        return _elementwise(casts.conj, [operator], **_hints(operator))
    if isinstance(operator, _BY_PARTS):
        return type(operator)([part.adjoint() for part in operator.operators], **_hints(operator))
    return LinearOperatorAdjoint(operator)


def inverse(operator: LinearOperator) -> LinearOperator:
    if isinstance(operator, LinearOperatorIdentity | LinearOperatorHouseholder):
        return operator
    if isinstance(operator, LinearOperatorInversion):
        return operator.operator
    if isinstance(operator, Diagonal):
        return _elementwise(lambda x: 1 / x, [operator], **_hints(operator))
    if isinstance(operator, _BY_PARTS):
        return type(operator)([part.inverse() for part in operator.operators], **_hints(operator))
    return LinearOperatorInversion(operator)


def cholesky(operator: LinearOperator) -> LinearOperator:
    if isinstance(operator, LinearOperatorIdentity):
        return operator
    if isinstance(operator, Diagonal):
        return _elementwise(elementary.sqrt, [operator], **_hints(operator))
    if isinstance(operator, _BY_PARTS) and all(part._can_use_cholesky() for part in operator.operators):
        return type(operator)([part.cholesky() for part in operator.operators], is_non_singular=True)
    factor = decompositions.cholesky(operator.to_dense())
    return LinearOperatorLowerTriangular(factor, is_non_singular=True, is_self_adjoint=False)


def add_operators(
    operators: Sequence[LinearOperator],
    operator_name: str | None = None,
    addition_tiers: Any = None,
    name: str | None = None,
) -> list[LinearOperator]:
    """A list of one operator, which is their sum."""
    reject_unsupported("add_operators", addition_tiers=addition_tiers)
    parts = list(operators)
    if not parts:
        raise ValueError("`operators` is empty, but needs at least one operator.")
    if not all(isinstance(part, LinearOperator) for part in parts):
        raise TypeError(f"Each of `operators` must be a LinearOperator, but got {parts}.")
    if not all(part.shape[-2:].is_compatible_with(parts[0].shape[-2:]) for part in parts):
        raise ValueError(f"A sum needs operators of the same dimensions, but got {[part.shape for part in parts]}.")
    if len(parts) == 1:
        return parts
    hints = _shared(parts, "is_self_adjoint", "is_positive_definite")
    keywords: dict[str, Any] = hints | {"name": operator_name or "Add/" + "__".join(part.name for part in parts)}
    with name_scope(name, "add_operators"):
        if all(isinstance(part, Diagonal) for part in parts):
            return [_elementwise(lambda first, *rest: sum(rest, first), parts, **keywords)]
        total = sum((part.to_dense() for part in parts[1:]), parts[0].to_dense())
        is_lower = all(isinstance(part, _LOWER) for part in parts)
        return [(LinearOperatorLowerTriangular if is_lower else LinearOperatorFullMatrix)(total, **keywords)]
