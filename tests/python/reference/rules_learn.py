"""The estimators of `tf.contrib.learn`, and those that are made of a Keras model."""

import tempfile

import numpy as np

from reference.harness import attempt, floats, fractions

_X, _CLASSES = floats(6, 2), np.array([0, 2, 1, 1, 0, 2])


def _sorted(results):
    return dict(sorted(results.items()))


def an_old_classifier_fits_arrays(tf):
    learn = tf.contrib.learn
    with tempfile.TemporaryDirectory() as folder:
        model = learn.LinearClassifier(learn.infer_real_valued_columns_from_input(_X), folder, n_classes=3)
        untrained = attempt(model.predict, _X)
        results = model.fit(_X, _CLASSES, steps=3).evaluate(
            _X, _CLASSES, metrics={"same": learn.MetricSpec(tf.metrics.accuracy, "classes")}
        )
        return untrained, _sorted(results), list(model.predict(_X)), model.predict_proba(_X, as_iterable=False)


def an_old_wide_model_reads_constants(tf):
    layers = tf.contrib.layers
    word = layers.sparse_column_with_keys("word", ["a", "b"], combiner="sqrtn")
    age = layers.real_valued_column("age")
    columns = [word, age, layers.bucketized_column(age, [0.0]), layers.sparse_column_with_integerized_feature("id", 2)]

    def input_fn():
        words = tf.SparseTensor([[0, 0], [0, 1], [1, 0], [3, 0]], ["a", "b", "z", "b"], [4, 2])
        ids = tf.SparseTensor([[n, 0] for n in range(4)], np.array([5, 2, 3, 8]), [4, 1])
        features = {"word": words, "id": ids, "age": tf.constant(floats(4, 1)), "w": tf.constant(fractions(4, 1))}
        return features, tf.constant([[1], [0], [0], [1]])

    with tempfile.TemporaryDirectory() as folder:
        model = tf.contrib.learn.DNNLinearCombinedClassifier(folder, 2, "w", columns, gradient_clip_norm=0.1)
        results = model.fit(input_fn=input_fn, steps=3).evaluate(input_fn=input_fn, steps=1)
        return _sorted(results), list(model.predict_proba(input_fn=input_fn))


def an_old_combined_model_counts_two_steps_for_one(tf):
    columns = [tf.contrib.layers.real_valued_column("", 2)]
    with tempfile.TemporaryDirectory() as folder:
        model = tf.contrib.learn.DNNLinearCombinedRegressor(folder, None, columns, None, False, columns, None, [2])
        model.fit(_X, _X[:, 0], steps=3)
        return (
            model.get_variable_value("global_step"),
            sorted(model.evaluate(_X, _X[:, 0])),
            model.predict(_X, as_iterable=False).shape,
        )


def an_old_model_fn(tf):
    def model_fn(x, y, mode):
        guess = tf.layers.dense(x, 1, kernel_initializer=tf.ones_initializer())[:, 0]
        if mode == tf.contrib.learn.ModeKeys.INFER:
            return tf.contrib.learn.ModelFnOps(mode, {"guess": guess})
        loss = tf.losses.mean_squared_error(y, guess)
        return {"guess": guess}, loss, tf.contrib.layers.optimize_loss(loss, tf.train.get_global_step(), 0.1, "SGD")

    with tempfile.TemporaryDirectory() as folder:
        model = tf.contrib.learn.SKCompat(tf.contrib.learn.Estimator(model_fn, folder))
        return _sorted(model.fit(_X, _X[:, 0], 6, steps=2).score(_X, _X[:, 0])), model.predict(_X, 4)


def _life(tf, model, features, labels):
    plain = features.get("features", features) if isinstance(features, dict) else features

    def input_fn():
        return tf.data.Dataset.from_tensors((features, labels)).repeat(2)

    with tempfile.TemporaryDirectory() as folder:
        config = tf.estimator.RunConfig(folder, tf_random_seed=2)
        made = tf.keras.estimator.model_to_estimator(model, config=config).train(input_fn)
        variables = {name: made.get_variable_value(name) for name in made.get_variable_names()}
        return (
            variables,
            _sorted(made.evaluate(input_fn)),
            next(made.predict(lambda: tf.data.Dataset.from_tensors(plain))),
        )


def a_seeded_sequential_model(tf):
    layers = tf.keras.layers
    model = tf.keras.Sequential(
        [layers.Dense(2, input_shape=[2]), layers.BatchNormalization(), layers.Dense(3, "softmax")]
    )
    model.compile(tf.keras.optimizers.SGD(0.1, 0.5), "sparse_categorical_crossentropy", ["accuracy"])
    return _life(tf, model, {"dense_input": _X}, _CLASSES)


def a_model_with_two_outputs_brings_its_weights(tf):
    x = tf.keras.Input([2], name="x")
    outputs = [tf.keras.layers.Dense(1, kernel_regularizer=tf.keras.regularizers.l2(), name=name)(x) for name in "ab"]
    model = tf.keras.Model(x, outputs)
    model.set_weights([floats(*weight.shape.as_list(), seed=n) for n, weight in enumerate(model.weights)])
    model.compile(tf.train.AdagradOptimizer(0.1), ["mse", "mae"], [tf.keras.metrics.MeanAbsoluteError()], [1.0, 0.5])
    features = {"features": {"x": _X}, "sample_weights": {"a": fractions(6), "b": fractions(6, seed=1)}}
    return _life(tf, model, features, {"a": _X[:, :1], "b": _X[:, 1:]})


def a_subclassed_model(tf):
    class Line(tf.keras.Model):
        def __init__(self):
            super().__init__()
            self.scale, self._dense = 2.0, tf.keras.layers.Dense(1, kernel_initializer="ones")

        def call(self, x):
            return self.scale * self._dense(x)

    model = Line()
    model.compile("sgd", "mse")
    return _life(tf, model, _X, _X[:, :1])
