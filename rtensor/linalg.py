"""`tf.linalg`: matrices."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor._engine.ops.clipping import global_norm, l2_normalize
from rtensor._engine.ops.contractions import cross, einsum, matvec, norm, tensordot
from rtensor._engine.ops.decompositions import cholesky, qr, svd
from rtensor._engine.ops.decompositions import self_adjoint_eig as eigh
from rtensor._engine.ops.decompositions import self_adjoint_eigvals as eigvalsh
from rtensor._engine.ops.linear_operators import LinearOperatorLowerTriangular
from rtensor._engine.ops.matrices import adjoint, eye, trace
from rtensor._engine.ops.matrices import diag as tensor_diag
from rtensor._engine.ops.matrices import diag_part as tensor_diag_part
from rtensor._engine.ops.matrices import matrix_band_part as band_part
from rtensor._engine.ops.matrices import matrix_diag as diag
from rtensor._engine.ops.matrices import matrix_diag_part as diag_part
from rtensor._engine.ops.matrices import matrix_set_diag as set_diag
from rtensor._engine.ops.matrix_exponential import expm
from rtensor._engine.ops.products import matmul
from rtensor._engine.ops.shapes import matrix_transpose
from rtensor._engine.ops.shapes import matrix_transpose as transpose
from rtensor._engine.ops.solves import cholesky_solve, logdet, slogdet
from rtensor._engine.ops.solves import matrix_determinant as det
from rtensor._engine.ops.solves import matrix_inverse as inv
from rtensor._engine.ops.solves import matrix_solve as solve
from rtensor._engine.ops.solves import matrix_solve_ls as lstsq
from rtensor._engine.ops.solves import matrix_triangular_solve as triangular_solve

__getattr__ = _missing_name(__name__)
