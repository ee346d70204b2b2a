"""Batch normalisation, depthwise convolution, and windows over any number of axes."""

import numpy as np

from reference.harness import case, floats, fractions

IMAGES = floats(2, 4, 3, 2)
NORM = {"x": IMAGES, "s": fractions(2), "o": floats(2, seed=1)}
AVERAGES = "tf.cast([0.5, -1.0], s.dtype), tf.cast([2.0, 0.5], s.dtype)"
TAPS = floats(2, 3, 2, 2, seed=2)

CASES = [
    case("tf.nn.fused_batch_norm(x, s, o)[0]", tolerance=2e-4, **NORM),
    case("tf.nn.fused_batch_norm(x, s, o, epsilon=0)", smooth=False, tolerance=2e-4, **NORM),
    case(f"tf.nn.fused_batch_norm(x, s, o, {AVERAGES}, 0.5, is_training=False)[0]", tolerance=1e-4, **NORM),
    case("tf.nn.fused_batch_norm(x, s, o)", smooth=False, **dict(NORM, x=floats(1, 1, 1, 2))),
    case("tf.nn.fused_batch_norm(x, s, o)", **dict(NORM, s=floats(3))),
    case("tf.nn.fused_batch_norm(x, s, o, s, s)", **NORM),
    case("tf.nn.depthwise_conv2d(x, w, [1, 1, 1, 1], 'SAME')", tolerance=1e-4, x=IMAGES, w=TAPS),
    case("tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], 'SAME')", x=floats(1, 5, 4, 3), w=floats(3, 3, 3, 1)),
    case("tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], 'VALID')", x=floats(2, 5, 6, 2), w=floats(2, 3, 2, 1)),
    case("tf.nn.depthwise_conv2d_native(x, w, [1, 2, 2, 1], 'VALID')", x=floats(1, 5, 6, 2), w=TAPS),
    case("tf.nn.depthwise_conv2d(x, w, [1, 1, 1, 1], 'SAME')", x=IMAGES, w=floats(1, 1, 3, 1)),
    case(
        "tf.nn.depthwise_conv2d_backprop_input([2, 4, 3, 2], w, y, [1, 1, 1, 1], 'VALID')", w=TAPS, y=floats(2, 3, 1, 4)
    ),
    case(
        "tf.nn.depthwise_conv2d_backprop_filter(x, [2, 3, 2, 2], y, [1, 1, 1, 1], 'VALID')",
        x=IMAGES,
        y=floats(2, 3, 1, 4),
    ),
    case(
        "tf.nn.separable_conv2d(x, w, p, [1, 1, 1, 1], 'VALID')", tolerance=1e-4, x=IMAGES, w=TAPS, p=floats(1, 1, 4, 2)
    ),
    case("tf.nn.convolution(x, w, 'SAME', [2, 1])", x=IMAGES, w=TAPS),
    case("tf.nn.convolution(x, w, 'VALID')", x=floats(2, 4, 2), w=floats(2, 2, 3)),
    case("tf.nn.pool(x, [2, 2], 'MAX', 'SAME', strides=[2, 1])", x=IMAGES),
    case("tf.nn.pool(x, [2], 'AVG', 'VALID')", x=floats(2, 4, 2)),
    case("tf.nn.pool(x, [2], 'SUM', 'VALID')", x=np.zeros((2, 4, 2), np.float32)),
]
