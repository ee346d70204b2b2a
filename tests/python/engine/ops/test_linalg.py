"""Linear algebra that TensorFlow cannot judge: its signs are arbitrary, it lacks the gradient, or it gets it wrong."""

import numpy as np
import pytest
import scipy.linalg
import scipy.special

import rtensor as tf


def normal(*shape, dtype=np.float64, seed=0):
    real, imaginary = np.random.default_rng(seed).normal(size=(2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def run(function, *arrays):
    inputs = [tf.placeholder(x.dtype) for x in arrays]
    return tf.Session().run(function(*inputs), dict(zip(inputs, arrays, strict=True)))


def assert_close(found, expected):
    tolerance = 200 * np.finfo(found.dtype).eps
    np.testing.assert_allclose(found, np.broadcast_to(expected, found.shape), tolerance, tolerance)


def assert_orthonormal(basis):
    assert_close(basis.mT.conj() @ basis, np.eye(basis.shape[-1]))


DTYPES = pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
SHAPES = pytest.mark.parametrize("shape", [(2, 5, 3), (2, 6), (1, 1), (0, 3), (3, 0), (0, 2, 2)], ids=str)


@DTYPES
@SHAPES
@pytest.mark.parametrize("full", [False, True])
def test_qr_and_svd_rebuild_the_matrix(dtype, shape, full):
    x, count = normal(*shape, dtype=dtype), min(shape[-2:])
    (q, r), (s, u, v) = run(lambda x: (tf.qr(x, full), tf.svd(x, full)), x)
    assert [basis.shape[-1] for basis in (u, v, q)] == ([*shape[-2:], shape[-2]] if full else [count] * 3)
    for basis in (q, u, v):
        assert_orthonormal(basis)
    assert_close(q @ np.triu(r), x)
    assert_close((u[..., :count] * s[..., None, :]) @ v[..., :count].mT.conj(), x)
    assert s.dtype == x.real.dtype
    assert (np.diff(s) <= 0).all()


@DTYPES
def test_eigenvectors_rebuild_the_lower_triangle(dtype):
    x = normal(2, 4, 4, dtype=dtype)
    x += x.mT.conj()
    values, vectors = run(tf.self_adjoint_eig, np.where(np.tri(4), x, np.nan))
    assert_orthonormal(vectors)
    assert_close((vectors * values[..., None, :]) @ vectors.mT.conj(), x)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("adjoint", [False, True])
def test_a_large_triangular_system_reads_one_triangle(lower, adjoint):
    matrix, rhs = normal(2, 75, 75, dtype=complex) + 20 * np.eye(75), normal(2, 75, 3, dtype=complex)
    inside = np.tri(75) if lower else np.tri(75).T
    found = run(lambda a, b: tf.matrix_triangular_solve(a, b, lower, adjoint), np.where(inside, matrix, np.nan), rhs)
    assert_close(((matrix * inside).mT.conj() if adjoint else matrix * inside) @ found, rhs)


@pytest.mark.parametrize("poison", [np.nan, np.inf])
@pytest.mark.parametrize(
    "function", [lambda x: tf.svd(x)[0], tf.linalg.expm, lambda x: tf.linalg.lstsq(x, x, 0, False)]
)
def test_a_matrix_that_is_not_finite_spoils_only_itself(function, poison):
    x = normal(2, 3, 3)
    x[0, 1, 1] = poison
    spoiled, sound = run(function, x)
    assert np.isnan(spoiled).all()
    assert_close(sound, run(function, x[1]))


@pytest.mark.parametrize("fast", [False, True])
def test_least_squares_without_equations_is_zero(fast):
    found = run(lambda a, b: tf.linalg.lstsq(a, b, fast=fast), normal(0, 2), normal(0, 1))
    np.testing.assert_array_equal(found, np.zeros((2, 1)), strict=True)


def test_the_exponential_and_its_gradient_keep_their_digits():
    x, weights = normal(4, 4) * 6, normal(4, 4, seed=1) * 1e12
    value, (gradient,) = run(lambda x: (y := tf.linalg.expm(x), tf.gradients(y, x, [weights])), x)
    np.testing.assert_allclose(value, scipy.linalg.expm(x), 1e-11)
    np.testing.assert_allclose(gradient, scipy.linalg.expm_frechet(x.T, weights)[1], 1e-11)


def _projector(basis):
    return tf.matmul(basis, basis, adjoint_b=True)


def _hermitian(x):
    return x + tf.linalg.adjoint(x) + 9 * tf.eye(3, dtype=x.dtype)


#: Functions that no choice of signs or phases affects, and the shape of their input.
SMOOTH = {
    "cholesky": (lambda x: tf.cholesky(_hermitian(x)), (2, 3, 3)),
    "inverse of the adjoint": (lambda x: tf.matrix_inverse(x, adjoint=True), (3, 3)),
    "determinant": (tf.matrix_determinant, (2, 3, 3)),
    "slogdet": (lambda x: tf.stack(list(tf.linalg.slogdet(x))), (3, 3)),
    "tall qr": (lambda x: tf.concat(list(tf.qr(x)), -2), (4, 2)),
    "wide qr": (lambda x: tf.concat(list(tf.qr(x)), -1), (2, 4)),
    "complement from qr": (lambda x: _projector(tf.qr(x, True).q[:, 2:]), (5, 2)),
    "polar factor": (lambda x: tf.matmul(*tf.svd(x)[1:], adjoint_b=True), (2, 4, 2)),
    "null space": (lambda x: _projector(tf.svd(x, True)[2][:, 2:]), (2, 5)),
    "eigenvector": (lambda x: _projector(tf.self_adjoint_eig(x)[1][:, :1]), (3, 3)),
    "exponential": (tf.linalg.expm, (2, 3, 3)),
    "tall ridge": (lambda x: tf.linalg.lstsq(x[:, :2], x[:, 2:], tf.abs(x[0, 0])), (4, 3)),
    "wide ridge": (lambda x: tf.linalg.lstsq(x[:, :4], x[:, 4:], tf.abs(x[0, 0])), (2, 5)),
    "fit of rank one": (lambda x: tf.linalg.lstsq(x[:, :1] @ x[:1], x, fast=False), (3, 3)),
}


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize(("function", "shape"), SMOOTH.values(), ids=SMOOTH)
def test_gradients_without_static_shapes(function, shape, dtype):
    x, direction, step = normal(*shape, dtype=dtype), normal(*shape, dtype=dtype, seed=1), 1e-6
    weights = normal(*run(function, x).shape, dtype=dtype, seed=2)
    (gradient,) = run(lambda x: tf.gradients(function(x), x, [weights]), x)
    change = (run(function, x + step * direction) - run(function, x - step * direction)) / (2 * step)
    assert np.vdot(gradient, direction).real == pytest.approx(np.vdot(weights, change).real, rel=1e-6)


def test_repeated_values_leave_their_gradients_finite():
    gradients = run(lambda x: [tf.gradients(f(x)[0], x)[0] for f in (tf.svd, tf.self_adjoint_eig)], np.eye(3))
    assert_close(np.stack(gradients), np.eye(3))


@pytest.mark.parametrize("x", [1e-200, 1e-3, 1.0, 30.0, 600.0])
def test_igamma_has_a_precise_gradient_in_both_tails(x):
    """At a = 1 there is a closed form, whose series does not cancel for small x."""
    (found,) = run(lambda a, x: tf.gradients(tf.igamma(a, x), a), np.float64(1), np.float64(x))
    logarithm = np.log(x) + np.euler_gamma
    exact = x * (logarithm - 1) if x < 1e-100 else -np.exp(-x) * logarithm - scipy.special.exp1(x)
    assert found == pytest.approx(exact, rel=1e-8, abs=0)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ii->i", [(3, 3)]),
        ("ijji", [(2, 3, 3, 2)]),
        ("iji,jjj->ij", [(2, 3, 2), (3, 3, 3)]),
        ("...ij,...jk", [(1, 2, 3), (4, 5, 3, 2)]),
        ("i,i,i,->", [(3,), (3,), (3,), ()]),
    ],
)
def test_einsum_beyond_tensorflow(equation, shapes):
    arrays = [normal(*shape, seed=seed) for seed, shape in enumerate(shapes)]
    found = tf.Session().run(tf.einsum(equation, *arrays))
    np.testing.assert_allclose(found, np.einsum(equation, *arrays), 1e-12, strict=True)


@pytest.mark.parametrize(
    ("build", "kind", "message"),
    [
        (lambda x: tf.einsum("ij,ij", x, tf.transpose(x)), ValueError, "sizes 2 and 3 for the label 'i'"),
        (lambda x: tf.einsum("ij", x, optimize=True), TypeError, "optimize"),
        (lambda x: tf.tensordot(x, x, [[0, 1], [1, 0]]), ValueError, "cannot pair"),
        (lambda x: tf.tensordot(x, x, [2, 0]), ValueError, r"axes \[2\]"),
        (lambda x: tf.norm(x, 2, [0, -2]), ValueError, "two different axes"),
        (lambda x: tf.norm(x, "fro"), ValueError, "vector norm"),
        (lambda x: tf.matrix_diag(x, k=1), NotImplementedError, "`k`"),
        (lambda x: tf.matrix_diag_part(x, padding_value=1), NotImplementedError, "`padding_value`"),
        (lambda x: tf.matrix_set_diag(x, x[:, 0], k=tf.constant(1)), NotImplementedError, "`k`"),
        (lambda x: tf.matrix_solve_ls(x, x, 0.1, fast=False), NotImplementedError, "`l2_regularizer`"),
    ],
)
def test_refusals(build, kind, message):
    with pytest.raises(kind, match=message):
        build(tf.ones([2, 3]))


def test_the_hessian_of_a_linear_or_empty_function_is_zero():
    x, nothing = tf.ones([2]), tf.ones([0])
    linear, empty = tf.Session().run(tf.hessians([3 * x, tf.exp(nothing)], [x, nothing]))
    assert (linear.tolist(), empty.shape) == ([[0, 0], [0, 0]], (0, 0))


def test_the_graph_of_a_hessian_is_the_same_at_any_size():
    def ops_for(size):
        with tf.Graph().as_default() as graph:
            x = tf.placeholder(tf.float32, [size])
            tf.hessians(tf.norm(x), x)
            return len(graph.get_operations())

    assert ops_for(300) == ops_for(10)
