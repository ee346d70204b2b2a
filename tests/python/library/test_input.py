"""Input where rtensor differs from TensorFlow: untidy and damaged files, and runs that would wait for ever."""

import gzip
import signal
import struct
import threading
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rtensor as tf
from rtensor._formats.checksums import masked_crc32c
from rtensor._formats.records import framing
from support.paths import FIXTURES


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


RECORDS = framing.frame(b"first") + framing.frame(b"second")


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
    theirs = FIXTURES / "examples.tfrecord"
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
    assert gzip.decompress((tmp_path / "records").read_bytes()) == framing.frame(b"first")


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


def png_of_16_bits(pixels, transparent=()):
    height, width, channels = pixels.shape
    chunks = [
        (b"IHDR", struct.pack(">IIBBBBB", width, height, 16, [0, 4, 2, 6][channels - 1], 0, 0, 0)),
        *[(b"tRNS", np.array(transparent, ">u2").tobytes())] * bool(transparent),
        (b"IDAT", zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels))),
        (b"IEND", b""),
    ]
    framed = (struct.pack(">I", len(x)) + kind + x + struct.pack(">I", zlib.crc32(kind + x)) for kind, x in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize(
    ("pixel", "transparent", "channels", "expected"),
    [
        ([300], (), 0, [300]),
        ([6921], [6921], 4, [6921, 6921, 6921, 0]),
        ([52416, 45891], (), 0, [52416, 45891]),
        ([52416, 45891], (), 3, [52416] * 3),
        ([57043, 20757, 55026], (), 0, [57043, 20757, 55026]),
        ([57043, 20757, 55026], (), 1, [35514]),
        ([57043, 20757, 55026], [57043, 20757, 55027], 4, [57043, 20757, 55026, 65535]),
        ([14650, 17089, 32230, 18983], (), 0, [14650, 17089, 32230, 18983]),
    ],
)
def test_a_png_of_16_bits(pixel, transparent, channels, expected):
    file = png_of_16_bits(np.tile(pixel, (2, 3, 1)), transparent)
    decoded = [tf.image.decode_png(file, channels, dtype) for dtype in (tf.uint16, tf.uint8)]
    wide, narrow, scaled = tf.Session().run([*decoded, tf.image.decode_image(file, channels, tf.float32)])
    np.testing.assert_array_equal(wide, np.tile(np.uint16(expected), (2, 3, 1)), strict=True)
    np.testing.assert_array_equal(narrow, np.uint8(wide >> 8), strict=True)
    np.testing.assert_allclose(scaled, wide / 65535, 1e-6)


def test_a_jpeg_is_widened_as_convert_image_dtype_does():
    file = tf.image.encode_jpeg(np.full((1, 1, 1), 255, np.uint8), quality=100)
    assert tf.Session().run(tf.image.decode_image(file, dtype=tf.uint16)).item() == 255 << 8


def test_zip_keeps_its_pairs_past_an_error():
    rows = tf.data.Dataset.range(4)
    pairs = tf.data.Dataset.zip((rows.map(lambda n: 6 // (n - 1)), rows)).apply(tf.data.experimental.ignore_errors())
    assert read_all(next_of(pairs)) == [(-6, 0), (6, 2), (3, 3)]


def test_a_generator_is_not_read_ahead_for_a_map():
    made = []
    rows = tf.data.Dataset.from_generator(lambda: (made.append(n) or n for n in range(1, 99)), tf.int32, ())
    element, session = next_of(rows.map(lambda n: 60 // n).take(50)), tf.Session()
    assert [session.run(element) for _ in range(4)] == [60, 30, 20, 15]
    assert made == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "function",
    [
        pytest.param(lambda v: tf.data.Dataset.range(9).map(lambda _: v * 1), id="product"),
        pytest.param(lambda v: tf.data.Dataset.range(9).map(lambda _: v), id="itself"),
        pytest.param(lambda v: tf.data.Dataset.range(9).map(lambda _: tf.size(tf.range(v))), id="as a size"),
        pytest.param(lambda v: tf.data.Dataset.range(9).map(lambda n: tf.cond(n < 9, v.value, v.value)), id="cond"),
        pytest.param(
            lambda v: tf.data.Dataset.range(1).flat_map(lambda _: tf.data.Dataset.range(9).map(lambda _: v + 0)),
            id="nested",
        ),
    ],
)
def test_an_eager_map_sees_assignments(eager, function):
    v = tf.Variable(1)
    dataset = function(v)
    v.assign(2)
    iterator = iter(dataset)
    first = next(iterator)
    v.assign(3)
    assert [int(first), int(next(iterator))] == [2, 3]


def test_a_map_sees_a_variable_on_a_gpu(gpu):
    session = tf.Session()
    with tf.device("/gpu:0"):
        v = tf.Variable(1.0)
    element = next_of(tf.data.Dataset.range(9).map(lambda n: v + tf.to_float(n)))
    session.run(v.initializer)
    first = session.run(element)
    session.run(v.assign(5.0))
    assert [first, session.run(element)] == [1, 6]


def test_a_map_does_not_copy_the_variable_that_it_looks_up():
    table = tf.Variable(tf.ones([10**6]))
    rows = tf.data.Dataset.range(9).map(lambda _: tf.gather(table, tf.random_uniform([], 0, 9, tf.int32)))
    element, session = next_of(rows), tf.Session()
    session.run(table.initializer)
    session.run(element)
    tracemalloc.start()
    assert session.run(element) == 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


def test_two_iterators_inside_one_function_have_their_own_streams():
    scale, session, others = tf.Variable(1.0), tf.Session(), []

    def pause():
        if not others:
            others.append(None)
            others[:] = [session.run(second), session.run(second)]
        return np.float32(0)

    rows = tf.data.Dataset.range(2).map(
        lambda _: scale * tf.random_normal([], seed=1) + tf.py_func(pause, [], tf.float32)
    )
    first, second = next_of(rows), next_of(rows)
    session.run(scale.initializer)
    assert [session.run(first), session.run(first)] == others
    assert others[0] != others[1]


def test_a_generator_may_wait_for_a_thread_that_uses_the_session():
    count, session = tf.Variable(0), tf.Session()
    step = count.assign_add(1)

    def generate():
        with ThreadPoolExecutor(1) as pool:
            yield pool.submit(session.run, step).result(30)
            pool.submit(session.run, iterator.initializer).result(30)
            yield 0

    iterator = tf.data.Dataset.from_generator(generate, tf.int32).make_initializable_iterator()
    element = iterator.get_next()
    session.run([count.initializer, iterator.initializer])
    assert [session.run(element) for _ in range(3)] == [1, 0, 2]


def test_a_signal_handler_cannot_spoil_the_iterator_that_it_interrupts():
    def handler(*_):
        with pytest.raises(tf.errors.FailedPreconditionError, match="while it was making one"):
            session.run(element)

    def generate():
        signal.raise_signal(signal.SIGINT)
        yield from (1, 2)

    element, session = next_of(tf.data.Dataset.from_generator(generate, tf.int32)), tf.Session()
    before = signal.signal(signal.SIGINT, handler)
    try:
        assert [session.run(element), session.run(element)] == [1, 2]
    finally:
        signal.signal(signal.SIGINT, before)


def test_each_session_gets_all_of_numpy_input_fn():
    batch = tf.estimator.inputs.numpy_input_fn(np.arange(3), batch_size=1, shuffle=False)()
    assert read_all(batch) == read_all(batch) == [0, 1, 2]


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


def test_a_run_that_times_out_leaves_the_pipeline_open():
    with tf.Graph().as_default(), tf.Session() as session:
        source = tf.FIFOQueue(5, tf.int32, [[]])
        put, batch = source.enqueue(7), tf.train.batch([source.dequeue()], 1)
        coordinator = tf.train.Coordinator()
        tf.train.start_queue_runners(session, coordinator)
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(batch, options=tf.RunOptions(timeout_in_ms=20))
        assert not coordinator.should_stop()
        session.run(put)
        assert session.run(batch).tolist() == [7]
        coordinator.request_stop()


@pytest.mark.parametrize("limits_the_session", [False, True])
def test_a_timeout_loses_no_element_that_a_runner_has_taken(limits_the_session):
    numbers, gate, joined = (tf.FIFOQueue(9, tf.int32, shapes=[()]) for _ in range(3))
    number = numbers.dequeue()
    with tf.control_dependencies([number]):
        runner = tf.train.QueueRunner(joined, [joined.enqueue(number + gate.dequeue())])
    element, opening = joined.dequeue(), gate.enqueue_many([[0, 0]])
    with tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=50 * limits_the_session)) as session:
        session.run(numbers.enqueue_many([[1, 2]]), options=(patient := tf.RunOptions(timeout_in_ms=60_000)))
        runner.create_threads(session, start=True)
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(element, options=None if limits_the_session else tf.RunOptions(timeout_in_ms=50))
        session.run(opening, options=patient)
        assert [session.run(element, options=patient) for _ in range(2)] == [1, 2]


def test_a_padded_shape_must_be_a_vector():
    rows = tf.data.Dataset.from_tensors([1, 2])
    with pytest.raises(ValueError, match=r"must be a vector, but this one has shape \(1, 1\)"):
        rows.padded_batch(2, tf.constant([[3]], tf.int64))
