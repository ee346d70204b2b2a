"""`import keras` under the drop-in."""

import os
import subprocess
import sys

import pytest

from rtensor._dropin.views import STAND_INS

KERAS_2 = """
import keras, numpy as np, tensorflow as tf
from keras import backend as K
from keras.backend.tensorflow_backend import set_session
from keras.engine.topology import Layer
from keras.layers.core import Dense
from keras.layers.normalization import BatchNormalization
from keras.models import Sequential
from keras.preprocessing.sequence import pad_sequences
from keras.utils import np_utils
from keras.utils.vis_utils import plot_model
from keras.wrappers.scikit_learn import KerasClassifier

model = Sequential([Dense(2, input_dim=2)])
model.set_weights([np.eye(2), np.zeros(2)])
model.compile("adadelta", "cosine_proximity")
rates = [float(K.get_value(x.lr)) for x in (model.optimizer, keras.optimizers.Adadelta(), tf.keras.optimizers.SGD(2))]
print(keras.__version__, keras.layers.core.Dense is tf.keras.layers.Dense, rates)
K.set_image_dim_ordering("th")
print(K.image_data_format(), K.tf.add is tf.add, keras.objectives.cosine is keras.losses.cosine_proximity)
print(model.test_on_batch(np.eye(2), np_utils.to_categorical([0, 1])))
"""


def run(folder, source, version=None):
    """As a child of `rtensor run` does, with a package `keras` of this version installed."""
    (folder / "keras").mkdir()
    if version:
        (folder / "keras" / "__init__.py").write_text(f"__version__ = 'real {version}'")
        (folder / "keras" / "layers.py").write_text("")
        (info := folder / f"keras-{version}.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: keras\nVersion: {version}")
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(STAND_INS), str(folder)])}
    done = subprocess.run([sys.executable, "-P", "-c", source], env=variables, capture_output=True, text=True)
    return done.stdout or done.stderr


def test_a_script_for_keras_2_runs_beside_keras_3(tmp_path):
    assert run(tmp_path, KERAS_2, "3.10.0") == "2.2.4 True [1.0, 1.0, 2.0]\nchannels_first True True\n-1.0\n"


@pytest.mark.parametrize(("version", "expected"), [("2.3.1", "real 2.3.1"), (None, "2.2.4")])
def test_an_installed_keras_2_comes_first(tmp_path, version, expected):
    assert run(tmp_path, "import tensorflow, keras.layers; print(keras.__version__)", version) == f"{expected}\n"
