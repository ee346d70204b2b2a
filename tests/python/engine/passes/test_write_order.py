"""Writes to one variable that no dependency orders all count, as if they had been run one after the other."""

import itertools
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rtensor as tf


def descend(loss, rate=0.125, **options):
    return tf.train.GradientDescentOptimizer(rate).minimize(loss, **options)


def dense_step(w, x):
    return descend(tf.reduce_sum(tf.square(w * x)))  # multiplies w by 0.75


def sparse_step(w, x):
    return descend(tf.reduce_sum(tf.square(tf.gather(w, [0, 1]) * x)))


def in_branch(function):
    return lambda w, x: tf.cond(x[0] > 0, lambda: function(w, x), lambda: w * 1)


ASSIGNMENTS = {
    "clip": (lambda w, x: w.assign(tf.clip_by_value(w, -1, 1)), [1, -1]),
    "decay": (lambda w, x: w.assign(w * 0.5), [1.5, -2]),
    "decay by a difference": (lambda w, x: w.assign_sub(w * 0.5), [1.5, -2]),
    "mask": (lambda w, x: w.assign(w * [1, 0]), [3, 0]),
    "rows": (lambda w, x: tf.scatter_update(w, [1], tf.gather(w, [1]) * 2), [3, -8]),
    "reset": (lambda w, x: w.assign(x * 8), [8, 8]),
    "clip in a branch": (in_branch(lambda w, x: w.assign(tf.clip_by_value(w, -1, 1))), [1, -1]),
}


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("step", [dense_step, sparse_step])
@pytest.mark.parametrize("kind", ASSIGNMENTS)
def test_an_assignment_goes_before_the_optimizer_and_both_count(session, kind, step, use_resource):
    w, x = tf.Variable([3.0, -4.0], use_resource=use_resource), tf.placeholder(tf.float32, [2])
    assignment, assigned = ASSIGNMENTS[kind]
    fetches = [step(w, x), assignment(w, x), w]
    session.run(w.initializer)
    np.testing.assert_array_equal(session.run(fetches, {x: [1, 1]})[2], np.multiply(assigned, 0.75))


def test_the_loss_is_from_between_the_assignment_and_the_step(session):
    w = tf.Variable(4.0)
    loss = tf.square(w)
    session.run(w.initializer)
    assert session.run([descend(loss), w.assign(w / 2), loss, w])[2:] == [4, 1.5]


def test_every_increment_of_the_step_counter_counts(session):
    w, count = tf.Variable(1.0), tf.train.create_global_step()
    step = [descend(w * w, global_step=count), count.assign(count + 1), count.assign(count + 1), count.assign_add(1)]
    session.run(tf.global_variables_initializer())
    session.run(step)
    assert session.run(count) == 4


def test_a_loop_orders_the_writes_of_each_turn(session):
    w, x = tf.Variable([4.0, 8.0]), tf.constant([1.0, 1.0])

    def turn(i):
        with tf.control_dependencies([dense_step(w, x), w.assign(w * 0.5)]):
            return i + 1

    loop = tf.while_loop(lambda i: i < 2, turn, [0])
    session.run(w.initializer)
    np.testing.assert_array_equal(session.run([loop, w])[1], np.multiply([4, 8], 0.375**2))


def test_a_normalization_that_is_used_twice_moves_its_averages_twice(session):
    layer = tf.layers.BatchNormalization(momentum=0.5)
    for value in (4.0, 8.0):
        layer(tf.fill([2, 1], value), training=True)
    session.run(tf.global_variables_initializer())
    session.run(layer.updates)
    assert session.run(layer.moving_mean) == 5


@pytest.mark.parametrize("shares_optimizer", [False, True])
def test_two_steps_on_one_forward_pass_take_their_gradients_at_the_same_point(tier, shares_optimizer):
    """Their step counter and Adam's powers have two writes each, which must not put one step between two passes."""
    a, b, count = tf.Variable(2.0), tf.Variable(3.0), tf.train.create_global_step()
    product = a * b
    first = tf.train.AdamOptimizer(1.0)
    second = first if shares_optimizer else tf.train.AdamOptimizer(1.0)
    steps = [first.minimize(tf.square(product), count, [b]), second.minimize(tf.square(product), count, [a])]
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(steps)
        np.testing.assert_allclose(session.run([second.get_slot(a, "m"), count]), [0.1 * 2 * 6 * 3, 2], 1e-6)


def test_many_unordered_increments_all_count():
    count = tf.Variable(0)
    with tf.Session() as session:
        session.run(count.initializer)
        assert session.run([count, [count.assign(count + 1) for _ in range(1000)]])[0] == 1000


WRITES = [
    lambda v, k: v.assign(v * k + 1),
    lambda v, k: v.assign(tf.minimum(v, k)),
    lambda v, k: v.assign([k, -k]),
    lambda v, k: v.assign_add([k, 1]),
    lambda v, k: v.assign_sub(v * v / 8 - k),
    lambda v, k: tf.scatter_add(v, [1], v[:1] * k),
    lambda v, k: tf.scatter_update(v, [0], v[1:] + k),
    lambda v, k: descend(tf.reduce_sum(tf.square(v - k))),
    lambda v, k: descend(tf.reduce_sum(tf.square(tf.gather(v, [1, 1]) - k))),
    lambda v, k: tf.train.MomentumOptimizer(0.25, 0.5).minimize(tf.reduce_sum(v * v * k)),
    lambda v, k: tf.cond(v[0] > 0, lambda: v.assign(v - k), lambda: v.assign_add(v * k)),
    lambda v, k: tf.while_loop(lambda i: i < 2, lambda i: tf.tuple([i + 1, v.assign(v * 2 - k)])[0], [0]),
    lambda v, k: v.assign(tf.py_func(lambda x: x * 3 - k, [v], v.dtype.base_dtype)),
]


@settings(max_examples=int(os.environ.get("RANDOM_GRAPHS", 40)))
@given(
    st.lists(st.tuples(st.sampled_from(WRITES), st.integers(0, 1), st.integers(2, 5)), min_size=2, max_size=5),
    st.booleans(),
    st.sampled_from(["never", "always"]),
)
def test_random_writes_give_the_result_of_some_serial_order(program, use_resource, tier):
    with tf.Graph().as_default(), pytest.MonkeyPatch.context() as patch:
        variables = [tf.Variable(np.array([1.0, 2.0]) * k, use_resource=use_resource) for k in (1, -3)]
        writes = [write(variables[place], float(k)) for write, place, k in program]
        start = tf.global_variables_initializer()

        def outcome(session, runs):
            for fetches in (start, *runs):
                session.run(fetches)
            return session.run(variables)

        patch.setenv("RTENSOR_JIT", tier)
        together = outcome(tf.Session(), [writes])
        patch.setenv("RTENSOR_JIT", "never")
        serial = tf.Session()
        assert any(np.allclose(together, outcome(serial, order), 1e-12) for order in itertools.permutations(writes))


@pytest.mark.parametrize(
    "read", [tf.identity, tf.convert_to_tensor, tf.stop_gradient, tf.Variable.value, tf.Variable.read_value]
)
def test_a_read_of_a_resource_variable_is_a_snapshot(session, read):
    w = tf.Variable([2.0, 4.0], use_resource=True)
    old = read(w)
    with tf.control_dependencies([old]):
        step = dense_step(w, 1.0)
    with tf.control_dependencies([step]):
        change = w - old
    session.run(w.initializer)
    np.testing.assert_array_equal(session.run([change, old]), [[-0.5, -1], [2, 4]])


def test_so_is_a_read_of_the_result_of_its_update(session):
    w = tf.Variable(1, use_resource=True)
    first = tf.identity(w.assign_add(1))
    with tf.control_dependencies([first]):
        second = tf.assign_add(w.assign_add(10), 100)
    session.run(w.initializer)
    assert session.run([first, second]) == [2, 112]


def test_the_gradient_of_a_resource_table_stays_sparse():
    table = tf.Variable(np.ones((5, 2)), use_resource=True)
    [gradient] = tf.gradients(tf.nn.embedding_lookup(table, [3]) + tf.gather(table, [1]), table)
    assert isinstance(gradient, tf.IndexedSlices)


@pytest.mark.parametrize(("use_resource", "expected"), [(True, 1), (False, 2)])
def test_an_imported_variable_is_read_as_the_exported_one_was(use_resource, expected):
    tf.square(tf.Variable(1, use_resource=use_resource))
    exported = tf.train.export_meta_graph()
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph(exported)
        [w] = tf.global_variables()
        old = tf.identity(w)
        with tf.control_dependencies([old]), tf.control_dependencies([w.assign_add(1)]):
            later = old + 0
        session.run(w.initializer)
        assert session.run(later) == expected
