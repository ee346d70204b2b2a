"""What estimators do that TensorFlow's do not, or that no recording shows."""

import json
import os

import numpy as np
import pytest

import rtensor as tf

X = np.float32([[1, 2], [3, -1], [0, 1]])
COLUMNS = [tf.feature_column.numeric_column("x", 2)]


def batches(count=None):
    return lambda: tf.data.Dataset.from_tensors(({"x": X}, X.sum(1))).repeat(count)


def receiver():
    x = tf.placeholder(tf.float32, [None, 2])
    return tf.estimator.export.ServingInputReceiver({"x": 2 * x}, {"half": x})


def regressor(folder, rate=0.01):
    config = tf.estimator.RunConfig(folder, save_checkpoints_steps=1)
    return tf.estimator.LinearRegressor(COLUMNS, optimizer=tf.train.GradientDescentOptimizer(rate), config=config)


def exports(model, exporter, input_fn, max_steps=None):
    evaluation = tf.estimator.EvalSpec(batches(1), exporters=exporter, throttle_secs=0)
    tf.estimator.train_and_evaluate(model, tf.estimator.TrainSpec(input_fn, max_steps), evaluation)
    base = os.path.join(model.model_dir, "export", exporter.name)
    folders = [os.path.join(base, name) for name in sorted(os.listdir(base))]
    return [tf.train.load_variable(f"{folder}/variables/variables", "global_step") for folder in folders]


def test_the_best_export_may_be_the_first_and_outlasts_a_restart(tmp_path):
    for last_step in (2, 3):
        diverging, exporter = regressor(tmp_path, rate=1.0), tf.estimator.BestExporter("best", receiver)
        assert exports(diverging, exporter, batches(), last_step) == [1]


def test_the_newest_exports_are_kept_however_fast_they_come(tmp_path):
    exporter = tf.estimator.BestExporter("best", receiver, exports_to_keep=2)
    assert exports(regressor(tmp_path), exporter, batches(), 4) == [3, 4]


def test_the_final_export_is_made_when_the_input_runs_out(tmp_path):
    assert exports(regressor(tmp_path), tf.estimator.FinalExporter("final", receiver), batches(2)) == [2]


def test_training_in_parts_resumes_with_its_slots(tmp_path):
    def weights(folder, *runs):
        model = tf.estimator.LinearRegressor(COLUMNS, folder, partitioner=tf.fixed_size_partitioner(2))
        for steps in runs:
            model.train(batches(), steps=steps)
        return model.get_variable_value("linear/linear_model/x/weights")

    np.testing.assert_array_equal(weights(tmp_path / "twice", 1, 1), weights(tmp_path / "once", 2))


def test_an_export_predicts_and_warm_starts(tmp_path):
    model = regressor(tmp_path / "old").train(batches(2))
    path = model.export_saved_model(tmp_path, receiver)
    served = tf.contrib.predictor.from_saved_model(path, "predict")({"half": X / 2})["predictions"]
    warm = tf.estimator.LinearRegressor(COLUMNS, tmp_path / "new", warm_start_from=path)
    for estimator in model, warm:
        np.testing.assert_allclose([row["predictions"] for row in estimator.predict(batches(1))], served, 1e-6)


def test_features_and_labels_of_unknown_rank(tmp_path):
    def unshaped(labels):
        return lambda: tf.data.Dataset.from_generator(lambda: [({"x": X}, labels)], ({"x": tf.float32}, tf.float32))

    model = regressor(tmp_path)
    assert model.evaluate(unshaped([1, 2, 3]))["loss"] == 14
    with pytest.raises(tf.errors.InvalidArgumentError, match="labels need the shape of the logits"):
        model.evaluate(unshaped([1]))


def test_a_profiler_writes_a_trace_at_each_interval(tmp_path):
    regressor(tmp_path / "model").train(batches(5), [tf.train.ProfilerHook(2, output_dir=tmp_path)])
    assert sorted(path.name for path in tmp_path.glob("*.json")) == ["timeline-2.json", "timeline-4.json"]
    assert any(event["ph"] == "X" for event in json.loads((tmp_path / "timeline-2.json").read_text())["traceEvents"])


def test_a_waiting_hook_holds_a_run_until_the_step_has_come(monkeypatch):
    step = tf.train.create_global_step()
    advance = step.assign_add(1)
    with tf.train.SingularMonitoredSession([tf.train.GlobalStepWaiterHook(3)]) as session:
        monkeypatch.setattr("time.sleep", lambda seconds: session.raw_session().run(advance))
        assert session.run(step) == 3


def test_a_checkpoint_of_objects_holds_every_table_of_a_layer(eager, tmp_path):
    def layer():
        ids = [tf.feature_column.categorical_column_with_identity(key, 3) for key in "ab"]
        return tf.keras.layers.DenseFeatures([tf.feature_column.embedding_column(column, 2) for column in ids])

    features, saved, restored = {"a": np.array([0, 2]), "b": np.array([1, 1])}, layer(), layer()
    expected = saved(features)
    assert not np.allclose(restored(features), expected)
    tf.train.Checkpoint(layer=restored).restore(tf.train.Checkpoint(layer=saved).save(tmp_path / "layer"))
    np.testing.assert_array_equal(restored(features), expected)


def test_a_keras_model_brings_its_frozen_weights_and_moving_averages(tmp_path):
    layers = tf.keras.layers
    features = layers.DenseFeatures(COLUMNS)
    model = tf.keras.Sequential([features, layers.Dense(2, trainable=False), layers.BatchNormalization(momentum=0.5)])
    model.compile("sgd", "mse")
    model.fit({"x": X}, X, verbose=0)
    estimator = tf.keras.estimator.model_to_estimator(model, model_dir=tmp_path)
    found = [row["output_1"] for row in estimator.predict(batches(1))]
    np.testing.assert_allclose(found, model.predict({"x": X}), 1e-5)


@pytest.mark.parametrize("built", ["whole", "first layer"])
@pytest.mark.parametrize("is_eager", [False, True])
def test_a_keras_model_that_has_seen_no_input_brings_its_weights(built, is_eager, request, tmp_path):
    if is_eager:
        request.getfixturevalue("eager")
    first = tf.keras.layers.Dense(1, trainable=False)
    model = tf.keras.Sequential([first, tf.keras.layers.Dense(1, use_bias=False, kernel_initializer="ones")])
    (model if built == "whole" else first).build((None, 2))
    first.set_weights([np.float32([[2], [3]]), np.float32([1])])
    model.compile(tf.keras.optimizers.SGD(1 / 72), "mse")
    estimator = tf.keras.estimator.model_to_estimator(model, model_dir=tmp_path)

    def input_fn(width=2):
        return tf.data.Dataset.from_tensors((np.ones((1, width), "f"), np.float32([[3]])))

    with pytest.raises(ValueError, match=r"built with weights of the shapes \[\(2, 1\)"):
        estimator.train(lambda: input_fn(3))
    assert next(estimator.predict(input_fn))["output_1"] == 6
    assert estimator.evaluate(input_fn)["loss"] == 9
    assert next(estimator.train(input_fn).predict(input_fn))["output_1"] == pytest.approx(3)


def test_a_keras_file_exports_without_further_training(tmp_path):
    model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=[2], name="line")])
    model.compile("adam", "mse")
    model.save(tmp_path / "model.h5")
    estimator = tf.keras.estimator.model_to_estimator(keras_model_path=tmp_path / "model.h5", model_dir=tmp_path)
    raw = tf.estimator.export.build_raw_serving_input_receiver_fn({"line_input": model.input})
    served = tf.contrib.predictor.from_saved_model(estimator.export_saved_model(tmp_path, raw))
    np.testing.assert_allclose(served({"line_input": X})["line"], model.predict(X), 1e-5)


def test_a_subclassed_keras_model_converts_in_eager_mode(eager, tmp_path):
    class Stack(tf.keras.Model):
        def __init__(self):
            super().__init__()
            self.parts = [tf.keras.layers.Dense(2), tf.keras.layers.Dense(1)]

        def call(self, features):
            return self.parts[1](self.parts[0](features["x"]))

    model = Stack()
    model.compile("sgd", "mse")
    expected = model.predict({"x": X})
    estimator = tf.keras.estimator.model_to_estimator(model, model_dir=tmp_path)
    np.testing.assert_allclose([row["output_1"] for row in estimator.predict(batches(1))], expected, 1e-5)
    before = estimator.evaluate(batches(1))["loss"]
    assert estimator.train(batches(3)).evaluate(batches(1))["loss"] < before


@pytest.mark.parametrize("start", ["random", "kmeans_plus_plus"])
def test_k_means_starts_from_points_of_several_batches(start, tmp_path):
    model = tf.estimator.experimental.KMeans(3, tmp_path, start)
    model.train(lambda: tf.data.Dataset.from_tensor_slices(X).batch(2).repeat(), steps=2)
    np.testing.assert_array_equal(sorted(model.cluster_centers().tolist()), sorted(X.tolist()))


def test_a_mini_batch_centre_is_the_mean_of_its_start_and_all_its_points(tmp_path):
    model = tf.estimator.experimental.KMeans(2, tmp_path, np.float32([[0, 0], [4, 0]]))
    for _ in range(2):
        model.train(lambda: X, steps=1)
    np.testing.assert_allclose(model.cluster_centers(), [[2 / 5, 6 / 5], [10 / 3, -2 / 3]], 1e-6)


def test_an_error_in_a_canned_model_points_to_the_users_line(tmp_path):
    model = tf.estimator.BaselineClassifier(str(tmp_path))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)Labels must be.*test_estimators\.py"):
        model.train(lambda: ({"x": tf.constant([1.0])}, tf.constant([5])), steps=1)
