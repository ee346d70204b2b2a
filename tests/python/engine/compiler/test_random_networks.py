"""The compiled kernels that neural networks need give what NumPy gives, on random sizes and any number of threads."""

import os
from unittest import mock

import numpy as np
import pytest

import rtensor as tf
from rtensor._engine.compiler.cpu import compiler, machine
from rtensor._engine.compiler.cpu.winograd.tiles import Tiling

SEEDS = range(int(os.environ.get("RANDOM_NETWORKS", 12)))


class Inputs:
    """Small whole numbers, so that sums are exact in any order."""

    def __init__(self, seed):
        self.random, self.feed = np.random.default_rng(seed), {}
        self.dtype = self.pick([np.float32, np.float32, np.float64])

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def numbers(self, *dims, odd=()):
        values = self.random.integers(-2, 3, dims).astype(self.dtype)
        for number in odd if values.size else ():
            values.flat[self.random.integers(values.size)] = number
        return values

    def fed(self, array):
        placeholder = tf.placeholder(array.dtype, array.shape)
        self.feed[placeholder] = np.asarray(array, order=self.pick("CCF"))
        return placeholder


def outcomes(fetches, feed, policy, threads=1):
    """Of two runs, or their errors; and the variables after them."""
    config, results = tf.ConfigProto(intra_op_parallelism_threads=threads), []
    with mock.patch.dict(os.environ, RTENSOR_JIT=policy), tf.Session(config=config) as session:
        session.run(tf.global_variables_initializer())
        for _ in range(2):
            try:
                results.append(session.run(fetches, feed))
            except tf.errors.InvalidArgumentError as error:
                results.append(type(error).__name__)
        return [x for x in tf.nest.flatten([results, session.run(tf.global_variables())]) if x is not None]


def assert_tiers_agree(fetches, feed, may_decline=False, tolerance=0):
    with mock.patch.object(compiler, "replay", wraps=compiler.replay) as replay:
        alone, shared = (outcomes(fetches, feed, "always", threads) for threads in (1, 3))
    assert may_decline or not replay.called
    for found, again, expected in zip(alone, shared, outcomes(fetches, feed, "never"), strict=True):
        np.testing.assert_array_equal(found, again, strict=True)
        if tolerance and not isinstance(expected, str):
            scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
            np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * scale, strict=True)
        else:
            np.testing.assert_array_equal(found, expected, strict=True)


def convolution(make, window, odd=()):
    layout, padding = make.pick(["NHWC", "NHWC", "NCHW"]), make.pick(["SAME", "VALID", [[3, 0], [1, 6]]])
    (inward, outward), sides = make.random.choice([3, 16, 20, 32, 40], 2), make.random.integers(5, 20, 2)
    if not isinstance(padding, str):
        padding = [[0, 0], *padding, [0, 0]] if layout == "NHWC" else [[0, 0], [0, 0], *padding]
    dims = (*sides, inward) if layout == "NHWC" else (inward, *sides)
    image = make.fed(make.numbers(make.pick([1, 2, 7]), *dims, odd=odd))
    filters = make.pick([make.fed, tf.constant])(make.numbers(*window, inward, outward))
    result = tf.nn.conv2d(image, filters, 1, padding, data_format=layout)
    return [result, *tf.gradients(result, [image, filters], make.fed(make.numbers(*result.shape.as_list())))]


@pytest.fixture
def always_winograd(monkeypatch):
    monkeypatch.setattr(Tiling, "is_worthwhile", True)


@pytest.mark.parametrize("seed", SEEDS)
def test_winograd_convolutions(always_winograd, seed):
    make, window = Inputs(seed), [(3, 3), (5, 5), (1, 3), (3, 3), (2, 4), (5, 1)][seed % 6]
    assert_tiers_agree(convolution(make, window), make.feed, tolerance=1e-5 * (max(window) > 3))


@pytest.mark.parametrize(("vector_bytes", "registers"), [(16, 32), (64, 32)])
def test_winograd_with_the_tiles_of_other_processors(always_winograd, monkeypatch, vector_bytes, registers):
    other = machine.processor()._replace(vector_bytes=vector_bytes, vector_registers=registers)
    monkeypatch.setattr(machine, "processor", lambda: other)
    assert_tiers_agree(convolution(make := Inputs(3), (3, 3)), make.feed)


@pytest.mark.parametrize("odd", [np.nan, np.inf])
def test_winograd_leaves_nan_and_inf_where_numpy_has_them(always_winograd, odd):
    assert_tiers_agree(convolution(make := Inputs(0), (3, 3), [odd]), make.feed, may_decline=True)


@pytest.mark.parametrize("window", [3, 5])
def test_a_huge_pixel_does_not_reach_beyond_its_windows(window):
    image = np.zeros((4, 16, 16, 32), np.float32)
    image[:, 6, 9] = 1e20
    fed, filters = tf.placeholder(tf.float32, image.shape), np.random.default_rng(0).random((window, window, 32, 32))
    result = outcomes(tf.nn.conv2d(fed, filters.astype(np.float32), 1, "SAME"), {fed: image}, "always")[0]
    assert np.count_nonzero(result) == 4 * window * window * 32
