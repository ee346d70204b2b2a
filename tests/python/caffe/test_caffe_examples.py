"""The Caffe programs in `examples/`, in Python and in R."""

import sys

import numpy as np
import pytest
from PIL import Image

from reference import caffe_forks
from reference.examples import FOLDER
from support.rscript import launch, printed


@pytest.fixture(params=[(sys.executable, "py"), ("Rscript", "R")], ids=["Python", "R"])
def run(request, tmp_path):
    program, suffix = request.param
    return lambda name, *arguments: printed(launch([program, FOLDER / f"{name}.{suffix}", *arguments], tmp_path))


def test_argmax_prints_the_sizes_and_then_the_largest_of_each_row(run):
    lines = run("caffe_argmax")
    assert lines[:3] == ["blob_top_num:10", "blob_bottom_num:10", "blob_top_channels:2"]
    rows = np.loadtxt(lines[5::3])
    assert rows.shape == (10, 20)
    assert lines[3::3] == [f"max_ind:{row.argmax()}" for row in rows]
    assert lines[4::3] == [f"max_val:{row.max():g}" for row in rows]


def test_lenet_learns_to_tell_strokes_apart(run, tmp_path):
    labels = np.arange(100) % 2
    images = np.random.default_rng(0).integers(0, 50, (100, 28, 28))
    images[labels == 0, 12:16], images[labels == 1, :, 12:16] = 255, 255
    np.savetxt(tmp_path / "digits.csv.gz", np.c_[images.reshape(100, -1), labels], "%d", ",")
    assert run("caffe_lenet", "digits.csv.gz", "12") == ["test accuracy 1.000"]
    assert (tmp_path / "lenet.caffemodel").stat().st_size > 4 * 431_080


def test_the_detector_draws_a_box_around_the_blue_cell(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    layer, one_class = caffe_forks.layer, "detection_output_param { num_classes: 1 background_label_id: -1 }"
    text = (
        layer("Convolution", "image", "convolution_param { num_output: 1 kernel_size: 8 stride: 8 }", "x")
        + layer("Flatten", "x", tops="scores")
        + layer("DummyData", "", "dummy_data_param { shape { dim: [1, 24] } }", "offsets")
        + caffe_forks.priors("min_size: 8", "priors")
        + layer("DetectionOutput", "offsets scores priors", one_class)
    )
    net = caffe_forks.load(text, {"image": np.zeros((1, 3, 16, 24))})
    net.params["x"][0].data[0, 0] = 1 / 64  # the score is the mean of the blue channel
    net.save("net.caffemodel")
    pixels = np.zeros((160, 240, 3), np.uint8)
    pixels[80:, 80:160, 2] = pixels[:80, :80, 0] = 200
    Image.fromarray(pixels).save("image.png")
    found = run("caffe_detect", "net.prototxt", "net.caffemodel", "image.png", "20,0,0", "0.005")
    assert found == ["label 0, score 0.90, from (80, 80) to (160, 160)"]
    with Image.open("detections.png") as drawn:
        assert [drawn.convert("RGB").getpixel(at) for at in [(80, 130), (120, 130)]] == [(255, 0, 0), (0, 0, 200)]
