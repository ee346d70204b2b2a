"""Feature columns, in models of one's own."""

import tempfile

import numpy as np

from reference.harness import attempt, floats, strings


def _features(tf):
    return {
        "size": floats(3, 2),
        "age": np.int64([10, 20, 35]),
        "word": strings([["b", "z"], ["", ""], ["a", "a"]]),
        "share": np.float32([[1, 2], [0, 0], [0.5, 3]]),
        "code": tf.SparseTensor([[0, 0], [2, 0], [2, 1]], np.int64([1, 9, 0]), [3, 2]),
    }


def _columns(columns):
    age = columns.bucketized_column(columns.numeric_column("age", default_value=1), [15, 20])
    return {
        "size": columns.numeric_column("size", 2, normalizer_fn=lambda x: x * 2),
        "age": age,
        "word": columns.categorical_column_with_vocabulary_list("word", ["a", "b"]),
        "code": columns.categorical_column_with_identity("code", 3, 2),
        "hashed": columns.categorical_column_with_hash_bucket("word", 4),
        "crossed": columns.crossed_column([age, "word"], 5),
    }


def _run(tf, output):
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.tables_initializer()])
        for variable in tf.global_variables():
            variable.load(floats(*variable.shape.as_list()))
        return [repr(x) for x in tf.model_variables()], output.shape.as_list()[1], session.run(output)


def an_input_layer(tf):
    columns, held = tf.feature_column, {}
    made = _columns(columns)
    with tempfile.NamedTemporaryFile("w") as file:
        print("z\nb", file=file, flush=True)
        listed = columns.categorical_column_with_vocabulary_file("word", file.name, num_oov_buckets=2)
        embedded = columns.embedding_column(made["code"], 2)
        inputs = [
            made["size"],
            made["age"],
            embedded,
            columns.embedding_column(columns.weighted_categorical_column(listed, "share"), 2, "sqrtn"),
            *map(columns.indicator_column, [made["word"], made["crossed"]]),
        ]
        return _run(tf, columns.input_layer(_features(tf), inputs, cols_to_vars=held)), held[embedded][0].name


def a_linear_model(tf):
    made = _columns(tf.feature_column)
    del made["word"]
    specs = tf.feature_column.make_parse_example_spec(made.values())
    described = {key: [type(spec).__name__, spec.dtype.name] for key, spec in specs.items()}
    return described, _run(tf, tf.feature_column.linear_model(_features(tf), made.values(), 2))


def mistakes(tf):
    columns, features = tf.feature_column, _features(tf)
    made = _columns(columns)
    strict = columns.indicator_column(columns.categorical_column_with_identity("code", 3))
    return [
        attempt(columns.input_layer, features, [made["word"]]),
        attempt(columns.input_layer, {}, [made["size"]]),
        attempt(columns.input_layer, features, []),
        attempt(columns.bucketized_column, made["size"], [2, 1]),
        attempt(columns.categorical_column_with_vocabulary_list, "word", ["a", "a"]),
        attempt(columns.linear_model, features, columns.categorical_column_with_identity("word", 2)),
        attempt(lambda: tf.Session().run(columns.input_layer(features, strict))),
    ]
