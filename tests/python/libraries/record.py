"""Write `printed.json`. With a Python that has TensorFlow 1.15.5 and the libraries of `all-libraries.txt`:

python record.py [PROGRAM ...]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
RECORDING = HERE / "printed.json"


def numbers_printed_by(command, program, **settings):
    """Those on a program's last line. Libraries print what they like before it."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {**os.environ, "KERAS_HOME": folder, "MPLBACKEND": "agg", **settings}
        script = str(HERE / "programs" / f"{program}.py")
        done = subprocess.run([*command, script], cwd=folder, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [float(word) for word in done.stdout.splitlines()[-1].split()]


if __name__ == "__main__":
    printed = json.loads(RECORDING.read_text())
    for name in sys.argv[1:] or printed:
        printed[name]["numbers"] = numbers_printed_by([sys.executable], name)
    rows = ",\n".join(f"{json.dumps(name)}: {json.dumps(row)}" for name, row in sorted(printed.items()))
    RECORDING.write_text(f"{{\n{rows}\n}}\n")
