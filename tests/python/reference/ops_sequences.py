"""Sequences, blocks, counts, and the smaller helpers."""

import numpy as np

from reference.harness import case, complexes, floats, fractions

PLACES, GUARDED = np.int32([[2], [0]]), {"x": np.float32([0, 0, 2, np.inf]), "y": np.float32([0, 3, 0, 0])}

CASES = [
    case("tf.sequence_mask(k), tf.sequence_mask(k, 2, tf.float32)", k=np.int64([[1, 3], [0, 2]])),
    case("tf.sequence_mask(k, n)", k=np.int32([1, 3]), n=np.int64(4)),
    case("tf.sequence_mask(k)", k=np.int32([])),
    case("tf.reverse_sequence(x, k, 1)", x=floats(3, 4, 2), k=np.int32([4, 0, 2])),
    case("tf.reverse_sequence(x, [1, 3], seq_dim=0, batch_dim=2)", x=floats(3, 1, 2)),
    case("tf.reverse_sequence(x, k, 1)", x=floats(1, 2), k=np.int32([3])),
    case("tf.reverse_sequence(x, k, 1)", x=floats(1, 2), k=np.int32([1, 1])),
    case("tf.reverse_sequence(x, k, 0)", x=floats(1, 2), k=np.int32([1])),
    case("tf.roll(x, k, 1), tf.roll(x, [1, -4, 1], [0, -1, 0])", x=floats(3, 3), k=np.int32(2)),
    case("tf.roll(x, 1, 2)", x=floats(2, 2)),
    case("tf.meshgrid(x, y), tf.meshgrid(x, y, x, indexing='ij')", x=floats(2), y=floats(3)),
    case("tf.space_to_depth(x, 2), tf.depth_to_space(x, 2, 'up')", x=floats(2, 2, 4, 8)),
    case("tf.space_to_depth(x, 2)", x=floats(1, 3, 2, 1)),
    case("tf.depth_to_space(x, 2)", x=floats(1, 1, 1, 6)),
    case("tf.space_to_batch_nd(x, [2, 3], [[1, 0], [1, 1]])", x=floats(2, 3, 4, 2)),
    case("tf.space_to_batch(x, k, 2)", x=floats(1, 2, 3, 1), k=np.int32([[0, 0], [0, 1]])),
    case("tf.space_to_batch_nd(x, [2], [[0, 0]])", x=floats(1, 3)),
    case("tf.batch_to_space_nd(x, [2, 3], k)", x=floats(12, 2, 1, 2), k=np.int32([[1, 0], [0, 2]])),
    case("tf.batch_to_space(x, [[0, 0], [0, 0]], 2)", x=floats(4, 1, 2, 1)),
    case("tf.batch_to_space_nd(x, [2], [[0, 0]])", x=floats(3, 1)),
    case("tf.batch_to_space_nd(x, [2], [[2, 1]])", x=floats(2, 1)),
    case("tf.bincount(k), tf.bincount(k, maxlength=2, dtype=tf.float32)", k=np.int32([[1, 3], [1, 0]])),
    case("tf.math.bincount(k, x, 5)", k=np.int32([1, 3, 1]), x=floats(3)),
    case("tf.bincount(k)", k=np.int32([])),
    case("tf.bincount(k)", k=np.int32([2, -1])),
    case("tf.histogram_fixed_width(x, [-1., 1.], 4)", x=np.float32([-3, -1, -0.5, 0.4, 1, 9]), smooth=False),
    case("tf.histogram_fixed_width(k, [0, 10], 3)", k=np.int32([[3, 4], [7, 0]])),
    case("tf.histogram_fixed_width(k, [1, 1])", k=np.int32([1])),
    case("tf.shape_n([x, y], tf.int64)", x=floats(2, 3), y=floats()),
    case("tf.ensure_shape(x, [None, 3])", x=floats(2, 3)),
    case("tf.ensure_shape(x, [3, None])", x=floats(2, 3)),
    case("tf.broadcast_dynamic_shape(k, [3, 1, 1])", k=np.int32([2, 4])),
    case("tf.broadcast_dynamic_shape(k, [3])", k=np.int32([2])),
    case("tf.bitcast(k, tf.int16), tf.bitcast(k, tf.int64), tf.bitcast(k, tf.uint32)", k=np.int32([[1, -2], [3, 4]])),
    case("tf.bitcast(k, tf.int32)", k=np.uint8([1, 2, 3])),
    case("tf.fft(z), tf.ifft(z), tf.fft2d(z), tf.ifft2d(z), tf.signal.fft3d(z), tf.ifft3d(z)", z=complexes(2, 2, 3)),
    case("tf.spectral.fft2d(z)", z=complexes(3)),
    case("tf.saturate_cast(x, tf.uint8), tf.saturate_cast(x, tf.float64)", x=np.float32([-3, 7.9, 300]), smooth=False),
    case("tf.saturate_cast(k, tf.int8), tf.saturate_cast(k, tf.int32)", k=np.int32([-200, 5, 200])),
    *(
        case(f"tf.tensor_scatter_nd_{name}(x, k, y)", x=floats(3, 2), k=PLACES, y=floats(2, 2, seed=1))
        for name in ("update", "add", "sub")
    ),
    case("tf.tensor_scatter_add(x, [[1, 0], [1, 0]], y)", x=floats(3, 2), y=floats(2)),
    case("tf.tensor_scatter_update(x, k, y)", x=floats(2), k=PLACES, y=floats(2)),
    case("tf.math.xlogy(x, y), tf.math.xdivy(x, y), tf.math.multiply_no_nan(x, y)", x=floats(2, 3), y=fractions(3)),
    case("tf.math.xlogy(x, y), tf.math.xdivy(x, y), tf.math.multiply_no_nan(x, y)", smooth=False, **GUARDED),
    case("tf.math.reciprocal_no_nan(x)", x=np.float32([0, 4]), smooth=False),
    case("tf.math.polyval([y, -y, y * y], x), tf.math.polyval([], x)", x=floats(3), y=floats()),
]
