"""`tf.data.experimental`, and datasets of ragged tensors."""

import os
import tempfile

import numpy as np

from reference.harness import attempt


def _all(tf, dataset, most=12):
    """The first elements, with errors in their places."""
    element, session, found = tf.data.make_one_shot_iterator(dataset).get_next(), tf.Session(), []
    while len(found) < most and "OutOfRangeError" not in str(found[-1:]):
        found.append(attempt(session.run, element))
    return tf.nest.map_structure(lambda x: x.to_list() if hasattr(x, "to_list") else x, found)


def remembering(tf):
    ex, numbers = tf.data.experimental, tf.data.Dataset.range(6)
    totals = ex.Reducer(lambda key: (key * 100, 0.0), lambda s, x: (s[0] + x, s[1] + 1), lambda total, n: (n, total))
    datasets = [
        numbers.apply(ex.scan(np.int64(10), lambda total, x: (total + x, {"before": total, "x": x}))),
        numbers.take(3).apply(ex.scan(np.int64([9]), lambda seen, x: (tf.concat([seen, [x]], 0), seen))).repeat(2),
        numbers.apply(ex.take_while(lambda x: tf.not_equal(x, 3))),
        tf.data.Dataset.from_tensor_slices(list("abacb")).apply(ex.unique()),
        numbers.map(lambda x: x % 4).apply(ex.unique()),
        numbers.apply(ex.group_by_reducer(lambda x: 1 - x % 2, totals)),
        ex.Counter(5, -2, tf.int32).take(4),
    ]
    mistakes = [ex.scan(0, lambda state, x: x), ex.scan(0, lambda state, x: (x, x)), ex.take_while(lambda x: x)]
    return [_all(tf, x) for x in datasets], [attempt(numbers.apply, x) for x in mistakes]


def mixing(tf):
    ex, make = tf.data.experimental, tf.data.Dataset
    parts = [make.range(2), make.range(10, 15), make.range(20, 23)]
    datasets = [
        ex.RandomDataset(7).take(3),
        ex.choose_from_datasets(parts, make.range(3).repeat()),
        ex.choose_from_datasets(parts, make.from_tensor_slices(np.int64([2, 3, 0]))),
        ex.sample_from_datasets(parts, seed=1),
        ex.sample_from_datasets([x.repeat() for x in parts], [0.2, 0.5, 0.3], seed=2),
    ]
    return [_all(tf, x) for x in datasets]


def resampling(tf):
    """The engines draw differently, so only the share of a class is compared."""
    skewed = tf.data.Dataset.from_tensor_slices([0, 0, 0, 1]).repeat()
    resample = tf.data.experimental.rejection_resample
    datasets = [skewed.apply(resample(lambda x: x, [0.5, 0.5], given, seed=3)) for given in (None, [0.75, 0.25])]
    pairs = [_all(tf, x.skip(100).batch(400), 1)[0] for x in datasets]
    return [[bool(abs(labels.mean() - 0.5) < 0.1), bool((labels == values).all())] for labels, values in pairs]


def counting(tf):
    make = tf.data.Dataset
    seven, unknown = make.range(20, 0, -3), make.range(5).filter(lambda x: x > 1)
    datasets = [
        *(x for d in (seven, seven.repeat(), unknown) for x in (d, d.take(3), d.skip(5), d.batch(2), d.repeat(2))),
        *(seven.batch(2, True), seven.padded_batch(3, []), seven.window(3, 2), seven.repeat(0), make.range(0).repeat()),
        *(make.zip((seven, x)) for x in (seven.repeat(), seven.take(2), unknown)),
        *(seven.concatenate(x) for x in (seven, seven.repeat(), unknown)),
        *(seven.map(lambda x: x).shuffle(2).prefetch(1), make.from_tensors(1), make.from_tensor_slices([1, 2])),
    ]
    return tf.Session().run([tf.data.experimental.cardinality(x) for x in datasets])


def optionals_and_single_elements(tf):
    ex, session = tf.data.experimental, tf.Session()
    coming = ex.get_next_as_optional(tf.data.Dataset.range(2).make_one_shot_iterator())
    value = tf.cond(coming.has_value(), coming.get_value, lambda: np.int64(-1))
    full = ex.Optional.from_value({"a": [1, 2]})
    empty = ex.Optional.none_from_structure(full.value_structure)
    return [
        [session.run(value) for _ in range(4)],
        [session.run([full.has_value(), full.get_value(), empty.has_value()]), attempt(session.run, empty.get_value())],
        [attempt(session.run, ex.get_single_element(tf.data.Dataset.range(n).batch(2))) for n in (0, 2, 3)],
        tf.OptionalSpec({"a": tf.TensorSpec([None], tf.int32)}).is_compatible_with(full),
    ]


def specs(tf):
    ex, sparse = tf.data.experimental, tf.SparseTensor([[0, 1]], [2.0], [1, 3])
    dataset = tf.data.Dataset.from_tensors((1, sparse, tf.ragged.constant([[1], []])))
    older = ex.TensorStructure(tf.int32, []), ex.SparseTensorStructure(tf.float32, [1, 3])
    slices, array = tf.IndexedSlices(tf.ones([1, 2]), tf.constant([0])), tf.TensorArray(tf.int32, 2)
    return [
        ex.get_structure(dataset) == (*older, ex.RaggedTensorStructure(tf.int32, [2, None], 1)),
        _all(tf, ex.from_variant(ex.to_variant(dataset), ex.get_structure(dataset)).map(lambda a, b, c: b.values)),
        [tf.SparseTensorSpec(shape).is_compatible_with(sparse) for shape in ([None, 3], [2, 3])],
        [tf.IndexedSlicesSpec([None, 2], tf.float32, x).is_compatible_with(slices) for x in (tf.int32, tf.int64)],
        [ex.TensorArrayStructure(x, None, False, True).is_compatible_with(array) for x in (tf.int32, tf.bool)],
        [tf.data.DatasetSpec(tf.TensorSpec([], x)).is_compatible_with(ex.Counter()) for x in (tf.int32, tf.int64)],
    ]


def sparse_batches(tf):
    rows = tf.data.Dataset.range(4).map(lambda n: tf.range(n))
    wide, narrow = (_all(tf, rows.apply(tf.data.experimental.dense_to_sparse_batch(2, [n])), 2) for n in (5, 2))
    return wide, narrow[0], "error" in narrow[1]


def files_of_examples(tf):
    ex = tf.data.experimental
    lists = [{"x": tf.train.Int64List(value=[n]), "y": tf.train.Int64List(value=[n, n])} for n in range(5)]
    features = [{key: tf.train.Feature(int64_list=x) for key, x in each.items()} for each in lists]
    records = [tf.train.Example(features=tf.train.Features(feature=x)).SerializeToString() for x in features]
    wanted = {"x": tf.FixedLenFeature([], tf.int64), "y": tf.FixedLenFeature([2], tf.int64)}
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "rows")
        tf.Session().run(ex.TFRecordWriter(path, "GZIP").write(tf.data.Dataset.from_tensor_slices(records)))
        options = {"reader_args": ["GZIP"], "num_epochs": 2, "shuffle_seed": 1}
        return [
            _all(tf, ex.make_batched_features_dataset(path, 4, wanted, label_key="x", **options)),
            _all(
                tf, ex.make_batched_features_dataset(path, 3, wanted, shuffle=False, drop_final_batch=True, **options)
            ),
        ]


def ragged_elements(tf):
    rows = tf.data.Dataset.from_tensor_slices(tf.ragged.constant([[1, 2], [], [3]]))
    deeper = tf.data.Dataset.from_tensor_slices(tf.ragged.constant([[[1], [2, 3]], [], [[], [4]]]))
    words = tf.data.Dataset.from_tensors(["ab", "c"]).map(tf.strings.bytes_split)
    datasets = [rows.batch(2), deeper.map(lambda x: x * 2).batch(2), deeper.batch(2).unbatch(), words]
    return [_all(tf, x) for x in datasets]
