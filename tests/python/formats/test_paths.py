"""Every kind of file under an awkward path, and saves over files that are open, which Windows does not allow."""

import os
import sys
import threading

import numpy as np
import pytest

import rtensor as tf
from rtensor._formats import durable
from rtensor.train import checkpoints
from support import file_kinds
from support.platforms import IS_WINDOWS
from support.rscript import launch, printed

AWKWARD = "new données 模型 [1]"


@pytest.fixture
def weight():
    return tf.Variable(1, name="weight")


@pytest.fixture
def save(weight, tmp_path):
    """Saves a number."""
    session, saver = tf.Session(), tf.train.Saver(max_to_keep=1)

    def save(number, step=None):
        weight.load(number, session)
        return saver.save(session, tmp_path / "model", step)

    return save


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(durable, "PATIENCE_SECONDS", 0.05)


def test_every_kind_of_file_is_the_same_in_an_awkward_folder(tmp_path):
    def written(folder):
        folder.mkdir()
        with tf.Graph().as_default():
            file_kinds.write(folder)
        readers = {path: file_kinds.reader_of(path) for path in folder.rglob("*") if path.is_file()}
        return {path.relative_to(folder): read(path) for path, read in readers.items() if read}

    assert written(tmp_path / AWKWARD) == written(tmp_path / "plain")


@pytest.mark.parametrize("spell", [str, os.fsencode, lambda path: path.as_posix()], ids=["str", "bytes", "slashes"])
def test_ops_read_and_write_in_an_awkward_folder(tmp_path, spell):
    folder, session = tmp_path / "new données 模型", tf.Session()
    session.run(tf.write_file(path := spell(folder / "row.txt"), "é\n"))
    matches = tf.data.Dataset.list_files(spell(folder / "*.txt")).flat_map(tf.data.TextLineDataset)
    found = session.run([tf.read_file(path), matches.make_one_shot_iterator().get_next()])
    assert found == ["é\n".encode(), "é".encode()]
    assert [os.path.basename(match) for match in tf.gfile.Glob(spell(folder / "*"))] == ["row.txt"]


def test_a_file_address_may_hold_a_drive(tmp_path):
    assert tf.gfile.IsDirectory("file:///" + tmp_path.as_posix().lstrip("/"))


def test_keras_saves_and_logs_in_an_awkward_folder(tmp_path):
    (folder := tmp_path / AWKWARD).mkdir()
    model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=[2])])
    model.save(folder / "模型.h5")
    np.testing.assert_equal(
        tf.keras.models.load_model(folder / "模型.h5", compile=False).get_weights(), model.get_weights()
    )
    logger = tf.keras.callbacks.CSVLogger(folder / "log.csv")
    logger.on_train_begin()
    logger.on_epoch_end(0, {"損失": 0.5})
    assert (folder / "log.csv").read_bytes() == "epoch,損失\r\n0,0.5\r\n".encode()


def test_a_command_escapes_what_its_output_cannot_encode(tmp_path):
    (tmp_path / "模.py").touch()
    command = [sys.executable, "-m", "rtensor", "check", "模.py"]
    assert printed(launch(command, tmp_path, PYTHONIOENCODING="cp1252")) == ["\\u6a21.py: nothing is missing"]


@pytest.mark.parametrize("names", [("run/Best", "run/best"), ("Run/m", "run/m"), ("run/\u00e9", "run/e\u0301")])
def test_names_that_a_file_system_may_take_for_one_do_not_cost_the_newest_checkpoint(tmp_path, weight, names):
    session, saver = tf.Session(), tf.train.Saver(max_to_keep=1)
    for number, name in enumerate(names):
        weight.load(number, session)
        saver.save(session, tmp_path / name)
    assert tf.train.load_variable(tmp_path / name, "weight") == 1
    saver.save(session, tmp_path / name, 2)
    assert len(list(tmp_path.glob("*/*.*"))) == 3


@pytest.mark.skipif(not IS_WINDOWS, reason="other systems have no drives")
def test_a_state_file_may_name_a_checkpoint_on_another_drive():
    assert checkpoints.relative_prefix(r"D:\run\model", r"E:\logs") == r"D:\run\model"


FILES = ["checkpoint", "model.index", "model.data-00000-of-00001", "model.meta"]


@pytest.mark.parametrize("name", FILES)
def test_a_save_outlasts_a_reader(tmp_path, save, name):
    save(1)
    with open(tmp_path / name, "rb") as file:
        threading.Timer(0.2, file.close).start()
        save(2)
    assert (tf.train.load_variable(tmp_path, "weight"), set(os.listdir(tmp_path))) == (2, set(FILES))


@pytest.mark.skipif(not IS_WINDOWS, reason="other systems replace an open file")
@pytest.mark.parametrize("name", FILES)
def test_a_file_that_stays_open_is_named_and_nothing_is_lost(tmp_path, save, impatient, name):
    save(1)
    with open(tmp_path / name, "rb"), pytest.raises(tf.errors.PermissionDeniedError, match=f"close it there.*{name}"):
        save(2)
    assert tf.train.load_variable(tmp_path, "weight") in (1, 2)
    save(3)
    assert (tf.train.load_variable(tmp_path, "weight"), set(os.listdir(tmp_path))) == (3, set(FILES))


@pytest.mark.parametrize("keeper", ["Saver", "CheckpointManager"])
def test_an_old_checkpoint_that_is_open_does_not_stop_training(tmp_path, weight, save, impatient, keeper):
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(weight=weight), tmp_path, max_to_keep=1)
    write = manager.save if keeper == "CheckpointManager" else lambda step: save(step, step)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        with open(write(1) + ".index", "rb"):
            assert write(2) == tf.train.latest_checkpoint(tmp_path)
