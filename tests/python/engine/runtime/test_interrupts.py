"""Ctrl-C in compiled code."""

import numpy as np
import pytest

import rtensor as tf
from rtensor._engine.backend import cpu
from rtensor._engine.compiler.cpu import driver
from support.processes import script


@pytest.fixture
def returns_to_python(monkeypatch):
    """Where compiled code came back at, each time. Only there can Ctrl-C strike."""
    monkeypatch.setenv("RTENSOR_JIT", "always")
    real, places = driver.driver, []
    monkeypatch.setattr(
        driver, "driver", lambda is_brief: lambda *call: places.append(real(is_brief)(*call)) or places[-1]
    )
    return places


def test_ctrl_c_cannot_strike_between_the_updates_of_a_step(returns_to_python):
    variables = [tf.Variable([0.0, 1.0]) for _ in range(1100)]
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(tf.group([variable.assign_add([1, 1]) for variable in variables]))
    assert returns_to_python == [driver.FINISHED]


def test_ctrl_c_after_the_native_call_finds_the_whole_step_made(monkeypatch):
    monkeypatch.setenv("RTENSOR_JIT", "always")
    w, last = tf.Variable([1.0, 2.0]), tf.Variable([0.0, 0.0])
    loss = tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, y * w), (0, w * w))[1]
    step = [tf.train.AdamOptimizer(0.1).minimize(loss, tf.train.create_global_step()), last.assign(last + w)]
    whole, struck, real = tf.Session(), tf.Session(), driver.driver
    for session in (whole, struck):
        session.run(tf.global_variables_initializer())
    whole.run(step)

    def strike(*call):
        real(is_brief=True)(*call)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(driver, "driver", lambda is_brief: strike)
        with pytest.raises(KeyboardInterrupt):
            struck.run(step)
    np.testing.assert_equal(struck.run(tf.global_variables()), whole.run(tf.global_variables()))


@pytest.mark.parametrize("policy", ["never", "always"])
def test_a_real_ctrl_c_ends_an_endless_loop_and_changes_nothing(tmp_path, policy):
    source = """
signal.signal(signal.SIGINT, signal.default_int_handler)
count, is_endless = tf.Variable(0.0), tf.placeholder(tf.bool, [])
session.run(count.initializer)
for size in (3, 500_000):
    turn = lambda i, y: (i + count.assign_add(1), y * 0.5 + 1)
    loop = tf.while_loop(lambda i, y: is_endless, turn, (0.0, tf.zeros([size])))
    session.run(loop, {is_endless: False})
    try:
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        session.run(loop, {is_endless: True})
    except KeyboardInterrupt:
        print(session.run(count), round(train()))
"""
    assert script(source, tmp_path, policy) == ["0.0", "4", "0.0", "3"]


def test_ctrl_c_can_strike_in_a_loop_of_few_but_heavy_turns(returns_to_python):
    x = tf.placeholder(tf.float32, [1000, 1000])
    _, y = tf.while_loop(lambda i, _: i < 150, lambda i, y: (i + 1, y + x), (0, x))
    assert tf.Session().run(y[0, 0], {x: np.ones((1000, 1000))}) == 151
    assert len(returns_to_python) > 1


@pytest.fixture
def alarms(monkeypatch):
    """Each error that is put here strikes once, in a call of `cumprod` from compiled code."""
    errors, real = [], np.cumprod

    def cumprod(*arguments, **settings):
        if errors:
            raise errors.pop()
        return real(*arguments, **settings)

    monkeypatch.setenv("RTENSOR_JIT", "always")
    monkeypatch.setattr(cpu.xp, "cumprod", cumprod)
    return errors


def test_an_error_that_strikes_once_in_a_call_of_numpy_is_not_lost(alarms):
    x = tf.placeholder(tf.float32, [3])
    _, y = tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, tf.cumprod(y)), (0, x))
    with tf.Session() as session:
        assert session.run(y, {x: [1, 2, 3]}).tolist() == [1, 2, 12]
        alarms.append(TimeoutError("the alarm rang"))
        with pytest.raises(tf.errors.OpError, match="the alarm rang"):
            session.run(y, {x: [1, 2, 3]})


def test_an_error_that_strikes_once_in_a_loop_with_a_growing_array_is_not_lost(alarms):
    x, count = tf.placeholder(tf.float32, [2]), tf.placeholder(tf.int32, [])
    _, rows = tf.while_loop(
        lambda i, _: i < count,
        lambda i, rows: (i + 1, rows.write(i, tf.cumprod(x + tf.cast(i, x.dtype)))),
        (0, tf.TensorArray(x.dtype, 0, dynamic_size=True)),
    )
    stacked, feed = rows.stack(), {x: [2, 3], count: 2}
    with tf.Session() as session:
        assert session.run(stacked, feed).tolist() == [[2, 6], [3, 12]]
        alarms.append(TimeoutError("the alarm rang"))
        with pytest.raises(tf.errors.OpError, match="the alarm rang"):
            session.run(stacked, feed)
