"""The environments of the engines that rtensor is timed against, and running a script in one.

Each is made on first use, under `.env/peers/`. `RTENSOR_PEER_TF1=/some/python` and its like name one that exists.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
NAMES = {
    "rtensor": "rtensor",
    "tf1": "TensorFlow 1.15",
    "tf2": "TensorFlow 2",
    "xla": "TensorFlow 2, XLA",
    "jax": "JAX",
    "torch": "PyTorch",
    "inductor": "torch.compile",
    "onnx": "ONNX Runtime",
}
#: The engines that run in another's environment.
HOSTS = {"xla": "tf2", "inductor": "torch"}
PACKAGES = {
    "tf1": ["tensorflow==1.15.5", "protobuf<3.21"],
    "tf2": ["tensorflow-cpu"],
    "jax": ["jax"],
    "torch": ["torch==2.13.0", "numpy"],
    "onnx": ["onnxruntime", "onnx"],
}
#: Keras 3, with its back ends, runs only Keras's models.
ENVIRONMENTS = {**PACKAGES, "keras3": ["keras>=3", *PACKAGES["tf2"], *PACKAGES["jax"], *PACKAGES["torch"]]}
TITLES = {**NAMES, "keras3": "Keras 3"}


def python_of(engine):
    engine = HOSTS.get(engine, engine)
    chosen = sys.executable if engine == "rtensor" else os.environ.get(f"RTENSOR_PEER_{engine.upper()}")
    if chosen:
        return chosen
    home = FOLDER.parent / ".env" / "peers" / engine
    if not (home / "ready").exists():
        print(f"Installing {TITLES[engine]} into {home}", file=sys.stderr)
        shutil.rmtree(home, ignore_errors=True)
        subprocess.run(_maker(engine, home), check=True, stdout=sys.stderr)
        subprocess.run([home / "bin" / "python", "-m", "pip", "install", "--quiet", *ENVIRONMENTS[engine]], check=True)
        (home / "ready").touch()
    return home / "bin" / "python"


def _maker(engine, home):
    if engine != "tf1":
        return [sys.executable, "-m", "venv", home]
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        sys.exit("TensorFlow 1.15 needs Python 3.7. Install micromamba, or set RTENSOR_PEER_TF1.")
    return [conda, "create", "--yes", "--quiet", "--prefix", home, "--channel", "conda-forge", "python=3.7", "pip"]


def run(engine, *arguments, **variables):
    """What the engine's Python prints as JSON, with a cold cache of kernels; and its peak memory in MB."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as errors:
        environment = dict(os.environ, RTENSOR_CACHE_DIR=cache, PYTHONPATH=str(FOLDER.parent), **variables)
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # every installed package has its bytecode
        command = [python_of(engine), *map(str, arguments)]
        process = subprocess.Popen(command, cwd=FOLDER, env=environment, stdout=subprocess.PIPE, stderr=errors)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(f"{TITLES[engine]} failed on {arguments}:\n{errors.read()}")
    return json.loads(output), usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def module_of(engine):
    return "rtensor" if engine == "rtensor" else "tensorflow"


def print_table(heading, rows):
    for row in (heading, ["---"] * len(heading), *rows):
        print("| " + " | ".join(row) + " |", flush=True)
    print()
