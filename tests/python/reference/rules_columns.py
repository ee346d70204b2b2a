"""Feature columns, in models of one's own."""

import json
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
    with tempfile.TemporaryDirectory() as folder, open(folder + "/text", "w") as file:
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


def seeds_after_columns(tf):
    columns = tf.feature_column
    made = _columns(columns)
    weighted = columns.weighted_categorical_column(made["word"], "share")
    tf.set_random_seed(3)
    inputs = [made["size"], made["age"], *map(columns.indicator_column, [made["crossed"], weighted])]
    inputs += [columns.embedding_column(made["code"], 2, max_norm=0.5), columns.embedding_column(weighted, 2, "sqrtn")]
    layer = tf.keras.layers.DenseFeatures(inputs)
    outputs = [columns.input_layer(_features(tf), inputs), layer(_features(tf)), tf.random_uniform([2])]
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.tables_initializer()])
        return [x.name for x in layer.weights], session.run(outputs)


def a_layer_goes_through_its_config(tf):
    columns = tf.feature_column
    made = _columns(columns)
    table = columns.embedding_column(made["code"], 2, initializer=tf.keras.initializers.Ones())
    config = tf.keras.layers.DenseFeatures([made["age"], table, columns.indicator_column(made["crossed"])]).get_config()
    text = json.dumps(config, sort_keys=True)
    return text, _run(tf, tf.keras.layers.DenseFeatures.from_config(json.loads(text))(_features(tf)))


def sequences(tf):
    columns = tf.feature_column
    features = {
        "words": tf.SparseTensor([[0, 0, 0], [0, 0, 1], [0, 1, 0], [2, 0, 0]], ["b", "a", "z", "a"], [3, 2, 2]),
        "ids": tf.SparseTensor([[0, 0], [0, 1], [2, 0]], [2, 0, 1], [3, 2]),
        "pairs": tf.SparseTensor([[0, 0], [0, 1], [0, 2], [0, 3], [2, 0], [2, 1]], floats(6), [3, 4]),
    }
    inputs = [
        columns.embedding_column(columns.sequence_categorical_column_with_vocabulary_list("words", ["a", "b"]), 2),
        columns.indicator_column(columns.sequence_categorical_column_with_identity("ids", 3)),
        columns.sequence_numeric_column("pairs", [2], -1.0),
    ]
    steps, lengths = tf.keras.experimental.SequenceFeatures(inputs)(features)
    mistake = attempt(columns.input_layer, features, inputs[:2])
    return steps.shape.as_list()[2], _run(tf, steps)[2], _run(tf, lengths[:, None])[2], mistake


def shared_tables_in_a_linear_model(tf):
    columns = tf.feature_column
    codes = [
        columns.categorical_column_with_hash_bucket("word", 4),
        columns.categorical_column_with_hash_bucket("code", 4, tf.int64),
    ]
    return _run(tf, columns.linear_model(_features(tf), columns.shared_embedding_columns(codes, 2)))
