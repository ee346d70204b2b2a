"""Every source of randomness, without a seed. As a script, it prints a draw from each, as JSON.

A source makes a function that starts a series of draws, as a new session does. The series is a function too.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np

import rtensor as tf
from rtensor import caffe
from rtensor._engine.core.context import eagerly

N = 24  # of which two orders never agree by chance
Dataset = tf.data.Dataset
CLASSES = np.int64([[0]])

#: By op type.
OPS = {
    "RandomUniform": lambda: tf.random_uniform([N]),
    "RandomUniformInt": lambda: tf.random_uniform([N], 0, 100, tf.int32),
    "RandomStandardNormal": lambda: tf.random_normal([N]),
    "TruncatedNormal": lambda: tf.truncated_normal([N]),
    "RandomGamma": lambda: tf.random_gamma([N], 2.0),
    "RandomPoissonV2": lambda: tf.random_poisson(50.0, [N]),
    "RandomShuffle": lambda: tf.random_shuffle(tf.range(N)),
    "Multinomial": lambda: tf.multinomial(tf.zeros([1, 100]), N),
    "UniformCandidateSampler": lambda: tf.nn.uniform_candidate_sampler(CLASSES, 1, N, True, 999)[0],
    "LogUniformCandidateSampler": lambda: tf.nn.log_uniform_candidate_sampler(CLASSES, 1, N, True, 999)[0],
    "FixedUnigramCandidateSampler": lambda: tf.nn.fixed_unigram_candidate_sampler(
        CLASSES, 1, N, True, 99, unigrams=[1.0] * 99
    )[0],
}


def shuffled(**options):
    return Dataset.range(4 * N).shuffle(4 * N, **options)


def scaled_noise():
    scale = tf.Variable(2.0)
    return Dataset.range(4 * N).map(lambda _: scale * tf.random_normal([]))


def inside(dataset):
    return Dataset.range(2).flat_map(lambda _: dataset)


DATASETS = {
    "shuffle": shuffled,
    "RandomDataset": tf.data.experimental.RandomDataset,
    "sample_from_datasets": lambda: tf.data.experimental.sample_from_datasets(
        [Dataset.range(n, n + 1).repeat() for n in range(8)]
    ),
    "shuffle, repeat": lambda: shuffled().repeat(),
    "shuffle_and_repeat": lambda: Dataset.range(4 * N).apply(tf.data.experimental.shuffle_and_repeat(4 * N)),
    "map, shuffle": lambda: Dataset.range(4 * N).map(lambda n: n // 2).shuffle(4 * N),
    "list_files": lambda: Dataset.list_files(str(Path(__file__).parents[1] / "reference" / "*.py")),
    "shuffle in flat_map": lambda: Dataset.range(2).flat_map(lambda _: shuffled()),
    "outer shuffle in flat_map": lambda: inside(shuffled()),
    "filter": lambda: Dataset.range(10**6).filter(lambda _: tf.random_uniform([]) < 0.2),
    "map in interleave": lambda: Dataset.range(2).interleave(lambda _: Dataset.range(99).map(noise), 2),
    "map with a variable": scaled_noise,
}


def noise(_):
    return tf.random_normal([])


def filled_queue():
    queue = tf.RandomShuffleQueue(99 * N, 0, tf.int32, [()])
    with tf.control_dependencies([queue.enqueue_many([tf.range(N)])]):
        return queue.dequeue_many(N)


def shuffle_queue():
    queue = tf.RandomShuffleQueue(4 * N, 2 * N, tf.int32, [()])
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue_many([tf.range(4 * N)])]))
    return queue.dequeue_many(N)


TENSORS = {
    **OPS,
    "dropout": lambda: tf.nn.dropout(tf.ones([4 * N]), rate=0.5),
    "initialiser": lambda: tf.orthogonal_initializer()([4, 4]),
    "op in a loop": lambda: tf.map_fn(noise, tf.zeros([N])),
    "RandomShuffleQueue": shuffle_queue,
    "shuffle_batch": lambda: tf.train.shuffle_batch([tf.range(N)], N, 4 * N, 2 * N, enqueue_many=True),
    "shuffle_batch_join": lambda: tf.train.shuffle_batch_join([[tf.range(N)]] * 2, N, 4 * N, N, enqueue_many=True),
    "range_input_producer": lambda: tf.train.range_input_producer(4 * N, num_epochs=2).dequeue_many(N),
    "string_input_producer": lambda: tf.train.string_input_producer(list(map(str, range(4 * N)))).dequeue_many(N),
    "slice_input_producer": lambda: tf.train.batch(tf.train.slice_input_producer([np.arange(4 * N)]), N),
    "numpy_input_fn": lambda: tf.estimator.inputs.numpy_input_fn(np.arange(4 * N), None, N, shuffle=True)(),
}


def in_session(make):
    def source():
        with tf.Graph().as_default() as graph:
            fetches, initializer = make(), [tf.global_variables_initializer(), tf.local_variables_initializer()]

        def start():
            session = tf.Session(graph=graph)
            session.run(initializer)
            with graph.as_default():
                tf.train.start_queue_runners(session)
            return lambda: session.run(fetches)

        return start

    return source


def by_initializer(make):
    def source():
        with tf.Graph().as_default():
            iterator, session = make().batch(N).make_initializable_iterator(), tf.Session()
            element = iterator.get_next()
            session.run(tf.global_variables_initializer())
        return lambda: session.run(iterator.initializer) or (lambda: session.run(element))

    return source


def in_map(make):
    return lambda: Dataset.range(99).map(lambda _: make())


def one_shot(make):
    return lambda: make().batch(N).make_one_shot_iterator().get_next()


def imported(make):
    def tensor():
        with tf.Graph().as_default() as graph:
            name = make().name
        stored = graph.as_graph_def()
        for node in stored.node:  # as in a file without the attrs that have their defaults
            node.attr.pop("seed", None)
            node.attr.pop("seed2", None)
        return tf.import_graph_def(stored, return_elements=[name])[0]

    return tensor


def eager_op(make):
    def draw():
        with eagerly():
            return make().numpy()

    return lambda: lambda: draw


def eager_dataset(make):
    def source():
        with eagerly():
            dataset = make().batch(N)

        def start():
            with eagerly():
                iterator = iter(dataset)
            return eager_op(iterator.get_next)()()

        return start

    return source


def caffe_layer(text):
    def start():
        Path("net.prototxt").write_text(f"layer {{ name: 'x' top: 'x' {text} }}")
        net = caffe.Net("net.prototxt", caffe.TRAIN)
        return lambda: next(iter(net.forward().values())).copy()

    return lambda: start


def caffe_files():
    import h5py
    from PIL import Image

    with h5py.File("rows.h5", "w") as file:
        file["x"] = np.arange(8 * N, dtype=np.float32)
    Path("rows.txt").write_text("rows.h5\n")
    Image.fromarray(np.arange(256, dtype=np.uint8).reshape(16, 16)).save("image.png")
    Path("images.txt").write_text("".join(f"image.png {label}\n" for label in range(8 * N)))


DUMMY = "type: 'DummyData' dummy_data_param { shape { dim: 99 } data_filler { %s } }"
IMAGES = f"type: 'ImageData' top: 'y' image_data_param {{ source: 'images.txt' batch_size: {N} %s }}"
CAFFE = {
    "filler": DUMMY % "type: 'gaussian'",
    "Dropout": DUMMY % "value: 1" + "} layer { name: 'y' type: 'Dropout' bottom: 'x' top: 'y'",
    "HDF5Data": f"type: 'HDF5Data' hdf5_data_param {{ source: 'rows.txt' batch_size: {N} shuffle: true }}",
    "ImageData": IMAGES % "shuffle: true" + "} layer { name: 's' type: 'Silence' bottom: 'x'",
    "crop": IMAGES % "" + " transform_param { crop_size: 2 mirror: true }",
}

SOURCES = {
    **{name: in_session(make) for name, make in TENSORS.items()},
    **{f"{name}, in a map": by_initializer(in_map(make)) for name, make in OPS.items()},
    **{f"{name}, eager": eager_op(make) for name, make in OPS.items()},
    **{f"{name}, imported": in_session(imported(make)) for name, make in OPS.items()},
    **{f"{name}, one-shot": in_session(one_shot(make)) for name, make in DATASETS.items()},
    **{f"{name}, initialised": by_initializer(make) for name, make in DATASETS.items()},
    **{f"{name}, eager": eager_dataset(make) for name, make in DATASETS.items()},
    "RandomShuffleQueue, imported": in_session(imported(filled_queue)),
    "shuffle, imported": in_session(imported(one_shot(DATASETS["shuffle, repeat"]))),
    "map in interleave, imported": in_session(imported(one_shot(DATASETS["map in interleave"]))),
    **{f"Caffe's {name}": caffe_layer(text) for name, text in CAFFE.items()},
}


def drawn(series):
    return {name: repr(np.asarray(draw()).tolist()) for name, draw in series.items()}


def in_child(function):
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with open(writing, "w") as pipe:
                json.dump(function(), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as pipe:
        result = json.load(pipe)
    os.waitpid(child, 0)
    return result


def observe():
    """For each occasion, several rounds of draws."""
    caffe_files()
    starts = {name: source() for name, source in SOURCES.items()}

    def started():
        return {name: start() for name, start in starts.items()}

    series = started()
    first = drawn(series)
    found = {"start": [first, drawn(started())]}
    if sys.platform != "win32":
        found["fork"] = [in_child(lambda: drawn(series)), in_child(lambda: drawn(series)), drawn(series)]
        found["start after a fork"] = [in_child(lambda: drawn(started())) for _ in range(2)]
    return found


if __name__ == "__main__":
    print(json.dumps(observe()))
