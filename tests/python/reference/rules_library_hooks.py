"""Public corners that libraries lean on."""

import collections
import threading
import time

import numpy as np

from reference.harness import attempt


def variable_creators(tf):
    calls = []

    def creator(label):
        def create(next_creator, **arguments):
            calls.append((label, arguments["name"]))
            return next_creator(**dict(arguments, name=arguments["name"] + label))

        return create

    with tf.variable_creator_scope(creator("_outer")), tf.variable_creator_scope(creator("_inner")):
        made = [tf.Variable(1.0, name="a"), tf.get_variable("b", [])]
    return calls, [x.name for x in [*made, tf.Variable(1.0, name="c")]]


def a_resource_variable_of_any_shape(tf):
    anything = tf.Variable([[0.0]], shape=tf.TensorShape(None), use_resource=True)
    rows = tf.Variable([[0.0]], shape=[None, 1], use_resource=True)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        updated = session.run([anything.assign([1.0, 2.0]), rows.assign(np.ones([3, 1]))])
        return updated, session.run([anything, rows]), attempt(rows.assign, np.ones([1, 2]))


def the_bases_of_optimizers(tf):
    kinds = "Adadelta Adagrad Adam Ftrl GradientDescent Momentum ProximalAdagrad ProximalGradientDescent RMSProp"
    return [getattr(tf.train, f"{kind}Optimizer").__base__.__name__ for kind in kinds.split()]


def any_true_value_asks_for_peepholes(tf):
    tf.nn.static_rnn(tf.nn.rnn_cell.LSTMCell(3, 5), [tf.zeros([2, 5])], dtype=tf.float32)
    return [x.name for x in tf.global_variables()]


def a_sessions_graph_def_with_shapes(tf):
    tf.constant([[1, 2]])
    configs = [tf.ConfigProto(graph_options=tf.GraphOptions(infer_shapes=flag)) for flag in (False, True)]
    return ["_output_shapes" in tf.Session(config=config).graph_def.node[0].attr for config in configs]


def paths_in_nests(tf):
    nest = tf.contrib.framework.nest
    tree = {"b": [1, collections.namedtuple("Pair", "x y")(2, 3)], "a": 4}
    return (
        nest.flatten_with_joined_string_paths(tree),
        nest.flatten(nest.map_structure_with_paths(lambda path, x, y: f"{path}={x + y}", tree, tree)),
        sorted(nest.flatten_dict_items({(1, (2, 3)): ("a", ("b", "c")), 4: "d"}).items()),
        attempt(nest.flatten_dict_items, {(1, 2): (1,)}),
        [attempt(nest.assert_shallow_structure, shallow, [1, [2]]) for shallow in ([0, 0], [0])],
    )


def joining_threads_that_are_still_being_started(tf):
    done, first = [], threading.Thread(target=time.sleep, args=[0.1])
    second = threading.Thread(target=lambda: (time.sleep(0.05), done.append(True)))
    first.start()
    threading.Timer(0.2, second.start).start()
    tf.train.Coordinator().join([first, second])
    return len(done)
