"""Real libraries run unchanged under the drop-in. `make test` installs them, and names their folder in LIBRARIES."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.paths import ROOT

#: The numbers that each program prints on TensorFlow 1.15.5.
PRINTED = {
    "keras_model": [0.696130, 0.696300, 0.500399, 0.499866],
    "probability_chain": [1.848383, 3.061998],
    "slim_training": [0.096933, 0.549637],
}


@pytest.mark.skipif("LIBRARIES" not in os.environ, reason="LIBRARIES names no folder with requirements.txt installed")
@pytest.mark.parametrize("program", PRINTED)
def test_a_program_prints_what_it_does_on_tensorflow(program, tmp_path):
    command = [sys.executable, "-m", "rtensor", "run", Path(__file__).with_name("programs") / f"{program}.py"]
    settings = {"PYTHONPATH": os.pathsep.join([str(ROOT), os.environ["LIBRARIES"]]), "KERAS_HOME": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert list(map(float, done.stdout.split())) == pytest.approx(PRINTED[program], abs=1e-4)
