"""Rows for the ops that no table has, because they need state or a file. Each does its whole work in one run."""

import atexit
import os
import tempfile
import uuid

import numpy as np

from reference.harness import case, floats, fractions, leaves, strings

_FOLDER = tempfile.TemporaryDirectory()
atexit.register(_FOLDER.cleanup)


def _new_path():
    return os.path.join(_FOLDER.name, uuid.uuid4().hex)


def after(tf, first, function):
    with tf.control_dependencies(leaves(first)):
        return function()


def updated(tf, x, *updates, use_resource=False):
    """A variable's value after `x` has been assigned to it, and each of `updates` has changed it in turn."""
    variable = tf.Variable(tf.zeros(x.shape, x.dtype), use_resource=use_resource)
    done = variable.assign(x)
    for update in updates:
        with tf.control_dependencies([done]):
            done = update(variable)
    return after(tf, done, variable.read_value)


def trained(tf, optimizer, x, slope, rows=None):
    """`x` after two steps. With `rows`, the gradient is sparse."""
    gradient = slope if rows is None else tf.IndexedSlices(slope, rows, tf.shape(x))
    return updated(tf, x, *[lambda variable: optimizer.apply_gradients([(gradient, variable)])] * 2)


def elements(tf, dataset):
    """The first two."""
    iterator = tf.data.make_initializable_iterator(dataset)
    first = after(tf, iterator.initializer, iterator.get_next)
    return first, after(tf, first, iterator.get_next)


def queued(tf, queue, x, take):
    """What `take` gets from a closed queue that holds the rows of `x` and then its first row, and what is left."""
    filled = after(tf, queue.enqueue_many([x]), lambda: queue.enqueue([x[0]]))
    taken = after(tf, after(tf, filled, queue.close), lambda: take(queue))
    return taken, after(tf, taken, lambda: [queue.size(), queue.is_closed()])


def looked_up(tf, initializer, keys, default):
    table = tf.lookup.StaticHashTable(initializer, default)
    return after(tf, table.initializer, lambda: [table.lookup(keys), table.size()])


def lines_of(tf, x):
    """A line of comma-separated values for each row."""
    return tf.reduce_join(tf.as_string(x), -1, separator=",")


def in_file(tf, lines):
    """The path of a file, once it holds these lines."""
    path = _new_path()
    return after(tf, tf.io.write_file(path, tf.reduce_join(lines + "\n")), lambda: tf.identity(path))


def in_vocabulary(tf, words):
    columns = tf.lookup.TextFileIndex
    return tf.lookup.TextFileInitializer(
        in_file(tf, words), tf.string, columns.WHOLE_LINE, tf.int64, columns.LINE_NUMBER
    )


def examples_of(tf, x):
    """A serialised `Example` for each row, with the row under "all" and its positive entries under "some"."""

    def example(row):
        message = tf.train.Example()
        for key, part in ("all", row), ("some", row[row > 0]):
            message.features.feature[key].float_list.value.extend(part.tolist())
        return message.SerializeToString()

    serialised = tf.py_func(lambda rows: np.array([example(row) for row in rows], object), [x], tf.string)
    return tf.reshape(serialised, [-1])


def in_records(tf, records):
    """The path of a file, once it holds these records."""
    path = _new_path()

    def write(records):
        with tf.io.TFRecordWriter(path) as writer:
            for record in records:
                writer.write(record)
        return path.encode()

    return tf.reshape(tf.py_func(write, [records], tf.string), [])


def parsed(tf, parse, records, width):
    found = parse(records, {"all": tf.FixedLenFeature([width], tf.float32), "some": tf.VarLenFeature(tf.float32)})
    return found["all"], found["some"].indices, found["some"].values


def first_record(tf, reader, path, paths=None):
    """Its key is left out, since that names the file."""
    paths = paths or tf.FIFOQueue(1, tf.string, [])
    return after(tf, after(tf, paths.enqueue([path]), paths.close), lambda: reader.read(paths).value)


def read(tf, reader, path):
    """The first record, the reader's counts, and up to two more records."""
    paths = tf.FIFOQueue(1, tf.string, [])
    first = first_record(tf, reader, path, paths)
    counts = after(tf, first, lambda: [reader.num_records_produced(), reader.num_work_units_completed()])
    return first, counts, after(tf, counts, lambda: reader.read_up_to(paths, 2).values)


def summarised(tf, *summaries):
    """The numbers in scalar and histogram summaries."""

    def numbers(text):
        values = tf.Summary.FromString(text).value
        parts = [[x.simple_value, x.histo.min, x.histo.max, x.histo.sum, *x.histo.bucket] for x in values]
        return np.concatenate(parts)

    return tf.py_func(numbers, [tf.summary.merge(summaries)], tf.float64)


def _type_attr(tf, x):
    return tf.AttrValue(type=x.dtype.as_datatype_enum)


def stored_op(tf, op_type, *inputs, **counts):
    """An op that only a GraphDef can ask for."""
    attrs = {name: tf.AttrValue(i=count) for name, count in counts.items()}
    attrs.update({} if op_type == "ConcatOffset" else {"T": _type_attr(tf, inputs[-1])})
    names = {f"input_{number}": x for number, x in enumerate(inputs)}
    nodes = [{"name": name, "op": "Placeholder", "attr": {"dtype": _type_attr(tf, x)}} for name, x in names.items()]
    nodes.append({"name": "result", "op": op_type, "input": list(names), "attr": attrs})
    return tf.import_graph_def(tf.GraphDef(node=nodes), names, ["result"])[0].outputs


X, LIKE_X, ROWS = floats(4, 3), floats(4, 3, seed=1), floats(5, 3, seed=2)
PICKED, CELLS = np.int32([3, 0, 3, 1, 2]), np.int32([[0, 1], [3, 2], [1, 0], [2, 2], [1, 1]])
WORDS = strings([b"b", b"", b"a", b"c", b"b"])
PIXELS = "tf.saturate_cast(x * 255, tf.uint8)"
SLICES = "tf.data.Dataset.from_tensor_slices(x)"

_OPTIMIZERS = (
    "GradientDescentOptimizer(0.1)",
    "MomentumOptimizer(0.1, 0.9)",
    "MomentumOptimizer(0.1, 0.9, use_nesterov=True)",
    "AdamOptimizer(0.1, epsilon=0.01)",
    "AdagradOptimizer(0.1)",
    "AdadeltaOptimizer(1.0, epsilon=0.01)",
    "RMSPropOptimizer(0.1, momentum=0.5)",
    "RMSPropOptimizer(0.1, centered=True)",
    "ProximalGradientDescentOptimizer(0.1, 0.2, 0.3)",
    "ProximalAdagradOptimizer(0.1, 0.1, 0.2, 0.3)",
    "AdagradDAOptimizer(0.1, tf.constant(2, tf.int64), 0.1, 0.2, 0.3)",
    "FtrlOptimizer(0.1, l1_regularization_strength=0.2)",
    "FtrlOptimizer(0.1, -0.3, l2_regularization_strength=0.2, l2_shrinkage_regularization_strength=0.1)",
)
_DATASETS = (
    "tf.data.Dataset.from_tensors(x).repeat(2).cache()",
    f"tf.data.Dataset.zip(({SLICES}.skip(1), tf.data.Dataset.range(9).shard(2, 1))).prefetch(1)",
    f"{SLICES}.take(1).concatenate({SLICES}.shuffle(3, seed=1))",
    f"{SLICES}.map(lambda row: row * row).filter(lambda row: tf.size(row) > 1).batch(3)",
    f"{SLICES}.enumerate().map(lambda k, row: row[: k + 1], num_parallel_calls=2).padded_batch(2, [None])",
    f"{SLICES}.unbatch().window(3, 2).flat_map(lambda window: window.batch(3))",
    f"{SLICES}.interleave(tf.data.Dataset.from_tensor_slices, 2, 2).batch(4)",
    f"{SLICES}.interleave(tf.data.Dataset.from_tensor_slices, 3, num_parallel_calls=2).batch(4)",
    f"{SLICES}.map(lambda row: tf.check_numerics(tf.log(row[0]), '')).apply(tf.data.experimental.ignore_errors())",
    f"{SLICES}.map(tf.sparse.from_dense).batch(2).map(tf.sparse.to_dense)",
    "tf.data.Dataset.from_generator(lambda rows: iter(rows), x.dtype, args=[x])",
    "tf.data.TextLineDataset(in_file(tf, lines_of(tf, x)))",
    "tf.data.FixedLengthRecordDataset(in_file(tf, lines_of(tf, tf.fill([9, 1], tf.size(x) % 10))), 4, 2)",
    "tf.data.TFRecordDataset(in_records(tf, lines_of(tf, x)))",
    "tf.data.experimental.CsvDataset(in_file(tf, lines_of(tf, x)), [[0.0]], select_cols=[1])",
)
_SAMPLER = "tf.nn.{}_candidate_sampler(tf.argmax(x, 1)[:, None], 1, 3, True, 40, {}seed=1)".format

CASES = [
    # Variables
    case("updated(tf, x, lambda v: v.assign_add(y), lambda v: v.assign_sub(y * y))", x=X, y=LIKE_X),
    case("updated(tf, x, lambda v: v.assign(v.read_value() * y), use_resource=True)", x=X, y=LIKE_X),
    case("updated(tf, x, lambda v: v[::2].assign(y[::-2]), lambda v: v[..., -1].assign(y[..., 0]))", x=X, y=LIKE_X),
    case("updated(tf, x, lambda v: tf.scatter_update(v, [2, 0], y[:2]))", x=X, y=ROWS),
    *(
        case(f"updated(tf, x, lambda v: tf.scatter_{name}(v, k, y))", x=X, k=PICKED, y=ROWS)
        for name in ("add", "sub", "mul", "div", "min", "max")
    ),
    *(
        case(f"updated(tf, x, lambda v: tf.scatter_nd_{name}(v, k, y))", x=X, k=CELLS, y=floats(5))
        for name in ("update", "add", "sub")
    ),
    case("updated(tf, tf.size(x), lambda v: v.count_up_to(20))", x=X),
    case("x * tf.Variable(tf.Variable(tf.ones([], x.dtype)).initialized_value() * 2)", x=X),
    case("tf.is_variable_initialized(tf.Variable(tf.reduce_sum(x), collections=[], validate_shape=False))", x=X),
    *(case(f"trained(tf, tf.train.{optimizer}, x, y)", x=X, y=LIKE_X) for optimizer in _OPTIMIZERS),
    *(case(f"trained(tf, tf.train.{optimizer}, x, y, k)", x=X, y=ROWS, k=PICKED) for optimizer in _OPTIMIZERS),
    # Effects
    case("after(tf, tf.assert_less(x, y + 3), lambda: x * y)", x=X, y=LIKE_X),
    case("after(tf, tf.print(x, output_stream='file://' + os.devnull), lambda: -x)", x=X),
    *(case(f"tf.py_func(np.ravel, [x], x.dtype, {is_stateful})", x=X) for is_stateful in (True, False)),
    case("summarised(tf, tf.summary.scalar('a', tf.reduce_sum(x)), tf.summary.histogram('b', x))", x=X),
    # Input
    *(case(f"elements(tf, {dataset})", x=X) for dataset in _DATASETS),
    case(f"tf.stop_gradient({SLICES}.reduce(x[0], lambda total, row: total - row))", x=X),
    case("queued(tf, tf.FIFOQueue(99, x.dtype), x, lambda queue: queue.dequeue())", x=X),
    case("queued(tf, tf.PaddingFIFOQueue(99, x.dtype, [[None]]), x, lambda queue: queue.dequeue_up_to(7))", x=X),
    case("queued(tf, tf.RandomShuffleQueue(99, 0, x.dtype, x.shape[1:], seed=1), x, lambda q: q.dequeue_many(2))", x=X),
    case("looked_up(tf, tf.lookup.KeyValueTensorInitializer(['a', 'b', ''], x[:3]), k, -1)", x=floats(3), k=WORDS),
    case(
        "looked_up(tf, in_vocabulary(tf, tf.as_string(tf.range(1 + tf.size(x)))), tf.constant(['0', '5', 'a']), -1)",
        x=X,
    ),
    case("tf.io.read_file(in_file(tf, lines_of(tf, x)))", x=X),
    case("read(tf, tf.TextLineReader(), in_file(tf, lines_of(tf, x)))", x=X),
    case("read(tf, tf.FixedLengthRecordReader(5, 1, hop_bytes=2), in_file(tf, lines_of(tf, x)))", x=X),
    case("read(tf, tf.TFRecordReader(), in_records(tf, lines_of(tf, x)))", x=X),
    case("first_record(tf, tf.WholeFileReader(), in_file(tf, lines_of(tf, x)))", x=X),
    case("first_record(tf, tf.IdentityReader(), lines_of(tf, x)[0])", x=X),
    case("tf.io.read_file(tf.io.matching_files(in_file(tf, lines_of(tf, x)) + '*')[0])", x=X),
    case("x * tf.cast(tf.data.make_one_shot_iterator(tf.data.Dataset.range(2, 9)).get_next(), x.dtype)", x=X),
    case("parsed(tf, tf.parse_example, examples_of(tf, x), int(x.shape[1]))", x=X),
    case("parsed(tf, tf.parse_single_example, examples_of(tf, x)[-1], int(x.shape[1]))", x=X),
    case(f"tf.image.decode_png(tf.image.encode_png({PIXELS}))", x=fractions(5, 4, 3)),
    case(f"tf.shape(tf.image.decode_jpeg(tf.image.encode_jpeg({PIXELS})))", x=fractions(5, 4, 3)),
    # Samplers
    *(case(_SAMPLER(name, ""), x=X) for name in ("uniform", "log_uniform")),
    case(_SAMPLER("fixed_unigram", "unigrams=list(range(1, 41)), "), x=X),
    # TensorFlow builds other ops for these, or only its files have them.
    *(case(f"tf.searchsorted(tf.sort(x), y, '{side}')", x=X, y=floats(4, 5)) for side in ("left", "right")),
    case("stored_op(tf, 'ParallelDynamicStitch', k[:1], k[1:], x[:1], x[1:], N=2)", x=X, k=np.int32([2, 0, 3, 1])),
    case("stored_op(tf, 'ConcatOffset', tf.constant(0), tf.shape(x), tf.shape(x), N=2)", x=X),
    case("tf.stop_gradient(stored_op(tf, 'PreventGradient', x)[0])", x=X),
    case("tf.linalg.expm(x)", x=floats(2, 3, 3)),
    case("tf.hessians(tf.sin(x) * tf.reduce_sum(x), x)", x=floats(3)),
    case("tf.gradients(tf.nn.max_pool(x, 2, 2, 'SAME') ** 3, x)", x=floats(1, 4, 5, 2)),
    *(
        case(f"stored_op(tf, '{name}Grad', x, tf.broadcast_to(y, x.shape))", x=X, y=LIKE_X)
        for name in ("Tanh", "Sigmoid", "Sqrt", "Rsqrt", "Reciprocal")
    ),
]
