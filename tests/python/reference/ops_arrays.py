"""Making, reshaping, joining, slicing and gathering."""

import numpy as np

from reference.harness import case, complexes, floats, strings

CUBE, MATRIX, WORDS = floats(2, 3, 4), floats(2, 3), strings([[b"a", b"b\0"], [b"", b"d"]])
ONE, TWO = np.int32(1), np.int32(2)

CONSTANTS = (
    "1|2**40|1.5|[]|[[], []]|1j|True|'é'|[b'a\\0', 'b']|[1, 2.5]|np.arange(3)|np.float64(1)|np.array(['a', 'bc'])"
    "|[np.float64(1)]|1, tf.float64|True, tf.float32|np.array([1.5]), tf.int32|[1, 2], shape=[2, 2]|7, shape=[2]"
    "|[1, 2, 3, 4], shape=[2, 2]|'a', shape=[2]|0.5, shape=[0]|1.5, tf.int32|1, tf.bool|1, tf.string|[1, 'a']|None"
    "|[[1], [1, 2]]|[1, 2, 3], shape=[2]|[1], shape=[2], verify_shape=True|1, name='a b'"
)
INDEXES = "0|-1|1, 2, 3|:|1:|:, ::2|::-1, -2:|..., 1|None|:, None, ..., 0|0, ..., None|"
INDEXES += "5:|:, -9:9|:, 2:0:-1|2|0, 0, 0, 0|:, :, ::0"

CASES = [
    *(case(f"tf.constant({arguments})") for arguments in CONSTANTS.split("|")),
    case("tf.constant(x)", x=MATRIX),
    case("tf.convert_to_tensor([[k, 1], [1, 2]]), tf.convert_to_tensor(3, preferred_dtype=tf.float64)", k=TWO),
    case("tf.convert_to_tensor(1.5, preferred_dtype=tf.int32), tf.convert_to_tensor(x.shape)", x=MATRIX),
    case("tf.convert_to_tensor(x, tf.int32)", x=MATRIX),
    case("tf.placeholder_with_default(x, [None, 3])", x=MATRIX),
    case(
        "tf.zeros([2, 1]), tf.zeros([]), tf.zeros(2), tf.ones([2], tf.int8), "
        "tf.ones([1], tf.bool), tf.zeros([1], tf.string)"
    ),
    case("tf.zeros([40, 25])[0, :2], tf.ones([999])[:2], tf.ones([2.0, 1.0]), tf.zeros([0, 2])"),
    case("tf.zeros([k, 3]), tf.ones([k]), tf.ones([2, 1, k]), tf.zeros(tf.stack([k]))", k=TWO),
    case("tf.zeros(tf.shape(x)), tf.ones([tf.shape(x)[0], 5]), tf.zeros(x.shape)", x=MATRIX),
    case("tf.zeros([None, 2])"),
    case("tf.zeros_like(x), tf.zeros_like(x, tf.int32), tf.ones_like(x), tf.ones_like(x, tf.bool)", x=MATRIX),
    case("tf.zeros_like(x, optimize=False), tf.zeros_like([1, 2]), tf.ones_like([1.0])", x=WORDS),
    case("tf.fill([2, 3], x), tf.fill([], x), tf.fill([k, 1], 7), tf.fill([2], 'a')", x=np.float32(1.5), k=TWO),
    case("tf.fill(k, 1.0)", k=np.int32([-1])),
    case("tf.fill([2], x)", x=floats(2)),
    case(
        "tf.range(4), tf.range(5, 0, -2), tf.range(1, 3.0), tf.range(3, dtype=tf.float64), "
        "tf.range(0, 1, 0.1), tf.range(0)"
    ),
    case("tf.range(k), tf.range(1, k, 2)", k=np.int64(6)),
    case("tf.range(3, k)", k=ONE),
    case("tf.range(0, 3, k)", k=np.int32(0)),
    case("tf.linspace(0.0, 1.0, 4), tf.lin_space(2.0, 5.0, 1), tf.linspace(-1.0, 1.0, k)", k=TWO),
    case("tf.shape(x), tf.size(x), tf.rank(x), tf.shape(x, out_type=tf.int64), tf.shape([1, 2])", x=MATRIX),
    case("tf.shape(x), tf.size(x), tf.rank(x)", x=np.float32(1)),
    case("tf.reshape(x, [4, -1]), tf.reshape(x, [-1]), tf.reshape(x, [tf.shape(x)[0], -1, 2])", x=CUBE),
    case("tf.reshape(x, [k, 3]), tf.reshape(x[:1, :1], []), tf.reshape(x, tf.shape(x))", x=MATRIX, k=TWO),
    case("tf.reshape(tf.transpose(x), [-1]) * 2", x=MATRIX),
    case("tf.reshape(x, [-1, 4])", x=floats(0, 2)),
    case("tf.reshape(x, [4, -1])", x=MATRIX),
    case("tf.reshape(x, [5])", x=MATRIX),
    case("tf.reshape(x, [-1, -1])", x=MATRIX),
    case("tf.reshape(x, [2.0, 3.0])", x=MATRIX),
    case(
        "tf.expand_dims(x, 0), tf.expand_dims(x, -1), tf.expand_dims(x, dim=[1]), tf.expand_dims(x, k)", x=MATRIX, k=ONE
    ),
    case("tf.expand_dims(x, 3)", x=MATRIX),
    case("tf.squeeze(x), tf.squeeze(x, -1), tf.squeeze(x, squeeze_dims=[0, 2])", x=floats(1, 3, 1)),
    case("tf.squeeze(x, 1)", x=MATRIX),
    case("tf.transpose(x), tf.transpose(x, [1, 2, 0]), tf.transpose(x, k)", x=CUBE, k=np.int32([2, 0, 1])),
    case("tf.transpose(x), tf.transpose([[1, 2]])", x=WORDS),
    case("tf.transpose(x, [0, 0])", x=MATRIX),
    case("tf.transpose(x, [0])", x=MATRIX),
    case("tf.transpose(x)", x=complexes(1, 2)),
    case("tf.invert_permutation(k)", k=np.int32([2, 0, 1])),
    case("tf.invert_permutation(k)", k=np.int32([0, 0])),
    case("tf.reverse(x, [0]), tf.reverse_v2(x, [-1, 0])", x=MATRIX),
    case("tf.broadcast_to(x, [2, 2, 3]), tf.broadcast_to(x[:, :1], tf.shape(x)) * 2", x=MATRIX),
    case("tf.broadcast_to(x, [3, 3])", x=MATRIX),
    case(
        "tf.concat([x, y], 0), tf.concat([x, x], -1), tf.concat([x], 0), tf.concat([x, [[1, 2, 3]]], 0)",
        x=MATRIX,
        y=floats(1, 3),
    ),
    case("tf.concat([x, x], k), tf.concat([x, x[:, :0]], 1)", x=MATRIX, k=ONE),
    case("tf.concat([x, x], 1)", x=WORDS),
    case("tf.concat([x, y], 1)", x=MATRIX, y=floats(1, 3)),
    case("tf.concat([x, y], 0)", x=MATRIX, y=floats(3)),
    case("tf.reshape(x, tf.concat([tf.shape(x)[:1], [3, 4]], 0))", x=CUBE),
    case(
        "tf.stack([x, y]), tf.stack([x, y], -1), tf.stack([x, [1, 2]], 1), tf.stack([1, 2])",
        x=floats(2),
        y=floats(2, seed=1),
    ),
    case("tf.stack([k, 2]), tf.stack([[k, 1], [1, 2]]), tf.stack([s, s])", k=ONE, s=strings(b"a")),
    case("tf.stack([x, y])", x=floats(2), y=floats(3)),
    case("tf.unstack(x), tf.unstack(x, axis=-1)[1]", x=MATRIX),
    case("tf.unstack(x, 2), tf.unstack(x[:1], 1)", x=strings([b"a", b"b"])),
    case("tf.unstack(x, 3)", x=MATRIX),
    case("tf.split(x, 2), tf.split(x, 2, -1)[0], tf.split(x, 1), tf.split(x, [1, -1, 2], 2)", x=CUBE),
    case("tf.split(x, k, 1, num=2)", x=MATRIX, k=np.int32([2, 1])),
    case("tf.split(x, 2, 1)", x=MATRIX),
    case("tf.split(x, [1, 1], 1)", x=MATRIX),
    case("tf.tile(x, [2, 1]), tf.tile(x, k), tf.tile(x, [1, 1])", x=MATRIX, k=np.int32([1, 2])),
    case("tf.tile(x, [0, 2])", x=WORDS),
    case("tf.tile(x, [2])", x=MATRIX),
    case("tf.pad(x, [[1, 0], [0, 2]]), tf.pad(x, k)", x=MATRIX, k=np.int32([[0, 1], [1, 1]])),
    case("tf.pad(x, [[1, 1], [0, 0]], constant_values=7)", x=MATRIX),
    case("tf.pad(x, [[1, 1], [2, 0]], 'reflect'), tf.pad(x, [[2, 1], [0, 3]], 'SYMMETRIC')", x=MATRIX),
    case("tf.pad(x, [[2, 0], [0, 0]], 'REFLECT')", x=MATRIX),
    case("tf.pad(x, [[-1, 0], [0, 0]])", x=MATRIX),
    case("tf.pad(x, [[1, 1]])", x=MATRIX),
    *(case(f"x[{index}]", x=CUBE) for index in INDEXES.split("|")),
    case("x[k], x[:, k:], x[:k, ::k], x[np.int64(1)]", x=MATRIX, k=ONE),
    case("x[k]", x=MATRIX, k=TWO),
    case("x[0, 1], x[1]", x=WORDS),
    case("x[0.5]", x=MATRIX),
    case("x[x > 0]", x=MATRIX),
    case("tf.strided_slice(x, [0, 1], [2, 3]), tf.strided_slice(x, [1], [0], [-1], end_mask=1)", x=MATRIX),
    case("tf.slice(x, [0, 1], [1, -1]), tf.slice(x, k, [1, 2])", x=MATRIX, k=np.int32([1, 0])),
    case("tf.slice(x, [0, 2], [1, 2])", x=MATRIX),
    case("tf.gather(x, [1, 1, 0]), tf.gather(x, 1), tf.gather(x, k)", x=MATRIX, k=np.int64([[0], [1]])),
    case("tf.gather(x, [2, 2], axis=1), tf.gather(x, k, axis=-1)", x=CUBE, k=np.int32([[0, 3]])),
    case("tf.gather(x, k, batch_dims=1)", x=CUBE, k=np.int32([[0, 2], [1, 1]])),
    case("tf.gather(x, k), tf.gather(x[0], 1)", x=WORDS, k=np.int32([])),
    *(case("tf.gather(x, k)", x=MATRIX, k=np.int32([0, bad])) for bad in (-1, 2)),
    case("tf.gather_nd(x, [[0, 1], [1, 2], [0, 1]]), tf.gather_nd(x, k)", x=CUBE, k=np.int32([1, 2, 3])),
    case("tf.gather_nd(x, k)", x=MATRIX, k=np.int32([[0, 3]])),
    case("tf.scatter_nd([[2], [0]], x, [4, 3]), tf.scatter_nd([[1, 1], [1, 1]], x[0, :2], [2, 2])", x=MATRIX),
    case("tf.unsorted_segment_sum(x, k, 3)", x=floats(4, 2), k=np.int32([2, 0, -1, 2])),
    case("tf.unsorted_segment_sum(x, k, 2)", x=floats(2), k=np.int32([2, 0])),
    case("tf.one_hot(k, 3), tf.one_hot(k, 3, axis=0), tf.one_hot(k[0], 2, dtype=tf.int32)", k=np.int64([1, -1, 3])),
    case("tf.one_hot([1], k, 5, -5), tf.one_hot([0], 2, 'y', 'n'), tf.one_hot([0], 2, on_value=0.5)", k=TWO),
    case("tf.one_hot(x, 3)", x=floats(2)),
    case("tf.boolean_mask(x, [True, False]), tf.boolean_mask(x, m, axis=1)", x=MATRIX, m=[True, False, True]),
]
