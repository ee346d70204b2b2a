"""Files of input, and the messages in them."""

import contextlib
import gzip
import os
import tempfile

import numpy as np

from reference.harness import attempt
from reference.rules_datasets import _all
from reference.seeded import op_count


@contextlib.contextmanager
def _files(**contents):
    """Work in a new folder that has these files."""
    before = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            for name, data in contents.items():
                with open(name, "wb") as file:
                    file.write(data)
            yield
        finally:
            os.chdir(before)


def _feature(tf, *values):
    kind = {bytes: "Bytes", float: "Float", int: "Int64"}[type(values[0])]
    return tf.train.Feature(**{f"{kind.lower()}_list": getattr(tf.train, f"{kind}List")(value=values)})


def _example(tf, **features):
    features = tf.train.Features(feature={key: _feature(tf, *values) for key, values in features.items()})
    return tf.train.Example(features=features).SerializeToString()


def text_files(tf):
    with _files(a=b"one\r\n\ntwo\n\n", b=b"three", z=gzip.compress(b"x\ny\n")):
        return [
            _all(tf, tf.data.TextLineDataset(["a", "b"])),
            _all(tf, tf.data.TextLineDataset(["a", "b"], num_parallel_reads=2)),
            _all(tf, tf.data.TextLineDataset("z", "GZIP")),
            _all(tf, tf.data.TextLineDataset("missing"), 1),
            _all(tf, tf.data.Dataset.list_files("?", shuffle=False).map(lambda name: tf.substr(name, -1, 1))),
            _all(tf, tf.data.Dataset.list_files("?", seed=2).map(tf.read_file).map(tf.strings.length).take(0)),
            _all(tf, tf.data.Dataset.list_files("none*")),
        ]


def fixed_length_files(tf):
    with _files(a=b"HHabcdefF"):
        return [
            _all(tf, tf.data.FixedLengthRecordDataset("a", 3, 2, 1)),
            _all(tf, tf.data.FixedLengthRecordDataset("a", 4), 1),
        ]


def csv_files(tf):
    csv = tf.data.experimental.CsvDataset
    with _files(a=b'n,x,s\r\n1,2.5,"a ""b"",\nc"\r\n2,,\r\n,1,z\r\n3,x,z\r\n4,1\r\n5,NA,e', b=b"1;2;3\n"):
        return [
            _all(tf, csv("a", [tf.int32, [9.0], ["none"]], header=True, na_value="NA"))[1],
            _all(tf, csv(["b", "b"], [[0], [0.0]], field_delim=";", select_cols=[0, 2]))[1],
        ]


def sql_queries(tf):
    query = "SELECT 1, 'a', 2.5 UNION ALL SELECT '2x', 7, NULL"
    return _all(tf, tf.data.experimental.SqlDataset("sqlite", ":memory:", query, (tf.int32, tf.string, tf.float64)))[1]


def record_files(tf):
    found = []
    with _files():
        for compression in ("", "GZIP", "ZLIB"):
            options = tf.python_io.TFRecordOptions(compression)
            with tf.python_io.TFRecordWriter("r", options) as writer:
                for record in (b"first", b"", b"text"):
                    writer.write(record)
                    writer.flush()
            found += [list(tf.io.tf_record_iterator("r", options)), _all(tf, tf.data.TFRecordDataset("r", compression))]
            if not compression:
                found.append(tf.Session().run(tf.read_file("r")))
        found.append(_all(tf, tf.data.TFRecordDataset("r"), 1))
        found.append(attempt(lambda: list(tf.io.tf_record_iterator("missing"))))
        found.append(attempt(tf.io.TFRecordWriter, "no/folder"))
    return found


def whole_files(tf):
    with _files(), tf.Session() as session:
        session.run(tf.write_file("new/file", b"\0data"))
        names = tf.train.match_filenames_once("new/*")
        session.run(tf.local_variables_initializer())
        return [session.run([names, tf.read_file("new/file")]), attempt(session.run, tf.read_file("missing"))]


def lookup_tables(tf):
    lookup, words = tf.contrib.lookup, tf.constant([["b", "other"], ["a", "c"]])
    with _files(vocabulary=b"a\r\nb\r\nc\r\n", columns=b"a,1.5\nb,2\n"), tf.Session() as session:
        tables = [
            lookup.index_table_from_tensor(["c", "b"]),
            lookup.index_table_from_file("vocabulary", num_oov_buckets=50, vocab_size=2),
            tf.lookup.StaticHashTable(
                tf.lookup.TextFileInitializer("columns", tf.string, 0, tf.float32, 1, None, ","), 0
            ),
        ]
        names = [lookup.index_to_string_table_from_file("vocabulary"), lookup.index_to_string_table_from_tensor(["x"])]
        found = [attempt(session.run, tables[0].lookup(words))]
        sentences = tf.data.Dataset.from_tensors("a b z").map(lambda x: tables[1].lookup(tf.string_split([x])))
        iterator = sentences.make_initializable_iterator()
        session.run([tf.tables_initializer(), iterator.initializer])
        fetches = [[x.lookup(words), x.size()] for x in tables] + [x.lookup(tf.to_int64([0, 5])) for x in names]
        clash = lookup.HashTable(lookup.KeyValueTensorInitializer(["a", "a"], [1, 2]), 0)
        return [*found, session.run([fetches, iterator.get_next()]), attempt(session.run, clash.initializer)]


def examples(tf):
    serialized = [_example(tf, n=[1], x=[1.5, 2.5], s=[b"a", b"b"], r=[1, 2, 3, 4]), _example(tf, n=[2], s=[b"c"])]
    features = {
        "n": tf.FixedLenFeature([], tf.int64),
        "x": tf.FixedLenFeature([2, 1], tf.float32, [7, 8]),
        "s": tf.VarLenFeature(tf.string),
        "absent": tf.VarLenFeature(tf.float32),
        "r": tf.FixedLenSequenceFeature([2], tf.int64, True, -1),
    }
    parsed = [tf.parse_single_example(serialized[1], features), tf.parse_example(serialized, features)]
    count = op_count(tf)
    wrong = [
        tf.parse_single_example(serialized[0], {"n": tf.FixedLenFeature([], tf.float32)}),
        tf.parse_single_example(serialized[0], {"x": tf.FixedLenFeature([3], tf.float32)}),
        tf.parse_single_example(serialized[1], {"x": tf.FixedLenFeature([2], tf.float32)}),
    ]
    session = tf.Session()
    return [
        count,
        session.run(parsed),
        [str(x[key].shape) for x in parsed for key in "nxr"],
        [attempt(session.run, x) for x in wrong],
    ]


def batches_of_examples(tf):
    def parse(record):
        found = tf.parse_single_example(
            record, {"raw": tf.FixedLenFeature([], tf.string), "n": tf.FixedLenFeature([], tf.int64, 9)}
        )
        return tf.reshape(tf.decode_raw(found["raw"], tf.uint8), [2, 1]), found["n"]

    records = tf.data.Dataset.from_tensor_slices([_example(tf, raw=[b"ab"], n=[1]), _example(tf, raw=[b"c\0"])] * 2)
    return [_all(tf, records.map(parse)), _all(tf, records.map(parse).batch(3))]


def sequence_examples(tf):
    message = tf.train.SequenceExample()
    message.context.feature["length"].int64_list.value.append(2)
    for step in ([1.0, 2.0], [3.0, 4.0]):
        message.feature_lists.feature_list["x"].feature.add().float_list.value.extend(step)
        message.feature_lists.feature_list["w"].feature.add().bytes_list.value.extend([b"w"] * int(step[0]))

    def parse(**steps):
        context = {"length": tf.FixedLenFeature([], tf.int64)}
        return attempt(tf.Session().run, tf.parse_single_sequence_example(message.SerializeToString(), context, steps))

    return [
        parse(x=tf.FixedLenSequenceFeature([2], tf.float32), w=tf.VarLenFeature(tf.string)),
        parse(absent=tf.FixedLenSequenceFeature([], tf.int64, allow_missing=True)),
        parse(absent=tf.FixedLenSequenceFeature([], tf.int64)),
        parse(x=tf.FixedLenSequenceFeature([], tf.float32)),
        op_count(tf),
        str(tf.train.Example.FromString(_example(tf, x=[0.1]))),
    ]


def image_files(tf):
    pixels = (np.arange(4 * 6 * 4).reshape(4, 6, 4) * 37 % 256).astype(np.uint8)
    flat = np.full((16, 16, 3), 128, np.uint8)
    gif = b"GIF89a\1\0\1\0\x80\0\0\x10\x20\x30\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
    bmp = b"BM:\0\0\0\0\0\0\0006\0\0\0(\0\0\0\1\0\0\0\1\0\0\0\1\0\x18\0" + bytes(24) + b"\1\2\3\0"
    image, jpeg = tf.image, tf.image.encode_jpeg(flat)
    fetches = [
        *(
            image.decode_png(image.encode_png(pixels[..., :n]), wanted)
            for n, wanted in [(1, 0), (1, 3), (4, 0), (4, 3)]
        ),
        image.decode_jpeg(jpeg, 1, ratio=4),
        image.decode_jpeg(image.encode_png(pixels[..., :3])),
        image.decode_image(jpeg, dtype=tf.float32)[:2, :2],
        [
            image.is_jpeg(jpeg),
            image.decode_gif(gif),
            image.decode_bmp(bmp),
            image.decode_image(gif),
            image.decode_image(bmp),
        ],
        image.decode_png(b"no image"),
        image.decode_png(tf.substr(image.encode_png(pixels), 0, 60)),
    ]
    return [attempt(tf.Session().run, x) for x in fetches]
