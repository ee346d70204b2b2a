"""Optimisers: their steps, their slots, and users' subclasses."""

import numpy as np

from reference.harness import attempt, floats
from reference.rules_sessions import _started


def _five_steps(tf, optimizer, dtype="float32", sparse=True):
    """Every variable after five steps, on a matrix, a scalar, and a table of which some rows are gathered."""
    w, b = tf.Variable(floats(2, 3, dtype=dtype), name="w"), tf.Variable(np.array(0.5, dtype), name="b")
    table, rows = tf.Variable(floats(4, 3, seed=1, dtype=dtype), name="table"), tf.placeholder(tf.int32, [None])
    loss = tf.reduce_sum(tf.square(w - b))
    if sparse:
        loss += tf.reduce_sum(tf.square(tf.gather(table, rows) - 1))
    train = optimizer.minimize(loss)
    session = _started(tf)
    for batch in ([0, 2, 0], [1], [], [2, 2, 2, 1], [0]):
        session.run(train, {rows: batch})
    slots = {name: optimizer.get_slot(w, name).name for name in optimizer.get_slot_names()}
    # For a sparse gradient, TensorFlow spells Adam out in small ops.
    updates = [op for op in tf.get_default_graph().get_operations() if "Apply" in op.type]
    return {
        "values": [(var.name, session.run(var)) for var in tf.global_variables()],
        "slots": [optimizer.get_slot_names(), slots, [var.name for var in optimizer.variables()]],
        "trainable": [var.name for var in tf.trainable_variables()],
        "ops": [(op.name, op.type) for op in updates if op.type != "ApplyAdam" or "table" not in op.name],
        "train": [train.name, train.type],
    }


def gradient_descent(tf):
    return _five_steps(tf, tf.train.GradientDescentOptimizer(0.05))


def momentum(tf):
    return _five_steps(tf, tf.train.MomentumOptimizer(0.05, 0.8))


def nesterov_momentum(tf):
    return _five_steps(tf, tf.train.MomentumOptimizer(lambda: 0.05, tf.constant(0.8), use_nesterov=True))


def adam(tf):
    return _five_steps(tf, tf.train.AdamOptimizer(0.1))


def adam_in_float64(tf):
    return _five_steps(tf, tf.train.AdamOptimizer(lambda: 0.1, 0.7, lambda: 0.8, 0.1, name="Mine"), "float64")


def adam_in_float16(tf):
    return _five_steps(tf, tf.train.AdamOptimizer(0.01, 0.5, 0.75, 0.01), "float16", sparse=False)


def adagrad(tf):
    return _five_steps(tf, tf.train.AdagradOptimizer(0.3))


def adagrad_in_float16(tf):
    return _five_steps(tf, tf.train.AdagradOptimizer(0.01, 2), "float16")


def adadelta(tf):
    return _five_steps(tf, tf.train.AdadeltaOptimizer(1, 0.9, 0.01))


def rms_prop(tf):
    return _five_steps(tf, tf.train.RMSPropOptimizer(0.1))


def centered_rms_prop(tf):
    return _five_steps(tf, tf.train.RMSPropOptimizer(0.1, 0.8, 0.5, 0.1, centered=True), "float64")


def ftrl(tf):
    return _five_steps(tf, tf.train.FtrlOptimizer(0.5, l1_regularization_strength=2.0, l2_regularization_strength=0.3))


def ftrl_with_shrinkage(tf):
    options = {"accum_name": "sum", "linear_name": "line", "l2_shrinkage_regularization_strength": 0.2}
    return _five_steps(tf, tf.train.FtrlOptimizer(0.5, -0.3, 0.2, 0.1, 0.3, **options), "float64")


def proximal_gradient_descent(tf):
    return _five_steps(tf, tf.train.ProximalGradientDescentOptimizer(0.05, 2.0, 0.3))


def proximal_adagrad(tf):
    return _five_steps(tf, tf.train.ProximalAdagradOptimizer(0.3, 0.2, 1.5, 0.3))


def bad_settings(tf):
    train = tf.train
    return [
        attempt(train.AdagradOptimizer, 0.1, 0.0),
        attempt(train.ProximalAdagradOptimizer, 0.1, -1.0),
        attempt(train.FtrlOptimizer, 0.1, 0.5),
        attempt(train.FtrlOptimizer, 0.1, initial_accumulator_value=-1.0),
        attempt(train.FtrlOptimizer, 0.1, l1_regularization_strength=-1.0),
        attempt(train.FtrlOptimizer, 0.1, l2_shrinkage_regularization_strength=-1.0),
        attempt(train.AdamOptimizer, name=""),
    ]
