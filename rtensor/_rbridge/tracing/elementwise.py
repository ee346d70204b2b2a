"""R's elementwise functions, by the names that the tape has for them. A logical value is 0, 1, or NaN for `NA`."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable

import numpy as np

import rtensor as tf
from rtensor._engine.core.tensor import Tensor
from rtensor._rbridge.tracing import special
from rtensor._rbridge.tracing.densities import LOG_DENSITIES
from rtensor._rbridge.tracing.probabilities import PROBABILITIES
from rtensor._rbridge.tracing.special import Value, equal, is_nan, where

_Function = Callable[..., Value]


def _power(x: Value, y: Value) -> Value:
    """`Pow` has NaN among its derivatives at `x = 0`, where a correlation may start, or a distance be."""
    if isinstance(y, Tensor) or np.any(y != np.floor(y)):
        is_zero = equal(x, 0)
        at_zero = where(y > 0, where(equal(y, 1), x, 0), where(y < 0, np.inf, 1))
        return where(is_zero, at_zero, tf.pow(where(is_zero, 1, x), y))
    is_small = (y >= 0) & (y <= 3)
    result = np.float64(1) if np.all(is_small) else tf.pow(x, where(is_small, 4, y))
    for exponent in np.unique(y[is_small]):
        result = where(y == exponent, math.prod([x] * int(exponent - 1), start=x) if exponent else 1, result)
    return result


def _comparison(compare: _Function) -> _Function:
    return lambda x, y: where(is_nan(x) | is_nan(y), np.nan, where(compare(x, y), 1, 0))


def _and(x: Value, y: Value) -> Value:
    return where(equal(x, 0) | equal(y, 0), 0, where(is_nan(x) | is_nan(y), np.nan, 1))


def _not(x: Value) -> Value:
    return where(equal(x, 0), 1, where(is_nan(x), np.nan, 0))


def _extreme(is_better: _Function) -> _Function:
    return lambda x, y, drops_nan: where(is_better(y, x) | is_nan(x if drops_nan else y), y, x)


def _gamma(x: Value) -> Value:
    sign = where((x < 0) & equal(tf.floormod(tf.floor(x), 2), 1), -1, 1)
    return where((x <= 0) & equal(x, tf.floor(x)), np.nan, sign * tf.exp(tf.lgamma(x)))


def _density(log_density: _Function) -> _Function:
    def density(*arguments: Value) -> Value:
        *operands, in_logs = arguments
        return log_density(*operands) if in_logs else tf.exp(log_density(*operands))

    return density


_SAME_NAMES = "abs sign sqrt floor exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"

ELEMENTWISE: dict[str, _Function] = {
    **{name: getattr(tf.math, name) for name in [*_SAME_NAMES.split(), "atan2", "lgamma", "digamma"]},
    **{name: _density(log_density) for name, log_density in LOG_DENSITIES.items()},
    **PROBABILITIES,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": _power,
    "%%": lambda x, y: x - y * tf.floor(x / y),
    "%/%": lambda x, y: tf.floor(x / y),
    "negative": operator.neg,
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
    "==": _comparison(equal),
    "!=": _comparison(lambda x, y: ~equal(x, y)),
    "&": _and,
    "|": lambda x, y: _not(_and(_not(x), _not(y))),
    "!": _not,
    "ifelse": lambda test, yes, no: where(is_nan(test), np.nan, where(equal(test, 0), no, yes)),
    "mask": lambda x, test, branch: where(equal(test, 0), 1, x) if branch else where(equal(test, 0), x, 1),
    "position": lambda x, limit: x,
    "pmax": _extreme(operator.gt),
    "pmin": _extreme(operator.lt),
    "is.nan": lambda x: where(is_nan(x), 1, 0),
    "is.finite": lambda x: where(tf.is_finite(x), 1, 0),
    "is.infinite": lambda x: where(tf.is_inf(x), 1, 0),
    "ceiling": tf.ceil,
    "trunc": lambda x: tf.sign(x) * tf.floor(abs(x)),
    "round": lambda x, digits: tf.round(x * 10**digits) / 10**digits,
    "log2": lambda x: tf.log(x) / math.log(2),
    "log10": lambda x: tf.log(x) / math.log(10),
    "sinpi": lambda x: tf.sin(x * math.pi),
    "cospi": lambda x: tf.cos(x * math.pi),
    "tanpi": lambda x: tf.tan(x * math.pi),
    "gamma": _gamma,
    "trigamma": lambda x: tf.polygamma(np.float64(1), x),
    "psigamma": lambda x, order: tf.polygamma(order, x),
    "lbeta": special.log_beta,
    "lchoose": special.log_choose,
    "besselI": lambda x, order: (tf.math.bessel_i1e if order else tf.math.bessel_i0e)(where(x < 0, np.nan, x)),
}
