"""Segments, partitions and embeddings."""

import numpy as np

from reference.harness import case, complexes, floats, strings

SORTED, UNSORTED = np.int32([1, 1, 1, 3, 3]), np.int64([2, 0, -1, 2, 2])
TIES_AND_ZEROS = np.float32([[0, 0], [2, 0], [2, 3], [0, 1], [-1, 1]])
IDS = np.int32([[6, 0, 3], [3, 4, 2]])
SHARDS = {"a": floats(3, 2), "b": floats(2, 2, seed=1), "c": floats(2, 2, seed=2)}

CASES = [
    *(
        row
        for name in ("sum", "mean", "prod", "max", "min")
        for row in (
            case(f"tf.segment_{name}(x, k)", x=floats(5, 2), k=SORTED),
            case(f"tf.math.segment_{name}(x, k)", x=TIES_AND_ZEROS, k=SORTED, smooth=False),
            case(f"tf.segment_{name}(x, k)", x=np.int32([-7, 2, 1, 4, 3]), k=SORTED),
        )
    ),
    case("tf.segment_sum(x, k), tf.segment_max(x, k)", x=floats(0, 2), k=np.int32([]), smooth=False),
    case("tf.segment_sum(x, k)", x=floats(3), k=np.int32([0, 2, 1])),
    case("tf.segment_sum(x, k)", x=floats(2), k=np.int32([-1, 0])),
    case("tf.segment_sum(x, k)", x=floats(3), k=np.int32([0, 1])),
    *(
        row
        for name in ("mean", "sqrt_n", "prod", "max", "min")
        for row in (
            case(f"tf.unsorted_segment_{name}(x, k, 3)", x=floats(5, 2), k=np.int32([2, 0, 1, 2, 2])),
            case(f"tf.math.unsorted_segment_{name}(x, k, 4)", x=TIES_AND_ZEROS, k=UNSORTED, smooth=False),
        )
    ),
    case("tf.unsorted_segment_max(x, k, 3)", x=np.int32([[1, -2], [3, -4]]), k=np.int32([[0, 2], [0, 2]])),
    case("tf.unsorted_segment_sum(x, k, 2)", x=complexes(2), k=np.int32(1)),
    case("tf.unsorted_segment_min(x, k, 2)", x=floats(5), k=UNSORTED),
    case("tf.dynamic_partition(x, k, 4)", x=floats(5, 2), k=np.int32([3, 0, 3, 1, 0])),
    case("tf.dynamic_partition(x, k, 2, name='p')", x=floats(2, 2), k=np.int32([[1, 0], [0, 1]])),
    case("tf.dynamic_partition(x, 1, 2)", x=strings([b"a", b"b"])),
    case("tf.dynamic_partition(x, k, 2)", x=floats(2), k=np.int32([0, 2])),
    case("tf.dynamic_partition(x, k, 2)", x=floats(3), k=np.int32([0, 1])),
    case("tf.dynamic_stitch([k, 1], [x, y])", x=floats(2, 2, 2), y=floats(2), k=np.int32([[4, 0], [2, 3]])),
    case("tf.dynamic_stitch([[0, 1], [1]], [x, y])", x=floats(2), y=floats(1, seed=1), smooth=False),
    case("tf.dynamic_stitch([k], [x])", x=strings([b"a", b"b"]), k=np.int32([2, 0])),
    case("tf.dynamic_stitch([k], [x])", x=floats(2), k=np.int32([-1, 0])),
    case("tf.dynamic_stitch([[0], [1]], [x, y])", x=floats(1, 2), y=floats(1, 3)),
    case("tf.dynamic_stitch([[0], [1]], [x])", x=floats(1)),
    case("tf.nn.embedding_lookup(x, k), tf.nn.embedding_lookup([x], [1], name='e')", x=floats(7, 2), k=IDS),
    case("tf.nn.embedding_lookup(x, k, max_norm=1.5)", x=floats(7, 2), k=IDS.astype(np.int64)),
    case("tf.nn.embedding_lookup(x, 2, max_norm=0.5)", x=floats(3, 2)),
    case("tf.nn.embedding_lookup(x, k)", x=floats(6, 2), k=IDS),
    case("tf.nn.embedding_lookup([a, b, c], k)", k=IDS, **SHARDS),
    case("tf.nn.embedding_lookup([a, b, c], k, 'div', max_norm=1.5)", k=IDS.astype(np.int64), **SHARDS),
    case("tf.nn.embedding_lookup([a, b, c], k)", k=np.int32([7]), **SHARDS),
    case("tf.nn.embedding_lookup([a, b, c], k, 'hash')", k=IDS, **SHARDS),
    case("tf.nn.embedding_lookup([], k)", k=IDS),
]
