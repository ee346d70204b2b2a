"""Running the Python tutorials of `examples/` on TensorFlow itself."""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[3] / "examples"

#: How many times each is run in one folder: a second run resumes from the first.
TUTORIALS = {"graph_basics": 1, "linear_regression": 2, "eager_variables": 1}


def run_with_tensorflow(name, folder):
    """The lines that the example prints when only its import is changed."""
    source = (FOLDER / f"{name}.py").read_text().replace("import rtensor as tf", "import tensorflow as tf")
    return subprocess.check_output([sys.executable, "-c", source], cwd=folder, text=True).splitlines()
