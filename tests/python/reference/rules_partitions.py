"""Partitioned variables."""

import os
import tempfile

import numpy as np

from reference.harness import attempt

_TABLE = np.arange(10, dtype=np.float32).reshape(5, 2)


def _table(tf, parts, axis=0, value=_TABLE):
    partitioner = tf.fixed_size_partitioner(parts, axis) if parts else None
    return tf.get_variable("table", initializer=tf.constant(value), partitioner=partitioner)


def _initialized(tf):
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def partitioners(tf):
    choices = [
        tf.fixed_size_partitioner(4, 1),
        tf.min_max_variable_partitioner(4, min_slice_size=50),
        tf.min_max_variable_partitioner(2, min_slice_size=1),
        tf.variable_axis_size_partitioner(30),
        tf.variable_axis_size_partitioner(1, max_shards=7),
    ]
    return [
        choose(shape=tf.TensorShape([10, 3]), dtype=dtype) for choose in choices for dtype in (tf.float32, tf.float64)
    ]


def parts_and_the_whole(tf):
    table = _table(tf, 3)
    with tf.variable_scope("", reuse=True):
        shared = tf.get_variable("table")
    with tf.variable_scope("more", partitioner=tf.fixed_size_partitioner(2, 1)):
        seeded = tf.get_variable("w", [2, 3], initializer=tf.glorot_uniform_initializer(1), regularizer=tf.nn.l2_loss)
        tf.get_variable("scalar", [])
    session, ids = _initialized(tf), tf.constant([4, 1])
    rows = [tf.nn.embedding_lookup(table, ids, strategy) for strategy in ("mod", "div")]
    seen = session.run([tf.identity(table), list(table), rows, seeded.as_tensor(), tf.losses.get_regularization_loss()])
    specs = [part._save_slice_info.spec for part in table]
    names = [variable.name for variable in tf.global_variables()]
    return seen, session.run(table.assign_add(_TABLE)), specs, names, shared is table, attempt(_table, tf, 0)


def a_partitioned_layer_trains(tf):
    with tf.variable_scope("net", partitioner=tf.fixed_size_partitioner(2)):
        y = tf.layers.dense(tf.constant(_TABLE), 3, kernel_initializer=tf.ones_initializer())
        y = tf.contrib.layers.fully_connected(y, 2, None, weights_initializer=tf.ones_initializer())
        y = tf.layers.batch_normalization(y, training=True)
        y = tf.contrib.layers.batch_norm(y, updates_collections=None)
    step = tf.train.MomentumOptimizer(0.01, 0.9).minimize(tf.reduce_mean(y)), tf.get_collection("update_ops")
    session = _initialized(tf)
    session.run(step)
    with tempfile.TemporaryDirectory() as folder:
        saved = tf.train.list_variables(tf.train.Saver().save(session, os.path.join(folder, "model")))
    return [x.name for x in tf.global_variables()], [x.name for x in tf.model_variables()], saved


def a_checkpoint_suits_any_partition(tf):
    seen = []
    with tempfile.TemporaryDirectory() as folder:
        _table(tf, 3)
        prefix = tf.train.Saver().save(_initialized(tf), os.path.join(folder, "model"))
        for parts, axis in (0, 0), (2, 0), (2, 1):
            with tf.Graph().as_default():
                table, session = _table(tf, parts, axis, 0 * _TABLE), tf.Session()
                tf.train.Saver({"table": table}).restore(session, prefix)
                seen.append(session.run(tf.identity(table)))
            for mapping in {"/": "/"}, {"table": "table"}:
                with tf.Graph().as_default():
                    table = _table(tf, parts, axis, 0 * _TABLE)
                    tf.train.init_from_checkpoint(prefix, mapping)
                    seen.append(_initialized(tf).run(tf.identity(table)))
        with tf.Graph().as_default():
            tf.train.import_meta_graph(f"{prefix}.meta")
            session = tf.Session()
            tf.train.Saver().restore(session, prefix)
            return seen, session.run(tf.global_variables())


def parts_from_a_slicing_a_constant_or_an_identity(tf):
    table = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]
    parts = tf.create_partitioned_variables([3, 2], [2, 1], table, name="table")
    with tf.variable_scope("scope", partitioner=tf.fixed_size_partitioner(2)) as scope:
        given = tf.get_variable("given", [3, 2], initializer=tf.constant(table))
        eye = tf.get_variable("eye", [3, 3], initializer=tf.initializers.identity())
    with tf.variable_scope(scope, reuse=True, partitioner=tf.fixed_size_partitioner(3)):
        again = attempt(tf.get_variable, "given", [3, 2])
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [x.name for x in parts], session.run([parts, tf.identity(given), tf.identity(eye)]), again
