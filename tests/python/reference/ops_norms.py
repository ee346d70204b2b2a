"""Clipping, normalising, dropout, and checks on numbers."""

import numpy as np

from reference.harness import case, floats, fractions

SCORES = np.float32([[1, 1, 0], [1, 2, 3], [1, np.nan, 0], [1, -np.inf, 0], [1, 2, 3], [1, 2, 3]])
STATISTICS = {"x": floats(2, 3), "m": floats(3, seed=1), "v": fractions(3)}

CASES = [
    case("tf.clip_by_value(x, -1, 1), tf.clip_by_value(x, y, 1.2, 'c')", x=floats(2, 3), y=fractions(3)),
    case("tf.clip_by_value(x, -1, 1)", x=np.float32([-np.inf, -1, 1, 2]), smooth=False),
    case("tf.clip_by_value(x, 0, 5)", x=np.int32([-3, 3, 9])),
    case("tf.clip_by_norm(x, 1.0), tf.clip_by_norm(x, c, [1], 'c')", x=floats(3, 2), c=fractions()),
    case("tf.clip_by_norm(x, 1.0)", x=np.zeros(2, np.float32), smooth=False),
    case("tf.clip_by_average_norm(x, 0.1), tf.clip_by_average_norm(x, 5.0)", x=floats(2, 3)),
    case("tf.global_norm([x, None, y]), tf.global_norm((x,), 'n')", x=floats(2, 3), y=floats(2)),
    case("tf.clip_by_global_norm([x, y], 1.0), tf.clip_by_global_norm((x,), 9, name='c')", x=floats(2, 3), y=floats(2)),
    case("tf.clip_by_global_norm([x], y[0], y[1])", x=floats(2), y=np.float32([1, 2])),
    case("tf.clip_by_global_norm([x, y], 1.0)", x=np.float32([np.inf]), y=floats(2), smooth=False),
    case("tf.clip_by_global_norm(x, 1.0)", x=floats(2)),
    case("tf.nn.l2_normalize(x, dim=0), tf.math.l2_normalize(x, [1], 9.0, 'n')", x=floats(2, 3)),
    case("tf.nn.l2_normalize(x)", x=np.zeros(2, np.float32), smooth=False),
    case("tf.check_numerics(x, 'm'), tf.verify_tensor_all_finite(x, 'm')", x=floats(2)),
    *(
        case(f"tf.{name}(x, 'm')", x=np.float32([1, bad]))
        for name in ("check_numerics", "verify_tensor_all_finite")
        for bad in (np.nan, -np.inf)
    ),
    case("tf.nn.moments(x, [0, 1]), tf.nn.moments(x, -1, keep_dims=True)", x=floats(2, 2, 3)),
    case("tf.nn.moments(x, [0], name='m')", x=floats(4, 2, dtype=np.float16), smooth=False),
    case("tf.nn.batch_normalization(x, m, v, b, s, 1e-3)", b=floats(3, seed=2), s=floats(3, seed=3), **STATISTICS),
    case("tf.nn.batch_normalization(x, m, v, None, None, 1e-3, 'n')", **STATISTICS),
    case("tf.nn.lrn(x, 2, 1.5, 0.3, 0.75), tf.nn.lrn(x, 0)", x=floats(2, 1, 2, 6)),
    case("tf.nn.local_response_normalization(x, name='n')", x=floats(1, 2, 1, 3)),
    case("tf.nn.lrn(x)", x=floats(2, 3)),
    case(
        "tf.nn.in_top_k(x, k, 1), tf.math.in_top_k(x, k, 2, 't')",
        x=SCORES,
        k=np.int64([1, 1, 0, 0, 3, -1]),
        smooth=False,
    ),
    case("tf.nn.in_top_k(x, k, 1)", x=SCORES, k=np.int32([1])),
    # Gradients come from a second run, with another mask. A rule has them.
    *(
        case(f"tf.stop_gradient(tf.nn.dropout(x, {arguments}))", x=floats(4, 3), p=np.float32(0.5), smooth=False)
        for arguments in (
            "0.6, seed=1",
            "rate=0.3, seed=2, name='d'",
            "p, seed=1",
            "0.5, [4, 1], 3",
            "0.5, [tf.shape(x)[1]], 3",
            "0.5, [None, 1], 3",
        )
    ),
    case("tf.nn.dropout(x, 1), tf.nn.dropout(x, rate=tf.constant(0, x.dtype))", x=floats(2)),
    case("tf.nn.dropout(x, tf.constant(1, x.dtype), seed=1)", x=floats(2)),
    *(
        case(f"tf.nn.dropout(x{more})", x=floats(2))
        for more in ("", ", 0.0", ", 1.5", ", 0.5, rate=0.5", ", rate=[0.5]")
    ),
    case("tf.nn.dropout(x, 0.5)", x=np.int32([1])),
    case("tf.nn.fused_batch_norm(x, s, o)[0]", x=floats(0, 2, 2, 3), s=floats(3), o=floats(3), smooth=False),
]
