"""Dask clusters for tests, on loopback, and comparing their runs with those of one process."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager

import numpy as np

import distributed
import rtensor as tf
from rtensor.distributed import _hosting
from support.rscript import ROOT

ALONE = tf.ConfigProto(allow_soft_placement=True)
QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def eventually(condition, seconds=120):
    """The first true result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


@contextmanager
def python(*arguments, **options):
    """A process that is gone after the block."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "DASK_LOGGING__DISTRIBUTED": "critical"}
    with subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class CommandLineCluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self._file = folder, folder / "scheduler.json"

    def start(self, worker_count):
        self._dask("scheduler", "--port", "0", "--scheduler-file", self._file)
        for _ in range(worker_count):
            self.add_worker()
        eventually(lambda: self._file.exists() and self._file.read_text().endswith("}"))
        self.address = json.loads(self._file.read_text())["address"]
        self.target = self.address.replace("tcp://", "dask://")

    def _dask(self, *arguments):
        return self.enter_context(python("-m", "dask", *arguments, *QUIET, cwd=self.folder))

    def add_worker(self):
        options = ["--no-nanny", "--nthreads", "1", "--memory-limit", "0", "--local-directory", self.folder]
        return self._dask("worker", "--scheduler-file", self._file, *options)


@contextmanager
def workers_in_this_process(states):
    """The address of a cluster that starts at once, and talks over sockets like any other.

    `states` has each worker's name, and what its sessions share as those of a server do, if anything.
    """
    with closing(_hosting.Nodes(distributed.Security())) as nodes:
        address = nodes.scheduler(_hosting.LOOPBACK, 0).address
        for name, state in states.items():
            nodes.worker(address, _hosting.LOOPBACK, 0, name, state)
        yield address


def history(target, fetches, feed=None, steps=3):
    """The results of some runs, and then the variables."""
    with tf.Session(target, config=ALONE) as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        return [[session.run(fetches, feed) for _ in range(steps)], session.run(tf.global_variables())]


def assert_close(found, expected):
    tf.nest.assert_same_structure(found, expected)
    for mine, theirs in zip(tf.nest.flatten(found), tf.nest.flatten(expected), strict=True):
        assert type(mine) is type(theirs)
        if np.asarray(theirs).dtype.kind == "f":
            np.testing.assert_allclose(mine, theirs, rtol=1e-5, atol=1e-5, strict=True)
        else:
            np.testing.assert_array_equal(mine, theirs, strict=True)
