"""Graphs that could mislead a pass."""

import numpy as np
import pytest

import rtensor as tf
from reference.harness import complexes
from rtensor._engine.compiler.cpu import machine


def test_a_folded_broadcast_is_not_looked_behind(session):
    x, row = tf.placeholder(tf.float32, [None, 100]), np.arange(100, dtype=np.float32)
    y = x * tf.broadcast_to(row, [1, 100])
    np.testing.assert_array_equal(session.run(y, {x: np.ones((3, 100))}), [row] * 3)


@pytest.mark.parametrize("is_fed", [False, True])
@pytest.mark.parametrize(("start", "end"), [((0, 7), (0, 7)), ((5, 0), (6, 6)), ((0, 0), (3, 3))])
def test_a_counter_that_the_condition_sees_only_from_the_second_turn(session, is_fed, start, end):
    second = tf.placeholder(tf.int32, []) if is_fed else tf.constant(start[1])
    ends = tf.while_loop(lambda i, j: j < 3, lambda i, j: (i + 1,) * 2, (start[0], second))
    assert session.run(ends, {second: start[1]} if is_fed else {}) == end


@pytest.mark.parametrize("adjoints", [(False, False), (True, False), (False, True), (True, True)])
def test_a_complex_sparse_product_has_the_gradients_of_a_dense_one(adjoints):
    values, b, upstream = (tf.constant(complexes(*dims, seed=n)) for n, dims in enumerate([(4,), (2, 2), (2, 2)]))
    sparse = tf.sparse.matmul(tf.SparseTensor([[0, 0], [0, 1], [1, 0], [1, 1]], values, [2, 2]), b, *adjoints)
    dense = tf.matmul(tf.reshape(values, [2, 2]), b, False, False, *adjoints)
    found, expected = tf.Session().run([[y, *tf.gradients(y, [values, b], upstream)] for y in (sparse, dense)])
    for pair in zip(found, expected, strict=True):
        np.testing.assert_allclose(*pair, rtol=1e-5)


def reading_in_a_loop(array):
    return tf.while_loop(lambda i, _: i < 2, lambda i, _: (i + 1, array.read(i)), (0, array.read(2)))[1]


@pytest.mark.parametrize("size", [2, 100])
@pytest.mark.parametrize("read", [lambda array: array.read(0), tf.TensorArray.stack, reading_in_a_loop])
def test_a_gap_has_a_shape_only_once_an_item_is_written(session, size, read):
    turns, blank = tf.placeholder(tf.int32, []), tf.TensorArray(tf.float32, 3, infer_shape=False)
    _, array = tf.while_loop(lambda i, _: i < turns, lambda i, a: (i + 1, a.write(2 - i, tf.ones(size))), (0, blank))
    result = read(array)
    np.testing.assert_array_equal(np.atleast_2d(session.run(result, {turns: 1}))[0], np.zeros(size))
    with pytest.raises(tf.errors.InvalidArgumentError, match="none has been written"):
        session.run(result, {turns: 0})


def test_a_long_sum_makes_no_long_kernel(monkeypatch):
    monkeypatch.setenv("RTENSOR_JIT", "always")
    load, texts = machine.load, []
    monkeypatch.setattr(machine, "load", lambda text: texts.append(text) or load(text))
    longest, x = [], tf.placeholder(tf.float32, [4])
    for count in (200, 600):
        total = tf.add_n([x * float(factor) for factor in range(count)])
        assert tf.Session().run(total, {x: np.ones(4)}).tolist() == [sum(range(count))] * 4
        longest.append(max(map(len, texts)))
    assert longest[1] < 1.5 * longest[0]


def test_a_loop_hands_on_the_old_value_of_a_variable_when_its_code_declines(session):
    v, turns, x = tf.Variable([1, 2]), tf.placeholder(tf.int32, []), tf.placeholder(tf.float32, [])
    old = tf.while_loop(lambda i, y: i < turns, lambda i, y: (i + 1, y + 1), (0, v.value()))[1]
    session.run(v.initializer)
    found = session.run([old, v.assign_add([5, 5]), tf.cast(x, tf.int32)], {turns: 0, x: 1e20})
    np.testing.assert_array_equal(found[:2], [[1, 2], [6, 7]])


def test_assignments_beside_an_update_read_the_values_from_before(session):
    a, b, c, d = variables = [tf.Variable(np.arange(4.0).reshape(2, 2) * 10**power) for power in range(4)]
    step = [a.assign(b), b.assign(a + 0), c.assign(tf.transpose(c)), d.assign_add(a), b[::-1]]
    session.run(tf.global_variables_initializer())
    old = session.run(variables)
    np.testing.assert_array_equal(session.run(step), [old[1], old[0], old[2].T, old[3] + old[0], old[1][::-1]])
    np.testing.assert_array_equal(session.run(variables), [old[1], old[0], old[2].T, old[3] + old[0]])


@pytest.mark.parametrize("change", [lambda v: v.assign_add([5.0, 0]), lambda v: tf.scatter_add(v, [0], [5.0])])
def test_an_update_in_place_spares_a_read_that_allows_for_no_value(session, change):
    v, is_on = tf.Variable([1.0, 2.0]), tf.placeholder_with_default(True, [])
    fetches, feed = [tf.cond(is_on, lambda: tf.identity(v), lambda: -v), change(v).op], {is_on: True}
    with pytest.raises(tf.errors.FailedPreconditionError):
        session.run(fetches, feed)
    session.run(v.initializer)
    assert session.run(fetches, feed)[0].tolist() == [1, 2]
    assert session.run([v.initialized_value(), change(v).op])[0].tolist() == [6, 2]


def test_a_tile_of_high_rank(session):
    x = tf.placeholder(tf.float32, [2, *[1] * 38, 2])
    tiled = session.run(tf.tile(x, [1, 2, *[1] * 37, 2]), {x: np.arange(4).reshape(x.shape)})
    assert tiled.squeeze().tolist() == [[[0, 1, 0, 1]] * 2, [[2, 3, 2, 3]] * 2]


@pytest.mark.parametrize(
    "build",
    [
        lambda x: (tf.broadcast_to(x, [10**7, 10**7]) + 1)[3, :4],
        lambda x: tf.reshape(tf.broadcast_to(x * [1, 2], [10**7, 10**7, 2]), [-1])[:4] + 1,
        lambda x: tf.tile(tf.reshape(x, [1, 1]), [10**7, 10**7])[3, :4],
    ],
)
def test_a_part_of_terabytes_is_refused_in_the_usual_way(session, build):
    x = tf.placeholder(tf.float32, [])
    with pytest.raises(tf.errors.ResourceExhaustedError, match="10000000, 10000000"):
        session.run(build(x), {x: 1})


@pytest.mark.parametrize("turns", [0, 3])
def test_a_loop_multiplies_by_a_matrix_and_by_its_transpose(session, turns):
    start, matrix = np.random.default_rng(0).normal(size=(2, 9, 5)).astype(np.float32)
    x, w, count = tf.placeholder(tf.float32, [9, 5]), tf.placeholder(tf.float32, [9, 5]), tf.placeholder(tf.int32, [])
    _, found = tf.while_loop(
        lambda i, _: i < count, lambda i, y: (i + 1, tf.matmul(y, w, transpose_b=True) @ w), [0, x]
    )
    expected = start @ np.linalg.matrix_power(matrix.T @ matrix, turns)
    np.testing.assert_allclose(session.run(found, {x: start, w: matrix, count: turns}), expected, rtol=1e-3)
