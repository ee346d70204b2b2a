"""Diagonals, factors, solves, contractions and norms."""

import numpy as np

from reference.harness import case, complexes, floats


def regular(*shape, make=floats):
    """Matrices of full rank, with a good condition."""
    x = make(*shape)
    return x + 5 * np.eye(*shape[-2:], dtype=x.dtype)


def definite(*shape, make=floats):
    x = regular(*shape, make=make)
    return x + x.swapaxes(-1, -2).conj()


def wide(*shape, seed=0):
    return floats(*shape, seed=seed, dtype=np.float64)


SQUARES, RHS, CUBE = regular(2, 3, 3), floats(2, 3, 2, seed=1), floats(2, 3, 4)
COMPLEX = {"a": regular(3, 3, make=complexes), "b": complexes(3, 2, seed=2)}
SINGULAR, EMPTY = np.float32([[1, 2], [2, 4]]), (floats(0, 0), floats(0, 2, 2))
SOLVERS = ("matrix_solve", "matrix_triangular_solve", "cholesky_solve")

EQUATIONS = {
    "ij,jk->ik": [(2, 3), (3, 4)],
    "ij, jk": [(2, 3), (3, 4)],
    "i,i->": [(3,), (3,)],
    "i,j->ji": [(2,), (3,)],
    "bij,bjk->bki": [(2, 3, 4), (2, 4, 2)],
    "abc,cbd->da": [(2, 3, 4), (4, 3, 2)],
    "bi,bj->b": [(2, 3), (2, 4)],
    "...ij,...j->...i": [(2, 1, 2, 3), (2, 1, 3)],
    "i...,i": [(3, 2, 2), (3,)],
    "ij,jk,kl->il": [(2, 3), (3, 2), (2, 4)],
    "ijk->ki": [(2, 3, 4)],
    "ji": [(2, 3)],
    "ii": [(3, 3)],
    "ij,j->i": [(2, 0), (0,)],
    "ij,kj->ik": [(2, 3), (3, 4)],
    "ij,jk->iz": [(2, 3), (3, 4)],
    "ij,jk->ik ": [(2, 3, 1), (3, 4)],
    "i,j": [(2,)],
    "i.j": [(2, 2)],
}

CASES = [
    case("tf.diag(x), tf.linalg.tensor_diag(x[0])", x=floats(2, 2)),
    case("tf.diag_part(x), tf.linalg.tensor_diag_part(x[0, :, 0])", x=floats(2, 3, 2, 3)),
    case("tf.diag(x), tf.diag_part(tf.diag(x)), tf.matrix_diag(x)", x=floats(0)),
    case("tf.diag(x), tf.trace(tf.diag(x))", x=np.int32([1, 2])),
    case("tf.diag(x)", x=np.float32(1)),
    *(case("tf.diag_part(x)", x=x) for x in (floats(2), floats(2, 3))),
    case("tf.matrix_diag(x), tf.matrix_diag_part(x), tf.linalg.diag_part(x[0]), tf.trace(x)", x=CUBE),
    case("tf.linalg.diag(x), tf.matrix_diag_part(x), tf.matrix_band_part(x, 0, 0)", x=[[True, True], [True, False]]),
    case("tf.matrix_diag_part(x)", x=floats(2)),
    case("tf.matrix_set_diag(x, y), tf.linalg.set_diag(x[0], [1, 2, 3])", x=CUBE, y=floats(2, 3)),
    *(case("tf.matrix_set_diag(x, y)", x=CUBE, y=y) for y in (floats(2, 4), floats(3))),
    case("tf.matrix_band_part(x, -1, 0), tf.linalg.band_part(x, 1, k), tf.matrix_band_part(x, -1, -1)", x=CUBE, k=2),
    case("tf.matrix_band_part(x, 4, 0)", x=CUBE),
    case("tf.eye(2), tf.eye(2, 3), tf.eye(2, 2, [2], tf.int32), tf.eye(0), tf.eye(2, dtype=tf.bool, name='i')"),
    case("tf.eye(k), tf.eye(k, 3), tf.eye(1, k, [2]), tf.eye(2, batch_shape=tf.reshape(k, [1]))", k=np.int32(2)),
    case("tf.eye(tf.shape(x)[0], dtype=x.dtype) * x", x=floats(2, 2)),
    case("tf.eye(-1)"),
    case("tf.linalg.adjoint(x)", x=CUBE),
    # Factors. The signs of singular vectors and eigenvectors are arbitrary, so they are squared away.
    case("tf.cholesky(x + tf.matrix_transpose(x))", x=SQUARES),
    case("tf.cholesky(x), tf.linalg.logdet(x)", x=np.tril(definite(3, 3)), smooth=False),
    case("tf.cholesky(x), tf.linalg.logdet(x)", x=definite(2, 2, 2, make=complexes)),
    case("tf.linalg.logdet(tf.matmul(x, x, adjoint_b=True))", x=SQUARES),
    case("tf.stop_gradient(tf.cholesky(x))", x=definite(2, 2).astype(np.float16), smooth=False),
    *(case("tf.cholesky(x)", x=x) for x in (*EMPTY, SINGULAR, -definite(2, 2, 2), floats(2, 3), floats(2))),
    case("tf.cholesky(x)", x=np.int32([[1]])),
    case("tf.raw_ops.CholeskyGrad(l=x, grad=y)", x=SQUARES, y=SQUARES[..., ::-1]),
    *(case("tf.qr(x)", x=regular(*shape, make=wide)) for shape in ((2, 3, 3), (4, 2), (2, 4))),
    *(case("tf.linalg.qr(x, full_matrices=True)", x=regular(*shape, make=wide)) for shape in ((3, 2), (2, 2, 3))),
    case("tf.qr(x)", x=regular(3, 2, make=complexes)),
    case("tf.qr(x)", x=floats(0, 3, 2)),
    *(case("[tf.square(y) for y in tf.svd(x)]", x=regular(*shape, make=wide)) for shape in ((2, 3, 3), (4, 2), (2, 4))),
    *(case("[tf.square(y) for y in tf.svd(x, True)]", x=regular(*shape, make=wide)) for shape in ((3, 2), (2, 3))),
    *(case("tf.linalg.svd(x, compute_uv=False)", x=x) for x in (RHS, complexes(2, 3))),
    case("[tf.square(y) for y in tf.self_adjoint_eig(x)]", x=wide(2, 3, 3)),
    *(case("tf.self_adjoint_eigvals(x)", x=x) for x in (SQUARES, definite(3, 3, make=complexes), floats(2, 3))),
    case("tf.linalg.eigvalsh(x)", x=np.float32([[np.nan, 2], [2, 4]])),
    *(case("tf.linalg.eigh(x)", x=x) for x in EMPTY),
    # Solves.
    *(case(f"tf.{name}(a, b)", a=SQUARES, b=RHS) for name in SOLVERS),
    *(case(f"tf.{name}(a, b)", **COMPLEX) for name in SOLVERS),
    *(case(f"tf.{name}(a, b)", a=floats(0, 0), b=floats(0, 2)) for name in SOLVERS),
    *(case(f"tf.{name}(a, b)", a=np.float32([[1, 0], [0, 0]]), b=floats(2, 1)) for name in SOLVERS),
    *(case("tf.matrix_solve(a, b)", a=SQUARES, b=b) for b in (floats(2, 2, 2), floats(3, 2), floats(1, 3, 2))),
    case("tf.matrix_solve(a, b)", a=SINGULAR, b=floats(2)),
    case("tf.linalg.solve(a, b, adjoint=True)", a=SQUARES, b=RHS),
    case("tf.linalg.solve(a, b, True), tf.linalg.triangular_solve(a, b, False, True)", **COMPLEX),
    case("tf.linalg.triangular_solve(a, b, False), tf.linalg.triangular_solve(a, b, adjoint=True)", a=SQUARES, b=RHS),
    *(case("tf.matrix_inverse(x)", x=x) for x in (SQUARES, COMPLEX["a"], SINGULAR, floats(2, 3), *EMPTY)),
    *(case("tf.matrix_determinant(x), tf.linalg.slogdet(x)", x=x) for x in (SQUARES, -SQUARES[0], *EMPTY)),
    case("[tf.stop_gradient(y) for y in (tf.linalg.det(x), *tf.linalg.slogdet(x))]", x=SINGULAR, smooth=False),
    case("[tf.stop_gradient(y) for y in (tf.linalg.det(x), *tf.linalg.slogdet(x))]", x=COMPLEX["a"]),
    # With sizes that only the run knows, TensorFlow's graph has a `cond`, so these state the sizes.
    *(
        case(f"tf.matrix_solve_ls(tf.reshape(a, {shape}), b{ridge})", a=regular(*shape), b=floats(*shape[:-1], 2))
        for shape in ([2, 4, 2], [2, 3])
        for ridge in ("", ", 0.5")
    ),
    case("tf.linalg.lstsq(tf.reshape(a, [3, 2]), b, r)", a=regular(3, 2), b=floats(3, 1), r=np.float32(0.3)),
    case("tf.linalg.lstsq(tf.reshape(a, [3, 3]), b)", tolerance=1e-4, **COMPLEX),
    *(case("tf.linalg.lstsq(a, b, fast=False)", a=regular(2, 3, size), b=RHS) for size in (2, 4)),
    case("tf.linalg.lstsq(a, b, fast=False)", a=SINGULAR, b=floats(2, 1), smooth=False),
    case("tf.linalg.lstsq(a, b, fast=False)", a=SINGULAR, b=floats(3, 1)),
    # Contractions.
    *(
        case(
            f"tf.einsum({equation!r}, {', '.join('xyz'[: len(shapes)])})",
            **{name: floats(*shape, seed=seed) for seed, (name, shape) in enumerate(zip("xyz", shapes))},
        )
        for equation, shapes in EQUATIONS.items()
    ),
    *(
        case(f"tf.tensordot(x, y, {axes})", x=CUBE, y=floats(4, 3, 2, seed=1))
        for axes in ("0", "1", "[1, 1]", "[[-1, 0], [0, 2]]", "[[0, 1, 2], [2, 1, 0]]", "-1", "[[0], [0, 1]]", "[0, 0]")
    ),
    case("tf.tensordot(x, y, k)", x=CUBE, y=floats(4, 2), k=np.int32([[2], [0]])),
    case("tf.tensordot(x, [1.0, 2.0, 3.0, 4.0], 1, name='dot')", x=CUBE),
    case("tf.linalg.matvec(x, y), tf.linalg.matvec(x, x[..., 0], transpose_a=True)", x=CUBE, y=floats(4)),
    case("tf.cross(x, y)", x=floats(2, 3), y=floats(2, 3, seed=1)),
    case("tf.linalg.cross(x, x[::-1])", x=np.int32([1, 2, 4])),
    case("tf.cross(x, x)", x=floats(2)),
    *(
        case(f"tf.norm(x, {order}), tf.norm(x, {order}, -1), tf.norm(x, {order}, 0, True)", x=CUBE)
        for order in ("'euclidean'", "1", "2", "3.5", "np.inf")
    ),
    *(case(f"tf.linalg.norm(x, {order}, [-1, 1])", x=CUBE) for order in ("'fro'", "1", "np.inf")),
    case("tf.norm(x), tf.norm(x, 1)", x=complexes(2, 2)),
    *(case(f"tf.norm(x, {arguments})", x=CUBE) for arguments in ("0", "3, [0, 1]", "1, [1, 1]", "1, [0, 1, 2]")),
]
