"""A depthwise convolution with a multiplier takes a large batch in blocks."""

import numpy as np

import rtensor as tf
from reference.harness import floats
from rtensor.nn import _depthwise_products


def test_blocks_give_what_a_convolution_of_each_channel_gives(session, monkeypatch):
    monkeypatch.setattr(_depthwise_products, "_BLOCK", 250)  # two images at a time, and one left over
    x, filters = tf.constant(floats(5, 6, 5, 2)), tf.constant(floats(3, 2, 2, 3, seed=1))
    whole = tf.nn.depthwise_conv2d(x, filters, [1, 2, 2, 1], "SAME")
    apart = tf.concat([tf.nn.conv2d(x[..., c, None], filters[:, :, c, None], 2, "SAME") for c in range(2)], 3)
    found, expected = session.run([[y, *tf.gradients(y, [x, filters], apart)] for y in (whole, apart)])
    for a, b in zip(found, expected, strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-4, atol=1e-4)
