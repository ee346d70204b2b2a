"""Training, where there is nothing to record: how it is computed, and what TensorFlow gets wrong or refuses."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rtensor as tf


@pytest.mark.parametrize(
    ("function", "rows", "updates", "complaint"),
    [
        (tf.scatter_update, [0, 3], [5, 5], r"indices\[1\] = 3, which is not in \[0, 3\)"),
        (tf.scatter_mul, [0, -1], [5, 5], r"indices\[1\] = -1"),
        (tf.scatter_nd_add, [[0], [3]], [5, 5], r"= 3, which is not in \[0, 3\)"),
        (tf.scatter_div, [1, 2], [2, 0], "division by zero"),
    ],
)
def test_a_refused_scatter_changes_no_row(session, function, rows, updates, complaint):
    variable = tf.Variable([1, 2, 3])
    session.run(variable.initializer)
    with pytest.raises(tf.errors.InvalidArgumentError, match=complaint):
        session.run(function(variable, rows, updates))
    assert session.run(variable).tolist() == [1, 2, 3]


def test_a_sparse_step_leaves_earlier_reads_alone(session):
    table = tf.Variable([[1.0], [2.0]])
    train = tf.train.MomentumOptimizer(1.0, 0.5).minimize(tf.gather(table, [1]))
    doubled = table * 2
    session.run(tf.global_variables_initializer())
    assert [x.tolist() for x in session.run([train, doubled, table])[1:]] == [[[2], [4]], [[1], [1]]]


def test_float64_works_with_plain_numbers(session):
    w = tf.Variable(np.float64([3, -0.25]))
    rate = tf.train.cosine_decay(np.float64(1), 1, 2)
    train = tf.train.ProximalGradientDescentOptimizer(rate, 1.0).apply_gradients([(np.float64([2, 0]), w)])
    session.run(w.initializer)
    session.run(train)
    np.testing.assert_allclose(session.run(w), [1.5, 0])


@pytest.mark.parametrize(
    ("build", "error", "complaint"),
    [
        (lambda: tf.train.piecewise_constant(1, [5, 2], [1, 2, 3]), ValueError, "increasing order"),
        (lambda: tf.train.exponential_decay(1, 1, 2, 0.5), TypeError, "must be a float"),
    ],
)
def test_settings_that_cannot_work_are_refused_at_once(build, error, complaint):
    with pytest.raises(error, match=complaint):
        build()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rows", [slice(None), [0, 1]], ids=["dense", "sparse"])
@pytest.mark.parametrize("make_optimizer", [
    lambda: tf.train.AdamOptimizer(),
    lambda: tf.train.MomentumOptimizer(0.1, 0.9),
    lambda: tf.train.RMSPropOptimizer(0.1, momentum=0.9, centered=True),
    lambda: tf.train.AdadeltaOptimizer(),
], ids=["Adam", "Momentum", "RMSProp", "Adadelta"])  # fmt: skip
def test_averages_decay_to_zero_and_not_to_subnormal_numbers(session, make_optimizer, rows, dtype):
    w, optimizer, least = tf.Variable(np.ones(2, dtype)), make_optimizer(), np.finfo(dtype).smallest_normal
    train = optimizer.minimize(0 * (tf.gather(w, rows) if isinstance(rows, list) else w))
    slots = [optimizer.get_slot(w, name) for name in optimizer.get_slot_names()]
    session.run(tf.global_variables_initializer())
    session.run([slot.assign(dtype([least, 2 * least])) for slot in slots])
    session.run(train)
    assert [(first, second > least) for first, second in session.run(slots)] == [(0, True)] * len(slots)


def test_only_files_need_protobuf():
    script = """
import sys, rtensor as tf
tf.train.AdamOptimizer().minimize(tf.Variable(1.0))
assert "google.protobuf" not in sys.modules
assert tf.train.Saver and "google.protobuf" in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(tf.__file__).parents[1])


def test_a_supervisor_starts_the_queues_before_the_services_that_read_them():
    class Reading(tf.train.Supervisor):
        def start_standard_services(self, sess):
            self.first = sess.run(item)

    item = tf.train.range_input_producer(3, shuffle=False).dequeue()
    supervisor = Reading()
    with supervisor.managed_session():
        assert supervisor.first == 0
