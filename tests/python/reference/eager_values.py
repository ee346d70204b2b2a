"""Eager tensors and variables: printed forms, conversions, updates and errors."""

import copy
import pickle
import re

import numpy as np

from reference.harness import attempt


def _forms(*items):
    return [[str(item), re.sub(r"id=\d+", "id=0", repr(item))] for item in items]


def printed_tensors(tf):
    values = [2, 1.5, 0.1, True, "a", ["a", "b"], [5, 2], [[1.0, 2.0], [3.0, 4.0]], [], 1j, np.float64(0.1)]
    return _forms(*map(tf.constant, values))


def printed_slices(tf):
    return str(tf.IndexedSlices(tf.constant([1.0]), tf.constant([0]), tf.constant([3])))


def printed_variables(tf):
    with tf.name_scope("outer"), tf.name_scope("inner") as scope:
        scoped = tf.Variable(1.0, name="u")
    twins = [tf.Variable(2), tf.Variable(2)]
    return [scope, f"{scoped}", *_forms(*twins, scoped, tf.Variable([[1.0], [2.0]]), twins[0].assign_add(1))]


def tensors_are_immutable_and_variables_are_not(tf):
    a0 = a1 = tf.constant(2)
    a1 += 1
    b0 = b1 = tf.Variable(2)
    separate, before = tf.Variable(b0), b0.read_value()
    b1.assign(b1 + 1)
    return _forms(a0, a1, b0, b1, separate, before, tf.Variable([1, 3]) + [4, -1])  # noqa: RUF005


def a_graph_block_builds_a_graph(tf):
    x = tf.constant(2)
    with tf.Graph().as_default(), tf.Session() as session:
        a = tf.constant(2)
        w = tf.Variable(1)
        session.run(w.initializer)
        seen = [tf.executing_eagerly(), *_forms(a, a + 1, w), session.run(a + w), attempt(tf.add, x, 1)]
    return [*seen, tf.executing_eagerly(), attempt(tf.add, a, 1), attempt(tf.Variable, a)]


def conversions(tf):
    whole, part, rows = tf.constant(2), tf.constant(1.5), tf.constant([[1, 2], [3, 4]])
    numbers = [int(part), float(whole), str(complex(part)), bool(whole), bool(whole - 2), [5, 6, 7][whole], len(rows)]
    texts = [f"{part:.2f} {part} {rows} {whole:3d}", tf.constant("é").numpy(), int(tf.Variable(3))]
    arrays = [part.numpy(), np.asarray(rows), np.asarray(rows, np.float32), np.mean(rows), [x.numpy() for x in rows]]
    return [
        *numbers,
        *texts,
        *arrays,
        rows.ndim,
        *(attempt(f, x) for f, x in [(len, whole), (float, rows), (bool, rows)]),
    ]


def literals_follow_tensors(tf):
    x, zero = tf.constant([1.0, 2.0], tf.float64), tf.constant(0.0)
    results = [x * 2, 2.5 * x, np.float32([1, 2]) + x, tf.add(1, 2), tf.add(1.0, 2), tf.stack([zero, 1])]
    kinds = [tf.convert_to_tensor(value) for value in (1, 1.0, True, [1], [1.0], [True], 2**40, [[zero], [1]])]
    return [item.numpy() for item in results + kinds]


def what_only_graphs_have(tf):
    x, v = tf.constant([1.0]), tf.Variable([1.0])
    calls = [x.eval, v.eval, x.consumers, lambda: tf.placeholder(tf.float32), lambda: tf.gradients(x, x)]
    missing = [attempt(getattr, x, name) for name in ("op", "graph", "name", "value_index")]
    missing += [attempt(getattr, v, name) for name in ("op", "graph", "initial_value", "initializer")]
    nothing = [tf.no_op(), tf.group(x), tf.global_variables_initializer(), tf.global_variables(), v.load([2.0])]
    return [*map(attempt, calls), *missing, *nothing, v.numpy(), tf.report_uninitialized_variables().numpy()]


def mistakes(tf):
    x, n = tf.ones([2, 2]), tf.constant(1)
    for _ in range(2):  # what passed once must not excuse what follows
        tf.reshape(x, [4]), tf.matmul(x, x), n // n
    calls = [
        *(lambda: x + n, lambda: tf.add(1, 1.5), lambda: x + tf.ones(3), lambda: tf.matmul(x, tf.ones([3, 2]))),
        *(lambda: tf.reshape(x, [5]), lambda: n // (n - 1), lambda: x[2], lambda: tf.exp(n), lambda: x.set_shape([3])),
    ]
    return list(map(attempt, calls))


def blocks_change_nothing(tf):
    x, called = tf.constant(1.0), []
    with tf.device("/cpu:0"), tf.control_dependencies([x, lambda: called.append(1)]), tf.colocate_with(x):
        y = x + 1
    return [y.numpy(), y.device, called, attempt(tf.device, lambda op: "")]


def updates(tf):
    v, rows = tf.Variable([1.0, 2.0, 3.0]), tf.IndexedSlices(tf.constant([4.0]), tf.constant([1]))
    steps = [
        *(lambda: v.assign([3, 2, 1]), lambda: v.assign_add([1, 1, 1]).assign_sub([0, 0, 5]), lambda: tf.assign(v, -v)),
        *(lambda: tf.assign_add(v, v), lambda: v.scatter_add(rows), lambda: v.scatter_mul(rows)),
        *(lambda: v.scatter_nd_update([[0]], [7.0]), lambda: tf.scatter_sub(v, [2], [1.0]), lambda: v.sparse_read([2])),
    ]
    return [[step().numpy(), v.numpy()] for step in steps] + [v.assign(v, read_value=False)]


def assigning_to_a_slice(tf):
    v = tf.Variable([[1.0, 2.0], [3.0, 4.0]])
    before = v[0]
    return [v[:, 1].assign([7.0, 8.0]).numpy(), v.numpy(), before.numpy()]


def refused_updates_change_nothing(tf):
    v = tf.Variable([1.0, 2.0])
    calls = [lambda: v.assign([1.0]), lambda: v.assign(tf.constant([1, 2])), lambda: v.assign_add([1.0, 2.0, 3.0])]
    return [
        *map(attempt, calls),
        attempt(v.scatter_add, v),
        attempt(tf.scatter_add, v, [0, 2], [1.0, 1.0]),
        v.shape[0].value,
    ]


def counting(tf):
    count = tf.Variable(0)
    return [count.count_up_to(2).numpy(), count.count_up_to(2).numpy(), attempt(count.count_up_to, 2), count.numpy()]


def a_variable_of_open_shape(tf):
    v = tf.Variable([1.0], shape=tf.TensorShape([None]))
    v.assign([1.0, 2.0])
    return [repr(v), (v * 2).numpy(), attempt(v.assign, 1.0)]


def copies_are_separate(tf):
    v = tf.Variable([1.0])
    copies = [copy.deepcopy(v), pickle.loads(pickle.dumps(v)), pickle.loads(pickle.dumps(v * 2))]
    v.assign([5.0])
    return [item.numpy() for item in copies]


def equality_is_identity(tf):
    x = tf.constant([1, 2])
    return [x == x, x == tf.constant([1, 2]), x != 1, {x: 1}[x]]


def python_functions_run_each_time(tf):
    seen, x = [], tf.constant(1.0)
    results = [tf.py_func(lambda value: seen.append(value) or value, [x], tf.float32).numpy() for _ in range(2)]
    return [results, seen]
