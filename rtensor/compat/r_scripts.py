"""Running an R script that was written for the `tensorflow` package."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

_NOT_INSTALLED = 3
_PREPARE = (
    f'if (!nzchar(system.file(package = "rtensor"))) quit(status = {_NOT_INSTALLED}); '
    "rtensor:::prepare_drop_in(commandArgs(TRUE))"
)


class _SetUpError(Exception):
    """The script cannot be started."""


def run_r_script(path: str, args: list[str]) -> int:
    """Run the script under Rscript with rtensor standing in for TensorFlow, and return its exit status.

    The script gets this process's standard streams and Python. If it cannot be started, the reason goes to standard
    error and the status is 1.
    """
    with tempfile.TemporaryDirectory(prefix="rtensor-") as library:
        try:
            rscript = _find_rscript()
            variables = _prepare_drop_in(rscript, library)
        except _SetUpError as error:
            print(f"rtensor: cannot run {path}. {error}", file=sys.stderr)
            return 1
        script = os.path.join(os.curdir, path) if path.startswith("-") else path
        return _wait([rscript, script, *args], {**os.environ, **variables, "RETICULATE_PYTHON": sys.executable})


def _find_rscript() -> str:
    """The one on the path, or else the one that shares a conda environment with this Python."""
    found = shutil.which("Rscript") or shutil.which("Rscript", path=os.path.dirname(sys.executable))
    if found is None:
        raise _SetUpError("Rscript is not on the PATH. Install R 4.3 or later.")
    return found


def _prepare_drop_in(rscript: str, library: str) -> dict[str, str]:
    """Have the R package install its stand-in in `library`. Gives the variables that lead to it."""
    done = subprocess.run(
        [rscript, "-e", _PREPARE, library], stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if done.returncode == _NOT_INSTALLED:
        raise _SetUpError(
            f"The R package rtensor is not installed for {rscript}. In rtensor's source folder, run: R CMD INSTALL ."
        )
    if done.returncode:
        raise _SetUpError(f"R failed to set up the stand-in for tensorflow:\n{done.stderr.strip()}")
    lines = map(os.fsdecode, Path(library, "variables").read_bytes().splitlines())
    return dict(line.split("=", 1) for line in lines)


def _wait(command: list[str], environment: dict[str, str]) -> int:
    """The exit status as a shell reports it. What an interrupt means is for the script to decide."""
    with subprocess.Popen(command, env=environment) as process:
        previous = signal.signal(signal.SIGTERM, lambda number, frame: process.send_signal(number))
        try:
            while process.returncode is None:
                with contextlib.suppress(KeyboardInterrupt):  # the terminal sends it to R as well
                    process.wait()
        finally:
            signal.signal(signal.SIGTERM, previous)
    return process.returncode if process.returncode >= 0 else 128 - process.returncode
