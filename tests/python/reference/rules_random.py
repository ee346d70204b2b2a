"""Seeded programs print TensorFlow's numbers, on the first run and on later ones."""

import zlib

import numpy as np

from reference.harness import attempt, floats
from reference.seeded import ops_made, runs


def _each_float_dtype(tf, sampler):
    dtypes = (tf.float16, tf.float32, tf.float64)
    return runs(tf, [sampler(shape, dtype=dtype, seed=5) for dtype in dtypes for shape in ([], [0], [3, 3])])


def uniform_numbers(tf):
    return _each_float_dtype(tf, tf.random_uniform)


def normal_numbers(tf):
    return _each_float_dtype(tf, tf.random_normal)


def truncated_normal_numbers(tf):
    return _each_float_dtype(tf, tf.truncated_normal)


def uniform_integers(tf):
    bounds = [(tf.int32, -3, 7), (tf.int32, -(2**31), 2**31 - 1), (tf.int64, 5, 9), (tf.int64, -(2**63), 2**63 - 1)]
    return runs(tf, [tf.random.uniform([5], low, high, dtype, seed=1) for dtype, low, high in bounds])


def large_uniform_samples_agree_bit_for_bit(tf):
    dtypes = (tf.float16, tf.float32, tf.float64, tf.int32, tf.int64)
    samples = [tf.random_uniform([100003], 0, 1000 if dtype.is_integer else 1, dtype, seed=2) for dtype in dtypes]
    return [[zlib.crc32(x.tobytes()) for x in run] for run in runs(tf, samples, count=2)]


def large_normal_samples(tf):
    samplers, dtypes = (tf.random_normal, tf.truncated_normal), (tf.float32, tf.float64)
    samples = [sampler([100003], dtype=dtype, seed=2) for sampler in samplers for dtype in dtypes]
    return [[[x[::9091], np.abs(x).sum(dtype=np.float64), x.max()] for x in run] for run in runs(tf, samples, count=2)]


def the_position_carries_past_32_bits(tf):
    return runs(tf, tf.random_uniform([2**22 - 1], seed=3)[-2:], count=6)[3:]


def shuffles(tf):
    values = [np.arange(10), np.arange(5), floats(6, 2), ["a", "b", "c"], [[1, 2, 3]], [7], 7, np.zeros((3, 0))]
    tf.set_random_seed(4)
    return [runs(tf, [tf.random_shuffle(value) for value in values]), ops_made(tf)]


def a_long_shuffle(tf):
    return [zlib.crc32(x.tobytes()) for x in runs(tf, tf.random.shuffle(tf.range(70001), seed=1), count=2)]


def classes(tf):
    tf.set_random_seed(9)
    made = [
        tf.multinomial(floats(3, 5), 7),
        tf.multinomial(floats(2, 8, dtype=np.float64), 3, output_dtype=tf.int32),
        tf.random.categorical([[0.0, -np.inf, 1.0, np.nan, np.inf, 0.5]], 20),
        tf.random.categorical([[1000.0, 1001.0]], 9, tf.int32, seed=1),
        tf.random.categorical([[3.0]], 2),
        tf.random.categorical(floats(2, 2), 0),
        tf.random.categorical(np.zeros((0, 2)), 3),
    ]
    return [runs(tf, made), ops_made(tf), [str(x) for x in made]]


def crops(tf):
    tf.set_random_seed(6)
    image = tf.placeholder(tf.int32, [None, None, 1])
    made = [tf.random_crop(image, [2, 3, 1]), tf.random_crop(floats(9), [2], seed=1)]
    feed, too_small = ({image: np.arange(rows * 5).reshape(rows, 5, 1)} for rows in (6, 1))
    return [ops_made(tf), [str(x) for x in made], runs(tf, made, feed), attempt(runs, tf, made, too_small)]


def gamma_numbers(tf):
    tf.set_random_seed(8)
    made = [
        tf.random_gamma([6], [0.0, 0.3, 1.0, 1.01, 2.5, 400.0]),
        tf.random_gamma([2], [[0.5], [3.0]], [1.0, 4.0], tf.float64),
        tf.random.gamma([], 2.0, dtype=tf.float16),
        tf.random.gamma([0], [2.0]),
    ]
    return [ops_made(tf), [str(x) for x in made], runs(tf, made, count=2)]


def gamma_gradients(tf):
    alpha, beta = tf.constant([0.05, 0.7, 1.0, 4.0, 300.0], tf.float64), tf.constant(2.0, tf.float64)
    sample = tf.random_gamma([2, 3], alpha, beta, tf.float64, seed=1)
    return runs(tf, tf.gradients(tf.sqrt(sample), [alpha, beta]), count=2)


def poisson_numbers(tf):
    tf.set_random_seed(8)
    rates = [0.0, 0.5, 9.9, 10.0, 35.0, 2000.0]
    made = [
        tf.random_poisson(rates, [8]),
        tf.random_poisson(np.array(rates), [2, 2], tf.int32),
        tf.random.poisson([3, 30], [4], tf.int64),
        tf.random.poisson(np.float16(4), [], tf.float16),
    ]
    return [ops_made(tf), [str(x) for x in made], runs(tf, made, count=2)]


def large_gamma_and_poisson_samples(tf):
    gammas = tf.random_gamma([20001], [0.4, 1.2], dtype=tf.float64, seed=1)
    counts = tf.random_poisson(np.array([6.0, 11.0]), [20001], tf.int32, seed=1)
    return [[x.sum(axis=0), x[::5000], zlib.crc32(n.tobytes())] for x, n in runs(tf, [gammas, counts], count=2)]


def seeds_are_derived(tf):
    found = []
    for graph_seed in (None, 0, 7, -1, 2**31 - 1, 2**40):
        tf.set_random_seed(graph_seed)
        found += [tf.get_seed(op_seed) for op_seed in (None, 0, 3, -5, 2**31)]
        found.append(runs(tf, tf.random_uniform([2], seed=0), count=1))
    return found


def the_graph_seed_alone_follows_the_count_of_ops(tf):
    tf.set_random_seed(777)
    x = tf.placeholder(tf.float32, [None, 2])
    w, b = tf.Variable(tf.random_normal([2, 1]), name="weight"), tf.Variable(tf.random_uniform([1], -1.0, 1.0))
    hidden = tf.matmul(x, w) + b
    v = tf.Variable(tf.truncated_normal([1, 3], stddev=0.1))
    noisy = hidden + tf.random_normal(tf.shape(hidden)) + tf.random_uniform([tf.shape(x)[0], 1])
    ops = ops_made(tf)
    return [ops, runs(tf, [w, b, v, noisy], {x: floats(2, 2)})]


def each_session_restarts_a_seeded_stream(tf):
    sample = tf.random_normal([2], seed=1)
    first, second = tf.Session(), tf.Session()
    return [session.run(sample) for session in (first, first, second, first, second)]


def unseeded_streams_differ_by_op_run_and_session(tf):
    samples = [tf.random_uniform([4]), tf.random_uniform([4])]
    return len({x.tobytes() for _ in range(2) for run in runs(tf, samples) for x in run})


def a_stream_advances_once_in_a_run_that_needs_it(tf):
    sample, twin = tf.random_uniform([2], seed=1), tf.random_uniform([2], seed=1)
    with tf.Session() as session:
        fetches = [[sample, sample + 0, sample - sample], twin, [sample, twin], tf.constant(1), sample]
        found = [session.run(fetch) for fetch in fetches]
        return [*found, session.run(sample * 2, {sample: [1, 2]}), session.run(sample)]


def a_stream_goes_on_through_many_runs_and_shapes(tf):
    size = tf.placeholder(tf.int32, [1])
    sample = tf.random_normal(size, seed=1) * 2 + 1
    with tf.Session() as session:
        return [session.run(sample, {size: [1 + step % 3]}) for step in range(300)][::37]


def gradients_reach_the_parameters(tf):
    a, b = tf.constant([0.5, 1.0]), tf.constant(2.0)
    samples = [sampler([3, 2], a, b, seed=1) for sampler in (tf.random_normal, tf.truncated_normal, tf.random_uniform)]
    return runs(tf, [tf.gradients(tf.square(x), [a, b]) for x in samples], count=2)


def static_shapes_of_samples(tf):
    x = tf.placeholder(tf.float32, [None, 3])
    shapes = [tf.shape(x), [tf.shape(x)[0], 2], tf.TensorShape([2, 3]), [x.shape[1], 2], (), np.array([4])]
    shapes += [tf.placeholder(tf.int64, [2]), tf.placeholder(tf.int32)]
    return [[str(tf.random_normal(shape)) for shape in shapes], ops_made(tf)]


def arguments_as_scripts_give_them(tf):
    tf.set_random_seed(np.int64(3))
    x, scale = tf.placeholder(tf.float32, [None, 3]), tf.Variable(0.5)
    made = [
        tf.random_normal([tf.shape(x)[0], x.shape[1]], stddev=scale),
        tf.random_normal(x.get_shape()[1:], 0, np.sqrt(2 / 3), "float32", np.int32(4), "noise"),
        tf.truncated_normal((np.int64(2), 1), dtype=np.float64),
        tf.random_uniform(tf.stack([2, 1]), -np.sqrt(6) / 2, 1 / tf.sqrt(2.0)),
        tf.random_uniform([], maxval=tf.shape(x)[0], dtype=tf.int32),
        tf.random_normal([2], dtype=scale.dtype.base_dtype),
        tf.random_shuffle([scale, 1.0, 2.0]),
    ]
    return [ops_made(tf), runs(tf, made, {x: floats(2, 3)})]


def bad_arguments(tf):
    calls = [
        lambda: tf.random_uniform([2], dtype=tf.int32),
        lambda: tf.random_uniform([2], dtype=tf.bool),
        lambda: tf.random_uniform([2], 3, 3, tf.int32),
        lambda: tf.random_uniform([2], [0, 1], 3, tf.int32),
        lambda: tf.random_uniform([0], 3, 3, tf.int32),
        lambda: tf.random_normal([2], dtype=tf.int32),
        lambda: tf.random_normal(tf.placeholder_with_default([-1], [1])),
        lambda: tf.random_normal(3),
        lambda: tf.random_normal([None, 2]),
        lambda: tf.random_normal([2.5]),
        lambda: tf.random_normal([2], seed="a"),
        lambda: tf.random_normal([2], tf.constant(0, tf.float64)),
        lambda: tf.multinomial([1.0, 2.0], 2),
        lambda: tf.multinomial([[1.0, 2.0]], -1),
        lambda: tf.multinomial(np.zeros((2, 0)), 1),
        lambda: tf.multinomial([[1.0]], 1, output_dtype=tf.float32),
    ]
    return [attempt(lambda call: runs(tf, call(), count=1), call) for call in calls]
