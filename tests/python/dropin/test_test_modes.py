"""The helpers that the test suites of libraries import."""

import unittest

import numpy as np
import pytest

import rtensor as tf
from rtensor._dropin.internals import gradient_checks
from rtensor.test import modes


def test_a_decorated_class_runs_each_test_in_both_modes():
    seen = []

    @modes.run_all_in_graph_and_eager_modes
    class Case(tf.test.TestCase):
        def setUp(self):
            super().setUp()
            self.x = tf.constant([1.0, 2.0], tf.float64)

        def test_gradients(self):
            exact, rough = gradient_checks.compute_gradient(lambda x, y: x * x * y, [self.x, np.float64(3)])
            self.assertAllClose(exact, [[[6, 0], [0, 12]], [[1, 4]]])
            seen.append((tf.executing_eagerly(), gradient_checks.max_error(exact, rough) < 1e-9))

        @modes.run_v2_only
        def test_skip_eager(self):
            seen.append("never")

    result = unittest.defaultTestLoader.loadTestsFromTestCase(Case).run(unittest.TestResult())
    assert (result.errors, result.failures, seen) == ([], [], [(False, True), (True, True)])
    assert not tf.executing_eagerly()


def test_a_benchmark_runs_its_op_and_reports(capsys):
    count, session = tf.Variable(0), tf.Session()
    session.run(count.initializer)
    result = tf.test.Benchmark().run_op_benchmark(session, count.assign_add(1), min_iters=3, name="adding")
    assert (session.run(count), result["iters"]) == (5, 3)
    assert capsys.readouterr().out.startswith("adding: iters=3 wall_time=")


def test_rewiring_refuses_what_would_give_a_wrong_value():
    editor, early, known = tf.contrib.graph_editor, tf.placeholder(tf.float32), tf.constant(1.0)
    result, late = early + known, tf.placeholder(tf.float32)
    with pytest.raises(NotImplementedError, match="must be an earlier op"):
        editor.reroute_ts(late, early)
    with pytest.raises(NotImplementedError, match="built on the value"):
        editor.reroute_ts(early, known)
    assert result.op.inputs == (early, known)
