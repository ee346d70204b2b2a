"""Fit the polynomials of the compiler's special functions, and write `compiler/coefficients.py`. It needs mpmath.

python tests/python/reference/fit_polynomials.py

Each is a weighted least-squares fit at Chebyshev's points, of the lowest degree whose error is under half a unit in the
last place.
"""

import pathlib
import textwrap

import mpmath as mp

mp.mp.dps = 80
POINTS = 90
TARGET = pathlib.Path(__file__).parents[3] / "rtensor/_engine/compiler/coefficients.py"
HEADER = '''"""Polynomials by the size of the float. `tests/python/reference/fit_polynomials.py` writes this."""

# fmt: off
'''
DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.5)


def relative(value):
    return value, 1 / abs(value)


def around(centre, t):
    """The `x` for which `t = (x - centre) / (x + centre)`."""
    return centre * (1 + t) / (1 - t)


def erf(x):
    return -mp.log(mp.erfc(x)) / x, x * mp.erfc(x) / mp.erf(x)


def erfc(t):
    x = around(3, t)
    return relative(mp.erfc(x) * mp.exp(x * x) * (x + 3))


def lgamma(t):
    x = around(3, t)
    return relative(mp.loggamma(x) / ((x - 1) * (x - 2)))


def digamma(t):
    x = around(3, t)
    return relative(mp.digamma(x) / (x - DIGAMMA_ROOT))


def arctan(square):
    x = mp.sqrt(square)
    return (mp.atan(x) / x - 1) / square, square


#: Each function gives a value and its weight. With it go its ranges for float32 and float64, and its meaning.
FITS = [
    (erf, (0, 4), (0, 6), "In x, up to 4 or 6: -log(erfc(x)) / x."),
    (erfc, (-1, 0.55), (-1, 0.81), "In (x - 3) / (x + 3), for x up to 10.2 or 28: erfc(x) exp(x^2) (x + 3)."),
    (lgamma, (-0.5, 0.46), (-0.5, 0.46), "In (x - 3) / (x + 3), for x from 1 to 8: lgamma(x) / ((x - 1) (x - 2))."),
    (digamma, (-0.5, 0.46), (-0.5, 0.46), "In the same: digamma(x) / (x - its root)."),
    (arctan, (0, 1), (0, 1), "In x^2, up to 1: (arctan(x) - x) / x^3."),
]


def fit(function, low, high, tolerance):
    points = [low + (high - low) * (1 + mp.cospi(mp.mpf(2 * k + 1) / (2 * POINTS))) / 2 for k in range(POINTS)]
    samples = [(x, *function(x)) for x in points]
    sides = mp.matrix([value * weight for _, value, weight in samples])
    for terms in range(5, 40):
        rows = mp.matrix([[weight * x**k for k in range(terms)] for x, _, weight in samples])
        coefficients = mp.lu_solve(rows, sides)
        if mp.norm(rows * coefficients - sides, mp.inf) < tolerance:
            return [float(x) for x in coefficients]
    raise ArithmeticError(f"No polynomial fits {function.__name__}.")


def table(function, narrow, wide, meaning):
    lines = [f"#: {meaning}", f"{function.__name__.upper()} = {{"]
    for size, limits, bits, digits in ((4, narrow, 24, 9), (8, wide, 53, 17)):
        numbers = ", ".join(f"{x:.{digits}g}" for x in fit(function, *limits, 2.0**-bits))
        lines += textwrap.wrap(f"{size}: [{numbers}],", 120, initial_indent=" " * 4, subsequent_indent=" " * 8)
    return "\n".join([*lines, "}\n"])


if __name__ == "__main__":
    TARGET.write_text(HEADER + "".join(table(*row) for row in FITS) + "# fmt: on\n", encoding="utf-8")
