"""Memory stays flat, and costs grow as the job does. `benchmarks/endurance.py` measures the same at full length."""

import gc
import sys

import numpy as np
import pytest

import rtensor as tf
from rtensor._engine.compiler.cpu import machine
from support.measures import peak_bytes, python_calls


def test_runs_leave_nothing_behind(session):
    x, w = tf.placeholder(tf.float32, [None]), tf.Variable([1.0])
    loss = tf.reduce_sum(tf.cond(x[0] > 0, lambda: x * w, lambda: -x))
    step, blocks = [loss, tf.train.AdamOptimizer().minimize(loss)], []
    session.run(tf.global_variables_initializer())
    for _ in range(2):
        for _ in range(1000):
            session.run(step, {x: [1, 2]})
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    assert blocks[1] - blocks[0] < 500


def test_ever_new_shapes_leave_nothing_behind(session):
    x = tf.placeholder(tf.float32, [None])
    total, blocks = tf.reduce_sum(x * x), []
    for start in (2, 202):
        for size in range(start, start + 200):
            assert session.run(total, {x: np.ones(size)}) == size
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    assert blocks[1] - blocks[0] < 1000


def test_machine_code_lasts_just_as_long_as_a_plan_needs_it(monkeypatch):
    monkeypatch.setenv("RTENSOR_JIT", "always")
    monkeypatch.setattr(machine, "LIBRARY_SIZE", 1)
    x, sessions = tf.placeholder(tf.uint16, [3]), [tf.Session() for _ in range(3)]
    results = [(x * x - x) * (x + x), (x * x + x) * (x - 1), (x * x * x) - (x + 1)]
    for _ in range(2):
        found = [session.run(y, {x: [2, 2, 2]})[0] for session, y in zip(sessions, results, strict=True)]
        assert found == [8, 6, 5]
        gc.collect()
    loaded = len(machine._libraries)
    sessions[0].close()
    gc.collect()
    assert len(machine._libraries) == loaded - 1


def train(layers, rows):
    with tf.Graph().as_default(), tf.Session() as session:
        hidden = x = tf.placeholder(tf.float32, [None, 16])
        for _ in range(layers):
            hidden = tf.tanh(hidden @ tf.Variable(tf.ones([16, 16])))
        step = tf.train.AdamOptimizer().minimize(hidden)
        session.run(tf.global_variables_initializer())
        session.run(step, {x: np.ones((rows, 16), np.float32)})


def update_after_updates(variables):
    """As moving averages of the weights are, after a step of training."""
    with tf.Graph().as_default(), tf.Session() as session:
        texts = [tf.Variable("") for _ in range(variables)]
        with tf.control_dependencies([tf.global_variables_initializer()]):
            session.run([tf.assign(text, "once more").op for text in texts])


def save_and_restore(variables, size, folder):
    with tf.Graph().as_default(), tf.Session() as session:
        saver = tf.train.Saver([tf.Variable(tf.ones([size])) for _ in range(variables)])
        session.run(tf.global_variables_initializer())
        saver.restore(session, saver.save(session, folder / "model"))


@pytest.mark.parametrize(
    ("job", "measure"),
    [
        pytest.param(lambda times, _: train(4 * times, 8), python_calls, id="layers"),
        pytest.param(lambda times, _: train(2, 10_000 * times), peak_bytes, id="rows"),
        pytest.param(lambda times, _: update_after_updates(50 * times), peak_bytes, id="ordered updates"),
        pytest.param(lambda times, folder: save_and_restore(10 * times, 2, folder), python_calls, id="variables"),
        pytest.param(lambda times, folder: save_and_restore(2, 200_000 * times, folder), peak_bytes, id="weights"),
    ],
)
def test_ten_times_the_job_costs_ten_times_as_much(tier, tmp_path, job, measure):
    _, usual, grown = (measure(lambda times=times: job(times, tmp_path)) for times in (1, 1, 10))
    assert grown < 11.5 * usual
