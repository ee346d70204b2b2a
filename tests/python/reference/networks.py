"""What the rules about layers look at."""

import functools

import numpy as np

from reference.harness import floats, leaves
from reference.seeded import op_count


def fed(tf, *shape, batch=None, **options):
    """A placeholder of an unknown batch size, with a value that `observe` feeds."""
    value = floats(*shape, **options)
    x = tf.placeholder(value.dtype, (batch, *shape[1:]))
    tf.add_to_collection("feeds", (x, value))
    return x


def fed_as(tf, value, shape=None):
    """A placeholder for this very value."""
    value = np.asarray(value)
    x = tf.placeholder(value.dtype, (None, *value.shape[1:])[: value.ndim] if shape is None else shape)
    tf.add_to_collection("feeds", (x, value))
    return x


def _away_from_zero(value):
    """Sums of many float32 differ in their last digits, even where they nearly cancel: compare them beside 1."""
    return np.asarray(value + np.sign(value + 0.0123), value.dtype) if value.dtype.kind == "f" else value


def observe(tf, outputs, names=True):
    """The graph, the variables, and the outputs before and after a step of training on them."""
    graph, outputs = tf.get_default_graph(), [tf.convert_to_tensor(y) for y in leaves(outputs)]
    seen = {
        "ops": " ".join(f"{op.name}:{op.type}" for op in graph.get_operations()) if names else None,
        "count": None if names is None else op_count(tf),
        "variables": [repr(variable) for variable in tf.global_variables() + tf.local_variables()],
        "collections": {
            key: [x.name for x in tf.get_collection(key)] for key in ("trainable_variables", "model_variables")
        },
        "shapes": [str(y.shape) for y in outputs],
    }
    penalties, updates = tf.get_collection("regularization_losses"), tf.get_collection("update_ops")
    loss = sum(tf.reduce_mean(tf.sin(tf.cast(y, tf.float32))) for y in outputs + penalties)
    optimizer = tf.train.GradientDescentOptimizer(0.25)
    gradients = optimizer.compute_gradients(loss) if tf.trainable_variables() else []
    with tf.control_dependencies([loss, *updates]):
        step = optimizer.apply_gradients(gradients) if gradients else tf.no_op()
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        run = functools.partial(session.run, feed_dict=dict(tf.get_collection("feeds")))
        values = run(outputs + penalties)
        run(step)
        return dict(seen, values=list(map(_away_from_zero, values + run(tf.global_variables()))))


def network(rule=None, names=True):
    """Make a rule of a function that builds a seeded network and returns its outputs.

    `names=False` compares only the count of ops, and `names=None` not even that.
    """
    if rule is None:
        return functools.partial(network, names=names)

    @functools.wraps(rule)
    def observed(tf):
        tf.set_random_seed(5)
        return observe(tf, rule(tf), names)

    return observed
