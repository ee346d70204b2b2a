"""What goes with the canned estimators: heads on their own, warm starts, exporters and hooks."""

import os
import tempfile
from pathlib import Path

import numpy as np

from reference.harness import attempt, floats, fractions

_X = {"x": floats(4, 2), "word": np.array(["a", "b", "c", "z"], object)}


def _input(tf, epochs=1):
    return lambda: tf.data.Dataset.from_tensors((_X, floats(4, seed=2))).repeat(epochs)


def _evaluated(tf, head, labels, penalties=None):
    logits, features = tf.constant(floats(4, head.logits_dimension)), {"w": fractions(4, 1)}
    spec = head.create_estimator_spec(features, "eval", logits, labels, regularization_losses=penalties)
    with tf.Session() as session:
        session.run([tf.tables_initializer(), tf.local_variables_initializer()])
        session.run([update for _, update in spec.eval_metric_ops.values()])
        return session.run([spec.loss, spec.predictions, {key: x for key, (x, _) in spec.eval_metric_ops.items()}])


def heads_with_keras_metrics(tf):
    heads, names = tf.estimator, ["a", "b", "c"]
    several = tf.SparseTensor([[0, 0], [0, 1], [2, 0], [3, 0]], ["c", "a", "b", "a"], [4, 2])
    parts = [heads.MultiClassHead(3, "w", names, name="kind"), heads.PoissonRegressionHead(2, "w", name="count")]
    labels = {"kind": tf.constant(["c", "a", "a", "b"]), "count": tf.constant(np.arange(8).reshape(4, 2))}
    return [
        _evaluated(tf, heads.BinaryClassHead("w", [0.3], loss_reduction="sum"), tf.constant([1, 0, 0, 1]), [0.5]),
        _evaluated(tf, heads.MultiLabelHead(3, "w", [0.6], names, classes_for_class_based_metrics=["a"]), several),
        _evaluated(tf, heads.MultiHead(parts, [1.0, 0.5]), labels),
    ]


def a_head_trains_with_a_keras_optimizer(tf):
    def model_fn(features, labels, mode):
        layer, optimizer = tf.keras.layers.Dense(1, kernel_initializer="ones"), tf.keras.optimizers.SGD(0.1)
        optimizer.iterations, logits = tf.train.get_global_step(), layer(features["x"])
        head = tf.estimator.RegressionHead(loss_fn=lambda labels, logits: tf.abs(labels - logits))
        return head.create_estimator_spec(features, mode, logits, labels, optimizer, layer.trainable_variables)

    with tempfile.TemporaryDirectory() as folder:
        return tf.estimator.Estimator(model_fn, folder).train(_input(tf, None), steps=2).evaluate(_input(tf))


def a_warm_start_follows_the_words(tf):
    def model(folder, words, **options):
        Path(folder, "words").write_text("\n".join(words))
        word = tf.feature_column.categorical_column_with_vocabulary_file("word", folder + "/words", num_oov_buckets=1)
        return tf.estimator.LinearRegressor([word, tf.feature_column.numeric_column("x", 2)], folder, **options)

    table = "linear/linear_model/word/weights"
    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as new:
        model(old, "abc").train(_input(tf))
        info = tf.estimator.VocabInfo(new + "/words", 4, 1, old + "/words", 2, tf.ones_initializer())
        choices = [(".*", {table: info}), (None, {table: info}), (["linear/linear_model/x"],), ("x", {"y": info})]
        options = {"partitioner": tf.fixed_size_partitioner(2), "optimizer": tf.train.GradientDescentOptimizer(0.1)}
        return [
            attempt(list, model(new, "cbza", warm_start_from=settings, **options).predict(_input(tf)))
            for settings in (tf.estimator.WarmStartSettings(old, *choice) for choice in choices)
        ]


def a_warm_start_renames_and_follows_columns(tf):
    with tempfile.TemporaryDirectory() as folder:
        with tf.Session(graph=tf.Graph()) as session:
            session.run([tf.Variable(floats(2, 3, seed=n), name=name).initializer for n, name in enumerate("uv")])
            tf.train.Saver().save(session, folder + "/model")
        for name, words in ("old", "a\nb\nc\n"), ("new", "c\nd\ne\na\n"):
            Path(folder, name).write_text(words)
        made = [tf.get_variable("w", [2, 3]), tf.get_variable("v", [2, 4])]
        info = tf.train.VocabInfo(folder + "/new", 4, 0, folder + "/old", -1, tf.random_uniform_initializer(seed=1), 1)
        tf.set_random_seed(1)
        tf.train.warm_start(folder, made, {"v": info}, {"w": "u"})
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            return session.run(made)


def _regressor(tf, folder, rate):
    config = tf.estimator.RunConfig(folder, save_checkpoints_steps=1)
    optimizer = tf.train.GradientDescentOptimizer(rate)
    return tf.estimator.LinearRegressor([tf.feature_column.numeric_column("x", 2)], optimizer=optimizer, config=config)


def exporters_and_added_metrics(tf):
    def measure(labels, predictions):
        metric = tf.keras.metrics.MeanAbsoluteError()
        metric.update_state(labels, predictions["predictions"])
        return {"error": metric, "label": tf.metrics.mean(labels)}

    receiver = tf.estimator.export.build_raw_serving_input_receiver_fn({"x": tf.placeholder(tf.float32, [1, 2])})
    exporters = [
        tf.estimator.LatestExporter("latest", receiver, exports_to_keep=1),
        tf.estimator.FinalExporter("final", receiver),
    ]
    with tempfile.TemporaryDirectory() as folder:
        model = tf.estimator.add_metrics(_regressor(tf, folder, 0.01), measure)
        evaluation = tf.estimator.EvalSpec(_input(tf), exporters=exporters, throttle_secs=0)
        results, paths = tf.estimator.train_and_evaluate(model, tf.estimator.TrainSpec(_input(tf, None), 2), evaluation)
        folders = [os.path.dirname(path.decode()) for path in paths]
        return results, [(os.path.relpath(path, folder), len(os.listdir(path))) for path in folders]


def training_stops_early(tf):
    hooks = tf.estimator.experimental

    def last_step(make, *arguments, **options):
        with tempfile.TemporaryDirectory() as folder:
            model = _regressor(tf, folder, 0.01)
            with tf.summary.FileWriter(model.eval_dir()) as writer:
                for step, score in enumerate([5, 3, 4, 4, 6]):
                    writer.add_summary(tf.Summary(value=[{"tag": "score", "simple_value": score}]), 10 * step)
            model.train(_input(tf, None), [make(model, "score", *arguments, **options)], steps=2)
            return [model.get_variable_value(name) for name in ("global_step", "signal_early_stopping/STOP")]

    return [
        last_step(hooks.stop_if_higher_hook, 5.5),
        last_step(hooks.stop_if_lower_hook, 3.5, min_steps=20),
        last_step(hooks.stop_if_no_decrease_hook, 30),
        last_step(hooks.stop_if_no_increase_hook, 31),
    ]


def evaluation_in_memory(tf):
    with tempfile.TemporaryDirectory() as folder:
        model = tf.estimator.LinearRegressor([tf.feature_column.numeric_column("x", 2)], folder)
        model.train(
            _input(tf, None), [tf.estimator.experimental.InMemoryEvaluatorHook(model, _input(tf), every_n_iter=2)], 3
        )
        events = [event for path in Path(model.eval_dir()).iterdir() for event in tf.train.summary_iterator(str(path))]
        return [(e.step, np.float32(x.simple_value)) for e in events for x in e.summary.value if x.tag == "loss"]


def k_means_from_given_centres(tf):
    """With mini-batches, TensorFlow reads the counts in a race with their update."""

    def points(epochs=1):
        return lambda: tf.data.Dataset.from_tensors(floats(8, 2)).repeat(epochs)

    def clustered(**options):
        with tempfile.TemporaryDirectory() as folder:
            model = tf.estimator.experimental.KMeans(
                2, folder, np.float32([[1, 0], [-0.6, 0.8]]), **options, use_mini_batch=False
            )
            model.train(points(None), steps=5)
            variables = {name: model.get_variable_value(name) for name in model.get_variable_names()}
            nearest = list(model.predict_cluster_index(points()))
            return variables, model.score(points()), nearest, next(model.transform(points()))

    return clustered(), clustered(distance_metric="cosine", relative_tolerance=1e-4)
