"""Nested structures."""

import collections

import numpy as np

from reference.harness import attempt

_Pair = collections.namedtuple("Pair", "left right")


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
