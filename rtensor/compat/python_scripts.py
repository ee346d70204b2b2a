"""Running a Python script that was written for TensorFlow."""

import os
import sys
from pathlib import Path

from rtensor.compat.children import run_child


def run_python_script(path: str, args: list[str]) -> int:
    """Run the script in a Python of its own, and return its exit status.

    The stand-in is on `PYTHONPATH`, so that the Pythons that the script starts find it too.
    """
    folders = filter(None, [str(Path(__file__).with_name("stand_in")), os.environ.get("PYTHONPATH")])
    return run_child([sys.executable, "--", path, *args], {**os.environ, "PYTHONPATH": os.pathsep.join(folders)})
