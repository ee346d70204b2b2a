"""Running a script in a child process, which shares this one's standard streams."""

import contextlib
import signal
import subprocess
from collections.abc import Mapping, Sequence


def run_child(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """The exit status as a shell reports it. What an interrupt means is for the script to decide."""
    with subprocess.Popen(command, env=environment) as process:
        previous = signal.signal(signal.SIGTERM, lambda number, frame: process.send_signal(number))
        try:
            while process.returncode is None:
                with contextlib.suppress(KeyboardInterrupt):  # the terminal sends it to the child as well
                    process.wait()
        finally:
            signal.signal(signal.SIGTERM, previous)
    return process.returncode if process.returncode >= 0 else 128 - process.returncode
