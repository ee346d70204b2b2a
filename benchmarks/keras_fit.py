"""Time Keras's `fit` and `predict` on rtensor and on its peers, each in a process of its own.

python benchmarks/keras_fit.py [rtensor tf1 tf2]

TensorFlow 2 brings Keras 3. The engine that comes first is compared with the others.
"""

import importlib
import json
import statistics
import sys
import time

import numpy as np
import peers

BATCH_SIZE = 32
#: For each model: the shape of its data, and its hidden layers.
MODELS = {
    "dense": ((16000, 20), lambda layers: [layers.Dense(32, activation="relu"), layers.Dropout(0.2)]),
    "cnn": (
        (1600, 28, 28, 1),
        lambda layers: [layers.Conv2D(16, 3, activation="relu"), layers.MaxPooling2D(), layers.Flatten()],
    ),
    "lstm": ((1600, 30, 16), lambda layers: [layers.LSTM(32)]),
}


def seconds(call, warm_up=4.0, repeats=3):
    """The median, after enough calls for every engine to have compiled what it will."""
    call()
    start, times = time.process_time(), []
    while time.process_time() - start < warm_up:
        call()
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure(module, name):
    keras, (shape, hidden) = importlib.import_module(module).keras, MODELS[name]
    random = np.random.RandomState(0)
    x, y = random.rand(*shape).astype(np.float32), random.randint(10, size=(shape[0], 1)).astype(np.float32)
    last = keras.layers.Dense(10, activation="softmax")
    model = keras.Sequential([keras.Input(shape[1:]), *hidden(keras.layers), last])
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    steps = len(x) // BATCH_SIZE
    figures = {"a step of fit": seconds(lambda: model.fit(x, y, BATCH_SIZE, verbose=0)) / steps}
    if name == "dense":
        figures["predict on one row"] = seconds(lambda: [model.predict(x[:1], verbose=0) for _ in range(50)], 1) / 50
    if name == "dense" and module == "rtensor":
        batch = [x[:BATCH_SIZE], y[:BATCH_SIZE], True]
        figures["the step alone"] = seconds(lambda: [model.train_function(batch) for _ in range(steps)], 0) / steps
    return {label: 1e6 * value for label, value in figures.items()}


def main(engines):
    rows = []
    for name in MODELS:
        runs = [peers.run(engine, __file__, "--measure", peers.module_of(engine), name) for engine in engines]
        results = [dict(figures, **{"peak MB": megabytes}) for figures, megabytes in runs]
        for label, own in results[0].items():
            cells = [f"{figures[label]:,.0f}" if label in figures else "" for figures in results]
            others = [figures[label] for figures in results[1:] if label in figures]
            rows.append([f"{name}: {label}", *cells, f"{min(others) / own:.1f}x" if others else ""])
    peers.print_table(["µs, or MB", *(peers.NAMES[engine] for engine in engines), "against the best peer"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(*sys.argv[2:])))
    else:
        main(sys.argv[1:] or ["rtensor", "tf1", "tf2"])
