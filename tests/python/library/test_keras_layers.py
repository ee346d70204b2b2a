"""Each row of `reference/keras_layers.py` shows on rtensor what it showed on TensorFlow 1.15, in both modes."""

import base64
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


@pytest.mark.parametrize("row", [row for row in ROWS if re.match(r"LSTM\(2|GRU\(2, r|ConvLSTM2D\(1, \(2", row)][::2])
def test_compiled(monkeypatch, row):
    monkeypatch.setenv("RTENSOR_JIT", "always")
    compare(row)


@pytest.mark.parametrize(("kind", "config", "inputs", "expected"), [
    ("ReLU", {"max_value": {"type": "ndarray", "value": 6.0}}, [[7.0]], [[6.0]]),
    ("UpSampling1D", {"size": [2]}, [[[1.0]]], [[[1.0], [1.0]]]),
    ("Embedding", {"input_dim": 2, "output_dim": 1, "dtype": "int32", "embeddings_initializer": "one"}, [1], [[1.0]]),
    ("LSTM", {"units": 1, "implementation": 0, "kernel_initializer": "zero", "input_dim": 1}, [[[1.0]]], [[0.0]]),
    ("SimpleRNN", {"units": 1, "implementation": 0, "kernel_initializer": "zero"}, [[[1.0]]], [[0.0]]),
    ("BatchNormalizationV1", {"axis": [1], "epsilon": 3.0}, [[1.0]], [[0.5]]),
    ("Lambda", {"function": "times", "function_type": "function", "output_shape": "code", "output_shape_type": "lambda",
                "arguments": {"y": {"type": "ndarray", "value": [2.0]}}}, [[1.0]], [[2.0]]),
])  # fmt: skip
def test_configs_of_older_versions(eager, kind, config, inputs, expected):
    layer = layers.deserialize({"class_name": kind, "config": config}, {"times": lambda x, y: x * y})
    np.testing.assert_array_equal(layer(tf.constant(inputs)), np.float32(expected), strict=True)


#: What 1.15 stores for `def doubled(x): return x * 2`.
BYTECODE = (
    "4wEAAAAAAAAAAQAAAAIAAABDAAAAcwgAAAB8AGQBFABTACkCTukCAAAAqQApAdoBeHICAAAAcgIA\n"
    "AAD6BGEucHnaB2RvdWJsZWQBAAAAcwIAAAAAAQ==\n"
)


@pytest.mark.parametrize("code", [BYTECODE, base64.b64decode(BYTECODE).decode("latin-1")], ids=["base64", "keras 2.0"])
def test_bytecode_is_not_run_and_the_function_can_be_passed(eager, code):
    config = {"name": "scale", "function": [code, None, None], "function_type": "lambda", "module": "__main__"}
    with pytest.raises(ValueError, match=r"layer 'scale' is stored as bytecode.*{'scale': function} or {'doubled': "):
        layers.Lambda.from_config(config)
    for name in ("scale", "doubled"):
        assert layers.Lambda.from_config(config, {name: lambda x: x * 3})(tf.constant(1.0)).numpy() == 3


def test_a_config_cannot_name_a_function_that_was_not_offered():
    config = {"name": "scale", "function": "getcwd", "function_type": "function", "module": "os"}
    with pytest.raises(ValueError, match="layer 'scale' is stored by name only"):
        layers.Lambda.from_config(config)


def test_a_process_finds_each_function_that_it_wrote(eager):
    texts = [json.dumps(layers.Lambda(lambda x, n=n: x * n, name="same").get_config()) for n in (2, 3)]
    assert [layers.Lambda.from_config(json.loads(text))(tf.constant(1)).numpy() for text in texts] == [2, 3]


def test_a_function_gets_the_mask_and_makes_its_variables_once(eager):
    layer = layers.Lambda(lambda x, mask: tf.Variable(2.0, name="factor") * tf.cast(mask, x.dtype))
    outputs = [layer(layers.Masking()(tf.constant([[[0.0], [5.0]]]))).numpy().tolist() for _ in range(2)]
    assert (outputs, len(layer.trainable_weights)) == ([[[0, 2]]] * 2, 1)


def test_a_stateful_layer_goes_on_from_the_last_batch_until_it_is_reset():
    x, inner = np.ones((1, 2, 1)), layers.SimpleRNN(1, None, False, "ones", "ones", stateful=True)
    model = tf.keras.Sequential([layers.Bidirectional(inner, "sum", batch_input_shape=x.shape)])
    seen = [model.predict(x).item(), model.predict(x).item()]
    model.reset_states()
    model.layers[0].forward_layer.reset_states([np.array([[10.0]])])
    assert [*seen, model.predict(x).item()] == [4, 8, 14]


def test_states_that_are_passed_become_inputs_of_a_model():
    x, start = layers.Input((None, 1)), layers.Input((1,))
    model = tf.keras.Model([x, start], layers.SimpleRNN(1, None, False, "ones", "ones")(x, initial_state=start))
    assert tf.keras.models.model_from_json(model.to_json()).predict([np.ones((1, 2, 1)), np.array([[5.0]])]) == 7


def test_both_directions_of_a_time_major_layer(eager):
    inner = layers.SimpleRNN(1, None, False, "ones", "ones", return_sequences=True, time_major=True)
    assert layers.Bidirectional(inner)(tf.constant([[[1.0]], [[2.0]]])).numpy().tolist() == [[[1, 3]], [[3, 2]]]


def test_each_call_of_a_recurrent_layer_draws_new_masks(eager):
    layer, x = layers.RNN(layers.SimpleRNNCell(4, dropout=0.5)), tf.ones([8, 1, 8])
    assert not np.array_equal(layer(x, training=True), layer(x, training=True))


@pytest.mark.parametrize(("side", "expected"), [(3, [[8, 8, 8], [8, 4, 8], [8, 8, 8]]), (2, [[3, 3], [3, 3]])])
def test_the_radial_constraint(eager, side, expected):
    kernel = tf.reshape(tf.range(side * side), [side, side, 1, 1])
    assert tf.keras.constraints.RadialConstraint()(kernel)[..., 0, 0].numpy().tolist() == expected


@pytest.mark.parametrize(("row", "complaint"), [
    ("Reshape((3, -1), name='it') | x(2, 4)", r"it cannot give items of the shape \[4\]"),
    ("Add(name='it') | [x(2, 2), x(2, 3)]", "it cannot merge inputs of the shapes"),
    ("Add(name='it') | x(2, 2)", "it must be called on a list of at least two"),
    ("Subtract(name='it') | [x(1), x(1), x(1)]", "it must be called on a list of two"),
    ("Concatenate(1, name='it') | [x(1, 1, 2), x(1, 1, 3)]", "it cannot merge"),
    ("Dot(1, name='it') | [x(1, 2), x(1, 3)]", "it cannot merge"),
    ("Attention(name='it') | x(1, 1, 1)", r"it must be called on \[query, value\]"),
    ("LSTM(1, name='it') | x(2, 2)", "layer it is incompatible.*rank 3"),
    ("LSTM(1, name='it') | x(2, 2, 1) | initial_state=x(2, 1)", "it has states of the shapes"),
    ("GRU(1, stateful=True, name='it') | x(2, 2, 1)", "it needs to know the size of its batches"),
    ("GRU(1, unroll=True, time_major=True, name='it') | x(2, 2, 1)", "it needs to know the number of time steps"),
    ("RNN(L.GRUCell(1), name='it') | x(2, 2, 1) | constants=x(1)", "it was given constants"),
    ("Bidirectional(L.GRU(1), name='it') | x(2, 2, 1) | initial_state=x(2, 1)", "it needs the states of both"),
    ("TimeDistributed(L.Dense(1), name='it') | x(2, 2)", "it needs inputs with axes for batch, time"),
])  # fmt: skip
def test_an_error_names_the_layer(row, complaint):
    names = keras_layers.names_for(tf, knows_batch=False)
    layer, (inputs, keywords) = keras_layers.layer_of(row, names), keras_layers.arguments_of(row, names)
    with pytest.raises(ValueError, match=complaint):
        layer(inputs, **keywords)
