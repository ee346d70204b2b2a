"""Estimators around a `model_fn`."""

import os
import tempfile

import numpy as np

from reference.harness import attempt, floats
from reference.rules_monitored import _written

_X, _Y = floats(5, 2), floats(5, 1, seed=1)


def _estimator(tf, folder, **options):
    def model_fn(features, labels, mode, params):
        guess = tf.layers.dense(features["x"], 1)
        if mode == tf.estimator.ModeKeys.PREDICT:
            return tf.estimator.EstimatorSpec(mode, {"guess": guess, "x": features["x"]})
        loss = tf.reduce_mean(tf.square(guess - labels))
        step = tf.train.GradientDescentOptimizer(params["rate"]).minimize(loss, tf.train.get_global_step())
        return tf.estimator.EstimatorSpec(mode, None, loss, step, {"label": tf.metrics.mean(labels)})

    config = tf.estimator.RunConfig(tf_random_seed=3, save_checkpoints_steps=2, keep_checkpoint_max=2)
    return tf.estimator.Estimator(model_fn, folder, config, {"rate": 0.1}, **options)


def _input(tf, **options):
    return tf.estimator.inputs.numpy_input_fn({"x": _X}, _Y, 2, shuffle=False, **options)


def a_seeded_estimator_trains_evaluates_and_predicts(tf):
    with tempfile.TemporaryDirectory() as folder:
        model = _estimator(tf, folder)
        seen = [model.evaluate(_input(tf)), model.train(_input(tf, num_epochs=None), steps=4).evaluate(_input(tf))]
        for _ in range(2):
            seen.append(model.train(_input(tf), max_steps=5).evaluate(_input(tf), steps=1, name="short"))
        seen += [list(model.predict(_input(tf))), next(model.predict(_input(tf), ["x"], yield_single_examples=False))]
        seen += [model.get_variable_names(), model.get_variable_value("dense/kernel")]
        return seen, _written(tf, folder)[0], _written(tf, model.eval_dir("short"))


def an_estimator_reads_a_dataset_and_starts_warm(tf):
    def input_fn(mode):
        return tf.data.Dataset.from_tensor_slices(({"x": _X}, _Y)).repeat(1 + (mode == "train")).batch(2)

    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        _estimator(tf, first).train(_input(tf))
        specs = tf.estimator.TrainSpec(input_fn), tf.estimator.EvalSpec(input_fn, throttle_secs=0)
        results = tf.estimator.train_and_evaluate(_estimator(tf, second, warm_start_from=first), *specs)
        return results, _written(tf, second + "/eval")


def an_estimator_exports_a_saved_model(tf):
    receive = tf.estimator.export.build_raw_serving_input_receiver_fn({"x": tf.placeholder(tf.float32, [1, 2], "x")})
    with tempfile.TemporaryDirectory() as folder, tf.Session(graph=tf.Graph()) as session:
        model, base = _estimator(tf, folder), folder + "/exports"
        untrained = attempt(model.export_saved_model, base, receive)
        path = model.train(_input(tf)).export_savedmodel(base, receive, {"notes/state": folder + "/checkpoint"})
        signature = tf.saved_model.load(session, ["serve"], path).signature_def["serving_default"]
        guesses = session.run(signature.outputs["guess"].name, {signature.inputs["x"].name: _X})
        return untrained, guesses, [name.isdigit() for name in os.listdir(base)], sorted(os.listdir(path))


def batches_from_arrays(tf):
    def batches(*arrays, **options):
        with tf.Graph().as_default():
            batch, found = tf.estimator.inputs.numpy_input_fn(*arrays, **options)(), []
            with tf.train.MonitoredSession() as session:
                while not session.should_stop():
                    found.append(session.run(batch))
            return found

    mixed = np.concatenate(batches(np.arange(50), batch_size=8, shuffle=True))
    return [
        batches(np.arange(3), {"y": np.array([b"a", b"b", b"c"], object)}, 4, num_epochs=2, shuffle=False),
        (mixed.tolist() != sorted(mixed), np.sort(mixed)),
        [attempt(batches, *arrays, shuffle=False) for arrays in ([_X, _Y[1:]], [{}], [[1]])],
        attempt(batches, _X),
    ]


def mistakes_in_an_estimator(tf):
    spec, config, one = tf.estimator.EstimatorSpec, tf.estimator.RunConfig, tf.constant(1.0)
    with tempfile.TemporaryDirectory() as folder:
        return [
            attempt(spec, "train", loss=one),
            attempt(spec, "eval", loss=tf.zeros(2)),
            attempt(spec, "eval", loss=one, eval_metric_ops={"a": one}),
            attempt(spec, "infer", [1]),
            attempt(config, save_checkpoints_steps=1, save_checkpoints_secs=1),
            attempt(config().replace, other=1),
            config(save_checkpoints_steps=5).replace(save_checkpoints_secs=7).save_checkpoints_steps,
            attempt(tf.estimator.Estimator, lambda features: None, folder, config(folder + "/other")),
            attempt(tf.estimator.Estimator(lambda features: None, folder).train, _input(tf)),
            attempt(_estimator(tf, folder).train, _input(tf), steps=1, max_steps=1),
            attempt(_estimator(tf, folder).evaluate, _input(tf), steps=0),
            attempt(list, _estimator(tf, folder).predict(_input(tf), ["other"])),
        ]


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


def examples_for_a_server(tf):
    receiver = tf.estimator.export.build_parsing_serving_input_receiver_fn({"n": tf.FixedLenFeature([], tf.int64, 7)})()
    [(key, fed)] = receiver.receiver_tensors.items()
    return key, fed.name, tf.Session().run(receiver.features, {fed: [b""]})


def an_evaluation_writes_numbers_arrays_and_summaries(tf):
    def model(features, mode):
        metrics = {"array": tf.metrics.mean_tensor(features), "own": (tf.summary.scalar("x", 3.0), tf.no_op())}
        step = tf.assign_add(tf.train.get_global_step(), 1)
        return tf.estimator.EstimatorSpec(mode, loss=tf.reduce_sum(features), train_op=step, eval_metric_ops=metrics)

    with tempfile.TemporaryDirectory() as folder:
        estimator = tf.estimator.Estimator(model, folder).train(lambda: tf.ones([2]), steps=1)
        estimator.evaluate(lambda: tf.ones([2]), steps=1)
        tf.summary.FileWriterCache.clear()
        [name] = os.listdir(estimator.eval_dir())
        events = tf.train.summary_iterator(os.path.join(estimator.eval_dir(), name))
        return sorted([x.tag, x.WhichOneof("value"), x.simple_value] for event in events for x in event.summary.value)
