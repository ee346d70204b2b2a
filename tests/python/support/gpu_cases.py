"""Programs that between them need every kind of kernel for a GPU, in sizes that take each of its paths."""

import numpy as np

import rtensor as tf


class Inputs:
    """Makes the placeholders of a case, and keeps what to feed them."""

    def __init__(self):
        self.feed, self._random = {}, np.random.default_rng(0)

    def given(self, value):
        tensor = tf.placeholder(value.dtype, value.shape)
        self.feed[tensor] = value
        return tensor

    def floats(self, *shape, dtype=np.float32):
        return self.given(self._random.normal(size=shape).astype(dtype))

    def integers(self, stop, *shape, start=0, dtype=np.int32):
        return self.given(self._random.integers(start, stop, shape).astype(dtype))

    def variable(self, *shape):
        return tf.Variable(self._random.normal(size=shape).astype(np.float32))

    def with_gradients(self, y, *xs):
        upstream = self.floats(*y.shape.as_list(), dtype=y.dtype.as_numpy_dtype)
        return [y, *map(tf.convert_to_tensor, tf.gradients(y, xs, upstream))]


def reductions(make):
    """Along rows and columns, in one block, in many, and in parts."""
    shapes = [(7,), (300, 5), (3, 3000), (70_000,), (20_000, 3), (40, 300), (5, 6, 7, 8)]
    arrays = [make.floats(*shape) for shape in shapes]
    results = [tf.reduce_sum(x, axis) for x in arrays for axis in (0, -1, None)]
    return [
        *results,
        tf.reduce_mean(arrays[-1], [0, 2]),
        tf.reduce_max(arrays[-1], [1, 3]),
        tf.reduce_any(arrays[4] > 3, 0),
    ]


def large_arrays(make):
    """A thread takes several elements at once, also in place, and in a reduction that stores what it reads."""
    v = make.variable(800_001)
    return [tf.nn.relu(v), tf.assign_add(v, tf.ones_like(v)).op, tf.reduce_max(make.floats(3, 9_001) ** 3, 1)]


def rows_through_several_loops(make):
    results = []
    for rows, classes in [(4, 10), (200, 10), (9, 700), (2, 5000)]:
        logits, labels = make.floats(rows, classes), make.integers(classes, rows)
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
        results += [*make.with_gradients(losses, logits), tf.reduce_sum(tf.nn.softmax(logits), 0)]
    return results


def more_arguments_than_a_launch_takes(make):
    arrays = [make.floats(3, 4, 2) for _ in range(16)]
    turned = [tf.transpose(x[:, ::-1]) for x in arrays]
    return [sum(tf.add_n([x[..., part % 3 :: 3] for x in turned]) * part for part in range(1, 4))
            + sum(tf.add_n([x[::-1, :, part % 3 :: 3] for x in turned]) for part in range(1, 4))
            + sum(tf.add_n([x[:, ::-1, part % 3 :: 3] for x in turned]) for part in range(1, 4))]  # fmt: skip


def matrix_products(make):
    a, b, stack = make.floats(40, 30), make.floats(30, 50), make.floats(3, 20, 30, dtype=np.float64)
    return [
        *make.with_gradients(tf.matmul(a, b), a, b),
        *make.with_gradients(tf.matmul(stack, tf.cast(b, tf.float64)), stack, b),
        tf.matmul(a[::2, 5:], b[5:, ::-1]),
        tf.matmul(tf.ones([60, 40]), a),
        tf.matmul(a[:3, :4], b[:4, :5]),
    ]


def convolution(make, image, filters, dtype=np.float32, **settings):
    x, w = make.floats(*image, dtype=dtype), make.floats(*filters, dtype=dtype)
    return make.with_gradients(tf.nn.conv2d(x, w, **{"strides": 1, "padding": "SAME", **settings}), x, w)


def convolutions_with_few_channels(make):
    return convolution(make, (3, 13, 11, 1), (5, 3, 1, 18)) + convolution(make, (2, 9, 9, 3), (3, 3, 3, 5), strides=2)


def convolutions_with_many_channels(make):
    return convolution(make, (2, 16, 16, 16), (3, 3, 16, 128)) + convolution(make, (4, 12, 12, 8), (2, 2, 8, 60))


def unusual_convolutions(make):
    return [
        *convolution(make, (2, 4, 10, 10), (3, 3, 4, 36), np.float64, data_format="NCHW", dilations=2),
        *convolution(make, (4, 11, 11, 2), (2, 2, 2, 16)),  # runs of four that do not start at multiples of four
        *convolution(make, (2, 8, 8, 12), (1, 1, 12, 20)),
        *convolution(make, (3, 6, 6, 2), (6, 5, 2, 40), padding="VALID"),
    ]


def poolings(make):
    x = make.given(np.round(np.random.default_rng(1).normal(size=(3, 13, 12, 20))).astype(np.float32))  # with ties
    pools = [pool(x, *how) for pool in (tf.nn.max_pool, tf.nn.avg_pool) for how in [(2, 2, "VALID"), (3, 2, "SAME")]]
    return [result for y in pools for result in make.with_gradients(y, x)]


def normalizations(make):
    x, scale, offset = make.floats(4, 5, 6, 7), make.floats(7), make.floats(7)
    normalized, mean, variance = tf.nn.fused_batch_norm(x, scale, offset)
    return [mean, variance, *make.with_gradients(normalized, x, scale), *make.with_gradients(tf.nn.lrn(x, 2), x)]


def rearrangements(make):
    x, row = make.floats(30, 20, 9), make.integers(30)
    padded = [tf.pad(x, [[1, 0], [0, 2], [1, 1]], constant_values=filler) for filler in (0, 1.5)]
    joined = [tf.stack([x, -x], 1), tf.concat([x, x[:, :3]], 1), tf.reshape(tf.transpose(x), [-1, 30])]
    return [*padded, *joined, *make.with_gradients(x[::2, 3:], x), *make.with_gradients(x[row], x)]


def winners(make):
    x = make.integers(4, 30, 400)
    return [tf.argmax(x, 1), tf.argmin(tf.cast(x, tf.float32), 0, output_type=tf.int32), tf.argmax(make.floats(1, 9))]


def gathering(make):
    table, rows = make.floats(50, 6, 40), make.integers(6, 50, 3, dtype=np.int64)
    picks = [tf.gather(table, rows), tf.gather(table, rows, axis=1, batch_dims=1), tf.gather_nd(table, rows[:, :2])]
    sums = tf.unsorted_segment_sum(table, make.integers(9, 50, start=-2), 9)
    return [sums, tf.gather(table, rows, axis=2), *picks, *make.with_gradients(picks[2], table)]


def scattering(make):
    updates = [tf.scatter_add, tf.scatter_sub, tf.scatter_update]
    return [update(make.variable(20, 30), make.integers(20, 15, 4), make.floats(15, 4, 30)) for update in updates]


def scattering_by_columns(make):
    def change():
        return make.integers(5, 15, 2), make.floats(15, 7)

    copies = [update(make.floats(5, 6, 7), *change()) for update in (tf.tensor_scatter_add, tf.tensor_scatter_sub)]
    return copies + [update(make.variable(5, 6, 7), *change()) for update in (tf.scatter_nd_add, tf.scatter_nd_sub)]


def sparse_products_and_resizing(make):
    matrix = tf.SparseTensor(make.integers(20, 90, 2, dtype=np.int64), make.floats(90), [20, 30])
    dense, images = make.floats(30, 9), make.floats(2, 5, 7, 3)
    return [
        *make.with_gradients(tf.sparse_tensor_dense_matmul(matrix, dense), dense),
        *make.with_gradients(tf.image.resize_bilinear(images, [9, 4]), images),
        tf.one_hot(make.integers(6, 4, 3), 5, axis=1, dtype=tf.int32),
    ]


def embeddings(make):
    """Equal ids are summed first."""
    optimizers = [tf.train.AdagradOptimizer(0.1), tf.train.AdamOptimizer(0.1), tf.train.GradientDescentOptimizer(0.1)]
    steps = []
    for optimizer in optimizers:
        rows = tf.nn.embedding_lookup(make.variable(30, 8), make.integers(30, 25))
        steps.append(optimizer.minimize(tf.reduce_sum(tf.square(rows))))
    return steps


def random_numbers(make):
    draws = (tf.random_uniform, tf.random_normal)
    return [
        draw([size], dtype=dtype, seed=7) for draw in draws for dtype in (tf.float32, tf.float64) for size in (3, 5000)
    ]


def small_loops_and_branches(make):
    def turn(i, x):
        return i + 1, tf.cond(tf.reduce_sum(x) > 0, lambda: x - 1, lambda: x * 0.5 + 2)

    start, count = make.floats(16), make.integers(9, start=8)
    chosen = tf.switch_case(count - 7, [lambda: start, lambda: -start, lambda: start * 3])
    return [chosen, *(tf.while_loop(lambda i, _, n=n: i < n, turn, (0, start)) for n in (5, count))]


def large_loops_and_branches(make):
    x, w = make.floats(60, 60), make.floats(60, 60)
    grown = tf.while_loop(lambda y: tf.reduce_max(y) < 100, lambda y: [tf.abs(tf.matmul(y, w)) / 4], [x])
    return [grown, tf.cond(x[0, 0] > 0, lambda: tf.matmul(x, w), lambda: x + w)]


def recurrence(make):
    cell = tf.nn.rnn_cell.LSTMCell(24, initializer=tf.random_uniform_initializer(-0.3, 0.3, seed=1))
    outputs, _ = tf.nn.dynamic_rnn(cell, make.floats(16, 4, 10), dtype=tf.float32)
    return [outputs, tf.train.MomentumOptimizer(0.1, 0.9).minimize(tf.reduce_mean(tf.square(outputs)))]


def running_sums(make):
    x, whole = make.floats(3, 700, 5), make.integers(100, 300, dtype=np.int8)
    ways = [(0, False, False), (1, True, False), (-1, True, True)]
    return [*(tf.cumsum(x, *way) for way in ways), tf.cumsum(whole, reverse=True), tf.cumsum(x[:1], exclusive=True)]


def a_loop_that_the_host_runs(make):
    w = make.variable(5, 5)

    def turn(i, x):
        with tf.control_dependencies([tf.assign_add(w, tf.ones([5, 5]) / 10)]):
            return i + 1, tf.concat([x, tf.cumprod(tf.tanh(tf.matmul(x[-1:], w)), 1)], 0)

    invariants = (tf.TensorShape([]), tf.TensorShape([None, 5]))
    return tf.while_loop(lambda i, _: i < 3, turn, (0, make.floats(1, 5)), invariants)


CASES = [
    reductions, large_arrays, rows_through_several_loops, more_arguments_than_a_launch_takes, matrix_products,
    convolutions_with_few_channels, convolutions_with_many_channels, unusual_convolutions, poolings, normalizations,
    rearrangements, winners, gathering, scattering, embeddings, random_numbers, small_loops_and_branches,
    large_loops_and_branches, recurrence, running_sums, a_loop_that_the_host_runs, scattering_by_columns,
    sparse_products_and_resizing,
]  # fmt: skip
