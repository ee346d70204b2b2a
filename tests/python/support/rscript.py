"""Running R in a child process. `make test` installs the R package first, and names a Python for it."""

import os
import subprocess
import sys

from support.paths import ROOT

EXAMPLE = (ROOT / "examples" / "basic_operations.R").read_text()
FIVE_LINES = [
    '[1] "Addition with constants: 5"',
    '[1] "Multiplication with constants: 6"',
    '[1] "Addition with variables: 5"',
    '[1] "Multiplication with variables: 6"',
    '[1] "Matrix Multiplication: 12.000000"',
]


def launch(command, folder, stdin="", **variables):
    """The finished process. A missing R is a failure."""
    python = sys.executable if command[0] == sys.executable else os.environ.get("RETICULATE_PYTHON", sys.executable)
    environment = {**os.environ, "RETICULATE_PYTHON": python, "PYTHONPATH": str(ROOT), **variables}
    return subprocess.run(
        command, cwd=folder, env=environment, input=stdin, capture_output=True, text=True, timeout=900
    )


def printed(process):
    assert process.returncode == 0, process.stderr
    return process.stdout.splitlines()


def rscript(code, folder, **variables):
    (folder / "script.R").write_text(code)
    return launch(["Rscript", "script.R"], folder, **variables)
