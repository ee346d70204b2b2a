"""`tf.linalg`: matrices."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.linear_operators.base import LinearOperator as LinearOperator
    from rtensor._engine.linear_operators.circulant import (
        LinearOperatorCirculant as LinearOperatorCirculant, LinearOperatorCirculant2D as LinearOperatorCirculant2D,
        LinearOperatorCirculant3D as LinearOperatorCirculant3D,
    )
    from rtensor._engine.linear_operators.combined import (
        LinearOperatorBlockDiag as LinearOperatorBlockDiag, LinearOperatorComposition as LinearOperatorComposition,
        LinearOperatorKronecker as LinearOperatorKronecker,
    )
    from rtensor._engine.linear_operators.dense import (
        LinearOperatorFullMatrix as LinearOperatorFullMatrix, LinearOperatorHouseholder as LinearOperatorHouseholder,
        LinearOperatorLowerTriangular as LinearOperatorLowerTriangular,
        LinearOperatorToeplitz as LinearOperatorToeplitz,
    )
    from rtensor._engine.linear_operators.derived import (
        LinearOperatorAdjoint as LinearOperatorAdjoint, LinearOperatorInversion as LinearOperatorInversion,
        LinearOperatorLowRankUpdate as LinearOperatorLowRankUpdate,
    )
    from rtensor._engine.linear_operators.diagonal import (
        LinearOperatorDiag as LinearOperatorDiag, LinearOperatorIdentity as LinearOperatorIdentity,
        LinearOperatorScaledIdentity as LinearOperatorScaledIdentity, LinearOperatorZeros as LinearOperatorZeros,
    )
    from rtensor._engine.ops import decompositions as _decompositions, matrices as _matrices, solves as _solves
    from rtensor._engine.ops.clipping import global_norm as global_norm, l2_normalize as l2_normalize
    from rtensor._engine.ops.contractions import cross as cross, matvec as matvec, norm as norm, tensordot as tensordot
    from rtensor._engine.ops.decompositions import cholesky as cholesky, qr as qr, svd as svd
    from rtensor._engine.ops.einstein import einsum as einsum
    from rtensor._engine.ops.matrices import adjoint as adjoint, eye as eye, trace as trace
    from rtensor._engine.ops.matrix_exponential import expm as expm
    from rtensor._engine.ops.matrix_functions import (
        lu as lu, matrix_rank as matrix_rank, normalize as normalize, pinv as pinv,
    )
    from rtensor._engine.ops.matrix_roots import logm as logm, sqrtm as sqrtm
    from rtensor._engine.ops.products import matmul as matmul
    from rtensor._engine.ops.shapes import matrix_transpose as matrix_transpose
    from rtensor._engine.ops.solves import cholesky_solve as cholesky_solve, logdet as logdet, slogdet as slogdet
    from rtensor._engine.ops.tridiagonal import (
        tridiagonal_matmul as tridiagonal_matmul, tridiagonal_solve as tridiagonal_solve,
    )

    band_part = _matrices.matrix_band_part
    det = _solves.matrix_determinant
    diag = _matrices.matrix_diag
    diag_part = _matrices.matrix_diag_part
    eigh = _decompositions.self_adjoint_eig
    eigvalsh = _decompositions.self_adjoint_eigvals
    inv = _solves.matrix_inverse
    lstsq = _solves.matrix_solve_ls
    set_diag = _matrices.matrix_set_diag
    solve = _solves.matrix_solve
    tensor_diag = _matrices.diag
    tensor_diag_part = _matrices.diag_part
    transpose = matrix_transpose
    triangular_solve = _solves.matrix_triangular_solve

declare_names(__name__)
