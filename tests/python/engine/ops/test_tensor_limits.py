"""A tensor past a limit is refused before anything is allocated, in words that name the op."""

import sys

import numpy as np
import pytest

import rtensor as tf
from rtensor._engine.core import limits
from support.processes import script

VAST = [10**6] * 3
EXHAUSTED, INVALID = tf.errors.ResourceExhaustedError, (tf.errors.InvalidArgumentError, ValueError)
NO_ROOM = "cannot fit .* of memory"

#: `late` hides a value until the run.
CASES = [
    (lambda late: tf.zeros(VAST), EXHAUSTED, f"Fill .*{NO_ROOM}"),
    (lambda late: tf.reduce_sum(tf.ones([2**40])), EXHAUSTED, f"Fill .*{NO_ROOM}"),
    (lambda late: tf.constant(1.0, shape=VAST), EXHAUSTED, f"Const {NO_ROOM}"),
    (lambda late: tf.zeros([0, 2**40, 2**40]), EXHAUSTED, f"Const {NO_ROOM}"),
    (lambda late: tf.tile([[1.0]], late([10**9, 10**9])), EXHAUSTED, f"Tile .*{NO_ROOM}"),
    (lambda late: tf.pad(late([[1.0]]), [[10**9, 10**9]] * 2), EXHAUSTED, f"Pad .*{NO_ROOM}"),
    (lambda late: tf.one_hot(late([1] * 10**4), 2**31 - 1), EXHAUSTED, f"OneHot .*{NO_ROOM}"),
    (lambda late: tf.range(-(2**63), 2**63 - 1), EXHAUSTED, f"Range .*{NO_ROOM}"),
    (lambda late: tf.range(-3e38, late(3e38), 1e-30), EXHAUSTED, f"Range .*{NO_ROOM}"),
    (lambda late: tf.repeat([1.0], 2**50), EXHAUSTED, f"Range .*{NO_ROOM}"),
    (lambda late: tf.random_normal(late(VAST)), EXHAUSTED, f"RandomStandardNormal .*{NO_ROOM}"),
    (lambda late: tf.segment_sum([1.0], [2**58]), EXHAUSTED, f"SegmentSum .*{NO_ROOM}"),
    (lambda late: tf.TensorArray(tf.float32, 2, element_shape=VAST).read(0), EXHAUSTED, NO_ROOM),
    (lambda late: tf.TensorArray(tf.float32, 2**31 - 1, element_shape=[]).stack(), EXHAUSTED, "2,147,483,647 items"),
    (lambda late: tf.zeros([1] * 65), INVALID, "Const .*rank 65, but the limit is 64"),
    (lambda late: tf.reshape(1.0, late([1] * 65)), INVALID, "Reshape .*rank 65"),
    (lambda late: tf.expand_dims(tf.ones([1] * 64), 0), INVALID, "ExpandDims .*rank 65"),
    (lambda late: tf.constant([np.ones([1] * 64).tolist()]), INVALID, "at most 64 axes"),
    (lambda late: tf.split(late([1.0]), 10**9), INVALID, "Split .*1,000,000,000 tensors"),
    (lambda late: tf.unstack(tf.zeros([10**9, 0])), INVALID, "Unpack .*1,000,000,000 tensors"),
    (lambda late: tf.dynamic_partition([1.0], [0], 10**9), INVALID, "DynamicPartition .*1,000,000,000 tensors"),
]


@pytest.mark.parametrize(("make", "error", "words"), CASES)
def test_in_a_session(session, make, error, words):
    def late(value):
        placeholder = tf.placeholder(tf.constant(value).dtype)
        feed[placeholder] = value
        return placeholder

    feed = {}
    with pytest.raises(error, match=words):
        session.run(make(late), feed)


@pytest.mark.parametrize(("make", "error", "words"), CASES)
def test_eagerly(eager, make, error, words):
    with pytest.raises(error, match=words):
        make(tf.constant)


def test_the_limit_is_in_bytes(session, monkeypatch):
    monkeypatch.setattr(limits, "MEMORY", 8000)
    assert session.run(tf.ones([2000])).sum() == 2000
    with pytest.raises(EXHAUSTED, match=r"Fill 'ones_1' cannot fit float64 of shape \[2000\]"):
        session.run(tf.ones([2000], tf.float64))


def test_a_graph_may_hold_what_no_run_computes(session):
    vast = tf.ones(VAST)
    assert session.run(tf.size(vast, out_type=tf.int64)) == 10**18
    assert tf.size(vast).shape == ()
    assert session.run(tf.cond(tf.constant(False), lambda: tf.reduce_sum(tf.ones(VAST)), lambda: 2.0)) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="it reads and limits the address space")
def test_a_refused_allocation_is_resource_exhausted_wherever_it_happens(tmp_path):
    source = f"""
import resource
size = 15_000_000
narrow, wide, big = np.zeros(size, np.float32), np.zeros(size), tf.Variable(tf.ones([size]), name="big")
constant, saver = tf.constant(narrow), tf.train.Saver([big])
session.run(big.initializer)
prefix = saver.save(session, {str(tmp_path / "model")!r})
with open("/proc/self/statm") as file:
    resource.setrlimit(resource.RLIMIT_AS, (int(file.read().split()[0]) * resource.getpagesize() + 2 * size,) * 2)
for action in (
    lambda: session.run(big.initializer),
    lambda: session.run(big),
    lambda: session.run(x, {{x: wide.reshape(-1, 300)}}),
    lambda: session.run(constant + 1),
    lambda: tf.constant(narrow),
    lambda: tf.constant(wide, tf.float32),
    lambda: tf.constant(1.0, shape=[size]),
    lambda: tf.explain(big[0], session=session),
    lambda: saver.restore(session, prefix),
    lambda: tf.train.load_variable(prefix, "big"),
    lambda: tf.train.import_meta_graph(prefix + ".meta"),
):
    try:
        action()
    except tf.errors.ResourceExhaustedError:
        print("refused")
"""
    assert script(source, tmp_path, "never") == ["refused"] * 11
