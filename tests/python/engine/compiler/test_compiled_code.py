"""Tier 1's own kernels, at sizes that fill vectors, tiles and tasks, and leave parts of each over."""

import itertools

import numpy as np
import pytest

import rtensor as tf
from rtensor._engine.compiler.cpu import machine

RANDOM = np.random.default_rng(0)


def run(function, *arrays, policy="always", threads=2):
    with pytest.MonkeyPatch.context() as patch, tf.Graph().as_default():
        patch.setenv("RTENSOR_JIT", policy)
        inputs = [tf.placeholder(x.dtype, x.shape) for x in arrays]
        with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as session:
            return session.run(function(*inputs), dict(zip(inputs, arrays, strict=True)))


def whole_numbers(*shape, dtype=np.float32):
    """Their sums and products are exact in any order."""
    return RANDOM.integers(-3, 4, shape).astype(dtype)


def assert_as_on_numpy(function, *arrays):
    for found, expected in zip(run(function, *arrays), run(function, *arrays, policy="never"), strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.fixture(params=[(64, 32), (32, 16), (16, 32)], ids=["AVX-512", "AVX2", "NEON"])
def processor(request, monkeypatch):
    """Code for that processor's vectors and registers, in instructions that this one has."""
    host = machine.processor()
    target = host._replace(vector_bytes=request.param[0], vector_registers=request.param[1])
    if target.vector_bytes == 32 and "+avx2" in host.features:
        target = target._replace(name="haswell", features="")
    monkeypatch.setattr(machine, "processor", lambda: target)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("rows", "depth", "columns"), [(2, 2, 2), (13, 700, 10), (401, 37, 71), (9, 9000, 33), (5, 40, 520)]
)
def test_products(processor, dtype, rows, depth, columns):
    def products(a, b, flipped_a, flipped_b):
        return tf.matmul(a, b), tf.matmul(flipped_a, b, True), tf.matmul(a, flipped_b, False, True)

    shapes = (rows, depth), (depth, columns), (depth, rows), (columns, depth)
    assert_as_on_numpy(products, *(whole_numbers(*shape, dtype=dtype) for shape in shapes))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_factorisations_by_strips(processor, dtype):
    def solve(x, sides):
        factor = tf.cholesky(x)
        return factor, tf.matrix_solve(x[::-1], sides), *tf.gradients(factor, x, x)

    x, sides = RANDOM.normal(size=(2, 71, 71)).astype(dtype)
    arrays = x @ x.T / 71 + np.eye(71, dtype=dtype), sides[:, :37]
    for found, expected in zip(run(solve, *arrays), run(solve, *arrays, policy="never"), strict=True):
        np.testing.assert_allclose(found, expected, 0, 100 * np.finfo(dtype).eps)


@pytest.mark.parametrize("channels", [1, 3, 18])
@pytest.mark.parametrize(
    ("window", "strides", "dilations", "padding", "layout"),
    [
        ((3, 3), [1, 1], [1, 1], "SAME", "NHWC"),
        ((5, 2), [2, 3], [1, 1], "SAME", "NCHW"),
        ((1, 4), [3, 2], [1, 1], "VALID", "NHWC"),
        ((3, 3), [2, 1], [2, 3], [[0, 0], [4, 0], [1, 6], [0, 0]], "NHWC"),
    ],
)
def test_convolutions_and_their_gradients(processor, window, strides, dilations, padding, layout, channels):
    def convolve(x, filters):
        y = tf.nn.conv2d(x, filters, strides, padding, data_format=layout, dilations=dilations)
        return y, *tf.gradients(y, [x, filters], tf.sign(y))

    image = (5, 18, 19, channels) if layout == "NHWC" else (5, channels, 18, 19)
    assert_as_on_numpy(convolve, whole_numbers(*image), whole_numbers(*window, channels, 21))


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize(("window", "stride", "padding"), [(2, 2, "VALID"), (3, 2, "SAME"), (2, 3, "SAME")])
@pytest.mark.parametrize("pool", [tf.nn.max_pool, tf.nn.avg_pool])
def test_poolings_and_their_gradients(pool, window, stride, padding, layout):
    def pooled(x):
        y = pool(x, window, stride, padding, layout)
        return y, *tf.gradients(y, x, tf.sign(y) * 36)

    assert_as_on_numpy(pooled, 36 * whole_numbers(9, 22, 22, 22))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8])
@pytest.mark.parametrize("shape", [(1,), (1000,), (3, 1, 37), (150, 41, 35)], ids=str)
def test_running_sums_have_numpys_bits_on_any_number_of_threads(shape, dtype):
    def sums(x):
        ways = list(itertools.product(range(-1, len(shape) - 1), [False, True], [False, True]))
        views = [tf.transpose(x)[::-2], tf.broadcast_to(x[:1], shape)]
        return [*(tf.cumsum(x, *way) for way in ways), *map(tf.cumsum, views)]

    x = RANDOM.uniform(-100, 100, shape).astype(dtype)
    x.flat[0] = -0.0
    expected = [y.tobytes() for y in run(sums, x, policy="never")]
    for threads in (1, 3):
        assert [y.tobytes() for y in run(sums, x, threads=threads)] == expected


def test_running_sums_are_compiled(monkeypatch, capsys):
    monkeypatch.setenv("RTENSOR_JIT", "always")
    x = tf.placeholder(tf.float32, [2, 3])
    y, feed = tf.cumsum(x, 1, exclusive=True, reverse=True), {x: [[1, 2, 3], [4, 5, 6]]}
    assert tf.Session().run(y, feed).tolist() == [[5, 3, 0], [11, 6, 0]]
    tf.explain(y, feed, tf.Session())
    assert "NumPy" not in capsys.readouterr().out


def test_any_number_of_threads_gives_the_same_bits():
    def step(x, w):
        loss = tf.reduce_mean(tf.nn.log_softmax(tf.tanh(tf.matmul(x, w))))
        return loss, *tf.gradients(loss, [x, w]), tf.reduce_sum(x, 0)

    arrays = [RANDOM.normal(size=shape).astype(np.float32) for shape in [(6000, 90), (90, 70)]]
    alone, *shared = ([x.tobytes() for x in run(step, *arrays, threads=threads)] for threads in (1, 2, 3, 8))
    assert shared == [alone] * 3


@pytest.mark.parametrize("policy", ["never", "always"])
def test_long_float32_sums_stay_accurate(policy):
    def sums(x):
        return tf.reduce_sum(x), tf.reduce_mean(x), tf.reduce_sum(x, 0)

    total, mean, columns = run(sums, np.full((5_000_000, 2), 0.1, np.float32), policy=policy)
    adds_blocks_in_turn = policy == "never" and np.lib.NumpyVersion(np.__version__) < "2.3.0"  # and later, in pairs
    np.testing.assert_allclose([total, mean, *columns], [1e6, 0.1, 5e5, 5e5], 2e-5 if adds_blocks_in_turn else 1e-6)


@pytest.mark.parametrize("dtype", [tf.float32, tf.float64])
def test_uniform_numbers_are_the_same_bits(dtype):
    assert_as_on_numpy(lambda: [tf.random_uniform(shape, dtype=dtype, seed=3) for shape in ([], [7], [301, 203])])


def test_a_cast_out_of_range_gives_what_numpy_does():
    assert_as_on_numpy(lambda x: [tf.cast(x * 2, tf.int32) + 1], np.float32([*range(40), 1e20, np.nan]))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda i: 7 // (i - 39), "FloorDiv 'floordiv' met an integer division by zero"),
        (
            lambda i: tf.nn.sparse_softmax_cross_entropy_with_logits(labels=i, logits=tf.zeros([40, 39])),
            r"labels\[39\] = 39, which is not in \[0, 39\)",
        ),
    ],
)
def test_checks_still_raise_and_nothing_changes(session, build, message):
    indices, steps = tf.placeholder(tf.int32, [40]), tf.Variable(np.zeros(300))
    fetches = [build(indices), steps.assign_add(np.ones(300)).op]
    session.run(steps.initializer)
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        session.run(fetches, {indices: np.arange(40)})
    session.run(fetches, {indices: np.zeros(40)})
    np.testing.assert_array_equal(session.run(steps), np.ones(300))


def test_an_update_in_place_leaves_every_other_array_alone(session):
    start = np.arange(6.0).reshape(2, 3)
    a, b, fed = tf.Variable(start), tf.Variable(start * 10), tf.placeholder(tf.float64, [2, 3])
    session.run([a.initializer, b.assign(fed)], {fed: (given := start * 10)})
    before, swapped = session.run(a), [a.assign_add(b), b.assign_add(a)]
    first, *_ = session.run([a[0], *swapped])
    session.run(swapped)
    np.testing.assert_array_equal([before, given, *session.run([a, b])], [start, start * 10, start * 22, start * 22])
    np.testing.assert_array_equal(first, start[0])
