"""Dask clusters for tests: real processes, started from the command line, on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

from support.rscript import ROOT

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
