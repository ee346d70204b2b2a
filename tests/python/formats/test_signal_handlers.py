"""A signal handler may save or write a summary at any moment of another save or summary."""

import contextlib
import itertools
import linecache
import os
import signal
import sys
import threading
from pathlib import Path

import pytest

import rtensor as tf
from rtensor._formats import durable
from rtensor.summary import FileWriterCache
from support.platforms import needs

PACKAGE = Path(tf.__file__).parent
WRITERS = tuple(str(PACKAGE / name) for name in [
    "_formats/durable", "_formats/records/events", "_formats/checkpoints/turns", "summary/_writer",
    "train/object_checkpoints", "train/overlapping_saves", "train/retention", "train/saver",
])  # fmt: skip
assert all(os.path.isfile(f"{writer}.py") for writer in WRITERS)


@pytest.fixture(autouse=True)
def on_signal(monkeypatch):
    """Sets the handler of SIGTERM."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    before = signal.getsignal(signal.SIGTERM)
    yield lambda handler: signal.signal(signal.SIGTERM, lambda *_: handler())
    signal.signal(signal.SIGTERM, before)


def signalled_at(moment, action, is_counted):
    """Run `action` with a signal at this counted event in the `WRITERS`. False if there are fewer."""
    calls = itertools.count(1)

    def trace(frame, event, argument):
        if not frame.f_code.co_filename.startswith(WRITERS):
            return None
        if is_counted(frame, event) and next(calls) == moment:
            signal.raise_signal(signal.SIGTERM)
        return trace

    sys.settrace(trace)
    try:
        action()
    finally:
        sys.settrace(None)
    return next(calls) > moment


def is_step(frame, event):
    return event in ("call", "return") and not frame.f_code.co_name.startswith("<")


@pytest.fixture
def session():
    for name, device in zip("ab", ["", "/cpu:0"], strict=True):
        with tf.device(device):
            tf.Variable(7, name=name)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        yield session


def assert_whole(*prefixes):
    for prefix in prefixes:
        reader = tf.train.load_checkpoint(prefix)
        assert [reader.get_tensor(key) for key in reader.get_variable_to_shape_map() if key[0] in "ab"] == [7, 7]


def saver(**settings):
    def make(session, folder):
        saver = tf.train.Saver(**settings)
        return lambda number: saver.save(session, folder / "m", number, write_meta_graph=False)

    return make


def manager(session, folder):
    checkpoint = tf.train.Checkpoint(**{x.op.name: x for x in tf.global_variables()})
    return tf.train.CheckpointManager(checkpoint, folder, max_to_keep=1).save


@pytest.mark.parametrize("inner", [1, 2], ids=["same prefix", "another prefix"])
@pytest.mark.parametrize(
    "make",
    [saver(max_to_keep=1), saver(max_to_keep=1, sharded=True), saver(max_to_keep=1, write_version=1), manager],
    ids=["plain", "sharded", "V1", "manager"],
)
def test_a_save_at_each_step_of_a_save(tmp_path, session, on_signal, make, inner):
    save, saved = make(session, tmp_path), []

    def handler():
        saved.append(save(inner))
        assert tf.train.latest_checkpoint(tmp_path) == saved[-1]
        assert_whole(saved[-1])

    on_signal(handler)
    for moment in itertools.count(1):
        save(1)
        saved.clear()
        if not signalled_at(moment, lambda: saved.append(save(1)), is_step):
            break
        assert_whole(*tf.train.get_checkpoint_state(tmp_path).all_model_checkpoint_paths)
    assert moment > 15
    last = Path(save(3)).name
    assert {path.name.partition(".")[0] for path in tmp_path.iterdir()} == {"checkpoint", last}


@pytest.mark.parametrize("make", [saver(max_to_keep=1), saver(max_to_keep=None), manager], ids=["1", "all", "manager"])
@pytest.mark.parametrize("exits", [False, True])
@needs("signal that wakes a waiting thread")
def test_a_signal_while_the_files_are_written(tmp_path, monkeypatch, session, on_signal, make, exits):
    save, saved, rename, is_handling = make(session, tmp_path), [], durable.rename, threading.Event()
    first = save(1)

    def handler():
        is_handling.set()
        saved.append(save(2))
        if exits:
            sys.exit()

    def signal_and_rename(*paths):
        while not is_handling.is_set():
            monkeypatch.setattr(durable, "rename", rename)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
            is_handling.wait(1)  # a signal just before the main thread blocks does not wake it
        rename(*paths)

    on_signal(handler)
    monkeypatch.setattr(durable, "rename", signal_and_rename)
    with pytest.raises(SystemExit) if exits else contextlib.nullcontext():
        save(1)
    assert tf.train.latest_checkpoint(tmp_path) == saved[0]
    assert_whole(first, saved[0])


@pytest.mark.parametrize("ending", ["return", "close", "exit"])
def test_a_summary_at_each_line_of_a_summary(tmp_path, on_signal, ending):
    def add(step):
        FileWriterCache.get(folder).add_summary(tf.Summary(), step)

    def handler():
        add(2)
        if ending != "return":
            FileWriterCache.clear()
        if ending == "exit":
            sys.exit()

    on_signal(handler)
    for moment in itertools.count(1):
        folder = tmp_path / str(moment)
        with contextlib.suppress(SystemExit):
            if not signalled_at(moment, lambda: add(1), lambda frame, event: event == "line" and not is_with(frame)):
                break
        steps = {event.step for path in folder.iterdir() for event in tf.train.summary_iterator(str(path))}
        assert steps >= ({2} if ending == "exit" else {1, 2})
    FileWriterCache.clear()
    assert moment > 30


def is_with(frame):
    """A real handler never runs between the end of a `with` block and the release of its lock. A tracer does."""
    return linecache.getline(frame.f_code.co_filename, frame.f_lineno).lstrip().startswith("with ")
