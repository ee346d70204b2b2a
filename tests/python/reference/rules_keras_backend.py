"""`tf.keras.backend`."""

import json

import numpy as np

from reference.harness import attempt, floats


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


def _evaluated(tf, text):
    """The value of each expression, where `K` is the backend and `x(2, 3)` a tensor of that shape."""
    keras = tf.keras
    names = {"tf": tf, "keras": keras, "K": keras.backend, "x": lambda *shape: tf.constant(np.float32(floats(*shape)))}
    names.update(first="channels_first", last="channels_last", ints=tf.constant([[1, 0, 2], [2, 2, 0]]))
    tensors = {line.strip(): eval(line.strip(), names) for line in text.strip().replace(";", "\n").splitlines()}
    shapes = {line: [str(y.shape) for y in tf.nest.flatten(found)] for line, found in tensors.items()}
    return shapes, keras.backend.get_session().run(tensors)


def arithmetic(tf):
    unary = "abs cos exp round sign sin square sqrt sigmoid softmax softplus softsign tanh relu elu l2_normalize"
    unary += " argmax argmin cumsum cumprod transpose flatten expand_dims zeros_like ones_like shape stop_gradient"
    binary = "equal not_equal greater greater_equal less less_equal maximum minimum"
    lines = [f"K.{name}(x(2, 3))" for name in unary.split()]
    lines += [f"K.{name}(x(2, 3), x(3))" for name in binary.split()]
    lines += [
        f"K.{name}(x(2, 3), 1, True)" for name in ("max", "min", "sum", "prod", "mean", "var", "std", "any", "all")
    ]
    return _evaluated(
        tf,
        ";".join(lines)
        + """
        K.log(K.pow(x(3), 2)); K.mean(x(5) > 0); K.cast(x(3), "int32"); K.clip(x(5), -0.5, None); K.clip(x(5), 1, 0)
        K.relu(x(9), 0.1); K.relu(x(9) * 9, 0.1, 6); K.relu(x(9), 0.1, 0.9, 0.3); K.relu(x(9), threshold=-0.5)
        K.elu(x(5), 0.3); K.in_top_k(x(2, 3), ints[:, 0], 1); K.dot(x(2, 3), x(3, 2)); K.dot(x(2, 2, 3), x(3, 2))
        K.dot(x(2, 3), x(2, 3, 2)); K.batch_dot(x(2, 3), x(2, 3), 1); K.batch_dot(x(2, 2, 3), x(2, 3, 1))
        K.batch_dot(x(2, 3, 2), x(2, 1, 3), (1, 2)); K.batch_dot(x(2, 3), x(2, 3, 2), 1)
        K.batch_dot(x(2, 2, 3), x(2, 3), (2, 1)); K.batch_dot(x(2, 2, 1, 3), x(2, 2, 3, 2))
        K.switch(x(2) > 0, x(2, 3), -x(2, 3)); K.switch(K.constant(0), lambda: x(2), -x(2))
        K.in_train_phase(x(2), -x(2)); K.in_test_phase(x(2), -x(2), True); K.map_fn(K.sum, x(2, 3))
        K.foldl(tf.subtract, x(3)); K.foldr(tf.subtract, x(3))
        K.gradients(K.square(K.eye(2)), tf.global_variables()[-1])
        K.zeros((2, 1)); K.ones([2], "int32")
        K.random_uniform_variable([2], 1, 2, seed=3); K.random_normal_variable([2], 1, 2, seed=3)
        K.dropout(x(6), 0.5, seed=2); K.update_add(K.ones([2]), x(2)); K.update_sub(K.ones([2]), x(2))
        """,
    )


def rearranging(tf):
    return _evaluated(
        tf,
        """
        K.batch_flatten(x(2, 1, 2)); K.squeeze(x(2, 1), 1); K.stack([x(2), x(2)], 1); K.tile(x(2), 2)
        K.reverse(x(2, 2), 0); K.gather(x(3), ints); K.one_hot(ints[0], 3); K.repeat(x(2, 1), 2); K.arange(-1)
        K.arange(1, 6, 2, "float32"); K.concatenate([x(2, 1), x(2, 2)]); K.repeat_elements(x(2, 2), 2, 0)
        K.permute_dimensions(x(1, 2, 3), (2, 0, 1)); K.resize_images(x(1, 2, 2, 1), 2, 3, last)
        K.resize_images(x(1, 1, 2, 2), 2, 2, first, "bilinear"); K.resize_volumes(x(1, 1, 2, 1, 2), 1, 2, 2, first)
        K.temporal_padding(x(1, 2, 1), (2, 0)); K.spatial_2d_padding(x(1, 1, 1, 2), ((1, 0), (0, 1)), first)
        K.spatial_3d_padding(x(1, 1, 1, 1, 1)); K.to_dense(K.ctc_label_dense_to_sparse(ints, tf.constant([1, 2])))
        K.ctc_batch_cost(ints, K.softmax(x(2, 5, 4)), tf.constant([[5], [4]]), tf.constant([[3], [1]]))
        K.ctc_decode(K.softmax(x(2, 5, 3)), [5, 2]); K.ctc_decode(K.softmax(x(2, 5, 3)), [5, 4], False, 5, 2)[0]
        """,
    )


def windows(tf):
    return _evaluated(
        tf,
        """
        K.conv1d(x(1, 5, 2), x(2, 2, 1), 1, "causal", last, 2); K.conv1d(x(1, 2, 5), x(2, 2, 1), 2, "same", first)
        K.conv2d(x(1, 2, 3, 4), x(2, 2, 2, 1), (1, 2), "same", first); K.conv3d(x(1, 2, 3, 2, 1), x(2, 2, 2, 1, 2))
        K.conv2d_transpose(x(1, 2, 2, 2), x(2, 2, 1, 2), (None, 4, 4, 1), (2, 2))
        K.separable_conv2d(x(1, 2, 3, 3), x(2, 2, 2, 2), x(1, 1, 4, 1), data_format=first)
        K.pool2d(x(1, 3, 3, 1), (2, 2), (2, 1), "same", last, "avg")
        K.pool3d(x(1, 1, 2, 3, 2), (2, 2, 1), data_format=first)
        K.local_conv1d(x(2, 5, 2), x(2, 4, 1), (2,), (2,))
        K.local_conv2d(x(1, 2, 3, 4), x(4, 8, 2), (2, 2), (1, 2), (2, 2), first)
        K.bias_add(x(2, 2), x(2)); K.bias_add(x(1, 2, 3), x(2), first); K.bias_add(x(1, 2, 3), x(3, 2), first)
        K.bias_add(x(1, 2, 1, 2), x(2, 1, 2)); K.batch_normalization(x(2, 2), x(2), x(2) ** 2, None, x(2))
        K.batch_normalization(x(1, 2, 1, 2), x(2), x(2) ** 2, x(2), None)
        K.normalize_batch_in_training(x(2, 2, 1, 2), None, x(2), [0, 1, 2])
        K.normalize_batch_in_training(x(2, 2, 3), x(2), None, [0, 2])
        """,
    )


def activations_and_constraints(tf):
    names = "elu exponential hard_sigmoid linear relu selu sigmoid softmax softplus softsign tanh"
    return _evaluated(
        tf,
        ";".join(f"keras.activations.get('{name}')(x(1, 2, 3))" for name in names.split())
        + """
        keras.constraints.MaxNorm(0.9)(x(2, 3)); keras.constraints.get("nonneg")(x(4) + 0.01) + 1
        keras.constraints.UnitNorm([0, 1])(x(2, 2, 2)); keras.constraints.MinMaxNorm(0.9, 1.1, 0.5, 1)(x(3, 2))
        keras.regularizers.get("l1_l2")(x(3)); keras.regularizers.L1L2()(x(3)); keras.regularizers.l2(0.3)(x(3))
        """,
    )


def serialized_objects(tf):
    identifiers = {
        "activations": [None, "relu", tf.nn.softmax, tf.nn.tanh, "nothing", 3],
        "constraints": ["max_norm", "unitnorm", "MinMaxNorm", "non_neg", "radial_constraint", "nothing", 3],
        "initializers": ["zero", "Ones", "uniform", "he_normal", "glorot_uniform", "orthogonal", "nothing", 3],
        "regularizers": [None, "l1", {"class_name": "L1L2", "config": {"l2": 0.1}}, "nothing", 3],
    }

    def round_trip(module, identifier):
        config = module.serialize(module.get(module.serialize(module.get(identifier))))
        return json.dumps(config, sort_keys=True)

    return [attempt(round_trip, getattr(tf.keras, kind), x) for kind, given in identifiers.items() for x in given]


def phases_and_values(tf):
    backend = tf.keras.backend
    with backend.learning_phase_scope(1):
        seen = [backend.learning_phase(), backend.in_train_phase("training", "testing")]
    average = backend.zeros((2, 1))
    facts = [ask(average) for ask in (backend.int_shape, backend.ndim, backend.dtype, backend.is_sparse)]
    return seen, backend.learning_phase().op.name, facts, int(backend.count_params(average)), backend.eval(average + 1)
