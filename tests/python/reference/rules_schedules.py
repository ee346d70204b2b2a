"""Learning rates that change, and the global step."""

import numpy as np

from reference.harness import attempt
from reference.rules_sessions import _ops_of, _started

STEPS = (0, 1, 4, 5, 6, 10, 13, 16, 34, 100)


def _rates(tf, schedule, *arguments, **options):
    step = tf.placeholder(tf.int64, [])
    rate = schedule(0.5, step, *arguments, **options)
    session = tf.Session()
    return np.array([session.run(rate, {step: count}) for count in STEPS])


def decays_by_periods(tf):
    schedules = (tf.train.exponential_decay, tf.train.natural_exp_decay, tf.train.inverse_time_decay)
    return [_rates(tf, each, 5, 0.7, staircase) for each in schedules for staircase in (False, True)]


def polynomial(tf):
    return [_rates(tf, tf.train.polynomial_decay, 5, 0.1, power, cycle) for power, cycle in ((1, False), (0.5, True))]


def cosines(tf):
    return [
        _rates(tf, tf.train.cosine_decay, 12, 0.1),
        _rates(tf, tf.train.cosine_decay_restarts, 5, 2.0, 0.8, 0.1),
        _rates(tf, tf.train.cosine_decay_restarts, 5, 1.0),
        _rates(tf, tf.train.linear_cosine_decay, 20, 1.5, 0.2, 0.01),
    ]


def noise_follows_the_graph_seed(tf):
    tf.set_random_seed(3)
    return _rates(tf, tf.train.noisy_linear_cosine_decay, 20, 0.5, 0.3)


def pieces(tf):
    piecewise, fraction = tf.train.piecewise_constant, tf.constant(0.5)
    return [
        _rates(tf, lambda rate, step: piecewise(step, [4, 13], [rate, 0.2, 0.1])),
        _rates(tf, lambda rate, step: tf.train.piecewise_constant_decay(step, [np.int64(5)], [3, 4])),
        tf.Session().run(piecewise(fraction, [0.25, fraction], [[1.0], [2.0], [3.0]])),
        attempt(piecewise, 1, [1], [0.1]),
        attempt(piecewise, 1, [1.0], [0.1, 0.2]),
        attempt(piecewise, 1, [1], [0.1, 2]),
    ]


def ops_made(tf):
    train, step = tf.train, tf.Variable(0, name="step")
    calls = [
        lambda: train.exponential_decay(0.1, step, 5, 0.5, True),
        lambda: train.natural_exp_decay(0.1, step, 5, 0.5, name="rate"),
        lambda: train.inverse_time_decay(0.1, step, 5, 0.5),
        lambda: train.polynomial_decay(0.1, step, 5),
        lambda: train.cosine_decay(0.1, step, 5),
        lambda: train.linear_cosine_decay(0.1, step, 5),
        lambda: train.noisy_linear_cosine_decay(0.1, step, 5),
    ]
    return [_ops_of(tf, call) for call in calls] + [attempt(train.exponential_decay, 0.1, None, 5, 0.5)]


def a_step_uses_the_rate_from_before_it_is_counted(tf):
    w, step = tf.Variable(np.float64(0)), tf.Variable(0, trainable=False)
    rate = tf.train.exponential_decay(np.float64(1), step, 1, 0.5)
    train = tf.train.GradientDescentOptimizer(rate).minimize(-w, step)
    run = _started(tf).run
    return [(run(train), run([w, step])) for _ in range(3)] + [train.name, train.type]


def the_global_step(tf):
    train, other = tf.train, tf.Graph()
    missing = train.get_global_step()
    with tf.name_scope("ignored"):
        ops = _ops_of(tf, train.create_global_step)
    step, session = train.get_or_create_global_step(), _started(tf)
    session.run(step.assign_add(2))
    found = [step is train.get_global_step(), repr(step), tf.trainable_variables(), train.global_step(session, step)]
    return [missing, ops, found, attempt(train.create_global_step), train.create_global_step(other).graph is other]


def a_global_step_is_found_by_name(tf):
    step = tf.Variable(0, name="global_step")
    found = tf.train.get_or_create_global_step()
    for item in (step, found):
        tf.add_to_collection(tf.GraphKeys.GLOBAL_STEP, item)
    return [repr(found), tf.train.get_global_step()]


def what_can_be_a_global_step(tf):
    candidates = [1, tf.Variable(1.0), tf.Variable([1]), tf.constant(1), tf.placeholder(tf.int64)]
    return [attempt(tf.train.assert_global_step, each) for each in candidates]
