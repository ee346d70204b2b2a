"""`rtensor stand-in`, in a virtual environment of the test's own."""

import os
import subprocess
import sys
import venv

import pytest

from support.paths import ROOT
from support.platforms import IS_WINDOWS

SCRIPTS, SUFFIX = ("env/Scripts", ".cmd") if IS_WINDOWS else ("env/bin", "")


@pytest.fixture
def site(tmp_path):
    """It sees rtensor and its dependencies."""
    venv.create(tmp_path / "env", symlinks=not IS_WINDOWS)
    [folder] = tmp_path.glob("env/[Ll]ib/**/site-packages")
    (folder / "outer.pth").write_text("\n".join([str(ROOT), *(path for path in sys.path if "-packages" in path)]))
    return folder


@pytest.fixture
def python(site, tmp_path):
    def run(*words):
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [tmp_path / SCRIPTS / "python", *words]
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)

    return run


def test_the_environment_is_tensorflow_until_that_is_undone(site, python, tmp_path):
    before = set(site.iterdir())
    assert python("-m", "rtensor", "stand-in").returncode == python("-m", "rtensor", "stand-in").returncode == 0
    source = """
import sys, importlib.metadata
from collections import Mapping
print("numpy" in sys.modules)
import tensorflow.compat.v1 as tf, numpy as np
print(tf.Session().run(tf.add(1, 2)), np.float, importlib.metadata.version("tensorflow") == tf.__version__)
"""
    done = python("-c", source)
    assert (done.stdout, done.stderr) == ("False\n3 <class 'float'> True\n", "")
    assert python("-c", "import keras; print(keras.layers.Dense.__name__)").stdout == "Dense\n"
    assert "already satisfied" in python("-m", "pip", "install", "--no-index", "--dry-run", "tensorflow<2").stdout
    command = tmp_path / SCRIPTS / f"convert_imageset{SUFFIX}"
    assert subprocess.check_output([command, "-version"], text=True) == "convert_imageset version 1.0.0\n"
    assert python("-c", "import caffe.io; print(caffe.__name__)").stdout == "rtensor.caffe\n"
    assert python("-m", "rtensor", "stand-in", "--undo").returncode == 0
    assert not command.exists()
    assert set(site.iterdir()) - {site / "__pycache__"} == before
    assert "No module named 'tensorflow'" in python("-c", "import tensorflow").stderr


def test_a_real_caffe_is_left_alone(site, python, tmp_path):
    (real := tmp_path / SCRIPTS / f"caffe{SUFFIX}").write_text("real")
    assert python("-m", "rtensor", "stand-in").returncode == 0
    assert not (site / "caffe.py").exists()
    assert python("-m", "rtensor", "stand-in", "--undo").returncode == 0
    assert real.read_text() == "real"


@pytest.mark.parametrize("path", ["tensorflow/__init__.py", "tensorflow-1.15.5.dist-info/METADATA"])
def test_a_real_tensorflow_is_left_alone(site, python, path):
    (site / path).parent.mkdir()
    (site / path).write_text("Name: tensorflow")
    before = set(site.rglob("*"))
    refusal = python("-m", "rtensor", "stand-in")
    assert (refusal.returncode, "The real TensorFlow is installed" in refusal.stderr) == (1, True)
    assert "Nothing was changed" in python("-m", "rtensor", "stand-in", "--undo").stdout
    assert set(site.rglob("*")) == before
