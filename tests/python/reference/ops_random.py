"""Random ops whose inputs are fed. A gradient comes from the second sample, so finite differences cannot judge it."""

import numpy as np

from reference.harness import case, floats, fractions, strings

SIZES = np.int32([2, 3])

CASES = [
    case("tf.random_uniform(shape, low, low + 2, seed=1)", smooth=False, shape=SIZES, low=floats(3)),
    case("tf.random_uniform(shape, 0, high, tf.int64, seed=1)", shape=np.int64([5]), high=np.int64(2**40)),
    case(
        "tf.random_normal(shape, mean, stddev, seed=1)", smooth=False, shape=SIZES, mean=floats(3), stddev=fractions()
    ),
    case("tf.truncated_normal(tf.shape(x), x, seed=1)", smooth=False, x=floats(2, 3)),
    case("tf.random_normal(shape, seed=1)", shape=np.int32([2, -3])),
    case("tf.random_normal(shape, seed=1)", shape=np.int32([[2]])),
    case("tf.random_shuffle(x, seed=1)", smooth=False, x=floats(5, 2)),
    case("tf.random_shuffle(x, seed=1)", x=strings([b"a", b"b", b"c", b"d"])),
    case("tf.random_crop(x, size, seed=1)", smooth=False, x=floats(4, 5), size=SIZES),
    case("tf.multinomial(x, count, seed=1)", smooth=False, x=floats(2, 3), count=np.int32(5)),
    case("tf.multinomial(x, 2, seed=1)", smooth=False, x=floats(3)),
    case("tf.random_gamma(shape, a, b, seed=1)", smooth=False, shape=SIZES, a=fractions(2) * 4, b=fractions()),
    case("tf.random_poisson(rate, shape, seed=1)", smooth=False, shape=SIZES, rate=fractions(3) * 30),
]
