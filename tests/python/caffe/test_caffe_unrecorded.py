"""Layers that Caffe 1.0 on a CPU cannot record: its master branch's, and where we do more. Values are by hand."""

from pathlib import Path

import h5py
import numpy as np
import pytest

import rtensor as tf
from reference.caffe_layers import fc, inputs, layer, load, numbers, seed_parameters
from reference.caffe_programs import solver_for
from rtensor import caffe


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def both_ways(kind, settings, x, phase="TRAIN"):
    """The top, and the gradient of its sum."""
    net = load(caffe, "force_backward: true " + inputs(x=np.shape(x)) + layer(kind, settings), phase)
    y = net.forward(x=x)["y"]
    return y, net.backward(y=np.ones(y.shape))["x"]


def test_swish():
    y, slope = both_ways("Swish", "swish_param { beta: 2 }", [0, np.log(3) / 2, -100])
    np.testing.assert_allclose([y, slope], [[0, 0.375 * np.log(3), 0], [0.5, 0.75 + 0.1875 * np.log(3), 0]], atol=1e-6)


def test_clip_passes_the_gradient_at_its_bounds():
    y, slope = both_ways("Clip", "clip_param { min: -1 max: 2 }", [-3, -1, 0, 2, 5])
    assert (y.tolist(), slope.tolist()) == ([-1, -1, 0, 2, 2], [0, 1, 1, 1, 0])


@pytest.mark.parametrize(("settings", "expected", "slopes"), [
    ("kernel_w: 2 round_mode: CEIL", [2, 4, 5], [0, 1, 0, 1, 1]),
    ("kernel_w: 2 round_mode: FLOOR", [2, 4], [0, 1, 0, 1, 0]),
    ("kernel_w: 4 pad_h: 0 pad_w: 1 round_mode: FLOOR", [3, 5], [0, 0, 1, 0, 1]),
    ("kernel_w: 4 pad_h: 0 pad_w: 1 round_mode: FLOOR pool: AVE", [1.5, 3.5], [0.25, 0.5, 0.5, 0.25, 0.25]),
])  # fmt: skip
def test_pooling_rounds_either_way(settings, expected, slopes):
    y, slope = both_ways("Pooling", f"pooling_param {{ kernel_h: 1 stride: 2 {settings} }}", [[[[1, 2, 3, 4, 5]]]])
    assert (y.ravel().tolist(), slope.ravel().tolist()) == (expected, slopes)


def test_stochastic_pooling_draws_in_proportion(tier):
    caffe.set_random_seed(0)
    settings = "pooling_param { pool: STOCHASTIC kernel_size: 2 stride: 2 }"
    x = np.tile([[0.0, 1, 0], [3, 4, 0]], (1000, 2, 1, 1))
    y, slope = both_ways("Pooling", settings, x)
    np.testing.assert_allclose([np.mean(y[..., 0] == value) for value in (1, 3, 4)], [1 / 8, 3 / 8, 4 / 8], atol=0.04)
    assert not y[..., 1].any()
    np.testing.assert_array_equal(slope[..., :2], x[..., :2] == y[..., :1])
    assert both_ways("Pooling", settings, x[:1, :1], "TEST")[0].ravel().tolist() == [26 / 8, 0]


def test_a_filter_may_pass_nothing():
    text = inputs(x=(2, 3), z=(2,)) + fc("x", "a") + layer("Filter", "", "a z", "b") + fc("b", "y", "loss_weight: 1")
    net = load(caffe, text)
    seed_parameters(net)
    for selector in [0, 1], [0, 0], [1, 1]:
        assert net.forward(x=np.ones((2, 3)), z=selector)["y"].shape == (sum(selector), 3)
        net.backward()
        assert net.blobs["a"].diff.any(1).tolist() == list(map(bool, selector))


def test_hdf5_output_gathers_every_pass_and_stays_in_its_place():
    text = inputs(x=(1, 2), z=(1,)) + layer("HDF5Output", 'hdf5_output_param { file_name: "%s" }', "x z", "")
    for _ in range(2):
        net = load(caffe, text % "out.h5")
        net.forward_all(x=[[1, 2], [3, 4], [5, 6]], z=[7, 8, 9])
        with h5py.File("out.h5") as file:
            assert (file["data"][:, 1, 0, 0].tolist(), file["label"][:, 0, 0, 0].tolist()) == ([2, 4, 6], [7, 8, 9])
    for path, complaint in ("../out.h5", "leads out of the working folder"), ("net.prototxt", "is not HDF5"):
        with pytest.raises(caffe.CaffeError, match=complaint):
            load(caffe, text % path)
    assert not Path("../out.h5").exists()


def test_a_sequence_in_parts_gives_what_it_gives_whole_and_in_a_graph():
    net = load(caffe, inputs(x=(5, 2, 3), z=(5, 2)) + layer("LSTM", "recurrent_param { num_output: 4 }", "x z"))
    seed_parameters(net)
    x, z = numbers("x", (5, 2, 3)), np.minimum(np.arange(10).reshape(5, 2) // 2, 1)
    whole, parts = net.forward(x=x, z=z)["y"].copy(), []
    for steps in slice(2), slice(2, 5):
        net.blobs["x"].reshape(x[steps].shape)
        net.blobs["z"].reshape(z[steps].shape)
        parts.append(net.forward(x=x[steps], z=z[steps])["y"].copy())
    np.testing.assert_allclose(np.concatenate(parts), whole, atol=1e-6)
    fed = tf.placeholder(tf.float32, [None, 2, 3]), tf.placeholder(tf.float32, [None, 2])
    y = caffe.GraphModel(net)(x=fed[0], z=fed[1])["y"]
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        np.testing.assert_allclose(session.run(y, {fed: (x, z)}), whole, atol=1e-6)


def test_a_step_in_two_halves():
    whole, halves = (solver_for(caffe, 'momentum: 0.9 lr_policy: "multistep" stepvalue: 1 gamma: 0.5') for _ in "ab")
    whole.step(2)
    for rate in 0.05, 0.025:
        assert halves.lr == pytest.approx(rate)
        halves.net.clear_param_diffs()
        halves.net.forward()
        halves.net.backward()
        halves.apply_update()
    assert halves.iter == 2
    np.testing.assert_allclose(halves.net.params["fc"][0].data, whole.net.params["fc"][0].data, 1e-5)
