"""A save that fails or is killed, at whichever step, leaves a whole checkpoint: the old one or the new one."""

import errno
import io
import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import rtensor as tf
from rtensor._formats import durable
from support.platforms import needs


class Killed(BaseException):
    """The process is gone. Every later step raises this too, so that nothing is tidied."""


class Disk:
    """Counts the steps that change the file system, and makes one of them fail."""

    def __init__(self, patch, has_links=True):
        self.steps_left, self.error, self.went_through = -1, None, False
        patch.setattr("os.fsync", lambda descriptor: None)  # a kill does not lose what is unsynced
        for name in ("fsync", "link", "mkdir", "remove", "replace", "rmdir", "unlink"):
            patch.setattr(os, name, self._guarded(getattr(os, name) if has_links or name != "link" else _no_links))
        guarded = self._guarded

        class File(io.FileIO):
            def write(self, data):
                data, write = bytes(data), super().write
                return guarded(write)(data[:1]) + guarded(write)(data[1:])

        patch.setattr(durable, "open", guarded(File), raising=False)

    def _guarded(self, step):
        def guarded(*arguments, **keywords):
            self.steps_left -= 1
            if self.error and (self.steps_left == 0 or (self.steps_left < 0 and isinstance(self.error, Killed))):
                raise self.error
            return step(*arguments, **keywords)

        return guarded

    def interrupts(self, action, step, error):
        """Run `action` with `error` at this step. False if it has fewer steps."""
        self.steps_left, self.error = step, error
        self.went_through = False
        with suppress(Killed, tf.errors.ResourceExhaustedError):
            action()
            self.went_through = True
        self.error = None
        return self.steps_left <= 0


def _no_links(source, target):
    raise OSError(errno.EPERM, "Operation not permitted")


class Model:
    """Two variables on two devices, which hold the same number in any whole checkpoint."""

    def __init__(self, folder, **settings):
        self.folder, self.session = folder, tf.Session()
        self.variables = [tf.Variable(0, name="a")]
        with tf.device("/cpu:0"):
            self.variables.append(tf.Variable(0, name="b"))
        self.saver = tf.train.Saver(max_to_keep=1, **settings)

    def start_over(self, step=None):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        self.saver.set_last_checkpoints([])
        self.save(1, step)

    def save(self, number, step=None):
        for variable in self.variables:
            variable.load(number, self.session)
        self.saver.save(self.session, self.folder / "model", step)

    def latest(self):
        self.saver.restore(self.session, tf.train.latest_checkpoint(self.folder))
        (number,) = set(self.session.run(self.variables))
        return number


@pytest.mark.parametrize("error", [Killed(), OSError(errno.ENOSPC, "No space left on device")], ids=["kill", "full"])
@pytest.mark.parametrize(("old", "new", "sharded", "has_links"), [
    pytest.param(None, None, False, True, id="same prefix"),
    pytest.param(None, None, False, False, id="same prefix, no hard links"),
    pytest.param(None, None, True, True, id="same prefix, two shards"),
    pytest.param(1, 2, False, True, id="next step"),
    pytest.param(1, 2, True, True, id="next step, two shards"),
])  # fmt: skip
def test_a_failure_at_each_step(tmp_path, monkeypatch, error, has_links, sharded, old, new):
    model, disk, outcomes = Model(tmp_path / "run", sharded=sharded), Disk(monkeypatch, has_links), set()
    for step in itertools.count(1):
        model.start_over(old)
        if not disk.interrupts(lambda: model.save(2, new), step, error):
            break
        outcomes.add((disk.went_through, model.latest()))
        model.save(3, new)
        assert model.latest() == 3
        stem = Path(tf.train.latest_checkpoint(model.folder)).name
        endings = "." if isinstance(error, Killed) else "[._]"  # nothing tells a killed save's shards from a live one's
        files = [path for path in model.folder.glob(f"{stem}{endings}*") if ".meta.tmp" not in path.name]
        assert len(files) == (4 if sharded else 3)
    assert outcomes - {(True, 2)} == {(False, 1), (False, 2)}


@pytest.mark.parametrize("sharded", [False, True], ids=["one shard", "two shards"])
@pytest.mark.parametrize("step", [None, 2], ids=["same prefix", "next step"])
def test_a_full_disk_gets_its_space_back(tmp_path, monkeypatch, sharded, step):
    model = Model(tmp_path / "run", sharded=sharded)
    model.start_over()
    before = sorted(os.listdir(model.folder))

    def open_unless_last_index(path, mode):
        if Path(path).parent == model.folder and ".index" in path:
            raise OSError(errno.ENOSPC, "No space left on device")
        return open(path, mode)

    monkeypatch.setattr(durable, "open", open_unless_last_index, raising=False)
    with pytest.raises(tf.errors.ResourceExhaustedError, match="No space left"):
        model.save(2, step)
    assert (sorted(os.listdir(model.folder)), model.latest()) == (before, 1)


def test_a_kill_at_each_step_after_a_kill_at_each_rename(tmp_path, monkeypatch):
    model, disk, states = Model(tmp_path / "run"), Disk(monkeypatch), {}
    for first in itertools.count(1):
        model.start_over()
        if not disk.interrupts(lambda: model.save(2), first, Killed()):
            break
        states.setdefault((model.latest(), *sorted(path.name for path in model.folder.glob("model*"))), first)
    assert len(states) > 6
    for (before, *_), first in states.items():
        for second in itertools.count(1):
            model.start_over()
            disk.interrupts(lambda: model.save(2), first, Killed())
            if not disk.interrupts(lambda: model.save(3), second, Killed()):
                break
            assert model.latest() in (before, 3)


def test_threads_may_save_to_one_prefix(tmp_path):
    model = Model(tmp_path / "run")
    model.start_over()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: model.saver.save(model.session, model.folder / "model"), range(12)))
    assert model.latest() == 1


SAVING_FOREVER = """
import sys
import rtensor as tf

x = tf.Variable(tf.zeros([500_000]), name="x")
step, saver, session = x.assign_add(tf.ones_like(x)).op, tf.train.Saver(), tf.Session()
session.run(x.initializer)
saver.save(session, sys.argv[1])
if sys.argv[2:]:
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
print(flush=True)
while True:
    session.run(step)
    saver.save(session, sys.argv[1])
"""


def _saving_forever(folder, *file_limit):
    command = [sys.executable, "-c", SAVING_FOREVER, folder / "model", *map(str, file_limit)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=Path(tf.__file__).parents[1])


@needs("SIGSTOP")
def test_a_real_kill_at_many_moments(tmp_path):
    """A stopped process leaves on disk what a killed one would, so one process serves for many moments."""
    with _saving_forever(tmp_path) as process:
        try:
            assert process.stdout.readline()
            for moment in range(60):
                time.sleep(moment % 7 / 1000)
                process.send_signal(signal.SIGSTOP)
                os.waitpid(process.pid, os.WUNTRACED)
                assert np.ptp(tf.train.load_variable(tmp_path, "x")) == 0
                process.send_signal(signal.SIGCONT)
        finally:
            process.kill()
    assert process.returncode == -signal.SIGKILL
    assert np.ptp(tf.train.load_variable(tmp_path, "x")) == 0


def test_another_process_reads_whole_saves_and_does_not_stop_them(tmp_path):
    with _saving_forever(tmp_path) as process:
        try:
            assert process.stdout.readline()
            seen = set()
            while len(seen) < 10 and process.poll() is None:
                (number,) = np.unique(tf.train.load_variable(tmp_path, "x"))
                seen.add(number)
        finally:
            process.kill()
        assert process.stderr.read() == b""
    assert np.ptp(tf.train.load_variable(tmp_path, "x")) == 0


@needs("limit on the size of files")
def test_a_write_that_the_system_refuses_half_way(tmp_path):
    with _saving_forever(tmp_path, 2**20) as process:
        assert b"ResourceExhaustedError: Cannot write the checkpoint" in process.communicate()[1]
    assert not tf.train.load_variable(tmp_path, "x").any()
    assert sorted(os.listdir(tmp_path)) == ["checkpoint", "model.data-00000-of-00001", "model.index", "model.meta"]


def test_saving_copies_no_variable(tmp_path):
    variable, session = tf.Variable(tf.ones([4_000_000])), tf.Session()
    saver = tf.train.Saver()
    session.run(variable.initializer)
    tracemalloc.start()
    try:
        for _ in range(2):
            saver.save(session, tmp_path / "model")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1_600_000
