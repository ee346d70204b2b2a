"""Keras's callbacks in a fit, and its progress bar."""

import contextlib
import io
import re
import tempfile
from pathlib import Path

import numpy as np

X, Y = np.float32([[1], [2], [3], [4]]), np.float32([2, 4, 6, 8])


def _fit(tf, callbacks, rate=0.02, epochs=6):
    """The training loss falls, while the validation's falls and then rises."""
    model = tf.keras.Sequential([tf.keras.layers.Dense(1, kernel_initializer="zeros", input_dim=1, name="line")])
    model.compile(tf.keras.optimizers.SGD(rate), "mse", ["mae"])
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        fitted = model.fit(X, Y, 2, epochs, 0, callbacks, validation_data=(X, Y * 0.7), shuffle=False)
    history = {name: np.float32(values) for name, values in fitted.history.items()}
    return history, model.get_weights(), re.sub(r"(\.\d\d)\d+", r"\1", printed.getvalue())


def stopping(tf):
    callbacks = tf.keras.callbacks
    return [
        _fit(tf, [callbacks.EarlyStopping(patience=2, verbose=1, restore_best_weights=True)]),
        _fit(tf, [callbacks.EarlyStopping("loss", min_delta=2.0)]),
        _fit(tf, [callbacks.TerminateOnNaN()], rate=1e30)[2],
    ]


def changing_the_rate(tf):
    callbacks = tf.keras.callbacks
    return [
        _fit(tf, [callbacks.ReduceLROnPlateau(factor=0.5, patience=1, cooldown=2, min_lr=0.006, verbose=1)]),
        _fit(tf, [callbacks.LearningRateScheduler(lambda epoch, rate: rate / 2, verbose=1)], epochs=2),
        _fit(tf, [callbacks.LearningRateScheduler(lambda epoch: 0.01 * epoch)], epochs=2),
    ]


def saving_and_logging(tf):
    callbacks = tf.keras.callbacks
    with tempfile.TemporaryDirectory() as folder:
        best = callbacks.ModelCheckpoint(folder + "/best-{epoch}-{val_loss:.1f}.h5", verbose=1, save_best_only=True)
        others = [
            callbacks.ModelCheckpoint(folder + "/period-{epoch}.h5", save_weights_only=True, period=2),
            callbacks.ModelCheckpoint(folder + "/samples-{epoch}-{batch}.h5", save_freq=6),
            callbacks.CSVLogger(folder + "/log.csv", ";"),
        ]
        printed = _fit(tf, [best, *others], epochs=4)[2].replace(folder, "")
        resume = callbacks.ModelCheckpoint(folder + "/period-{epoch}.h5", load_weights_on_restart=True)
        resumed = _fit(tf, [resume, callbacks.CSVLogger(folder + "/log.csv", ";", append=True)], epochs=1)
        table = re.sub(r"(\.\d\d)\d+", r"\1", Path(folder, "log.csv").read_text())
        return sorted(path.name for path in Path(folder).iterdir()), printed, resumed, table


def tensorboard(tf):
    with tempfile.TemporaryDirectory() as folder:
        options = {"histogram_freq": 2, "write_grads": True, "update_freq": 4, "profile_batch": 0}
        _fit(tf, [tf.keras.callbacks.TensorBoard(folder, **options)], epochs=3)
        events = [event for path in Path(folder).glob("events*") for event in tf.train.summary_iterator(str(path))]
    values = [(x.tag, event.step, np.float32(x.simple_value)) for event in events for x in event.summary.value]
    return sorted(values), any(event.graph_def for event in events)


def the_progress_bar(tf):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        for target, verbose in (10, 1), (None, 1), (10, 2):
            bar = tf.keras.utils.Progbar(target, 8, verbose, 0, ["last"])
            for count, value in (1, 0.5), (4, 1e-5), (5, 0.25):
                bar.add(count, [("mean", value), ("last", value)])
    return re.sub(r"ETA: \d+s|\d+s \d+[mu]?s/step|\d+s| +(?=[\b\n]|10/10)|[\b]", "", printed.getvalue())
