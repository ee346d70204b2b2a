"""Event files and GraphDefs on disk: what TensorBoard's own reader sees, and what happens when things go wrong.

To write the fixtures again, run `PYTHONPATH=.:tests/python python tests/python/formats/test_event_files.py`.
"""

import io
import shutil
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.compat.proto import config_pb2, meta_graph_pb2, summary_pb2

import rtensor as tf
from reference import harness
from rtensor._formats.checksums import masked_crc32c
from rtensor._formats.records import framing
from support.paths import FIXTURES
from support.platforms import IS_WINDOWS, needs

FOLDER = FIXTURES / "tensorboard"


def log_a_short_run(folder):
    x = tf.placeholder(tf.float32, [None], "x")
    tf.summary.scalar("total", tf.reduce_sum(x))
    tf.summary.histogram("spread", x)
    tf.summary.image("picture", tf.reshape(x, [1, 1, -1, 1]))
    tf.summary.audio("sound", x[None] / 8, 8000)
    tf.summary.text("note", tf.constant("*hello*"))
    merged = tf.summary.merge_all()
    with tf.Session() as session, tf.summary.FileWriter(folder, session.graph) as writer:
        for step in range(3):
            writer.add_summary(session.run(merged, {x: [step, 1, 2]}), 10 * step)
    return only_file(folder)


def only_file(folder):
    [path] = Path(folder).iterdir()
    return path


def number(value, tag="n"):
    return tf.Summary(value=[tf.Summary.Value(tag=tag, simple_value=value)])


def steps_in(path):
    return [event.step for event in tf.train.summary_iterator(path) if event.HasField("summary")]


@contextmanager
def files_limited_to(size):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("source", ["fresh", "fixture"])
def test_tensorboard_reads_every_kind(tier, tmp_path, source):
    log = EventAccumulator(str(log_a_short_run(tmp_path) if source == "fresh" else FOLDER / "events.tfevents"))
    log.Reload()
    assert [(point.step, point.value) for point in log.Scalars("total")] == [(0, 3), (10, 4), (20, 5)]
    spread = log.Histograms("spread")[-1].histogram_value
    assert (spread.min, spread.max, spread.sum_squares, [n for n in spread.bucket if n]) == (1, 2, 9, [1, 2])
    assert [(image.width, image.height) for image in log.Images("picture/image/0")] == [(3, 1)] * 3
    assert log.Audio("sound/audio/0")[-1].length_frames == 3
    assert log.Tensors("note")[-1].tensor_proto.string_val == [b"*hello*"]
    assert log.SummaryMetadata("note").plugin_data.plugin_name == "text"
    x = log.Graph().node[0]
    assert (x.name, [dim.size for dim in x.attr["_output_shapes"].list.shape[0].dim]) == ("x", [-1])


def test_the_fixtures_are_what_we_write(tmp_path):
    def timeless(path):
        events = list(tf.train.summary_iterator(path))
        graph = tf.GraphDef.FromString(events.pop(1).graph_def)
        for event in events:
            event.ClearField("wall_time")
            for value in event.summary.value:
                if value.HasField("image"):
                    value.image.ClearField("encoded_image_string")  # builds of zlib differ
        return graph, events

    assert timeless(log_a_short_run(tmp_path)) == timeless(FOLDER / "events.tfevents")
    text = Path(tf.train.write_graph(tf.get_default_graph(), tmp_path, "graph.pbtxt")).read_text()
    binary = Path(tf.train.write_graph(tf.Session().graph_def, tmp_path, "graph.pb", as_text=False)).read_bytes()
    kept = tf.GraphDef.FromString((FOLDER / "graph.pb").read_bytes())
    assert text_format.Parse(text, tf.GraphDef()) == tf.GraphDef.FromString(binary) == kept


@pytest.mark.parametrize(("ending", "status"), [("pass", 0), ("os.kill(os.getpid(), 9)", 9 if IS_WINDOWS else -9)])
def test_a_script_need_not_close_its_writer(tmp_path, ending, status):
    script = f"""
import os, sys
import rtensor as tf
writer = tf.summary.FileWriter(sys.argv[1])
for step in range(25):
    writer.add_summary(b"", step)
{ending}
"""
    command = [sys.executable, "-W", "error", "-c", script, tmp_path]
    result = subprocess.run(command, cwd=Path(tf.__file__).parents[1], capture_output=True, check=False)
    assert (result.returncode, result.stderr) == (status, b"")
    assert steps_in(only_file(tmp_path)) == list(range(25))


def test_writers_that_start_together_get_files_of_their_own(tmp_path):
    for step in range(3):
        tf.summary.FileWriter(tmp_path).add_summary(number(1), step)
    assert [steps_in(path) for path in sorted(tmp_path.iterdir())] == [[0], [1], [2]]


def test_a_reopened_writer_starts_a_file_that_stands_alone(tmp_path):
    note = tf.Session().run(tf.summary.text("note", "words"))
    with tf.summary.FileWriter(tmp_path) as writer:
        writer.add_summary(note, 1)
        writer.reopen()
        writer.close()
        writer.add_summary(note, 2)
        writer.reopen()
        writer.add_summary(note, 3)
    first, second = sorted(tmp_path.iterdir())
    assert (steps_in(first), steps_in(second)) == ([1, 2], [3])
    assert EventAccumulator(str(second)).Reload().SummaryMetadata("note").plugin_data.plugin_name == "text"


def test_an_estimator_logs_anew_after_its_folder_is_deleted(tmp_path):
    def model(features, mode):
        step = tf.assign_add(tf.train.get_global_step(), 1)
        return tf.estimator.EstimatorSpec(mode, loss=features, train_op=step)

    def inputs():
        return tf.constant(loss)

    for loss in (1.0, 2.0):
        estimator = tf.estimator.Estimator(model, folder := tmp_path / "model")
        estimator.train(inputs, steps=1).evaluate(inputs, steps=1)
        for logs in (folder, folder / "eval"):
            log = EventAccumulator(str(logs)).Reload()
            assert [point.value for point in log.Scalars("loss")] == [loss]
            assert log.Graph().node
        shutil.rmtree(folder)


def test_a_cached_writer_outlasts_its_folder(tmp_path):
    writer = tf.summary.FileWriterCache.get(folder := tmp_path / "logs")
    shutil.rmtree(folder)
    writer.add_summary(number(1), 7)
    version, event = tf.train.summary_iterator(only_file(folder))
    assert (version.file_version, event.step) == ("brain.Event:2", 7)


def test_threads_share_a_writer(tmp_path):
    with tf.summary.FileWriter(tmp_path) as writer, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda step: writer.add_summary(number(step), step), range(400)))
    assert sorted(steps_in(only_file(tmp_path))) == list(range(400))


@pytest.mark.parametrize(
    "convert",
    [
        pytest.param(bytes.decode, id="str"),
        pytest.param(bytearray, id="bytearray"),
        pytest.param(lambda data: np.frombuffer(data, np.uint8), id="uint8"),
        pytest.param(lambda data: np.array(data, object), id="string array"),
        pytest.param(summary_pb2.Summary.FromString, id="TensorBoard's class"),
    ],
)
def test_a_summary_arrives_in_any_form(tmp_path, convert):
    summary = number(2, "é")
    tf.summary.FileWriter(tmp_path).add_summary(convert(summary.SerializeToString()))
    assert list(tf.train.summary_iterator(only_file(tmp_path)))[-1].summary == summary


def test_messages_of_other_libraries_are_stored(tmp_path):
    run = config_pb2.RunMetadata(step_stats={"dev_stats": [{"device": "cpu"}]})
    meta = meta_graph_pb2.MetaGraphDef(graph_def={"node": [{"name": "n"}]})
    with tf.summary.FileWriter(tmp_path) as writer:
        writer.add_meta_graph(meta)
        writer.add_run_metadata(run, "first")
        with pytest.raises(ValueError, match="'first' was already used"):
            writer.add_run_metadata(run, "first")
    log = EventAccumulator(str(tmp_path)).Reload()
    assert (log.MetaGraph(), log.RunMetadata("first")) == (meta, run)


def test_mistakes_are_named_and_write_nothing(tmp_path):
    with pytest.raises(TypeError, match=r"session\.graph"):
        tf.summary.FileWriter(tmp_path, tf.Session())
    with pytest.raises(NotImplementedError, match="session"):
        tf.summary.FileWriter(tmp_path, session=tf.Session())
    writer = tf.summary.FileWriter(tmp_path)
    with pytest.raises(TypeError, match=r"session\.run"):
        writer.add_summary(tf.summary.scalar("s", 1))
    with pytest.raises(ValueError, match="global_step must be one finite number"):
        writer.add_summary(number(1), [1, 2])
    assert steps_in(only_file(tmp_path)) == []
    not_a_folder = tf.errors.NotFoundError if IS_WINDOWS else tf.errors.FailedPreconditionError
    with pytest.raises(not_a_folder, match=r"Cannot start an event file in .*inside"):
        tf.summary.FileWriter(only_file(tmp_path) / "inside")
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        next(tf.train.summary_iterator(tmp_path / "absent"))


@needs("limit on the size of files")
def test_a_full_disk_costs_only_the_event_that_did_not_fit(tmp_path):
    with tf.summary.FileWriter(tmp_path) as writer:
        writer.add_summary(number(1), 1)
        with files_limited_to(only_file(tmp_path).stat().st_size + 10), pytest.raises(tf.errors.ResourceExhaustedError):
            writer.add_summary(number(2), 2)
        writer.add_summary(number(3), 3)
    assert steps_in(only_file(tmp_path)) == [1, 3]


@needs("limit on the size of files")
def test_a_failed_write_graph_leaves_the_earlier_file(tmp_path):
    before = Path(tf.train.write_graph(tf.Graph(), tmp_path, "graph")).read_bytes()
    with files_limited_to(100), pytest.raises(tf.errors.ResourceExhaustedError):
        tf.train.write_graph(tf.range(3).graph, tmp_path, "graph")
    assert only_file(tmp_path).read_bytes() == before


def test_any_changed_byte_or_cut_is_noticed():
    first, second = framing.frame(b"first"), framing.frame(b"second")
    cut = [second[:size] for size in range(1, len(second))]
    changed = [second[:at] + bytes([second[at] ^ 1]) + second[at + 1 :] for at in range(len(second))]
    for fault, tails in (("truncated", cut), ("corrupted", changed)):
        for tail in tails:
            reader = framing.read_records(io.BytesIO(first + tail), "file")
            assert next(reader) == b"first"
            with pytest.raises(tf.errors.DataLossError, match=f"{fault} record at {len(first)} in 'file'"):
                next(reader)


@pytest.mark.parametrize(
    ("contents", "complaint"),
    [
        (struct.pack("<QI", 2**31, masked_crc32c(struct.pack("<Q", 2**31))), "the limit is 2,147,483,647"),
        (framing.frame(b"\xff"), "Record 0 .* is not an Event"),
    ],
    ids=["too long", "not an event"],
)
def test_records_with_good_checksums_can_still_be_refused(tmp_path, contents, complaint):
    (tmp_path / "events").write_bytes(contents)
    with pytest.raises(tf.errors.DataLossError, match=complaint):
        list(tf.train.summary_iterator(tmp_path / "events"))


def test_eager_summaries_are_values_and_have_no_writer(eager, tmp_path):
    for _ in range(2):
        assert tf.Summary.FromString(tf.summary.scalar("a b", 2.0).numpy()) == number(2, "a_b")
    assert tf.get_default_graph().collections == []
    for call in (tf.summary.merge_all, lambda: tf.summary.merge([b""]), lambda: tf.summary.FileWriter(tmp_path)):
        with pytest.raises(RuntimeError, match="not compatible with eager execution"):
            call()


@pytest.mark.parametrize("table", harness.tables("ops"))
def test_the_attrs_of_every_op_fit_a_graph_def(table):
    """`reference/check_graphs.py` goes further, and has TensorFlow run them."""
    for row in harness.cases_of(table):
        harness.attempt(harness.build, tf, row, "nothing")
    graph = tf.get_default_graph()
    nodes = tf.GraphDef.FromString(graph.as_graph_def(add_shapes=True).SerializeToString()).node
    assert [(node.name, node.op) for node in nodes] == [(op.name, op.type) for op in graph.get_operations()]


def test_a_graph_too_large_for_the_format_is_refused():
    megabyte = tf.Session().run(tf.constant(b"x" * 2**20))
    for _ in range(2**11):
        tf.constant(np.array(megabyte, object))  # they share the one string
    with pytest.raises(ValueError, match="larger than 2GB"):
        tf.get_default_graph().as_graph_def()


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        (FOLDER / "events.tfevents").write_bytes(log_a_short_run(scratch).read_bytes())
    tf.train.write_graph(tf.get_default_graph(), FOLDER, "graph.pb", as_text=False)


def test_the_projector_finds_its_configuration(tmp_path):
    projector = tf.contrib.tensorboard.plugins.projector
    config = projector.ProjectorConfig()
    config.embeddings.add(tensor_name="words:0").sprite.single_image_dim.append(28)
    with tf.summary.FileWriter(tmp_path) as writer:
        projector.visualize_embeddings(writer, config)
    words = (tmp_path / "projector_config.pbtxt").read_text().split()
    assert " ".join(words) == 'embeddings { tensor_name: "words:0" sprite { single_image_dim: 28 } }'
