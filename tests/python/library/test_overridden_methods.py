"""The library calls the methods that users override as TensorFlow 1.15 does, by position or by keyword."""

import pytest

import rtensor as tf

GRADIENT_HINTS = "aggregation_method colocate_gradients_with_ops gate_gradients"


def loss():
    tf.train.create_global_step()
    return tf.square(tf.Variable(1.0))


def minimize(optimizer, folder):
    optimizer(0.1).minimize(loss())


def create_train_op(optimizer, folder):
    tf.contrib.slim.learning.create_train_op(loss(), optimizer(0.1))


def optimize_loss(optimizer, folder):
    tf.contrib.layers.optimize_loss(loss(), None, 0.1, optimizer(0.1))


def save_by_hook(saver, folder):
    loss()
    tf.train.MonitoredSession(hooks=[tf.train.CheckpointSaverHook(folder, save_steps=1, saver=saver())]).close()


def start_runners(runner, folder):
    queue = tf.FIFOQueue(1, tf.float32)
    tf.train.add_queue_runner(runner(queue, [queue.enqueue(1.0)]))
    tf.train.start_queue_runners(tf.Session(), start=False)


def call_dense(layer, folder):
    layer(1)(tf.ones([1, 1]))


def call_cell(cell, folder):
    cell(1)(tf.ones([1, 1]), tf.ones([1, 1]))


def sample_mixture(normal, folder):
    tf.contrib.distributions.Mixture(tf.distributions.Categorical([0.0, 0.0]), [normal(0.0, 1.0)] * 2).sample(2)


SGD = tf.train.GradientDescentOptimizer
CALLS = [
    (minimize, SGD, "compute_gradients", 1, f"{GRADIENT_HINTS} grad_loss var_list"),
    (minimize, SGD, "apply_gradients", 1, "global_step name"),
    (create_train_op, SGD, "compute_gradients", 2, GRADIENT_HINTS),
    (create_train_op, SGD, "apply_gradients", 1, "global_step"),
    (optimize_loss, SGD, "apply_gradients", 1, "global_step name"),
    (save_by_hook, tf.train.Saver, "save", 2, "global_step"),
    (save_by_hook, tf.train.Saver, "export_meta_graph", 1, "save_debug_info strip_default_attrs"),
    (start_runners, tf.train.QueueRunner, "create_threads", 1, "coord daemon start"),
    (call_dense, tf.layers.Dense, "add_weight", 1, "constraint dtype initializer regularizer shape trainable"),
    (call_cell, tf.nn.rnn_cell.GRUCell, "add_variable", 1, "initializer shape"),
    (sample_mixture, tf.distributions.Normal, "sample", 1, "seed"),
]


@pytest.mark.parametrize(("use", "base", "method", "count", "keywords"), CALLS)
def test_arguments(tmp_path, use, base, method, count, keywords):
    calls = set()

    def override(self, *args, **kwargs):
        calls.add((len(args), " ".join(sorted(kwargs))))
        return getattr(base, method)(self, *args, **kwargs)

    use(type(base.__name__, (base,), {method: override}), str(tmp_path))
    assert calls == {(count, keywords)}
