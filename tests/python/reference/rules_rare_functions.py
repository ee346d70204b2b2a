"""Quantization, serialized sparse tensors, and the less common functions of `tf.nn`, `tf.image` and `tf` itself."""

import time

import numpy as np

from reference.expressions import evaluate
from reference.harness import attempt, floats, fractions


def quantized_dtypes(tf):
    kinds = sorted(tf.QUANTIZED_DTYPES & {tf.qint8, tf.quint8, tf.qint16, tf.quint16, tf.qint32}, key=str)
    facts = [[x.name, x.as_datatype_enum, x.size, x.is_quantized, x.is_integer] for x in kinds]
    fed = tf.placeholder(tf.quint8, [2])
    codes = [
        tf.quantize(tf.constant([0.0, 1.0]), 0, 1, tf.quint8).output,
        tf.constant(np.int8([3, 4]), tf.qint8),
        tf.identity(fed),
    ]
    facts.append(list(tf.make_tensor_proto(np.int8([3]), tf.qint8).int_val))
    return facts, tf.Session().run(codes, {fed: [1, 2]}), tf.resource.name


def quantizing(tf):
    calls = [
        f"{kind}, '{mode}'" for kind in ("tf.quint8", "tf.qint8") for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED")
    ]
    lines = [
        f"[q, tf.dequantize(*q, {call.split()[1]})] for q in [tf.quantize(x, -1.3, 1.7, {call})]" for call in calls
    ]
    lines.append("tf.dequantize(*tf.quantize_v2(x, 0.5, 0.5, tf.qint16)) for _ in 'a'")
    return evaluate(tf, "\n".join(f"[{line}]" for line in lines), gradients=False, x=floats(7))


def faking_quantization(tf):
    return evaluate(tf, """
        q.fake_quant_with_min_max_vars(x, low[0], high[0], 3)
        q.fake_quant_with_min_max_vars_per_channel(x, low, high, 4, True)
        [q.quantize_and_dequantize(x, 0, 0, num_bits=4), q.quantize_and_dequantize(x, 0, 1, False, 3, True, "HALF_UP")]
    """, q=tf.quantization, x=floats(4, 2), low=-fractions(2), high=fractions(2, seed=1)), evaluate(tf, """
        q.fake_quant_with_min_max_args_gradient(x, x, -1, 1, 3)
        q.fake_quant_with_min_max_vars_gradient(x, x, -1, 1)
        q.fake_quant_with_min_max_vars_per_channel_gradient(x, x, [-1, 0], [1, 0.5])
    """, gradients=False, q=tf.quantization, x=floats(4, 2))  # fmt: skip


def serialized_sparse_tensors(tf):
    x = tf.SparseTensor([[0, 1], [2, 0], [2, 3]], [1.0, 2.0, 3.0], [4, 5])
    return evaluate(tf, """
        [tf.serialize_sparse(x), tf.io.serialize_many_sparse(x)[2]]
        tf.deserialize_many_sparse(tf.serialize_many_sparse(x), tf.float32, 2)
        tf.deserialize_many_sparse([tf.serialize_sparse(x), tf.serialize_sparse(tf.sparse.transpose(x))], tf.float32)
        tf.deserialize_many_sparse(tf.serialize_many_sparse(x), tf.int32)
        tf.deserialize_many_sparse([["a", "b", "c"]], tf.int32)
    """, x=x)  # fmt: skip


def windows(tf):
    return evaluate(tf, """
        tf.nn.with_space_to_batch(x, [2, 2], "SAME", lambda y, _, p: tf.nn.conv2d(y, w, 1, p), tf.shape(w))
        tf.nn.with_space_to_batch(x, [1, 2], "VALID", lambda y, _, p: tf.nn.max_pool(y, 2, 1, p))
    """, x=floats(2, 4, 5, 1), w=floats(2, 2, 1, 1)), evaluate(tf, """
        tf.image.extract_glimpse(x, [2, 3], [[0.1, -0.2], [-0.3, 0.3]])
        tf.image.extract_glimpse(x, [2, 2], [[1.0, 2.0], [3.0, 3.5]], False, False)
        tf.image.extract_glimpse(x, [2, 2], [[0.5, 0.5], [0.3, 0.7]], False)
        tf.image.extract_glimpse(x, [2, 2], [[0.0, 1.0], [-1.0, 0.0]], True, False)
        tf.extract_volume_patches(x[None], [1, 2, 2, 2, 1], [1, 1, 2, 3, 1], "SAME")
        tf.nn.conv3d_backprop_filter(x[None], [1, 2, 2, 1, 1], x[None, :, 1:, 1:], [1] * 5, "VALID")
    """, gradients=False, x=floats(2, 4, 5, 1))  # fmt: skip


def fractional_pools(tf):
    """The engines draw other windows, so each is held to the bounds that it reports."""
    x, session, found = floats(2, 9, 7, 2), tf.Session(), []
    for pool, reduce in ((tf.nn.fractional_max_pool, np.max), (tf.nn.fractional_avg_pool, np.mean)):
        for is_pseudo, overlap in ((False, 0), (True, 1)):
            y, rows, columns = session.run(pool(x, [1, 1.44, 2.2, 1], is_pseudo, bool(overlap)))
            spans = [[slice(a, b + overlap) for a, b in zip(ends, ends[1:])] for ends in (rows, columns)]
            expected = np.array([[reduce(x[:, i, j], (1, 2)) for j in spans[1]] for i in spans[0]])
            sizes = [np.sort(np.diff(ends)) for ends in (rows, columns)]
            found.append([sizes, np.allclose(y, expected.transpose(2, 0, 1, 3), atol=1e-6)])
    fixed = tf.nn.fractional_max_pool(floats(1, 40, 1, 1), [1, 1.5, 1, 1], deterministic=True, seed=1)[1]
    return found, session.run(fixed).tolist() == session.run(fixed).tolist()


def jpeg_quality(tf):
    """The decoders round differently, so only the size of the loss is compared."""
    image = fractions(16, 16, 1)
    results = [tf.image.adjust_jpeg_quality(image, 95), tf.image.random_jpeg_quality(image, 1, 4)]
    return [[y.dtype.name, y.shape, bool(abs(y - image).mean() < 0.04)] for y in tf.Session().run(results)]


def labels_and_losses(tf):
    """With dense labels, TensorFlow gives a gradient to the logits past a row's length, so those rows are full."""
    return evaluate(tf, """
        tf.nn.ctc_loss_v2(labels, x, [3, 1], [5, 5])
        tf.nn.ctc_loss_v2(labels - 1, tf.transpose(x, [1, 0, 2]), [2, 2], [5, 5], False, blank_index=-1)
        tf.nn.ctc_loss_v2(tf.SparseTensor([[0, 0], [1, 0]], [0, 3], [2, 1]), x, None, [5, 4], blank_index=1)
        [tf.nn.collapse_repeated(labels, [3, 1]), tf.nn.ctc_unique_labels(labels)]
        [tf.nn.compute_average_loss(x[:, 0, 0], x[:, 1, 1]), tf.nn.compute_average_loss(x, global_batch_size=8)]
        [tf.nn.scale_regularization_loss(x), tf.sparse_matmul(x[0], x[1], transpose_b=True, a_is_sparse=True)]
    """, x=floats(5, 2, 4), labels=np.int32([[1, 1, 2], [3, 2, 1]]))  # fmt: skip


def saving_a_recurrent_state(tf):
    kept = tf.Variable(np.zeros((1, 2), np.float32))
    saver = type("Saver", (), {"state": lambda *_: tf.identity(kept), "save_state": lambda *x: kept.assign(x[-1])})
    with tf.variable_scope("net", initializer=tf.constant_initializer(0.3)):
        outputs, _ = tf.nn.static_state_saving_rnn(tf.nn.rnn_cell.BasicRNNCell(2), [tf.ones([1, 1])] * 2, saver(), "h")
    session = tf.Session()
    session.run([x.assign(tf.fill(x.shape, 0.3)) for x in tf.global_variables()])
    return [session.run(outputs[-1]) for _ in range(2)], session.run(kept)


def older_spellings(tf):
    with tf.variable_op_scope([], "outer"):
        parts = [tf.create_partitioned_variables([3, 2], [2, 1], tf.ones_initializer(), name=x) for x in ("w", None)]
    session, check = tf.Session(), tf.assert_variables_initialized()
    before = attempt(session.run, check)
    session.run(tf.global_variables_initializer())
    slices = tf.IndexedSlices(tf.ones([1]), tf.constant([0]))
    return [
        [[x.name, session.run(x)] for each in parts for x in each],
        [before, session.run(check)],
        [
            tf.convert_to_tensor_or_indexed_slices(slices) is slices,
            attempt(tf.convert_to_tensor_or_indexed_slices, slices, tf.bool),
        ],
        [tf.errors.exception_type_from_error_code(n).__name__ for n in range(1, 17)],
        [tf.errors.error_code_from_exception_type(tf.errors.NotFoundError), tf.GRAPH_DEF_VERSION],
        [
            bool(abs(session.run(tf.timestamp()) - time.time()) < 3600),
            tf.resource_loader.get_path_to_datafile("a")[-11:],
        ],
    ]


def comparing_graphs(tf):
    def made(*names, value=1):
        with tf.Graph().as_default() as graph:
            [tf.constant(value, name=name) for name in names]
        return graph.as_graph_def()

    return [
        attempt(tf.test.assert_equal_graph_def, made("a", "b"), x)
        for x in (made("b", "a"), made("a"), made("a", "b", value=2))
    ]


def registered_divergences(tf):
    class Wide(tf.distributions.Normal):
        pass

    tf.distributions.RegisterKL(Wide, tf.distributions.Laplace)(lambda a, b, name=None: a.loc - b.loc)
    return tf.Session().run(tf.distributions.kl_divergence(Wide(3.0, 1.0), tf.distributions.Laplace(1.0, 1.0)))


def boxes_padded_for_each_class(tf):
    found = tf.image.combined_non_max_suppression(fractions(1, 6, 1, 4), fractions(1, 6, 2), 2, 9, pad_per_class=True)
    return tf.Session().run(list(found))
