"""`tf.keras.backend`."""

import numpy as np

from reference.harness import floats


def variables_and_functions(tf):
    backend = tf.keras.backend
    with tf.Session():
        total, x = backend.variable(np.ones(2), name="total"), backend.placeholder(ndim=1)
        phase = tf.cast(backend.learning_phase(), tf.float32)
        add = backend.function([x, backend.learning_phase()], {"y": x + phase}, [(total, total + x)])
        seen = [add([np.array([1, 2]), 1]), add([tf.constant([1.0, 1.0]), None]), backend.get_value(total)]
        backend.batch_set_value([(total, [7, 8])])
        return seen, backend.batch_get_value([total]), [backend.get_uid(prefix) for prefix in "aab"]


def cross_entropies(tf):
    backend, logits = tf.keras.backend, tf.constant(np.float32(floats(2, 3)))
    targets, found = tf.one_hot([0, 2], 3), []
    for output in tf.nn.softmax(logits), tf.sigmoid(logits), backend.hard_sigmoid(logits):
        found += [
            backend.binary_crossentropy(targets, output),
            backend.categorical_crossentropy(targets, output),
            backend.sparse_categorical_crossentropy(tf.constant([[0], [2]]), output),
        ]
    found.append(backend.sparse_categorical_crossentropy(tf.constant([0, 1, 1]), logits, True, axis=0))
    return tf.Session().run(found)


def recurrence(tf):
    def step(x, states):
        return x * states[1] + states[0], [states[0] + x]

    inputs, mask = tf.constant(np.float32(floats(2, 3, 2))), tf.constant([[False, True, False], [True, True, False]])
    choices = [{}, {"mask": mask}, {"mask": mask, "go_backwards": True}, {"mask": mask, "zero_output_for_mask": True}]
    found = [
        tf.keras.backend.rnn(step, inputs, [tf.ones([2, 2])], constants=[tf.constant(2.0)], unroll=unroll, **options)
        for options in choices
        for unroll in (False, True)
    ]
    return tf.Session().run([[last, outputs, states[0]] for last, outputs, states in found])


def seeded_numbers(tf):
    backend = tf.keras.backend
    draws = backend.random_normal, backend.truncated_normal, backend.random_uniform
    return tf.Session().run([*(draw([3], seed=1) for draw in draws), backend.random_binomial([6], 0.5, seed=1)])
