"""Optimisers, schedules, the global step and moving averages in eager mode."""

import numpy as np
import pytest

import rtensor as tf
from reference import harness, rules_optimizers, rules_schedules
from support.recordings import assert_same, recording

pytestmark = pytest.mark.usefixtures("eager")

OPTIMIZERS = [
    name for name, seen in recording("rules_optimizers").items() if "values" in seen and name != "a_users_subclass"
]


def five_eager_steps(tf, optimizer, dtype="float32", sparse=True):
    variables = rules_optimizers._model(tf, dtype)
    for rows in rules_optimizers.BATCHES:
        assert optimizer.minimize(lambda rows=rows: rules_optimizers._loss(tf, *variables, rows, sparse)) is None
    return [variable.numpy() for variable in variables]


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_steps_are_those_recorded_from_a_graph(monkeypatch, name):
    monkeypatch.setattr(rules_optimizers, "_five_steps", five_eager_steps)
    expected = [pair["tuple"][1] for pair in recording("rules_optimizers")[name]["values"][:3]]
    assert_same(harness.encode(getattr(rules_optimizers, name)(tf)), expected)


@pytest.mark.parametrize("name", ["decays_by_periods", "polynomial", "cosines"])
def test_a_schedule_is_a_function_that_follows_the_step(monkeypatch, name):
    def rates(tf, schedule, *arguments):
        step = tf.Variable(0)
        rate = schedule(0.5, step, *arguments)
        return np.array([(step.assign(count), rate().numpy())[1] for count in rules_schedules.STEPS])

    monkeypatch.setattr(rules_schedules, "_rates", rates)
    assert_same(harness.encode(getattr(rules_schedules, name)(tf)), recording("rules_schedules")[name])


def test_taped_gradients_with_a_schedule_and_the_global_step():
    w, step = tf.Variable(0.0), tf.train.get_or_create_global_step()
    optimizer = tf.train.GradientDescentOptimizer(tf.train.piecewise_constant(step, [1], [1.0, 0.25]))
    for _ in range(3):
        with tf.GradientTape() as tape:
            loss = -w
        assert optimizer.apply_gradients([(tape.gradient(loss, w), w)], tf.train.get_or_create_global_step()) is None
    assert (w.numpy(), tf.train.global_step(None, step)) == (2.25, 3)
    assert tf.get_collection(tf.GraphKeys.TRAIN_OP) == []


def test_compute_gradients_finds_the_variables_that_the_loss_reads():
    w, fixed, unused = tf.Variable(3.0), tf.Variable(2.0, trainable=False), tf.Variable(1.0)
    compute = tf.train.AdamOptimizer().compute_gradients
    [(slope, variable)] = compute(lambda: w * fixed, grad_loss=tf.constant(10.0))
    assert (slope.numpy(), variable) == (20, w)
    (slope, _), nothing = compute(lambda: w * fixed, [fixed, unused])
    assert (slope.numpy(), nothing) == (3, (None, unused))
    with pytest.raises(RuntimeError, match="should be a function"):
        compute(w * fixed)
    with pytest.raises(ValueError, match="return nothing"):
        compute(lambda: None)


def test_variables_of_one_name_have_their_own_slots():
    tf.enable_v2_behavior()  # `==` is now elementwise
    a, b, optimizer = tf.Variable([1.0, 1.0]), tf.Variable([1.0, 1.0]), tf.train.AdamOptimizer(beta1=0.5)
    optimizer.apply_gradients([([2.0, 4.0], a), ([6.0, 8.0], b)])
    assert [optimizer.get_slot(x, "m").numpy().tolist() for x in (a, b)] == [[1, 2], [3, 4]]
    assert len(optimizer.variables()) == 6
    with tf.Graph().as_default():
        assert optimizer.variables() == []


def test_a_subclass_written_for_resource_variables():
    class Halving(tf.train.Optimizer):
        def _resource_apply_dense(self, grad, handle):
            return handle.assign_sub(grad / 2)

        def _resource_apply_sparse(self, grad, handle, indices):
            return tf.scatter_update(handle, indices, grad / 2)

    w, table = tf.Variable(3.0, constraint=lambda x: tf.maximum(x, 2.5)), tf.Variable([7.0, 7.0])
    Halving(False, "Halving").minimize(lambda: w * tf.gather(table, [1, 1]))
    assert (w.numpy(), table.numpy().tolist()) == (2.5, [7, 3])


def test_a_moving_average_starts_at_the_current_value():
    w, average = tf.Variable(1.0), tf.train.ExponentialMovingAverage(0.75)
    w.assign(4.0)
    assert average.apply([w]) is None
    w.assign(8.0)
    average.apply([w])
    assert average.average(w).numpy() == 5
    with pytest.raises(TypeError, match="only variables"):
        average.apply([tf.constant(1.0)])


def test_a_rate_of_zero_is_refused_and_changes_nothing():
    w = tf.Variable(1.0)
    with pytest.raises(tf.errors.InvalidArgumentError, match="learning_rate must be positive"):
        tf.train.ProximalAdagradOptimizer(0.0, l1_regularization_strength=1.0).minimize(lambda: w * w)
    assert w.numpy() == 1
