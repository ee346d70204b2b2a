"""`tf.test.TestCase`."""

import unittest

import numpy as np
import pytest

import rtensor as tf


@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        ("assertAllEqual", [[1, 2]], [[[1, 2]]]),
        ("assertNotAllEqual", [[1, 3]], [[1, 2]]),
        ("assertAllClose", [[1, 2.0000001]], [[1, 2.001]]),
        ("assertNotAllClose", [[1, 2.001]], [[1, 2.0000001]]),
        ("assertArrayNear", [[1, 2.1], 0.2], [[1, 2.1], 0.05]),
        ("assertAllGreater", [0], [1]),
        ("assertAllInRange", [1, 2], [1, 2, False, True]),
        ("assertAllInSet", [[1, 2, 3]], [[1]]),
        ("assertDTypeEqual", [np.float32], [np.int32]),
    ],
)
def test_a_test_case_tells_right_from_wrong(check, right, wrong):
    def outcome(arguments):
        class Case(tf.test.TestCase):
            def runTest(self):
                variable = tf.Variable([1.0, 2.0])
                with self.test_session():
                    variable.initializer.run()
                getattr(self, check)(variable, *arguments)

        Case().run(result := unittest.TestResult())
        return len(result.errors), len(result.failures)

    assert (outcome(right), outcome(wrong)) == ((0, 0), (0, 1))


@pytest.mark.parametrize("check", ["assertAllEqual", "assertAllClose", "assertAllCloseAccordingToType"])
@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: [[1, 2], [3]], id="lists"),
        pytest.param(lambda: (np.array([1, 2]), [3]), id="an array"),
        pytest.param(lambda: [tf.constant([1, 2]), tf.constant([3])], id="tensors"),
        pytest.param(lambda: np.array([[1, 2], [3]], object), id="objects"),
        pytest.param(lambda: tf.ragged.constant([[1, 2], [3]]), id="ragged"),
    ],
)
def test_assertions_take_lists_of_unequal_shapes(check, make):
    case = tf.test.TestCase("evaluate")
    compare = getattr(case, check)
    compare(make(), [[1, 2], [3]])
    compare({"a": [[1, 2], [3]], "b": 1}, {"b": 1, "a": make()})
    for other in (
        [[1, 2], [4]],
        [[1], [2, 3]],
        [[1, 2], [3], []],
        [[1, 2], [3, 3]],
        [[1, 2], 3],
        {0: [1, 2], 1: [3]},
        1,
    ):
        with pytest.raises(AssertionError):
            compare(make(), other)
    case.doCleanups()


def test_only_a_session_for_the_default_graph_is_reused():
    case, graph = tf.test.TestCase("evaluate"), tf.Graph()
    with case.test_session() as first, case.test_session() as second:
        assert first is second
    with case.test_session(graph) as first, case.test_session(graph) as second:
        assert first is not second
    case.doCleanups()
