"""A stage that repeats an earlier one on other arrays gets that one's kernels."""

import numpy as np

import rtensor as tf
from rtensor._engine.compiler.cpu import machine

RANDOM = np.random.default_rng(0)


def run(monkeypatch, policy, fetches, feed):
    monkeypatch.setenv("RTENSOR_JIT", policy)
    return tf.Session().run(fetches, feed)


def test_unrolled_steps_write_no_more_kernels(monkeypatch):
    texts, load, counts = [], machine.load, []
    monkeypatch.setattr(machine, "load", lambda text: texts.append(text) or load(text))
    for steps in (4, 4, 12):  # the first also loads the driver
        x, w = tf.placeholder(tf.float64, [5, steps, 20]), tf.constant(RANDOM.normal(size=(40, 20)) / 6)
        state = x[:, 0]
        for number, row in enumerate(tf.unstack(x, axis=1)):
            state = tf.tanh(tf.concat([row, state], 1) @ w * (number + 2.0) / 9)
        feed = {x: RANDOM.normal(size=x.shape.as_list())}
        texts.clear()
        found, expected = (run(monkeypatch, policy, state, feed) for policy in ("always", "never"))
        np.testing.assert_allclose(found, expected, 1e-9, 1e-12)
        counts.append(len(texts))
    assert 0 < counts[1] == counts[2]


def test_stages_that_differ_only_in_a_setting_or_an_offset_are_told_apart(monkeypatch):
    x = tf.placeholder(tf.int32, [6, 6])
    fetches = [tf.pad(x, [[n, 2 - n], [0, 0]]) for n in range(3)]
    fetches += [tf.concat([x[:2], x[n : n + 2]], 1) for n in range(4)] + [tf.stack([x, x[::-1]], n) for n in range(3)]
    for axis in (0, 1, 1, 0):
        fetches.append(x - tf.reduce_sum(tf.transpose(fetches[-1] if fetches[-1].shape == x.shape else x), axis))
    feed = {x: RANDOM.integers(9, size=(6, 6))}
    np.testing.assert_equal(run(monkeypatch, "always", fetches, feed), run(monkeypatch, "never", fetches, feed))
