"""The small parts of Keras and of contrib that graph-mode programs borrow."""

import contextlib
import io
import tempfile

import numpy as np

from reference.harness import floats, fractions
from reference.networks import fed, network


def keras_layers_on_tensors(tf):
    layers, start = tf.keras.layers, tf.keras.initializers.RandomNormal(seed=1)

    class Block(layers.Layer):
        def __init__(self):
            super().__init__()
            penalty = tf.keras.regularizers.l1_l2(0.1, 0.2)
            self.parts = [layers.Dense(2, "tanh", True, start, kernel_regularizer=penalty), layers.Dropout(0.5)]

        def build(self, shape):
            self.scale = self.add_weight("scale", [2], initializer="ones")

        def call(self, inputs):
            return self.parts[1](self.parts[0](inputs)) * self.scale

    with tf.variable_scope("outer", reuse=True, initializer=tf.zeros_initializer()):
        x = layers.Embedding(5, 2, tf.keras.initializers.RandomUniform(seed=2))(np.float32([[[0, 4], [2, 1]]]))
        x = layers.MaxPool2D()(layers.LeakyReLU()(layers.Conv2D(3, 2, padding="same", kernel_initializer=start)(x)))
        block = Block()
        x = layers.Dense(1, kernel_initializer=start)(block(layers.Flatten()(x)))
    fetches = x, block.losses
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        named = [[repr(x) for x in group] for group in (tf.trainable_variables(), block.trainable_weights)]
        return named, tf.get_collection("regularization_losses"), session.run(fetches)


def keras_helpers(tf):
    pad, rows = tf.keras.preprocessing.sequence.pad_sequences, [[1, 2, 3], [], [4]]
    return [
        pad(rows),
        pad(rows, 2, "float32", "post", value=-1),
        pad([[[1, 2]], [[3, 4], [5, 6]]], 1, truncating="post"),
        tf.keras.utils.to_categorical([[2], [0]]),
        tf.keras.utils.to_categorical(1.0, 3, "int8"),
        tf.keras.utils.normalize(np.array([[3.0, 4.0], [0.0, 0.0]])),
    ]


@network(names=None)
def the_cell_that_a_search_found(tf):
    tf.get_variable_scope().set_initializer(tf.random_uniform_initializer(-2, 2, seed=3))
    return tf.contrib.rnn.NASCell(2, 1, True)(fed(tf, 2, 3), (fed(tf, 2, 2), fed(tf, 2, 1)))


def old_losses_and_metrics(tf):
    slim, x, p, weights = tf.contrib.slim, tf.constant(floats(2, 3)), tf.constant(fractions(2, 3)), [2.0, 0.0]
    classes, marks = tf.constant([2, 0]), tf.one_hot([2, 0], 3)
    slim.losses.absolute_difference(x, p, weights)
    slim.losses.mean_squared_error(x, p)
    slim.losses.log_loss(p, marks, weights)
    slim.losses.sigmoid_cross_entropy(x, marks, weights, 0.1)
    slim.losses.softmax_cross_entropy(x, marks, weights, 0.1)
    slim.losses.sparse_softmax_cross_entropy(x, classes[:, None])
    _, updates = slim.metrics.aggregate_metric_map({"recall": slim.metrics.streaming_recall(p > 0.5, marks)})
    shares = [tf.contrib.metrics.accuracy(classes, classes // 2, each) for each in (None, [3.0, 1.0])]
    normalized = tf.nn.batch_norm_with_global_normalization(x, p, p, x, x, 0.1, False)
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        return session.run([slim.losses.get_losses(), slim.losses.get_total_loss(), updates, shares, normalized])


def a_triangular_operator(tf):
    operator, x = tf.linalg.LinearOperatorLowerTriangular(floats(3, 3)), floats(3, 3, seed=1)
    results = operator.to_dense(), operator.diag_part(), operator.matmul(x, True), operator.solve(x, adjoint_arg=True)
    return tf.Session().run(results)


def lazy_adam_and_its_sizes(tf):
    table, ids = tf.Variable(floats(3, 2)), tf.placeholder(tf.int32)
    step = tf.contrib.opt.LazyAdamOptimizer(0.1).minimize(tf.reduce_sum(tf.gather(table, ids) ** 2))
    with tf.Session() as session, contextlib.redirect_stdout(io.StringIO()) as printed:
        session.run(tf.global_variables_initializer())
        for batch in [0, 0, 1], [2]:
            session.run(step, {ids: batch})
        sizes = tf.contrib.slim.model_analyzer.analyze_vars(tf.global_variables(), print_info=True)
        return session.run(tf.global_variables()), sizes, printed.getvalue()


def an_estimator_for_tpus_without_one(tf):
    tpu = tf.contrib.tpu

    def batches(params):
        return tf.data.Dataset.range(12).map(tf.to_float).batch(params["batch_size"])

    def model(features, labels, mode, params):
        loss = tf.reduce_mean((features - tf.get_variable("w", initializer=0.0)) ** 2) / params["batch_size"]
        step = tf.train.GradientDescentOptimizer(0.1).minimize(loss, tf.train.get_global_step())
        metrics = lambda x: {"mean": tf.metrics.mean(x)}, [features]
        return tpu.TPUEstimatorSpec(mode, None, loss, step, metrics, scaffold_fn=tf.train.Scaffold)

    with tempfile.TemporaryDirectory() as folder:
        config = tpu.RunConfig(tpu.TPUConfig(num_shards=8), model_dir=folder)
        estimator = tpu.TPUEstimator(model, None, config, use_tpu=False, train_batch_size=4, eval_batch_size=2)
        return {key: float(value) for key, value in estimator.train(batches, steps=2).evaluate(batches, 3).items()}


def a_table_from_a_file(tf):
    with tempfile.NamedTemporaryFile("w") as file:
        print("2,2,yes,no\n1,0.5,2\n0,1.5,3", file=file, flush=True)
        return tuple(tf.contrib.learn.datasets.base.load_csv_with_header(file.name, int, np.float32, 0))


def batches_by_length(tf):
    rows = tf.data.Dataset.from_tensor_slices([3, 1, 4, 1, 5, 2, 6]).map(lambda n: (tf.range(n), n))
    grouping = tf.contrib.data.group_by_window(lambda x, n: tf.to_int64(-n % 3), lambda key, rest: rest.take(1), 2)
    bucketing = tf.data.experimental.bucket_by_sequence_length(lambda x, n: n, [2, 5], [1, 2, 3])
    with tf.Session() as session:
        found = []
        for transform in grouping, bucketing:
            element = rows.apply(transform).make_one_shot_iterator().get_next()
            with contextlib.suppress(tf.errors.OutOfRangeError):
                while True:
                    found.append(session.run(element))
        return found


def an_eager_function_in_a_graph(tf):
    x, calls = tf.placeholder(tf.float32, [2]), []

    def function(x):
        calls.append(tf.executing_eagerly())
        for _ in range(len(x.numpy())):
            x = tf.sin(x)
        return x, x[0]

    y, first = tf.py_function(function, [x], [tf.float32, tf.float32])
    results = tf.Session().run([y, first, tf.gradients([y * y, first], x)], {x: floats(2)})
    return y.op.type, str(y.shape), results, calls


def minimizing_with_scipy(tf):
    x, y, target, losses = tf.Variable(np.ones(2)), tf.Variable(np.float64(0)), tf.placeholder(tf.float64), []
    loss, interface = tf.reduce_sum((x - target) ** 2) + (y - 1) ** 2, tf.contrib.opt.ScipyOptimizerInterface
    bounded = interface(loss, var_to_bounds={x: (-1, [1, 9])}, options={"gtol": 1e-9})
    constrained = interface(loss, equalities=[x[0] + y], inequalities=[1 - x[1]], method="SLSQP", tol=1e-12)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        bounded.minimize(session, {target: 3}, [loss], loss_callback=losses.append)
        first = session.run([x, y])
        constrained.minimize(feed_dict={target: 3})
        return losses[0], first, session.run([x, y])


def examples_for_a_server(tf):
    receiver = tf.estimator.export.build_parsing_serving_input_receiver_fn({"n": tf.FixedLenFeature([], tf.int64, 7)})()
    [(key, fed)] = receiver.receiver_tensors.items()
    return key, fed.name, tf.Session().run(receiver.features, {fed: [b""]})
