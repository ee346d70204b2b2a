"""`tf.sparse`."""

from rtensor._engine.core.missing import missing_name
from rtensor._engine.ops.sparse import (
    from_dense,
    reduce_sum,
    reorder,
    retain,
    sparse_dense_matmul,
    to_dense,
    to_indicator,
    transpose,
)
from rtensor._engine.ops.sparse import sparse_dense_matmul as matmul
from rtensor._engine.ops.sparse import sparse_placeholder as placeholder
from rtensor._engine.ops.sparse_algebra import add, softmax
from rtensor._engine.ops.sparse_features import cross, cross_hashed, fill_empty_rows, reshape
from rtensor._engine.ops.sparse_tensor import SparseTensor

__all__ = [
    "SparseTensor",
    "add",
    "cross",
    "cross_hashed",
    "fill_empty_rows",
    "from_dense",
    "matmul",
    "placeholder",
    "reduce_sum",
    "reorder",
    "reshape",
    "retain",
    "softmax",
    "sparse_dense_matmul",
    "to_dense",
    "to_indicator",
    "transpose",
]

__getattr__ = missing_name(__name__)
