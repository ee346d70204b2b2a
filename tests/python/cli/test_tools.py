"""`rtensor check`, `rtensor inspect`, and the page of supported names."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from reference.models import RECORDED
from rtensor._cli.commands import main
from support.paths import ROOT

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
        return stop.value.code, "".join(capsys.readouterr())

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
    Path("broken.py").write_text("print 'two'")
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
