"""`Model`: a network that can be trained, evaluated and asked for predictions."""

from __future__ import annotations

from contextlib import closing
from typing import Any

import numpy as np

from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.ops.build import convert
from rtensor.keras.engine.training import arrays, loops, sources
from rtensor.keras.engine.training.compiled import Compiled
from rtensor.keras.engine.training.opening import Request, open_source, open_validation, split_off
from rtensor.keras.engine.training.sources import Workers
from rtensor.keras.engine.training.steps import PREDICT, TEST, TRAIN


def _unlisted(results: list[Any]) -> Any:
    return results[0] if len(results) == 1 else results


class Model(Compiled):
    """`Model(inputs, outputs)` is made of the layers between those tensors. A subclass defines `call` instead.

    Data is arrays, alone or in a list or a dictionary; or a dataset, an iterator, a generator or a `Sequence` whose
    elements are `(inputs, targets)` or `(inputs, targets, weights)`.
    """

    history: Any = None
    #: A callback sets this to end `fit`.
    stop_training = False

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: int = 1,
        callbacks: Any = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: bool | str = True,
        class_weight: Any = None,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_freq: Any = 1,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
        **kwargs: Any,
    ) -> Any:
        """Train from `initial_epoch` up to `epochs`, and return the `History`.

        `validation_split` holds out the last share of the arrays. `shuffle` draws from NumPy's global generator.
        """
        epochs = kwargs.pop("nb_epoch", epochs)
        if kwargs:
            raise TypeError(f"fit does not take the arguments {sorted(kwargs)}.")
        self._check_is_compiled()
        pool = Workers(max_queue_size, workers, use_multiprocessing)
        request = Request(TRAIN, x, y, sample_weight, batch_size, steps_per_epoch, pool, class_weight, shuffle)
        has_data = validation_data is not None and not (
            isinstance(validation_data, list | tuple) and not validation_data
        )
        if validation_steps and not (has_data or validation_split):
            raise ValueError("`validation_steps` needs `validation_data`.")
        if validation_split and not has_data:
            source, validation = split_off(self, request, validation_split)
        else:
            source, validation = open_source(self, request, "steps_per_epoch"), None
        with closing(source):
            if has_data:
                validation = open_validation(self, validation_data, validation_steps, source, pool)
            announces = not (sources.is_generator(x) or sources.is_generator(validation_data))
            numbers = range(int(initial_epoch), int(epochs))
            return loops.fit(self, source, validation, validation_freq, numbers, callbacks, verbose, announces)

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: int = 1,
        sample_weight: Any = None,
        steps: int | None = None,
        callbacks: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
    ) -> Any:
        """The mean loss, alone or with the metrics, in the order of `metrics_names`."""
        self._check_is_compiled()
        pool = Workers(max_queue_size, workers, use_multiprocessing)
        with closing(open_source(self, Request(TEST, x, y, sample_weight, batch_size, steps, pool), "steps")) as source:
            return _unlisted(loops.evaluate(self, source, callbacks, verbose))

    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: int = 0,
        steps: int | None = None,
        callbacks: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
    ) -> Any:
        """An array for the output, or a list of them, with a row for each sample."""
        is_plain = type(x) is np.ndarray and not (verbose or steps or callbacks)
        most = batch_size or self._fixed_batch_size or 32
        if is_plain and x.ndim and 0 < len(x) <= most:  # one step, with no loop around it
            return _unlisted(self._one_step(PREDICT, arrays.for_predicting(self, x)))
        pool = Workers(max_queue_size, workers, use_multiprocessing)
        with closing(open_source(self, Request(PREDICT, x, None, None, batch_size, steps, pool), "steps")) as source:
            return _unlisted(loops.predict(self, source, callbacks, verbose))

    def _check_is_compiled(self) -> None:
        if not self.optimizer:
            self._compiled()

    # Single batches

    def _one_step(self, mode: str, batch: arrays.Batch) -> list[Any]:
        return self._step(mode, batch.layout)(batch.arrays)

    def _on_batch(self, request: Request) -> list[Any]:
        if not (sources.is_stream(request.x) or sources.is_symbolic([request.x, request.y, request.sample_weight])):
            return self._one_step(request.mode, request.prepared(self, request.x, request.y, request.sample_weight))
        with closing(open_source(self, request._replace(steps=1, workers=Workers(number=0)), "steps")) as source:
            for batch, layout, _ in source.epoch():
                return self._step(request.mode, layout)(batch)
        raise ValueError("The data has no more batches.")

    def train_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, class_weight: Any = None, reset_metrics: bool = True
    ) -> Any:
        """Take one step, and return what `evaluate` would have before it."""
        self._check_is_compiled()
        results = self._on_batch(Request(TRAIN, x, y, sample_weight, class_weight=class_weight))
        if reset_metrics and len(results) > 1:
            self.reset_metrics()
        return _unlisted(results)

    def test_on_batch(self, x: Any, y: Any = None, sample_weight: Any = None, reset_metrics: bool = True) -> Any:
        """`evaluate` for one batch. Without `reset_metrics`, the metrics go on counting in the next."""
        self._check_is_compiled()
        results = self._on_batch(Request(TEST, x, y, sample_weight))
        if reset_metrics and len(results) > 1:
            self.reset_metrics()
        return _unlisted(results)

    def predict_on_batch(self, x: Any) -> Any:
        """`predict` for one batch. In eager mode, a compiled model gives tensors."""
        results = self._on_batch(Request(PREDICT, x))
        if self.optimizer and executing_eagerly():
            results = nest.map_structure(lambda y: convert(y) if isinstance(y, np.ndarray) else y, results)
        return _unlisted(results)

    # The older forms for generators

    def fit_generator(
        self,
        generator: Any,
        steps_per_epoch: int | None = None,
        epochs: int = 1,
        verbose: int = 1,
        callbacks: Any = None,
        validation_data: Any = None,
        validation_steps: int | None = None,
        validation_freq: Any = 1,
        class_weight: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
        shuffle: bool = True,
        initial_epoch: int = 0,
    ) -> Any:
        """`fit`."""
        return Model.fit(
            self, generator, None, None, epochs, verbose, callbacks, 0.0, validation_data, shuffle, class_weight, None,
            initial_epoch, steps_per_epoch, None if validation_data is None else validation_steps, validation_freq,
            max_queue_size, workers, use_multiprocessing,
        )  # fmt: skip

    def evaluate_generator(
        self,
        generator: Any,
        steps: int | None = None,
        callbacks: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
        verbose: int = 0,
    ) -> Any:
        """`evaluate`."""
        pool = max_queue_size, workers, use_multiprocessing
        return Model.evaluate(self, generator, None, None, verbose, None, steps, callbacks, *pool)

    def predict_generator(
        self,
        generator: Any,
        steps: int | None = None,
        callbacks: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
        verbose: int = 0,
    ) -> Any:
        """`predict`."""
        pool = max_queue_size, workers, use_multiprocessing
        return Model.predict(self, generator, None, verbose, steps, callbacks, *pool)
