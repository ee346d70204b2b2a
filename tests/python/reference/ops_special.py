"""The gamma function and its relatives, and the error function."""

import numpy as np

from reference.harness import case, floats, fractions

INF, NAN = np.inf, np.nan
POSITIVE = floats(2, 3, low=0.3, high=6)


def _edges(function, **operands):
    """Values alone, at the ends of the domain."""
    arrays = {name: np.float32(values) for name, values in operands.items()}
    return case(f"tf.stop_gradient(tf.{function}({', '.join(arrays)}))", smooth=False, **arrays)


CASES = [
    case("tf.erf(x), tf.math.erfc(x)", x=floats(2, 3)),
    case("tf.lgamma(x), tf.math.digamma(x)", x=POSITIVE),
    case("tf.lgamma(x), tf.digamma(x)", x=np.float64([-2.3, -0.5, 1e-3, 150])),
    case("tf.lgamma(x), tf.erf(x)", x=fractions(3, dtype=np.float16)),
    case("tf.lgamma(x), tf.erf(x), tf.digamma(x)", x=np.float32(2.5)),
    case("tf.lgamma(x), tf.igamma(x, x)", x=floats(0, 2)),
    case("tf.lgamma(x)", x=np.int32([3])),
    case("tf.polygamma([0.0, 1.0, 3.0], x), tf.zeta([[2.0], [3.5]], x)", x=POSITIVE),
    case("tf.lbeta(x), tf.lbeta([1.0, 2.0])", x=POSITIVE),
    case("tf.math.nextafter(x, y)", x=floats(2, 3), y=floats(3, seed=1)),
    case("tf.stop_gradient((tf.math.nextafter(x, 1.0) - x) * 2**24)", x=np.float32([0.5, 1, 3]), smooth=False),
    case("tf.lbeta(x)", x=floats(2, 0), smooth=False),
    case("tf.igamma(a, x)", a=POSITIVE, x=floats(3, seed=1, low=0.1, high=9)),
    case("tf.igammac(a, x)", a=np.float64([[0.05], [2], [40]]), x=np.float64([0.01, 3, 45])),
    case("tf.igamma(a, x)", a=POSITIVE, x=fractions(2)),
    case("tf.betainc([0.5, 2.0, 7.0], [3.0, 1.5, 0.7], x), tf.betainc(2.0, 3.0, x)", x=fractions(3)),
    case("tf.betainc(a, a, x)", a=POSITIVE, x=fractions(3)),
    *(_edges(name, x=[0, -1, -0.5, INF, -INF, NAN]) for name in ("lgamma", "digamma", "erf", "erfc")),
    _edges("polygamma", a=[1.5, -1, 1, 2, 1, 2], x=[1, 1, -0.5, -0.5, 0, -1]),
    _edges("zeta", x=[1, 0.5, 2, 2, 2.5, 2], q=[1, 1, 0, -1, -0.5, -0.5]),
    *(_edges(name, a=[0, 0, 1, -1, 1, 1, NAN], x=[0, 1, 0, 1, -1, INF, 1]) for name in ("igamma", "igammac")),
    _edges("betainc", a=[0, 1, 1, 1, 1, -1], b=[1, 0, 1, 1, 1, 1], x=[0.5, 0.5, 0, 1, 2, 0.5]),
]
