"""Convolutions and pooling, as far as TensorFlow has kernels for a CPU. `test_windows.py` has the rest."""

import numpy as np

from reference.harness import case, floats

IMAGES = floats(2, 5, 4, 2)
FILTER = floats(3, 2, 2, 3, seed=1)
SEQUENCES = floats(2, 7, 2)
EXPLICIT = "[[0, 0], [1, 2], [3, 0], [0, 0]]"


def product(expression, **operands):
    return case(expression, tolerance=1e-4, **operands)


CASES = [
    *(
        product(f"tf.nn.conv2d(x, w, {arguments})", x=IMAGES, w=FILTER)
        for arguments in (
            "[1, 1, 1, 1], 'SAME'",
            "[1, 2, 3, 1], 'SAME', name='c'",
            "2, 'VALID', False",
            f"[2, 1], {EXPLICIT}",
            "1, 'SAME', dilations=2",
            "1, 'same'",
            "[1, 1, 1], 'SAME'",
            "1, [[1, 1], [1, 1]]",
            "1, 'SAME', data_format='HWCN'",
        )
    ),
    product("tf.nn.conv2d(x, filters=w, padding='SAME')", x=floats(1, 3, 3, 6), w=floats(2, 2, 6, 2)),
    product("tf.nn.conv2d(x, w, 1, 'SAME')", x=floats(1, 2, 1, 2), w=FILTER),
    product("tf.nn.conv2d(x, w, 1, 'SAME')", x=floats(0, 2, 2, 2), w=FILTER, smooth=False),
    product("tf.nn.conv2d(x, w, 1, 'SAME')", x=np.ones((1, 3, 3, 1), "f2"), w=np.ones((2, 2, 1, 1), "f2")),
    product("tf.nn.conv2d(x, w, 1, 'VALID')", x=floats(1, 1, 1, 2), w=floats(4, 4, 2, 1)),
    product("tf.nn.conv2d(x, w, 1, 'SAME')", x=floats(1, 3, 3, 3), w=FILTER),
    product("tf.nn.conv2d(x, w, 1, 'SAME')", x=floats(3, 3, 2), w=FILTER),
    product("tf.nn.conv2d_transpose(y, w, [2, 5, 4, 2], [1, 2, 2, 1])", y=floats(2, 3, 2, 3), w=FILTER),
    product("tf.nn.conv2d_transpose(y, w, [tf.shape(y)[0], 6, 5, 2], 2, 'VALID')", y=floats(1, 2, 2, 3), w=FILTER),
    product("tf.nn.conv2d_transpose(y, w, [2, 9, 4, 2], 2)", y=floats(2, 3, 2, 3), w=FILTER),
    product(f"tf.nn.conv2d_backprop_input([1, 2, 1, 2], w, y, [1] * 4, {EXPLICIT})", y=floats(1, 3, 3, 3), w=FILTER),
    product("tf.nn.conv2d_backprop_filter(x, [3, 2, 2, 3], y, [1, 2, 2, 1], 'SAME')", x=IMAGES, y=floats(2, 3, 2, 3)),
    product("tf.nn.conv1d(x, w, 2, 'SAME'), tf.nn.conv1d(x, w, 1, 'VALID', name='c')", x=SEQUENCES, w=floats(3, 2, 2)),
    product("tf.nn.conv1d_transpose(x, w, [2, 13, 1], 2)", x=SEQUENCES, w=floats(3, 1, 2)),
    *(
        row
        for kind in ("max", "avg")
        for row in (
            case(f"tf.nn.{kind}_pool(x, [1, 2, 2, 1], [1, 2, 2, 1], 'SAME')", x=IMAGES),
            case(f"tf.nn.{kind}_pool(x, [3, 2], 1, 'VALID', name='p')", x=IMAGES),
            case(f"tf.nn.{kind}_pool2d(x, 3, [2, 1], 'SAME')", x=IMAGES),
            case(f"tf.nn.{kind}_pool(x, 1, 1, 'SAME'), tf.nn.{kind}_pool(x, 1, 3, 'VALID')", x=IMAGES),
            case(f"tf.nn.{kind}_pool1d(x, 3, 2, 'SAME')", x=SEQUENCES),
            case(f"tf.nn.{kind}_pool(x, 2, 1, 'SAME')", x=np.ones((1, 3, 3, 1), np.float32), smooth=False),
            case(f"tf.nn.{kind}_pool(x, 9, 1, 'VALID')", x=IMAGES),
            case(f"tf.nn.{kind}_pool(x, 2, 2, 'FULL')", x=IMAGES),
        )
    ),
    case("tf.nn.max_pool(x, 2, 2, 'SAME')", x=np.int32([-5, -7, -3]).reshape(1, 3, 1, 1)),
    case("tf.nn.max_pool(x, [1, 1, 1, 2], [1, 1, 1, 2], 'VALID')", x=floats(1, 2, 2, 4)),
    case("tf.nn.max_pool(x, 0, 1, 'SAME')", x=IMAGES),
    case("tf.nn.max_pool(x, 7, 2, 'SAME')", x=IMAGES),
]
