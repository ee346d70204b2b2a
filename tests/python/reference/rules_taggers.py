"""Random fields, embeddings of sparse ids, and metrics of ranks."""

import numpy as np

from reference.harness import attempt, floats
from reference.networks import fed, fed_as, network

PLACES = [[0, 0], [0, 1], [2, 0], [2, 1], [2, 2]]


def _blind(tf, tensors):
    """What is known of the shapes before a run is not compared."""
    return [tf.placeholder_with_default(x, None) for x in tf.nest.flatten(tensors)]


@network(names=None)
def a_random_field(tf):
    crf, lengths = tf.contrib.crf, fed_as(tf, np.int32([3, 1, 2, 0]))
    scores, tags = tf.Variable(floats(4, 3, 2)), fed_as(tf, np.int64([[0, 1, 1], [1, 0, 0], [1, 0, 0], [0, 0, 0]]))
    likelihood, transitions = crf.crf_log_likelihood(scores, tags, lengths)
    best, total = crf.crf_decode(scores[:3], transitions, lengths[:3])
    return _blind(tf, [likelihood, best, tf.stop_gradient(total)])


def viterbi_in_numpy(tf):
    tags, score = tf.contrib.crf.viterbi_decode(floats(5, 3), floats(3, 3, seed=1))
    return list(map(int, tags)), score


@network(names=None)
def sparse_ids(tf):
    table, ids = tf.Variable(floats(4, 2)), tf.SparseTensor(PLACES, fed_as(tf, np.int64([1, 3, 0, 1, 1])), [4, 3])
    weights = tf.SparseTensor(PLACES, [2.0, 0.5, 1.0, -1.0, 3.0], [4, 3])
    flawed = tf.SparseTensor([[row // 2, row % 2, at] for row, at in PLACES], ids.values - 1, [2, 2, 3])
    return _blind(tf, [
        tf.nn.embedding_lookup_sparse(table, ids, None, combiner="sqrtn"),
        tf.nn.embedding_lookup_sparse([table[::2], table[1::2]], ids, weights, combiner="sum"),
        tf.nn.safe_embedding_lookup_sparse(table, ids, weights, default_id=2),
        tf.nn.safe_embedding_lookup_sparse(table, flawed, combiner="sqrtn"),
    ])  # fmt: skip


def dense_functions_of_sparse_tensors(tf):
    x = tf.sparse_placeholder(tf.int64, tf.constant([4, 3], tf.int64))
    fetches = tf.cast(x, tf.float32).values, tf.shape(x), tf.size(x), tf.rank(x)
    return str(x.shape), tf.Session().run(fetches, {x.indices: PLACES, x.values: range(5)})


def metrics_of_ranks(tf):
    scores, rows = fed(tf, 4, 5), np.int64([[0, 0], [1, 4], [3, 7], [2, 1]])
    listed, metrics = tf.SparseTensor(PLACES, np.int64([1, 3, 0, 2, 4]), [4, 3]), tf.metrics
    values, updates = zip(
        metrics.precision_at_k(rows, scores, 2),
        metrics.precision_at_k(listed, scores, 3, class_id=4, name="fours"),
        metrics.recall_at_k(rows[:, 0], scores, 2, weights=[1.0, 2.0, 0.0, 0.5]),
        metrics.recall_at_k(listed, scores, 2),
        metrics.recall_at_top_k(rows, tf.constant([[0, 1], [4, 4], [2, 3], [0, 3]])),
        metrics.average_precision_at_k(rows, scores, 3, [1.0, 2.0, 3.0, 4.0]),
    )
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        seen = [session.run(updates, {scores: floats(4, 5, seed=seed)}) for seed in (0, 1)]
        names = [variable.name for variable in tf.local_variables()[:-2]]
        return names, seen, session.run(values), attempt(metrics.average_precision_at_k, rows, scores, 0)
