"""Time Keras's `fit` and `predict` on rtensor and on its peers, each in a process of its own.

python benchmarks/keras_fit.py [rtensor tf1 keras3-jax keras3-tensorflow keras3-torch]

The engine that comes first is compared with TensorFlow 1.15, and in each row with the best back end of Keras 3.
"""

import importlib
import json
import os
import statistics
import sys
import time
from importlib.machinery import PathFinder

import numpy as np
import peers

BATCH_SIZE = 32
ENGINES = ["rtensor", "tf1", "keras3-jax", "keras3-tensorflow", "keras3-torch"]
#: For each model: the shape of its data, and its hidden layers.
MODELS = {
    "dense": ((16000, 20), lambda layers: [layers.Dense(32, activation="relu"), layers.Dropout(0.2)]),
    "cnn": (
        (1600, 28, 28, 1),
        lambda layers: [layers.Conv2D(16, 3, activation="relu"), layers.MaxPooling2D(), layers.Flatten()],
    ),
    "lstm": ((1600, 30, 16), lambda layers: [layers.LSTM(32)]),
}


def seconds(call, warm_up=3.0, repeats=3):
    """The median, after enough calls for every engine to have compiled what it will."""
    start, times = time.perf_counter(), []
    call()
    while time.perf_counter() - start < warm_up:
        call()
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


class OneBackEnd(PathFinder):
    """Keras 3 would also import the back ends that it does not use, and so take more memory."""

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        is_hidden = name in {"jax", "tensorflow", "torch"} - {os.environ["KERAS_BACKEND"]}
        return None if is_hidden else super().find_spec(name, path, target)


def measure(module, name):
    if module == "keras":
        sys.meta_path[sys.meta_path.index(PathFinder)] = OneBackEnd
    package, (shape, hidden) = importlib.import_module(module), MODELS[name]
    keras = package if module == "keras" else package.keras
    random = np.random.RandomState(0)
    x, y = random.rand(*shape).astype(np.float32), random.randint(10, size=(shape[0], 1)).astype(np.float32)
    last = keras.layers.Dense(10, activation="softmax")
    model = keras.Sequential([keras.Input(shape[1:]), *hidden(keras.layers), last])
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    steps = len(x) // BATCH_SIZE
    figures = {"a step of fit": seconds(lambda: model.fit(x, y, BATCH_SIZE, verbose=0)) / steps}
    if name == "dense":
        figures["predict on one row"] = seconds(lambda: [model.predict(x[:1], verbose=0) for _ in range(10)], 0.5) / 10
    if name == "dense" and module == "rtensor":
        batch = [x[:BATCH_SIZE], y[:BATCH_SIZE], True]
        figures["the step alone"] = seconds(lambda: [model.train_function(batch) for _ in range(steps)], 0) / steps
    return {label: 1e6 * value for label, value in figures.items()}


def figures_of(engine, name):
    peer, _, backend = engine.partition("-")
    module = "keras" if backend else peers.module_of(peer)
    figures, megabytes = peers.run(peer, __file__, "--measure", module, name, KERAS_BACKEND=backend)
    return figures | {"peak MB": megabytes}


def title_of(engine):
    peer, _, backend = engine.partition("-")
    return peers.TITLES[peer] + (f" on {backend}" if backend else "")


def main(engines):
    rivals = [peer for peer in ("tf1", "keras3") if any(engine.startswith(peer) for engine in engines[1:])]
    rows, gains = [], {peer: [] for peer in rivals}
    for name in MODELS:
        results = {engine: figures_of(engine, name) for engine in engines}
        for label, own in results[engines[0]].items():
            found = {engine: figures[label] for engine, figures in results.items() if label in figures}
            row = [f"{name}: {label}", *(f"{found[engine]:,.0f}" if engine in found else "" for engine in engines)]
            for peer in rivals:
                best = min((value for engine, value in found.items() if engine.startswith(peer)), default=None)
                row.append(f"{best / own:.1f}x" if best else "")
                if label == "a step of fit":
                    gains[peer].append(best / own)
            rows.append(row)
    means = [f"{statistics.geometric_mean(gains[peer]):.1f}x" for peer in rivals]
    rows.append(["fit, geometric mean", *[""] * len(engines), *means])
    against = [f"against {peers.TITLES[peer]}" for peer in rivals]
    peers.print_table(["µs, or MB", *map(title_of, engines), *against], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(*sys.argv[2:])))
    else:
        main(sys.argv[1:] or ENGINES)
