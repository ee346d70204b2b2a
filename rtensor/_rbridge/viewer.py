"""The TensorBoard that R starts."""

from __future__ import annotations

import re
import subprocess
import tempfile
import time
from pathlib import Path

from rtensor._engine.core.processes import start_in_own_group

_PATIENCE_SECONDS = 60
_ADDRESS = re.compile(r"TensorBoard \S+ at http://\S+:(\d+)/")


class Viewer:
    """A TensorBoard process that is serving on `port`."""

    def __init__(self, python: str, options: dict[str, str]) -> None:
        command = [python, "-m", "tensorboard.main", *(f"--{name}={value}" for name, value in options.items())]
        # On Windows a virtual environment's Python is a launcher, whose child holds the log a moment longer.
        self._folder = tempfile.TemporaryDirectory(prefix="rtensor-", ignore_cleanup_errors=True)
        log = Path(self._folder.name, "log")  # a pipe that nobody reads would fill, and stall the server
        with log.open("wb") as output:
            self._process = start_in_own_group(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            self.port = self._await_port(log)
        except BaseException:
            self.stop()
            raise

    def _await_port(self, log: Path) -> int:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            if found := _ADDRESS.search(log.read_text("locale", "replace")):
                return int(found[1])
            time.sleep(0.05)
        raise RuntimeError(f"TensorBoard did not start. It said:\n{log.read_text('locale', 'replace')[-2000:]}")

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()
        self._folder.cleanup()
