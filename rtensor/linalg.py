"""`tf.linalg`: matrices."""

from rtensor.core.missing import missing_name as _missing_name
from rtensor.ops.products import matmul
from rtensor.ops.shapes import matrix_transpose
from rtensor.ops.shapes import matrix_transpose as transpose

__getattr__ = _missing_name(__name__)
