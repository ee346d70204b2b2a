"""Sparse tensors, sets, bits, stateless random numbers, serialized tensors and small helpers."""

import gzip
import os
import tempfile

import numpy as np

from reference.expressions import evaluate
from reference.harness import attempt, floats


def _pair(tf):
    a = tf.SparseTensor([[0, 1], [0, 4], [2, 0], [2, 3]], [1.0, -2.0, -3.0, -4.0], [3, 5])
    return {"a": a, "b": tf.SparseTensor([[0, 1], [1, 2], [2, 4]], [5.0, -6.0, 7.0], [3, 5])}


def sparse_tensors_change_shape(tf):
    ids = tf.SparseTensor([[0, 1], [0, 4], [2, 0], [2, 3]], [6, 2, 0, 1], [3, 5])
    lines = """
        [tf.sparse.concat(axis, [a, b, a]) for axis in (0, 1, -1)]
        tf.sparse.concat(0, [a, tf.sparse.eye(2)])
        tf.sparse.concat(0, [a, tf.sparse.eye(2, 7)], expand_nonconcat_dim=True)
        [tf.sparse.split(sp_input=a, num_split=2, axis=axis) for axis in (0, 1)]
        [tf.sparse.slice(a, [0, 1], [9, 3]), tf.sparse.slice(a, [1, 0], [1, 1])]
        [tf.sparse.expand_dims(a, axis) for axis in (None, 0, 1, -2)]
        [tf.sparse.reset_shape(b), tf.sparse.reset_shape(b, [4, 6])]
        tf.sparse.reset_shape(b, [4, 4])
        [tf.sparse.merge(ids, a, 8), tf.sparse.merge([ids, ids], a, [8, 9])]
        tf.sparse.mask(tf.IndexedSlices(tf.eye(3), tf.constant([4, 1, 2]), tf.constant([5, 3])), [1])
        [tf.sparse.maximum(a, b), tf.sparse.minimum(a, b)]
        tf.sparse.maximum(a, tf.sparse.eye(3))
        [tf.sparse.reduce_max(a, axis) for axis in (None, 0, 1, [0, -1])]
        [tf.sparse.reduce_max_sparse(a, 0, keepdims=True), tf.sparse.reduce_sum_sparse(a, 1)]
        tf.constant([1.0, 2, 3, 4, 5]) * a
    """
    return evaluate(tf, lines, ids=ids, **_pair(tf))


def sparse_tensors_pass_through_control_flow(tf):
    lines = """
        [tf.cond(p, lambda: a * 2.0, lambda: b), tf.cond(~p, lambda: [a, 1], lambda: [b, 2])]
        tf.while_loop(lambda i, s: i < 3, lambda i, s: (i + 1, tf.sparse.add(s, b)), (0, a))
        tf.while_loop(lambda i, s: i < 3, lambda i, s: (i + 1, s * x), (0, a))
    """
    return evaluate(tf, lines, p=np.array(True), x=floats(5), **_pair(tf))


def segments_of_chosen_rows(tf):
    lines = """
        [f(x, [2, 0, 2], [0, 0, 2]) for f in (tf.sparse.segment_sum, tf.sparse.segment_mean, tf.sparse.segment_sqrt_n)]
        tf.sparse.segment_mean(x, [2, 0, 2], [0, 0, 2], num_segments=5)
        tf.sparse.segment_sum(x, [2, 0, 2], [0, 0, 2], num_segments=2)
    """
    return evaluate(tf, lines, x=floats(3, 2))


def sets(tf):
    lines = """
        [f(x, y) for f in (tf.sets.union, tf.sets.intersection, tf.sets.difference)]
        [tf.sets.difference(x, s, aminusb=False), tf.sets.union(s, x), tf.sets.intersection(s, s), tf.sets.size(s)]
        tf.sets.union([["b", "a"]], [["c", "a"]])
        tf.sets.union(x, y[:1])
    """
    members = tf.SparseTensor([[0, 0], [0, 1], [0, 2]], [9, 1, 9], [2, 3])
    return evaluate(tf, lines, x=np.int32([[3, 1, 1], [4, 5, 6]]), y=np.int32([[1, 7], [8, 8]]), s=members)


def bits(tf):
    lines = """
        [f(x, y) for f in (tf.bitwise.bitwise_and, tf.bitwise.bitwise_or, tf.bitwise.bitwise_xor)]
        [tf.bitwise.left_shift(x, y), tf.bitwise.right_shift(x, y), tf.bitwise.invert(tf.cast(x, tf.uint8))]
    """
    return evaluate(tf, lines, x=np.int8([-100, 5, 77, 3]), y=np.int8([2, -1, 1, 20]))


def stateless_random_numbers(tf):
    lines = """
        [tf.random.stateless_uniform([5], seed, 1, 3, dtype) for dtype in (tf.float32, tf.float64, tf.int32, tf.int64)]
        [tf.random.stateless_normal([2, 3], seed, 1, 2), tf.random.stateless_truncated_normal([9], [2**40, 1])]
        tf.random.stateless_categorical([[0.0, 1, 2], [1, 1, -1]], 7, seed)
        tf.random.stateless_normal([2], [1, 2, 3])
    """
    return evaluate(tf, lines, seed=np.int32([7, -3]))


def array_helpers(tf):
    lines = """
        [tf.unravel_index(7, [2, 2, 3]), tf.unravel_index([7, 0, 11], [4, 3])]
        [tf.math.reduce_euclidean_norm([[3, 4], [1, 1]], 1), tf.math.reduce_euclidean_norm(x, keepdims=True)]
        [tf.parallel_stack([x, x]), tf.guarantee_const(x), tf.histogram_fixed_width_bins(x, [-1.0, 1.0], 5)]
        tf.required_space_to_batch_paddings([5, 6], [4, 3], [[1, 0], [0, 0]])
        [tf.scatter_nd([[1], [1]], [True, False], [3]), tf.scatter_nd([[1], [1]], ["a", "b"], [3])]
        tf.constant(["a", b"\\xc3\\xa9"], tf.string, name=b"e")
        [tf.math.bessel_i0(x), tf.math.bessel_i1(x)]
        [tf.linalg.lu(x[:, :2]), tf.linalg.lu([[1.0, 2, 3], [9, 1, 1], [2, 8, 5]])]
        [tf.linalg.pinv(x), tf.linalg.matrix_rank(tf.concat([x, x], 0)), tf.linalg.normalize(x, 1, 0)]
        [tf.nn.max_pool_v2(x[None], 2, 1, "SAME"), tf.nn.avg_pool_v2(x[None, ..., None], 2, 1, "VALID")]
        tf.nn.conv_transpose(x[None], tf.ones([2, 1, 3]), [1, 4, 1], 2)
    """
    return evaluate(tf, lines, gradients=False, x=floats(2, 3))


def batches_of_a_variable_are_updated(tf):
    v = tf.Variable(np.zeros((2, 3), np.float32))
    session = tf.Session()
    session.run(v.initializer)
    return session.run(tf.batch_scatter_update(v, [[2, 0], [1, 2]], [[1.0, 2], [3, 4]]))


def serialized_forms(tf):
    lines = """
        [tf.serialize_tensor(x), tf.parse_tensor(tf.serialize_tensor(x), tf.float32)]
        tf.parse_tensor(tf.serialize_tensor([["a", ""]]), tf.string)
        tf.parse_tensor(tf.serialize_tensor(x), tf.int32)
        tf.parse_tensor("text", tf.int32)
        tf.parse_example(tf.decode_json_example([text]), {"a": tf.FixedLenFeature([], tf.int64)})["a"]
        tf.decode_compressed([packed], "GZIP")
        tf.decode_compressed([packed], "ZLIB")
    """
    text = '{"features": {"feature": {"a": {"int64List": {"value": ["3"]}}}}}'
    return evaluate(tf, lines, gradients=False, x=floats(2, 3), text=text, packed=gzip.compress(b"plain"))


def shapes_are_asserted(tf):
    x, y = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.float32, [None, None])
    check = tf.debugging.assert_shapes([(x, ("n", 2)), (y, (..., "n"))])
    runs = [attempt(tf.Session().run, check, {x: np.ones((3, 2)), y: np.ones((1, size))}) for size in (3, 4)]
    return runs, [attempt(tf.debugging.assert_shapes, [(x, shape)]) for shape in ("n3", "abc", "a*")]


def partly_known_paddings(tf):
    return tf.pad(tf.ones([4, 5, 6]), [tf.placeholder(tf.int32), [1, 2], [0, 0]]).shape.as_list()


def control_inputs_of_unneeded_ops_do_not_run(tf):
    counter, p = tf.Variable(0), tf.placeholder(tf.bool, [])
    step = counter.assign_add(1)

    def waiting(is_used):
        with tf.control_dependencies([step]):
            late = tf.identity(1)
        return late if is_used else 2

    session, counts = tf.Session(), []
    session.run(counter.initializer)
    results = [tf.cond(p, lambda: waiting(False), lambda: 0), tf.cond(p, lambda: waiting(True), lambda: 0)]
    with tf.control_dependencies([step]):
        results.append(tf.cond(p, lambda: waiting(False), lambda: 0))
    for result in results:
        counts.append([session.run(result, {p: True}), session.run(counter)])
    return counts


def runs_time_out(tf):
    queue, session, options = tf.FIFOQueue(1, tf.int32, [[]]), tf.Session(), tf.RunOptions(timeout_in_ms=30)
    steps = [queue.dequeue(), queue.enqueue(1), queue.enqueue(2), queue.dequeue(), queue.size()]
    seen = [attempt(session.run, step, options=options) for step in steps]
    seen.append(attempt(tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=30)).run, steps[0]))
    endless = tf.while_loop(lambda x: x > -1, lambda x: x + 1, [0.0])
    return [*seen, attempt(session.run, endless, options=options)]


def paths_may_be_file_addresses(tf):
    v, session = tf.Variable(3.0), tf.Session()
    session.run(v.initializer)
    with tempfile.TemporaryDirectory() as folder, session:
        address, saver = f"file://{folder}", tf.train.Saver()
        saver.save(session, f"{address}/model")
        session.run(v.assign(0))
        saver.restore(session, tf.train.latest_checkpoint(address))
        with tf.io.TFRecordWriter(f"{address}/records") as writer:
            writer.write(b"one")
        record = tf.data.TFRecordDataset(f"{address}/records").make_one_shot_iterator().get_next()
        return session.run([v, record]), sorted(os.listdir(folder))


def csv_files_become_named_batches(tf):
    def batches(path, **options):
        dataset = tf.data.experimental.make_csv_dataset(path, 2, num_epochs=1, shuffle=False, **options)
        batch, session = dataset.make_one_shot_iterator().get_next(), tf.Session()
        return [attempt(session.run, batch) for _ in range(3)]

    with tempfile.TemporaryDirectory() as folder, open(folder + "/text", "w") as file:
        file.write('n,big,x,"a, b",none\n1,3000000000,2,"p,q",\n?,1,2.5,7,\n3,2,1e3,r,\n')
        file.flush()
        choices = [{"na_value": "?"}, {"select_columns": ["x", 0], "label_name": "n"}, {"label_name": "absent"}]
        return [attempt(batches, file.name, **options) for options in choices]
