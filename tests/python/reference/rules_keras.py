"""The parts of Keras that graph-mode programs use."""

import numpy as np


def keras_layers_on_tensors(tf):
    layers, start = tf.keras.layers, tf.keras.initializers.RandomNormal(seed=1)

    class Block(layers.Layer):
        def __init__(self):
            super().__init__()
            penalty = tf.keras.regularizers.l1_l2(0.1, 0.2)
            self.parts = [layers.Dense(2, "tanh", True, start, kernel_regularizer=penalty), layers.Dropout(0.5)]

        def build(self, shape):
            self.scale = self.add_weight("scale", [2], initializer="ones")

        def call(self, inputs):
            return self.parts[1](self.parts[0](inputs)) * self.scale

    with tf.variable_scope("outer", reuse=True, initializer=tf.zeros_initializer()):
        x = layers.Embedding(5, 2, tf.keras.initializers.RandomUniform(seed=2))(np.float32([[[0, 4], [2, 1]]]))
        x = layers.MaxPool2D()(layers.LeakyReLU()(layers.Conv2D(3, 2, padding="same", kernel_initializer=start)(x)))
        block = Block()
        x = layers.Dense(1, kernel_initializer=start)(block(layers.Flatten()(x)))
    fetches = x, block.losses
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        named = [[repr(x) for x in group] for group in (tf.trainable_variables(), block.trainable_weights)]
        return named, tf.get_collection("regularization_losses"), session.run(fetches)


def keras_helpers(tf):
    pad, rows = tf.keras.preprocessing.sequence.pad_sequences, [[1, 2, 3], [], [4]]
    return [
        pad(rows),
        pad(rows, 2, "float32", "post", value=-1),
        pad([[[1, 2]], [[3, 4], [5, 6]]], 1, truncating="post"),
        tf.keras.utils.to_categorical([[2], [0]]),
        tf.keras.utils.to_categorical(1.0, 3, "int8"),
        tf.keras.utils.normalize(np.array([[3.0, 4.0], [0.0, 0.0]])),
    ]


def seeds_after_layers(tf):
    layers, seeds = tf.keras.layers, []
    tf.set_random_seed(1)
    sequences, images = tf.placeholder(tf.float32, [None, 3, 2]), tf.placeholder(tf.float32, [None, 2, 2, 1])
    for layer in (
        layers.SimpleRNN(1, go_backwards=True, return_sequences=True),
        layers.Masking(),
        layers.Bidirectional(layers.LSTM(1, return_sequences=True, dropout=0.1, recurrent_dropout=0.1)),
        layers.GRU(1, recurrent_activation="sigmoid", implementation=2, return_sequences=True),
        layers.Activation("softmax"),
        layers.Activation("selu"),
        layers.LayerNormalization(),
        layers.PReLU(),
    ):
        sequences = layer(sequences)
        seeds.append(tf.get_seed(None))
    layers.UpSampling2D()(images)
    return [*seeds, tf.get_seed(None)]


def seeds_after_wrappers_attention_and_merging(tf):
    layers, seeds = tf.keras.layers, []
    tf.set_random_seed(1)
    tf.keras.backend.learning_phase()

    def note(layer, inputs):
        layer(inputs)
        seeds.append(tf.get_seed(None))

    for shape in (None, 3, 2), (None, None, 2), (4, 3, 2):
        plain = tf.placeholder(tf.float32, shape)
        masked = layers.Masking()(plain)
        for x in plain, masked:
            note(layers.TimeDistributed(layers.Dense(1)), x)
            note(layers.Attention(causal=True), [x, x])
            note(layers.AdditiveAttention(use_scale=x is plain), [x, x])
            note(layers.Add(), [x, masked, masked])
            note(layers.Concatenate(), [x, masked])
        note(layers.TimeDistributed(layers.Embedding(2, 1, mask_zero=True)), plain)
        note(layers.UpSampling1D(3), plain)
    video = tf.placeholder(tf.float32, [None, None, 2, 2, 1])
    note(layers.TimeDistributed(tf.keras.Sequential([layers.Conv2D(1, 1, input_shape=(2, 2, 1))])), video)
    note(layers.UpSampling3D((1, 2, 2)), video)
    for implementation in 1, 2:
        note(layers.GRU(1, None, reset_after=True, implementation=implementation), plain)
    note(layers.LSTM(1, None), plain)
    return seeds
