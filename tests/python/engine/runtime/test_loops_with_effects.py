"""A compiled loop makes each call of `py_func` and `Print` once and in order, even if its code has to start again."""

import sys
from unittest import mock

import numpy as np
import pytest

import rtensor as tf
from rtensor._engine.runtime import journals, tiers
from support.measures import peak_bytes, python_calls


@pytest.fixture(params=["always", "midway"])
def session(request, monkeypatch):
    monkeypatch.setenv("RTENSOR_JIT", request.param.replace("midway", "auto"))
    monkeypatch.setattr(tiers, "work_before_compiling", lambda graph, **_: 1e5 if _ else 1e12)
    monkeypatch.setattr(tiers, "work_before_journal", lambda body: 0)
    monkeypatch.setattr(journals, "_JOURNAL_BYTES", 8000)
    with tf.Session() as session:
        yield session


def repeat(count, step, start):
    return tf.while_loop(lambda i, _: i < count, lambda i, x: (i + 1, step(i, x)), (0, start))[1]


def noted(calls, x):
    y = tf.py_func(lambda x: calls.append(x.tolist()) or x, [x], x.dtype)
    y.set_shape(x.shape)
    return y


def test_calls_are_made_once_while_an_array_outgrows_its_room(session):
    def turn(i, rows):
        return rows.write(i, noted(calls, noted(calls, 2 * i) + 1))

    calls, count = [], tf.placeholder(tf.int32, [])
    rows = repeat(count, turn, tf.TensorArray(tf.int32, 0, dynamic_size=True)).stack()
    for turns in (150, 1, 40):
        calls.clear()
        assert session.run(rows, {count: turns}).tolist() == list(range(1, 2 * turns, 2))
        assert calls == list(range(2 * turns))


def test_the_gradient_of_a_loop_that_prints(session, capsys):
    def turn(i, y):
        with tf.control_dependencies([tf.print("turn", i, output_stream=sys.stdout)]):
            return tf.Print(y, [i], first_n=30) * x

    x = tf.placeholder(tf.float64, [2])
    [slope] = tf.gradients(repeat(60, turn, x), x)
    np.testing.assert_allclose(session.run(slope, {x: [1.01, 0.9]}), 61 * np.array([1.01, 0.9]) ** 60)
    assert capsys.readouterr() == ("".join(f"turn {i}\n" for i in range(60)), "".join(f"[{i}]\n" for i in range(30)))


def failing_call(i):
    return tf.py_func(lambda i: np.int32(1 // (37 - int(i)) * 0 + i), [i], tf.int32)


def failing_check(i):
    with tf.control_dependencies([tf.assert_less(tf.reduce_sum(tf.fill([3], i)), 3 * 37)]):
        return tf.identity(i)


@pytest.mark.parametrize(
    ("step", "message"),
    [(failing_call, "ZeroDivisionError"), (failing_check, "x < y"), (lambda i: tf.gather(tf.range(37), i), "37")],
)
def test_an_error_stops_the_calls_and_repeats_none(session, step, message):
    calls = []
    total = repeat(100, lambda i, total: total + tf.reshape(noted(calls, step(i)), []), 0)
    with pytest.raises(tf.errors.OpError, match=message):
        session.run(total)
    assert calls == list(range(37))


@pytest.mark.parametrize("size_at", [lambda i: 2 + (i == 1), lambda i: 2 + (i >= 45), lambda i: i % 4])
def test_results_may_change_their_shape(session, size_at):
    def turn(i, total, last):
        new = tf.py_func(lambda i: calls.append(i) or np.full(size_at(i), i), [i], tf.int32)
        return i + 1, total + tf.reduce_sum(last), new

    calls, start = [], (0, 0, tf.zeros([2], tf.int32))
    total = tf.while_loop(lambda i, *_: i < 60, turn, start, (tf.TensorShape([]),) * 2 + (tf.TensorShape(None),))[1]
    for _ in range(2):
        assert session.run(total) == sum(i * size_at(i) for i in range(59))
    assert calls == [*range(60)] * 2


def test_turns_without_a_call_take_no_python(session):
    def turn(i, x):
        return tf.cond(tf.equal(i, 50), lambda: noted(calls, x), lambda: x) + 1

    calls, count = [], tf.placeholder(tf.int32, [])
    total = repeat(count, turn, tf.zeros([100]))
    for _ in range(3):
        assert session.run(total, {count: 100}).tolist() == [100] * 100
    few, many = (python_calls(lambda n=n: session.run(total, {count: n})) for n in (100, 2000))
    assert many < few + 50
    assert calls == [[50] * 100] * len(calls)


def test_a_long_loop_keeps_few_of_its_results(session):
    count = tf.placeholder(tf.int32, [])
    total = repeat(
        count, lambda i, x: x + tf.reshape(tf.py_func(lambda: np.ones(10_000), [], x.dtype), [10_000]), np.zeros(10_000)
    )
    session.run(total, {count: 30})
    assert peak_bytes(lambda: session.run(total, {count: 300})) < 2e6


@pytest.mark.parametrize(("ops", "turns", "is_compiled"), [(1, 300, False), (12, 3, False), (12, 300, True)])
def test_a_loop_takes_a_journal_only_where_that_gains(monkeypatch, ops, turns, is_compiled):
    def turn(i, x):
        for _ in range(ops):
            x += 1
        return noted([], x)

    monkeypatch.setenv("RTENSOR_JIT", "auto")
    monkeypatch.setattr(tiers, "work_before_compiling", lambda graph, **_: 1e6)
    count = tf.placeholder(tf.int32, [])
    total = repeat(count, turn, tf.zeros([3]))
    run = mock.create_autospec(journals.JournaledLoop.run, side_effect=journals.JournaledLoop.run)
    with mock.patch.object(journals.JournaledLoop, "run", run), tf.Session() as session:
        for _ in range(40):
            assert session.run(total, {count: turns}).tolist() == [ops * turns] * 3
    assert run.called == is_compiled


def test_a_call_may_run_its_own_loop(session):
    def call(i, depth):
        calls.append((depth, i))
        return np.int32(session.run(total, {level: depth + 1}) if (depth, i) == (0, 20) else 1)

    calls, level = [], tf.placeholder(tf.int32, [])
    total = repeat(40, lambda i, x: x + tf.reshape(tf.py_func(call, [i, level], tf.int32), []), 0)
    assert session.run(total, {level: 0}) == 39 + 40
    outer, inner = ([(depth, i) for i in range(40)] for depth in (0, 1))
    assert calls == outer[:21] + inner + outer[21:]


def test_an_interrupt_in_a_call_ends_the_run_and_changes_no_variable(session):
    def call(i):
        calls.append(i)
        if i == 37:
            raise KeyboardInterrupt
        return i

    calls, sum_so_far = [], tf.Variable(0, use_resource=True)
    total = repeat(99, lambda i, _: sum_so_far.assign_add(tf.reshape(tf.py_func(call, [i], tf.int32), [])), 0)
    session.run(sum_so_far.initializer)
    with pytest.raises(KeyboardInterrupt):
        session.run(total)
    assert (calls, session.run(sum_so_far)) == (list(range(38)), 0)
