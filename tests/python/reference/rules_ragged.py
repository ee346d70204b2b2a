"""Ragged tensors. `a` is [[., .], [], [., ., .], [.]], and `b` has pairs in two ragged axes."""

import numpy as np

from reference.expressions import evaluate
from reference.harness import attempt, floats

OPERANDS = {"v": floats(6), "w": floats(5, 2, seed=1), "d": floats(4, 3, seed=2), "s": np.int64([0, 2, 2, 5, 6])}
A, B = "R.from_row_splits(v, s)", "R.from_nested_row_lengths(w, [[2, 0, 1, 1], [1, 0, 3, 1]])"


def _evaluate(tf, lines, gradients=True):
    wrapped = "\n".join(f"(lambda a, b: {line.strip()})({A}, {B})" for line in lines.strip().splitlines())
    return list(evaluate(tf, wrapped, gradients, R=tf.RaggedTensor, rg=tf.ragged, **OPERANDS).values())


def making(tf):
    return _evaluate(tf, """
        [R.from_row_starts(v, [0, 4, 4]), R.from_row_limits(v, np.int32([0, 6]))]
        [R.from_value_rowids(v, [0, 0, 1, 3, 3, 3], 5)]
        R.from_nested_value_rowids(v, [[0, 2], [0, 0, 0, 1, 1, 1]])
        R.from_row_splits(v, s[::-1])
        R.from_row_lengths(v, [2, 2])
        R.from_value_rowids(v, [0, 1, 0, 1, 1, 1])
        [R.from_tensor(d), R.from_tensor(d, [1, 0, 9, -1]), R.from_tensor([[1, 0, 2, 0], [0, 0, 0, 0]], padding=0)]
        [R.from_tensor(tf.stack([d, d]), ragged_rank=2), R.from_tensor(tf.stack([d, d]), ([1, 4], [3, 0, 2, 1, 1]))]
        [rg.constant([[1, 2], [], [3]]), rg.constant([[[1.0, 2]], []], ragged_rank=1), rg.constant([[], []])]
        [rg.constant([1])]
        [rg.constant([[["a"]], [["b"], []]]), rg.constant([[[1, 2]]], inner_shape=(2,)), rg.constant([], ragged_rank=2)]
        rg.constant([[1], 2])
        rg.constant([[[1, 2], [3]]], ragged_rank=1)
        [rg.range([3, 0, 2]), rg.range([5, 1], 0, -2), rg.range(0.5, [2, 3]), rg.range(2, row_splits_dtype=tf.int32)]
        [rg.row_splits_to_segment_ids(s), rg.segment_ids_to_row_splits([0, 0, 3], 6)]
    """, gradients=False)  # fmt: skip


def describing(tf):
    return _evaluate(tf, """
        [a.nrows(), a.row_starts(), a.row_limits(), a.row_lengths(), a.value_rowids(), tf.size(b), tf.rank(b)]
        [*[R.from_nested_row_splits(w, b.nested_row_splits).row_lengths(n) for n in (2, 3)], b.nested_row_lengths()]
        [b.nested_value_rowids()]
        [b.bounding_shape(), b.bounding_shape(1), b.bounding_shape([0, 2]), b.with_row_splits_dtype(tf.int32)]
        [a.to_tensor(), a.to_tensor(9.0), b.to_tensor([7.0, 8.0])]
        [x for y in (a.to_sparse(), b.to_sparse()) for x in (y.indices, y.dense_shape, tf.stop_gradient(y.values))]
        R.from_sparse(tf.SparseTensor([[0, 0], [2, 0], [2, 1]], v[:3], [4, 2]))
        R.from_sparse(tf.SparseTensor([[0, 1]], v[:1], [4, 2]))
    """)  # fmt: skip


def indexing(tf):
    return _evaluate(tf, """
        [a[2], a[-1], a[2, 1], a[1:3], b[0], b[2, 0, 1:], b[..., 1]]
        [a[:, 1:], a[:, :-1], a[:, -2:], a[:, ::2], b[:3, :1, 1:], a[None], a[:, None], a[..., None]]
        a[:, 0]
        a[:, :: s[1]]
        a[7]
        [tf.gather(a, [3, 0, 0]), tf.gather(b, [[2], [0]]), tf.gather(v, rg.constant([[5], [], [0, 1]]))]
        [tf.gather_nd(a, [[2, 1], [0, 0]]), tf.gather_nd(b, [[0, 0], [2, 0]]), tf.gather_nd(b, [2, 0, 1])]
        tf.batch_gather(a, rg.constant([[1], [], [2, 0], []]))
        [rg.boolean_mask(a, a > 0), rg.boolean_mask(b, [True, False, True, False]), rg.boolean_mask(d, d > 0)]
        [tf.where(a > 0), tf.where(a > 0, a, -a), tf.where([True, False, False, True], a, a[:, :1])]
        rg.stack_dynamic_partitions(a, [1, 0, 1, 3], 4)
        rg.stack_dynamic_partitions(a, rg.constant([[0], [0], [1, 1, 0], [0]]), 2)
        tf.batch_gather(a, rg.constant([[1]]))
        tf.gather_nd(a, np.zeros((2, 0), int))
        tf.dynamic_partition(b, [1, 0, 1, 0], 2)
    """)  # fmt: skip


def elementwise(tf):
    return _evaluate(tf, """
        [a + 1, 2 * a, a / 3, -a, abs(a), a * a, tf.exp(b), tf.maximum(a, 0.0), tf.cast(a, tf.int32), (a > 0) ^ (a > 1)]
        [a + d[:, :1], tf.multiply(d[:, :1], a), b - [1.0, 2.0], b * d[:, None, None, :2], tf.add_n([a, a])]
        [tf.clip_by_value(a, -1, 1), tf.ones_like(b), tf.identity(a), rg.map_flat_values(tf.matmul, b, d[:2])]
        a[None] + d[:2, :1, None]
        a + d
        [tf.round(a), rg.constant([["a"], []]) + "b"]
        a + a[:, :1]
        tf.one_hot(rg.constant([[1], [0, 2]]), 3)
        [tf.strings.length(t) for t in [rg.constant([["ab"], ["", "c"]])]]
        [tf.strings.join([tf.as_string(a > 0), "!"])]
    """)  # fmt: skip


def reducing(tf):
    return _evaluate(tf, """
        [f(a, axis) for f in (tf.reduce_sum, tf.reduce_max, tf.reduce_min) for axis in (None, 0, 1)]
        [tf.reduce_sum(b, axis) for axis in (0, 1, 2, -1, [1, 2])]
        [tf.reduce_mean(a), tf.reduce_mean(a, 0), tf.reduce_mean(b, 1), tf.reduce_prod(a, 1)]
        [tf.reduce_all(a > 0, 1), tf.reduce_any(a > 0, 1), tf.reduce_any(a > 0)]
        [tf.reduce_mean(rg.constant([[1, 2], []]), 1)]
        [f(a, [1, 1, 0, 1], 2) for f in (tf.unsorted_segment_sum, tf.unsorted_segment_mean, tf.unsorted_segment_sqrt_n)]
        tf.unsorted_segment_max(a, rg.constant([[0, 1], [], [1, 1, 0], [0]]), 2)
        tf.strings.reduce_join(rg.constant([["a", "b"], [], ["c"]]), 1, separator="-")
    """)  # fmt: skip


def joining(tf):
    return _evaluate(tf, """
        [tf.concat([a, d], 0), tf.concat([a, d, a], 1), tf.concat([b, b], 2), tf.concat([b, b], -1)]
        tf.concat([a, a[1:]], 1)
        [tf.stack([a, a[1:]]), tf.stack([a, a], 1), tf.stack([a, -a], 2), rg.stack([v, v]), rg.stack([d, d[1:]])]
        [tf.tile(a, [2, 2]), tf.tile(b, [1, 2, 1, 2])]
        [tf.expand_dims(a, axis) for axis in (0, 1, -1)] + [tf.squeeze(a[:, None], [1]), tf.squeeze(a[None], [0])]
        tf.squeeze(a, [1])
    """)  # fmt: skip


def strings(tf):
    words = np.array(["a b  c", "", "né 語".encode(), b"\xff\x01x\xe8\xaa"], object)
    return evaluate(tf, """
        [tf.strings.split(x, result_type="RaggedTensor"), tf.strings.split(x[0], " ", 2, "RaggedTensor")]
        [tf.strings.split([x, x], " ", result_type="RaggedTensor"), tf.strings.split([x, x])]
        [tf.string_split(x, result_type="RaggedTensor")]
        [t.bytes_split(x), t.bytes_split(x[0]), t.unicode_split_with_offsets(x, "UTF-8")]
        [t.unicode_split(x[2], "UTF-8")]
        [t.unicode_decode(x, "UTF-8", errors) for errors in ("replace", "ignore")]
        [t.unicode_decode([x], "UTF-8", "replace", 63, True)]
        t.unicode_decode(x, "UTF-8", "strict")
        [t.unicode_decode(x, "UTF-8", "ignore", 63, True)]
        [t.unicode_transcode([b"\\0a", b"\\xff\\xfea\\0"], "UTF-16", "UTF-8")]
        [t.ngrams(x, 2, b"\\xff"), t.join([x, x], b"-")]
        [t.unicode_encode(t.unicode_decode(x, "UTF-8"), "UTF-16-BE")]
        [t.unicode_encode([[72, 0xD800], [0x1F600, 33]], "UTF-8")]
        [t.unicode_encode([72, 105], "UTF-32-BE"), t.unicode_transcode(x, "UTF-8", "UTF-16-BE")]
        [t.unicode_transcode(x, "ISO-8859-1", "UTF-8")]
        [t.ngrams(x, 2), t.ngrams([x, x], [1, 3], "|", ("<", ">")), t.ngrams(t.bytes_split(x), 3, "", "#", 1)]
        t.ngrams(t.bytes_split(x), 6, "", preserve_short_sequences=True)
    """, x=words, t=tf.strings)  # fmt: skip


def feeding_and_fetching(tf):
    x = tf.ragged.placeholder(tf.float32, 2, [2])
    fed = tf.ragged.constant_value([[[[1, 2]], []], [[[3, 4], [5, 6]]]], np.float32, 2)
    found = tf.Session().run({"x": x * 2, "sums": [tf.reduce_sum(x, 2)]}, {x: fed})
    described = [[str(y), y.shape, y.ragged_rank, y.dtype.name, y.flat_values] for y in (found["x"], *found["sums"])]
    spec = tf.RaggedTensorSpec.from_value(x)
    fits = [
        spec.is_compatible_with(other)
        for other in (x, tf.RaggedTensorSpec([3, None, None, 2], ragged_rank=2), x.values)
    ]
    return (
        described,
        fits,
        x.shape.as_list(),
        tf.ragged.constant([[1], []]).shape.as_list(),
        attempt(bool, x),
        attempt(x.to_list),
    )


def in_control_flow(tf):
    x = tf.ragged.constant([[1, 2], [3]])
    chosen = tf.cond(tf.placeholder_with_default(False, []), lambda: x, lambda: tf.concat([x, x], 0))
    _, looped = tf.while_loop(lambda n, y: n < 2, lambda n, y: (n + 1, y * 2), [0, x])
    return [y.to_list() for y in tf.Session().run([chosen, looped])]
