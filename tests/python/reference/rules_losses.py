"""`tf.losses` and `tf.metrics`."""

import numpy as np

from reference.harness import attempt, floats, fractions
from reference.networks import fed, fed_as, network
from reference.seeded import runs

WEIGHTS = np.float32([[2], [0], [0.5]])


def _each_loss(tf, labels, x, **options):
    names = "absolute_difference mean_squared_error hinge_loss huber_loss sigmoid_cross_entropy"
    losses = [getattr(tf.losses, name)(labels, x, **options) for name in names.split()]
    return [
        *losses,
        tf.losses.log_loss(labels, tf.sigmoid(x), **options),
        tf.losses.cosine_distance(labels, x, 1, **options),
    ]


@network
def losses_make_the_same_ops(tf):
    labels, x = fed_as(tf, fractions(3, 2)), fed(tf, 3, 2) * tf.Variable([1.0, 0.5])
    return [
        _each_loss(tf, labels, x),
        tf.losses.softmax_cross_entropy(labels, x, label_smoothing=0.1),
        tf.losses.sigmoid_cross_entropy(labels, x, 2, 0.1),
        tf.losses.sparse_softmax_cross_entropy(fed_as(tf, [[1], [0], [1]]), x),
        tf.losses.get_total_loss(),
        tf.losses.get_regularization_loss(),
    ]


@network(names=None)
def losses_are_weighted_and_reduced(tf):
    labels, x, weights = fed_as(tf, fractions(3, 2)), fed(tf, 3, 2) * tf.Variable([1.0, 0.5]), fed_as(tf, WEIGHTS)
    reductions = sorted(set(tf.losses.Reduction.all()))
    return [
        _each_loss(tf, labels, x, weights=weights),
        [
            tf.losses.mean_squared_error(labels, x, given, reduction=way)
            for way in reductions
            for given in (WEIGHTS, 0.0)
        ],
        tf.losses.sparse_softmax_cross_entropy(fed_as(tf, [1, 0, 1], tf.TensorShape(None)), x, weights),
        [tf.losses.mean_pairwise_squared_error(labels, x, given) for given in (1.0, weights)],
    ]


@network(names=None)
def moments_in_parts_and_the_poisson_loss(tf):
    x, counts = fed(tf, 3, 2) * tf.Variable([1.0, 0.5]), np.float32([[0, 1], [2, 5], [0.5, 3]])
    return [
        [tf.nn.weighted_moments(x, [0], WEIGHTS, keep_dims=keep) for keep in (False, True)],
        [tf.nn.normalize_moments(*tf.nn.sufficient_statistics(x, [0], shift)) for shift in (None, 0.5)],
        [tf.nn.log_poisson_loss(counts, x, is_full) for is_full in (False, True)],
    ]


def weights_that_do_not_fit_are_refused(tf):
    x, weights = tf.ones([3, 2]), tf.placeholder(tf.float32)
    loss = tf.losses.mean_squared_error(x, x * 2, weights)
    return [
        [attempt(runs, tf, loss, {weights: np.ones(shape)}, 1) for shape in ([], [2], [3, 1], [1, 3, 2])],
        [attempt(tf.losses.mean_squared_error, x, x, np.ones(shape)) for shape in ([2], [2, 2])],
        attempt(tf.losses.mean_squared_error, x, x[:, 0]),
        attempt(tf.losses.mean_squared_error, None, x),
        attempt(tf.losses.mean_squared_error, x, x, reduction="mean"),
    ]


@network
def accuracy_makes_the_same_ops(tf):
    return tf.metrics.accuracy(fed_as(tf, np.int32([[1], [2]])), fed_as(tf, [1, 0]), updates_collections="updates")[1]


def _over_two_batches(tf, make):
    """The variables, and what the updates give and the measures then are. Every metric is made with weights too."""
    labels, scores, weights = (tf.placeholder(tf.float32, [None, 3]) for _ in range(3))
    values, updates = zip(*make(labels, scores, None), *make(labels, scores, weights[:, 0]))
    seen = [repr(variable) for variable in tf.local_variables()]
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        for seed in range(2):
            feed = {
                labels: floats(4, 3, seed=seed) > 0,
                scores: fractions(4, 3, seed=seed + 2),
                weights: fractions(4, 3),
            }
            seen += [session.run(updates, feed), session.run(values)]
    return seen


def means_add_up_over_batches(tf):
    def make(labels, scores, weights):
        metrics, pair = tf.metrics, (labels, scores)
        return [
            metrics.mean(scores, weights),
            metrics.mean_tensor(tf.reshape(scores[0], [3]), None if weights is None else weights[0]),
            metrics.accuracy(labels, tf.round(scores), weights),
            metrics.mean_absolute_error(*pair, weights),
            metrics.root_mean_squared_error(*pair, weights),
            metrics.mean_relative_error(*pair, labels, weights),
            metrics.mean_cosine_distance(*pair, 1, weights),
            metrics.percentage_below(scores, 0.4, weights),
            metrics.mean_iou(labels[:, 0], scores[:, 0] * 3, 4, weights),
            metrics.mean_per_class_accuracy(labels[:, 0], scores[:, 0] * 3, 3, weights),
        ]

    return _over_two_batches(tf, make)


def outcomes_add_up_over_batches(tf):
    def make(labels, scores, weights):
        names, pair = ["precision", "recall", "true_negatives", "false_positives"], (labels, scores)
        areas = [("ROC", "trapezoidal"), ("PR", "minoring"), ("PR", "careful_interpolation")]
        return [
            *[getattr(tf.metrics, name)(labels, tf.round(scores), weights) for name in names],
            *[getattr(tf.metrics, f"{name}_at_thresholds")(*pair, [0.3, 0.6], weights) for name in names[:3]],
            *[tf.metrics.auc(*pair, weights, 9, curve=curve, summation_method=method) for curve, method in areas],
            tf.metrics.sensitivity_at_specificity(*pair, 0.6, weights, 9),
            tf.metrics.specificity_at_sensitivity(*pair, 0.6, weights, 9),
        ]

    return _over_two_batches(tf, make)


def bad_metrics_are_refused(tf):
    return [
        attempt(tf.metrics.accuracy, [1, 2], [1, 2, 3]),
        attempt(tf.metrics.auc, [1], [0.5], curve="roc"),
        attempt(lambda: runs(tf, tf.metrics.auc([1], tf.constant([0.5]) * 3)[1])),
    ]


def old_losses_and_metrics(tf):
    slim, x, p, weights = tf.contrib.slim, tf.constant(floats(2, 3)), tf.constant(fractions(2, 3)), [2.0, 0.0]
    classes, marks = tf.constant([2, 0]), tf.one_hot([2, 0], 3)
    slim.losses.absolute_difference(x, p, weights)
    slim.losses.mean_squared_error(x, p)
    slim.losses.log_loss(p, marks, weights)
    slim.losses.sigmoid_cross_entropy(x, marks, weights, 0.1)
    slim.losses.softmax_cross_entropy(x, marks, weights, 0.1)
    slim.losses.sparse_softmax_cross_entropy(x, classes[:, None])
    _, updates = slim.metrics.aggregate_metric_map({"recall": slim.metrics.streaming_recall(p > 0.5, marks)})
    shares = [tf.contrib.metrics.accuracy(classes, classes // 2, each) for each in (None, [3.0, 1.0])]
    normalized = tf.nn.batch_norm_with_global_normalization(x, p, p, x, x, 0.1, False)
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        return session.run([slim.losses.get_losses(), slim.losses.get_total_loss(), updates, shares, normalized])
