"""The `LinearOperator` classes, with static shapes and with shapes that only a run knows."""

import numpy as np

from reference.harness import attempt, complexes, floats


def _wide(*shape, seed=0):
    return floats(*shape, seed=seed, dtype=np.float64)


SQUARE = _wide(2, 4, 4) + 5 * np.eye(4)
SMALL = _wide(2, 2, seed=1) + 4 * np.eye(2)
POSITIVE = SQUARE @ SQUARE.swapaxes(1, 2)
VECTOR = _wide(2, 4, seed=2) + 4


def _operators(linalg, given):
    """Operators of 4 by 4. `given` makes a tensor of an array."""
    full, diag = linalg.LinearOperatorFullMatrix(given(SQUARE)), linalg.LinearOperatorDiag(given(VECTOR))
    small = linalg.LinearOperatorFullMatrix(given(SMALL), is_square=True)
    lower = linalg.LinearOperatorLowerTriangular(given(SQUARE[0]))
    positive = linalg.LinearOperatorFullMatrix(given(POSITIVE), is_self_adjoint=True, is_positive_definite=True)
    pair = [small, linalg.LinearOperatorDiag(given(VECTOR[:, :2]))]
    return {
        "full": full,
        "positive": positive,
        "diag": diag,
        "lower": lower,
        "identity": linalg.LinearOperatorIdentity(4, [2], np.float64),
        "scaled": linalg.LinearOperatorScaledIdentity(4, given(VECTOR[:, 0])),
        "householder": linalg.LinearOperatorHouseholder(given(VECTOR)),
        "toeplitz": linalg.LinearOperatorToeplitz(given(SQUARE[0, 0]), given(SQUARE[0, :, 0])),
        "blocks": linalg.LinearOperatorBlockDiag(pair),
        "kronecker": linalg.LinearOperatorKronecker(pair),
        "update": linalg.LinearOperatorLowRankUpdate(diag, given(_wide(4, 2)), given(SMALL[0]), given(_wide(2, 4, 2))),
        "composition": full.matmul(lower),
        "adjoint": lower.H,
        "inverse": full.inverse(),
        "cholesky": positive.cholesky(),
        "diag by lower": diag.matmul(lower),
        "diag by diag": diag.matmul(diag.inverse().H),
    }


def _observe(tf, given):
    x, seen = tf.constant(_wide(2, 4, 4, seed=3)), {}
    for name, a in _operators(tf.linalg, given).items():
        seen[name] = [
            a.shape_tensor(), a.to_dense(), a.diag_part(), a.trace(), a.determinant(), a.log_abs_determinant(),
            a.matmul(x, adjoint=True), a.solve(x, adjoint_arg=True), a.solvevec(x[0, :2], adjoint=True),
        ]  # fmt: skip
    with tf.Session() as session:
        return session.run(seen)


def values_with_static_shapes(tf):
    return _observe(tf, tf.constant)


def values_with_unknown_shapes(tf):
    return _observe(tf, lambda x: tf.placeholder_with_default(x, [None] * x.ndim))


def classes_shapes_and_hints(tf):
    return {
        name: [type(a).__name__, str(a.shape), a.is_square, bool(a.is_self_adjoint), bool(a.is_positive_definite)]
        for name, a in _operators(tf.linalg, tf.constant).items()
    }


def zeros(tf):
    a = tf.linalg.LinearOperatorZeros(2, 3, [2], is_square=False, is_self_adjoint=False)
    with tf.Session() as session:
        return session.run([a.to_dense(), a.matmul(floats(2, 3, 1)), tf.linalg.LinearOperatorZeros(2).trace()])


def circulants(tf):
    spectra = {"": complexes(2, 4), "2D": complexes(2, 2, 2), "3D": complexes(2, 1, 2)}
    x, seen = complexes(2, 4, 1), []
    for suffix, spectrum in spectra.items():
        a = getattr(tf.linalg, f"LinearOperatorCirculant{suffix}")(spectrum + 3)
        rhs = x if a.batch_shape.ndims else x[0]
        seen += [a.to_dense(), a.solve(rhs, adjoint=True), a.determinant(), a.trace(), a.convolution_kernel()]
    with tf.Session() as session:
        return session.run(seen)


def refusals(tf):
    wide, diag = tf.linalg.LinearOperatorFullMatrix(floats(2, 3)), tf.linalg.LinearOperatorDiag
    with tf.Session() as session:
        return [
            attempt(wide.determinant),
            attempt(wide.inverse),
            attempt(wide.cholesky),
            attempt(wide.matmul, floats(2, 2)),
            attempt(wide.matmul, _wide(3, 2)),
            attempt(diag, 1.0),
            attempt(lambda: diag([1.0], is_self_adjoint=False)),
            attempt(tf.linalg.LinearOperatorIdentity, -1),
            attempt(session.run, diag(tf.placeholder_with_default([1.0, 0.0], [2])).assert_non_singular()),
            attempt(session.run, diag(tf.placeholder_with_default([1.0, -1.0], [2])).assert_positive_definite()),
        ]
