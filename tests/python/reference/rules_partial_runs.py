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
