"""The Python programs in `examples/`, each run in a process of its own."""

import gzip
import os
import struct
import sys

import numpy as np
import pytest

import rtensor as tf
from reference.examples import FOLDER, TUTORIALS
from support.recordings import recording
from support.rscript import launch, printed
from support.transcripts import assert_same_lines, decimals


def run(name, folder, *arguments):
    return launch([sys.executable, FOLDER / f"{name}.py", *arguments], folder)


@pytest.mark.parametrize("name", TUTORIALS)
def test_a_tutorial_prints_what_it_prints_on_tensorflow(name, tmp_path):
    for expected in recording("examples")[name]:
        assert_same_lines([line.replace(os.sep, "/") for line in printed(run(name, tmp_path))], expected)


def test_linear_regression_logs_its_graph_and_every_step(tmp_path):
    costs = decimals(line for line in printed(run("linear_regression", tmp_path)) if line.startswith("step"))[::3]
    (log,) = tmp_path.glob("tb/*/events.*")
    events = list(tf.train.summary_iterator(str(log)))
    steps = {event.step: event.summary.value for event in events if event.HasField("summary")}
    assert any(event.graph_def for event in events)
    assert [value.tag for value in steps[99]] == ["cost_1", "hypothesis", "weights", "bias_1"]
    assert [steps[step][0].simple_value for step in range(0, 100, 10)] == pytest.approx(costs, abs=1e-6)


@pytest.fixture
def idx_folder(tmp_path):
    """Noisy 2 x 5 images, whose one bright pixel is the class. A quarter of the test labels are wrong."""
    random = np.random.default_rng(0)
    for part, count, wrong in (("train", 1000, 0), ("t10k", 40, 10)):
        labels = np.arange(count) % 10
        images = (200 * np.eye(10)[labels] + random.integers(0, 20, (count, 10))).reshape(count, 2, 5)
        labels[:wrong] = 9 - labels[:wrong]
        for kind, array in (("images-idx3", images), ("labels-idx1", labels)):
            header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
            (tmp_path / f"{part}-{kind}-ubyte.gz").write_bytes(gzip.compress(header + array.astype("u1").tobytes()))
    return tmp_path


def test_softmax_regression_resumes_as_if_it_had_never_stopped(idx_folder):
    def train(epochs, checkpoints):
        return run("softmax_regression", idx_folder, ".", f"--epochs={epochs}", f"--checkpoints={checkpoints}")

    whole, _, second_half = train(4, "whole"), train(2, "halves"), train(2, "halves")
    assert printed(whole) == ["test accuracy 0.7500"]
    assert printed(second_half) == ["resumed after epoch 2", "test accuracy 0.7500"]
    assert "epoch 4: 100%" in second_half.stderr
    weights = [tf.train.load_variable(str(idx_folder / name), "weights") for name in ("whole", "halves")]
    np.testing.assert_allclose(*weights, atol=1e-6)


def test_softmax_regression_says_what_to_install(tmp_path):
    process = run("softmax_regression", tmp_path, "nowhere")
    assert process.returncode == 2
    assert os.path.join("nowhere", "train-images-idx3-ubyte.gz") in process.stderr
    assert "install dataset-fashion-mnist" in process.stderr
