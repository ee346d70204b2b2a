"""Outlines and crops of boxes, fake quantisation, and casts within lists."""

import importlib
import os
import tempfile

import numpy as np

from reference.expressions import evaluate
from reference.harness import attempt, floats, fractions

MOVING_AVERAGES = {
    "tensorflow": "tensorflow.python.training.moving_averages",
    "rtensor": "rtensor.train.moving_averages",
}


def boxes_are_drawn(tf):
    lines = """
        [tf.image.draw_bounding_boxes(y, boxes) for y in (x, x[..., :1])]
        tf.image.draw_bounding_boxes(x, boxes, colors=[[0.0, 0.5, 1, 1]])
    """
    boxes = [[[0.1, 0.3, 0.9, 1.4], [0.5, 0.0, 1.0, 0.6]]]
    return evaluate(tf, lines, gradients=False, x=fractions(1, 5, 5, 3), boxes=boxes)


def random_crops_keep_their_promises(tf):
    sample, none = tf.image.sample_distorted_bounding_box, tf.zeros([1, 0, 4])
    crop = sample(
        [40, 60, 3], [[[0.5, 0.5, 0.75, 0.75]]], min_object_covered=1.0, area_range=[0.2, 0.5], max_attempts=999
    )
    session = tf.Session()
    begin, size, box = map(np.array, zip(*(session.run(crop) for _ in range(40))))
    area, end = size[:, 0] * size[:, 1], begin + size
    facts = [
        (area >= 480) & (area <= 1200), (begin[:, :2] <= [20, 30]) & (end[:, :2] >= [30, 45]), end[:, :2] <= [40, 60],
        np.isclose(box[:, 0, 0] * [40, 60, 40, 60], np.hstack([begin[:, :2], end[:, :2]])), len(set(area)) > 10,
    ]  # fmt: skip
    impossible = sample(
        [40, 60, 3], none, min_object_covered=1.0, area_range=[0.1, 0.2], use_image_if_no_bounding_boxes=True
    )
    return (
        [bool(np.all(x)) for x in facts],
        list(session.run(impossible)),
        attempt(session.run, sample([4, 6, 3], none)),
    )


def the_horizon_of_forward_compatibility_moves(tf):
    with tf.compat.forward_compatibility_horizon(2030, 1, 2):
        inside = [tf.compat.forward_compatible(2030, 1, day) for day in (1, 2)]
    return inside, [tf.compat.forward_compatible(year, 1, 1) for year in (2019, 2020)]


def a_weighted_moving_average(tf):
    module = importlib.import_module(MOVING_AVERAGES[tf.__name__])
    value, weight = tf.placeholder(tf.float32, []), tf.placeholder(tf.float32, [])
    average, session = module.weighted_moving_average(value, 0.5, weight), tf.Session()
    session.run(tf.global_variables_initializer())
    return [session.run(average, {value: x, weight: w}) for x, w in ((3, 4), (11, 22))]


def a_saver_without_variables_writes_the_graph(tf):
    tf.constant(1, name="x")
    config = tf.ConfigProto()
    config.graph_options.rewrite_options.constant_folding = 2
    with tempfile.TemporaryDirectory() as folder:
        path = tf.train.Saver(allow_empty=True).save(tf.Session(config=config), f"{folder}/model")
        graph = tf.Graph()
        tf.train.import_meta_graph(f"{folder}/model.meta", graph=graph)
        return path, os.listdir(folder), graph.get_operation_by_name("x").type


def tridiagonal_matrices(tf):
    lines = """
        [tf.linalg.tridiagonal_solve(d, x), tf.linalg.tridiagonal_solve(d, x[..., 0])]
        tf.linalg.tridiagonal_matmul(d, x)
        tf.linalg.tridiagonal_solve([d[0, 0, :-1], d[0, 1], d[0, 2, 1:]], x[0], "sequence")
        tf.linalg.tridiagonal_solve(d[0, :, :3] + 3 * tf.eye(3), tf.transpose(x[0, :3]), "matrix", transpose_rhs=True)
        tf.linalg.tridiagonal_solve(tf.zeros_like(d), x)
    """
    return evaluate(tf, lines, d=floats(2, 3, 4) + np.float32([[0], [5], [0]]), x=floats(2, 4, 2, seed=1))


def small_functions(tf):
    lines = """
        [tf.fake_quant_with_min_max_args(x, -1, 1, 3), tf.fake_quant_with_min_max_vars(x, -1.0, 1.5, 4, True)]
        tf.fake_quant_with_min_max_vars_per_channel(x, [-1.0, 0, -3], [1.0, 1, 0])
        tf.raw_ops.MaxPoolV2(input=x[None, :, :, None], ksize=w, strides=w, padding="SAME")
        [tf.concat([tf.cast(w, tf.int64), [w[0]]], 0), tf.convert_to_tensor([[w[1], 2]], tf.float64)]
    """
    return evaluate(tf, lines, x=floats(2, 3), w=np.int32([1, 2, 2, 1]))


def max_pooling_with_fed_windows_has_second_derivatives(tf):
    x, window = tf.constant(floats(1, 2, 2, 1)), [1, 2, 2, 1]
    y = tf.raw_ops.MaxPoolV2(input=x, ksize=window, strides=window, padding="SAME")
    return tf.Session().run(tf.gradients(tf.gradients(y**3, x), x))
