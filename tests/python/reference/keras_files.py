"""Write `fixtures/keras`. From `tests/python`, with a Python that has TensorFlow 1.15.5 and Keras 2.2.4:

python -m reference.keras_files          # write the files, and what tf.keras makes of them
python -m reference.keras_files FOLDER   # print what it makes of those that `write` has put in another folder
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np

from reference.harness import floats

FIXTURES = Path(__file__).parents[1] / "fixtures" / "keras"
IDS = np.float32([[1, 2, 0], [3, 1, 4]])
#: The inputs and targets of each model.
DATA = {
    "sequential": (floats(2, 4, 4, 1), np.float32([[0, 1], [1, 0]])),
    "functional": ([IDS, floats(2, 4)], [floats(2, 2), np.float32([[0], [1]])]),
}


def sequential(keras):
    layers = keras.layers
    model = keras.Sequential([
        layers.Conv2D(2, 3, activation="tanh", kernel_regularizer="l2", input_shape=(4, 4, 1)),
        layers.Flatten(),
        layers.Dense(2, activation="softmax"),
    ])  # fmt: skip
    model.compile(keras.optimizers.Adam(0.1), "categorical_crossentropy", ["accuracy"])
    return model


def functional(keras):
    layers = keras.layers
    ids, features = keras.Input([3]), keras.Input([4])
    inner = keras.Sequential([layers.BatchNormalization(input_shape=(4,)), layers.Dense(2)], name="inner")
    text = layers.Bidirectional(layers.LSTM(2))(layers.Embedding(5, 2, mask_zero=True)(ids))
    shared = layers.Dense(4, name="shared/dense")
    joined = layers.add([shared(text), shared(features)])
    model = keras.Model([ids, features], [inner(joined), layers.Dense(1, activation="sigmoid", name="odd")(joined)])
    losses = {"inner": "mse", "odd": "binary_crossentropy"}
    model.compile(keras.optimizers.RMSprop(0.01), losses, {"odd": "acc"}, loss_weights=[1.0, 0.5])
    return model


def recurrent(keras, cudnn):
    layers, options = keras.layers, {} if cudnn else {"recurrent_activation": "sigmoid"}
    lstm, gru = (layers.CuDNNLSTM, layers.CuDNNGRU) if cudnn else (layers.LSTM, layers.GRU)
    first = layers.Bidirectional(lstm(2, return_sequences=True, **options), input_shape=(2, 3))
    return keras.Sequential([first, gru(3, **options, **({} if cudnn else {"reset_after": True}))])


def write(keras, folder):
    folder.mkdir(parents=True)
    for build in sequential, functional:
        model = build(keras)
        for _ in range(2):
            model.train_on_batch(*DATA[build.__name__])
        model.save(str(folder / f"{build.__name__}.h5"))


def observe(keras, path):
    """A stored model's outputs, the measures of one more step, and the outputs after that."""
    model, (x, y) = keras.models.load_model(str(path)), DATA[path.stem]
    parts = model.predict(x), model.train_on_batch(x, y), model.predict(x)
    return [float(number) for part in parts for item in part for number in np.ravel(item)]


def write_others(keras, folder):
    """Weights in cuDNN's layout, and both kinds of SavedModel."""
    import tensorflow as tf

    with tf.Graph().as_default():  # no session takes this graph without a GPU, so the variables are made anew
        shapes = [[x.shape.as_list() for x in layer.weights] for layer in recurrent(keras, cudnn=True).layers]
    holder = keras.Sequential([keras.layers.Layer(input_shape=(1,)) for _ in shapes])
    for layer, own in zip(holder.layers, shapes):
        for seed, shape in enumerate(own):
            layer.add_weight(f"w{seed}", shape, initializer=tf.constant_initializer(floats(*shape, seed=seed) / 2))
    holder.save_weights(str(folder / "cudnn.h5"))
    plain = recurrent(keras, cudnn=False)
    plain.load_weights(str(folder / "cudnn.h5"))
    dense = keras.Sequential([keras.layers.Dense(1, input_shape=(2,))])
    dense.set_weights([np.float32([[2], [3]]), np.float32([1])])
    keras.experimental.export_saved_model(dense, str(folder / "exported"))
    dense.save(str(folder / "saved"), save_format="tf")
    return plain.predict(floats(2, 2, 3)).tolist()


def main(arguments):
    import tensorflow as tf

    if arguments:
        print(json.dumps({name: observe(tf.keras, Path(arguments[0], f"{name}.h5")) for name in DATA}))
        return
    import keras

    shutil.rmtree(FIXTURES, ignore_errors=True)
    write(tf.keras, FIXTURES / "tensorflow-1.15")
    write(keras, FIXTURES / "keras-2.2.4")
    seen = {f"{path.parent.name}/{path.name}": observe(tf.keras, path) for path in sorted(FIXTURES.glob("*/*.h5"))}
    with tf.Graph().as_default():
        seen["cudnn"] = write_others(tf.keras, FIXTURES / "tensorflow-1.15")
    (FIXTURES / "expected.json").write_text(json.dumps(seen) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
