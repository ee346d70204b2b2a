"""Keras's losses and metrics."""

import json

import numpy as np

from reference.harness import attempt, floats, fractions

SCORES = fractions(4, 3)
CLASSES = np.float32([2, 0, 1, 1])
ONE_HOT = np.eye(3, dtype=np.float32)[CLASSES.astype(int)]
WEIGHTS = np.float32([1, 0, 2, 0.5])
LOSSES = """
    mse mae mape msle hinge squared_hinge categorical_hinge logcosh kld poisson cosine_proximity binary_crossentropy
    categorical_crossentropy
"""
WRAPPED = """
    MeanSquaredError MeanAbsoluteError MeanAbsolutePercentageError MeanSquaredLogarithmicError Hinge SquaredHinge
    CategoricalHinge Poisson KLDivergence CosineSimilarity BinaryCrossentropy CategoricalCrossentropy
"""


def loss_functions(tf):
    scores, found = tf.constant(SCORES), {}
    for name in [*LOSSES.split(), "huber_loss"]:
        values = [tf.keras.losses.get(name)(tf.constant(labels), scores) for labels in (ONE_HOT, floats(4, 3))]
        found[name] = values, tf.gradients(values[0], scores)
    return tf.Session().run(found)


def loss_classes(tf):
    losses, scores = tf.keras.losses, tf.constant(SCORES)
    made = [(getattr(losses, name)(), ONE_HOT) for name in [*WRAPPED.split(), "LogCosh"]] + [
        (losses.Huber(0.3, "sum"), ONE_HOT),
        (losses.BinaryCrossentropy(True, 0.2, "none"), ONE_HOT),
        (losses.CategoricalCrossentropy(True, 0.2), ONE_HOT),
        (losses.SparseCategoricalCrossentropy(), CLASSES),
        (losses.SparseCategoricalCrossentropy(True), CLASSES[:, None]),
    ]
    values = [[loss(tf.constant(y), scores, w) for w in (None, 2.0, WEIGHTS[:, None])] for loss, y in made]
    configs = [losses.serialize(losses.deserialize(losses.serialize(loss))) for loss, _ in made]
    mistakes = attempt(losses.Hinge, "most"), attempt(losses.Hinge(), ONE_HOT, scores, np.ones(3))
    return tf.Session().run(values), configs, mistakes, attempt(losses.get, "absent")


def _two_batches(tf, metric, *data):
    """The result after a plain and a weighted batch, and after a reset."""
    data = [tf.constant(x) for x in data]
    updates = metric.update_state(*data), metric.update_state(*[x[::-1] for x in data], tf.constant(WEIGHTS))
    session, result = tf.keras.backend.get_session(), metric.result()
    seen = [(session.run(update), session.run(result))[1] for update in updates]
    metric.reset_states()
    config = tf.keras.metrics.serialize(metric)
    again = tf.keras.metrics.deserialize(config).name
    config = json.loads(json.dumps(sorted(config["config"].items()), default=lambda x: np.asarray(x).tolist()))
    return (
        seen,
        session.run(result),
        config,
        again,
        [x.op.name.split("/")[-1].rstrip("_0123456789") for x in metric.weights],
    )


def means_of_losses(tf):
    names = [*WRAPPED.split(), "LogCoshError", "RootMeanSquaredError"]
    return [_two_batches(tf, getattr(tf.keras.metrics, name)(), ONE_HOT, SCORES) for name in names]


def sums_and_accuracies(tf):
    metrics = tf.keras.metrics
    return [
        _two_batches(tf, metrics.Sum(), floats(4, 2, 3)),
        _two_batches(tf, metrics.Mean(dtype="float64"), floats(4, 2, 3)),
        _two_batches(tf, metrics.MeanTensor(), SCORES),
        _two_batches(tf, metrics.MeanRelativeError(2 * ONE_HOT[::-1]), ONE_HOT, SCORES),
        _two_batches(tf, metrics.Accuracy(), CLASSES, np.float32([[2], [1], [1], [0]])),
        _two_batches(tf, metrics.BinaryAccuracy(threshold=0.4), ONE_HOT, SCORES),
        _two_batches(tf, metrics.CategoricalAccuracy(), ONE_HOT, SCORES),
        _two_batches(tf, metrics.TopKCategoricalAccuracy(2), ONE_HOT, SCORES),
        _two_batches(tf, metrics.SparseCategoricalAccuracy(), CLASSES[:, None], SCORES),
        _two_batches(tf, metrics.SparseTopKCategoricalAccuracy(2), CLASSES, SCORES),
        _two_batches(tf, metrics.SparseCategoricalCrossentropy(), CLASSES, SCORES),
        _two_batches(tf, metrics.MeanIoU(4), CLASSES, np.float32([2, 1, 1, 0])),
    ]


def counts_of_outcomes(tf):
    metrics = tf.keras.metrics
    made = [
        metrics.TruePositives(),
        metrics.TrueNegatives([0.2, 0.6]),
        metrics.FalsePositives(0.3),
        metrics.FalseNegatives(),
        metrics.Precision([0.2, 0.6]),
        metrics.Precision(top_k=2),
        metrics.Recall(0.3, top_k=2),
        metrics.SensitivityAtSpecificity(0.4, 9),
        metrics.SpecificityAtSensitivity(0.6, 9),
        metrics.AUC(9),
        metrics.AUC(5, "PR"),
        metrics.AUC(5, "pr", "minoring"),
        metrics.AUC(summation_method="majoring", thresholds=[0.6, 0.3]),
    ]
    one_class = metrics.Recall(0.3, class_id=1)(tf.constant(ONE_HOT), tf.constant(SCORES))
    beyond = metrics.Recall()(tf.constant(ONE_HOT), tf.placeholder_with_default(SCORES + 1, [4, 3]))
    session = tf.keras.backend.get_session()
    mistakes = attempt(metrics.Recall, 2.0), attempt(metrics.AUC, 1), attempt(metrics.AUC, 5, "other")
    seen = [_two_batches(tf, metric, ONE_HOT, SCORES) for metric in made]
    return seen, session.run(one_class), attempt(session.run, beyond), mistakes


def a_metric_that_returns_no_update(tf):
    class Largest(tf.keras.metrics.Metric):
        def __init__(self):
            super().__init__()
            self.top, self.twice = (self.add_weight(name, initializer="zeros") for name in ("top", "twice"))

        def update_state(self, values):
            self.top.assign(tf.maximum(self.top, tf.reduce_max(values)))
            self.twice.assign(self.top * 2)

        def result(self):
            return self.twice

    metric, x = Largest(), tf.placeholder(tf.float32)
    result = metric(x)
    seen = [tf.keras.backend.get_session().run(result, {x: values}) for values in ([1, 3], [2], [5])]
    return seen, metric.name, tf.global_variables(), len(metric.updates)
