"""What sessions promise beyond TensorFlow's recorded behaviour: messages, threads, scale, and one order of events."""

import inspect
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import rtensor as tf
from rtensor._engine.core.dtypes import TABLE
from support.paths import ROOT


def made_here(tensor):
    return tensor, f"{Path(__file__).name}, line {inspect.currentframe().f_back.f_lineno}"


@pytest.mark.parametrize(
    ("feed", "kind", "words"),
    [
        (None, tf.errors.InvalidArgumentError, ["Placeholder 'x'", "float32", "[?, 2]"]),
        ([1, 2], ValueError, ["Placeholder 'x'", "(2,)", "(?, 2)"]),
        ([["one", "two"]], ValueError, ["Placeholder 'x'", "float32", "'one'"]),
        ([[1, 2], [3]], ValueError, ["Placeholder 'x'", "inhomogeneous"]),
        ({"a": 1}, TypeError, ["Placeholder 'x'", "dict"]),
    ],
)
def test_a_bad_feed_is_named_and_changes_nothing(session, feed, kind, words):
    x, place = made_here(tf.placeholder(tf.float32, [None, 2], "x"))
    steps = tf.Variable(0)
    fetches = [steps.assign_add(1), x * 2]
    session.run(steps.initializer)
    with pytest.raises(kind) as caught:
        session.run(fetches, None if feed is None else {x: feed})
    assert [word for word in [*words, place] if word not in str(caught.value)] == []
    assert session.run(fetches, {x: [[1, 2]]})[0] == 1


def test_an_op_that_fails_in_a_run_is_named_and_nothing_changes(session):
    x, steps = tf.placeholder(tf.float32), tf.Variable(0)
    update = steps.assign_add(1)
    product, place = made_here(tf.matmul(x, x, name="square"))
    session.run(steps.initializer)
    with pytest.raises(tf.errors.InvalidArgumentError, match=rf"(?s)'square' .*\[2, 3\].*{place}") as caught:
        session.run([update, product], {x: np.ones((2, 3))})
    assert (caught.value.op, session.run(steps)) == (product.op, 0)


def test_mistakes_in_building_name_the_op_the_values_and_the_line():
    x = tf.placeholder(tf.float32, [None, 784])
    with pytest.raises(ValueError, match=r"(?s)MatMul .*\[\?, 784\] by \[256, 784\].*test_sessions.py.*transpose_b"):
        tf.matmul(x, tf.zeros([256, 784]))
    with pytest.raises(TypeError, match=r"(?s)AddV2 'add' got int32 .*float32.*test_sessions.py.*tf.cast"):
        x + tf.constant(1)


def test_variables_graphs_and_sessions_that_are_not_ready(session):
    v, place = made_here(tf.Variable(1.0, name="weight"))
    with pytest.raises(tf.errors.FailedPreconditionError, match=rf"(?s){place}.*uninitialized value weight"):
        session.run(v + 1)
    with tf.Graph().as_default():
        stranger, place = made_here(tf.constant(1, name="stranger"))
    with pytest.raises(ValueError, match=rf"(?s)'stranger' is not an element of this graph.*{place}"):
        session.run(stranger)
    session.run(v.initializer)
    assert session.run(v + 1) == 2
    session.close()
    with pytest.raises(RuntimeError, match="closed Session"):
        session.run(v)


def test_threads_lose_no_update_and_get_their_own_results(session):
    x, total = tf.placeholder(tf.float64, [300, 300]), tf.Variable(np.zeros(300))
    product, update = tf.matmul(x, x), total.assign_add(np.ones(300))
    session.run(total.initializer)

    def work(number):
        feed = {x: np.full((300, 300), number, np.float64)}
        return all((session.run(product, feed) == 300 * number**2).all() and session.run(update)[0] for _ in range(25))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(8)))
    np.testing.assert_array_equal(session.run(total), np.full(300, 200.0))


def test_a_chain_deeper_than_the_stack_runs_and_has_a_gradient(session):
    y = x = tf.placeholder(tf.float64, [2])
    for _ in range(depth := 3 * sys.getrecursionlimit()):
        y = y + x
    np.testing.assert_array_equal(session.run([y, *tf.gradients(y, x)], {x: [1, 1]}), np.full((2, 2), depth + 1.0))


def test_the_loss_is_from_before_the_step_and_the_variable_from_after(session):
    w = tf.Variable(3.0)
    loss = tf.square(w)
    step = tf.train.GradientDescentOptimizer(0.25).minimize(loss)
    session.run(w.initializer)
    assert session.run([step, loss, w]) == [None, 9, 1.5]


def test_a_fetched_feed_is_a_copy(session):
    x, given = tf.placeholder(tf.float64, [2]), np.ones(2)
    assert not any(np.shares_memory(result, given) for result in session.run([x, x[::-1], x * 1], {x: given}))


@pytest.mark.parametrize(
    ("function", "value", "expected"),
    [
        pytest.param(tf.reduce_mean, np.uint8([200, 250]), np.uint8(225), id="a mean of bytes does not wrap"),
        pytest.param(tf.reduce_max, np.float32([1, np.nan]), np.float32("nan"), id="max keeps NaN"),
        pytest.param(lambda x: tf.maximum(0.0, x), np.float32("nan"), np.float32("nan"), id="so does maximum"),
        pytest.param(lambda x: (x + 1e8) - 1e8, np.float32(1), np.float32(0), id="nothing is regrouped"),
        pytest.param(lambda x: x / 4, np.float32(2**-126), np.float32(2**-128), id="subnormal numbers stay"),
    ],
)
def test_accidents_of_tensorflow_are_not_copied(session, function, value, expected):
    x = tf.placeholder(value.dtype, value.shape)
    np.testing.assert_array_equal(session.run(function(x), {x: value}), expected, strict=True)


def test_integers_are_never_bent_to_fit(session):
    with pytest.raises(ValueError, match="40000 is out of range for int16"):
        tf.constant(40000, tf.int16)
    with pytest.raises(TypeError, match="Expected int32"):
        tf.constant([1, 2]) * np.array([0.5, 1])
    with pytest.raises(tf.errors.InvalidArgumentError, match="division by zero"):
        session.run(tf.truncatediv(1, 0))


def test_the_manual_lists_the_dtype_table():
    manual = (ROOT / "docs" / "dtypes.md").read_text()
    rows = [re.findall(r"\w+", line) for line in manual.splitlines() if line.startswith("| `")]
    assert rows == [[dtype.name, *dtype._aliases, dtype._numpy.name, dtype._r_type] for dtype in TABLE]
