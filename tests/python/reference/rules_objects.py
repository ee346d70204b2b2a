"""Object-based checkpoints of a graph's variables."""

import os
import tempfile

import numpy as np

from reference.harness import attempt


def _model(tf, start):
    weight, layer = tf.Variable([start, 2.0], name="w"), tf.layers.Dense(1, kernel_initializer=tf.ones_initializer())
    optimizer = tf.train.MomentumOptimizer(0.1, 0.5)
    step = optimizer.minimize(tf.reduce_sum(layer(weight[None])))
    return tf.train.Checkpoint(optimizer=optimizer, net=tf.train.Checkpoint(layer=layer, **{"a/b.c": weight})), step


def the_file_is_the_same(tf):
    checkpoint, step = _model(tf, 1.0)
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        checkpoint.restore(None).initialize_or_restore()
        session.run(step)
        prefix = [checkpoint.save(os.path.join(folder, "new", "model")) for _ in range(2)][-1]
        reader = tf.train.load_checkpoint(os.path.join(folder, "new"))
        return os.path.basename(prefix), {key: reader.get_tensor(key) for key in reader.get_variable_to_shape_map()}


def names_do_not_matter(tf):
    (first, step), (second, _) = _model(tf, 1.0), _model(tf, 5.0)
    second.extra = tf.Variable(7)
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        first.restore(None).initialize_or_restore()
        session.run(step)
        prefix = first.save(os.path.join(folder, "model"))
        status = second.restore(prefix)
        status.initialize_or_restore()
        part = tf.train.Checkpoint(net=second.net).restore(prefix).assert_existing_objects_matched()
        complaints = map(attempt, [status.assert_existing_objects_matched, part.assert_consumed])
        first.restore(prefix).assert_consumed()
        return session.run(second.optimizer.variables() + second.net.layer.weights + [second.extra]), list(complaints)


def a_manager_keeps_the_newest(tf):
    checkpoint = tf.train.Checkpoint(step=tf.Variable(np.int64(40)))
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        session.run(checkpoint.step.initializer)
        manager = tf.train.CheckpointManager(checkpoint, folder, 2)
        seen = [manager.latest_checkpoint]
        for number in None, checkpoint.step, None:
            manager.save(number)
        heir = tf.train.CheckpointManager(checkpoint, folder, 2, checkpoint_name="b")
        seen += map(os.path.basename, [heir.latest_checkpoint, heir.save(), *heir.checkpoints])
        indexes = sorted(name for name in os.listdir(folder) if name.endswith("index"))
        return seen, indexes, attempt(tf.train.CheckpointManager, checkpoint, folder, 0)
