"""The Keras program in `examples/`, in Python and in R."""

import sys

import numpy as np
import pytest

import rtensor as tf
from reference.examples import FOLDER
from support.rscript import launch, printed


@pytest.mark.parametrize(("program", "suffix"), [(sys.executable, "py"), ("Rscript", "R")], ids=["Python", "R"])
def test_a_net_learns_to_tell_strokes_apart(program, suffix, tmp_path):
    labels = np.arange(100) % 2
    images = np.random.default_rng(0).integers(0, 50, (100, 28, 28))
    images[labels == 0, 12:16], images[labels == 1, :, 12:16] = 255, 255
    np.savetxt(tmp_path / "digits.csv.gz", np.c_[images.reshape(100, -1), labels], "%d", ",")
    lines = printed(launch([program, FOLDER / f"keras_digits.{suffix}", "digits.csv.gz", "6"], tmp_path))
    assert "Epoch 6/6" in lines
    assert "test accuracy 1.000" in lines
    assert (tmp_path / "history.png").read_bytes().startswith(b"\x89PNG")
    model = tf.keras.models.load_model(str(tmp_path / "digits.h5"))
    np.testing.assert_array_equal(model.predict_classes(images[..., None] / 255), labels)
