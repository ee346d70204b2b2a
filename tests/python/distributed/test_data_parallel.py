"""Minibatches, control flow and batch normalisation on shards, held against one process that is fed the same rows."""

import collections

import numpy as np
import pytest

import distributed
import rtensor as tf
from rtensor.distributed import _batches, _tree
from rtensor.distributed._cutting import Cut
from rtensor.distributed._tasks import Homes
from support.clusters import ALONE, assert_close, workers_in_this_process

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(23, 3, 4)).astype(np.float32)
LABELS = RANDOM.integers(0, 3, 23).astype(np.int32)
keras = tf.keras.layers


@pytest.fixture(scope="module")
def client():
    with workers_in_this_process(dict.fromkeys("abcd")) as at, distributed.Client(at, set_as_default=False) as client:
        yield client


def placeholders(steps=3):
    tf.set_random_seed(2)
    return {tf.placeholder(tf.float32, [None, steps, 4]): X, tf.placeholder(tf.int32, [None]): LABELS}


def images(x):
    return tf.layers.conv2d(x[..., None], 2, 2, use_bias=False)


def lstm(x, labels, training):
    cell = tf.nn.rnn_cell.LSTMCell(2)
    outputs, state = tf.nn.dynamic_rnn(cell, x, sequence_length=labels + 1, dtype=tf.float32)
    return tf.gather(outputs, labels, batch_dims=1) + state.c


def both_ways(x, labels, training):
    cells = [tf.nn.rnn_cell.BasicRNNCell(2) for _ in range(2)]
    return tf.concat(tf.nn.bidirectional_dynamic_rnn(*cells, x, labels + 1, dtype=tf.float32)[1], 1)


def time_major(x, labels, training):
    ids = tf.transpose(tf.cast(x[:, :, 0] > 0, tf.int32))
    words = tf.nn.embedding_lookup(tf.get_variable("table", [2, 4]), ids)
    states = tf.scan(lambda state, word: tf.tanh(state + word), words, tf.zeros([tf.shape(x)[0], 4]))
    array = tf.TensorArray(tf.float32, 3).unstack(states)
    return states[-1] * tf.reduce_mean(states) + tf.reduce_max(states, 0) + array.read(0) * array.read(1)


def nested(x, labels, training):
    weights = tf.get_variable("weights", [4, 4])

    def turn(i, h):
        h = tf.cond(i > 0, lambda: tf.tanh(h @ weights), lambda: h * 2)
        return i + 1, h + 1 / tf.cast(tf.shape(h)[0], tf.float32)

    count, h = tf.while_loop(lambda i, h: i < 3, turn, [0, x[:, 0]])
    return h / tf.cast(count, tf.float32)


def mapped(x, labels, training):
    weights = tf.get_variable("weights", [3, 3])
    return tf.map_fn(lambda row: tf.reduce_sum(tf.sin(weights @ row), 0), x)


def updated_in_a_branch(x, labels, training):
    def normalised(is_training):
        options = {"updates_collections": None, "scope": "norm", "reuse": not is_training, "decay": 0.5}
        return tf.contrib.layers.batch_norm(hidden, is_training=is_training, fused=False, **options)

    hidden = tf.layers.dense(x[:, 0], 2, use_bias=False)
    return tf.cond(training, lambda: normalised(True), lambda: normalised(False))


@tf.custom_gradient
def damped(h):
    slope = tf.sigmoid(h)
    return tf.nn.relu(h), lambda upstream: upstream * slope


def tied(x, labels, training):
    hidden = x[:, 0] @ tf.get_variable("weights", [4, 2], initializer=tf.zeros_initializer())
    return x[:, 1, :2] + tf.reduce_max(hidden, 0) - 2 * tf.reduce_min(hidden)


MODELS = {
    "a custom gradient that uses the model's tensors": (lambda x, y, _: damped(tf.layers.dense(x[:, 0], 2)), 2),
    "extremes that tie": (tied, 4),
    "a transposed convolution": (lambda x, y, _: tf.layers.conv2d_transpose(x[..., None], 1, 2), 2),
    "an LSTM with lengths": (lstm, 2),
    "a bidirectional RNN": (both_ways, 2),
    "Keras's GRU with a mask": (lambda x, y, _: keras.GRU(2, go_backwards=True)(x, mask=x[..., 0] > -1), 2),
    "a scan over time": (time_major, 4),
    "a cond in a loop": (nested, 4),
    "a map over the rows": (mapped, 3),
    "fused normalisation": (lambda x, y, _: tf.layers.batch_normalization(images(x), 1, 0.5, training=True), 2),
    "fused, by a flag": (lambda x, y, flag: tf.layers.batch_normalization(images(x), -1, 0.5, training=flag), 4),
    "plain, by a flag": (lambda x, y, flag: tf.layers.batch_normalization(x, momentum=0.5, training=flag), 2),
    "updates in a branch": (updated_in_a_branch, 2),
}


def assert_trains_as_one_process(client, model, workers, batches=None, **options):
    """`batches` has a feed for each step. One process is fed the rows that the shards say they took."""
    data, training = placeholders(), tf.placeholder(tf.bool, [])
    x, labels = data
    loss = tf.losses.sparse_softmax_cross_entropy(labels, tf.layers.dense(tf.layers.flatten(model(*data, training)), 3))
    updates, optimizer = tf.get_collection(tf.GraphKeys.UPDATE_OPS), tf.train.MomentumOptimizer(0.1, 0.5)
    alone, variables = [loss, updates, optimizer.minimize(loss)], tf.global_variables()
    *shared, taken = tf.distributed.data_parallel([loss, updates, list(data)], data, workers, **options)
    shared.append(optimizer.minimize(shared[0]))
    with tf.Session(client) as cluster, tf.Session(config=ALONE) as local:
        for session in (cluster, local):
            session.run(tf.global_variables_initializer())
        history = []
        for flag, feed in zip([True, False, True], batches or [{}] * 3, strict=True):
            found, rows = cluster.run([shared, taken], feed | {training: flag})
            assert_close(found, local.run(alone, {x: rows[0], labels: rows[1], training: flag}))
            history.append(rows[0])
        assert_close(cluster.run(variables), local.run(variables))
    return history


@pytest.mark.parametrize("name", MODELS)
def test_minibatches_train_to_the_variables_of_one_process(client, name):
    history = assert_trains_as_one_process(client, *MODELS[name], batch_size=7)
    assert np.shape(history) == (3, 7, 3, 4)


@pytest.mark.parametrize("name", ["a cond in a loop", "fused normalisation"])
def test_given_rows_may_repeat_and_may_leave_a_shard_idle(client, name):
    rows, batches = tf.placeholder(tf.int32, [None]), [[22, 0, 13, 7, 0], [20, 21], [3, 1, 2]]
    history = assert_trains_as_one_process(client, MODELS[name][0], 2, [{rows: x} for x in batches], rows=rows)
    assert_close(history, [X[batch] for batch in batches])


def test_given_rows_may_be_reshaped_to_several_entries_each_but_not_to_pairs(client):
    x, rows = tf.placeholder(tf.float32, [None, 3, 4]), [20, 1, 22, 0]
    outputs = [tf.reshape(x, [-1, 4]), tf.reduce_sum(tf.reduce_prod(tf.reshape(x[:, 0, 0], [-1, 2]), 1))]
    entries, pairs = tf.distributed.data_parallel(outputs, {x: X}, 2, rows=rows)
    with tf.Session(client) as session:
        assert_close(session.run(entries), X[rows].reshape(-1, 4))
        with pytest.raises(tf.errors.InvalidArgumentError, match="mixes rows"):
            session.run(pairs)


def test_a_placeholder_of_unknown_rank_takes_that_of_its_data(client):
    x = tf.placeholder(tf.float32)
    loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits_v2(tf.nn.softmax(x), tf.cumsum(x, -1)))
    shared = tf.distributed.data_parallel(loss, {x: X[:, 0]}, 2)
    assert x.shape.rank is None
    with tf.Session(client) as session:
        assert_close(*session.run([shared, loss], {x: X[:, 0]}))


@pytest.mark.parametrize("backward", [
    lambda dy: tf.clip_by_norm(dy, 1.0), lambda dy: dy / tf.cast(tf.shape(dy)[0], tf.float32), tf.cumsum,
])  # fmt: skip
def test_a_custom_gradient_that_mixes_rows_is_refused(backward):
    x, weight = tf.placeholder(tf.float32, [None, 4]), tf.Variable(1.0)
    total = tf.reduce_sum(tf.custom_gradient(lambda h: (h, backward))(x * weight))
    shared = tf.distributed.data_parallel(total, {x: X[:, 0]}, 2)
    with pytest.raises(NotImplementedError, match="rows"):
        tf.gradients(shared, weight)


tf.RegisterGradient("ClippedByBatch")(lambda op, dy: tf.clip_by_norm(dy, 1.0))
tf.RegisterGradient("ScaledByInput")(lambda op, dy: dy * tf.sin(op.inputs[0]) * op.outputs[0])


def overridden(name, x, function=tf.floor):
    with tf.get_default_graph().gradient_override_map({"Floor": name, "Mean": name}):
        return function(x)


def clipped(x):
    return tf.custom_gradient(lambda h: (h, lambda dy: tf.clip_by_norm(dy, 1.0)))(x)


@pytest.mark.parametrize("layer", [
    lambda h: overridden("ClippedByBatch", h),
    lambda h: overridden("ClippedByBatch", h, tf.reduce_mean),
    lambda h: tf.cond(tf.placeholder_with_default(True, []), lambda: clipped(h), lambda: h),
    lambda h: tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, overridden("ClippedByBatch", y)), (0, h))[1],
])  # fmt: skip
def test_other_gradients_of_a_user_that_mix_rows_are_refused(layer):
    x, weight = tf.placeholder(tf.float32, [None, 4]), tf.Variable(1.0)
    shared = tf.distributed.data_parallel(tf.reduce_sum(layer(x * weight)), {x: X[:, 0]}, 2)
    with pytest.raises(NotImplementedError, match="rows"):
        tf.gradients(shared, weight)


@pytest.mark.parametrize("name", ["ScaledByInput", "Identity"])
def test_an_overridden_gradient_that_keeps_rows_apart_is_that_of_one_process(client, name):
    x, weight = tf.placeholder(tf.float32, [None, 4]), tf.Variable(3.0)
    total = tf.reduce_mean(overridden(name, x * weight) ** 2)
    slopes = [tf.gradients(y, weight)[0] for y in (tf.distributed.data_parallel(total, {x: X[:, 0]}, 2), total)]
    with tf.Session(client) as session:
        session.run(weight.initializer)
        assert_close(*session.run(slopes, {x: X[:, 0]}))


@pytest.mark.parametrize(("graph_seed", "op_seed"), [(None, None), (1, 0)])
def test_shards_draw_their_own_numbers_for_rows_and_the_same_for_what_rows_share(client, graph_seed, op_seed):
    def noise(shape):
        return tf.random_uniform(shape, seed=op_seed)

    tf.set_random_seed(graph_seed)
    x = tf.placeholder(tf.float32, [None, 4])
    outputs = [noise(tf.shape(x)), tf.map_fn(lambda row: row + noise([4]), x), in_a_loop(lambda h: h + noise([4]))(x)]
    with tf.Session(client) as session:
        found = session.run(tf.distributed.data_parallel(outputs, {x: np.zeros((6, 4))}, 2))
    assert [len(np.unique(rows, axis=0)) for rows in found] == [6, 6, 1]


def test_a_row_that_does_not_exist_is_an_error(client):
    x, rows = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.int32, [None])
    total = tf.distributed.data_parallel(tf.reduce_sum(x), {x: LABELS}, 2, rows=rows)
    with tf.Session(client) as session:
        for wrong in (-1, 23):
            with pytest.raises(tf.errors.InvalidArgumentError, match="rows must be 0 to 22"):
                session.run(total, {rows: [0, wrong]})


def test_an_epoch_has_each_row_once_and_a_checkpoint_keeps_the_place_in_it(client, tmp_path):
    x = tf.placeholder(tf.int32, [None])
    batch, saver = tf.distributed.data_parallel(x, {x: np.arange(30)}, 2, batch_size=3.0), tf.train.Saver()
    with tf.Session(client) as session:
        session.run(tf.global_variables_initializer())
        first = [session.run(batch) for _ in range(4)]
        path = saver.save(session, tmp_path / "model")
        later = [session.run(batch) for _ in range(16)]
        saver.restore(session, path)
        assert_close([session.run(batch) for _ in range(16)], later)
        session.run(tf.global_variables_initializer())
        assert not np.array_equal([session.run(batch) for _ in range(4)], first)
    epochs = np.reshape(first + later, (2, 30)).tolist()
    assert sorted(epochs[0]) == sorted(epochs[1]) == list(range(30))
    assert epochs[0] != epochs[1]


@pytest.mark.parametrize("count", [1, 2, 15, 16, 1000])
def test_each_key_selects_a_permutation_and_the_keys_mix_well(count):
    numbers, keys = tf.range(count, dtype=tf.int64), tf.range(400, dtype=tf.int64)[:, None]
    orders = tf.Session().run(_batches.shuffled(numbers, count, keys))
    np.testing.assert_array_equal(np.sort(orders), np.tile(np.arange(count), (400, 1)))
    assert np.mean(np.diff(orders, append=orders[:, :1]) == 1) < 1.5 / count + 1e-3  # neighbours part
    assert abs(orders[:, 0].mean() - (count - 1) / 2) < 0.06 * count


def test_second_derivatives_pass_through_the_tree(client):
    x, weights = tf.placeholder(tf.float32, [None, 4]), tf.Variable(X[0, 0])
    loss = tf.sqrt(tf.reduce_mean(tf.reduce_sum(x * weights, 1) ** 4))
    hessians = [tf.gradients(tf.gradients(y, weights)[0][0], weights) for y in (
        loss, tf.distributed.data_parallel(loss, {x: X[:, 0]}, 4)
    )]  # fmt: skip
    with tf.Session(client) as session:
        session.run(weights.initializer)
        assert_close(*session.run(hessians, {x: X[:, 0]}))


@pytest.mark.parametrize("count", [1, 2, 3, 8, 13])
def test_the_tree_reaches_each_shard_once(count):
    assert sorted(child for node in range(count) for child in _tree.children(node, count)) == list(range(1, count))


def test_no_task_of_sixteen_moves_the_variables_or_gradients_more_than_four_times():
    x, weights = tf.placeholder(tf.float32, [None, 4]), tf.Variable(tf.zeros([4, 999]))
    loss = tf.distributed.data_parallel(tf.reduce_mean((x @ weights) ** 2), {x: X[:, 0]}, 16)
    homes = Homes(graph := tf.get_default_graph())
    homes.default = "/job:worker/task:0"
    by_task = Cut([tf.train.AdamOptimizer().minimize(loss)], set(), homes).by_task()
    sent, received = collections.Counter(), collections.Counter()
    for task, stages in by_task.items():
        for stage in stages:
            for receiver, names in stage.sends.items():
                large = [name for name in names if "@" in name or graph.get_tensor_by_name(name).shape == [4, 999]]
                sent[task] += len(large)
                received[receiver] += len(large)
                if any("fork" in name and "gradients" not in name for name in large):  # before the task's own work
                    assert "MatMul" not in {record.type for record in stage.records.values()}
    assert (max(sent.values()), max(received.values()), sent.total()) == (4, 4, 30)


def in_a_loop(turn):
    return lambda x: tf.while_loop(lambda h: True, turn, [x], maximum_iterations=2)


def counting(h):
    with tf.control_dependencies([tf.get_variable("turns", [], initializer=tf.zeros_initializer()).assign_add(1)]):
        return h + 1


@pytest.mark.parametrize(("compute", "blamed"), [
    (lambda x: tf.cumsum(x), "Cumsum"),
    (lambda x: x[1:] - x[:-1], "StridedSlice"),
    (lambda x: x[::-1] * x, "StridedSlice"),
    (lambda x: x[0], "StridedSlice"),
    (lambda x: x[:, 0] - x[:, :1], "Sub"),
    (lambda x: tf.matmul(x, x, transpose_b=True), "MatMul"),
    (lambda x: tf.nn.softmax(x[:, 0]), "Softmax"),
    (lambda x: tf.gather(x, [0]), "GatherV2"),
    (lambda x: tf.gather(x, tf.argmax(x, 1)), "GatherV2"),
    (lambda x: tf.reshape(x, [2, -1])[0], "Reshape"),
    (lambda x: tf.reshape(tf.transpose(x), [-1]) * tf.reshape(x, [-1]), "Mul.*different orders"),
    (lambda x: tf.reshape(x, [4, -1]), "Reshape"),
    (lambda x: tf.transpose(x)[:, ::-1], "StridedSlice"),
    (lambda x: tf.transpose(x)[:, :100_000], "StridedSlice"),
    (lambda x: tf.reverse(tf.transpose(x), [-1]), "ReverseV2"),
    (lambda x: tf.nn.softmax(tf.transpose(x)), "Softmax"),
    (lambda x: x[:, 0] * tf.cast(tf.range(tf.shape(x)[0]), tf.float32), "Mul"),
    (lambda x: tf.tile(x, [1, tf.shape(x)[0]]), "Tile"),
    (lambda x: tf.ones([tf.shape(x)[0]] * 2), "Fill"),
    (lambda x: tf.ones([tf.shape(x)[0] + 1]), "Fill.*not a multiple"),
    (lambda x: tf.random_normal([tf.shape(x)[0] // 2, 4]), "RandomStandardNormal.*not a multiple"),
    (lambda x: tf.scan(tf.add, x), "TensorList"),
    (lambda x: tf.scan(tf.add, x, tf.zeros(4)), "TensorList"),
    (lambda x: tf.map_fn(lambda row: row * x[:, 0][:4], x), "TensorList"),
    (in_a_loop(lambda h: h - tf.reduce_mean(h)), "Mean.*inside a loop"),
    (in_a_loop(counting), "AssignAdd.*inside a loop"),
    (lambda x: tf.cond(tf.constant(True), lambda: x, lambda: tf.ones([2, 4])), "If"),
])  # fmt: skip
def test_an_op_that_mixes_rows_is_refused_before_anything_is_added(compute, blamed):
    x = tf.placeholder(tf.float32, [None, 4])
    total = tf.reduce_sum(compute(x))
    with pytest.raises(NotImplementedError, match=f"^{blamed}"):
        tf.distributed.data_parallel(total, {x: X[:, 0]}, 2)
    assert total.graph.get_operations()[-1] is total.op


@pytest.mark.parametrize(("change", "complaint"), [
    (lambda x, y: {"data": {x: X, y: LABELS[1:]}}, "same number of rows"),
    (lambda x, y: {"data": {x: X.T}}, r"shape \(4, 3, 23\)"),
    (lambda x, y: {"data": {tf.placeholder(tf.float32, X.shape): X}}, "first size must be None"),
    (lambda x, y: {"workers": 24}, "at least 24"),
    (lambda x, y: {"workers": ["/cpu:0"]}, "workers must be"),
    (lambda x, y: {"batch_size": 1}, "from 2, a row for each worker, to 23"),
    (lambda x, y: {"batch_size": 24}, "batch_size must be"),
    (lambda x, y: {"batch_size": 2.5}, "batch_size must be"),
    (lambda x, y: {"batch_size": "4"}, "batch_size must be"),
    (lambda x, y: {"batch_size": 4, "rows": [0]}, "not both"),
    (lambda x, y: {"rows": [0.5]}, "vector of integers"),
    (lambda x, y: {"rows": [[0]]}, "vector of integers"),
])  # fmt: skip
def test_bad_arguments(change, complaint):
    x, labels = data = placeholders()
    with pytest.raises(ValueError, match=complaint):
        tf.distributed.data_parallel(**{"outputs": tf.reduce_sum(x), "data": data, "workers": 2} | change(x, labels))
