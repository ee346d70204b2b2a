"""Helpers that are made of other ops than TensorFlow's, `group` over devices, and `tf.nest`."""

import collections
import uuid

import numpy as np

from reference.harness import attempt

_Pair = collections.namedtuple("Pair", "left right")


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


def overriding_gradients(tf):
    name, graph, x = f"Reverse{uuid.uuid4().hex}", tf.get_default_graph(), tf.constant([-0.4, 2.0])
    tf.RegisterGradient(name)(lambda op, upstream: -upstream * op.inputs[0])
    tf.NoGradient(f"No{name}")
    with graph.gradient_override_map({"Round": "Identity", "Relu": name, "Sin": "Unknown", "Cos": f"No{name}"}):
        ys = [tf.round(x), tf.nn.relu(x), tf.sin(x), tf.cos(x) + x]
        with graph.gradient_override_map({"Add": name}):
            ys += [tf.nn.relu(x), tf.add(x, x)]
    slopes = [_value(tf, tf.gradients, 3 * y, x) for y in [*ys, tf.nn.relu(x)]]
    return slopes, attempt(tf.RegisterGradient("Relu"), abs)


def static_shape_helpers(tf):
    shape = tf.TensorShape([None, 1, 3])
    shapes = [attempt(tf.broadcast_static_shape, shape, tf.TensorShape(other)) for other in ([5, 1], None, [2])]
    return [str(x) for x in shapes], tf.dimension_value(shape[0]), tf.dimension_at_index(shape, 2).value


def grouping_by_device(tf):
    with tf.device("/cpu:0"):
        placed = tf.constant(1)
    free = tf.constant(2)
    for members in ([], [placed], [placed, {"a": free}, placed.op]):
        tf.group(members)
    ops = tf.get_default_graph().get_operations()
    return [(op.name, op.device, sorted(x.name for x in op.control_inputs)) for op in ops], attempt(tf.group, 3)


def a_dictionarys_values_are_a_list_of_variables(tf):
    weights = {"w": tf.Variable(1.0, name="w")}
    pairs = tf.train.GradientDescentOptimizer(1).compute_gradients(weights["w"] * tf.Variable(2.0), weights.values())
    return [x.name for _, x in pairs], len(tf.group(weights.values()).control_inputs), tf.nest.flatten({1: 2}.values())


def nests(tf):
    tree = {"b": (1, [2, "text"]), "a": _Pair(3, collections.OrderedDict(z=4, y=None))}
    return [
        tf.nest.flatten(tree),
        tf.nest.pack_sequence_as(tree, list(range(6))),
        tf.nest.map_structure(lambda x, y: [x, y], tree, tree),
        tf.nest.map_structure(max, [1, (5,)], (2, [3]), check_types=False),
        [tf.nest.is_nested(x) for x in (tree, (), "text", np.zeros(2))],
        tf.nest.pack_sequence_as(0, [7]),
        attempt(tf.nest.pack_sequence_as, tree, [1]),
        [attempt(tf.nest.assert_same_structure, [1, {"a": 2}], x) for x in ([0, {"a": 0}], (0, {"a": 0}), [0, 0], [0])],
        attempt(tf.nest.assert_same_structure, {"a": 1}, {"b": 1}),
    ]
