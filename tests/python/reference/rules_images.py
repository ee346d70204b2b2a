"""The functions on images and sparse tensors that are built of several ops."""

import numpy as np

from reference.harness import attempt, fractions
from reference.seeded import op_count

PIXELS = (np.arange(4 * 5 * 3).reshape(4, 5, 3) * 37 % 256).astype(np.uint8)


def _outcomes(tf, value, expressions):
    """For each, its values and static shapes: with the sizes of `x` declared, and with only its channels."""
    found = {}
    for expression in expressions:
        for shape in (value.shape, [None] * (value.ndim - 1) + [3]):
            with tf.Graph().as_default():
                x = tf.placeholder(value.dtype, shape)
                y = attempt(eval, f"tf.image.{expression}", {"tf": tf, "x": x})
                found[f"{expression} {shape}"] = y if isinstance(y, dict) else attempt(tf.Session().run, y, {x: value})
    return found


GEOMETRY = [
    "flip_left_right(x)",
    "flip_up_down(x)",
    "transpose_image(x)",
    "rot90(x)",
    "rot90(x, tf.constant(-1))",
    "central_crop(x, 0.5)",
    "crop_to_bounding_box(x, 1, 2, 2, 3)",
    "crop_to_bounding_box(x, 3, 0, 2, 3)",
    "pad_to_bounding_box(x, 1, 0, 5, 6)",
    "pad_to_bounding_box(x, 1, 0, 4, 6)",
    "resize_image_with_crop_or_pad(x, 7, 2)",
    "resize_images(x, [4, 5])[..., :1]",
    "resize_images(x, [2, 9], 1, preserve_aspect_ratio=True)",
    "resize_image_with_pad(x, 5, 3)",
    "random_flip_left_right(x, 1)",
    "random_flip_up_down(x, 3)",
]


def geometry_of_an_image(tf):
    return _outcomes(tf, PIXELS, GEOMETRY)


def geometry_of_a_batch(tf):
    return _outcomes(tf, np.stack([PIXELS, PIXELS[::-1]]), [f"{each}[..., 0]" for each in GEOMETRY[::2]])


def colours(tf):
    common = [
        "adjust_brightness(x, 0.21)",
        "adjust_gamma(x, 2.0, 0.9)",
        "random_brightness(x, 0.3, 1)",
        "random_contrast(x, 0.2, 1.8, 1)",
        "random_hue(x, 0.3, 1)",
        "random_saturation(x, 0.2, 1.8, 1)",
        "grayscale_to_rgb(tf.image.rgb_to_grayscale(x))",
        "psnr(x, x[::-1], 1)",
        *(f"convert_image_dtype(x, tf.{dtype})" for dtype in ("uint8", "int16", "int8", "float64")),
    ]
    floats = _outcomes(tf, fractions(2, 2, 3), [*common, "per_image_standardization(x)", "total_variation(x)"])
    return [floats, _outcomes(tf, PIXELS[:2, :2], common)]


def augmenting_keeps_later_seeds(tf):
    x = tf.placeholder(tf.float32, [8, 8, 3])
    counts = []
    for change in (
        lambda x: tf.image.resize_images(x, [9, 9]),
        lambda x: tf.image.resize_image_with_crop_or_pad(x, 6, 10),
        lambda x: tf.image.central_crop(x, 0.8),
        tf.image.flip_left_right,
        lambda x: tf.image.random_brightness(x, 0.1),
        lambda x: tf.image.random_contrast(x, 0.1, 2),
        tf.image.per_image_standardization,
        tf.image.rgb_to_grayscale,
        lambda x: tf.image.random_flip_up_down(x[None]),
    ):
        before = op_count(tf)
        change(x)
        counts.append(op_count(tf) - before)
    return counts


def sparse_feeds_and_fetches(tf):
    x, fixed = tf.sparse_placeholder(tf.float32), tf.sparse_placeholder(tf.float32, [2, 3], "fixed")
    value = tf.SparseTensorValue([[0, 2], [1, 0], [1, 2]], [1, 2, 3], [2, 3])
    ids = tf.SparseTensor([[0, 0], [0, 1], [1, 0]], [3, 1, 0], [2, 2])
    fetches = [
        {"x": x, "scaled": x * tf.constant([1.0, 2.0, 3.0])},
        [tf.sparse.transpose(x), tf.sparse.retain(x, [True, False, True]), tf.sparse.from_dense([[0, 4], [5, 0]])],
        [tf.sparse.reduce_sum(x), tf.sparse.reduce_sum(x, -1), tf.sparse.reduce_sum(x, [0], keepdims=True)],
        [tf.sparse.to_indicator(ids, 4), tf.sparse.to_dense(fixed)],
    ]
    with tf.Session() as session:
        found = session.run(fetches, {x: tuple(value), fixed: value})
        return [found, ids.eval(), str(ids.shape), str(fixed.shape), attempt(tf.SparseTensor, [[0]], [1, 2], [3])]
