"""The canned estimators: seeded training, checkpoints, metrics, predictions and signatures."""

import tempfile

import numpy as np

from reference.harness import attempt, floats, fractions

_WORDS = np.array(["a", "b", "z", "a", "", "b"], object)
_FEATURES = {
    "x": floats(6, 2),
    "age": np.array([3, 20, 41, 18, 65, 30]),
    "word": _WORDS,
    "other": _WORDS[::-1],
    "code": np.array([[0, 2], [1, -1], [2, 2], [0, -1], [1, 0], [-1, -1]]),
    "weight": 2 * fractions(6),
}
_CLASSES = np.array([0, 2, 1, 1, 0, 2])
_NAMES = ["no", "yes", "maybe"]


def _columns(tf):
    """Wide ones, and deep ones."""
    fc = tf.feature_column
    x, word = (
        fc.numeric_column("x", 2),
        fc.categorical_column_with_vocabulary_list("word", ["a", "b"], num_oov_buckets=1),
    )
    age = fc.bucketized_column(fc.numeric_column("age", dtype=tf.int64), [18, 40])
    code, cross = fc.categorical_column_with_identity("code", 3), fc.crossed_column([age, "word"], 4)
    return [x, word, age, cross], [
        x,
        fc.indicator_column(word),
        fc.embedding_column(code, 2),
        fc.embedding_column(age, 1),
    ]


def _input(tf, labels=None, epochs=1):
    return tf.estimator.inputs.numpy_input_fn(_FEATURES, labels, 4, epochs, shuffle=False)


def _signatures(tf, path, tag="serve"):
    with tf.Session(graph=tf.Graph()) as session:
        found = tf.saved_model.load(session, [tag], path).signature_def

    def described(side):
        return {key: [x.dtype, [size.size for size in x.tensor_shape.dim]] for key, x in sorted(side.items())}

    return {name: [x.method_name, described(x.inputs), described(x.outputs)] for name, x in sorted(found.items())}


def _life(tf, kind, labels, *arguments, exported=None, **options):
    """All that can be seen of an estimator after three steps."""
    with tempfile.TemporaryDirectory() as folder:
        model = kind(*arguments, config=tf.estimator.RunConfig(folder, tf_random_seed=5), **options)
        model.train(_input(tf, labels, None), steps=3)
        seen = {
            "variables": {
                name: "/part_" in name or model.get_variable_value(name) for name in model.get_variable_names()
            },
            "metrics": model.evaluate(_input(tf, labels)),
            "prediction": next(model.predict(_input(tf))),
        }
        if exported:
            spec = tf.feature_column.make_parse_example_spec(exported)
            receiver = tf.estimator.export.build_parsing_serving_input_receiver_fn(spec)
            seen["signatures"] = _signatures(tf, model.export_saved_model(folder, receiver))
        return seen


def a_linear_classifier_of_two_classes(tf):
    wide, _ = _columns(tf)
    return _life(tf, tf.estimator.LinearClassifier, _CLASSES % 2, wide, weight_column="weight", exported=wide)


def a_linear_regressor_in_parts(tf):
    wide, _ = _columns(tf)
    options = {"optimizer": "Adam", "partitioner": tf.fixed_size_partitioner(2), "sparse_combiner": "mean"}
    return _life(
        tf, tf.estimator.LinearRegressor, floats(6, 2, seed=1), wide, label_dimension=2, exported=wide, **options
    )


def a_network_with_named_classes_dropout_and_normalisation(tf):
    _, deep = _columns(tf)
    options = {"n_classes": 3, "label_vocabulary": _NAMES, "dropout": 0.25, "batch_norm": True, "exported": deep}
    labels = np.array(_NAMES, object)[_CLASSES]
    return _life(tf, tf.estimator.DNNClassifier, labels, [3, 2], deep, activation_fn=tf.tanh, **options)


def a_network_with_a_shared_table(tf):
    fc = tf.feature_column
    shared = fc.shared_embedding_columns(
        [fc.categorical_column_with_hash_bucket(key, 3) for key in ("word", "other")], 2
    )
    options = {"optimizer": lambda: tf.train.MomentumOptimizer(0.1, 0.5), "loss_reduction": tf.losses.Reduction.MEAN}
    return _life(tf, tf.estimator.DNNRegressor, floats(6), [2], shared, weight_column="weight", **options)


def a_wide_and_deep_classifier(tf):
    wide, deep = _columns(tf)
    options = {"linear_feature_columns": wide, "dnn_feature_columns": deep, "dnn_hidden_units": [2]}
    return _life(tf, tf.estimator.DNNLinearCombinedClassifier, _CLASSES, n_classes=3, dnn_optimizer="Adam", **options)


def baselines(tf):
    return [
        _life(tf, tf.estimator.BaselineClassifier, _CLASSES, n_classes=3),
        _life(tf, tf.estimator.BaselineRegressor, floats(6), weight_column="weight"),
    ]


def a_network_under_several_heads(tf):
    heads, x = tf.contrib.estimator, _columns(tf)[0][:1]
    parts = [
        heads.binary_classification_head("weight", [0.4], name="one"),
        heads.multi_label_head(2, thresholds=[0.5], classes_for_class_based_metrics=[1], name="any"),
        heads.poisson_regression_head(name="count"),
        heads.logistic_regression_head(name="share"),
    ]
    labels = {"one": _CLASSES % 2, "any": np.sign(floats(6, 2)).clip(0), "count": _CLASSES, "share": fractions(6)}
    optimizer = heads.clip_gradients_by_norm(tf.train.GradientDescentOptimizer(0.5), 0.3)
    head = heads.multi_head(parts, [1.0, 2.0, 0.5, 1.0])
    return _life(tf, tf.estimator.DNNEstimator, labels, head, [2], x, optimizer=optimizer, exported=x)


def exports_for_training_and_from_raw_input(tf):
    features = {"x": tf.placeholder(tf.float32, [1, 2], "x")}
    supervised = tf.estimator.experimental.build_raw_supervised_input_receiver_fn(features, tf.zeros([1, 1]))
    raw = tf.estimator.export.build_raw_serving_input_receiver_fn(features)
    with tempfile.TemporaryDirectory() as folder:
        model = tf.estimator.LinearRegressor(_columns(tf)[0][:1], folder).train(_input(tf, floats(6)))
        model = tf.contrib.estimator.forward_features(model, "x")
        path = model.experimental_export_all_saved_models(
            folder, {"train": supervised, "eval": supervised, "infer": raw}
        )
        return [_signatures(tf, path, tag) for tag in ("train", "eval", "serve")]


def parse_specs(tf):
    x = [tf.feature_column.numeric_column("x", 2, 1.5)]
    made = [
        tf.estimator.classifier_parse_example_spec(x, "y", tf.string, weight_column="w"),
        tf.estimator.regressor_parse_example_spec(x, "y", label_default=[0.0, 1.0], label_dimension=2),
    ]
    described = [{key: [x.shape, x.dtype.name, x.default_value] for key, x in specs.items()} for specs in made]
    return described, attempt(tf.estimator.classifier_parse_example_spec, x, "x")


def mistakes(tf):
    wide, _ = _columns(tf)

    def evaluate(labels, kind=tf.estimator.LinearClassifier, *arguments, **options):
        with tempfile.TemporaryDirectory() as folder:
            return kind(*arguments, wide[:1], model_dir=folder, **options).evaluate(_input(tf, labels))

    return [
        attempt(evaluate, _CLASSES),
        attempt(evaluate, _CLASSES - 1, n_classes=3),
        attempt(evaluate, floats(6), n_classes=3),
        attempt(evaluate, _WORDS, label_vocabulary=["a", "b"]),
        attempt(evaluate, None),
        attempt(evaluate, _CLASSES, n_classes=1),
        attempt(evaluate, _CLASSES % 2, optimizer="Unknown"),
        attempt(evaluate, _CLASSES % 2, weight_column="absent"),
        attempt(evaluate, floats(6, 2), tf.estimator.LinearRegressor),
        attempt(tf.estimator.DNNLinearCombinedRegressor),
    ]
