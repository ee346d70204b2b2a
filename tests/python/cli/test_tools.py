"""`rtensor check`, `rtensor inspect`, and the page of supported names."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

from reference.models import RECORDED
from rtensor._cli.commands import main
from rtensor.compat import as_str
from support.paths import ROOT
from support.rscript import launch

MODEL = RECORDED / "tensorflow" / "convolutional"

PYTHON = """\
import tensorflow.compat.v1 as flow, os
from tensorflow.python.ops import array_ops, telepathy
open("ran", "w")  # flow.in_a_comment
nets = flow.nn
flow.own = array_ops.identity(flow.app.flags.FLAGS.anything, "flow.in_text")
flow.own.fit(nets.relu(os.absent),
    nets.absent(flow.mul))
"""

R = """\
library(tensorflow)
file.create("ran")  # tf$in_a_comment
nets <- tf$nn
session <- tf$Session(); session$anything(other$tf$absent, 'tf$in_text', r"(a " tf$raw)")
nets$relu(nets$absent(
  tensorflow::tf$`mul`))
"""


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["rtensor", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr()).replace(os.sep, "/")

    yield run
    for name in [name for name in sys.modules if name.split(".")[0] == "tensorflow"]:
        del sys.modules[name]


@pytest.mark.parametrize(("name", "source", "expected"), [
    ("a.py", PYTHON, {"tf.python.ops.telepathy": 2, "tf.compat.v1.mul": 7, "tf.compat.v1.nn.absent": 7}),
    ("a.R", R, {"tf.nn.absent": 5, "tf.mul": 6}),
])  # fmt: skip
def test_check_lists_missing_names_and_runs_nothing(command, name, source, expected):
    Path(name).write_text(source, encoding="utf-8-sig", newline="\r\n")
    status, output = command("check", ".")
    complaints = [f"./{name}:{line}: rtensor does not provide {path}" for path, line in expected.items()]
    assert [line.split(". ")[0].rstrip(".") for line in output.splitlines()] == complaints
    assert (status, "renamed it to tf.multiply" in output, Path("ran").exists()) == (1, True, False)


def check(command, files, script="main.py"):
    """The status, and the output without folders."""
    for name, source in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(source)
    status, output = command("check", script)
    return status, output.replace(f"{Path.cwd().as_posix()}/", "").replace("rtensor does not provide ", "").splitlines()


LIBRARY = """\
from .backend import tf, nn
from tensorflow.python.ops import math_ops
def used(math_ops):
    return math_ops.append(Helper())
class Base:
    def call(self):
        return nn.inherited
class Helper(Base):
    pass
def unused():
    import not_installed
    return tf.never_called
if __name__ == "__main__":
    tf.in_a_demo
"""


@pytest.mark.parametrize(("source", "status", "expected"), [
    ("import shelf", 0, [
        "main.py: imported code that it does not seem to call lacks tf.never_called, tf.nn.inherited.",
    ]),
    ("from shelf import used as f; f([])", 1, [
        "site-packages/shelf/__init__.py:7: tf.nn.inherited.",
        "main.py: imported code that it does not seem to call lacks tf.never_called.",
    ]),
    ("from shelf import extra, used, unused; used, unused", 1, [
        "site-packages/shelf/__init__.py:7: tf.nn.inherited.",
        "site-packages/shelf/__init__.py:12: tf.never_called.",
        "site-packages/shelf/extra.py:1: tf.python.telepathy.",
    ]),
])  # fmt: skip
def test_check_follows_imports_into_installed_libraries(command, monkeypatch, source, status, expected):
    files = {
        "main.py": source,
        "site-packages/shelf/__init__.py": LIBRARY,
        "site-packages/shelf/backend.py": "import tensorflow as tf; nn = tf.nn; open('ran', 'w')",
        "site-packages/shelf/extra.py": "from tensorflow.python import telepathy",
    }
    Path("site-packages").mkdir()
    monkeypatch.syspath_prepend(Path.cwd() / "site-packages")
    assert (*check(command, files), Path("ran").exists()) == (status, expected, False)


@pytest.mark.parametrize(("source", "expected"), [
    ("import cPickle; print tf.absent", "main.py:2: tf.absent."),
    ("import not_installed", "main.py:2: rtensor finds no module not_installed. Is it installed?"),
    ("tf.add(1, 2, name='a', colour=3)", "main.py:2: rtensor's tf.add takes no argument colour."),
    ("try: tf.absent\nexcept AttributeError: tf.gone", "main.py:3: tf.gone."),
    ("try: tf.add\nexcept AttributeError: tf.gone", "main.py: nothing is missing"),
    ("try: import not_installed\nexcept ImportError: pass", "main.py: nothing is missing"),
    ("tf.absent if hasattr(tf, 'absent') else tf.gone", "main.py:2: tf.gone."),
    ("import six.moves.urllib, imp, os.path; [tf.x for tf in []]", "main.py: nothing is missing"),
])  # fmt: skip
def test_check_reads_python_as_it_would_run(command, source, expected):
    assert check(command, {"main.py": f"import tensorflow as tf\n{source}"})[1] == [expected]


def test_check_reads_notebooks(command):
    texts = [
        "%matplotlib inline\n!ls\nimport tensorflow as tf\ntf.add?",
        "%%bash\necho tf.x",
        "%%time\nprint tf.absent",
    ]
    cells = [{"cell_type": "code", "source": text.splitlines(keepends=True)} for text in texts]
    notebook = json.dumps({"cells": [{"cell_type": "markdown", "source": "tf.prose"}, *cells]})
    assert check(command, {"a.ipynb": notebook}, ".") == (1, ["./a.ipynb:cell 4:2: tf.absent."])
    assert check(command, {"a.ipynb": "[]"}, ".")[0] == 2


def test_check_lists_missing_ops_with_their_lines(command):
    Path("g.pbtxt").write_text('node { name: "a" op: "NoOp" }\nnode {\n  name: "b"\n  op: "Telepathy"\n}\n')
    assert command("check", "g.pbtxt") == (1, "g.pbtxt:3: Telepathy 'b' is of a type that rtensor does not have.\n")


def test_check_passes_whole_models(command):
    (shutil.copytree(MODEL, Path("copy")) / "saved_model" / "fingerprint.pb").write_bytes(b"\x08\x01")
    status, output = command("check", "copy")
    assert (status, output.count("nothing is missing")) == (0, 6)


@pytest.mark.parametrize("verb", ["check", "inspect"])
@pytest.mark.parametrize("path", ["absent.pb", "broken.py", "empty"])
def test_what_cannot_be_read_is_named(command, verb, path):
    Path("broken.py").write_text("print 'two' 2")
    Path("empty").mkdir()
    status, output = command(verb, path)
    assert (status, path in output) == (2, True)


@pytest.mark.parametrize(("path", "phrases"), [
    ("model", ["conv2d/kernel float32 [3, 3, 1, 2] 18", "119 values in 480 bytes"]),
    ("model.data-00000-of-00001", ["global_step int64 [] 1"]),
    ("model.meta", ["labels:0 int32 [?]", "Outputs loss:0 float32 [] Variables", "119 values in variables"]),
    ("frozen.pb", ["Inputs x:0 float32 [?, 4, 4]", "Outputs logits:0 float32 [?, 2] 0 values", "1 Conv2D"]),
    ("saved_model", ["Tags: serve", "Outputs of serving_default logits logits:0 float32 [?, 2]", "119 values"]),
])  # fmt: skip
def test_inspect(command, path, phrases):
    status, output = command("inspect", MODEL / path)
    assert (status, [phrase for phrase in phrases if phrase not in " ".join(output.split())]) == (0, [])


def test_caffe_files_reach_their_own_reader(command):
    Path("net.prototxt").write_text('layer { name: "odd" type: "Telepathy" top: "y" }')
    status, output = command("check", "net.prototxt")
    assert (status, "Telepathy" in output) == (1, True)


def test_the_page_of_supported_names_is_current():
    page = ROOT / "docs" / "supported.md"
    command = [sys.executable, "-m", "rtensor._cli.supported"]  # a process of its own, since it turns eager mode on
    current = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout
    assert page.read_text() == current, "Run: python -m rtensor._cli.supported > docs/supported.md"


def test_a_file_of_keras_is_inspected_and_checked(command, tmp_path):
    shutil.copy(ROOT / "tests/python/fixtures/keras/keras-2.2.4/sequential.h5", "model.h5")
    status, shown = command("inspect", "model.h5")
    parts = "Keras 2.2.4 Sequential", "Conv2D", "input [?, 4, 4, 1]", "[3, 3, 1, 2]", "38 values", "with Adam"
    assert (status, [part for part in parts if part not in shown], command("check", "model.h5")[0]) == (0, [], 0)
    with h5py.File("model.h5", "a") as file:
        file.attrs["model_config"] = as_str(file.attrs["model_config"]).replace("Flatten", "Fattens")
    status, shown = command("check", "model.h5")
    assert (status, "Unknown layer: Fattens" in shown) == (1, True)
    os.truncate("model.h5", 2000)
    status, shown = command("inspect", "model.h5")
    assert (status != 0, "Cannot read model.h5" in shown) == (True, True)


def test_a_folder_is_checked_with_its_keras_files_and_without_its_data(command, tmp_path):
    os.mkdir("work")
    shutil.copy(ROOT / "tests/python/fixtures/keras/keras-2.2.4/sequential.h5", "work/model.hdf5")
    with h5py.File("work/images.h5", "w") as file:
        file["x"] = [1, 2]
    assert command("check", "work") == (0, "work/model.hdf5: nothing is missing\n")
    Path("work/cut.h5").write_bytes(Path("work/model.hdf5").read_bytes()[:2000])
    status, shown = command("check", "work")
    assert (status != 0, "Cannot read work/cut.h5" in shown) == (True, True)


def test_the_names_of_keras_are_checked_unless_the_program_has_its_own(tmp_path):
    (tmp_path / "net.py").write_text(
        "import keras.layers.core\n"
        "from keras.backend import tensorflow_backend as K\n"
        "from tensorflow.contrib.keras.api.keras.layers import Dense\n"
        "keras.layers.Highway, keras.utils.np_utils.to_categorical, K.set_session, K.telepathy\n"
    )

    def checked():  # in a process of its own, since importing keras changes what the names of optimisers mean
        return launch([sys.executable, "-m", "rtensor", "check", "net.py"], tmp_path).stdout.splitlines()

    assert checked() == [
        "net.py:4: rtensor does not provide keras.backend.tensorflow_backend.telepathy.",
        "net.py:4: rtensor does not provide keras.layers.Highway.",
    ]
    (tmp_path / "keras.py").write_text("")
    assert checked() == ["net.py: nothing is missing"]
