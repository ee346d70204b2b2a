"""Each row of `reference/keras_layers.py` shows on rtensor what it showed on TensorFlow 1.15, in both modes."""

import inspect
import json
import re

import numpy as np
import pytest

import rtensor as tf
from reference import keras_layers
from reference.harness import encode
from reference.keras_layers import ROWS
from support.recordings import assert_same, recording

layers = tf.keras.layers


def decoded(arrays):
    return [np.array(x["items"], x["dtype"]).reshape(x["shape"] or ()) for x in arrays]


def compare(row, *skipped):
    expected = dict(recording("keras_layers")[row])
    found = encode(keras_layers.observe(tf, row, decoded(expected["starts"])))
    for key in expected.keys() - {"config", "shapes", "computed", *skipped}:
        assert_same(found[key], expected[key], 1e-4, key)
    return found, expected


def knows_as_much(shapes, others):
    pairs = [pair for shape, other in zip(shapes, others, strict=True) for pair in zip(shape, other, strict=True)]
    return all(theirs in (None, ours) for ours, theirs in pairs)


@pytest.mark.parametrize("row", ROWS)
def test_in_a_graph(row):
    found, expected = compare(row)
    assert knows_as_much(found["shapes"], expected["shapes"])
    if not re.match(r"\w+Cells?\(", row):  # cells have no rule. TensorFlow's is at times missing, or wrong
        assert knows_as_much(found["computed"], [[None, *shape[1:]] for shape in found["shapes"]])
        assert knows_as_much([y["shape"] for y in found["outputs"]], found["computed"])
    found, expected = json.loads(found["config"]), json.loads(expected["config"])
    if "virtual_batch_size" in row:  # TensorFlow writes an axis that it cannot load
        expected["axis"] = [1]
    if row.startswith("Lambda"):  # we store names where TensorFlow stores code
        assert found.keys() == expected.keys()
    else:
        assert {key: found[key] for key in expected} == expected
        assert found.keys() - expected.keys() <= inspect.signature(getattr(layers, row.split("(")[0])).parameters.keys()


@pytest.mark.parametrize("row", ROWS)
def test_eagerly(eager, row):
    found, expected = compare(row, "starts", "names")
    assert found["names"] == [re.sub(r"_\d:", ":", name) for name in expected["names"]]  # nothing makes them unique


@pytest.mark.parametrize("row", [row for row in ROWS if not re.match(r"Lambda", row)])
def test_tensorflows_config_gives_the_same_layer(row):
    config = json.loads(recording("keras_layers")[row]["config"])
    custom = {"OwnCell": keras_layers.own_cell(tf), "BasicRNNCell": tf.nn.rnn_cell.BasicRNNCell}
    layer = layers.deserialize({"class_name": row.split("(")[0], "config": config}, custom)
    assert json.loads(keras_layers.as_json(layer.get_config())).items() >= config.items()


def test_every_layer_has_a_row():
    kinds = {
        kind.__name__ for kind in vars(layers).values() if inspect.isclass(kind) and issubclass(kind, layers.Layer)
    }
    bases = {"AbstractRNNCell", "DenseFeatures", "InputLayer", "Layer", "Wrapper"}
    assert kinds - bases - {row.split("(")[0] for row in ROWS} == set()
