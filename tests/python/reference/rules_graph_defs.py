"""Operations as text, and graphs as GraphDef."""

import re

import numpy as np

from reference.harness import attempt


def _printed(tf):
    return [str(op) for op in tf.get_default_graph().get_operations()]


def constants_of_each_dtype_print(tf):
    for code in [*"?bhi", "i8", *"BHI", "u8", *"efd"]:
        tf.constant(np.array([1, 0], code)), tf.constant(np.array(3, code))
    tf.constant([1 + 2j, -1j], tf.complex64), tf.constant(0.1j)
    tf.constant("é\n'"), tf.constant([b'"\x00\xff', b""])
    for value in (0.1, 1e-8, 1e10, 1e20, -0.0, np.nan, -np.inf, [], [[2.5]], -(2**40)):
        tf.constant(value)
    return _printed(tf)


def a_repeated_element_is_stored_once(tf):
    tf.zeros([2, 3]), tf.ones([2], tf.int8), tf.zeros([2], tf.string), tf.zeros([])
    tf.constant(0.5, shape=[300, 300]), tf.constant([1, 2], shape=[2, 2]), tf.constant([1, 2], shape=[2, 1])
    return _printed(tf)


def inputs_devices_and_attrs_print(tf):
    with tf.device("/cpu:0"):
        x = tf.placeholder(tf.float32, [None, 1, 2], "x")
    w = tf.Variable([1.0, 2.0], name="w")
    first, second = tf.unstack(x, axis=2)
    with tf.control_dependencies([tf.placeholder(tf.int32), w.initializer, tf.no_op("A")]):
        tf.equal(tf.matmul(first, second, transpose_b=True), tf.squeeze(x))
    tf.rank(tf.placeholder(tf.int8)), tf.squeeze(x, [1]), tf.cast(w[::-1], tf.int32), w.assign_add([1.0, 1.0])
    return _printed(tf), [list(node.input) for node in x.graph.as_graph_def().node]


def a_callback_prints_a_token(tf):
    return re.sub(r"pyfunc_\d+", "pyfunc_N", str(tf.py_func(list, [], [])))


def a_graph_def_lists_every_op(tf):
    graph = tf.get_default_graph()
    empty = str(graph.as_graph_def())
    tf.group(tf.split(tf.placeholder(tf.float32, [None, 4]), 2, axis=1), tf.placeholder(tf.bool))
    return empty, [str(graph.as_graph_def(*arguments)) for arguments in ([], [2], [None, True])]


def a_node_def_is_a_copy(tf):
    op = tf.constant(1.0).op
    op.node_def.name = "changed"
    return op.node_def.name, isinstance(op.node_def, tf.NodeDef), op.node_def == op.graph.as_graph_def().node[0]


def shapes_and_tensors_in_attrs_are_messages(tf):
    shapes = [tf.placeholder(tf.int8, shape).op.get_attr("shape") for shape in (None, [], [None, 3])]
    op = tf.constant([1.5]).op
    return list(map(str, shapes)), str(op.get_attr("value")), attempt(op.get_attr, "absent")
