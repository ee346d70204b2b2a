"""Updates of part of a variable."""

import numpy as np

from reference.harness import attempt, floats
from reference.rules_sessions import _ops_of, _started

_ARITHMETIC = ("add", "sub", "mul", "div", "min", "max")


def _after(tf, function, start, *arguments):
    """The op's output and then the variable, when the op is given these fed arrays."""
    variable = tf.Variable(start)
    feed = {tf.placeholder(tf.as_dtype(x.dtype)): x for x in arguments}
    update = function(variable, *feed)
    session = _started(tf)
    return [attempt(session.run, update, feed), session.run(variable), update.dtype.name, update.shape.as_list()]


def rows_take_each_update_in_turn(tf):
    rows = [np.int32([2, 0, 2]), np.int64([[1, 3], [3, 3]]), np.int32(1), np.int32([])]
    return [
        _after(tf, getattr(tf, f"scatter_{name}"), floats(4, 2), x, floats(*x.shape, 2, seed=1))
        for name in ("update", *_ARITHMETIC)
        for x in rows
    ]


def a_scalar_updates_whole_rows(tf):
    functions = [getattr(tf, f"scatter_{name}") for name in ("update", *_ARITHMETIC)]
    return [_after(tf, function, floats(3, 2), np.int32([2, 0, 2]), np.float32(0.5)) for function in functions]


def integers_truncate(tf):
    start, rows, updates = np.int32([-7, 7, 100, -(2**31), 5]), np.int32([0, 1, 2, 2, 3]), np.int32([2, -2, -3, -7, 3])
    return [_after(tf, getattr(tf, f"scatter_{name}"), start, rows, updates) for name in _ARITHMETIC]


def any_dtype_can_be_replaced(tf):
    starts = [np.array([b"a", b"b", b"c"], object), np.array([True, False, False]), np.float16([1, 2, 3])]
    return [_after(tf, tf.scatter_update, start, np.int32([2]), start[:1]) for start in starts]


def coordinates_address_elements_or_slices(tf):
    cases = [([[1, 0, 1], [0, 2, 0], [1, 0, 1]], [3]), ([[[1, 2]], [[0, 0]]], [2, 1, 2]), ([[1]], [1, 3, 2])]
    return [
        _after(tf, function, floats(2, 3, 2), np.int32(positions), floats(*shape, seed=1))
        for function in (tf.scatter_nd_update, tf.scatter_nd_add, tf.scatter_nd_sub)
        for positions, shape in cases
    ]


def bad_indices_and_shapes_fail_in_the_run(tf):
    rows = [([3], [1, 2]), ([-1], [1, 2]), ([0], [2, 2]), ([0], [1, 1]), ([0, 1], [2])]
    coordinates = [([[0, 2]], [1]), ([[-1]], [1, 2]), ([[0, 0, 0]], [1]), ([[0]], [1, 3])]
    return [
        _after(tf, function, floats(3, 2), np.int32(positions), floats(*shape))
        for function, cases in ((tf.scatter_update, rows), (tf.scatter_add, rows), (tf.scatter_nd_add, coordinates))
        for positions, shape in cases
    ]


def mistakes_that_show_at_once(tf):
    v = tf.Variable([1.0, 2.0])
    return [
        attempt(tf.scatter_add, v, [0], [[1.0, 2.0]]),
        attempt(tf.scatter_add, v, [0.5], [1.0]),
        attempt(tf.scatter_add, v, [0], tf.constant([1])),
        attempt(tf.scatter_nd_add, v, [[0]], [1.0, 2.0]),
    ]


def ops_made(tf):
    v = tf.Variable([1.0, 2.0])
    return _ops_of(tf, lambda: [tf.scatter_sub(v, [0], [1]), tf.scatter_nd_update(v, [[0]], [1], name="set")])


def counting_stops_at_the_limit(tf):
    count = tf.Variable(np.int64(1))
    tick = tf.count_up_to(count, 4)
    run = _started(tf).run
    results = [run([tick, count]), run(tick * 10), run(tick.op), attempt(run, tick), run(count)]
    return [repr(tick), results, [attempt(tf.count_up_to, tf.Variable(start), 4) for start in (1.0, [1])]]


def gradients_stop_at_most_updates(tf):
    v, x = tf.Variable([1.0, 2.0]), tf.constant([3.0, 4.0])
    updates = [change(v, x) for change in (tf.assign, tf.assign_add, tf.assign_sub)]
    kinds = ("add", "sub", "mul", "div", "update", "min", "max")
    updates += [getattr(tf, f"scatter_{kind}")(v, [0, 1], x) for kind in kinds]
    updates += [getattr(tf, f"scatter_nd_{kind}")(v, [[0], [1]], x) for kind in ("add", "sub", "update")]
    run = _started(tf).run
    return [attempt(tf.gradients, update, [x, v]) for update in updates], run(tf.gradients(updates[0] * x, x))
