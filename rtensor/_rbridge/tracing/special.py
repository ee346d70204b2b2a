"""Special functions that keep their digits in the tails, and have finite derivatives of every order there.

A formula with branches gives each branch harmless arguments where it is not used. Otherwise its derivative could be
infinite there, and the gradient 0 * Inf.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

import rtensor as tf
from rtensor._engine.core.tensor import Tensor

#: A float64 tensor, or for a constant a NumPy array or scalar. Conditions on constants cost no ops.
Value: TypeAlias = Any

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
#: Below this a tail comes from its continued fraction, of which `_TERMS` terms are then exact.
_FAR_TAIL = 1e-60
_TERMS = 8


def where(condition: Value, yes: Value, no: Value) -> Value:
    yes, no = (x if isinstance(x, Tensor) else np.asarray(x, np.float64) for x in (yes, no))
    if not isinstance(condition, Tensor):
        if np.all(condition) or not np.any(condition):
            return yes if np.all(condition) else no
        if not isinstance(yes, Tensor) and not isinstance(no, Tensor):
            return np.where(condition, yes, no)
    return tf.where_v2(condition, yes, no)


def equal(x: Value, y: Value) -> Value:
    return tf.equal(x, y) if isinstance(x, Tensor) or isinstance(y, Tensor) else np.equal(x, y)


def is_nan(x: Value) -> Value:
    return tf.is_nan(x) if isinstance(x, Tensor) else np.isnan(x)


def floor(x: Value) -> Value:
    return tf.floor(x) if isinstance(x, Tensor) else np.floor(x)


def _input_of(x: Value, op_type: str) -> Tensor | None:
    return x.op.inputs[0] if isinstance(x, Tensor) and x.op.type == op_type else None


def logistic(x: Value) -> Value:
    return tf.sigmoid(x)


def log(x: Value) -> Value:
    """The logarithm of a distribution's parameter. It undoes an inverse link, which may have underflowed."""
    if (exponent := _input_of(x, "Exp")) is not None:
        return exponent
    if (logit := _input_of(x, "Sigmoid")) is not None:
        return -tf.nn.softplus(-logit)
    return tf.log(x) if isinstance(x, Tensor) else np.log(x)


def log_complement(p: Value) -> Value:
    """`log(1 - p)`."""
    if (logit := _input_of(p, "Sigmoid")) is not None:
        return -tf.nn.softplus(logit)
    return tf.log1p(-p) if isinstance(p, Tensor) else np.log1p(-p)


def is_linked(x: Value) -> bool:
    """Whether `x` comes from an inverse link, so that it is positive and `log(x)` is finite."""
    return isinstance(x, Tensor) and x.op.type in ("Exp", "Sigmoid")


def times_log(weight: Value, x: Value) -> Value:
    """`weight * log(x)`, which is 0 where both are."""
    if is_linked(x):
        return weight * log(x)
    is_edge = equal(x, 0)
    return where(is_edge, _times_log_zero(weight), weight * log(where(is_edge, 1, x)))


def times_log_complement(weight: Value, p: Value) -> Value:
    if _input_of(p, "Sigmoid") is not None:
        return weight * log_complement(p)
    is_edge = equal(p, 1)
    return where(is_edge, _times_log_zero(weight), weight * log_complement(where(is_edge, 0, p)))


def _times_log_zero(weight: Value) -> Value:
    return where(weight > 0, -np.inf, where(weight < 0, np.inf, 0 * weight))


def log_one_minus_exp(x: Value) -> Value:
    """For `x <= 0`."""
    is_near = x > -math.log(2)
    return where(is_near, tf.log(-tf.expm1(where(is_near, x, -1))), tf.log1p(-tf.exp(where(is_near, -1, x))))


def log_rising(a: Value, n: Value) -> Value:
    """`lgamma(a + n) - lgamma(a)`. For large `a` those two would cancel, so Stirling's series is used."""
    is_large = a > 1e4
    big = where(is_large, a, 1e4)
    series = (big - 0.5) * tf.log1p(n / big) + n * (tf.log(big + n) - 1) - n / (12 * big) / (big + n)
    return where(is_large, series, tf.lgamma(a + n) - tf.lgamma(a))


def log_beta(a: Value, b: Value) -> Value:
    small, large = where(a < b, a, b), where(a < b, b, a)
    return where(small < 0, np.nan, tf.lgamma(small) - log_rising(large, small))


def log_choose(n: Value, k: Value) -> Value:
    """For whole `k`."""
    n = where(n < 0, k - n - 1, n)
    is_zero = (k < 0) | (equal(n, floor(n)) & (n < k))
    k = where(is_zero, 0, k)
    return where(is_zero, -np.inf, log_rising(n - k + 1, k) - tf.lgamma(k + 1))


def normal_tail(z: Value) -> Value:
    """The chance that a standard normal variate is below `z`."""
    return tf.erfc(z * -math.sqrt(0.5)) * 0.5


def log_normal_tail(z: Value) -> Value:
    is_far, is_upper = z < -15, z > 0
    far, near = where(is_far, z, -15), where(is_far, 0, z)
    inverse_square, series = 1 / (far * far), 1.0
    for odd in range(17, 0, -2):
        series = 1 - odd * inverse_square * series
    asymptote = tf.log(series / -far) - far * far / 2 - LOG_ROOT_TWO_PI
    smaller = normal_tail(where(is_upper, -near, near))
    return where(is_far, asymptote, where(is_upper, tf.log1p(-smaller), tf.log(where(is_upper, 1, smaller))))


def normal_quantile(log_p: Value) -> Value:
    """For `p <= 1/2`. Each of Newton's steps doubles the digits, and the orders of derivative that are right."""
    t = tf.sqrt(-2 * log_p)
    z = (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)) - t  # Abramowitz and Stegun, 26.2.22
    for _ in range(3):
        log_tail = log_normal_tail(z)
        z -= (log_tail - log_p) * tf.exp(log_tail + z * z / 2 + LOG_ROOT_TWO_PI)
    return z


def _log_tail(tail: Value, other: Value, log_far: Callable[[Value], Value]) -> Value:
    """The logarithm of `tail`, which is `1 - other`. `log_far(is_far)` gives it where it may underflow."""
    is_far, is_large = tail < _FAR_TAIL, tail > 0.5
    near = where(is_large, tf.log1p(-where(is_large, other, 0)), tf.log(where(is_far, 1, tail)))
    return where(is_far, log_far(is_far), near)


def gamma_tail(a: Value, x: Value, is_lower: bool, in_logs: bool) -> Value:
    """A tail of the gamma distribution with scale 1, for finite `x > 0`."""
    own, other = (tf.igamma, tf.igammac) if is_lower else (tf.igammac, tf.igamma)

    def log_far(is_far: Value) -> Value:
        shape, at = where(is_far, a, 1), where(is_far, x, 0.1 if is_lower else 100)
        rest = 0.0
        for k in range(_TERMS, 0, -1):
            if is_lower:
                rest = -(shape + k - 1) * at / (shape + 2 * k - 1 + k * at / (shape + 2 * k + rest))
            else:
                rest = k * (shape - k) / (at - shape + 2 * k + 1 + rest)
        return shape * tf.log(at) - at - tf.lgamma(shape) - tf.log((shape if is_lower else at - shape + 1) + rest)

    return _log_tail(own(a, x), other(a, x), log_far) if in_logs else own(a, x)


def beta_tail(a: Value, b: Value, x: Value, complement: Value, in_logs: bool) -> Value:
    """The lower tail of the beta distribution, for `0 < x < 1`. `complement` is `1 - x`, with all its digits."""

    def log_far(is_far: Value) -> Value:
        p, q, at = where(is_far, a, 1), where(is_far, b, 1), where(is_far, x, 0.1)
        rest = 0.0
        for k in range(_TERMS - 1, -1, -1):
            even = (k + 1) * (q - k - 1) * at / ((p + 2 * k + 1) * (p + 2 * k + 2))
            rest = -(p + k) * (p + q + k) * at / ((p + 2 * k) * (p + 2 * k + 1)) / (1 + even / (1 + rest))
        return p * tf.log(at) + q * tf.log(where(is_far, complement, 0.9)) - tf.log(p * (1 + rest)) - log_beta(p, q)

    zero = tf.zeros_like(a + b + x)  # Betainc broadcasts only scalars
    a, b = a + zero, b + zero
    tail = tf.betainc(a, b, x + zero)
    return _log_tail(tail, tf.betainc(b, a, complement + zero), log_far) if in_logs else tail
