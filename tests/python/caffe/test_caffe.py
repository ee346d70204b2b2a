"""What rtensor.caffe has beyond pycaffe, or does by chance: blobs, fillers, single layers, and TensorFlow graphs."""

import gc
import sys
import weakref

import lmdb
import numpy as np
import pytest
from PIL import Image

import rtensor as tf
from reference.caffe_layers import CASES, fc, inputs, layer, load, numbers, seed_parameters
from reference.caffe_programs import BODY, DEPLOY, ITEMS, LOSS, NORMALIZED, deployed, pixels, solver_for, write_database
from rtensor import caffe
from support.rscript import launch, printed


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    caffe.set_random_seed(0)


def blob_of(values):
    blob = caffe.Blob(np.shape(values))
    blob.data = values
    return blob


def test_a_blob_has_four_sizes_and_offsets():
    blob = blob_of(np.arange(24).reshape(2, 3, 4))
    assert (blob.num, blob.channels, blob.height, blob.width, blob.count) == (2, 3, 4, 1, 24)
    assert blob.data.flat[blob.offset(1, 2, 3)] == 23
    with pytest.raises(caffe.CaffeError, match=r"\(0, 4, 0, 0\) is outside"):
        blob.offset(0, 4)


def test_reshaping_keeps_the_numbers_unless_it_needs_more():
    blob = blob_of([[1, 2, 3], [4, 5, 6]])
    for shape, expected in [((3, 2), [[1, 2], [3, 4], [5, 6]]), ((2,), [1, 2]), ((7,), [0] * 7)]:
        blob.reshape(*shape)
        assert blob.data.tolist() == expected


@pytest.mark.parametrize(("settings", "mean", "variance"), [
    ({"value": 3}, 3, 0),
    ({"type": "uniform", "min": -1, "max": 5}, 2, 3),
    ({"type": "gaussian", "mean": 1, "std": 2}, 1, 4),
    ({"type": "gaussian", "sparse": 25}, 0, 1 / 4),
    ({"type": "positive_unitball"}, 1 / 450, 1 / 450**2 / 3),
    ({"type": "xavier"}, 0, 1 / 450),
    ({"type": "xavier", "variance_norm": "FAN_OUT"}, 0, 1 / 900),
    ({"type": "msra", "variance_norm": "AVERAGE"}, 0, 2 / 675),
])  # fmt: skip
def test_fillers(settings, mean, variance):
    blob = caffe.Blob(100, 50, 3, 3)
    caffe.get_filler(caffe.FillerParameter(**settings)).fill(blob)
    assert blob.data.mean() == pytest.approx(mean, abs=0.02 * variance**0.5)
    assert blob.data.var() == pytest.approx(variance, rel=0.05)


def test_a_layer_by_itself_gives_only_the_gradients_that_are_asked_for():
    x, factors, top = blob_of([[1, 2], [3, 4]]), blob_of([10, 20]), caffe.Blob()
    scale = caffe.ScaleLayer(caffe.LayerParameter(scale_param={"bias_term": True}, loss_weight=[2]))
    scale.setup([x, factors], [top])
    assert scale.forward([x, factors], [top]) == 2 * (10 + 40 + 30 + 80)
    x.diff = 7
    for _ in range(2):
        scale.backward([top], [False, True], [x, factors])
    assert (x.diff.tolist(), factors.diff.tolist()) == ([[7, 7], [7, 7]], [8, 12])
    assert scale.blobs[0].diff.tolist() == [8, 8]


def test_dropout_shows_one_mask_to_its_blob_and_its_gradient():
    dropout = layer("Dropout", "dropout_param { dropout_ratio: 0.75 }", tops="kept")
    net = load(caffe, "force_backward: true " + inputs(x=(4, 5, 10, 10)) + dropout + layer("Reduction", "", "kept"))
    masks = []
    for seed in (1, 2, 1):
        caffe.set_random_seed(seed)
        total = net.forward(x=np.ones((4, 5, 10, 10)))["y"]
        net.blobs["y"].diff = 1
        masks.append(net.backward()["x"].copy())
        np.testing.assert_array_equal(net.blobs["kept"].data, masks[-1])
        assert total == masks[-1].sum() == pytest.approx(2000, rel=0.15)
    assert set(masks[0].flat) == {0, 4}
    assert masks[1].tolist() != masks[0].tolist() == masks[2].tolist()


def test_training_crops_and_mirrors_at_random_and_dummy_data_changes():
    image = np.arange(9, dtype=np.uint8).reshape(1, 3, 3)
    write_database([caffe.io.array_to_datum(image)])
    data = 'transform_param { crop_size: 2 mirror: true } data_param { source: "db" backend: LMDB batch_size: 100 }'
    dummy = 'dummy_data_param { shape { dim: 1 } data_filler { type: "uniform" } }'
    net = load(caffe, layer("Data", data, "", "x") + layer("DummyData", dummy, "", "z"))
    assert net.forward()["z"].item() != net.forward()["z"].item()
    corners = {(at, at + 1)[::way] for at in (0, 1, 3, 4) for way in (1, -1)}
    assert set(map(tuple, net.blobs["x"].data[:, 0, 0].tolist())) == corners


def test_two_nets_and_the_script_can_take_turns_with_a_database():
    write_database(caffe.io.array_to_datum(np.full((1, 1, 1), value)) for value in (5.0, 6.0))
    nets = [load(caffe, layer("Data", 'data_param { source: "db" backend: LMDB batch_size: 1 }', "")) for _ in "ab"]
    with lmdb.open("db") as database:
        assert database.stat()["entries"] == 2
    assert [net.forward()["y"].item() for net in nets * 3] == [5, 5, 6, 6, 5, 5]


@pytest.fixture
def runs(monkeypatch):
    """The number of fetches in each run of any session."""
    counts, run = [], tf.Session.run
    monkeypatch.setattr(tf.Session, "run", lambda self, *given: counts.append(len(given[0])) or run(self, *given))
    return counts


def test_an_input_with_two_readers_is_never_fetched(runs):
    net = load(caffe, inputs(x=(1, 2)) + layer("Eltwise", "", "x x"))
    for _ in range(3):
        net.forward()
    assert runs == [1, 1, 1]


def test_a_pass_is_one_run_and_fetches_only_what_is_read(runs):
    net = deployed(caffe)
    net.forward()
    assert runs == [1]
    assert net.blobs["pool"].data.any()  # runs again, for both of the blobs that were left out
    net.forward()
    assert net.blobs["pool"].data.any()  # was expected this time
    assert runs == [1, 2, 2]


def test_steps_keep_no_earlier_weights_alive():
    solver = solver_for(caffe, "momentum: 0.9")
    gc.disable()
    try:
        solver.step(1)
        first = weakref.ref(solver.net.params["fc"][0]._data.peek().base)
        solver.step(2)
        assert first() is None
    finally:
        gc.enable()


def test_every_blob_can_be_read_between_reshaping_an_input_and_the_net():
    net = load(caffe, inputs(x=(1, 2)) + layer("Eltwise", "", "x x"))
    net.blobs["x"].reshape(3, 2)
    assert [blob.data.shape for blob in net.blobs.values()] == [(3, 2), (1, 2), (1, 2), (1, 2)]
    assert net.forward(x=np.ones((3, 2)))["y"].tolist() == [[2, 2]] * 3


def test_solving_tests_displays_and_snapshots(tmp_path, capsys):
    settings = 'max_iter: 5 display: 5 snapshot: 3 snapshot_prefix: "s" test_iter: 3 test_interval: 5 average_loss: 2'
    solver, calls = solver_for(caffe, settings), []
    solver.add_callback(lambda: calls.append("start"), lambda: calls.append(solver.net.params["fc"][0].diff.any()))
    solver.solve()
    assert calls == ["start", True] * 5
    assert sorted(path.name for path in tmp_path.glob("*.solverstate")) == [f"s_iter_{n}.solverstate" for n in (3, 5)]
    loss = np.mean([solver.test_nets[0].forward()["loss"].item() for _ in range(3)])
    reports = [line for line in capsys.readouterr().err.splitlines() if "Test net output #0: loss" in line]
    assert len(reports) == 2
    assert float(reports[1].split()[10]) == pytest.approx(loss, rel=1e-4)


def test_a_classifier_averages_ten_crops():
    deployed(caffe).save("net.caffemodel")
    Image.fromarray(pixels("grey", (8, 8))).save("grey.png")
    image = caffe.io.load_image("grey.png", color=False)
    np.testing.assert_allclose(image[..., 0] * 255, pixels("grey", (8, 8)), atol=1e-4)
    classifier = caffe.Classifier("net.prototxt", "net.caffemodel", image_dims=(8, 8), raw_scale=2)
    each = deployed(caffe).forward_all(x=2 * caffe.io.oversample([image], (6, 6)).transpose(0, 3, 1, 2))["fc"]
    np.testing.assert_allclose(classifier.predict([image]), [each.mean(0)], 1e-5)
    np.testing.assert_allclose(classifier.predict([image], oversample=False), [each[4]], 1e-5)


#: Their parameters or settings hold the size of the batch, or they take no input, or they are no graph.
_FIXED_BATCH = {"Scale of all axes", "Parameter", "DummyData", "Filter"}


@pytest.mark.parametrize("name", [name for name in CASES if name not in _FIXED_BATCH])
def test_a_graph_with_any_batch_size_gives_what_the_net_gives(name):
    settings = CASES[name].keywords
    net = load(caffe, settings["text"], settings["phase"])
    seed_parameters(net)
    arrays = {x: numbers(x, net.blobs[x].shape, settings["kinds"][x]) for x in net.inputs}
    holders = {x: tf.placeholder(tf.float32, (None, *net.blobs[x].shape[1:])) for x in net.inputs}
    if name == "Bias by a bottom":
        holders["z"].set_shape(net.blobs["z"].shape)
    blobs = caffe.GraphModel(net)(**holders)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        found = session.run({x: blobs[x] for x in net.outputs}, {holders[x]: arrays[x] for x in arrays})
    for output, expected in net.forward(**arrays).items():
        np.testing.assert_allclose(found[output], expected, 1e-5, 1e-6, strict=True)


def test_fine_tuning_in_a_graph_takes_the_steps_of_a_solver():
    solver = solver_for(caffe, "", NORMALIZED.replace("lr_mult: 2", "lr_mult: 0"))
    net = caffe.Net("train.prototxt", caffe.TRAIN)
    seed_parameters(net)
    model = caffe.GraphModel(net, "model")
    assert [x.op.name for x in tf.trainable_variables()] == [
        f"model/{x}" for x in ("conv/0", "prelu/0", "fc/0", "fc/1")
    ]
    loss = model.loss(model(x=ITEMS[0][:4], z=ITEMS[1][:4]))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(
            [tf.train.GradientDescentOptimizer(0.05).minimize(loss), tf.get_collection(tf.GraphKeys.UPDATE_OPS)]
        )
        model.copy_to_net()
    solver.step(1)
    for name, blobs in solver.net.params.items():
        for expected, found in zip(blobs, net.params[name], strict=True):
            np.testing.assert_allclose(found.data, expected.data, 1e-5, 1e-6)


def test_a_graph_can_start_at_any_blob_and_works_eagerly(eager):
    net = deployed(caffe, inputs(x=(2, 1, 6, 6), z=(2,)) + BODY + LOSS)
    net.forward()
    blobs = caffe.GraphModel(net)(conv=net.blobs["conv"].data)
    assert list(blobs) == ["conv", "pool", "fc"]
    np.testing.assert_allclose(blobs["fc"], net.blobs["fc"].data, 1e-5)


def test_names_that_no_op_can_have_stay_names():
    net = load(caffe, inputs(x=(1, 2)) + layer("InnerProduct", "inner_product_param { num_output: 1 }", name="_a b:é"))
    assert caffe.GraphModel(net).params["_a b:é"][0].name == "caffe/a_b/0:0"


def test_rtensor_run_answers_import_caffe(tmp_path):
    (tmp_path / "net.prototxt").write_text(DEPLOY + fc("fc", "y"))
    (tmp_path / "script.py").write_text(
        "import caffe, caffe.io\n"
        "from caffe import layers as L, params as P, NetSpec\n"
        "from caffe.proto.caffe_pb2 import *\n"
        "caffe.set_mode_gpu()\n"
        "print(caffe.Net('net.prototxt', TEST).outputs, P.Pooling.AVE, Datum is caffe.io.caffe_pb2.Datum)\n"
    )
    assert printed(launch([sys.executable, "-m", "rtensor", "run", "script.py"], tmp_path)) == ["['y'] 1 True"]
