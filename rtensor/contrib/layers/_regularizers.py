"""Functions from weights to a penalty, or to `None` for no penalty."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable
from typing import Any

from rtensor._engine.core.scopes import GraphKeys, add_to_collection, get_collection, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, clipping, constants, elementary, reductions
from rtensor._engine.ops.build import convert

_Regularizer = Callable[[Any], Tensor | None]


def _scaled(measure: Callable[[Any], Tensor], scale: Any, name: str) -> _Regularizer:
    is_number = isinstance(scale, numbers.Real)
    if isinstance(scale, numbers.Integral) or (is_number and scale < 0):
        raise ValueError(f"The scale of a regularizer must be a float of 0.0 or more, not {scale!r}.")

    def penalty(weights: Any) -> Tensor | None:
        if is_number and scale == 0:
            return None
        with name_scope(name, values=[weights]) as scope:
            factor = convert(scale, weights.dtype.base_dtype, "scale")
            result: Tensor = arithmetic.multiply(factor, measure(weights), name=scope)
            return result

    return penalty


def l1_regularizer(scale: Any, scope: str | None = None) -> _Regularizer:
    """`scale` times the sum of the magnitudes."""
    return _scaled(lambda weights: reductions.reduce_sum(elementary.abs(weights)), scale, scope or "l1_regularizer")


def l2_regularizer(scale: Any, scope: str | None = None) -> _Regularizer:
    """`scale` times half the sum of the squares."""
    return _scaled(clipping.l2_loss, scale, scope or "l2_regularizer")


def l1_l2_regularizer(scale_l1: Any = 1.0, scale_l2: Any = 1.0, scope: str | None = None) -> _Regularizer | None:
    """The sum of `l1_regularizer` and `l2_regularizer`."""
    scope, parts = scope or "l1_l2_regularizer", [l1_regularizer(scale_l1), l2_regularizer(scale_l2)]
    if scale_l1 == 0.0:
        return l2_regularizer(scale_l2, scope)
    return l1_regularizer(scale_l1, scope) if scale_l2 == 0.0 else sum_regularizer(parts, scope)


def sum_regularizer(regularizer_list: Iterable[_Regularizer | None], scope: str | None = None) -> _Regularizer | None:
    """The sum of several."""
    parts = list(filter(None, regularizer_list))

    def penalty(weights: Any) -> Tensor | None:
        with name_scope(scope, "sum_regularizer", [weights]) as name:
            terms = [term for part in parts if (term := part(weights)) is not None]
            return arithmetic.add_n(terms, name) if terms else None

    return penalty if parts else None


def apply_regularization(regularizer: _Regularizer, weights_list: Any = None) -> Tensor:
    """The total penalty on these weights, or on the collection of weights. It joins the regularisation losses."""
    if not (weights_list := weights_list or get_collection(GraphKeys.WEIGHTS)):
        raise ValueError("There are no weights to regularize: pass weights_list.")
    with name_scope("get_regularization_penalty", values=weights_list) as scope:
        terms = [constants.constant(0.0) if term is None else term for term in list(map(regularizer, weights_list))]
        for term in terms:
            term.shape.assert_has_rank(0)
        total = arithmetic.add_n(terms, scope)
    add_to_collection(GraphKeys.REGULARIZATION_LOSSES, total)
    return total
