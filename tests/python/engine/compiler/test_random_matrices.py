"""On random matrices, in registers, in loops and by strips, compiled linear algebra gives what NumPy gives."""

import os
from unittest import mock

import numpy as np
import pytest

import rtensor as tf
from rtensor._engine.compiler.cpu import compiler

EXAMPLES = int(os.environ.get("RANDOM_MATRICES", 4))
#: In registers; around the widths of strips; and with several panels.
ORDERS = [[1, 2, 3, 4], [5, 8], [9, 16, 19, 33], [67, 270]]
#: Of a matrix `a` that is regular, `s` that is definite, and sides `b`; and of two flags.
OPS = {
    "solve": lambda a, s, b, flag, _: tf.matrix_solve(a, b, flag),
    "inverse": lambda a, s, b, flag, _: tf.matrix_inverse(a, flag),
    "determinant": lambda a, s, b, *_: tf.matrix_determinant(a),
    "log determinant": lambda a, s, b, *_: tf.stack(tf.linalg.slogdet(a)),
    "cholesky": lambda a, s, b, *_: tf.cholesky(s),
    "triangular solve": lambda a, s, b, *flags: tf.matrix_triangular_solve(s, b, *flags),
    "product": lambda a, s, b, flag, _: tf.matmul(tf.matmul(a, b, flag), b, False, True),
}


def run(function, arrays, policy="always", threads=2, may_decline=False):
    replay = compiler.replay if may_decline else mock.Mock(side_effect=AssertionError("compiled code declined"))
    with (
        mock.patch.dict(os.environ, RTENSOR_JIT=policy),
        mock.patch.object(compiler, "replay", replay),
        tf.Graph().as_default(),
        tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as session,
    ):
        inputs = [tf.placeholder(x.dtype, x.shape) for x in arrays]
        return session.run(function(*inputs), dict(zip(inputs, arrays, strict=True)))


def matrices(random, batch, order, count, dtype):
    """The regular one needs its rows exchanged. The definite one has other numbers above its diagonal."""
    a, s = np.eye(order) + random.uniform(-0.4, 0.4, (2, *batch, order, order)) / order**0.5
    s = np.tril(s @ s.mT) + np.triu(a, 1)
    return [x.astype(dtype) for x in (random.permutation(a, -2), s, random.normal(size=(*batch, order, count)))]


def assert_close(found, expected):
    for x, y in zip(found, expected, strict=True):
        scale = np.abs(y[np.isfinite(y)]).max(initial=0) * (1e-4 if y.dtype == np.float32 else 1e-12)
        np.testing.assert_allclose(x, y, 0, scale, strict=True)


@pytest.mark.parametrize("seed", range(EXAMPLES))
@pytest.mark.parametrize("name", OPS)
def test_values_and_gradients(name, seed):
    random = np.random.default_rng([seed, list(OPS).index(name)])
    order, count = random.choice(ORDERS[seed % 4]), random.choice([1, 3, 8, 45])
    batch, dtype = [(), (1,), (2, 3)][random.integers(3 if order < 100 else 2)], random.choice([np.float32, np.float64])
    flags, is_strided = (random.random(2) < 0.5).tolist(), random.random() < 0.4

    def function(*inputs):
        views = [tf.matrix_transpose(x[..., ::-1, ::-1]) if is_strided else x for x in inputs]
        y = OPS[name](*views, *flags)
        return [y, *(x for x in tf.gradients(y, inputs, tf.cos(y)) if x is not None)]

    arrays = matrices(random, batch, order, count, dtype)
    arrays = [x.mT[..., ::-1, ::-1].copy() for x in arrays] if is_strided else arrays
    assert_close(run(function, arrays), run(function, arrays, "never"))


@pytest.mark.parametrize(("batch", "order"), [((), 3), ((2,), 2), ((), 10)])
def test_in_a_loop_with_its_gradient(batch, order):
    def function(a, s, b):
        def step(x, weight):
            parts = [tf.reduce_mean(op(a + x, s + tf.square(x) / 9, b, True, False)) for op in OPS.values()]
            row = tf.concat([tf.stack(parts), tf.pad(tf.reshape(tf.matrix_transpose(b), [-1])[:2], [[1, 0]])], 0)
            return weight * tf.tanh(tf.reduce_mean(row * np.arange(10)))

        total = tf.reduce_sum(tf.scan(step, np.full(3, 0.01), np.float64(0)))
        return [total, *tf.gradients(total, [a, s, b])]

    arrays = matrices(np.random.default_rng(0), batch, order, 2, np.float64)
    assert_close(run(function, arrays), run(function, arrays, "never"))


@pytest.mark.parametrize("is_singular", [False, True])
def test_the_factors_of_a_constant(is_singular):
    a, _, b = matrices(np.random.default_rng(0), (2,), 11, 2, np.float64)
    if is_singular:
        a[1, :, 4] = 0
        with pytest.raises(tf.errors.InvalidArgumentError, match="singular"):
            run(lambda b: tf.matrix_solve(a, b), [b], may_decline=True)
    else:
        found = run(lambda b: [tf.matrix_solve(a, b), tf.matrix_solve(a, b, True)], [b])
        assert_close(found, [np.linalg.solve(a, b), np.linalg.solve(a.mT, b)])


def outcome(function, arrays, policy):
    try:
        return run(function, arrays, policy, may_decline=True)
    except tf.errors.InvalidArgumentError as error:
        return error.message


@pytest.mark.parametrize("order", [3, 19])
@pytest.mark.parametrize("name", OPS)
def test_bad_matrices_give_numpys_result_or_error(name, order):
    def function(*inputs):
        return [OPS[name](*inputs, True, False)]

    random = np.random.default_rng(order)
    for fault in ("nan", "inf", "zeros", "repeat", "empty"):
        arrays, row = matrices(random, (0 if fault == "empty" else 2,), order, 2, np.float64), random.integers(1, order)
        for x in arrays[:2] if fault != "empty" else ():
            if fault == "repeat":
                x[1, row], x[1, :, row] = x[1, 0], x[1, :, 0]
                x[1, row, row] = x[1, row, 0]
            else:
                x[1, row, slice(None) if fault == "zeros" else random.integers(row + 1)] = fault.replace("zeros", "0")
        found, expected = (outcome(function, arrays, policy) for policy in ("always", "never"))
        if isinstance(expected, str):
            assert found == expected
        else:
            assert_close(found, expected)


def test_any_number_of_threads_gives_the_same_bits():
    def function(a, s, b):
        y = tf.cholesky_solve(tf.cholesky(s), tf.matrix_solve(a, b))
        return [y, *tf.gradients(y, [a, s], b)]

    arrays = matrices(np.random.default_rng(0), (), 400, 50, np.float64)
    alone, shared = ([x.tobytes() for x in run(function, arrays, threads=threads)] for threads in (1, 3))
    assert shared == alone
