"""Rows of control flow. TensorFlow builds other ops for them, so only their values and gradients are compared."""

import numpy as np

from reference.harness import case, floats, strings

X, Y, ROWS = floats(3), floats(3, seed=1), floats(4, 3, seed=2)
BOTH = (np.bool_(True), np.bool_(False))
ARRAY = "tf.TensorArray(x.dtype, {}, clear_after_read=False)".format
LOOKUPS = "tf.while_loop(lambda i, s: i < n, lambda i, s: (i + 1, tf.sin(s + tf.gather(table, i % 2))), (0, x))"

RECORDED = [
    *(case("tf.cond(p, lambda: tf.sin(x * y), lambda: tf.exp(x))", p=p, x=X, y=Y) for p in BOTH),
    *(case("tf.cond(p, lambda: (x, y * y), lambda: (tf.tanh(x) * y, x))", p=p, x=X, y=Y) for p in BOTH),
    *(case("tf.cond(p, lambda: tf.gather(x, [2, 2]) ** 2, lambda: y[:2])", p=p, x=X, y=Y) for p in BOTH),
    *(case("tf.cond(p, lambda: tf.gather(x, [2, 2]) ** 2, lambda: x[:2])", p=p, x=X) for p in BOTH),
    *(case("tf.cond(p, lambda: tf.cond(y[0] > 0, lambda: tf.sin(x), lambda: x * y), lambda: y)", p=p, x=X, y=y)
      for p in BOTH for y in (Y, -Y)),
    *(case("tf.cond(p, lambda: tf.scan(lambda a, b: tf.sin(a * b), x), lambda: x * x)", p=p, x=ROWS) for p in BOTH),
    case("tf.cond(x > 0, lambda: tf.sqrt(x), lambda: x * x)", x=np.float32(-2)),
    *(case("tf.case([(k < 1, lambda: x * x), (k < 2, lambda: tf.sin(x))], lambda: -x)", k=np.int32(k), x=X)
      for k in (0, 1, 2)),
    *(case("tf.while_loop(lambda i, s: i < n, lambda i, s: (i + 1, tf.sin(s * y)), (0, x))", n=np.int32(n), x=X, y=Y)
      for n in (0, 1, 4)),
    case("tf.while_loop(lambda i, a, b: i < 3, lambda i, a, b: (i + 1, b, a * b), (0, x, y))[1]", x=X, y=Y),
    case("tf.while_loop(lambda i, a, b: i < 2, lambda i, a, b: (i + 1, a + b, b * 1.5), (0, x * 0, y))[1]", x=X, y=Y),
    case("tf.while_loop(lambda s: tf.reduce_sum(s * s) < 50, lambda s: s * 1.5, [x])", x=X),
    case("tf.while_loop(lambda s: True, lambda s: tf.tanh(s) * y, [x], maximum_iterations=3)", x=X, y=Y),
    case("tf.while_loop(lambda i, s: i < 3, lambda i, s: (i + 1, tf.while_loop(lambda j, t: j < i,"
         " lambda j, t: (j + 1, tf.sin(t * y) + s), (0, s))[1]), (0, x))", x=X, y=Y),
    case("tf.while_loop(lambda i, s: i < 4, lambda i, s: (i + 1, tf.cond(tf.equal(i % 2, 0), lambda: tf.sin(s) * y,"
         " lambda: s * s)), (0, x))", x=X, y=Y),
    case(LOOKUPS, n=np.int32(3), x=X, table=ROWS),
    case("tf.scan(lambda h, row: tf.tanh(tf.matmul(h, w) + row), x, tf.zeros_like(x[0]))", x=floats(4, 2, 3),
         w=floats(3, 3, seed=1)),
    case("tf.scan(lambda a, b: tf.sin(a) * b, x)", x=ROWS),
    case("tf.scan(lambda a, b: tf.sin(a) * b, x, y, reverse=True)", x=ROWS, y=Y),
    case("tf.scan(lambda a, b: (a[1] * b[0], a[0] + b[1]), (x, x * x), (y, y))", x=ROWS, y=Y),
    case("tf.scan(lambda a, b: tf.scan(lambda c, d: tf.sin(c * d), a + b), x)", x=ROWS),
    case("tf.map_fn(lambda row: tf.reduce_sum(tf.sin(row * y)), x)", x=ROWS, y=Y),
    case("tf.map_fn(lambda row: tf.map_fn(lambda e: e * tf.reduce_sum(row), row), x)", x=ROWS),
    case("tf.map_fn(lambda e: tf.cond(e > 0, lambda: tf.log(e), lambda: e * e), x)", x=X),
    case("tf.map_fn(lambda p: (p[0] * p[1], p[0] > 0), (x, y), (x.dtype, tf.bool))", x=X, y=Y),
    case("tf.map_fn(lambda s: s, x)", x=strings([b"a", b"bc"])),
    case("tf.foldl(lambda a, b: tf.sin(a) * b, x)", x=ROWS),
    case("tf.foldr(lambda a, b: tf.sin(a) * b, x, y)", x=ROWS, y=Y),
    case(ARRAY(3) + ".write(2, x).write(0, x * y).write(1, y).stack()", x=X, y=Y),
    case("(lambda a: a.read(1) * a.read(1) * a.read(3))(" + ARRAY(4) + ".unstack(x))", x=ROWS),
    case(ARRAY(5) + ".scatter([4, 0, 1, 2], x).gather([2, 4]) ** 2", x=ROWS),
    case("tf.TensorArray(x.dtype, 2, infer_shape=False).split(x, [1, 3]).concat() ** 2", x=ROWS),
    case("tf.TensorArray(x.dtype, 0, dynamic_size=True).unstack(x).write(4, y).stack() ** 2", x=ROWS, y=Y),
    case("tf.while_loop(lambda i, a: i < 5, lambda i, a: (i + 1, a.write(i, tf.sin(a.read(i - 1)) * a.read(i - 2))),"
         " (2, " + ARRAY(5) + ".write(0, x).write(1, y)))[1].stack()", x=X, y=Y),
    case("tf.while_loop(lambda i, a: i < 3, lambda i, a: (i + 1, tf.cond(x[i] > 0, lambda: a.write(i, x[i] ** 3),"
         " lambda: a.write(i, tf.sin(x[i])))), (0, " + ARRAY(3) + "))[1].stack()", x=X),
    case("tf.Print(x, [x], first_n=0) ** 2", x=X),
]  # fmt: skip

#: TensorFlow fails on the gradients of the others, which finite differences judge.
CASES = [
    *RECORDED,
    *(case("tf.cond(p, lambda: tf.sin(x[:1]), lambda: tf.concat([x, x * x], 0))", p=p, x=X) for p in BOTH),
    *(case("tf.switch_case(k, [lambda: x * x, lambda: tf.sin(x * y)], lambda: y ** 3)", k=np.int32(k), x=X, y=Y)
      for k in (-1, 0, 1, 2)),
    case("tf.while_loop(lambda i, s: i < 2, lambda i, s: (i + 1, tf.concat([s, s * s], 0)), [0, x],"
         " [tf.TensorShape([]), tf.TensorShape(None)])", x=X),
    case(LOOKUPS, n=np.int32(0), x=X, table=ROWS),
]  # fmt: skip
