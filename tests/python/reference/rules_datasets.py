"""What datasets and their iterators give."""

import collections
import contextlib
import itertools

import numpy as np

from reference.harness import attempt


def _drain(tf, session, fetches, feed=None, limit=30):
    """Each result or error, up to the end of the input."""
    found = []
    while len(found) < limit and not (found and repr(found[-1]) == repr({"error": "OutOfRangeError"})):
        found.append(attempt(session.run, fetches, feed))
    return found


def _all(tf, dataset, limit=30):
    iterator = tf.data.make_initializable_iterator(dataset)
    with tf.Session() as session:
        failure = attempt(session.run, iterator.initializer)
        return failure or [repr(dataset).partition(" ")[2], _drain(tf, session, iterator.get_next(), limit=limit)]


def sources(tf):
    data, pair = tf.data.Dataset, collections.namedtuple("Pair", "x y")
    grid = np.arange(6.0).reshape(3, 2)
    return [
        _all(tf, dataset)
        for dataset in (
            data.from_tensor_slices((grid, {"b": ["p", "q", "r"], "a": pair([1, 2, 3], [True, False, True])})),
            data.from_tensors((grid, "text")).repeat(2),
            data.range(7, 1, -2).enumerate(10),
            data.zip((data.from_tensor_slices(grid), data.from_tensor_slices([1, 2]))).batch(3),
            data.zip({"n": data.range(5), "row": data.from_tensor_slices(grid)}),
            data.from_tensor_slices(grid).concatenate(data.from_tensors(np.ones(3))),
            data.range(0).repeat(),
            data.range(1, 2, 0),
        )
    ]


def choosing(tf):
    return [
        _all(tf, change(numbers))
        for numbers in (tf.data.Dataset.range(7), tf.data.Dataset.from_tensor_slices(np.arange(7)))
        for change in (
            lambda x: x.skip(2).take(3).repeat(2).prefetch(1).batch(4),
            lambda x: x.take(-1).shard(3, 1).cache().repeat(2),
            lambda x: x.skip(-1),
            lambda x: x.batch(3, drop_remainder=True).unbatch(),
            lambda x: x.batch(0),
            lambda x: x.filter(lambda n: tf.equal(n % 3, 0)),
            lambda x: x.window(3, 2, 2).flat_map(lambda window: window.batch(3)),
            lambda x: x.window(2, 3, drop_remainder=True).flat_map(lambda window: window.batch(2)),
        )
    ]


def seeded_shuffles(tf):
    def orders(numbers):
        for size in (1, 3, 8, 20):
            yield numbers.shuffle(size, 3)
            yield numbers.shuffle(size, 3).repeat(3)
        yield numbers.shuffle(5, 0, reshuffle_each_iteration=False).repeat(2)
        yield numbers.shuffle(5, 4).batch(4).repeat(3).unbatch()
        yield numbers.repeat().shuffle(12, 4)
        yield numbers.shuffle(8, 4).cache().repeat(2)
        yield numbers.apply(tf.data.experimental.shuffle_and_repeat(5, 2, seed=1))
        yield tf.data.Dataset.zip((numbers.shuffle(8, 4),) * 2).repeat(2)

    sources = tf.data.Dataset.range(8), tf.data.Dataset.from_tensor_slices(np.arange(8))
    return [_all(tf, dataset.batch(24), 1) for numbers in sources for dataset in orders(numbers)]


def graph_seed_reaches_shuffles_maps_and_later_ops(tf):
    tf.set_random_seed(5)
    rows = tf.data.Dataset.from_tensor_slices((np.arange(6), np.arange(6.0))).shuffle(6)
    rows = rows.map(lambda n, x: (n, tf.random_uniform([]))).batch(4).repeat(2).prefetch(1)
    first, second = rows.make_one_shot_iterator(), rows.make_initializable_iterator()
    fetches = [first.get_next(), second.get_next(), tf.random_uniform([])]
    with tf.Session() as session:
        return [[session.run(second.initializer), session.run(fetches), session.run(fetches)] for _ in range(2)]


def functions(tf):
    data, table = tf.data.Dataset, tf.constant([10.0, 20.0, 30.0, 40.0]) * 2
    numbers = data.range(4)
    return [
        _all(tf, dataset)
        for dataset in (
            numbers.map(lambda n: [tf.gather(table, n), {"outer": table}], num_parallel_calls=2),
            numbers.map(lambda n: tf.cond(n > 1, lambda: n * 2, lambda: -n)),
            numbers.map(lambda n: tf.py_func(lambda k: k + 1, [n], tf.int64)),
            numbers.flat_map(lambda n: data.range(n).map(lambda k: tf.gather(table, n) + tf.to_float(k))),
            data.range(6).interleave(lambda n: data.from_tensors(n).repeat(n), 2, 2),
            data.range(6).interleave(lambda n: data.from_tensors(n).repeat(n % 3), 3, 1, num_parallel_calls=2),
            numbers.map(lambda n: tf.range(n)).padded_batch(3, [None]),
            numbers.map(lambda n: (tf.fill([n], "a"), n)).padded_batch(2, ([4], []), ("-", np.int64(0)), True),
            numbers.map(lambda n: tf.range(n)).padded_batch(2, [2]),
            numbers.map(lambda n: tf.range(n)).batch(2),
            numbers.map(lambda n: 6 // (n - 1)),
            numbers.map(lambda n: 6 // (n - 1)).apply(tf.data.experimental.ignore_errors()),
            numbers.apply(tf.data.experimental.map_and_batch(lambda n: n * n, 3)),
        )
    ] + [tf.Session().run(numbers.reduce((np.int64(0), 1.0), lambda state, n: (state[0] + n, state[1] * 2)))]


def maps_before_batches(tf):
    data, table = tf.data.Dataset, tf.constant([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]) + 1
    rows = data.from_tensor_slices((np.arange(20, dtype=np.float32).reshape(5, 2, 2), [2, 0, 1, 1, 0]))
    lines = data.from_tensor_slices(["1,2", "3,", "x,4", "5,6", "7,8", "9,0"])
    return [
        _all(tf, dataset.batch(2))
        for dataset in (
            rows.map(lambda x, n: (x * tf.to_float(n) - table[0], tf.one_hot(n, 3))).shuffle(5, 1).repeat(2),
            rows.map(lambda x, n: (tf.transpose(x), n)).map(lambda x, n: tf.reshape(x + tf.gather(table, n), [-1])),
            rows.map(lambda x, n: (tf.stack([n, -n], -1) > 0, tf.to_float(n) + table, tf.expand_dims(x, 0))).skip(2),
            rows.map(lambda x, n: (tf.where(x > 5, x, -x), tf.reduce_sum(x), 7)),
            rows.map(lambda x, n: 2 // n),
            lines.map(lambda line: tf.stack(tf.decode_csv(line, [[0], [-1]]))),
            data.from_tensor_slices(["ab", "cd", "e", "fg"]).map(lambda text: tf.decode_raw(text, tf.uint8)),
        )
    ]


def errors_among_rows(tf):
    """The first function can run on a batch, and the second cannot."""
    table = np.arange(14)

    def failing(is_simple, *rows):
        index = np.where(np.isin(table, rows), 99, table)
        lookup = (lambda n: tf.gather(table, tf.gather(index, n)), lambda n: tf.constant(table)[tf.constant(index)[n]])
        return tf.data.Dataset.range(14).map(lookup[not is_simple])

    endings = [
        lambda x: x.batch(4),
        lambda x: x.batch(4, drop_remainder=True),
        lambda x: x.map(lambda n: n + 1).batch(4),
        lambda x: x.prefetch(1).batch(4),
        lambda x: x.repeat(2).batch(5, drop_remainder=True),
        lambda x: x.shuffle(6, seed=1).batch(3),
        lambda x: x.shuffle(20, seed=1).batch(5).apply(tf.data.experimental.ignore_errors()),
        lambda x: x.take(7).batch(2),
        lambda x: x.skip(6).batch(2),
        lambda x: x.shard(3, 1).batch(2),
    ]
    return [_all(tf, end(failing(is_simple, 4, 5, 13)))[1] for end in endings for is_simple in (True, False)]


def epochs_that_are_cut_short(tf):
    rows = tf.data.Dataset.range(5).shuffle(5, seed=2).take(5).repeat().map(lambda n: 60 // (n + 1))
    return _all(tf, rows.take(4).repeat(3).batch(4))[1]


def seeds_in_inner_datasets(tf):
    numbers = tf.data.Dataset.range
    tf.set_random_seed(1)

    def noise(seed=None):
        return numbers(2).map(lambda _: tf.random_uniform([], 0, 100, tf.int32, seed))

    outer = noise(3)
    datasets = [
        numbers(3).flat_map(lambda _: noise(3)).repeat(2),
        numbers(3).flat_map(lambda _: outer),
        numbers(3).interleave(lambda _: noise(3), 2),
        numbers(2).flat_map(lambda _: numbers(2).flat_map(lambda _: noise(3))),
        numbers(2).flat_map(lambda _: numbers(5).shuffle(5, seed=3)),
        numbers(2).flat_map(lambda _: numbers(5).shuffle(5, seed=3).repeat(2)),
    ]
    return [_all(tf, dataset)[1] for dataset in datasets]


def variables_in_functions(tf):
    """No map here comes straight before a batch, since TensorFlow's threads would then work ahead."""
    numbers, found = tf.data.Dataset.range(40), []

    def datasets(v):
        return [
            numbers.map(lambda n: n * v).repeat(2).batch(2),
            numbers.map(lambda n: n * v).shuffle(3, seed=1).batch(2),
            numbers.map(lambda n: tf.cond(n > 0, lambda: tf.gather(v, 0), lambda: -n)),
            numbers.map(lambda n: v * 100 + tf.random_uniform([], 0, 100, tf.int64, seed=1)),
            numbers.filter(lambda n: tf.equal(n % v[0], 0)),
            numbers.flat_map(lambda _: numbers.map(lambda n: n + v)),
        ]

    for use_resource in (False, True):
        v = tf.Variable(np.int64([1]), use_resource=use_resource)
        for dataset in datasets(v):
            iterator, session = tf.data.make_initializable_iterator(dataset), tf.Session()
            element = iterator.get_next()
            session.run(v.initializer)
            for value in (5, 7):
                session.run(iterator.initializer)
                found.append(session.run(element))
                session.run(v.assign([value]))
                found += _drain(tf, session, element, limit=3)
    return found


def sparse_elements(tf):
    words = tf.data.Dataset.from_tensor_slices(["a b", "", "c d e"]).map(lambda line: tf.string_split([line]))
    matrix = tf.SparseTensor([[0, 1], [2, 0]], [1.5, 2.5], [3, 2])
    datasets = words, words.batch(2), words.batch(2).unbatch(), tf.data.Dataset.from_tensor_slices(matrix)
    return [_all(tf, dataset)[1] for dataset in datasets]


def generators(tf):
    def pairs(count=3):
        for n in range(count):
            yield n, ["x"] * n

    def failing():
        yield 1
        raise KeyError("lost")

    make = tf.data.Dataset.from_generator
    return [
        _all(tf, make(pairs, (tf.int32, tf.string), ([], [None])).repeat(2)),
        _all(tf, make(pairs, (tf.float32, tf.string), args=[2])),
        _all(tf, make(pairs, (tf.int32, tf.string), ([], [1])), 1),
        _all(tf, make(itertools.count, tf.int64).take(2)),
        _all(tf, make(failing, tf.int32), 2),
        attempt(make, pairs(), tf.int32),
    ]


def kinds_of_iterator(tf):
    data, limit, handle = tf.data.Dataset, tf.placeholder(tf.int64, []), tf.placeholder(tf.string, [])
    once, fed = data.range(2).make_one_shot_iterator(), data.range(limit).make_initializable_iterator()
    shared = tf.data.Iterator.from_structure(tf.int64, [])
    chosen = tf.data.Iterator.from_string_handle(handle, tf.int64, []).get_next()
    number, either = fed.get_next(), shared.get_next()
    with tf.Session() as session:
        found = [attempt(session.run, number)]
        for count in (1, 3):
            session.run(fed.initializer, {limit: count})
            found.append(_drain(tf, session, [number, number * 2]))
        for dataset in (data.range(2), data.range(6).shuffle(6, 1).repeat(2)):
            session.run(shared.make_initializer(dataset))
            found.append(_drain(tf, session, either))
        session.run(fed.initializer, {limit: 9})
        handles = session.run([once.string_handle(), fed.string_handle()])
        found.append([attempt(session.run, chosen, {handle: each}) for each in handles * 3])
        found.append([session.run(number + 1, {number: 50}), session.run(number.op), session.run(number)])
    return [found, tf.Session().run(once.get_next())]


def training_on_an_iterator(tf):
    x, y = (
        tf.data.Dataset.from_tensor_slices((np.eye(5), np.arange(5.0)))
        .batch(2)
        .repeat(8)
        .make_one_shot_iterator()
        .get_next()
    )
    w = tf.Variable(np.zeros(5))
    step = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum((tf.reduce_sum(x * w, 1) - y) ** 2))
    with tf.Session() as session:
        session.run(w.initializer)
        return [len(_drain(tf, session, step)), session.run(w)]


def results_are_copies(tf):
    rows = tf.data.Dataset.from_tensor_slices(np.ones((1, 2))).map(lambda row: row * 2).cache().repeat()
    plain = tf.data.Dataset.from_tensor_slices(np.ones((1, 2))).repeat()
    fetches = [dataset.make_one_shot_iterator().get_next() for dataset in (rows, plain)]
    with tf.Session() as session:
        for result in session.run(fetches) + session.run(fetches):
            result += 1
        return session.run(fetches)


def mistakes(tf):
    data = tf.data.Dataset
    numbers = data.range(3)
    return [
        attempt(data.from_tensor_slices, ([1, 2], [1, 2, 3])),
        attempt(data.from_tensor_slices, 1),
        attempt(numbers.filter, lambda n: n),
        attempt(numbers.flat_map, lambda n: n),
        attempt(numbers.concatenate, data.from_tensors(1.0)),
        attempt(numbers.padded_batch, 2, [None]),
        attempt(tf.data.Iterator.from_structure(tf.int32).make_initializer, numbers),
        attempt(data.range(tf.placeholder(tf.int64, [])).make_one_shot_iterator),
        attempt(iter, numbers),
    ]


def batches_by_length(tf):
    rows = tf.data.Dataset.from_tensor_slices([3, 1, 4, 1, 5, 2, 6]).map(lambda n: (tf.range(n), n))
    grouping = tf.contrib.data.group_by_window(lambda x, n: tf.to_int64(-n % 3), lambda key, rest: rest.take(1), 2)
    bucketing = tf.data.experimental.bucket_by_sequence_length(lambda x, n: n, [2, 5], [1, 2, 3])
    to_boundary = tf.data.experimental.bucket_by_sequence_length(lambda x, n: n, [3, 9], [2, 3, 1], None, None, True)
    with tf.Session() as session:
        found = []
        for transform in grouping, bucketing, to_boundary:
            element = rows.apply(transform).make_one_shot_iterator().get_next()
            with contextlib.suppress(tf.errors.OutOfRangeError):
                while True:
                    found.append(session.run(element))
        return found
