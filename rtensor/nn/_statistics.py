"""Moments that are weighted, or gathered in parts; and the Poisson loss."""

from __future__ import annotations

import math
from typing import Any

from rtensor._engine.core.scopes import name_scope
from rtensor._engine.ops import constants, elementary, gathering, logic, shapes
from rtensor._engine.ops.build import convert, either
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.reductions import reduce_prod, reduce_sum


def weighted_moments(
    x: Any,
    axes: Any,
    frequency_weights: Any,
    name: str | None = None,
    keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> tuple[Any, Any]:
    """`moments`, where each element counts as often as its weight says."""
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "weighted_moments", [x, frequency_weights, axes]):
        x = convert(x, name="x")
        weights = cast(frequency_weights, x.dtype) + constants.zeros_like(x)
        shares = weights / reduce_sum(weights, axes, True)
        mean = reduce_sum(shares * x, axes, True)
        variance = reduce_sum(shares * elementary.square(x - mean), axes, keepdims)
        return mean if keepdims else shapes.squeeze(mean, axes), variance


def sufficient_statistics(
    x: Any,
    axes: Any,
    shift: Any = None,
    keep_dims: bool | None = None,
    name: str | None = None,
    keepdims: bool | None = None,
) -> tuple[Any, Any, Any, Any]:
    """The arguments of `normalize_moments`: a count, the sums of `x - shift` and of its squares, and `shift`."""
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "sufficient_statistics", [x, shift]):
        x = convert(x, name="x")
        shift = None if shift is None else convert(shift, x.dtype.base_dtype, "shift")
        count = cast(reduce_prod(gathering.gather(shapes.shape(x), convert(axes) % shapes.rank(x))), x.dtype)
        values = x if shift is None else x - shift
        return count, reduce_sum(values, axes, keepdims), reduce_sum(elementary.square(values), axes, keepdims), shift


def normalize_moments(
    counts: Any, mean_ss: Any, variance_ss: Any, shift: Any, name: str | None = None
) -> tuple[Any, Any]:
    """The mean and the variance, from `sufficient_statistics`."""
    with name_scope(name, "normalize", [counts, mean_ss, variance_ss, shift]):
        mean = convert(mean_ss) / counts
        return mean if shift is None else mean + shift, convert(variance_ss) / counts - elementary.square(mean)


def log_poisson_loss(targets: Any, log_input: Any, compute_full_loss: bool = False, name: str | None = None) -> Any:
    """The negative log likelihood of counts, given the log of their rate. In full, with Stirling's `log(targets!)`."""
    with name_scope(name, "log_poisson_loss", [log_input, targets]):
        log_rate, counts = convert(log_input, name="log_input"), convert(targets, name="targets")
        counts.shape.assert_is_compatible_with(log_rate.shape)
        loss = elementary.exp(log_rate) - log_rate * counts
        if not compute_full_loss:
            return loss
        log_factorial = counts * elementary.log(counts) - counts + 0.5 * elementary.log(2 * math.pi * counts)
        return loss + logic.where((counts >= 0) & (counts <= 1), constants.zeros_like(counts), log_factorial)
