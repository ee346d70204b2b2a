"""Input where rtensor differs from TensorFlow: untidy and damaged files, and runs that would wait for ever."""

import gzip
import io
import struct
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import rtensor as tf
from rtensor.formats import records
from rtensor.formats.checksums import masked_crc32c


def read_all(fetches):
    found = []
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        tf.train.start_queue_runners(session)
        try:
            while True:
                found.append(session.run(fetches))
        except tf.errors.OutOfRangeError:
            return found


def next_of(dataset):
    return dataset.make_one_shot_iterator().get_next()


def by_reader(path):
    _, line = tf.TextLineReader().read(tf.train.string_input_producer([str(path)], num_epochs=1))
    return tuple(tf.decode_csv(line, [[0], [""]]))


def by_lines(path):
    return next_of(tf.data.TextLineDataset(path).map(lambda line: tf.decode_csv(line, [[0], [""]])))


def by_csv_dataset(path):
    return next_of(tf.data.experimental.CsvDataset(path, [[0], [""]]))


CSV_READERS = pytest.mark.parametrize("read", [by_reader, by_lines, by_csv_dataset])


@CSV_READERS
@pytest.mark.parametrize(
    "text", [b"1,a\n2,b", b"1,a\r\n2,b\r\n", b"\xef\xbb\xbf1,a\n2,b\n", b"1,a\n2,b\n\n\r\n \n", b"1,a\r\n2,b\r\n\x1a"]
)
def test_untidy_csv_reads_as_the_clean_file(tmp_path, read, text):
    (path := tmp_path / "table.csv").write_bytes(text)
    assert read_all(read(path)) == [(1, b"a"), (2, b"b")]


@CSV_READERS
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"1;a\n", "separated by ';'"),
        (b"n,s\n1,a\n", "(?s)field 0 is not a valid int32: 'n'.*If that line is a header"),
        (b'1,"a\n', "unclosed quote in field 1"),
        (b"1,a\r2,b\r", "table.csv' end in CR alone"),
        ("1,a\n".encode("utf-16"), "table.csv' is UTF-16"),
    ],
)
def test_bad_csv_names_the_cause(tmp_path, read, text, message):
    (path := tmp_path / "table.csv").write_bytes(text)
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        read_all(read(path))


def test_csv_dataset_names_the_file_and_the_line(tmp_path):
    (path := tmp_path / "table.csv").write_bytes(b'1,"a\nb"\nx,c\n')
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"line 3 of '.*table\.csv'"):
        read_all(by_csv_dataset(path))


RECORDS = records.frame(b"first") + records.frame(b"second")


@pytest.mark.parametrize(
    ("data", "compression", "message"),
    [
        (RECORDS[:-1], "", "truncated record at 21 in '.*damaged'"),
        (RECORDS.replace(b"second", b"secund"), "", "corrupted record at 21 in '.*damaged'"),
        (gzip.compress(RECORDS), "", "damaged', which looks like .* 'GZIP'"),
        (gzip.compress(RECORDS)[:-12], "GZIP", "damaged' as GZIP"),
        (RECORDS, "ZLIB", "damaged' as ZLIB"),
    ],
    ids=["cut", "changed", "compressed", "cut gzip", "not compressed"],
)
def test_damaged_records_name_the_file_and_the_cause(tmp_path, data, compression, message):
    (path := tmp_path / "damaged").write_bytes(data)
    with pytest.raises(tf.errors.DataLossError, match=message):
        read_all(next_of(tf.data.TFRecordDataset(path, compression)))


def test_examples_are_written_as_tensorflow_writes_them(tmp_path):
    examples = [tf.train.Example(features={"feature": {"n": {"int64_list": {"value": [n]}}}}) for n in (1, 2)]
    with tf.io.TFRecordWriter(tmp_path / "ours") as writer:
        for example in examples:
            writer.write(example.SerializeToString())
    theirs = Path(__file__).parent / "fixtures" / "examples.tfrecord"
    assert (tmp_path / "ours").read_bytes() == theirs.read_bytes()
    assert list(map(tf.train.Example.FromString, tf.io.tf_record_iterator(theirs))) == examples


def test_a_size_beyond_the_file_allocates_nothing(tmp_path):
    length = struct.pack("<Q", 2**30)
    (path := tmp_path / "short").write_bytes(length + struct.pack("<I", masked_crc32c(length)) + b"data")
    found = tf.io.tf_record_iterator(path)
    tracemalloc.start()
    try:
        with pytest.raises(tf.errors.DataLossError, match="truncated"):
            next(found)
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


def test_a_writer_that_is_never_closed_loses_nothing(tmp_path):
    tf.io.TFRecordWriter(tmp_path / "records", "GZIP").write(b"first")
    assert gzip.decompress((tmp_path / "records").read_bytes()) == records.frame(b"first")


def test_a_record_that_is_no_example():
    parsed = tf.parse_single_example(b"\xff\xff", {"x": tf.VarLenFeature(tf.int64)})
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"as a tf\.train\.Example"):
        tf.Session().run(parsed)


def test_runners_that_were_not_started():
    batch = tf.train.batch([tf.constant(1)], 2)
    with tf.Session() as session:
        with pytest.raises(tf.errors.FailedPreconditionError, match="start_queue_runners"):
            session.run(batch)
        tf.train.start_queue_runners()
        assert session.run(batch).tolist() == [1, 1]


def test_a_lone_thread_never_waits(monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 1)
    queue = tf.FIFOQueue(1, tf.int32, [()])
    with tf.Session() as session:
        session.run(queue.enqueue(1))
        for stuck in (queue.enqueue(2), queue.dequeue_many(2)):
            with pytest.raises(tf.errors.FailedPreconditionError, match="no other thread"):
                session.run(stuck)
        assert session.run([queue.dequeue(), queue.size()]) == [1, 0]


def test_cancelling_frees_a_thread_that_waits_for_room():
    queue, raised = tf.FIFOQueue(1, tf.int32, [()]), []
    fill, first, cancel = queue.enqueue_many([[1, 2, 3]]), queue.dequeue(), queue.close(cancel_pending_enqueues=True)

    def feed():
        try:
            session.run(fill)
        except tf.errors.CancelledError as error:
            raised.append(error)

    with tf.Session() as session:
        thread = threading.Thread(target=feed)
        thread.start()
        assert session.run(first) == 1
        session.run(cancel)
        thread.join()
    assert len(raised) == 1


def test_the_end_of_a_queue_tells_of_the_error_behind_it():
    batch = tf.train.batch(tf.train.slice_input_producer([[1, 2]], num_epochs=1), 2)
    with tf.Session() as session:
        tf.train.start_queue_runners(coord=tf.train.Coordinator())
        with pytest.raises(tf.errors.OutOfRangeError, match=r"uninitialized value .*limit_epochs/epochs"):
            session.run(batch)


def test_files_without_records_end_an_endless_pipeline(tmp_path):
    (path := tmp_path / "empty").touch()
    assert read_all(tf.TextLineReader().read(tf.train.string_input_producer([str(path)]))) == []


def test_a_seeded_shuffle_batch_repeats():
    rows = tf.train.slice_input_producer([np.arange(20)], num_epochs=1, shuffle=False)
    batch = tf.train.shuffle_batch(rows, 5, 12, 6, num_threads=3, seed=1)
    first, second = (np.concatenate(read_all(batch)).tolist() for _ in range(2))
    assert first == second != sorted(first) == list(range(20))


def test_an_interruption_is_not_the_end_of_the_data():
    def interrupted():
        raise KeyboardInterrupt

    element, session = next_of(tf.data.Dataset.from_generator(interrupted, tf.int32)), tf.Session()
    with pytest.raises(KeyboardInterrupt):
        session.run(element)
    with pytest.raises(tf.errors.FailedPreconditionError, match="interrupted"):
        session.run(element)


def test_a_model_on_an_iterator_is_compiled(monkeypatch, capsys):
    monkeypatch.setenv("RTENSOR_JIT", "always")
    x = next_of(tf.data.Dataset.from_tensor_slices(np.ones((5, 3), np.float32)).batch(2))
    tf.explain(tf.reduce_sum(tf.tanh(x) * 2), session=tf.Session())
    assert "NumPy" not in capsys.readouterr().out


def test_a_graph_with_a_pipeline_has_a_graph_def():
    next_of(tf.data.Dataset.range(3).map(lambda n: tf.string_split([tf.as_string(n)])).batch(2))
    tf.train.batch([tf.parse_single_example(b"", {"x": tf.FixedLenFeature([], tf.int64)})["x"]], 2)
    assert {"MapDataset", "FIFOQueueV2"} <= {node.op for node in tf.get_default_graph().as_graph_def().node}


def test_a_png_of_16_bits():
    pixels, file = np.uint16([[0, 300], [65535, 29600]]), io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    wide, narrow = tf.Session().run([tf.image.decode_png(file.getvalue(), 0, dtype) for dtype in (tf.uint16, tf.uint8)])
    assert (wide[..., 0].tolist(), narrow[..., 0].tolist()) == (pixels.tolist(), [[0, 1], [255, 115]])


def test_gfile_under_its_later_names(tmp_path):
    gfile = tf.io.gfile
    gfile.makedirs(tmp_path / "a/b")
    with gfile.GFile(tmp_path / "a/b/one", "w") as file:
        file.write("text")
    gfile.copy(tmp_path / "a/b/one", tmp_path / "a/two")
    gfile.rmtree(tmp_path / "a/b")
    assert (gfile.listdir(tmp_path / "a"), gfile.stat(tmp_path / "a/two").length) == (["two"], 4)


@given(st.lists(st.integers(0, 2), max_size=70), st.lists(st.integers(0, 2), max_size=70))
def test_edit_distance_agrees_with_the_table(first, second):
    row = list(range(len(second) + 1))
    for a in first:
        above, row = row, [row[0] + 1]
        for column, b in enumerate(second):
            row.append(min(row[-1] + 1, above[column + 1] + 1, above[column] + (a != b)))
    with tf.Graph().as_default():
        pair = [tf.SparseTensor(np.arange(len(x))[:, None], np.int32(x), [70]) for x in (first, second)]
        assert tf.Session().run(tf.edit_distance(*pair, normalize=False)) == row[-1]


def test_a_batch_of_unknown_rank_is_not_flipped_along_the_wrong_axis():
    images = tf.placeholder(tf.float32)
    with pytest.raises(tf.errors.InvalidArgumentError, match="flip_left_right"):
        tf.Session().run(tf.image.flip_left_right(images), {images: np.ones((2, 3, 3, 1))})
