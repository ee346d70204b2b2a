"""What rows cannot say of `tf.nn`: higher derivatives, sparse gradients and seeded numbers."""

import numpy as np

from reference.harness import attempt, floats


def _run(tf, fetches, feed=None):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feed)


def max_pool_has_a_third_derivative(tf):
    x = tf.placeholder(tf.float32, [1, 3, 3, 2])
    found = [tf.nn.max_pool(x, 2, 2, "SAME")]
    for _ in range(3):
        found += tf.gradients(tf.square(found[-1]), x)
    return _run(tf, found, {x: floats(1, 3, 3, 2)})


def sparse_cross_entropy_has_one_loss_for_each_label(tf):
    logits, labels = tf.placeholder(tf.float32), tf.placeholder(tf.int32)
    loss = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
    return [attempt(_run, tf, loss, {logits: floats(2, 3, 2), labels: np.ones(shape)}) for shape in ([2, 3], [3, 2])]


def dropout_follows_the_graph_seed(tf):
    tf.set_random_seed(7)
    keep = tf.placeholder(tf.float32)
    x = tf.ones([2, 8])
    hidden = tf.nn.dropout(tf.nn.relu(tf.nn.bias_add(x, tf.ones([8]))), keep)
    outputs = [hidden, tf.nn.dropout(tf.nn.softmax(hidden), 0.5), tf.gradients(hidden, x)]
    with tf.Session() as session:
        return [session.run(outputs, {keep: share}) for share in (0.5, 0.5, 1.0)]


def clipping_keeps_gradients_sparse_and_skips_none(tf):
    table, scale, unused = tf.Variable(floats(4, 2)), tf.Variable(3.0), tf.Variable(0.0)
    gradients = tf.gradients(tf.nn.embedding_lookup(table, [2, 0, 2]) * scale, [table, scale, unused])
    (rows, dense, missing), norm = tf.clip_by_global_norm(gradients, 2.0)
    slices = [rows, tf.clip_by_value(gradients[0], 0, 1), tf.clip_by_norm(gradients[0], 1.0)]
    return [missing, _run(tf, [dense, norm, [[x.values, x.indices, x.dense_shape] for x in slices]])]


def limits_may_not_stretch_what_they_clip(tf):
    x, limit = tf.zeros([3]), tf.ones([2, 1])
    return [
        attempt(tf.clip_by_value, x, limit, 2),
        attempt(tf.clip_by_value, x, 0, limit),
        attempt(tf.clip_by_norm, x, limit),
    ]


def check_numerics_checks_the_gradient_too(tf):
    x = tf.placeholder(tf.float32)
    checked = [tf.check_numerics(x, "x"), tf.verify_tensor_all_finite(x, "x")]
    return [attempt(_run, tf, tf.gradients(tf.sqrt(y), x), {x: 0.0}) for y in checked]


def check_numerics_runs_as_a_dependency_and_names_the_fault(tf):
    x = tf.placeholder(tf.float32)
    with tf.control_dependencies([tf.check_numerics(x, "the loss")]):
        step = tf.no_op()
    try:
        return _run(tf, step, {x: [np.nan, np.inf]})
    except tf.errors.InvalidArgumentError as error:
        return "the loss : Tensor had Inf and NaN values" in error.message


def zero_fraction_is_a_share_of_all_elements(tf):
    shares = [tf.nn.zero_fraction([[0, 1], [2, 3]]), tf.math.zero_fraction([-0.0, np.nan]), tf.nn.zero_fraction([])]
    return [[str(share) for share in shares], _run(tf, shares)]
