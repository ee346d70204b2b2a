"""`tf.sparse`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.ops import sparse as _sparse, sparse_segments as _sparse_segments
    from rtensor._engine.ops.sparse import (
        from_dense as from_dense, reduce_sum as reduce_sum, reorder as reorder, retain as retain,
        sparse_dense_matmul as sparse_dense_matmul, to_dense as to_dense, to_indicator as to_indicator,
        transpose as transpose,
    )
    from rtensor._engine.ops.sparse_algebra import add as add, softmax as softmax
    from rtensor._engine.ops.sparse_features import (
        cross as cross, cross_hashed as cross_hashed, fill_empty_rows as fill_empty_rows, reshape as reshape,
    )
    from rtensor._engine.ops.sparse_reductions import (
        maximum as maximum, minimum as minimum, reduce_max as reduce_max, reduce_max_sparse as reduce_max_sparse,
        reduce_sum_sparse as reduce_sum_sparse,
    )
    from rtensor._engine.ops.sparse_shapes import (
        concat as concat, expand_dims as expand_dims, eye as eye, mask as mask, merge as merge,
        reset_shape as reset_shape, slice as slice, split as split,
    )
    from rtensor._engine.ops.sparse_tensor import SparseTensor as SparseTensor

    matmul = sparse_dense_matmul
    placeholder = _sparse.sparse_placeholder
    segment_mean = _sparse_segments.sparse_segment_mean
    segment_sqrt_n = _sparse_segments.sparse_segment_sqrt_n
    segment_sum = _sparse_segments.sparse_segment_sum

declare_names(__name__)
