"""The logarithms of R's densities, with R's parameters in R's order. A parameter out of range gives NaN."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

import rtensor as tf
from rtensor._rbridge.tracing.special import (
    LOG_ROOT_TWO_PI,
    Value,
    equal,
    floor,
    log,
    log_beta,
    log_choose,
    log_rising,
    times_log,
    times_log_complement,
    where,
)

_Density = Callable[..., Value]


def _supported(is_outside: Callable[[Value], Value], inner_point: float) -> Callable[[_Density], _Density]:
    def restrict(density: _Density) -> _Density:
        def restricted(x: Value, *parameters: Value) -> Value:
            outside = is_outside(x)
            return where(outside, -np.inf, density(where(outside, inner_point, x), *parameters))

        return restricted

    return restrict


_on_counts = _supported(lambda x: (x < 0) | (abs(x - floor(x + 0.5)) > 1e-7), 0)
_on_half_line = _supported(lambda x: x < 0, 1)


def _normal(x: Value, mean: Value, sd: Value) -> Value:
    return -0.5 * tf.square((x - mean) / sd) - (log(sd) + LOG_ROOT_TWO_PI)


@_supported(lambda x: x <= 0, 1)
def _log_normal(x: Value, mean: Value, sd: Value) -> Value:
    return _normal(log(x), mean, sd) - log(x)


def _logistic(x: Value, location: Value, scale: Value) -> Value:
    z = (x - location) / scale
    return -tf.nn.softplus(z) - tf.nn.softplus(-z) - log(scale)


def _cauchy(x: Value, location: Value, scale: Value) -> Value:
    return -tf.log1p(tf.square((x - location) / scale)) - (log(scale) + math.log(math.pi))


def _student(x: Value, df: Value) -> Value:
    df = where(df > 1e100, 1e100, df)
    return log_rising(df / 2, np.float64(0.5)) - log(df * math.pi) / 2 - (df + 1) / 2 * tf.log1p(x * x / df)


def _uniform(x: Value, low: Value, high: Value) -> Value:
    return where((x < low) | (x > high), -np.inf, 0) - log(high - low)


@_on_half_line
def _exponential(x: Value, rate: Value) -> Value:
    return log(rate) - rate * x


@_on_half_line
def _gamma(x: Value, shape: Value, scale: Value) -> Value:
    return where(shape < 0, np.nan, times_log(shape - 1, x) - x / scale - (shape * log(scale) + tf.lgamma(shape)))


@_on_half_line
def _weibull(x: Value, shape: Value, scale: Value) -> Value:
    return log(shape) - shape * log(scale) + times_log(shape - 1, x) - weibull_hazard(x, shape, scale)


def weibull_hazard(x: Value, shape: Value, scale: Value) -> Value:
    """The cumulative hazard, `(x / scale) ** shape`."""
    is_zero = equal(x, 0)
    return where(is_zero, 0, tf.exp(shape * (log(where(is_zero, 1, x)) - log(scale))))


@_supported(lambda x: (x < 0) | (x > 1), 0.5)
def _beta(x: Value, a: Value, b: Value) -> Value:
    return times_log(a - 1, x) + times_log_complement(b - 1, x) - log_beta(a, b)


@_on_half_line
def _fisher(x: Value, df1: Value, df2: Value) -> Value:
    a, b, ratio = df1 / 2, df2 / 2, df1 / df2
    return a * log(ratio) + times_log(a - 1, x) - (a + b) * tf.log1p(ratio * x) - log_beta(a, b)


@_on_counts
def _poisson(x: Value, mean: Value) -> Value:
    return times_log(x, mean) - mean - tf.lgamma(x + 1)


@_on_counts
def _binomial(x: Value, size: Value, p: Value) -> Value:
    failures = where(x > size, 0, size - x)
    return times_log(x, p) + times_log_complement(failures, p) + log_choose(size, x)


@_on_counts
def _geometric(x: Value, p: Value) -> Value:
    return log(p) + times_log_complement(x, p)


def _log_multisets(x: Value, size: Value) -> Value:
    return where(size < 0, np.nan, log_rising(size, x)) - tf.lgamma(x + 1)


@_on_counts
def _negative_binomial(x: Value, size: Value, p: Value) -> Value:
    return _log_multisets(x, size) + size * log(p) + times_log_complement(x, p)


@_on_counts
def _negative_binomial_by_mean(x: Value, size: Value, mean: Value) -> Value:
    return _log_multisets(x, size) - x * log(size) + times_log(x, mean) - (size + x) * tf.log1p(mean / size)


LOG_DENSITIES: dict[str, _Density] = {
    "dbeta": _beta,
    "dbinom": _binomial,
    "dcauchy": _cauchy,
    "dchisq": lambda x, df: _gamma(x, df / 2, np.float64(2)),
    "dexp": _exponential,
    "df": _fisher,
    "dgamma": _gamma,
    "dgeom": _geometric,
    "dlnorm": _log_normal,
    "dlogis": _logistic,
    "dnbinom": _negative_binomial,
    "dnbinom_mu": _negative_binomial_by_mean,
    "dnorm": _normal,
    "dpois": _poisson,
    "dt": _student,
    "dunif": _uniform,
    "dweibull": _weibull,
}
