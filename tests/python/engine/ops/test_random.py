"""What recordings of TensorFlow cannot show about random numbers: the generator itself, entropy, and our own errors."""

import random
import subprocess
import sys

import numpy as np
import pytest
from scipy import special

import rtensor as tf
from rtensor._engine.ops import _rejection, philox, seeds
from rtensor._rbridge import snapshots


@pytest.mark.parametrize("count", [1, philox._FEW], ids=["on integers", "on arrays"])
@pytest.mark.parametrize(("key", "stream", "position", "expected"), [
    (0, 0, 0, "6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
    (2**64 - 1, 2**64 - 1, 2**64 - 1, "408f276d 41c83b0e a20bc7c6 6d5451fd"),
    (0x299F31D0_A4093822, 0x03707344_13198A2E, 0x85A308D3_243F6A88, "d16cfe09 94fdcceb 5001e420 24126ea1"),
])  # fmt: skip
def test_philox_gives_its_published_answers(key, stream, position, expected, count):
    rows = philox.blocks(key, stream, np.full(count, position, np.uint64))
    assert {" ".join(f"{word:08x}" for word in row) for row in rows} == {expected}


def test_unseeded_ops_follow_the_source_of_entropy(monkeypatch):
    sample = tf.random_normal([3])

    def first_run(host_seed):
        monkeypatch.setattr(seeds, "entropy", random.Random(host_seed).randbytes)
        return tf.Session().run(sample).tolist()

    assert first_run(1) == first_run(1) != first_run(2)


def test_a_run_that_fails_advances_no_stream(session):
    divisor = tf.placeholder(tf.int32, [])
    sample = tf.random_uniform([4], 0, 1000, tf.int32, seed=1) // divisor
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(sample, {divisor: 0})
    assert session.run(sample, {divisor: 1}).tolist() == tf.Session().run(sample, {divisor: 1}).tolist()


@pytest.mark.parametrize(("make", "complaint"), [
    (lambda: tf.multinomial([[0.0, 1.0], [np.nan, -np.inf]], 1), "each row of 'logits' needs a finite value"),
    (lambda: tf.random_gamma([1], [1.0, -0.5]), "for 'alpha', but got -0.5"),
    (lambda: tf.random_gamma([1], np.nan), "for 'alpha', but got nan"),
    (lambda: tf.random_poisson(-1.0, [1]), "for 'lam', but got -1"),
    (lambda: tf.random_poisson(np.inf, [1]), "for 'lam', but got inf"),
    (lambda: tf.random_poisson(1e5, [1], tf.float16), "from 0 to 65504 for 'lam'"),
    (lambda: tf.random_crop(tf.placeholder_with_default([1, 2], [None]), [3]), r"size, got \] \[2\] \[3\]"),
])  # fmt: skip
def test_parameters_without_a_distribution_are_refused(make, complaint):
    with pytest.raises(tf.errors.InvalidArgumentError, match=complaint):
        tf.Session().run(make())


def test_an_unknown_size_gets_advice():
    with pytest.raises(TypeError, match=r"use tf\.shape\(x\)"):
        tf.random_normal([tf.placeholder(tf.float32, [None]).shape[0], 2])


@pytest.mark.parametrize("alpha", [0.05, 1.0, 30.0, 1e4, 1e6])
def test_the_gamma_gradient_follows_the_quantile(alpha):
    levels, step = np.array([1e-4, 0.3, 0.5, 0.99, 1 - 1e-6]), 1e-5 * alpha
    above, sample, below = (special.gammaincinv(alpha + offset, levels) for offset in (step, 0, -step))
    np.testing.assert_allclose(_rejection.gamma_slope(np.array(alpha), sample), (above - below) / (2 * step), 1e-5)


def test_a_short_script_loads_neither_llvmlite_nor_scipy():
    script = """
import sys, rtensor as tf
w = tf.get_variable("w", [30, 30])
with tf.Session() as session:
    session.run(w.initializer)
    session.run([w + tf.truncated_normal([30]), tf.multinomial(w, 2)])
print({"llvmlite", "scipy"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_clash_of_variables_names_the_first_one_s_line():
    tf.get_variable("w", [1])
    with pytest.raises(ValueError, match=r"Variable w already exists, disallowed. It was made at .*test_random.py"):
        tf.get_variable("w", [1])


def _with_more_counted_than_made():
    tf.set_random_seed(1)
    images = tf.layers.conv2d(tf.placeholder(tf.float32, [1, 8, 8, 1]), 2, 3, dilation_rate=2)
    rows = tf.layers.dropout(images[0], training=tf.placeholder(tf.bool, []))
    tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(2), rows, dtype=tf.float32)
    return tf.get_default_graph()


def test_no_op_is_made_only_to_be_counted():
    graph = _with_more_counted_than_made()
    assert tf.get_seed(None)[1] > graph.version
    assert "NoOp" not in {op.type for op in graph.get_operations()}


def test_an_r_snapshot_keeps_the_count_of_a_graph_that_has_no_seed_yet():
    graph = _with_more_counted_than_made()
    expected, graph.seed = tf.get_seed(None), None
    data, seed, _, *extras = snapshots.snapshot(graph)
    with snapshots.restore(data, seed, ["from another process"], *extras).as_default() as restored:
        tf.set_random_seed(1)
        assert restored is not graph
        assert tf.get_seed(None) == expected
