"""Threads that share a session get the results of one."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import rtensor as tf
from rtensor._engine.passes.graph import PlanGraph


def test_eight_threads_train_to_the_same_bits_as_one(session):
    x = tf.placeholder(tf.float32, [None, 200])
    step = tf.train.AdamOptimizer().minimize(tf.layers.dense(x, 100, tf.tanh, kernel_initializer=tf.zeros_initializer))
    start, ends = tf.global_variables_initializer(), []
    for threads in (1, 8):
        session.run(start)
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(session.run, [step] * 40, [{x: np.eye(100, 200)}] * 40))
        ends.append(session.run(tf.global_variables()))
    np.testing.assert_equal(*ends)


def test_threads_share_a_session_and_its_scratch_memory(session):
    x, count = tf.placeholder(tf.float64, [400, 400]), tf.Variable(0)
    total, step = tf.reduce_sum(tf.transpose(x + 1) * tf.reduce_max(x, 0)), count.assign_add(1).op
    session.run(count.initializer)

    def work(number):
        session.run(step)
        return session.run(total, {x: np.full((400, 400), number)})

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(200))) == [160_000 * number * (number + 1) for number in range(200)]
    assert session.run(count) == 200


def test_other_threads_keep_the_garbage_collector_while_a_run_is_planned(session, monkeypatch):
    states, rewrite = [], PlanGraph.rewrite
    monkeypatch.setattr(PlanGraph, "rewrite", lambda *given: states.append(gc.isenabled()) or rewrite(*given))
    assert session.run(tf.constant(1) + 1) == 2
    assert set(states) == {True}
