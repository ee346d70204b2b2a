"""Microseconds of CPU per element in input pipelines: `python benchmarks/pipelines.py [rtensor|tensorflow]`."""

import importlib
import os
import sys
import tempfile
import time

import numpy as np

tf = importlib.import_module(sys.argv[1] if sys.argv[1:] else "rtensor")

BATCH, RUNS = 100, 100
IMAGES, LABELS = np.random.RandomState(0).rand(10000, 784).astype(np.float32), np.arange(10000) % 10
DEFAULTS = [[0.0]] * 5


def batches(dataset):
    return dataset.repeat().batch(BATCH).make_one_shot_iterator().get_next()


def slices():
    return tf.data.Dataset.from_tensor_slices((IMAGES, LABELS))


def parse(record):
    found = tf.parse_single_example(record, {"x": tf.FixedLenFeature([], tf.string)})
    return tf.to_float(tf.reshape(tf.decode_raw(found["x"], tf.uint8), [784])) / 255


def augment(x, label):
    x = tf.image.random_flip_left_right(tf.random_crop(tf.reshape(x, [28, 28, 1]), [24, 24, 1]))
    return tf.image.per_image_standardization(tf.image.random_brightness(x, 0.2)), label


def queued_csv():
    _, line = tf.TextLineReader().read(tf.train.string_input_producer(["table.csv"]))
    return tf.train.batch(tf.decode_csv(line, DEFAULTS), BATCH)


PIPELINES = {
    "shuffled slices": lambda: batches(slices().shuffle(10000)),
    "scale and one_hot": lambda: batches(slices().map(lambda x, label: (2 * x - 1, tf.one_hot(label, 10)))),
    "generator": lambda: batches(tf.data.Dataset.from_generator(lambda: iter(IMAGES), tf.float32)),
    "lines and decode_csv": lambda: batches(
        tf.data.TextLineDataset("table.csv").map(lambda x: tf.decode_csv(x, DEFAULTS))
    ),
    "CsvDataset": lambda: batches(tf.data.experimental.CsvDataset("table.csv", DEFAULTS)),
    "Examples": lambda: batches(tf.data.TFRecordDataset("records").map(parse)),
    "augmentation": lambda: batches(slices().map(augment)),
    "queue of slices": lambda: tf.train.batch(tf.train.slice_input_producer([IMAGES, LABELS]), BATCH),
    "queue of CSV": queued_csv,
}


def measure(pipeline):
    with tf.Graph().as_default(), tf.Session() as session:
        fetches, coordinator = pipeline(), tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        seconds = []
        for _ in range(3):
            start = time.process_time()
            for _ in range(RUNS):
                session.run(fetches)
            seconds.append(time.process_time() - start)
        coordinator.request_stop()
        coordinator.join(threads)
    return min(seconds) / (RUNS * BATCH) * 1e6


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    with open("table.csv", "w") as table:
        table.write("1.5,2.5,3,4,5\n" * 5000)
    with tf.io.TFRecordWriter("records") as writer:
        example = tf.train.Example()
        example.features.feature["x"].bytes_list.value.append(bytes(784))
        for _ in range(2000):
            writer.write(example.SerializeToString())
    for name, pipeline in PIPELINES.items():
        print(f"{name:22}{measure(pipeline):7.1f}")
