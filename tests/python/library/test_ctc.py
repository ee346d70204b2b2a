"""Connectionist temporal classification, against a sum over every alignment."""

import itertools
from collections import defaultdict

import numpy as np
import pytest

import rtensor as tf
from reference.harness import floats

LOGITS, BLANK = floats(4, 1, 3), 2


def probabilities(logits):
    chances = np.exp(logits[:, 0]) / np.exp(logits[:, 0]).sum(1, keepdims=True)
    found = defaultdict(float)
    for path in itertools.product(range(3), repeat=len(logits)):
        labels = tuple(label for label, _ in itertools.groupby(path) if label != BLANK)
        found[labels] += chances[range(len(logits)), path].prod()
    return found


@pytest.mark.parametrize("labels", [(), (1,), (0, 0), (0, 1, 0)])
def test_the_loss_and_its_gradient(labels):
    places = np.int64([(0, place) for place in range(len(labels))]).reshape(-1, 2)
    x = tf.constant(LOGITS)
    loss = tf.nn.ctc_loss(tf.SparseTensor(places, np.int32(labels), [1, 3]), x, [4])
    value, slopes = tf.Session().run([loss, tf.gradients(loss, x)[0]])
    direction = floats(4, 1, 3, seed=1, dtype=np.float64)
    below, here, above = (-np.log(probabilities(LOGITS + step * direction)[labels]) for step in (-1e-6, 0, 1e-6))
    assert value[0] == pytest.approx(here, rel=1e-5)
    assert np.vdot(slopes, direction) == pytest.approx((above - below) / 2e-6, rel=1e-4)


def test_a_wide_beam_ranks_every_labelling():
    expected = sorted(probabilities(LOGITS).items(), key=lambda pair: -pair[1])
    paths, scores = tf.Session().run(tf.nn.ctc_beam_search_decoder_v2(LOGITS, [4], top_paths=len(expected)))
    assert [tuple(path.values) for path in paths] == [labels for labels, _ in expected]
    np.testing.assert_allclose(np.exp(scores[0]), [chance for _, chance in expected], rtol=1e-5)
