"""An axis out of range is refused, whether or not the rank is known when the op is made."""

import numpy as np
import pytest

import rtensor as tf

CALLS = [
    *(f"tf.{name}(x, axis)" for name in ["reduce_sum", "reduce_logsumexp", "argmax", "cumsum", "sort", "nn.softmax"]),
    "tf.concat([x, x], axis)",
    "tf.gather(x, [0], axis=axis)",
    "tf.gather(x, [[0], [0]], batch_dims=axis)",
    "tf.gather_nd(x, [[0], [0]], batch_dims=axis)",
    "tf.reverse(x, [axis])",
    "tf.roll(x, 1, axis)",
    "tf.nn.sufficient_statistics(x, [axis])[:3]",
    "tf.tensordot(x, x, [[axis], [0]])",
    "tf.sparse_reduce_sum(sparse, axis)",
    "tf.sparse_reduce_sum(sparse, [0, axis], keepdims=True)",
    "tf.sparse_reduce_sum(sparse, tf.placeholder_with_default(axis, []))",
]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("axis", [-3, 2])
@pytest.mark.parametrize("is_known", [True, False])
def test_an_axis_out_of_range(tier, call, axis, is_known):
    def fed(value):
        return tf.placeholder_with_default(value, value.shape if is_known else None)

    x = fed(np.ones((2, 2), np.float32))
    sparse = tf.SparseTensor(fed(np.int64([[0, 1]])), [1.0], fed(np.int64([2, 2])))
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError)):
        tf.Session().run(eval(call, {"tf": tf, "x": x, "sparse": sparse, "axis": axis}))
