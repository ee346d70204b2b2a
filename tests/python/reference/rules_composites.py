"""Functions that are made of other ops than TensorFlow's."""

import numpy as np

from reference.harness import attempt


def _value(tf, function, *arguments, **keywords):
    return attempt(lambda: tf.Session().run(function(*arguments, **keywords)))


def repeating(tf):
    x = np.float32([[1, 2], [3, 4]])
    calls = [(2, None), ([0, 3], 0), ([2, 1], -1), (0, 1), ([1, 0, 2, 1], None), ([1, 2, 3], 0)]
    return [_value(tf, tf.repeat, x, *call) for call in calls]


def searching_sorted_rows(tf):
    rows, values = [[1, 3, 3, 9], [0, 0, 0, 5]], [[3, 0, 10], [0, 5, 2]]
    return [_value(tf, tf.searchsorted, rows, values, side, tf.int64) for side in ("left", "right", "middle")]


def confusion_matrices(tf):
    labels, guesses = [1, 2, 2, 0], [[2], [2], [2], [0]]
    return [
        _value(tf, tf.confusion_matrix, labels, guesses),
        _value(tf, tf.math.confusion_matrix, labels, guesses, 4, tf.float32, weights=[0.5, 1, 2, 4]),
        _value(tf, tf.confusion_matrix, tf.placeholder_with_default([3], [None]), [0], 2),
        _value(tf, tf.confusion_matrix, tf.placeholder_with_default([-1], [None]), [0]),
    ]


def accumulating(tf):
    terms = [tf.constant([1, 2]), tf.constant([3, 4])]
    options = [{}, {"shape": [2], "tensor_dtype": tf.int32}, {"shape": [3]}, {"tensor_dtype": tf.int64}]
    return [_value(tf, tf.accumulate_n, terms, **each) for each in options]


def later_spellings(tf):
    negated = _value(tf, tf.numpy_function, lambda x: -x, [tf.constant(2.0)], tf.float32)
    return negated, _value(tf, tf.batch_gather, [[1, 2], [3, 4]], [[1], [0]]), tf.version.VERSION


def checking_every_tensor(tf):
    x = tf.placeholder(tf.float32, [])
    tf.where(x > 0, tf.sqrt(x), 0.0)
    check = tf.add_check_numerics_ops()
    return [attempt(tf.Session().run, check, {x: value}) for value in (1, -1)]
