"""`tf.compat.v2.linalg`: `tf.linalg` as TensorFlow 2 spells it."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.linalg import (
        LinearOperator as LinearOperator, LinearOperatorAdjoint as LinearOperatorAdjoint,
        LinearOperatorBlockDiag as LinearOperatorBlockDiag, LinearOperatorCirculant as LinearOperatorCirculant,
        LinearOperatorCirculant2D as LinearOperatorCirculant2D, LinearOperatorCirculant3D as LinearOperatorCirculant3D,
        LinearOperatorComposition as LinearOperatorComposition, LinearOperatorDiag as LinearOperatorDiag,
        LinearOperatorFullMatrix as LinearOperatorFullMatrix, LinearOperatorHouseholder as LinearOperatorHouseholder,
        LinearOperatorIdentity as LinearOperatorIdentity, LinearOperatorInversion as LinearOperatorInversion,
        LinearOperatorKronecker as LinearOperatorKronecker, LinearOperatorLowRankUpdate as LinearOperatorLowRankUpdate,
        LinearOperatorLowerTriangular as LinearOperatorLowerTriangular,
        LinearOperatorScaledIdentity as LinearOperatorScaledIdentity, LinearOperatorToeplitz as LinearOperatorToeplitz,
        LinearOperatorZeros as LinearOperatorZeros, adjoint as adjoint, band_part as band_part, cholesky as cholesky,
        cholesky_solve as cholesky_solve, cross as cross, det as det, diag as diag, diag_part as diag_part,
        eigh as eigh, eigvalsh as eigvalsh, einsum as einsum, expm as expm, eye as eye, global_norm as global_norm,
        inv as inv, l2_normalize as l2_normalize, logdet as logdet, lstsq as lstsq, lu as lu, matmul as matmul,
        matrix_rank as matrix_rank, matrix_transpose as matrix_transpose, matvec as matvec, norm as norm,
        normalize as normalize, pinv as pinv, qr as qr, set_diag as set_diag, slogdet as slogdet, solve as solve,
        svd as svd, tensor_diag as tensor_diag, tensor_diag_part as tensor_diag_part, tensordot as tensordot,
        trace as trace, triangular_solve as triangular_solve, tridiagonal_matmul as tridiagonal_matmul,
        tridiagonal_solve as tridiagonal_solve,
    )

declare_names(__name__)
