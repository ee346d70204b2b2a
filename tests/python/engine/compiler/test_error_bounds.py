"""The bounds that `docs/speed.md` gives for compiled functions, against references with more digits."""

import math

import numpy as np
import pytest
from scipy import special

import rtensor as tf

RANDOM = np.random.default_rng(0)
FLOATS = pytest.mark.parametrize("dtype", [np.float32, np.float64])
LONG = np.longdouble
NEEDS_LONG = pytest.mark.skipif(np.finfo(LONG).nmant < 63, reason="the reference needs more digits than float64 has")
PI = 4 * np.arctan(LONG(1))
EDGES = [0, -0.0, 1, -1, 0.5, -0.5, 2, -2, 3, -3, 1e30, -1e30, np.inf, -np.inf, np.nan]
#: B(2), B(4) and so on.
BERNOULLI = LONG([1, -1, 1, -1, 5, -691, 7, -3617]) / LONG([6, 30, 42, 30, 66, 2730, 6, 510])
STEPS = 30


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


@pytest.fixture
def run(monkeypatch, capsys):
    def run(function, *arrays):
        monkeypatch.setenv("RTENSOR_JIT", "always")
        inputs = [tf.placeholder(x.dtype, x.shape) for x in arrays]
        output, feed = function(*inputs), dict(zip(inputs, arrays, strict=True))
        with tf.Session() as session:
            tf.explain(output, feed, session)
            assert "NumPy" not in capsys.readouterr().out
            return session.run(output, feed)

    return run


def every_kind_of_number(dtype, count=20_000):
    limits = np.finfo(dtype)
    patterns = RANDOM.integers(0, 2**limits.bits, 2 * count, f"u{limits.bits // 8}").view(dtype)
    edges = [0, 1, np.inf, limits.max, limits.tiny, limits.smallest_subnormal, np.log(limits.max), np.log(limits.tiny)]
    spreads = [RANDOM.uniform(-1, 1, count) * scale for scale in (1e-3, 1, 3, 10, 45, 1.1 * np.log(limits.max))]
    near_roots = np.add.outer([1, 1.4616321, 2], RANDOM.normal(0, 1e-3, count // 10)).ravel()
    quarter_turns = RANDOM.integers(2**20, size=count // 10) * (PI / 2)
    others = np.concatenate([edges, np.negative(edges), [np.nan], near_roots, quarter_turns, *spreads]).astype(dtype)
    return np.concatenate([patterns[np.isfinite(patterns)], others])


def assert_within_units(found, exact, units, floor=0):
    """Units in the last place of the result, or of `floor` if that is larger."""
    expected = exact.astype(found.dtype)
    is_finite = np.isfinite(expected) & np.isfinite(found)
    np.testing.assert_array_equal(found[~is_finite], expected[~is_finite])
    is_signed = is_finite & (abs(expected) >= floor)
    np.testing.assert_array_equal(np.signbit(found[is_signed]), np.signbit(expected[is_signed]))
    sizes = np.maximum(abs(expected), floor).astype(found.dtype)
    assert np.max((abs(found - exact) / np.spacing(sizes))[is_finite]) <= units


@FLOATS
@pytest.mark.parametrize(
    ("name", "units"),
    [
        *((name, 3) for name in ("exp", "expm1", "log", "log1p", "tanh", "sin", "cos")),
        *((name, 4) for name in ("tan", "sinh", "cosh", "asin", "acos", "atan", "asinh", "acosh", "atanh")),
    ],
)
def test_elementary_functions(run, name, units, dtype):
    x, exact = every_kind_of_number(dtype), getattr(np, "arc" + name[1:] if name[0] == "a" else name)
    assert_within_units(run(getattr(tf, name), x), exact(x.astype(LONG)), units)


@FLOATS
def test_angles(run, dtype):
    x = np.concatenate([dtype(EDGES), RANDOM.choice(every_kind_of_number(dtype), 300)])
    assert_within_units(run(tf.atan2, x[:, None], x), np.arctan2(x[:, None].astype(LONG), x), 4)


@FLOATS
def test_powers(run, dtype):
    x = np.concatenate([dtype(EDGES), RANDOM.choice(every_kind_of_number(dtype), 1000)])[:, None]
    y = np.concatenate([EDGES, RANDOM.normal(0, 10, 50), RANDOM.normal(0, 1000, 50)]).astype(dtype)
    assert_within_units(run(tf.pow, x, y), np.power(x.astype(LONG), y), 1 if dtype is np.float32 else 2)


@FLOATS
def test_powers_that_a_float_can_hold_are_exact(run, dtype):
    most = 2 ** (np.finfo(dtype).nmant + 1)
    x, y, z = dtype([(x, y, x**y) for x in range(2, 3000) for y in range(1, 53) if x**y < most]).T
    np.testing.assert_array_equal(run(tf.pow, x, y), z)
    np.testing.assert_array_equal(run(tf.pow, x * x, np.full_like(x, 0.5)), x)


def long_erf(x):
    """By a series of positive terms."""
    x = np.clip(x, -7, 7)
    total = term = x
    for k in range(1, 170):
        term = term * 2 * x * x / (2 * k + 1)
        total = total + term
    return 2 / np.sqrt(PI) * np.exp(-x * x) * total


def long_erfc(x):
    """By a continued fraction, in the tail."""
    fraction = far = np.clip(x, 1, 40)
    for k in range(300, 0, -1):
        fraction = far + k / 2 / fraction
    short = np.float32(far).astype(LONG)
    return np.where(
        x < 1, 1 - long_erf(x), np.exp(-short * short) * np.exp((short - far) * (short + far)) / np.sqrt(PI) / fraction
    )


def long_polygamma(order, x):
    """By Euler and Maclaurin's formula. Order -1 is `lgamma`."""
    near, far = x + np.arange(STEPS)[:, None], x + STEPS
    series = sum(
        number * math.factorial(2 * k + order - 1) / math.factorial(2 * k) * (1 / far) ** (2 * k + order)
        for k, number in enumerate(BERNOULLI, 1)
    )
    if order == -1:
        return (far - 0.5) * np.log(far) - far + np.log(2 * PI) / 2 + series - np.log(near).sum(0)
    first = math.factorial(order - 1) / far**order if order else -np.log(far)
    powers = (1 / near ** (order + 1)).sum(0) + 0.5 / far ** (order + 1)
    return (-1) ** (order + 1) * (first + math.factorial(order) * powers + series)


@NEEDS_LONG
@FLOATS
@pytest.mark.parametrize(("function", "exact", "units"), [(tf.erf, long_erf, 4), (tf.erfc, long_erfc, 6)])
def test_error_functions(run, function, exact, units, dtype):
    x = every_kind_of_number(dtype, 2000)
    assert_within_units(run(function, x), exact(x.astype(LONG)), units)


@NEEDS_LONG
@FLOATS
@pytest.mark.parametrize("order", range(-1, 5))
def test_gamma_functions_of_positive_numbers(run, order, dtype):
    """Near a root the reference itself has too few digits. The next test goes there."""
    x = abs(every_kind_of_number(dtype, 1000))
    x = x[(x > 0) & (x < np.inf)]
    found = run(tf.lgamma if order < 0 else lambda x: tf.polygamma(dtype(order), x), x)
    assert_within_units(found, long_polygamma(order, x.astype(LONG)), 8 if order < 2 else 20, 0.1 * (order < 1))


@FLOATS
def test_lgamma_of_subnormal_numbers(run, dtype):
    x = np.finfo(dtype).tiny * dtype([2**-20, -(2**-20), 0.75])
    assert_within_units(run(tf.lgamma, x), -np.log(abs(LONG(x))), 8)


@FLOATS
def test_gamma_functions_near_their_roots(run, dtype):
    """Against Taylor's series there."""
    orders = np.arange(5)[:, None]
    slopes = special.polygamma(orders, [1.0, 2.0]) / special.factorial(orders + 1)
    for root, terms in zip((1, 2), slopes.T, strict=True):
        x = (root + RANDOM.normal(0, 1e-5, 100)).astype(dtype)
        assert_within_units(run(tf.lgamma, x), terms.astype(LONG) @ (LONG(x) - root) ** (orders + 1), 8)
    root, lost = 1.4616321449683622, 9.549995429965697e-17
    x = (root + RANDOM.normal(0, 1e-5, 100)).astype(dtype)
    terms = long_polygamma(1, LONG([root])), *(special.polygamma(orders[2:], root) / special.factorial(orders[2:]))
    assert_within_units(run(tf.digamma, x), np.ravel(terms) @ (LONG(x) - root - lost) ** orders[1:], 8)


@NEEDS_LONG
@FLOATS
def test_gamma_functions_of_negative_numbers(run, dtype):
    """They have many roots, so the error is measured against the function at `1 - x`, or 1."""
    x = -abs(every_kind_of_number(dtype, 1000))
    x = x[x < np.ceil(x)]
    angle, opposite = PI * (LONG(x) - np.rint(x)), 1 - LONG(x)
    for order, function, term in (
        (-1, tf.lgamma, np.log(PI / abs(np.sin(angle)))),
        (0, tf.digamma, -PI / np.tan(angle)),
    ):
        other = long_polygamma(order, opposite)
        assert_within_units(run(function, x), term + (-other if order else other), 12, np.maximum(abs(other), 1))


@FLOATS
def test_poles(run, dtype):
    x, inf, nan = dtype([0, -0.0, -1, -1e20, -np.inf, np.inf, np.nan]), np.inf, np.nan
    np.testing.assert_array_equal(run(tf.lgamma, x), [inf] * 6 + [nan])
    np.testing.assert_array_equal(run(tf.digamma, x), [inf] * 6 + [nan])
    np.testing.assert_array_equal(run(lambda x: tf.polygamma(dtype(2), x), x[[0, 1, 5, 6]]), [-inf, -inf, 0, nan])
    np.testing.assert_allclose(run(lambda x: tf.polygamma(dtype(1), x), dtype([-0.5])), np.pi**2 / 2 + 4, 1e-6)


@FLOATS
def test_the_normal_log_cdf(run, dtype):
    """In the upper tail, the rounding of `x / sqrt(2)` alone costs `x ** 2` units."""
    x = np.concatenate([RANDOM.uniform(-40, 8, 5000), -np.geomspace(1, 1e15, 100)]).astype(dtype)
    found = run(lambda x: tf.distributions.Normal(dtype(0), dtype(1)).log_cdf(x), x)
    exact = special.log_ndtr(x.astype(np.float64))
    assert np.all(abs(found - exact) <= (8 + 3 * np.maximum(x, 0) ** 2) * np.spacing(abs(exact).astype(dtype)))
