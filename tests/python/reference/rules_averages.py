"""Exponential moving averages."""

from reference.harness import attempt
from reference.rules_sessions import _ops_of, _started


def _after_updates(tf, update, feeds):
    session = _started(tf)
    for feed in feeds:
        session.run(update, feed)
    return [(var.name, session.run(var)) for var in tf.global_variables()]


def averages_follow_training(tf):
    w, step = tf.Variable([1.0, -2.0], name="w"), tf.train.get_or_create_global_step()
    average = tf.train.ExponentialMovingAverage(0.3, step)
    with tf.control_dependencies([tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(w * w), step)]):
        update = average.apply()
    names = [update.name, average.name, average.average(w).name, average.average(step)]
    return [names, [var.name for var in tf.moving_average_variables()], _after_updates(tf, update, [{}] * 5)]


def tensors_start_at_zero(tf):
    x = tf.placeholder(tf.float64, [2], "x")
    with tf.variable_scope("layer"):
        total = tf.reduce_sum(x, name="total")
        plain = tf.train.ExponentialMovingAverage(0.8).apply([x, total])
        debiased = tf.train.ExponentialMovingAverage(0.8, zero_debias=True, name="Fair").apply([x, total])
    return _after_updates(tf, [plain, debiased], [{x: [count, 2]} for count in range(3)])


def a_second_apply_shares_the_average(tf):
    w, average = tf.Variable(4.0, name="w"), tf.train.ExponentialMovingAverage(0.5)
    average.apply([w])
    with tf.control_dependencies([w.assign_add(1)]):
        update = average.apply([w])
    return [len(tf.moving_average_variables()), _after_updates(tf, update, [{}] * 2)]


def ops_made(tf):
    x = tf.constant([1.0, 2.0], name="x")
    averages = [tf.train.ExponentialMovingAverage(0.5, 3), tf.train.ExponentialMovingAverage(0.5, zero_debias=True)]
    return [_ops_of(tf, lambda each=each: each.apply([x])) for each in averages]


def names_to_restore(tf):
    w, fixed = tf.Variable(1.0, name="w"), tf.Variable(1.0, trainable=False, name="fixed")
    tf.Variable(1, trainable=False, name="count")
    average = tf.train.ExponentialMovingAverage(0.5)

    def mapping(*chosen):
        return sorted((key, var.name) for key, var in average.variables_to_restore(*chosen).items())

    before = [average.average_name(w), mapping()]
    average.apply([w, fixed])
    return [before, average.average_name(w), mapping(), mapping([fixed])]


def only_floats_have_averages(tf):
    return attempt(tf.train.ExponentialMovingAverage(0.5).apply, [tf.Variable(1)])
