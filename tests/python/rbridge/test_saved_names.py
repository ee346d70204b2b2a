"""The names under which R saves classes and modules."""

import subprocess
import sys
from pathlib import Path

import pytest

import rtensor as tf
from rtensor._engine.core.eager import EagerTensor
from rtensor._rbridge.records import describe, rebuild

FORMAT_1 = Path(__file__).with_name("format-1-names.txt")


def test_every_public_class_of_format_1_is_found_and_can_be_saved_again():
    rows = [line.split() for line in FORMAT_1.read_text().splitlines()[1:]]
    assert len(rows) > 300
    assert [old for old, path in rows if rebuild("name", old) is not eval(path)] == []
    assert [path for _, path in rows if rebuild(*describe(eval(path))) is not eval(path)] == []


@pytest.mark.parametrize("path", ["", "nn", "Graph", "train.AdamOptimizer", "caffe.proto.caffe_pb2"])
def test_what_is_written_is_a_public_path(path):
    subject = eval(f"tf.{path}".rstrip("."))
    assert describe(subject) == ("name", f"rtensor:{path}")
    assert rebuild(*describe(subject)) is subject


def test_modules_of_format_1():
    assert (rebuild("name", "rtensor"), rebuild("name", "rtensor.compat.v1")) == (tf, tf.compat.v1)


def test_an_internal_class_is_not_saved():
    assert describe(EagerTensor)[0] == "lost"


@pytest.mark.parametrize("name", ["rtensor.core.eager:EagerTensor", "rtensor:_engine", "json:JSONDecoder"])
def test_what_has_no_public_name_is_refused(name):
    with pytest.raises(ValueError, match=f"{name} is no .*part of rtensor"):
        rebuild("name", name)


def test_saving_a_class_leaves_eager_mode_off():
    program = """
import rtensor as tf
from rtensor._rbridge.records import describe
print(describe(tf.train.Saver)[1], tf.executing_eagerly())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "rtensor:train.Saver False\n"
