"""Reductions, running sums, ordering and matrix products."""

import numpy as np

from reference.harness import case, complexes, floats, fractions, strings

REDUCERS = ("sum", "mean", "prod", "max", "min")
TIES = np.float32([[3, 1, 3], [2, 2, 2]])

CASES = [
    *(
        case(f"tf.reduce_{name}(x{arguments})", x=floats(2, 3, 2))
        for name in REDUCERS
        for arguments in ("", ", 1", ", [0, -1]", ", -1, keepdims=True", ", []")
    ),
    *(case(f"tf.reduce_{name}(x, k)", x=floats(2, 3, 2), k=np.int32([2, 0])) for name in REDUCERS),
    *(case(f"tf.reduce_{name}(x, 0), tf.reduce_{name}(x, 1)", x=floats(0, 2), smooth=False) for name in REDUCERS),
    *(case(f"tf.reduce_{name}(x, 1)", x=np.int32([[-7, 2], [2**15, 2**15 + 1]])) for name in REDUCERS),
    *(case(f"tf.reduce_{name}(x)", x=np.float32(2)) for name in REDUCERS),
    *(case(f"tf.reduce_{name}(x, 0)", x=complexes(2, 2)) for name in ("sum", "mean", "prod")),
    case("tf.reduce_sum(x, reduction_indices=[1], keep_dims=True, name='s')", x=floats(2, 3)),
    case("tf.reduce_sum(x, 0, reduction_indices=0)", x=floats(2)),
    case("tf.reduce_sum(x, [1, 1, -1])", x=floats(2, 3)),
    case("tf.reduce_sum(x, 2)", x=floats(2, 3)),
    case("tf.reduce_sum(x), tf.reduce_prod(x), tf.cumsum(x)", x=np.int8([100, 100])),
    case("tf.reduce_sum(x)", x=np.int32([2**31 - 1, 1])),
    case("tf.reduce_max(x), tf.reduce_min(x)", x=np.int32([])),
    case("tf.reduce_sum(x), tf.reduce_mean(x)", x=floats(9, dtype=np.float16)),
    case("tf.reduce_sum([x, x]), tf.reduce_mean([[1.0, 2.0]])", x=floats(2)),
    case("tf.reduce_sum(x)", x=[True]),
    case("tf.reduce_max(x, 1), tf.reduce_min(x)", x=TIES, smooth=False),
    case("tf.reduce_prod(x, 1)", x=np.float32([[0, 2, 3], [0, 0, 3]]), smooth=False),
    case(
        "tf.reduce_all(x), tf.reduce_any(x), tf.reduce_all(x, 1), tf.reduce_any(x, 0)", x=[[True, False], [True, True]]
    ),
    case("tf.reduce_all(x), tf.reduce_any(x)", x=np.zeros(0, bool)),
    case("tf.count_nonzero(x), tf.count_nonzero(x, 1, True, tf.float32)", x=np.float32([[0, 1], [2, 3]]), smooth=False),
    case("tf.math.reduce_variance(x, 1), tf.math.reduce_std(x)", x=floats(2, 3)),
    *(
        case(f"tf.{name}(x{arguments})", x=floats(3, 2))
        for name in ("cumsum", "cumprod")
        for arguments in ("", ", -1, exclusive=True", ", reverse=True", ", 0, True, True")
    ),
    case("tf.cumsum(x, exclusive=True)", x=floats(0)),
    case("tf.cumsum(x, 2)", x=floats(2, 2)),
    case("tf.argmax(x), tf.argmax(x, 1), tf.argmin(x, -1), tf.argmin(x, dimension=0)", x=TIES),
    case("tf.arg_max(x, 1, tf.int32), tf.arg_min(x, 0), tf.argmax(x, k)", x=floats(2, 3), k=np.int32(1)),
    case("tf.argmax(x)", x=floats(0)),
    case("tf.argmax(x, 2)", x=TIES),
    case("tf.nn.top_k(x, 2)", x=floats(2, 4)),
    case("tf.nn.top_k(x, 2), tf.nn.top_k(x)", x=TIES, smooth=False),
    case("tf.nn.top_k(x, k)", x=np.uint8([0, 255, 7]), k=np.int32(3)),
    case("tf.nn.top_k(x, 4)", x=TIES),
    case("tf.sort(x), tf.argsort(x), tf.sort(x, direction='DESCENDING')", x=floats(2, 3)),
    case("tf.argsort(x, direction='DESCENDING')", x=TIES),
    case("tf.raw_ops.UniqueWithCountsV2(x=x, axis=[0]).count", x=np.int32([[5, 2], [1, 9], [5, 2]])),
    case("tf.reshape(tf.raw_ops.UniqueWithCountsV2(x=x, axis=[-1]).y, [-1])", x=np.int32([[5, 2, 5], [1, 9, 1]])),
    case("tf.unique(x), tf.unique_with_counts(x, tf.int64)", x=np.int32([5, 2, 5, 9, 2, 5])),
    case("tf.unique(x)", x=strings([b"b", b"a", b"b"])),
    case("tf.unique(x)", x=np.int32([])),
    case("tf.unique(x)", x=np.int32([[1]])),
    case("tf.setdiff1d(x, y)", x=np.int32([4, 1, 4, 3]), y=np.int32([3, 7])),
    *(
        case(f"tf.matmul(x, y{flags})", x=make(*left), y=make(*right, seed=1))
        for make, kind in ((floats, "transpose"), (complexes, "transpose"), (complexes, "adjoint"))
        for batch in ((), (2,))
        for flags, left, right in (
            (f", {kind}_a=False", (*batch, 2, 3), (*batch, 3, 4)),
            (f", {kind}_a=True", (*batch, 3, 2), (*batch, 3, 4)),
            (f", {kind}_b=True", (*batch, 2, 3), (*batch, 4, 3)),
            (f", {kind}_a=True, {kind}_b=True", (*batch, 3, 2), (*batch, 4, 3)),
        )
    ),
    case("x @ y", x=floats(2, 1, 2, 3), y=fractions(2, 3, 2)),
    case("x @ y, tf.matmul([[1.0, 2.0]], y)", x=floats(2, 2, 2), y=fractions(2, 3)),
    case("x @ x", x=np.int32([[1, 2], [3, 4]])),
    case("x @ y", x=floats(2, 0), y=floats(0, 3)),
    case("x @ y", x=floats(2, 3), y=floats(2, 3)),
    case("x @ y", x=floats(3), y=floats(3, 2)),
]
