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


def dictionaries_go_by_sorted_key(tf):
    x, y = tf.constant(2.0), tf.constant(3.0)
    with tf.GradientTape() as tape:
        tape.watch([x, y])
        targets = {"b": x * 10, "a": y * 100}
    slopes = tape.gradient(targets, {"y": y, "x": x}, {"a": tf.constant(1.0), "b": tf.constant(2.0)})
    ends = tf.while_loop(lambda d: d["z"] < 3, lambda d: [{"a": d["a"] * 2, "z": d["z"] + 1}], [{"z": 0, "a": 1}])
    chosen = tf.cond(x < y, lambda: {"q": x, "p": y}, lambda: {"p": x, "q": y})
    results = tf.Session().run([slopes, ends, chosen])
    return results, [list(each) for each in (slopes, chosen)], [chosen[key].name for key in "pq"]


def fetches_keep_their_containers(tf):
    x, y = tf.constant(2.0), tf.constant(3.0)
    tf.get_default_graph().finalize()
    fetches = [{"b": x, 1: y}, collections.OrderedDict(z=x, a=y), {y: x, x: y}]
    return [(type(each).__name__, list(map(str, each)), list(each.values())) for each in tf.Session().run(fetches)]
