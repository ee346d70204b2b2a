"""`get_variable`, `variable_scope` and templates."""

import random
import threading

import numpy as np

from reference.harness import attempt
from reference.seeded import ops_made, runs, variables_made


def _here(tf):
    scope = tf.get_variable_scope()
    return [scope.name, scope.original_name_scope, str(scope.reuse), tf.get_default_graph().get_name_scope()]


def _enter(block):
    with block as scope:
        return scope.name


def default_initializers(tf):
    tf.set_random_seed(5)
    for dtype in (tf.float32, tf.float64, tf.float16, tf.int32, tf.uint8, tf.bool, tf.string):
        tf.get_variable(dtype.name, [2, 2], dtype)
    tf.get_variable("scalar", [])
    tf.get_variable("vector", 3)
    tf.get_variable("large", [40, 30], tf.int8)
    tf.get_local_variable("local", tf.TensorShape([1]))
    ops, forms, [values] = variables_made(tf)
    return [ops, forms, [np.ravel(value)[:4] for value in values], [v.name for v in tf.trainable_variables()]]


def initializers_that_are_values_or_functions(tf):
    tf.set_random_seed(5)
    tf.get_variable("list", initializer=[1, 2])
    tf.get_variable("typed", dtype=tf.float32, initializer=[1.0, 2.0])
    tf.get_variable("array", initializer=np.eye(2))
    tf.get_variable("tensor", initializer=tf.random_normal([2]))
    tf.get_variable("thunk", initializer=lambda: tf.random_uniform([2]))
    tf.get_variable("function", [2], initializer=lambda shape, dtype, partition_info: tf.fill(shape, 3.0))
    tf.Variable(tf.random_normal([2]))
    return variables_made(tf)


def variables_that_start_from_others(tf):
    first = tf.get_variable("first", [2], initializer=tf.random_normal_initializer(seed=1))
    copies = [
        tf.get_variable("copy", initializer=first),
        tf.get_variable("twice", initializer=first.initialized_value() * 2),
    ]
    return runs(tf, [first, copies], count=1)


def names_of_variables_and_ops(tf):
    tf.set_random_seed(5)
    places = [_here(tf)]
    with tf.name_scope("ignored"), tf.variable_scope("outer") as outer:
        tf.get_variable("w", [1])
        tf.Variable(1.0, name="w")
        with tf.variable_scope("inner") as inner:
            places.append(_here(tf))
            tf.get_variable("a/b", [1])
    for target in ("outer", outer, inner, "", "x/y", tf.get_variable_scope()):
        with tf.variable_scope(target):
            places.append(_here(tf))
            tf.get_variable(f"v{len(places)}", [1])
    with tf.variable_scope("elsewhere"):
        for target in (inner, "quiet"):
            with tf.variable_scope(target, auxiliary_name_scope=False):
                places.append(_here(tf))
    tf.Variable(0.0, name="taken")
    tf.get_variable("taken", [1])
    return [places, variables_made(tf)]


def reuse_is_inherited_and_stays_on(tf):
    with tf.variable_scope("a") as a, tf.variable_scope("b"):
        w = tf.get_variable("w", [2])
    with tf.variable_scope("a", reuse=True), tf.variable_scope("b", reuse=False):
        found = [_here(tf), tf.get_variable("w") is w, attempt(tf.get_variable, "new", [1])]
        with tf.variable_scope(a):
            found.append(_here(tf))
    with tf.variable_scope(a) as again:
        again.reuse_variables()
        found += [tf.get_variable("b/w", [None]) is w, a.reuse]
    with tf.variable_scope("a", reuse=tf.AUTO_REUSE), tf.variable_scope("b"):
        found += [_here(tf), tf.get_variable("w") is w, tf.get_variable("u", [1]) is tf.get_variable("u")]
    tf.get_variable_scope().reuse_variables()
    return [found, tf.get_variable("a/b/w") is w, ops_made(tf)]


def default_names_are_made_unique(tf):
    def layers():
        return [_enter(tf.variable_scope(None, "dense")) for _ in range(2)]

    names = [*layers(), _enter(tf.variable_scope("dense_2")), *layers()]
    for _ in range(2):
        with tf.variable_scope("model") as model:
            names += layers()
            with tf.variable_scope(model):
                names += layers()
            names += layers()
    for _ in range(2):
        with tf.variable_scope(model):
            names += layers()
    block = tf.variable_scope(None, "twice")
    return [*names, _enter(block), _enter(block), _enter(tf.variable_scope("given", "unused"))]


def scopes_supply_defaults(tf):
    def penalty(variable):
        return tf.reduce_sum(tf.square(variable))

    settings = {"initializer": tf.constant_initializer(2), "regularizer": penalty, "constraint": tf.abs}
    with tf.variable_scope("a", dtype=tf.float64, **settings) as a:
        made = [tf.get_variable("w", [2]), tf.get_variable("free", [2], regularizer=tf.no_regularizer)]
        with tf.variable_scope("b") as b:
            made.append(tf.get_variable("w", [1], trainable=False, collections=["variables", "mine"]))
            b.set_initializer(tf.ones_initializer())
            b.set_dtype(tf.float32)
            made.append(tf.get_local_variable("u", [1]))
    with tf.variable_scope(a, reuse=True):
        tf.get_variable("w")
    losses = tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)
    groups = [a.trainable_variables(), b.global_variables(), a.local_variables(), a.get_collection("mine"), losses]
    names = [[item.name for item in group] for group in groups]
    return [names, [v.constraint is tf.abs for v in made], variables_made(tf), runs(tf, losses, count=1)]


def custom_getters_nest(tf):
    calls = []

    def doubling(getter, name, *args, **kwargs):
        calls.append([name, {key: repr(value) for key, value in kwargs.items()}])
        return getter(name, *args, **kwargs) * 2

    def renaming(getter, name, **kwargs):
        return getter(name + "_raw", **kwargs) + 1

    with tf.variable_scope("a", custom_getter=doubling), tf.variable_scope("b", custom_getter=renaming):
        values = [tf.get_variable("w", initializer=3.0), tf.get_variable("u", initializer=3.0, custom_getter=renaming)]
    return [calls, variables_made(tf), runs(tf, values, count=1)]


def scopes_belong_to_a_graph_and_a_thread(tf):
    found = []
    with tf.Graph().as_default() as other:
        x = tf.constant(1.0)
    with tf.variable_scope("a"):
        tf.get_variable("w", [1])
        with tf.variable_scope("a", values=[x]):
            found += [_here(tf), tf.get_variable("w", [1]).graph is other]
        graph = tf.get_default_graph()

        def look():
            with graph.as_default():
                found.extend([_here(tf), attempt(tf.get_variable, "a/w", [1])])

        thread = threading.Thread(target=look)
        thread.start()
        thread.join()
    return [found, sorted(graph.get_all_collection_keys())]


def mistakes_with_variables(tf):
    tf.get_variable("w", [2])
    found = [
        attempt(tf.get_variable, "w", [2]),
        attempt(tf.get_variable, "shapeless"),
        attempt(tf.get_variable, "partial", [None, 2]),
        attempt(tf.get_variable, "both", [2], initializer=[1.0, 2.0]),
        attempt(tf.get_variable, "mixed", dtype=tf.float64, initializer=[1.0]),
        attempt(tf.get_variable, "complex", [1], tf.complex64),
        attempt(tf.get_variable, "a b", [1]),
        attempt(tf.get_variable, "getter", [1], custom_getter=3),
    ]
    with tf.variable_scope("", reuse=True):
        found += [attempt(tf.get_variable, "w", [3]), attempt(tf.get_variable, "w", dtype=tf.int32)]
    return found


def mistakes_with_scopes(tf):
    arguments = [
        {"name_or_scope": None},
        {"name_or_scope": 3},
        {"name_or_scope": "a b"},
        {"name_or_scope": "a", "reuse": 1},
        {"name_or_scope": None, "default_name": "a", "reuse": True},
        {"name_or_scope": "a", "auxiliary_name_scope": None},
    ]

    def fail_inside():
        with tf.variable_scope("left"):
            raise KeyError

    found = [attempt(lambda each: _enter(tf.variable_scope(**each)), each) for each in arguments]
    return [found, attempt(fail_inside), _here(tf)]


def templates_share_variables_between_calls(tf):
    def scale(x, start):
        with tf.variable_scope(None, "layer"):
            tf.get_variable("count", [], trainable=False)
            return x * tf.get_variable("w", [], initializer=tf.random_normal_initializer(start))

    tf.set_random_seed(3)
    with tf.variable_scope("made"):
        early = tf.make_template("scale", scale, create_scope_now_=True, start=1.0)
        late, other = tf.make_template("scale", scale, start=2.0), tf.make_template("scale", scale, start=3.0)
    templates = [early, late, other, tf.make_template("scale", scale, unique_name_="named", start=4.0)]
    before = [[template.variable_scope_name, template.variables] for template in templates]
    with tf.variable_scope("called"):
        results = [template(1.0) for template in templates]
    results += [template(2.0) for template in templates]
    groups = [group for t in templates for group in (t.variables, t.trainable_weights, t.non_trainable_variables)]
    return [before, [[v.name for v in group] for group in groups], variables_made(tf), runs(tf, results, count=1)]


def templates_refuse_new_variables(tf):
    leaky = tf.make_template("leaky", lambda: tf.Variable(1.0).name)
    growing = tf.make_template("growing", lambda name: tf.get_variable(name, [1]).name)
    return [leaky(), attempt(leaky), attempt(growing, "a b"), growing("a"), attempt(growing, "b")]


def default_names_on_a_random_walk_through_scopes(tf):
    draw, visited = random.Random(0), [tf.get_variable_scope()]

    def walk(depth):
        for _ in range(draw.randrange(1, 5) if depth else 0):
            name = draw.choice(["a", "a_1", "b", "a/b"])
            arguments = draw.choice([(name,), (None, name), (None, name), (draw.choice(visited),)])
            with tf.variable_scope(*arguments) as scope:
                visited.append(scope)
                walk(depth - 1)

    for _ in range(8):
        walk(4)
    return [scope.name for scope in visited]
