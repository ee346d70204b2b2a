"""Checkpoints as files: TensorFlow's own, awkward paths, edited state files and damage."""

import logging
import os
import shutil

import cramjam
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rtensor as tf
from reference import checkpoints as reference
from reference.checkpoints import RECORDED, assert_equal, contents
from rtensor._formats.checkpoints import bundle, bundle_writer, checkpoint_state, table, v1_writer
from rtensor._formats.checkpoints.saved_tensors import SavedTensors
from support.platforms import needs

SHARD = "model.data-00000-of-00001"


@pytest.fixture
def variable():
    return tf.Variable([1.0, 2.0], name="w")


@pytest.fixture
def started(variable):
    with tf.Session() as session:
        session.run(variable.initializer)
        yield session


@pytest.mark.parametrize("writer", ["tensorflow", "rtensor"])
def test_every_dtype_is_read_and_adam_resumes(writer):
    reference.check(tf, RECORDED / writer)


@pytest.mark.parametrize("kind", ["values", "sharded"])
def test_files_are_tensorflows_byte_for_byte(tmp_path, kind):
    reference.write(tf, tmp_path / "ours")
    folders = tmp_path / "ours" / kind, RECORDED / "tensorflow" / kind
    ours, theirs = ({path.name: path.read_bytes() for path in folder.iterdir()} for folder in folders)
    assert ours == theirs


def test_partitioned_variables_are_put_together():
    reference.check_partitioned(tf, RECORDED / "partitioned")


def test_an_object_based_checkpoint_is_read_by_key_and_restored_by_name():
    path, key = RECORDED / "objects", "layer/kernel/.ATTRIBUTES/VARIABLE_VALUE"
    assert (key, [1, 2]) in tf.train.list_variables(path)
    assert tf.train.load_variable(path, key).tolist() == [[1, 2]]
    bfloat16 = tf.train.load_variable(path, "odd/.ATTRIBUTES/VARIABLE_VALUE")
    np.testing.assert_array_equal(bfloat16, np.float32([1]), strict=True)
    kernel, step, session = tf.Variable([[0.0, 0.0]], name="dense/kernel"), tf.Variable(0), tf.Session()
    tf.train.Saver({"dense/kernel": kernel, "step/.ATTRIBUTES/VARIABLE_VALUE": step}).restore(session, path)
    assert (session.run(kernel).tolist(), session.run(step)) == ([[1, 2]], 7)


@given(st.dictionaries(st.binary(max_size=6), st.binary(max_size=200), min_size=1, max_size=40))
def test_a_table_gives_back_its_entries(entries):
    assert table.decode(table.encode(entries)) == entries


def test_an_index_of_several_blocks(tmp_path):
    bundle_writer.write(str(tmp_path / "model"), {name: np.asarray(x) for name, x in reference.MANY.items()})
    assert_equal(contents(tf, tmp_path / "model"), reference.MANY)


def test_arrays_of_any_layout_are_saved_in_row_order(tmp_path):
    grid = np.arange(12.0).reshape(3, 4)
    values = {"columns": grid.T, "strided": grid[::-1, ::2], "stretched": np.broadcast_to(grid[0, 0], (5,))}
    bundle_writer.write(str(tmp_path / "model"), values)
    assert_equal(contents(tf, tmp_path / "model"), values)


@pytest.mark.parametrize("kind", [str, os.fsencode, lambda path: path], ids=["str", "bytes", "Path"])
@pytest.mark.parametrize("name", [
    "run[1]", "모델 é", "100%d {x}",
    *(pytest.param(name, marks=needs("such names")) for name in ("a*b?", 'say "no"\\\n')),
])  # fmt: skip
def test_paths_are_taken_as_they_are(tmp_path, started, variable, kind, name):
    folder, saver = tmp_path / name, tf.train.Saver(max_to_keep=1)
    first, last = (saver.save(started, kind(folder / name), step) for step in (1, 2))
    assert tf.train.latest_checkpoint(kind(folder)) == last == f"{folder / name}-2"
    files = {f"{name}-2.{suffix}" for suffix in ("index", "data-00000-of-00001", "meta")}
    assert set(os.listdir(folder)) == {"checkpoint", *files}
    assert not tf.train.checkpoint_exists(first)
    other = tf.Session()
    saver.restore(other, kind(folder / f"{name}-2"))
    assert other.run(variable).tolist() == tf.train.load_variable(kind(folder), "w").tolist() == [1, 2]


def test_removing_a_checkpoint_spares_those_that_its_name_would_match(tmp_path, started):
    saver = tf.train.Saver()
    paths = [saver.save(started, tmp_path / name) for name in ("m[1]", "m1", "m[1].x")]
    tf.train.remove_checkpoint(paths[0])
    assert [tf.train.load_variable(path, "w").size for path in paths[1:]] == [2, 2]


def test_a_path_that_is_not_utf8_is_refused_before_anything_is_written(tmp_path, started):
    with pytest.raises(ValueError, match="utf-8"):
        tf.train.Saver().save(started, os.fsencode(tmp_path) + b"/caf\xe9")
    assert os.listdir(tmp_path) == []


def test_another_spelling_of_the_newest_prefix_is_not_deleted(tmp_path, started):
    saver = tf.train.Saver(max_to_keep=1)
    saver.save(started, f"{tmp_path}/model")
    saver.save(started, f"{tmp_path}/./model")
    assert tf.train.list_variables(tmp_path) == [("w", [2])]


def test_a_lone_path_is_a_list_of_one(tmp_path, started):
    path, heir = tf.train.Saver().save(started, tmp_path / "model"), tf.train.Saver()
    heir.recover_last_checkpoints(path)
    assert heir.last_checkpoints == [path]


def test_a_prefix_may_end_in_a_slash(tmp_path, monkeypatch, started):
    monkeypatch.chdir(tmp_path)
    tf.train.Saver().save(started, "model/")
    assert tf.train.list_variables("model") == [("w", [2])]
    (tmp_path / "model" / "checkpoint").write_text('model_checkpoint_path: "."')  # as TensorFlow records it
    assert tf.train.latest_checkpoint("model") == "model" + os.sep


def test_one_checkpoint_is_kept_for_each_interval(tmp_path, monkeypatch, started):
    minute = 0
    monkeypatch.setattr("time.time", lambda: 60.0 * minute)
    saver = tf.train.Saver(max_to_keep=1, keep_checkpoint_every_n_hours=1)
    for minute in range(25, 225, 25):
        saver.save(started, tmp_path / "m", minute)
    assert {path.stem for path in tmp_path.glob("*.index")} == {"m-75", "m-125", "m-200"}


def test_restoring_is_logged(tmp_path, started, caplog):
    saver = tf.train.Saver()
    with caplog.at_level(logging.INFO, "tensorflow"):
        saver.restore(started, path := saver.save(started, tmp_path / "model"))
    assert caplog.record_tuples == [("tensorflow", logging.INFO, f"Restoring parameters from {path}")]


@pytest.mark.parametrize(("settings", "kind"), [
    ({"write_version": 1, "sharded": True}, NotImplementedError),
    ({"builder": object()}, NotImplementedError),
    ({"max_to_keep": -1}, ValueError),
])  # fmt: skip
def test_settings_that_cannot_be_honoured(variable, settings, kind):
    with pytest.raises(kind, match=next(iter(settings))):
        tf.train.Saver(**settings)


def test_a_tensor_cannot_take_the_name_of_the_header(tmp_path, started, variable):
    with pytest.raises(tf.errors.InvalidArgumentError, match="Cannot save a tensor as ''"):
        tf.train.Saver({"": variable}).save(started, tmp_path / "model")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RECORDED / "tensorflow" / "values", tmp_path / "copy")


@pytest.mark.parametrize("text", [
    '\ufeffmodel_checkpoint_path: "model"\r\nall_model_checkpoint_paths: "model"\r\n',
    "# the best one\n\n\tmodel_checkpoint_path :'model'",
    'model_checkpoint_path: "worse"\rmodel_checkpoint_path: "model"\r',
    'model_checkpoint_path: "/home/élise/run/model"',
    r'model_checkpoint_path: "C:\\Users\\me\\model"',
    r'model_checkpoint_path: ".\\model"',
])  # fmt: skip
def test_edited_and_moved_state_files(folder, text):
    (folder / "checkpoint").write_bytes(text.encode())
    assert os.path.normpath(tf.train.latest_checkpoint(folder)) == str(folder / "model")


def test_a_recorded_path_that_exists_is_preferred(folder):
    original = str(RECORDED / "tensorflow" / "values" / "model")
    tf.train.update_checkpoint_state(folder, original)
    assert tf.train.latest_checkpoint(folder) == original


@pytest.mark.parametrize(("data", "cause"), [
    pytest.param(b'\nmodel_checkpoint_path: "mod', "2:", id="cut short"),
    pytest.param(b"model_checkpoint_path: model", "Expected string", id="no quotes"),
    pytest.param('model_checkpoint_path: "model"'.encode("utf-16"), "utf-8", id="UTF-16"),
    pytest.param(rb'model_checkpoint_path: "C:\Users\model"', "backslash", id="lone backslashes"),
    pytest.param(b" " * (checkpoint_state.SIZE_LIMIT + 1), "16 MiB", id="too large"),
])  # fmt: skip
def test_an_unreadable_state_file_is_not_taken_for_a_fresh_start(folder, data, cause):
    (folder / "checkpoint").write_bytes(data)
    with pytest.raises(tf.errors.DataLossError, match=cause):
        tf.train.latest_checkpoint(folder)


@pytest.mark.parametrize("name", ["model.index", SHARD])
def test_no_changed_byte_or_cut_gives_a_wrong_value(tmp_path, name):
    values = {"n": np.arange(3.0), "s": np.array([b"ab", b""], object)}
    bundle_writer.write(str(tmp_path / "model"), values)
    good, harmless = (tmp_path / name).read_bytes(), 0
    for at in range(len(good)):
        for data in (good[:at], good[:at] + bytes([good[at] ^ 0x81]) + good[at + 1 :]):
            (tmp_path / name).write_bytes(data)
            try:
                assert_equal(contents(tf, tmp_path / "model"), values)
                harmless += 1
            except tf.errors.DataLossError:
                pass
    assert harmless <= (0 if name == SHARD else 53)  # the footer's padding, and the empty block of filters


def _set_shape(entry, *sizes):
    entry.shape.CopyFrom(type(entry.shape)(dim=[{"size": size} for size in sizes]))


@pytest.mark.parametrize(("source", "name", "change", "cause"), [
    ("tensorflow/values", "int8", lambda entry: _set_shape(entry, 2**40), "are not"),
    ("tensorflow/values", "int8", lambda entry: _set_shape(entry, -2, -3), "no array"),
    ("tensorflow/values", "int8", lambda entry: _set_shape(entry, 6, *[1] * 64), "rank"),
    ("tensorflow/values", "int8", lambda entry: setattr(entry, "size", 2**50), "cut short"),
    ("tensorflow/values", "int8", lambda entry: setattr(entry, "offset", -1), "cut short"),
    ("tensorflow/values", "empty", lambda entry: _set_shape(entry, 0, 2**62, 2**62), "no array"),
    ("tensorflow/values", "strings/matrix", lambda entry: _set_shape(entry, 2**40), "no end"),
    ("partitioned", "columns", lambda entry: entry.slices.pop(), "do not add up"),
    ("partitioned", "columns", lambda entry: _set_shape(entry, 2, 4), "outside"),
    ("partitioned", "columns", lambda entry: setattr(entry.slices[1].extent[1], "start", 2), "missing"),
    ("partitioned", "rows", lambda entry: entry.slices[1].CopyFrom(entry.slices[0]), "overlap"),
])  # fmt: skip
def test_an_entry_that_contradicts_the_files(tmp_path, source, name, change, cause):
    index = shutil.copytree(RECORDED / source, tmp_path / "copy") / "model.index"
    records = table.decode(index.read_bytes())
    change(entry := bundle.Entry.FromString(records[name.encode()]))
    index.write_bytes(table.encode(records | {name.encode(): entry.SerializeToString()}))
    with pytest.raises(tf.errors.DataLossError, match=cause):
        tf.train.load_variable(index.parent, name)


def _recompress(path, compress, kind=b"\1"):
    """Rewrite a table with each of its entries in a block of its own, and every block compressed."""
    written = bytearray()

    def append(entries):
        block = bytes(compress(table._block(entries, 1)))
        location = table.varint(len(written)) + table.varint(len(block))
        written.extend(block + kind + table._checksum(block, kind))
        return location

    index = [(entry[0], append([entry])) for entry in table.decode(path.read_bytes()).items()]
    footer = (append([]) + append(index)).ljust(40, b"\0") + path.read_bytes()[-8:]
    path.write_bytes(written + footer)


@pytest.mark.parametrize(("version", "name"), [(2, "model.index"), (1, "model")])
def test_snappy_blocks(tmp_path, version, name):
    values, session = {"w" * 99: np.ones(5000, np.float32), "n": np.arange(3)}, tf.Session()
    saver = tf.train.Saver({key: tf.Variable(value) for key, value in values.items()}, write_version=version)
    session.run(tf.global_variables_initializer())
    saver.save(session, tmp_path / "model")
    _recompress(tmp_path / name, cramjam.snappy.compress_raw)
    assert_equal(contents(tf, tmp_path / "model"), values)


@pytest.mark.parametrize(("compress", "kind", "complaint"), [
    (lambda block: table.varint(2**31) + block, b"\1", "is damaged: .* a size that it cannot have"),
    (lambda block: cramjam.snappy.compress_raw(block).read()[:-1], b"\1", "is damaged: .* decompressed"),
    (lambda block: cramjam.snappy.compress_raw(block + bytes(2000)), b"\1", "cannot be read: .* over the limit"),
    (bytes, b"\2", "cannot be read: .* compression 2"),
])  # fmt: skip
def test_compressed_blocks_that_are_refused(folder, monkeypatch, compress, kind, complaint):
    _recompress(folder / "model.index", compress, kind)
    monkeypatch.setattr(table, "SIZE_LIMIT", 1500)
    with pytest.raises(tf.errors.DataLossError, match=complaint):
        tf.train.list_variables(folder)


@pytest.mark.parametrize("version", [1, 2])
def test_a_prefix_that_is_overwritten_while_it_is_read(tmp_path, monkeypatch, version):
    pair, session, prefix = [tf.Variable(1, name=name) for name in "ab"], tf.Session(), str(tmp_path / "model")
    saver, read, numbers = tf.train.Saver(write_version=version), SavedTensors.read, [3, 2]
    session.run(tf.global_variables_initializer())
    saver.save(session, prefix)
    early = tf.train.NewCheckpointReader(prefix)

    def read_and_overwrite(reader, *what):
        value = read(reader, *what)
        if numbers:
            write = bundle_writer.write if version == 2 else v1_writer.write
            write(prefix, dict.fromkeys("ab", np.array(numbers.pop(), np.int32)), [])
        return value

    monkeypatch.setattr(SavedTensors, "read", read_and_overwrite)
    saver.restore(session, prefix)
    assert session.run(pair) == [3, 3]
    with pytest.raises(tf.errors.DataLossError, match="cannot be read: the checkpoint was overwritten"):
        early.get_tensor("a")


def test_a_graph_that_no_file_can_hold_fails_the_save_but_keeps_the_values(tmp_path, monkeypatch, started):
    saver = tf.train.Saver()
    saver.save(started, tmp_path / "model")
    saver.save(started, tmp_path / "other")
    tf.constant(np.arange(1000))
    monkeypatch.setattr("rtensor._formats.graphs.exporter.SIZE_LIMIT", 4000)
    with pytest.raises(ValueError, match=r"is saved, but not its graph.*2GB.*write_meta_graph=False"):
        saver.save(started, tmp_path / "model")
    assert tf.train.latest_checkpoint(tmp_path) == str(tmp_path / "model")
    assert tf.train.load_variable(tmp_path, "w").tolist() == [1, 2]
    assert not (tmp_path / "model.meta").exists()


def test_limits_of_the_index(folder):
    index = folder / "model.index"
    index.write_bytes(table.encode({b"k" * (table.KEY_LIMIT + 1): b""}))
    with pytest.raises(tf.errors.DataLossError, match=r"cannot be read: .* 64 KiB"):
        tf.train.list_variables(folder)
    os.truncate(index, table.SIZE_LIMIT + 1)
    with pytest.raises(tf.errors.DataLossError, match=r"cannot be read: .* 256 MiB"):
        tf.train.list_variables(folder)


@pytest.mark.parametrize(("last", "harm", "kind"), [
    ({}, None, tf.errors.NotFoundError),
    ({"z": np.float32([7, 8])}, None, tf.errors.InvalidArgumentError),
    ({"z": np.int32([7])}, None, tf.errors.InvalidArgumentError),
    ({"z": np.float32([7])}, lambda shard: os.truncate(shard, 10), tf.errors.DataLossError),
    ({"z": np.float32([7])}, os.remove, tf.errors.NotFoundError),
])  # fmt: skip
@pytest.mark.parametrize("sharded", [False, True])
def test_a_failed_restore_changes_no_variable(tmp_path, variable, session, sharded, last, harm, kind):
    with tf.device("/cpu:0"):
        z = tf.Variable([3.0], name="z")
    session.run(tf.global_variables_initializer())
    bundle_writer.write(str(tmp_path / "model"), {"w": np.float32([5, 6]), **last})
    if harm:
        harm(tmp_path / SHARD)
    with pytest.raises(kind, match=r"\b(z|w from)\b"):
        tf.train.Saver(sharded=sharded).restore(session, tmp_path / "model")
    assert [value.tolist() for value in session.run([variable, z])] == [[1, 2], [3]]
