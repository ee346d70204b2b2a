"""rtensor.caffe gives what Caffe 1.0 gave."""

import functools
import shutil
import sys
from collections import defaultdict

import numpy as np
import pytest

from reference import caffe_forks, caffe_layers, record_caffe
from rtensor import caffe

#: Compiling takes long, so these stand for the rest.
COMPILED = ["Convolution in groups", "Pooling padded", "SoftmaxWithLoss ignores", "in place", "ten steps of Adam"]
COMPILED += ["LSTM", "Pooling padded with a mask"]


@functools.cache
def recorded():
    cases = defaultdict(dict)
    with np.load(record_caffe.RECORDING) as arrays:
        for key in arrays:
            case, _, label = key.partition(": ")
            cases[case][label] = arrays[key]
    return dict(cases)


def assert_as_recorded(found, case):
    assert found.keys() == recorded()[case].keys()
    for label, expected in recorded()[case].items():
        if expected.dtype.kind == "f":
            scale = np.abs(expected).max(initial=1)
            np.testing.assert_allclose(found[label], expected, 1e-4, 1e-5 * scale, err_msg=label, strict=True)
        else:
            assert np.array(found[label]).tolist() == expected.tolist(), label


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "caffe", caffe)
    monkeypatch.setenv("RTENSOR_CAFFE_PYTHON_LAYERS", "1")


@pytest.mark.parametrize("case", [case for case in record_caffe.CASES if case != "messages"])
def test_case(case):
    assert_as_recorded(record_caffe.CASES[case](caffe), case)


def test_the_messages_have_every_field_of_caffe():
    """They have more: those of the master branch, and of forks."""
    assert set(recorded()["messages"]["fields"]) <= set(record_caffe.CASES["messages"](caffe)["fields"])


@pytest.mark.parametrize("case", COMPILED)
def test_compiled_case(case, monkeypatch):
    monkeypatch.setenv("RTENSOR_JIT", "always")
    assert_as_recorded(record_caffe.CASES[case](caffe), case)


def test_every_type_of_layer_is_recorded():
    others = {"Input", "Data", "HDF5Data", "ImageData", "MemoryData", "Python", "HDF5Output"}  # in caffe_programs
    others |= {"Clip", "Swish"}  # in test_caffe_unrecorded
    others |= caffe_forks.TYPES
    assert set(caffe.layer_type_list()) - {name.split()[0] for name in caffe_layers.CASES} == others


@pytest.mark.parametrize("form", ["BINARYPROTO", "HDF5"])
@pytest.mark.parametrize("writer", ["caffe", "rtensor"])
def test_training_resumes_from_a_snapshot_of_either(writer, form, tmp_path):
    shutil.copytree(record_caffe.FIXTURES / writer, tmp_path, dirs_exist_ok=True)
    assert_as_recorded(record_caffe.resumed(caffe, form), f"{writer} {form}")


@pytest.mark.parametrize("form", ["BINARYPROTO", "HDF5"])
def test_a_new_snapshot_resumes_as_one_of_caffe_does(form):
    record_caffe.write_snapshots(caffe)
    assert_as_recorded(record_caffe.resumed(caffe, form), f"caffe {form}")
