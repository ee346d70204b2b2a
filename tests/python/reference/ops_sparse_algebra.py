"""Arithmetic on sparse tensors."""

import numpy as np

from reference.harness import case, floats

A = "tf.SparseTensor([[0, 0], [0, 2], [2, 1]], v, [3, 3])"
B = "tf.SparseTensor([[0, 2], [1, 1], [2, 1]], w, [3, 3])"
PARTS = "(lambda y: (y.indices, y.values, y.dense_shape))"
V = floats(3)

CASES = [
    case(f"({A} * x).values", v=V, x=floats(3, 1)),
    case(f"({A} * x).values", v=V, x=floats(2, 3, 3)),
    case(f"({A} / x).values", v=V, x=floats()),
    case(f"({A} / x).values", v=np.int16([3, 0, -4]), x=np.int16(-2)),
    case(f"tf.sparse_add(x, {A})", v=V, x=floats(3, 3)),
    case(f"{PARTS}(tf.sparse_add({A}, {B}, 0.3))", v=V, w=np.float32([0.1 - V[1], 0.1, 1 - V[2]])),
    case(f"tf.sparse_softmax({A}).values", v=V),
    case(f"{PARTS}(tf.sparse_retain({A}, [True, False, True]))", v=V),
]
