"""`tf.sparse`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.ops import sparse as _sparse
    from rtensor._engine.ops.sparse import (
        from_dense as from_dense, reduce_sum as reduce_sum, reorder as reorder, retain as retain,
        sparse_dense_matmul as sparse_dense_matmul, to_dense as to_dense, to_indicator as to_indicator,
        transpose as transpose,
    )
    from rtensor._engine.ops.sparse_algebra import add as add, softmax as softmax
    from rtensor._engine.ops.sparse_features import (
        cross as cross, cross_hashed as cross_hashed, fill_empty_rows as fill_empty_rows, reshape as reshape,
    )
    from rtensor._engine.ops.sparse_tensor import SparseTensor as SparseTensor

    matmul = sparse_dense_matmul
    placeholder = _sparse.sparse_placeholder

declare_names(__name__)
