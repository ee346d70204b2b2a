"""`Session.partial_run`."""

import numpy as np

from reference.harness import attempt


def later_calls_see_the_values_of_earlier_ones(tf):
    a, b = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.float32, [])
    calls = []
    noisy = tf.py_func(lambda x: calls.append(1) or x, [a], tf.float32) + tf.random.uniform([])
    first, second = noisy * 1, tf.map_fn(lambda x: x + b, noisy)
    with tf.Session() as session:
        handle = session.partial_run_setup([first, {"second": second}], [a, b])
        x = session.partial_run(handle, first, {a: [1.0, 2.0]})
        y = session.partial_run(handle, {"second": second}, {b: 0.0})["second"]
    return np.array_equal(x, y), len(calls)


def an_update_happens_once(tf):
    count, x = tf.Variable(0), tf.placeholder(tf.int32, [])
    update = tf.group(count.assign_add(1))
    with tf.control_dependencies([update]):
        first, second = tf.constant(1) + 0, x + count
    with tf.Session() as session:
        session.run(count.initializer)
        handle = session.partial_run_setup([first, second], [x])
        return [session.partial_run(handle, first), session.partial_run(handle, second, {x: 10}), session.run(count)]


def an_iterator_advances_once(tf):
    element, x = tf.data.Dataset.range(9).make_one_shot_iterator().get_next(), tf.placeholder(tf.int64, [])
    first, second = element + 1, element + x
    with tf.Session() as session:
        handles = [session.partial_run_setup([first, second], [x])]
        found = [session.partial_run(handles[0], first), session.partial_run(handles[0], second, {x: 10})]
        return found, session.run(element)


def misuse(tf):
    a, b, other = (tf.placeholder(tf.float32, []) for _ in range(3))
    first, second = a + 1, a + b

    def after_a_start(*arguments):
        with tf.Session() as session:
            handle = session.partial_run_setup([first, second], [a, b])
            session.partial_run(handle, first, {a: 1})
            return session.partial_run(handle, *arguments)

    wrong = [(first,), (second,), (second, {a: 1, b: 1}), (second, {b: 1, other: 1}), (a * 2,), (second, {b: 1})]
    return [attempt(after_a_start, *arguments) for arguments in wrong]


def a_loop_runs_once_and_its_gradient_later(tf):
    x, weight, turns = tf.placeholder(tf.float32, [2]), tf.placeholder(tf.float32, []), tf.Variable(0)

    def turn(total, row):
        with tf.control_dependencies([turns.assign_add(1)]):
            return tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, tf.sin(y * row)), [0, total + x])[1]

    totals = tf.scan(turn, tf.constant([1.0, 2.0, 3.0]), x, parallel_iterations=1)
    [slope] = tf.gradients(totals * weight, x)
    with tf.Session() as session:
        session.run(turns.initializer)
        handle = session.partial_run_setup([totals, slope], [x, weight])
        found = [session.partial_run(handle, totals, {x: [0.1, 0.2]}), session.partial_run(handle, slope, {weight: 2})]
        return found, session.run(turns)


def a_tensor_array_lasts_between_calls(tf):
    x, index = tf.placeholder(tf.float32, []), tf.placeholder(tf.int32, [])
    empty = tf.TensorArray(tf.float32, 3, clear_after_read=False)
    items = tf.while_loop(lambda i, _: i < 3, lambda i, a: (i + 1, a.write(i, x * tf.to_float(i))), [0, empty])[1]
    first, chosen = items.read(1), items.read(index)
    with tf.Session() as session:
        handle = session.partial_run_setup([first, chosen], [x, index])
        return session.partial_run(handle, first, {x: 5}), session.partial_run(handle, chosen, {index: 2})
