"""Convolutions and pooling over three axes."""

from reference.harness import case, floats

VOLUMES = floats(2, 4, 3, 3, 2)
FILTER = floats(3, 2, 2, 2, 1, seed=1)

CASES = [
    *(
        case(expression, tolerance=1e-4, x=VOLUMES, w=FILTER)
        for expression in (
            "tf.nn.conv3d(x, w, [1, 2, 1, 2, 1], 'SAME')",
            "tf.nn.convolution(x, w, 'VALID')",
            "tf.nn.conv3d(x, w, [1, 1, 1, 1, 1], 'SAME', 'NHWC')",
        )
    ),
    case("tf.nn.conv3d_transpose(x, w, [1, 4, 3, 3, 2], 2)", tolerance=1e-4, x=floats(1, 2, 2, 2, 1), w=FILTER),
    case("tf.nn.max_pool3d(x, [1, 3, 2, 2, 1], 2, 'SAME')", x=VOLUMES),
    case("tf.nn.avg_pool3d(x, [1, 2, 2, 2, 1], [1, 1, 2, 2, 1], 'SAME')", x=VOLUMES),
    case("tf.nn.pool(x, [2, 1, 2], 'MAX', 'VALID')", x=VOLUMES),
    case("tf.nn.max_pool3d(x, 2, 2, 'SAME')", x=VOLUMES[0]),
]
