"""Random graphs with branches, loops and state inside them: a compiled plan gives what the plain one does."""

import os
from unittest import mock

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import rtensor as tf
from engine.compiler.test_random_graphs import Maker, outcomes, outcomes_as_written
from rtensor._engine.runtime import tiers

EXAMPLES = int(os.environ.get("RANDOM_GRAPHS", 40))


def bounded(x):
    return tf.maximum(tf.minimum(x, 9), -9)


class FlowMaker(Maker):
    """Its new steps grow a body by the same steps, and give a tensor of the shape that they were given."""

    depth, is_smooth = 0, False

    def shape(self, rank):
        return [self.pick([1, 2, 3, 3, 5, 19, 70][: 7 - rank]) for _ in range(rank)]

    def source(self, dims):
        with tf.control_dependencies(None):
            return super().source(dims)

    def body(self, x):
        """A few steps from `x`, whose tensors and updates stay inside."""
        outer = self.tensors, self.updates
        self.tensors, self.updates, self.depth = [*self.tensors, x], [], self.depth + 1
        for _ in range(self.random.integers(4)):
            self.step()
        last = self.tensors[-1]
        with tf.control_dependencies(self.updates):
            result = tf.identity(last) if last.shape == x.shape else bounded(x - tf.reduce_max(bounded(last)) // 2)
        (self.tensors, self.updates), self.depth = outer, self.depth - 1
        return result

    def number(self, most):
        """An integer that the plan knows, or one that it does not."""
        value = int(self.random.integers(most + 1))
        if self.random.random() < 0.5:
            return tf.constant(value)
        self.feed[placeholder := tf.placeholder(tf.int32, [])] = value
        return placeholder

    def branch(self, x):
        functions = [lambda: self.body(x), lambda: self.body(self.like(x)), lambda: x]
        if self.random.random() < 0.3:
            return tf.switch_case(self.number(3), functions)
        return tf.cond(self.pick([tf.reduce_sum(x) > 0, self.number(1) > 0]), *functions[self.pick([0, 1]) :][:2])

    def loop(self, x):
        def turn(i, a, b):
            new, flipped, outer = self.body(a), tf.reverse(a, list(range(x.shape.ndims))), tf.identity(self.like(x))
            states = [(new, b), (b, new), (b, a), (new, bounded(new + b)), (new, new), (flipped, a), (outer, new)]
            return i + step, *self.pick([*states, (-a, flipped), (a - b, -b), (tf.zeros_like(a), a)])

        step, limit, most = self.pick([1, 1, 2, -1]), self.number(4), self.pick([None, 3])
        goes_on = self.pick([tf.less, tf.less_equal] if step > 0 else [tf.greater, tf.greater_equal])
        start = (self.number(2) * (2 - step), x, self.pick([x, self.like(x)]))
        ends = tf.while_loop(lambda i, a, b: goes_on(i, limit), turn, start, maximum_iterations=most)
        return bounded(ends[1] - ends[2] + tf.cast(ends[0], x.dtype))

    def over_rows(self, x):
        if not x.shape.ndims or not 0 < int(x.shape[0]) < 20:
            return None
        if self.random.random() < 0.4:
            return tf.map_fn(self.body, x)
        start = self.pick([None, self.like(x)[0]])
        return tf.scan(lambda total, row: self.body(bounded(total - row)), x, start, reverse=self.pick([True, False]))

    def fill_array(self, x):
        """Rows that depend on earlier ones, some of them left as gaps."""
        if not x.shape.ndims or not 0 < int(x.shape[0]) < 20:
            return None
        count, skipped = int(x.shape[0]), self.number(3)

        def turn(i, array):
            row = self.body(bounded(self.pick([x[i], x[-i], tf.gather(x, i)]) + array.read(i - 1)))
            if self.random.random() < 0.5:
                return i + 1, array.write(i, row)
            return i + 1, tf.cond(tf.equal(i, skipped), lambda: array, lambda: array.write(i, row))

        first = tf.TensorArray(x.dtype, count).write(0, x[0])
        rows = tf.while_loop(lambda i, _: i < count, turn, (1, first))[1].stack()
        return self.pick([rows, rows, bounded(rows - first.stack())])

    def grow_array(self, x):
        """As many items as only the run knows, each from the one before, with or without gaps between them."""
        count, step = self.number(3) * self.pick([1, 9]), self.pick([1, 1, 2])

        def turn(i, array):
            return i + step, array.write(i + step, bounded(self.body(bounded(array.read(i) - x))))

        first = tf.TensorArray(x.dtype, 0, dynamic_size=True, clear_after_read=False).write(0, x)
        array = tf.while_loop(lambda i, array: array.size() <= count, turn, (0, first))[1]
        return bounded(self.pick([tf.reduce_sum(array.stack(), 0), array.read(array.size() - 1)]))

    FLOWS = (branch, loop, over_rows, fill_array, grow_array)
    SMOOTH = (Maker.binary, Maker.reduce, Maker.transpose, Maker.slice, Maker.join)

    def pull_back(self, x):
        """The gradient of a flow. Its numbers stay whole, but may be large enough to round."""
        if not x.dtype.is_floating:
            return None
        x = tf.identity(x)
        with mock.patch.object(self, "is_smooth", True):
            y = self.pick(self.FLOWS)(self, x)
        return None if y is None else tf.gradients(y, x, self.like(x))[0]

    @property
    def STEPS(self):
        if self.is_smooth:
            return [*self.SMOOTH, *self.FLOWS * (self.depth < 2)]
        plain = [step for step in Maker.STEPS if step not in (Maker.differentiate, Maker.slide)]
        return plain + [*self.FLOWS, FlowMaker.pull_back] * [6, 2, 1, 0][self.depth]


@settings(max_examples=EXAMPLES)
@given(st.integers(0, 2**32), st.sampled_from([np.float32, np.float64, np.int32]), st.integers(1, 3), st.integers(0, 9))
def test_compiled_equals_plain(seed, dtype, steps, patience):
    with tf.Graph().as_default():
        maker = FlowMaker(np.random.default_rng(seed), dtype)
        for _ in range(steps):
            maker.step()
        fetches = maker.fetches()[1:]
        plain, compiled = outcomes_as_written(maker, fetches), outcomes(maker, fetches, "always")
        with mock.patch.object(
            tiers, "work_before_compiling", lambda graph, is_warm=False, **_: patience * tiers.work_of(graph)
        ):
            midway = outcomes(maker, fetches, "auto")  # each loop is compiled after a few turns
    for found in (compiled, midway):
        for ours, expected in zip(tf.nest.flatten(found), tf.nest.flatten(plain), strict=True):
            np.testing.assert_allclose(ours, expected, rtol=1e-5, atol=1e-5, strict=True)
