"""The files that forks of Caffe wrote: their weights load, and what rtensor lacks for their nets is named."""

from pathlib import Path

import numpy as np
import pytest

from reference.caffe_forks import IMAGE, convolution, layer, load
from rtensor import caffe
from rtensor._formats.protos.schema import declare, message
from rtensor.caffe.reports import describe, problems


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def field(number, contents):
    """A field of bytes, as it is on the wire."""

    def varint(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)

    return varint(number << 3 | 2) + varint(len(contents)) + contents


def loaded(contents):
    Path("fork.caffemodel").write_bytes(contents)
    return load(layer("Scale", "x"), IMAGE, weights="fork.caffemodel").params["y"][0].data.tolist()


SHAPE = caffe.BlobProto(shape={"dim": [4]}).SerializeToString()
BLOB = SHAPE + field(5, np.float32([1, 2, 3, 4]).tobytes())


def test_weights_load_whatever_the_numbers_of_the_settings_meant():
    # In Caffe, 143 is input_param, whose field 1 is a message.
    settings = field(143, field(1, b"\xff text")) + field(9003, b"\xff")
    assert loaded(field(100, field(1, b"y") + settings + field(7, BLOB))) == [1, 2, 3, 4]
    assert "4 parameters in 1 layers" in describe("fork.caffemodel")
    older_type = b"\x28\x63"
    assert loaded(field(2, field(4, b"y") + older_type + field(41, b"\xff") + field(6, BLOB))) == [1, 2, 3, 4]


def test_names_that_are_not_utf8():
    assert loaded(field(100, field(1, b"caf\xe9") + field(7, BLOB))) == [1, 1, 1, 1]
    assert "4 parameters in 1 layers" in describe("fork.caffemodel")
    solver = caffe.get_solver(caffe.SolverParameter(net="net.prototxt", base_lr=1, lr_policy="fixed"))
    Path("old.solverstate").write_bytes(b"\x08\x01" + field(2, b"caf\xe9.caffemodel") + field(3, BLOB))
    with pytest.raises(caffe.CaffeError, match=r"Could not open file caf"):
        solver.restore("old.solverstate")


@pytest.mark.parametrize(("code", "dtype"), [(0, np.float64), (1, np.float32), (2, np.float16)])
def test_weights_load_from_the_raw_bytes_of_nvidias_fork(code, dtype):
    def saved(values):
        blob = SHAPE + bytes([10 << 3, code]) + field(12, np.array(values, dtype).tobytes())
        return field(100, field(1, b"y") + field(7, blob))

    assert loaded(saved([1, 2, 3, 0.5])) == [1, 2, 3, 0.5]
    with pytest.raises(caffe.CaffeError, match=r"Layer 'y'.*shape \(4\) holds \d+ bytes"):
        loaded(saved([1, 2, 3]))


@pytest.mark.parametrize(("text", "unknown"), [
    (layer("Warp", "x", tops="odd"), "'Warp'"),
    (layer("Warp", "x", "warp_param { by: 2 }", "odd"), "warp_param"),
    ('layer { pooling_param { pool: MEDIAN } type: "Pooling" name: "odd" }', "MEDIAN"),
    ('layer { convolution_param { hole: 2 } # name: "no"\n name: "odd" }', "hole"),
])  # fmt: skip
def test_what_is_unknown_names_its_layer_and_asks_for_a_fork(text, unknown):
    with pytest.raises(caffe.CaffeError, match=f"Layer 'odd'.*{unknown}.*the net needs a fork of Caffe"):
        load(convolution("x", "before", 1) + text + convolution("x", "after", 1), IMAGE)


def test_an_unknown_type_in_the_older_form_is_named_too():
    with pytest.raises(caffe.CaffeError, match=r"line 3: Layer 'odd'.*WARP.*needs a fork"):
        load('layers { type: WARP name: "odd" }', IMAGE)


def test_check_says_that_a_net_needs_a_fork():
    Path("net.prototxt").write_text(layer("Warp", ""))
    assert "needs a fork" in problems("net.prototxt")[0]


def test_a_message_of_a_forks_own_class_is_read_by_the_names_of_its_fields():
    fork = declare(
        message("Permute", "repeated uint32 order = 1"),
        message("Layer", "string type = 2", "string bottom = 3", "string top = 4", "Permute permute_param = 202"),
        message("NetParameter", "string input = 3", "repeated int32 input_dim = 4", "repeated Layer layer = 100"),
        package="some_fork",
    )
    permute = {"type": "Permute", "bottom": "x", "top": "y", "permute_param": {"order": [3]}}
    net = caffe.Net(fork.NetParameter(input="x", input_dim=[1, 2, 3, 4], layer=[permute]), caffe.TEST)
    assert net.blobs["y"].shape == (4, 1, 2, 3)


def test_a_python_layer_has_its_param_str_under_the_name_in_faster_rcnn():
    own = caffe.Layer(caffe.LayerParameter(python_param={"param_str": "a: 1"}))
    assert own.param_str_ == "a: 1"
    own.param_str_ = "b: 2"
    assert own.param_str_ == "b: 2"


def test_only_the_proposal_layer_of_faster_rcnn_has_a_stand_in():
    text = layer("Python", "x", 'python_param { module: "fpn.proposal_layer" layer: "ProposalLayer" }')
    with pytest.raises(caffe.CaffeError, match=r"Cannot import 'fpn\.proposal_layer'"):
        load(text, IMAGE, allow_python_layers=True)
