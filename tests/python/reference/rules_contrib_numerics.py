"""`tf.contrib.image`, `tf.contrib.integrate`, and the layouts of slim's Inception and OverFeat."""

import importlib
import zlib

import numpy as np

from reference.expressions import evaluate
from reference.harness import attempt, floats, fractions


def projective_transforms(tf):
    """TensorFlow's gradient is only the inverse transform, so it is not compared."""
    return evaluate(tf, """
        [im.rotate(x, [0.4, -1.0]), im.rotate(x[0], 2.0, "BILINEAR")]
        im.rotate(tf.cast(x[0, ..., 0] + 2, tf.uint8), 1.0)
        [im.translate(x, [1, -1]), im.translate(x, [[0.5, 0.25], [-1.5, 0]], "BILINEAR")]
        im.transform(x, [1, 0.2, 0, 0.1, 0.9, 0.3, 0.05, 0.02], "BILINEAR", [2, 5])
        im.compose_transforms(im.angles_to_projective_transforms(0.5, 3.0, 4.0), [1, 0, 2.0, 0, 2, 0, 0.1, 0])
    """, gradients=False, im=tf.contrib.image, x=floats(2, 3, 4, 1))  # fmt: skip


def warps(tf):
    points = fractions(1, 4, 2, dtype=np.float64) * 2
    flows = {"x": floats(1, 3, 4, 2), "flow": floats(1, 3, 4, 2, seed=1) * 0.9}
    return evaluate(tf, "im.dense_image_warp(x, flow)", im=tf.contrib.image, **flows), evaluate(tf, """
        [im.interpolate_spline(p, p[..., :1] ** 2, p[:, :2] + 0.3, n, 0.1 * (n - 2) ** 2) for n in (2, 3, 4)]
        im.sparse_image_warp(x, p, p + [0.3, -0.1], num_boundary_points=2)
    """, im=tf.contrib.image, p=points, x=floats(1, 3, 4, 1, dtype=np.float64))  # fmt: skip


def differential_equations(tf):
    rate, solve = tf.constant(np.float64(-0.7)), tf.contrib.integrate

    def slope(y, t):
        return tf.stack([rate * y[1], y[0] + t])

    start, times = np.float64([1, 0.5]), [0.0, 0.4, 2.0]
    paths = [
        solve.odeint(slope, start, times, 1e-8),
        solve.odeint_fixed(slope, start, times),
        solve.odeint_fixed(slope, start, times, 0.1, "midpoint"),
    ]
    hurried = solve.odeint(slope, start, [0.0, 9.0], method="dopri5", options={"max_num_steps": 2})
    session = tf.Session()
    failures = [attempt(session.run, x) for x in (hurried, solve.odeint_fixed(slope, start, times[::-1]))]
    return session.run([paths, tf.gradients(paths[0], rate), tf.gradients(paths[1], rate)]), failures


def network_layouts(tf):
    """Checksums of the names and shapes of the variables, the end points, and the windows of the ops."""
    nets, slim, found = importlib.import_module(f"{tf.__name__}.contrib.slim.nets"), tf.contrib.slim, []
    names = [(nets.overfeat, "overfeat"), *((nets.inception, f"inception_v{n}") for n in (1, 2, 3))]
    for module, name in names:
        build = getattr(module, name)
        with tf.Graph().as_default() as graph, slim.arg_scope(getattr(module, f"{name}_arg_scope")()):
            side = 231 if name == "overfeat" else build.default_image_size
            _, ends = build(tf.placeholder(tf.float32, [1, side, side, 3]), 7, is_training=False)
            windows = [op for op in graph.get_operations() if op.type in ("Conv2D", "MaxPool", "AvgPool")]
            facts = [
                [(x.op.name, x.shape.as_list()) for x in tf.global_variables()],
                sorted((key, x.shape.as_list()) for key, x in ends.items()),
                [(op.type, op.get_attr("strides"), op.outputs[0].shape.as_list()) for op in windows],
            ]
        found.append([side, *(zlib.crc32(str(each).encode()) for each in facts)])
    return found
