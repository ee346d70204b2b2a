"""On random graphs, a compiled plan gives what NumPy gives for the graph as it was written.

The data are small whole numbers, NaN and infinities, so that sums are exact in any order and results can be compared
exactly. Only a graph's last ops may round.
"""

import math
import os
from unittest import mock

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import rtensor as tf
from rtensor._engine.runtime import pipeline

#: Around the widths of vectors, and large enough in pairs to be shared among threads.
SIZES = [1, 2, 3, 5, 16, 19, 64, 150, 331]
MOST_ELEMENTS = 120_000
EXAMPLES = int(os.environ.get("RANDOM_GRAPHS", 120))


class Maker:
    """Grows a graph by random steps. Each method makes a tensor from `x`, or gives `None` if it does not apply."""

    def __init__(self, random, dtype):
        self.random, self.dtype = random, dtype
        self.feed, self.variables, self.updates = {}, [], []
        self.tensors = [self.source(self.shape(self.pick([0, 1, 2, 2, 3, 4])))]

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def shape(self, rank):
        dims = [self.pick(SIZES) if self.random.random() > 0.01 else 0 for _ in range(rank)]
        return dims if math.prod(dims) <= MOST_ELEMENTS else self.shape(rank)

    def source(self, dims):
        value = self.random.integers(-4, 5, dims).astype(self.dtype)
        if value.size and value.dtype.kind == "f" and self.random.random() < 0.2:
            value.flat[self.random.integers(value.size)] = self.pick([np.nan, np.inf, -np.inf])
        kind = self.pick(["feed", "feed", "variable", "constant"])
        if kind == "constant":
            return tf.constant(value)
        if kind == "variable":
            self.variables.append(tf.Variable(value))
            return self.variables[-1]
        placeholder = tf.placeholder(self.dtype, dims)
        self.feed[placeholder] = np.asarray(value, order=self.pick("CF"))
        return placeholder

    def like(self, x):
        """An old tensor of this shape, or a new one."""
        old = [other for other in self.tensors if other.shape == x.shape]
        return self.pick(old) if old and self.random.random() < 0.7 else self.source(x.shape.as_list())

    def axis(self, x):
        return int(self.random.integers(x.shape.ndims))

    def unary(self, x):
        return self.pick([tf.negative, tf.abs, tf.sign, tf.square, tf.nn.relu, tf.identity, tf.zeros_like])(x)

    def binary(self, x):
        dims = [self.pick([size, size, 1]) for size in x.shape.as_list()]
        y = self.pick([self.like(x), self.source(dims[self.random.integers(len(dims) + 1) :])])
        return self.pick([tf.add, tf.subtract, tf.multiply, tf.maximum, tf.minimum])(*self.pick([(x, y), (y, x)]))

    def divide(self, x):
        return self.pick([tf.floordiv, tf.mod, tf.truncatediv, tf.truncatemod])(x, self.pick([-3, 2]))

    def choose(self, x):
        condition = self.pick([tf.less, tf.equal, tf.greater_equal])(x, self.like(x))
        return self.pick([tf.where(condition, x, self.like(x)), tf.cast(~condition, x.dtype)])

    def reduce(self, x):
        axes = [axis for axis in range(x.shape.ndims) if self.random.random() < 0.5]
        return self.pick([tf.reduce_sum, tf.reduce_sum, tf.reduce_max, tf.reduce_min])(
            x, axes, self.pick([True, False])
        )

    def transpose(self, x):
        return tf.transpose(x, self.random.permutation(x.shape.ndims))

    def reshape(self, x):
        return tf.reshape(x, self.random.permutation([*x.shape.as_list(), 1][-4:]) if x.shape.ndims < 4 else [-1])

    def slice(self, x):
        return x[tuple(self.pick(np.s_[:, ::-1, 1:, ::2, :-1]) for _ in x.shape)]

    def join(self, x):
        if x.shape.ndims:
            return self.pick([tf.concat, tf.stack])([x, self.like(x)], self.axis(x))
        return None

    def grow(self, x):
        amounts = self.random.integers(0, 3, (x.shape.ndims, 2))
        return self.pick([tf.pad(x, amounts), tf.tile(x, 1 + amounts[:, 0] // 2)]) if x.shape.ndims else None

    def stretch(self, x):
        wider = [self.pick([1, 1, 3]), *x.shape.as_list()]
        return self.pick([tf.broadcast_to(x, wider), x * tf.broadcast_to(self.like(x), wider)])

    def take_apart(self, x):
        if not x.shape.ndims or not (size := int(x.shape[axis := self.axis(x)])):
            return None
        cut = int(self.random.integers(size))
        parts = tf.split(x, [cut, size - cut], axis)
        return self.pick([*parts, tf.gather(x, self.pick([cut, [cut, 0]]), axis=axis), tf.reverse(x, [axis])])

    def look_up(self, x):
        if not x.shape.ndims or not (size := int(x.shape[axis := self.axis(x)])):
            return None
        ids = tf.placeholder(tf.int32, [self.pick([size, *SIZES[:6]])])
        self.feed[ids] = self.random.integers(size, size=ids.shape)
        return tf.gather(x, self.pick([ids, size - 1 - ids]), axis=axis)

    def add_many(self, x):
        terms = [x, self.like(x)]
        return tf.add_n([self.pick(terms) for _ in range(self.pick([3, 20]))])

    def stay_on_numpy(self, x):
        return tf.roll(x, 1, self.axis(x)) if x.shape.ndims else None

    def accumulate(self, x):
        flags = self.pick([False, True]), self.pick([False, True])
        return tf.cumsum(x, self.axis(x), *flags) if x.shape.ndims else None

    def multiply(self, x):
        if x.shape.ndims < 2:
            return None
        flips = self.pick([True, False]), self.pick([True, False])
        batch = x.shape.as_list()[self.pick([0, -2]) : -2]
        dims = [int(x.shape[-1 - flips[0]]), self.pick(SIZES)][:: -1 if flips[1] else 1]
        return tf.matmul(x, self.source(batch + dims), *flips)

    def slide(self, x):
        if x.shape.ndims != 4 or not x.dtype.is_floating or not x.shape.num_elements():
            return None
        layout = self.pick(["NHWC", "NHWC", "NCHW"])
        *sides, channels = x.shape.as_list()[1:] if layout == "NHWC" else np.roll(x.shape.as_list()[1:], -1)
        window = [min(self.pick([1, 2, 3]), side) for side in sides]
        strides, padding = [self.pick([1, 2, 3]) for _ in sides], self.pick(["SAME", "VALID"])
        if self.random.random() < 0.4:
            return tf.nn.max_pool(x, window, strides, padding, layout)
        filters, dilations = self.source([*window, channels, self.pick(SIZES[:6])]), self.pick([1, 2])
        return tf.nn.conv2d(x, filters, strides, "SAME" if dilations > 1 else padding, True, layout, dilations)

    def update(self, x):
        if not self.variables:
            return None
        variable = self.pick(self.variables)
        with tf.control_dependencies(self.updates[self.random.integers(len(self.updates) + 1) :]):
            value = self.pick([self.like(variable), self.like(variable), variable[::-1] if variable.shape.ndims else 1])
            if variable.shape.ndims and int(variable.shape[0]) and self.random.random() < 0.3:
                change = self.pick([tf.scatter_update, tf.scatter_add])(variable, [0], value[-1:])
            else:
                change = self.pick([tf.assign, tf.assign_add, tf.assign_sub])(variable, value)
        self.updates.append(change)
        return self.pick([None, self.updates[-1], variable.read_value()])

    def differentiate(self, x):
        """The gradient of the last op alone, so that the numbers stay small and whole."""
        op = x.op.inputs[0].op.inputs[0].op if x.op.type == "Maximum" and x.op.name.startswith("bounded") else x.op
        if op.type not in ("Conv2D", "MaxPool", "MatMul", "BatchMatMulV2", "StridedSlice", "Mul", "Relu", "Sum"):
            return None
        return tf.gradients(op.outputs[0], self.pick(op.inputs), self.like(x))[0] if x.dtype.is_floating else None

    STEPS = (
        *(unary, binary, binary, divide, choose, reduce, reduce, transpose, reshape, slice, join, grow, stay_on_numpy),
        *(multiply, multiply, slide, slide, slide, update, update, differentiate, differentiate, differentiate),
        *(stretch, take_apart, look_up, add_many, accumulate),
    )

    def step(self):
        made = self.pick(self.STEPS)(self, self.pick(self.tensors[-3:]))
        if made is not None and made.shape.ndims <= 4 and made.shape.num_elements() <= MOST_ELEMENTS:
            is_bounded = made.op.type in ("Transpose", "Reshape", "StridedSlice", "Identity", "AssignAdd")
            self.tensors.append(made if is_bounded else tf.maximum(tf.minimum(made, 9), -9, "bounded"))

    def fetches(self):
        last = self.tensors[-1]
        rounding = [tf.tanh, tf.sigmoid, tf.reduce_mean, tf.nn.softplus, lambda x: tf.nn.softmax(x[..., None])]
        rounded = self.pick(rounding)(last) if last.dtype.is_floating else last
        return [rounded, last, self.pick(self.tensors), [update.op for update in self.updates]]


def outcomes(maker, fetches, policy):
    """Of two runs, and the variables after them."""
    with mock.patch.dict(os.environ, RTENSOR_JIT=policy), tf.Session() as session:
        session.run(tf.variables_initializer(maker.variables))
        runs = [session.run(fetches, maker.feed)[:-1] for _ in range(2)]
        return runs, session.run(maker.variables)


def outcomes_as_written(maker, fetches):
    """Without the passes that both tiers share."""
    with mock.patch.multiple(pipeline, optimize=mock.DEFAULT, patch_in_place=mock.DEFAULT):
        return outcomes(maker, fetches, "never")


@settings(max_examples=EXAMPLES)
@given(st.integers(0, 2**32), st.sampled_from([np.float32, np.float32, np.float64, np.int32]), st.integers(1, 24))
def test_compiled_equals_plain(seed, dtype, steps):
    with tf.Graph().as_default():
        maker = Maker(np.random.default_rng(seed), dtype)
        for _ in range(steps):
            maker.step()
        fetches = maker.fetches()
        plain, plain_state = outcomes_as_written(maker, fetches)
        compiled, state = outcomes(maker, fetches, "always")
    for (rounded, *exact), (expected, *wanted) in zip(compiled, plain, strict=True):
        np.testing.assert_allclose(rounded, expected, rtol=1e-5, atol=1e-6, strict=True)
        for found, value in zip(exact + state, wanted + plain_state, strict=True):
            np.testing.assert_array_equal(found, value, strict=True)
