"""`cond`, `while_loop`, `TensorArray`, and the assertions."""

import collections
import os

import numpy as np

from reference import control_cases, harness
from reference.harness import attempt, floats
from reference.rules_sessions import _started

_Pair = collections.namedtuple("_Pair", "left right")


def _run(tf, build, feed=None):
    return attempt(lambda: (lambda fetches: _started(tf).run(fetches, feed))(build()))


def _described(x):
    return [x.name, x.dtype.name, x.shape.as_list() if x.shape else None]


def rows_give_values_and_gradients(tf):
    return {row.id: harness.observe_running(tf, row, "shapes") for row in control_cases.RECORDED}


def switch_case_falls_back(tf):
    k, functions = tf.placeholder(tf.int32, []), [lambda: tf.constant(10), lambda: tf.constant(11)]
    results = [tf.switch_case(k, functions), tf.switch_case(k, dict(enumerate(functions)), lambda: tf.constant(12))]
    return [tf.Session().run(results, {k: number}) for number in range(-1, 4)]


def names_and_shapes_of_results(tf):
    p, x = tf.placeholder(tf.bool, []), tf.placeholder(tf.float32, [None, 3])
    results = [
        *tf.cond(p, lambda: (x, tf.ones([2, 3])), lambda: (x[0], tf.ones([4, 3]))),
        *tf.while_loop(lambda i, s: i < 2, lambda i, s: (i + 1, s), (0, x)),
        tf.while_loop(lambda i: i < 2, lambda i: i + 1, [0], maximum_iterations=1, name="counted"),
        tf.scan(tf.add, x),
        tf.map_fn(tf.reduce_sum, tf.ones([5, 2])),
        tf.case([(p, lambda: x)], lambda: x),
        tf.switch_case(tf.constant(0), [lambda: x]),
        tf.TensorArray(tf.float32, 2).write(0, x).read(0),
    ]
    return list(map(_described, results))


def structures_are_kept(tf):
    p, one = tf.constant(True), tf.constant(1)
    return _run(
        tf,
        lambda: [
            tf.cond(p, lambda: [one], lambda: [one + 1]),
            tf.cond(p, lambda: [one], lambda: [one + 1], strict=True),
            tf.cond(~p, lambda: {"a": 1, "b": _Pair(2.0, "x")}, lambda: {"b": _Pair(3.0, "y"), "a": 4}),
            tf.while_loop(lambda i: i < 3, lambda i: [i + 1], [0]),
            tf.while_loop(lambda i: i < 3, lambda i: [i + 1], [0], return_same_structure=True),
            tf.while_loop(lambda i, j: i < 3, lambda i, j: (i + 1, j), [0, 1]),
            tf.while_loop(lambda i, q: i < 3, lambda i, q: (i + 1, _Pair(q.right, q.left + 1)), (0, _Pair(1, 2))),
            tf.while_loop(lambda d: d["i"] < 3, lambda d: [{"n": d["n"] * 2, "i": d["i"] + 1}], [{"i": 0, "n": 1}]),
            tf.while_loop(lambda i, j: i < 9, lambda i, j: [i + 1, j], [0, 1], maximum_iterations=2),
            tf.map_fn(lambda d: d["a"] + d["b"], {"b": tf.range(3), "a": tf.range(3)}, tf.int32),
        ],
    )


def only_ops_made_in_a_branch_are_lazy(tf):
    p, inner, outer = tf.placeholder(tf.bool), tf.Variable(0), tf.Variable(0)
    always = tf.assign_add(outer, 1)
    chosen = tf.cond(p, lambda: tf.assign_add(inner, 10) + always, lambda: tf.constant(-1))
    session = _started(tf)
    return [[session.run(chosen, {p: flag}), session.run([inner, outer])] for flag in (False, True, False)]


def only_fetched_results_run(tf):
    v, missing = tf.Variable(0), tf.placeholder(tf.int32)
    first, _ = tf.cond(tf.constant(True), lambda: (1, tf.assign_add(v, 1) + missing), lambda: (2, 3))
    count, _ = tf.while_loop(lambda i, _: i < 3, lambda i, _: (i + 1, tf.assign_add(v, 1)), (0, 0))
    session = _started(tf)
    return [session.run([first, count]), session.run(v)]


def branches_may_return_ops(tf):
    p, v = tf.placeholder(tf.bool), tf.Variable(1)
    step = tf.cond(p, lambda: tf.group(tf.assign(v, v * 2)), tf.no_op)
    session = _started(tf)
    return [[session.run(step, {p: flag}), session.run(v)] for flag in (True, False, True)]


def a_branch_can_initialise_a_variable(tf):
    v, p = tf.Variable(5), tf.placeholder(tf.bool)
    read = tf.cond(p, lambda: v + 1, lambda: tf.constant(0))
    started = tf.cond(tf.is_variable_initialized(v), lambda: tf.assign_add(v, 1), lambda: tf.assign(v, 7))
    session = tf.Session()
    return [attempt(session.run, x, {p: True}) for x in (read, started, started, read)]


def a_loop_changes_and_tests_a_variable(tf):
    v, outside = tf.Variable(1), tf.Variable(0)
    once = tf.assign_add(outside, 1)

    def body(i):
        with tf.control_dependencies([i]):
            doubled = tf.assign(v, v.read_value() * 2 + 0 * once)
        with tf.control_dependencies([doubled]):
            return i + 1

    def cond(i):
        with tf.control_dependencies([i]):
            return v.read_value() < 100

    turns = tf.while_loop(cond, body, [0], parallel_iterations=1)
    with tf.control_dependencies([turns]):
        after = v.read_value() + 0
    session = _started(tf)
    return [session.run([turns, after]), session.run([turns, after]), session.run(outside)]


def an_optimiser_steps_in_a_loop(tf):
    w = tf.Variable(floats(3))

    def body(i):
        with tf.control_dependencies([i]):
            step = tf.train.MomentumOptimizer(0.1, 0.5).minimize(tf.reduce_sum(tf.sin(w.read_value())))
        with tf.control_dependencies([step]):
            return i + 1

    loop = tf.while_loop(lambda i: i < 5, body, [0], parallel_iterations=1)
    session = _started(tf)
    return [session.run(loop), session.run(w), [v.name for v in tf.global_variables()]]


def variables_made_in_a_body_belong_outside(tf):
    def cell(h, x):
        with tf.variable_scope("cell"):
            w = tf.get_variable("w", initializer=floats(3), regularizer=tf.nn.l2_loss)
        return tf.tanh(h * w + x)

    loss = tf.reduce_sum(tf.scan(cell, floats(4, 3), tf.zeros(3))) + tf.get_collection("regularization_losses")[0]
    step = tf.train.AdamOptimizer(0.1).minimize(loss)
    session = _started(tf)
    return [[v.name for v in tf.global_variables()], [[session.run(loss), session.run(step)] for _ in range(3)]]


def averages_move_only_in_their_branch(tf):
    p, x, ema = tf.placeholder(tf.bool), tf.placeholder(tf.float32, [3]), tf.train.ExponentialMovingAverage(0.5)
    mean = tf.reduce_mean(x)

    def training():
        with tf.control_dependencies([ema.apply([mean])]):
            return tf.identity(mean)

    y = x - tf.cond(p, training, lambda: ema.average(mean))
    fetches, session = [y, tf.gradients(y * y, x)], _started(tf)
    return [session.run(fetches, {p: flag, x: [1, 2, 6]}) for flag in (False, True, True, False)]


def random_ops_draw_afresh_each_turn(tf):
    draws = tf.map_fn(lambda x: x * tf.random_uniform([2], seed=3), tf.ones([3, 2]), parallel_iterations=1)
    x = tf.constant(1.0)
    product = tf.foldl(lambda a, _: a * tf.random_uniform([], seed=4), tf.range(4), x, parallel_iterations=1)
    session = _started(tf)
    return [session.run([draws, product, tf.gradients(product, x)]) for _ in range(2)]


def py_func_runs_each_turn(tf):
    seen = []

    def note(i):
        seen.append(int(i))
        return np.int32(i + 2)

    end = tf.while_loop(lambda i: i < 5, lambda i: tf.reshape(tf.py_func(note, [i], tf.int32), []), [0])
    return [_started(tf).run(end), seen]


def embeddings_in_bodies_have_sparse_gradients(tf):
    table, p = tf.Variable(floats(5, 2)), tf.placeholder(tf.bool)
    summed = tf.foldl(lambda a, i: a * tf.nn.embedding_lookup(table, i), tf.constant([3, 1, 3]), tf.ones(2))
    chosen = tf.cond(p, lambda: tf.gather(table, [0]) * 2, lambda: tf.gather(table, [4, 4]))
    slopes = [tf.gradients(y, table)[0] for y in (summed, chosen)]
    dense = list(map(tf.convert_to_tensor, slopes))
    return [[type(slope).__name__ for slope in slopes], _started(tf).run(dense, {p: False})]


def what_has_no_gradient(tf):
    x, y = tf.constant(1.0), tf.constant(2.0)
    apart = tf.while_loop(lambda i, a, b: i < 2, lambda i, a, b: (i + 1, a * 2, b * 3), (0, x, y))[1]
    stopped = tf.while_loop(lambda a: a < 5, lambda a: a * y, [x], back_prop=False)
    return [[g is None for g in tf.gradients(z, [x, y])] for z in (apart, stopped)]


def a_hessian_of_unknown_size(tf):
    x = tf.placeholder(tf.float32, [None])
    return _run(tf, lambda: tf.hessians(tf.reduce_sum(x**3) * x[0], x), {x: [1, 2, 3]})


def mistakes_in_building(tf):
    p, x, inner = tf.placeholder(tf.bool), tf.ones([2]), []
    tf.while_loop(lambda i: i < 1, lambda i: inner.append(i + 1) or inner[0], [0])
    builders = [
        lambda: tf.cond(p, lambda: 1, lambda: 1.0),
        lambda: tf.cond(p, lambda: (1, 2), lambda: (1, 2, 3)),
        lambda: tf.cond(p, lambda: None, lambda: None),
        lambda: tf.cond(True, lambda: 1, lambda: 1),
        lambda: tf.cond(p, x, x),
        lambda: tf.cond(x > 0, lambda: 1, lambda: 1),
        lambda: tf.while_loop(lambda s: p, lambda s: tf.concat([s, s], 0), [x]),
        lambda: tf.while_loop(lambda s: p, lambda s: s, [x], [tf.TensorShape([3])]),
        lambda: tf.while_loop(lambda a, b: p, lambda a, b: a, [x, x]),
        lambda: tf.while_loop(lambda s: p, lambda s: s + tf.Variable(tf.ones(2)), [x]),
        lambda: tf.while_loop(lambda: p, lambda: x, []),
        lambda: tf.map_fn(tf.sin, tf.constant(1.0)),
        lambda: tf.switch_case(tf.constant(0), {0: lambda: x, 2: lambda: x}),
        lambda: tf.TensorArray(tf.float32, 2).write(0, x).write(1, tf.ones(3)),
        lambda: inner[0] + 1,
        lambda: tf.Session().run(inner[0]),
    ]
    return [attempt(lambda build=build: build() and None) for build in builders]


def mistakes_in_running(tf):
    k, x = tf.placeholder(tf.int32, []), tf.placeholder(tf.float32, [2])
    builders = [
        lambda: tf.TensorArray(tf.float32, 2).write(k, x).stack(),
        lambda: tf.TensorArray(tf.float32, 2).unstack(x).read(k),
        lambda: tf.TensorArray(tf.float32, 2).unstack(x).read(1 - k),
        lambda: tf.TensorArray(tf.float32, 3).write(k, x).write(k, x).stack(),
        lambda: tf.TensorArray(tf.float32, k - 1).unstack(x).stack(),
        lambda: tf.TensorArray(tf.float32, 2, infer_shape=False).write(0, x).write(1, x[0]).stack(),
        lambda: tf.case([(k > 0, lambda: x), (k > 1, lambda: -x)], lambda: x, exclusive=True),
        lambda: tf.case([(k > 5, lambda: x), (k > 6, lambda: -x)]),
        lambda: tf.map_fn(lambda i: 1 // (i - k), tf.range(4)),
    ]
    return [_run(tf, build, {k: 2, x: [1, 2]}) for build in builders]


def arrays_grow_and_have_gaps(tf):
    x = tf.constant([[1.0, 2], [3, 4]])
    grown = tf.TensorArray(tf.float32, 1, dynamic_size=True, clear_after_read=False).write(2, x[0])
    spread = tf.TensorArray(tf.float32, 0, dynamic_size=True).scatter([3, 1], x).identity()
    parts = tf.TensorArray(tf.float32, 2, clear_after_read=False).split(x, [1, 1])
    empty = tf.TensorArray(tf.float32, 0, element_shape=[2])
    return _run(
        tf,
        lambda: [
            [grown.size(), grown.stack(), grown.read(0), spread.size(), spread.gather([1, 0])],
            [parts.read(1), parts.concat(), empty.stack(), tf.map_fn(tf.sin, x[:0])],
        ],
    )


def assertions_run_when_needed(tf):
    x = tf.placeholder(tf.float32)
    pairs = "equal none_equal less less_equal greater greater_equal near"
    checks = [getattr(tf, f"assert_{name}")(x, 1.0) for name in pairs.split()]
    checks += [getattr(tf, f"assert_{name}")(x) for name in ("positive", "negative", "non_positive", "non_negative")]
    checks += [tf.assert_rank(x, 1), tf.assert_rank_at_least(x, 1), tf.assert_rank_in(x, [0, 2])]
    checks += [tf.Assert(tf.reduce_all(x > 0), [x, "text"]), tf.is_non_decreasing(x), tf.is_strictly_increasing(x)]
    session = tf.Session()
    return [[attempt(session.run, check, {x: value}) for check in checks] for value in (1, [0, 0], [2, 3], [[-1]], [])]


def assertions_that_building_settles(tf):
    x = tf.ones([2])
    checks = [
        lambda: tf.assert_equal(1, 2),
        lambda: tf.assert_equal(1, 1),
        lambda: tf.assert_rank(x, 2),
        lambda: tf.assert_rank(x, 1),
        lambda: tf.assert_rank_in(x, [0, 2]),
        lambda: tf.assert_integer(x),
        lambda: tf.assert_type(x, tf.int32),
        lambda: tf.assert_type(x, tf.float32),
        lambda: tf.assert_scalar(x),
        lambda: tf.assert_same_float_dtype([x], tf.float64),
        lambda: tf.assert_proper_iterable(x),
    ]
    return [[attempt(lambda check=check: check() and None) for check in checks], tf.assert_same_float_dtype([x]).name]


def printing_passes_values_on(tf):
    x = tf.constant([1, 2])
    return _run(tf, lambda: [tf.Print(x, [x], first_n=0), tf.print(x, output_stream="file://" + os.devnull)])


def a_joined_shape_has_a_rank_although_a_size_in_it_has_no_shape(tf):
    count, batch = tf.placeholder(tf.int32), tf.placeholder(tf.float32, [None, 2])
    ones = tf.reshape(tf.ones([count * 6]), tf.concat([[count], tf.shape(batch)], 0))
    ranks = []

    def total(row):
        ranks.append(row.shape.ndims)
        return tf.reduce_sum(row)

    return [ones.shape.ndims, tf.Session().run(tf.map_fn(total, ones), {count: 2, batch: [[0, 0]] * 3}), ranks]
