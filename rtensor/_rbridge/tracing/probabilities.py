"""R's distribution and quantile functions. Each takes R's parameters in R's order, then `lower.tail` and `log.p`."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

import rtensor as tf
from rtensor._engine.core.tensor import Tensor
from rtensor._rbridge.tracing import special
from rtensor._rbridge.tracing.densities import weibull_hazard
from rtensor._rbridge.tracing.special import Value, equal, floor, log, log_complement, log_one_minus_exp, where

_Function = Callable[..., Value]


def _between(low: float, high: float, inner_point: float) -> Callable[[_Function], _Function]:
    """At `low` and below nothing lies to the left, and at `high` and above nothing to the right."""

    def restrict(tail: _Function) -> _Function:
        def restricted(q: Value, *rest: Value) -> Value:
            *_, is_lower, in_logs = rest
            nothing, everything = (-np.inf, 0) if in_logs else (0, 1)
            below, above = (nothing, everything) if is_lower else (everything, nothing)
            inside = tail(where((q <= low) | (q >= high), inner_point, q), *rest)
            return where(q <= low, below, where(q >= high, above, inside))

        return restricted

    return restrict


_on_line, _on_half_line = _between(-np.inf, np.inf, 0), _between(0, np.inf, 1)
_on_counts = _between(-1e-7, np.inf, 0)


def _count(q: Value) -> Value:
    return floor(q + 1e-7)


def _positive(x: Value) -> Value:
    return x if special.is_linked(x) else where(x < 0, np.nan, x)


def _location_scale(lower_tail: _Function, log_lower_tail: _Function) -> _Function:
    """The distribution function of a symmetric family."""

    @_on_line
    def tail(q: Value, location: Value, scale: Value, is_lower: bool, in_logs: bool) -> Value:
        z = q if is_lower else -q
        if isinstance(location, Tensor) or np.any(location):
            z = z - location if is_lower else z + location
        if isinstance(scale, Tensor) or np.any(scale != 1):
            z = z / _positive(scale)
        return log_lower_tail(z) if in_logs else lower_tail(z)

    return tail


def _cauchy_tail(z: Value) -> Value:
    return tf.atan2(np.float64(1), -z) / math.pi


def _log_cauchy_tail(z: Value) -> Value:
    return where(z > 0, tf.log1p(-_cauchy_tail(-where(z > 0, z, 0))), tf.log(_cauchy_tail(z)))


_normal = _location_scale(special.normal_tail, special.log_normal_tail)
_logistic_on_line = _location_scale(special.logistic, lambda z: -tf.nn.softplus(-z))


def _logistic(q: Value, location: Value, scale: Value, is_lower: bool, in_logs: bool) -> Value:
    """As an inverse link it is one op, which the densities recognise."""
    is_standard = not any(isinstance(x, Tensor) or np.any(x != y) for x, y in ((location, 0), (scale, 1)))
    if is_standard and not in_logs:
        return special.logistic(q if is_lower else -q)
    return _logistic_on_line(q, location, scale, is_lower, in_logs)


def _from_hazard(hazard: Value, is_lower: bool, in_logs: bool) -> Value:
    if is_lower:
        return log_one_minus_exp(-hazard) if in_logs else -tf.expm1(-hazard)
    return -hazard if in_logs else tf.exp(-hazard)


@_on_half_line
def _gamma(q: Value, shape: Value, scale: Value, is_lower: bool, in_logs: bool) -> Value:
    return special.gamma_tail(shape, q / scale, is_lower, in_logs)


def _beta_tail(a: Value, b: Value, x: Value, complement: Value, is_lower: bool, in_logs: bool) -> Value:
    def inside(x: Value, *_: bool) -> Value:
        rest = where((complement <= 0) | (complement > 1), 0.5, complement)
        return special.beta_tail(a, b, x, rest, in_logs) if is_lower else special.beta_tail(b, a, rest, x, in_logs)

    # `x` may round to 1 while its complement is still positive.
    return _between(0, 2, 0.5)(inside)(where(complement <= 0, 2, x), is_lower, in_logs)


@_on_line
def _student(q: Value, df: Value, is_lower: bool, in_logs: bool) -> Value:
    """The incomplete beta function has no derivative at 0, so a series serves near there."""
    z, df = q if is_lower else -q, where(df > 1e10, 1e10, df)
    is_central = abs(z) < 1e-2 * tf.sqrt(df / (df + 1))
    near, far = where(is_central, z, 0), where(is_central, 1, z)
    u, power = near * near / df, (df + 1) / 2
    series = 1 - power * u * (1 / 3 - (power + 1) / 2 * u * (1 / 5 - (power + 2) / 21 * u))
    central = 0.5 + near * series * tf.exp(special.log_rising(df / 2, np.float64(0.5))) / tf.sqrt(df * math.pi)
    total = df + far * far
    both = special.beta_tail(df / 2, np.float64(0.5), df / total, far * far / total, in_logs)
    if in_logs:
        return where(is_central, tf.log(central), where(far < 0, both - math.log(2), tf.log1p(tf.exp(both) / -2)))
    return where(is_central, central, where(far < 0, both / 2, 1 - both / 2))


def _uniform(q: Value, low: Value, high: Value, is_lower: bool, in_logs: bool) -> Value:
    share = (q - low if is_lower else high - q) / _positive(high - low)
    return _between(0, 1, 0.5)(lambda p, *_: tf.log(p) if in_logs else p)(share, True, in_logs)


@_on_counts
def _poisson(q: Value, mean: Value, is_lower: bool, in_logs: bool) -> Value:
    return _gamma(_positive(mean), _count(q) + 1, np.float64(1), not is_lower, in_logs)


@_on_counts
def _binomial(q: Value, size: Value, p: Value, is_lower: bool, in_logs: bool) -> Value:
    count, p = _count(q), where((p < 0) | (p > 1), np.nan, p)
    is_all = count >= size
    p = where(is_all, 0, p)
    return _beta_tail(count + 1, where(is_all, 1, size - count), p, 1 - p, not is_lower, in_logs)


@_on_counts
def _negative_binomial(q: Value, size: Value, p: Value, complement: Value, *flags: bool) -> Value:
    return _beta_tail(size, _count(q) + 1, _positive(p), _positive(complement), *flags)


def _log_tails(p: Value, is_lower: bool, in_logs: bool) -> tuple[Value, Value]:
    """The logarithms of the lower and the upper tail."""
    given, other = (p, log_one_minus_exp(p)) if in_logs else (log(p), log_complement(p))
    return (given, other) if is_lower else (other, given)


def _normal_quantile(p: Value, mean: Value, sd: Value, is_lower: bool, in_logs: bool) -> Value:
    is_zero, is_one = equal(p, -np.inf if in_logs else 0), equal(p, 0 if in_logs else 1)
    lower, upper = _log_tails(where(is_zero | is_one, -1 if in_logs else 0.5, p), is_lower, in_logs)
    is_left = lower < upper
    z = special.normal_quantile(where(is_left | special.is_nan(lower), lower, upper))
    end = np.inf if is_lower else -np.inf
    return where(is_zero, -end, where(is_one, end, mean + _positive(sd) * where(is_left, z, -z)))


def _logistic_quantile(p: Value, location: Value, scale: Value, *flags: bool) -> Value:
    lower, upper = _log_tails(p, *flags)
    return location + _positive(scale) * (lower - upper)


def _cauchy_quantile(p: Value, location: Value, scale: Value, *flags: bool) -> Value:
    lower, upper = _log_tails(p, *flags)
    angle = math.pi * tf.exp(where(lower < upper, lower, upper))
    return location + _positive(scale) * where(lower < upper, -1, 1) * tf.cos(angle) / tf.sin(angle)


# fmt: off
PROBABILITIES: dict[str, _Function] = {
    "pbeta": lambda q, a, b, *flags: _beta_tail(a, b, q, 1 - q, *flags),
    "pbinom": _binomial,
    "pcauchy": _location_scale(_cauchy_tail, _log_cauchy_tail),
    "pchisq": lambda q, df, *flags: _gamma(q, df / 2, np.float64(2), *flags),
    "pexp": _on_half_line(lambda q, rate, *flags: _from_hazard(q * _positive(rate), *flags)),
    "pf": _on_half_line(lambda q, m, n, *flags: _beta_tail(m / 2, n / 2, m * q / (m * q + n), n / (m * q + n), *flags)),
    "pgamma": _gamma,
    "pgeom": _on_counts(lambda q, p, *flags: _from_hazard(-(_count(q) + 1) * log_complement(_positive(p)), *flags)),
    "plnorm": _on_half_line(lambda q, *rest: _normal(log(q), *rest)),
    "plogis": _logistic,
    "pnbinom": lambda q, size, p, *flags: _negative_binomial(q, size, p, 1 - p, *flags),
    "pnbinom_mu": lambda q, size, mu, *flags: _negative_binomial(q, size, size / (size + mu), mu / (size + mu), *flags),
    "pnorm": _normal,
    "ppois": _poisson,
    "pt": _student,
    "punif": _uniform,
    "pweibull": _on_half_line(lambda q, k, scale, *flags: _from_hazard(weibull_hazard(q, _positive(k), scale), *flags)),
    "qcauchy": _cauchy_quantile,
    "qexp": lambda p, rate, *flags: -_log_tails(p, *flags)[1] / _positive(rate),
    "qlnorm": lambda *arguments: tf.exp(_normal_quantile(*arguments)),
    "qlogis": _logistic_quantile,
    "qnorm": _normal_quantile,
    "qunif": lambda p, low, high, *flags: low + _positive(high - low) * tf.exp(_log_tails(p, *flags)[0]),
    "qweibull": lambda p, k, scale, *flags: _positive(scale) * tf.pow(-_log_tails(p, *flags)[1], 1 / _positive(k)),
}
# fmt: on
