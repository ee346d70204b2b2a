"""The loops over epochs and batches, with their callbacks and progress bars."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable, Container, Iterable
from contextlib import closing
from typing import Any

import numpy as np

from rtensor._engine.core import errors
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.ops.sparse_tensor import SparseTensor, SparseTensorValue
from rtensor.keras.callbacks import History
from rtensor.keras.callbacks.callback import CallbackList
from rtensor.keras.engine.training.arrays import as_array
from rtensor.keras.engine.training.sources import Repeated, Source
from rtensor.keras.engine.training.steps import PREDICT, TEST, TRAIN
from rtensor.keras.utils import Progbar


def _callback_list(
    model: Any, callbacks: Any, source: Source, names: list[str], verbose: int, epochs: int = 1, validates: bool = False
) -> CallbackList:
    listed = CallbackList(callbacks)
    listed.set_model(getattr(model, "callback_model", None) or model)
    steps = source.steps
    if source.samples and source.batch_size and executing_eagerly():
        steps = math.ceil(source.samples / source.batch_size)
    listed.set_params({
        "batch_size": source.batch_size, "epochs": epochs, "steps": steps,
        "samples": source.steps if source.samples is None else source.samples, "verbose": verbose,
        "do_validation": validates, "metrics": names + [f"val_{name}" for name in names if validates],
    })  # fmt: skip
    return listed


class _Epoch:
    """One pass over a source. Whatever no callback or progress bar asks for is left out of the loop."""

    def __init__(self, model: Any, mode: str, source: Source, callbacks: CallbackList, verbose: int) -> None:
        self._model, self._mode, self._source, self._callbacks = model, mode, source, callbacks
        self._names = [] if mode == PREDICT else model.metrics_names
        self._steps = self._seen = 0
        #: What the last step gave; in training and testing, with the mean loss of the epoch in place of its own.
        self.results: list[Any] = []
        target, unit = (source.steps, "step") if source.samples is None else (source.samples, "sample")
        self._bar = Progbar(target, verbose=verbose, stateful_metrics=self._names, unit_name=unit) if verbose else None

    def run(self, collect: Callable[[list[Any], int], None] | None = None) -> None:
        model, mode, source, bar = self._model, self._mode, self._source, self._bar
        before, after = self._callbacks.batch_hooks(mode, "begin"), self._callbacks.batch_hooks(mode, "end")
        is_watched, judge = bool(before or after), self._callbacks.model
        is_weighted, counts_samples = mode == TRAIN or source.weights_tests, source.samples is not None
        draws, next_drawing = bar is not None and bar.verbose == 1, 0.0
        layout, step, results = None, None, []
        number = seen = 0
        total = weight = 0.0
        try:
            for arrays, batch_layout, size in source.epoch():
                if batch_layout != layout or step is None or not model._steps:
                    layout, step = batch_layout, model._step(mode, batch_layout)
                if is_watched:
                    logs = {"batch": number, "size": size}
                    for hook in before:
                        hook(number, logs)
                results = step(arrays)
                if not collect and len(results) != len(self._names):  # a layer has added a metric
                    self._names = model.metrics_names
                if collect:
                    collect(results, size)
                else:
                    share = size if is_weighted else 1
                    total += float(results[0]) * share
                    weight += share
                number, seen = number + 1, seen + (size if counts_samples else 1)
                if is_watched:
                    logs.update({"outputs": results} if collect else zip(self._names, results, strict=False))
                    for hook in after:
                        hook(number - 1, logs)
                    if mode == TRAIN and judge.stop_training:
                        break
                if draws and bar and seen != bar.target and (now := time.monotonic()) >= next_drawing:
                    next_drawing = now + bar.interval
                    bar.update(seen, zip(self._names, [total / max(weight, 1), *results[1:]], strict=False))
        except errors.OutOfRangeError:
            if not isinstance(source, Repeated):  # only there does a step read data itself
                raise
        self._steps, self._seen = number, seen
        self.results = results if collect or not number else [np.float64(total / max(weight, 1)), *results[1:]]
        if source.starts_anew:
            source.steps = number  # for the next epoch's progress bar
        elif source.steps is not None and number < source.steps and not (mode == TRAIN and judge.stop_training):
            complaint = "The data ran out after %d of %d steps. A dataset may need `repeat()`."
            logging.getLogger("tensorflow").warning(complaint, number, source.steps)
            judge.stop_training = judge.stop_training or mode == TRAIN

    @property
    def logs(self) -> dict[str, Any]:
        return dict(zip(self._names, self.results, strict=False))

    def show(self, logs: dict[str, Any]) -> None:
        if self._bar:
            self._bar.finish(self._seen, logs.items())


def _test(model: Any, source: Source, callbacks: CallbackList, verbose: int) -> _Epoch:
    with closing(source):
        callbacks.on_test_begin()
        model.reset_metrics()
        epoch = _Epoch(model, TEST, source, callbacks, verbose)
        epoch.run()
    if not epoch.results:
        raise ValueError("There is no data to evaluate the model on.")
    epoch.show(epoch.logs)
    callbacks.on_test_end()
    return epoch


def _is_due(frequency: int | Container[int], number: int) -> bool:
    return number in frequency if isinstance(frequency, Container) else number % frequency == 0


def _amount(source: Source) -> str:
    return f"{source.steps or 'unknown'} steps" if source.samples is None else f"{source.samples} samples"


def fit(
    model: Any,
    source: Source,
    validation: Callable[[], Source] | None,
    validation_freq: int | Container[int],
    numbers: range,
    callbacks: Iterable[Any] | None,
    verbose: int,
    announces: bool,
) -> History:
    """`validation` opens its data anew each time. `numbers` are those of the epochs."""
    if not isinstance(validation_freq, Container) and validation_freq < 1:
        raise ValueError(f"`validation_freq` must be at least 1, not {validation_freq}.")
    history = model.history = History()
    listed = _callback_list(
        model, [*(callbacks or ()), history], source, model.metrics_names, verbose, numbers.stop, bool(validation)
    )
    if verbose and announces:
        print(f"Train on {_amount(source)}" + (f", validate on {_amount(validation())}" if validation else ""))
    listed.model.stop_training = False
    listed.on_train_begin()
    for number in numbers:
        if listed.model.stop_training:
            break
        model.reset_metrics()
        logs: dict[str, Any] = {}
        listed.on_epoch_begin(number, logs)
        if verbose and numbers.stop > 1:
            print(f"Epoch {number + 1}/{numbers.stop}")
        epoch = _Epoch(model, TRAIN, source, listed, verbose)
        epoch.run()
        if not epoch.results and number == numbers.start:
            raise ValueError("There is no data to train the model on.")
        if not epoch.results:
            break
        logs |= epoch.logs
        if validation and _is_due(validation_freq, number + 1) and not listed.model.stop_training:
            logs |= {f"val_{name}": value for name, value in _test(model, validation(), listed, 0).logs.items()}
        shown = dict(logs)
        listed.on_epoch_end(number, logs)
        epoch.show(shown)
    listed.on_train_end()
    return history


def evaluate(model: Any, source: Source, callbacks: Iterable[Any] | None, verbose: int) -> list[Any]:
    listed = _callback_list(model, callbacks, source, model.metrics_names, verbose)
    return _test(model, source, listed, verbose).results


class _Predictions:
    """If the number of samples is known, each batch goes straight to its place in the result."""

    def __init__(self, model: Any, samples: int | None) -> None:
        self._names, self._samples, self._filled = model.output_names, samples, 0
        self._parts: list[Any] = []

    def add(self, outputs: list[Any], size: int) -> None:
        if not self._parts:
            self._parts = [self._space_for(y, size) for y in outputs]
        for name, part, y in zip(self._names, self._parts, outputs, strict=True):
            if type(part) is list:
                part.append(y)
            elif y.shape == (size, *part.shape[1:]):
                part[self._filled : self._filled + size] = y
            else:
                raise ValueError(f"Output {name} has shape {y.shape} for a batch of {size}, unlike the first batch.")
        self._filled += size

    def _space_for(self, y: Any, size: int) -> Any:
        has_rows = self._samples is not None and isinstance(y, np.ndarray) and y.shape[:1] == (size,)
        return np.empty((self._samples or 0, *y.shape[1:]), y.dtype) if has_rows else []

    def joined(self) -> list[Any]:
        if not self._parts:
            raise ValueError("There is no data to predict from.")
        return [_joined(part) if type(part) is list else part for part in self._parts]


def _joined(batches: list[Any]) -> Any:
    if not isinstance(batches[0], SparseTensor | SparseTensorValue):
        return batches[0] if len(batches) == 1 else np.concatenate(list(map(np.atleast_1d, batches)))
    indices, values, shapes = zip(*map(as_array, batches), strict=True)
    ends = np.cumsum([shape[0] for shape in shapes])
    shifted = [
        rows + np.eye(1, rows.shape[1], dtype=np.int64) * x for rows, x in zip(indices, (0, *ends), strict=False)
    ]
    return SparseTensorValue(np.concatenate(shifted), np.concatenate(values), np.r_[ends[-1], np.max(shapes, 0)[1:]])


def predict(model: Any, source: Source, callbacks: Iterable[Any] | None, verbose: int) -> list[Any]:
    listed = _callback_list(model, callbacks, source, [], verbose)
    listed.on_predict_begin()
    epoch, predictions = _Epoch(model, PREDICT, source, listed, verbose), _Predictions(model, source.samples)
    epoch.run(predictions.add)
    epoch.show({})
    listed.on_predict_end()
    return predictions.joined()
