"""Caffe's files when they are wrong, cut or untidy, and what is reported about them."""

import os
from pathlib import Path

import numpy as np
import pytest

from reference.caffe_layers import contents, fc, inputs, layer, load
from reference.caffe_programs import BODY, DEPLOY, deployed, pixels, solver_for, write, write_database
from reference.record_caffe import FIXTURES
from rtensor import caffe
from rtensor.caffe.reports import describe, problems

INPUT = inputs(x=(2, 4, 5, 5), z=(3,))
DATA = layer("Data", 'data_param { source: "db" backend: LMDB batch_size: 2 }', "", name="bad")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("kind", "settings", "bottoms", "tops", "complaint"), [
    ("Convolutoin", "", "x", "y", "Unknown layer type 'Convolutoin'. Did you mean Convolution"),
    ("ReLU", "", "w", "y", "Unknown bottom blob 'w'"),
    ("ReLU", "", "x", "z", "'z' is produced by multiple sources"),
    ("ReLU", "", "x z", "y", "cannot take 2 bottoms"),
    ("ReLU", "", "x", "y w", "cannot give 2 tops"),
    ("ReLU", "loss_weight: [1, 2]", "x", "y", "2 values of loss_weight"),
    ("ReLU", "propagate_down: [true, true]", "x", "y", "propagate_down for every bottom"),
    ("ReLU", "param {}", "x", "y", "0 parameters"),
    ("ReLU", "include {} exclude {}", "x", "y", "include or exclude"),
    ("Flatten", "", "x", "x", "cannot work in place"),
    ("Convolution", "convolution_param { num_output: 2 }", "x", "y", "needs a kernel_size"),
    ("Convolution", "convolution_param { num_output: 2 kernel_size: 6 }", "x", "y", r"covers \(6, 6\)"),
    ("Convolution", "convolution_param { num_output: 3 kernel_size: 1 group: 2 }", "x", "y", "2 groups must divide"),
    ("Convolution", "convolution_param { num_output: 2 kernel_size: 1 stride: 0 }", "x", "y", "must be positive"),
    ("Pooling", "pooling_param { kernel_size: 4000000000 }", "x", "y", "does not fit"),
    ("Pooling", "pooling_param { kernel_size: 2 }", "z", "y", "four axes"),
    ("InnerProduct", 'inner_product_param { num_output: 1 weight_filler { type: "he" } }', "x", "y", "type 'he'"),
    ("InnerProduct", "inner_product_param { num_output: 4000000000 }", "x", "y", "cannot have the shape"),
    ("Tile", "tile_param { tiles: 100000000 }", "x", "y", "cannot have the shape"),
    ("Softmax", "softmax_param { axis: 4 }", "x", "y", "has no axis 4"),
    ("Eltwise", "", "x z", "y", r"one shape, not \(2, 4, 5, 5\) and \(3\)"),
    ("Scale", "", "x z", "y", r"shape \(3\) is not that of the bottom"),
    ("Reshape", "reshape_param { shape { dim: [7, -1] } }", "x", "y", r"cannot give the shape \[7, -1\]"),
    ("Slice", "slice_param { slice_point: 9 }", "x", "y w", "slice_point, within 4"),
    ("SoftmaxWithLoss", "", "x z", "y", "need 50 labels"),
    ("LSTM", "recurrent_param { num_output: 1 }", "x z", "y", "must both start with steps and streams"),
    ("Pooling", "pooling_param { kernel_size: 2 pool: AVE }", "x", "y w", "cannot give 2 tops"),
    ("Filter", "", "x z", "y", "one number for each item"),
    ("Data", 'data_param { source: "nowhere" backend: LMDB batch_size: 1 }', "", "y", "nowhere.*No such file"),
    ("Data", 'data_param { source: "db" batch_size: 1 }', "", "y", "not LevelDB"),
    ("HDF5Data", 'hdf5_data_param { source: "net.prototxt" batch_size: 1 }', "", "y", "Cannot read layer"),
    ("Python", 'python_param { module: "this" layer: "Zen" }', "x", "y", "allow_python_layers=True"),
])  # fmt: skip
def test_a_bad_layer_is_named_with_its_file(kind, settings, bottoms, tops, complaint):
    with pytest.raises(caffe.CaffeError, match=rf"^Layer 'bad' \({kind}\) in net.prototxt: .*{complaint}"):
        load(caffe, INPUT + layer(kind, settings, bottoms, tops, "bad"))


@pytest.mark.parametrize(("text", "complaint"), [
    ("", "net.prototxt: It defines no layer"),
    (INPUT + "\nlayer { nmae: 'a' }", 'net.prototxt, line 3: .*no field named "nmae"'),
    (INPUT + "layer { name: 'cut'", "net.prototxt, line 2: .*Expected"),
    (INPUT + "layers { type: RELU }", "mixes `layer` with the older `layers`"),
    ("input: 'x' input_dim: [1, 2, 3]", "four values of `input_dim`"),
])  # fmt: skip
def test_a_bad_definition(text, complaint):
    with pytest.raises(caffe.CaffeError, match=complaint):
        load(caffe, text)


@pytest.mark.parametrize(("settings", "complaint"), [
    ('type: "Adamax"', "Unknown solver type 'Adamax'"),
    ('lr_policy: "cosine"', "Unknown lr_policy 'cosine'"),
    ('lr_policy: "step"', "positive stepsize"),
    ('type: "RMSProp" momentum: 0.9', "RMSProp takes no momentum"),
    ('test_net: "train.prototxt"', "one test_iter for each"),
    ('snapshot: 5 snapshot_prefix: "nowhere/s"', "nowhere, which is missing"),
])  # fmt: skip
def test_a_bad_solver(settings, complaint):
    with pytest.raises(caffe.CaffeError, match=f"^solver.prototxt: .*{complaint}"):
        solver_for(caffe, settings)


def test_bad_calls():
    with pytest.raises(RuntimeError, match=r"Could not open file nowhere\.prototxt"):
        caffe.Net("nowhere.prototxt", caffe.TEST)
    net = deployed(caffe)
    with pytest.raises(caffe.CaffeError, match=r"phase is caffe\.TRAIN or caffe\.TEST, not None"):
        caffe.Net("net.prototxt", "net.caffemodel")
    with pytest.raises(caffe.CaffeError, match=r"\['y'\] do not match the net's inputs, \['x'\]"):
        net.forward(y=[1])
    with pytest.raises(caffe.CaffeError, match="not batch sized"):
        net.forward(x=np.zeros((1, 1, 6, 6)))
    net.blobs["x"].reshape(2, 1, 8, 8)
    with pytest.raises(caffe.CaffeError, match=r"'fc' .* has the shape \(3, 8\), but this bottom needs \(3, 18\)"):
        net.forward()


@pytest.mark.parametrize("kind", ["SoftmaxWithLoss", "HingeLoss"])
def test_a_label_that_is_no_class_names_the_layer(kind, tier):
    net = load(
        caffe,
        inputs(x=(1, 3), z=(1,)) + fc("x", "a") + layer(kind, "", "a z", name="bad") + layer("TanH", "", "y", "w"),
    )
    with pytest.raises(caffe.CaffeError, match=r"^Layer 'bad'.*3"):
        net.forward(x=np.zeros((1, 3)), z=[3])


def test_a_python_layer_loads_when_it_is_allowed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    write("idle_layer.py", "from rtensor import caffe\nclass Idle(caffe.Layer): pass")
    text = INPUT + layer("Python", 'python_param { module: "idle_layer" layer: "%s" }')
    assert type(load(caffe, text % "Idle", allow_python_layers=True).layers[1]).__name__ == "Idle"
    with pytest.raises(caffe.CaffeError, match=r"no subclass of caffe\.Layer called 'caffe'"):
        load(caffe, text % "caffe", allow_python_layers=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_a_prototxt_from_windows_reads_as_the_clean_one(encoding):
    Path("windows.prototxt").write_text(f"# Größe\n{DEPLOY}", encoding, newline="\r\n")
    assert describe("windows.prototxt") == describe(write("clean.prototxt", DEPLOY))


@pytest.mark.parametrize(("path", "is_cut", "complaint"), [
    ("a.caffemodel", False, r"a.caffemodel: Layer 'fc' .* net.prototxt: .* shape \(3, 8\), but the file has \(4, 8\)"),
    ("a.h5", False, r"a.h5: Layer 'fc' .* net.prototxt: .* shape \(3, 8\), but the file has \(4, 8\)"),
    ("a.caffemodel", True, "a.caffemodel is cut short or damaged after layer 'pool'"),
    ("a.h5", True, "Cannot read a.h5: .*truncated"),
])  # fmt: skip
def test_a_failed_copy_changes_no_weight(path, is_cut, complaint):
    other = load(caffe, DEPLOY.replace("num_output: 3", "num_output: 4"))
    (other.save_hdf5 if path.endswith(".h5") else other.save)(path)
    os.truncate(path, os.path.getsize(path) - 20 * is_cut)
    net = deployed(caffe)
    before = contents(net)
    with pytest.raises(caffe.CaffeError, match=complaint):
        net.copy_from(path)
    np.testing.assert_equal(contents(net), before)


def test_weights_of_the_older_form_load_by_name():
    def saved(name, *shapes):
        fields = ("num", "channels", "height", "width")
        blobs = [dict(zip(fields, shape, strict=True), data=range(np.prod(shape))) for shape in shapes]
        return {"name": name, "type": "INNER_PRODUCT", "blobs": blobs}

    layers = [saved("elsewhere", (1, 1, 1, 9)), saved("fc", (1, 1, 3, 8), (1, 1, 1, 3))]
    Path("old.caffemodel").write_bytes(caffe.NetParameter(layers=layers).SerializeToString())
    weights, bias = load(caffe, DEPLOY, weights="old.caffemodel").params["fc"]
    assert (weights.data[1, 2], bias.data.tolist()) == (10, [0, 1, 2])


def test_a_failed_resume_changes_nothing():
    solver_for(caffe, 'snapshot: 2 snapshot_prefix: "s"').step(2)
    solver = solver_for(caffe, 'type: "Adam"')
    before = contents(solver.net)
    with pytest.raises(caffe.CaffeError, match="5 blobs of history, but Adam needs 10"):
        solver.restore("s_iter_2.solverstate")
    assert solver.iter == 0
    np.testing.assert_equal(contents(solver.net), before)


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    net = deployed(caffe)
    write("net.caffemodel", "earlier")
    monkeypatch.setattr(os, "fsync", lambda file: os.close(-1))
    with pytest.raises(caffe.CaffeError, match=r"Cannot write net\.caffemodel"):
        net.save("net.caffemodel")
    assert [path.read_text() for path in tmp_path.glob("*caffemodel*")] == ["earlier"]


def test_a_cut_database_is_refused():
    write_database(caffe.io.array_to_datum(pixels("a", (3, 40, 40))) for _ in range(9))
    os.truncate("db/data.mdb", len(Path("db/data.mdb").read_bytes().rstrip(b"\0")) // 2)  # Windows pads it
    with pytest.raises(caffe.CaffeError, match=r"'bad' .* db: It is cut short"):
        load(caffe, DATA)


def test_describing_a_net():
    assert describe(write("net.prototxt", DEPLOY)).splitlines() == [
        "A net, with 5 layers and 49 parameters.",
        "layer  type          tops          parameters",
        "input  Input         (2, 1, 6, 6)",
        "conv   Convolution   (2, 2, 4, 4)  (2, 1, 3, 3) (2)",
        "prelu  PReLU         (2, 2, 4, 4)  (2)",
        "pool   Pooling       (2, 2, 2, 2)",
        "fc     InnerProduct  (2, 3)        (3, 8) (3)",
    ]
    assert describe(write("net.prototxt", DATA + fc("y", "w"))).splitlines()[-1].split() == [
        "w",
        "InnerProduct",
        "y",
        "w",
    ]


@pytest.mark.parametrize("suffix", ["", ".h5"])
def test_describing_a_snapshot(suffix):
    weights, state = (FIXTURES / "caffe" / f"adam_iter_3.{kind}{suffix}" for kind in ("caffemodel", "solverstate"))
    assert describe(weights).startswith("Weights: 49 parameters in 3 layers.")
    assert describe(state) == f"A solver at iteration 3, with 10 blobs of history, for {weights.name}."
    assert problems(weights) == problems(state) == []


def test_checking_lists_every_unknown_type_and_follows_a_solver_to_its_net():
    solver = write("solver.prototxt", 'net: "net.prototxt" lr_policy: "fixed"')
    write("net.prototxt", DATA.replace('"y"', '"x"') + BODY)
    assert problems(solver) == []
    write("net.prototxt", INPUT + layer("Warp", tops="a") + layer("Weft", tops="b"))
    complaint = "rtensor has no layer of this type. Unless that is misspelt, the net needs a fork of Caffe."
    expected = [f"Layer {x} in net.prototxt: {complaint}" for x in ("'a' (Warp)", "'b' (Weft)")]
    assert problems(solver) == problems("net.prototxt") == expected
