"""Gathers inside fused loops, segment sums and the gradients of slices give what NumPy gives, errors included.

The data are small whole numbers and NaN, so that sums are exact in any order.
"""

import os

import numpy as np
import pytest

import rtensor as tf
from engine.compiler.test_random_matrices import outcome, run

EXAMPLES = int(os.environ.get("RANDOM_LOOKUPS", 30))


def assert_same(function, arrays, is_faulty):
    expected = outcome(function, arrays, "never")
    np.testing.assert_equal(outcome(function, arrays, "always") if is_faulty else run(function, arrays), expected)


def numbers(random, shape):
    x = random.integers(-3, 4, shape).astype(random.choice([np.float32, np.float64]))
    x.flat[: random.random() < 0.2] = np.nan
    return x


def indices(random, size, shape, is_faulty):
    ids = random.integers(size, size=shape).astype(random.choice([np.int32, np.int64]))
    if is_faulty and ids.size:
        ids.flat[random.integers(ids.size)] = random.choice(
            [-1, size, np.iinfo(ids.dtype).min, np.iinfo(ids.dtype).max]
        )
    return ids


@pytest.mark.parametrize("seed", range(EXAMPLES))
def test_gathers_between_other_work(seed):
    random, is_faulty = np.random.default_rng(seed), seed % 3 == 2
    dims = [random.choice([1, 2, 7, 37]) for _ in range(random.integers(1, 4))]
    shape = [dims[:1], [19], [3, 5], [700], [0]][seed % 5]
    kind, axis, is_made = random.integers(3), int(random.integers(len(dims))), random.random(2) < 0.6

    def function(x, ids):
        table = (x + 1)[::-1] * 2 if is_made[0] else x
        ids = dims[axis if kind else 0] - 1 - ids if is_made[1] else ids
        if kind == 0:
            picked = tf.gather_nd(table, tf.stack([ids, *(ids % size for size in dims[1 : axis + 1])], -1))
        elif kind == 1 or not axis:
            picked = tf.gather(table, ids, axis=axis)
        else:
            picked = tf.gather(table, tf.stack([ids] * dims[0]), axis=axis, batch_dims=1)
        total = tf.reduce_sum(picked * picked + (table if picked.shape == table.shape else 1), -1)
        return total, picked > 0, *tf.gradients(picked, x, picked)

    arrays = numbers(random, dims), indices(random, dims[axis if kind else 0], shape, is_faulty)
    assert_same(function, arrays, is_faulty)


@pytest.mark.parametrize("seed", range(EXAMPLES))
def test_segment_sums(seed):
    random, is_faulty = np.random.default_rng(seed), seed % 4 == 3
    count, shape = random.choice([1, 6, 300]), [[3], [1001], [90_003], [5, 21], [0]][seed % 5]
    step, ids = random.choice([1, 1, -2]), indices(random, count + 1, shape, False) - 1
    if is_faulty:
        ids = indices(random, count, shape, True)

    def function(x, ids):
        return [tf.unsorted_segment_sum(x[::step], ids[::step], count)]

    assert_same(function, [numbers(random, shape), np.sort(ids) if seed % 2 else ids], is_faulty)


@pytest.mark.cpu_only
def test_segment_sums_have_the_same_bits_on_any_number_of_threads():
    random = np.random.default_rng(0)
    arrays = random.normal(size=200_000), random.integers(50, size=200_000)
    alone, shared = (run(lambda x, ids: tf.unsorted_segment_sum(x, ids, 50), arrays, threads=n) for n in (1, 3))
    assert alone.tobytes() == shared.tobytes()


@pytest.mark.parametrize("seed", range(EXAMPLES // 3))
def test_gradients_of_slices_and_of_shared_terms(seed):
    random = np.random.default_rng(seed)
    keys = [np.s_[0, 1:3, 2:5, 5:, -1, ::2, 4:1:-1, 3, :][at] for at in random.integers(9, size=4)]

    def function(x):
        terms = [tf.reduce_sum(tf.square(x[key]) - tf.reduce_sum(x, 0)) * weight for weight, key in enumerate(keys, 2)]
        return tf.gradients(sum(terms), x)

    assert_same(function, [numbers(random, [8, 3][: 1 + seed % 2])], is_faulty=False)
