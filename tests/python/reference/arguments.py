"""The calls with rarely used arguments in `arguments.txt`, where an indented line continues the one before.

Each is evaluated in a new graph with a seed, and its values, variables and collections are compared.
"""

import gzip
import os
import tempfile

import numpy as np

from reference import harness
from reference.harness import floats, fractions

CALLS = (harness.FOLDER / "arguments.txt").read_text("utf-8").replace("\n    ", " ").splitlines()
CALLS = [line for line in CALLS if line and not line.startswith("#")]

_ARRAYS = {
    "v": floats(4), "m": floats(2, 3), "n": floats(2, 3, seed=1), "p": fractions(2, 3), "square": floats(3, 3, seed=2),
    "steps": floats(2, 4, 2), "images": floats(1, 4, 4, 2), "filters": floats(2, 2, 2, 2, seed=1),
    "table": floats(5, 3), "ids": np.int32([[0, 3], [4, 1]]), "labels": np.float32([[0, 1, 0], [1, 0, 0]]),
    "pixels": np.uint8(fractions(4, 4, 3) * 255),
}  # fmt: skip
_FILES = {"words": b"a\t7\nb\t3\nc\t5\n", "rows": b'1,"x"\n2,"y"\n', "bytes": b"abcdefgh", "counts": b"a,1\nb,5\nc,2\n"}
#: Collections that hold only an engine's own records.
_PRIVATE = {"cond_context", "while_context", "iterators"}
_MOST_ELEMENTS = 12


def _names(tf, folder):
    def path(name):
        """A file that is written on demand."""
        with (gzip.open if name.endswith(".gz") else open)(os.path.join(folder, name), "wb") as file:
            file.write(_FILES[name.partition(".")[0]])
        return os.path.join(folder, name)

    def penalty(x):
        return tf.reduce_sum(tf.square(x))

    def records(name, items, options=None):
        with tf.python_io.TFRecordWriter(os.path.join(folder, name), options) as writer:
            for item in items:
                writer.write(item)
        return os.path.join(folder, name)

    contrib = tf.contrib
    return dict(
        {name: tf.placeholder_with_default(array, array.shape) for name, array in _ARRAYS.items()},
        tf=tf, np=np, nn=tf.nn, layers=tf.layers, cells=tf.nn.rnn_cell, Dataset=tf.data.Dataset, slim=contrib.slim,
        contrib=contrib, legacy=contrib.legacy_seq2seq, half=tf.constant_initializer(0.5), penalty=penalty, path=path,
        records=records, then=lambda value, function: function(value),
    )  # fmt: skip


def _run(tf, session, result):
    if hasattr(result, "take") and hasattr(result, "element_spec"):
        iterator = tf.data.make_initializable_iterator(result.take(_MOST_ELEMENTS))
        element, found = iterator.get_next(), []
        session.run(iterator.initializer)
        try:
            while True:
                found.append(session.run(element))
        except tf.errors.OutOfRangeError:
            return found
    if isinstance(result, (list, tuple)) and not isinstance(result, tf.SparseTensorValue):
        return [_run(tf, session, item) for item in result]
    if isinstance(result, tf.TensorShape):
        return result.as_list()
    if isinstance(result, tf.Tensor):
        return [str(result.shape), session.run(result)]
    return session.run(result) if isinstance(result, (tf.Variable, tf.Operation, tf.SparseTensor)) else result


def observe(tf, call):
    with tempfile.TemporaryDirectory() as folder, tf.Graph().as_default() as graph, tf.Session() as session:
        tf.set_random_seed(1)
        result = eval(call, _names(tf, folder))
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()])
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        try:
            seen = {"result": _run(tf, session, result)}
        finally:
            coordinator.request_stop()
            coordinator.join(threads)
        seen["collections"] = {
            key: len(graph.get_collection(key)) for key in sorted(set(graph.get_all_collection_keys()) - _PRIVATE)
            if graph.get_collection(key)
        }  # fmt: skip
        seen["penalties"] = np.sort(session.run(tf.losses.get_regularization_losses()))
        session.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS))
        seen["variables"] = [
            [
                f"{x.name} {x.shape} {x.dtype.base_dtype.name} {x.trainable} {bool(x.constraint)}",
                np.abs(session.run(x)).sum(),
            ]
            for x in tf.global_variables()
        ]
        return seen
