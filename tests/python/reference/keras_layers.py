"""A row for each way to use a layer of `tf.keras`, and what is observed of it. `record.py keras_layers` records them.

A row is the layer, its inputs, and perhaps the keywords of the call. `x(2, 3)` is a tensor of that shape, `masked(...)`
one that has a mask, and `ids` a matrix of integers. A layer's weights start as 1.15 starts them after
`tf.set_random_seed`, and then move by fixed amounts, so that no bias is 0.
"""

import json

import numpy as np

from reference.harness import attempt, floats

_TABLE = """
Dense(2, "relu") | x(2, 3)
Dense(2, use_bias=False, kernel_regularizer="l2", activity_regularizer="l1") | masked(2, 3, 2)
Dense(1, L.LeakyReLU(0.25), bias_initializer="he_uniform", kernel_constraint="nonneg", input_dim=2) | x(2, 2)
Embedding(3, 2, mask_zero=True, input_length=3) | ids
Embedding(3, 1, "normal", "l1") | tf.cast(ids, tf.float32)
Masking(0.0) | x(2, 3, 2) * tf.cast(ids[..., None], tf.float32)
ActivityRegularization(0.1, 0.2) | x(2, 2)
Lambda(named, arguments={"power": 3}) | x(2, 2)
Lambda(lambda pair: pair[0][:, :1] * pair[1], (2,)) | [x(2, 3), x(2, 2)]
Lambda(lambda x: -x, lambda s: s, lambda x, m: m) | masked(2, 3, 1)

Activation("softmax") | masked(2, 3, 2)
Softmax(1) | x(1, 3, 2)
ReLU() | x(2, 2)
ReLU(1.1, 0.1, 0.3) | x(2, 4)
LeakyReLU() | x(2, 2)
ELU(0.7) | x(2, 2)
ThresholdedReLU(0.6) | x(2, 3)
PReLU() | x(2, 2)
PReLU("uniform", shared_axes=1) | x(2, 2, 2)

Dropout(0.5) | x(2, 2)
Dropout(0.5, (None, 1, 2), seed=1) | masked(2, 3, 2) | training=True
SpatialDropout1D(0.5, seed=2) | x(2, 2, 2) | training=True
SpatialDropout2D(0.5, first, seed=2) | x(2, 2, 1, 2) | training=True
SpatialDropout3D(0.5, seed=2) | x(2, 1, 2, 1, 2) | training=True
AlphaDropout(0.4, seed=3) | x(2, 3) | training=True
GaussianNoise(0.5) | x(2, 2) | training=True
GaussianDropout(0.3) | x(2, 2) | training=tf.constant(True)
GaussianDropout(0.3) | x(2, 2)

Flatten() | x(2, 2, 1)
Flatten(first) | x(1, 2, 3)
Reshape((-1, 2)) | x(2, 4)
Permute((2, 1)) | x(1, 2, 3)
RepeatVector(2) | x(2, 2)
UpSampling1D(3) | x(1, 2, 2)
UpSampling2D((2, 3), first) | x(1, 1, 2, 2)
UpSampling2D(interpolation="bilinear") | x(1, 2, 2, 1)
UpSampling3D((1, 2, 2)) | x(1, 2, 1, 2, 1)
ZeroPadding1D((0, 2)) | x(1, 2, 1)
ZeroPadding2D(((1, 0), 1), first) | x(1, 1, 1, 2)
ZeroPadding3D(1) | x(1, 1, 1, 1, 1)
Cropping1D((1, 0)) | x(1, 3, 2)
Cropping2D((1, (0, 2))) | x(1, 3, 4, 1)
Cropping3D(((0, 1), (0, 0), (1, 0)), first) | x(1, 1, 2, 2, 2)

Conv1D(2, 2, padding="causal", dilation_rate=2) | x(1, 4, 1)
Conv1D(1, 2, 2, "same", activation="tanh") | x(2, 3, 2)
Conv2D(2, (2, 1), (1, 2)) | x(1, 3, 3, 2)
Conv2D(1, 2, padding="same", dilation_rate=2, use_bias=False) | x(1, 3, 3, 1)
Conv3D(1, 2, padding="same") | x(1, 2, 2, 2, 1)
Conv2DTranspose(1, 3, 2, "same") | x(1, 2, 2, 2)
Conv2DTranspose(1, 2, (2, 1), output_padding=(1, 0)) | x(1, 2, 2, 1)
Conv2DTranspose(1, 2, dilation_rate=2) | x(1, 2, 2, 1)
Conv3DTranspose(1, (1, 2, 2), (2, 1, 1)) | x(1, 1, 2, 1, 2)
SeparableConv1D(1, 2, 2, depth_multiplier=2) | x(1, 4, 2)
SeparableConv2D(2, 2, padding="same", pointwise_regularizer="l2") | x(1, 2, 2, 2)
DepthwiseConv2D(2, 2, "same", 2) | x(1, 3, 3, 2)
DepthwiseConv2D(2, dilation_rate=2, data_format=first, use_bias=False) | x(1, 2, 3, 3)
LocallyConnected1D(2, 2, 2) | x(2, 5, 1)
LocallyConnected1D(2, 2, 1, "same", first, implementation=2) | x(1, 2, 3)
LocallyConnected1D(2, 3, 2, "same", implementation=3) | x(1, 4, 2)
LocallyConnected2D(2, (2, 1), data_format=first) | x(1, 2, 3, 2)
LocallyConnected2D(1, 2, (1, 2), implementation=2) | x(1, 3, 2, 1)
LocallyConnected2D(2, 2, padding="same", data_format=first, implementation=3) | x(1, 2, 2, 2)

MaxPooling1D() | x(1, 5, 2)
MaxPooling2D((2, 1), 1, "same") | x(1, 3, 2, 1)
MaxPooling3D(data_format=first) | x(1, 2, 2, 2, 2)
AveragePooling1D(3, 2, "same", first) | x(1, 2, 4)
AveragePooling2D() | x(1, 4, 3, 1)
AveragePooling3D((1, 2, 2), padding="same") | x(1, 1, 3, 2, 1)
GlobalMaxPooling1D(first) | x(1, 2, 3)
GlobalMaxPooling2D() | x(1, 2, 2, 2)
GlobalMaxPooling3D() | x(1, 2, 1, 2, 2)
GlobalAveragePooling1D() | masked(2, 3, 2)
GlobalAveragePooling2D(first) | x(1, 2, 2, 2)
GlobalAveragePooling3D() | x(1, 2, 1, 2, 2)

BatchNormalization() | x(3, 2)
BatchNormalization(momentum=0.5) | x(3, 2) | training=True
BatchNormalization(momentum=0.5, scale=False) | x(2, 2, 1, 2) | training=True
BatchNormalization([1, 2], center=False) | masked(2, 3, 1) | training=True
BatchNormalization(renorm=True, renorm_clipping={"rmax": 1.1}, momentum=0.5) | x(3, 2) | training=True
BatchNormalization(virtual_batch_size=3) | x(6, 2) | training=True
LayerNormalization() | x(2, 3)
LayerNormalization([1, 3], center=False) | x(1, 2, 2, 2)

Add() | [masked(2, 3, 1), x(2, 3, 2), x(2, 2)]
Subtract() | [x(2, 2), x(2, 1)]
Multiply() | [masked(2, 3, 1), masked(2, 3, 2)]
Average() | [x(2, 2), x(2, 1), x(2, 2) ** 2]
Maximum() | [x(2, 2), x(2, 1)]
Minimum() | [x(2, 2), x(2, 1)]
Concatenate() | [masked(2, 3, 1), x(2, 3, 2)]
Concatenate(1) | [masked(2, 3, 1), x(2, 1, 1)]
Dot(1, True) | [x(2, 3), x(2, 3) + 1]
Dot((2, -1)) | [x(2, 1, 2), x(2, 3, 2)]
Dot((1, 1)) | [x(2, 2, 3), x(2, 2)]
Attention() | [x(1, 2, 2), x(1, 3, 1), x(1, 3, 2)]
Attention(True, causal=True) | [masked(2, 3, 2), masked(2, 3, 2) ** 2]
AdditiveAttention() | [x(2, 1, 2), masked(2, 3, 2)]

SimpleRNN(2, return_sequences=True, go_backwards=True) | masked(2, 3, 1)
SimpleRNN(2, "relu", dropout=0.3, recurrent_dropout=0.3, unroll=True) | x(2, 3, 2) | training=True
GRU(2, return_state=True) | masked(2, 3, 1)
GRU(2, reset_after=True, recurrent_activation="sigmoid") | x(2, 3, 1) | initial_state=x(2, 2)
GRU(2, dropout=0.3, recurrent_dropout=0.3) | x(2, 2, 2) | training=True
GRU(2, dropout=0.3, recurrent_dropout=0.3, reset_after=True, use_bias=False) | x(2, 2, 2) | training=True
GRU(2, dropout=0.3, recurrent_dropout=0.3, implementation=2) | x(2, 2, 2) | training=True
LSTM(2, return_sequences=True, return_state=True) | masked(2, 3, 1)
LSTM(1, time_major=True, return_sequences=True, unit_forget_bias=False) | x(3, 2, 1)
LSTM(1, stateful=True, recurrent_regularizer="l2", activity_regularizer="l1") | x(2, 3, 1)
LSTM(1, unroll=True, return_sequences=True, zero_output_for_mask=True) | masked(2, 3, 1)
LSTM(1) | [x(2, 3, 1), x(2, 1), -x(2, 1)]
LSTM(2, dropout=0.3, recurrent_dropout=0.3) | x(2, 2, 2) | training=True
LSTM(2, dropout=0.3, recurrent_dropout=0.3, implementation=2) | x(2, 2, 2) | training=True
SimpleRNNCell(2) | x(2, 1) | states=[x(2, 2)]
GRUCell(1, reset_after=True, implementation=2) | x(2, 2) | states=[x(2, 1)]
LSTMCell(1) | x(2, 2) | states=[x(2, 1), -x(2, 1)]
StackedRNNCells([L.SimpleRNNCell(2), L.GRUCell(1)]) | x(2, 1) | states=[x(2, 2), x(2, 1)]
RNN(keras.experimental.PeepholeLSTMCell(1), True) | x(2, 3, 1)
RNN([L.LSTMCell(1), L.GRUCell(2, dropout=0.3)], return_state=True) | masked(2, 3, 1) | training=True
RNN(OwnCell(), True) | x(2, 3, 2) | constants=x(2, 2)
RNN(tf.nn.rnn_cell.BasicRNNCell(1)) | x(2, 3, 1)
ConvLSTM2D(1, (2, 1), return_sequences=True, return_state=True) | masked(2, 3, 2, 1, 1)
ConvLSTM2D(1, (1, 2), (1, 2), "same", first, go_backwards=True, stateful=True) | x(1, 2, 1, 2, 3)
ConvLSTM2D(1, 1, dropout=0.3, recurrent_dropout=0.3) | x(1, 2, 2, 1, 2) | training=True
CuDNNLSTM(2, return_state=True, go_backwards=True) | x(2, 2, 3)
CuDNNGRU(2, return_sequences=True) | x(2, 2, 3) | initial_state=[x(2, 2)]
Bidirectional(L.LSTM(1, return_sequences=True)) | masked(2, 3, 1)
Bidirectional(L.GRU(1, return_state=True), None) | x(2, 3, 1) | initial_state=[x(2, 1), -x(2, 1)]
Bidirectional(L.SimpleRNN(1), "ave", backward_layer=L.GRU(1, go_backwards=True)) | x(2, 3, 1)
Bidirectional(L.SimpleRNN(1, stateful=True), "mul") | x(2, 3, 1)
Bidirectional(L.RNN(OwnCell()), "sum") | x(2, 3, 2) | constants=[x(2, 2)]
TimeDistributed(L.Dense(2, activity_regularizer="l2")) | masked(2, 3, 1)
TimeDistributed(L2.BatchNormalization(trainable=False)) | x(2, 2, 1) | training=True
Bidirectional(L2.GRU(1), backward_layer=L2.LSTM(1, go_backwards=True)) | x(1, 2, 1)
TimeDistributed(L.Conv1D(1, 2)) | x(1, 2, 3, 1)
TimeDistributed(L.BatchNormalization(momentum=0.5)) | x(2, 2, 1) | training=True
"""
ROWS = [row for row in _TABLE.splitlines() if row]


def named(x, power):
    return x**power


def own_cell(tf):
    class OwnCell(tf.keras.layers.AbstractRNNCell):
        state_size = output_size = 2

        def build(self, input_shape):
            self.leak = self.add_weight("leak", [2])
            self.built = True

        def call(self, inputs, states, constants):
            output = tf.tanh(states[0] * self.leak + inputs * constants[0])
            return output, [output]

    return OwnCell


def names_for(tf, knows_batch=True):
    """What the text of a row can use."""

    def tensor_of(array):
        return tf.constant(array) if knows_batch else tf.placeholder_with_default(array, [None, *array.shape[1:]])

    def x(*shape):
        return tensor_of(floats(*shape))

    def masked(*shape):
        tensor = x(*shape)
        tensor._keras_mask = tensor_of(np.array([[True, False, True], [True, True, False]]))
        return tensor

    names = {"tf": tf, "keras": tf.keras, "L": tf.keras.layers, "x": x, "masked": masked, "named": named}
    with tf.Graph().as_default():  # or reaching `compat.v2` would turn eager mode on
        names["L2"] = tf.compat.v2.keras.layers
    return dict(names, first="channels_first", ids=tf.constant([[1, 0, 2], [2, 2, 0]]), OwnCell=own_cell(tf))


def layer_of(row, names):
    return eval("L." + row.split(" | ")[0], names)


def arguments_of(row, names):
    _, inputs, *keywords = row.split(" | ")
    return eval(inputs, names), eval(f"dict({''.join(keywords)})", names)


def as_json(config):
    return json.dumps(
        config, default=lambda item: item.tolist() if hasattr(item, "tolist") else dict(item), sort_keys=True
    )


def _output_shape(tf, layer, inputs):
    shapes = layer.compute_output_shape(tf.nest.map_structure(lambda x: x.shape, inputs))
    return [shape.as_list() for shape in tf.nest.flatten(shapes)]


def _without_cudnn(tf, layer, shape):
    """1.15 cannot run cuDNN without a GPU. It can convert the weights for a plain layer, as it does for files."""
    from tensorflow.python.keras.saving.hdf5_format import preprocess_weights_for_loading

    is_gru = "GRU" in type(layer).__name__
    config = dict(layer.get_config(), recurrent_activation="sigmoid", **{"reset_after": True} if is_gru else {})
    plain = (tf.keras.layers.GRU if is_gru else tf.keras.layers.LSTM).from_config(config)
    plain.build(shape)
    plain.set_weights(preprocess_weights_for_loading(plain, layer.get_weights()))
    return plain


def observe(tf, row, starts=None):
    """What a row shows. Only the recorder passes no `starts`, the weights to go on from."""
    backend, flatten, is_eager = tf.keras.backend, tf.nest.flatten, tf.executing_eagerly()
    if starts is None:  # so that ops of cuDNN may be in the graph
        backend.set_session(tf.Session(config=tf.ConfigProto(graph_options={"place_pruned_graph": True})))
    is_stateful = "stateful" in row
    names = names_for(tf, is_eager or is_stateful)
    inputs, keywords = arguments_of(row, names)
    tf.set_random_seed(1)
    layer = layer_of(row, names)
    np.random.seed(0)
    outputs = layer(inputs, **keywords)
    seen = {"names": [w.name for w in layer.weights], "trainable": len(layer.trainable_weights)}
    seen.update(starts=layer.get_weights(), config=as_json(layer.get_config()))
    seen.update(
        shapes=[y.shape.as_list() for y in flatten(outputs)], computed=attempt(_output_shape, tf, layer, inputs)
    )
    layer.set_weights([w + floats(*w.shape, seed=1, low=0.05, high=0.4) for w in starts or seen["starts"]])
    sources = [x for x in flatten([inputs, keywords]) if tf.is_tensor(x) and x.dtype.is_floating]
    if not row.startswith("CuDNN"):
        sources += layer.trainable_weights
    elif starts is None:
        outputs = _without_cudnn(tf, layer, inputs.shape)(inputs, **keywords)

    def total():
        values = tf.concat([tf.reshape(y, [-1]) for y in flatten(outputs)], 0)
        return tf.add_n([tf.reduce_sum(values * tf.cos(tf.cumsum(tf.ones_like(values)))), *layer.losses])

    if is_eager:
        if is_stateful:
            layer.reset_states()
        np.random.seed(0)
        tf.set_random_seed(1)
        with tf.GradientTape() as tape:
            tape.watch(sources)
            outputs = layer(inputs, **keywords)
            loss = total()
        gradients = tape.gradient(loss, sources)
    else:
        loss = total()
        gradients = tf.gradients(loss, sources)
    masks = [getattr(y, "_keras_mask", None) for y in flatten(outputs)]
    for key, found in {"outputs": flatten(outputs), "loss": [loss], "masks": masks, "gradients": gradients}.items():
        seen[key] = [tf.convert_to_tensor(np.nan if x is None else x) for x in found]
    tensors = {key: seen[key] for key in ("outputs", "loss", "masks", "gradients")}
    if is_eager:
        seen.update(tf.nest.map_structure(lambda x: x.numpy(), tensors))
    else:
        seen.update(backend.get_session().run(tensors))
        backend.get_session().run(layer.updates)
    states = [getattr(part, "states", []) for part in (layer, getattr(layer, "backward_layer", None))]
    seen["state"] = backend.batch_get_value(layer.non_trainable_weights + (flatten(states) if is_stateful else []))
    return seen
