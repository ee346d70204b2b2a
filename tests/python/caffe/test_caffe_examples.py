"""The Caffe programs in `examples/`, in Python and in R."""

import sys

import numpy as np
import pytest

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
