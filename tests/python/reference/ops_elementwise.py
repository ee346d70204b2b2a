"""Arithmetic, elementary functions, comparisons and casts."""

import numpy as np

from reference.harness import case, complexes, floats, fractions, strings

INF, NAN = np.inf, np.nan
SIGNED = {"x": np.int32([7, -7, 7, -7, 0]), "y": np.int32([2, 2, -2, -2, 5])}
BROADCAST = {"x": fractions(2, 1, 3), "y": floats(4, 1, seed=1)}
TRUTHS = {"x": [[True], [False]], "y": [True, False]}
SPECIAL = np.float32([0, 1, -1, INF, -INF, NAN])

BINARY = "add subtract multiply realdiv truediv divide div pow squared_difference maximum minimum mod atan2 div_no_nan"
UNARY = """negative square sqrt rsqrt reciprocal exp expm1 log log1p sigmoid sin cos tan asin acos atan sinh cosh tanh
    asinh atanh abs sign"""
OPERATORS = ("+", "-", "*", "/", "//", "%", "**", "<", "<=", ">", ">=")

CASES = [
    *(case(f"tf.{name}(x, y)", **BROADCAST) for name in BINARY.split()),
    *(case(f"tf.{name}(x)", x=fractions(2, 3)) for name in UNARY.split()),
    *(case(f"tf.{name}(x)", x=floats(3, dtype=np.float64)) for name in ("exp", "sigmoid", "tanh", "abs", "sign")),
    *(case(f"tf.{name}(x)", x=complexes(3)) for name in ("exp", "log", "sqrt", "sin", "tanh", "square", "abs")),
    *(case(f"tf.{name}(x)", x=np.int32([-3, 0, 5])) for name in ("negative", "square", "abs", "sign", "round")),
    *(case(f"x {symbol} 2, 2 {symbol} x", x=fractions(3)) for symbol in OPERATORS),
    *(case(f"x {symbol} y", **SIGNED) for symbol in OPERATORS if symbol != "**"),
    *(case(f"tf.{name}(x, y)", **SIGNED) for name in ("div", "floordiv", "floor_div", "truncatediv", "truncatemod")),
    *(case(f"tf.{name}(x, y)", **SIGNED) for name in ("maximum", "minimum", "squared_difference", "divide")),
    *(case(f"x {symbol} y", x=complexes(2, 2), y=complexes(2, seed=2)) for symbol in "+-*/"),
    case("tf.acosh(x)", x=1 + fractions(3)),
    case("x + y, x * y, tf.exp(x)", x=floats(3, dtype=np.float16), y=floats(3, seed=1, dtype=np.float16)),
    case("x + y", x=np.float32(1.5), y=floats(2, 2)),
    case("x * y", x=floats(0, 3), y=floats(3)),
    case("x + y", x=floats(2, 3), y=floats(2)),
    case("x + y", x=floats(2), y=np.int32([1, 2])),
    case("x + y", x=floats(2), y=floats(2, dtype=np.float64)),
    case("x * 2.5", x=np.int32([1])),
    case("np.float32([1, 2]) * x, x * np.float64([1, 2]), np.float64(2) * x, [1, 2] - x", x=floats(2)),
    case("-x, abs(x)", x=floats(3)),
    case("x + y, x + 'é', tf.add(x, y)", x=strings([b"a\0", b""]), y=strings(b"z\0")),
    case("x + x", x=strings(b"ab")),
    # Integers wrap after every op, and divide as floats of a width that holds them.
    case("x + x, x * x, x - 1", x=np.int16([30000, -32700])),
    case("x + x, x * x, -x - 2", x=np.int32([2**31 - 1, -(2**31)])),
    case("x + x, x * 3, x + 1 > x", x=np.int64([2**63 - 1, -(2**63)])),
    case("x + x, x * x", x=np.uint8([200, 3])),
    case("x + x, x * x", x=np.int8([100, -128])),
    *(case("x / 2", x=np.array([5, 1], dtype)) for dtype in (np.int8, np.uint8, np.int16, np.uint16, np.int64)),
    *(case(f"tf.{name}(x, y)", x=np.int32([1]), y=np.int32([0])) for name in ("div", "mod")),
    case("x ** y", x=np.int32([2, -3, 0]), y=np.int32([10, 3, 0])),
    case("x ** y", x=np.int32([2]), y=np.int32([-1])),
    case("tf.sqrt(x)", x=np.int32([4])),
    # Floats keep NaN, and are not widened between ops.
    case("x - x, x * 0, 1 / x, x / x", x=SPECIAL, smooth=False),
    case("tf.is_nan(x), tf.is_inf(x), tf.is_finite(x)", x=SPECIAL),
    case("x + y - y", x=np.float32([1]), y=np.float32([1e8]), smooth=False),
    case("tf.sigmoid(x), tf.tanh(x)", x=np.float32([-1000, 0, 1000])),
    case("tf.log(x)", x=np.float32([0, -1, INF]), smooth=False),
    case("tf.round(x), tf.rint(x), tf.floor(x), tf.ceil(x)", x=np.float32([0.5, 1.5, 2.5, -0.5, -1.7]), smooth=False),
    case("x // y, x % y, tf.truncatemod(x, y)", x=np.float32([7.5, -7.5, 1]), y=np.float32([2, 2, -0.3]), smooth=False),
    case("tf.div_no_nan(x, y)", x=np.float32([1, 0, 3]), y=np.float32([0, 0, 2]), smooth=False),
    # Kinks and ties.
    case("tf.maximum(x, y), tf.minimum(x, y)", x=np.float32([1, 2]), y=np.float32([1, 2]), smooth=False),
    case("tf.abs(x)", x=np.float32([0, -2]), smooth=False),
    case("x ** y", x=np.float32([0, 0, -2]), y=np.float32([2, 1, 3]), smooth=False),
    case("x ** 2, x ** 1, x * 1", x=floats(3)),
    case("tf.add_n([x, y, x]), tf.add_n([x]), tf.add_n([x], name='one')", x=floats(2, 2), y=floats(2, 2, seed=1)),
    case("tf.add_n([x, y])", x=floats(2, 2), y=floats(2)),
    case("tf.scalar_mul(3, x)", x=floats(2)),
    case("tf.equal(x, y), tf.not_equal(x, y)", x=SPECIAL, y=np.float32([[0], [NAN]])),
    case("tf.less(x, y), tf.less_equal(x, y), tf.greater(x, y), tf.greater_equal(x, y)", x=SPECIAL, y=np.float32(1)),
    case("tf.equal(x, 'a'), tf.not_equal(x, x)", x=strings([b"a", b"a\0"])),
    case("tf.equal(x, 'a')", x=strings(b"a")),
    case("tf.equal(x, y), x & y, x | y, x ^ y, ~x, x & True", **TRUTHS),
    case("tf.logical_and(x, y), tf.logical_or(x, y), tf.logical_xor(x, y), tf.logical_not(x)", **TRUTHS),
    case("tf.logical_and(x, x)", x=np.int32([1])),
    case("tf.where(c, x, y)", c=[[True, False], [False, True]], x=floats(2, 2), y=floats(2, 2, seed=1)),
    case("tf.where(c, x, y)", c=[True, False], x=floats(2, 2), y=floats(2, 2, seed=1)),
    case("tf.where(c, x, y)", c=False, x=floats(3), y=floats(3, seed=1)),
    case("tf.where(c, x, y)", c=[True, False, True], x=floats(2, 3), y=floats(2, 3)),
    case("tf.where(c, x, y)", c=[True, False], x=floats(2), y=np.float32(1)),
    case("tf.where(c, x, ['b', 'c'])", c=[True, False], x=strings([b"a", b"z"])),
    case("tf.where(x > 0, tf.log(x), x)", x=np.float32([0, 2]), smooth=False),
    case("tf.where_v2(c, x, y)", c=[True, False, True], x=floats(2, 1), y=np.float32(1)),
    case("tf.where(c), tf.where(tf.cast(c, tf.int32))", c=[[True, False], [True, True]]),
    case("tf.where(c)", c=[False, False]),
    case("tf.cast(x, tf.int32), tf.cast(x, tf.bool), tf.to_int64(x)", x=np.float32([1.9, -1.9, 0])),
    case(
        "tf.cast(x, tf.float64), tf.to_double(x), tf.cast(x, tf.float32), tf.cast(x, tf.half)",
        x=floats(3),
        smooth=False,
    ),
    case("tf.cast(x, tf.uint8), tf.cast(x, tf.int8), tf.to_float(x), tf.cast(x, tf.bool)", x=np.int32([300, -1, 0])),
    case("tf.to_float(x), tf.to_int32(x)", x=[True, False]),
    case("tf.to_complex64(x), tf.to_complex128(x)", x=floats(2)),
    case("tf.cast(x, tf.float32), tf.cast(x, tf.complex128)", x=complexes(2)),
    case("tf.complex(x, y)", x=floats(2, 1), y=floats(2, seed=1)),
    case("tf.real(x), tf.imag(x), tf.angle(x), tf.conj(x)", x=complexes(3)),
    case("tf.real(x), tf.imag(x), tf.angle(x), tf.conj(x)", x=floats(3)),
    case("tf.identity(x), tf.stop_gradient(x) * x", x=floats(2), smooth=False),
]
